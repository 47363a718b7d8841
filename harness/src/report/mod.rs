//! What a test leaves behind for a person to read.

pub(crate) mod failure;
