//! Makes a test's folders, and the [`Plan`] that tells its process of them.

use std::fs;
use std::path::Path;

use super::reporter::TestReporter;
use super::suite::Suite;
use crate::config::Config;
use crate::config::system::System;
use crate::context::Settings;
use crate::context::references::References;
use crate::error::{Error, IoContext, Result};
use crate::fixture::tree;
use crate::journal::file_name;
use crate::os::Environment;
use crate::provider::grant::Grant;
use crate::provider::names;
use crate::run::sessions_dir;
use crate::runner::definition::Entry;
use crate::runner::messages::Plan;
use crate::runner::providers::paid;
use crate::sandbox::dirs::SandboxDirs;
use crate::sandbox::{env, user_dirs};
use crate::secrets::Secrets;

/// Also returns the environment of the test's own process.
pub(super) fn make(
    suite: &Suite,
    entry: &Entry,
    grant: Option<Grant>,
    record: &mut TestReporter,
) -> Result<(Plan, Environment)> {
    let (config, definition, joined) = (&suite.config, entry.definition, suite.joined()?);
    let run = &joined.run;
    let name = file_name(&entry.name);
    let evidence = record.start(run, &name)?;
    let home = joined.claim.as_ref().map(|claim| claim.home_for(&name)).transpose()?;
    let home = home.or_else(|| entry.builtin.as_ref()?.home.clone());
    let mut dirs = SandboxDirs::create(&config.vars, run, &evidence, home)?;
    let mut furnish = || {
        definition.home_length.map(|length| dirs.lengthen_home(length)).transpose()?;
        seed(config, &dirs.home, run.target_dir(), grant.as_ref())?;
        let programs =
            env::for_programs(System::HOST, config, run.target_dir(), &dirs, entry.provider());
        user_dirs::create(System::HOST, &dirs.home, &programs)?;
        grant.iter().try_for_each(|grant| grant.link_login(&dirs)).map(|()| programs)
    };
    let programs = furnish().inspect_err(|_| drop(dirs.clone().remove()))?;
    let body = env::for_body(System::HOST, config, &programs);
    let secrets = Secrets::from(grant.as_ref().map(|it| it.secrets(&programs)).unwrap_or_default());
    programs.iter().for_each(|(name, value)| secrets.add_variable(name, value));
    let plan = Plan {
        name: entry.name.clone(),
        builtin: entry.builtin.clone(),
        dirs,
        evidence,
        supervised: !suite.debugged,
        env: programs.into_iter().map(|(name, value)| [name.into(), value.into()]).collect(),
        secrets,
        settings: Settings {
            app: config.app(definition.variant),
            limits: config.file.run.clone(),
            references: References::of(config, definition.variant, entry.target(), &entry.name),
            crate_dir: config.dir.clone(),
            root: config.root.clone(),
            private: private_texts(config),
            sessions: sessions_dir(&run.state),
        },
        grant,
        real_names: names::of(&paid::known(config), config),
        watch: config.vars.watch,
        host_display: joined.host_display.clone(),
        open_ports: config.vars.open_ports,
    };
    Ok((plan, body))
}

/// Copies `[home] copy` into a home, unless that is one that a session reuses.
fn seed(
    config: &Config,
    home: &Path,
    target_dir: &Path,
    grant: Option<&Grant>,
) -> Result<(), Error> {
    let Some(given) = &config.file.home.copy else { return Ok(()) };
    let named = config.dir.join(given);
    let refuse = |problem: &str| {
        let problem = format!("`[home] copy` names {}, which {problem}", named.display());
        Err(Error::misuse(
            problem,
            "name a folder that has only what a home starts with; the path starts at native-e2e.toml",
        ))
    };
    let from = match dunce::canonicalize(&named) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            return refuse("is not there");
        }
        found => found.could_not("read", &named)?,
    };
    if !from.is_dir() {
        return refuse("is not a folder");
    }
    // Other tests write in these at this moment, and each copy would hold the earlier ones.
    for (dir, what) in [(home, "holds the test's home"), (target_dir, "holds the target directory")]
    {
        if dunce::canonicalize(dir).is_ok_and(|dir| dir.starts_with(&from)) {
            return refuse(what);
        }
    }
    if fs::read_dir(home).could_not("read", home)?.next().is_some() {
        return Ok(());
    }
    // A stand-in for a login is for the tests that have not been lent the real one.
    let logins = grant.map_or(&[][..], |grant| &grant.table.login);
    let is_lent = |below: &Path| logins.iter().any(|login| below.starts_with(&login.0));
    tree::copy(&from, |below| Ok((!is_lent(below)).then(|| home.join(below))))
}

/// The texts that say who and where the person is.
fn private_texts(config: &Config) -> Vec<String> {
    let vars = &config.vars;
    let own = ["HOME", "USER", "LOGNAME", "USERPROFILE", "USERNAME"]
        .into_iter()
        .filter_map(|name| vars.ambient(name));
    let folders = vars.workspace.iter().map(|set| &set.value).chain([&config.root]);
    let texts = own.chain(folders.map(|path| path.as_os_str())).filter(|text| *text != "/");
    texts.map(|text| text.display().to_string()).collect()
}
