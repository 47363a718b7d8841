//! What must not count as an uncaught error: this test fails at its end if any of it does. The
//! self-tests have what must.

use std::time::Duration;

use native_e2e::ConsoleLevel;
use native_e2e::prelude::*;

use crate::Pages;
use crate::support::assert_waits;
use crate::table::Cell;

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    let has_console = Cell::at("console", pages.engine).yes;
    // These read the console, which excuses all that came before.
    if has_console {
        t.step("an error that the test has read");
        let app = pages.show("<script>throw new Error('read'); </script>").await?;
        assert!(app.console().await?.iter().any(|message| message.text == "Error: read"));
        t.step("a flood");
        flood(pages).await?;
    }
    t.step("blank pages");
    blank(pages).await?;
    t.step("errors that are allowed, handled or no exceptions");
    harmless(t, pages, has_console).await
}

async fn harmless(t: &Test, pages: &Pages, has_console: bool) -> Result {
    pages.show("<script>throw new Error('allowed afterwards')</script>").await?;
    t.allow_error("allowed afterwards");

    let app =
        pages.show("<script>onerror = () => true; throw new Error('prevented')</script>").await?;

    let failed_loads = "<img src=/absent.png><script src=/absent.js></script>
        <script type=module src=/absent.js></script><script type=module src=/pages/0></script>
        <iframe sandbox=allow-scripts></iframe>
        <script>
            console.error(new TypeError('only logged'));
            console.assert(false);
            const request = new XMLHttpRequest();
            request.open('GET', '/absent', false);
            request.setRequestHeader('Cookie', 'refused');
            request.send();
            import('/absent.js').catch(() => (document.body.id = 'done'));
        </script>";
    pages.show(failed_loads).await?.css("#done").expect_count(1).await?;
    let foreign = format!(
        "<iframe sandbox=allow-scripts srcdoc=\"<script>
            fetch('{}').catch(() => parent.postMessage('', '*'))
        </script>\"></iframe><script>onmessage = () => (document.body.id = 'done')</script>",
        pages.url("")
    );
    pages.show(&foreign).await?.css("#done").expect_count(1).await?;

    let resizes = "<p>Grows</p><script>
        addEventListener('error', () => { observer.disconnect(); document.body.id = 'done'; });
        const observer = new ResizeObserver(([{ target }]) => (target.style.height = `${target.offsetHeight + 1}px`));
        observer.observe(document.querySelector('p'));
    </script>";
    pages.show(resizes).await?.css("#done").expect_count(1).await?;

    for own in ["(() => { throw new Error('ours') })()", "Promise.reject('ours')", "not valid"] {
        app.eval::<()>(own).await.unwrap_err();
    }

    // Firefox prints a rejection whatever the page does about it.
    if has_console {
        let prevented = "<script>
            onunhandledrejection = (event) => { event.preventDefault(); document.body.id = 'done'; };
            Promise.reject(new Error('prevented'));
        </script>";
        pages.show(prevented).await?.css("#done").expect_count(1).await?;
        let late = "<script>
            onunhandledrejection = ({ promise }) => void setTimeout(() => promise.catch(() => {}));
            onrejectionhandled = () => (document.body.id = 'done');
            Promise.reject(new Error('handled late'));
        </script>";
        pages.show(late).await?.css("#done").expect_count(1).await?;
    }
    Ok(())
}

async fn flood(pages: &Pages) -> Result {
    let app = pages.show("").await?;
    let patient = Duration::from_secs(90);
    let log = async |lines: usize| {
        let before = app.console().await?.len();
        let each = "console[i == 10000 ? 'error' : 'log']('line', i)";
        // In parts, since a driver has a limit for one script.
        for first in (0..lines).step_by(3000) {
            let part = format!("for (let i = {first}; i < {first} + 3000; i++) {each}");
            app.eval::<()>(&format!("(() => {{ {part} }})()")).timeout(patient).await?;
        }
        Result::<_>::Ok(app.console().timeout(patient).await?.split_off(before))
    };
    let burst: Vec<_> = log(3000).await?.into_iter().map(|message| message.text).collect();
    assert_eq!(burst, Vec::from_iter((0..3000).map(|i| format!("line {i}"))));

    let kept = log(24_000).await?;
    assert_eq!(kept.last().unwrap().text, "line 23999");
    let (lines, notices): (Vec<_>, Vec<_>) =
        kept.iter().partition(|it| it.text.starts_with("line"));
    let notice = format!("[… {} messages cut here, 1 of them errors …]", 24_000 - lines.len());
    let notices: Vec<_> = notices.iter().map(|it| (it.level, &it.text)).collect();
    assert_eq!(notices, [(ConsoleLevel::Error, &notice)]);
    assert!(lines.len() < 10_000, "reading {} lines takes seconds", lines.len());
    Ok(())
}

async fn blank(pages: &Pages) -> Result {
    for body in [
        "<div id=root style='height: 100vh; background: linear-gradient(red, blue)'> </div>",
        "<noscript>Needs JavaScript</noscript><p hidden>Hidden</p><p style='opacity: 0'>Clear</p>",
        "<img src=/absent.png width=50 height=50><canvas width=0></canvas><iframe></iframe>",
    ] {
        assert_waits(pages.show(body).await?.expect_not_blank(), &["the page is blank"]).await;
    }
    let picture = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
    for body in [
        "<canvas></canvas>",
        &format!("<img src={picture} width=9>"),
        &format!("<div style='height: 9px; background: url({picture})'></div>"),
        "<div style='height: 0'><p style='position: fixed'>Only overflows</p></div>",
        "<div></div><script>document.querySelector('div').attachShadow({ mode: 'open' }).append('Hi')</script>",
        "<script>setTimeout(() => document.body.append('Late'), 300)</script>",
    ] {
        pages.show(body).await?.expect_not_blank().timeout(Duration::from_secs(10)).await?;
    }
    Ok(())
}
