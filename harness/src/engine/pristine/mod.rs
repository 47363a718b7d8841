//! The scope that all our scripts run in, where nothing that the page has done can reach them.
//!
//! They share the page's sandbox, because most engines offer no other. So:
//!
//! - each global that `names.json` lists is declared again, as the browser's original, and ESLint
//!   forbids all others;
//! - DOM objects are seen through views, which show only the browser's own members;
//! - a call such as `list.map(…)` becomes `list[$map](…)`, where `$map` is a symbol under which
//!   the original is kept. A literal's prototype is the page's, so no view can serve there.
//!
//! An original that the page has replaced is borrowed from a new frame. What the language's syntax
//! itself calls is not covered: iterators, a promise's `then`, and a regular expression's `exec`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;

const NAMES: &str = include_str!("names.json");
const LANGUAGE: &str = concat!(include_str!("originals.js"), include_str!("language.js"));
const VIEWS: &str = include_str!("views.js");

#[derive(Deserialize)]
struct Names<'a> {
    #[serde(borrow)]
    language: Vec<&'a str>,
    viewed: Vec<&'a str>,
    direct: Vec<&'a str>,
    methods: BTreeMap<&'a str, Vec<&'a str>>,
}

static KNOWN: LazyLock<Names> = LazyLock::new(|| serde_json::from_str(NAMES).expect("it is ours"));

static METHODS: LazyLock<BTreeSet<&str>> =
    LazyLock::new(|| KNOWN.methods.values().flatten().copied().collect());

/// An expression that runs our scripts, and then the statement `last`, which may hold data.
///
/// The `viewed` ones see the DOM through views. The `direct` ones, which can call those, see it as
/// it is, because they wrap the page's own functions or work with its objects.
pub(crate) fn script(viewed: &str, direct: &[&str], last: &str) -> String {
    let keys: Vec<_> = METHODS.iter().map(|name| format!("{name}: ${name}")).collect();
    let [language, views, platform, keys] =
        [KNOWN.language.join(","), KNOWN.viewed.join(","), KNOWN.direct.join(","), keys.join(",")];
    let direct: String = direct.iter().map(|source| with_keys(source)).collect();
    let platform = if direct.is_empty() { "" } else { &platform };
    let mut body = format!("(({{ {platform} }}) => {{ {direct} {last} }})($platform)");
    if !viewed.is_empty() {
        let viewed = with_keys(viewed);
        body = format!(
            "(({{ Reflect, unwrapped, {views} }}) => {{ {viewed} return {body}; }})\
             ((() => {{ {VIEWS} return viewsOf; }})()($realm, $language, $names))"
        );
    }
    // Only a function that is not strict is given the global object.
    format!(
        "(function ($realm, $names) {{ 'use strict';
           const $language = (() => {{ {LANGUAGE} return languageOf($realm, originalsOf($realm), $names); }})();
           const {{ globals: {{ {language} }}, keys: {{ {keys} }}, platform: $platform }} = $language;
           return {body};
         }})((function () {{ return this; }})(), {NAMES})"
    )
}

fn with_keys(source: &str) -> String {
    let mut pieces = source.split('.');
    let mut changed = String::with_capacity(source.len()) + pieces.next().unwrap_or_default();
    for piece in pieces {
        let call = piece.split_once('(').filter(|(name, _)| METHODS.contains(name));
        match call.filter(|_| !changed.ends_with("..")) {
            Some((name, rest)) => {
                let open = if changed.ends_with('?') { ".[$" } else { "[$" };
                changed.extend([open, name, "](", rest]);
            }
            None => changed.extend([".", piece]),
        }
    }
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_of_the_languages_methods_get_keys() {
        let source = "a.map(b)?.at(0.5).mapped(c.map, ...find(d), ...e.find(f))";
        assert_eq!(
            with_keys(source),
            "a[$map](b)?.[$at](0.5).mapped(c.map, ...find(d), ...e[$find](f))"
        );
    }
}
