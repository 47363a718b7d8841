//! The provider matrix, and the turns behind it.

use maud::{Markup, html};

use crate::error::printable;
use crate::provider::turn_log::{State, Turn};
use crate::report::matrix::{Cell, Status, heading};
use crate::report::model::Report;

pub(super) fn matrix(report: &Report) -> Markup {
    let strays = report.stray_opt_ins();
    // Most runs spend nothing, and their failures come first.
    let was_tried = report.matrix.0.iter().any(|cell| cell.real && cell.status != Status::NotRun);
    html! {
        @if !strays.is_empty() { ul.warnings { @for stray in strays { li { (stray) } } } }
        details.shard open[was_tried] {
            summary { "Providers, " (report.standing().1) }
            (table(report))
        }
    }
}

fn table(report: &Report) -> Markup {
    html! {
        table.matrix {
            tr { th { "Case" } @for column in report.matrix.columns() { th { (heading(column)) } } }
            @for (label, cells) in report.matrix.rows() {
                tr { th { (label) } @for it in cells { td { @if let Some(it) = it { (cell(it)) } } } }
            }
        }
    }
}

fn cell(cell: &Cell) -> Markup {
    let badge = html! { span.status data-status=(cell.status.word()) { (cell.status.word()) } };
    html! {
        @if cell.reason.is_none() && cell.turns.is_empty() {
            (badge)
        } @else {
            details {
                summary { (badge) }
                @if let Some(reason) = &cell.reason { pre { (printable(reason)) } }
                @if let Some(units) = cell.home_length {
                    dl.facts { dt { "Home" } dd { (units) " UTF-16 units" } }
                }
                @for it in &cell.turns { (turn(it)) }
            }
        }
    }
}

fn turn(turn: &Turn) -> Markup {
    let state = match turn.state {
        State::Proven => "proven",
        State::Failed => "failed",
        State::Sent | State::Unanswered => "uncertain",
    };
    let cwd = turn.cwd.as_ref().map(|cwd| format!("{}, {} UTF-16 units", cwd.path, cwd.units));
    let facts = [
        ("Request", Some(&turn.request)),
        ("Session", turn.session.as_ref()),
        ("Model", turn.model.as_ref()),
        ("Working in", cwd.as_ref()),
        ("Reply", turn.reply.as_ref()),
    ];
    html! {
        dl.facts {
            dt { "Turn " (turn.number) } dd { (state) ", begun " (turn.began) }
            @for (label, text) in facts {
                @if let Some(text) = text { dt { (label) } dd { pre { (printable(text)) } } }
            }
        }
    }
}
