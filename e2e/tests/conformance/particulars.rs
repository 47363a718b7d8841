//! What holds for one engine alone.

use std::time::Duration;

use native_e2e::axum::Router;
use native_e2e::axum::routing::get;
use native_e2e::prelude::*;
use native_e2e::{Error, ErrorKind};

use crate::{leave, told};

const BRIEF: Duration = Duration::from_millis(100);

fn timed_out<T: std::fmt::Debug>(result: Result<T>) -> String {
    let error = result.unwrap_err().downcast::<Error>().unwrap();
    assert!(matches!(error.kind(), ErrorKind::Timeout { .. }), "{error}");
    error.to_string()
}

#[native_e2e(variant = "channel")]
async fn the_channel_evaluates_where_allowed_and_never_runs_what_timed_out(t: &Test) -> Result {
    let app = t.app().args(["--no-csp"]).mock_invoke("notes", ["early"]).launch().await?;
    told(&app, r#"notes ["early"]"#).await?;
    assert_eq!(app.eval::<u32>("Promise.resolve(6 * 7)").await?, 42);
    let error = app.eval::<()>("1 +").await.unwrap_err().to_string();
    assert!(error.contains("SyntaxError"), "{error}");

    t.step("a command that times out while the page is blocked");
    let server = t.http(Router::new().route("/work", get(async || ""))).await?;
    let proxy = t.fault_proxy(server.url("")).await?;
    let held = proxy.next("/work").hold();
    app.label("Name").fill(&proxy.url("/work")).await?;
    app.role("button", "Work").click().await?;
    held.reached().await?;
    timed_out(app.eval::<()>("void (window.late = true)").timeout(BRIEF).await);
    held.release();
    told(&app, "worked").await?;
    assert!(!app.eval::<bool>("'late' in window").await?);

    t.step("the token is the page's alone");
    let environment = std::fs::read_to_string(format!("/proc/{}/environ", app.pid()))?;
    let path = environment.split('\0').find_map(|pair| pair.strip_prefix("NATIVE_E2E_CHANNEL="));
    let script = std::fs::read_to_string(path.unwrap())?;
    let settings = script.rsplit_once("joinChannel(").unwrap().1.split_once(')').unwrap().0;
    let Value::Object(settings) = settings.parse()? else { panic!("{settings}") };
    assert!(!environment.contains(settings["token"].as_str().unwrap()));
    let bare = format!("fetch({} + '/commands?1').then((it) => it.status)", settings["address"]);
    assert_eq!(app.eval::<u16>(&bare).await?, 401);

    t.step("a page that comes back from the history");
    leave(&app).await?;
    app.role("link", "Back").expect_visible().await?;
    app.eval::<()>("void setTimeout(() => history.back(), 100)").await?;
    app.role("button", "Target").click().await?;
    told(&app, "scripted click").await
}

#[native_e2e(variant = "channel")]
async fn a_channel_that_never_calls_says_what_the_app_needs(t: &Test) -> Result {
    // This also starts the display, which a short launch must not run out of time on.
    t.launch().await?.quit().await?;
    let blocked = t.app().args(["--csp-without-ipc"]).launch().timeout(Duration::from_secs(2));
    let message = timed_out(blocked.await);
    assert!(message.contains("NATIVE_E2E_CHANNEL") && message.contains("connect-src"), "{message}");
    Ok(())
}

#[native_e2e(variant = "channel")]
async fn a_dialog_outlasts_one_request_of_the_channels(t: &Test) -> Result {
    crate::dialogs::waits_for_the_test(t, "channel", Duration::from_secs(11)).await
}

#[native_e2e(variant = "tauri-driver")]
async fn behind_tauri_driver_the_app_is_still_ours(t: &Test) -> Result {
    let for_ever = Duration::from_secs(3600);
    let broken = t.app().args(["--panic-in-setup"]).launch().timeout(for_ever).await;
    let message = broken.unwrap_err().to_string();
    assert!(message.contains("the set-up went wrong"), "{message}");

    t.step("its arguments, its start-up mocks and its standard output");
    let odd = r#"a "b" \ --c"#;
    let app = t.app().args([odd]).mock_invoke("notes", ["early"]).launch().await?;
    told(&app, r#"notes ["early"]"#).await?;
    let line = std::fs::read_to_string(format!("/proc/{}/cmdline", app.pid()))?;
    assert!(line.ends_with(&format!("\0{odd}\0")), "{line:?}");
    std::fs::write(format!("/proc/{}/fd/1", app.pid()), "on standard output\n")?;
    t.eventually(async || Result::<_>::Ok(app.log()), |log| log.contains("on standard output"))
        .await?;

    t.step("a kill takes both drivers and the stand-in with it, as the failed launch did");
    let mark = format!("NATIVE_E2E_STAND_IN={}", std::env::var("XDG_RUNTIME_DIR")?);
    let drivers = async || {
        let environments = std::fs::read_dir("/proc")?.flatten();
        let environments = environments.flat_map(|it| std::fs::read(it.path().join("environ")));
        Result::<_>::Ok(
            environments.filter(|it| String::from_utf8_lossy(it).contains(&mark)).count(),
        )
    };
    t.eventually(drivers, |&count| count == 3).await?;
    app.kill().await?;
    t.eventually(drivers, |&count| count == 0).await?;

    t.step("its exit status");
    let app = app.relaunch().await?;
    let exit = app.wait_exit();
    // The answer may or may not get out before the app goes.
    let _ = app.invoke::<()>("exit_soon", json!({ "code": 7 })).await;
    assert_eq!(exit.await?.code(), Some(7));
    Ok(())
}

#[native_e2e(variant = "chromium")]
async fn a_shell_runs_from_its_frozen_folder_on_a_profile_in_the_home(
    t: &Test,
    app: App,
) -> Result {
    let href: String = app.eval("location.href").await?;
    assert!(href.contains("/frozen/") && href.ends_with("/resources/app/index.html"), "{href}");
    assert!(t.home().path().join(".config/native-e2e-chromium/Default").is_dir());

    t.step("two windows in one place");
    let open = "open('side.html', name, 'popup,left=50,top=50,width=300,height=200')";
    app.eval::<()>(&format!("['one', 'two'].forEach((name) => {open})")).await?;
    let (one, two) = (app.window("one").await?, app.window("two").await?);
    one.resize(420, 260).await?;
    one.close().await?;
    two.label("Remember").click().await?;
    assert_ne!(two.rect().await?.width, 420);

    t.step("a page that cannot be loaded");
    app.eval::<()>("void open('absent.html', 'lost', 'popup')").await?;
    let error = app.window("lost").await.unwrap_err().downcast::<Error>()?;
    assert!(
        matches!(error.kind(), ErrorKind::PageFailed { url, .. } if url.ends_with("absent.html")),
        "{error}"
    );

    t.step("a second instance meets the first");
    assert!(app.second_instance(["--no-startup-window"]).await?.status.success());

    t.step("a page that asks before it is left does not hold up the end");
    app.eval::<()>("void (onbeforeunload = (event) => event.preventDefault())").await?;
    app.role("button", "Target").click().await?;
    app.quit().await
}
