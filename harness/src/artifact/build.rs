//! One build from start to end: the steps before it, the CLI, the app, and the plan to freeze.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package};

use super::cargo::{self, Cargo, Host, Trace};
use super::confine::{self, Change};
use super::digest::{Digests, Hashed};
use super::error::{PathProblem, describe};
use super::fingerprint::{Made, Recorder};
use super::freeze::{self, Access, Plan};
use super::frontend::{self, Snapshot};
use super::layout::{self, Layout};
use super::overrides::check_program;
use super::process::{self, Shell, say};
use super::recipe::Recipe;
use super::resources::{self, Files};
use super::tauri::{self, Hook, Tauri};
use super::{
    ArtifactError, Result, bundle, discover, environment, libraries, pair, prebuilt, record,
};
use crate::config::Config;
use crate::config::file::{self, Build, Cli};
use crate::config::spelling::nearest;
use crate::config::system::System;
use crate::error::IoContext;
use crate::run::Run;
use crate::run::lock::Lock;
use crate::sandbox::isolation::Confinement;

/// An app that is ready to be frozen.
pub(super) struct Built {
    pub plan: Plan,
    pub made: Made,
    /// Until it is frozen, no other build of ours may replace it.
    pub lock: Option<Lock>,
}

/// What is built, as in "src-tauri, variant `mock`".
pub(super) fn title(config: &Config, recipe: &Recipe) -> String {
    let what = recipe.app_dir().filter(|_| !recipe.is_packaged).unwrap_or(&config.dir);
    let what =
        what.strip_prefix(&config.root).ok().filter(|it| *it != Path::new("")).unwrap_or(what);
    let variant = recipe.variant.as_ref().map(|_| format!(", {}", describe(&recipe.variant)));
    format!("{}{}", what.display(), variant.unwrap_or_default())
}

/// There is a `recorder` unless the recipe builds nothing.
pub(super) fn build(
    config: &Config,
    run: &Run,
    recipe: &Recipe,
    mut recorder: Option<&mut Recorder>,
    digests: &mut Digests,
) -> Result<Built> {
    let mut env = environment::for_build(config, run.target_dir(), recipe);
    if recipe.build.tauri_config.is_some()
        && let Some(patch) = tauri::patch(&config.vars, &recipe.build)?
    {
        env.insert(tauri::PATCH_VARIABLE.into(), patch.to_string().into());
    }
    let shell = Shell::new(env, run.dir.join(format!("build-{}.log", record::key(recipe)?)))?;
    let mut job = Job { config, recipe, shell };

    let workspace = recipe.app_dir().map(|dir| job.cargo()?.metadata(dir)).transpose()?;
    // The caller's lock covers the tests' target directory. Tests with another one may build this
    // same app, and replace its output before we have frozen it.
    let lock_path = |it: &Metadata| it.target_directory.join("native-e2e/locks/app-output");
    let lock =
        workspace.as_ref().map(|it| process::lock_aloud(lock_path(it).as_ref())).transpose()?;

    if let Some(recorder) = &mut recorder {
        let tauri = recipe.tauri(config)?;
        let package = job.package(workspace.as_ref()).zip(workspace.as_ref());
        let mark = package
            .map(|(it, all)| all.target_directory.join("native-e2e/built-from").join(&*it.name));
        recorder
            .begin(tauri.as_ref().map(Tauri::frontend).unwrap_or_default(), mark.map(Into::into))?;
        let steps = job.steps(tauri.as_ref());
        if !steps.is_empty() && !recorder.hook(|| job.before(&steps, tauri.as_ref(), digests))? {
            let titles: Vec<_> = steps.iter().map(|step| format!("`{}`", step.title)).collect();
            say(format_args!("skipping {}, which reads no Rust", titles.join(" and ")));
        }
    }
    // Again, since a step may have written it.
    let tauri = recipe.tauri(config)?;
    let change = job.confine(tauri.as_ref())?;
    if let Some(dir) = recipe.app_dir().filter(|_| !recipe.is_packaged) {
        tauri::make_platform_file_count(dir, System::HOST, &mut job.shell.env);
    }

    let frontend = tauri.as_ref().map(Tauri::frontend).unwrap_or_default();
    let mut compile = || -> Result<_> {
        let mut trace = Trace::default();
        let cli = job.cli(workspace.as_ref(), &mut trace, digests)?;
        let app = job.app(workspace.as_ref(), tauri.as_ref(), &mut trace)?;
        Ok((cli, app, trace))
    };
    let (mut cli, mut app, mut trace) = compile()?;
    let target_dir = workspace.as_ref().map(|it| it.target_directory.as_std_path());
    let backdated = recorder.map(|it| it.correct_new_packages(&trace, target_dir)).transpose()?;
    if let Some(file) = frontend::expire_if_incomplete(&app, &frontend)?.or(backdated.flatten()) {
        say(format_args!(
            "building again, for {}, which Cargo did not notice",
            pair::file_name(&file)
        ));
        (cli, app, trace) = compile()?;
    }

    let mut plan = job.plan(&app, tauri, digests)?;
    // A file that is replaced after this look no longer has the hash in the plan, and is not frozen.
    plan.manifest.confinement = match &change {
        Ok(change) => change.look_in(&app)?,
        Err(why_not) => why_not.clone(),
    };
    if let (Ok(change), Confinement::Holds) = (&change, &plan.manifest.confinement)
        && let Some(moved) = change.patch["app"].get("appDirectoriesOverride")
    {
        plan.manifest.app_directories = Some(moved.clone());
    }
    if let Some((name, cli)) = cli {
        let packaged = pair::packaged(&plan, &name, recipe.stage.as_deref())?;
        pair::attach(&mut plan, packaged, &name, "`[cli] package`", cli)?;
    }
    let has_its_folder =
        recipe.is_packaged && plan.sources.len() > plan.manifest.programs().count();
    let links = libraries::add(&mut plan, digests)?;
    let programs: Vec<_> = plan.manifest.programs().collect();
    let resources = plan.sources.iter().filter(|(place, _)| !programs.contains(place));
    let resources = resources.map(|(_, source)| source.path.clone()).chain(links).collect();
    let whole = bundle::around(&app).or(app.parent().filter(|_| has_its_folder));
    let made = Made {
        artifact: recipe.build.artifact.as_ref().map(|_| whole.unwrap_or(&app).to_owned()),
        target_dir: workspace.map(|it| it.target_directory.into()),
        trace,
        resources,
    };
    Ok(Built { plan, made, lock })
}

