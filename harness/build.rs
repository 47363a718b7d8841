//! Compiles `preload/` into the library that Linux apps and drivers are started with.
//!
//! Cargo cannot make one package's shared library a part of another, so this calls the compiler.

use std::env::{var, var_os};
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=preload");
    if var("CARGO_CFG_TARGET_OS").unwrap() != "linux" {
        return;
    }
    // Without the person's RUSTFLAGS: coverage or a sanitizer must not get into the app by this way.
    let mut rustc = Command::new(var_os("RUSTC").unwrap());
    rustc.args(["preload/lib.rs", "--crate-name=preload", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["--cap-lints=allow", "-Copt-level=1", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.arg(format!("--target={}", var("TARGET").unwrap()));
    // A musl target links statically by default, and then makes no shared library.
    rustc.arg("-Ctarget-feature=-crt-static");
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg("-o").arg(Path::new(&var_os("OUT_DIR").unwrap()).join("preload.so"));
    assert!(rustc.status().expect("rustc starts").success(), "`preload/` did not compile");
}
