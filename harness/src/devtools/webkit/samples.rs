//! WebKit's samples, as a profile.
//!
//! WebKit samples only while a script runs, and 2.50 gives all but the last few samples the time 0.
//! So those are spread, in their order, over the time in which it said that scripts ran.

use std::ops::Range;

use serde_json::Value;

use super::micros;
use crate::devtools::list;
use crate::devtools::profile::{Builder, Frame, IDLE, Profile};

/// WebKit's pause between two samples, and so the least that one stands for.
const INTERVAL: i64 = 1000;

/// `complete` is what `ScriptProfiler.trackingComplete` said, and `running` is in order of time.
pub(super) fn profile(start: i64, running: &[Range<i64>], complete: &Value) -> Profile {
    let stacks = list(&complete["samples"]["stackTraces"]);
    let times: Vec<_> = stacks.iter().map(|stack| micros(&stack["timestamp"])).collect();
    let (mut builder, mut free) = (Builder::starting_at(start), start);
    for (stack, span) in stacks.iter().zip(spread(&times, running)) {
        if span.start > free {
            builder.sample(free, [Frame::of_engine(IDLE)]);
        }
        let time = span.start.max(free);
        builder.sample(time, list(&stack["stackFrames"]).iter().rev().map(frame));
        free = time + (span.end - span.start);
    }
    builder.sample(free, [Frame::of_engine(IDLE)]);
    builder.ending_at(micros(&complete["timestamp"]))
}

/// When each sample was taken, and how much of the scripts' time it stands for.
fn spread(times: &[i64], running: &[Range<i64>]) -> Vec<Range<i64>> {
    // How long scripts had run before each stretch, and then in all.
    let mut before = vec![0];
    running.iter().for_each(|span| before.push(before[before.len() - 1] + span.end - span.start));
    let total = before[running.len()];
    let run_by = |time: i64| {
        let index = running.partition_point(|span| span.end <= time);
        before[index] + running.get(index).map_or(0, |span| (time - span.start).max(0))
    };
    let time_at = |run: i64| {
        let index = before.partition_point(|&before| before <= run) - 1;
        running.get(index).map_or(0, |span| span.start + run - before[index])
    };

    let untimed = times.iter().take_while(|&&time| time == 0).count();
    let shared = times.get(untimed).map_or(total, |&first| run_by(first));
    let run = |index: usize| match times.get(index) {
        _ if index < untimed => shared * index as i64 / untimed as i64,
        Some(&time) => run_by(time),
        None => total,
    };
    let span = |index: usize| {
        let start = if index < untimed { time_at(run(index)) } else { times[index] };
        start..start + (run(index + 1) - run(index)).max(INTERVAL)
    };
    (0..times.len()).map(span).collect()
}

fn frame(frame: &Value) -> Frame {
    let text = |name: &str| frame[name].as_str().unwrap_or_default();
    match (frame["line"].as_i64(), frame["column"].as_i64()) {
        (Some(line @ 1..), Some(column)) => Frame {
            function_name: text("name").into(),
            script_id: text("sourceID").into(),
            url: text("url").into(),
            line_number: line - 1,
            column_number: (column - 1).max(0),
        },
        _ => Frame::of_engine(text("name")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_share_the_time_in_which_scripts_ran_and_none_of_the_rest() {
        let running = [10_000..16_000, 50_000..58_000];
        assert_eq!(
            spread(&[0, 0, 0, 53_000, 57_000, 90_000], &running),
            [
                10_000..13_000,
                13_000..16_000,
                50_000..53_000,
                53_000..57_000,
                57_000..58_000,
                90_000..91_000
            ]
        );
        // What the inspector itself evaluates is sampled, and is in no stretch.
        assert_eq!(spread(&[0, 0], &[]), [0..1000, 0..1000]);
    }
}
