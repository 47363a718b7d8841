//! Actions that bring a control into a state, and do nothing if it is in that already.

use serde_json::json;

use super::Locator;
use super::aim::{Purpose, try_again};
use super::confirm::missed;
use super::input::InputGuard;
use super::mouse::POINTING;
use crate::context::action::Action;
use crate::wait::Seen;

impl Locator {
    /// Clicks a checkbox, a radio button or a switch unless it is checked, and waits until it is. The
    /// control may be native or have an ARIA role, and its label stands for it.
    ///
    /// It clicks at most once, so it fails if the page undoes the change. It succeeds if the page
    /// answers the click by removing the control.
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
            let input = json!({ "wanted": wanted });
            let found = deadline.poll(|| locator.look::<bool>("needsClick", &input)).await?;
            if found.value {
                Box::pin(locator.click_once(&options, deadline)).await?;
                let function = if wanted { "becameChecked" } else { "becameUnchecked" };
                missed(&found.page, Box::pin(async { Ok(()) }), function, deadline).await?;
            }
            Ok(())
        })
    }

    /// Waits until the element is visible and enabled, and gives it the focus with no click. In a field
    /// that did not have the focus, the caret goes after the text.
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
                .act_in_page::<()>(Purpose::Keys, "focusForKeys", &nothing, deadline)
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
                let _turn = deadline.poll(|| InputGuard::take(&locator.window, deadline)).await?;
                match locator.act::<()>("takeFocusAway", &nothing, deadline).await? {
                    Seen::Ready(_) => return Ok(()),
                    Seen::Waiting(seen) => try_again(seen, deadline)?,
                }
            }
        })
    }
}
