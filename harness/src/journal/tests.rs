use super::*;
use crate::secrets::Secret;

#[test]
fn a_flood_keeps_its_start_and_end_and_states_the_cut() {
    let dir = tempfile::tempdir().unwrap();
    let journal = Journal::create(dir.path(), &Secrets::default()).unwrap();
    let print = |text: String| journal.record(Event::Output { source: "app".into(), text });
    print("first".into());
    (0..200).for_each(|_| print("#".repeat(50_000)));
    journal.record(Event::Step { name: "in the flood".into() });
    print("last".into());
    journal.close();

    let entries = read(dir.path());
    let output = output_of(&entries, "app");
    assert_eq!(output, journal.output("app"));
    assert!(output.starts_with("first") && output.ends_with("last"));
    assert!(output.len() < 3 * KEPT);
    assert!(output.contains(&cut_notice(10_000_000 - output.matches('#').count() as u64)));
    assert!(entries.iter().any(|entry| matches!(entry.event, Event::Step { .. })));
}

#[test]
fn an_attachment_cannot_leave_its_folder() {
    let dir = tempfile::tempdir().unwrap();
    let journal = Journal::create(dir.path(), &Secrets::default()).unwrap();
    for name in ["../up.png", "/etc/x", "..", "", &"é".repeat(400)] {
        assert_eq!(journal.attach(name, b"x").unwrap().parent(), Some(dir.path()));
    }
}

fn notes(dir: &Path) -> Vec<String> {
    let note = |entry: Entry| match entry.event {
        Event::Note { text } => Some(text),
        _ => None,
    };
    read(dir).into_iter().filter_map(note).collect()
}

#[test]
fn one_huge_text_is_clipped_and_says_so() {
    let dir = tempfile::tempdir().unwrap();
    Journal::create(dir.path(), &Secrets::default()).unwrap().note("é".repeat(LONGEST_TEXT));
    let kept = "é".repeat(LONGEST_TEXT / 2) + &cut_notice(LONGEST_TEXT as u64);
    assert!(notes(dir.path()) == [kept]);
}

#[test]
fn what_a_crash_lost_is_stated_and_the_journal_goes_on() {
    let dir = tempfile::tempdir().unwrap();
    let journal = Journal::create(dir.path(), &Secrets::default()).unwrap();
    let first = journal.attach("a.txt", b"first").unwrap();
    for _ in 0..30 {
        journal.record(Event::Output { source: "app".into(), text: "#".repeat(50_000) });
    }
    let mut file = File::options().append(true).open(dir.path().join(FILE_NAME)).unwrap();
    file.write_all(br#"{"micros":9"#).unwrap();

    let resumed = Journal::resume(dir.path(), &read(dir.path()), &Secrets::default()).unwrap();
    assert_ne!(resumed.attach("a.txt", b"second").unwrap(), first);
    resumed.note("later");
    assert_eq!(
        notes(dir.path()),
        [
            "anything more from `app` was lost with the test's process",
            "later",
            "1 of the journal's lines could not be read"
        ]
    );
}

#[test]
fn a_secret_that_is_known_late_leaves_the_disk_and_stays_in_memory() {
    let (dir, secrets) = (tempfile::tempdir().unwrap(), Secrets::default());
    let journal = Journal::create(dir.path(), &secrets).unwrap();
    let print = || ["got hun", "ter2, hu"].map(|part| journal.print("app", part.into()));
    print();
    journal.attach("hunter2.txt", b"held hunter2").unwrap();
    secrets.add(Secret::Text("hunter2".into()));
    print();
    assert_eq!(journal.output("app"), "got hunter2, hu".repeat(2));
    assert_eq!(output_of(&read(dir.path()), "app"), "got hunter2, hugot [redacted], ");

    redact(dir.path(), &secrets).unwrap();
    assert_eq!(output_of(&read(dir.path()), "app"), "got [redacted], hugot [redacted], ");
    let kept = std::fs::read_to_string(dir.path().join("1-_redacted_.txt")).unwrap();
    assert_eq!(kept, "held [redacted]");
    assert!(!stored::text(dir.path()).contains("hunter"));
}

#[test]
fn a_secret_that_was_half_hidden_as_another_is_whole_again_at_the_close() {
    let (dir, secrets) = (tempfile::tempdir().unwrap(), Secrets::default());
    let journal = Journal::create(dir.path(), &secrets).unwrap();
    for password in ["hunter2", "hunter2x", "hunter2xy"] {
        journal.print("app", format!("{password}, "));
        secrets.add(Secret::Text(password.into()));
    }
    journal.print("app", "hu".into());
    journal.close();
    assert_eq!(output_of(&read(dir.path()), "app"), "[redacted], ".repeat(3) + "hu");
    stored::check(dir.path()).unwrap();
}
