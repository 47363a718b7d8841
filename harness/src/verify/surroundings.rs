//! The options of `start` that change what is around the app.

use serde::{Deserialize, Serialize};

use super::export::text;
use crate::app::launch::Launch;

#[derive(clap::Args, Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Surroundings {
    /// JavaScript to run before each document's own scripts
    #[arg(long, value_name = "SCRIPT", allow_hyphen_values = true)]
    init_script: Vec<String>,
    /// Give the pages a clock that `clock` can change. It starts at `now`, or at a time such as
    /// 2031-12-24T18:00:00Z
    #[arg(long, value_name = "TIME")]
    clock: Option<String>,
    /// Have the system prefer dark colours
    #[arg(long)]
    dark: bool,
    /// The system's language and formats, such as de-DE
    #[arg(long)]
    locale: Option<String>,
    /// The system's time zone, such as Asia/Tokyo
    #[arg(long)]
    timezone: Option<String>,
    /// The screen's pixels for each CSS pixel: 1, 2 or 3
    #[arg(long)]
    scale: Option<usize>,
    /// Start with empty web storage. What `--home` has of that is moved to `.old-web-storage` there
    #[arg(long)]
    fresh_profile: bool,
}

impl Surroundings {
    pub(super) fn apply(&self, launch: Launch) -> Launch {
        let launch = self.init_script.iter().fold(launch, Launch::init_script);
        let launch = self.clock.iter().fold(launch, Launch::clock);
        let launch = if self.dark { launch.dark() } else { launch };
        let launch = self.locale.iter().fold(launch, Launch::locale);
        let launch = self.timezone.iter().fold(launch, Launch::timezone);
        let scale = self.scale.map(|scale| scale.try_into().unwrap_or(u32::MAX));
        let launch = scale.into_iter().fold(launch, Launch::scale);
        if self.fresh_profile { launch.fresh_profile() } else { launch }
    }

    /// The same, as a test writes it.
    pub(super) fn source(&self) -> String {
        let scripts = self.init_script.iter().map(|script| ("init_script", Some(text(script))));
        let others = [
            ("clock", self.clock.as_deref().map(text)),
            ("dark", self.dark.then(String::new)),
            ("locale", self.locale.as_deref().map(text)),
            ("timezone", self.timezone.as_deref().map(text)),
            ("scale", self.scale.map(|scale| scale.to_string())),
            ("fresh_profile", self.fresh_profile.then(String::new)),
        ];
        let call =
            |(method, argument): (&str, Option<String>)| Some(format!(".{method}({})", argument?));
        scripts.chain(others).filter_map(call).collect()
    }
}
