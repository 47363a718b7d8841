//! What an app's pages have asked for.
//!
//! A page tells of its own `fetch` and `XMLHttpRequest`, with their exact bodies. Once requests are
//! being paused, the inspector tells of all, and each that we know already is taken for the same.

use std::collections::HashMap;
use std::fmt;
use std::panic::Location;

use http::{HeaderMap, HeaderName, HeaderValue};
use hyper::body::Bytes;
use serde::de::DeserializeOwned;

use crate::engine::interception::Request;
use crate::error::{Error, Result, decode, excerpt};

/// How many bytes of requests are kept.
const KEPT: usize = 64 << 20;
const OVERHEAD: usize = 256;

/// A request that a page has made. [`App::requests`](crate::App::requests) gives them.
#[derive(Clone)]
#[non_exhaustive]
pub struct PageRequest {
    /// Such as `GET`.
    pub method: String,
    /// The whole address, without its fragment, user and password.
    pub url: String,
    /// Those that the page set, and some of the webview's own. Cookies may be missing.
    pub headers: HeaderMap,
    /// Empty for a stream, and for a body of over 1 MiB, or 4 MiB where a route matches. Of a frame,
    /// a worker, a form or a beacon, only a body of text is sure to be kept.
    pub body: Bytes,
    /// That of its response. None until there is one, and if the request has failed.
    pub status: Option<u16>,
    has_lost_its_body: bool,
}

impl PageRequest {
    /// The first value of a header, if there is one and it is UTF-8.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(request: native_e2e::PageRequest) -> Result {
    /// assert_eq!(request.header("accept"), Some("application/json"));
    /// # Ok(()) }
    /// ```
    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// The body, deserialized from JSON.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(request: native_e2e::PageRequest) -> Result {
    /// assert_eq!(request.json::<Value>()?["name"], "Ada");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let (what, at) = (format!("read {}", line(&self.method, &self.url)), Location::caller());
        let value = match self.has_lost_its_body {
            true => Err(Error::misuse("its body was too large to keep, or could not be read", "")),
            false => decode(&String::from_utf8_lossy(&self.body)),
        };
        Ok(value.map_err(|error| error.during(what, at))?)
    }
}

/// Short, so that a failed wait can show many.
impl fmt::Debug for PageRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&line(&self.method, &self.url))?;
        self.status.iter().try_for_each(|status| write!(f, " ({status})"))
    }
}

/// For messages and the journal.
pub(super) fn line(method: &str, url: &str) -> String {
    format!("{method} {}", without_query(url))
}

/// A query may carry a key.
pub(super) fn without_query(url: &str) -> String {
    url.split_once('?').map_or_else(|| excerpt(url), |(start, _)| excerpt(start) + "?…")
}

/// A window's number, and its page's or its inspector's name for the request.
pub(super) type Key = (usize, String);

struct Entry {
    request: Request,
    status: Option<u16>,
    /// Whether the inspector has told of it, and will of its status.
    is_inspected: bool,
}

#[derive(Default)]
pub(super) struct RequestLog {
    /// Emptied for good once it is too large.
    all: Vec<Entry>,
    bytes: usize,
    places: HashMap<Key, usize>,
    /// The page's requests that are under way and that the inspector has not told of.
    unclaimed: Vec<Key>,
    /// Those whose bodies the page is still reading.
    unread: Vec<Key>,
}

impl RequestLog {
    pub(super) fn made_by_page(&mut self, key: Key, request: Request, is_reading_body: bool) {
        self.push(key.clone(), Entry { request, status: None, is_inspected: false });
        self.unread.extend(is_reading_body.then(|| key.clone()));
        self.unclaimed.push(key);
    }

    pub(super) fn body_was_read(&mut self, key: &Key, body: Option<Bytes>) {
        self.unread.retain(|other| other != key);
        if self.has_room_for(body.as_ref().map_or(0, Bytes::len))
            && let Some(entry) = self.entry(key)
        {
            entry.request.body = body;
        }
    }

    pub(super) fn ended_in_page(&mut self, key: &Key, status: Option<u16>) {
        self.unclaimed.retain(|other| other != key);
        self.entry(key).filter(|it| !it.is_inspected).into_iter().for_each(|it| it.status = status);
    }

