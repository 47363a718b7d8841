//! Calling a page function on a locator's element, in whichever frame that is.

use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Locator;
use super::query::{self, Query};
use crate::app::page;
use crate::context::action::Action;
use crate::engine::session::{Page, page_is_changing, page_is_unavailable};
use crate::error::Error;
use crate::secrets::Secret;
use crate::wait::{Deadline, Seen};

const LOADING: &str = "the page is loading";

/// The page functions whose answer depends on whether the window is shown.
const GO_BY_SIGHT: &[&str] = &[
    "showsItself",
    "hidesItself",
    "hasText",
    "lacksText",
    "hasTexts",
    "hasOutline",
    "outline",
    "survey",
    "readShown",
];

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Lookup<T> {
    Ready(T),
    Waiting(String),
    /// After so many steps the search goes on in a frame of another origin.
    Beyond {
        frames: Vec<u16>,
        steps: usize,
        /// What keeps that frame from sight, or nothing.
        outside: String,
    },
}

/// As much of a search as one script can follow.
pub(super) struct Leg {
    page: Page,
    query: Vec<Query>,
    /// For `whyPageIsUnseen`, in `page/sight.js`.
    outside: Option<String>,
    entry: Option<Secret>,
    test_id: String,
}

impl Leg {
    async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        input: &Value,
    ) -> Result<Lookup<T>, Error> {
        let mut input = input.clone();
        input["query"] = json!(self.query);
        input["outside"] = json!(self.outside);
        let call = json!({ "name": function, "input": input, "entry": self.entry, "test_id": self.test_id });
        let outcome = page::attempt(&self.page, "locate", call, "undefined").await?;
        Ok(outcome.unwrap_or_else(|| Lookup::Waiting(LOADING.into())))
    }
}

/// A page function's answer, and where it came from.
pub(in crate::app) struct Found<T> {
    pub value: T,
    pub page: Page,
    /// The steps that lead to the element from there.
    pub(super) query: Vec<Query>,
    /// The ways to the frames of other origins that are around the element, outermost first.
    around: Vec<Leg>,
}

impl Locator {
    /// Calls `function` once. `input` is an object, to which the locator is added as `query`.
    pub(super) async fn look<T: DeserializeOwned>(
        &self,
        function: &str,
        input: &Value,
    ) -> Result<Seen<Found<T>>, Error> {
        // Unoptimised, each future around this one would hold several copies of it, and overflow the stack.
        unless_cut_short(Box::pin(self.call(function, input)).await)
    }

    /// The same, for a function with an effect, on a page that has just answered. Gives nothing if
    /// the page has taken that effect up by opening a dialog, closing or going to another page.
    pub(super) async fn act<T: DeserializeOwned>(
        &self,
        function: &str,
        input: &Value,
        deadline: Deadline,
    ) -> Result<Seen<Option<Found<T>>>, Error> {
        let call = Box::pin(self.call(function, input));
        match deadline.limit("it was sent, but the page does not answer", call).await {
            Err(error) if page_is_unavailable(&error) => Ok(Seen::Ready(None)),
            found => Ok(Seen::Ready(Some(or_wait!(found?)))),
        }
    }

    async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        input: &Value,
    ) -> Result<Seen<Found<T>>, Error> {
        self.refuse_if_strayed()?;
        let outside = match GO_BY_SIGHT.contains(&function) {
            // The caller has a deadline of its own.
            true => {
                Box::pin(self.window.obstacle_outside_the_page(Deadline::after(Duration::MAX)))
                    .await?
            }
            false => None,
        };
        let (page, query) = (self.window.page.clone(), self.query.clone());
        let (entry, test_id) = (self.entry.clone(), self.window.test_id_attribute());
        let mut leg = Leg { page, query, outside, entry, test_id };
        let mut around = Vec::new();
        loop {
            match leg.call(function, input).await? {
                Lookup::Ready(value) => {
                    return Ok(Seen::Ready(Found {
                        value,
                        page: leg.page,
                        query: leg.query,
                        around,
                    }));
                }
                Lookup::Waiting(seen) => return Ok(Seen::Waiting(seen)),
                Lookup::Beyond { frames, steps, outside } => {
                    let rest = leg.query.split_off(steps);
                    let inner = Leg {
                        page: leg.page.inside(&frames),
                        query: query::beyond(&leg.query, &rest)?,
                        outside: Some(outside),
                        entry: leg.entry.take(),
                        test_id: leg.test_id.clone(),
                    };
                    around.push(std::mem::replace(&mut leg, inner));
                }
            }
        }
    }

    pub(super) fn refuse_if_strayed(&self) -> Result<(), Error> {
        match self.has_strayed {
            true => Err(Error::misuse("its parts are locators of different windows", "")),
            false => Ok(()),
        }
    }

    /// Like [`Self::look`], for a function that gives a place. It is called again on each frame of another
    /// origin around the element, with the place so far as `inner`.
    pub(in crate::app) async fn look_outwards<T: DeserializeOwned>(
        &self,
        function: &str,
        input: &Value,
    ) -> Result<Seen<Found<T>>, Error> {
        let Found { mut value, page, query, around } =
            or_wait!(self.look::<Value>(function, input).await?);
        for leg in around.iter().rev() {
            let mut input = input.clone();
            input["inner"] = value;
            let outcome = leg.call(function, &input).await.map(Seen::Ready);
            value = match or_wait!(unless_cut_short(outcome)?) {
                Lookup::Ready(value) => value,
                Lookup::Waiting(seen) => return Ok(Seen::Waiting(format!("its frame: {seen}"))),
                Lookup::Beyond { .. } => return Ok(Seen::Waiting("its frame is loading".into())),
            };
        }
        Ok(Seen::Ready(Found {
            value: crate::error::decode(&value.to_string())?,
            page,
            query,
            around,
        }))
    }

    /// Calls `function` until it is ready.
    pub(crate) async fn until<T: DeserializeOwned>(
        &self,
        function: &str,
        input: Value,
        deadline: Deadline,
    ) -> Result<T, Error> {
        Ok(deadline.poll(|| self.look(function, &input)).await?.value)
    }

    /// A call that is no more than that.
    #[track_caller]
    pub(super) fn waiting<T: DeserializeOwned + Send + 'static>(
        &self,
        what: String,
        function: &'static str,
        input: Value,
    ) -> Action<T> {
        self.action(what, move |locator, deadline| async move {
            locator.until(function, input, deadline).await
        })
    }

    #[track_caller]
    pub(super) fn action<T, F>(
        &self,
        what: String,
        work: impl FnOnce(Self, Deadline) -> F + Send + 'static,
    ) -> Action<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let locator = self.clone();
        self.window.context.action(what, |deadline| {
            let doubt = locator.doubt();
            let work = Box::pin(work(locator, deadline));
            async move {
                let outcome = work.await;
                doubt.settle(&outcome);
                outcome
            }
        })
    }
}

fn unless_cut_short<T>(seen: Result<Seen<T>, Error>) -> Result<Seen<T>, Error> {
    match seen {
        Err(error) if page_is_changing(&error) => Ok(Seen::Waiting(LOADING.into())),
        seen => seen,
    }
}
