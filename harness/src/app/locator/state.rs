//! Actions that bring a control into a state, and do nothing if it is in that already.

use serde_json::json;

use super::Locator;
use super::aim::{Purpose, try_again};
use super::input::InputGuard;
use super::mouse::POINTING;
use crate::app::page;
use crate::app::window::closing::has_quit;
use crate::context::action::Action;
use crate::engine::dialog::dialog_is_open;
use crate::engine::session::window_is_gone;
use crate::wait::Seen;

impl Locator {
    /// Clicks a checkbox, a radio button or a switch unless it is checked, and waits until it is. The
    /// control may be native or have an ARIA role, and its label stands for it.
    ///
    /// It clicks at most once, so it fails if the page undoes the change. It succeeds if the page
    /// answers the click by removing the control, or with a dialog such as `confirm`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("switch", "Dark theme").check().await
    /// # }
    /// ```
    #[track_caller]
    pub fn check(&self) -> Action<()> {
        self.set_checked(format!("check {self}"), true)
    }

    /// The reverse of [`check`](Self::check). A native radio button that is checked is refused, because
    /// only choosing another unchecks it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("checkbox", "Ask before deleting").uncheck().await
    /// # }
    /// ```
    #[track_caller]
    pub fn uncheck(&self) -> Action<()> {
        self.set_checked(format!("uncheck {self}"), false)
    }

    #[track_caller]
    fn set_checked(&self, what: String, wanted: bool) -> Action<()> {
        self.input_action(what, POINTING, move |locator, options, deadline| async move {
            let window = &locator.window;
            let input = json!({ "wanted": wanted, "id": window.context.sandbox.journal.next_id() });
            let needs_click = || locator.look::<bool>("needsClick", &input);
            let look = || async {
                let found = or_wait!(needs_click().await?);
                if !found.value {
                    return Ok(Seen::Ready(found));
                }
                // A form that is loading may get its values just as it becomes usable.
                let _turn = or_wait!(InputGuard::take(window, deadline).await?);
                or_wait!(locator.target(Purpose::Press.with(&options)).await?);
                needs_click().await
            };
            let found = Box::pin(deadline.poll(look)).await?;
            if !found.value {
                return Ok(());
            }
            Box::pin(locator.click_once(&options, deadline)).await?;
            match page::until(&found.page, "hasBecome", input.clone(), deadline).await {
                Err(it) if dialog_is_open(&it) || window_is_gone(&it) || has_quit(&it) => Ok(()),
                answer => answer,
            }
        })
    }

    /// Waits until the element is displayed, enabled and uncovered, and gives it the focus with no click.
    /// It may be out of sight, as a skip link is. In a field that did not have the focus, the caret goes
    /// after the text.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Search").focus().await?;
    /// app.role("listbox", "Recent").expect_visible().await
    /// # }
    /// ```
    #[track_caller]
    pub fn focus(&self) -> Action<()> {
        self.input_action(format!("focus {self}"), &[], async |locator, _, deadline| {
            let nothing = json!({});
            locator
                .act_in_page::<()>(Purpose::Focus, "focusForKeys", &nothing, deadline)
                .await
                .map(drop)
        })
    }

    /// Takes the focus from the element, or from what is inside it. It does nothing if the focus is
    /// elsewhere.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.label("Email").fill("ada@").await?;
    /// app.label("Email").blur().await?;
    /// app.role("alert", "").expect_text("not an address").await
    /// # }
    /// ```
    #[track_caller]
    pub fn blur(&self) -> Action<()> {
        self.input_action(format!("blur {self}"), &[], async |locator, _, deadline| {
            let nothing = json!({});
            loop {
                locator.until::<()>("isThere", nothing.clone(), deadline).await?;
                // A page gets focus events only while its window is in front.
                let _turn = locator.window.take_input(deadline).await?;
                match locator.act::<()>("takeFocusAway", &nothing, deadline).await? {
                    Seen::Ready(_) => return Ok(()),
                    Seen::Waiting(seen) => try_again(seen, deadline)?,
                }
            }
        })
    }
}
