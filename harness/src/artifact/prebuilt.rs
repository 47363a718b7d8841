//! Plans the freeze of an app that was built elsewhere. No program is started.
//!
//! Without the app's sources, the layout says which files are the app's. Beside `.cargo-lock`, they
//! are all those that the compiler did not write. For `usr/bin/<app>`, they are `usr/lib/<App>`,
//! and all of `usr/bin` if `usr/lib` has no other folder.

use std::fs;
use std::path::{Path, PathBuf};

use super::digest::Digests;
use super::error::PathProblem;
use super::freeze::Plan;
use super::layout::{self, APP_DIR, CARGO_MARKER, Layout};
use super::manifest::Manifest;
use super::overrides::check_program;
use super::process::say;
use super::recipe::Recipe;
use super::resources::{self, Files};
use super::tauri::Tauri;
use super::{ArtifactError, Result, bundle, export, libraries, pair};
use crate::config::Config;
use crate::config::system::System;
use crate::config::vars::Setting;
use crate::error::IoContext;

/// For the app that `NATIVE_E2E_APP` names.
pub(super) fn plan(
    config: &Config,
    recipe: &Recipe,
    given: &Setting<PathBuf>,
    digests: &mut Digests,
) -> Result<Plan> {
    // Tauri too looks for resources from where a link leads.
    let app =
        dunce::canonicalize(bundle::executable(&given.value)?).could_not("find", &given.value)?;
    let bundle = bundle::around(&app);
    let wrong_variant = || ArtifactError::WrongVariant {
        variable: given.variable.clone(),
        path: given.value.clone(),
        variant: recipe.variant.clone(),
    };
    if let Some(top) = export_around(bundle.unwrap_or(&app))? {
        let holds_variant = |dir: &Path| -> Result<bool> {
            Ok(Manifest::is_in(dir) && Manifest::read(dir)?.variant == recipe.variant)
        };
        for dir in [export::variant_dir(top, recipe.variant.as_deref()), top.to_owned()] {
            if holds_variant(&dir)? {
                return plan_stored(config, recipe, &given.variable, &dir, digests);
            }
        }
        return Err(wrong_variant());
    }
    // Nothing in an executable says which variant it is.
    if recipe.variant.is_some() {
        return Err(wrong_variant());
    }

    let tauri = recipe.tauri(config)?;
    let cli = cli_name(config);
    let mut plan = if let Some(bundle) = bundle {
        bundle::plan(bundle, &app, digests)?
    } else {
        let files = match recipe.is_packaged {
            true => packaged_with(&app)?,
            false => beside(System::HOST, &app, tauri.as_ref(), cli.as_deref())?,
        };
        let mut plan = Plan::new(&app, pair::file_name(&app).as_ref(), files, digests)?;
        bundle::add_frameworks(&mut plan, System::HOST, &app, tauri.as_ref(), digests)?;
        plan
    };
    plan.manifest.dev_url = tauri.as_ref().and_then(Tauri::dev_url);
    plan.manifest.app_directories =
        tauri.as_ref().and_then(|tauri| tauri.app.app_directories_override.clone());
    plan.manifest.identifier = tauri.and_then(|tauri| tauri.identifier);
    add_cli(&mut plan, config, recipe, recipe.stage.is_some(), digests)?;
    libraries::add(&mut plan, digests)?;
    Ok(plan)
}

/// For a pair that we froze or exported in `dir`.
pub(super) fn plan_stored(
    config: &Config,
    recipe: &Recipe,
    variable: &str,
    dir: &Path,
    digests: &mut Digests,
) -> Result<Plan> {
    let mut plan = Plan::stored(dir, variable, digests)?;
    for program in plan.manifest.programs() {
        check_program(&format!("the pair for {variable}"), &dir.join(program))?;
    }
    if plan.manifest.cli.is_none() || config.vars.cli.is_some() {
        let was_paired = plan.manifest.cli.as_ref().is_some_and(|cli| cli.starts_with(APP_DIR));
        add_cli(&mut plan, config, recipe, was_paired, digests)?;
        if let Some(cli) = plan.manifest.cli.clone().filter(|cli| !cli.starts_with(APP_DIR)) {
            libraries::add_for(&mut plan, &[cli], digests)?;
        }
    }
    Ok(plan)
}

/// The export that `path` is, or is the app of.
fn export_around(path: &Path) -> Result<Option<&Path>> {
    if path.is_dir() && !bundle::is_bundle(path) {
        return Ok(Some(path));
    }
    let depth = Path::new(APP_DIR).iter().count() + 1;
    let Some(dir) = path.ancestors().nth(depth) else { return Ok(None) };
    if Manifest::is_in(dir) {
        return Ok(dir.join(Manifest::read(dir)?.app).starts_with(path).then_some(dir));
    }
    // Cargo's output for a profile called `app` has this path too, but never lacks `deps`.
    if path.parent() == Some(&dir.join(APP_DIR)) && !path.with_file_name("deps").is_dir() {
        let problem = "it has no manifest, so its freeze or its copying was interrupted".to_owned();
        return Err(ArtifactError::BadManifest { path: dir.to_owned(), problem });
    }
    Ok(None)
}

fn cli_name(config: &Config) -> Option<String> {
    let given = config.vars.cli.as_ref().map(|given| pair::file_name(&given.value));
    given.or_else(|| Some(pair::name(System::HOST, config.file.cli.as_ref()?)))
}

