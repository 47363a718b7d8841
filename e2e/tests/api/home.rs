//! The home: its folders and files, and SQLite databases in it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use native_e2e::ErrorKind::{Decode, Io, Misuse, Sqlite};
use native_e2e::prelude::*;
use native_e2e::{Dir, File};
use rusqlite::Connection;

use crate::support::assert_fails;

/// As an app would open it, but one that fails as soon as it meets a lock.
fn connect(file: &File, setup: &str) -> Result<Connection> {
    let connection = Connection::open(file)?;
    connection.busy_timeout(Duration::ZERO)?;
    // Waiting for the disk takes seconds on a busy machine.
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    connection.execute_batch(setup)?;
    Ok(connection)
}

fn contents(dir: &Dir) -> Result<Vec<(String, Option<Vec<u8>>)>> {
    let names = dir.list()?.into_iter();
    Ok(names.map(|name| (name.clone(), dir.file(name).bytes().ok())).collect())
}

#[native_e2e]
async fn the_app_has_the_folders_and_the_database_that_the_test_sees(t: &Test) -> Result {
    let home = t.home();
    let (data, config) = (home.app_data().await?, home.app_config().await?);
    home.copy_in("tests/data/layout.json", "desk/layout.json")?;
    let database = home.file("desk/state.db");
    drop(connect(&database, "PRAGMA journal_mode = WAL")?);
    let app = t.launch().await?;
    app.test_id("view").expect_text("list").await?;

    t.step("Tauri's own folders");
    let mut folders: BTreeMap<String, PathBuf> = app.invoke("folders", ()).await?;
    assert_eq!(folders.remove("app_data").unwrap(), data.path());
    assert_eq!(folders.remove("app_config").unwrap(), config.path());
    assert_eq!(folders["download"], home.dir("Downloads").path());
    assert_eq!(folders["document"], home.dir("Documents").path());
    assert_eq!(folders.len(), 8);
    assert!(folders.values().all(|dir| dir.is_dir() && dir.parent() == Some(&home.path())));

    t.step("rows that are only in the live write-ahead log");
    let name = "x'); DROP TABLE agents; --";
    let agent: Value = app.invoke("spawn_agent", json!({ "name": name })).await?;
    assert!(!String::from_utf8_lossy(&database.bytes()?).contains(name));
    let before = contents(&home.dir("desk"))?;
    let rows = || database.sqlite::<Value>("SELECT * FROM agents WHERE name = ?", [name]);
    assert_eq!(rows()?, std::slice::from_ref(&agent));
    assert!(contents(&home.dir("desk"))? == before);

    t.step("and after a kill");
    app.kill().await?;
    assert_eq!(rows()?, [agent]);
    assert!(contents(&home.dir("desk"))? == before);
    Ok(())
}

#[native_e2e]
async fn fixtures_are_copied_in_whole_and_writable(t: &Test) -> Result {
    let home = t.home();
    let projects = home.dir("mes projets/tous").create()?;
    projects.file("demo/mine.txt").write("kept")?;
    let copy = projects.copy_in("tests/data/project", "demo")?;
    assert_eq!(projects.dir("demo").list()?, ["build", "mine.txt", "notes"]);
    assert_eq!(home.file(copy.join("notes/today.txt")).text()?, "Buy milk\n");
    assert_eq!(t.command("./build").cwd(&copy).success().await?.stdout, "built\n");

    t.step("a link to a read-only file becomes a file of its own");
    let source = std::env::temp_dir().join("source");
    fs::create_dir_all(source.join("empty"))?;
    fs::write(source.join("locked"), "original")?;
    fs::set_permissions(source.join("locked"), PermissionsExt::from_mode(0o444))?;
    symlink(source.join("locked"), source.join("link"))?;
    home.copy_in(&source, "")?;
    assert_eq!(home.path().join("link").symlink_metadata()?.mode(), 0o100644);
    assert!(home.dir("empty").list()?.is_empty());

    let refused = |cause: &_| matches!(cause, Io { .. });
    assert_fails(home.copy_in("tests/data/absent", "x"), refused, &["home.rs", "e2e/tests/data"]);
    assert_fails(home.copy_in(home.file("link"), "link"), refused, &["the source itself"]);
    assert_eq!(home.file("link").text()?, "original");

    let kept = t.attach("../notes.txt", "évidence")?;
    assert_eq!(fs::read_to_string(&kept)?, "évidence");
    assert!(kept.with_file_name("journal.jsonl").exists());
    Ok(())
}

