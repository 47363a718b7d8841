//! What `native-e2e terminal` has done inside a sandbox, as a test would do it.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::live::packages::Packages;
use super::live::server::Site;
use super::live::socket::Shells;
use super::recording::script::Script;
use crate::error::{Error, IoContext, Result};
use crate::run::files::write_json;
use crate::test::Test;

/// Paths are absolute.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) enum Job {
    Serve {
        core: String,
    },
    Record {
        script: PathBuf,
        out: PathBuf,
    },
    Replay {
        file: PathBuf,
        core: String,
        browser: String,
    },
    /// The measurement goes to `out`, even if the rows then turn out wrong.
    Load {
        core: String,
        browser: String,
        workload: String,
        bytes: u64,
        out: PathBuf,
    },
}

impl Job {
    pub(crate) fn opens_a_browser(&self) -> bool {
        matches!(self, Self::Replay { .. } | Self::Load { .. })
    }

    pub(crate) async fn perform(self, test: Test) -> Result {
        // A line of ours would be of no use to the person.
        self.attempt(&test).await.map_err(|error| match error.downcast_ref::<Error>() {
            Some(ours) => anyhow::anyhow!(ours.without_place()),
            None => error,
        })
    }

    async fn attempt(self, test: &Test) -> Result {
        let context = test.context.clone();
        match self {
            Self::Serve { core } => {
                let packages = Packages::find(&context.settings.crate_dir);
                let site = Site::start(packages, Shells { context, are_logged: false }).await?;
                let address = format!("{}/?core={core}#token={}", site.url, site.token);
                match writeln!(io::stdout(), "{address}") {
                    // Nobody can come who has not read it.
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
                    written => written.could_not("write to", "standard output")?,
                }
                eprintln!(
                    "Open that address. Whoever has it can run commands as you. Ctrl-C ends every shell."
                );
                std::future::pending().await
            }
            Self::Record { script, out } => {
                let json = Script::read(&script)?.record(test).await?;
                Ok(std::fs::write(&out, json).could_not("write", &out)?)
            }
            Self::Replay { file, core, browser } => {
                print!("{}", test.terminal_page(&core, &browser).await?.replay(file).await?);
                Ok(())
            }
            Self::Load { core, browser, workload, bytes, out } => {
                let page = test.terminal_page(&core, &browser).await?;
                let mut measured = page.load(&workload, bytes).await?;
                measured["page"]["engine"] = page.browser().page.session.engine_version().into();
                write_json(&out, &measured)?;
                Ok(page.check_load(&workload, bytes, &measured).await?)
            }
        }
    }
}
