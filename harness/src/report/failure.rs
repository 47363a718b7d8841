//! The message of a failed test, and the files that it points to.

use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::app::screenshot::AT_FAILURE;
use crate::error::{last_lines, note};
use crate::journal::{self, Entry, Event, file_name};
use crate::sandbox::panics::without_backtraces;
use crate::sandbox::world::World;

/// How much of the end of an app's own log file is kept.
const LOG_TAIL: u64 = 1 << 20;

pub(crate) struct Failure<'a> {
    pub headline: String,
    pub entries: &'a [Entry],
    pub evidence: &'a Path,
    pub world: &'a World,
    /// `[app] logs`.
    pub logs: &'a [String],
    /// The command that shows this test in a window.
    pub watch: String,
}

impl Failure<'_> {
    /// Evidence that cannot be written is left out: the failure itself still has to be told.
    pub(crate) fn keep_and_describe(&self) -> String {
        let mut message = self.headline.clone();
        let (mut step, mut pictures, mut apps) = ("", Vec::new(), Vec::new());
        for entry in self.entries {
            match &entry.event {
                Event::Step { name } => step = name,
                Event::Attachment { name, file } if name == AT_FAILURE => {
                    pictures.push(shown(&self.evidence.join(file)))
                }
                Event::Output { source, .. }
                    if source.starts_with("app") && !apps.contains(&source) =>
                {
                    apps.push(source)
                }
                _ => {}
            }
        }
        message += &note("step", step);

        let mut logs = Vec::new();
        let mut keep = |name: &str, bytes: &[u8]| {
            let path = self.evidence.join(file_name(name));
            logs.extend(fs::write(&path, bytes).ok().map(|()| shown(&path)));
        };
        for app in &apps {
            let output = journal::output_of(self.entries, app);
            let said = without_backtraces(&output);
            if Some(app) == apps.last() && !self.headline.contains(&last_lines(&said, 1)) {
                message += &note("app said", last_lines(&said, 5));
            }
            keep(&format!("{app}.log"), output.as_bytes());
        }
        for log in self.logs {
            if let Ok(tail) = tail(&self.world.home.join(self.world.expand(log))) {
                keep(&format!("log-{}", log.trim_start_matches("{home}/")), &tail);
            }
        }

        message += &note("picture", pictures.join("\n"));
        message += &note("logs", logs.join("\n"));
        message += &note("home", self.world.home.display());
        message + &note("watch it", &self.watch)
    }
}

fn tail(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut file = fs::File::open(path)?;
    let cut = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_TAIL)))?;
    let mut bytes = if cut > 0 { journal::cut_notice(cut).into_bytes() } else { Vec::new() };
    file.take(LOG_TAIL).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Absolute, because Cargo runs us in another folder than the one that the person is in.
fn shown(path: &Path) -> String {
    path.display().to_string()
}
