//! Decides, shot by shot, whether the page looks like its stored picture.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use png::Compression;

use super::pixels::Pixels;
use super::shot::Shot;
use crate::context::references;
use crate::error::{Error, ErrorKind};
use crate::journal::Journal;
use crate::wait::Seen;

/// How long a picture must stay the same to be stored.
const STEADY: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    pub share: f64,
    pub threshold: u8,
}

impl Tolerance {
    /// `None` if there is none that counts.
    fn difference(self, expected: &Pixels, actual: &Pixels) -> Option<String> {
        let size = |it: &Pixels| format!("{} by {}", it.width, it.height);
        if size(expected) != size(actual) {
            return Some(format!("the picture is {}, not {}", size(actual), size(expected)));
        }
        let mut count = 0_usize;
        expected.differences(actual, self.threshold, |_, _| count += 1);
        let all = actual.width * actual.height;
        let share = count as f64 / all as f64;
        let allowed = match self.share {
            0.0 => "none".into(),
            share => format!("{:.2}%", share * 100.0),
        };
        (share > self.share).then(|| {
            format!("{count} of {all} pixels differ ({:.2}%), and {allowed} may", share * 100.0)
        })
    }
}

/// The latest shot that did not match.
struct Miss {
    shot: Shot,
    actual: Pixels,
    /// From the stored picture, if there is one.
    difference: Option<String>,
}

pub(super) struct Judge {
    pub name: String,
    pub path: PathBuf,
    pub tolerance: Tolerance,
    pub replace: bool,
    /// The switch that sets `replace`.
    pub variable: String,
    pub stored: Option<Vec<u8>>,
    pub progress: Progress,
}

#[derive(Default)]
pub(super) struct Progress {
    /// The stored picture, decoded on first need.
    expected: Option<Pixels>,
    matched: bool,
    miss: Option<Miss>,
    /// While replacing: how the page has looked, and since when.
    steady: Option<(Pixels, Instant)>,
}

impl Judge {
    /// Ready once there is nothing more to wait for.
    pub(super) fn look(&mut self, shot: Seen<Shot>, at: Instant) -> Result<Seen<()>, Error> {
        let shot = match shot {
            Seen::Ready(shot) => shot,
            Seen::Waiting(seen) => {
                (self.progress.miss, self.progress.steady) = (None, None);
                return Ok(Seen::Waiting(seen));
            }
        };
        // The same page gives the same file, so a pass seldom needs any decoding.
        self.progress.matched = self.stored.is_some() && shot.as_given() == self.stored.as_deref();
        if !self.progress.matched && self.progress.miss.as_ref().is_none_or(|it| it.shot != shot) {
            self.compare(shot, at)?;
        }
        let is_steady =
            self.progress.steady.as_ref().is_some_and(|(_, since)| at >= *since + STEADY);
        Ok(match self.progress.matched || is_steady || (self.stored.is_none() && !self.replace) {
            true => Seen::Ready(()),
            false => Seen::Waiting("the picture keeps changing; mask what moves".into()),
        })
    }

    fn compare(&mut self, shot: Shot, at: Instant) -> Result<(), Error> {
        let Progress { expected, matched, miss, steady } = &mut self.progress;
        if let Some(stored) = self.stored.as_ref().filter(|_| expected.is_none()) {
            match Pixels::decode(stored) {
                Ok(pixels) => *expected = Some(pixels),
                Err(_) if self.replace => self.stored = None,
                Err(why) => {
                    let problem = format!("{} is not a usable PNG: {why}", self.path.display());
                    let fix =
                        format!("restore it, or replace it by running with {}=1", self.variable);
                    return Err(Error::misuse(problem, fix));
                }
            }
        }
        let actual = shot.pixels()?;
        let differs_from = |other: &Pixels| self.tolerance.difference(other, &actual);
        let difference = expected.as_ref().and_then(differs_from);
        *matched = expected.is_some() && difference.is_none();
        if self.replace && steady.as_ref().is_none_or(|(before, _)| differs_from(before).is_some())
        {
            *steady = Some((actual.clone(), at));
        }
        *miss = Some(Miss { shot, actual, difference });
        Ok(())
    }

    /// `waited` is how the looking ended. Keeps the pictures that explain anything but a match.
    pub(super) fn conclude(
        &self,
        waited: Result<(), Error>,
        journal: &Journal,
    ) -> Result<(), Error> {
        let Progress { expected, matched, miss, .. } = &self.progress;
        let timed_out = |error: &Error| matches!(error.kind(), ErrorKind::Timeout { .. });
        let miss = match (waited, miss) {
            (Err(error), _) if !timed_out(&error) => return Err(error),
            // Time may have run out while the last shot was being compared.
            _ if *matched => return Ok(()),
            (Err(error), _) if self.replace => return Err(error),
            (_, Some(miss)) => miss,
            (waited, None) => return waited,
        };

        let keep = |what, png: &[u8]| journal.attach(&format!("{}.{what}.png", self.name), png);
        let effort = if self.replace { Compression::Balanced } else { Compression::Fastest };
        let actual = miss.shot.as_given().map_or_else(|| miss.actual.encode(effort), Vec::from);
        let diff = expected.as_ref().map(|it| it.diff(&miss.actual, self.tolerance.threshold));
        let diff = diff.map(|diff| diff.encode(Compression::Fastest));
        // In a row, with all the slow work done, so that no other entry comes between them.
        self.stored.as_deref().map(|stored| keep("expected", stored)).transpose()?;
        keep("actual", &actual)?;
        diff.map(|diff| keep("diff", &diff)).transpose()?;

        if self.replace {
            return references::write(&self.path, &actual, journal);
        }
        let reference = self.path.clone();
        let fix =
            format!("if the picture in the report is right, store it with {}=1", self.variable);
        Err(match miss.difference.clone() {
            Some(difference) => ErrorKind::ScreenshotDiffers { reference, difference, fix }.into(),
            None => ErrorKind::ScreenshotMissing { reference, fix }.into(),
        })
    }
}
