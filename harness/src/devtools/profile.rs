//! A sampled profile in the `.cpuprofile` format, and the costs that it shows.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

const ROOT: &str = "(root)";
pub(super) const IDLE: &str = "(idle)";
/// Chromium's names for what is no function. The nameless one shows while it serves a driver.
const NO_FUNCTION: [&str; 4] = [ROOT, IDLE, "(program)", ""];

/// Times are in microseconds.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Profile {
    /// The root comes first.
    pub nodes: Vec<Node>,
    pub start_time: i64,
    pub end_time: i64,
    #[serde(default)]
    pub samples: Vec<usize>,
    /// The time before each sample.
    #[serde(default)]
    pub time_deltas: Vec<i64>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Node {
    pub id: usize,
    pub call_frame: Frame,
    #[serde(default)]
    pub children: Vec<usize>,
}

/// Lines and columns count from 0, and are -1 where there is no script.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Frame {
    pub function_name: String,
    pub script_id: String,
    pub url: String,
    pub line_number: i64,
    pub column_number: i64,
}

impl Frame {
    pub(super) fn of_engine(name: &str) -> Self {
        let (function_name, script_id, url) = (name.into(), "0".into(), String::new());
        Self { function_name, script_id, url, line_number: -1, column_number: -1 }
    }

    /// The page's own scripts have an address. What a driver or an inspector evaluates has none.
    pub(super) fn is_in_a_file(&self) -> bool {
        !self.url.is_empty() && !self.is_the_monitor() && !self.url.starts_with("__InjectedScript")
    }

    fn is_the_monitor(&self) -> bool {
        self.url.starts_with("web-inspector:")
    }

    /// Code with no address belongs to whoever called it, as a page's `eval` does.
    fn owner(&self, caller: Owner) -> Owner {
        match caller {
            _ if self.is_in_a_file() => Owner::Page,
            _ if self.is_the_monitor() => Owner::Harness,
            Owner::Engine if self.line_number >= 0 => Owner::Harness,
            _ => caller,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Engine,
    Page,
    Harness,
}

/// What a sample is charged to.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(super) enum Charge {
    Function(usize),
    Injected,
}

#[derive(Debug)]
pub(super) struct Cost {
    pub frame: Frame,
    pub own: i64,
    pub inclusive: i64,
}

#[derive(Default)]
pub(super) struct Costs {
    pub functions: Vec<Cost>,
    pub injected: i64,
    /// The samples that found something running, in order of time.
    busy: Vec<(Range<i64>, Charge)>,
}

impl Costs {
    /// In time and memory that grow with the nodes and the samples, however deep the stacks are.
    pub(super) fn of(profile: &Profile) -> Self {
        let nodes: HashMap<_, _> = profile.nodes.iter().map(|node| (node.id, node)).collect();
        let spans = profile.spans();
        let mut own = HashMap::<usize, i64>::new();
        spans.iter().for_each(|(span, id)| *own.entry(*id).or_default() += span.end - span.start);

        enum Step {
            Enter(usize, Owner),
            /// With the time that had been charged to functions before it was entered.
            Leave(usize, i64),
        }
        let (mut costs, mut charges, mut charged) = (Self::default(), HashMap::new(), 0);
        let (mut known, mut depths) = (HashMap::new(), Vec::<usize>::new());
        let mut steps =
            Vec::from_iter(profile.nodes.first().map(|root| Step::Enter(root.id, Owner::Engine)));
        while let Some(step) = steps.pop() {
            let (node, caller) = match step {
                Step::Enter(id, caller) => (nodes[&id], caller),
                Step::Leave(function, before) => {
                    depths[function] -= 1;
                    if depths[function] == 0 {
                        costs.functions[function].inclusive += charged - before;
                    }
                    continue;
                }
            };
            let (frame, time) = (&node.call_frame, own.get(&node.id).copied().unwrap_or(0));
            let owner = frame.owner(caller);
            if owner == Owner::Harness {
                costs.injected += time;
                charges.insert(node.id, Charge::Injected);
            } else if owner == Owner::Page || !NO_FUNCTION.contains(&&*frame.function_name) {
                // After a reload the same function is in a script with another id.
                let script = if frame.url.is_empty() { &frame.script_id } else { &frame.url };
                let key = (script, frame.line_number, frame.column_number, &frame.function_name);
                let function = *known.entry(key).or_insert_with(|| {
                    costs.functions.push(Cost { frame: frame.clone(), own: 0, inclusive: 0 });
                    depths.push(0);
                    depths.len() - 1
                });
                steps.push(Step::Leave(function, charged));
                depths[function] += 1;
                costs.functions[function].own += time;
                charged += time;
                charges.insert(node.id, Charge::Function(function));
            }
            steps.extend(node.children.iter().map(|&child| Step::Enter(child, owner)));
        }
        let charge = |(span, id)| Some((span, *charges.get(&id)?));
        costs.busy = spans.into_iter().filter_map(charge).collect();
        costs
    }

