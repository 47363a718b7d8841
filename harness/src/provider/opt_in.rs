//! `NATIVE_E2E_REAL_<PROVIDER>`.

use std::collections::BTreeSet;

use crate::config::Config;
use crate::config::spelling::{did_you_mean, nearest};
use crate::config::vars::{OPT_IN, Vars, provider_variable};
use crate::error::{Error, hint};

pub(crate) fn variable(provider: &str) -> String {
    provider_variable("REAL_", provider, "")
}

/// The error is why the provider's tests do not run. Only `1` opts in: a value that merely looks
/// like a yes must not spend money.
pub(crate) fn check(provider: &str, vars: &Vars) -> Result<(), String> {
    let opt_in = variable(provider);
    match vars.get(&opt_in) {
        Some(set) if set.value == "1" => Ok(()),
        _ => Err(format!("needs {}=1", vars.name(&opt_in))),
    }
}

/// A session has no attribute to name its provider, so a table must.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) fn check_for_a_session(provider: &str, config: &Config) -> Result<(), Error> {
    let tables = &config.file.provider;
    if !tables.contains_key(provider) {
        let near = did_you_mean(nearest(provider, tables.keys().map(|name| name.0.as_str())));
        return Err(Error::misuse(
            format!("native-e2e.toml has no [provider.{provider}]{near}"),
            "",
        ));
    }
    let refuse = |reason| Error::misuse(format!("a session with `{provider}` {reason}"), "");
    if config.vars.preflight_only {
        let variable = config.vars.name("NATIVE_E2E_PREFLIGHT_ONLY");
        return Err(refuse(format!("could spend, and {variable} is set")));
    }
    check(provider, &config.vars).map_err(refuse)
}

/// Returns a warning for each opt-in that is for none of the `known` providers. It may be another
/// test binary's, so only one that is a slip of the finger away from ours is an error.
pub(crate) fn strangers(known: &BTreeSet<&str>, vars: &Vars) -> Result<Vec<String>, Error> {
    let valid: Vec<_> = known.iter().map(|provider| variable(provider)).collect();
    let mut warnings = Vec::new();
    for opt_in in vars.opt_ins().into_iter().filter(|opt_in| !valid.contains(opt_in)) {
        let Some(near) = nearest(&opt_in, valid.iter().map(String::as_str)) else { continue };
        let problem = format!(
            "{opt_in} opts in to no provider of this test binary{}",
            did_you_mean(Some(vars.name(near)))
        );
        let name = opt_in[OPT_IN.len()..].to_lowercase();
        let fix = format!("if it is another binary's, add [provider.{name}] to native-e2e.toml");
        let slips = strsim::damerau_levenshtein(&opt_in.to_uppercase(), near);
        if slips <= ((near.len() - OPT_IN.len()) / 3).max(1) {
            return Err(Error::misuse(problem, fix));
        }
        warnings.push(problem + &hint(fix));
    }
    Ok(warnings)
}
