//! Pictures in which the rows that show something private are painted over.

use png::Compression;
use serde_json::json;

use super::shot::{Shot, Subject, aside};
use crate::app::locator::Locator;
use crate::app::locator::read::Rect;
use crate::app::page;
use crate::app::screenshot::Screenshot;
use crate::app::window::Window;
use crate::context::action::Action;
use crate::engine::session::Page;
use crate::error::Error;
use crate::journal::Event;
use crate::run::files::sha256;
use crate::secrets::Secrets;

/// The rows that have some of `texts`. For the public, also those with an address for mail, and
/// whatever cannot be read.
pub(super) async fn rows(page: &Page, texts: &Secrets, public: bool) -> Result<Vec<Rect>, Error> {
    let rows: Vec<(Option<String>, Rect)> = page::call(page, "textRows", json!(null)).await?;
    // As one text too, since a terminal wraps a path over rows, and colours split it within one.
    let whole: String = rows.iter().filter_map(|(text, _)| text.as_deref()).collect();
    let (found, mut end) = (texts.find(whole.as_bytes()), 0);
    let is_private = |(text, _): &(Option<String>, Rect)| {
        let Some(text) = text else { return public };
        let start = end;
        end = start + text.len();
        let next = found.get(found.partition_point(|it| it.end <= start));
        next.is_some_and(|it| it.start < end)
            || !texts.find(text.as_bytes()).is_empty()
            || (public && text.contains('@'))
    };
    Ok(rows.into_iter().filter(is_private).map(|(_, row)| row).collect())
}

/// Takes a picture in which no row shows one of `secrets`.
pub(in crate::app) async fn without_secrets(
    page: &Page,
    secrets: &Secrets,
) -> Result<Vec<u8>, Error> {
    if secrets.is_empty() {
        return page.screenshot().await;
    }
    // The caller's deadline ends this, if those rows never hold still.
    let (png, masks) = loop {
        let masks = rows(page, secrets, false).await?;
        let png = page.screenshot().await?;
        if rows(page, secrets, false).await? == masks {
            break (png, masks);
        }
    };
    if masks.is_empty() {
        return Ok(png);
    }
    let shot = Shot::masked(png, page::call(page, "pictureWidth", json!(null)).await?, masks);
    aside(move || shot.pixels().map(|it| it.encode(Compression::Fastest))).await
}

impl Window {
    /// As [`screenshot`](Self::screenshot), for the picture that `native-e2e report --public` may
    /// copy.
    ///
    /// It paints over each row of text with a secret, your name or home, the test's
    /// home, the workspace or an `@` in it; over canvases, videos and frames of other origins,
    /// which it cannot read; and over whatever `masks` match.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.public_screenshot("the reply", &[app.test_id("account")]).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn public_screenshot(&self, name: &str, masks: &[Locator]) -> Action<Screenshot> {
        let (context, name) = (self.context.clone(), name.to_owned());
        let own = [&context.sandbox.dirs.root, &context.sandbox.dirs.home];
        let own = own.map(|path| path.display().to_string());
        let texts = own.into_iter().chain(context.settings.private.clone());
        let subject = Subject {
            window: self.clone(),
            element: None,
            masks: masks.to_vec(),
            private: Some(context.sandbox.journal.secrets().with(texts)),
            still: false,
        };
        self.context.action(format!("public screenshot {name:?}"), move |deadline| async move {
            subject.refuse_foreign_masks()?;
            let shot = deadline.poll(|| subject.shoot()).await?;
            let (png, sha256) = aside(move || {
                let png = shot.pixels()?.encode(Compression::Fastest);
                let sha256 = sha256(&png);
                Ok::<_, Error>((png, sha256))
            })
            .await?;
            let kept = Screenshot::keep(&context, &name, png)?;
            let file = kept.path().file_name().unwrap_or_default().display().to_string();
            context.sandbox.journal.record(Event::Masked { file, sha256 });
            Ok(kept)
        })
    }
}