    /// The window's document has gone, and will tell no more.
    pub(super) fn forget_document(&mut self, window: usize) {
        self.unclaimed.retain(|key| key.0 != window);
        self.unread.retain(|key| key.0 != window);
    }

    pub(super) fn sent(&mut self, key: Key, request: Request, redirected_by: Option<u16>) {
        if redirected_by.is_some() {
            self.answered(&key, redirected_by);
        }
        let is_the_same = |other: &Key| {
            let known = self.places.get(other).map(|&place| &self.all[place].request);
            other.0 == key.0
                && request.is_fetch
                && known.is_some_and(|it| it.url == request.url && it.method == request.method)
        };
        let Some(index) = self.unclaimed.iter().position(is_the_same) else {
            return self.push(key, Entry { request, status: None, is_inspected: true });
        };
        let place = self.places[&self.unclaimed.remove(index)];
        self.places.insert(key, place);
        let entry = &mut self.all[place];
        entry.is_inspected = true;
        // The page's come first, because a form's boundary must be that of the body that we have.
        entry.request.add_missing(request.headers);
    }

    pub(super) fn answered(&mut self, key: &Key, status: Option<u16>) {
        self.entry(key).into_iter().for_each(|entry| entry.status = status);
    }

    pub(super) fn request(&mut self, key: &Key) -> Option<Request> {
        self.entry(key).map(|entry| entry.request.clone())
    }

    /// Whether the page is still reading the body of that request, or with none, of any.
    pub(super) fn is_reading(&self, only: Option<&Key>) -> bool {
        let is_meant = |key| only.is_none_or(|only| self.places.get(only) == self.places.get(key));
        self.unread.iter().any(is_meant)
    }

    pub(super) fn give_up_reading(&mut self) {
        self.unread.clear();
    }

    pub(super) fn urls(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.all.iter().map(|entry| entry.request.url.as_str())
    }

    /// All or nothing: with requests left out, a test that one was never made would pass wrongly.
    pub(super) fn list(&self) -> Result<Vec<PageRequest>, Error> {
        if self.bytes > KEPT {
            let problem = format!("this app's requests are over the limit of {} MiB", KEPT >> 20);
            return Err(Error::misuse(problem, "check the requests earlier, or in a shorter test"));
        }
        let header = |(name, value): &(String, String)| {
            Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
        };
        let public = |Entry { request, status, .. }: &Entry| PageRequest {
            method: request.method.clone(),
            url: request.url.clone(),
            headers: request.headers.iter().filter_map(header).collect(),
            body: request.body.clone().unwrap_or_default(),
            status: status.filter(|&status| status != 0),
            has_lost_its_body: request.body.is_none(),
        };
        Ok(self.all.iter().map(public).collect())
    }

    fn entry(&mut self, key: &Key) -> Option<&mut Entry> {
        self.all.get_mut(*self.places.get(key)?)
    }

    fn push(&mut self, key: Key, entry: Entry) {
        let Request { url, headers, body, .. } = &entry.request;
        let headers: usize = headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        if self.has_room_for(OVERHEAD + url.len() + headers + body.as_ref().map_or(0, Bytes::len)) {
            self.places.insert(key, self.all.len());
            self.all.push(entry);
        }
    }

    fn has_room_for(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > KEPT {
            *self = Self { bytes: self.bytes, ..Self::default() };
        }
        self.bytes <= KEPT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(body: Vec<u8>) -> Request {
        let (method, url) = ("POST".into(), "https://a.test/".into());
        Request { method, url, headers: Vec::new(), body: Some(body.into()), is_fetch: true }
    }

    #[test]
    fn equal_requests_stay_apart_and_past_the_limit_none_is_listed() {
        let (mut log, key) = (RequestLog::default(), |id: &str| (0, id.to_owned()));
        ["a", "b"].into_iter().for_each(|id| log.made_by_page(key(id), post(id.into()), false));
        ["1", "2", "3"].into_iter().for_each(|id| log.sent(key(id), post(id.into()), None));
        log.answered(&key("2"), Some(201));
        let listed = log.list().unwrap().into_iter().map(|it| (it.body[0], it.status));
        assert_eq!(Vec::from_iter(listed), [(b'a', None), (b'b', Some(201)), (b'3', None)]);
        log.sent(key("4"), post(vec![0; KEPT]), None);
        assert!(log.list().unwrap_err().to_string().contains("64 MiB"));
    }
}
