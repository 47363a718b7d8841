//! The system's context menus.

use crate::app::App;
use crate::context::action::Action;
use crate::desktop::gtk::menu::{Item, Menu};
use crate::engine::capability::Capability;
use crate::error::excerpt;
use crate::matcher::Matcher;

/// A context menu, as it was when [`App::native_menu`] found it. Each answer returns once the menu
/// has closed.
#[derive(Clone)]
pub struct NativeMenu {
    app: App,
    menu: Menu,
}

/// An item of a [`NativeMenu`].
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct MenuItem {
    /// Its text, without its shortcut.
    pub label: String,
    /// Whether it can be chosen.
    pub enabled: bool,
    /// Whether it has a check mark.
    pub checked: bool,
    /// The items of its submenu, if it is one.
    pub items: Vec<MenuItem>,
}

impl App {
    /// Waits for the app to show a native context menu.
    ///
    /// It may be the app's menu or WebKit's own. While it is open, input to the app's pages waits.
    /// A menu bar can be reached only by pressing its accelerators, and a tray's menu cannot be
    /// reached. The limits of [`native_dialog`](Self::native_dialog) apply here too.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.text("notes.txt").right_click().await?;
    /// app.native_menu().await?.choose("Rename").await
    /// # }
    /// ```
    #[track_caller]
    pub fn native_menu(&self) -> Action<NativeMenu> {
        let app = self.clone();
        self.context.action("wait for a native menu", move |deadline| async move {
            app.page.require(Capability::NativeDialogs)?;
            let menu = app.session().health.guard(app.toolkit().menu(deadline)).await?;
            Ok(NativeMenu { app, menu })
        })
    }
}

impl NativeMenu {
    /// Its items from the top, without the separators.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let items = app.native_menu().await?.items();
    /// assert!(items.iter().any(|item| item.label == "Delete" && !item.enabled));
    /// # Ok(()) }
    /// ```
    pub fn items(&self) -> Vec<MenuItem> {
        self.menu.items.iter().map(describe).collect()
    }

    /// Chooses the item that has exactly this label.
    ///
    /// A missing or disabled item is an error, and leaves the menu open.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.native_menu().await?.choose("Rename").await
    /// # }
    /// ```
    #[track_caller]
    pub fn choose(&self, label: impl Into<Matcher>) -> Action<()> {
        self.choose_nested([label])
    }

    /// Goes through submenus to an item, and chooses it.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.native_menu().await?.choose_nested(["Share", "By mail"]).await
    /// # }
    /// ```
    #[track_caller]
    pub fn choose_nested(
        &self,
        labels: impl IntoIterator<Item = impl Into<Matcher>>,
    ) -> Action<()> {
        let Self { app, menu } = self.clone();
        let path: Vec<Matcher> = labels.into_iter().map(Into::into).collect();
        let way: Vec<_> = path.iter().map(|label| label.spelt(&label.text)).collect();
        let what = format!("choose {:?} in the native menu", excerpt(way.join(" > ")));
        self.app.context.action(what, move |deadline| async move {
            app.answering(deadline, app.toolkit().choose_item(&menu, &path, deadline)).await
        })
    }

    /// Closes the menu with Escape.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.native_menu().await?.cancel().await
    /// # }
    /// ```
    #[track_caller]
    pub fn cancel(&self) -> Action<()> {
        let Self { app, menu } = self.clone();
        self.app.context.action("cancel the native menu", move |deadline| async move {
            app.answering(deadline, app.toolkit().dismiss_menu(&menu, deadline)).await
        })
    }
}

fn describe(item: &Item) -> MenuItem {
    MenuItem {
        label: item.label().into(),
        enabled: item.is_enabled(),
        checked: item.is_checked(),
        items: item.items.iter().map(describe).collect(),
    }
}

debug_by!(NativeMenu, items());
