//! A copy of a frozen pair that tests use one after another, in this run and in later ones.
//!
//! An app can have gigabytes, so the copy is kept. Each file's stamp tells whether a test has
//! touched it, and only those files are copied again.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::digest::{COARSE_TICK, TICK};
use super::error::PathProblem;
use super::frontend::set_time;
use super::layout::{self, APP_DIR, CARGO_MARKER};
use super::manifest::{Entry, FOLDER_MODE, Manifest};
use super::{FrozenPair, Result, pair};
use crate::error::IoContext;
use crate::os::{metadata, remove_tree, symlink};
use crate::run::files::replace;

/// The first field of a slot's list. Fields end with NUL, since JSON of this size reads slowly in
/// an unoptimised build.
const FORMAT: &str = "native-e2e slot 1";

pub(super) struct Slot {
    dir: PathBuf,
    /// The name of the frozen folder that the slot equals, if it does.
    equals: Option<String>,
    items: Items,
}

/// By their paths in the slot.
type Items = BTreeMap<String, Item>;

/// A file, link or folder that we made.
struct Item {
    /// From [`Wanted::content`].
    content: String,
    stamp: String,
}

enum Wanted<'a> {
    File(&'a Path, &'a Entry),
    Marker,
    Link(&'a Path),
    Folder(u32),
}

impl Wanted<'_> {
    fn content(&self) -> String {
        match self {
            Self::File(_, entry) => format!("file {} {}", entry.sha256, entry.mode()),
            Self::Marker => "marker".to_owned(),
            Self::Link(target) => format!("link {}", target.display()),
            Self::Folder(mode) => format!("folder {mode}"),
        }
    }
}

impl Slot {
    /// Makes `dir`, which the caller has locked, equal to `pair`.
    pub(super) fn fill(dir: PathBuf, pair: &FrozenPair) -> Result<Self> {
        let name = Some(pair::file_name(&pair.dir));
        let mut slot = Self::open(dir)?;
        if slot.equals == name {
            slot.sweep()?;
        }
        if slot.equals != name {
            slot.equals = None;
            slot.repair(pair)?;
            slot.equals = name;
        }
        Ok(slot)
    }

    /// The list is gone from the disk while the slot is in use. So nothing is kept from a run that
    /// was killed, whose processes may still have files open.
    fn open(dir: PathBuf) -> Result<Self> {
        let mut slot = Self { dir, equals: None, items: Items::new() };
        let Ok(list) = fs::read_to_string(slot.list()) else { return Ok(slot) };
        fs::remove_file(slot.list()).could_not("remove", slot.list())?;
        let fields: Vec<_> = list.split('\0').collect();
        if let [FORMAT, equals, items @ .., ""] = &fields[..] {
            slot.equals = Some(equals.to_string());
            for [path, content, stamp] in items.as_chunks().0 {
                let item = Item { content: content.to_string(), stamp: stamp.to_string() };
                slot.items.insert(path.to_string(), item);
            }
        }
        Ok(slot)
    }

    fn list(&self) -> PathBuf {
        self.dir.with_extension("list")
    }

    /// Removes all that is not as we made it.
    fn sweep(&mut self) -> Result<()> {
        let mut known = std::mem::take(&mut self.items);
        let (top, count) = (self.dir.clone(), known.len());
        let swept = top.symlink_metadata().and_then(|it| self.visit(&top, "", &it, &mut known));
        if swept.is_err() || self.items.len() != count {
            self.equals = None;
        }
        if swept.is_err() {
            self.items.clear();
            remove_tree(&top).could_not("remove", &top)?;
        }
        Ok(())
    }

    fn visit(
        &mut self,
        path: &Path,
        key: &str,
        found: &Metadata,
        known: &mut Items,
    ) -> io::Result<()> {
        let Some((key, item)) =
            known.remove_entry(key).filter(|it| it.1.stamp == stamp(path, found))
        else {
            let may_be_a_folder = found.is_dir() || found.is_symlink();
            return if may_be_a_folder { remove_tree(path) } else { fs::remove_file(path) };
        };
        if found.is_dir() {
            // Between tests we must be able to write in each folder, and so must `cargo clean`.
            let mode = metadata::mode(found);
            if mode & 0o700 != 0o700 {
                metadata::set_mode(path, mode | 0o700)?;
            }
            if Wanted::Folder(mode).content() != item.content || mode & 0o700 != 0o700 {
                self.equals = None;
            }
            for entry in fs::read_dir(path)? {
                let entry = entry?;
                let key = format!("{key}/{}", entry.file_name().to_string_lossy());
                self.visit(&entry.path(), &key, &entry.metadata()?, known)?;
            }
        }
        self.items.insert(key, item);
        Ok(())
    }

