//! Calls into the scripts in this folder, which do the part of our work that needs the DOM.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::window::departure::Departure;
use crate::engine::session::{Call, Page, page_is_changing};
use crate::error::{Error, ErrorKind, decode};
use crate::secrets::Secret;
use crate::wait::{Deadline, Seen};

/// One scope, in this order. Sent once for each document.
pub(super) const SOURCES: &str = concat!(
    include_str!("dom.js"),
    include_str!("matcher.js"),
    include_str!("tree.js"),
    include_str!("geometry.js"),
    include_str!("clipping.js"),
    include_str!("sight.js"),
    include_str!("text.js"),
    include_str!("roles.js"),
    include_str!("owns.js"),
    include_str!("names.js"),
    include_str!("aria.js"),
    include_str!("finder.js"),
    include_str!("query.js"),
    include_str!("misses.js"),
    include_str!("hopeless.js"),
    include_str!("leaving.js"),
    include_str!("spot.js"),
    include_str!("act.js"),
    include_str!("listening.js"),
    include_str!("gesture.js"),
    include_str!("pointer.js"),
    include_str!("free-pointer.js"),
    include_str!("scroll.js"),
    include_str!("files.js"),
    include_str!("state.js"),
    include_str!("typing.js"),
    include_str!("scripted-mouse.js"),
    include_str!("scripted-keys.js"),
    include_str!("fields.js"),
    include_str!("read.js"),
    include_str!("editable.js"),
    include_str!("editors.js"),
    include_str!("monaco.js"),
    include_str!("values.js"),
    include_str!("passwords.js"),
    include_str!("fill.js"),
    include_str!("outline.js"),
    include_str!("expect-text.js"),
    include_str!("expect-outline.js"),
    include_str!("refs.js"),
    include_str!("promises.js"),
    include_str!("evaluate.js"),
    include_str!("tauri.js"),
    include_str!("label.js"),
    include_str!("window.js"),
    include_str!("reload.js"),
    include_str!("init.js"),
    include_str!("markup.js"),
    include_str!("picture.js"),
    include_str!("rows.js"),
    include_str!("blank.js"),
    include_str!("tasks.js"),
    include_str!("entry.js"),
);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Value(T),
    Ambiguous {
        count: usize,
        matches: Vec<String>,
    },
    Misuse {
        problem: String,
        fix: String,
    },
    Unexpected(String),
    Stale {
        id: u32,
        why: String,
    },
    Threw(String),
    Leaving(Departure),
    /// Any of the others, and what the page has seen of passwords meanwhile.
    WithSecrets(Vec<Secret>, Box<Self>),
}

/// What a page function that checks a condition returns.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Check<T> {
    Ready(T),
    Waiting(String),
}

/// Calls a function that a page script offers. `input` travels as data and never becomes code.
pub(crate) async fn call<T: DeserializeOwned>(
    page: &Page,
    function: &str,
    input: Value,
) -> Result<T, Error> {
    attempt(page, function, input, "undefined").await?.ok_or_else(|| ErrorKind::PageGone.into())
}

/// Gives nothing if the function was not run, because the page is being left.
///
/// `code` is one more argument: a test's own `eval`. It is part of the script because a page's
/// content security policy usually forbids evaluating a string.
pub(super) async fn attempt<T: DeserializeOwned>(
    page: &Page,
    function: &str,
    input: Value,
    code: &str,
) -> Result<Option<T>, Error> {
    let mut answer = decode(&page.call(Call { function, input, code, sources: SOURCES }).await?)?;
    while let Answer::WithSecrets(secrets, inner) = answer {
        secrets.into_iter().for_each(|secret| page.session.app.secrets().add(secret));
        answer = *inner;
    }
    match answer {
        Answer::WithSecrets(..) => unreachable!("the loop has taken them all"),
        Answer::Value(value) => Ok(Some(value)),
        Answer::Ambiguous { count, matches } => Err(ErrorKind::Ambiguous { count, matches }.into()),
        Answer::Misuse { problem, fix } => Err(Error::misuse(problem, fix)),
        Answer::Unexpected(problem) => Err(Error::unexpected(problem, "")),
        Answer::Stale { id, why } => Err(ErrorKind::StaleRef { id, why }.into()),
        Answer::Threw(message) => Err(ErrorKind::Script { message }.into()),
        Answer::Leaving(departure) => {
            if Box::pin(departure.has_come_to_nothing(page)).await? {
                Box::pin(call::<()>(page, "stay", json!(null))).await?;
            }
            Ok(None)
        }
    }
}

/// Calls a page function that checks a condition until it holds, through reloads.
pub(crate) async fn until<T: DeserializeOwned>(
    page: &Page,
    function: &str,
    input: Value,
    deadline: Deadline,
) -> Result<T, Error> {
    let look = || async {
        match call(page, function, input.clone()).await {
            Ok(Check::Ready(value)) => Ok(Seen::Ready(value)),
            Ok(Check::Waiting(seen)) => Ok(Seen::Waiting(seen)),
            Err(error) if page_is_changing(&error) => {
                Ok(Seen::Waiting("the page is loading".into()))
            }
            Err(error) => Err(error),
        }
    };
    deadline.poll(look).await
}

/// How a promise in the page stands.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Settled {
    /// As JSON text.
    Fulfilled(String),
    Rejected {
        json: String,
        text: String,
    },
}

impl Settled {
    pub(super) fn of_a_script<T: DeserializeOwned>(self) -> Result<T, Error> {
        match self {
            Self::Fulfilled(json) => decode(&json),
            Self::Rejected { text, .. } => Err(ErrorKind::Script { message: text }.into()),
        }
    }
}

/// A promise that a page function has started. It is asked after, because awaiting it in one script
/// would hold up the whole session, screenshots included, for as long as it takes.
#[derive(Deserialize)]
pub(super) struct Started {
    ticket: String,
    settled: Option<Settled>,
}

impl Started {
    /// Gives nothing if the function has started none, as when the page is being left.
    pub(super) async fn by(
        page: &Page,
        function: &str,
        input: Value,
        code: &str,
        deadline: Deadline,
    ) -> Result<Option<Self>, Error> {
        let start = attempt::<Option<Self>>(page, function, input, code);
        Ok(deadline.limit("the page does not answer", start).await?.flatten())
    }

    pub(super) async fn settled(self, page: &Page, deadline: Deadline) -> Result<Settled, Error> {
        match self.settled {
            Some(settled) => Ok(settled),
            None => until(page, "settled", json!(self.ticket), deadline).await,
        }
    }
}

/// Starts a promise once, and waits for it.
pub(super) async fn settle(
    page: &Page,
    function: &str,
    input: Value,
    code: &str,
    deadline: Deadline,
) -> Result<Settled, Error> {
    loop {
        match Started::by(page, function, input.clone(), code, deadline).await? {
            Some(started) => return started.settled(page, deadline).await,
            None => until::<()>(page, "arrived", json!(null), deadline).await?,
        }
    }
}
