//! Takes along the shared libraries that programs find by a path from their own folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::digest::Digests;
use super::freeze::Plan;
use super::layout::{self, APP_DIR, CARGO_MARKER, UP};
use super::{Result, bundle, imports, pair};
use crate::error::IoContext;

/// Adds the libraries of all the plan's programs and libraries. Returns the symbolic links that led
/// to them, which the plan holds only as text.
pub(super) fn add(plan: &mut Plan, digests: &mut Digests) -> Result<Vec<PathBuf>> {
    let others = plan.manifest.files.iter().filter(|(place, entry)| {
        let name = pair::file_name(place);
        cfg!(unix) && entry.executable
            || ["so", "dylib", "dll", "node", "exe"].iter().any(|it| has_extension(&name, it))
    });
    // The app first, so that it has its way where two programs want one place.
    let places = plan.manifest.programs().chain(others.map(|(place, _)| place));
    add_for(plan, &places.cloned().collect::<Vec<_>>(), digests)
}

pub(super) fn add_for(
    plan: &mut Plan,
    places: &[PathBuf],
    digests: &mut Digests,
) -> Result<Vec<PathBuf>> {
    let (read, listed, taken, links) = Default::default();
    let mut search = Search { plan, digests, read, listed, taken, links };
    for place in places {
        let origins = search.origins(place)?;
        search.follow(place, &origins, &origins, &[])?;
    }
    Ok(search.links)
}

/// A path in the frozen folder, and the one that it stands for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Mirror {
    place: PathBuf,
    source: PathBuf,
}

struct Search<'a> {
    plan: &'a mut Plan,
    digests: &'a mut Digests,
    /// The places whose imports have been followed.
    read: BTreeSet<PathBuf>,
    /// The folders whose libraries have all been taken.
    listed: BTreeSet<Mirror>,
    /// The place of each library, by its frozen folder and its real path.
    taken: BTreeMap<(PathBuf, PathBuf), PathBuf>,
    links: Vec<PathBuf>,
}

