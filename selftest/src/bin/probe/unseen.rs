//! Bodies that end well, although something went wrong. A comment marks each line that is to blame.

use std::thread;

use native_e2e::prelude::*;

#[native_e2e(each(call = [
    "dropped", "forgotten", "wait", "command", "pty", "mock", "spawned", "deferred", "launch",
    "browser", "fake", "fault"
]))]
#[expect(unused_must_use)]
async fn never_awaits(t: &Test) {
    let (run, test) = (|| t.command("true"), t.clone());
    match t.case("call") {
        "dropped" => _ = run().success(),                     // dropped
        "forgotten" => std::mem::forget(run().success()),     // forgotten
        "wait" => _ = t.eventually(async || Ok(1), |_| true), // wait
        "command" => _ = t.cli(["agent", "list"]),            // command
        "pty" => _ = t.pty(t.command("sh")),                  // pty
        "mock" => _ = t.mock_provider("parrot"),              // mock
        "spawned" => _ = tokio::spawn(run().success()),       // spawned
        "launch" => _ = t.app().env("A", "b"),                // launch
        "browser" => _ = t.browser("firefox", "about:blank"), // browser
        "fake" => _ = t.fake_bin("git").exit(1),              // fake
        "fault" => {
            let server = t.http(native_e2e::axum::Router::new()).await.unwrap();
            t.fault_proxy(server.url("")).await.unwrap().next("/a"); // fault
        }
        _ => t.defer(async move || {
            test.command("true").success(); // deferred
            Ok(())
        }),
    }
}

#[native_e2e]
#[expect(unused_must_use)]
async fn expects_in_vain(t: &Test, app: App) -> Result {
    t.allow_error("Disk full");
    app.text("Disk full").expect_visible(); // expectation
    app.expect_screenshot("desk").tolerance(0.1); // picture
    app.test_id("empty").expect_visible().await
}

#[native_e2e]
async fn abandons_an_expectation(t: &Test) -> Result {
    let shell = t.pty(t.command("cat")).spawn().await?;
    tokio::spawn(shell.expect_text("never").timeout(std::time::Duration::MAX)); // abandoned
    shell.write("a").await
}

#[native_e2e]
async fn fails_before_it_awaits(t: &Test) -> Result {
    let later = t.command("true").success();
    t.home().file("absent").bytes()?;
    later.await.map(drop)
}

#[native_e2e(each(on = ["task", "late_task", "thread", "cleanup"]))]
async fn asserts_aside(t: &Test) {
    t.allow_error("something else");
    match t.case("on") {
        "task" => _ = tokio::spawn(async { assert_eq!(1 + 1, 3) }).await, // task
        "late_task" => _ = tokio::spawn(async { assert_eq!(1 + 1, 3) }),  // late_task
        "thread" => _ = thread::spawn(|| assert_eq!(1 + 1, 3)).join(),    // thread
        _ => t.defer(async || {
            _ = thread::spawn(|| assert_eq!(1 + 1, 3)).join(); // cleanup
            Ok(())
        }),
    }
}

#[native_e2e]
fn disk_is_full() {
    _ = thread::spawn(|| panic!("the \"disk\" is full")).join();
}

#[native_e2e]
fn allows_anything(t: &Test) {
    t.allow_error(" "); // anything
}

#[native_e2e(each(also = ["nothing", "joined", "a_panic", "no_await", "a_fault"]))]
#[should_panic]
async fn panics_as_expected(t: &Test) {
    let server = t.http(native_e2e::axum::Router::new()).await.unwrap();
    let later = server.close();
    match t.case("also") {
        "joined" => thread::spawn(|| panic!("passed on")).join().unwrap(),
        "a_panic" => _ = thread::spawn(|| panic!("something else")).join(),
        "no_await" => _ = server.close(),
        "a_fault" => _ = t.fault_proxy(server.url("")).await.unwrap().next("/typo").hold(),
        _ => {}
    }
    assert_eq!(1 + 1, 3);
    later.await.unwrap();
}
