//! Gets a run its frozen pair: once, and by the cheapest way that is sure.
//!
//! There are two locks. Builds hold one for minutes. The other is held only while the frozen copies
//! and the records of them change, so that a run that builds nothing waits for no build.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::build::{self, Built};
use super::digest::Digests;
use super::fingerprint::{Decision, Fingerprint, Recorder};
use super::freeze::{self, Plan};
use super::process::{self, say};
use super::recipe::Recipe;
use super::record::{self, BuildResult, LastBuild};
use super::{ArtifactError, FrozenPair, Result, overrides, prebuilt, prune};
use crate::config::Config;
use crate::run::Run;
use crate::run::lock::Lock;

/// The run's frozen pair for `variant`, made by whichever process needs it first.
pub(crate) fn prepare(config: &Config, run: &Run, variant: Option<&str>) -> Result<FrozenPair> {
    /// Our own threads queue here, so that a taken file lock always means another process.
    static TURN: Mutex<()> = Mutex::new(());

    let variant = variant.filter(|name| !config.shares_the_default_build(name));
    let build = config.build(variant)?;
    // Test crates that want the same thing share an outcome, but knowing that takes a search for
    // the app. So each crate also keeps the outcome under a key that costs nothing.
    let crate_key = record::key(&(&config.dir, variant, overrides::identity(config)))?;
    if let Some(outcome) = BuildResult::read(run, &crate_key) {
        return outcome.into_result();
    }
    overrides::check_overrides(config)?;

    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let recipe = &Recipe::new(config, variant, build)?;
    let shared_key = record::key(&(recipe, overrides::identity(config)))?;
    let mut request = Request {
        config,
        run,
        recipe,
        crate_key,
        shared_key,
        digests: Digests::load(&run.state).copying_to(&run.dir),
    };
    let result = request.answered().unwrap_or_else(|| request.answer());
    request.digests.save(&run.state);
    result
}

struct Request<'a> {
    config: &'a Config,
    run: &'a Run,
    recipe: &'a Recipe,
    crate_key: String,
    shared_key: String,
    digests: Digests,
}

impl Request<'_> {
    /// What another process or thread of this run has come to.
    fn answered(&self) -> Option<Result<FrozenPair>> {
        let outcome = BuildResult::read(self.run, &self.shared_key)?;
        Some(outcome.write(self.run, &self.crate_key).and_then(|()| outcome.into_result()))
    }

    fn answer(&mut self) -> Result<FrozenPair> {
        let Self { config, run, recipe, .. } = *self;
        if let Some(app) = &config.vars.app {
            return self.settle(|digests| prebuilt::plan(config, recipe, app, digests));
        }
        if let Some(variable) = &config.vars.skip_build {
            return self.settle(|digests| {
                let last = LastBuild::read(run, recipe).ok_or_else(|| {
                    let (variable, variant) = (variable.clone(), recipe.variant.clone());
                    ArtifactError::NoLastBuild { variable, variant }
                })?;
                prebuilt::plan_stored(config, recipe, variable, &last.dir, digests)
            });
        }
        if !recipe.builds() {
            return self
                .settle(|digests| Ok(build::build(config, run, recipe, None, digests)?.plan));
        }

        let path = run.lock_path("build");
        let _lock = match Lock::try_acquire(&path)? {
            Some(lock) => lock,
            None => {
                let fingerprint = Fingerprint::take(config, run, recipe)?;
                match fingerprint.at_a_glance().and_then(|dir| self.reuse(dir)) {
                    Some(result) => return result,
                    None => process::lock_aloud(&path)?,
                }
            }
        };
        if let Some(result) = self.answered() {
            return result;
        }
        match Fingerprint::take(config, run, recipe)?.decide(|dir| self.reuse(dir))? {
            Decision::Reused(result) => result,
            Decision::Build(recorder) => self.build(*recorder),
        }
    }

    /// `None` if that frozen copy has been pruned or altered.
    fn reuse(&mut self, dir: &Path) -> Option<Result<FrozenPair>> {
        let lock = self.lock_frozen().ok()?;
        let plan = Plan::stored(dir, "this run", &mut self.digests).ok()?;
        Some(self.settle_under(&lock, |_| Ok(plan)))
    }

    fn build(&mut self, mut recorder: Recorder) -> Result<FrozenPair> {
        let Self { config, run, recipe, .. } = *self;
        let (title, reason, began) =
            (build::title(config, recipe), recorder.reason.clone(), Instant::now());
        say(format_args!("building {title}, because {reason}"));
        let built = build::build(config, run, recipe, Some(&mut recorder), &mut self.digests);
        let Built { plan, made, lock: _lock } = match built {
            Ok(built) => built,
            Err(error) => return self.settle(|_| Err(error)),
        };
        // Not the run's pair, which another of its processes may have settled on meanwhile.
        let dir = freeze::place(&plan, &run.state)?;
        let pair = self.settle(|_| Ok(plan))?;
        recorder.finish(made, &dir)?;
        say(format_args!(
            "built {title} in {:.1}s, because {reason}",
            began.elapsed().as_secs_f64()
        ));
        Ok(pair)
    }

    fn lock_frozen(&self) -> Result<Lock> {
        Ok(self.run.lock("frozen")?)
    }

    /// Freezes what `plan` gives, and makes that, or its failure, the outcome for the whole run.
    fn settle(&mut self, plan: impl FnOnce(&mut Digests) -> Result<Plan>) -> Result<FrozenPair> {
        self.settle_under(&self.lock_frozen()?, plan)
    }

    fn settle_under(
        &mut self,
        _: &Lock,
        plan: impl FnOnce(&mut Digests) -> Result<Plan>,
    ) -> Result<FrozenPair> {
        if let Some(result) = self.answered() {
            return result;
        }
        let Self { config, run, recipe, .. } = *self;
        let result = plan(&mut self.digests)
            .and_then(|plan| freeze::freeze(&plan, &run.state, &mut self.digests));
        if !result.as_ref().is_err_and(ArtifactError::is_interruption) {
            let outcome = BuildResult::of(&result);
            outcome.write(run, &self.shared_key)?;
            outcome.write(run, &self.crate_key)?;
        }
        let pair = result?;
        if config.vars.app.is_none() && config.vars.skip_build.is_none() {
            LastBuild::write(run, config, recipe, &pair)?;
        }
        prune::old_copies(run, &pair);
        Ok(pair)
    }
}
