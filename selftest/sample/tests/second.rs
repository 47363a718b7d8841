//! A second binary, with a test of the same name as one in the first.

use native_e2e::prelude::*;

native_e2e::main!();

#[native_e2e]
fn plain(t: &Test) {
    assert!(t.home().path().is_dir());
}
