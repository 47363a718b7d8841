//! Pages that record the input that they get.

use native_e2e::prelude::*;

use crate::Pages;
use crate::support::recorded;
use crate::table::Cell;

/// `record` notes each event of some types, with what a function tells of it.
const RECORDER: &str = "<style>body { margin: 0 }</style><script>
    var seen = [], take = () => seen.splice(0);
    var id = (event) => event.composedPath().find((it) => it.id)?.id;
    var place = (event) => `${event.clientX},${event.clientY}`;
    var held = (event) => ['alt', 'ctrl', 'meta', 'shift'].filter((it) => event[it + 'Key']).join('+');
    var record = (types, tell = () => '') => types.split(' ').forEach((type) =>
      addEventListener(type, (event) => void seen.push(`${type} ${tell(event)}`.trim()), true));
</script>";

impl Pages {
    /// Shows `body`, and runs `script` after it.
    pub async fn recording(&self, body: &str, script: &str) -> Result<&App> {
        self.show(&format!("{RECORDER}{body}<script>{script}</script>")).await
    }

    /// Checks what the page has recorded since the last check.
    pub async fn saw(&self, wanted: &[&str]) -> Result {
        assert_eq!(recorded(&self.app).await?, wanted);
        Ok(())
    }

    pub fn has_real_input(&self) -> bool {
        Cell::at("real input", self.engine).yes
    }

    /// Drags, and clicks other than a plain one, may need the display's mouse.
    pub fn has_real_drags(&self) -> bool {
        self.has_real_input() && Cell::at("clipboard and desktop", self.engine).yes
    }
}
