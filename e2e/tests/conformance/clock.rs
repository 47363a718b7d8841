//! The pages' clock.

use std::time::{Duration, Instant};

use native_e2e::prelude::*;
use native_e2e::{Error, ErrorKind};

use crate::Pages;
use crate::init_scripts::{close_window, open_window, was_thrown};
use crate::support::{assert_refused, assert_waits};
use crate::table::Cell;

pub const START: &str = "2031-12-24T19:00:00+01:00";

const EPOCH: &str = "1970-01-01T00:00:00Z";

/// `note(name)` makes a callback that notes the date at which it is called.
const NOTES: &str = "<script>seen = []; note = (name) => () => seen.push(`${name}@${Date.now()}`); started = Date.now()</script>";

/// The table's row, on an app that has no clock.
pub async fn needs_its_launch(_: &Test, app: &mut App, cell: Cell) -> Result {
    cell.always();
    assert_refused(app.clock().pause().await, &["the real clock", "t.app().clock("]);
    Ok(())
}

cases! {
    it_starts_at_the_given_time_and_runs,
    while_it_runs_timers_and_frames_come_by_themselves,
    while_it_runs_events_and_frames_keep_their_own_times,
    it_runs_during_a_script_that_blocks,
    an_advance_adds_to_a_running_clock,
    a_pause_holds_everything_and_never_goes_back,
    our_own_calls_work_while_it_is_paused,
    a_timer_fires_when_its_time_has_passed_and_no_sooner,
    timers_fire_by_time_and_then_by_age,
    an_interval_sees_each_of_its_own_times,
    hours_pass_at_once,
    a_jump_fires_what_fell_due_once_and_late,
    a_jump_adds_to_a_running_clock,
    a_fixed_date_stays_while_timers_go_on,
    what_is_cleared_does_not_fire,
    each_kind_is_cleared_only_by_its_own_functions,
    odd_arguments_mean_what_they_mean_to_a_browser,
    promises_settle_between_timers,
    a_new_date_moves_no_interval,
    an_idle_callback_comes_within_a_frame,
    a_timer_with_no_delay_inside_another_waits_a_millisecond,
    a_timer_that_a_framework_sets_in_a_later_task_is_not_missed,
    a_timer_that_throws_stops_no_other,
    animation_frames_come_every_16_ms,
    the_monotonic_time_follows_an_advance_and_not_a_new_date,
    every_way_to_ask_for_the_date_agrees,
    a_date_that_is_given_is_left_alone,
    a_signal_times_out_by_it,
    what_is_left_of_a_timer_runs_after_a_resume,
    a_new_document_starts_where_it_stands,
    frames_keep_step,
    no_frame_holds_up_an_advance,
    a_later_window_keeps_step,
    a_later_window_starts_at_the_running_time,
    a_dialog_holds_up_the_rest_of_an_advance,
    what_is_no_time_is_refused_and_changes_nothing,
}

/// A new page, with the clock paused at zero, in which `script` has run.
async fn paused<'a>(pages: &'a Pages, script: &str) -> Result<&'a App> {
    pages.app.clock().pause().await?;
    pages.app.clock().set(EPOCH).await?;
    pages.show(&format!("{NOTES}<script>{script}</script>")).await
}

/// What fires in the next so many milliseconds.
async fn after(app: &App, millis: u64) -> Result<String> {
    app.clock().advance(Duration::from_millis(millis)).await?;
    app.eval("seen.splice(0).join(' ')").await
}

/// Lets real time pass, by an animation, which the clock does not cover.
async fn really_wait(app: &App) -> Result {
    app.eval("document.body.animate([], 120).finished.then(() => {})").await
}

async fn now(window: &native_e2e::Window) -> Result<i64> {
    window.eval("Date.now()").await
}

async fn it_starts_at_the_given_time_and_runs(pages: &Pages) -> Result {
    let app = pages.show("").await?;
    assert!(app.eval::<String>("new Date().toISOString()").await?.starts_with("2031-12-24T18:0"));
    let (real, before) = (Instant::now(), now(app).await?);
    really_wait(app).await?;
    let passed = now(app).await? - before;
    assert!((100..=real.elapsed().as_millis() as i64 + 1).contains(&passed), "{passed}");
    Ok(())
}

