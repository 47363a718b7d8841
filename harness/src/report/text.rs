//! Other programs' text, made fit for a person.

use std::borrow::Cow;

/// Without colours, and with a sign in place of any other control code. A terminal would obey
/// those, and a browser would hide them.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    // By bytes, and with no closure: a flood passes through here in an unoptimised build.
    let (bytes, mut index) = (text.as_bytes(), 0);
    while index < bytes.len()
        && matches!(bytes[index], b'\t' | b'\n' | 0x20..=0x7e | 0x80..=0xc1 | 0xc3..)
    {
        index += 1;
    }
    if index == bytes.len() {
        return text.into();
    }
    let (mut plain, mut rest) = (text[..index].to_owned(), text[index..].chars());
    while let Some(next) = rest.next() {
        match next {
            '\x1b' => match after_colour(rest.as_str()) {
                Some(after) => rest = after.chars(),
                None => plain.push('␛'),
            },
            '\r' if rest.as_str().starts_with('\n') => {}
            '\r' => plain.push('\n'),
            '\t' | '\n' => plain.push(next),
            '\0'..' ' => plain.extend(char::from_u32('␀' as u32 + next as u32)),
            '\x7f'..='\u{9f}' => plain.push(char::REPLACEMENT_CHARACTER),
            _ => plain.push(next),
        }
    }
    plain.into()
}

fn after_colour(text: &str) -> Option<&str> {
    let is_setting = |c: char| c.is_ascii_digit() || c == ';' || c == ':';
    text.strip_prefix('[')?.trim_start_matches(is_setting).strip_prefix('m')
}

pub(super) fn duration(millis: u64) -> String {
    match millis {
        0..1000 => format!("{millis} ms"),
        1000..60_000 => format!("{:.1} s", millis as f64 / 1000.0),
        _ => format!("{} min {} s", millis / 60_000, millis % 60_000 / 1000),
    }
}

pub(super) fn size(bytes: u64) -> String {
    match bytes {
        0..0x400 => format!("{bytes} bytes"),
        0x400..0x10_0000 => format!("{} KiB", bytes >> 10),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn colours_go_and_other_control_codes_show() {
        assert_eq!(printable("\x1b[1;31mé\x1b[0m\t©\r\n1%\r2%"), "é\t©\n1%\n2%");
        assert_eq!(printable("\x1b]0;title\x07\0\u{9b}2J\x1b[2J"), "␛]0;title␇␀\u{fffd}2J␛[2J");
    }
}
