//! Every method of the API against the real app, with the awkward cases. Many use Desk's lab pages.

mod crashes;
mod support;

native_e2e::main!();
