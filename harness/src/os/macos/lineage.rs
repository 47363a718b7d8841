//! Knows what a process started, on a system that gives every orphan to launchd.
//!
//! Three things show it, and none is a name: a parent that we have seen to be ours, a session that
//! one of ours began, and a variable that is inherited from us.

use std::collections::{BTreeMap, BTreeSet};

use crate::os::{Process, ProcessId};

const MARK: &str = "_NATIVE_E2E_BELOW_";

/// The variable by which `owner` knows what it started. Should it be killed, `heir` takes over.
pub(super) fn mark(owner: ProcessId, heir: ProcessId) -> (String, String) {
    let spelt = |id: ProcessId| format!("{}_{}", id.pid, id.start);
    (format!("{MARK}{}", spelt(owner)), spelt(heir))
}

/// The owner and the heir, if `variable` is a `NAME=value` that [`mark`] made.
pub(super) fn read_mark(variable: &str) -> Option<[ProcessId; 2]> {
    let id = |text: &str| {
        let (pid, start) = text.split_once('_')?;
        Some(ProcessId { pid: pid.parse().ok()?, start: start.parse().ok()? })
    };
    let (owner, heir) = variable.strip_prefix(MARK)?.split_once('=')?;
    Some([id(owner)?, id(heir)?])
}

pub(super) struct Lineage {
    root: ProcessId,
    known: BTreeSet<ProcessId>,
    /// Each by its leader's number, which no other process is given while the session has a member.
    sessions: BTreeSet<u32>,
}

impl Lineage {
    pub(super) fn new(root: ProcessId) -> Self {
        Self { root, known: BTreeSet::new(), sessions: BTreeSet::new() }
    }

