//! Giving files to a file input. `page/files.js` finds that input.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use base64::prelude::*;
use serde_json::{Value, json};

use super::Locator;
use super::confirm::missed;
use crate::app::page;
use crate::context::TestContext;
use crate::context::action::Action;
use crate::context::options::Options;
use crate::engine::session::{Page, page_is_unavailable};
use crate::error::{Error, IoContext, excerpt};
use crate::wait::Deadline;

/// The bytes that a script is sent at once. As Base64, they fit into a call of `embedded`.
const PIECE: usize = 1 << 20;

const MOST_SCRIPTED_BYTES: u64 = 64 << 20;

impl Locator {
    /// Chooses these files for a file input, in place of any that it has. With no paths, it empties the
    /// input. A relative path starts at the test's home.
    ///
    /// The element may be the input itself, even a hidden one, or its label. Any other element is
    /// clicked, and must then open a file input's picker. That picker is not shown.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test, app: App) -> Result {
    /// t.home().file("cover.txt").write("Dear Ada")?;
    /// app.role("button", "Attach…").set_files(["cover.txt"]).await
    /// # }
    /// ```
    ///
    /// # Limits
    ///
    /// Folders are refused, and `accept` is not checked. A picker that the app opens by itself, as
    /// with `tauri-plugin-dialog`, is a [`NativeDialog`](crate::NativeDialog).
    ///
    /// The page's `input` and `change` events are scripted when the input is emptied, and where
    /// the engine's input is. There the files may have 64 MiB in all, and only common extensions give
    /// them a `type`.
    #[track_caller]
    pub fn set_files(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Action<()> {
        let (paths, names) = self.in_the_home(paths);
        self.input_action(
            format!("choose {names} for {self}"),
            &[],
            move |locator, _, deadline| async move {
                let is_scripted = locator.window.page.session.engine.has_scripted_input();
                let texts = refuse_all_but_files(&paths, is_scripted)?;
                let context = &locator.window.context;
                let call = json!({ "id": context.sandbox.journal.next_id() });
                let found = deadline.poll(|| locator.look::<bool>("findFileInput", &call)).await?;
                let (page, is_a_button) = (&found.page, !found.value);
                let watch = ForgetOnDrop(Some((context.clone(), page.clone(), call)));
                if is_a_button {
                    Box::pin(locator.click_once(&Options::default(), deadline)).await?;
                }
                let frames: Vec<u16> =
                    page::until(page, "fileInputIsReady", json!(paths.len()), deadline).await?;
                let choose = async {
                    let chosen = if is_scripted || paths.is_empty() {
                        choose_by_script(page, &paths, deadline).await
                    } else {
                        choose_by_driver(page, &frames, &texts, deadline).await
                    };
                    match chosen {
                        // What a page may do once it has the files.
                        Err(error) if page_is_unavailable(&error) => Ok(()),
                        chosen => chosen,
                    }
                };
                if let Some(miss) = missed(page, Box::pin(choose), "filesMissed", deadline).await? {
                    miss.allow_another_try(deadline)?;
                }
                watch.disarm();
                Ok(())
            },
        )
    }

    /// Also gives them as the test wrote them, for the call's name.
    pub(super) fn in_the_home(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> (Vec<PathBuf>, String) {
        let given: Vec<_> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        let home = &self.window.context.sandbox.dirs.home;
        (given.iter().map(|path| home.join(path)).collect(), excerpt(format_args!("{given:?}")))
    }
}

/// Nothing has been chosen yet, so the page's answer to the click must not pass for success.
fn went_away(error: Error) -> Error {
    Error::unexpected(format_args!("the file input went away: {error}"), "")
}

/// Gives the paths as a driver takes them.
fn refuse_all_but_files(paths: &[PathBuf], is_scripted: bool) -> Result<Vec<String>, Error> {
    let mut bytes = 0;
    let check = |path: &PathBuf| {
        let facts = fs::metadata(path).could_not("find", path)?;
        bytes += facts.len();
        if !facts.is_file() {
            return Err(Error::misuse(format_args!("{} is not a file", path.display()), ""));
        }
        if is_scripted && bytes > MOST_SCRIPTED_BYTES {
            return Err(Error::misuse(
                "the files have over 64 MiB, and this engine's input is scripted",
                "",
            ));
        }
        fs::File::open(path).could_not("open", path)?;
        // chromedriver refuses a path that has `..` in it.
        let folder =
            path.parent().map(|it| dunce::canonicalize(it).could_not("find", it)).transpose()?;
        let plain = folder.unwrap_or_default().join(path.file_name().unwrap_or_default());
        let text = plain.to_str().filter(|text| !text.contains('\n')).map(str::to_owned);
        text.ok_or_else(|| {
            Error::misuse("a file input takes paths of UTF-8, with no line break", "")
        })
    };
    paths.iter().map(check).collect()
}

async fn choose_by_driver(
    page: &Page,
    frames: &[u16],
    paths: &[String],
    deadline: Deadline,
) -> Result<(), Error> {
    let choose = async {
        page::call::<()>(page, "offerFileInput", json!(null)).await.map_err(went_away)?;
        let frame = page.inside(frames);
        let input = frame.file_input().await.map_err(went_away)?;
        frame.choose_files(input, paths).await
    };
    deadline.limit("the driver does not answer", Box::pin(choose)).await
}

async fn choose_by_script(page: &Page, paths: &[PathBuf], deadline: Deadline) -> Result<(), Error> {
    // The limit is for a page that is stuck, not for a file that is large.
    let call = async |function, input| {
        deadline
            .restarted()
            .limit("the page does not answer", Box::pin(page::call::<()>(page, function, input)))
            .await
    };
    let mut files = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        for piece in fs::read(path).could_not("read", path)?.chunks(PIECE) {
            let piece = json!({ "index": index, "base64": BASE64_STANDARD.encode(piece) });
            call("addToFile", piece).await.map_err(went_away)?;
        }
        let modified = fs::metadata(path).and_then(|it| it.modified()).could_not("find", path)?;
        let millis = modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        files.push(json!({ "name": name, "lastModified": millis }));
    }
    call("chooseByScript", json!(files)).await
}

/// A call that fails must not go on holding back the page's pickers.
struct ForgetOnDrop(Option<(TestContext, Page, Value)>);

impl ForgetOnDrop {
    fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for ForgetOnDrop {
    fn drop(&mut self) {
        let Some((context, page, call)) = self.0.take() else { return };
        let deadline = Deadline::after(context.settings.limits.action_timeout.0);
        context.io.spawn(async move {
            let forget = page::call::<()>(&page, "forgetFileInput", call);
            let _ = deadline.limit("", Box::pin(forget)).await;
        });
    }
}
