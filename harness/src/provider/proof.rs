//! Whether a transcript shows that the provider answered one request.

use std::io;

use super::transcript::{Role, Said};
use super::turn::Reply;
use super::turn_log::Turn;
use crate::error::{excerpt, note, printable};

pub(super) enum Finding {
    Proven,
    NotYet(String),
    Failed(String),
}

/// Digits, because a small model copies those more reliably than it does letters or words.
pub(super) fn fresh_marker() -> io::Result<String> {
    let random = getrandom::u64().map_err(io::Error::other)?;
    let [a, b, c] = [0, 1, 2].map(|place| 1000 + random / 9000u64.pow(place) % 9000);
    Ok(format!("code {a}-{b}-{c}"))
}

pub(super) fn marker_in(prompt: &str) -> Option<&str> {
    const SHAPE: &str = "code 0000-0000-0000";
    let mut places =
        prompt.rmatch_indices("code ").filter_map(|(at, _)| prompt.get(at..at + SHAPE.len()));
    places.find(|text| text.replace(|c: char| c.is_ascii_digit(), "0") == SHAPE)
}

/// Neither a wrapped line, colours, nor a model's own capitals and quotation marks make it another text.
fn plain(text: &str) -> String {
    printable(text).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Also returns what there is of the reply, once the request has been found.
pub(super) fn judge(turn: &Turn, asked: Option<&str>, said: &[Said]) -> (Finding, Option<Reply>) {
    let marker = plain(&turn.marker);
    let is_ours = |it: &Said| it.role == Role::Request && plain(&it.text).contains(&marker);
    let (at, request) = match said.iter().enumerate().filter(|it| is_ours(it.1)).collect::<Vec<_>>()
        [..]
    {
        [only] => only,
        [] => {
            let seen = format!("none of the transcript's {} entries is this request", said.len());
            return (Finding::NotYet(seen), None);
        }
        ref all => {
            return (Finding::Failed(format!("the provider got it {} times", all.len())), None);
        }
    };

    let mut reply = Reply {
        text: String::new(),
        session: request.session.clone(),
        model: String::new(),
        cwd: request.cwd.clone(),
    };
    for entry in said[at + 1..].iter().filter(|entry| entry.session == request.session) {
        let problem = match entry.role {
            Role::Request => "the session went on to another request".to_owned(),
            Role::Error => {
                format!("the provider reported an error{}", note("it said", excerpt(&entry.text)))
            }
            Role::Reply => {
                reply.text += if reply.text.is_empty() { "" } else { "\n" };
                reply.text += &entry.text;
                reply.model = entry.model.clone().unwrap_or_default();
                reply.cwd = entry.cwd.clone().or(reply.cwd);
                // An echo, or a receipt that quotes the request, has the marker too.
                // The provider may have got only a part of the prompt.
                let own = plain(&reply.text).replace(&plain(&turn.request), " ");
                if !own.replace(&plain(&request.text), " ").contains(&marker) {
                    continue;
                }
                return (
                    unbound(&reply, asked).map_or(Finding::Proven, Finding::Failed),
                    Some(reply),
                );
            }
        };
        return (Finding::Failed(problem + &note("reply", excerpt(&reply.text))), Some(reply));
    }
    let seen = match reply.text.as_str() {
        "" => "the provider has the request, and has not replied".to_owned(),
        text => format!("a reply with no marker of its own: {}", excerpt(text)),
    };
    (Finding::NotYet(seen), Some(reply))
}

/// What keeps a reply from being tied to a session, and to the model that was asked for.
fn unbound(Reply { session, model, .. }: &Reply, asked: Option<&str>) -> Option<String> {
    // An alias is part of the full name, and a path or a vendor comes before it.
    let fits = |asked: &&str| {
        let (name, model) = (asked.rsplit('/').next().unwrap_or(asked), model.to_lowercase());
        model.contains(&name.to_lowercase())
    };
    match (session.is_empty(), model.is_empty(), asked.filter(|asked| !fits(asked))) {
        (true, ..) => Some("the transcript does not say which session replied".into()),
        (_, true, _) => Some("the transcript does not say which model replied".into()),
        (.., Some(asked)) => {
            Some(format!("the model {model:?} replied, and {asked:?} was asked for"))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is a session, a role and a text, in which `P` is the prompt and `M` its marker.
    fn finding(lines: &[&str], asked: Option<&str>) -> String {
        let marker = fresh_marker().unwrap();
        let turn = Turn { request: format!("Say \"{marker}\""), marker, ..Turn::default() };
        let said = lines.iter().map(|line| {
            let role = match &line[1..2] {
                ">" => Role::Request,
                "<" => Role::Reply,
                _ => Role::Error,
            };
            let text = line[2..].replace('M', &turn.marker).replace('P', &turn.request);
            Said::new(role, line[..1].trim(), text).model("acme-small-2")
        });
        match judge(&turn, asked, &said.collect::<Vec<_>>()).0 {
            Finding::Proven => "proven".into(),
            Finding::NotYet(seen) => format!("not yet: {seen}"),
            Finding::Failed(problem) => format!("failed: {problem}"),
        }
    }

    #[test]
    fn only_a_marker_that_answers_the_request_is_proof() {
        let cases: [(&[&str], &str); 14] = [
            (&["a>P", "a<M"], "proven"),
            (&["a>old", "a<old", "a>[context] P", "b>other", "a<one moment", "a<P: M."], "proven"),
            (&["a>P"], "not yet: the provider has the request"),
            (&["a>P", "a<> P"], "not yet: a reply with no marker of its own"),
            (&["a>P", "a<queued: P", "a<P"], "not yet: a reply with no marker of its own"),
            (&["a>only M", "a<> only M"], "not yet: a reply with no marker of its own"),
            (&["a>P", "a<Say \x1b[1m\"M\""], "not yet: a reply with no marker of its own"),
            (&["a<M"], "not yet: none of the transcript's 1 entries"),
            (&["a>old", "a<M", "a>P"], "not yet: the provider has the request"),
            (&["a>P", "b<M"], "not yet: the provider has the request"),
            (&["a>P", "a>next", "a<M"], "failed: the session went on"),
            (&["a>P", "a!over quota: M"], "failed: the provider reported an error"),
            (&["a>P", "a<M", "b>P"], "failed: the provider got it 2 times"),
            (&[" >P", " <M"], "failed: the transcript does not say which session"),
        ];
        for (lines, expected) in cases {
            let found = finding(lines, None);
            assert!(found.starts_with(expected), "{lines:?}: {found}");
        }
    }

    #[test]
    fn the_model_is_the_one_that_was_asked_for() {
        for asked in ["acme-small-2", "Small", "vendor/acme-small-2"] {
            assert_eq!(finding(&["a>P", "a<M"], Some(asked)), "proven");
        }
        assert!(finding(&["a>P", "a<M"], Some("large")).contains(r#""large" was asked for"#));
    }
}
