//! Tauri events in both directions, and reloading.

use std::time::Duration;

use native_e2e::ErrorKind::{Decode, Forbidden, Misuse, Timeout};
use native_e2e::prelude::*;

use crate::support::assert_fails;

#[native_e2e(each(transport = ["fetch", "post_message"]))]
async fn no_event_is_lost_or_out_of_order_even_in_a_reload(t: &Test) -> Result {
    let app = crate::ipc::lab(t).launch().await?;
    let ticks = app.listen::<u32>("tick").await?;
    app.invoke::<()>("burst", json!({ "count": 300, "pauseMs": 0 })).await?;
    for number in 0..300 {
        assert_eq!(ticks.next().await?, number);
    }
    let none = ticks.next().timeout(Duration::ZERO).await;
    assert_fails(none, |cause| matches!(cause, Timeout { .. }), &[r#""tick""#, "300 so far"]);

    t.step("each listener has its own events, from when it began");
    let first = app.listen::<String>("noted").await?;
    app.invoke::<usize>("note", json!({ "text": "same" })).await?;
    assert_eq!(first.next().await?, "same");
    let second = app.listen::<String>("noted").await?;
    app.invoke::<usize>("note", json!({ "text": "same" })).await?;
    assert_eq!([first.next().await?, second.next().await?], ["same"; 2]);
    drop(first);

    t.step("reloads in the middle of a stream, and an event that the first script causes");
    app.invoke::<()>("burst", json!({ "count": 400, "pauseMs": 3 })).await?;
    app.reload().await?;
    app.reload().await?;
    for number in 0..400 {
        assert_eq!(ticks.next().await?, number);
    }
    assert_eq!(second.drain().await?, ["start"; 2]);
    assert_eq!(second.drain().await?, [""; 0]);

    t.step("emit reaches the page's listeners and the test's");
    let greetings = app.listen::<Value>("greeting").await?;
    let payload = json!({ "to": "</script> '\"`${1}` \\ \u{2028} 😀" });
    app.emit("greeting", &payload).await?;
    assert_eq!(greetings.next().await?, payload);
    app.test_id("heard").expect_text("</script>").await?;
    app.emit("greeting", "x".repeat(200_000)).await?;
    assert_eq!(greetings.next().await?, "x".repeat(200_000));

    t.step("next_matching drops what comes before");
    app.invoke::<()>("burst", json!({ "count": 10, "pauseMs": 0 })).await?;
    assert_eq!([ticks.next_matching(|it| *it > 6).await?, ticks.next().await?], [7, 8]);
    assert_eq!(ticks.next_matching(|it| *it == 9).await?, 9);
    app.emit("tick", 1).await?;
    let other = ticks.next_matching(|it| *it == 2).timeout(Duration::from_secs(1)).await;
    assert_fails(other, |cause| matches!(cause, Timeout { .. }), &["the last was 1"]);

    t.step("mistakes");
    app.emit("tick", "soon").await?;
    assert_fails(ticks.next().await, |cause| matches!(cause, Decode { .. }), &["u32", "soon"]);
    let invalid = app.listen::<()>("no spaces").await;
    assert_fails(invalid, |cause| matches!(cause, Misuse { .. }), &["alphanumeric"]);
    Ok(())
}

#[native_e2e]
async fn a_reload_waits_until_ready_and_a_missing_permission_is_named(
    t: &Test,
    app: App,
) -> Result {
    let changes = app.listen::<()>("agents-changed").await?;
    app.eval::<Value>("(window.old = true, document.body.replaceChildren())").await?;
    app.reload().await?;
    let state = "[window.old ?? false, document.querySelector('[data-testid=shell]').hidden]";
    assert_eq!(app.eval::<[bool; 2]>(state).await?, [false, false]);
    t.cli(["agent", "spawn", "ada"]).success().await?;
    changes.next().await?;

    t.step("a window that no capability names");
    t.allow_error("agent is undefined");
    t.allow_error(pattern(r"NOBODY \w+ for this").any_case());
    app.invoke::<()>("open_guest", json!({ "page": "console" })).await?;
    let guest = app.window("guest").await?;
    let forbidden = |cause: &_| matches!(cause, Forbidden { .. });
    let listening = guest.listen::<()>("tick").await;
    assert_fails(listening, forbidden, &["`core:event:allow-listen`", r#"window "guest""#]);
    assert_fails(guest.emit("tick", 1).await, forbidden, &["`core:event:allow-emit`"]);
    // It has no shell, and only the main window must show one.
    guest.reload().await
}
