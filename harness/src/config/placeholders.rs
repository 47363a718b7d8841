//! `{home}`, `{root}` and the like, in settings.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::file::File;

/// Replaces each `{name}` in one pass, so that a value which holds such a word stays as it is.
/// `${name}` is a shell's.
pub(crate) fn fill(text: &str, values: &[(&str, &Path)]) -> String {
    let mut parts = text.split('{');
    let mut before = parts.next().unwrap_or_default();
    let mut filled = before.to_owned();
    for part in parts {
        let known =
            part.split_once('}').filter(|_| !before.ends_with('$')).and_then(|(name, rest)| {
                values.iter().find(|(known, _)| *known == name).map(|(_, value)| (value, rest))
            });
        match known {
            Some((value, rest)) => filled.extend([&*value.to_string_lossy(), rest]),
            None => filled.extend(["{", part]),
        }
        before = part;
    }
    filled
}

/// Fills in `{root}` where no test's `{home}` can stand. The other settings get both at once.
pub(super) fn fill_root(file: &mut File, root: &Path) {
    let text = |text: &mut String| *text = fill(text, &[("root", root)]);
    let path = |path: &mut PathBuf| *path = fill(&path.to_string_lossy(), &[("root", root)]).into();
    file.app.manifest.iter_mut().chain(&mut file.home.copy).for_each(path);
    file.cli.iter_mut().flat_map(|cli| &mut cli.stage).for_each(path);
    for build in file.variant.values_mut().chain([&mut file.build]) {
        build.env.values_mut().for_each(text);
        build.command.iter_mut().flat_map(|command| &mut command.0).for_each(text);
        build.artifact.iter_mut().for_each(path);
        build.app.iter_mut().flat_map(|app| &mut app.get_mut().manifest).for_each(path);
        for step in build.before.iter_mut().flatten() {
            step.run.0.iter_mut().for_each(text);
            step.cwd.iter_mut().for_each(path);
        }
        let mut values: Vec<_> =
            build.tauri_config.iter_mut().flat_map(|it| it.values_mut()).collect();
        while let Some(value) = values.pop() {
            match value {
                Value::String(value) => text(value),
                Value::Array(items) => values.extend(items),
                Value::Object(table) => values.extend(table.values_mut()),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn other_braces_and_a_shells_variables_stay() {
        let filled =
            fill(r#"{"a":"{root}"} {{root}} ${root} {other} {root"#, &[("root", "/r".as_ref())]);
        assert_eq!(filled, r#"{"a":"/r"} {/r} ${root} {other} {root"#);
    }

    #[test]
    fn every_path_and_command_of_a_build_takes_the_root() {
        let build = "env.A = '{root}'\ncommand = ['{root}/make']\nartifact = '{root}/out'
            before = [{ run = ['x', '{root}'], cwd = '{root}' }]\ntauri-config.a.b = ['{root}', 1]";
        let text = format!(
            "app.manifest = '{{root}}'\nhome.copy = '{{root}}'\ncli = {{ package = 'a', stage = '{{root}}' }}
            [build]\n{build}\n[variant.a]\n{build}\napp.manifest = '{{root}}'"
        );
        let mut file = File::parse("".as_ref(), &text).unwrap();
        fill_root(&mut file, "/the/top".as_ref());
        assert_eq!(format!("{file:?}").matches("/the/top").count(), text.matches("{root}").count());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_value_stays_text(home in r"(\{root\}|\{home\}|[${}/é]){0,5}", root in r"(\{root\}|\{home\}|[${}/é]){0,5}") {
            let filled = fill("{home}{root}:{home}", &[("home", home.as_ref()), ("root", root.as_ref())]);
            prop_assert_eq!(filled, format!("{home}{root}:{home}"));
        }
    }
}
