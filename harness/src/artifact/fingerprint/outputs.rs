//! Tells what a build wrote from what a person edited while it ran.
//!
//! No system says who wrote a file. To take an edit for an output would leave the app stale, so
//! whatever is not plainly an output is in doubt, and the next run builds again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::scope::is_a_package;

/// What bundlers call their output.
const OUTPUT_FOLDERS: [&str; 3] = ["dist", "build", "out"];

/// What they keep for themselves, also in a project without a `.gitignore`.
#[rustfmt::skip]
const CACHES: [&str; 9] = [
    ".angular", ".astro", ".next", ".nuxt", ".output", ".parcel-cache", ".svelte-kit", ".turbo", ".vite",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Created,
    Removed,
    SameBytes,
    OtherBytes,
}

#[derive(Debug, PartialEq)]
pub(super) enum FileRole {
    /// With the file or folder to leave out from now on.
    Output(PathBuf),
    /// The build is taken to have read it as it now is.
    Input,
    Doubt,
}

pub(super) struct Judge<'a> {
    /// Where the build is meant to put things: the frontend, and `[build] artifact`.
    pub products: &'a [PathBuf],
    /// What the build before this one wrote, and the other variants' builds.
    pub written_before: &'a BTreeSet<PathBuf>,
    pub ignores: Ignores,
}

impl Judge<'_> {
    /// Whether a product, all of whose files were written, is wholly the build's.
    pub(super) fn is_output(&mut self, product: &Path, was_empty: bool) -> bool {
        was_empty
            || OUTPUT_FOLDERS.iter().any(|name| product.ends_with(name))
            || self.ignores.top(product).is_some()
    }

    /// `is_late` if it was written when no step of the build could have done so.
    pub(super) fn verdict(&mut self, path: &Path, change: Change, is_late: bool) -> FileRole {
        let mut folders = path
            .ancestors()
            .skip(1)
            .take_while(|it| self.ignores.roots.iter().all(|root| root != it));
        if let Some(cache) = folders.find(|it| CACHES.iter().any(|name| it.ends_with(name)))
            && self.ignores.roots.iter().any(|root| cache.starts_with(root))
        {
            return FileRole::Output(cache.into());
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_again = self.written_before.contains(path);
        // Git ignores these too, but they are the person's own, or what is installed.
        let is_theirs = name.starts_with(".env")
            || name.contains(".local")
            || is_a_package(path) && (!name.starts_with('.') || name == ".pnpm");
        let ignored = self.ignores.top(path).filter(|_| !is_theirs);
        let is_a_product = self.products.iter().any(|product| path.starts_with(product));
        match (ignored, change) {
            (Some(top), _) if is_a_hidden_folder(top) => FileRole::Output(top.into()),
            (_, Change::Created | Change::OtherBytes) if is_late => FileRole::Doubt,
            (Some(_), Change::SameBytes) if is_late && is_again => FileRole::Input,
            (Some(_), _) if is_again || is_a_product => FileRole::Output(path.into()),
            (Some(_), Change::Created | Change::Removed | Change::SameBytes) => FileRole::Input,
            // The first time, it may as well have been changed and changed back, as by `git stash`.
            (None, Change::SameBytes) if is_again => FileRole::Input,
            _ => FileRole::Doubt,
        }
    }
}

/// Among a build's outputs, such a folder is a tool's cache.
pub(super) fn is_a_hidden_folder(path: &Path) -> bool {
    path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b".")) && path.is_dir()
}

/// The `.gitignore` files at and below some roots, which need not be repositories.
pub(super) struct Ignores {
    roots: Vec<PathBuf>,
    by_folder: BTreeMap<PathBuf, Gitignore>,
}

impl Ignores {
    pub(super) fn new(roots: &[PathBuf]) -> Self {
        Self { roots: roots.into(), by_folder: BTreeMap::new() }
    }

    /// The outermost of `path` and its folders that is ignored.
    pub(super) fn top<'p>(&mut self, path: &'p Path) -> Option<&'p Path> {
        let root = self.roots.iter().filter(|root| path.starts_with(root)).min()?;
        let mut way: Vec<_> = path.ancestors().take_while(|it| it.starts_with(root)).collect();
        way.reverse();
        (1..way.len()).find_map(|depth| {
            let (at, is_dir) = (way[depth], way[depth] != path || path.is_dir());
            let nearest = way[..depth].iter().rev().find_map(|folder| {
                let read = || {
                    let mut rules = GitignoreBuilder::new(folder);
                    for file in [".git/info/exclude", ".gitignore"] {
                        rules.add(folder.join(file));
                    }
                    rules.build().unwrap_or_else(|_| Gitignore::empty())
                };
                let rule =
                    self.by_folder.entry(folder.into()).or_insert_with(read).matched(at, is_dir);
                (!rule.is_none()).then(|| rule.is_ignore())
            });
            (nearest == Some(true)).then_some(at)
        })
    }
}
