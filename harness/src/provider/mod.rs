//! Real AI providers, which cost money: a test runs against one only when it is opted in by name.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::vars::{Vars, provider_variable};

/// The provider that a `#[real_provider("name")]` test was opted in to.
///
/// ```no_run
/// # use native_e2e::prelude::*;
/// #[native_e2e]
/// #[real_provider("claude")] // ignored unless NATIVE_E2E_REAL_CLAUDE=1
/// async fn claude_replies(app: App, claude: Provider) -> Result {
///     let args = json!({ "provider": claude.name(), "model": claude.model() });
///     app.invoke("connect", args).await
/// }
/// ```
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Provider {
    name: String,
    model: Option<String>,
    workspace: Option<PathBuf>,
}

impl Provider {
    /// The provider, or the reason why its tests do not run. Only `1` opts in: a value that merely
    /// looks like a yes must not spend money.
    pub(crate) fn opted_in(name: &str, vars: &Vars) -> Result<Self, String> {
        let opt_in = provider_variable("REAL_", name, "");
        if vars.get(&opt_in).is_none_or(|set| set.value != "1") {
            return Err(format!("needs {}=1", vars.name(&opt_in)));
        }
        let model =
            vars.get(&provider_variable("", name, "_MODEL")).filter(|set| !set.value.is_empty());
        Ok(Self {
            name: name.to_owned(),
            model: model.map(|set| set.value.display().to_string()),
            workspace: vars.workspace.as_ref().map(|set| set.value.clone()),
        })
    }

    /// The name in the attribute.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// `NATIVE_E2E_<PROVIDER>_MODEL`. There is no default.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// `NATIVE_E2E_WORKSPACE`, as an absolute path.
    pub fn workspace(&self) -> Option<&Path> {
        self.workspace.as_deref()
    }
}
