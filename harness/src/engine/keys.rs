//! Keys and shortcuts, as a test writes them. The keyboard has the US layout.

use std::str::FromStr;

use serde::Serialize;

use crate::config::spelling::nearest;
use crate::config::system::System;
use crate::error::{Error, excerpt};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Key {
    /// The key that gives this character. If that takes Shift, the chord holds Shift too.
    Char(char),
    /// F1 to F12.
    Function(u8),
    /// The key of the numeric keypad that gives this character. Its Enter gives a carriage return.
    Keypad(char),
    Alt,
    Control,
    Meta,
    Shift,
    ArrowDown,
    ArrowLeft,
    ArrowRight,
    ArrowUp,
    Backspace,
    Delete,
    End,
    Enter,
    Escape,
    Home,
    Insert,
    PageDown,
    PageUp,
    Pause,
    Tab,
}

/// What the platform's own shortcuts use.
const MOD: Key = if matches!(System::HOST, System::MacOs) { Key::Meta } else { Key::Control };

/// The DOM's names, and the short ones that menus and Tauri's accelerators use.
#[rustfmt::skip]
const NAMES: &[(&str, Key)] = &[
    ("Mod", MOD), ("CmdOrCtrl", MOD), ("CommandOrControl", MOD), ("ControlOrMeta", MOD),
    ("Control", Key::Control), ("Ctrl", Key::Control), ("Shift", Key::Shift),
    ("Alt", Key::Alt), ("Option", Key::Alt), ("Meta", Key::Meta), ("Cmd", Key::Meta),
    ("ArrowDown", Key::ArrowDown), ("Down", Key::ArrowDown),
    ("ArrowLeft", Key::ArrowLeft), ("Left", Key::ArrowLeft),
    ("ArrowRight", Key::ArrowRight), ("Right", Key::ArrowRight),
    ("ArrowUp", Key::ArrowUp), ("Up", Key::ArrowUp),
    ("Backspace", Key::Backspace), ("Delete", Key::Delete), ("Insert", Key::Insert),
    ("Enter", Key::Enter), ("Return", Key::Enter), ("Escape", Key::Escape), ("Esc", Key::Escape),
    ("Home", Key::Home), ("End", Key::End), ("PageDown", Key::PageDown), ("PageUp", Key::PageUp),
    ("Pause", Key::Pause), ("Tab", Key::Tab), ("Space", Key::Char(' ')), ("Plus", Key::Char('+')),
    ("F1", Key::Function(1)), ("F2", Key::Function(2)), ("F3", Key::Function(3)),
    ("F4", Key::Function(4)), ("F5", Key::Function(5)), ("F6", Key::Function(6)),
    ("F7", Key::Function(7)), ("F8", Key::Function(8)), ("F9", Key::Function(9)),
    ("F10", Key::Function(10)), ("F11", Key::Function(11)), ("F12", Key::Function(12)),
    ("Numpad0", Key::Keypad('0')), ("Numpad1", Key::Keypad('1')), ("Numpad2", Key::Keypad('2')),
    ("Numpad3", Key::Keypad('3')), ("Numpad4", Key::Keypad('4')), ("Numpad5", Key::Keypad('5')),
    ("Numpad6", Key::Keypad('6')), ("Numpad7", Key::Keypad('7')), ("Numpad8", Key::Keypad('8')),
    ("Numpad9", Key::Keypad('9')), ("NumpadAdd", Key::Keypad('+')), ("NumpadSubtract", Key::Keypad('-')),
    ("NumpadMultiply", Key::Keypad('*')), ("NumpadDivide", Key::Keypad('/')),
    ("NumpadDecimal", Key::Keypad('.')), ("NumpadEnter", Key::Keypad('\r')),
];

const UNSHIFTED: &str = "`1234567890-=[]\\;',./abcdefghijklmnopqrstuvwxyz";
const SHIFTED: &str = "~!@#$%^&*()_+{}|:\"<>?ABCDEFGHIJKLMNOPQRSTUVWXYZ";

impl Key {
    pub(crate) fn is_modifier(self) -> bool {
        matches!(self, Self::Alt | Self::Control | Self::Meta | Self::Shift)
    }

