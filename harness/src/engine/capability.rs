//! What not every engine can do. `docs/reference/engines.md` has the table, and the conformance
//! suite reads it.

use crate::config::file::Engine;
use crate::config::system::System;
use crate::error::{Error, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Capability {
    Console,
    Desktop,
    DevTools,
    Driver,
    EvalUnderCsp,
    ForeignFrames,
    Markers,
    NativeDialogs,
    Screenshots,
    TauriIpc,
    WindowGeometry,
    Windows,
}

impl Capability {
    /// As the table has it.
    fn name(self) -> &'static str {
        match self {
            Self::Console => "console",
            Self::Desktop => "clipboard and desktop",
            Self::DevTools => "DevTools",
            Self::Driver => "WebDriver client",
            Self::EvalUnderCsp => "eval under a strict CSP",
            Self::ForeignFrames => "frames of other origins",
            Self::Markers => "response markers",
            Self::NativeDialogs => "native dialogs and menus",
            Self::Screenshots => "screenshots",
            Self::TauriIpc => "Tauri IPC",
            Self::WindowGeometry => "window size and state",
            Self::Windows => "several windows",
        }
    }
}

impl Engine {
    pub(crate) fn has(self, capability: Capability) -> bool {
        self.has_on(System::HOST, capability)
    }

    pub(crate) fn require(self, capability: Capability) -> Result<(), Error> {
        if self.has(capability) { Ok(()) } else { Err(self.lacks(capability)) }
    }

    pub(super) fn lacks(self, capability: Capability) -> Error {
        ErrorKind::Unsupported { engine: self.name(), capability: capability.name() }.into()
    }
}
