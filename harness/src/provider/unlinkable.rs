//! Logins that must not be linked, because their provider is known to renew them by renaming.

use std::path::{Path, PathBuf};

use crate::config::provider::Provider;
use crate::config::{Config, placeholders};
use crate::error::hint;
use crate::os::FileIdentity;

/// Claude Code's, in its folder.
const FILE: &str = ".credentials.json";

/// Moves that folder.
const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

/// What is needed in place of the login at `place`, if that is Claude Code's or holds it.
///
/// A rename in a linked folder would reach the real file. But the test would then work among the
/// person's own settings and sessions, and we end its programs at any moment, be it mid-renewal.
pub(super) fn why(
    place: &Path,
    own_home: &Path,
    table: &Provider,
    config: &Config,
) -> Option<String> {
    let settings = config.file.env.set.iter().chain(&table.set);
    let set = settings.filter(|(name, _)| name.0.eq_ignore_ascii_case(FOLDER_VARIABLE));
    let moved = set.map(|(_, folder)| {
        placeholders::fill(folder, &[("home", own_home), ("root", &config.root)]).into()
    });
    let own = config.vars.ambient(FOLDER_VARIABLE).map(PathBuf::from);
    let folders = moved.chain(own).chain([own_home.join(".claude")]);
    is_or_holds_it(&own_home.join(place), folders).then(|| {
        format!(
            "CLAUDE_CODE_OAUTH_TOKEN, in place of the login ~/{}: Claude Code renews that by \
             replacing the file, so a link could log you out{}",
            place.display(),
            hint(
                "get a token from `claude setup-token`, and replace that `login` with \
                 `pass = [\"CLAUDE_CODE_OAUTH_TOKEN\"]`"
            )
        )
    })
}

/// It goes by names too, since the file need not be there: on macOS it never is.
fn is_or_holds_it(source: &Path, mut folders: impl Iterator<Item = PathBuf>) -> bool {
    let identity = |path: &Path| FileIdentity::of(&path.canonicalize().ok()?).ok();
    let ours = spellings(source);
    // An app can move the folder by itself, and people then name it `.claude-work` or the like.
    let is_named_so = |path: &PathBuf| {
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
        path.ends_with(FILE) && folder.to_string_lossy().contains("claude")
    };
    let is_in = |folder: PathBuf| {
        let file = folder.join(FILE);
        let known = [spellings(&file), spellings(&folder)].concat();
        known.iter().any(|known| ours.iter().any(|ours| known.starts_with(ours)))
            || identity(&file).is_some_and(|file| Some(file) == identity(source))
    };
    let inside = spellings(&source.join(FILE));
    ours.iter().any(is_named_so)
        || (source.join(FILE).exists() && inside.iter().any(is_named_so))
        || folders.any(is_in)
}

/// As it is written and as it resolves, in the one case that macOS and Windows would see.
fn spellings(path: &Path) -> Vec<PathBuf> {
    let both = [Some(path.to_owned()), dunce::canonicalize(path).ok()].into_iter().flatten();
    both.map(|path| path.into_os_string().to_ascii_lowercase().into()).collect()
}
