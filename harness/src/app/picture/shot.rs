//! Taking a picture of a window or of one element in it.

use png::Compression;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pixels::{Edges, Pixels};
use crate::app::action::Action;
use crate::app::locator::Locator;
use crate::app::screenshot::{Screenshot, capture};
use crate::app::script::{self, Check};
use crate::engine::session::{Page, page_is_changing};
use crate::error::Error;
use crate::wait::Seen;

/// In CSS pixels.
#[derive(Deserialize, PartialEq)]
struct Framing {
    width: f64,
    area: Option<Edges>,
    masks: Vec<Edges>,
}

/// The whole page as the driver gave it, and what to make of that.
#[derive(PartialEq)]
pub(super) struct Shot {
    png: Vec<u8>,
    framing: Framing,
}

impl Shot {
    /// `input` is for the page's `framing`.
    pub(super) async fn take(page: &Page, input: &Value) -> Result<Seen<Self>, Error> {
        let frame = || script::call::<Check<Framing>>(page, "framing", input.clone());
        let take = async {
            let framing = match frame().await? {
                Check::Ready(framing) => framing,
                Check::Waiting(seen) => return Ok(Seen::Waiting(seen)),
            };
            let png = capture(page).await?;
            Ok(match frame().await? {
                Check::Ready(after) if after == framing => Seen::Ready(Self { png, framing }),
                _ => Seen::Waiting("the element, or one that is masked, is moving".into()),
            })
        };
        match take.await {
            Err(error) if page_is_changing(&error) => {
                Ok(Seen::Waiting("the page is loading".into()))
            }
            taken => taken,
        }
    }

    /// The picture's file, if nothing is to be cut from it or painted on it.
    pub(super) fn as_given(&self) -> Option<&[u8]> {
        (self.framing.area.is_none() && self.framing.masks.is_empty()).then_some(&self.png)
    }

    pub(super) fn pixels(&self) -> Result<Pixels, Error> {
        let unusable =
            |why| Error::misuse(format_args!("the driver's picture is unusable: {why}"), "");
        let mut pixels = Pixels::decode(&self.png).map_err(unusable)?;
        let scale = pixels.width as f64 / self.framing.width;
        let scaled = |edges: &Edges| edges.map(|edge| edge * scale);
        self.framing.masks.iter().for_each(|edges| pixels.mask(scaled(edges)));
        let Some(area) = &self.framing.area else { return Ok(pixels) };
        pixels.crop(scaled(area)).ok_or_else(|| unusable("the element is not in it".into()))
    }
}

/// Decoding takes long enough to hold up the app's output, and the news of a crash.
pub(super) async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))
}

impl Locator {
    /// Waits until the element is visible, scrolls to it, and keeps a picture of it under `name`.
    /// Of an element that is larger than the window, that is the part which shows.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let picture = app.test_id("agent-card").screenshot("the new card").await?;
    /// println!("{}", picture.path().display());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn screenshot(&self, name: &str) -> Action<Screenshot> {
        let (window, name) = (self.window.clone(), name.to_owned());
        let input = json!({ "query": self.query, "masks": [], "still": false });
        self.window.stage.action(
            format!("screenshot {name:?} of {self}"),
            move |deadline| async move {
                let shot = deadline.poll(|| Shot::take(&window.page, &input)).await?;
                let png =
                    aside(move || shot.pixels().map(|it| it.encode(Compression::Fastest))).await?;
                Screenshot::keep(&window.stage, &name, png)
            },
        )
    }
}
