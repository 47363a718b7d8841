//! Suggestions for a misspelt name.

use crate::error::hint;

/// The valid name that is closest to `wrong`, ignoring case.
pub(crate) fn nearest<'a>(
    wrong: &str,
    valid: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // The distance costs the product of both lengths, and no valid name is this long.
    let wrong = wrong[..wrong.floor_char_boundary(100)].to_lowercase();
    valid
        .into_iter()
        .filter(|name| !name.is_empty())
        .min_by_key(|name| strsim::damerau_levenshtein(&wrong, &name.to_lowercase()))
}

pub(crate) fn did_you_mean(name: Option<&str>) -> String {
    name.map(|name| hint(format_args!("did you mean `{name}`?"))).unwrap_or_default()
}
