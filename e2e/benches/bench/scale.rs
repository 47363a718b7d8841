//! What grows with the number of tests and the size of the app, and what must not.

use std::cell::RefCell;
use std::fs;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use native_e2e::prelude::*;

use crate::measure::{Limit, at_most, contender, judge, medians_after, memory};
use crate::suites::{cargo, check, run, stock_app};

/// Resident MiB at one moment.
#[derive(Clone, Copy, Default)]
struct Resident {
    runner: f64,
    supervisors: f64,
    workers: f64,
    apps: f64,
}

fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children")));
    lists.flat_map(|list| Vec::from_iter(list.split_whitespace().flat_map(str::parse))).collect()
}

/// By their depth below Cargo. An app counts with WebKit's processes, and without its display.
fn resident(cargo: u32) -> Resident {
    let below = |parents: &[u32]| Vec::from_iter(parents.iter().flat_map(|&pid| children(pid)));
    let sum = |pids: &[u32]| pids.iter().flat_map(|pid| memory(pid, "VmRSS")).sum::<f64>();
    let runner = below(&[cargo]);
    let supervisors = below(&runner);
    let workers = below(&supervisors);
    let mut apps = below(&workers);
    apps.retain(|pid| fs::read(format!("/proc/{pid}/comm")).is_ok_and(|it| it == b"stock-app\n"));
    Resident {
        runner: sum(&runner),
        supervisors: sum(&supervisors),
        workers: sum(&workers),
        apps: sum(&apps) + sum(&below(&apps)),
    }
}

/// Raises each of `peaks` to the most that is seen in this run.
fn launches(filter: &str, says: &str, peaks: &RefCell<Resident>) -> Result {
    let child = cargo(&["test"], "launches", filter).spawn()?;
    let pid = child.id();
    let waiting = std::thread::spawn(|| child.wait_with_output());
    while !waiting.is_finished() {
        let (now, mut peaks) = (resident(pid), peaks.borrow_mut());
        peaks.runner = peaks.runner.max(now.runner);
        peaks.supervisors = peaks.supervisors.max(now.supervisors);
        peaks.workers = peaks.workers.max(now.workers);
        peaks.apps = peaks.apps.max(now.apps);
        std::thread::sleep(Duration::from_millis(100));
    }
    check(&waiting.join().unwrap()?, says);
    Ok(())
}

#[native_e2e(timeout = "1h")]
async fn two_hundred_launches_against_twenty() -> Result {
    let [few, many] = <[RefCell<Resident>; 2]>::default();
    launches("twenty::x::a::", "1 passed", &RefCell::default())?;
    let all = [
        contender("20 launches", async || launches("twenty::", "20 passed", &few)),
        contender("200 launches", async || launches("", "200 passed", &many)),
    ];
    let [twenty, two_hundred] = medians_after(0, 3, all).await?;
    let (few, many) = (few.take(), many.take());
    for (name, Resident { runner, supervisors, workers, apps }) in [(20, few), (200, many)] {
        println!(
            "most MiB resident in {name}: runner {runner:.1}, supervisors {supervisors:.1}, \
             workers {workers:.1}, apps {apps:.0}"
        );
    }
    let share = 100.0 * (many.runner + many.supervisors) / many.apps;
    judge(&[
        ("time, 200 / 20", two_hundred / twenty, Limit::AtMost(10.5)),
        ("the runner's memory, 200 / 20", many.runner / few.runner, Limit::AtMost(1.1)),
        ("runner and supervisors, % of the apps", share, Limit::AtMost(10.0)),
    ]);
    Ok(())
}

#[native_e2e(timeout = "1h")]
async fn a_thousand_tests_that_launch_nothing() -> Result {
    let under_nextest = |suite| run(&mut cargo(&["nextest", "run"], suite, ""), "1000 passed");
    let all = [
        contender("libtest under nextest", async || under_nextest("idle_libtest")),
        contender("native-e2e under nextest", async || under_nextest("idle")),
    ];
    let [libtest, ours] = medians_after(0, 9, all).await?;
    at_most(3.0, &[("native-e2e / libtest", ours / libtest)]);
    Ok(())
}

/// The stock app, with bytes after its end that the loader ignores and no file system can shrink.
fn padded(t: &Test, megabytes: u64) -> Result<PathBuf> {
    let path = t.home().path().join(format!("app-{megabytes}"));
    let size = fs::copy(stock_app(), &path)?;
    let mut noise =
        fs::File::open("/dev/urandom")?.take((megabytes * 1_000_000).saturating_sub(size));
    io::copy(&mut noise, &mut fs::File::options().append(true).open(&path)?)?;
    println!("{} has {} MB", path.display(), path.metadata()?.len() / 1_000_000);
    Ok(path)
}

#[native_e2e(timeout = "1h")]
async fn one_test_with_a_large_app(t: &Test) -> Result {
    let (small, large) = (padded(t, 30)?, padded(t, 500)?);
    let one = |app| {
        run(cargo(&["test"], "launches", "twenty::x::a::").env("NATIVE_E2E_APP", app), "1 passed")
    };
    let all = [contender("30 MB", async || one(&small)), contender("500 MB", async || one(&large))];
    let [small, large] = medians_after(2, 11, all).await?;
    at_most(1.2, &[("500 MB / 30 MB", large / small)]);
    Ok(())
}