#[native_e2e]
async fn no_path_leaves_the_home(t: &Test) -> Result {
    let (home, outside) = (t.home(), std::env::temp_dir().join("outside"));
    for path in ["..".into(), "a/../../b".into(), outside.clone()] {
        let refused = |call: &dyn Fn()| catch_unwind(AssertUnwindSafe(call)).is_err();
        assert!(refused(&|| drop(home.file(&path))) && refused(&|| drop(home.dir(&path))));
        assert!(refused(&|| drop(home.copy_in("tests/data/project", &path))));
    }

    fs::create_dir(&outside)?;
    fs::write(outside.join("today.txt"), "theirs")?;
    symlink(&outside, home.path().join("notes"))?;
    symlink(outside.join("new"), home.path().join("dangling"))?;
    let (misuse, texts) = (|cause: &_| matches!(cause, Misuse { .. }), ["leads out"]);
    let theirs = home.file("notes/today.txt");
    assert_fails(theirs.write("ours"), misuse, &texts);
    assert_fails(theirs.bytes(), misuse, &texts);
    assert_fails(theirs.remove(), misuse, &texts);
    assert_fails(theirs.wait_json(|_: &Value| true).await, misuse, &texts);
    assert_fails(home.dir("notes/.").list(), misuse, &texts);
    assert_fails(home.dir("notes/more").create(), misuse, &texts);
    assert_fails(home.copy_in("tests/data/project", ""), misuse, &texts);
    assert!(home.file("dangling").write("ours").is_err());
    assert_eq!(outside.read_dir()?.count(), 1);
    assert_eq!(fs::read_to_string(outside.join("today.txt"))?, "theirs");

    symlink("Documents", home.path().join("inside"))?;
    home.file("inside/a.txt").write("fine")?;
    assert_eq!(home.dir("Documents").list()?, ["a.txt"]);
    Ok(())
}

