//! The attribute's options, and the standard attributes beside it.

use native_e2e::prelude::*;

#[native_e2e]
#[ignore = "too slow"]
fn ignored() {
    println!("the ignored test ran");
}

#[native_e2e]
#[cfg(any())]
fn configured_away() {}

#[should_panic(expected = "on purpose")]
#[native_e2e(each(with = ["the text", "other text", "nothing"]))]
fn should_panic(t: &Test) {
    match t.case("with") {
        "the text" => panic!("quite on purpose"),
        "other text" => panic!("by accident"),
        _ => {}
    }
}

#[native_e2e(each(browser = ["Chromium", "firefox"], width = ["800", "1024"]))]
fn matrix(t: &Test) {
    println!("{} at {}", t.case("browser"), t.case("width"));
}

#[native_e2e(each(width = ["800"]))]
fn one_case(t: &Test) {
    assert_eq!(t.case("width"), "800");
}

#[native_e2e(
    each(core = ["sound", "broken", "mended"]),
    fails(core = ["broken", "mended"], with = "broken", because = "it drops wide cells")
)]
fn known(t: &Test) {
    assert_ne!(t.case("core"), "broken");
}

#[native_e2e(
    requires = ["sh", "no-such-editor"],
    fails(with = "not found", because = "no excuse for a missing tool")
)]
fn needs_a_missing_program() {
    println!("the body ran");
}

#[native_e2e(requires = "sh")]
fn needs_a_shell(t: &Test) {
    assert!(t.home().path().is_dir());
}

#[native_e2e(variant = "termnal")]
fn unknown_variant() {
    println!("the body ran");
}

/// Passes only if both cases run at the same time.
#[native_e2e(each(side = ["left", "right"]))]
fn meet(t: &Test) -> Result {
    std::fs::write(crate::mailbox().join(t.case("side")), std::process::id().to_string())?;
    while !["left", "right"].iter().all(|side| crate::mailbox().join(side).exists()) {
        std::thread::yield_now();
    }
    Ok(())
}
