//! Macros for printing. The crate's own `print!` and its kin take the place of the standard ones in every module.
//!
//! Those panic once the reader has gone, as `head` does when it has seen enough. With these, the
//! work is finished and tidied up all the same, and the exit status still tells how it went.

use std::fmt::Arguments;
use std::io::{self, ErrorKind, Write};

/// Any other failure loses what somebody is still waiting for.
pub(crate) fn to_stdout(text: Arguments<'_>) {
    if let Err(error) = io::stdout().write_fmt(text) {
        assert!(
            error.kind() == ErrorKind::BrokenPipe,
            "could not write to standard output: {error}"
        );
    }
}

/// In one write, so that other processes' lines stay out of it. A failure has nowhere to be told.
pub(crate) fn to_stderr(text: Arguments<'_>) {
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}

macro_rules! print {
    ($($text:tt)+) => { $crate::output::to_stdout(format_args!($($text)+)) };
}

macro_rules! println {
    () => { print!("\n") };
    ($($text:tt)+) => { print!("{}\n", format_args!($($text)+)) };
}

macro_rules! eprintln {
    ($($text:tt)+) => { $crate::output::to_stderr(format_args!("{}\n", format_args!($($text)+))) };
}

/// `Debug` for a handle, by the one field or method that tells it from others.
macro_rules! debug_by {
    ($handle:ident, $($part:tt)+) => {
        impl std::fmt::Debug for $handle {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($handle)).field(&self.$($part)+).finish()
            }
        }
    };
}
