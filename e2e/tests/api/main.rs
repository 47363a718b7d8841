//! Every method of the API against the real app, with the awkward cases. Many use Desk's lab pages.

mod console;
mod crashes;
mod events;
mod ipc;
mod native;
mod pictures;
mod support;
mod windows;

native_e2e::main!();
