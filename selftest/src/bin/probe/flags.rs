//! The self-tests also compile this file for libtest, to compare the two runners.

#[cfg(not(test))]
use native_e2e::test;

#[test]
fn apple() {
    println!("printed by apple");
}

#[test]
fn apple_pie() {
    println!("printed by apple_pie");
}

#[test]
fn broken() {
    println!("printed by broken");
    panic!("on purpose");
}

#[test]
#[ignore]
fn slow() {
    println!("printed by slow");
}

#[test]
#[should_panic]
fn throws() {
    panic!("on purpose");
}
