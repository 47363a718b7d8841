//! The HTML report. It has no script and loads nothing, and maud escapes every text in it.
//!
//! A run's page is [`head`], a [`row`] for each test in any order, and last its [`summary`], so that
//! it can grow at its end. The style sheet puts the summary on top, and failures first.

mod matrix;
mod terminals;
mod timeline;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ring::digest::{SHA256, digest};

use super::model::{Outcome, Report, Run, Test};
use super::text::{duration, size};
use super::trace::Trace;
use crate::error::printable;

const STYLE: &str = include_str!("style.css");

/// A browser ends `html` and `body` by itself.
fn begin(title: &str) -> Markup {
    // A browser reads CRLF as LF before it hashes, and a checkout may have made them.
    let hash = BASE64_STANDARD.encode(digest(&SHA256, STYLE.replace('\r', "").as_bytes()));
    let policy = format!(
        "default-src 'none'; img-src data:; style-src 'sha256-{hash}'; base-uri 'none'; form-action 'none'"
    );
    html! {
        (DOCTYPE)
        (PreEscaped(r#"<html lang="en">"#))
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(policy);
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (title) }
            style { (PreEscaped(STYLE)) }
        }
    }
}

pub(super) fn head() -> String {
    begin("native-e2e report").into_string()
}

/// The end of a page that is still growing: the tests that may yet change, and the summary.
pub(super) fn tail(report: &Report) -> String {
    let rows = report.tests.iter().map(|test| row(test, None, &details(test, None)));
    rows.collect::<String>() + &summary(report)
}

pub(super) fn summary(report: &Report) -> String {
    let markup = html! {
        header {
            p.brand { "native-e2e report" }
            h1 { (report.totals.to_string()) }
            div.shares aria-hidden="true" {
                svg viewBox={ "0 0 " (report.totals.found().map(|it| it.1).sum::<u64>()) " 1" }
                    preserveAspectRatio="none" {
                    @for (outcome, count) in report.totals.found() {
                        @let worse = report.totals.found().take_while(|it| it.0 < outcome);
                        rect data-outcome=(outcome.word()) x=(worse.map(|it| it.1).sum::<u64>())
                            width=(count) height="1" {}
                    }
                }
            }
            @if !report.warnings.is_empty() {
                ul.warnings { @for warning in &report.warnings { li { (warning) } } }
            }
            @if let [run] = &report.runs[..] {
                (origin(run))
            } @else {
                @for run in &report.runs {
                    details.shard { summary { "Run " (run.id) " on " (run.host.name) } (origin(run)) }
                }
            }
            @if report.has_a_matrix() { (matrix::matrix(report)) }
        }
        (terminals::timings_head())
    };
    markup.into_string() + "\n"
}

fn origin(run: &Run) -> Markup {
    let host = &run.host;
    let versions = run.versions.iter().map(|(name, version)| format!("{name} {version}"));
    html! {
        dl.facts {
            dt { "Run" }
            dd { (run.id) ", begun " (run.started) }
            @if let Some(commit) = &run.commit {
                dt { "Commit" }
                dd {
                    code { (commit.id) }
                    @if let Some(branch) = &commit.branch { " on " (branch) }
                    @if commit.dirty { ", with changes" }
                }
            }
            dt { "Host" }
            dd {
                (host.name) @if host.ci { " (CI)" } ": " (host.system) ", " (host.kernel) ", "
                (host.arch) ", " (host.cores) @if host.cores == 1 { " core" } @else { " cores" }
            }
            dt { "Versions" }
            dd { (versions.chain(run.engines.iter().cloned()).collect::<Vec<_>>().join(", ")) }
            @for artifact in &run.artifacts {
                dt { (artifact.purpose()) }
                dd { (artifact.file) ", " (size(artifact.size)) ", " code { (artifact.sha256) } }
            }
        }
    }
}

/// `shard` is the test's run, in a report of several.
pub(super) fn row(test: &Test, shard: Option<&Run>, details: &Markup) -> String {
    let gist = test.reason.as_ref().or(test.message.as_ref()).and_then(|text| text.lines().next());
    let line = html! {
        (badge(test))
        span.name { (test.name) }
        span.aside {
            (test.package) "/" (test.target)
            @if let Some(run) = shard { " · " (run.id) }
            @if test.attempt > 1 || test.outcome == Outcome::Retried { " · attempt " (test.attempt) }
        }
        span.took { @if test.outcome != Outcome::Ignored { (test.millis.map(duration).unwrap_or_default()) } }
        @if let Some(gist) = gist { span.gist { (format!("{:.300}", printable(gist))) } }
    };
    let markup = html! {
        @if details.0.is_empty() {
            div.test data-outcome=(test.outcome.word()) { div.line { (line) } }
        } @else {
            details.test data-outcome=(test.outcome.word()) {
                summary.line { (line) }
                div.details { (details) }
            }
        }
        (terminals::timings(test))
    };
    markup.into_string() + "\n"
}

fn badge(test: &Test) -> Markup {
    html! { span.badge data-outcome=(test.outcome.word()) { (test.outcome.word()) } }
}

/// All that there is to say of a test beyond its row. With no trace, its evidence was not read.
pub(super) fn details(test: &Test, trace: Option<&Trace>) -> Markup {
    html! {
        @if test.outcome == Outcome::Unfinished {
            p.remark { "This test began at " (test.started) ". It was killed, or is still running." }
        }
        @if let Some(message) = &test.message { pre.message { (printable(message)) } }
        @if test.watch.is_some() || test.home.is_some() {
            dl.facts {
                @if let Some(watch) = &test.watch { dt { "Watch it" } dd { code.copy { (watch) } } }
                @if let Some(home) = &test.home { dt { "Its home" } dd { code.copy { (home) } } }
            }
        }
        @if let Some(trace) = trace {
            (terminals::sheet(&trace.sheet))
            (timeline::trace(trace, test.outcome == Outcome::Passed))
        } @else {
            p.remark { "Once the run is over, " code { "native-e2e report" } " adds what it left." }
        }
    }
}

pub(super) fn test_page(test: &Test, details: &Markup, run: &Run) -> String {
    let markup = html! {
        (begin(&test.name))
        header {
            p.brand { "native-e2e report" }
            h1 { (test.name) }
            p.aside {
                (badge(test)) " " (test.at) " · " (test.millis.map(duration).unwrap_or_default())
                @if test.attempt > 1 { " · attempt " (test.attempt) }
            }
        }
        main.details { (details) h2 { "Where it ran" } (origin(run)) }
    };
    markup.into_string()
}
