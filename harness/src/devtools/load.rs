//! Getting source maps. A page names them, so it must not get us to read what it should not:
//! the engine makes every request on the page's behalf, and a file must be inside the project.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use futures_util::future::join_all;
use serde_json::json;
use url::Url;

use super::Target;
use super::maps::{Loaded, Maps, Script, Scripts};
use super::profile::Frame;
use crate::error::{Error, excerpt};
use crate::wait::Deadline;

pub(super) const LARGEST_MAP: usize = 128 << 20;

/// The maps of the scripts that `frames` are in. `roots` are the folders that files may be read from.
pub(super) async fn maps<'a>(
    target: &Target,
    scripts: Scripts,
    frames: impl Iterator<Item = &'a Frame>,
    roots: &[PathBuf],
    deadline: Deadline,
) -> Maps {
    let used: BTreeMap<_, _> = frames
        .filter_map(|frame| scripts.around(frame))
        .map(|script| (script.id.clone(), script.clone()))
        .collect();
    let load = |(id, script): (String, Script)| async move {
        let text =
            target.ask("Debugger.getScriptSource", json!({ "scriptId": id }), deadline).await;
        // A script that has been collected keeps its minified names.
        let text = text.unwrap_or_default()["scriptSource"].as_str().unwrap_or_default().to_owned();
        (id, Loaded::new(map(target, &script, roots, deadline).await, text))
    };
    Maps { loaded: join_all(used.into_iter().map(load)).await.into_iter().collect(), scripts }
}

async fn map(
    target: &Target,
    script: &Script,
    roots: &[PathBuf],
    deadline: Deadline,
) -> Result<Vec<u8>, String> {
    let loaded = match script.map_url.strip_prefix("data:") {
        Some(data) => inline(data),
        None => match script.map_address() {
            Ok(url) if url.scheme() == "file" => file(&url, roots),
            Ok(url) => target.load(&url, deadline).await.map_err(first_line),
            Err(error) => Err(error.to_string()),
        },
    };
    let name =
        if script.has_inline_map() { "the inline map".into() } else { excerpt(&script.map_url) };
    let checked = loaded.and_then(|bytes| fits(bytes.len() as u64).map(|()| bytes));
    checked.map_err(|why| format!("could not load {name}: {why}"))
}

pub(super) fn first_line(error: Error) -> String {
    error.to_string().lines().next().unwrap_or_default().to_owned()
}

fn fits(bytes: u64) -> Result<(), String> {
    match bytes > LARGEST_MAP as u64 {
        true => Err(format!("it is over the limit of {} MiB", LARGEST_MAP >> 20)),
        false => Ok(()),
    }
}

fn inline(data: &str) -> Result<Vec<u8>, String> {
    let (kind, body) = data.split_once(',').ok_or("it has no comma")?;
    let body: Vec<u8> = percent_encoding::percent_decode_str(body).collect();
    if !kind.ends_with(";base64") {
        return Ok(body);
    }
    let end = body.iter().rposition(|&byte| byte != b'=').map_or(0, |last| last + 1);
    STANDARD_NO_PAD.decode(&body[..end]).map_err(|error| error.to_string())
}

fn file(url: &Url, roots: &[PathBuf]) -> Result<Vec<u8>, String> {
    let path = url.to_file_path().map_err(|()| "it is on another machine")?;
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    if !roots.iter().filter_map(|root| root.canonicalize().ok()).any(|root| path.starts_with(root))
    {
        return Err(format!("{} is outside the project", path.display()));
    }
    let found = path.metadata().map_err(|error| error.to_string())?;
    // Opening a pipe would wait for ever.
    if !found.is_file() {
        return Err("it is not a file".into());
    }
    fits(found.len())?;
    std::fs::read(path).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inline_map_is_base64_or_escaped_text() {
        for data in ["application/json;charset=utf-8;base64,e30=", ";base64,e30", "text/plain,%7B}"]
        {
            assert_eq!(inline(data).unwrap(), b"{}");
        }
        assert!(inline(";base64,*").is_err() && inline("{}").is_err());
    }

    #[test]
    fn only_a_file_inside_the_project_is_read() {
        let dir = tempfile::tempdir().unwrap();
        let project = dir.path().join("app");
        std::fs::create_dir(&project).unwrap();
        std::fs::write(project.join("é b.map"), "inside").unwrap();
        std::fs::write(dir.path().join("app.map"), "outside").unwrap();
        crate::os::symlink(&dir.path().join("app.map"), &project.join("link.map")).unwrap();
        std::fs::File::create(project.join("huge.map")).unwrap().set_len(1 << 30).unwrap();
        let base = Url::from_directory_path(&project).unwrap();
        let read = |name| file(&base.join(name).unwrap(), std::slice::from_ref(&project));

        assert_eq!(read("é b.map").unwrap(), b"inside");
        for (name, why) in [
            ("../app.map", "outside the project"),
            ("link.map", "outside the project"),
            ("huge.map", "128 MiB"),
            (".", "not a file"),
        ] {
            assert!(read(name).unwrap_err().contains(why), "{name}");
        }
    }
}
