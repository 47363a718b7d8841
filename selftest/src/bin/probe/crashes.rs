//! Apps that go wrong while the body is not looking.

use std::task::{Context, Waker};
use std::time::Duration;

use native_e2e::prelude::*;

use crate::kills::{kill_unnoticed, kill_web_process};

#[native_e2e(timeout = "10m", each(fault = ["panic_soon", "exit_soon"]))]
#[should_panic]
async fn while_blocked(t: &Test, app: App) -> Result {
    app.invoke::<()>(t.case("fault"), json!({ "code": 0 })).await?;
    loop {
        std::thread::park();
    }
}

#[native_e2e(each(body = ["passes", "fails"]))]
async fn at_the_last_moment(t: &Test, app: App) -> Result {
    kill_unnoticed(&app, "KILL")?;
    match t.case("body") {
        "fails" => t.home().file("never saved").bytes().map(drop),
        _ => Ok(()),
    }
}

#[native_e2e(timeout = "10m")]
async fn loses_its_page(t: &Test, app: App) -> Result {
    kill_web_process(t, &app).await?;
    loop {
        std::thread::park();
    }
}

#[native_e2e(each(wait = ["times out", "is dropped", "is left pending", "quit"]))]
async fn after_giving_up(t: &Test, app: App) -> Result {
    match t.case("wait") {
        "times out" => assert!(app.wait_exit().timeout(Duration::ZERO).await.is_err()),
        "is dropped" => give_up_on(app.wait_exit()),
        "is left pending" => {
            let mut exit = app.wait_exit();
            give_up_on(&mut exit);
            std::mem::forget(exit);
        }
        _ => refuse_to_quit(&app).await?,
    }
    kill_unnoticed(&app, "KILL")
}

#[native_e2e(each(loss = ["app", "page"]))]
async fn blocked_after_giving_up(t: &Test, app: App) -> Result {
    refuse_to_quit(&app).await?;
    give_up_on(app.wait_exit());
    match t.case("loss") {
        "app" => kill_unnoticed(&app, "KILL")?,
        _ => kill_web_process(t, &app).await?,
    }
    loop {
        std::thread::park();
    }
}

/// Starts a call, and does not wait for its end.
fn give_up_on(call: impl Future) {
    assert!(std::pin::pin!(call).poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

async fn refuse_to_quit(app: &App) -> Result {
    app.invoke::<()>("change_window", json!({ "change": "hide_instead_of_closing" })).await?;
    assert!(app.quit().timeout(Duration::ZERO).await.is_err());
    Ok(())
}

#[native_e2e]
async fn logs_a_panic_of_a_side_thread(t: &Test) -> Result {
    let app = t.app().env("DESK_PANIC_HOOK", "logger").launch().await?;
    app.invoke::<()>("panic_soon", ()).await?;
    while !app.log().contains("a background thread went wrong") {
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
