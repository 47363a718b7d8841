//! What stays of a test's folders once its processes have ended.

use std::path::PathBuf;

use super::record::Record;
use crate::error::Error;
use crate::os;
use crate::provider::book::Book;
use crate::sandbox::login::{self, Replaced};
use crate::sandbox::world::World;

/// What there is for a person to look at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Worth {
    Nothing,
    Evidence,
    EvidenceAndWorld,
}

pub(super) struct Remains {
    pub world: World,
    pub evidence: PathBuf,
    /// Each of these fails the test.
    pub replaced_logins: Vec<Replaced>,
}

impl Remains {
    /// Takes the login out of the world at once, so that nothing that we keep is read through it.
    pub(super) fn new(world: World, evidence: PathBuf) -> Self {
        let replaced_logins = login::release(&world.root);
        Self { world, evidence, replaced_logins }
    }

    /// Removes all that is neither `worth` a look nor still needed.
    pub(super) fn settle(
        self,
        worth: Worth,
        book: &Book,
        record: &mut Record,
    ) -> Result<(), Error> {
        let Self { world, evidence, replaced_logins } = self;
        let holds_a_login = replaced_logins.iter().any(|login| login.lies_in(&world.root));
        let shows_world = worth == Worth::EvidenceAndWorld;
        // The run's budget is counted from the books, and a home that stays is found by its evidence.
        let keeps_evidence = worth != Worth::Nothing || !book.turns.is_empty() || holds_a_login;
        if keeps_evidence {
            record.keeps(shows_world.then_some(&world.home));
        }
        if shows_world || holds_a_login { world.keep() } else { world.remove() }?;
        if !keeps_evidence {
            let _ = os::remove_tree(&evidence);
        }
        Ok(())
    }
}
