//! The library's start, and the functions of the C library that it stands in for.
#![allow(unsafe_code)]

/// Defines each function under its C name, and a module of that name whose `next` gives the
/// definition that it hides.
macro_rules! stand_in_for {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $result:ty $body:block)*) => {
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($argument: $kind),*) -> $result {
                // SAFETY: the caller keeps the C function's contract, and the body passes its
                // arguments to functions that ask for no more.
                unsafe { $body }
            }

            mod $name {
                use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

                use super::*;

                type Function = unsafe extern "C" fn($($kind),*) -> $result;

                pub fn next() -> Function {
                    static FOUND: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
                    if FOUND.load(Relaxed).is_null() {
                        let name = concat!(stringify!($name), "\0").as_ptr().cast();
                        // SAFETY: the name ends with a zero.
                        FOUND.store(unsafe { crate::linux::dlsym(crate::linux::NEXT, name) }, Relaxed);
                    }
                    // SAFETY: every C library has this function, with this signature.
                    unsafe { std::mem::transmute::<*mut c_void, Function>(FOUND.load(Relaxed)) }
                }
            }
        )*

        /// Looking one up takes a lock, which a copy made by `fork` may find held for ever.
        pub(super) fn look_up_all() {
            $($name::next();)*
        }
    };
}

mod environment;
mod exec;
#[cfg(target_arch = "x86_64")]
mod execl;
mod schemes;
mod shell;
mod sockets;

use std::ffi::{c_char, c_void};

use crate::{SETTINGS, Settings};

/// `RTLD_DEFAULT` and `RTLD_NEXT`.
const ANYWHERE: *mut c_void = std::ptr::null_mut();
const NEXT: *mut c_void = usize::MAX as _;

unsafe extern "C" {
    fn dlsym(place: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlerror() -> *mut c_char;
}

/// The dynamic linker calls it ahead of the program's own constructors and its `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    exec::look_up_all();
    shell::look_up_all();
    sockets::look_up_all();
    // SAFETY: the name ends with a zero, and the program's own code has not started a thread yet.
    unsafe {
        // GTK and Chromium both load Xlib, also where they draw with Wayland.
        let may_be_a_launcher = dlsym(ANYWHERE, c"XOpenDisplay".as_ptr()).is_null();
        dlerror();
        let settings = environment::take_settings();
        if let Some(settings) = settings.and_then(|it| Settings::read(it, may_be_a_launcher)) {
            environment::take_from_preloads(SETTINGS.get_or_init(|| settings).library.as_bytes());
        }
    }
}
