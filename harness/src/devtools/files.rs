//! Writing a report and its evidence.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::maps::Maps;
use super::profile::Profile;
use super::recording::{Hear, Recording};
use super::report::{self, Files, Report};
use crate::error::{Error, IoContext};
use crate::run::files::{read_json, replace};
use crate::secrets::Secrets;

pub(super) fn write(
    mut recording: Recording,
    maps: &Maps,
    hear: Hear,
    secrets: &Secrets,
    output: PathBuf,
) -> Result<Report, Error> {
    let beside = |ending: &str| {
        let is_json = output.extension().is_some_and(|extension| extension == "json");
        let stem = if is_json { output.with_extension("") } else { output.clone() };
        stem.with_added_extension(ending)
    };
    let (evidence, cpu_profile) = (beside("evidence.json"), beside("cpuprofile"));
    let cpu_profile = recording.profile.is_some().then_some(cpu_profile);
    let report = recording.report(maps, hear, Files { report: output, evidence, cpu_profile });

    recording.events.iter_mut().for_each(|event| secrets.take_headers(&mut event.params));
    let Files { report: main, evidence, cpu_profile } = &report.files;
    let paths: Vec<_> = [main, evidence].into_iter().chain(cpu_profile).cloned().collect();
    secrets.rewrite_later(move |secrets| {
        // The test may have moved or removed them.
        for (path, old) in paths.iter().filter_map(|path| Some((path, read_json::<Value>(path)?))) {
            if let Some(new) = Some(hidden(secrets, old.clone())).filter(|new| *new != old) {
                let text = if *path == paths[0] { format!("{new:#}") } else { new.to_string() };
                let _ = write_private(path, &text);
            }
        }
    });
    let hidden = |json| hidden(secrets, json);

    // First, so that a path that cannot be written leaves nothing beside it.
    write_private(&report.files.report, &format_args!("{:#}", hidden(json!(report))))?;
    let mut evidence = recording.raw;
    evidence["format"] = json!(format!("{}-evidence", report::FORMAT));
    evidence["version"] = json!(report::VERSION);
    evidence["events"] = json!(recording.events);
    write_private(&report.files.evidence, &hidden(evidence))?;
    if let (Some(profile), Some(path)) = (recording.profile.take(), &report.files.cpu_profile) {
        write_private(path, &hidden(json!(mapped(profile, maps))))?;
    }
    Ok(report)
}

fn hidden(secrets: &Secrets, mut json: Value) -> Value {
    secrets.hide_in_fields(&mut json, &["engine", "files", "format", "level", "method"]);
    json
}

/// With the original names and places, since no viewer can reach the app's maps.
fn mapped(mut profile: Profile, maps: &Maps) -> impl Serialize {
    for frame in profile.nodes.iter_mut().map(|node| &mut node.call_frame) {
        if let Some(place) = maps.place(frame).filter(|place| place.generated.is_some()) {
            frame.function_name = maps.name(frame);
            frame.url = place.file;
            frame.line_number = i64::from(place.line) - 1;
            frame.column_number = i64::from(place.column) - 1;
        }
    }
    profile
}

/// Protocol traffic holds bodies and logs, with secrets that we cannot know. So the file is for its
/// owner alone.
pub(crate) fn write_private(path: &Path, text: &dyn std::fmt::Display) -> Result<(), Error> {
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        // Renaming would replace a device or a link, as `/dev/stdout`, and not write to it.
        refuse_all_but_a_file(path)?;
        replace(path, |file| writeln!(file, "{text}"))
    };
    write().could_not("write", path)
}

pub(crate) fn refuse_all_but_a_file(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        true => Err(std::io::Error::other("it exists, and is not a plain file")),
        false => Ok(()),
    }
}
