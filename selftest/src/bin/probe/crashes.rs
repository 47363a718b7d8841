//! Apps that go wrong while the body is not looking.

use native_e2e::prelude::*;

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
    std::process::Command::new("sh")
        .args(["-c", "kill -KILL $0", &app.pid().to_string()])
        .status()?;
    let status = format!("/proc/{}/status", app.pid());
    while std::fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")) {}
    match t.case("body") {
        "fails" => t.home().file("never saved").bytes().map(drop),
        _ => Ok(()),
    }
}

#[native_e2e(timeout = "10m")]
async fn loses_its_page(t: &Test, app: App) -> Result {
    let kill = "for pid in $(cat /proc/$0/task/*/children); do \
                grep -q WebKitWeb /proc/$pid/comm && kill -KILL $pid; done; :";
    t.command("sh").args(["-c", kill, &app.pid().to_string()]).success().await?;
    loop {
        std::thread::park();
    }
}
