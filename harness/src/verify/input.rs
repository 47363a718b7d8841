//! The operations of the mouse and the keyboard, with their options.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::export;
use super::operation::{Entry, Select};
#[cfg(feature = "cli")]
use super::operation::{SELECTOR, duration};
use super::perform::Command;
use super::selector::Selector;
use crate::app::locator::Locator;
use crate::app::locator::passwords::note_focused_field;
use crate::context::action::Action;
use crate::error::{Error, Result};
use crate::matcher::{Kind, Matcher};

/// Two numbers, written as `10,-20.5`.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) struct Pair(f64, f64);

impl FromStr for Pair {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // An exported test must be able to write it as an `i32`.
        let number = |text: &str| text.trim().parse().ok().filter(|it: &f64| it.abs() < 1e9);
        let pair = text.split_once(',').and_then(|(x, y)| Some(Self(number(x)?, number(y)?)));
        pair.ok_or("write two numbers of pixels, as in 10,20")
    }
}

impl fmt::Display for Pair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.0, self.1)
    }
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Pointing {
    #[cfg_attr(feature = "cli", arg(long, help = SELECTOR))]
    selector: Selector,
    /// Hold these keys meanwhile, such as Mod+Shift
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEYS"))]
    modifiers: Option<String>,
    /// Aim at X,Y from the element's top left corner. For a drag, that is the one to drop on
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y"))]
    at: Option<Pair>,
    /// Do not wait until the element is enabled and still
    #[cfg_attr(feature = "cli", arg(long))]
    force: bool,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Click {
    #[cfg_attr(feature = "cli", command(flatten))]
    pointing: Pointing,
    /// Double-click
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["right", "middle", "times", "hold"]))]
    double: bool,
    /// Use the right button
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["middle", "times", "hold"]))]
    right: bool,
    /// Use the middle button
    #[cfg_attr(feature = "cli", arg(long))]
    middle: bool,
    /// Click so many times in one series
    #[cfg_attr(feature = "cli", arg(long))]
    times: Option<usize>,
    /// Keep the button down for this long, such as 800ms
    #[cfg_attr(feature = "cli", arg(long, value_parser = duration))]
    hold: Option<Duration>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(group(clap::ArgGroup::new("end").required(true))))]
pub(crate) struct Drag {
    #[cfg_attr(feature = "cli", command(flatten))]
    pointing: Pointing,
    /// Drop it on the element with this selector
    #[cfg_attr(feature = "cli", arg(long, group = "end", value_name = "SELECTOR"))]
    to: Option<Selector>,
    /// Move it by X,Y pixels. Negative numbers go left and up
    #[cfg_attr(
        feature = "cli",
        arg(long, group = "end", value_name = "X,Y", allow_hyphen_values = true)
    )]
    by: Option<Pair>,
    /// Take hold of it at X,Y from its top left corner
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y"))]
    from: Option<Pair>,
    /// Keep the button down for this long before the mouse moves, such as 300ms
    #[cfg_attr(feature = "cli", arg(long, value_parser = duration))]
    hold: Option<Duration>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Scroll {
    #[cfg_attr(feature = "cli", command(flatten))]
    pointing: Pointing,
    /// Turn the wheel over it by X,Y pixels. Negative numbers go left and up
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y", allow_hyphen_values = true))]
    by: Option<Pair>,
    /// Turn the wheel over it until the element with this selector exists
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "by", value_name = "SELECTOR"))]
    until: Option<Selector>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(group(clap::ArgGroup::new("step").required(true))))]
pub(crate) struct Mouse {
    /// Move it to X,Y in the page
    #[cfg_attr(feature = "cli", arg(long, group = "step", value_name = "X,Y"))]
    move_to: Option<Pair>,
    /// Press the button, and keep it down
    #[cfg_attr(feature = "cli", arg(long, group = "step"))]
    down: bool,
    /// Let go of the button
    #[cfg_attr(feature = "cli", arg(long, group = "step"))]
    up: bool,
    /// The button to press is the middle one
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["move_to", "up"]))]
    middle: bool,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(group(clap::ArgGroup::new("step").required(true))))]