async fn while_it_runs_timers_and_frames_come_by_themselves(pages: &Pages) -> Result {
    let script = "new Promise((done) => {
        let [start, rounds] = [performance.now(), 0];
        const id = setInterval(() => ++rounds === 3 && requestAnimationFrame(() => {
            clearInterval(id);
            setTimeout((word) => done([word, performance.now() - start >= 28]), 1, 'passed on');
        }), 10);
    })";
    assert_eq!(pages.app.eval::<Value>(script).await?, json!(["passed on", true]));
    Ok(())
}

async fn while_it_runs_events_and_frames_keep_their_own_times(pages: &Pages) -> Result {
    let script = "(async () => {
        const [early, month] = [new Event('early'), AbortSignal.timeout(30 * 86_400_000)];
        const slow = (time) => { for (const end = Date.now() + 20; Date.now() < end; ); return time };
        const frame = () => new Promise((done) => requestAnimationFrame((time) => done(slow(time))));
        const [first, second] = await Promise.all([frame(), frame()]);
        await new Promise((done) => setTimeout(done, 5));
        return [second - first, new Event('late').timeStamp - early.timeStamp > 30, month.aborted];
    })()";
    assert_eq!(pages.app.eval::<Value>(script).await?, json!([0, true, false]));
    Ok(())
}

async fn it_runs_during_a_script_that_blocks(pages: &Pages) -> Result {
    let spin = "for (const time of [Date, performance]) for (const end = time.now() + 30; time.now() < end; );";
    let app = pages.show(&format!("<script>{spin} document.write('through')</script>")).await?;
    app.css("body").expect_text("through").await
}

async fn an_advance_adds_to_a_running_clock(pages: &Pages) -> Result {
    let app =
        pages.show(&format!("{NOTES}<script>setTimeout(note('late'), 600_000)</script>")).await?;
    let (real, before) = (Instant::now(), now(app).await?);
    assert!(after(app, 600_000).await?.starts_with("late@"));
    really_wait(app).await?;
    let more = now(app).await? - before - 600_000;
    assert!((100..=real.elapsed().as_millis() as i64 + 2).contains(&more), "{more}");
    Ok(())
}

async fn a_pause_holds_everything_and_never_goes_back(pages: &Pages) -> Result {
    let ticking = "setInterval(() => seen.push(Date.now()), 1); (function draw() { seen.push(Date.now()); requestAnimationFrame(draw) })()";
    let app = pages.show(&format!("{NOTES}<script>{ticking}</script>")).await?;
    app.clock().pause().await?;
    let look = || {
        app.eval::<(i64, f64, usize, i64)>(
            "[Date.now(), performance.now(), seen.length, seen.at(-1)]",
        )
    };
    let before = look().await?;
    really_wait(app).await?;
    assert_eq!(look().await?, before);
    assert!(before.0 >= before.3, "{before:?}");
    Ok(())
}

async fn our_own_calls_work_while_it_is_paused(pages: &Pages) -> Result {
    let watch = "new MutationObserver(note('a frame of ours')).observe(document.documentElement, { childList: true })";
    let app = paused(pages, &format!("document.write('<input><button onclick=this.remove()>Go</button>'); onload = () => {watch}")).await?;
    app.css("input").type_keys("hi").await?;
    app.role("button", "Go").click().await?;
    app.role("button", "Go").expect_hidden().await?;
    app.css("input").expect_value("hi").await?;
    assert_waits(app.text("Later").expect_visible(), &["a paused clock"]).await;
    assert_eq!(after(app, 0).await?, "");
    Ok(())
}

async fn a_timer_fires_when_its_time_has_passed_and_no_sooner(pages: &Pages) -> Result {
    let app = paused(pages, "setTimeout(note('none')); setTimeout(note('short'), 100); setTimeout(`note('text')()`, 150)").await?;
    assert_eq!(after(app, 0).await?, "none@0");
    assert_eq!(after(app, 99).await?, "");
    assert_eq!(after(app, 1).await?, "short@100");
    assert_eq!(after(app, 900).await?, "text@150");
    assert_eq!(now(app).await?, 1000);
    app.clock().advance(Duration::from_micros(500)).await?;
    assert_eq!(now(app).await?, 1001);
    Ok(())
}

async fn timers_fire_by_time_and_then_by_age(pages: &Pages) -> Result {
    let script =
        "setTimeout(note('b'), 100); setTimeout(note('c'), 100); setTimeout(note('a'), 99);
                  setTimeout(() => setTimeout(note('d'), 50), 50)";
    assert_eq!(after(paused(pages, script).await?, 100).await?, "a@99 b@100 c@100 d@100");
    Ok(())
}

