//! The server in an HTTP address. The crate `url` would add a tenth to a test crate's first build.

use http::Uri;

#[derive(Debug)]
pub(crate) struct Origin {
    pub host: String,
    pub port: u16,
}

impl Origin {
    /// None for any other scheme, such as that of an app's own files at `tauri://localhost`.
    pub(crate) fn of(url: &str) -> Option<Self> {
        // A browser allows more in the rest than `Uri` does.
        let start = url.find("://")? + "://".len();
        let end = url[start..].find(['/', '?', '#']).map_or(url.len(), |length| start + length);
        let uri: Uri = url[..end].to_ascii_lowercase().parse().ok()?;
        let usual = match uri.scheme_str()? {
            "http" => 80,
            "https" => 443,
            _ => return None,
        };
        let host = uri.host().filter(|host| !host.is_empty())?;
        // `Uri` takes a port that is no number for none.
        let has_a_port = uri.authority()?.as_str().rsplit('@').next() != Some(host);
        let port = if has_a_port { uri.port_u16()? } else { usual };
        Some(Self { host: host.into(), port })
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(&*self.host, "localhost" | "127.0.0.1" | "0.0.0.0" | "[::1]")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_whole_http_address_has_one() {
        let others = ["tauri://localhost", "about:blank", "data:text/html,http://localhost"];
        let broken = ["http://", "http://:80", "http://localhost:99999", "http://localhost:{port}"];
        for url in others.into_iter().chain(broken) {
            assert!(Origin::of(url).is_none(), "{url}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_rest_of_an_address_changes_nothing(
            host in "[a-z0-9]{1,2}",
            port in prop::option::of(prop_oneof![0..100u16, any::<u16>()]),
            rest in r"([/?#]\PC{0,12})?",
        ) {
            let written = port.map(|port| format!(":{port}")).unwrap_or_default();
            let origin = Origin::of(&format!("http://{host}{written}{rest}")).unwrap();
            prop_assert_eq!((origin.host, origin.port), (host, port.unwrap_or(80)));
        }
    }
}