pub(crate) struct Keyboard {
    /// Press these keys, such as Mod+Shift, and keep them down
    #[cfg_attr(
        feature = "cli",
        arg(long, group = "step", value_name = "KEYS", allow_hyphen_values = true)
    )]
    down: Option<String>,
    /// Let go of these keys
    #[cfg_attr(
        feature = "cli",
        arg(long, group = "step", value_name = "KEYS", allow_hyphen_values = true)
    )]
    up: Option<String>,
    /// Put this text in at the caret, with no key events
    #[cfg_attr(
        feature = "cli",
        arg(long, group = "step", value_name = "TEXT", allow_hyphen_values = true)
    )]
    insert_text: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct Files {
    #[cfg_attr(feature = "cli", arg(long, help = SELECTOR))]
    selector: Selector,
    /// Give it once for each file. A relative path starts at the session's home
    #[cfg_attr(feature = "cli", arg(long))]
    path: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct DropFiles {
    #[cfg_attr(feature = "cli", command(flatten))]
    files: Files,
    /// Drop them at X,Y from the element's top left corner
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y"))]
    at: Option<Pair>,
}

/// One of an action's options. It prints as a test writes it.
enum Setting<'a> {
    Modifiers(&'a str),
    From(Pair),
    At(Pair),
    Middle,
    Times(u32),
    Hold(Duration),
    Force,
}

impl Setting<'_> {
    fn apply(action: Action<()>, setting: Self) -> Action<()> {
        match setting {
            Self::Modifiers(keys) => action.modifiers(keys),
            Self::From(Pair(x, y)) => action.from(x, y),
            Self::At(Pair(x, y)) => action.at(x, y),
            Self::Middle => action.middle(),
            Self::Times(count) => action.times(count),
            Self::Hold(time) => action.hold(time),
            Self::Force => action.force(),
        }
    }
}

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Modifiers(keys) => write!(f, ".modifiers({})", export::text(keys)),
            Self::From(point) => write!(f, ".from({point})"),
            Self::At(point) => write!(f, ".at({point})"),
            Self::Middle => write!(f, ".middle()"),
            Self::Times(count) => write!(f, ".times({count})"),
            Self::Hold(time) => write!(f, ".hold({})", export::millis(time.as_millis())),
            Self::Force => write!(f, ".force()"),
        }
    }
}

