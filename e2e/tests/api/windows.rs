//! Several windows, their sizes and states, splash screens, and second instances.

use std::time::Duration;

use native_e2e::ErrorKind::{AppExited, Timeout, WindowClosed};
use native_e2e::prelude::*;
use native_e2e::{Launch, Window};

use crate::support::{assert_fails, assert_refused, assert_waits};

pub fn desk(t: &Test) -> Launch {
    t.app().args(["--lab", "windows"]).ready("body.ready")
}

/// Waits for the page to list `expected`, checks that it lists nothing else, and empties the list.
pub async fn expect_news(window: &Window, expected: &[&str]) -> Result {
    window.css("#news").expect_text(expected.join(" ")).await?;
    let take = "[...document.querySelectorAll('li')].map((li) => (li.remove(), li.textContent))";
    assert_eq!(window.eval::<Vec<String>>(take).await?, expected);
    Ok(())
}

pub async fn open(app: &App, label: &str, mut config: Value) -> Result<Window> {
    (config["label"], config["url"]) = (label.into(), "lab/windows.html".into());
    let opening = app.invoke::<()>("open_window", json!({ "config": config }));
    Ok(tokio::try_join!(app.window(label), opening)?.0)
}

async fn change(window: &Window, change: &str) -> Result {
    window.invoke("change_window", json!({ "change": change })).await
}

async fn labels(app: &App) -> Result<Vec<String>> {
    Ok(app.windows().await?.iter().map(|window| window.name().to_owned()).collect())
}

/// Straight from the page, with no waiting.
async fn size(window: &Window) -> Result<(u32, u32)> {
    window.eval("[innerWidth, innerHeight]").await
}

