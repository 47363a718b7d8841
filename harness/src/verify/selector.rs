//! A locator as one word of a command line. It is spelled as failure messages spell it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::app::locator::query::{Query, notation};

/// Never empty.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Selector {
    text: String,
    pub(super) steps: Vec<Query>,
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self { text: text.to_owned(), steps: notation::parse(text)? })
    }
}

impl TryFrom<String> for Selector {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Selector> for String {
    fn from(selector: Selector) -> Self {
        selector.text
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::app::locator::query::{Attribute, State};
    use crate::matcher::{Kind, Matcher};

    fn read(text: &str) -> String {
        let steps = |it: Selector| it.steps.iter().map(Query::to_string).collect::<Vec<_>>();
        text.parse().map_or_else(|error| error, |selector| steps(selector).join(" | "))
    }

    #[test]
    fn css_keeps_its_own_signs_and_a_wrong_kind_is_named() {
        assert_eq!(read("ul > li > nth=last"), "css=ul > li | last");
        assert_eq!(read("ul > last > lastly"), "css=ul | last | css=lastly");
        assert_eq!(read(r#"css="ul > last""#), r#"css="ul > last""#);
        assert_eq!(read("[title=' > text=x']"), "css=[title=' > text=x']");
        assert_eq!(read("test_id=card > ul > li"), "test_id=card | css=ul > li");
        assert_eq!(read("text=Ada > e4"), r#"text="Ada" | ref=e4"#);
        assert_eq!(read("e7 > input"), "ref=e7 | css=input");
        assert_eq!(read("role=row > text=Don't"), r#"role=row | text="Don't""#);
        assert_eq!(read("role=button Save all"), r#"role=button "Save all""#);
        assert!(read("testid=x").starts_with("there is no kind `testid`"));
        assert!(read(r#"text="a" b"#).starts_with("expected ` > `"));
        assert_eq!(read(" "), "it is empty");
        assert_eq!(
            read("tr > has=(td:not(.a)) > visible"),
            "css=tr | has=(css=td:not(.a)) | visible"
        );
        assert_eq!(
            read(&format!("{}a{}", "has=(".repeat(9999), ")".repeat(9999))),
            "it is nested over 32 deep"
        );
    }

    fn awkward_text() -> impl Strategy<Value = String> {
        const PIECES: &[&str] = &[
            " > ",
            " >",
            "> ",
            "text=",
            "nth=0",
            "last",
            "e1",
            "li",
            "(",
            ")",
            "pattern(",
            ".any_case()",
            "visible",
            "=",
            " ",
            "\"",
            "'",
            "\\",
            "[",
            "]",
            "\n",
            "\0",
            "\x7f",
            "\u{a0}",
            "\u{301}",
            "\u{e0001}",
            "é",
            "🦀",
        ];
        let pieces = prop::collection::vec(prop::sample::select(PIECES), 0..6);
        let times = prop_oneof![19 => Just(1), 1 => Just(200)];
        (pieces, times).prop_map(|(pieces, times)| pieces.concat().repeat(times))
    }

    fn any_matcher() -> impl Strategy<Value = Matcher> {
        let kind = prop::option::weighted(0.3, prop::sample::select(&Kind::ALL[..]));
        (kind, awkward_text(), prop::bool::weighted(0.2))
            .prop_map(|(kind, text, any_case)| Matcher { kind, text, any_case })
    }

    fn any_step() -> impl Strategy<Value = Query> {
        let names = &[Attribute::Placeholder, Attribute::Alt, Attribute::Title][..];
        let states = &[State::Checked, State::Selected, State::Expanded, State::Pressed][..];
        let simple = prop_oneof![
            3 => awkward_text().prop_map(|selector| Query::Css { selector }),
            1 => awkward_text().prop_map(|selector| Query::Xpath { selector }),
            1 => any_matcher().prop_map(|text| Query::WithDescription { text }),
            1 => any_matcher().prop_map(|id| Query::TestId { id }),
            1 => (awkward_text(), any_matcher()).prop_map(|(role, name)| Query::Role { role, name }),
            1 => any_matcher().prop_map(|text| Query::Label { text }),
            1 => (prop::sample::select(names), any_matcher()).prop_map(|(name, text)| Query::Attribute { name, text }),
            1 => (any_matcher(), any::<bool>()).prop_map(|(text, whole)| Query::Text { text, whole }),
            1 => any_matcher().prop_map(|text| Query::WithText { text }),
            1 => any_matcher().prop_map(|text| Query::WithoutText { text }),
            1 => (prop::sample::select(states), any::<bool>()).prop_map(|(state, wanted)| Query::State { state, wanted }),
            1 => any::<u32>().prop_map(|level| Query::Level { level }),
            1 => any::<usize>().prop_map(|index| Query::Nth { index }),
            1 => prop::sample::select(vec![Query::Last, Query::Visible, Query::Hidden]),
        ];
        let nested = simple.prop_recursive(2, 4, 2, |step| {
            (prop::collection::vec(step, 1..3), 0..4).prop_map(|(steps, kind)| match kind {
                0 => Query::Has { steps },
                1 => Query::HasNot { steps },
                2 => Query::And { steps },
                _ => Query::Or { steps },
            })
        });
        prop_oneof![9 => nested, 1 => any::<u32>().prop_map(|id| Query::Ref { id })]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, ..crate::seeded() })]

        #[test]
        fn a_printed_locator_is_read_back_as_it_was(steps in prop::collection::vec(any_step(), 1..5)) {
            let printed = steps.iter().map(Query::to_string).collect::<Vec<_>>().join(" > ");
            // A terminal would not give these back.
            prop_assert!(!printed.contains(char::is_control), "{:?}", printed);
            let read = printed.parse::<Selector>().map(|selector| selector.steps);
            prop_assert_eq!(read, Ok(steps), "{}", printed);
        }

        #[test]
        fn a_quoted_text_is_read_back_whatever_it_holds(text in r#"( > |text=|["\\\[\]\né ]){1,8}"#) {
            let quoted = serde_json::to_string(&text).unwrap();
            prop_assert_eq!(
                read(&format!("role=row {quoted} > label={quoted}")),
                format!("role=row {quoted} | label={quoted}")
            );
            // Unquoted it may be refused, and must not panic.
            read(&text);
        }
    }
}
