//! The attributes of `native-e2e`. They parse, check and register; all behaviour is in that crate.

mod cases;
mod expand;
mod function;
mod options;
mod sources;

use proc_macro::TokenStream;

/// Makes a function an end-to-end test.
///
/// The function is `async` or not, and returns `()` or a `Result`. Each parameter is supplied by
/// its type, which implements `FromTest`. `#[ignore]`, `#[should_panic]` and `#[cfg]` work as usual.
///
/// | Option | Meaning |
/// |---|---|
/// | `timeout = "2m"` | for the test; building and waiting for a turn are off the clock |
/// | `variant = "terminal"` | which build of the app, from `[variant.terminal]` |
/// | `serial = "group"` | never beside another test of that group |
/// | `home_length = 240` | a home whose path has exactly so many UTF-16 units, up to 2,048 |
/// | `requires = "nvim"` | fails, naming the program, if it is missing; also takes a list |
/// | `each(theme = ["dark", "light"])` | one case for each combination; the body reads `t.case("theme")` |
/// | `fails(theme = "dark", with = "…", because = "…")` | a known failure, whose message contains `with`; passing, or failing in another way, is an error |
///
/// A function with several cases becomes a module of that name with one test for each.
#[proc_macro_attribute]
pub fn native_e2e(options: TokenStream, item: TokenStream) -> TokenStream {
    or_error(expand::test(options.into(), item.clone().into()), item)
}

/// Keeps a test ignored unless `NATIVE_E2E_REAL_<NAME>=1`.
///
/// It goes above or below `#[native_e2e]`. With several names, each is a case with its own opt-in.
///
/// Only `1` opts in, and `--include-ignored` does not, because IDEs always pass it. The test fails
/// before its body if anything that `[provider.NAME]` asks for is missing, whatever its `fails(…)`
/// or `should_panic` say. It begins only once in a run, so a retry by nextest fails too. Such tests
/// run one at a time, across all of one user's runs that share `/tmp`.
///
/// An opt-in for a provider that the test binary does not know is an error if it looks like a
/// typing mistake. Otherwise it is a warning, since it may be for another binary. An empty
/// `[provider.NAME]` table silences both.
///
/// With `NATIVE_E2E_PREFLIGHT_ONLY=1`, a test that passes its checks is ignored. nextest cannot
/// skip a test that has started, so there it fails with "preflight passed".
#[proc_macro_attribute]
pub fn real_provider(names: TokenStream, item: TokenStream) -> TokenStream {
    or_error(expand::move_below_test(names.into(), item.clone().into()), item)
}

/// Writes the `main` of a test target that has `harness = false`. Call it once, in the root file.
#[proc_macro]
pub fn main(input: TokenStream) -> TokenStream {
    if let Err(error) = syn::parse::<syn::parse::Nothing>(input) {
        return error.to_compile_error().into();
    }
    let root = proc_macro::Span::call_site().local_file();
    let found = std::env::var_os("CARGO_MANIFEST_DIR").zip(root);
    let sources = found.map(|(package, root)| sources::of(package.as_ref(), &root));
    expand::main(&sources.unwrap_or_default()).into()
}

fn or_error(expansion: syn::Result<proc_macro2::TokenStream>, item: TokenStream) -> TokenStream {
    expansion.unwrap_or_else(|error| expand::refusal(&error, item.into())).into()
}
