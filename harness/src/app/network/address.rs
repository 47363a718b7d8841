//! Which addresses a route is for. Each way to say that becomes one regular expression, which both
//! we and the page apply.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::Url;

use crate::error::Error;
use crate::matcher::{Kind, Matcher};

/// What is no request of the page's own: its data, and Tauri's transport.
pub(super) const NO_REQUEST: &str = r"^(?:data:|blob:|about:|ipc:|https?://ipc\.localhost/)";

/// What would leave the machine. A browser has put each host into its normal form.
pub(super) const ELSEWHERE: &str = concat!(
    r"^(?:http|ws)s?://(?!(?:[^/@]*@)?",
    r"(?:(?:[^/:@]+\.)?localhost|127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1\])(?::\d+)?/)"
);

/// What a browser encodes in both a path and a query, besides all that is not ASCII.
const ENCODED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

/// A plain string is a glob.
pub(super) fn as_pattern(url: &Matcher) -> Result<Matcher, Error> {
    let text = match url.kind {
        Some(Kind::Pattern) => return Ok(url.clone()),
        Some(Kind::Exactly) => format!("^{}$", regress::escape(&url.text)),
        Some(Kind::Containing) => regress::escape(&url.text),
        None => from_glob(&url.text)?,
    };
    Ok(Matcher { kind: Some(Kind::Pattern), text, any_case: url.any_case })
}

fn from_glob(glob: &str) -> Result<String, Error> {
    let refuse = |problem: &str, fix| Err(Error::misuse(format_args!("the glob {problem}"), fix));
    let escape = r"put `\` before a brace that is a part of the address";
    if glob.contains('#') {
        return refuse("has a `#`, and no request does", "leave out the fragment");
    }
    let mut regex = String::from("^");
    if glob.starts_with('/') {
        regex += "[^/]*//[^/]*";
    } else if !glob.contains("://") && !glob.starts_with("**") && !glob.starts_with('{') {
        return refuse(
            "can match no whole address",
            "begin it with a scheme, with `/` or with `**/`",
        );
    }
    let glob = utf8_percent_encode(&normal_form(glob), ENCODED).to_string();
    let (mut rest, mut is_in_braces) = (glob.chars().peekable(), false);
    while let Some(next) = rest.next() {
        match next {
            '*' if rest.peek() == Some(&'*') => {
                while rest.next_if_eq(&'*').is_some() {}
                // Between two slashes it also stands for no folder at all.
                let is_folders = regex.ends_with('/') && rest.next_if_eq(&'/').is_some();
                regex += if is_folders { "(?:.*/)?" } else { ".*" };
            }
            '*' => regex += "[^/]*",
            '{' if is_in_braces => return refuse("has a `{` inside another", escape),
            '}' if !is_in_braces => return refuse("has a `}` with no `{`", escape),
            '{' | '}' => {
                is_in_braces = !is_in_braces;
                regex += if is_in_braces { "(?:" } else { ")" };
            }
            ',' if is_in_braces => regex.push('|'),
            '\\' => regex += &regress::escape(&rest.next().unwrap_or('\\').to_string()),
            plain => regex += &regress::escape(&plain.to_string()),
        }
    }
    if is_in_braces {
        return refuse("has a `{` with no `}`", escape);
    }
    Ok(regex + "$")
}

/// With the origin as a browser spells it: in lower case, with no default port, and before a slash.
fn normal_form(glob: &str) -> String {
    let Some((scheme, rest)) = glob.split_once("://").filter(|it| !it.0.contains(['/', '?']))
    else {
        return glob.into();
    };
    let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    if scheme.contains("**") || host.contains("**") || host.matches(['{', '}']).count() % 2 == 1 {
        return glob.into();
    }
    let origin = format!("{scheme}://{host}").to_lowercase();
    let parsed = Url::parse(&origin).ok().filter(|_| !origin.contains(['*', '{', '\\']));
    let origin = parsed
        .map(|url| url.origin())
        .filter(url::Origin::is_tuple)
        .map_or(origin, |it| it.ascii_serialization());
    format!("{origin}/{}", path.strip_prefix('/').unwrap_or(path))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::matcher::{Span, containing, exactly, pattern};

    fn matches(wanted: impl Into<Matcher>, url: &str) -> bool {
        as_pattern(&wanted.into()).unwrap().search(Kind::Pattern, Span::Whole).unwrap().matches(url)
    }

    #[test]
    fn a_glob_is_for_the_whole_address() {
        let url = "https://api.shop.test/v1/caf%C3%A9/7.json?all=[1]";
        for glob in [
            "**",
            "**/*.json*",
            "/v1/*/7.json?all=[1]",
            "HTTPS://API.shop.test:443/v1/café/**",
            "http{,s}://*.shop.test/**/v1/**",
            r"**/{6,7}.json\?all=*",
            "https://**",
        ] {
            assert!(matches(glob, url), "{glob}");
        }
        for glob in ["**/*.json", "/v1/*", "**/?.json*", "**/[0-9].json*", "**/V1/**", "/7.json*"] {
            assert!(!matches(glob, url), "{glob}");
        }
        assert!(matches("https://shop.test", "https://shop.test/"));
        assert!(matches("tauri://localhost?a", "tauri://localhost/?a"));
        assert!(matches(exactly(url), url) && matches(containing("SHOP.").any_case(), url));
        assert!(!matches(containing("*"), url));
    }

    #[test]
    fn a_glob_that_cannot_work_is_refused() {
        for glob in ["", "*.png", "api/users", "**/{a", "**/a}", "**/{a,{b}}", "**/#top"] {
            assert!(as_pattern(&glob.into()).is_err(), "{glob}");
        }
    }

    #[test]
    fn only_loopback_is_on_this_machine() {
        let leaves =
            |host: &str| matches(pattern(ELSEWHERE), &format!("https://{host}/localhost/"));
        for host in ["localhost", "a.localhost:80", "127.0.0.2:9", "[::1]", "me:pw@127.0.0.1"] {
            assert!(!leaves(host), "{host}");
        }
        for host in ["a.test", "localhost.test", "127.0.0.1.test", "localhost:1@a.test"] {
            assert!(leaves(host), "{host}");
        }
        assert!(!matches(pattern(ELSEWHERE), "tauri://app/index.html"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, ..crate::seeded() })]

        #[test]
        fn any_glob_is_refused_or_compiles(glob in r"(\*\*|/|a://)[*{},\\/:?.(\[$é-]{0,8}") {
            if let Ok(found) = as_pattern(&glob.into()) {
                prop_assert!(found.search(Kind::Pattern, Span::Whole).is_ok());
            }
        }

        #[test]
        fn an_escaped_path_matches_only_itself(path in r"[*{},\\/?.(\[$a+-]{0,8}") {
            let glob = format!("/{}", String::from_iter(path.chars().flat_map(|it| ['\\', it])));
            let url = format!("app://host/{path}");
            prop_assert!(matches(&glob, &url) && !matches(&glob, &(url + "a")));
        }
    }
}
