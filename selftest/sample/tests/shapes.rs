//! Every shape that a test's name can have.

use native_e2e::prelude::*;

native_e2e::main!();

#[native_e2e]
fn plain(t: &Test) {
    assert_eq!(std::env::home_dir().unwrap(), t.home().path());
}

#[native_e2e]
#[ignore = "an IDE runs it all the same"]
fn r#loop(t: &Test) {
    assert!(t.home().path().is_dir());
}

mod outer {
    use native_e2e::prelude::*;

    #[native_e2e::test]
    async fn by_its_long_name(t: &Test) -> Result {
        t.command("true").success().await.map(drop)
    }

    #[native_e2e(each(theme = ["Dark", "light"]))]
    fn cases(t: &Test) {
        assert!(["Dark", "light"].contains(&t.case("theme")));
    }

    #[real_provider("acme")]
    #[native_e2e]
    fn one_provider(provider: Provider) {
        assert_eq!(provider.name(), "acme");
    }

    #[native_e2e]
    #[real_provider("acme", "open-ai")]
    fn providers(provider: Provider) {
        assert!(["acme", "open-ai"].contains(&provider.name()));
    }
}
