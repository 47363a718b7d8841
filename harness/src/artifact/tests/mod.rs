//! Tests on folders alone. Builds are tested through the runner.

#[cfg(unix)]
mod bundles;
mod confining;
mod finding;
#[cfg(unix)]
mod freezing;
#[cfg(unix)]
mod leasing;
#[cfg(target_os = "linux")]
mod libraries;
mod pairing;
mod support;
