//! Playing a recording to a terminal. Its input events are never looked at.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{Event, Expected, Recording};
use crate::context::action::Action;
use crate::error::{Error, ErrorKind};
use crate::terminal::emulator::Emulator;
use crate::terminal::live::TerminalPage;
use crate::terminal::screen::{Detail, Screen};
use crate::test::Test;
use crate::wait::Deadline;

/// A replay in which every checkpoint was met, as far as it could be checked.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Replayed {
    /// The checkpoints' names, each with how many of its expectations were compared.
    pub checkpoints: Vec<(String, usize)>,
    /// What this terminal cannot answer for, each as `checkpoint: key`. The emulator has no DOM.
    pub unchecked: Vec<String>,
}

impl Replayed {
    fn judge(
        &mut self,
        name: &str,
        expected: &Expected,
        screen: &Screen,
        responses: &str,
    ) -> Result<(), Error> {
        let comparison = expected.compare(screen, Some(responses));
        if !comparison.differences.is_empty() {
            let (name, differences) = (name.to_owned(), comparison.differences);
            return Err(ErrorKind::CheckpointMissed { name, differences }.into());
        }
        self.checkpoints.push((name.to_owned(), comparison.checked));
        self.unchecked.extend(comparison.unchecked.iter().map(|key| format!("{name}: {key}")));
        Ok(())
    }
}

impl std::fmt::Display for Replayed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (name, checked) in &self.checkpoints {
            match checked {
                0 => writeln!(f, "unchecked  {name}")?,
                _ => writeln!(f, "met        {name} ({checked} compared)")?,
            }
        }
        self.unchecked.iter().try_for_each(|what| writeln!(f, "unchecked  {what}"))
    }
}

impl Recording {
    pub(crate) fn replay_on_emulator(&self) -> Result<Replayed, Error> {
        let (mut emulator, mut responses) = (Emulator::new(self.size), String::new());
        let mut replayed = Replayed::default();
        for (_, event) in &self.events {
            match event {
                Event::Output(bytes) => {
                    responses.extend(bytes.chunks(self.chunk()).map(|chunk| emulator.write(chunk)));
                }
                Event::Input(_) => {}
                Event::Resize(size) => emulator.resize(*size),
                Event::Checkpoint(name, expected) => {
                    replayed.judge(name, expected, &emulator.screen(Detail::Whole), &responses)?;
                }
            }
        }
        Ok(replayed)
    }

    async fn replay_in(&self, page: &TerminalPage, deadline: Deadline) -> Result<Replayed, Error> {
        page.call::<()>("reset", json!(self.size), deadline).await?;
        let (mut replayed, mut steps) = (Replayed::default(), Vec::new());
        for (_, event) in &self.events {
            match event {
                Event::Output(bytes) => {
                    steps.push(
                        json!({ "data": BASE64_STANDARD.encode(bytes), "chunk": self.chunk() }),
                    );
                }
                Event::Input(_) => {}
                Event::Resize(size) => steps.push(json!({ "size": size })),
                Event::Checkpoint(name, expected) => {
                    let deadline = deadline.restarted();
                    let screen = page.play_and_read(std::mem::take(&mut steps), deadline).await?;
                    let responses: String = page.call("responses", json!(null), deadline).await?;
                    replayed.judge(name, expected, &screen, &responses)?;
                }
            }
        }
        page.call::<()>("play", json!(steps), deadline.restarted()).await.map(|()| replayed)
    }
}

impl Test {
    /// Plays a recording to the emulator, and fails at the first checkpoint that is not met. A
    /// relative path starts at the test crate's folder. Needs the feature `terminal`.
    ///
    /// Output is written seven bytes at a time, or one at a time if the recording's source is
    /// `protocol`, to expose a parser that loses its place between writes.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// assert!(t.replay("recordings/editor.json").await?.unchecked.is_empty());
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn replay(&self, file: impl AsRef<Path>) -> Action<Replayed> {
        let (file, path) = (file.as_ref().display(), self.context.settings.crate_dir.join(&file));
        self.context.action(format!("replay {file}"), |_| async move {
            let replay =
                tokio::task::spawn_blocking(move || Recording::read(&path)?.replay_on_emulator());
            replay.await.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))
        })
    }
}

impl TerminalPage {
    /// As [`Test::replay`], to a fresh terminal in this page: its cells and its DOM are both
    /// checked. A shell that was connected is ended first, so nothing can be executed.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(t: &Test) -> Result {
    /// t.terminal_page("xterm", "webkit").await?.replay("recordings/editor.json").await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn replay(&self, file: impl AsRef<Path>) -> Action<Replayed> {
        let (file, path) = (file.as_ref().display(), self.context.settings.crate_dir.join(&file));
        let page = self.clone();
        self.context.slow_action(format!("replay {file}"), |deadline| async move {
            Recording::read(&path)?.replay_in(&page, deadline).await
        })
    }
}
