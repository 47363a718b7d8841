//! JSON that JavaScript wrote.

use serde::de::DeserializeOwned;

/// Half of a surrogate pair is a valid JavaScript string, and not a valid Rust one. A page makes
/// one whenever it cuts text inside an emoji. It reads as U+FFFD.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_halves(json)))
}

fn without_halves(json: &str) -> String {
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
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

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
