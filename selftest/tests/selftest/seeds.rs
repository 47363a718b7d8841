//! `[home] copy`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::Value;

use crate::support::{Project, RunToEnd};

const TEST: &str = "world::changes_what_it_was_seeded_with";

fn seeded() -> Project {
    let project = Project::new();
    project.configure("[home]\ncopy = 'tests/home'");
    for (path, mode) in [(".keys/id", 0o400), ("bin/run", 0o555), ("Documents/a.md", 0o644)] {
        let file = project.write(&format!("e2e/tests/home/{path}"), "seed");
        fs::set_permissions(file, Permissions::from_mode(mode)).unwrap();
    }
    let seed = project.root.join("e2e/tests/home");
    fs::set_permissions(seed.join(".keys"), Permissions::from_mode(0o700)).unwrap();
    symlink(project.write("shared/b.md", "seed"), seed.join("linked.md")).unwrap();
    symlink("../../../shared", seed.join("linked")).unwrap();
    project
}

#[test]
fn each_test_changes_a_copy_of_its_own_wherever_its_home_is() {
    let project = seeded();
    project.run(&[TEST]).passes().says("2 passed");
    project
        .probe(&[TEST])
        .env("NATIVE_E2E_HOME", ".tmp/native-e2e")
        .ran()
        .passes()
        .says("2 passed");
    for source in ["shared/b.md", "e2e/tests/home/.keys/id", "e2e/tests/home/Documents/a.md"] {
        assert_eq!(fs::read_to_string(project.root.join(source)).unwrap(), "seed");
    }
    project.assert_nothing_is_left();
}

#[test]
fn a_folder_that_cannot_be_copied_is_named() {
    let project = seeded();
    let refused = |copy: &str, said: &str| {
        project.configure(&format!("[home]\ncopy = {copy:?}"));
        project.run(&["world::does_nothing"]).fails().says(said);
        project.assert_nothing_is_left();
    };
    refused("tests/hom", "e2e/tests/hom, which is not there");
    refused("{root}/shared/b.md", "dépôt/shared/b.md, which is not a folder");
    refused("..", "holds the target directory");
    refused("../..", "holds the test's home");
    for (name, target) in [("dead", "nowhere"), ("circle", "..")] {
        fs::create_dir(project.root.join(name)).unwrap();
        symlink(target, project.root.join(name).join("link")).unwrap();
        refused(&format!("../{name}"), &format!("{name}/link"));
        fs::remove_dir_all(project.root.join(name)).unwrap();
    }
}

#[test]
fn a_session_and_the_doctor_are_seeded_but_a_reused_home_only_once() {
    let project = Project::new();
    let copy = "\n[home]\ncopy = 'home'";
    project.write("e2e/home/page.html", "seed");
    project.script("e2e/app", "echo \"found a $(cat \"$HOME/page.html\")\"; exit 3");
    project.configure(&format!("[build]\ncommand = ['true']\nartifact = 'app'{copy}"));
    project.program(&["doctor"]).ran().fails().says("found a seed");

    project.show_in_shell("text");
    let settings = fs::read_to_string(project.root.join("e2e/native-e2e.toml")).unwrap();
    project.write("e2e/native-e2e.toml", &(settings + copy));
    let page_in_session = |args: &[&str]| {
        let started = project.program(&["verify", "start"]).args(args).ran();
        let started: Value = started.passes().stdout.parse().unwrap();
        let page =
            fs::read_to_string(Path::new(started["home"].as_str().unwrap()).join("page.html"));
        let stop = ["verify", "stop", "--session", started["session"].as_str().unwrap()];
        project.program(&stop).ran().passes();
        page.unwrap()
    };
    let kept = project.root.join("kept");
    assert_eq!(page_in_session(&[]), "seed");
    assert_eq!(page_in_session(&["--home", kept.to_str().unwrap()]), "seed");
    project.write("kept/page.html", "changed");
    assert_eq!(page_in_session(&["--home", kept.to_str().unwrap()]), "changed");
}
