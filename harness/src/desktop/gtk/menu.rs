//! Reading a context menu, and choosing from it.

use super::widget::{State, Widget, role};
use super::{Toolkit, labelled, unreadable};
use crate::desktop::x11::{Keysym, Kind, Surface};
use crate::error::Error;
use crate::matcher::Matcher;
use crate::wait::{Deadline, Seen};

#[derive(Clone, Debug)]
pub(crate) struct Menu {
    surface: Surface,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub(crate) struct Item {
    widget: Widget,
    /// Its submenu's.
    pub items: Vec<Item>,
}

impl Item {
    pub(crate) fn label(&self) -> &str {
        &self.widget.name
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.widget.was(State::Enabled)
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.widget.was(State::Checked)
    }
}

impl Toolkit<'_> {
    /// Waits for a context menu, and reads it with its submenus.
    pub(crate) async fn menu(self, deadline: Deadline) -> Result<Menu, Error> {
        let look = || async {
            let Some(surface) = self.showing(Kind::Menu)?.into_iter().next() else {
                return Ok(Seen::Waiting("the app shows no native menu".into()));
            };
            for popup in self.windows().await.iter().filter(|window| window.role == role::POPUP) {
                let inside = self.registry.children(popup, State::Showing).await;
                if let Some(menu) = inside.iter().find(|widget| widget.role == role::MENU) {
                    return Ok(Seen::Ready(Menu { surface, items: self.items(menu).await }));
                }
            }
            Ok(Seen::Waiting(unreadable(&surface)))
        };
        deadline.poll(look).await
    }

    async fn items(self, menu: &Widget) -> Vec<Item> {
        let mut items = Vec::new();
        for widget in self.registry.children(menu, State::Visible).await {
            match widget.role {
                role::SEPARATOR => {}
                role::MENU => {
                    items.push(Item { items: Box::pin(self.items(&widget)).await, widget })
                }
                _ => items.push(Item { widget, items: Vec::new() }),
            }
        }
        items
    }

    /// `path` has a label for each submenu on the way, and then the item's.
    pub(crate) async fn choose_item(
        self,
        menu: &Menu,
        path: &[Matcher],
        deadline: Deadline,
    ) -> Result<(), Error> {
        // All of it is checked before the first key, so that a mistake leaves the menu as it was.
        let (mut way, mut items) = (Vec::new(), menu.items.as_slice());
        for label in path {
            let item = labelled(items, Item::label, label, "item")?;
            if !item.is_enabled() {
                return Err(Error::unexpected(format_args!("the item {label:?} is disabled"), ""));
            }
            way.push((item, items.len()));
            items = &item.items;
        }
        if way.last().is_none_or(|(item, _)| item.widget.role == role::MENU) {
            let labels: Vec<_> = items.iter().map(Item::label).collect();
            let fix = format!("give `choose_nested` the way to one of {labels:?}");
            return Err(Error::misuse("that is a menu, not an item", fix));
        }
        for (item, among) in way {
            self.select(menu, item, among, deadline).await?;
            self.press(&[Keysym::ENTER], &menu.surface, deadline).await?;
        }
        self.closed(&menu.surface, deadline).await
    }

    /// By keyboard: a menu ignores a click that comes within half a second of its opening.
    async fn select(
        self,
        menu: &Menu,
        item: &Item,
        among: usize,
        deadline: Deadline,
    ) -> Result<(), Error> {
        for _ in 0..=among {
            self.still_open(&menu.surface)?;
            let selected = async { Ok(self.registry.is(&item.widget, State::Selected).await) };
            if deadline.limit("the menu does not answer", selected).await? {
                return Ok(());
            }
            self.press(&[Keysym::DOWN], &menu.surface, deadline).await?;
        }
        Err(Error::unexpected(format_args!("the keyboard does not reach {:?}", item.label()), ""))
    }

    pub(crate) async fn dismiss_menu(self, menu: &Menu, deadline: Deadline) -> Result<(), Error> {
        self.still_open(&menu.surface)?;
        self.press(&[Keysym::ESCAPE], &menu.surface, deadline).await?;
        self.closed(&menu.surface, deadline).await
    }
}