async fn an_interval_sees_each_of_its_own_times(pages: &Pages) -> Result {
    let app = paused(pages, "setInterval(note('tick'), 30); setTimeout(note('once'), 45)").await?;
    assert_eq!(after(app, 100).await?, "tick@30 once@45 tick@60 tick@90");
    assert_eq!(after(app, 20).await?, "tick@120");
    Ok(())
}

async fn hours_pass_at_once(pages: &Pages) -> Result {
    let app = paused(pages, "setInterval(note(''), 1000); onmessage = note('message')").await?;
    assert_eq!(after(app, 2 * 3_600_000 + 999).await?.split(' ').count(), 7200);
    Ok(())
}

async fn a_jump_fires_what_fell_due_once_and_late(pages: &Pages) -> Result {
    let script = "setTimeout(() => (note('outer')(), setTimeout(note('inner'))), 1000); setInterval(note('tick'), 600)";
    let app = paused(pages, script).await?;
    for (millis, fired) in [(500, ""), (1500, "tick@2000 outer@2000"), (1, "inner@2001")] {
        app.clock().jump(Duration::from_millis(millis)).await?;
        assert_eq!(app.eval::<String>("seen.splice(0).join(' ')").await?, fired);
    }
    assert_eq!(after(app, 600).await?, "tick@2600");
    Ok(())
}

async fn a_jump_adds_to_a_running_clock(pages: &Pages) -> Result {
    const MONTH: i64 = 30 * 86_400_000;
    let app = paused(pages, "(function draw() { requestAnimationFrame(draw) })()").await?;
    let real = Instant::now();
    app.clock().resume().await?;
    app.clock().jump(Duration::from_millis(MONTH as u64)).await?;
    really_wait(app).await?;
    let more = now(app).await? - MONTH;
    assert!((100..=real.elapsed().as_millis() as i64 + 2).contains(&more), "{more}");
    Ok(())
}

async fn a_fixed_date_stays_while_timers_go_on(pages: &Pages) -> Result {
    let app = paused(pages, "document.write('Ready'); setTimeout(note('due'), 3_600_000)").await?;
    let clock = app.clock();
    clock.set_fixed("1970-01-01T00:00:00.1Z").await?;
    clock.resume().await?;
    let later = "new Promise((done) => setTimeout(() => done(Date.now()), 20))";
    assert_eq!(app.eval::<i64>(later).await?, 100);
    clock.jump(Duration::from_secs(60)).await?;
    clock.pause().await?;
    assert_eq!(now(app).await?, 100);
    clock.set_fixed("1970-01-01T00:00:00.2Z").await?;
    assert_eq!(after(app, 3_600_000).await?, "due@200");
    app.reload().await?;
    assert_eq!(app.eval::<i64>("started").await?, 200);
    clock.set(EPOCH).await?;
    assert_eq!(after(app, 3_600_000).await?, "due@3600000");
    Ok(())
}

async fn what_is_cleared_does_not_fire(pages: &Pages) -> Result {
    let script = "clearTimeout(setTimeout(note('timeout'), 5)); clearInterval(setInterval(note('interval'), 5));
                  cancelAnimationFrame(requestAnimationFrame(note('frame')));
                  const id = setInterval(() => (clearInterval(id), clearTimeout(next), note(typeof id)()), 10);
                  const next = setTimeout(note('next'), 10)";
    assert_eq!(after(paused(pages, script).await?, 100).await?, "number@10");
    Ok(())
}

async fn each_kind_is_cleared_only_by_its_own_functions(pages: &Pages) -> Result {
    let script = "clearInterval(setTimeout(note('timeout'), 5)); clearTimeout(setInterval(note('interval')));
                  cancelAnimationFrame(setTimeout(note('kept'), 5)); cancelAnimationFrame(setInterval(note('too'), 15));
                  clearTimeout(requestAnimationFrame(note('frame')));
                  [clearTimeout, clearInterval, cancelAnimationFrame].forEach((clear) => clear(null))";
    assert_eq!(after(paused(pages, script).await?, 20).await?, "kept@5 too@15 frame@16");
    Ok(())
}

