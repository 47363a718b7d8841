use super::*;

const PLACES: [&str; 3] = [".acme/auth.json", ".acme/more.json", "token"];

fn linked(folder: &Path) -> SandboxDirs {
    let dirs = SandboxDirs { root: folder.join("root"), home: folder.join("root/home") };
    fs::create_dir_all(&dirs.home).unwrap();
    fs::create_dir_all(folder.join("own/.acme")).unwrap();
    PLACES.iter().for_each(|place| fs::write(folder.join("own").join(place), "own").unwrap());
    link(&dirs, &folder.join("own"), &PLACES.map(Path::new)).unwrap();
    dirs
}

fn renew(dirs: &SandboxDirs, place: &str) {
    fs::write(dirs.home.join("new"), "renewed").unwrap();
    fs::rename(dirs.home.join("new"), dirs.home.join(place)).unwrap();
}

#[track_caller]
fn kept(replaced: &[Replaced]) -> &Path {
    let [Replaced::Kept { file, .. }] = replaced else { panic!("{replaced:?}") };
    file
}

#[test]
fn only_the_links_that_we_made_are_removed_and_a_new_file_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let (dirs, own) = (linked(folder.path()), folder.path().join("own"));
    let [ours, file, twin] = PLACES.map(|place| dirs.home.join(place));
    assert_eq!(fs::read_to_string(&ours).unwrap(), "own");
    renew(&dirs, PLACES[1]);
    // It leads to the same place, and is someone else's.
    os::symlink(&twin.read_link().unwrap(), &dirs.home.join("new")).unwrap();
    fs::rename(dirs.home.join("new"), &twin).unwrap();

    let replaced = release(&dirs.root);
    assert!(!ours.is_symlink() && !file.exists() && twin.is_symlink());
    crate::sandbox::dirs::remove(&dirs.root).unwrap();
    assert!(!dirs.root.exists());
    assert_eq!(fs::read_to_string(kept(&replaced)).unwrap(), "renewed");
    assert!(PLACES.iter().all(|place| fs::read(own.join(place)).unwrap() == b"own"));
    let renewals = PLACES.map(|place| renewals_of(&own, place.as_ref()).len());
    assert_eq!(renewals, [0, 1, 0]);
}

#[test]
fn a_link_to_a_new_file_is_kept_as_that_file() {
    let folder = tempfile::tempdir().unwrap();
    let dirs = linked(folder.path());
    fs::write(dirs.home.join("token.2"), "renewed").unwrap();
    fs::remove_file(dirs.home.join("token")).unwrap();
    os::symlink(&dirs.home.join("token.2"), &dirs.home.join("token")).unwrap();
    let replaced = release(&dirs.root);
    assert!(!kept(&replaced).is_symlink());
    assert_eq!(fs::read_to_string(kept(&replaced)).unwrap(), "renewed");
}

#[test]
fn a_file_that_cannot_be_moved_keeps_its_home_until_it_can() {
    let folder = tempfile::tempdir().unwrap();
    let (dirs, own) = (linked(folder.path()), folder.path().join("own"));
    let Receipt { nonce, .. } = read_json(&dirs.root.join(RECEIPT)).unwrap();
    let obstacle = store::kept_path(&own, &nonce, "".as_ref()).components().collect::<PathBuf>();
    fs::write(&obstacle, "").unwrap();
    renew(&dirs, "token");
    crate::sandbox::dirs::remove(&dirs.root).unwrap();
    let stuck = renewals_of(&own, "token".as_ref());
    assert!(matches!(&stuck[..], [it @ Replaced::Stuck { .. }] if it.lies_in(&dirs.root)));

    fs::remove_file(obstacle).unwrap();
    assert_eq!(fs::read_to_string(kept(&renewals_of(&own, "token".as_ref()))).unwrap(), "renewed");
}

#[test]
fn what_replaced_a_link_of_the_first_release_stays_in_its_home() {
    let folder = tempfile::tempdir().unwrap();
    let dirs = linked(folder.path());
    let Receipt { nonce, .. } = read_json(&dirs.root.join(RECEIPT)).unwrap();
    let path = marker_path(&dirs.home, &nonce);
    let mut marker: serde_json::Value = read_json(&path).unwrap();
    marker.as_object_mut().unwrap().remove("own_home").unwrap();
    write_json(&path, &marker).unwrap();
    renew(&dirs, "token");
    crate::sandbox::dirs::remove(&dirs.root).unwrap();
    assert_eq!(fs::read_to_string(dirs.home.join("token")).unwrap(), "renewed");
    assert!(!dirs.home.join(PLACES[0]).is_symlink());
}

#[test]
fn powershell_is_given_paths_and_no_patterns() {
    let [file, source] = ["/k/[a]", "/Zoë's/a"].map(Path::new);
    assert_eq!(
        replaced::commands(crate::config::system::System::Windows, file, source),
        [
            "Move-Item -Force -LiteralPath '/k/[a]' -Destination '/Zoë''s/a'",
            "Remove-Item -LiteralPath '/k/[a]'"
        ]
    );
}

#[test]
fn links_are_removed_after_their_receipt_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let dirs = linked(folder.path());
    fs::remove_file(dirs.root.join(RECEIPT)).unwrap();
    assert!(release_below(&dirs.home, 0).is_empty());
    assert!(PLACES.iter().all(|place| !dirs.home.join(place).is_symlink()));
}

#[test]
fn a_marker_of_another_nonce_or_version_removes_nothing() {
    for (key, value) in [("nonce", serde_json::json!("0")), ("version", 2.into())] {
        let folder = tempfile::tempdir().unwrap();
        let dirs = linked(folder.path());
        let Receipt { nonce, .. } = read_json(&dirs.root.join(RECEIPT)).unwrap();
        let path = marker_path(&dirs.home, &nonce);
        let mut marker: serde_json::Value = read_json(&path).unwrap();
        marker[key] = value;
        write_json(&path, &marker).unwrap();
        assert_eq!(release(&dirs.root), [Replaced::Unknown(path)]);
        assert!(PLACES.iter().all(|place| dirs.home.join(place).is_symlink()));
    }
}

#[test]
fn nothing_is_replaced_or_written_through_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let (dirs, own) = (linked(folder.path()), folder.path().join("own"));
    release(&dirs.root);
    fs::write(dirs.home.join("token"), "theirs").unwrap();
    link(&dirs, &own, &[Path::new("token")]).unwrap();
    assert!(release(&dirs.root).is_empty());
    assert_eq!(fs::read_to_string(dirs.home.join("token")).unwrap(), "theirs");

    fs::remove_dir(dirs.home.join(".acme")).unwrap();
    let error = link(&dirs, &own, &[".acme", ".acme/new/x"].map(Path::new)).unwrap_err();
    assert!(error.to_string().contains("is inside a link") && !own.join(".acme/new").exists());
}
