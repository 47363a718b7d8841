//! Tauri events: hearing the app's, and sending our own.

use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, Weak};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::ipc::{accept, to_json};
use crate::app::monitor::PageMonitor;
use crate::app::window::Window;
use crate::context::action::Action;
use crate::error::{Error, decode, excerpt};
use crate::wait::Seen;

/// How many bytes of payloads may wait to be read.
const MOST_UNREAD: usize = 64 << 20;

/// Payloads, as JSON text.
#[derive(Default)]
struct Queue {
    unread: VecDeque<String>,
    /// Stays over the limit once it is, since events have been lost.
    bytes: usize,
    read: usize,
}

impl Queue {
    fn push(&mut self, json: &str) {
        self.bytes = self.bytes.saturating_add(size_of::<String>() + json.len());
        match self.bytes > MOST_UNREAD {
            true => self.unread = VecDeque::new(),
            false => self.unread.push_back(json.to_owned()),
        }
    }

    fn pop(&mut self) -> Result<Option<String>, Error> {
        if self.bytes > MOST_UNREAD {
            let problem = format!("over {} MiB of events went unread", MOST_UNREAD >> 20);
            return Err(Error::misuse(problem, "read them as they come, or listen later"));
        }
        Ok(self.unread.pop_front().inspect(|json| {
            self.bytes -= size_of::<String>() + json.len();
            self.read += 1;
        }))
    }
}

/// Payloads on their way to the test. They go back if it drops the call, as `select!` does.
struct Taken {
    from: Arc<Mutex<Queue>>,
    payloads: Mutex<Vec<String>>,
}

impl Taken {
    fn one(&self) -> Result<Option<String>, Error> {
        let json = self.from.lock().unwrap().pop()?;
        self.payloads.lock().unwrap().extend(json.clone());
        Ok(json)
    }

    fn received(&self) {
        self.payloads.lock().unwrap().clear();
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        let mut queue = self.from.lock().unwrap();
        for json in self.payloads.get_mut().unwrap().drain(..).rev() {
            queue.bytes = queue.bytes.saturating_add(size_of::<String>() + json.len());
            queue.read -= 1;
            queue.unread.push_front(json);
        }
    }
}

#[derive(Default)]
struct Listener {
    /// Tauri's number for it. One serves all the queues.
    id: Option<u64>,
    queues: Vec<Weak<Mutex<Queue>>>,
}

/// One window's, by the event's name.
#[derive(Default)]
pub(in crate::app) struct Listeners(BTreeMap<String, Listener>);

impl Listeners {
    pub(in crate::app) fn deliver(&mut self, event: &str, json: &str) {
        if let Some(Listener { queues, .. }) = self.0.get_mut(event) {
            queues.retain(|queue| {
                queue.upgrade().map(|queue| queue.lock().unwrap().push(json)).is_some()
            });
        }
    }

    pub(in crate::app) fn for_page(&self) -> Vec<Value> {
        self.0.iter().filter_map(|(event, listener)| Some(json!([event, listener.id?]))).collect()
    }
}

/// The payloads of one event, in the order in which they were emitted. [`Window::listen`] makes one.
pub struct Events<T> {
    window: Window,
    monitor: Arc<PageMonitor>,
    name: String,
    queue: Arc<Mutex<Queue>>,
    payload: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned + Send + 'static> Events<T> {
    /// Takes the oldest payload that has not been read, and waits for one if there is none.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, Events};
    /// # async fn example(progress: Events<u32>) -> Result {
    /// while progress.next().await? < 100 {}
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn next(&self) -> Action<T> {
        self.next_matching(|_| true)
    }

    /// Takes payloads until `is_wanted` accepts one, and gives that. Those before it are dropped.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(progress: native_e2e::Events<u32>) -> Result {
    /// let done = progress.next_matching(|percent| *percent == 100).await?;
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn next_matching(
        &self,
        is_wanted: impl Fn(&T) -> bool + Send + Sync + 'static,
    ) -> Action<T> {
        let (session, monitor) = (self.window.page.session.clone(), self.monitor.clone());
        let [taken, receipt] = self.taken();
        let what = format!("wait for the event {:?}", self.name);
        let next = self.window.context.action(what, move |deadline| async move {
            let look = || {
                while let Some(json) = taken.one()? {
                    if let Some(payload) = Some(decode(&json)?).filter(&is_wanted) {
                        return Ok(Seen::Ready(payload));
                    }
                }
                let read = taken.from.lock().unwrap().read;
                Ok(Seen::Waiting(match taken.payloads.lock().unwrap().last() {
                    Some(last) => format!("{read} so far, and the last was {}", excerpt(last)),
                    None => format!("{read} so far, and all were read"),
                }))
            };
            // An app's last events can be read after it has exited.
            if session.app.status().is_some() {
                monitor.catch_up(&session, deadline).await?;
            }
            if let Seen::Ready(payload) = look()? {
                return Ok(payload);
            }
            session.health.guard(deadline.poll(|| async { look() })).await
        });
        next.on_receipt(move || receipt.received())
    }

