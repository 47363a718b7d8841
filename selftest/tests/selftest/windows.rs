//! What native windows and dialogs mean for a test's outcome, and for the person's own files.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Project, RunToEnd};

#[test]
fn a_test_that_times_out_names_the_dialog_and_keeps_a_picture_of_the_desktop() {
    let ran = Project::with_desk().run(&["hangs_behind_a_dialog"]);
    ran.fails().says("the test timed out");
    assert_eq!(ran.note("blocking"), r#"the native dialog "Remove 🦀""#);
    let evidence = Path::new(ran.note("report")).parent().unwrap().read_dir().unwrap();
    let mut files = evidence.map(|entry| entry.unwrap().path());
    let picture = files.find(|path| path.to_string_lossy().ends_with("desktop.png")).unwrap();
    let size = [1920_u32.to_be_bytes(), 1080_u32.to_be_bytes()].concat();
    assert_eq!(fs::read(picture).unwrap()[16..24], size);
}

#[test]
fn the_exit_that_follows_closing_the_last_window_is_no_failure() {
    Project::with_desk().run(&["outlives_its_last_window"]).passes().says("1 passed");
}

#[test]
fn a_saved_setting_leaves_the_persons_own_profile_unchanged() {
    let project = Project::with_desk();
    let person = project.root.join("pat");
    project.write("pat/.desk/layout.json", r#"{ "version": 1, "view": "grid", "sidebar": true }"#);
    project.write("pat/data/dev.native-e2e.desk/localstorage/mine", "");
    project.write("pat/config/glib-2.0/settings/keyfile", "");
    let listing = || project.command("find").arg(&person).args(["-printf", "%p %s %T@\n"]).ran();
    let before = listing().stdout;

    let mut probe = project.probe(&["saves_a_setting"]);
    // The build still needs the toolchain of whoever runs this.
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        let usual = || std::env::home_dir().unwrap().join(folder);
        probe.env(name, std::env::var_os(name).map_or_else(usual, PathBuf::from));
    }
    probe.env("HOME", &person).env("DESK_HOME", person.join(".desk"));
    probe.env("XDG_DATA_HOME", person.join("data")).env("XDG_CONFIG_HOME", person.join("config"));
    probe.ran().passes().says("1 passed");
    assert_eq!(listing().stdout, before);
}
