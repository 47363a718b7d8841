//! What a running engine does for a [`Session`]. The defaults are a plain WebDriver's.

use serde_json::{Value, json};

use super::dialog::{Blocks, Reply};
use super::init::InitScripts;
use super::input::Step;
use super::inspected::Inspected;
use super::session::{Bounds, Page, Session};
use super::webdriver::{WebDriver, answer_dialog};
use super::{Pending, pristine};
use crate::desktop::x11::{Desktop, WindowId};
use crate::error::Error;
use crate::wait::Deadline;

const HANDLE: &str = "window['native-e2e call']";

/// A call of a function that the page scripts offer.
pub(crate) struct Call<'a> {
    pub function: &'a str,
    pub input: Value,
    /// An expression for the function's second argument.
    pub code: &'a str,
    /// The page scripts, for a document that does not have them yet.
    pub sources: &'static str,
}

pub(super) trait Backend: Send + Sync {
    fn driver(&self) -> Option<&WebDriver>;

    /// What the app draws its pages with, as exactly as it will say.
    fn version(&self, session: &Session) -> String;

    /// The windows' handles, oldest first.
    fn windows<'a>(&'a self, session: &'a Session) -> Pending<'a, Vec<String>>;

    /// Returns once the health of an app that lives knows of a dead web process.
    fn take_pulse<'a>(&'a self, session: &'a Session) -> Pending<'a, ()>;

    /// Gives the answer as JSON.
    fn call<'a>(&'a self, page: &'a Page, call: Call<'a>) -> Pending<'a, String> {
        Box::pin(page.call_by_script(call))
    }

    fn input<'a>(&'a self, page: &'a Page, steps: &'a [Step]) -> Pending<'a, ()> {
        Box::pin(page.perform(steps))
    }

    /// Carries out a part of that. If a dialog opens meanwhile, it has succeeded.
    fn act<'a>(&'a self, page: &'a Page, steps: &'a [Step]) -> Pending<'a, ()> {
        Box::pin(page.act(steps))
    }

    /// The window's inspector, if that can run our scripts in the driver's place.
    fn inspected<'a>(&'a self, _: &'a Page) -> Pending<'a, Option<Inspected>> {
        Box::pin(async { Ok(None) })
    }

    /// Replaces what later documents start with, on an engine where no monitor brings that.
    fn keep_init<'a>(&'a self, _: &'a InitScripts, _: Deadline) -> Pending<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    /// The message of the dialog that this window shows.
    fn dialog<'a>(&'a self, page: &'a Page) -> Pending<'a, Option<String>> {
        Box::pin(page.send(|client| client.dialog()))
    }

    /// `false`, with the dialog still open, if it takes no text.
    fn answer_dialog<'a>(&'a self, page: &'a Page, reply: &'a Reply) -> Pending<'a, bool> {
        Box::pin(page.send(|client| answer_dialog(client, reply)))
    }

    fn dialog_blocks(&self) -> Blocks {
        Blocks::Nothing
    }

    /// The address that the window was asked to load, even if it shows an error page instead.
    fn url<'a>(&'a self, page: &'a Page) -> Pending<'a, String> {
        let url =
            |client: fantoccini::Client| async move { Ok(client.current_url().await?.into()) };
        Box::pin(page.send(move |client| client.run(url)))
    }

    fn frame<'a>(&'a self, page: &'a Page) -> Pending<'a, Bounds> {
        Box::pin(page.window_rect())
    }

    fn set_frame_size<'a>(
        &'a self,
        page: &'a Page,
        _desktop: &'a Desktop,
        size: (u32, u32),
        _deadline: Deadline,
    ) -> Pending<'a, ()> {
        Box::pin(page.set_window_size(size))
    }

    /// Whether the page is in this native window.
    fn is_in<'a>(
        &'a self,
        page: &'a Page,
        desktop: &'a Desktop,
        id: WindowId,
    ) -> Pending<'a, bool> {
        Box::pin(desktop.is_window_at(id, move || async move { Ok(page.frame().await?.x) }))
    }
}

impl Page {
    /// Gives the answer as JSON.
    pub(super) async fn call_by_script(&self, call: Call<'_>) -> Result<String, Error> {
        let Call { function, input, code, sources } = call;
        let invoke = format!(
            "{HANDLE} ? {HANDLE}(arguments[0], arguments[1], {code}).then(arguments[2]) : arguments[2](false)"
        );
        // As text, or WebDriver would read some objects as references to elements.
        let arguments = || vec![json!(function), json!(input.to_string())];
        let mut answer = self.evaluate(&invoke, arguments()).await?;
        if answer == false {
            let install = pristine::script(sources, &[], "") + ";" + &invoke;
            answer = self.evaluate(&install, arguments()).await?;
        }
        Ok(answer.as_str().unwrap_or_default().to_owned())
    }
}
