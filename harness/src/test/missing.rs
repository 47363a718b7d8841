//! Stand-ins for the methods whose feature is off. Without them the compiler would say only that
//! there is no such method. Nothing implements these traits, so no call compiles.
//!
//! A method with no argument returns any type: with an associated one, rustc leaves out our message.

#[cfg(not(feature = "devtools"))]
#[diagnostic::on_unimplemented(
    message = "`devtools` needs native-e2e's feature `devtools`",
    label = "this feature is off",
    note = "add `features = [\"devtools\"]` to native-e2e in this crate's Cargo.toml"
)]
pub trait DevToolsFeature<'a> {}

#[cfg(not(feature = "devtools"))]
impl crate::Window {
    /// Needs the feature `devtools`.
    pub fn devtools<'a, R>(&'a self) -> R
    where
        Self: DevToolsFeature<'a>,
    {
        unreachable!()
    }
}

#[cfg(not(feature = "pause"))]
#[diagnostic::on_unimplemented(
    message = "`pause` needs native-e2e's feature `pause`",
    label = "this feature is off",
    note = "add `features = [\"pause\"]` to native-e2e in this crate's Cargo.toml"
)]
pub trait PauseFeature<'a> {}

#[cfg(not(feature = "pause"))]
impl crate::Test {
    /// Needs the feature `pause`.
    pub fn pause<'a, R>(&'a self) -> R
    where
        Self: PauseFeature<'a>,
    {
        unreachable!()
    }
}

#[cfg(not(feature = "raw"))]
#[diagnostic::on_unimplemented(
    message = "`raw` needs native-e2e's feature `raw`",
    label = "this feature is off",
    note = "add `features = [\"raw\"]` to native-e2e in this crate's Cargo.toml"
)]
pub trait RawFeature<'a> {}

#[cfg(not(feature = "raw"))]
impl crate::Window {
    /// Needs the feature `raw`.
    pub fn raw<'a, R>(&'a self) -> R
    where
        Self: RawFeature<'a>,
    {
        unreachable!()
    }
}

#[cfg(not(feature = "http"))]
#[diagnostic::on_unimplemented(
    message = "`http` and `fault_proxy` need native-e2e's feature `http`",
    label = "this feature is off",
    note = "add `features = [\"http\"]` to native-e2e in this crate's Cargo.toml"
)]
pub trait HttpFeature {
    type Server;
}

#[cfg(not(feature = "http"))]
impl super::Test {
    /// Needs the feature `http`.
    pub fn http<R: HttpFeature>(&self, _router: R) -> R::Server {
        unreachable!()
    }

    /// Needs the feature `http`.
    pub fn fault_proxy<U: HttpFeature>(&self, _upstream: U) -> U::Server {
        unreachable!()
    }
}

#[cfg(not(feature = "sqlite"))]
#[diagnostic::on_unimplemented(
    message = "`sqlite` needs native-e2e's feature `sqlite`",
    label = "this feature is off",
    note = "add `features = [\"sqlite\"]` to native-e2e in this crate's Cargo.toml"
)]
pub trait SqliteFeature {}

#[cfg(not(feature = "sqlite"))]
impl super::file::File {
    /// Needs the feature `sqlite`.
    pub fn sqlite<T>(&self, _sql: &str, _params: impl SqliteFeature) -> crate::Result<Vec<T>> {
        unreachable!()
    }
}

#[cfg(not(feature = "terminal"))]
#[diagnostic::on_unimplemented(
    message = "terminals need native-e2e's feature `terminal`",
    label = "this feature is off",
    note = "add `features = [\"terminal\"]` to native-e2e in this crate's Cargo.toml"
)]
pub trait TerminalFeature {
    type Terminal;
}

#[cfg(not(feature = "terminal"))]
impl super::Test {
    /// Needs the feature `terminal`.
    pub fn pty<C: TerminalFeature>(&self, _command: C) -> C::Terminal {
        unreachable!()
    }

    /// Needs the feature `terminal`.
    pub fn replay<P: TerminalFeature>(&self, _file: P) -> P::Terminal {
        unreachable!()
    }

    /// Needs the feature `terminal`.
    pub fn terminal_page<C: TerminalFeature>(&self, _core: C, _browser: &str) -> C::Terminal {
        unreachable!()
    }
}

#[cfg(not(feature = "terminal"))]
impl crate::Window {
    /// Needs the feature `terminal`.
    pub fn terminal<H: TerminalFeature>(&self, _hook: H) -> H::Terminal {
        unreachable!()
    }

    /// Needs the feature `terminal`.
    pub fn terminal_with<H: TerminalFeature>(&self, _hook: H, _adapter: &str) -> H::Terminal {
        unreachable!()
    }
}
