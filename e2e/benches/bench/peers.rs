//! Twenty tests that each launch the app, fill, click and check: by us, by our peers, and bare.

use std::path::{Path, PathBuf};
use std::process::Command;

use native_e2e::prelude::*;

use crate::chart::bars;
use crate::measure::{Limit, contender, judge, medians_after};
use crate::suites::{cargo, plain, repository, run, stock_app};

const LAUNCHES: usize = 20;

/// What the harness sets to make the app itself faster. The others have a warm shader cache anyway.
const TUNING: &[(&str, &str)] = &[("WEBKIT_SKIA_ENABLE_CPU_RENDERING", "1")];

fn folder() -> PathBuf {
    repository().join("fixtures/bench/peers")
}

/// On one display for the whole suite, as Tauri's guide to CI has it.
fn peer(program: impl AsRef<Path>, workers: usize) -> Command {
    let mut command = plain("xvfb-run");
    if workers > 1 {
        // The server resets when one worker's app leaves, and drops the other's if that is connecting.
        command.arg("--server-args=-screen 0 1280x1024x24 -noreset");
    }
    command.arg("-a").arg(program.as_ref()).current_dir(folder()).env("APP", stock_app());
    // On a shared bus the app's second instance would exit. With none, GTK does not wait for one.
    command.env("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent").env("NO_AT_BRIDGE", "1");
    command
}

/// Both peers give a worker whole files. Returns the pattern that finds them.
fn spec_files(t: &Test, module: &str, files: usize) -> Result<PathBuf> {
    let (name, source) = (format!("{module}-{files}"), json!(folder().join(module)));
    for file in 0..files {
        let spec = format!("import {{ suite }} from {source};\nsuite({});\n", LAUNCHES / files);
        t.home().file(format!("{name}/{file}.mjs")).write(spec)?;
    }
    Ok(t.home().path().join(name).join("*.mjs"))
}

fn floor(workers: usize, env: &[(&str, &str)]) -> Result {
    let counts = [workers, LAUNCHES].map(|count| count.to_string());
    run(peer("node", workers).arg("floor.js").args(counts).envs(env.iter().copied()), "20 passing")
}

fn selenium(t: &Test, workers: usize) -> Result {
    let mut mocha = peer("node_modules/.bin/mocha", workers);
    mocha.args(["--parallel", "--jobs=2"].iter().filter(|_| workers > 1));
    run(mocha.arg(spec_files(t, "selenium.js", workers)?), "20 passing")
}

fn webdriverio(t: &Test, workers: usize) -> Result {
    let mut wdio = peer("node_modules/.bin/wdio", workers);
    wdio.args(["run", "wdio.conf.js"]).env("WORKERS", workers.to_string());
    run(wdio.env("SPECS", spec_files(t, "wdio.js", LAUNCHES)?), "20 passed")
}

fn ours(runner: &[&str], workers: usize) -> Result {
    let threads = ["RUST_TEST_THREADS", "NEXTEST_TEST_THREADS"].map(|it| (it, workers.to_string()));
    run(cargo(runner, "launches", "twenty::").envs(threads), "20 passed")
}

#[native_e2e(timeout = "2h")]
async fn twenty_fresh_launches(t: &Test) -> Result {
    // The page cache, and the caches in the one home that the others share.
    ours(&["test"], 2).and(floor(2, &[])).and(floor(2, TUNING))?;
    let all = [
        contender("cargo test", async || ours(&["test"], 2)),
        contender("nextest", async || ours(&["nextest", "run"], 2)),
        contender("the floor", async || floor(2, &[])),
        contender("the floor, with our settings", async || floor(2, TUNING)),
        contender("Selenium, one worker", async || selenium(t, 1)),
        contender("Selenium, two workers", async || selenium(t, 2)),
        contender("WebdriverIO, one worker", async || webdriverio(t, 1)),
        contender("WebdriverIO, two workers", async || webdriverio(t, 2)),
    ];
    let names = all.each_ref().map(|contender| contender.name);
    let medians = medians_after(0, 5, all).await?;
    let rows = Vec::from_iter(names.into_iter().zip(medians));
    let chart = bars("Twenty tests, each with a fresh app", &rows, 2);
    std::fs::write(repository().join("docs/launches.svg"), chart)?;

    let [ours, nextest, floor, tuned, selenium_1, selenium_2, wdio_1, wdio_2] = medians;
    // The limits are for the peers as their documentation sets them up, which is one worker.
    judge(&[
        ("Selenium, one worker / cargo test", selenium_1 / ours, Limit::AtLeast(2.0)),
        ("Selenium, two workers / cargo test", selenium_2 / ours, Limit::None),
        ("WebdriverIO, one worker / cargo test", wdio_1 / ours, Limit::AtLeast(6.0)),
        ("WebdriverIO, two workers / cargo test", wdio_2 / ours, Limit::None),
        ("cargo test / the lower floor", ours / floor.min(tuned), Limit::AtMost(1.25)),
        ("nextest / cargo test", nextest / ours, Limit::AtMost(1.3)),
    ]);
    Ok(())
}
