//! The environment of a build: the person's own, as it was before a test runner added to it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::recipe::Recipe;
use crate::config::Config;
use crate::config::system::System;
use crate::sandbox::env::{is_secret, restore_library_path};

pub(super) type Environment = BTreeMap<OsString, OsString>;

/// Whether Cargo, rustup, nextest or an IDE set this for the test binary. Build scripts watch such
/// variables, so each runner's own values would rebuild what the last one built.
fn is_runners(name: &str) -> bool {
    const NAMES: [&str; 10] = [
        "CARGO",
        "CARGO_CRATE_NAME",
        // Names a job server by descriptors that we do not have.
        "CARGO_MAKEFLAGS",
        "CARGO_PRIMARY_PACKAGE",
        "CARGO_RUSTC_CURRENT_DIR",
        "CARGO_TARGET_TMPDIR",
        "NEXTEST",
        "OUT_DIR",
        // IDEs set it to get test events as JSON.
        "RUSTC_BOOTSTRAP",
        "RUST_RECURSION_COUNT",
    ];
    const PREFIXES: [&str; 6] = [
        "CARGO_BIN_",
        "CARGO_MANIFEST_",
        "CARGO_PKG_",
        "NEXTEST_",
        "__NEXTEST_",
        // The tests' toolchain, which would overrule the app's `rust-toolchain.toml`.
        "RUSTUP_TOOLCHAIN",
    ];
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// `target_dir` is that of the tests.
pub(super) fn for_build(config: &Config, target_dir: &Path, recipe: &Recipe) -> Environment {
    let mut env = scrubbed(config, target_dir);
    env.extend(
        recipe.build.env.iter().map(|(name, value)| (System::HOST.variable(&name.0), value.into())),
    );
    env
}

pub(super) fn scrubbed(config: &Config, target_dir: &Path) -> Environment {
    let vars = &config.vars;
    let spelt =
        |(name, value): (&OsString, &OsString)| (System::HOST.variable(name), value.clone());
    let mut env: Environment = vars.ambient.iter().map(spelt).collect();
    env.retain(|name, _| !name.to_str().is_some_and(is_runners));
    // A build's log would show a provider's key, and a bundler could put it into the app.
    env.retain(|name, _| !is_secret(System::HOST, config, name));

    // A linker or build script must not load the tests' libraries, or another toolchain's.
    restore_library_path(System::HOST, &mut env, vars, target_dir);

    // A relative path meant the folder that the person typed in, and we start Cargo in another.
    let typed_in = config.root.join(vars.ambient("PWD").unwrap_or_default());
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"] {
        if let Some(dir) = env.get_mut(OsStr::new(name)).filter(|dir| !dir.is_empty()) {
            *dir = typed_in.join(&*dir).into();
        }
    }
    env
}

/// What the Tauri CLI tells its hooks. Bundler configurations choose their output by it.
pub(super) fn for_hooks(
    triple: &str,
    os_version: &str,
    debug: bool,
) -> Vec<(&'static str, String)> {
    let mut parts = triple.split('-');
    let (arch, system) = (parts.next().unwrap_or_default(), parts.nth(1).unwrap_or_default());
    [
        ("TAURI_ENV_TARGET_TRIPLE", triple),
        ("TAURI_ENV_ARCH", arch),
        ("TAURI_ENV_PLATFORM", system),
        ("TAURI_ENV_FAMILY", if system == "windows" { "windows" } else { "unix" }),
        ("TAURI_ENV_PLATFORM_VERSION", os_version),
    ]
    .into_iter()
    .chain(debug.then_some(("TAURI_ENV_DEBUG", "true")))
    .map(|(name, value)| (name, value.to_owned()))
    .collect()
}
