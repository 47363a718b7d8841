//! Tests on folders alone. Builds are tested through the runner.

mod finding;
mod freezing;
mod pairing;
mod support;
