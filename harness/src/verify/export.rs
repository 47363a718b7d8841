//! A session's steps as Rust. They go to disk as they succeed, so they outlast a crash.

use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::session::Session;
#[cfg(feature = "cli")]
use super::started::Started;
use crate::app::locator::query::Query;
use crate::error::{Error, IoContext};
use crate::matcher::Matcher;
use crate::run::files::replace;
use crate::secrets::Secrets;

const KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// The start of a step's own time-out.
const TIMEOUT: &str = ".timeout(std::time::Duration::from_millis(";

/// The start of a line that holds for the whole test.
const ALLOW: &str = "t.allow_error(";

/// A page that words each error anew cannot be allowed line by line.
const MOST_ALLOWED: usize = 50;

pub(super) struct Steps {
    path: PathBuf,
    file: File,
    passwords: Vec<String>,
    allowed: Vec<String>,
    secrets: Secrets,
    /// How many of them the file is known to be free of.
    hidden: usize,
}

fn beside(session: &Path) -> PathBuf {
    session.with_file_name("steps.txt")
}

impl Steps {
    pub(super) fn create(
        session: &Path,
        launch: &[String],
        secrets: &Secrets,
    ) -> Result<Self, Error> {
        let path = beside(session);
        let file = File::create(&path).could_not("create", &path)?;
        let (passwords, allowed) = Default::default();
        let mut steps =
            Self { path, file, passwords, allowed, secrets: secrets.clone(), hidden: 0 };
        launch.iter().try_for_each(|line| steps.line(line))?;
        Ok(steps)
    }

    fn line(&mut self, line: &str) -> Result<(), Error> {
        let line = self.hidden(&format!("{line}\n"));
        self.file.write_all(line.as_bytes()).could_not("write", &self.path)
    }

    /// Only in what the session was given: a password such as `click` must not break our own code.
    fn hidden(&self, line: &str) -> String {
        let (mut shown, mut at) = (String::new(), 0);
        for given in given_in(line) {
            shown += &line[at..given.start];
            at = given.end;
            let given = &line[given];
            let hidden = self.secrets.hidden_in_code(given.into());
            // As where the user's name is the password too. Allowances stand above `secret`.
            let same = self.passwords.iter().position(|password| text(password) == given);
            shown += &match same.filter(|_| hidden != given && !line.starts_with(ALLOW)) {
                Some(index) => format!("{}.as_str()", password_variable(index)),
                None => hidden,
            };
        }
        shown + &line[at..]
    }

    /// Takes secrets out of the steps that were written before they were known.
    pub(super) fn redact(&mut self) -> Result<(), Error> {
        if std::mem::replace(&mut self.hidden, self.secrets.count()) == self.hidden {
            return Ok(());
        }
        let steps = fs::read_to_string(&self.path).could_not("read", &self.path)?;
        let hidden: String = steps.split_inclusive('\n').map(|line| self.hidden(line)).collect();
        if hidden != steps {
            let rewritten = replace(&self.path, |file| file.write_all(hidden.as_bytes()));
            let reopened = rewritten.and_then(|()| File::options().append(true).open(&self.path));
            self.file = reopened.could_not("write", &self.path)?;
        }
        Ok(())
    }

    pub(super) fn add(&mut self, call: &str, timeout: Option<Duration>) -> Result<(), Error> {
        let timeout = timeout.map(|time| format!("{TIMEOUT}{}))", time.as_millis()));
        self.line(&format!("{call}{}.await?;", timeout.unwrap_or_default()))
    }

    /// A call that fails because it has opened a dialog, which a later step answers.
    pub(super) fn add_opener(&mut self, call: &str) -> Result<(), Error> {
        self.line(&format!("let _opens_a_dialog = {call}.await;"))
    }

    /// A call that fails, and so lets go of what earlier steps have left down.
    pub(super) fn add_failure(&mut self, call: &str) -> Result<(), Error> {
        self.line(&format!("let _fails_and_lets_go = {call}{TIMEOUT}0)).await;"))
    }

    /// `call` goes on from the dialog.
    pub(super) fn add_answer(
        &mut self,
        call: &str,
        timeout: Option<Duration>,
    ) -> Result<(), Error> {
        if timeout.is_none() {
            return self.add(&format!("app.native_dialog().await?.{call}"), None);
        }
        self.add("let dialog = app.native_dialog()", timeout)?;
        self.add(&format!("dialog.{call}"), timeout)
    }

