pub(crate) mod lock;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
pub(crate) mod platform;
pub(crate) mod run;
pub(crate) mod supervisor;
mod world;
