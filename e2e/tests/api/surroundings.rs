//! Init scripts, the clock and profiles, where one engine shows enough. `conformance` has the rest.

use native_e2e::prelude::*;

use crate::support::assert_refused;

#[native_e2e]
async fn a_launch_that_cannot_work_says_why(t: &Test) -> Result {
    assert_refused(t.app().clock("noon").launch().await, &[r#""noon" is not a time"#]);
    assert_refused(t.app().init_script(" ".repeat(5 << 20)).launch().await, &["over 4 MiB"]);
    assert_refused(t.app().locale("xx-XX").launch().await, &["no locale xx_XX", "install"]);
    let unparsed = t.app().init_script("window.fine = 1").init_script("if (").launch().await;
    assert_refused(unparsed, &[r#"the init script "if (" has a SyntaxError"#]);
    Ok(())
}

#[native_e2e]
async fn a_later_launch_keeps_nothing_of_an_earlier_ones_settings(t: &Test) -> Result {
    let look = "[matchMedia('(prefers-color-scheme: dark)').matches, navigator.language === 'de-DE', new Date(0).getHours(), localStorage.length]";
    let first = t
        .app()
        .dark()
        .locale("de-DE")
        .timezone("Asia/Tokyo")
        .init_script("localStorage.tour = 'done'");
    let first = first.launch().await?;
    assert_eq!(first.eval::<Value>(look).await?, json!([true, true, 9, 1]));
    // WebKit's storage is not in this home, but in `XDG_DATA_HOME`.
    let fresh = || t.app().env("HOME", t.home().file("other").path()).fresh_profile();
    assert_refused(fresh().launch().await, &["an app that still runs"]);
    assert_refused(t.app().fresh_profile().launch().await, &["an app that still runs"]);
    first.quit().await?;

    let second = fresh().timezone("UTC").launch().await?;
    assert_eq!(second.eval::<Value>(look).await?, json!([false, false, 0, 0]));
    assert_eq!(second.invoke::<String>("plugin:window|theme", json!({})).await?, "light");
    Ok(())
}
