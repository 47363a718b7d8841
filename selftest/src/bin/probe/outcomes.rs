//! Every way in which a body can end.

use native_e2e::prelude::*;

#[native_e2e]
fn passes() {
    println!("printed by the pass");
}

#[native_e2e]
fn panics(t: &Test) {
    t.step("the second half");
    eprintln!("printed by the panic");
    t.home().file("clue.txt").write("left behind").unwrap();
    panic!("on purpose");
}

#[native_e2e]
async fn returns_an_error() -> Result {
    "seven".parse::<u32>()?;
    Ok(())
}

#[native_e2e]
fn returns_its_own_error() -> Result<(), Box<dyn std::error::Error>> {
    Err("of its own".into())
}

#[native_e2e]
fn exits_with_success() {
    std::process::exit(0);
}

#[native_e2e]
fn aborts() {
    std::process::abort();
}

#[native_e2e(timeout = "300ms")]
async fn spins() {
    loop {
        std::hint::spin_loop();
    }
}

#[native_e2e(timeout = "2s")]
async fn waits_for_a_program(t: &Test) -> Result {
    t.command("sleep").args(["600"]).success().await.map(drop)
}

#[native_e2e]
fn floods() {
    println!("first line");
    let line = "x".repeat(1 << 16);
    (0..1000).for_each(|_| println!("{line}"));
    println!("last line");
    panic!("after the flood");
}
