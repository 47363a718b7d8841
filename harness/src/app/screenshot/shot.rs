//! Taking a picture of a window or of one element in it.

use png::Compression;
use serde_json::json;

use super::pixels::Pixels;
use super::private;
use crate::app::locator::Locator;
use crate::app::locator::read::Rect;
use crate::app::page;
use crate::app::screenshot::{Screenshot, capture};
use crate::app::window::Window;
use crate::context::action::Action;
use crate::engine::session::page_is_changing;
use crate::error::Error;
use crate::secrets::Secrets;
use crate::wait::Seen;

/// What is to be pictured.
#[derive(Clone)]
pub(super) struct Subject {
    pub window: Window,
    /// With none, the whole page.
    pub element: Option<Locator>,
    pub masks: Vec<Locator>,
    /// For a public picture: the texts whose rows are painted over too.
    pub private: Option<Secrets>,
    /// Whether to stop what moves by itself. The page's `letMove` undoes that.
    pub still: bool,
}

/// In CSS pixels.
#[derive(PartialEq)]
struct Framing {
    width: f64,
    area: Option<Rect>,
    masks: Vec<Rect>,
}

/// The whole page as the driver gave it, and what to make of that.
#[derive(PartialEq)]
pub(super) struct Shot {
    png: Vec<u8>,
    framing: Framing,
}

impl Subject {
    pub(super) fn refuse_foreign_masks(&self) -> Result<(), Error> {
        if let Some(mask) = self.masks.iter().find(|mask| mask.window.page != self.window.page) {
            let problem = format!("the mask {mask} is of another window");
            return Err(Error::misuse(problem, "make it from the window that is pictured"));
        }
        Ok(())
    }

    pub(super) async fn shoot(&self) -> Result<Seen<Shot>, Error> {
        let page = &self.window.page;
        let shoot = async {
            if self.still {
                page::call::<()>(page, "holdStill", json!(null)).await?;
            }
            let framing = match self.frame().await? {
                Seen::Ready(framing) => framing,
                Seen::Waiting(seen) => return Ok(Seen::Waiting(seen)),
            };
            let png = capture(page).await?;
            Ok(match self.frame().await? {
                Seen::Ready(after) if after == framing => Seen::Ready(Shot { png, framing }),
                _ => Seen::Waiting("the element, or one that is masked, is moving".into()),
            })
        };
        match shoot.await {
            Err(error) if page_is_changing(&error) => {
                Ok(Seen::Waiting("the page is loading".into()))
            }
            shot => shot,
        }
    }

    async fn frame(&self) -> Result<Seen<Framing>, Error> {
        let width = page::call(&self.window.page, "pictureWidth", json!(null)).await?;
        let mut framing = Framing { width, area: None, masks: Vec::new() };
        // Before the masks, because it scrolls.
        if let Some(element) = &self.element {
            match element.look_outwards("pictureArea", &json!({})).await? {
                Seen::Ready(found) => framing.area = Some(found.value),
                Seen::Waiting(seen) => return Ok(Seen::Waiting(seen)),
            }
        }
        for mask in &self.masks {
            match mask.look_outwards::<Vec<Rect>>("maskAreas", &json!({})).await? {
                Seen::Ready(found) => framing.masks.extend(found.value),
                Seen::Waiting(seen) => {
                    return Ok(Seen::Waiting(format!("the mask {mask}: {seen}")));
                }
            }
        }
        if let Some(texts) = &self.private {
            framing.masks.extend(private::rows(&self.window.page, texts, true).await?);
        }
        Ok(Seen::Ready(framing))
    }
}

impl Shot {
    /// Of a whole page that is `width` CSS pixels wide.
    pub(super) fn masked(png: Vec<u8>, width: f64, masks: Vec<Rect>) -> Self {
        Self { png, framing: Framing { width, area: None, masks } }
    }

    /// The picture's file, if nothing is to be cut from it or painted on it.
    pub(super) fn as_given(&self) -> Option<&[u8]> {
        (self.framing.area.is_none() && self.framing.masks.is_empty()).then_some(&self.png)
    }

    pub(super) fn pixels(&self) -> Result<Pixels, Error> {
        let unusable =
            |why| Error::unexpected(format_args!("the driver's picture is unusable: {why}"), "");
        let mut pixels = Pixels::decode(&self.png).map_err(unusable)?;
        self.framing.masks.iter().for_each(|mask| pixels.mask(self.edges(mask, &pixels)));
        let Some(area) = &self.framing.area else { return Ok(pixels) };
        let part = pixels.crop(self.edges(area, &pixels));
        part.ok_or_else(|| unusable("the element is not in it".into()))
    }

    fn edges(&self, it: &Rect, picture: &Pixels) -> [f64; 4] {
        let scale = picture.width as f64 / self.framing.width;
        [it.x, it.y, it.x + it.width, it.y + it.height].map(|edge| edge * scale)
    }
}

/// Decoding takes long enough to hold up the app's output, and the news of a crash.
pub(super) async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))
}

#[cfg(feature = "terminal")]
impl Window {
    /// Takes a picture, and says whether any of `areas` has more than one colour in it.
    pub(crate) async fn shows_ink(&self, areas: Vec<Rect>) -> Result<(Vec<u8>, bool), Error> {
        let width = page::call(&self.page, "pictureWidth", json!(null)).await?;
        let shot = Shot::masked(capture(&self.page).await?, width, Vec::new());
        aside(move || {
            let pixels = shot.pixels()?;
            let mut parts = areas.iter().filter_map(|area| pixels.crop(shot.edges(area, &pixels)));
            let has_ink = parts.any(|part| !part.is_flat());
            Ok((shot.png, has_ink))
        })
        .await
    }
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
        let (window, element, name) = (self.window.clone(), Some(self.clone()), name.to_owned());
        let subject = Subject { window, element, masks: Vec::new(), private: None, still: false };
        self.window.context.action(
            format!("screenshot {name:?} of {self}"),
            move |deadline| async move {
                let shot = deadline.poll(|| subject.shoot()).await?;
                let png =
                    aside(move || shot.pixels().map(|it| it.encode(Compression::Fastest))).await?;
                Screenshot::keep(&subject.window.context, &name, png)
            },
        )
    }
}
