//! Running one command in the shell that a terminal shows.

use super::handle::Terminal;
use super::screen::{Detail, Screen};
use crate::context::action::Action;
use crate::error::{Error, excerpt};
use crate::wait::Seen;

/// Linux drops what a line has beyond 4,095 bytes.
const LONGEST_LINE: usize = 4000;

/// After an error in a plain `eval`, dash skips the rest of the line. zsh's `command` knows no builtins.
const EVAL: &str = r#"$(test "${ZSH_VERSION-}" || echo command) eval"#;

const CUT: &str = "[… the start has left the terminal …]";

/// What [`Terminal::run`] gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ran {
    /// The lines that the command left in the terminal, with no line end after the last. If the
    /// first have been cleared or have passed the scrollback's limit, a line in their place says so.
    pub output: String,
    /// The shell's `$?`.
    pub code: u8,
}

impl Terminal {
    /// Has the POSIX shell in this terminal run `command`, and waits until that has ended. The
    /// shell must be at an empty prompt.
    ///
    /// The end is known by a marker that the shell puts together, so no echo can pass for it.
    ///
    /// A line of the command may have about 3,800 bytes, and no tab or other control character.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, terminal::Terminal};
    /// # async fn example(terminal: Terminal) -> Result {
    /// let ran = terminal.run("test -t 1 && echo yes").await?;
    /// assert_eq!((ran.output.as_str(), ran.code), ("yes", 0));
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn run(&self, command: &str) -> Action<Ran> {
        let (what, command) =
            (format!("run {:?} in the terminal", excerpt(command)), command.to_owned());
        self.action(what, |terminal, deadline| async move {
            let markers = Markers(terminal.context.sandbox.journal.next_id());
            terminal.paste_text(&markers.around(&command)?, deadline).await?;
            terminal.press_chord("Enter".parse()?, deadline).await?;
            let check = |screen: Screen| {
                markers
                    .read(screen.text())
                    .map_or_else(|| Seen::Waiting(screen.to_string()), Seen::Ready)
            };
            terminal.until(Detail::Text, deadline, check).await
        })
    }
}

/// Short, because wterm does not say where a row wraps.
struct Markers(u64);

impl Markers {
    fn around(&self, command: &str) -> Result<String, Error> {
        if let Some(key) = command.chars().find(|c| c.is_control() && *c != '\n') {
            let problem = format!("the terminal would take {key:?} in the command for a key");
            return Err(Error::misuse(problem, "have `printf` write it"));
        }
        // Quoted, so that a comment or an `&` in it cannot swallow the last marker.
        let (id, quoted) = (self.0, command.replace('\'', r"'\''"));
        let text = format!(
            r#"printf '\n%s-%s\n' run {id}; {EVAL} '{quoted}'; printf '\n%s-%s-%s.\n' ran {id} "$?""#
        );
        if text.lines().any(|line| line.len() > LONGEST_LINE) {
            let problem =
                "a line of the command is longer than a terminal takes, which is about 3,800 bytes";
            return Err(Error::misuse(problem, "put it in a file, and run that"));
        }
        Ok(text)
    }

    fn read(&self, text: &str) -> Option<Ran> {
        let (before, after) = text.rsplit_once(&format!("\nran-{}-", self.0))?;
        let code = after.split_once('.')?.0.parse().ok()?;
        let output = match before.rsplit_once(&format!("run-{}\n", self.0)) {
            Some((_, output)) => output.to_owned(),
            None => format!("{CUT}\n{before}"),
        };
        Some(Ran { output: output.strip_suffix('\n').unwrap_or(&output).to_owned(), code })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, ..crate::seeded() })]

        #[test]
        fn only_the_shell_can_end_a_command_and_its_text_stays_text(word in r#"[ -~é\n]{0,12}x"#) {
            let command = format!("printf %s '{}' # ran-7-0.", word.replace('\'', r"'\''"));
            let typed = Markers(7).around(&command).unwrap();
            prop_assert_eq!(Markers(7).read(&typed), None);
            let said = std::process::Command::new("sh").args(["-c", &typed]).output().unwrap();
            let ran = Markers(7).read(&(typed + str::from_utf8(&said.stdout).unwrap()));
            prop_assert_eq!(ran, Some(Ran { output: word, code: 0 }));
        }
    }
}
