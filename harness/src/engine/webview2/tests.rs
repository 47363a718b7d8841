//! What Windows would run, with Linux's programs in the places of its own.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;
use tokio::sync::mpsc;

use super::*;
use crate::config::vars::Vars;
use crate::engine::inspected::Inspected;
use crate::error::ErrorKind;
use crate::journal::Journal;
use crate::sandbox::Sandbox;
use crate::sandbox::dirs::SandboxDirs;

/// The folders and programs of a Windows, whose `tar` is libarchive's.
pub(crate) struct Machine {
    pub vars: Vars,
    root: TempDir,
}

impl Machine {
    pub(crate) fn with(runtime: &str) -> Self {
        let root = tempfile::Builder::new().prefix("Zoë B").tempdir().unwrap();
        let system = root.path().join("System32");
        fs::create_dir(&system).unwrap();
        for (name, real) in [("curl.exe", "curl"), ("tar.exe", "bsdtar")] {
            symlink(which::which(real).expect(real), system.join(name)).unwrap();
        }
        let reg = r#"#!/bin/sh
            case "$*" in 'query HKCU\'*'{F3017226-'*'} /v pv') ;; *) exit 1 ;; esac
            read version < "$SYSTEMROOT/version"
            printf '\r\n%s\r\n    pv    REG_SZ    %s\r\n\r\n' "$2" "$version""#;
        fs::write(system.join("reg"), reg).unwrap();
        // A file that this process has had open for writing may be open in another test's child.
        let install = Command::new("install").args(["reg", "reg.exe"]).current_dir(system).status();
        assert!(install.unwrap().success());

        let mut vars = Vars::default();
        vars.ambient.insert("SYSTEMROOT".into(), root.path().into());
        vars.ambient.insert("LocalAppData".into(), root.path().join("Local").into());
        let machine = Self { vars, root };
        machine.install(runtime);
        machine
    }

    pub(crate) fn install(&self, runtime: &str) {
        fs::write(self.root.path().join("version"), runtime).unwrap();
    }

    /// The files in the person's local folder.
    #[cfg(feature = "cli")]
    pub(crate) fn kept(&self) -> Vec<String> {
        let local = self.root.path().join("Local");
        let all = walkdir::WalkDir::new(&local).into_iter().flatten();
        let files = all.filter(|entry| !entry.file_type().is_dir());
        files.map(|it| it.path().strip_prefix(&local).unwrap().display().to_string()).collect()
    }
}

#[test]
fn an_elevated_process_is_refused_unless_the_runtime_is_known_to_be_older() {
    let machine = Machine::with("149.0.4022.98");
    let refusal = |is_elevated| {
        runtime::refuse_elevated(&machine.vars, is_elevated).err().map(|error| error.to_string())
    };
    assert_eq!(refusal(true), None);
    machine.install("150.0.4078.65");
    assert_eq!(refusal(false), None);
    assert!(refusal(true).unwrap().contains("elevated, and WebView2 150.0.4078.65 then ignores"));
    machine.install("0.0.0.0");
    assert!(refusal(true).unwrap().contains("of an unknown version"));
    assert!(runtime::installed(&machine.vars).unwrap_err().to_string().contains("not installed"));
}

/// An app that starts Chromium as WebView2 starts its browser.
#[tokio::test]
async fn a_browser_is_attached_to_only_on_the_launchs_profile() {
    let root = tempfile::tempdir_in("/tmp").unwrap();
    let dirs = SandboxDirs { root: root.path().into(), home: root.path().into() };
    let env = [("PATH", std::env::var_os("PATH").unwrap()), ("HOME", root.path().into())];
    let env = env.map(|(name, value)| (name.into(), value)).into();
    let journal = Journal::create(root.path(), &Default::default()).unwrap();
    let sandbox = Sandbox::new(dirs, env, None, false, journal);
    let [profile, other] = [(); 2].map(|()| Profile::fresh(root.path()).unwrap());

    let browser = r#"chromium --embedded-browser-webview=1 --headless --no-sandbox --no-proxy-server \
        --user-data-dir="$WEBVIEW2_USER_DATA_FOLDER/EBWebView" $WEBVIEW2_ADDITIONAL_BROWSER_ARGUMENTS \
        --host-resolver-rules='MAP * ~NOTFOUND' about:blank; exit"#;
    fs::write(root.path().join("app.sh"), browser).unwrap();
    let mut app = sandbox.command("sh");
    let settings = [
        ("WEBVIEW2_USER_DATA_FOLDER", profile.folder()),
        ("WEBVIEW2_ADDITIONAL_BROWSER_ARGUMENTS", "--remote-debugging-port=0"),
    ];
    let settings = settings.map(|(name, value)| (name.into(), value.into())).into();
    profile.apply(&settings, app.arg("app.sh")).unwrap();
    let app = sandbox.spawn("app", app).unwrap();

    let (health, deadline) = (Arc::new(Health::of(&app)), Deadline::after(Duration::from_secs(60)));
    let (found, mut pages) = mpsc::unbounded_channel();
    let both = async {
        let on_page = Box::new(move |page| drop(found.send(page)));
        let attached = attach(&app, &profile, on_page, &health, deadline).await?;
        let page = deadline.limit("no page", async { Ok(pages.recv().await) }).await?;
        let Some(Inspected::Chromium(page)) = page else { unreachable!() };
        let answer =
            page.send("Runtime.evaluate", json!({ "expression": "6 * 7" }), deadline).await?;
        let stray = attach(&app, &other, Box::new(drop), &health, deadline).await.err();
        Ok((attached.version, answer, stray))
    };
    let outcome = health.guard(both).await;
    let family = app.family();
    family.iter().copied().for_each(os::kill);
    while family.iter().any(|id| id.is_alive()) {
        tokio::task::yield_now().await;
    }

    let (version, answer, stray) = outcome.unwrap();
    assert!(runtime::Version::within(&version).is_some(), "{version}");
    assert_eq!(answer["result"]["value"], 42);
    let stray = stray.unwrap();
    assert!(matches!(stray.kind(), ErrorKind::WrongProfile { .. }), "{stray}");
}
