//! `tauri-plugin-single-instance` hands a launch's arguments to the copy that already runs. If that
//! is the person's own, it acts on them in the real profile.

use std::path::Path;

use crate::config::system::System;
use crate::error::{Error, ErrorKind, IoContext};
use crate::os;

/// The plugin's name. A build that leaves the plugin out may run beside a copy that has it.
const MARK: &[u8] = b"single-instance";

/// What the plugin's first instance holds: a mutex, or a socket. On Linux it is a name on the
/// test's own bus.
fn name(system: System, identifier: &str) -> Option<String> {
    match system {
        System::Linux => None,
        System::MacOs => Some(format!("/tmp/{}_si.sock", identifier.replace(['.', '-'], "_"))),
        System::Windows => Some(format!("{identifier}-sim")),
    }
}

/// For a test's first launch, before which no copy is the test's own.
pub(crate) fn check(system: System, identifier: &str, app: &Path) -> Result<(), Error> {
    if !name(system, identifier).is_some_and(|name| os::is_name_held(&name))
        || memchr::memmem::find(&std::fs::read(app).could_not("read", app)?, MARK).is_none()
    {
        return Ok(());
    }
    Err(ErrorKind::NotIsolated {
        problem: format!("another copy of {identifier} runs, and would get this one's arguments"),
        fix: "quit that copy, or give the tests' build another `identifier` in \
              `[build] tauri-config`"
            .into(),
    }
    .into())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::wait::{self, Deadline};

    #[cfg(unix)]
    const SYSTEM: System = System::MacOs;
    #[cfg(windows)]
    const SYSTEM: System = System::Windows;

    #[test]
    fn each_system_has_the_plugins_name() {
        let names = [System::Linux, System::MacOs, System::Windows].map(|it| name(it, "a.b-c"));
        assert_eq!(names, [None, Some("/tmp/a_b_c_si.sock".into()), Some("a.b-c-sim".into())]);
    }

    #[test]
    fn an_app_with_the_plugin_is_refused_only_while_another_copy_runs() {
        let folder = tempfile::tempdir().unwrap();
        let identifier = format!("native-e2e.{:x}", getrandom::u64().unwrap());
        let check = |app: &str| {
            std::fs::write(folder.path().join("app"), app).unwrap();
            check(SYSTEM, &identifier, &folder.path().join("app")).map_err(|it| it.to_string())
        };
        let name = name(SYSTEM, &identifier).unwrap();
        assert_eq!(check("a single-instance app"), Ok(()));

        #[cfg(unix)]
        let (copy, _file) = (
            std::os::unix::net::UnixListener::bind(&name).unwrap(),
            tempfile::TempPath::try_from_path(&name).unwrap(),
        );
        #[cfg(windows)]
        let copy = os::hold_name(&name).unwrap();
        assert!(check("a single-instance app").unwrap_err().contains(&identifier));
        assert_eq!(check("another app"), Ok(()));
        #[cfg(unix)]
        {
            copy.set_nonblocking(true).unwrap();
            assert!(copy.accept().is_err(), "the other copy would take that for a launch");
        }

        // A socket's file stays. A child that another test is starting holds a copy until it execs.
        drop(copy);
        let deadline = Deadline::after(Duration::from_secs(30));
        let is_free = || match check("a single-instance app") {
            Err(_) if !deadline.remaining().is_zero() => Ok(None),
            checked => checked.map(Some),
        };
        wait::block_until(is_free).unwrap();
    }
}
