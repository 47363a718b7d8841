//! The routes of one launch, and which of them a request meets.

use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::address;
use super::requests::without_query;
use super::route::Route;
use crate::error::{Error, ErrorKind};
use crate::matcher::{Kind, Matcher, Search, Span};

/// A route, with what the test gave it for. One of the launch builder's serves each relaunch too.
#[derive(Debug)]
pub(in crate::app) struct Rule {
    pub(super) url: Matcher,
    pub(super) route: Route,
    at: &'static Location<'static>,
    was_met: AtomicBool,
}

impl Rule {
    #[track_caller]
    pub(super) fn new(url: Matcher, route: Route) -> Arc<Self> {
        Arc::new(Self { url, route, at: Location::caller(), was_met: AtomicBool::new(false) })
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        error.during(format_args!("route {:?}", self.url), self.at)
    }
}

struct Installed {
    rule: Arc<Rule>,
    pattern: Matcher,
    search: Search,
    /// How many more requests it answers.
    left: usize,
}

/// Oldest first, with those that are used up or removed.
#[derive(Default)]
pub(super) struct Routes(Vec<Installed>);

impl Routes {
    pub(super) fn add(&mut self, rule: Arc<Rule>) -> Result<(), Error> {
        let pattern = address::as_pattern(&rule.url)?;
        let search = pattern.search(Kind::Pattern, Span::Whole)?;
        self.0.push(Installed {
            left: rule.route.times.unwrap_or(usize::MAX),
            rule,
            pattern,
            search,
        });
        Ok(())
    }

    /// Returns whether the test has ever given one for `url`.
    pub(super) fn remove(&mut self, url: &Matcher) -> bool {
        self.0.iter_mut().filter(|it| it.rule.url == *url).map(|it| it.left = 0).count() > 0
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn any_in_force(&self) -> Option<&Rule> {
        self.0.iter().find(|it| it.left > 0).map(|it| &*it.rule)
    }

    pub(super) fn patterns(&self) -> Vec<Matcher> {
        self.0.iter().filter(|it| it.left > 0).map(|it| it.pattern.clone()).collect()
    }

    pub(super) fn would_meet(&self, url: &str) -> bool {
        self.0.iter().any(|it| it.left > 0 && it.search.matches(url))
    }

    pub(super) fn meet(&mut self, url: &str) -> Option<Arc<Rule>> {
        let latest = self.0.iter_mut().rfind(|it| it.left > 0 && it.search.matches(url))?;
        latest.left -= 1;
        latest.rule.was_met.store(true, Ordering::Relaxed);
        Some(latest.rule.clone())
    }

    /// The error for the first one that no request met.
    pub(super) fn unmet(&self, requested: &[&str]) -> Option<Error> {
        let unmet = self.0.iter().find(|it| !it.rule.was_met.load(Ordering::Relaxed))?;
        let fix = match requested.iter().any(|url| unmet.search.matches(url)) {
            true => {
                "a request matched, but it came before this route, met a later one, was against \
                 the page's CSP, or is of a kind that this engine cannot answer: see `App::route`"
            }
            false => {
                "a glob must match the whole address, with its query; a request at start-up needs \
                 `t.app().route(…)`"
            }
        };
        let mut latest: Vec<_> =
            requested.iter().rev().take(20).map(|it| without_query(it)).collect();
        latest.dedup();
        Some(unmet.rule.blame(ErrorKind::UnusedRoute { requested: latest, fix }.into()))
    }
}
