//! Kept homes go when their run's folder has, if they are provably ours.

use std::fs;
use std::os::unix::fs::{MetadataExt, lchown, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::background::Background;
use crate::support::{Project, RunToEnd};

/// The folder that holds the home of a test that has just failed.
fn kept(project: &Project) -> PathBuf {
    project.run(&["--exact", "outcomes::panics"]).fails().home().parent().unwrap().into()
}

fn cargo_clean(project: &Project) {
    fs::remove_dir_all(project.root.join("target")).unwrap();
}

fn next_run(project: &Project) {
    project.run(&["--exact", "outcomes::passes"]).passes();
}

fn age(project: &Project, root: &Path) {
    project.command("touch").args(["-d", "15 days ago"]).arg(root).ran().passes();
}

#[test]
fn a_kept_home_goes_after_its_run_and_not_before() {
    let (project, other) = (Project::new(), Project::new());
    let root = kept(&project);
    let precious = project.write("precious/file", "");
    symlink(precious.parent().unwrap(), root.join("home/link")).unwrap();
    age(&project, &root);
    let run_of_another_project =
        || other.probe(&["outcomes::passes"]).env("TMPDIR", project.temp()).ran().passes().code;
    run_of_another_project();
    assert!(root.join("home").is_dir());

    cargo_clean(&project);
    run_of_another_project();
    project.assert_nothing_is_left();
    assert!(precious.exists());
}

#[test]
fn a_live_run_keeps_its_homes_through_cargo_clean() {
    let project = Project::new();
    let both = ["--exact", "outcomes::panics", "ownership::stays_alone", "--test-threads=1"];
    let mut run = Background::start(&mut project.probe(&both));
    run.up(&project);
    cargo_clean(&project);
    next_run(&project);
    assert_eq!(project.sandboxes().len(), 2);
    run.let_go(&project);
}

#[test]
fn what_is_not_provably_ours_stays() {
    let project = Project::new();
    let [moved, unmarked, newer, foreign, ours] = [(); 5].map(|()| kept(&project));
    let (temp, away) = (project.temp(), project.root.join("away"));
    project.command("cp").arg("-a").arg(&ours).arg(temp.join("native-e2e-backup")).ran().passes();
    fs::rename(&moved, &away).unwrap();
    symlink(&away, &moved).unwrap();
    fs::remove_file(unmarked.join(".native-e2e-run")).unwrap();
    let origin = fs::read_to_string(newer.join(".origin.json")).unwrap();
    fs::write(newer.join(".origin.json"), origin.replace(r#""version":1"#, r#""version":2"#))
        .unwrap();
    // Only root can give a folder away, and only root could remove another user's.
    match foreign.metadata().unwrap().uid() {
        0 => lchown(&foreign, Some(65534), None).unwrap(),
        _ => fs::remove_dir_all(&foreign).unwrap(),
    }
    let mut others = project.sandboxes();
    others.iter().for_each(|root| age(&project, root));
    others.retain(|root| *root != ours);

    cargo_clean(&project);
    next_run(&project);
    assert!(!ours.exists());
    assert!(others.iter().all(|root| root.join("home").is_dir()), "{:?}", project.sandboxes());
}

#[test]
fn a_home_whose_run_cannot_be_looked_for_goes_after_two_weeks() {
    let (project, removed) = (Project::new(), Project::new());
    let mut elsewhere = removed.probe(&["--exact", "outcomes::panics"]);
    let home = elsewhere.env("TMPDIR", project.temp()).ran().fails().home();
    drop(removed);
    // As 0.1.0 left them: for a run that has gone, for a test that runs, for a run that is here.
    let [gone, running] = [(); 2].map(|()| kept(&project));
    fs::create_dir(running.join("run")).unwrap();
    for root in [&gone, &running] {
        fs::remove_file(root.join(".origin.json")).unwrap();
    }
    cargo_clean(&project);
    let here = kept(&project);
    fs::remove_file(here.join(".origin.json")).unwrap();
    assert_eq!(project.sandboxes().len(), 4);

    project.sandboxes().iter().for_each(|root| age(&project, root));
    next_run(&project);
    assert_eq!([home, gone, running, here].map(|it| it.exists()), [false, false, true, true]);
}

#[test]
fn a_crowded_temporary_folder_is_soon_looked_through() {
    let project = Project::new();
    for number in 0..5000 {
        fs::write(project.temp().join(format!("other-{number}")), "").unwrap();
        fs::create_dir(project.temp().join(format!("native-e2e-{number:06}"))).unwrap();
    }
    let began = Instant::now();
    next_run(&project);
    println!("a run among 10,000 entries took {:?}", began.elapsed());
    assert!(began.elapsed() < Duration::from_secs(5));
    assert_eq!(project.sandboxes().len(), 10_000);
}
