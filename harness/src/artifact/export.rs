//! Writes a pair to a folder of the person's choosing, and finds it there again.

use std::fs;
use std::path::{Path, PathBuf};

use super::digest::Digests;
use super::freeze::Plan;
use super::manifest::{self, Manifest};
use super::{ArtifactError, FrozenPair, Result};
use crate::error::IoContext;

/// One folder takes every variant, so that one variable serves a whole suite.
const VARIANTS_DIR: &str = "variants";

/// Copies a frozen pair into `out`, in a form that runs from any folder.
#[cfg_attr(not(any(test, feature = "cli")), expect(dead_code))]
pub(crate) fn export(pair: &FrozenPair, out: &Path) -> Result<FrozenPair> {
    // A pair is frozen in `state/frozen/<key>`, and what is known of its files lies in `state`.
    let mut digests = pair.dir.ancestors().nth(2).map(Digests::load).unwrap_or_default();
    let plan = Plan::stored(&pair.dir, "this run", &mut digests)?;
    let out = std::path::absolute(out).could_not("find", out)?;
    let dir = variant_dir(&out, plan.manifest.variant.as_deref());

    let manifest_path = dir.join(manifest::FILE_NAME);
    let Manifest { files: earlier, links: earlier_links, .. } = match Manifest::read(&dir) {
        Ok(earlier) => earlier,
        Err(_) if manifest_path.symlink_metadata().is_err() => Default::default(),
        Err(_) => return Err(ArtifactError::Occupied { path: manifest_path }),
    };
    // A file with the new bytes is from an export that was cut short.
    let mut is_ours = |place: &Path| {
        let path = dir.join(place);
        if let Ok(target) = fs::read_link(&path) {
            let known = [&earlier_links, &plan.manifest.links];
            return known.iter().any(|links| links.get(place) == Some(&target));
        }
        let mut entries = earlier.get(place).into_iter().chain(plan.manifest.files.get(place));
        entries.any(|entry| digests.holds(&path, &entry.sha256))
    };
    for place in plan.manifest.files.keys().chain(plan.manifest.links.keys()) {
        if dir.join(place).symlink_metadata().is_ok() && !is_ours(place) {
            return Err(ArtifactError::Occupied { path: dir.join(place) });
        }
    }
    // Every link, so that no new file is written through an old one.
    let gone = earlier.keys().filter(|place| !plan.manifest.files.contains_key(*place));
    for place in gone.chain(earlier_links.keys()) {
        if is_ours(place) {
            fs::remove_file(dir.join(place)).could_not("remove", dir.join(place))?;
        }
    }
    plan.write_to(&dir, &mut digests)
}

/// Where an export keeps one variant.
pub(super) fn variant_dir(out: &Path, variant: Option<&str>) -> PathBuf {
    let Some(name) = variant else { return out.to_owned() };
    let escape = |c: char| match c {
        '-' | '_' => c.to_string(),
        _ if c.is_alphanumeric() => c.to_string(),
        _ => format!("%{:x}", u32::from(c)),
    };
    out.join(VARIANTS_DIR).join(name.chars().map(escape).collect::<String>())
}

pub(super) fn is_export(dir: &Path) -> bool {
    let mut variants = fs::read_dir(dir.join(VARIANTS_DIR)).into_iter().flatten().flatten();
    Manifest::is_in(dir) || variants.any(|variant| Manifest::is_in(&variant.path()))
}
