//! Turns each page of the guide into a Rust file, in which each of its examples is a module.
//!
//! Doctests would link one program for each example, and need hidden lines that GitHub shows.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

fn main() -> io::Result<()> {
    let root = Path::new("../..");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let (readme, guide) = (root.join("README.md"), root.join("docs/guide"));
    println!("cargo::rerun-if-changed={}", readme.display());
    println!("cargo::rerun-if-changed={}", guide.display());

    let mut pages = vec![readme];
    for entry in fs::read_dir(guide)? {
        pages.extend(Some(entry?.path()).filter(|it| it.extension().is_some_and(|it| it == "md")));
    }
    pages.sort();

    let mut modules = String::new();
    for page in pages {
        let stem = page.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.to_lowercase().replace('-', "_");
        let file = out.join(format!("{stem}.md.rs"));
        fs::write(&file, examples(&fs::read_to_string(&page)?))?;
        writeln!(modules, "#[path = {file:?}] mod {name};").expect("a String takes any text");
    }
    fs::write(out.join("pages.rs"), modules)
}

/// Every line of code keeps its number, so that the compiler's errors can be found in the page.
fn examples(page: &str) -> String {
    let mut lines = vec![String::new(); page.lines().count()];
    for (event, range) in Parser::new(page).into_offset_iter() {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { continue };
        if info.split([',', ' ']).next() != Some("rust") {
            continue;
        }
        let first = page[..range.start].matches('\n').count();
        let block = &mut lines[first..first + page[range.clone()].lines().count()];
        for (line, code) in block.iter_mut().zip(page[range].lines()) {
            code.clone_into(line);
        }
        block[0] = format!("mod line_{} {{ use native_e2e::prelude::*;", first + 1);
        block[block.len() - 1] = "}".into();
    }
    lines.join("\n")
}
