//! What a test sees of its sandbox.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

use native_e2e::prelude::*;

#[native_e2e]
async fn describes_itself(t: &Test) -> Result {
    let printed = t.command("env").args(["-0"]).success().await?.stdout;
    let programs: BTreeMap<_, _> =
        printed.split('\0').filter_map(|pair| pair.split_once('=')).collect();
    let ask = [
        "--session",
        "--print-reply",
        "--dest=org.freedesktop.DBus",
        "/",
        "org.freedesktop.DBus.ListActivatableNames",
    ];
    let description = json!({
        "home": t.home().path(),
        "mode": t.home().path().metadata()?.permissions().mode() & 0o777,
        "body": std::env::vars().collect::<BTreeMap<_, _>>(),
        "programs": programs,
        "services": t.command("dbus-send").args(ask).success().await?.stdout.matches("string").count(),
    });
    Ok(std::fs::write(crate::mailbox().join("world.json"), description.to_string())?)
}

#[native_e2e]
async fn shows_the_library_path(t: &Test) -> Result {
    let path = t.command("printenv").args(["LD_LIBRARY_PATH"]).success().await?.stdout;
    println!("programs get {path}the body gets {}", std::env::var("LD_LIBRARY_PATH")?);
    Ok(())
}

#[native_e2e]
fn does_nothing() {}

#[native_e2e(home_length = 200, each(turn = ["one", "two"]))]
fn changes_what_it_was_seeded_with(t: &Test) -> Result {
    let home = t.home().path();
    let mode = |path: &str| home.join(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["", ".keys", ".keys/id", "bin/run"].map(mode), [0o700, 0o700, 0o600, 0o755]);
    assert!(home.join("Downloads").is_dir());
    for path in [".keys/id", "Documents/a.md", "linked.md", "linked/b.md"] {
        assert_eq!(std::fs::read_to_string(home.join(path))?, "seed");
        std::fs::write(home.join(path), "changed")?;
    }
    Ok(())
}