    /// All that the root started, but for the `spared` and what is below them. `table` has every
    /// process with its session, and `variables` reads one's environment.
    pub(super) fn look(
        &mut self,
        table: &[(Process, Option<u32>)],
        spared: &BTreeSet<u32>,
        variables: impl Fn(u32) -> Vec<String>,
    ) -> Vec<Process> {
        let root = self.root;
        let living: BTreeSet<_> = table.iter().filter(|it| !it.0.ended).map(|it| it.0.id).collect();
        let is_marked = |id: ProcessId| {
            let is_ours = |[owner, heir]: [ProcessId; 2]| {
                owner == root || heir == root && !living.contains(&owner)
            };
            id.start >= root.start
                && variables(id.pid).iter().filter_map(|it| read_mark(it)).any(is_ours)
        };

        // By the number of the process that they follow from: their parent, and their leader.
        let mut followers = BTreeMap::<u32, Vec<&(Process, Option<u32>)>>::new();
        let mut next = Vec::new();
        for entry @ (process, session) in table {
            for number in [process.parent].into_iter().chain(*session) {
                followers.entry(number).or_default().push(entry);
            }
            if process.id == root
                || self.known.contains(&process.id)
                || session.is_some_and(|session| self.sessions.contains(&session))
                || is_marked(process.id)
            {
                next.push(entry);
            }
        }
        // The spared have inherited our marks, and may be in our session.
        let mut passed = BTreeSet::new();
        let mut below_spared: Vec<_> = spared.iter().copied().collect();
        while let Some(pid) = below_spared.pop() {
            passed.insert(pid);
            below_spared.extend(followers.remove(&pid).into_iter().flatten().map(|it| it.0.id.pid));
        }

        let (mut found, mut sessions) = (Vec::new(), BTreeSet::new());
        while let Some((process, session)) = next.pop() {
            let pid = process.id.pid;
            if passed.insert(pid) {
                // Not just any session that one of ours is in: that may be the person's terminal's.
                sessions.extend(session.filter(|it| *it == pid || self.sessions.contains(it)));
                next.extend(followers.remove(&pid).into_iter().flatten());
                found.extend(Some(process.clone()).filter(|it| it.id != root));
            }
        }
        self.known = found.iter().map(|process| process.id).collect();
        self.sessions = sessions;
        found
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ROOT: u32 = 10;

    fn id(pid: u32) -> ProcessId {
        ProcessId { pid, start: pid.into() }
    }

    /// From each process's number, parent and session.
    fn table(rows: &[[u32; 3]]) -> Vec<(Process, Option<u32>)> {
        let process = |pid, parent| Process { id: id(pid), parent, name: "x".into(), ended: false };
        rows.iter().map(|[pid, parent, session]| (process(*pid, *parent), Some(*session))).collect()
    }

    fn pids(found: Vec<Process>) -> Vec<u32> {
        found.iter().map(|it| it.id.pid).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn unmarked(lineage: &mut Lineage, rows: &[[u32; 3]]) -> Vec<u32> {
        pids(lineage.look(&table(rows), &BTreeSet::new(), |_| Vec::new()))
    }

    #[test]
    fn an_orphan_is_known_by_an_earlier_look_or_by_its_session() {
        let lineage = &mut Lineage::new(id(ROOT));
        let (root, stranger) = ([ROOT, 5, ROOT], [20, 1, 20]);
        let first = [root, stranger, [11, ROOT, ROOT], [12, 11, 12], [13, 1, ROOT]];
        assert_eq!(unmarked(lineage, &first), [11, 12, 13]);
        // The leader of session 12 has gone, and left a child that no look has seen.
        assert_eq!(unmarked(lineage, &[root, stranger, [14, 1, 12], [15, 14, 15]]), [14, 15]);
        assert_eq!(unmarked(lineage, &[root, stranger, [15, 1, 15]]), [15]);
    }

    #[test]
    fn a_number_that_is_given_again_is_a_strangers() {
        let lineage = &mut Lineage::new(id(ROOT));
        let root = [ROOT, 5, ROOT];
        assert_eq!(unmarked(lineage, &[root, [11, ROOT, ROOT], [12, ROOT, 12]]), [11, 12]);
        let mut later = table(&[root, [11, 1, 1]]);
        later[1].0.id.start = 99;
        assert!(lineage.look(&later, &BTreeSet::new(), |_| Vec::new()).is_empty());
        assert!(unmarked(lineage, &[root, [12, 1, 12], [13, 12, 12]]).is_empty());
    }

    #[test]
    fn a_session_that_none_of_ours_began_is_left_alone() {
        let lineage = &mut Lineage::new(id(ROOT));
        let rows = [[5, 1, 5], [ROOT, 5, 5], [11, ROOT, 5], [20, 5, 5]];
        for _ in 0..2 {
            assert_eq!(unmarked(lineage, &rows), [11]);
        }
    }

    #[test]
    fn a_daemon_is_known_by_its_mark_and_falls_to_the_heir_of_a_dead_owner() {
        let (living, dead) = (11, 12);
        let variables = |pid| {
            let (owner, heir) = match pid {
                30 | 14 => (ROOT, 5),
                31 => (living, ROOT),
                32 => (dead, ROOT),
                33 => (dead, 6),
                _ => return Vec::new(),
            };
            let (name, value) = mark(id(owner), id(heir));
            vec![format!("{name}={value}")]
        };
        let daemons = [30, 31, 32, 33, 34].map(|pid| [pid, 1, 1]);
        let rows = [&[[ROOT, 5, 5], [living, ROOT, living], [14, living, living]][..], &daemons];
        let found =
            Lineage::new(id(ROOT)).look(&table(&rows.concat()), &[living].into(), variables);
        assert_eq!(pids(found), [30, 32]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        /// Each step is a fork, a `setsid` or an exit of some process, and then a look.
        #[test]
        fn exactly_what_descends_from_the_root_is_found(
            steps in prop::collection::vec((0..4_u8, any::<prop::sample::Index>()), 0..40),
        ) {
            let lineage = &mut Lineage::new(id(ROOT));
            let (mut rows, mut ours) = (vec![[5, 1, 5], [ROOT, 5, 5]], BTreeSet::new());
            for ((step, index), new) in steps.into_iter().zip(11..) {
                let at = index.index(rows.len());
                let [pid, _, session] = rows[at];
                match step {
                    0 if pid != 5 => rows[at][2] = pid,
                    1 if pid > ROOT => {
                        ours.remove(&rows.remove(at)[0]);
                        rows.iter_mut().filter(|row| row[1] == pid).for_each(|row| row[1] = 1);
                    }
                    _ => {
                        rows.push([new, pid, session]);
                        ours.extend((pid == ROOT || ours.contains(&pid)).then_some(new));
                    }
                }
                prop_assert_eq!(unmarked(lineage, &rows), Vec::from_iter(ours.iter().copied()));
            }
        }
    }
}
