//! Reading and answering a message dialog or a file picker.

use super::widget::{State, Widget, role};
use super::{Toolkit, labelled, unreadable};
use crate::desktop::x11::{Keysym, Kind, Surface};
use crate::error::{Error, note};
use crate::matcher::Matcher;
use crate::wait::{Deadline, Seen};

#[derive(Clone, Debug)]
pub(crate) struct Dialog {
    pub surface: Surface,
    pub message: String,
    window: Widget,
    buttons: Vec<Widget>,
}

impl Dialog {
    pub(crate) fn buttons(&self) -> Vec<&str> {
        self.buttons.iter().map(|button| button.name.as_str()).collect()
    }

    fn default_button(&self) -> Option<&Widget> {
        self.buttons.iter().find(|button| button.was(State::Default))
    }
}

impl Toolkit<'_> {
    /// Waits for a dialog, and reads the one on top.
    pub(crate) async fn dialog(self, deadline: Deadline) -> Result<Dialog, Error> {
        let look = || async {
            match self.showing(Kind::Dialog)?.pop() {
                Some(surface) => self.read(surface, deadline).await,
                None => Ok(Seen::Waiting("the app shows no native dialog".into())),
            }
        };
        deadline.poll(look).await
    }

    async fn read(self, surface: Surface, deadline: Deadline) -> Result<Seen<Dialog>, Error> {
        // Having the keyboard is all that ties a window on the display to a widget.
        if !self.takes_keys(&surface, deadline).await? {
            return Ok(Seen::Waiting(format!("{surface} does not take the keyboard")));
        }
        let active = self.windows().await.into_iter().find(|window| window.was(State::Active));
        let (Some(window), true) = (active, self.desktop.has_focus(surface.id)?) else {
            return Ok(Seen::Waiting(unreadable(&surface)));
        };
        let closed = [role::FILE_CHOOSER, role::BUTTON, role::TABLE, role::LIST];
        let mut contents = self.registry.contents(&window, &closed).await;
        let mut lines: Vec<_> = contents
            .extract_if(.., |widget| widget.role == role::LABEL)
            .map(|label| label.name)
            .collect();
        // A message dialog repeats its title as its first line.
        if lines.first() == Some(&surface.title) {
            lines.remove(0);
        }
        contents.retain(|widget| widget.role == role::BUTTON);
        Ok(Seen::Ready(Dialog { surface, message: lines.join("\n"), window, buttons: contents }))
    }

    async fn takes_keys(self, surface: &Surface, deadline: Deadline) -> Result<bool, Error> {
        if !self.desktop.has_focus(surface.id)? {
            self.desktop.activate(surface.id, deadline).await?;
        }
        let has_focus = self.desktop.has_focus(surface.id)?;
        self.desktop.program_caught_up(surface.id, deadline).await?;
        Ok(has_focus)
    }

    /// Waits until a key would go to `widget`, or with none to anywhere in the dialog.
    async fn focus(
        self,
        Dialog { surface, .. }: &Dialog,
        widget: Option<&Widget>,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let look = || async {
            self.still_open(surface)?;
            let mut ready = self.takes_keys(surface, deadline).await?;
            if let Some(widget) = widget
                && ready
                && !self.registry.is(widget, State::Focused).await
            {
                self.registry.focus(widget).await;
                ready = false;
            }
            Ok(match ready {
                true => Seen::Ready(()),
                false => Seen::Waiting(format!("{surface} does not take the keyboard there")),
            })
        };
        deadline.poll(look).await
    }

    pub(crate) async fn click(
        self,
        dialog: &Dialog,
        label: &Matcher,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let button = labelled(&dialog.buttons, |button| &button.name, label, "button")?;
        let enabled = || async {
            self.still_open(&dialog.surface)?;
            Ok(match self.registry.is(button, State::Enabled).await {
                true => Seen::Ready(()),
                false => Seen::Waiting(format!("the button {label:?} is disabled")),
            })
        };
        deadline.poll(enabled).await?;
        self.focus(dialog, Some(button), deadline).await?;
        self.press(&[Keysym::of(' ')], &dialog.surface, deadline).await?;
        self.closed(&dialog.surface, deadline).await
    }

    pub(crate) async fn dismiss(self, dialog: &Dialog, deadline: Deadline) -> Result<(), Error> {
        self.still_open(&dialog.surface)?;
        self.desktop.close(dialog.surface.id)?;
        self.closed(&dialog.surface, deadline).await
    }

    pub(crate) async fn choose_path(
        self,
        picker: &Dialog,
        path: &str,
        deadline: Deadline,
    ) -> Result<(), Error> {
        let surface = &picker.surface;
        let (role::FILE_CHOOSER, Some(accept)) = (picker.window.role, picker.default_button())
        else {
            let fix = format!("click one of its buttons: {:?}", picker.buttons());
            return Err(Error::misuse(format_args!("{surface} is not a file picker"), fix));
        };
        let field = self.location_field(picker, deadline).await?;
        let filled = || async {
            self.still_open(surface)?;
            // Enter does nothing until the button is enabled, some time after the text changes.
            let accepts = self.registry.is(accept, State::Enabled).await;
            // A picker that is still loading its first folder puts its own suggestion here.
            if self.registry.text(&field).await.as_deref() != Some(path) {
                self.registry.set_text(&field, path).await;
            } else if accepts {
                return Ok(Seen::Ready(()));
            }
            Ok(Seen::Waiting(format!("{surface} does not enable {:?} for this path", accept.name)))
        };
        deadline.poll(filled).await?;

        let before = self.showing(Kind::Dialog)?;
        self.focus(picker, Some(&field), deadline).await?;
        self.press(&[Keysym::ENTER], surface, deadline).await?;
        let outcome = || async {
            let mut now = self.showing(Kind::Dialog)?;
            if now.iter().all(|open| open.id != surface.id) {
                return Ok(Seen::Ready(None));
            }
            now.retain(|open| before.iter().all(|known| known.id != open.id));
            let stays = "the picker stays open, as one for files does when it is given a folder";
            Ok(match now.pop() {
                Some(question) => match self.read(question, deadline).await? {
                    Seen::Ready(question) => Seen::Ready(Some(question)),
                    Seen::Waiting(why) => Seen::Waiting(why),
                },
                None => Seen::Waiting(stays.into()),
            })
        };
        match deadline.poll(outcome).await? {
            Some(question) => self.answer_picker(picker, &question, deadline).await,
            None => Ok(()),
        }
    }

    /// A picker either asks whether to replace a file, or has only a complaint and one button.
    async fn answer_picker(
        self,
        picker: &Dialog,
        question: &Dialog,
        deadline: Deadline,
    ) -> Result<(), Error> {
        if let (Some(replace), 2) = (question.default_button(), question.buttons.len()) {
            self.click(question, &replace.name.as_str().into(), deadline).await?;
            return self.closed(&picker.surface, deadline).await;
        }
        self.dismiss(question, deadline).await?;
        let said = note("it said", &question.message);
        Err(Error::misuse(format_args!("the picker refused the path{said}"), ""))
    }

    async fn location_field(self, picker: &Dialog, deadline: Deadline) -> Result<Widget, Error> {
        let find = || async {
            let contents = self.registry.contents(&picker.window, &[role::TABLE, role::LIST]).await;
            let is_it = |widget: &Widget| widget.role == role::TEXT && widget.was(State::Focused);
            Ok(match contents.into_iter().find(is_it) {
                Some(field) => Seen::Ready(field),
                None => Seen::Waiting("the picker shows no field for a path".into()),
            })
        };
        self.focus(picker, None, deadline).await?;
        // The shortcut hides a field that already has the keyboard.
        if let Seen::Ready(field) = deadline.limit("the picker does not answer", find()).await? {
            return Ok(field);
        }
        // A picker for folders accepts none while it lists recent files, as it does at first.
        self.press(&[Keysym::ALT, Keysym::HOME], &picker.surface, deadline).await?;
        // GTK prints an error if these are let go before the field is drawn.
        let held = self.hold(&[Keysym::CONTROL, Keysym::of('l')])?;
        held.send()?;
        deadline.poll(find).await
    }
}
