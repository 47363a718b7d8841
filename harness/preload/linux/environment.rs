//! Takes this library out of the process's environment.
//!
//! It edits the list and its bytes in place. Shells bring their own `unsetenv`, `main` is handed the
//! same list, and `/proc/self/environ` shows the same bytes.

use std::ffi::{CStr, CString, c_char};

use crate::protocol::VARIABLE;

pub const PRELOADS: &str = "LD_PRELOAD";

/// Entries like `NAME=value`, and then a null pointer.
pub type List = *const *const c_char;

unsafe extern "C" {
    static environ: List;
}

pub fn current() -> List {
    // SAFETY: it is read as the C library's own functions read it.
    unsafe { environ }
}

/// # Safety
///
/// `list` is null or a [`List`], which does not change while the result is in use.
pub unsafe fn entries<'a>(list: List) -> impl Iterator<Item = &'a CStr> {
    // SAFETY: it reads no further than the null pointer.
    let entry = move |at| unsafe {
        Some(*list.add(at)).filter(|it| !it.is_null()).map(|it| CStr::from_ptr(it))
    };
    (0..).take_while(move |_| !list.is_null()).map_while(entry)
}

pub fn value<'a>(entry: &'a CStr, name: &str) -> Option<&'a [u8]> {
    entry.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")
}

/// # Safety
///
/// No other thread uses the environment.
pub unsafe fn take_settings() -> Option<CString> {
    // SAFETY: the entry is copied before it changes.
    unsafe {
        let (at, entry) = find(VARIABLE)?;
        replace(at, &[]);
        Some(entry)
    }
}

/// Leaves `LD_PRELOAD` as the person had it.
///
/// # Safety
///
/// No other thread uses the environment.
pub unsafe fn take_from_preloads(library: &[u8]) -> Option<()> {
    // SAFETY: the entry is copied before it changes, and gets shorter.
    unsafe {
        let (at, entry) = find(PRELOADS)?;
        let all = value(&entry, PRELOADS)?.split(|&byte| byte == b':');
        let others: Vec<_> = all.filter(|it| *it != library).collect();
        match others.is_empty() {
            true => replace(at, &[]),
            false => replace(at, &[PRELOADS.as_bytes(), &others.join(&b':')].join(&b'=')),
        }
    }
    Some(())
}

unsafe fn find(name: &str) -> Option<(usize, CString)> {
    // SAFETY: the caller has the environment to itself.
    let mut all = unsafe { entries(current()) }.enumerate();
    all.find(|(_, entry)| value(entry, name).is_some()).map(|(at, entry)| (at, entry.into()))
}

/// `new` is no longer than the entry. If it is empty, the entry goes.
unsafe fn replace(at: usize, new: &[u8]) {
    // SAFETY: the kernel put the list and its entries on the stack, where they can be written.
    unsafe {
        let (place, count) = (current().cast_mut().add(at), entries(current()).count());
        let bytes = (*place).cast_mut().cast::<u8>();
        bytes.write_bytes(0, CStr::from_ptr(*place).count_bytes());
        bytes.copy_from_nonoverlapping(new.as_ptr(), new.len());
        if new.is_empty() {
            place.copy_from(place.add(1), count - at);
        }
    }
}
