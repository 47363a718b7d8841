//! Telling the app's windows apart: by label, and which of them is the main one.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::json;

use super::Window;
use crate::app::{App, page};
use crate::context::TestContext;
use crate::context::action::Action;
use crate::engine::capability::Capability;
use crate::engine::dialog::dialog_is_open;
use crate::engine::session::{
    Page, Session, page_is_changing, page_is_unavailable, window_is_gone,
};
use crate::error::{Error, ErrorKind};
use crate::wait::{Deadline, Seen};

#[derive(Deserialize)]
pub(in crate::app) struct PageState {
    label: Option<String>,
    pub monitor: Option<usize>,
    pub href: String,
    hidden: bool,
    loading: bool,
    /// Why the page is not ready, if it is not.
    pub waiting: Option<String>,
    /// What WebKit shows in place of a page that it could not load.
    pub error_page: Option<String>,
}

impl PageState {
    /// `None` while the page is being replaced or closed.
    pub(crate) async fn of(page: &Page, ready: Option<&str>) -> Result<Option<Self>, Error> {
        match page::call::<Self>(page, "state", json!({ "ready": ready })).await {
            Ok(state) => {
                if let Some(label) = &state.label {
                    page.known.label.get_or_init(|| label.clone());
                }
                if let Some(monitor) = state.monitor {
                    page.known.monitor.get_or_init(|| monitor);
                }
                Ok(Some(state))
            }
            Err(error) if page_is_changing(&error) || window_is_gone(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn is_splash(&self) -> bool {
        let file = self.href.split(['?', '#']).next().and_then(|path| path.rsplit('/').next());
        let names = [self.label.as_deref(), file];
        names.into_iter().flatten().any(|name| name.to_lowercase().contains("splash"))
    }
}

impl App {
    /// Waits until the app has a window with this label, and its page has loaded.
    ///
    /// It waits as long as a launch may take. A new window cannot tell its label while its page
    /// shows an `alert`, `confirm` or `prompt`, so answer that first.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("button", "Settings").click().await?;
    /// let settings = app.window("settings").await?;
    /// settings.role("textbox", "Name").fill("Ada").await?;
    /// app.test_id("name").expect_text("Ada").await
    /// # }
    /// ```
    #[track_caller]
    pub fn window(&self, label: &str) -> Action<Window> {
        let (app, label) = (self.clone(), label.to_owned());
        // A new window starts a web process, which is most of what a launch does.
        self.context.slow_action(
            format!("wait for the window {label:?}"),
            move |deadline| async move {
                let look = || async {
                    let (windows, blocked) = app.open_windows().await?;
                    let Some(window) = windows.iter().find(|window| window.name() == label) else {
                        // It may be the one whose page cannot tell its label.
                        blocked?;
                        return Ok(Seen::Waiting(missing(
                            &label,
                            windows.iter().map(Window::name),
                        )));
                    };
                    let Some(state) = PageState::of(&window.page, None).await? else {
                        return Ok(Seen::Waiting(CHANGING.into()));
                    };
                    // Unlike the main window, this one may well show a server's page, or plain text.
                    let failed = state.href == BLANK || state.href.starts_with("chrome-error:");
                    if let Some(shown) = state.error_page.filter(|_| failed) {
                        return Err(
                            ErrorKind::PageFailed { url: window.page.url().await?, shown }.into()
                        );
                    }
                    Ok(state.waiting.map_or_else(|| Seen::Ready(window.clone()), Seen::Waiting))
                };
                let window = deadline.poll(look).await?;
                // Or the new window could take the keyboard in the middle of the next call.
                if let Some(desktop) = app.desktop() {
                    desktop.manager_caught_up(deadline).await?;
                }
                Ok(window)
            },
        )
    }

    /// The windows that are open now, hidden ones too, oldest first.
    ///
    /// On WebKitGTK, a window with a `data_directory` of its own is not listed, because Tauri opens
    /// only its first web context to automation.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// for window in app.windows().await? {
    ///     window.screenshot(window.name()).await?;
    /// }
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn windows(&self) -> Action<Vec<Window>> {
        let app = self.clone();
        self.context.slow_action("list the windows", move |deadline| async move {
            let look = || async {
                let (windows, blocked) = app.open_windows().await?;
                blocked?;
                for window in windows.iter().filter(|window| window.name().is_empty()) {
                    if awaits_page(&window.page).await? {
                        return Ok(Seen::Waiting(CHANGING.into()));
                    }
                }
                Ok(Seen::Ready(windows))
            };
            deadline.poll(look).await
        })
    }

    /// Only a new page is asked for its label, so that a busy one holds up no other. The second
    /// value is an error if a dialog keeps one from telling it.
    async fn open_windows(&self) -> Result<(Vec<Window>, Result<(), Error>), Error> {
        self.page.require(Capability::Windows)?;
        let (mut windows, mut blocked) = (Vec::new(), Ok(()));
        for page in self.page.session.pages().await? {
            if page.label().is_empty() {
                match PageState::of(&page, None).await {
                    Err(error) if dialog_is_open(&error) => blocked = Err(error),
                    state => drop(state?),
                }
            }
            windows.push(Window { context: self.context.clone(), page });
        }
        Ok((windows, blocked))
    }

    /// Does the rest of a launch that returned early, for the test to answer a dialog.
    pub(in crate::app) async fn finish_launch(&self, deadline: Deadline) -> Result<(), Error> {
        if self.page.known.is_vetted.get().is_some() {
            return Ok(());
        }
        let look = || async {
            let Some(state) = PageState::of(&self.page, None).await? else {
                return Ok(Seen::Waiting(CHANGING.into()));
            };
            vet(&self.context, &self.page, &state).await.map(Seen::Ready)
        };
        deadline.poll(look).await
    }
}

async fn vet(context: &TestContext, page: &Page, state: &PageState) -> Result<(), Error> {
    crate::app::launch::wrong_page::refuse(context, page, state).await?;
    page.known.is_vetted.get_or_init(|| ());
    Ok(())
}

const BLANK: &str = "about:blank";
pub(in crate::app) const CHANGING: &str = "a window is loading or closing";

/// For a window that shows nothing yet. One that was given no address never will.
async fn awaits_page(page: &Page) -> Result<bool, Error> {
    match page.url().await {
        // Its page has come or gone meanwhile, and the next look finds that.
        Err(error) if page_is_unavailable(&error) => Ok(true),
        url => Ok(url? != BLANK),
    }
}

fn missing<'a>(label: &str, labels: impl Iterator<Item = &'a str>) -> String {
    let labels: Vec<_> = labels.filter(|label| !label.is_empty()).collect();
    format!("no window is labelled {label:?}; there are {labels:?}")
}

/// One look for the window that an [`App`] stands for, and for it to be ready. `splash` keeps
/// the label of a splash screen between looks: it may close a moment before the other shows.
pub(in crate::app) async fn main_window(
    context: &TestContext,
    session: &Arc<Session>,
    label: Option<&str>,
    ready: Option<&str>,
    splash: &OnceLock<String>,
) -> Result<Seen<Window>, Error> {
    // A window whose page has not arrived may yet turn out to be `main`, or a splash screen.
    let (mut pages, mut undecided, mut blocked) = (Vec::new(), false, Vec::new());
    for page in session.pages().await? {
        let state = match PageState::of(&page, ready).await {
            Ok(Some(state)) => state,
            Ok(None) => return Ok(Seen::Waiting(CHANGING.into())),
            Err(error) if dialog_is_open(&error) => {
                blocked.push((page, error));
                continue;
            }
            Err(error) => return Err(error),
        };
        if state.href == BLANK && state.error_page.is_none() {
            undecided |= awaits_page(&page).await?;
        } else {
            pages.push((page, state));
        }
    }
    let named = |label: &str| pages.iter().find(|(page, _)| page.label() == label);
    let others = || pages.iter().filter(|(_, state)| !state.is_splash());
    // A page loads no further until the test has answered its dialog, and for that it needs the app.
    let wanted = label.unwrap_or("main");
    if named(wanted).is_none() && !blocked.is_empty() {
        let is_it = |page: &Page| page.label() == wanted;
        // Of several windows, only one that has told its label can be known to be the right one.
        let is_alone = blocked.len() == 1 && others().next().is_none() && !undecided;
        let known = blocked.iter().position(|(page, _)| is_it(page));
        let (page, error) = blocked.swap_remove(known.unwrap_or(0));
        return match is_it(&page) || (is_alone && (label.is_none() || page.label().is_empty())) {
            true => Ok(Seen::Ready(Window { context: context.clone(), page })),
            false if undecided => Ok(Seen::Waiting(error.kind().to_string())),
            false => Err(error),
        };
    }
    let chosen = match label.map_or_else(|| named("main"), named) {
        None if undecided => return Ok(Seen::Waiting(CHANGING.into())),
        None if label.is_none() => {
            // An older window must not lose its place only because a later one has loaded sooner.
            let may_be_it = |(_, state): &&(_, PageState)| {
                ready.is_some() && (state.loading || state.waiting.is_none())
            };
            others().find(may_be_it).or_else(|| others().next())
        }
        named => named,
    };
    let Some((page, state)) = chosen else {
        let labels = pages.iter().map(|(page, _)| page.label());
        return Ok(Seen::Waiting(missing(wanted, labels)));
    };
    vet(context, page, state).await?;
    if let Some((other, _)) = pages.iter().find(|(other, state)| other != page && state.is_splash())
    {
        splash.get_or_init(|| other.label().to_owned());
    }
    Ok(match (&state.waiting, splash.get()) {
        (Some(reason), _) => Seen::Waiting(reason.clone()),
        (None, Some(splash)) if state.hidden => Seen::Waiting(format!(
            "the window {:?} has not taken over from the splash screen {splash:?}",
            page.label()
        )),
        (None, None) if state.hidden && undecided => Seen::Waiting(CHANGING.into()),
        (None, _) => Seen::Ready(Window { context: context.clone(), page: page.clone() }),
    })
}