async fn odd_arguments_mean_what_they_mean_to_a_browser(pages: &Pages) -> Result {
    let script = "for (const set of [setTimeout, setInterval, requestAnimationFrame]) try { set() } catch ({ name }) { seen.push(name) }
                  ids = [setTimeout(null), setInterval(undefined, 9), setTimeout(note('word'), 'soon'), setTimeout(note('minus'), -5)];
                  setTimeout(function () { 'use strict'; note(this === window)() }, '3');
                  setInterval((...values) => note(values)(), '13', 'a', 'b');
                  { const own = 1; setTimeout('note(typeof own)()', 4) }";
    let app = paused(pages, script).await?;
    let fired = "TypeError TypeError TypeError word@0 minus@0 true@3 undefined@4 a,b@13 a,b@26";
    assert_eq!(after(app, 26).await?, fired);
    assert_eq!(app.eval::<usize>("new Set(ids.filter((id) => id > 0)).size").await?, 4);
    Ok(())
}

async fn promises_settle_between_timers(pages: &Pages) -> Result {
    let script = "const id = setInterval(note('interval'), 10);
                  setTimeout(() => Promise.reject().catch(note('caught')).then(() => Promise.resolve()).then(note('chained')), 5);
                  setTimeout(note('next'), 5);
                  setTimeout(() => Promise.resolve(id).then(clearInterval), 15)";
    let fired = after(paused(pages, script).await?, 40).await?;
    assert_eq!(fired, "caught@5 chained@5 next@5 interval@10");
    Ok(())
}

async fn a_new_date_moves_no_interval(pages: &Pages) -> Result {
    let app = paused(pages, "setInterval(note('tick'), 10)").await?;
    after(app, 5).await?;
    app.clock().set("1970-01-01T00:00:01Z").await?;
    assert_eq!(after(app, 10).await?, "tick@1005");
    app.clock().set(EPOCH).await?;
    assert_eq!(after(app, 10).await?, "tick@5");
    Ok(())
}

async fn an_idle_callback_comes_within_a_frame(pages: &Pages) -> Result {
    // WebKit has none, and is not given one.
    if !pages.app.eval::<bool>("'IdleDeadline' in window").await? {
        assert!(!pages.app.eval::<bool>("'requestIdleCallback' in window").await?);
        return Ok(());
    }
    let script = "requestIdleCallback((idle) => { while (idle.timeRemaining() > 0); note('idle')() });
                  requestIdleCallback(note('urgent'), { timeout: 5 }); setTimeout(note('timer'), 10);
                  cancelIdleCallback(requestIdleCallback(note('cancelled')));
                  try { requestIdleCallback() } catch ({ name }) { seen.push(name) }";
    let fired = after(paused(pages, script).await?, 100).await?;
    assert_eq!(fired, "TypeError urgent@5 timer@10 idle@16");
    Ok(())
}

async fn a_timer_with_no_delay_inside_another_waits_a_millisecond(pages: &Pages) -> Result {
    let script = "setTimeout(async () => { setTimeout(note('inner')); await null; note('outer')(); setTimeout(note('awaited')) }, 10)";
    let app = paused(pages, script).await?;
    assert_eq!(after(app, 10).await?, "outer@10");
    assert_eq!(after(app, 1).await?, "inner@11 awaited@11");
    Ok(())
}

async fn a_timer_that_a_framework_sets_in_a_later_task_is_not_missed(pages: &Pages) -> Result {
    let script = "const { port1, port2 } = new MessageChannel();
                  const task = () => new Promise((done) => ((port1.onmessage = done), port2.postMessage(0)));
                  const count = () => setTimeout(async () => { note('')(); await null; await task(); await task(); count() }, 10);
                  count()";
    assert_eq!(after(paused(pages, script).await?, 40).await?, "@10 @20 @30 @40");
    Ok(())
}

async fn a_timer_that_throws_stops_no_other(pages: &Pages) -> Result {
    let app = paused(
        pages,
        "setTimeout(() => { throw new Error('in a timer') }, 1); setTimeout(note('next'), 2)",
    )
    .await?;
    assert_eq!(after(app, 2).await?, "next@2");
    was_thrown(pages, "in a timer").await
}

async fn animation_frames_come_every_16_ms(pages: &Pages) -> Result {
    let script = "const draw = (time) => { seen.push(time); requestAnimationFrame(draw) }; requestAnimationFrame(draw);
                  setTimeout(() => requestAnimationFrame(note('once')), 20)";
    assert_eq!(after(paused(pages, script).await?, 50).await?, "16 32 once@32 48");
    Ok(())
}

