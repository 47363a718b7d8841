//! Waiting for conditions of the test's own.

use std::time::{Duration, Instant};

use native_e2e::ErrorKind::{AppPanicked, DidNotHold, MissingProgram, Timeout, UnknownCommand};
use native_e2e::prelude::*;

use crate::support::assert_fails;

const BRIEF: Duration = Duration::from_millis(60);

/// Longer than the test may run.
const FOR_EVER: Duration = Duration::from_secs(3600);

#[native_e2e]
async fn waits_follow_the_app_and_end_with_its_crash(t: &Test, app: App) -> Result {
    t.step("eventually");
    let names = || app.invoke::<Vec<Value>>("list_agents", ());
    let spawn = t.cli(["agent", "spawn", "ada"]).success();
    let (agents, _) = tokio::try_join!(t.eventually(names, |all| all.len() == 1), spawn)?;
    assert_eq!(agents[0]["name"], "ada");

    t.step("consistently and settled");
    assert_eq!(t.consistently(BRIEF, names, |all| all.len() == 1).await?, agents);
    let count = || app.eval::<u32>("window.count = Math.min((window.count ?? 0) + 1, 5)");
    assert_eq!(t.settled(BRIEF, count).await?, 5);

    t.step("wait_json");
    let layout = t.home().file("desk/layout.json");
    let saved = layout.wait_json(|layout: &Value| layout["view"] == "list");
    let (saved, ()) = tokio::try_join!(saved, app.role("button", "List").click())?;
    assert_eq!(saved["version"], 1);

    let typo = t.eventually(|| app.invoke::<()>("list_agnets", ()), |()| true).timeout(FOR_EVER);
    assert_fails(typo.await, |cause| matches!(cause, UnknownCommand { .. }), &["list_agnets"]);

    t.step("a crash is not taken for \"not yet\", even with a context around it");
    let crash = async || app.invoke::<()>("panic_async", ()).await.map_err(|e| e.context("why"));
    let crashed = |cause: &_| matches!(cause, AppPanicked { .. });
    let texts = ["an async command went wrong"];
    assert_fails(t.eventually(crash, |()| true).timeout(FOR_EVER).await, crashed, &texts);
    assert_fails(t.settled(BRIEF, crash).timeout(FOR_EVER).await, crashed, &texts);
    assert_fails(t.consistently(FOR_EVER, crash, |()| true).await, crashed, &texts);
    Ok(())
}

