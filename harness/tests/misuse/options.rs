use native_e2e::prelude::*;

native_e2e::main!();

#[native_e2e(timeuot = "2m")]
fn unknown_option() {}

#[native_e2e(timeout = "soon")]
fn not_a_duration() {}

#[native_e2e(timeout = 120)]
fn not_a_string() {}

#[native_e2e(serial = "a", serial = "b")]
fn given_twice() {}

#[native_e2e(requires = "")]
fn empty_value() {}

#[native_e2e(each(browser = []))]
fn no_cases() {}

#[native_e2e(each(browser = ["Web Kit", "web-kit"]))]
fn one_name_for_two_cases() {}

#[native_e2e(fails(browser = "firefox"))]
fn no_reason() {}

#[native_e2e(each(browser = ["chromium"]), fails(browser = "firefox", because = "it does"))]
fn no_such_case() {}

#[native_e2e(fails(browser = "firefox", because = "it does"))]
fn no_such_key() {}

#[native_e2e(fails(with = " ", because = "it does"))]
fn names_every_failure() {}

#[native_e2e(each(with = ["milk", "sugar"]), fails(with = "milk", because = "it does"))]
fn one_key_for_two_things() {}