    /// Takes all the payloads that have reached the page and have not been read. It waits for no more.
    ///
    /// ```no_run
    /// # use native_e2e::{prelude::*, Events};
    /// # async fn example(progress: Events<u32>) -> Result {
    /// assert_eq!(progress.drain().await?, [25, 50, 100]);
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn drain(&self) -> Action<Vec<T>> {
        let (session, monitor) = (self.window.page.session.clone(), self.monitor.clone());
        let [taken, receipt] = self.taken();
        let what = format!("take the events {:?}", self.name);
        let all = self.window.context.action(what, move |deadline| async move {
            monitor.catch_up(&session, deadline).await?;
            std::iter::from_fn(|| taken.one().transpose()).map(|json| decode(&json?)).collect()
        });
        all.on_receipt(move || receipt.received())
    }

    fn taken(&self) -> [Arc<Taken>; 2] {
        let taken = Arc::new(Taken { from: self.queue.clone(), payloads: Mutex::default() });
        [taken.clone(), taken]
    }
}

impl<T> std::fmt::Debug for Events<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Events").field(&self.name).finish()
    }
}

impl Window {
    /// Listens for a Tauri event as the page would, and returns once the backend has the listener.
    /// Every event after that is kept until it is read, through reloads too.
    ///
    /// The window needs the permission `core:event:allow-listen`, which `core:default` includes.
    ///
    /// Like the page's global `listen`, this also hears events that are aimed at another window.
    /// Once more than 64 MiB of events are unread, [`Events::next`] and [`Events::drain`] fail.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// let saved = app.listen::<String>("file-saved").await?;
    /// app.role("button", "Save").click().await?;
    /// assert_eq!(saved.next().await?, "notes.txt");
    /// # Ok(()) }
    /// ```
    #[track_caller]
    pub fn listen<T: DeserializeOwned + Send + 'static>(&self, event: &str) -> Action<Events<T>> {
        let (window, name) = (self.clone(), event.to_owned());
        self.context.action(format!("listen for {event:?}"), move |deadline| async move {
            let session = &window.page.session;
            let monitor = window.monitor(deadline).await?;
            // Two listeners of ours for one event would each report it.
            let arming = monitor.arming.lock().await;
            if monitor.record().listeners.0.entry(name.clone()).or_default().id.is_none() {
                let command = "plugin:event|listen";
                let id =
                    accept(window.ask_backend("listen", command, json!(name), deadline).await?)?;
                monitor.record().listeners.0.entry(name.clone()).or_default().id = Some(id);
            }
            // Its reply also comes after any earlier event, which this queue must not get.
            session.health.guard(monitor.install(deadline)).await?;
            drop(arming);
            let queue = Arc::default();
            let weak = Arc::downgrade(&queue);
            monitor.record().listeners.0.entry(name.clone()).or_default().queues.push(weak);
            Ok(Events { window, monitor, name, queue, payload: PhantomData })
        })
    }

    /// Emits a Tauri event as the page would, to the backend and to every window.
    ///
    /// The window needs the permission `core:event:allow-emit`, which `core:default` includes.
    ///
    /// ```no_run
    /// # use native_e2e::prelude::*;
    /// # async fn example(app: App) -> Result {
    /// app.emit("download-progress", json!({ "percent": 50 })).await?;
    /// app.test_id("progress").expect_text("50%").await
    /// # }
    /// ```
    #[track_caller]
    pub fn emit(&self, event: &str, payload: impl Serialize) -> Action<()> {
        let window = self.clone();
        let args = to_json(payload).map(|payload| json!({ "event": event, "payload": payload }));
        self.context.action(format!("emit {event:?}"), move |deadline| async move {
            accept(window.ask_backend("invoke", "plugin:event|emit", args?, deadline).await?)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_that_are_read_never_add_up_and_a_loss_is_never_hidden() {
        let (mut queue, large) = (Queue::default(), "1".repeat(MOST_UNREAD / 2));
        for _ in 0..3 {
            queue.push(&large);
            assert!(queue.pop().unwrap().is_some());
        }
        [&large, &large, "1"].into_iter().for_each(|json| queue.push(json));
        assert!(queue.unread.is_empty());
        assert!(queue.pop().unwrap_err().to_string().contains("64 MiB"));
    }

    #[test]
    fn what_the_test_never_received_goes_back_in_order() {
        let queue = Arc::<Mutex<Queue>>::default();
        ["1", "2", "3", "4"].into_iter().for_each(|json| queue.lock().unwrap().push(json));
        let taken = Taken { from: queue.clone(), payloads: Mutex::default() };
        taken.one().unwrap();
        taken.received();
        assert_eq!([taken.one().unwrap().unwrap(), taken.one().unwrap().unwrap()], ["2", "3"]);
        drop(taken);
        assert_eq!(queue.lock().unwrap().unread, ["2", "3", "4"]);
    }
}