    fn repair(&mut self, pair: &FrozenPair) -> Result<()> {
        let manifest = Manifest::read(&pair.dir)?;
        let wanted = wanted(&manifest, pair.height);
        self.items.retain(|key, item| match wanted.get(key) {
            Some(Wanted::Folder(_)) => item.content.starts_with("folder"),
            other => other.is_some_and(|wanted| wanted.content() == item.content),
        });
        self.sweep()?;

        let top = self.dir.clone();
        let path_of =
            |key: &str| key.split('/').skip(1).fold(top.clone(), |it, name| it.join(name));
        let kept = self.items.len();
        // A folder sorts before what is in it.
        for (key, wanted) in &wanted {
            if !self.items.contains_key(key) {
                let path = path_of(key);
                make(wanted, &path, &pair.dir)?;
                let stamp = stamp(&path, &path.symlink_metadata().could_not("read", &path)?);
                self.items.insert(key.clone(), Item { content: wanted.content(), stamp });
            }
        }
        for (key, wanted) in wanted.iter().rev() {
            if let (Wanted::Folder(mode), Some(item)) = (wanted, self.items.get_mut(key)) {
                metadata::set_mode(&path_of(key), *mode)
                    .could_not("set the mode of", path_of(key))?;
                item.content = wanted.content();
            }
        }
        if self.items.len() > kept {
            // Or the test's first change could get the same change time as our copy.
            std::thread::sleep(TICK);
        }
        Ok(())
    }
}

impl Drop for Slot {
    /// A slot that is left without a list is made anew.
    fn drop(&mut self) {
        if self.sweep().is_ok() {
            let mut fields = vec![FORMAT, self.equals.as_deref().unwrap_or_default()];
            for (key, item) in &self.items {
                fields.extend([key, &item.content, &item.stamp].map(String::as_str));
            }
            let list = fields.join("\0") + "\0";
            let _ = replace(&self.list(), |file| file.write_all(list.as_bytes()));
        }
    }
}

/// All that a slot holds, by the keys of [`Items`].
fn wanted(manifest: &Manifest, height: usize) -> BTreeMap<String, Wanted<'_>> {
    let key = |place: &Path| -> String {
        layout::lowered(place, height).iter().map(|it| format!("/{}", it.display())).collect()
    };
    let marker = Path::new(APP_DIR).join(CARGO_MARKER);
    let mut all = BTreeMap::from([(key(&marker), Wanted::Marker)]);
    all.extend(manifest.files.iter().map(|(place, it)| (key(place), Wanted::File(place, it))));
    all.extend(manifest.links.iter().map(|(place, target)| (key(place), Wanted::Link(target))));
    all.extend(manifest.folders.iter().map(|place| (key(place), Wanted::Folder(FOLDER_MODE))));
    for mut key in all.keys().cloned().collect::<Vec<_>>() {
        while let Some(slash) = key.rfind('/') {
            key.truncate(slash);
            if all.insert(key.clone(), Wanted::Folder(FOLDER_MODE)).is_some() {
                break;
            }
        }
    }
    for (place, mode) in manifest.folder_modes.iter().filter(|it| layout::height(it.0) <= height) {
        if let Some(Wanted::Folder(usual)) = all.get_mut(&key(place)) {
            *usual = *mode;
        }
    }
    all
}

fn make(wanted: &Wanted, path: &Path, frozen: &Path) -> Result<()> {
    let made = match wanted {
        Wanted::Marker => File::create_new(path).map(drop),
        Wanted::Link(target) => symlink(target, path),
        Wanted::Folder(_) => fs::create_dir(path),
        Wanted::File(place, entry) => {
            let from = frozen.join(place);
            let found = from.metadata().ok().filter(|found| found.len() == entry.size);
            let found =
                found.ok_or_else(|| PathProblem::Altered.at("the pair for this run", &from))?;
            copy(&from, path)
                // An older time, so that a write shows however coarse the file system's clock is.
                .and_then(|()| set_time(path, found.modified()? - COARSE_TICK))
                .and_then(|()| metadata::set_mode(path, entry.mode()))
        }
    };
    Ok(made.could_not("create", path)?)
}

/// Either way shares the blocks where the file system can.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !cfg!(target_os = "linux") {
        return fs::copy(from, to).map(drop);
    }
    let mut file = File::create_new(to)?;
    metadata::set_mode(to, 0o600)?;
    io::copy(&mut File::open(from)?, &mut file)?;
    metadata::close_for_exec(file, to)
}

/// A file's has its change time, which a test cannot put back. A folder's times move with its
/// entries, which are looked at one by one.
fn stamp(path: &Path, found: &Metadata) -> String {
    if found.is_dir() {
        return format!("folder {}", metadata::owner(found));
    }
    let (number, modified, changed) = metadata::number_and_times(path, found);
    format!("{number} {modified} {changed} {} {}", found.len(), metadata::mode(found))
}
