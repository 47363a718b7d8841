//! The operation `wait-for`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::export;
use super::operation::Matching;
use super::perform::Command;
use super::selector::Selector;
use crate::app::locator::query::Query;
use crate::error::{Error, Result};
use crate::matcher::Kind::{Containing, Exactly};

#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct WaitFor {
    #[cfg_attr(feature = "cli", arg(
        long,
        help = super::operation::SELECTOR,
        required_unless_present_any = ["text", "no_text", "snapshot", "url", "title"],
        conflicts_with_all = ["url", "title"],
    ))]
    selector: Option<Selector>,
    /// It shows this as a part of its text. With no selector, the page does
    #[cfg_attr(feature = "cli", arg(long, group = "condition", allow_hyphen_values = true))]
    text: Option<String>,
    /// It is there, and does not show this
    #[cfg_attr(feature = "cli", arg(long, group = "condition", allow_hyphen_values = true))]
    no_text: Option<String>,
    /// The matches show exactly these texts, in order. Give it once for each
    #[cfg_attr(feature = "cli", arg(long, group = "condition", allow_hyphen_values = true))]
    texts: Vec<String>,
    /// It is a field that holds exactly this
    #[cfg_attr(feature = "cli", arg(long, group = "condition", allow_hyphen_values = true))]
    value: Option<String>,
    /// It is in this state. What is not there counts as hidden
    #[cfg_attr(feature = "cli", arg(long, group = "condition"))]
    state: Option<State>,
    /// So many elements match
    #[cfg_attr(feature = "cli", arg(long, group = "condition"))]
    count: Option<usize>,
    /// Its outline contains these lines
    #[cfg_attr(feature = "cli", arg(long, group = "condition", allow_hyphen_values = true))]
    snapshot: Option<String>,
    /// The page has exactly this address, or this route if it starts with /
    #[cfg_attr(feature = "cli", arg(long, group = "condition"))]
    url: Option<String>,
    /// The page has exactly this title
    #[cfg_attr(feature = "cli", arg(long, group = "condition", allow_hyphen_values = true))]
    title: Option<String>,
    #[cfg_attr(feature = "cli", command(flatten))]
    matching: Matching,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
enum State {
    Visible,
    Hidden,
    Enabled,
    Disabled,
    Checked,
    Unchecked,
    Focused,
}

impl Command<'_> {
    pub(super) async fn wait_for(&self, wanted: &WaitFor) -> Result<Value> {
        let body = "body".parse().expect("it is CSS");
        let selector = wanted.selector.as_ref().unwrap_or(&body);
        let window = self.window().await?;
        let it = window.locate(&selector.steps);
        let has_ref = matches!(selector.steps.last(), Some(Query::Ref { .. }));
        if has_ref && (wanted.state == Some(State::Hidden) || wanted.count.is_some()) {
            let fix = "name it by role, test id or text instead";
            return Err(Error::misuse("a ref cannot outlast its element", fix).into());
        }
        let matcher =
            |text: &Option<String>, plain| Some(wanted.matching.of(text.as_ref()?, plain));
        let (expectation, call) = if let Some(text) = matcher(&wanted.text, Containing) {
            (it.expect_text(&text), format!("text({})", export::matcher(&text)))
        } else if let Some(text) = matcher(&wanted.no_text, Containing) {
            (it.expect_no_text(&text), format!("no_text({})", export::matcher(&text)))
        } else if !wanted.texts.is_empty() {
            let all = wanted.texts.iter().map(|text| wanted.matching.of(text, Exactly));
            let written: Vec<_> = all.clone().map(|it| export::matcher(&it)).collect();
            (it.expect_texts(all), format!("texts([{}])", written.join(", ")))
        } else if let Some(value) = matcher(&wanted.value, Exactly) {
            let written = self.for_field(selector, &value.text).await?;
            let written = value.spelt(written.trim_start_matches('&'));
            (it.expect_value(value), format!("value({written})"))
        } else if let Some(count) = wanted.count {
            (it.expect_count(count), format!("count({count})"))
        } else if let Some(lines) = &wanted.snapshot {
            (it.expect_snapshot(lines), format!("snapshot({})", export::text(lines)))
        } else if let Some(url) = matcher(&wanted.url, Exactly) {
            (window.expect_url(&url), format!("url({})", export::matcher(&url)))
        } else if let Some(title) = matcher(&wanted.title, Exactly) {
            (window.expect_title(&title), format!("title({})", export::matcher(&title)))
        } else {
            match wanted.state.unwrap_or(State::Visible) {
                State::Visible => (it.expect_visible(), "visible()".into()),
                State::Hidden => (it.expect_hidden(), "hidden()".into()),
                State::Enabled => (it.expect_enabled(), "enabled()".into()),
                State::Disabled => (it.expect_disabled(), "disabled()".into()),
                State::Checked => (it.expect_checked(true), "checked(true)".into()),
                State::Unchecked => (it.expect_checked(false), "checked(false)".into()),
                State::Focused => (it.expect_focused(), "focused()".into()),
            }
        };
        self.run(expectation).await?;
        let steps =
            if wanted.url.is_some() || wanted.title.is_some() { &[][..] } else { &selector.steps };
        // Afterwards, because its name may be the very thing that was awaited.
        let lasting = self.lasting(&window, steps, false).await?;
        self.record_whole(&format!("{}.expect_{call}", self.source(&lasting)))?;
        Ok(json!({}))
    }
}
