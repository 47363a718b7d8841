//! Screenshots, and their stored pictures. The scene has no text, so that no font can change it.

use std::io::Cursor;
use std::time::Duration;

use native_e2e::prelude::*;
use native_e2e::{ErrorKind, Screenshot};

use crate::support::assert_fails;

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// An empty red page, and a function that puts a box on it.
const SCENE: &str = r#"(() => {
    document.documentElement.replaceChildren(document.createElement('body'));
    document.documentElement.style.cssText = 'background: red; overflow: hidden';
    window.add = (id, style, tag = 'div', parent = document.body) => {
        const element = parent.appendChild(Object.assign(document.createElement(tag), { id }));
        element.style.cssText = `position: absolute; width: 40px; height: 30px; ${style}`;
        return element;
    };
})()"#;

async fn scene(t: &Test) -> Result<App> {
    let app = t.app().size(720, 480).launch().await?;
    app.eval::<()>(SCENE).await?;
    Ok(app)
}

async fn run(app: &App, statements: &str) -> Result {
    app.eval(&format!("(() => {{ {statements}; }})()")).await
}

/// Its size, and its colour if it has only one.
fn plain(picture: &Screenshot) -> Result<(u32, u32, Option<[u8; 3]>)> {
    let mut reader = png::Decoder::new(Cursor::new(picture.png())).read_info()?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes)?;
    let first = &bytes[..frame.color_type.samples()];
    let colour = (bytes == first.repeat(bytes.len() / first.len())).then(|| first[..3].try_into());
    Ok((frame.width, frame.height, colour.transpose()?))
}

fn differs(kind: &ErrorKind) -> bool {
    matches!(kind, ErrorKind::ScreenshotDiffers { .. })
}

#[native_e2e]
async fn a_picture_shows_the_real_colours_of_a_page_or_an_element(t: &Test) -> Result {
    let app = scene(t).await?;
    assert_eq!(plain(&app.screenshot("red").await?)?, (720, 480, Some(RED)));

    t.step("an element that comes late, far below");
    run(&app, "setTimeout(() => add('far', 'left: 9px; top: 3000px; background: blue'), 100)")
        .await?;
    let picture = app.css("#far").screenshot("blue").await?;
    assert_eq!(plain(&picture)?, (40, 30, Some(BLUE)));
    assert_eq!(std::fs::read(picture.path())?, picture.png());

    t.step("one that is wider than the window");
    run(&app, "add('wide', 'left: 0; top: 0; width: 900px; background: blue')").await?;
    assert_eq!(plain(&app.css("#wide").screenshot("wide").await?)?, (720, 30, Some(BLUE)));

    t.step("none");
    let missing = app.css("#none").screenshot("none").timeout(Duration::ZERO).await;
    assert_fails(missing, |kind| matches!(kind, ErrorKind::Timeout { .. }), &["no match"]);
    Ok(())
}

#[native_e2e]
async fn only_a_difference_that_counts_fails(t: &Test) -> Result {
    let app = scene(t).await?;
    let square = app.css("#square");
    let at_once = || square.expect_screenshot("square").timeout(Duration::ZERO);
    run(&app, "add('square', 'left: 100px; top: 50px; background: blue')").await?;
    app.expect_screenshot("page").await?;
    square.expect_screenshot("square").await?;

    t.step("a shade");
    run(&app, "square.style.background = 'rgb(0 0 247)'").await?;
    square.expect_screenshot("square").await?;
    assert_fails(at_once().threshold(7).await, differs, &["1200 of 1200 pixels differ"]);

    t.step("a speck");
    run(&app, "add('speck', 'left: 110px; top: 60px; width: 4px; height: 3px; background: white')")
        .await?;
    square.expect_screenshot("square").tolerance(0.01).await?;
    let texts =
        ["pictures.rs:", "12 of 1200 pixels differ (1.00%), and 0.90% may", "UPDATE_SCREENSHOTS=1"];
    assert_fails(at_once().tolerance(0.009).await, differs, &texts);

    t.step("a mask hides what an element shows, but not where it is");
    let speck = app.css("#speck");
    square.expect_screenshot("masked").mask(&speck).await?;
    run(&app, "speck.style.background = 'black'").await?;
    square.expect_screenshot("masked").mask(&speck).mask(&app.css("#none")).await?;
    run(&app, "speck.style.left = '120px'").await?;
    let moved = square.expect_screenshot("masked").mask(&speck).timeout(Duration::ZERO);
    assert_fails(moved.await, differs, &["24 of 1200"]);

    t.step("the same square, in a frame of another origin");
    let frame = "Object.assign(add('outer', 'left: 300px; width: 99px; height: 99px; border: 3px solid', 'iframe'), {
        sandbox: 'allow-scripts',
        srcdoc: '<table bgcolor=#0000ff width=40 height=30 cellspacing=0 cellpadding=0><td></table>',
    })";
    run(&app, frame).await?;
    let table = app.css("#outer").css("table");
    table.expect_screenshot("square").await?;
    let painted = table.expect_screenshot("square").mask(&table).timeout(Duration::ZERO).await;
    assert_fails(painted, differs, &["1200 of 1200"]);

    t.step("another size, and then the right one");
    run(&app, "speck.remove(); square.style.width = '41px'").await?;
    assert_fails(at_once().tolerance(0.5).await, differs, &["is 41 by 30, not 40 by 30"]);
    run(&app, "setTimeout(() => square.style.width = '40px', 300)").await?;
    square.expect_screenshot("square").await?;

    t.step("what could prove nothing");
    let misuse = |kind: &ErrorKind| matches!(kind, ErrorKind::Misuse { .. });
    for share in [1.0, -0.1, f64::NAN] {
        assert_fails(at_once().tolerance(share).await, misuse, &["a share from 0 to under 1"]);
    }
    for name in ["", "../page", &"n".repeat(101)] {
        assert_fails(app.expect_screenshot(name).await, misuse, &["cannot be a file's"]);
    }
    Ok(())
}

#[native_e2e]
async fn what_moves_by_itself_holds_still_and_then_goes_on(t: &Test) -> Result {
    let app = scene(t).await?;
    run(&app, "add('square', 'left: 100px; top: 50px; background: blue')").await?;
    app.expect_screenshot("page").await?;

    // None of these would come to look like the stored picture by itself.
    let restless = "
        const sheet = new CSSStyleSheet();
        sheet.replaceSync('@keyframes flash { from { background: white } to { background: black } }');
        document.adoptedStyleSheets = [sheet];
        square.style.animation = 'flash 1s infinite';
        const shadow = add('host', 'left: 0; top: 0').attachShadow({ mode: 'open' });
        add('fading', 'background: red', 'div', shadow).animate({ background: ['white', 'black'] }, 600_000);
        window.field = add('', 'top: 200px; border: 0; outline: 0; background: red; caret-color: white', 'input', shadow);
        field.focus();
        add('scroller', 'left: 300px; height: 200px; overflow: auto');
        add('', 'width: 9px; height: 900px', 'div', scroller);
        document.documentElement.style.overflow = '';
        add('', 'left: 3000px');
        setInterval(() => { field.blur(); field.focus(); scroller.scrollTop ^= 8; document.scrollingElement.scrollLeft = 1; scrollTo(0, 0); }, 20)";
    run(&app, restless).await?;
    app.expect_screenshot("page").await?;

    let after = "[square.getAnimations()[0].playState, getComputedStyle(field).caretColor, getComputedStyle(scroller).overflow]";
    assert_eq!(app.eval::<[String; 3]>(after).await?, ["running", "rgb(255, 255, 255)", "auto"]);
    Ok(())
}
