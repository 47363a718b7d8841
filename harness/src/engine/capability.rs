//! What not every engine can do. `docs/reference/engines.md` has the table, and the conformance
//! suite reads it.

use super::Input;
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
    Offline,
    Routes,
    Screenshots,
    SystemSettings,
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
            Self::Offline => "offline",
            Self::Routes => "routes",
            Self::Screenshots => "screenshots",
            Self::SystemSettings => "system settings",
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

    /// If not, the app is treated as one on the person's desktop: nothing but its driver and its
    /// own page reaches it.
    pub(crate) fn works_our_display(self, system: System) -> bool {
        system.has_private_desktop() && self.spec().works_our_display
    }

    fn has_on(self, system: System, capability: Capability) -> bool {
        let is_the_displays = matches!(capability, Capability::Desktop | Capability::NativeDialogs);
        !self.spec().lacks.contains(&capability)
            && (!is_the_displays || self.works_our_display(system))
            && (capability != Capability::SystemSettings || system.has_private_desktop())
    }

    pub(crate) fn has_scripted_input(self) -> bool {
        self.spec().input == Input::Scripted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_linux_has_what_needs_a_display_of_ours() {
        for system in [System::Linux, System::MacOs, System::Windows] {
            let is_linux = system == System::Linux;
            assert_eq!(Engine::Chromium.works_our_display(system), is_linux);
            assert_eq!(Engine::Chromium.has_on(system, Capability::Desktop), is_linux);
            assert_eq!(Engine::Channel.has_on(system, Capability::NativeDialogs), is_linux);
            assert_eq!(Engine::Embedded.has_on(system, Capability::SystemSettings), is_linux);
            assert!(Engine::Chromium.has_on(system, Capability::Screenshots));
            assert_eq!(Engine::WebKit.runs_on(system), is_linux);
            assert!(!Engine::Embedded.works_our_display(system));
            assert!(!Engine::TauriDriver.works_our_display(system));
        }
    }
}
