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
///
/// `each(…)` may make at most 1,000 cases. A `serial` group holds across all runs that share the
/// target directory. A test that launches nothing needs no display, driver or build.
/// `#[native_e2e::test]` is the same attribute, for IDEs that look for `test` in the name.
///
/// # Known failures
///
/// `fails(…)` applies to the cases that match its keys, or to all if it names none. If several
/// match a case, the first one applies. No key of `each(…)` may be called `with`. If you leave
/// `with` out, nothing is excused, and the failure offers a text to use.
///
/// Any run of spaces and line breaks in `with` matches any other. The failing call's file and line
/// are not searched. Nor is its description, if the call failed because the app, the window or the
/// driver was lost or blocked. So to excuse a crash, name the crash.
///
/// `with` can also name what the checks at a test's end find, such as an uncaught exception. After
/// a known failure, an uncaught exception, a frozen page or a panic on another thread still fails
/// the test, unless `with` names that too. An earlier call with no `.await` always does. An unused
/// mock or an open dialog does not, since the body never got to it.
///
/// These are never excused:
///
/// - a misuse, such as `role("buton", …)` or a call that was never awaited, even if you `unwrap`
///   its error;
/// - a test that aborts, exits or runs out of time;
/// - a failed cleanup or build, or an app that was built for its dev server;
/// - a missing program, or a driver, bus or display server that will not start;
/// - a bus, display server or window manager that dies.
///
/// `#[should_panic]` does not excuse them either, except for a panic that its `expected` text
/// spells out.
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