    /// What had the most time in `span`, and how much.
    pub(super) fn hottest(&self, span: Range<i64>) -> Option<(Charge, i64)> {
        let first = self.busy.partition_point(|(sample, _)| sample.end <= span.start);
        let mut times = HashMap::<Charge, i64>::new();
        for (sample, charge) in self.busy[first..].iter().take_while(|(at, _)| at.start < span.end)
        {
            *times.entry(*charge).or_default() +=
                sample.end.min(span.end) - sample.start.max(span.start);
        }
        times.into_iter().max_by_key(|&(charge, time)| (time, charge))
    }
}

impl Profile {
    /// Each sample's node, and the time that it stands for: until the next one.
    fn spans(&self) -> Vec<(Range<i64>, usize)> {
        let times = self.time_deltas.iter().scan(self.start_time, |time, delta| {
            *time += delta;
            Some(*time)
        });
        let mut samples: Vec<_> = times.zip(self.samples.iter().copied()).collect();
        // Chromium's are not quite in order.
        samples.sort_by_key(|(time, _)| *time);
        let ends = samples.iter().skip(1).map(|(time, _)| *time).chain([self.end_time]);
        samples.iter().zip(ends).map(|(&(start, id), end)| (start..end.max(start), id)).collect()
    }
}

/// Makes a profile out of whole stacks.
pub(super) struct Builder {
    profile: Profile,
    children: HashMap<(usize, Frame), usize>,
}

impl Builder {
    pub(super) fn starting_at(start_time: i64) -> Self {
        let nodes = vec![Node { id: 1, call_frame: Frame::of_engine(ROOT), children: Vec::new() }];
        let profile = Profile { nodes, start_time, end_time: start_time, ..Profile::default() };
        Self { profile, children: HashMap::new() }
    }

    /// `stack` starts with the outermost frame.
    pub(super) fn sample(&mut self, time: i64, stack: impl IntoIterator<Item = Frame>) {
        let Self { profile, children } = self;
        let leaf = stack.into_iter().fold(1, |parent, frame| {
            *children.entry((parent, frame)).or_insert_with_key(|(_, frame)| {
                let id = profile.nodes.len() + 1;
                profile.nodes.push(Node { id, call_frame: frame.clone(), children: Vec::new() });
                profile.nodes[parent - 1].children.push(id);
                id
            })
        });
        profile.samples.push(leaf);
        profile.time_deltas.push(time - profile.end_time);
        profile.end_time = time;
    }

    pub(super) fn ending_at(self, end_time: i64) -> Profile {
        Profile { end_time: end_time.max(self.profile.end_time), ..self.profile }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A capital is a function of the page, `t` the monitor's, `e` evaluated code and `n` native.
    fn costs(stacks: &[impl AsRef<str>]) -> Costs {
        let frame = |letter: char| {
            let url = match letter {
                'n' => return Frame::of_engine("n"),
                't' => "web-inspector://bootstrap.js",
                'e' => "",
                _ => "app://main.js",
            };
            Frame { url: url.into(), line_number: 0, ..Frame::of_engine(&letter.to_string()) }
        };
        let mut builder = Builder::starting_at(0);
        for (time, stack) in (0..).zip(stacks) {
            builder.sample(time, stack.as_ref().chars().map(frame));
        }
        Costs::of(&builder.ending_at(stacks.len() as i64))
    }

    #[test]
    fn the_harness_is_charged_for_its_own_code_and_not_for_the_pages_that_it_calls() {
        let costs = costs(&["e", "en", "eA", "Ae", "Atn", "AtB", ""]);
        let mut found: Vec<_> = (costs.functions.iter())
            .map(|cost| (cost.frame.function_name.as_str(), cost.own, cost.inclusive))
            .collect();
        found.sort();
        assert_eq!(found, [("A", 1, 3), ("B", 1, 1), ("e", 1, 1)]);
        assert_eq!(costs.injected, 3);
        assert_eq!(costs.hottest(0..3), Some((Charge::Injected, 2)));
        assert_eq!(costs.hottest(6..7), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_sample_counts_once_for_each_function_on_its_stack(
            stacks in prop::collection::vec("[A-D]{0,6}", 0..30),
        ) {
            for Cost { frame, own, inclusive } in costs(&stacks).functions {
                let name = frame.function_name.as_str();
                prop_assert_eq!(own as usize, stacks.iter().filter(|s| s.ends_with(name)).count());
                prop_assert_eq!(inclusive as usize, stacks.iter().filter(|s| s.contains(name)).count());
            }
        }
    }
}
