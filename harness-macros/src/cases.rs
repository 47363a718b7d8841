//! Turns `each(…)`, `fails(…)` and providers into named cases.

use std::collections::BTreeSet;

use proc_macro2::Span;
use syn::{Error, Ident, LitStr, Result};

use crate::options::{Axis, KnownFailure, Options};

/// The key under which `fails(…)` and `t.case(…)` know a case's provider.
const PROVIDER: &str = "provider";

/// Combinations multiply, and each costs a process and usually an app.
const MOST_CASES: usize = 1000;

#[derive(Clone, Default)]
pub struct Case<'a> {
    /// `None` for a function's only case, which keeps the plain name.
    pub name: Option<Ident>,
    pub values: Vec<(String, LitStr)>,
    pub provider: Option<LitStr>,
    pub fails: Option<&'a KnownFailure>,
}

pub fn combine<'a>(options: &'a Options, providers: &[LitStr]) -> Result<Vec<Case<'a>>> {
    let by_provider =
        Axis { key: Ident::new(PROVIDER, Span::call_site()), values: providers.to_vec() };
    let mut axes: Vec<_> = options.each.iter().collect();
    if !providers.is_empty() {
        if let Some(clash) = axes.iter().find(|axis| axis.key == PROVIDER) {
            return Err(Error::new(clash.key.span(), "`#[real_provider]` already gives this key"));
        }
        axes.insert(0, &by_provider);
    }
    for failure in &options.fails {
        check_selects_something(failure, &axes)?;
    }

    let mut cases = vec![Case::default()];
    for axis in &axes {
        if cases.len() * axis.values.len() > MOST_CASES {
            let message = format!("this makes more than {MOST_CASES} cases");
            return Err(Error::new(axis.key.span(), message));
        }
        cases = cases
            .iter()
            .flat_map(|case| axis.values.iter().map(|value| case.with(axis, value)))
            .collect();
    }

    let several = cases.len() > 1;
    let mut taken = BTreeSet::new();
    for case in &mut cases {
        case.provider =
            case.values.first().filter(|_| !providers.is_empty()).map(|(_, name)| name.clone());
        case.fails = options.fails.iter().find(|failure| case.is_selected_by(failure));
        if several {
            let name = case.identifier();
            if !taken.insert(name.to_string()) {
                return Err(Error::new(
                    name.span(),
                    format!("two cases would both be named `{name}`"),
                ));
            }
            case.name = Some(name);
        }
    }
    Ok(cases)
}

fn check_selects_something(failure: &KnownFailure, axes: &[&Axis]) -> Result<()> {
    if let (Some(_), Some(clash)) = (&failure.with, axes.iter().find(|axis| axis.key == "with")) {
        let message = "rename this key: in `fails(…)`, `with` is a part of the failure's message";
        return Err(Error::new(clash.key.span(), message));
    }
    for selector in &failure.when {
        let Some(axis) = axes.iter().find(|axis| axis.key == selector.key) else {
            return Err(Error::new(selector.key.span(), "`each(…)` has no such key"));
        };
        if let Some(value) = selector.values.iter().find(|value| !contains(&axis.values, value)) {
            return Err(Error::new(value.span(), format!("no case has this `{}`", axis.key)));
        }
    }
    Ok(())
}

fn contains(values: &[LitStr], wanted: &LitStr) -> bool {
    values.iter().any(|value| value.value() == wanted.value())
}

impl Case<'_> {
    fn with(&self, axis: &Axis, value: &LitStr) -> Self {
        let mut case = self.clone();
        case.values.push((axis.key.to_string(), value.clone()));
        case
    }

    fn is_selected_by(&self, failure: &KnownFailure) -> bool {
        failure.when.iter().all(|selector| {
            self.values
                .iter()
                .any(|(key, value)| selector.key == key && contains(&selector.values, value))
        })
    }

    /// The values in snake case; led by the first key where they alone are no identifier (`800`, `true`).
    fn identifier(&self) -> Ident {
        let text: Vec<_> =
            self.values.iter().map(|(_, value)| value.value().to_ascii_lowercase()).collect();
        let text = text.join(" ");
        let words: Vec<_> = text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let mut name = words.join("_");
        // `gen` is reserved from edition 2024, which syn's list of keywords leaves out.
        if syn::parse_str::<Ident>(&name).is_err() || name == "gen" {
            name = format!("{}_{name}", self.values[0].0.trim_start_matches("r#"));
        }
        Ident::new(&name, self.values[self.values.len() - 1].1.span())
    }
}
