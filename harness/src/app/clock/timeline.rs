//! What a launch's clock shows, from which every document sets its own.

use std::sync::Mutex;
use std::time::{Duration, UNIX_EPOCH};

use serde::Serialize;

use crate::error::{Error, excerpt};

/// The end of the year 9999, in milliseconds since 1970.
const LATEST: i64 = 253_402_300_799_999;

/// `ClockState`, in `page/clock.js`.
#[derive(Clone, Copy, Debug, Serialize)]
pub(in crate::app) struct State {
    revision: u64,
    changed_at: i64,
    time: i64,
    pub is_running: bool,
    /// The date that pages show in place of `time`.
    fixed: Option<i64>,
    change: Change,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    Set,
    Stop,
    Advance(i64),
    Jump(i64),
}

#[derive(Debug)]
pub(in crate::app) struct Timeline {
    state: Mutex<State>,
    /// Held until the pages have caught up with a change.
    pub changing: tokio::sync::Mutex<()>,
}

fn real_now() -> i64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}

impl Timeline {
    pub(in crate::app) fn starting_at(time: i64) -> Self {
        let (changed_at, change) = (real_now(), Change::Set);
        let state = State { revision: 0, changed_at, time, is_running: true, fixed: None, change };
        Self { state: Mutex::new(state), changing: Default::default() }
    }

    pub(in crate::app) fn state(&self) -> State {
        *self.state.lock().unwrap()
    }

    /// `edit` gets the state as of now.
    fn change(&self, change: Change, edit: impl FnOnce(&mut State)) {
        let (state, now) = (&mut *self.state.lock().unwrap(), real_now());
        if state.is_running {
            state.time += now - state.changed_at;
        }
        (state.revision, state.changed_at, state.change) = (state.revision + 1, now, change);
        edit(state);
    }

    pub(in crate::app) fn set(&self, time: i64) {
        self.change(Change::Set, |state| (state.time, state.fixed) = (time, None));
    }

    pub(super) fn set_fixed(&self, time: i64) {
        self.change(Change::Set, |state| (state.time, state.fixed) = (time, Some(time)));
    }

    /// Brings the pages, which have each stopped at a moment of their own, to one time.
    pub(super) fn align(&self, time: i64) {
        self.change(Change::Set, |state| state.time = time);
    }

    pub(super) fn stop(&self) {
        self.change(Change::Stop, |state| state.is_running = false);
    }

    pub(super) fn resume(&self) {
        self.change(Change::Set, |state| state.is_running = true);
    }

    pub(super) fn advance(&self, by: Duration) -> Result<(), Error> {
        self.pass(by, Change::Advance)
    }

    pub(super) fn jump(&self, by: Duration) -> Result<(), Error> {
        self.pass(by, Change::Jump)
    }

    fn pass(&self, by: Duration, how: fn(i64) -> Change) -> Result<(), Error> {
        let millis = i64::try_from(by.as_nanos().div_ceil(1_000_000)).ok();
        let millis = millis.filter(|millis| *millis <= LATEST - self.state().time);
        let millis =
            millis.ok_or_else(|| Error::misuse("the clock ends with the year 9999", ""))?;
        self.change(how(millis), |state| state.time += millis);
        Ok(())
    }
}

/// RFC 3339 or `now`, as milliseconds since 1970.
pub(in crate::app) fn parse(text: &str) -> Result<i64, Error> {
    if text == "now" {
        return Ok(real_now());
    }
    with_its_offset(text).ok_or_else(|| {
        Error::misuse(
            format_args!("{:?} is not a time from 1970 to 9999", excerpt(text)),
            "write it like 2031-12-24T18:00:00Z or 2031-12-24T19:00:00+01:00, or write `now`",
        )
    })
}

fn with_its_offset(text: &str) -> Option<i64> {
    let (local, minutes) = match text.strip_suffix('Z') {
        Some(local) => (local, 0),
        None => {
            let (local, offset) = text.split_at_checked(text.len().checked_sub(6)?)?;
            let &[sign @ (b'+' | b'-'), h, hh, b':', m, mm] = offset.as_bytes() else {
                return None;
            };
            let number = |tens: u8, ones: u8, limit| {
                let digit = |byte| char::from(byte).to_digit(10);
                Some(i64::from(digit(tens)? * 10 + digit(ones)?)).filter(|it| *it < limit)
            };
            let minutes = number(h, hh, 24)? * 60 + number(m, mm, 60)?;
            (local, if sign == b'+' { minutes } else { -minutes })
        }
    };
    // humantime passes over what follows the seconds.
    let fraction = local.get(19..)?;
    let digits = fraction.strip_prefix('.').filter(|it| (1..=9).contains(&it.len()));
    if !fraction.is_empty() && !digits?.bytes().all(|it| it.is_ascii_digit()) {
        return None;
    }
    let as_utc = humantime::parse_rfc3339(&format!("{local}Z")).ok()?;
    Some(as_utc.duration_since(UNIX_EPOCH).ok()?.as_millis() as i64 - minutes * 60_000)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_time_needs_its_seconds_and_its_zone() {
        assert_eq!(parse("1970-01-01T01:00:01.5+01:00").unwrap(), 1500);
        assert_eq!(parse("9999-12-31T23:59:59.999Z").unwrap(), LATEST);
        let wrong = "2031-12-24 2031-12-24T18:00Z 2031-12-24T18:00:00 2031-02-30T18:00:00Z \
                     1969-12-31T23:59:59Z 2031-12-24T18:00:00+24:00 2031-12-24T18:00:00+01:00Z";
        for text in wrong.split(' ') {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_time_reads_back_in_any_zone(local in 0..LATEST, minutes in -1439..1440_i64) {
            let time = UNIX_EPOCH + Duration::from_millis(local as u64);
            let sign = if minutes < 0 { '-' } else { '+' };
            let offset = format!("{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60);
            let text = humantime::format_rfc3339_millis(time).to_string().replace('Z', &offset);
            prop_assert_eq!(parse(&text).unwrap(), local - minutes * 60_000);
        }

        #[test]
        fn any_other_ending_is_refused(ending in "[^Z0-9]{0,8}") {
            let text = format!("2031-12-24T18:00:00{ending}");
            prop_assert!(parse(&text).is_err());
        }
    }
}