    fn of(character: char) -> Result<Self, Error> {
        match character {
            '\n' | '\r' => Ok(Self::Enter),
            '\t' => Ok(Self::Tab),
            // WebDriver reads the second kind as keys such as Delete.
            _ if character.is_control() || ('\u{e000}'..='\u{e05d}').contains(&character) => {
                Err(Error::misuse(
                    format_args!("no key gives the character U+{:04X}", u32::from(character)),
                    "use `press` for a key such as Escape, and `fill` for any text",
                ))
            }
            _ => Ok(Self::Char(character)),
        }
    }

    fn named(name: &str) -> Result<Self, Error> {
        if let Ok(character) = name.parse() {
            return Self::of(character);
        }
        let found = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, key)| key).ok_or_else(|| {
            let likely = nearest(name, NAMES.iter().map(|&(known, _)| known)).unwrap_or_default();
            Error::misuse(
                format_args!("{:?} is not a key", excerpt(name)),
                format_args!(
                    "did you mean `{likely}`? Join keys with `+`; text is for `type_keys`"
                ),
            )
        })
    }

    /// Keys that are joined by `+`, each as it is without Shift.
    pub(crate) fn several(text: &str) -> Result<Vec<Self>, Error> {
        let keys: Vec<_> = keys_in(text)?.into_iter().map(Self::unshifted).collect();
        match keys.iter().enumerate().any(|(index, key)| keys[..index].contains(key)) {
            true => Err(malformed(text, "names a key twice")),
            false => Ok(keys),
        }
    }

    pub(crate) fn modifiers(text: &str) -> Result<Vec<Self>, Error> {
        let keys = Self::several(text)?;
        if keys.iter().all(|key| key.is_modifier()) {
            return Ok(keys);
        }
        Err(Error::misuse(
            format_args!("{:?} has a key that is no modifier", excerpt(text)),
            "hold any other key with `keyboard().down(…)`",
        ))
    }

    pub(crate) fn shifted(self) -> Self {
        self.translated(UNSHIFTED, SHIFTED)
    }

    pub(crate) fn unshifted(self) -> Self {
        self.translated(SHIFTED, UNSHIFTED)
    }

    fn translated(self, from: &str, to: &str) -> Self {
        let Self::Char(character) = self else { return self };
        from.find(character).and_then(|at| to.chars().nth(at)).map_or(self, Self::Char)
    }
}

fn malformed(text: &str, problem: &str) -> Error {
    let fix = "write one key, after any modifiers: \"Escape\", \"Mod+Shift+O\"";
    Error::misuse(format_args!("{:?} {problem}", excerpt(text)), fix)
}

fn keys_in(text: &str) -> Result<Vec<Key>, Error> {
    let mut names: Vec<_> = text.split('+').collect();
    if names.ends_with(&["", ""]) {
        names.splice(names.len() - 2.., ["+"]);
    }
    if names.contains(&"") {
        return Err(malformed(text, "lacks a key"));
    }
    names.into_iter().map(Key::named).collect()
}

/// One key, pressed while some modifiers are held.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chord {
    /// In the order in which they go down.
    pub modifiers: Vec<Key>,
    pub key: Key,
}

impl Chord {
    /// Makes Shift and the character agree, as they do on a keyboard.
    fn new(mut modifiers: Vec<Key>, mut key: Key) -> Self {
        if modifiers.contains(&Key::Shift) {
            key = key.shifted();
        } else if key != key.unshifted() {
            modifiers.push(Key::Shift);
        }
        Self { modifiers, key }
    }

    /// What is left to press while `held` keys are down.
    pub(crate) fn besides(&self, held: &[Key]) -> Self {
        let modifiers = self.modifiers.iter().filter(|key| !held.contains(key)).copied().collect();
        Self {
            modifiers,
            key: if held.contains(&Key::Shift) { self.key.shifted() } else { self.key },
        }
    }

    /// Whether it puts a character into a field.
    pub(crate) fn types(&self) -> bool {
        matches!(self.key, Key::Char(_) | Key::Keypad('*'..='9'))
            && self.modifiers.iter().all(|held| *held == Key::Shift)
    }

    pub(crate) fn pastes(&self) -> bool {
        matches!(
            (&self.modifiers[..], self.key),
            ([MOD], Key::Char('v')) | ([Key::Shift], Key::Insert)
        )
    }

    /// The presses that type `text`.
    pub(crate) fn typing(text: &str) -> Result<Vec<Self>, Error> {
        let press = |character| Ok(Self::new(Vec::new(), Key::of(character)?));
        text.replace("\r\n", "\n").chars().map(press).collect()
    }
}

