//! Cargo builds this package's library for these tests, and so compiles the manual's examples.

#[test]
fn the_readmes_test_is_compiled_at_its_own_line() {
    let line = |text: &str| text.lines().position(|line| line == "#[native_e2e]");
    let compiled = line(include_str!(concat!(env!("OUT_DIR"), "/README.md.rs")));
    assert!(compiled.is_some());
    assert_eq!(compiled, line(include_str!("../../../README.md")));
}
