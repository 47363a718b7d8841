//! JSON that JavaScript wrote.

use serde::de::DeserializeOwned;

/// Half of a surrogate pair is a valid JavaScript string, and not a valid Rust one. A page makes
/// one whenever it cuts text inside an emoji. It reads as U+FFFD.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_halves(json)))
}

/// A message of an inspector's, which must not cost the connection however deep the tree in it is.
pub(crate) fn message<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| parse(&pruned(json)))
}

/// With a string in place of what is nested deeper than serde_json reads.
fn pruned(json: &str) -> String {
    const DEEPEST: usize = 120;
    let (mut kept, mut depth, mut in_string, mut escaped) = (String::new(), 0usize, false, false);
    for letter in json.chars() {
        let opens = !in_string && matches!(letter, '[' | '{');
        depth += usize::from(opens);
        match depth.checked_sub(DEEPEST + 1) {
            None => kept.push(letter),
            Some(0) if opens => kept += "\"[nested too deeply]\"",
            Some(_) => {}
        }
        depth = depth.saturating_sub(usize::from(!in_string && matches!(letter, ']' | '}')));
        in_string ^= letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
    }
    kept
}

pub(crate) fn without_halves(json: &str) -> String {
    const ESCAPE: usize = r"\uXXXX".len();
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let (mut whole, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find('\\') {
        whole += &rest[..start];
        rest = &rest[start..];
        let (kept, length) = match (unit(rest), rest.get(ESCAPE..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (&rest[..2 * ESCAPE], 2 * ESCAPE),
            (Some(0xD800..0xE000), _) => ("\u{FFFD}", ESCAPE),
            _ if rest.starts_with(r"\\") => (r"\\", 2),
            _ => (r"\", 1),
        };
        whole += kept;
        rest = &rest[length..];
    }
    whole + rest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_deep_message_loses_only_its_depths(text in r#"[\[\]{}"\\a]{0,8}"#, depth in 0..300usize) {
            let text = serde_json::Value::from(text);
            let tree = format!("{}0{}", format!("[{text},").repeat(depth), "]".repeat(depth));
            let read: serde_json::Value = message(&format!(r#"{{"tree":{tree},"last":{text}}}"#))?;
            prop_assert_eq!(&read["last"], &text);
            prop_assert_eq!(read.to_string().contains("nested too deeply"), depth >= 127);
        }

        #[test]
        fn any_javascript_string_is_read(
            units in prop::collection::vec(
                prop::sample::select(vec![0x5C, 0x75, 0x64, 0x38, 0xE9, 0xD83D, 0xDE00]),
                0..16,
            ),
        ) {
            let write = |&unit: &u16| match char::from_u32(unit.into()) {
                Some('\\') => r"\\".to_owned(),
                Some(plain) => plain.to_string(),
                None => format!(r"\u{unit:04x}"),
            };
            let json = format!("\"{}\"", units.iter().map(write).collect::<String>());
            prop_assert_eq!(parse::<String>(&json)?, String::from_utf16_lossy(&units));
        }
    }
}
