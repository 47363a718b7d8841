use super::System::{Linux, MacOs, Windows};
use super::*;

const SETTINGS: &str = "
    env = { pass = ['Rust_Log', 'userprofile', 'HOME', 'acme_key'], set = { Desk_Home = '{home}/desk' } }
    provider.acme.pass = ['ACME_KEY']
";

/// What programs get, and what the body gets.
fn both(system: System, provider: Option<&str>, own: &[(&str, &str)]) -> [Environment; 2] {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join(crate::config::FILE_NAME), SETTINGS).unwrap();
    let own = own.iter().map(|(name, value)| (name.into(), value.into())).collect();
    let config = Config::load(dir.path(), own).unwrap();
    let dirs = SandboxDirs { root: "/w".into(), home: "/w/home".into() };
    let programs = for_programs(system, &config, "/target".as_ref(), &dirs, provider);
    let body = for_body(system, &config, &programs);
    [programs, body]
}

fn get<'a>(env: &'a Environment, name: &str) -> Option<&'a Path> {
    env.get(OsStr::new(name)).map(Path::new)
}

fn path(folders: &[&str]) -> String {
    std::env::join_paths(folders).unwrap().into_string().unwrap()
}

#[test]
fn no_folder_of_the_persons_gets_in_on_any_system() {
    let names = [
        "HOME",
        "UserProfile",
        "HOMEPATH",
        "APPDATA",
        "LOCALAPPDATA",
        "Temp",
        "TMP",
        "TMPDIR",
        "OneDrive",
        "CFFIXED_USER_HOME",
        "XDG_DATA_HOME",
        "WEBVIEW2_USER_DATA_FOLDER",
        "CODEX_HOME",
        "CLAUDE_CONFIG_DIR",
    ];
    for (system, moved) in [
        (Linux, &["HOME", "TMPDIR", "XDG_DATA_HOME"][..]),
        (MacOs, &["HOME", "TMPDIR", "CFFIXED_USER_HOME"]),
        (Windows, &["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"]),
        (Windows, &["WEBVIEW2_USER_DATA_FOLDER", "CODEX_HOME"]),
    ] {
        for env in both(system, None, &names.map(|name| (name, "/ada"))) {
            assert!(env.values().all(|value| value != "/ada"), "{env:?}");
            assert!(moved.iter().all(|name| get(&env, name).unwrap().starts_with("/w")), "{env:?}");
            assert_eq!(get(&env, "DBUS_SESSION_BUS_ADDRESS").is_some(), system == Linux);
        }
    }
}

#[test]
fn windows_takes_a_name_in_any_case_and_gets_each_once() {
    let own_path = path(&["/target/debug/deps", "/tools"]);
    let own = [
        ("Path", &*own_path),
        ("SystemRoot", "/os"),
        ("ProgramFiles(x86)", "/x86"),
        ("RUST_LOG", "debug"),
        ("Acme_Key", "secret"),
    ];
    let [programs, body] = both(Windows, None, &own);
    assert!(body.keys().all(|name| *name == name.to_ascii_uppercase()), "{body:?}");
    for (name, value) in [
        ("PATH", &*path(&[Path::new("/w").join("bin").to_str().unwrap(), "/tools"])),
        ("SYSTEMROOT", "/os"),
        ("PROGRAMFILES(X86)", "/x86"),
        ("RUST_LOG", "debug"),
        ("DESK_HOME", "/w/home/desk"),
        ("TMP", "/w/home/AppData/Local/Temp"),
    ] {
        assert_eq!(get(&programs, name), Some(value.as_ref()));
    }
    let searched: Vec<_> = std::env::split_paths(get(&body, "PATH").unwrap()).collect();
    assert_eq!(searched, ["/w/bin", "/target/debug/deps", "/tools"].map(PathBuf::from));

    assert_eq!(get(&body, "ACME_KEY"), None);
    assert_eq!(get(&both(Windows, Some("acme"), &own)[0], "ACME_KEY"), Some("secret".as_ref()));
    let [on_linux, _] = both(Linux, Some("acme"), &own);
    assert!(["SystemRoot", "RUST_LOG", "Acme_Key"].iter().all(|it| get(&on_linux, it).is_none()));
}

#[test]
fn only_the_body_gets_the_tests_libraries() {
    let libraries = path(&["/target/debug/deps", "/opt/lib"]);
    for (system, name) in [(Linux, "LD_LIBRARY_PATH"), (MacOs, "DYLD_FALLBACK_LIBRARY_PATH")] {
        let [programs, body] = both(system, None, &[(name, &libraries)]);
        assert_eq!(get(&programs, name), Some("/opt/lib".as_ref()));
        assert_eq!(get(&body, name), Some(libraries.as_ref()));
    }
}

#[test]
fn every_folder_that_windows_programs_are_sent_to_exists() {
    let dir = tempfile::tempdir().unwrap();
    let dirs = SandboxDirs { root: "/unused".into(), home: dir.path().to_owned() };
    crate::sandbox::user_dirs::create(Windows, &dirs.home, &Environment::new()).unwrap();
    // WebView2 makes its own.
    let is_there = |(name, dir): &(&str, PathBuf)| dir.is_dir() || name.starts_with("WEBVIEW2");
    assert!(folders(Windows, &dirs).iter().all(is_there));
    assert!(!dirs.home.join(".config").exists());
}
