use native_e2e::prelude::*;

native_e2e::main!();

#[native_e2e]
struct NotAFunction;

#[native_e2e]
fn generic<T>(_: T) {}

#[native_e2e]
unsafe fn not_safe() {}

#[native_e2e]
fn unnamed_type(_: impl Copy) {}

#[native_e2e]
#[test]
fn two_test_attributes() {}

#[native_e2e]
fn copied() {}

#[native_e2e]
fn copied() {}
