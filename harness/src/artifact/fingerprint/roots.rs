//! Where a build's sources are, as far as the settings tell it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::scope::real_path;
use crate::artifact::discover;
use crate::artifact::recipe::Recipe;
use crate::artifact::tauri::{Hook, Tauri};
use crate::config::{Config, repository_root};

/// The projects in which a step of the build runs, or whose output it embeds.
pub(super) fn of(config: &Config, recipe: &Recipe, tauri: Option<&Tauri>) -> BTreeSet<PathBuf> {
    let steps = recipe.build.before.iter().flatten().filter_map(|step| step.cwd.as_deref());
    let places = recipe.app_dir().into_iter().chain(recipe.command_dir.as_deref()).chain(steps);
    let frontends = tauri.map(|tauri| frontends(config, recipe, tauri)).unwrap_or_default();
    let root_of = |place: &Path| {
        let is_ours = place.starts_with(&config.root);
        workspace_around(if is_ours { &config.root } else { repository_root(place) }).to_owned()
    };
    places.chain(frontends.iter().map(PathBuf::as_path)).map(root_of).collect()
}

fn frontends(config: &Config, recipe: &Recipe, tauri: &Tauri) -> Vec<PathBuf> {
    let is_a_package = |dir: &Path| dir.join("package.json").is_file();
    let hook = tauri.build.before_build_command.as_ref().filter(|_| recipe.build.before.is_none());
    let hook = hook.and_then(|hook| match hook {
        Hook::Placed { cwd: Some(cwd), .. } => Some(real_path(tauri.dir.join(cwd))),
        _ => Some(discover::frontend_dir(&tauri.dir, &config.root)).filter(|it| is_a_package(it)),
    });
    // A hook can go there by itself, as `npm --prefix` does.
    let makers = tauri.frontend().into_iter().map(real_path).filter_map(|output| {
        let mut apart = output.ancestors().take_while(|it| !config.root.starts_with(it));
        apart.find(|it| is_a_package(it)).map(Path::to_owned)
    });
    hook.into_iter().chain(makers).collect()
}

/// Without Git, `root` may be only one package of a JavaScript workspace.
fn workspace_around(root: &Path) -> &Path {
    let is_one = |dir: &&Path| {
        dir.join("pnpm-workspace.yaml").exists()
            || fs::read_to_string(dir.join("package.json"))
                .is_ok_and(|it| it.contains("\"workspaces\""))
    };
    if root.join(".git").exists() { root } else { root.ancestors().find(is_one).unwrap_or(root) }
}
