//! Who we are, and who may enter a folder.

use std::fs;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::{self as security, Authorization as rights, PSID};
use windows_sys::Win32::Storage::FileSystem::{READ_CONTROL, WRITE_DAC};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::files::open_for;
use super::{check, check_code, owned, wide};

/// One fact of this process's token. Boxed, because a SID's pointer leads into the same block.
struct Fact(Box<[usize; 32]>);

impl Fact {
    fn ask(class: security::TOKEN_INFORMATION_CLASS) -> io::Result<Self> {
        let (mut fact, mut token) = (Self(Box::default()), null_mut());
        let (size, into) = (size_of_val(&*fact.0) as u32, fact.0.as_mut_ptr().cast());
        // SAFETY: the handle is new, and the block has that size.
        unsafe {
            check(OpenProcessToken(GetCurrentProcess(), security::TOKEN_QUERY, &mut token))?;
            let token = owned(token)?;
            check(security::GetTokenInformation(token.as_raw_handle(), class, into, size, &mut 0))?;
        }
        Ok(fact)
    }

    /// The facts about a user, an owner and an integrity level all begin with it.
    fn sid(&self) -> PSID {
        self.0[0] as PSID
    }
}

/// No browser refuses its sandbox to an administrator, as Chromium does to root.
pub(crate) fn is_root() -> bool {
    false
}

/// Whether this process may have an administrator's rights. WebView2 goes by the integrity level,
/// which is also what a CI job lowers. `TokenElevation` need not follow that.
pub(crate) fn is_elevated() -> bool {
    const HIGH: u32 = 0x3000;
    integrity_level().ok().is_none_or(|level| level >= HIGH)
}

pub(super) fn integrity_level() -> io::Result<u32> {
    let label = Fact::ask(security::TokenIntegrityLevel)?;
    // SAFETY: the SID lies in `label`, and that of a level has exactly one number.
    Ok(unsafe { *security::GetSidSubAuthority(label.sid(), 0) })
}

/// Creates a folder, and any parents, that only this user can enter.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let is_new = |folder: &&Path| folder.file_name().is_some() && !folder.exists();
    let first_new = path.ancestors().take_while(is_new).last();
    fs::create_dir_all(path)?;
    first_new.map_or(Ok(()), make_private)
}

/// As a profile is: for this user, the system and administrators, whatever the folder above allows.
pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    let folder = open_for(folder, READ_CONTROL | WRITE_DAC, 0)?;
    let user = Fact::ask(security::TokenUser)?;
    let (mut name, mut descriptor, mut list) = (null_mut(), null_mut(), null_mut());
    // SAFETY: each call gets what the one before it made, and that is freed after its last use.
    unsafe {
        check(rights::ConvertSidToStringSidW(user.sid(), &mut name))?;
        let users = [&text_at(name), "SY", "BA"].map(|who| format!("(A;OICI;FA;;;{who})"));
        LocalFree(name.cast());
        check(rights::ConvertStringSecurityDescriptorToSecurityDescriptorW(
            wide(&format!("D:{}", users.concat())).as_ptr(),
            rights::SDDL_REVISION_1,
            &mut descriptor,
            null_mut(),
        ))?;
        let found = security::GetSecurityDescriptorDacl(descriptor, &mut 0, &mut list, &mut 0);
        let set = check(found).and_then(|()| {
            check_code(rights::SetSecurityInfo(
                folder.as_raw_handle(),
                rights::SE_FILE_OBJECT,
                security::DACL_SECURITY_INFORMATION | security::PROTECTED_DACL_SECURITY_INFORMATION,
                null_mut(),
                null_mut(),
                list,
                null(),
            ))
        });
        LocalFree(descriptor);
        set
    }
}

/// What an elevated process makes belongs to the administrators, its token's owner.
pub(crate) fn is_own_file(path: &Path) -> bool {
    let Ok(file) = open_for(path, READ_CONTROL, 0) else { return false };
    let us = [security::TokenUser, security::TokenOwner].map(Fact::ask);
    let (mut owner, mut descriptor) = (null_mut(), null_mut());
    // SAFETY: the owner lies in the descriptor, which is freed after its last use.
    unsafe {
        let found = rights::GetSecurityInfo(
            file.as_raw_handle(),
            rights::SE_FILE_OBJECT,
            security::OWNER_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &mut descriptor,
        );
        let is_ours = found == 0
            && !owner.is_null()
            && us.iter().flatten().any(|us| security::EqualSid(us.sid(), owner) != 0);
        LocalFree(descriptor);
        is_ours
    }
}

/// # Safety
///
/// `start` leads to text that ends with a zero.
pub(super) unsafe fn text_at(start: *const u16) -> String {
    // SAFETY: nothing is read past that zero.
    let units = (0..).map(|index| unsafe { *start.add(index) }).take_while(|unit| *unit != 0);
    String::from_utf16_lossy(&units.collect::<Vec<_>>())
}
