//! The time that the app's pages see. `page/clock.js` keeps it in each document.

pub(super) mod timeline;

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use serde_json::json;

use self::timeline::Timeline;
use super::{App, page};
use crate::context::action::Action;
use crate::engine::dialog::dialog_is_open;
use crate::engine::session::{Page, window_is_gone};
use crate::error::{Error, excerpt};
use crate::wait::Deadline;

/// The clock of all the app's pages. [`App::clock`] gives it, after a launch with
/// [`Launch::clock`](crate::Launch::clock).
///
/// It covers `Date`, `performance.now`, timers, animation frames, idle callbacks,
/// `AbortSignal.timeout`, events' time stamps, `Intl` and `Temporal`. **The app's Rust side keeps
/// real time**, and so do workers, CSS and Web Animations, performance entries, the expiry of
/// cookies, and this crate's own waits and time-outs.
///
/// The clock goes on through reloads and relaunches, and can be changed while the app is not
/// running. Each window and frame fires its own timers in order.
#[derive(Clone, Debug)]
pub struct Clock {
    app: App,
}

impl App {
    /// The clock that [`Launch::clock`](crate::Launch::clock) has given the app's pages.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// let app = t.app().clock("2031-12-24T18:00:00Z").launch().await?;
    /// app.clock().pause().await
    /// # }
    /// ```
    pub fn clock(&self) -> Clock {
        Clock { app: self.clone() }
    }
}

impl Clock {
    /// Lets this much time pass at once, and returns when all that fell due has fired. A paused clock
    /// stays paused.
    ///
    /// Timers fire in order, each at its own time, and so do those that they set. There is an animation
    /// frame every 16 ms, so for hours on a page that draws all the time, use [`jump`](Self::jump).
    ///
    /// The clock does not wait for a timer's requests or commands. An error that a timer throws is an
    /// uncaught error of the page. If a timer opens a dialog, the call returns, and the rest fire after
    /// the answer.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.clock().advance(std::time::Duration::from_secs(3600)).await?;
    /// app.role("dialog", "Locked").expect_visible().await
    /// # }
    /// ```
    #[track_caller]
    pub fn advance(&self, by: Duration) -> Action<()> {
        let what = format!("advance the clock by {}", humantime::format_duration(by));
        self.change(what, move |timeline| timeline.advance(by))
    }

    /// Skips this much time, as if the computer had slept through it. Each timer that fell due then
    /// fires once, in order, and sees the time after the jump. All else is as for
    /// [`advance`](Self::advance).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.clock().jump(std::time::Duration::from_secs(30 * 24 * 3600)).await?;
    /// app.text("Your session has expired").expect_visible().await
    /// # }
    /// ```
    #[track_caller]
    pub fn jump(&self, by: Duration) -> Action<()> {
        let what = format!("make the clock jump by {}", humantime::format_duration(by));
        self.change(what, move |timeline| timeline.jump(by))
    }

    /// Stops the time. No timer fires and no animation frame comes, except through
    /// [`advance`](Self::advance) and [`jump`](Self::jump). A page that needs one to react will not
    /// react. To stop only the date, use [`set_fixed`](Self::set_fixed).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.clock().pause().await?;
    /// app.role("button", "Save").click().await?;
    /// app.role("status", "").expect_text("Saved").await
    /// # }
    /// ```
    #[track_caller]
    pub fn pause(&self) -> Action<()> {
        self.change("pause the clock".into(), |timeline| {
            timeline.stop();
            Ok(())
        })
    }

    /// Lets the time run again from where it stands.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.clock().resume().await?;
    /// app.role("status", "").expect_hidden().await
    /// # }
    /// ```
    #[track_caller]
    pub fn resume(&self) -> Action<()> {
        self.change("resume the clock".into(), |timeline| {
            timeline.resume();
            Ok(())
        })
    }

