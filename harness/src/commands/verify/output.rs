//! Writes an exported test to a file, and makes it part of the test crate that it lies in.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::commands::{paths, project, shell_word};
use crate::error::{Error, IoContext, note};
use crate::verify::export;

/// A `[[test]]` that has our runner.
struct Target {
    name: String,
    root: PathBuf,
}

/// What makes Cargo compile the new file.
struct Addition {
    target: String,
    /// None if the file is the target's root.
    module: Option<String>,
    /// A file, and the text to add at its end.
    edit: Option<(PathBuf, String)>,
}

/// `test` is the source of the function `name`.
pub(super) fn write(path: &Path, name: &str, test: &str) -> Result<Value, Error> {
    let path = resolve(path)?;
    let package = path.ancestors().skip(1).find(|dir| dir.join("Cargo.toml").is_file());
    let package = package.filter(|dir| project::has_tests_in(dir));
    let found = package.and_then(|dir| Some((dir, project::manifest(dir)?)));
    let Some((dir, manifest)) = found else {
        create(&path, test)?;
        let next = "this file is in no test crate, so nothing runs it yet: export to a file under \
                    the crate's `tests`, or move it there and declare it with `mod`";
        return Ok(json!({ "output": path.display().to_string(), "next": next }));
    };

    if path.symlink_metadata().is_ok() {
        Err(std::io::Error::from(std::io::ErrorKind::AlreadyExists)).could_not("create", &path)?;
    }
    let Addition { target, module, edit } = addition(dir, &manifest, &path, name)?;
    let main = if module.is_none() { "\nnative_e2e::main!();\n" } else { "" };
    let folder = path.parent().unwrap_or(dir);
    fs::create_dir_all(folder).could_not("create", folder)?;
    create(&path, &format!("{test}{main}"))?;
    if let Some((file, text)) = &edit {
        append(file, text).inspect_err(|_| drop(fs::remove_file(&path)))?;
    }
    let test = module.map_or_else(|| name.to_owned(), |module| format!("{module}::{name}"));
    Ok(json!({
        "output": path.display().to_string(),
        "edited": edit.map(|(file, _)| file.display().to_string()),
        "crate": dir.display().to_string(),
        "run": format!("cargo test --test {} -- --exact {test}", shell_word(&target)),
    }))
}

fn addition(
    dir: &Path,
    manifest: &toml::Value,
    path: &Path,
    test: &str,
) -> Result<Addition, Error> {
    let targets = targets(dir, manifest);
    if let Some(target) = targets.iter().find(|it| it.root == path) {
        return Ok(Addition { target: target.name.clone(), module: None, edit: None });
    }
    let refusal = |problem: &str, fix: &str| {
        Error::misuse(format_args!("{} {problem}; nothing was written", path.display()), fix)
    };
    if path.extension().is_none_or(|it| it != "rs") || path.to_str().is_none() {
        return Err(refusal("is not named like a Rust file", "give it a name such as spawn.rs"));
    }
    // Cargo makes a target of every file in these places, so one there cannot be a mere module.
    let named_by =
        if path.ends_with("main.rs") { path.with_file_name("") } else { path.with_extension("") };
    let stem = named_by.file_name().unwrap_or_default().to_string_lossy();
    if named_by.parent() == Some(&dir.join("tests")) {
        let file = dir.join("Cargo.toml");
        let table = format!("\n[[test]]\nname = {stem:?}\nharness = false\n");
        let whole = fs::read_to_string(&file).could_not("read", &file)? + "\n" + &table;
        let mut declared = tables(manifest).filter_map(|it| it.get("name")?.as_str());
        let is_taken = declared.any(|name| name == stem)
            || default_roots(dir, &stem).iter().any(|root| root.exists());
        let is_a_name = export::is_a_name(&stem.replace('-', "_").to_ascii_lowercase());
        if is_taken || !is_a_name || whole.parse::<toml::Table>().is_err() {
            let fix = "choose another name, or a file in the folder of one of the test targets";
            return Err(refusal(&format!("cannot become a test target `{stem}`"), fix));
        }
        return Ok(Addition { target: stem.into(), module: None, edit: Some((file, table)) });
    }

    let own = targets.iter().filter(|it| path.starts_with(it.folder()));
    let only = targets.first().filter(|_| targets.len() == 1);
    let Some(Target { name, root }) = own.max_by_key(|it| it.folder()).or(only) else {
        let folders: Vec<_> = targets.iter().map(|it| it.folder().display().to_string()).collect();
        let fix = format!(
            "put it directly in `tests`, or in a target's folder{}",
            note("folders", folders.join("\n"))
        );
        return Err(refusal("belongs to no test target", &fix));
    };
    let module = if export::is_a_name(&stem) && !path.ends_with("mod.rs") { &*stem } else { test };
    let way = paths::relative(path, root.parent().unwrap_or(dir));
    let way = way.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
    let attribute = (way != format!("{module}.rs")).then(|| format!("#[path = {way:?}]\n"));
    let declaration = format!("{}mod {module};\n", attribute.unwrap_or_default());

    let text = fs::read_to_string(root).could_not("read", root)?.replace('\r', "");
    let edit = match declares(&text, module) {
        false => Some((root.clone(), format!("\n{declaration}"))),
        // The person has removed an earlier export's file, and left its line.
        true if format!("\n{text}\n").contains(&format!("\n{declaration}"))
            && !text.contains(&format!("]\n{declaration}"))
            && !path.with_extension("").join("mod.rs").exists() =>
        {
            None
        }
        true => {
            let problem = format!("would be a second module `{module}` in {}", root.display());
            return Err(refusal(&problem, "choose another file name"));
        }
    };
    Ok(Addition { target: name.clone(), module: Some(module.to_owned()), edit })
}

