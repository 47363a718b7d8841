//! The rendering lab's contact sheet, and the run's table of terminal timings.

use maud::{Markup, html};

use super::timeline::data_url;
use crate::error::printable;
use crate::report::model::Test;
use crate::report::text::size;
use crate::report::trace::{Attachment, Content, Frame};

pub(super) fn sheet(frames: &[Frame]) -> Markup {
    html! {
        @if !frames.is_empty() {
            h2 { "Contact sheet" }
            div.sheet {
                @for Frame { picture: Attachment { name, content }, facts, findings } in frames {
                    figure data-tone=[(!findings.is_empty()).then_some("bad")] {
                        @match content {
                            Content::Picture(kind, bytes) => { img src=(data_url(kind, bytes)) alt=(name) tabindex="0"; }
                            Content::LeftOut(reason) => { p.remark { (reason) } }
                            _ => {}
                        }
                        figcaption {
                            b { (name) } " " (facts)
                            @for finding in findings { p { (printable(finding)) } }
                        }
                    }
                }
            }
        }
    }
}

/// The style sheet gathers these at the page's end, under [`timings_head`].
pub(super) fn timings(test: &Test) -> Markup {
    html! {
        @for it in &test.terminals {
            div.timing {
                span.name { (test.name) }
                span { (it.core) " in " (it.browser) }
                span { (it.source) }
                span { (size(it.bytes)) }
                @for samples in [it.write, it.receive_to_frame, it.round_trip_to_frame] {
                    span { (samples.to_string()) }
                }
            }
        }
    }
}

/// It shows only in a page that has timings.
pub(super) fn timings_head() -> Markup {
    let columns =
        ["Test", "Terminal", "Source", "Bytes", "Write", "Receive to frame", "Round trip to frame"];
    html! {
        section.timings {
            h2 { "Terminal timings " span.aside { "median / 95th percentile, in milliseconds" } }
            div { @for column in columns { span { (column) } } }
        }
    }
}
