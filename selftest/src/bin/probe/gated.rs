//! Tests that would cost money.

use native_e2e::prelude::*;

fn report(provider: Option<&Provider>) {
    // The key itself would be redacted.
    let key = std::env::var("ACME_KEY").ok().map(|key| key.to_uppercase());
    println!(
        "ran with {:?}, {:?} and {key:?}",
        provider.map(Provider::name),
        provider.and_then(Provider::model)
    );
}

#[native_e2e]
#[real_provider("acme")]
fn gate_below(acme: Provider) {
    report(Some(&acme));
}

#[real_provider("acme")]
#[native_e2e::test]
async fn gate_above(acme: &Provider) {
    report(Some(acme));
}

#[native_e2e]
#[real_provider("acme", "open-ai")]
fn two(provider: Provider) {
    report(Some(&provider));
}

#[native_e2e]
fn free() {
    report(None);
}
