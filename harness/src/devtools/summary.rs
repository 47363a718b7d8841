//! A report in a few lines: the top costs, and what else deserves a look.

use std::fmt::{self, Display};

use super::report::{Place, Report};
use crate::error::excerpt;

const TOP: usize = 5;

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "recorded {:.0} ms", self.duration_ms)?;
        if let Some(cpu) = &self.cpu {
            write!(f, ", of which the page ran for {:.0} ms", cpu.total_ms)?;
            for function in cpu.functions.iter().take(TOP).filter(|top| top.self_ms > 0.0) {
                let (own, all, name) = (function.self_ms, function.inclusive_ms, &function.name);
                write!(f, "\ncpu: {own:.0} ms self, {all:.0} ms inclusive: {name}")?;
                at(f, &function.place)?;
            }
        }
        if let Some(tasks @ [longest, ..]) = self.long_tasks.as_deref() {
            write!(f, "\nlong tasks: {}, the longest {:.0} ms", tasks.len(), longest.duration_ms)?;
            longest.function.iter().try_for_each(|name| write!(f, " in {name}"))?;
            at(f, &longest.place)?;
        }
        let all = &self.requests;
        for (kind, list) in
            [("slow", &all.slow), ("failed", &all.failed), ("pending", &all.pending)]
        {
            if let Some(first) = list.first() {
                let (count, url) = (list.len(), excerpt(&first.url));
                write!(f, "\n{kind} requests: {count}, such as {} {url}", first.method)?;
            }
        }
        let calls = self.ipc.as_deref().unwrap_or_default();
        let timed = calls.iter().filter_map(|call| Some((call.duration_ms?, &call.command)));
        if !calls.is_empty() {
            let unanswered = calls.len() - timed.clone().count();
            write!(f, "\nIPC calls: {}, {unanswered} unanswered", calls.len())?;
        }
        if let Some((millis, command)) = timed.max_by(|one, other| one.0.total_cmp(&other.0)) {
            write!(f, ", the slowest {millis:.0} ms: {command}")?;
        }
        if let Some(first) = self.exceptions.first() {
            let text = excerpt(first.text.lines().next().unwrap_or_default());
            let count: u64 = self.exceptions.iter().map(|exception| exception.count).sum();
            write!(f, "\nexceptions: {count}, the first {text}")?;
            at(f, &first.place)?;
        }
        if self.lost_events > 0 {
            write!(f, "\nlost events: {}; record for a shorter time", self.lost_events)?;
        }
        self.notes.iter().take(TOP).try_for_each(|note| write!(f, "\nnote: {}", excerpt(note)))
    }
}

fn at(f: &mut fmt::Formatter<'_>, place: &Option<Place>) -> fmt::Result {
    place.iter().try_for_each(|place| write!(f, " ({})", excerpt(place)))
}
