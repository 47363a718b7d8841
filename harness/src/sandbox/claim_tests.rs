use super::*;

struct Places {
    _folder: tempfile::TempDir,
    top: PathBuf,
}

impl Places {
    fn new() -> Self {
        let _folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(_folder.path()).unwrap();
        for name in ["Temporary files/native-e2e-old", "repo", "own"] {
            fs::create_dir_all(top.join(name)).unwrap();
        }
        Self { _folder, top }
    }

    fn guard(&self, value: impl Into<PathBuf>) -> Result<SafeHome, ClaimError> {
        let setting = Setting { variable: "HOME".into(), value: value.into() };
        SafeHome::within(&setting, &self.top.join("Temporary files"), &self.top.join("repo"))
    }
}

#[test]
fn only_windows_ignores_the_case_of_a_home_that_is_yet_to_be_made() {
    for system in [System::Linux, System::MacOs, System::Windows] {
        let allows = |path: &str| {
            is_allowed(system, path.as_ref(), "/T".as_ref(), "/r/.tmp/native-e2e".as_ref())
        };
        assert!(allows("/T/native-e2e-a/b") && allows("/r/.tmp/native-e2e"));
        assert!(!allows("/T") && !allows("/T/a/native-e2e") && !allows("/r/.tmp/native-e2e2"));
        for other_case in ["/T/Native-E2E-a", "/r/.TMP/native-e2e/a"] {
            assert_eq!(allows(other_case), system == System::Windows, "{system:?}");
        }
    }
}

#[test]
fn a_claim_keeps_another_run_out_until_it_is_given_up() {
    let places = Places::new();
    let home = || places.guard(places.top.join("repo/.tmp/native-e2e/homes")).unwrap();
    let first = Owner::of_process(os::this_process().id);
    let second = Owner { run: "second".into(), ..first.clone() };
    let claim = Claim::take(home(), &first).unwrap();
    let old = claim.home_for("test").unwrap();
    assert!(home().has_a_home_in_use());
    assert!(matches!(Claim::take(home(), &second), Err(ClaimError::InUse { .. })));
    drop(claim);
    let _claim = Claim::take(home(), &second).unwrap();
    assert!(!old.parent().unwrap().exists());
}

#[cfg(windows)]
#[test]
fn every_spelling_of_a_folder_is_judged_as_that_folder() {
    let places = Places::new();
    let top = places.top.to_str().unwrap();
    for spelling in [
        format!(r"{top}\Temporary files\native-e2e-old\new"),
        format!(r"\\?\{top}\Temporary files\native-e2e-old\new"),
        format!(r"{top}/own/../Temporary files/native-e2e-old./new. "),
        format!(r"{}\new", format!(r"{top}\Temporary files\native-e2e-old").to_uppercase()),
    ] {
        let found = places.guard(&spelling).unwrap().path.to_str().unwrap().to_lowercase();
        assert_eq!(found, format!(r"{top}\Temporary files\native-e2e-old\new").to_lowercase());
    }
    for outside in [
        format!(r"{top}\Temporary files"),
        format!(r"{top}\Temporary files\native-e2e-old\..\..\own"),
        format!(r"\\?\{top}\Temporary files\native-e2e-old\..\..\own"),
        format!(r"\\?\{top}\Temporary files\native-e2e-old/../../own"),
        format!(r"\\?\{top}\own"),
    ] {
        assert!(places.guard(&outside).is_err(), "{outside}");
    }
}

#[cfg(windows)]
#[test]
fn a_home_may_be_longer_than_max_path() {
    let places = Places::new();
    let long = places.top.join("Temporary files/native-e2e-a").join(["long"; 70].join("/"));
    let owner = Owner::of_process(os::this_process().id);
    let claim = Claim::take(places.guard(&long).unwrap(), &owner).unwrap();
    fs::create_dir(claim.home_for("test").unwrap()).unwrap();
    assert!(long.join("test/home").is_dir());
}

#[cfg(windows)]
#[test]
fn a_long_home_that_exists_passes_the_guard() {
    let places = Places::new();
    let long = places.top.join("Temporary files/native-e2e-a").join(["long"; 70].join("/"));
    fs::create_dir_all(&long).unwrap();
    places.guard(&long).unwrap();
}

#[cfg(windows)]
#[test]
fn a_junction_does_not_lead_the_guard_or_a_removal_out() {
    let places = Places::new();
    let (own, old) = (places.top.join("own"), places.top.join("Temporary files/native-e2e-old"));
    fs::write(own.join("letter"), "").unwrap();
    for link in [old.join("out"), places.top.join("repo/.tmp")] {
        junction::create(&own, &link).unwrap();
        assert!(matches!(places.guard(link.join("native-e2e")), Err(ClaimError::Unsafe { .. })));
    }
    os::remove_tree(&old).unwrap();
    assert!(!old.exists() && own.join("letter").exists());
}