    /// Changes the date, forwards or back, as a person does in the system's settings. No timer fires
    /// sooner or later for it, and `performance.now` does not jump.
    ///
    /// `time` is written as for [`Launch::clock`](crate::Launch::clock).
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.clock().set("2032-01-01T00:00:00+01:00").await?;
    /// app.reload().await?;
    /// app.text("Your trial has ended").expect_visible().await
    /// # }
    /// ```
    #[track_caller]
    pub fn set(&self, time: impl AsRef<str>) -> Action<()> {
        let time = time.as_ref().to_owned();
        self.change(format!("set the clock to {}", excerpt(&time)), move |timeline| {
            timeline::parse(&time).map(|time| timeline.set(time))
        })
    }

    /// Keeps the date at `time` until the next [`set`](Self::set). Timers, animation frames and
    /// `performance.now` go on, so the page works as usual and always shows the same time.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.clock().set_fixed("2031-12-24T18:00:00Z").await?;
    /// app.role("button", "New note").click().await?;
    /// app.expect_screenshot("a new note").await
    /// # }
    /// ```
    #[track_caller]
    pub fn set_fixed(&self, time: impl AsRef<str>) -> Action<()> {
        let time = time.as_ref().to_owned();
        self.change(format!("fix the date at {}", excerpt(&time)), move |timeline| {
            timeline::parse(&time).map(|time| timeline.set_fixed(time))
        })
    }

    #[track_caller]
    fn change(
        &self,
        what: String,
        edit: impl FnOnce(&Timeline) -> Result<(), Error> + Send + 'static,
    ) -> Action<()> {
        let clock = self.clone();
        self.app.context.slow_action(what, move |deadline| async move {
            let timeline = clock.timeline()?;
            let _alone = timeline.changing.lock().await;
            // A page that is busy or shows a dialog would get the change after this call has failed.
            clock.tell_pages(&timeline, deadline).await?;
            let was_running = timeline.state().is_running;
            edit(&timeline)?;
            clock.tell_later_pages(&timeline, deadline).await?;
            let latest = match clock.tell_pages(&timeline, deadline).await {
                Err(error) if dialog_is_open(&error) => None,
                latest => latest?,
            };
            // Each page has stopped at a moment of its own, and none may go back.
            if let Some(latest) = latest.filter(|_| was_running && !timeline.state().is_running) {
                timeline.align(latest);
                clock.tell_later_pages(&timeline, deadline).await?;
                clock.tell_pages(&timeline, deadline).await?;
            }
            Ok(())
        })
    }

    fn timeline(&self) -> Result<Arc<Timeline>, Error> {
        self.app.monitors.init.clock.clone().ok_or_else(|| {
            let fix = "launch it with `t.app().clock(\"now\")`, or `verify start --clock now`";
            Error::misuse("the app was launched with the real clock", fix)
        })
    }

    /// Those that run on this clock. After a relaunch, that is another than the one it came from.
    fn apps(&self, timeline: &Arc<Timeline>) -> impl Iterator<Item = App> {
        let has_it = move |app: &App| {
            app.monitors.init.clock.as_ref().is_some_and(|its| Arc::ptr_eq(its, timeline))
        };
        self.app.context.running_apps().into_iter().filter(has_it)
    }

    async fn tell_later_pages(
        &self,
        timeline: &Arc<Timeline>,
        deadline: Deadline,
    ) -> Result<(), Error> {
        for app in self.apps(timeline) {
            app.monitors.keep_clock(&app.page.session, deadline).await?;
        }
        Ok(())
    }

    /// Gives the latest date that a page shows once all have caught up.
    async fn tell_pages(
        &self,
        timeline: &Arc<Timeline>,
        deadline: Deadline,
    ) -> Result<Option<i64>, Error> {
        let mut pages = Vec::new();
        for app in self.apps(timeline) {
            pages
                .extend(deadline.limit("the app does not answer", app.page.session.pages()).await?);
        }
        let state = timeline.state();
        let tell = |page: Page| async move {
            match page::until(&page, "followClock", json!(state), deadline).await {
                Err(error) if window_is_gone(&error) => Ok(None),
                date => date,
            }
        };
        Ok(try_join_all(pages.into_iter().map(tell)).await?.into_iter().flatten().max())
    }
}
