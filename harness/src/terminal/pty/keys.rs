//! The bytes that xterm sends for a key.

use crate::engine::keys::{Chord, Key};
use crate::error::Error;

pub(super) fn encode(chord: &Chord, cursor_keys_app: bool) -> Result<String, Error> {
    let held = |key| chord.modifiers.contains(&key);
    let unsendable = || {
        let problem = "a terminal sends nothing for that key, or not with those modifiers";
        Error::misuse(problem, "`write` sends any bytes")
    };
    if held(Key::Meta) {
        return Err(unsendable());
    }
    let (shift, alt, control) = (held(Key::Shift), held(Key::Alt), held(Key::Control));
    let modifiers = 1 + u8::from(shift) + 2 * u8::from(alt) + 4 * u8::from(control);
    let letter = |last: char, is_ss3: bool| match modifiers {
        1 if is_ss3 => format!("\x1bO{last}"),
        1 => format!("\x1b[{last}"),
        _ => format!("\x1b[1;{modifiers}{last}"),
    };
    let numbered = |number: u8| match modifiers {
        1 => format!("\x1b[{number}~"),
        _ => format!("\x1b[{number};{modifiers}~"),
    };
    let plain = |character: char| format!("{}{character}", if alt { "\x1b" } else { "" });
    Ok(match chord.key {
        Key::Char(character) if control => plain(match character.to_ascii_uppercase() {
            character @ '@'..='_' => (character as u8 & 0x1f).into(),
            ' ' => '\0',
            '/' => '\x1f',
            '?' => '\x7f',
            _ => return Err(unsendable()),
        }),
        Key::Char(character) | Key::Keypad(character) => plain(character),
        Key::Enter => plain('\r'),
        Key::Escape => plain('\x1b'),
        Key::Backspace => plain(if control { '\x08' } else { '\x7f' }),
        Key::Tab if shift => "\x1b[Z".into(),
        Key::Tab => plain('\t'),
        Key::ArrowUp => letter('A', cursor_keys_app),
        Key::ArrowDown => letter('B', cursor_keys_app),
        Key::ArrowRight => letter('C', cursor_keys_app),
        Key::ArrowLeft => letter('D', cursor_keys_app),
        Key::End => letter('F', cursor_keys_app),
        Key::Home => letter('H', cursor_keys_app),
        Key::Insert => numbered(2),
        Key::Delete => numbered(3),
        Key::PageUp => numbered(5),
        Key::PageDown => numbered(6),
        Key::Function(number @ ..5) => letter((b'O' + number).into(), true),
        Key::Function(number) => {
            numbered([15, 17, 18, 19, 20, 21, 23, 24][usize::from(number) - 5])
        }
        Key::Alt | Key::Control | Key::Meta | Key::Shift | Key::Pause => return Err(unsendable()),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_are_what_xterms_terminfo_says() {
        for (keys, name) in [
            ("Up", "kcuu1"),
            ("Home", "khome"),
            ("End", "kend"),
            ("Delete", "kdch1"),
            ("PageUp", "kpp"),
            ("F1", "kf1"),
            ("F4", "kf4"),
            ("F5", "kf5"),
            ("F12", "kf12"),
            ("Shift+F1", "kf13"),
            ("Control+F5", "kf29"),
            ("Shift+Left", "kLFT"),
            ("Shift+Tab", "kcbt"),
        ] {
            let said = std::process::Command::new("tput").args(["-Txterm-256color", name]).output();
            let ours = super::encode(&keys.parse().unwrap(), true).unwrap();
            assert_eq!(ours.as_bytes(), said.unwrap().stdout, "{keys}");
        }
    }
}