impl Command<'_> {
    pub(super) async fn point(
        &self,
        it: &Pointing,
        call: &str,
        action: impl FnOnce(&Locator) -> Action<()>,
    ) -> Result<Value> {
        self.point_with(it, Vec::new(), call, action).await
    }

    /// `more` are the options that only some calls have.
    async fn point_with(
        &self,
        Pointing { selector, modifiers, at, force }: &Pointing,
        more: Vec<Option<Setting<'_>>>,
        call: &str,
        action: impl FnOnce(&Locator) -> Action<()>,
    ) -> Result<Value> {
        let common = [
            modifiers.as_deref().map(Setting::Modifiers),
            at.map(Setting::At),
            force.then_some(Setting::Force),
        ];
        let settings: Vec<_> = more.into_iter().chain(common).flatten().collect();
        let call = settings.iter().fold(call.to_owned(), |call, it| format!("{call}{it}"));
        self.act(selector, &call, |it| settings.into_iter().fold(action(it), Setting::apply)).await
    }

    /// The second element of a call, and how a test writes that.
    async fn other(&self, selector: &Selector) -> Result<(Locator, String)> {
        let window = self.window().await?;
        let lasting = self.lasting(&window, &selector.steps, true).await?;
        Ok((window.locate(&selector.steps), self.source(&lasting)))
    }

    pub(super) async fn click(&self, it: &Click) -> Result<Value> {
        let (call, action): (_, fn(&Locator) -> _) = match it {
            Click { double: true, .. } => ("double_click()", Locator::double_click),
            Click { right: true, .. } => ("right_click()", Locator::right_click),
            _ => ("click()", Locator::click),
        };
        let times = it.times.map(|count| Setting::Times(count.try_into().unwrap_or(u32::MAX)));
        let more = vec![it.middle.then_some(Setting::Middle), times, it.hold.map(Setting::Hold)];
        self.point_with(&it.pointing, more, call, action).await
    }

    pub(super) async fn drag(&self, Drag { pointing, to, by, from, hold }: &Drag) -> Result<Value> {
        let more = vec![from.map(Setting::From), hold.map(Setting::Hold)];
        if let Some(by) = by {
            let call = format!("drag_by({by})");
            return self.point_with(pointing, more, &call, |it| it.drag_by(by.0, by.1)).await;
        }
        let to =
            to.as_ref().ok_or_else(|| Error::misuse("it has no end", "give `--to` or `--by`"))?;
        let (target, source) = self.other(to).await?;
        self.point_with(pointing, more, &format!("drag_to(&{source})"), |it| it.drag_to(&target))
            .await
    }

    pub(super) async fn scroll(&self, Scroll { pointing, by, until }: &Scroll) -> Result<Value> {
        if let Some(Pair(x, y)) = by {
            let (x, y) = (x.round() as i32, y.round() as i32);
            return self.point(pointing, &format!("wheel({x}, {y})"), |it| it.wheel(x, y)).await;
        }
        let Some(until) = until else {
            return self.point(pointing, "scroll_into_view()", Locator::scroll_into_view).await;
        };
        let (target, source) = self.other(until).await?;
        self.point(pointing, &format!("scroll_until(&{source})"), |it| it.scroll_until(&target))
            .await
    }

    pub(super) async fn type_keys(&self, Entry { selector, input }: &Entry) -> Result<Value> {
        let text = input.required()?;
        let call = format!("type_keys({})", self.for_field(selector, text).await?);
        self.act(selector, &call, |field| field.type_keys(text)).await
    }

    pub(super) async fn select(&self, Select { entry, also, matching }: &Select) -> Result<Value> {
        let names = [entry.input.required()?].into_iter().chain(also.iter().map(String::as_str));
        let options: Vec<_> = names.map(|name| matching.of(name, Kind::Exactly)).collect();
        let written = Vec::from_iter(options.iter().map(export::matcher)).join(", ");
        let call = match &options[..] {
            [_] => format!("select({written})"),
            [Matcher { kind: None, .. }, ..] => format!("select_many(&[{written}])"),
            _ => format!("select_many([{written}])"),
        };
        self.act(&entry.selector, &call, |list| list.select_many(options)).await
    }

    pub(super) async fn mouse(&self, it: &Mouse) -> Result<Value> {
        match *it {
            Mouse { move_to: Some(to), .. } => {
                self.change(&format!("mouse().move_to({to})"), |at| at.mouse().move_to(to.0, to.1))
                    .await
            }
            Mouse { up: true, .. } => self.change("mouse().up()", |at| at.mouse().up()).await,
            Mouse { middle: true, .. } => {
                self.change("mouse().down().middle()", |at| at.mouse().down().middle()).await
            }
            _ => self.change("mouse().down()", |at| at.mouse().down()).await,
        }?;
        Ok(json!({}))
    }

    pub(super) async fn keyboard(&self, it: &Keyboard) -> Result<Value> {
        if let Some(keys) = &it.down {
            let call = format!("keyboard().down({})", self.for_key(&None, keys).await?);
            self.change(&call, |at| at.keyboard().down(keys)).await?;
        } else if let Some(keys) = &it.up {
            let call = format!("keyboard().up({})", self.for_key(&None, keys).await?);
            self.change(&call, |at| at.keyboard().up(keys)).await?;
        } else {
            let text = it.insert_text.as_deref().unwrap_or_default();
            let is_secret =
                !text.is_empty() && note_focused_field(&self.window().await?.page, None).await;
            let call = format!("keyboard().insert_text({})", self.written(text, is_secret));
            self.change(&call, |at| at.keyboard().insert_text(text)).await?;
        }
        Ok(json!({}))
    }

    pub(super) async fn set_files(&self, Files { selector, path }: &Files) -> Result<Value> {
        let call = format!("set_files({})", export::texts(path));
        self.act(selector, &call, |it| it.set_files(path)).await
    }

    pub(super) async fn drop_files(&self, DropFiles { files, at }: &DropFiles) -> Result<Value> {
        let Files { selector, path } = files;
        let pointing =
            Pointing { selector: selector.clone(), modifiers: None, at: *at, force: false };
        let call = format!("drop_files({})", export::texts(path));
        self.point(&pointing, &call, |it| it.drop_files(path)).await
    }
}