impl Target {
    /// `tests/app`, for `tests/app/main.rs` and for `tests/app.rs`.
    fn folder(&self) -> PathBuf {
        match self.root.ends_with("main.rs") {
            true => self.root.with_file_name(""),
            false => self.root.with_extension(""),
        }
    }
}

fn tables(manifest: &toml::Value) -> impl Iterator<Item = &toml::Value> {
    manifest.get("test").and_then(toml::Value::as_array).into_iter().flatten()
}

fn default_roots(dir: &Path, name: &str) -> [PathBuf; 2] {
    let tests = dir.join("tests");
    [tests.join(name).join("main.rs"), tests.join(format!("{name}.rs"))]
}

fn targets(dir: &Path, manifest: &toml::Value) -> Vec<Target> {
    let target = |table: &toml::Value| {
        let name = table.get("name")?.as_str()?.to_owned();
        let [in_a_folder, alone] = default_roots(dir, &name);
        let root = match table.get("path").and_then(toml::Value::as_str) {
            Some(path) => resolve(&dir.join(path)).ok()?,
            None if in_a_folder.exists() => in_a_folder,
            None => alone,
        };
        // Other frameworks have runners of their own too.
        let is_ours = fs::read_to_string(&root).map_or(true, |text| text.contains("main!"));
        (is_ours && !table.get("harness")?.as_bool()?).then_some(Target { name, root })
    };
    tables(manifest).filter_map(target).collect()
}

fn declares(text: &str, module: &str) -> bool {
    let code = text.lines().map(|line| line.split("//").next().unwrap_or_default());
    let words: Vec<_> = code.flat_map(|line| line.split([' ', ';', '{', ']'])).collect();
    words.windows(2).any(|pair| pair == ["mod", module])
}

/// Absolute, and with no links in the part that exists.
fn resolve(path: &Path) -> Result<PathBuf, Error> {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(Error::misuse(format_args!("{} names no file", path.display()), ""));
    };
    Ok(paths::resolve(&Path::new(".").join(folder))?.1.join(name))
}

fn create(path: &Path, text: &str) -> Result<(), Error> {
    let mut file = File::create_new(path).could_not("create", path)?;
    file.write_all(text.as_bytes()).could_not("write", path)
}

/// At the end, the one place that is outside every item and comment.
fn append(path: &Path, text: &str) -> Result<(), Error> {
    let old = fs::read_to_string(path).could_not("read", path)?;
    let text = if old.ends_with('\n') { text.to_owned() } else { format!("\n{text}") };
    let text = if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
    let file = File::options().append(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes())).could_not("write", path)
}
