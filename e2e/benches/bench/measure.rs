//! Times several things in turns, so that a change in the machine's load reaches them all alike.

use std::pin::Pin;
use std::time::Instant;

use native_e2e::Result;

/// They fill caches and send the page its scripts, and do not count.
const WARM_UP_ROUNDS: usize = 3;

type Run<'a> = Box<dyn Fn() -> Pin<Box<dyn Future<Output = Result> + 'a>> + 'a>;

/// One thing to time.
pub struct Contender<'a> {
    pub name: &'static str,
    run: Run<'a>,
}

pub fn contender<'a, F>(name: &'static str, run: impl Fn() -> F + 'a) -> Contender<'a>
where
    F: Future<Output = Result> + 'a,
{
    Contender { name, run: Box::new(move || Box::pin(run())) }
}

/// Prints each one's median and quartiles, and returns the medians, in milliseconds.
pub async fn medians<const N: usize>(rounds: usize, all: [Contender<'_>; N]) -> Result<[f64; N]> {
    medians_after(WARM_UP_ROUNDS, rounds, all).await
}

/// For work that is too long for the usual rounds of warming up.
pub async fn medians_after<const N: usize>(
    warm_up: usize,
    rounds: usize,
    all: [Contender<'_>; N],
) -> Result<[f64; N]> {
    let mut times = times_after(warm_up, rounds, &all).await?;
    println!("\n{:<44}{:>12}   quartiles", format!("{rounds} rounds"), "median");
    Ok(std::array::from_fn(|index| median(all[index].name, &mut times[index])))
}

/// Each one's milliseconds in each round. It prints nothing.
pub async fn times_after<const N: usize>(
    warm_up: usize,
    rounds: usize,
    all: &[Contender<'_>; N],
) -> Result<[Vec<f64>; N]> {
    let mut times: [Vec<f64>; N] = std::array::from_fn(|_| Vec::new());
    for round in 0..warm_up + rounds {
        // Each round starts with another, so that none always goes first.
        for index in (0..N).map(|turn| (round + turn) % N) {
            let began = Instant::now();
            (all[index].run)().await?;
            let took = began.elapsed().as_secs_f64() * 1000.0;
            times[index].extend((round >= warm_up).then_some(took));
        }
    }
    Ok(times)
}

/// Prints the median and the quartiles of these milliseconds.
pub fn median(name: &str, times: &mut [f64]) -> f64 {
    times.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| times[times.len() * quarter / 4]);
    println!("{name:<44}{median:>9.2} ms   {low:.2} to {high:.2}");
    median
}

/// What a figure must reach.
#[derive(Clone, Copy)]
pub enum Limit {
    AtMost(f64),
    AtLeast(f64),
    /// It is only shown.
    None,
}

/// Prints each figure, and then fails if any misses its limit.
pub fn judge(figures: &[(&str, f64, Limit)]) {
    let mut missed = Vec::new();
    for &(name, figure, limit) in figures {
        let (is_met, limit) = match limit {
            Limit::AtMost(limit) => (figure <= limit, format!("at most {limit}")),
            Limit::AtLeast(limit) => (figure >= limit, format!("at least {limit}")),
            Limit::None => (true, String::new()),
        };
        println!("{name:<44}{figure:>9.2}      {limit}");
        missed.extend((!is_met).then_some(name));
    }
    assert!(missed.is_empty(), "these miss their limits: {missed:?}");
}

/// The same, for ratios with one limit.
pub fn at_most(limit: f64, ratios: &[(&str, f64)]) {
    judge(&Vec::from_iter(ratios.iter().map(|&(name, ratio)| (name, ratio, Limit::AtMost(limit)))));
}

/// A line of `/proc/<process>/status`, in MiB. `None` if the process has gone.
pub fn memory(process: impl std::fmt::Display, line: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let value = status.lines().find_map(|found| found.strip_prefix(line)?.strip_prefix(':'))?;
    Some(value.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1024.0)
}
