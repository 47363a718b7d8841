//! What `#[native_e2e]` registers. Public for the macros alone.
#![allow(missing_docs)]

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use super::builtin::{Builtin, Perform};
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
    pub body: fn(&Invocation) -> Result,
}

inventory::collect!(Definition);

pub struct Case {
    pub name: Option<&'static str>,
    pub values: &'static [(&'static str, &'static str)],
    pub provider: Option<&'static str>,
    pub fails: Option<KnownFailure>,
}

#[derive(Clone, Copy)]
pub struct KnownFailure {
    /// A part of the failure's message. Without it nothing is excused.
    pub with: Option<&'static str>,
    pub because: &'static str,
}

/// One case of one function: what the runners call a test.
pub(super) struct Entry {
    /// Its Rust path inside the crate.
    pub name: String,
    pub definition: &'static Definition,
    pub case: &'static Case,
    /// Set if it is one of our own, and no test of the user's.
    pub builtin: Option<Builtin>,
}

impl Entry {
    /// The test binary's name in `Cargo.toml`, with `_` for `-`.
    pub(super) fn target(&self) -> &'static str {
        let module = self.definition.module;
        module.split_once("::").map_or(module, |(target, _)| target)
    }
}

fn definitions() -> impl Iterator<Item = &'static Definition> {
    inventory::iter::<Definition>.into_iter()
}

impl Definition {
    fn entries(&'static self) -> impl Iterator<Item = Entry> {
        self.cases.iter().map(move |case| {
            let path = self.module.split("::").skip(1).chain([self.name]).chain(case.name);
            Entry {
                name: path.collect::<Vec<_>>().join("::"),
                definition: self,
                case,
                builtin: None,
            }
        })
    }
}

pub(super) fn count() -> usize {
    definitions().map(|definition| definition.cases.len()).sum()
}

/// Naming them all takes milliseconds, which nextest would spend again for each test.
pub(super) fn entries() -> impl Iterator<Item = Entry> {
    definitions().flat_map(Definition::entries)
}

/// Those of a real provider.
pub(super) fn paid_entries() -> impl Iterator<Item = Entry> {
    // A function's cases all have a provider, or none has.
    let paid = definitions().filter(|it| matches!(it.cases, [Case { provider: Some(_), .. }, ..]));
    paid.flat_map(Definition::entries)
}

pub(super) fn named(name: &str) -> impl Iterator<Item = Entry> {
    let last_off = |path| str::rsplit_once(path, "::").unwrap_or(("", path));
    // The last word is a function's, or a case's.
    let (as_function, as_case) = (last_off(name), last_off(last_off(name).0));
    let is_at = |it: &Definition, (module, function): (&str, &str)| {
        it.name == function && it.module.ends_with(module)
    };
    let near = definitions().filter(move |it| is_at(it, as_function) || is_at(it, as_case));
    near.flat_map(Definition::entries).filter(move |entry| entry.name == name)
}

/// What a test's function is called with.
pub struct Invocation {
    pub(super) test: Test,
    pub(super) builtin: Option<(Perform, serde_json::Value)>,
    pub(super) runtime: tokio::runtime::Runtime,
    /// Set by Ctrl-C.
    pub(super) halted: Arc<AtomicBool>,
}

impl Invocation {
    #[track_caller]
    pub fn supply<T: FromTest>(&self) -> Result<T> {
        let _inside = self.runtime.enter();
        self.block_on(T::from_test(&self.test))
    }

    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        let mut future = std::pin::pin!(future);
        // The body must not make more work for its cleanups. It is not dropped, and its tasks go
        // on, because they may need what it holds.
        self.runtime.block_on(std::future::poll_fn(|waker| {
            match self.halted.load(Ordering::Relaxed) {
                true => Poll::Pending,
                false => future.as_mut().poll(waker),
            }
        }))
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
