//! What makes a test binary look like libtest's: its flags, and what it prints.

pub(super) mod args;
pub(super) mod printer;
