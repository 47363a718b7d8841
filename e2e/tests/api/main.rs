//! Every method of the API against the real app, with the awkward cases. Many use Desk's lab pages.

mod commands;
mod console;
mod crashes;
mod devtools;
mod events;
mod fields;
mod home;
mod http;
mod input;
mod ipc;
mod kills;
mod locators;
mod native;
mod pictures;
mod providers;
mod raw;
mod snapshot;
mod support;
mod surroundings;
mod waiting;
mod windows;

native_e2e::main!();
