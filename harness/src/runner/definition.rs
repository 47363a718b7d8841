//! What `#[native_e2e]` registers. Public for the macros alone.
#![allow(missing_docs)]

use std::any::Any;
use std::time::Duration;

use super::check::Check;
use crate::error::Result;
use crate::test::Test;
use crate::test::parameter::FromTest;

pub struct Definition {
    pub module: &'static str,
    pub name: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub timeout: Option<Duration>,
    pub variant: Option<&'static str>,
    pub serial: Option<&'static str>,
    pub home_length: Option<usize>,
    pub requires: &'static [&'static str],
    /// The reason, which may be empty.
    pub ignore: Option<&'static str>,
    /// The expected text, which may be empty.
    pub should_panic: Option<&'static str>,
    pub cases: &'static [Case],
    pub body: fn(&Context) -> Result,
}

inventory::collect!(Definition);

pub struct Case {
    pub name: Option<&'static str>,
    pub values: &'static [(&'static str, &'static str)],
    pub provider: Option<&'static str>,
    /// Why this case is known to fail.
    pub fails: Option<&'static str>,
}

/// One case of one function: what the runners call a test.
pub(super) struct Entry {
    /// Its Rust path inside the crate.
    pub name: String,
    pub definition: &'static Definition,
    pub case: &'static Case,
    /// Set if it is one of our own, and no test of the user's.
    pub check: Option<Check>,
}

impl Entry {
    /// The test binary's name in `Cargo.toml`, with `_` for `-`.
    pub(super) fn target(&self) -> &'static str {
        let module = self.definition.module;
        module.split_once("::").map_or(module, |(target, _)| target)
    }
}

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    inventory::iter::<Definition>.into_iter().flat_map(|definition| {
        definition.cases.iter().map(move |case| {
            let path =
                definition.module.split("::").skip(1).chain([definition.name]).chain(case.name);
            Entry { name: path.collect::<Vec<_>>().join("::"), definition, case, check: None }
        })
    })
}

/// What a test's function is called with.
pub struct Context {
    pub(super) test: Test,
    pub(super) check: Option<Check>,
    pub(super) runtime: tokio::runtime::Runtime,
}

impl Context {
    #[track_caller]
    pub fn supply<T: FromTest>(&self) -> Result<T> {
        let _inside = self.runtime.enter();
        self.block_on(T::from_test(&self.test))
    }

    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.runtime.block_on(future)
    }
}

#[diagnostic::on_unimplemented(
    message = "a test cannot return `{Self}`",
    label = "return `()` or a `Result<()>`"
)]
pub trait TestResult {
    fn into_result(self) -> Result;
}

#[diagnostic::do_not_recommend]
impl TestResult for () {
    fn into_result(self) -> Result {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: std::fmt::Debug + 'static> TestResult for Result<(), E> {
    fn into_result(self) -> Result {
        self.map_err(|error| {
            let mut error = Some(error);
            let any: &mut dyn Any = &mut error;
            if let Some(ours) = any.downcast_mut::<Option<anyhow::Error>>().and_then(Option::take) {
                return ours;
            }
            match any.downcast_ref::<Option<Box<dyn std::error::Error>>>() {
                Some(Some(boxed)) => anyhow::anyhow!("{boxed}"),
                // As libtest shows it.
                _ => anyhow::anyhow!("{:?}", error.expect("only anyhow's error is taken")),
            }
        })
    }
}

/// The body of the `#[test]` stubs, which run only under libtest's own harness.
#[track_caller]
pub fn wrong_harness(target: &str) {
    panic!(
        "this test needs native-e2e's own runner. Add this to Cargo.toml:\n\n\
         [[test]]\nname = \"{target}\"\nharness = false\n\n\
         and `native_e2e::main!();` to that test's root file."
    );
}