/// One of the project's own commands.
struct Step<'a> {
    title: String,
    words: Vec<&'a str>,
    dir: PathBuf,
}

struct Job<'a> {
    config: &'a Config,
    recipe: &'a Recipe,
    shell: Shell,
}

impl Job<'_> {
    fn configured_cli(&self) -> Option<&Cli> {
        self.config.file.cli.as_ref().filter(|_| self.recipe.cli.is_some())
    }

    fn cargo(&self) -> Result<Cargo<'_>> {
        Cargo::find(&self.shell, &self.config.vars)
    }

    fn target(&self, tauri: &Tauri) -> Result<Host> {
        let mut host = self.cargo()?.host(&tauri.dir)?;
        if let Some(triple) = self.shell.env.get(OsStr::new("CARGO_BUILD_TARGET")) {
            host.triple = triple.to_string_lossy().into_owned();
        }
        Ok(host)
    }

    /// Has the steps from here on build an app that keeps to its test's home.
    fn confine(&mut self, tauri: Option<&Tauri>) -> Result<Result<Change, Confinement>> {
        let Some(tauri) = tauri.filter(|_| !self.recipe.own_data_store) else {
            return Ok(Err(Confinement::Untried));
        };
        let change =
            confine::change(System::HOST, tauri, || self.cargo()?.tauri_version(&tauri.dir))?;
        if let Ok(change) = &change {
            let theirs = tauri::patch(&self.config.vars, &self.recipe.build)?;
            let both = tauri::followed_by(theirs, &change.patch);
            self.shell.env.insert(tauri::PATCH_VARIABLE.into(), both.to_string().into());
        }
        Ok(change)
    }

    /// `[build] before`, or else Tauri's hook.
    fn steps<'s>(&'s self, tauri: Option<&'s Tauri>) -> Vec<Step<'s>> {
        let Some(before) = &self.recipe.build.before else {
            let hook = tauri.and_then(|tauri| self.hook(tauri));
            let step = |(script, dir): (&'s str, _)| Step {
                title: script.into(),
                words: System::HOST.shell(script),
                dir,
            };
            return hook.map(step).into_iter().collect();
        };
        let step = |step: &'s file::Step| {
            let words: Vec<_> = step.run.0.iter().map(String::as_str).collect();
            Step { title: words.join(" "), words, dir: step.cwd.clone().unwrap_or_default() }
        };
        before.iter().map(step).collect()
    }

    fn before(&self, steps: &[Step], tauri: Option<&Tauri>, digests: &mut Digests) -> Result<()> {
        let is_debug = self.recipe.build.profile.as_deref().is_none_or(|it| it == "dev");
        let target = tauri.map(|tauri| self.target(tauri)).transpose()?;
        let env = target.map(|it| environment::for_hooks(&it.triple, &it.os_version, is_debug));
        let mut env = env.unwrap_or_default();
        env.retain(|(name, _)| self.recipe.build.env.keys().all(|set| set.0 != *name));

        let frontend = tauri.map(Tauri::frontend).unwrap_or_default();
        let snapshot = Snapshot::take(&frontend, digests);
        for Step { title, words, dir } in steps {
            if !dir.is_dir() {
                return Err(PathProblem::NotDirectory.at(&format!("the `cwd` of `{title}`"), dir));
            }
            self.shell.step(title, words, dir, &env)?;
        }
        snapshot.correct_times(digests)
    }

    /// `beforeBuildCommand`, and the folder to run it in.
    fn hook<'t>(&self, tauri: &'t Tauri) -> Option<(&'t str, PathBuf)> {
        let (script, cwd) = match tauri.build.before_build_command.as_ref()? {
            Hook::Script(script) => (script, None),
            Hook::Placed { script, cwd } => (script, cwd.as_ref()),
        };
        let root = &self.config.root;
        let dir = (cwd.map(|cwd| tauri.dir.join(cwd)))
            .or_else(|| Some(root.join(self.shell.env.get(OsStr::new("TAURI_FRONTEND_PATH"))?)))
            .unwrap_or_else(|| discover::frontend_dir(&tauri.dir, root));
        (!script.is_empty()).then_some((script, dir))
    }

    /// Builds and stages the CLI. Returns its name and its file.
    fn cli(
        &self,
        app: Option<&Metadata>,
        trace: &mut Trace,
        digests: &mut Digests,
    ) -> Result<Option<(String, Hashed)>> {
        let Some(cli) = self.configured_cli() else { return Ok(None) };
        let cargo = self.cargo()?;
        let mut packages = app.map(|app| app.packages.clone()).unwrap_or_default();
        if packages.iter().all(|package| *package.name != cli.package) {
            packages.extend(cargo.metadata(&self.config.dir)?.packages);
        }
        let Some(package) = packages.iter().find(|package| *package.name == cli.package) else {
            let nearest = nearest(&cli.package, packages.iter().map(|it| it.name.as_str()));
            let (package, nearest) = (cli.package.clone(), nearest.map(str::to_owned));
            return Err(ArtifactError::UnknownPackage { package, nearest });
        };
        let built = cargo.build(package, self.recipe.build.profile.as_deref(), &[], trace)?;
        trace.files.extend(cargo::inputs_of(&built));
        let built = digests.hash(&built)?;
        let Some(stage) = &self.recipe.stage else {
            return Ok(Some((pair::file_name(&built.path), built)));
        };

        let stage = stage.with_file_name(System::HOST.executable(&pair::file_name(stage)));
        if stage.is_dir() {
            return Err(PathProblem::Directory.at("`[cli] stage`", stage));
        }
        // Tauri watches its resources, so a needless write would compile the app again.
        if !freeze::is_in_place(&stage, &built.sha256, true, digests) {
            freeze::copy(&built, &stage, true, Access::Writable, digests)?;
            digests.remember(&stage, &built.sha256);
        }
        // The staged copy from here on: Tauri puts a sidecar where Cargo's output was.
        Ok(Some((pair::name(System::HOST, cli), digests.hash(&stage)?)))
    }

    fn package<'w>(&self, workspace: Option<&'w Metadata>) -> Option<&'w Package> {
        let is_the_app =
            |it: &&Package| dunce::canonicalize(&it.manifest_path).ok() == self.recipe.manifest;
        workspace?.packages.iter().find(is_the_app)
    }

    /// Builds the app. Returns its executable.
    fn app(
        &self,
        workspace: Option<&Metadata>,
        tauri: Option<&Tauri>,
        trace: &mut Trace,
    ) -> Result<PathBuf> {
        let Recipe { build, manifest, command_dir, .. } = self.recipe;
        if let (Some(command), Some(dir)) = (&build.command, command_dir) {
            self.shell.step(&command.0.join(" "), &command.0, dir, &[])?;
            // Its Cargo tells us nothing, and its list of inputs leaves manifests out.
            let all = workspace.iter().flat_map(|it| &it.packages).flat_map(|it| &it.dependencies);
            trace.packages.extend(all.filter_map(|it| Some((it.path.clone()?.into(), false))));
        }
        let app = if let Some(artifact) = &build.artifact {
            let artifact = &bundle::executable(artifact)?;
            check_program("`artifact`", artifact)?;
            dunce::canonicalize(artifact).could_not("find", artifact)?
        } else {
            let Some(package) = self.package(workspace) else {
                let manifest = manifest.clone().unwrap_or_default();
                return Err(ArtifactError::NoBinary { manifest, binaries: Vec::new() });
            };
            let features = features(package, build, tauri);
            self.cargo()?.build(package, build.profile.as_deref(), &features, trace)?
        };
        trace.files.extend(cargo::inputs_of(&app));
        Ok(app)
    }

    fn plan(&self, app: &Path, tauri: Option<Tauri>, digests: &mut Digests) -> Result<Plan> {
        let mut plan = match bundle::around(app) {
            Some(bundle) => bundle::plan(bundle, app, digests)?,
            None => self.plan_loose_files(app, tauri.as_ref(), digests)?,
        };
        // Also after our own Cargo command: a waiting `tauri dev` may have replaced its output.
        plan.manifest.dev_url = tauri.as_ref().and_then(Tauri::dev_url);
        let Tauri { identifier, app: keys, .. } = tauri.unwrap_or_default();
        plan.manifest.identifier = identifier;
        plan.manifest.app_directories = keys.app_directories_override;
        plan.manifest.variant = self.recipe.variant.clone();
        Ok(plan)
    }

    fn plan_loose_files(
        &self,
        app: &Path,
        tauri: Option<&Tauri>,
        digests: &mut Digests,
    ) -> Result<Plan> {
        let system = System::HOST;
        let files = match tauri {
            _ if self.recipe.is_packaged => prebuilt::packaged_with(app)?,
            Some(tauri) if prebuilt::layout_of(system, app) == Layout::Beside => {
                let mut files = resources::from_sources(tauri)?;
                files.extend(self.sidecars(app, tauri)?);
                for library in layout::libraries(system) {
                    files.extend(resources::tree(app.parent().unwrap_or(app), library)?);
                }
                files
            }
            _ => {
                let cli = self.configured_cli().map(|cli| pair::name(system, cli));
                prebuilt::beside(system, app, tauri, cli.as_deref())?
            }
        };
        // The Tauri CLI renames the executable so.
        let name = tauri.and_then(|it| Some(system.executable(it.main_binary_name.as_ref()?)));
        let name = pair::file_name(name.as_ref().map_or(app, Path::new));
        let mut plan = Plan::new(app, name.as_ref(), files, digests)?;
        bundle::add_frameworks(&mut plan, system, app, tauri, digests)?;
        Ok(plan)
    }

    fn sidecars(&self, app: &Path, tauri: &Tauri) -> Result<Files> {
        if resources::sidecar_names(tauri, System::HOST).next().is_none() {
            return Ok(Files::new());
        }
        // With `build.target` in Cargo's settings, the output lies in `<triple>/<profile>/`.
        let configured = app.ancestors().nth(2).map(pair::file_name).unwrap_or_default();
        resources::sidecars(tauri, System::HOST, &[&configured, &self.target(tauri)?.triple])
    }
}

/// Ours, Tauri's own, and always the one without which the app would load its dev server.
fn features(package: &Package, build: &Build, tauri: Option<&Tauri>) -> Vec<String> {
    let tauris = tauri.and_then(|tauri| tauri.build.features.as_ref());
    let mut features: Vec<_> = build.features.iter().chain(tauris).flatten().cloned().collect();
    if let Some(dependency) = package.dependencies.iter().find(|it| it.name == "tauri") {
        features
            .push(format!("{}/custom-protocol", dependency.rename.as_deref().unwrap_or("tauri")));
    }
    features.sort();
    features.dedup();
    features
}