#[native_e2e]
async fn eventually_waits_out_errors_and_reports_what_it_saw_last(t: &Test) -> Result {
    let mut texts = vec!["7", "3", "not a number"];
    let number =
        t.eventually(async || Ok(texts.pop().unwrap().parse::<u32>()?), |n| *n > 5).await?;
    assert_eq!((number, texts.len()), (7, 0));

    let timed_out = |cause: &_| matches!(cause, Timeout { .. });
    let (wait, line) = (t.eventually(async || Ok(["idle"]), |_| false), line!());
    let place = format!("waiting.rs:{line}: eventually timed out after 60ms");
    assert_fails(wait.timeout(BRIEF).await, timed_out, &[&place, r#"last seen: ["idle"]"#]);

    let mut first = Some(41);
    let then_fails = async || Ok(first.take().ok_or(std::io::Error::other("gone"))?);
    let wait = t.eventually(then_fails, |_| false).timeout(Duration::from_secs(1));
    assert_fails(wait.await, timed_out, &["last seen: 41", "and then an error: gone"]);

    let hangs = t.eventually(std::future::pending::<Result>, |()| true).timeout(BRIEF);
    assert_fails(hangs.await, timed_out, &["no answer"]);

    let missing = t.eventually(|| t.command("no-such-program").output(), |_| true);
    let missing = missing.timeout(FOR_EVER).await;
    assert_fails(missing, |cause| matches!(cause, MissingProgram { .. }), &["no-such-program"]);
    Ok(())
}

#[native_e2e]
async fn consistently_looks_for_the_whole_period_and_fails_at_the_first_lapse(t: &Test) -> Result {
    let mut looks = Vec::new();
    let look = async || {
        looks.push(Instant::now());
        Ok(())
    };
    t.consistently(BRIEF, look, |()| true).await?;
    assert!(looks[looks.len() - 1] - looks[0] >= BRIEF);

    let lapsed = |cause: &_| matches!(cause, DidNotHold { .. });
    let mut values = [1, 1, 2].into_iter();
    let look = async || Ok(values.next().unwrap());
    let (wait, line) = (t.consistently(FOR_EVER, look, |value| *value == 1), line!());
    assert_fails(wait.await, lapsed, &[&format!("waiting.rs:{line}"), "last seen: 2"]);

    let absent = t.consistently(FOR_EVER, async || t.home().file("absent").bytes(), |_| true);
    assert_fails(absent.await, lapsed, &["No such file"]);
    Ok(())
}

#[native_e2e]
async fn settled_starts_again_at_each_change_or_error(t: &Test) -> Result {
    // With no period, two looks in a row must agree.
    let mut texts = ["1", "x", "1", "2", "2", "3"].into_iter();
    let look = async || Ok(texts.next().unwrap().parse::<u32>()?);
    assert_eq!(t.settled(Duration::ZERO, look).await?, 2);

    let mut count = 0;
    let restless = async || {
        count += 1;
        Ok(count)
    };
    let failed = t.settled(BRIEF, restless).timeout(Duration::from_secs(1)).await;
    let seen = [format!("last seen: {count}\n"), format!("and before that {}", count - 1)];
    assert_fails(failed, |cause| matches!(cause, Timeout { .. }), &[&seen[0], &seen[1]]);
    Ok(())
}

#[native_e2e]
async fn wait_json_waits_out_a_file_that_is_missing_or_half_written(t: &Test) -> Result {
    let timed_out = |cause: &_| matches!(cause, Timeout { .. });
    let file = t.home().file("state.json");
    let wanted = "café";
    let wait = || file.wait_json(|state: &Value| state["name"] == wanted);
    let texts = ["waiting.rs", "wait for JSON in state.json", "No such file"];
    assert_fails(wait().timeout(BRIEF).await, timed_out, &texts);

    let whole = "\u{feff}{\r\n\"name\": \"café\"}".as_bytes();
    file.write(&whole[..whole.len() - 3])?;
    assert_fails(wait().timeout(BRIEF).await, timed_out, &["valid UTF-8"]);
    file.write(&whole[..12])?;
    assert_fails(wait().timeout(BRIEF).await, timed_out, &["EOF while parsing", r#""name""#]);
    file.write(r#"{"name": "tea"}"#)?;
    assert_fails(wait().timeout(BRIEF).await, timed_out, &[r#"last seen: {"name": "tea"}"#]);

    file.write("")?;
    let (state, ()) = tokio::try_join!(biased; wait(), async { file.write(whole) })?;
    assert_eq!(state, json!({ "name": "café" }));
    assert_eq!(file.json::<Value>()?, state);
    Ok(())
}

#[native_e2e]
async fn a_call_that_loses_a_race_or_waits_for_a_cleanup_counts_as_awaited(t: &Test) -> Result {
    let (idle, echo) = (t.pty(t.command("cat")).spawn().await?, t.command("cat").spawn().await?);
    let never = || idle.expect_text("never").timeout(FOR_EVER);
    // `select!` starts at a random branch, and does not look at those after one that is ready.
    for _ in 0..30 {
        tokio::select! {
            done = t.eventually(async || Ok(()), |()| true) => done?,
            done = echo.write("") => done?,
            done = never() => done?,
        }
    }
    let fails = t.consistently(BRIEF, async || Ok(()), |()| false);
    tokio::try_join!(biased; fails, never()).unwrap_err();

    let given_up = tokio::spawn(never());
    echo.write("").await?;
    given_up.abort();
    tokio::spawn(echo.wait_output("never").timeout(FOR_EVER));
    echo.write("").await?;

    let last = t.command("true").success();
    t.defer(async || last.await);
    Ok(())
}

#[native_e2e]
async fn a_panic_aside_and_a_call_that_is_not_awaited_can_be_allowed(t: &Test) {
    tokio::spawn(async { panic!("as planned") }).await.unwrap_err();
    drop(t.command("true").success());
    t.allow_error("as planned");
    t.allow_error(r#"run true [] was never awaited"#);
}