async fn the_monotonic_time_follows_an_advance_and_not_a_new_date(pages: &Pages) -> Result {
    let app = paused(pages, "setTimeout(note('due'), 2000)").await?;
    let look = || {
        app.eval::<[i64; 4]>(
            "[Date.now(), performance.now(), performance.timeOrigin, new Event('x').timeStamp]",
        )
    };
    after(app, 1500).await?;
    assert_eq!(look().await?, [1500, 1500, 0, 1500]);
    app.clock().set("1970-01-01T00:01:00Z").await?;
    assert_eq!(look().await?, [60_000, 1500, 58_500, 1500]);
    app.clock().set("1970-01-01T00:00:00.2Z").await?;
    assert_eq!(after(app, 500).await?, "due@700");
    Ok(())
}

async fn every_way_to_ask_for_the_date_agrees(pages: &Pages) -> Result {
    let app = paused(
        pages,
        "Day = class extends Date {}; format = new Intl.DateTimeFormat('en', { year: 'numeric' })",
    )
    .await?;
    app.clock().set("1999-07-01T00:00:00Z").await?;
    let years = "[new Date().getFullYear(), Date().split(' ')[3], new Day().getFullYear(), format.format(),
                  format.formatToParts()[0].value, window.Temporal?.Now.plainDateISO().year ?? 1999].join()";
    assert_eq!(app.eval::<String>(years).await?, ["1999"; 6].join(","));
    let kinds = "new Day() instanceof Day && new Date().constructor === Date && Date(5) === Date()";
    assert!(app.eval::<bool>(kinds).await?);
    Ok(())
}

async fn a_date_that_is_given_is_left_alone(pages: &Pages) -> Result {
    let times = "[new Date(5), new Date('1970-01-02'), new Date('Fri, 02 Jan 1970 00:00:00 GMT'), Date.parse('1970-01-02'),
                  Date.UTC(1970, 0, 2), new Date(2001, 1, 1, 0, 0, 1, 5) - new Date(2001, 1)].map(Number)";
    let day = 86_400_000;
    assert_eq!(pages.app.eval::<[i64; 6]>(times).await?, [5, day, day, day, day, 1005]);
    let texts = "((years) => [years.format(0), years.formatToParts(0)[0].value, years.formatRange(0, 1), years.resolvedOptions().timeZone,
                  new Intl.RelativeTimeFormat('en').format(2, 'day'), new Date(0).toUTCString(), performance.mark('mark').name].join('|')
                 )(new Intl.DateTimeFormat('en', { year: 'numeric', timeZone: 'UTC' }))";
    let expected = "1970|1970|1970|UTC|in 2 days|Thu, 01 Jan 1970 00:00:00 GMT|mark";
    assert_eq!(pages.app.eval::<String>(texts).await?, expected);
    Ok(())
}

async fn a_signal_times_out_by_it(pages: &Pages) -> Result {
    let script = "signal = AbortSignal.any([AbortSignal.timeout(100)]); signal.onabort = () => note(signal.reason.name)()";
    let app = paused(pages, script).await?;
    assert_eq!(after(app, 99).await?, "");
    assert_eq!(after(app, 1).await?, "TimeoutError@100");
    Ok(())
}

async fn what_is_left_of_a_timer_runs_after_a_resume(pages: &Pages) -> Result {
    let app = paused(pages, "setTimeout(() => document.body.append('rung'), 3_600_000)").await?;
    after(app, 3_599_950).await?;
    app.clock().resume().await?;
    app.css("body").expect_text("rung").await
}

async fn a_new_document_starts_where_it_stands(pages: &Pages) -> Result {
    let app = paused(pages, "document.write('Ready'); setTimeout(note('own'), 10)").await?;
    assert_eq!(after(app, 5000).await?, "own@10");
    app.reload().await?;
    assert_eq!(app.eval::<[i64; 2]>("[started, performance.now()]").await?, [5000, 0]);
    assert_eq!(after(app, 10).await?, "own@5010");
    Ok(())
}

