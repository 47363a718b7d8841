//! The options of `start` that answer a page from its first script on.

use std::path::Path;

use clap::{Args, Command};
use serde::{Deserialize, Serialize};

use super::mocks::{Answer, Mocking};
use super::routes::Routing;
use super::words::words;
use crate::app::launch::Launch;
use crate::error::Error;

#[derive(Args, Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Answers {
    /// A route for the first requests too: the options of `route` as a JSON object, such as
    /// {"url": "**/rates", "json": {"EUR": 2}}
    #[arg(long, value_name = "JSON", value_parser = |text: &str| options::<Routing>("route", text))]
    route: Vec<Routing>,
    /// A mock for every window's first calls too: the options of `mock` as a JSON object
    #[arg(long, value_name = "JSON", value_parser = |text: &str| options::<Mocking>("mock", text))]
    mock: Vec<Mocking>,
    /// Fail each request of a page's that no route answers and that would leave the machine
    #[arg(long)]
    offline: bool,
}

/// Read by that operation's own parser.
fn options<T: Args>(name: &'static str, json: &str) -> Result<T, String> {
    let command = T::augment_args(Command::new(name));
    let given = serde_json::from_str(json).map_err(|it| format!("it is no JSON object: {it}"))?;
    let words = words(&command, given)?;
    let parsed = command.try_get_matches_from(words).and_then(|it| T::from_arg_matches(&it));
    parsed.map_err(|error| error.to_string().trim_start_matches("error: ").into())
}

impl Answers {
    /// Also gives the calls as a test writes them.
    pub(super) fn apply(&self, mut launch: Launch, home: &Path) -> Result<(Launch, String), Error> {
        let mut calls = String::new();
        for wanted in &self.route {
            let (url, route, source) = wanted.call(home)?;
            launch = launch.route(url, route);
            calls += &source;
        }
        for wanted in &self.mock {
            let (answer, source) = wanted.call()?;
            launch = match answer {
                Answer::Value(value) => launch.mock_invoke(&wanted.command, value),
                Answer::Error(error) => launch.mock_invoke_error(&wanted.command, error),
                Answer::With(closure) => launch.mock_invoke_with(&wanted.command, closure),
            };
            calls += &source;
        }
        Ok(if self.offline { (launch.offline(), calls + ".offline()") } else { (launch, calls) })
    }
}
