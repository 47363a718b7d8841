//! The operations `route` and `requests`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::export;
use super::operation::{Latest, Matching};
use super::perform::{Command, latest};
use crate::app::network::requests::PageRequest;
use crate::app::network::route::Route;
use crate::error::{Error, Result, excerpt};
use crate::matcher::{Kind, Matcher};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(group(
    clap::ArgGroup::new("answer").args(["json", "text", "path", "to", "abort", "remove"])
)))]
pub(crate) struct Routing {
    /// A glob for the whole address: * is any text without a slash, and ** any text
    #[cfg_attr(feature = "cli", arg(long))]
    url: String,
    #[cfg_attr(feature = "cli", command(flatten))]
    matching: Matching,
    /// Answer with this JSON
    #[cfg_attr(feature = "cli", arg(long, allow_hyphen_values = true))]
    json: Option<String>,
    /// Answer with this text
    #[cfg_attr(feature = "cli", arg(long, allow_hyphen_values = true))]
    text: Option<String>,
    /// Answer with this file. A relative path starts at the session's home
    #[cfg_attr(feature = "cli", arg(long))]
    path: Option<PathBuf>,
    /// Send the request to this http:// address instead
    #[cfg_attr(feature = "cli", arg(long, value_name = "URL"))]
    to: Option<String>,
    /// Fail the request
    #[cfg_attr(feature = "cli", arg(long))]
    abort: bool,
    /// Answer with this status
    #[cfg_attr(feature = "cli", arg(long))]
    status: Option<u16>,
    /// Answer with this header, written as NAME: VALUE. Give it once for each
    #[cfg_attr(feature = "cli", arg(long))]
    header: Vec<String>,
    /// With `--to`, send this header in place of the page's, or none if its VALUE is empty
    #[cfg_attr(feature = "cli", arg(long, value_name = "HEADER", requires = "to"))]
    request_header: Vec<String>,
    /// With `--to`, send this method in place of the page's
    #[cfg_attr(feature = "cli", arg(long, value_name = "METHOD", requires = "to"))]
    request_method: Option<String>,
    /// With `--to`, send this text in place of the page's body
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "TEXT", requires = "to", allow_hyphen_values = true)
    )]
    request_body: Option<String>,
    /// Answer after so many milliseconds
    #[cfg_attr(feature = "cli", arg(long, value_name = "MS"))]
    delay: Option<usize>,
    /// Answer only so many requests
    #[cfg_attr(feature = "cli", arg(long))]
    times: Option<usize>,
    /// Remove the routes that were given for this very url
    #[cfg_attr(feature = "cli", arg(long, conflicts_with_all = ["status", "header", "delay", "times"]))]
    remove: bool,
}

impl Routing {
    fn url(&self) -> Matcher {
        let url = self.matching.of(&self.url, Kind::Exactly);
        // In any case, a glob is still a glob.
        Matcher { kind: self.matching.kind, ..url }
    }

    /// The arguments of `route`, and that call as a test writes it.
    pub(super) fn call(&self, home: &Path) -> Result<(Matcher, Route, String), Error> {
        let mut status = self.status;
        let (mut route, mut call) = if let Some(json) = &self.json {
            let value = parse(json)?;
            (Route::json(&value), format!("json({})", export::json(&value)))
        } else if let Some(text) = &self.text {
            (Route::text(text), format!("text({})", export::text(text)))
        } else if let Some(path) = &self.path {
            // A test has another home.
            let lasting = path.strip_prefix(home).unwrap_or(path).to_string_lossy();
            (Route::file(path), format!("file({})", export::text(&lasting)))
        } else if let Some(url) = &self.to {
            (Route::to(url), format!("to({})", export::text(url)))
        } else if self.abort {
            (Route::abort(), "abort()".into())
        } else if let Some(code) = status.take() {
            (Route::status(code), format!("status({code})"))
        } else {
            let fix = "give `--json`, `--text`, `--path`, `--to`, `--status` or `--abort`";
            return Err(Error::misuse("the route has no answer", fix));
        };
        if let Some(code) = status {
            (route, call) = (route.with_status(code), format!("{call}.with_status({code})"));
        }
        for header in &self.header {
            let (name, value, written) = split_header(header)?;
            (route, call) = (route.header(name, value), format!("{call}.header({written})"));
        }
        for header in &self.request_header {
            let (name, value, written) = split_header(header)?;
            route = route.request_header(name, value);
            call += &format!(".request_header({written})");
        }
        if let Some(method) = &self.request_method {
            route = route.request_method(method);
            call += &format!(".request_method({})", export::text(method));
        }
        if let Some(body) = &self.request_body {
            route = route.request_body(body);
            call += &format!(".request_body({})", export::text(body));
        }
        if let Some(millis) = self.delay {
            route = route.delay(Duration::from_millis(millis as u64));
            call += &format!(".delay({})", export::millis(millis));
        }
        if let Some(count) = self.times {
            (route, call) = (route.times(count), format!("{call}.times({count})"));
        }
        let written = export::matcher(&self.url());
        Ok((self.url(), route, format!(".route({written}, Route::{call})")))
    }
}

impl Command<'_> {
    pub(super) async fn route(&self, wanted: &Routing) -> Result<Value> {
        let app = self.app()?;
        if wanted.remove {
            self.run(app.unroute(wanted.url())).await?;
            self.record_whole(&format!("app.unroute({})", export::matcher(&wanted.url())))?;
        } else {
            let (url, route, source) = wanted.call(&app.context.sandbox.dirs.home)?;
            self.run(app.route(url, route)).await?;
            self.record_whole(&format!("app{source}"))?;
        }
        Ok(json!({}))
    }

    pub(super) async fn requests(&self, wanted: &Latest) -> Result<Value> {
        let describe = |it: PageRequest| {
            let headers =
                it.headers.keys().map(|name| (name.to_string(), json!(it.header(name.as_str()))));
            let body =
                str::from_utf8(&it.body).map_or(format!("[{} bytes]", it.body.len()), excerpt);
            json!({
                "method": it.method, "url": it.url, "headers": Map::from_iter(headers), "body": body,
                "status": it.status,
            })
        };
        let all = self.run(self.app()?.requests()).await?;
        Ok(latest("requests", all.into_iter().map(describe), wanted))
    }
}

/// Its name and its value, and the two as a test writes them.
fn split_header(header: &str) -> Result<(&str, &str, String), Error> {
    let no_colon = || Error::misuse("a header has no colon", "write it as NAME: VALUE");
    let (name, value) = header.split_once(':').ok_or_else(no_colon)?;
    Ok((name, value.trim(), format!("{}, {}", export::text(name), export::text(value.trim()))))
}

pub(super) fn parse(json: &str) -> Result<Value, Error> {
    json.parse().map_err(|error| {
        Error::misuse(
            format_args!("the answer is not JSON: {error}"),
            "put a text in double quotes",
        )
    })
}
