//! Dropping files from outside the app.

use std::path::Path;
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::Locator;
use super::aim::Target;
use super::display_mouse::{beside, on_the_display};
use super::input::InputGuard;
use crate::app::page;
use crate::context::action::Action;
use crate::desktop::x11::Desktop;
use crate::engine::capability::Capability;
use crate::engine::input::{InputMethod, Point};
use crate::engine::session::Page;
use crate::error::{Error, ErrorKind, IoContext};
use crate::wait::{Deadline, Seen};

impl Locator {
    /// Drags files or folders onto the element and drops them, as from a file manager. A relative path
    /// starts at the test's home. With [`at`](Action::at), they land on that point.
    ///
    /// The drag comes from the test's own display, so the app's native side sees it too. Tauri emits
    /// `tauri://drag-drop` and lets the app read the files. The page gets a `drop` event instead if the
    /// window has `dragDropEnabled` off, or in any other app. Recent releases of WebKitGTK, such
    /// as 2.50.6, leave that event's `files` empty, for a person too.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test, app: App) -> Result {
    /// t.home().file("Downloads/notes.json").write("[]")?;
    /// app.test_id("note-list").drop_files(["Downloads/notes.json"]).await
    /// # }
    /// ```
    #[track_caller]
    pub fn drop_files(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Action<()> {
        let (paths, names) = self.in_the_home(paths);
        let what = format!("drop {names} on {self}");
        self.input_action(what, &["at"], move |locator, options, deadline| async move {
            let window = &locator.window;
            window.page.require(Capability::Desktop)?;
            if paths.is_empty() {
                return Err(Error::misuse("there is no file to drop", ""));
            }
            let uris: Vec<_> = paths.iter().map(|path| uri_of(path)).collect::<Result<_, _>>()?;
            let (mut input_guard, Target { at, page, .. }) =
                locator.move_onto(&options, deadline).await?;
            input_guard.refuse_if_dragging()?;
            let desktop = window.context.sandbox.desktop();
            match page.session.engine.has_scripted_input() {
                true => input_guard.find_page_on(desktop, &page, deadline).await?,
                false => {
                    Box::pin(input_guard.take_display_mouse(window, &page, at, deadline)).await?
                }
            }
            let InputMethod::Display { origin, scale } = input_guard.way else {
                let problem = "another page came before the files did".into();
                return Err(ErrorKind::ActionInterrupted { problem }.into());
            };
            input_guard.glide(&page, at, deadline).await?;

            let [(x, y), aside] =
                [at, beside(at)].map(|it| on_the_display(&page, origin, scale, it));
            let drag = Mutex::new(desktop.drag_files(&uris, x, y)?);
            // A page hears of a drag only as that moves.
            let places = Mutex::new([(x, y), aside].into_iter().cycle());
            let look = || async {
                let (x, y) = places.lock().unwrap().next().expect("it has no end");
                drag.lock().unwrap().hover(x, y)?;
                Ok(
                    match page::call::<Option<String>>(&page, "whyFilesAreNotThere", json!(null))
                        .await?
                    {
                        Some(seen) => Seen::Waiting(seen),
                        None => Seen::Ready(()),
                    },
                )
            };
            Box::pin(deadline.poll(look)).await?;
            let look = || async {
                let mut drag = drag.lock().unwrap();
                if drag.try_drop(x, y)? {
                    return Ok(Seen::Ready(()));
                }
                Ok(Seen::Waiting(
                    "the files are over the element, but the page does not take them".into(),
                ))
            };
            deadline.poll(look).await?;
            let look = || async {
                Ok(match drag.lock().unwrap().is_finished()? {
                    true => Seen::Ready(()),
                    false => {
                        Seen::Waiting("the files were dropped, but the app does not answer".into())
                    }
                })
            };
            deadline.poll(look).await
        })
    }
}

fn uri_of(path: &Path) -> Result<String, Error> {
    std::fs::metadata(path).could_not("find", path)?;
    let uri = Url::from_file_path(path).map(String::from);
    uri.map_err(|()| Error::misuse(format_args!("{} is not a full path", path.display()), ""))
}

impl InputGuard {
    /// With no driver's mouse to show where the page is, the display's goes into its window.
    async fn find_page_on(
        &mut self,
        desktop: &Desktop,
        page: &Page,
        deadline: Deadline,
    ) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Bearings {
            middle: Point,
            scale: f64,
            origin: Option<Point>,
        }
        let look = || async {
            let Bearings { middle, scale, origin } =
                page::call(page, "bearings", json!(null)).await?;
            if let Some(origin) = origin {
                return Ok(Seen::Ready(InputMethod::Display { origin, scale }));
            }
            for at in [beside(middle), middle] {
                let (x, y) = on_the_display(page, Point { x: 0, y: 0 }, scale, at);
                desktop.move_pointer(x, y)?;
            }
            Ok(Seen::Waiting("the mouse was moved, but another window may be in the way".into()))
        };
        self.way = Box::pin(deadline.poll(look)).await?;
        Ok(())
    }
}
