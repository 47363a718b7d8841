//! The harness's folders use each other only as the table in `docs/architecture.md` allows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repository;

/// Each folder's row.
fn rows() -> BTreeMap<String, u32> {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    let mut rows = BTreeMap::new();
    for line in page.lines() {
        if let ["", row, folders, ..] = line.split('|').map(str::trim).collect::<Vec<_>>()[..]
            && let Ok(row) = row.parse()
        {
            rows.extend(folders.split('`').skip(1).step_by(2).map(|name| (name.into(), row)));
        }
    }
    rows
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        _ if path.file_stem().unwrap().to_str().unwrap().ends_with("tests") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().filter(|it| *it == "rs").map(|_| path.into())),
    }
}

/// Which folder uses which, each with a file that does so. Unit tests and comments do not count.
fn uses(rows: &BTreeMap<String, u32>) -> BTreeMap<(String, String), PathBuf> {
    let (top, mut uses) = (repository().join("harness/src"), BTreeMap::new());
    for file in sources(&top) {
        let place = file.strip_prefix(&top).unwrap();
        let folder = place.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "bin"].contains(&folder) {
            continue;
        }
        assert!(rows.contains_key(folder), "docs/architecture.md gives `{folder}` no row");
        let text = fs::read_to_string(&file).unwrap();
        let code = text.lines().take_while(|line| *line != "mod tests {");
        let code = code.filter(|line| !line.trim_start().starts_with("//")).collect::<String>();
        // From a folder's own `mod.rs`, `super` is the crate.
        let is_top = place.iter().count() == 1 || place == Path::new(folder).join("mod.rs");
        let code = if is_top { code.replace("super::", "crate::") } else { code };
        for path in code.split("crate::").skip(1) {
            let names = path.strip_prefix('{').map(|list| list.split(';').next().unwrap());
            let is_a_gap = |it: char| !it.is_alphanumeric() && it != '_';
            let words = names.unwrap_or(path).split(is_a_gap).take(names.map_or(1, str::len));
            for used in words.filter(|used| *used != folder && rows.contains_key(*used)) {
                uses.insert((folder.to_owned(), used.to_owned()), place.to_owned());
            }
        }
    }
    uses
}

#[test]
fn no_folder_uses_one_above_it_or_one_that_leads_back_to_it() {
    let rows = rows();
    let mut uses = uses(&rows);
    assert!(uses.contains_key(&("app".into(), "engine".into())));
    let upwards = uses.iter().filter(|((user, used), _)| rows[used] < rows[user]);
    assert_eq!(Vec::from_iter(upwards), []);

    // Once the folders that use nothing are taken away, round by round, only cycles are left.
    for _ in &rows {
        let users: BTreeSet<_> = uses.keys().map(|(user, _)| user.clone()).collect();
        uses.retain(|(_, used), _| users.contains(used));
    }
    assert_eq!(uses, BTreeMap::new());
}
