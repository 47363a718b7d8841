//! One state of the lab: waiting for it, auditing it, and keeping its evidence.

use std::panic::Location;
use std::sync::Mutex;
use std::time::Instant;

use serde_json::json;

use super::Lab;
use super::audit::{self, Columns};
use crate::app::screenshot::NO_PICTURE;
use crate::app::window::geometry::WindowRect;
use crate::context::action::Action;
use crate::error::{Error, ErrorKind};
use crate::journal::Event;
use crate::terminal::handle::Place;
use crate::terminal::hook::Hook;
use crate::terminal::screen::{Detail, Drawn, Screen};
use crate::wait::{Deadline, Seen};

/// Of a state's JSON.
const VERSION: u32 = 1;

/// The state in which a page draws nothing and gives no picture, so only its parser is audited.
pub(super) const MINIMIZED: &str = "minimized";

/// On a busy machine the quiet time can pass between two looks, with the page never having run.
const LEAST_LOOKS: usize = 4;

pub(super) struct Capturer<'a> {
    pub lab: &'a Lab,
    pub hook: &'a Hook,
    /// Restarted for each step.
    patience: Deadline,
    /// An empty terminal passes every other audit. It is a finding in a tour, and may be a test's own state.
    pub needs_text: bool,
    at: &'static Location<'static>,
    /// How far back the lab has scrolled, once it has.
    scrolled: Option<usize>,
    findings: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Captured {
    pub screen: Screen,
    pub window: WindowRect,
}

impl Captured {
    pub(super) fn drawn(&self) -> &Drawn {
        drawn(&self.screen)
    }
}

fn drawn(screen: &Screen) -> &Drawn {
    screen.drawn.as_ref().expect("`read` refuses a screen without")
}

/// But for the colours in the DOM, which a blinking cursor changes.
fn looks_the_same(one: &Screen, other: &Screen) -> bool {
    let plain = |screen: &Screen| {
        let mut screen = screen.clone();
        let runs = screen.drawn.iter_mut().flat_map(|drawn| &mut drawn.runs).flatten();
        runs.for_each(|run| run.color.clear());
        screen
    };
    plain(one) == plain(other)
}

/// A screen, and for how long it has been so.
struct Steady {
    screen: Screen,
    since: Instant,
    looks: usize,
}

impl<'a> Capturer<'a> {
    pub(super) fn new(
        lab: &'a Lab,
        at: &'static Location<'static>,
        patience: Deadline,
    ) -> Result<Self, Error> {
        let Place::Page(hook) = &lab.terminal.place else {
            return Err(Error::misuse(
                "a PTY draws nothing",
                "the lab is for a terminal in a page",
            ));
        };
        Ok(Self {
            lab,
            hook,
            patience,
            needs_text: false,
            at,
            scrolled: None,
            findings: Vec::new(),
        })
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        match self.findings.is_empty() {
            true => Ok(()),
            false => Err(ErrorKind::AuditFailed { findings: self.findings }.into()),
        }
    }

