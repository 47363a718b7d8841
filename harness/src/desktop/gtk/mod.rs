//! GTK's own dialogs and menus. The display shows only their pixels, so we read them as a screen
//! reader does, over AT-SPI, and work them with the display's keyboard.

pub(crate) mod dialog;
pub(crate) mod menu;
mod portal;
mod registry;
mod widget;
mod wire;

pub(crate) use self::registry::Registry;
use self::widget::Widget;
use super::x11::{Desktop, Held, Keysym, Kind, Surface};
use crate::error::Error;
use crate::matcher::{self, Matcher, Span};
use crate::wait::{Deadline, Seen};

/// One process's dialogs and menus.
#[derive(Clone, Copy)]
pub(crate) struct Toolkit<'a> {
    pub(crate) desktop: &'a Desktop,
    pub(crate) registry: &'a Registry,
    pub(crate) pid: u32,
}

impl<'a> Toolkit<'a> {
    /// From the bottom to the top.
    fn showing(self, kind: Kind) -> Result<Vec<Surface>, Error> {
        let mut surfaces = self.desktop.surfaces_of(self.pid)?;
        surfaces.retain(|surface| surface.kind == kind);
        Ok(surfaces)
    }

    async fn windows(self) -> Vec<Widget> {
        match self.registry.program(self.pid).await {
            Some(program) => self.registry.windows_of(&program).await,
            None => Vec::new(),
        }
    }

    fn hold(self, keys: &[Keysym]) -> Result<Held<'a>, Error> {
        let lacking =
            || Error::unexpected(format_args!("the display's keyboard lacks {keys:x?}"), "");
        self.desktop.hold(keys)?.ok_or_else(lacking)
    }

    /// Returns once the program has handled the keys.
    async fn press(self, keys: &[Keysym], at: &Surface, deadline: Deadline) -> Result<(), Error> {
        drop(self.hold(keys)?);
        self.desktop.program_caught_up(at.id, deadline).await
    }

    /// A key that was meant for it would otherwise go to the page.
    fn still_open(self, surface: &Surface) -> Result<(), Error> {
        let closed = || Error::misuse(format_args!("{surface} was open, but has closed"), "");
        self.desktop.surface(surface.id)?.map(drop).ok_or_else(closed)
    }

    async fn closed(self, surface: &Surface, deadline: Deadline) -> Result<(), Error> {
        let look = || async {
            Ok(match self.desktop.surface(surface.id)? {
                Some(_) => Seen::Waiting(format!("{surface} was answered, but is still open")),
                None => Seen::Ready(()),
            })
        };
        deadline.poll(look).await
    }
}

/// The one of `items` that has this label.
pub(crate) fn labelled<'a, T>(
    items: &'a [T],
    label_of: fn(&T) -> &str,
    label: &Matcher,
    noun: &str,
) -> Result<&'a T, Error> {
    let labels: Vec<_> = items.iter().map(label_of).collect();
    let wanted = label.search(matcher::Kind::Exactly, Span::Whole)?;
    let mut matches = items.iter().filter(|item| wanted.matches(label_of(item)));
    let problem = match (matches.next(), matches.next()) {
        (Some(item), None) => return Ok(item),
        (None, _) => "no",
        (Some(_), Some(_)) => "more than one",
    };
    Err(Error::misuse(
        format_args!("{problem} {noun} is labelled {label:?}; there are {labels:?}"),
        "",
    ))
}

fn unreadable(surface: &Surface) -> String {
    format!("{surface} is open, but the app does not describe it; is NO_AT_BRIDGE set?")
}
