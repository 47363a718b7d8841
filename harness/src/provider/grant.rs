//! What one test or session may have of a provider.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::unlinkable;
use crate::config::provider::{self, Need};
use crate::config::vars::provider_variable;
use crate::config::{Config, placeholders};
use crate::error::{Error, ErrorKind};
use crate::os::Environment;
use crate::process::tools::find_program;
use crate::sandbox::dirs::SandboxDirs;
use crate::sandbox::login;
use crate::secrets::Secret;

/// It names the provider's variables, and holds none of their values.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Grant {
    pub name: String,
    pub table: provider::Provider,
    pub model: Option<String>,
    pub workspace: Option<PathBuf>,
    /// The turns that the run's earlier tests took.
    pub spent: usize,
    pub preflight_only: bool,
    own_home: PathBuf,
}

impl Grant {
    /// Fails with everything that is missing, so that one run tells it all.
    pub(crate) fn check(name: &str, config: &Config) -> Result<Self, Error> {
        let (vars, mut missing) = (&config.vars, Vec::new());
        let table = config.file.provider.get(name).cloned().unwrap_or_default();
        let model_variable = provider_variable("", name, "_MODEL");
        let model = vars.get(&model_variable).filter(|set| !set.value.is_empty());
        let own_home = login::own_home(vars);

        if let Some(program) = &table.program
            && find_program(program.as_ref(), vars.ambient("PATH"), &config.dir, "").is_err()
        {
            missing.push(format!("the program `{program}`, on PATH"));
        }
        let is_unset = |name: &str| vars.ambient(name).is_none_or(|value| value.is_empty());
        missing.extend(table.pass.iter().map(|name| name.0.clone()).filter(|name| is_unset(name)));
        if model.is_none() && table.needs.contains(&Need::Model) {
            missing.push(format!("{}: there is no default model", vars.name(&model_variable)));
        }
        match &vars.workspace {
            Some(set) if !set.value.is_dir() => {
                missing.push(format!("{}: {} is not a folder", set.variable, set.value.display()));
            }
            None if table.needs.contains(&Need::Workspace) => {
                missing.push(vars.name("NATIVE_E2E_WORKSPACE").to_owned());
            }
            _ => {}
        }
        for place in table.login.iter().map(|login| &login.0) {
            let source = own_home.join(place);
            let is_absent = !source.is_absolute() || !source.exists();
            let problem = (unlinkable::why(place, &own_home, &table, config))
                .or_else(|| why_dead(&own_home, place))
                .or_else(|| is_absent.then(|| format!("the login {}", source.display())));
            missing.extend(problem);
        }
        if !missing.is_empty() {
            return Err(ErrorKind::ProviderBlocked { provider: name.to_owned(), missing }.into());
        }
        Ok(Self {
            name: name.to_owned(),
            table,
            model: model.map(|set| set.value.display().to_string()),
            workspace: vars.workspace.as_ref().map(|set| set.value.clone()),
            spent: 0,
            preflight_only: vars.preflight_only,
            own_home,
        })
    }

    pub(super) fn of_a_mock(name: &str) -> Self {
        Self { name: name.to_owned(), model: Some("mock".into()), ..Self::default() }
    }

    /// The values that this provider's variables have in `env`.
    pub(crate) fn secrets(&self, env: &Environment) -> Vec<Secret> {
        let values = self.table.secrets().filter_map(|name| env.get(std::ffi::OsStr::new(name)));
        values.map(|value| Secret::Key(value.display().to_string())).collect()
    }

    pub(crate) fn link_login(&self, dirs: &SandboxDirs) -> Result<(), Error> {
        let places: Vec<&Path> = self.table.login.iter().map(|login| &*login.0).collect();
        // Again, since the test that this one has waited for may have had it renewed.
        let missing = Vec::from_iter(places.iter().filter_map(|it| why_dead(&self.own_home, it)));
        if !missing.is_empty() {
            return Err(ErrorKind::ProviderBlocked { provider: self.name.clone(), missing }.into());
        }
        login::link(dirs, &self.own_home, &places)
    }

    /// The preflight's words, with `{home}`, `{root}`, `{model}` and `{workspace}` replaced.
    pub(crate) fn preflight(&self, dirs: &SandboxDirs, root: &Path) -> Option<Vec<String>> {
        let values = [
            ("home", &*dirs.home),
            ("root", root),
            ("model", self.model.as_deref().unwrap_or_default().as_ref()),
            ("workspace", self.workspace.as_deref().unwrap_or("".as_ref())),
        ];
        let expand = |word: &String| placeholders::fill(word, &values);
        Some(self.table.preflight.as_ref()?.0.iter().map(expand).collect())
    }

    /// Whether a test that has taken `taken` turns may have one more.
    pub(crate) fn afford(&self, taken: usize) -> Result<(), Error> {
        let budgets = [
            ("test", taken, self.table.turns_per_test.get()),
            ("run", self.spent + taken, self.table.turns_per_run.get()),
        ];
        let Some((of, _, most)) = budgets.into_iter().find(|(_, used, most)| used >= most) else {
            return Ok(());
        };
        let problem = format!(
            "this {of} has used up `[provider.{}] turns-per-{of}`, which is {most}",
            self.name
        );
        Err(ErrorKind::TurnRefused { problem }.into())
    }
}

/// A provider that is shown a token which it has since replaced may revoke the new one too.
fn why_dead(own_home: &Path, place: &Path) -> Option<String> {
    let renewals = login::renewals_of(own_home, place);
    let told = Vec::from_iter(renewals.iter().map(ToString::to_string));
    (!told.is_empty()).then(|| format!("a working login, since {}", told.join("\nand then ")))
}