    pub(super) async fn perform<T: Send + 'static>(&self, action: Action<T>) -> Result<T, Error> {
        action.within(self.at).await
    }

    pub(super) async fn scroll(&mut self, rows: usize) -> Result<(), Error> {
        self.scrolled = Some(rows);
        self.hook.scroll(rows, self.limit()).await
    }

    /// For a step that waits for no condition. A short patience must not fail those.
    pub(super) fn limit(&self) -> Deadline {
        let usual = self.hook.window.context.settings.limits.action_timeout.0;
        Deadline::after(self.patience.allowed().max(usual))
    }

    async fn read(&self, deadline: Deadline) -> Result<Screen, Error> {
        let screen = self.lab.terminal.until(Detail::Drawn, deadline, Seen::Ready).await?;
        let no_view =
            || Error::misuse("the terminal's adapter has no `view`, which the lab needs", "");
        screen.drawn.is_some().then_some(screen).ok_or_else(no_view)
    }

    fn audit(&self, screen: &Screen, columns: Columns, is_shown: bool) -> Vec<String> {
        let mut findings =
            self.lab.numbered.as_ref().map(|it| it.audit(screen.text())).unwrap_or_default();
        if is_shown {
            let drawn = drawn(screen);
            if self.needs_text && audit::in_view(screen, drawn).all(String::is_empty) {
                findings.push("the terminal is blank".into());
            }
            findings.extend(columns.audit(screen, drawn));
            findings.extend(audit::metrics(screen, drawn));
            findings.extend(audit::rows(screen, drawn));
            let wanted = self.scrolled.map(|rows| rows.min(screen.scrollback.len()));
            findings.extend(wanted.filter(|rows| *rows != drawn.scrolled).map(|rows| {
                format!("the view is {} rows back, and was scrolled to {rows}", drawn.scrolled)
            }));
        }
        findings
    }

    /// `began` is when the change that led to this state did.
    pub(super) async fn capture(
        &mut self,
        state: &str,
        began: Instant,
        columns: Columns,
    ) -> Result<Captured, Error> {
        let (window, is_shown, changed) = (&self.hook.window, state != MINIMIZED, Instant::now());
        let first =
            Steady { screen: self.read(self.limit()).await?, since: Instant::now(), looks: 1 };
        let (steady, patience) = (Mutex::new(first), self.patience.restarted());
        // An app may fit its terminal some time after a resize, so a finding counts only at the end.
        let look = || async {
            let screen = self.read(self.limit()).await?;
            let is_late = patience.remaining().is_zero();
            let (is_stable, is_new) = {
                let mut steady = steady.lock().unwrap();
                if !looks_the_same(&steady.screen, &screen) {
                    *steady = Steady { screen: screen.clone(), since: Instant::now(), looks: 0 };
                }
                steady.looks += 1;
                (
                    steady.looks >= LEAST_LOOKS && steady.since.elapsed() >= self.lab.quiet,
                    steady.looks == 1,
                )
            };
            let mut findings = self.audit(&screen, columns, is_shown);
            if is_late && is_new {
                findings.insert(0, "the rows never settle".into());
            } else if !is_stable || !(is_late || findings.is_empty()) {
                return Ok(Seen::Waiting(String::new()));
            }
            let (areas, stable) = (audit::inked(&screen, drawn(&screen)), Instant::now());
            let mut png = None;
            if is_shown {
                let needs_ink = !areas.is_empty();
                let (taken, has_ink) =
                    self.limit().limit(NO_PICTURE, window.shows_ink(areas)).await?;
                png = Some(taken);
                if needs_ink && !has_ink {
                    findings.push("the picture is blank where the rows have text".into());
                }
            }
            Ok(match is_late || findings.is_empty() {
                true => Seen::Ready((screen, findings, png, stable)),
                false => Seen::Waiting(String::new()),
            })
        };
        // It ends by itself: once it is late, each look finds the rows either changed or nearer to stable.
        let (screen, findings, png, stable) =
            Deadline::after(std::time::Duration::MAX).poll(look).await?;
        let picture_time = stable.elapsed();

        let journal = &window.context.sandbox.journal;
        let picture = match png {
            Some(_) if self.lab.masks => {
                Some(self.perform(window.public_screenshot(state, &[])).await?.path().to_owned())
            }
            png => png.map(|png| journal.attach(&format!("{state}.png"), &png)).transpose()?,
        };
        let rect = self.perform(window.rect()).await?;
        let evidence = json!({
            "version": VERSION,
            "state": state,
            "findings": findings,
            "window": { "x": rect.x, "y": rect.y, "width": rect.width, "height": rect.height },
            "timings": {
                "action_ms": (changed - began).as_millis(),
                "stable_ms": (stable - changed).as_millis(),
                "picture_ms": picture_time.as_millis(),
            },
            "screen": screen,
        });
        journal.attach(&format!("{state}.json"), format!("{evidence:#}").as_bytes())?;
        journal.record(Event::Frame {
            state: state.into(),
            file: picture.and_then(|path| Some(path.file_name()?.display().to_string())),
            facts: format!(
                "{} × {} cells in {} × {}",
                screen.cols,
                screen.rows.len(),
                rect.width,
                rect.height
            ),
            findings: findings.clone(),
        });
        self.findings.extend(findings.iter().map(|finding| format!("{state}: {finding}")));
        Ok(Captured { screen, window: rect })
    }
}
