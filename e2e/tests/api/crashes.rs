//! An app that goes wrong fails the call that is under way, with the cause and at once.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use native_e2e::ErrorKind::{AppExited, AppForked, AppPanicked, PageCrashed, Timeout};
use native_e2e::prelude::*;

use crate::kills::{kill_unnoticed, kill_web_process};
use crate::support::assert_fails;

/// Longer than the test may run, so a call with this ends only by noticing the fault.
const FOR_EVER: Duration = Duration::from_secs(3600);

#[native_e2e]
async fn a_panic_in_set_up_fails_the_launch(t: &Test) {
    let app = t.app().args(["--panic-in-setup"]).env("RUST_BACKTRACE", "1");
    let launched = app.launch().timeout(FOR_EVER).await;
    assert_fails(
        launched,
        |cause| matches!(cause, AppExited { .. } | AppPanicked { .. }),
        &["the set-up went wrong"],
    );
}

#[native_e2e]
async fn a_panic_in_a_command_fails_its_call(t: &Test) -> Result {
    let app = t.app().env("RUST_BACKTRACE", "0").launch().await?;
    let answer = app.invoke::<()>("panic_async", ()).timeout(FOR_EVER).await;
    assert_fails(
        answer,
        |cause| matches!(cause, AppPanicked { .. }),
        &["an async command went wrong", "faults.rs"],
    );
    assert!(app.log().contains("an async command went wrong"));
    // The app has survived that one, and the test can go on.
    app.test_id("empty").expect_text("No agents").await?;

    let exit = app.invoke::<()>("panic_now", ()).timeout(FOR_EVER).await;
    assert_fails(
        exit,
        |cause| matches!(cause, AppExited { .. } | AppPanicked { .. }),
        &["a sync command went wrong"],
    );
    assert_eq!(app.wait_exit().await?.signal(), Some(6));
    Ok(())
}

#[native_e2e(each(hook = ["bare", "logger", "json", "logger,rust"]))]
async fn a_panic_that_the_apps_own_hook_logs_fails_one_call(t: &Test) -> Result {
    let app = t.app().env("DESK_PANIC_HOOK", t.case("hook")).launch().await?;
    for _ in 0..2 {
        assert_fails(
            app.invoke::<()>("panic_async", ()).timeout(Duration::from_secs(20)).await,
            |cause| matches!(cause, AppPanicked { .. }),
            &["an async command went wrong", "faults.rs:"],
        );
        app.test_id("empty").expect_text("No agents").await?;
    }
    Ok(())
}

#[native_e2e]
async fn an_app_that_forks_as_it_starts_is_said_to(t: &Test) {
    let launched = t.app().env("DESK_FORK", "/").launch().timeout(FOR_EVER).await;
    assert_fails(
        launched,
        |cause| matches!(cause, AppForked { .. }),
        &["desk (pid ", "foreground"],
    );
}

#[native_e2e]
async fn an_app_whose_first_process_leaves_later_is_said_to_have_forked(t: &Test) -> Result {
    let cue = t.home().file("leave");
    let app = t.app().env("DESK_FORK", cue.path()).launch().await?;
    let waiting = tokio::spawn(app.css("#never").click().timeout(FOR_EVER));
    cue.write("")?;
    assert_fails(waiting.await?, |cause| matches!(cause, AppForked { .. }), &["desk (pid "]);
    Ok(())
}

#[native_e2e]
async fn an_app_that_outlives_its_windows_can_be_killed_after_quit_has_timed_out(
    t: &Test,
) -> Result {
    let app = t.app().args(["--stay"]).launch().await?;
    let quit = app.quit().timeout(Duration::from_secs(2)).await;
    assert_fails(quit, |cause| matches!(cause, Timeout { .. }), &["it still runs"]);
    app.kill().await
}

#[native_e2e]
async fn an_app_may_still_exit_with_success_after_quit_has_timed_out(app: App) -> Result {
    app.invoke::<()>("change_window", json!({ "change": "ask_before_closing" })).await?;
    let quit = app.quit().timeout(Duration::ZERO).await;
    assert_fails(quit, |cause| matches!(cause, Timeout { .. }), &["it still runs"]);
    app.native_dialog().await?.click("Yes").await?;
    // For longer than an exit that nobody expected takes to fail the test.
    while std::fs::exists(format!("/proc/{}", app.pid()))? {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    tokio::time::sleep(Duration::from_secs(1)).await;
    Ok(())
}

#[native_e2e]
async fn a_successful_exit_does_not_hide_a_panic(app: App) -> Result {
    let exit = app.wait_exit();
    // The panic may come before the answer, and this call is then the one to meet it.
    let left = app.invoke::<()>("panic_on_the_way_out", ()).await;
    assert_fails(
        left.and(exit.await),
        |cause| matches!(cause, AppExited { .. } | AppPanicked { .. }),
        &["saving went wrong"],
    );
    Ok(())
}

#[native_e2e]
async fn ending_the_app_does_not_hide_that_it_had_just_died(app: App) -> Result {
    kill_unnoticed(&app, "TERM")?;
    assert_fails(app.kill().await, |cause| matches!(cause, AppExited { .. }), &["signal: 15"]);
    Ok(())
}

#[native_e2e]
async fn a_dead_web_process_is_a_crash(t: &Test, app: App) -> Result {
    let waiting = tokio::spawn(app.css("#never").click().timeout(FOR_EVER));
    kill_web_process(t, &app).await?;
    assert_fails(
        waiting.await?,
        |cause| matches!(cause, PageCrashed { .. }),
        &["web process crashed"],
    );
    Ok(())
}

#[native_e2e]
async fn an_exit_can_be_awaited_and_a_kill_recovered_from(app: App) -> Result {
    app.invoke::<Value>("spawn_agent", json!({ "name": "ada" })).await?;
    app.kill().await?;
    assert_eq!(app.wait_exit().await?.signal(), Some(9));

    let app = app.relaunch().await?;
    app.test_id("agent-card").expect_text("ada").await?;
    assert!(std::net::TcpStream::connect(("127.0.0.1", app.driver_port())).is_ok());
    let exit = app.wait_exit();
    let waiting = tokio::spawn(app.css("#never").click().timeout(FOR_EVER));
    // The answer may or may not get out before the app goes.
    let _ = app.invoke::<()>("exit_soon", json!({ "code": 7 })).await;
    assert_eq!(exit.await?.code(), Some(7));
    assert_fails(
        waiting.await?,
        |cause| matches!(cause, AppExited { .. }),
        &["exit status: 7", "leaving with 7"],
    );
    Ok(())
}

#[native_e2e]
async fn a_script_that_ends_its_process_group_ends_nothing_else(t: &Test) -> Result {
    let ended = t.command("sh").args(["-c", "kill 0"]).output().await?;
    assert_eq!(ended.status.signal(), Some(15));
    Ok(())
}
