//! What fixtures need from macOS, beyond what it shares with Linux.

use std::path::Path;

#[cfg(target_os = "macos")]
pub(crate) use crate::os::unix::programs::*;

/// The first lines of a script that this program runs.
#[cfg(target_os = "macos")]
pub(crate) fn interpreter_line(flag: &str) -> String {
    through_the_shell(crate::os::own_program(), flag)
}

/// The path cannot follow the `#!` itself, where a space would end it.
fn through_the_shell(program: &Path, flag: &str) -> String {
    let quoted = program.to_string_lossy().replace('\'', r"'\''");
    format!("#!/bin/sh\nexec '{quoted}' {flag} \"$0\" \"$@\"\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::unix::programs::write_program;

    #[test]
    fn a_program_at_any_path_gets_what_an_interpreter_would() {
        let dir = tempfile::tempdir().unwrap();
        let [program, script] = ["it's $HOME `a` \\", "a script"].map(|it| dir.path().join(it));
        write_program(&program, "#!/bin/sh\nprintf '[%s]' \"$@\"").unwrap();
        write_program(&script, &through_the_shell(&program, "--flag")).unwrap();
        let ran = std::process::Command::new(&script).args(["two words", "", "*"]).output();
        let wanted = format!("[--flag][{}][two words][][*]", script.display());
        assert_eq!(String::from_utf8(ran.unwrap().stdout).unwrap(), wanted);
    }
}
