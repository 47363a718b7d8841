//! Stand-ins for the methods whose feature is off. Without them the compiler would say only that
//! there is no such method. Nothing implements these traits, so no call compiles.
//!
//! A method with no argument returns any type: with an associated one, rustc leaves out our message.

/// The attribute takes only literals, so each feature spells its message and its note out.
macro_rules! without {
    ($feature:tt, $message:tt, $note:tt, $bound:item $(impl $on:path { $([$($method:tt)*])* })*) => {
        #[cfg(not(feature = $feature))]
        #[diagnostic::on_unimplemented(message = $message, label = "this feature is off", note = $note)]
        $bound

        $(#[cfg(not(feature = $feature))]
        impl $on {
            $(#[doc = concat!("Needs the feature `", $feature, "`.")]
            $($method)* { unreachable!() })*
        })*
    };
}

without! {
    "devtools",
    "`devtools` needs native-e2e's feature `devtools`",
    "add `features = [\"devtools\"]` to native-e2e in this crate's Cargo.toml",
    pub trait DevToolsFeature<'a> {}
    impl crate::Window {
        [pub fn devtools<'a, R>(&'a self) -> R where Self: DevToolsFeature<'a>]
    }
}

without! {
    "pause",
    "`pause` needs native-e2e's feature `pause`",
    "add `features = [\"pause\"]` to native-e2e in this crate's Cargo.toml",
    pub trait PauseFeature<'a> {}
    impl crate::Test {
        [pub fn pause<'a, R>(&'a self) -> R where Self: PauseFeature<'a>]
    }
}

without! {
    "raw",
    "`raw` needs native-e2e's feature `raw`",
    "add `features = [\"raw\"]` to native-e2e in this crate's Cargo.toml",
    pub trait RawFeature<'a> {}
    impl crate::Window {
        [pub fn raw<'a, R>(&'a self) -> R where Self: RawFeature<'a>]
    }
}

without! {
    "http",
    "`http` and `fault_proxy` need native-e2e's feature `http`",
    "add `features = [\"http\"]` to native-e2e in this crate's Cargo.toml",
    pub trait HttpFeature { type Server; }
    impl super::Test {
        [pub fn http<R: HttpFeature>(&self, _router: R) -> R::Server]
        [pub fn fault_proxy<U: HttpFeature>(&self, _upstream: U) -> U::Server]
    }
}

without! {
    "sqlite",
    "`sqlite` needs native-e2e's feature `sqlite`",
    "add `features = [\"sqlite\"]` to native-e2e in this crate's Cargo.toml",
    pub trait SqliteFeature {}
    impl super::file::File {
        [pub fn sqlite<T>(&self, _sql: &str, _params: impl SqliteFeature) -> crate::Result<Vec<T>>]
    }
}

without! {
    "terminal",
    "terminals need native-e2e's feature `terminal`",
    "add `features = [\"terminal\"]` to native-e2e in this crate's Cargo.toml",
    pub trait TerminalFeature { type Terminal; }
    impl super::Test {
        [pub fn pty<C: TerminalFeature>(&self, _command: C) -> C::Terminal]
        [pub fn replay<P: TerminalFeature>(&self, _file: P) -> P::Terminal]
        [pub fn terminal_page<C: TerminalFeature>(&self, _core: C, _browser: &str) -> C::Terminal]
    }
    impl crate::Window {
        [pub fn terminal<H: TerminalFeature>(&self, _hook: H) -> H::Terminal]
        [pub fn terminal_with<H: TerminalFeature>(&self, _hook: H, _adapter: &str) -> H::Terminal]
    }
}