fn add_cli(
    plan: &mut Plan,
    config: &Config,
    recipe: &Recipe,
    must_be_packaged: bool,
    digests: &mut Digests,
) -> Result<()> {
    let Some(name) = cli_name(config) else { return Ok(()) };
    let packaged = match plan.manifest.cli.take().filter(|cli| cli.starts_with(APP_DIR)) {
        None => pair::packaged(plan, &name, recipe.stage.as_deref())?,
        recorded => recorded,
    };
    if packaged.is_none() && (must_be_packaged || config.vars.cli.is_none()) {
        let fix = if must_be_packaged {
            "`[cli] stage` says that it should: name an app that has its resources with it"
                .to_owned()
        } else {
            format!("name a prebuilt CLI in {}", config.vars.name("NATIVE_E2E_CLI"))
        };
        let app = plan.sources[&plan.manifest.app].path.clone();
        return Err(ArtifactError::CliNotPackaged { app, name, fix });
    }
    match &config.vars.cli {
        Some(given) => {
            pair::attach(plan, packaged, &name, &given.variable, digests.hash(&given.value)?)
        }
        None => {
            plan.manifest.cli = packaged;
            Ok(())
        }
    }
}

pub(super) fn layout_of(system: System, app: &Path) -> Layout {
    let dir = app.parent().unwrap_or(app);
    layout::of(system, dir, dir.join(CARGO_MARKER).exists())
}

/// A Chromium shell's whole folder. A launcher in a folder such as `/usr/bin` has none of its own.
pub(super) fn packaged_with(app: &Path) -> Result<Files> {
    let dir = app.parent().unwrap_or(app);
    let marks = ["resources.pak", "resources/app.asar", "resources/app"];
    match marks.iter().any(|mark| dir.join(mark).exists()) {
        true => resources::tree(dir, ""),
        false => Ok(Files::new()),
    }
}

/// The resources and sidecars that lie around `app`.
pub(super) fn beside(
    system: System,
    app: &Path,
    tauri: Option<&Tauri>,
    cli: Option<&str>,
) -> Result<Files> {
    let dir = app.parent().unwrap_or(app);
    // The folder of nothing but resources, and whether the app has its own folder to itself.
    let (resource_dir, is_private) = match layout_of(system, app) {
        Layout::Beside => (None, false),
        Layout::Prefix(lib) => product_dir(&lib, app, tauri),
    };

    let mut files = match &resource_dir {
        Some(resources) => resources::tree(resources, "")?,
        None => loose_resources(system, dir, tauri)?,
    };
    let sidecars: Vec<PathBuf> = match tauri {
        Some(tauri) => resources::sidecar_names(tauri, system).map(|(_, name)| name).collect(),
        None if is_private => names(dir).into_iter().map(PathBuf::from).collect(),
        None => Vec::new(),
    };
    for name in sidecars.into_iter().chain(layout::libraries(system).iter().map(PathBuf::from)) {
        files.extend(resources::tree(dir, name)?);
    }

    // Declared or not, these are what the app would find.
    let root = resource_dir.as_deref().unwrap_or(dir);
    for place in cli.into_iter().flat_map(layout::cli_places) {
        let copy = root.join(&place);
        match copy.symlink_metadata() {
            Ok(found) if found.is_file() => drop(files.insert(place, copy)),
            Ok(_) => return Err(PathProblem::NotRegular.at(pair::PACKAGED, copy)),
            Err(_) => {}
        }
    }
    Ok(files)
}

/// The app's folder in `lib`, and whether the tree holds this app alone.
fn product_dir(lib: &Path, app: &Path, tauri: Option<&Tauri>) -> (Option<PathBuf>, bool) {
    let mut folders = names(lib);
    folders.retain(|name| lib.join(name).is_dir());
    let product = tauri.and_then(|tauri| tauri.product_name.as_ref());
    // One folder in some `lib` proves little: `~/.local/lib` often has only Python's.
    let is_package = folders.len() == 1 && lib.ends_with("usr/lib");
    let found = (folders.iter().find(|name| Some(*name) == product))
        .or_else(|| folders.iter().find(|name| layout::same_product(name, &pair::file_name(app))))
        .or(folders.first().filter(|_| is_package));
    (found.map(|name| lib.join(name)), is_package)
}

/// Picks an app's resources out of a folder that holds other things too.
fn loose_resources(system: System, dir: &Path, tauri: Option<&Tauri>) -> Result<Files> {
    let is_cargo_output = dir.join(CARGO_MARKER).exists();
    let is_compilers = |name: &str| {
        is_cargo_output && layout::is_compiler_output(name, |other| dir.join(other).is_file())
    };
    if let Some(tauri) = tauri {
        let (mut files, absent) = resources::from_output(tauri, dir)?;
        for pattern in absent {
            say(format_args!("the declared resource `{pattern}` is not in {}", dir.display()));
        }
        // A wide glob matches the compiler's files too. What the sources have is the app's.
        files.retain(|place, _| {
            let top = place.iter().next().unwrap_or_default();
            !is_compilers(&top.to_string_lossy()) || tauri.dir.join(place).exists()
        });
        return Ok(files);
    }
    let is_usual = |name: &str| system == System::Windows && ["_up_", "resources"].contains(&name);
    let mut files = Files::new();
    for name in names(dir) {
        if is_usual(&name) || is_cargo_output && !is_compilers(&name) {
            files.extend(resources::tree(dir, name)?);
        }
    }
    Ok(files)
}

fn names(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