#[native_e2e]
async fn windows_are_used_side_by_side(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    let says = r#"no window is labelled "side"; there are ["main"]"#;
    assert_waits(app.window("side"), &[says]).await;

    t.step("two windows that nothing on the display tells apart");
    let twin = json!({ "title": "Twin", "x": 40, "y": 30, "width": 400, "height": 300 });
    let left = open(&app, "left", twin.clone()).await?;
    let right = open(&app, "right", twin.clone()).await?;
    assert_eq!(labels(&app).await?, ["main", "left", "right"]);
    assert_eq!(left.rect().await?, right.rect().await?);
    assert_eq!((left.rect().await?.x, left.rect().await?.y), (40, 30));
    left.focus().await?;
    assert!(left.eval::<bool>("document.hasFocus()").await?);

    t.step("each gets its own input, with the focus, even at the same time");
    tokio::try_join!(
        right.css("#count").click(),
        app.css("#count").click(),
        left.css("#count").click()
    )?;
    for window in [&left, &right, &app] {
        expect_news(window, &["clicked with focus"]).await?;
    }

    t.step("closing one leaves its twin");
    left.close().await?;
    assert_eq!(labels(&app).await?, ["main", "right"]);
    left.wait_closed().await?;
    let closed = |cause: &_| matches!(cause, WindowClosed { .. });
    assert_fails(left.css("#count").click().await, closed, &[r#"the window "left" has closed"#]);
    assert_fails(left.eval::<u32>("1").await, closed, &[]);
    assert_fails(left.maximize().await, closed, &[]);
    assert_fails(left.close().await, closed, &[]);

    t.step("a window closes itself, and its label is used again");
    right.css("#done").click().await?;
    right.wait_closed().await?;
    let again = open(&app, "left", twin).await?;
    assert_fails(left.eval::<u32>("1").await, closed, &[]);
    again.eval::<()>("console.error('only in the new one')").await?;
    assert_eq!((again.console().await?.len(), left.console().await?.len()), (1, 0));

    t.step("the app asks first");
    change(&again, "ask_before_closing").await?;
    again.request_close().await?;
    app.native_dialog().await?.click("No").await?;
    let refused = again.close().await;
    assert_fails(refused, |cause| matches!(cause, Timeout { .. }), &["request_close"]);
    app.native_dialog().await?.click("Yes").await?;
    again.wait_closed().await?;

    t.step("a window closes under a script that is running in it");
    let doomed = open(&app, "doomed", json!({})).await?;
    let stuck = "new Promise(() => __TAURI__.core.invoke('change_window', { change: 'close' }))";
    assert_fails(doomed.eval::<()>(stuck).await, closed, &[]);

    t.step("closing the last one ends the app, which is no failure");
    app.close().await?;
    app.wait_closed().await?;
    assert!(app.wait_exit().await?.success());
    Ok(())
}

#[native_e2e]
async fn a_change_of_size_or_state_returns_once_the_page_has_it(t: &Test) -> Result {
    let app = desk(t).launch().await?;
    // It takes room from the page, but not from the window.
    app.invoke::<()>("add_menu_bar", ()).await?;
    for wanted in [(640, 480), (640, 481), (2100, 300), (701, 503)] {
        app.resize(wanted.0, wanted.1).await?;
        assert_eq!(size(&app).await?, wanted);
    }
    let normal = app.rect().await?;
    assert_eq!((normal.width, normal.height), (701, 503));
    assert_refused(app.resize(0, 10).await, &["0 by 10"]);

    t.step("maximize");
    app.maximize().await?;
    let maximized = size(&app).await?;
    assert!(maximized.0 == 1920 && maximized.1 > 1000, "{maximized:?}");
    app.maximize().await?;
    app.restore().await?;
    assert_eq!(size(&app).await?, (701, 503));
    assert_eq!(app.rect().await?, normal);

    t.step("minimize");
    app.maximize().await?;
    app.minimize().await?;
    assert!(app.eval::<bool>("document.hidden").await?);
    app.restore().await?;
    assert_eq!(app.eval::<Value>("[document.hidden, innerWidth]").await?, json!([false, 701]));

    t.step("resize ends the other states, and counts in a zoomed page's pixels");
    let resized = "new Promise((done) => addEventListener('resize', () => done(null)))";
    for how in ["fullscreen", "zoom"] {
        app.eval::<()>(&format!("void (window.resized = {resized})")).await?;
        change(&app, how).await?;
        app.eval::<()>("resized").await?;
        app.resize(601, 403).await?;
        assert_eq!(size(&app).await?, (601, 403));
    }

    t.step("what the app forbids is an error");
    let fixed = json!({ "width": 300, "height": 200, "resizable": false });
    let fixed = open(&app, "fixed", fixed).await?;
    let refused = fixed.maximize().await;
    assert_fails(
        refused,
        |cause| matches!(cause, native_e2e::ErrorKind::Unexpected { .. }),
        &["does not let"],
    );
    change(&fixed, "leave_the_screen").await?;
    t.eventually(|| fixed.rect(), |rect| rect.x == -20).await?;

    t.step("a window that hides has closed for a person, but is still there");
    change(&fixed, "hide_instead_of_closing").await?;
    fixed.close().await?;
    assert_eq!(labels(&app).await?, ["main", "fixed"]);
    assert_waits(fixed.wait_closed(), &["still open"]).await;
    assert_waits(fixed.focus(), &["the window is hidden"]).await;
    assert_waits(fixed.css("#count").click(), &["the window is hidden"]).await;
    fixed.expect_hidden().await?;
    fixed.css("#count").expect_hidden().await?;
    assert_waits(fixed.css("#count").expect_visible(), &["the window is hidden"]).await;
    change(&fixed, "show").await?;
    fixed.expect_shown().await?;
    fixed.focus().await?;

    t.step("a side window does not close by taking the whole app along");
    let gone = fixed.wait_closed().timeout(Duration::from_secs(30));
    let (gone, _) = tokio::join!(gone, app.invoke::<()>("exit_soon", json!({ "code": 0 })));
    assert_fails(gone, |cause| matches!(cause, AppExited { .. }), &["exit status: 0"]);
    Ok(())
}

fn with_windows(t: &Test, windows: Value) -> Launch {
    t.app().env("DESK_WINDOWS", windows.to_string()).ready("body")
}

#[native_e2e(each(main = ["hidden", "made_later", "unnamed", "splash_gone"]))]
async fn a_launch_waits_out_the_splash_screen(t: &Test) -> Result {
    let case = t.case("main");
    let label = if case == "unnamed" { "editor" } else { "main" };
    let later = case != "hidden";
    let windows = json!([
        { "label": "loading", "url": "lab/splash.html" },
        { "label": label, "url": "lab/windows.html", "visible": later, "create": !later },
    ]);
    let flags = (case == "splash_gone").then_some("--end-splash-at-once");
    let app = with_windows(t, windows).args(flags).launch().await?;
    assert_eq!(app.name(), label);
    assert!(!app.eval::<bool>("document.hidden").await?);
    app.css("#count").click().await?;
    expect_news(&app, &["clicked with focus"]).await
}

#[native_e2e]
async fn with_no_main_window_the_first_is_taken_or_the_one_that_is_named(t: &Test) -> Result {
    let windows = json!([
        { "label": "intro", "url": "lab/splash.html#stay" },
        { "label": "zebra", "url": "lab/windows.html" },
        { "label": "aardvark", "url": "lab/windows.html" },
    ]);
    let app = with_windows(t, windows.clone()).launch().await?;
    assert_eq!(app.name(), "zebra");
    assert_eq!(labels(&app).await?, ["intro", "zebra", "aardvark"]);
    app.quit().await?;

    let app = with_windows(t, windows).window("intro").launch().await?;
    app.css("p").expect_text("Starting").await
}

// The cases run side by side. If they shared a bus, one launch would be handed to the other's app.
#[native_e2e(each(tenant = ["first", "second"]))]
async fn a_second_instance_reaches_its_own_tests_app(t: &Test) -> Result {
    let app = desk(t).env("DESK_SINGLE_INSTANCE", "1").launch().await?;
    let args = [t.case("tenant"), "mon résumé.txt", ""];
    assert!(app.second_instance(args).await?.status.success());
    let home = t.home().path();
    expect_news(&app, &[&format!("started again in {} with {args:?}", home.display())]).await
}

#[native_e2e]
async fn a_second_instance_that_is_refused_gives_its_reason(app: App) -> Result {
    let second = app.second_instance(["--again"]).await?;
    assert_eq!(second.status.code(), Some(1));
    assert!(second.output.contains("Desk is already running"), "{second:?}");
    app.test_id("empty").expect_text("No agents").await
}
