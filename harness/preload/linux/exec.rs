//! Hands the library on through a launcher, such as a shell script, to the program that it is for.
//!
//! These functions may run between `vfork` and `exec`, so nothing here allocates or takes a lock.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::io::{Cursor, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use super::environment::{self, List, PRELOADS, entries, value};
use crate::{SETTINGS, Settings, guard};

pub type Name = *const c_char;
type Opaque = *mut c_void;

unsafe extern "C" {
    fn access(path: Name, mode: c_int) -> c_int;
}

stand_in_for! {
    fn execve(path: Name, args: List, env: List) -> c_int {
        let call = |env| execve::next()(path, args, env);
        hand_on(path, env, call).unwrap_or_else(|| call(env))
    }

    fn execvpe(file: Name, args: List, env: List) -> c_int {
        let call = |env| execvpe::next()(file, args, env);
        hand_on(file, env, call).unwrap_or_else(|| call(env))
    }

    fn execv(path: Name, args: List) -> c_int {
        hand_on(path, environment::current(), |env| execve::next()(path, args, env))
            .unwrap_or_else(|| execv::next()(path, args))
    }

    fn execvp(file: Name, args: List) -> c_int {
        hand_on(file, environment::current(), |env| execvpe::next()(file, args, env))
            .unwrap_or_else(|| execvp::next()(file, args))
    }

    fn posix_spawn(
        pid: Opaque, path: Name, files: Opaque, how: Opaque, args: List, env: List
    ) -> c_int {
        let call = |env| posix_spawn::next()(pid, path, files, how, args, env);
        hand_on(path, env, call).unwrap_or_else(|| call(env))
    }

    fn posix_spawnp(
        pid: Opaque, file: Name, files: Opaque, how: Opaque, args: List, env: List
    ) -> c_int {
        let call = |env| posix_spawnp::next()(pid, file, files, how, args, env);
        hand_on(file, env, call).unwrap_or_else(|| call(env))
    }
}

/// Gives `call` the environment `env` with the library in it, unless `program` needs none.
///
/// # Safety
///
/// `program` is null or a C string, and `env` is null or a [`List`].
unsafe fn hand_on(program: Name, env: List, call: impl FnOnce(List) -> c_int) -> Option<c_int> {
    (!program.is_null()).then_some(())?;
    // SAFETY: the caller vouches for both.
    unsafe { with_library(settings_for(CStr::from_ptr(program))?, entries(env), call) }
}

/// Unless `program` needs no library.
pub fn settings_for(program: &CStr) -> Option<&'static Settings> {
    const READ: c_int = 4;
    let settings = SETTINGS.get()?;
    // An app may start itself again, to change its environment or after an update.
    let is_needed =
        (settings.may_be_a_launcher && !guard::has_listened()) || is_this_program(program);
    // In a browser's own sandbox the file is out of reach, and the linker would complain.
    // SAFETY: the name ends with a zero.
    (is_needed && unsafe { access(settings.library.as_ptr(), READ) } == 0).then_some(settings)
}

fn is_this_program(program: &CStr) -> bool {
    /// `std` copies a longer path to the heap.
    const LONGEST: usize = 380;
    let identity = |path: &CStr| {
        let path = OsStr::from_bytes(Some(path.to_bytes()).filter(|it| it.len() <= LONGEST)?);
        std::fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
    };
    identity(program).is_some_and(|it| Some(it) == identity(c"/proc/self/exe"))
}

/// Apart, so that only a launcher's stack needs room for these arrays.
#[inline(never)]
fn with_library<'a>(
    settings: &Settings,
    env: impl Iterator<Item = &'a CStr>,
    call: impl FnOnce(List) -> c_int,
) -> Option<c_int> {
    let (mut list, mut preloads) = ([std::ptr::null(); 4096], Cursor::new([0; 8192]));
    let (mut count, mut theirs) = (0, None);
    for entry in env {
        match value(entry, PRELOADS) {
            Some(value) => theirs = Some(value),
            None => (*list.get_mut(count)?, count) = (entry.as_ptr(), count + 1),
        }
    }
    // Theirs first, as a sanitizer's must be.
    let theirs = theirs.map_or([&[][..]; 2], |theirs| [theirs, b":"]);
    let ours = settings.library.as_bytes_with_nul();
    for part in [PRELOADS.as_bytes(), b"=", theirs[0], theirs[1], ours] {
        preloads.write_all(part).ok()?;
    }
    let end = [preloads.get_ref().as_ptr().cast(), settings.entry.as_ptr(), std::ptr::null()];
    list.get_mut(count..count + end.len())?.copy_from_slice(&end);
    Some(call(list.as_ptr()))
}
