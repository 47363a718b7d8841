//! The process that `verify start` leaves behind. It is to a session what the runner is to a test.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{client, start};
use crate::commands::jobs::Job;
use crate::commands::project::{Project, is_in_a_project};
use crate::config::vars::Setting;
use crate::error::{Error, Result, note};
use crate::journal;
use crate::os::{self, Duplex};
use crate::provider::opt_in;
use crate::runner::builtin::{Builtin, BuiltinRunner, Kind};
use crate::sandbox::reused_home::ReusedHome;
use crate::verify::failure::answer;
use crate::verify::session::{Session, State};
use crate::verify::started::Started;

pub(super) const FLAG: &str = "--native-e2e-session";

#[derive(Deserialize, Serialize)]
pub(super) struct StartRequest {
    pub args: start::Args,
    pub dir: PathBuf,
    /// The session ends with whoever started it.
    pub tied: bool,
}

/// Whoever waits for the session, and its file once there is one.
struct Caller {
    link: Duplex,
    session: OnceLock<PathBuf>,
}

/// Does the daemon's job, if that is what this process was started for.
pub(in crate::commands) fn run_if_asked(words: &[OsString]) -> Option<ExitCode> {
    words.get(1).filter(|flag| *flag == FLAG)?;
    let detached = os::leave_session().and_then(|()| os::close_inherited_files());
    let Ok(link) = detached.and_then(|()| os::take_link()) else {
        return Some(ExitCode::FAILURE);
    };
    let caller = Arc::new(Caller { link, session: OnceLock::new() });
    let Err(error) = keep(&caller) else { return Some(ExitCode::SUCCESS) };
    match caller.session.get() {
        Some(path) => drop(Session::end(path, State::Failed, Some(error.to_string()))),
        None => caller.tell(&answer(Err(error))),
    }
    Some(ExitCode::FAILURE)
}

/// Outside a project, a session leaves no `target` in whatever folder the person is in.
pub(super) fn target_dir(project: &Project) -> Result<PathBuf> {
    if project.has_tests || is_in_a_project(&project.config) {
        return Ok(std::path::absolute(project.target_dir()?)?);
    }
    let given = project.config.vars.ambient("XDG_CACHE_HOME").map(PathBuf::from);
    let usual = || Some(std::env::home_dir()?.join(".cache"));
    let cache = given.filter(|dir| dir.is_absolute()).or_else(usual);
    Ok(cache.context("there is no home folder to keep sessions in")?.join("native-e2e/target"))
}

fn keep(caller: &Arc<Caller>) -> Result {
    let mut line = String::new();
    BufReader::new(&caller.link).read_line(&mut line)?;
    let StartRequest { args, dir, tied } = serde_json::from_str(&line)?;
    let watching = caller.clone();
    std::thread::spawn(move || watching.watch(tied));

    let mut project = Project::find(&dir)?;
    let config = &mut project.config;
    // A session is a run of its own, even if a test starts it.
    config.vars.ambient.remove(std::ffi::OsStr::new("NEXTEST_RUN_ID"));
    let overrides_the_project = args.app.is_some() || args.engine.is_some();
    if let Some(app) = args.app {
        let value = std::path::absolute(app)?;
        config.vars.app = Some(Setting { variable: "--app".into(), value });
    }
    if let Some(engine) = args.engine {
        config.file.app.engine = engine;
    }
    if let Some(name) = &args.provider {
        opt_in::check_for_a_session(name, config)?;
    }
    if args.variant.is_none() && !project.has_app()? {
        let problem = format!("found no app from {}", project.config.dir.display());
        return Err(Error::misuse(problem, "run this in its project, or give `--app PATH`").into());
    }
    let home = args.home.as_deref().map(ReusedHome::take).transpose()?;
    let started = Started {
        daemon: os::this_process().id,
        home: home.as_ref().map(|home| home.path.clone()),
        variant: args.variant,
        provider: args.provider,
        overrides_the_project,
        answers: args.answers,
        env: args.env,
        args: args.args,
        ready: args.ready,
        surroundings: args.surroundings,
        idle: args.idle,
    };

    let (target_dir, waiting) = (target_dir(&project)?, caller.clone());
    let runner = BuiltinRunner::new(project.config, target_dir, true)?
        .on_session(move |path| waiting.hand_over(path));
    let Started { variant, provider, home, .. } = started.clone();
    let session = Builtin {
        name: "session".into(),
        kind: Kind::Session,
        variant,
        provider,
        home,
        ..Job::Session(Box::new(started)).builtin()
    };
    let logs = runner.run_dir()?.join(&session.name);
    let outcome = runner.run(session).map_err(|error| {
        anyhow::anyhow!(error.to_string().replacen("the test's process", "the controller", 1))
    });
    let printed = journal::output_of(&journal::read(&logs), "app");
    // A session that never got to its app has no such folder.
    let has_logs = std::fs::write(logs.join("app.log"), printed).is_ok();
    match outcome {
        Err(error) if has_logs && caller.session.get().is_none() => {
            anyhow::bail!("{error}{}", note("logs", logs.display()))
        }
        outcome => outcome,
    }
}

impl Caller {
    fn tell(&self, answer: &Value) {
        let _ = (&self.link).write_all(format!("{answer}\n").as_bytes());
    }

    fn hand_over(&self, path: &Path) {
        self.session.get_or_init(|| path.to_owned());
        // Whoever reads the caller's output waits until the last writer has let go of it.
        let summary = || {
            os::discard_stderr()?;
            Ok(Session::read(path)?.summary(path))
        };
        self.tell(&answer(summary()));
    }

    fn watch(&self, tied: bool) -> Result {
        let _ = io::copy(&mut &self.link, &mut io::sink());
        match self.session.get() {
            // Nobody is left to be told the session file. Our supervisors end the rest.
            None => std::process::exit(1),
            Some(path) if tied => {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(client::ask_to_stop(&Session::read(path)?, Duration::MAX));
            }
            Some(_) => {}
        }
        Ok(())
    }
}
