//! Comparing what the app shows with a stored picture.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use super::NO_PICTURE;
use super::judge::{Judge, Tolerance};
pub(super) use super::private::without_secrets;
use super::shot::{Subject, aside};
use crate::app::locator::Locator;
use crate::app::page;
use crate::app::window::Window;
use crate::context::action::Action;
use crate::context::references;

use crate::engine::session::page_is_changing;
use crate::error::{Error, Result};
use crate::wait::{Deadline, Seen};

#[derive(Clone)]
struct Options {
    subject: Subject,
    tolerance: Tolerance,
}

/// A comparison with a stored picture, which happens when it is awaited.
/// [`Window::expect_screenshot`] and [`Locator::expect_screenshot`] make one.
///
/// Pictures are stored in the test crate, as
/// `tests/screenshots/<target>/<test>/<name>.<system>-<engine>.png`. For a page in a browser, the
/// engine is the browser's name. Text is drawn with the machine's fonts, so store pictures on the
/// system that checks them. If the page never matches, the report shows the expected picture, the
/// actual one, and their difference in red.
///
/// With `NATIVE_E2E_UPDATE_SCREENSHOTS=1`, a picture is stored once it has stayed the same for half
/// a second, so wait for slow content first. The second use of a name in a test always compares.
/// The run prints each file that it writes; nextest needs `--success-output immediate` for that.
///
/// During the comparison, animations and transitions jump to their end. Endless ones stop, and
/// start again afterwards. Videos, GIFs, SVG's own animations, frames of other origins and whatever
/// a script draws keep moving, and need a [`mask`](Self::mask).
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// # use std::time::Duration;
/// # async fn example(app: App) -> Result {
/// app.expect_screenshot("desk")
///     .mask(&app.css("time"))
///     .tolerance(0.001)
///     .threshold(24)
///     .timeout(Duration::from_secs(20))
///     .await
/// # }
/// ```
#[must_use = "nothing happens until this is awaited"]
pub struct ExpectScreenshot {
    /// Made at once, so that it knows the test's line.
    action: Action<()>,
    options: Arc<Mutex<Options>>,
}

impl ExpectScreenshot {
    #[track_caller]
    fn new(window: &Window, element: Option<&Locator>, name: &str) -> Self {
        let subject = Subject {
            window: window.clone(),
            element: element.cloned(),
            masks: Vec::new(),
            private: None,
            still: true,
        };
        let tolerance = Tolerance { share: 0.0, threshold: 8 };
        let options = Arc::new(Mutex::new(Options { subject, tolerance }));
        let subject = element.map_or("the page".into(), Locator::to_string);
        let what = format!("expect {subject} to look like {name:?}");
        let (chosen, name) = (options.clone(), name.trim_end_matches(".png").to_owned());
        let action = window
            .context
            .action(what, move |deadline| expect(name, chosen.lock().unwrap().clone(), deadline));
        Self { action, options }
    }

    /// Paints over every element that `locator` matches, so that what it shows does not count.
    /// Its place and size still do, so mask a box whose size is fixed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_screenshot("desk").mask(&app.css("time")).await?;
    /// # Ok(()) }
    /// ```
    pub fn mask(self, locator: &Locator) -> Self {
        self.options.lock().unwrap().subject.masks.push(locator.clone());
        self
    }

    /// Lets this share of the pixels differ, from 0 (the default) to just under 1.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_screenshot("desk").tolerance(0.001).await?;
    /// # Ok(()) }
    /// ```
    pub fn tolerance(self, share: f64) -> Self {
        self.options.lock().unwrap().tolerance.share = share;
        self
    }

    /// Counts a pixel as the same while no channel is more than this many of its 255 levels off.
    /// The default is 8.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_screenshot("desk").threshold(24).await?;
    /// # Ok(()) }
    /// ```
    pub fn threshold(self, levels: u8) -> Self {
        self.options.lock().unwrap().tolerance.threshold = levels;
        self
    }

    /// Gives this one call more or less time than the configuration does.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_screenshot("desk").timeout(std::time::Duration::from_secs(20)).await?;
    /// # Ok(()) }
    /// ```
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { action: self.action.timeout(timeout), ..self }
    }
}

impl IntoFuture for ExpectScreenshot {
    type Output = Result<()>;
    type IntoFuture = Action<()>;

    fn into_future(self) -> Action<()> {
        self.action
    }
}

impl Window {
    /// Waits until the page looks like the picture that this test has stored as `name`, under
    /// `tests/screenshots`. Meanwhile the caret and fading scrollbars are hidden, and animations stop.
    ///
    /// A missing picture is an error. `NATIVE_E2E_UPDATE_SCREENSHOTS=1` stores those that are
    /// missing or differ, and lists them. [`ExpectScreenshot`] has masks and a tolerance.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.expect_screenshot("empty desk").await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_screenshot(&self, name: &str) -> ExpectScreenshot {
        ExpectScreenshot::new(self, None, name)
    }
}

impl Locator {
    /// As [`Window::expect_screenshot`], for this element alone. It is scrolled into view.
    /// If it is larger than the window, only the part that shows is compared.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.test_id("agent-card").expect_screenshot("idle card").await
    /// # }
    /// ```
    #[track_caller]
    pub fn expect_screenshot(&self, name: &str) -> ExpectScreenshot {
        ExpectScreenshot::new(&self.window, Some(self), name)
    }
}

async fn expect(name: String, options: Options, deadline: Deadline) -> Result<(), Error> {
    let Options { subject, tolerance } = options;
    let Window { context, page, .. } = &subject.window;
    subject.refuse_foreign_masks()?;
    if !(0.0..1.0).contains(&tolerance.share) || tolerance.threshold == u8::MAX {
        let fix =
            "the tolerance is a share from 0 to under 1, such as 0.01; the threshold is under 255";
        return Err(Error::misuse("with that tolerance, comparing would prove nothing", fix));
    }
    let references = &context.settings.references;
    let path = references.path(&name, page.session.engine)?;
    let judge = Arc::new(Mutex::new(Judge {
        name,
        tolerance,
        replace: references.may_replace(&path),
        variable: references.variable.clone(),
        stored: references::read(&path)?,
        path,
        progress: Default::default(),
    }));

    let look = || async {
        let (shot, at, judge) = (subject.shoot().await?, Instant::now(), judge.clone());
        aside(move || judge.lock().unwrap().look(shot, at)).await
    };
    // A short time limits the wait for a match. One picture, which takes a while, is still due.
    let for_one =
        Deadline::after(deadline.remaining().max(context.settings.limits.action_timeout.0));
    let waited = match for_one.limit(NO_PICTURE, look()).await {
        Ok(Seen::Waiting(seen)) if deadline.remaining().is_zero() => Err(deadline.missed(seen)),
        Ok(Seen::Waiting(_)) => deadline.poll(look).await,
        first => first.map(drop),
    };
    let release = page::call::<()>(page, "letMove", json!(null));
    let released = deadline.limit("the page does not answer", release).await;
    let journal = context.sandbox.journal.clone();
    aside(move || judge.lock().unwrap().conclude(waited, &journal)).await?;
    // A page that is being replaced has nothing to be given back.
    released.or_else(|error| if page_is_changing(&error) { Ok(()) } else { Err(error) })
}
