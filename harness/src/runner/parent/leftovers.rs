//! What stays of a test's folders once its processes have ended.

use std::path::PathBuf;

use super::reporter::TestReporter;
use crate::error::Error;
use crate::os;
use crate::provider::turn_log::TurnLog;
use crate::sandbox::dirs::SandboxDirs;
use crate::sandbox::login::{self, Replaced};

/// What there is for a person to look at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    Nothing,
    Evidence,
    EvidenceAndHome,
}

pub(super) struct Leftovers {
    pub dirs: SandboxDirs,
    pub evidence: PathBuf,
    /// Each of these fails the test.
    pub replaced_logins: Vec<Replaced>,
}

impl Leftovers {
    /// Takes the login out of the sandbox at once, so that nothing that we keep is read through it.
    pub(super) fn new(dirs: SandboxDirs, evidence: PathBuf) -> Self {
        let replaced_logins = login::release(&dirs.root);
        Self { dirs, evidence, replaced_logins }
    }

    /// Removes all that is neither `worth` a look nor still needed.
    pub(super) fn settle(
        self,
        keep: Keep,
        turn_log: &TurnLog,
        record: &mut TestReporter,
    ) -> Result<(), Error> {
        let Self { dirs, evidence, replaced_logins } = self;
        let holds_a_login = replaced_logins.iter().any(|login| login.lies_in(&dirs.root));
        let shows_home = keep == Keep::EvidenceAndHome;
        // The run's budget is counted from the turn logs, and a home that stays is found by its
        // evidence.
        let keeps_evidence = keep != Keep::Nothing || !turn_log.turns.is_empty() || holds_a_login;
        if keeps_evidence {
            record.keeps(shows_home.then_some(&dirs.home));
        }
        if shows_home || holds_a_login { dirs.keep() } else { dirs.remove() }?;
        if !keeps_evidence {
            let _ = os::remove_tree(&evidence);
        }
        Ok(())
    }
}