impl Search<'_> {
    /// The folders that the file runs from when it is not frozen. A sidecar or a resource is frozen
    /// from the sources, but a build also puts it beside the app.
    fn origins(&self, place: &Path) -> Result<Vec<Mirror>> {
        let folder_of = |place: &Path| -> Result<PathBuf> {
            let path = &self.plan.sources[place].path;
            Ok(parent(&dunce::canonicalize(path).could_not("find", path)?))
        };
        let (app, folder) = (&self.plan.manifest.app, parent(place));
        let mut sources = vec![folder_of(place)?];
        if let Ok(below) = folder.strip_prefix(parent(app)) {
            sources.push(folder_of(app)?.join(below));
        }
        sources.dedup();
        Ok(sources.into_iter().map(|source| Mirror { place: folder.clone(), source }).collect())
    }

    /// Takes what the file at `place` can load. It lies in `origins`, and its program in `program`.
    /// The run paths of those that load it are `inherited`.
    fn follow(
        &mut self,
        place: &Path,
        origins: &[Mirror],
        program: &[Mirror],
        inherited: &[Mirror],
    ) -> Result<()> {
        let source = self.plan.sources.get(place).filter(|_| self.read.insert(place.to_owned()));
        let Some(imports) = source.and_then(|it| imports::read(&it.path)) else { return Ok(()) };
        let mut own = Vec::new();
        for path in &imports.run_paths {
            own.extend(self.expand(path, origins, program));
        }
        own.retain(|folder| !is_the_systems(&folder.source));
        let mut folders = own.clone();
        folders.extend(inherited.iter().filter(|it| !own.contains(it)).cloned());

        let mut found = Vec::new();
        for name in &imports.needed {
            let searched = name.strip_prefix("@rpath/").or((!name.contains('/')).then_some(name));
            let candidates = match searched {
                Some(name) => folders.iter().filter_map(|it| self.join(it, name)).collect(),
                None => self.expand(name, origins, program),
            };
            found.extend(candidates.into_iter().find(|it| it.source.is_file()));
        }
        // No header names those that are loaded later, as by `dlopen`.
        for folder in own.into_iter().filter(|folder| self.listed.insert(folder.clone())) {
            found.extend(libraries_in(&folder.source, imports.extension).into_iter().map(|name| {
                Mirror { place: folder.place.join(&name), source: folder.source.join(name) }
            }));
        }
        for library in found {
            let place = self.take(&library)?;
            let origin = Mirror { place: parent(&library.place), source: parent(&library.source) };
            self.follow(&place, &[origin], program, &folders)?;
        }
        Ok(())
    }

    /// What a path leads to, if it starts at the folder of its file or of the program.
    fn expand(&mut self, path: &str, origins: &[Mirror], program: &[Mirror]) -> Vec<Mirror> {
        let (start, rest) = path.split_once('/').unwrap_or((path, ""));
        let starts = match start {
            "$ORIGIN" | "${ORIGIN}" | "@loader_path" => origins,
            "@executable_path" => program,
            _ => &[],
        };
        // Each distribution has its own value for `$LIB`.
        let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
        let mut spellings = ["lib", "lib64", &multiarch]
            .map(|lib| rest.replace("${LIB}", lib).replace("$LIB", lib))
            .to_vec();
        spellings.dedup();
        let ways = starts.iter().flat_map(|start| spellings.iter().map(move |rest| (start, rest)));
        ways.filter_map(|(start, rest)| self.join(start, rest)).collect()
    }

    /// `None` if there is nothing at the source.
    fn join(&mut self, start: &Mirror, path: &str) -> Option<Mirror> {
        let path = Path::new(path.trim_start_matches('/'));
        let source = Some(start.source.join(path)).filter(|it| it.exists())?;
        let (mut place, mut has_descended) = (start.place.clone(), false);
        for part in path.components() {
            match part {
                Component::Normal(name) => {
                    place.push(name);
                    has_descended = true;
                }
                Component::ParentDir if place.iter().all(|it| it == UP) => place.push(UP),
                Component::ParentDir => {
                    // `a/../b` leads nowhere without `a`.
                    if has_descended && !self.is_behind_a_link(&place) {
                        self.plan.manifest.folders.insert(place.clone());
                    }
                    place.pop();
                }
                _ => {}
            }
        }
        // A library keeps the name that it is asked for by, which may be a link's.
        let source = match source.file_name().filter(|_| source.is_file()) {
            Some(name) => dunce::canonicalize(parent(&source)).ok()?.join(name),
            None => dunce::canonicalize(source).ok()?,
        };
        Some(Mirror { place, source })
    }

    fn is_behind_a_link(&self, place: &Path) -> bool {
        place.ancestors().any(|it| self.plan.manifest.links.contains_key(it))
    }

    /// Whether the plan keeps what it has at `place`. Outside the app's own tree, what an earlier
    /// search took was for a CLI that has been replaced.
    fn is_settled(&self, place: &Path) -> bool {
        let has = self.plan.sources.contains_key(place) || self.is_behind_a_link(place);
        has && (place.starts_with(parent(APP_DIR.as_ref())) || self.read.contains(place))
    }

    /// Returns the place of the library's bytes.
    fn take(&mut self, library: &Mirror) -> Result<PathBuf> {
        let Mirror { place, source } = library;
        if self.is_settled(place) {
            return Ok(place.clone());
        }
        let is_a_framework = |it: &Path| it.extension().is_some_and(|it| it == "framework");
        let mut around = place.ancestors().zip(source.ancestors());
        if let Some((into, top)) = around.find(|it| is_a_framework(it.0) && is_a_framework(it.1)) {
            bundle::add_whole(self.plan, top, &parent(into), self.digests)?;
            return Ok(place.clone());
        }

        // All names of one library stay one file, or the loader would load it once for each.
        let real = dunce::canonicalize(source).could_not("find", source)?;
        let key = (parent(place), real.clone());
        let file = match self.taken.get(&key) {
            Some(file) => file.clone(),
            None => {
                let by_its_name = place.with_file_name(real.file_name().unwrap_or_default());
                let is_beside = cfg!(unix) && real.parent() == source.parent();
                let file = if is_beside { by_its_name } else { place.clone() };
                if !self.is_settled(&file) {
                    self.plan.manifest.links.remove(&file);
                    self.plan.add(file.clone(), self.digests.hash_to_freeze(&real)?);
                }
                // Windows lets few people make links.
                self.taken.extend(cfg!(unix).then(|| (key, file.clone())));
                file
            }
        };
        if file != *place {
            self.plan.manifest.files.remove(place);
            self.plan.sources.remove(place);
            self.plan.manifest.links.insert(place.clone(), pair::file_name(&file).into());
        }
        self.read.extend((file != *place).then(|| place.clone()));
        self.links.extend((real != *source).then(|| source.clone()));
        Ok(file)
    }
}

/// The libraries in `folder`, without those that Cargo made: these are large, and are for other
/// programs unless a header names them.
fn libraries_in(folder: &Path, extension: &str) -> BTreeSet<String> {
    let is_cargos = |folder: &Path| folder.join(CARGO_MARKER).exists();
    if (folder.ends_with("deps") || folder.ends_with("examples")) && is_cargos(&parent(folder)) {
        return BTreeSet::new();
    }
    let is_cargos = is_cargos(folder);
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names
        .filter(|name| has_extension(name, extension) && folder.join(name).is_file())
        .filter(|name| {
            !is_cargos || !layout::is_compiler_output(name, |it| folder.join(it).exists())
        })
        .collect()
}

/// Also with a version after it, as in `libz.so.1.3`.
fn has_extension(name: &str, extension: &str) -> bool {
    let bare = name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    bare.rsplit_once('.').is_some_and(|(_, it)| it.eq_ignore_ascii_case(extension))
}

/// Whether the loader looks in this folder anyway, as in `$ORIGIN/../lib` from `/usr/bin`.
fn is_the_systems(folder: &Path) -> bool {
    let is_multiarch = pair::file_name(folder).contains("-linux-");
    let folder = if is_multiarch { parent(folder) } else { folder.to_owned() };
    ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].iter().any(|it| folder == Path::new(it))
}

fn parent(path: &Path) -> PathBuf {
    path.parent().unwrap_or(path).to_owned()
}
