//! A widget, as AT-SPI describes it. One that has gone has no state, no text and no children.

use super::registry::{ROOT, Registry};
use super::wire::{Body, Value};

const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";

/// Numbers from `AtspiRole`.
pub(super) mod role {
    pub const FILE_CHOOSER: u32 = 19;
    pub const LABEL: u32 = 29;
    pub const MENU: u32 = 33;
    pub const BUTTON: u32 = 43;
    pub const SEPARATOR: u32 = 50;
    pub const TABLE: u32 = 55;
    pub const TEXT: u32 = 61;
    pub const POPUP: u32 = 69;
    pub const LIST: u32 = 98;
}

/// Numbers from `AtspiStateType`.
#[derive(Clone, Copy)]
pub(super) enum State {
    Active = 1,
    Checked = 4,
    Focused = 12,
    Selected = 23,
    Enabled = 24,
    Showing = 25,
    /// Not hidden, though it may be in a submenu that is closed.
    Visible = 30,
    Default = 39,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Widget {
    program: String,
    path: String,
    pub role: u32,
    pub name: String,
    states: Vec<u32>,
}

impl Widget {
    /// As it was when it was read.
    pub(super) fn was(&self, state: State) -> bool {
        let bit = state as usize;
        self.states.get(bit / 32).is_some_and(|word| word >> (bit % 32) & 1 == 1)
    }
}

impl Registry {
    pub(super) async fn windows_of(&self, program: &str) -> Vec<Widget> {
        let root = Widget { program: program.into(), path: ROOT.into(), ..Widget::default() };
        self.children(&root, State::Showing).await
    }

    /// Those that are in this state.
    pub(super) async fn children(&self, parent: &Widget, state: State) -> Vec<Widget> {
        let listed = self.ask(parent, ACCESSIBLE, "GetChildren", &[]).await;
        let address = |body: &mut Body| Some((body.text()?, body.text()?));
        let mut children = Vec::new();
        for (program, path) in listed.and_then(|mut body| body.list(8, address)).unwrap_or_default()
        {
            let mut child = Widget { program, path, ..Widget::default() };
            child.states = self.states(&child).await;
            if child.was(state) {
                let role = self.ask(&child, ACCESSIBLE, "GetRole", &[]).await;
                child.role = role.and_then(|mut body| body.number()).unwrap_or_default();
                child.name = self.name(&child).await.unwrap_or_default();
                children.push(child);
            }
        }
        children
    }

    /// What shows inside `top`, in order, without what is inside widgets of the `closed` roles.
    pub(super) async fn contents(&self, top: &Widget, closed: &[u32]) -> Vec<Widget> {
        let (mut found, mut unvisited) = (Vec::new(), self.children(top, State::Showing).await);
        unvisited.reverse();
        while let Some(widget) = unvisited.pop() {
            if !closed.contains(&widget.role) {
                unvisited.extend(self.children(&widget, State::Showing).await.into_iter().rev());
            }
            found.push(widget);
        }
        found
    }

    pub(super) async fn is(&self, widget: &Widget, state: State) -> bool {
        Widget { states: self.states(widget).await, ..Widget::default() }.was(state)
    }

    async fn states(&self, widget: &Widget) -> Vec<u32> {
        let answer = self.ask(widget, ACCESSIBLE, "GetState", &[]).await;
        answer.and_then(|mut body| body.list(4, Body::number)).unwrap_or_default()
    }

    async fn name(&self, widget: &Widget) -> Option<String> {
        let property = [Value::Text(ACCESSIBLE), Value::Text("Name")];
        let mut answer =
            self.ask(widget, "org.freedesktop.DBus.Properties", "Get", &property).await?;
        answer.signature()?;
        answer.text()
    }

    pub(super) async fn text(&self, widget: &Widget) -> Option<String> {
        let all = [Value::Signed(0), Value::Signed(-1)];
        self.ask(widget, "org.a11y.atspi.Text", "GetText", &all).await?.text()
    }

    pub(super) async fn set_text(&self, widget: &Widget, text: &str) {
        let interface = "org.a11y.atspi.EditableText";
        self.ask(widget, interface, "SetTextContents", &[Value::Text(text)]).await;
    }

    pub(super) async fn focus(&self, widget: &Widget) {
        self.ask(widget, "org.a11y.atspi.Component", "GrabFocus", &[]).await;
    }

    async fn ask(
        &self,
        widget: &Widget,
        interface: &str,
        method: &str,
        values: &[Value<'_>],
    ) -> Option<Body> {
        self.call(&widget.program, &widget.path, interface, method, values).await
    }
}
