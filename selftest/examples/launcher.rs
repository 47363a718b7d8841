//! A launcher for WebKit's driver, which starts it through the C function that the mailbox names.
#![allow(unsafe_code, reason = "`std` calls none of these")]

#[cfg(target_os = "linux")]
fn main() {
    use std::ffi::{CString, c_char, c_int, c_void};
    use std::{env, fs, ptr};

    unsafe extern "C" {
        static environ: *const *const c_char;
        fn execl(path: *const c_char, first: *const c_char, ...) -> c_int;
        fn execlp(file: *const c_char, first: *const c_char, ...) -> c_int;
        fn execle(path: *const c_char, first: *const c_char, ...) -> c_int;
        fn system(command: *const c_char) -> c_int;
        fn popen(command: *const c_char, mode: *const c_char) -> *mut c_void;
        fn pclose(pipe: *mut c_void) -> c_int;
    }

    let way = fs::read_to_string(env::var("PROBE_MAILBOX").unwrap() + "/way").unwrap();
    let driver =
        format!("exec 'WebKitWebDriver' {}", Vec::from_iter(env::args().skip(1)).join(" "));
    // More arguments than there are registers for.
    let checked = CString::new(format!(r#"test "$0 $*" = "0 1 2 3 4" && {driver}"#)).unwrap();
    let driver = CString::new(driver).unwrap();
    let [path, sh, c, zero, one, two, three, four] =
        [c"/bin/sh", c"sh", c"-c", c"0", c"1", c"2", c"3", c"4"].map(|it| it.as_ptr());
    let (script, end) = (checked.as_ptr(), ptr::null::<c_char>());
    // SAFETY: every text ends with a zero, and every list with a null pointer.
    unsafe {
        assert_eq!(execl(c"/nowhere".as_ptr(), sh, c, script, zero, one, two, three, end), -1);
        match way.as_str() {
            "execl" => execl(path, sh, c, script, zero, one, two, three, four, end),
            "execlp" => execlp(sh, sh, c, script, zero, one, two, three, four, end),
            "execle" => execle(path, sh, c, script, zero, one, two, three, four, end, environ),
            "system" => system(driver.as_ptr()),
            _ => pclose(popen(driver.as_ptr(), c"w".as_ptr())),
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {}
