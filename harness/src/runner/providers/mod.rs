//! The runner's part in tests of real providers.

pub(super) mod cells;
pub(super) mod paid;
