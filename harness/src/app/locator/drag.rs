//! Dragging with the mouse.

use serde_json::json;

use super::Locator;
use super::aim::{Purpose, Target};
use super::confirm::{Miss, missed, watched};
use super::input::InputGuard;
use super::mouse::Gesture;
use crate::app::page;
use crate::context::action::Action;
use crate::context::options::{Offset, Options};
use crate::engine::dialog::dialog_is_open;
use crate::engine::input::Step::Move;
use crate::engine::input::{Button, Point};
use crate::engine::session::Page;
use crate::error::Error;
use crate::wait::{Deadline, Seen};

/// Further than browsers and libraries want the mouse to go before they call it a drag.
const DRAG_START: i32 = 12;

/// A drag passes through this many places, for pages that follow it on its way.
const DRAG_STEPS: i32 = 5;

impl Locator {
    /// Presses the mouse on this element, moves it to the middle of `target`, and lets go. That
    /// serves pages that follow the pointer, and those that use HTML's drag and drop.
    ///
    /// `target` is looked for once the drag has begun, so it may be one that only then appears. The
    /// mouse goes to where it is at that moment, and does not follow it if the page then makes room for
    /// what is dragged. To aim again on the way, drag in steps with [`Mouse`](crate::Mouse).
    ///
    /// Its options are [`from`](Action::from), [`at`](Action::at), [`hold`](Action::hold),
    /// [`modifiers`](Action::modifiers) and [`force`](Action::force).
    ///
    /// A drag that fails or is cancelled ends where it began, and makes no click.
    ///
    /// On WebKitGTK this uses the display's own mouse, so it waits while a native menu is open.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.text("Write the docs").drag_to(&app.role("list", "Done")).await
    /// # }
    /// ```
    #[track_caller]
    pub fn drag_to(&self, target: &Self) -> Action<()> {
        let (what, target) = (format!("drag {self} to {target}"), target.clone());
        let names = &["modifiers", "from", "at", "hold", "force"];
        self.input_action(what, names, move |source, options, deadline| async move {
            let elsewhere = || Error::misuse("the two are in different windows or origins", "");
            if source.window.page != target.window.page {
                return Err(elsewhere());
            }
            let (mut input_guard, Target { at, page, .. }, deadline) =
                source.grab(&options, None, deadline).await?;
            let inwards =
                |at: i32| if at >= DRAG_START { at - DRAG_START } else { at + DRAG_START };
            let from = Point { x: inwards(at.x), ..at };
            input_guard.glide(&page, from, deadline).await?;

            let look = || async {
                Ok(match target.target(Purpose::Drop.with(&options)).await? {
                    Seen::Waiting(seen) => Seen::Waiting(format!("where to drop: {seen}")),
                    ready => ready,
                })
            };
            let Target { at: to, page: its_page, .. } = deadline.poll(look).await?;
            if page != its_page {
                return Err(elsewhere());
            }
            input_guard.carry(&page, from, to, deadline).await
        })
    }

    /// Presses the mouse on the element, moves it by so many CSS pixels in a straight line, and lets
    /// go. Negative numbers go left and up. The drag must end inside the window.
    ///
    /// It has the options of [`drag_to`](Self::drag_to), except `at`.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.role("separator", "Sidebar").drag_by(120, 0).await
    /// # }
    /// ```
    #[track_caller]
    pub fn drag_by(&self, right: impl Into<f64>, down: impl Into<f64>) -> Action<()> {
        let (right, down) = (right.into(), down.into());
        let what = format!("drag {self} by ({right}, {down})");
        let names = &["modifiers", "from", "hold", "force"];
        self.input_action(what, names, move |source, options, deadline| async move {
            let travel = Some(Offset::new(right, down)?);
            let (input_guard, Target { at, zoom, page }, deadline) =
                source.grab(&options, travel, deadline).await?;
            let by = Point::scaled(right, down, zoom);
            input_guard.carry(&page, at, Point { x: at.x + by.x, y: at.y + by.y }, deadline).await
        })
    }

    /// Also gives the deadline for the rest of the drag.
    async fn grab(
        &self,
        options: &Options,
        travel: Option<Offset>,
        deadline: Deadline,
    ) -> Result<(InputGuard, Target, Deadline), Error> {
        let mut aim = Purpose::Press.with(options);
        (aim.at, aim.travel) = (options.from, travel);
        let grab = self.gesture(Gesture::Grab(Button::Left), aim, &options.modifiers, deadline);
        let (input_guard, target) = Box::pin(grab).await?;
        let Some(hold) = options.hold else { return Ok((input_guard, target, deadline)) };
        tokio::time::sleep(hold).await;
        Ok((input_guard, target, deadline.restarted()))
    }
}

impl InputGuard {
    async fn carry(
        mut self,
        page: &Page,
        from: Point,
        to: Point,
        deadline: Deadline,
    ) -> Result<(), Error> {
        for step in 1..DRAG_STEPS {
            let between = |from: i32, to: i32| from + (to - from) * step / DRAG_STEPS;
            let stop = Point { x: between(from.x, to.x), y: between(from.y, to.y) };
            self.send(&[Move(stop)], deadline).await?;
            page::until::<()>(page, "drawFrame", json!(null), deadline).await?;
        }
        self.glide(page, to, deadline).await?;
        if let Some(miss) = watched::<Miss>(page, "dragMissed", deadline).await? {
            miss.allow_another_try(deadline)?;
        }
        Box::pin(self.drop_on(page, deadline)).await
    }

    /// Lets go of the button, and ends the action once `page` has seen that.
    pub(super) async fn drop_on(mut self, page: &Page, deadline: Deadline) -> Result<(), Error> {
        let release = async {
            match self.let_go(deadline).await {
                // The button comes up once it has been answered.
                Err(error) if dialog_is_open(&error) => Ok(()),
                sent => sent,
            }
        };
        missed(page, Box::pin(release), "dragFinished", deadline).await?;
        self.done(deadline).await;
        Ok(())
    }
}
