//! One test's trace: its attachments, and its timeline.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, PreEscaped, html};

use crate::error::printable;
use crate::journal::{Console, Ipc};
use crate::report::text::{duration, size};
use crate::report::trace::{Attachment, Content, End, Row, RowKind, Trace};

/// A text with more lines or bytes than these is folded.
const FOLD_LINES: usize = 12;
const FOLD_BYTES: usize = 1500;

/// The lanes that can be hidden, as the style sheet knows them and as people do.
const LANES: [(&str, &str); 5] = [
    ("action", "Actions"),
    ("ipc", "IPC"),
    ("console", "Console"),
    ("output", "Output"),
    ("service", "Services"),
];

/// Our own programs. They always print something, and it seldom matters.
const SERVICES: [&str; 3] = ["bus", "display", "window manager"];

pub(super) fn trace(trace: &Trace, passed: bool) -> Markup {
    html! {
        @if !trace.attachments.is_empty() {
            h2 { @if passed { "Attachments" } @else { "When it failed" } }
            (attachments(&trace.attachments))
        }
        @if !trace.timeline.is_empty() {
            section.timeline {
                div.lanes {
                    h2 { "Timeline" }
                    @for (lane, label) in LANES {
                        label { input type="checkbox" value=(lane) checked[lane != "service"]; (label) }
                    }
                }
                ol { @for it in &trace.timeline { (row(it)) } }
            }
        }
    }
}

fn row(Row { micros, what }: &Row) -> Markup {
    let (lane, label, tone) = match what {
        RowKind::Step(_) => ("step", "step", None),
        RowKind::Action { end, .. } => {
            let is_bad = end.as_ref().is_none_or(|end| end.error.is_some());
            ("action", "action", is_bad.then_some("bad"))
        }
        RowKind::Output { source, .. } if SERVICES.contains(&source.as_str()) => {
            ("service", source.as_str(), None)
        }
        RowKind::Output { source, .. } => ("output", source.as_str(), None),
        RowKind::Console(Console { level, .. }) => {
            let warns = level.starts_with("warn").then_some("odd");
            ("console", "console", (level == "error").then_some("bad").or(warns))
        }
        RowKind::Ipc(Ipc { ok, .. }) => ("ipc", "IPC", (!ok).then_some("bad")),
        RowKind::Attachments(_) => ("attachment", "attached", None),
        RowKind::Note(_) => ("note", "note", Some("odd")),
        RowKind::Failed => ("end", "end", Some("bad")),
    };
    html! {
        li data-lane=(lane) data-tone=[tone] {
            span.when { (format!("{:.3}", *micros as f64 / 1e6)) }
            span.lane { (label) }
            div.what { (content(what)) }
        }
    }
}

fn content(what: &RowKind) -> Markup {
    html! {
        @match what {
            RowKind::Step(text) | RowKind::Note(text) => { (printable(text)) }
            RowKind::Failed => { "The test failed here." }
            RowKind::Action { what, at, end } => {
                span.aside {
                    (at) " · "
                    @if let Some(end) = end { (duration(end.took_micros / 1000)) } @else { "never ended" }
                }
                (printable(what))
                @if let Some(End { error: Some(error), .. }) = end { (folded(error)) }
            }
            RowKind::Output { text, .. } => { (folded(text)) }
            RowKind::Console(Console { window, level, text, at }) => {
                span.aside {
                    (level) " · " (window) @if let Some(at) = at { " · " (printable(at)) }
                }
                (folded(text))
            }
            RowKind::Ipc(Ipc { window, command, args, answer, ok, mocked }) => {
                span.aside { @if *mocked { "mocked · " } (window) }
                (folded(&format!("{command} {args} {} {answer}", if *ok { "→" } else { "failed:" })))
            }
            RowKind::Attachments(row) => { (attachments(row)) }
        }
    }
}

/// A browser lays out nothing that is folded, so a flood costs nothing until it is opened.
fn folded(text: &str) -> Markup {
    let text = printable(text);
    let text = text.trim_matches('\n');
    let start = &text[..text.floor_char_boundary(FOLD_BYTES)];
    let shown = start.match_indices('\n').nth(FOLD_LINES - 1).map_or(start.len(), |(end, _)| end);
    let (shown, rest) = text.split_at(shown);
    html! {
        pre { (shown) }
        @if !rest.is_empty() {
            details.more { summary { (size(rest.len() as u64)) " more" } pre { (rest) } }
        }
    }
}

fn attachments(all: &[Attachment]) -> Markup {
    html! {
        div.pictures {
            @for Attachment { name, content } in all {
                @if let Content::Picture(kind, bytes) = content {
                    figure {
                        // Focus is what enlarges it.
                        img src=(data_url(kind, bytes)) alt=(name) tabindex="0";
                        figcaption { (name) }
                    }
                }
            }
        }
        @for Attachment { name, content } in all {
            @match content {
                Content::Picture(..) => {}
                Content::Text(text) => {
                    details.file {
                        summary { (name) span.aside { (size(text.len() as u64)) } }
                        pre { (printable(text)) }
                    }
                }
                Content::Other(bytes) => {
                    p.file {
                        a href=(data_url("application/octet-stream", bytes)) download=(name) { (name) }
                        span.aside { (size(bytes.len() as u64)) }
                    }
                }
                Content::LeftOut(reason) => { p.file { (name) span.aside { (reason) } } }
            }
        }
    }
}

/// Base 64 has nothing to escape, and looking through it would take longer than making it.
pub(super) fn data_url(kind: &'static str, bytes: &[u8]) -> Markup {
    PreEscaped(format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes)))
}