impl FromStr for Chord {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut modifiers = keys_in(text)?;
        let mut key = modifiers.pop().expect("splitting gives at least one part");
        for (index, modifier) in modifiers.iter().enumerate() {
            if !modifier.is_modifier() {
                return Err(malformed(text, "holds down a key that is no modifier"));
            }
            if *modifier == key || modifiers[..index].contains(modifier) {
                return Err(malformed(text, "names a modifier twice"));
            }
        }
        // Shortcuts are written with capitals, and Mod+S does not mean Mod+Shift+S.
        if let (Key::Char(character), false) = (&mut key, modifiers.is_empty()) {
            character.make_ascii_lowercase();
        }
        Ok(Self::new(modifiers, key))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};

    use super::Key::*;
    use super::*;

    #[test]
    fn shift_and_the_character_agree() {
        for (text, modifiers, key) in [
            ("Escape", vec![], Escape),
            ("a", vec![], Char('a')),
            ("A", vec![Shift], Char('A')),
            ("?", vec![Shift], Char('?')),
            ("Shift+1", vec![Shift], Char('!')),
            ("Mod+S", vec![Control], Char('s')),
            ("Mod+Shift+O", vec![Control, Shift], Char('O')),
            ("ctrl+alt+f12", vec![Control, Alt], Function(12)),
            ("+", vec![Shift], Char('+')),
            ("Mod++", vec![Control, Shift], Char('+')),
            ("Alt+é", vec![Alt], Char('é')),
            ("Shift", vec![], Shift),
        ] {
            assert_eq!(text.parse::<Chord>().unwrap(), Chord { modifiers, key }, "{text}");
        }
    }

    #[test]
    fn what_is_no_chord_is_refused_with_its_cause() {
        for (text, cause) in [
            ("", "lacks a key"),
            ("Mod+", "lacks a key"),
            ("++", "lacks a key"),
            ("Mod++a", "lacks a key"),
            ("Escpae", "did you mean `Escape`?"),
            ("Ctrl-C", "\"Ctrl-C\" is not a key"),
            ("F13", "is not a key"),
            ("a+b", "no modifier"),
            ("Ctrl+Mod+a", "twice"),
            ("\u{e017}", "U+E017"),
        ] {
            let message = text.parse::<Chord>().unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn a_windows_line_end_is_one_enter() {
        assert_eq!(Chord::typing("a\r\nb").unwrap(), Chord::typing("a\nb").unwrap());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_is_refused_or_holds_each_modifier_once(
            text in r"((Mod|ctrl|Shift|Alt|Tab|F1|\PC|\s)?\+){0,4}(Shift|Up|\PC{0,2})",
        ) {
            if let Ok(Chord { modifiers, key }) = text.parse() {
                for modifier in &modifiers {
                    prop_assert!(modifier.is_modifier() && *modifier != key);
                    prop_assert_eq!(modifiers.iter().filter(|other| *other == modifier).count(), 1);
                }
            }
        }

        #[test]
        fn any_text_is_refused_or_names_each_key_to_hold_once(
            text in r"((Mod|ctrl|Shift|a|A|!|1|\PC)?\+){0,3}(Alt|Up|\PC{0,2})",
        ) {
            let keys = Key::several(&text).unwrap_or_default();
            for key in &keys {
                prop_assert_eq!(keys.iter().filter(|it| it.shifted() == key.shifted()).count(), 1);
            }
            let are_modifiers = !keys.is_empty() && keys.iter().all(|key| key.is_modifier());
            prop_assert_eq!(Key::modifiers(&text).is_ok(), are_modifiers);
        }

        #[test]
        fn a_named_key_is_read_after_any_modifiers_in_any_case(
            modifiers in subsequence(vec![Control, Alt, Meta, Shift], 0..=4).prop_shuffle(),
            (name, key) in select(NAMES),
        ) {
            prop_assume!(!key.is_modifier() && key != Char('+'));
            let held: String = modifiers.iter().map(|modifier| format!("{modifier:?}+")).collect();
            let chord: Chord = format!("{held}{name}").to_uppercase().parse().unwrap();
            prop_assert_eq!(chord, Chord { modifiers, key });
        }

        #[test]
        fn typing_presses_the_key_of_each_character(text in r"([ -~]|\PC){0,20}") {
            let keys: Vec<_> = Chord::typing(&text).unwrap().iter().map(|chord| chord.key).collect();
            prop_assert_eq!(keys, text.chars().map(Char).collect::<Vec<_>>());
        }
    }
}