    /// Lets the test pass although its page throws an error that has this text.
    pub(super) fn allow(&mut self, error: &str) -> Result<(), Error> {
        let is_allowed = self.allowed.iter().any(|allowed| error.contains(allowed));
        if is_allowed || self.allowed.len() == MOST_ALLOWED {
            return Ok(());
        }
        self.allowed.push(error.to_owned());
        self.line(&format!("{ALLOW}{});", text(error)))
    }

    /// An expression that gives the password without holding it.
    pub(super) fn password(&mut self, password: &str) -> String {
        let known = self.passwords.iter().position(|known| known == password);
        let index = known.unwrap_or_else(|| {
            self.passwords.push(password.to_owned());
            self.passwords.len() - 1
        });
        format!("&{}", password_variable(index))
    }
}

fn password_variable(index: usize) -> String {
    let suffix = if index == 0 { String::new() } else { format!("_{}", index + 1) };
    format!("secret(\"TEST_PASSWORD{suffix}\")")
}

/// Where a step has what [`text`] and [`json`] wrote, but for the names of roles and variables.
fn given_in(line: &str) -> Vec<Range<usize>> {
    let (bytes, mut given, mut at, mut json) = (line.as_bytes(), Vec::new(), 0, None);
    while at < bytes.len() {
        let (start, before) = (at, &bytes[..at]);
        at += 1;
        match bytes[start..] {
            [b'r', b'#', b'"', ..] => {
                at = line[start + 3..].find("\"#").map_or(line.len(), |end| start + 3 + end + 2);
            }
            [b'"', ..] => {
                while at < bytes.len() && bytes[at] != b'"' {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at = bytes.len().min(at + 1);
            }
            [b'(', ..] if before.ends_with(b"json!") => json = Some(at),
            [b')', ..] => given.extend(json.take().map(|from| from..start)),
            _ => {}
        }
        let is_a_name =
            || ["secret(", ".env(", ".role("].iter().any(|it| before.ends_with(it.as_bytes()));
        if at > start + 1 && json.is_none() && !is_a_name() {
            given.push(start..at);
        }
    }
    given
}

/// Whether a test or a module can be called so.
pub(crate) fn is_a_name(name: &str) -> bool {
    let is_word = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(is_word)
        && !KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// The source of a module with one test.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) fn test(session: &Path, name: &str) -> Result<String, Error> {
    if !is_a_name(name) {
        let problem = format!("{name:?} cannot be the name of a test");
        return Err(Error::misuse(problem, "write it like spawn_shows_a_card"));
    }
    let variant = Session::read(session)?.variant.map(|name| format!("variant = {name:?}"));
    let path = beside(session);
    let steps = fs::read_to_string(&path).could_not("read", &path)?;
    let options: Vec<_> = variant.into_iter().chain(test_timeout(&steps)).collect();
    let options =
        if options.is_empty() { String::new() } else { format!("({})", options.join(", ")) };
    let secret = "let secret = |name: &str| std::env::var(name).unwrap_or_else(|_| \
                  panic!(\"set {name}, and list it under `[env] pass` in native-e2e.toml\"));";
    let (allowed, calls): (Vec<_>, Vec<_>) = steps.lines().partition(|it| it.starts_with(ALLOW));
    let why = "// The page threw in the session. Remove each line once its error is fixed.";
    let lines = (!allowed.is_empty()).then_some(why).into_iter().chain(allowed);
    let lines = lines.chain(steps.contains("secret(\"").then_some(secret)).chain(calls);
    let body: String = lines.map(|line| format!("    {line}\n")).collect();
    Ok(format!(
        "use native_e2e::prelude::*;\n\n#[native_e2e{options}]\nasync fn {name}(t: &Test) -> Result {{\n{body}    Ok(())\n}}\n"
    ))
}

/// A minute more than the steps with time-outs of their own may take.
fn test_timeout(steps: &str) -> Option<String> {
    let own = |line: &str| line.rsplit_once(TIMEOUT)?.1.strip_suffix(")).await?;")?.parse().ok();
    let millis = steps.lines().filter_map(own).reduce(u64::saturating_add)?;
    Some(format!("timeout = \"{}s\"", millis / 1000 + 60))
}

#[cfg(feature = "cli")]
pub(super) fn launch(started: &Started, mut options: String) -> Vec<String> {
    for (name, value) in &started.env {
        let is_secret = crate::secrets::sources::in_variable(name, value).is_some();
        let value = if is_secret { format!("secret({name:?})") } else { text(value) };
        options += &format!(".env({name:?}, {value})");
    }
    if !started.args.is_empty() {
        options += &format!(".args({})", texts(&started.args));
    }
    options.extend(started.ready.iter().map(|ready| format!(".ready({})", text(ready))));
    options += &started.surroundings.source();
    let start = if options.is_empty() { options } else { format!(".app(){options}") };
    let home = "// The session had a home of its own: put what it held into `t.home()` first.";
    let home = started.home.iter().map(|_| home.to_owned());
    let app =
        "// The session had `--app` or `--engine`: set NATIVE_E2E_APP or `[app] engine` to match.";
    let app = started.overrides_the_project.then(|| app.to_owned());
    home.chain(app).chain([format!("let app = t{start}.launch().await?;")]).collect()
}

pub(super) fn window(label: Option<&str>) -> String {
    label.map_or("app".into(), |label| format!("app.window({}).await?", text(label)))
}

/// The calls that make a locator of `window`.
pub(super) fn locator(window: &str, steps: &[Query]) -> String {
    let call = |step: &Query| {
        let arguments = match step {
            Query::Css { selector } | Query::Xpath { selector } => text(selector),
            Query::Role { role, name } => format!("{}, {}", text(role), matcher(name)),
            Query::TestId { id: wanted }
            | Query::Label { text: wanted }
            | Query::Attribute { text: wanted, .. }
            | Query::Text { text: wanted, .. }
            | Query::WithText { text: wanted }
            | Query::WithoutText { text: wanted }
            | Query::WithDescription { text: wanted } => matcher(wanted),
            Query::Has { steps }
            | Query::HasNot { steps }
            | Query::And { steps }
            | Query::Or { steps } => format!("&{}", locator(window, steps)),
            Query::State { wanted, .. } => wanted.to_string(),
            Query::Level { level } => level.to_string(),
            Query::Nth { index } => index.to_string(),
            Query::Last | Query::Visible | Query::Hidden => String::new(),
            Query::Ref { .. } => unreachable!("refs are replaced before a step is written"),
        };
        format!(".{}({arguments})", step.method())
    };
    window.to_owned() + &steps.iter().map(call).collect::<String>()
}

pub(super) fn matcher(matcher: &Matcher) -> String {
    matcher.spelt(text(&matcher.text))
}

/// Whether it can stand in a source file as it is. The compiler refuses some invisible marks.
fn is_plain(text: &str) -> bool {
    text.chars().all(|c| "\"'\\".contains(c) || c.escape_debug().len() == 1)
}

/// A string literal on one line.
pub(super) fn text(text: &str) -> String {
    if text.contains(['"', '\\']) && !text.contains("\"#") && is_plain(text) {
        return format!("r#\"{text}\"#");
    }
    format!("{text:?}")
}

/// A `Duration`.
pub(super) fn millis(count: impl std::fmt::Display) -> String {
    format!("std::time::Duration::from_millis({count})")
}

pub(super) fn texts(all: &[String]) -> String {
    match all {
        [] => "[\"\"; 0]".into(),
        _ => format!("[{}]", all.iter().map(|it| text(it)).collect::<Vec<_>>().join(", ")),
    }
}

pub(super) fn json(value: &Value) -> String {
    let json = value.to_string();
    // The macro reads Rust's escapes, takes a number for an `i32`, and recurses for each item.
    let fits_the_macro = is_plain(&json)
        && !json.contains('\\')
        && json.split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() < 10)
        && json.matches([',', '[', '{']).count() <= 12;
    match fits_the_macro {
        true => format!("json!({json})"),
        false => format!("{}.parse::<Value>()?", text(&json)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_was_given_is_told_from_our_code(given in r##"[r#"\\()é\n ]{0,8}"##) {
            let (literal, value) = (text(&given), json(&serde_json::json!([given, 4711])));
            let line = format!("app.role({literal}, {literal}).invoke({value}).fill(&secret(\"A\"))");
            let found: Vec<_> = given_in(&line).into_iter().map(|it| &line[it]).collect();
            let in_the_macro = value.strip_prefix("json!(").and_then(|it| it.strip_suffix(')'));
            let data = in_the_macro.or(value.strip_suffix(".parse::<Value>()?")).unwrap();
            prop_assert_eq!(found, [&literal, data]);
        }
    }
}
