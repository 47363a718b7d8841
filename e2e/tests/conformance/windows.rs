//! Windows, and the app as a whole.

use std::io::Cursor;
use std::time::Duration;

use native_e2e::prelude::*;
use native_e2e::{Error, ErrorKind, Window};

use crate::support::assert_waits;
use crate::table::Cell;

pub async fn screenshots(_: &Test, app: &mut App, cell: Cell) -> Result {
    cell.judge(app.screenshot("the page").await)?;
    let Some(picture) = cell.judge(app.css("#red").screenshot("the square").await)? else {
        return cell.judge(app.expect_screenshot("none").await).map(drop);
    };
    let mut reader = png::Decoder::new(Cursor::new(picture.png())).read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels)?;
    assert!(frame.width.abs_diff(90) <= 1 && frame.height.abs_diff(60) <= 1, "{frame:?}");
    let middle = 30 * frame.line_size + 45 * frame.color_type.samples();
    assert_eq!(pixels[middle..][..3], [255, 0, 0]);
    Ok(())
}

pub async fn geometry(_: &Test, app: &mut App, cell: Cell) -> Result {
    let size =
        async || Result::<_>::Ok(cell.judge(app.rect().await)?.map(|it| (it.width, it.height)));
    cell.judge(app.resize(820, 560).await)?;
    assert_eq!(size().await?, cell.yes.then_some((820, 560)));
    cell.judge(app.maximize().await)?;
    assert_eq!(size().await?.map(|(width, _)| width), cell.yes.then_some(1920));
    let target = app.role("button", "Target");
    assert_waits(app.expect_hidden(), &["the window is shown"]).await;
    if cell.judge(app.minimize().await)?.is_some() {
        app.expect_hidden().await?;
        target.expect_hidden().await?;
        assert_waits(app.expect_shown(), &["minimized"]).await;
        assert_waits(target.expect_visible(), &["minimized"]).await;
        assert_waits(target.expect_text("Target"), &["minimized"]).await;
        assert_waits(app.snapshot(), &["minimized"]).await;
    }
    cell.judge(app.restore().await)?;
    app.expect_shown().await?;
    target.expect_visible().await?;
    assert_eq!(size().await?, cell.yes.then_some((820, 560)));
    Ok(())
}

pub async fn several(_: &Test, app: &mut App, cell: Cell) -> Result {
    app.role("button", "Open").click().await?;
    let side = cell.judge(app.window("side").await)?;
    let all = cell.judge(app.windows().await)?;
    cell.judge(app.focus().await)?;
    let (Some(side), Some(all)) = (side, all) else {
        cell.judge(app.close().await)?;
        cell.judge(app.wait_closed().await)?;
        // The other window has the script too, and must not take this one's place.
        return app.role("button", "Target").click().await;
    };
    assert_eq!(all.iter().map(|window| window.name()).collect::<Vec<_>>(), ["main", "side"]);
    looks_in_its_own_window_wherever_raw_has_gone(app, &side).await?;
    tokio::try_join!(side.label("Remember").click(), app.role("button", "Target").click())?;
    app.label("Name").type_keys("in main").await?;
    side.label("Remember").expect_checked(true).await?;
    app.label("Name").expect_value("in main").await?;
    side.eval::<()>("console.log('from the side')").await?;
    side.close().await?;
    assert_eq!(app.windows().await?.len(), 1);
    app.css("#list").wheel(0, -120).await?;
    assert!(app.css("#list > div").rect().await?.y > app.css("#list").rect().await?.y);
    let messages = Cell::at("console", cell.engine).judge(side.console().await)?;
    assert!(messages.is_none_or(|all| all.iter().any(|message| message.text == "from the side")));
    let error = side.label("Remember").click().await.unwrap_err().downcast::<Error>()?;
    assert!(matches!(error.kind(), ErrorKind::WindowClosed { .. }), "{error}");
    Ok(())
}

async fn looks_in_its_own_window_wherever_raw_has_gone(app: &App, side: &Window) -> Result {
    let elsewhere = side.raw().await?.window().await?;
    let (client, only_in_main) = (app.raw().await?, app.role("button", "Target"));
    let width = app.rect().await?.width;
    client.switch_to_window(elsewhere).await?;
    assert_eq!(only_in_main.count().await?, 1);
    assert_eq!(app.rect().await?.width, width);
    client.enter_frame(0).await?;
    assert_eq!(only_in_main.count().await?, 1);
    Ok(())
}

pub async fn native(_: &Test, app: &mut App, cell: Cell) -> Result {
    if !cell.yes {
        assert_waits(app.native_dialog(), &["no native dialog", "only the page's"]).await;
        return cell.judge(app.native_menu().await).map(drop);
    }
    app.role("button", "Ask").click().await?;
    let dialog = app.native_dialog().await?;
    assert_eq!(dialog.title(), "Remove 🦀");
    dialog.click("No").await
}

pub async fn desktop(_: &Test, app: &mut App, cell: Cell) -> Result {
    cell.judge(app.set_clipboard("Zoë").await)?;
    assert!(cell.judge(app.clipboard().await)?.is_none_or(|text| text == "Zoë"));
    cell.judge(app.desktop_screenshot("the desktop").await).map(drop)
}

pub async fn relaunching(_: &Test, app: &mut App, cell: Cell) -> Result {
    cell.always();
    app.label("Name").fill("kept").await?;
    app.role("button", "Save").click().await?;
    app.css("#saved").expect_text("kept").await?;
    let before = app.pid();
    app.quit().await?;
    assert!(!std::fs::exists(format!("/proc/{before}"))?);
    *app = app.relaunch().await?;
    Ok(())
}

pub async fn storage(_: &Test, app: &mut App, cell: Cell) -> Result {
    app.css("#saved").expect_text(if cell.yes { "kept" } else { "nothing" }).await
}

/// Where an engine cannot see a crash, calls time out, or the driver refuses them.
pub async fn crash(t: &Test, app: &mut App, cell: Cell) -> Result {
    let patience = Duration::from_secs(if cell.yes { 60 } else { 1 });
    let waiting = tokio::spawn(app.css("#never").click().timeout(patience));
    let renderers = renderers_below(&app.pid().to_string());
    assert!(!renderers.is_empty());
    // Chromium may have ended a spare one by now.
    t.command("sh").args(["-c", &format!("kill -KILL {}", renderers.join(" "))]).output().await?;
    let error = waiting.await?.unwrap_err().downcast::<Error>()?;
    match error.kind() {
        ErrorKind::PageCrashed { .. } if cell.yes => Ok(()),
        ErrorKind::Timeout { .. } | ErrorKind::Driver(_) if !cell.yes => Ok(()),
        _ => Err(error.into()),
    }
}

fn renderers_below(pid: &str) -> Vec<String> {
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let line = read(format!("/proc/{pid}/cmdline"));
    if ["WebKitWebProcess", "--type=renderer", "-isForBrowser"].iter().any(|it| line.contains(it)) {
        return vec![pid.to_owned()];
    }
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.map(|thread| read(format!("{}/children", thread.path().display()))).collect();
    children.split_whitespace().flat_map(renderers_below).collect()
}
