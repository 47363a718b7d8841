//! The files that a test target is made of, which its binary carries so that it can tell whether
//! it is being run for other ones.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// `root` and the files that it leads to, as paths from `package`. One too many does no harm, since
/// Cargo watches whatever the binary carries.
pub fn of(package: &Path, root: &Path) -> Vec<String> {
    let (Ok(package), Ok(root)) = (package.canonicalize(), root.canonicalize()) else {
        return Vec::new();
    };
    let mut pending = Vec::from_iter(root.strip_prefix(&package).map(Path::to_owned));
    let (mut seen, mut files) = (BTreeSet::new(), Vec::new());
    while let Some(file) = pending.pop() {
        let Ok(real) = package.join(&file).canonicalize() else { continue };
        if !real.is_file() || !seen.insert(real.clone()) {
            continue;
        }
        if file.extension().is_some_and(|it| it == "rs") {
            pending.extend(named_in(&file, &fs::read_to_string(real).unwrap_or_default()));
        }
        files.extend(file.to_str().map(str::to_owned));
    }
    files
}

/// Where the modules and included files of `file` may be. It goes by the text, because parsing a
/// large suite once more, in a macro that is not optimised, would slow every build.
fn named_in(file: &Path, text: &str) -> Vec<PathBuf> {
    let after = |sign: &'static str| text.split(sign).skip(1);
    let mut folders = vec![file.with_file_name(""), file.with_extension("")];
    let mut named = Vec::new();
    for rest in after("mod ").map(|rest| rest.trim_start().trim_start_matches("r#")) {
        let end = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
        let places: Vec<_> = folders.iter().map(|folder| folder.join(&rest[..end])).collect();
        match rest[end..].trim_start().chars().next() {
            Some(';') => {
                named.extend(
                    places.iter().flat_map(|it| [it.with_extension("rs"), it.join("mod.rs")]),
                );
            }
            Some('{') => folders.extend(places.into_iter().take(2)),
            _ => {}
        }
    }
    for rest in ["path =", "path=", "include!(", "include_str!("].into_iter().flat_map(after) {
        let literal = rest.trim_start().strip_prefix('"').and_then(|it| it.split('"').next());
        let relative = literal.map(Path::new).filter(|path| !path.has_root());
        named.extend(relative.map(|path| folders[0].join(path)));
    }
    named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_has_its_modules_and_no_other_targets_files() {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let of = |package: &str, root: &str| {
            let package = repository.join(package);
            BTreeSet::from_iter(of(&package, &package.join(root)).into_iter().map(PathBuf::from))
        };
        assert_eq!(of("selftest/sample", "tests/second.rs"), ["tests/second.rs".into()].into());
        let nested = of("selftest", "tests/selftest/main.rs");
        for file in ["support.rs", "commands/init.rs", "verify/mod.rs", "verify/lives.rs"] {
            assert!(nested.contains(&Path::new("tests/selftest").join(file)), "{file}");
        }
    }

    #[test]
    fn a_file_can_be_named_in_each_of_rusts_ways() {
        let text = "pub mod r#type; mod inline { mod deep; } #[path = \"../shared.rs\"] mod other;
            const A: &str = include_str!(\n\"data/é.json\"); let path = \"/etc/hosts\"; mod ";
        let named = named_in("tests/app.rs".as_ref(), text);
        for file in ["type.rs", "type/mod.rs", "inline/deep.rs", "../shared.rs", "data/é.json"] {
            assert!(named.contains(&Path::new("tests").join(file)), "{file}");
        }
        assert!(named.iter().all(|path| path.is_relative()));
    }
}
