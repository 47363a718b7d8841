//! Running a script in a page.
//!
//! A driver runs it inside a script of its own, which uses the page's `Map`, `JSON` and timers, and
//! fails or hangs where the page has changed those. An inspector does not, so it is used if there is one.

use std::time::Duration;

use serde_json::{Value, json};

use super::Pending;
use super::inspected::{Inspected, unless_thrown};
use super::session::Page;
use crate::error::{Error, ErrorKind};
use crate::wait::Deadline;

impl Page {
    /// Runs the body of a function whose last argument takes the result, which must not be null.
    pub(crate) async fn evaluate(
        &self,
        script: &str,
        arguments: Vec<Value>,
    ) -> Result<Value, Error> {
        let inspected = match self.frames.is_empty() {
            true => self.session.backend.inspected(self).await?,
            false => None,
        };
        let Some(inspected) = inspected else {
            let call = json!({ "script": script, "args": arguments });
            return match self.post("execute/async", call).await? {
                // What a driver says of a script during which a dialog opens.
                Value::Null => Err(self.interruption().await),
                result => Ok(result),
            };
        };
        let arguments: String = arguments.iter().map(|value| format!("{value}, ")).collect();
        // The page may have a `Promise` of its own.
        let promise = format!(
            "(async () => await {{ then: (done) => (function () {{ {script}\n}})({arguments}done) }})()"
        );
        self.past_the_driver(Box::pin(value_of(&inspected, &promise))).await
    }

    /// Runs a command that takes another way to this window as if it were one of the driver's.
    pub(super) async fn past_the_driver<T>(&self, command: Pending<'_, T>) -> Result<T, Error> {
        let unless_refused = async {
            // Or it would wait there, and be carried out long after its call has failed.
            self.refuse_dialog().await?;
            command.await
        };
        let error = match self.send(|_| async { Ok(unless_refused.await) }).await? {
            Err(error) => error,
            done => return done,
        };
        // Each inspector has many ways to say that a document is no more.
        if !matches!(error.kind(), ErrorKind::PageGone | ErrorKind::Inspector { .. }) {
            return Err(error);
        }
        Err(match self.session.backend.windows(&self.session).await?.contains(&self.handle) {
            true => ErrorKind::PageGone.into(),
            false => ErrorKind::WindowClosed { label: self.label().into() }.into(),
        })
    }
}

async fn value_of(inspected: &Inspected, promise: &str) -> Result<Value, Error> {
    let reply = match inspected {
        Inspected::WebKit(inspector) => inspector.await_value(promise).await?,
        Inspected::Chromium(page) => {
            let call =
                json!({ "expression": promise, "awaitPromise": true, "returnByValue": true });
            page.send("Runtime.evaluate", call, Deadline::after(Duration::MAX)).await?
        }
        _ => unreachable!("the other engines have no driver that runs scripts"),
    };
    Ok(unless_thrown(reply)?["result"]["value"].take())
}
