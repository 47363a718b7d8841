//! The dialogs that pages have asked us to hold, each in a request that blocks its page.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::engine::dialog::Reply;

/// WebKit gives up on a blocking request after ten seconds, so the page asks again after this.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub(super) struct Question {
    /// The same each time that the page asks again.
    id: String,
    label: String,
    kind: String,
    message: String,
}

/// By window label.
#[derive(Default)]
pub(super) struct Dialogs(Mutex<BTreeMap<String, Open>>);

struct Open {
    question: Question,
    reply: watch::Sender<Option<Reply>>,
}

impl Dialogs {
    /// Gives the test's reply as the page reads it, or nothing if there is none yet.
    pub(super) async fn hold(&self, question: Question) -> Option<Value> {
        /// The request is also dropped when its window closes.
        struct Forget<'a>(&'a Dialogs, String, String);
        impl Drop for Forget<'_> {
            fn drop(&mut self) {
                let Self(dialogs, label, id) = self;
                dialogs.0.lock().unwrap().retain(|its, it| (its, &it.question.id) != (label, id));
            }
        }

        let mut forget = Forget(self, question.label.clone(), question.id.clone());
        let mut reply = {
            let mut all = self.0.lock().unwrap();
            let label = question.label.clone();
            let known = all.remove(&label).filter(|open| open.question.id == question.id);
            let open = known.unwrap_or_else(|| Open { question, reply: watch::Sender::new(None) });
            all.entry(label).or_insert(open).reply.subscribe()
        };
        let Ok(reply) = tokio::time::timeout(LONGEST_WAIT, reply.wait_for(Option::is_some)).await
        else {
            // It stays open until the page has asked again.
            forget.2.clear();
            return None;
        };
        Some(match reply.ok().and_then(|reply| reply.clone()) {
            Some(Reply::Accept) => json!({ "accepted": true }),
            Some(Reply::Text(text)) => json!({ "accepted": true, "text": text }),
            Some(Reply::Dismiss) | None => json!({ "accepted": false }),
        })
    }

    /// Of any window, since the script runs in those that are not driven too.
    pub(super) fn message(&self) -> Option<String> {
        Some(first(&self.0.lock().unwrap())?.question.message.clone())
    }

    /// `false` if it takes no text.
    pub(super) fn answer(&self, reply: &Reply) -> bool {
        let all = self.0.lock().unwrap();
        let takes_it =
            |open: &&Open| open.question.kind == "prompt" || !matches!(reply, Reply::Text(_));
        first(&all).filter(takes_it).map(|it| it.reply.send_replace(Some(reply.clone()))).is_some()
    }
}

fn first(all: &BTreeMap<String, Open>) -> Option<&Open> {
    all.values().find(|open| open.reply.borrow().is_none())
}