#[native_e2e]
fn sqlite_rows_are_typed_and_parameters_bound(t: &Test) -> Result {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Kind {
        Note,
    }
    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Item {
        kind: Kind,
        done: bool,
        score: f64,
        data: Vec<u8>,
        owner: Option<String>,
    }
    let dir = t.home().dir("données ?#").create()?;
    let db = dir.file("items.db");
    assert_fails(db.sqlite::<u8>("SELECT 1", ()), |cause| matches!(cause, Io { .. }), &["home.rs"]);
    assert!(dir.list()?.is_empty());
    let setup =
        "PRAGMA journal_mode = WAL; CREATE TABLE items (id, kind, done, score, data, owner);
        INSERT INTO items VALUES (9223372036854775807, 'note', 1, 2, x'00ff', NULL)";
    drop(connect(&db, setup)?);
    let before = contents(&dir)?;

    let item = Item { kind: Kind::Note, done: true, score: 2.0, data: vec![0, 255], owner: None };
    let all = "SELECT * FROM items WHERE id = ? AND done = ? AND data = ? AND owner IS ?";
    assert_eq!(db.sqlite::<Item>(all, (i64::MAX, true, [0, 255], None::<u8>))?, [item]);
    let named = db.sqlite::<(String, f64)>("SELECT :b, @a", json!({ "a": 0.5, "b": "é\0'" }))?;
    assert_eq!(named, [("é\0'".into(), 0.5)]);
    assert_eq!(db.sqlite::<i64>("SELECT id FROM items WHERE kind = ?", "note")?, [i64::MAX]);
    assert_eq!(db.sqlite::<Vec<u8>>("SELECT data FROM items", ())?, [[0, 255]]);
    assert_eq!(db.sqlite::<Option<u8>>("SELECT owner FROM items", ())?, [None]);

    let query = |sql| db.sqlite::<Value>(sql, ());
    let decode = |cause: &_| matches!(cause, Decode { .. });
    assert_fails(db.sqlite::<u8>("SELECT kind FROM items", ()), decode, &[r#"kind = "note""#]);
    assert_fails(db.sqlite::<u8>("SELECT 1, 2", ()), decode, &["2 columns"]);
    assert_fails(query("SELECT id, kind AS id FROM items"), decode, &["named `id`"]);
    let refused = |cause: &_| matches!(cause, Sqlite { .. });
    assert_fails(query("SELECT * FROM absent"), refused, &["no such table"]);
    let misuse = |cause: &_| matches!(cause, Misuse { .. });
    assert_fails(query("SELECT ?"), misuse, &["1 parameters, not 0"]);
    assert_fails(db.sqlite::<u8>("SELECT :a", json!({ "b": 1 })), misuse, &["`:a` has no value"]);
    assert_fails(db.sqlite::<u8>("SELECT ?", [u64::MAX]), misuse, &["no type for"]);
    for write in ["DELETE FROM items RETURNING id", "VACUUM", "ATTACH ':memory:' AS other"] {
        assert_fails(query(write), misuse, &["only reads"]);
    }
    assert!(query("").is_err());
    assert!(contents(&dir)? == before);

    db.write("some other kind of file, which is long enough to have a header")?;
    assert_fails(query("SELECT * FROM items"), refused, &["not a database"]);
    fs::File::create(&db)?.set_len((256 << 20) + 1)?;
    assert_fails(query("SELECT 1"), |cause| matches!(cause, Io { .. }), &["over 256 MiB"]);
    Ok(())
}

#[native_e2e(each(journal = ["wal", "delete", "truncate"]))]
fn sqlite_sees_only_whole_commits_and_never_blocks_a_writer(t: &Test) -> Result {
    let db = t.home().file("bank.db");
    // A small cache puts pages on disk before their commit; early checkpoints start the log again.
    let setup = format!(
        "PRAGMA journal_mode = {}; PRAGMA cache_size = 2; PRAGMA wal_autocheckpoint = 150;
         CREATE TABLE accounts AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 60)
         SELECT 0 AS round, zeroblob(3000) AS padding FROM n",
        t.case("journal")
    );
    let writer = connect(&db, &setup)?;
    let rounds = || db.sqlite::<u32>("SELECT DISTINCT round FROM accounts", ());
    let next_round = "UPDATE accounts SET round = round + 1";

    writer.execute_batch(&format!("BEGIN EXCLUSIVE; {next_round}"))?;
    assert_eq!(rounds()?, [0]);
    // The query has not cost this process the lock of its own connection.
    let inode = format!(":{} ", db.path().metadata()?.ino());
    let pid = format!(" {} ", std::process::id());
    let locks = fs::read_to_string("/proc/locks")?;
    assert!(locks.lines().any(|lock| lock.contains(&inode) && lock.contains(&pid)), "{locks}");
    writer.execute_batch("COMMIT")?;

    let writing =
        std::thread::spawn(move || (1..150).try_for_each(|_| writer.execute_batch(next_round)));
    let mut last = 1;
    while !writing.is_finished() {
        let seen = rounds()?;
        assert!(seen.len() == 1 && seen[0] >= last, "{seen:?} after {last}");
        last = seen[0];
    }
    writing.join().unwrap()?;
    assert_eq!(rounds()?, [150]);
    Ok(())
}

#[native_e2e]
async fn a_file_is_awaited_read_by_line_and_removed(t: &Test) -> Result {
    let log = t.home().file("logs/events.jsonl");
    let is_late = |cause: &_| matches!(cause, native_e2e::ErrorKind::Timeout { .. });
    let at_once = std::time::Duration::ZERO;
    assert!(!log.exists() && log.remove().is_err());
    assert_fails(log.wait_text("n").timeout(at_once).await, is_late, &["could not read"]);

    let text = "{\"n\": 1}\r\n\r\n{\"n\": 2}\r\n";
    let write = async { log.write(format!("\u{feff}{text}")) };
    let (held, ()) = tokio::try_join!(log.wait_text(pattern(r"\d}\s+$")), write)?;
    assert_eq!(held, text);
    assert_eq!(log.json_lines::<Value>()?, [json!({ "n": 1 }), json!({ "n": 2 })]);
    let other = log.wait_text(r#""n": 3"#).timeout(at_once).await;
    assert_fails(other, is_late, &[r#"comes "2}\r\n", and not "3""#]);
    let bad = log.wait_text(pattern("(")).await;
    assert_fails(bad, |cause| matches!(cause, Misuse { .. }), &["regular expression"]);

    log.write("1\n\n{ half")?;
    assert_fails(log.json_lines::<Value>(), |_| true, &["events.jsonl", "in line 3"]);
    assert!(log.exists() && !t.home().file("logs/events.jsonl/below").exists());
    log.remove()?;
    assert!(!log.exists());
    Ok(())
}
