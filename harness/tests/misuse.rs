//! Misuse of the attributes is a compile error that points at the mistake.
//! After changing a message: `TRYBUILD=overwrite cargo test -p native-e2e --test misuse`.

#[test]
fn is_a_compile_error_at_the_right_span() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
