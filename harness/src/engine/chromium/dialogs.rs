//! The pages' dialogs, through our own client. chromedriver takes one command at a time, and a
//! dialog can keep one for another window from ending.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::CdpPage;
use crate::engine::dialog::Reply;
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// WebDriver leaves a page without asking, but chromedriver does so only during a command. That
/// fails if we have answered first.
const DRIVERS_TURN: Duration = Duration::from_secs(2);

/// The parameters of `Page.javascriptDialogOpening`, by the id of each target that shows one.
#[derive(Clone, Default)]
pub(super) struct Dialogs(Arc<Mutex<BTreeMap<String, Value>>>);

impl Dialogs {
    pub(super) fn hear(&self, page: &CdpPage, method: &str, params: &Value) {
        match method {
            "Page.javascriptDialogOpening" => {
                self.0.lock().unwrap().insert(page.target.clone(), params.clone());
                if is_about_leaving(params) {
                    tokio::spawn(self.clone().leave(page.clone()));
                }
            }
            "Page.javascriptDialogClosed" => drop(self.0.lock().unwrap().remove(&page.target)),
            _ => {}
        }
    }

    async fn leave(self, page: CdpPage) {
        tokio::time::sleep(DRIVERS_TURN).await;
        if self.0.lock().unwrap().get(&page.target).is_some_and(is_about_leaving) {
            page.tell("Page.handleJavaScriptDialog", json!({ "accept": true }));
        }
    }

    pub(super) fn message(&self, target: &str) -> Option<String> {
        let all = self.0.lock().unwrap();
        Some(all.get(target).filter(|it| !is_about_leaving(it))?["message"].as_str()?.to_owned())
    }

    /// Returns once any page shows one.
    pub(super) async fn any_shown(&self) {
        let look = || async {
            let are_none = self.0.lock().unwrap().values().all(is_about_leaving);
            Ok(if are_none { Seen::Waiting(String::new()) } else { Seen::Ready(()) })
        };
        let _ = Deadline::after(Duration::MAX).poll(look).await;
    }

    /// `false` if it takes no text.
    pub(super) async fn answer(&self, page: &CdpPage, reply: &Reply) -> Result<bool, Error> {
        let open = self.0.lock().unwrap().get(&page.target).cloned().unwrap_or_default();
        let params = match reply {
            Reply::Dismiss => json!({ "accept": false }),
            Reply::Accept => {
                json!({ "accept": true, "promptText": open["defaultPrompt"].as_str().unwrap_or("") })
            }
            Reply::Text(_) if open["type"] != "prompt" => return Ok(false),
            Reply::Text(text) => json!({ "accept": true, "promptText": text }),
        };
        // Every caller has a deadline of its own.
        page.send("Page.handleJavaScriptDialog", params, Deadline::after(Duration::MAX)).await?;
        Ok(true)
    }
}

fn is_about_leaving(dialog: &Value) -> bool {
    dialog["type"] == "beforeunload"
}