async fn frames_keep_step(pages: &Pages) -> Result {
    if !Cell::at("frames of other origins", pages.engine).yes {
        return Ok(());
    }
    let url = pages.url("<p id=p></p><script>p.append(Date.now()); setTimeout(() => p.append(' ', Date.now()), 70)</script>");
    let frames =
        format!("<iframe src={url}></iframe><iframe src={url} sandbox=allow-scripts></iframe>");
    after(paused(pages, "").await?, 30).await?;
    let app =
        pages.show(&format!("{NOTES}<script>onmessage = note('message')</script>{frames}")).await?;
    assert_eq!(after(app, 100).await?, "");
    for frame in app.css("iframe").all().await? {
        assert_eq!(frame.css("p").text_content().await?, "30 100");
    }
    // One that has gone is not waited for.
    app.eval::<()>("document.querySelectorAll('iframe').forEach((it) => it.remove())").await?;
    after(app, 1).await.map(drop)
}

async fn no_frame_holds_up_an_advance(pages: &Pages) -> Result {
    if !Cell::at("frames of other origins", pages.engine).yes {
        return Ok(());
    }
    let url = pages.url(
        "<script>const { port1, port2 } = new MessageChannel();
         port1.onmessage = () => top.seen.push(`${Date.now()} ${performance.now()}`);
         setTimeout(() => port2.postMessage(0), 70)</script>",
    );
    // One may run no scripts, and one keeps the window of its empty document.
    let script = format!(
        "document.write('<iframe src={url} sandbox></iframe><iframe id=early src={url}></iframe>');
         early.contentWindow.document"
    );
    assert_eq!(after(paused(pages, &script).await?, 100).await?, "70 70");
    Ok(())
}

async fn a_later_window_starts_at_the_running_time(pages: &Pages) -> Result {
    let app = paused(pages, "").await?;
    app.clock().resume().await?;
    really_wait(app).await?;
    let Some(window) = open_window(pages, "running", NOTES).await? else { return Ok(()) };
    window.css("[data-page]").expect_count(1).await?;
    let started = first_date(pages, &window).await?;
    assert!((100..=now(app).await? + 2).contains(&started), "{started}");
    close_window(pages, &window).await
}

/// The plugin's engine tells a new window only once it has found it.
async fn first_date(pages: &Pages, window: &native_e2e::Window) -> Result<i64> {
    window.eval(if pages.engine == "embedded" { "Date.now()" } else { "started" }).await
}

async fn a_later_window_keeps_step(pages: &Pages) -> Result {
    after(paused(pages, "").await?, 1000).await?;
    let page = format!("{NOTES}<script>setTimeout(note('there'), 10)</script>");
    let Some(window) = open_window(pages, "timed", &page).await? else { return Ok(()) };
    window.css("[data-page]").expect_count(1).await?;
    assert_eq!(first_date(pages, &window).await?, 1000);
    pages.app.clock().advance(Duration::from_secs(1)).await?;
    assert_eq!([now(&window).await?, now(&pages.app).await?], [2000; 2]);
    assert_eq!(window.eval::<usize>("seen.length").await?, 1);
    close_window(pages, &window).await
}

async fn a_dialog_holds_up_the_rest_of_an_advance(pages: &Pages) -> Result {
    // Desk's dialog plugin replaces the top document's `alert`.
    let script = "document.write('<iframe hidden></iframe>');
                  setTimeout(() => frames[0].alert('Time is up'), 10); setTimeout(note('later'), 20)";
    let app = paused(pages, script).await?;
    app.clock().advance(Duration::from_millis(30)).await?;
    let refused = app.clock().advance(Duration::from_millis(1)).await.unwrap_err();
    assert!(
        matches!(refused.downcast_ref().map(Error::kind), Some(ErrorKind::DialogOpen { .. })),
        "{refused}"
    );
    app.native_dialog().await?.click("OK").await?;
    assert_eq!((after(app, 0).await?.as_str(), now(app).await?), ("later@20", 30));
    Ok(())
}

async fn what_is_no_time_is_refused_and_changes_nothing(pages: &Pages) -> Result {
    let app = paused(pages, "(function draw() { requestAnimationFrame(draw) })()").await?;
    assert_refused(
        app.clock().set("tomorrow").await,
        &[r#""tomorrow" is not a time"#, "2031-12-24T18:00:00Z"],
    );
    assert_refused(app.clock().advance(Duration::MAX).await, &["the year 9999"]);
    assert_eq!(now(app).await?, 0);
    Ok(())
}
