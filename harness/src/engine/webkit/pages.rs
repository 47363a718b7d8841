//! The pages of one app, each with an inspector from the moment that WebKit lists it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use tokio::sync::Notify;

use super::inspector::Inspector;
use crate::process::port::OwnedPort;
use crate::protocol::http;

/// Called once for each window. It races the page's first script, so it must not wait.
pub(crate) type OnPage = Box<dyn Fn(Inspector) + Send + Sync>;

pub(crate) struct Pages {
    port: OwnedPort,
    on_page: OnPage,
    /// By WebKit's numbers for the app's connection and for the page.
    open: Mutex<BTreeMap<(u64, u64), Inspector>>,
    /// All that there have been, in the order in which `on_page` got them.
    all: Mutex<Vec<Inspector>>,
    added: Notify,
}

impl Pages {
    pub(crate) fn new(port: OwnedPort, on_page: OnPage) -> Self {
        Self { port, on_page, open: Mutex::default(), all: Mutex::default(), added: Notify::new() }
    }

    pub(crate) fn are_listed(&self) -> bool {
        !self.open.lock().unwrap().is_empty()
    }

    /// Those that still serve a window, by their place in the order in which they came.
    pub(crate) fn working(&self) -> BTreeMap<usize, Inspector> {
        let all = self.all.lock().unwrap();
        all.iter().cloned().enumerate().filter(|(_, it)| it.is_working()).collect()
    }

    /// Whether what [`OnPage`] sent will reach each page before anything that the app sends it now.
    pub(crate) fn are_set_up(&self) -> bool {
        self.open.lock().unwrap().values().all(Inspector::is_set_up)
    }

    /// Returns once a page has been added since it last did.
    pub(crate) async fn one_more(&self) {
        self.added.notified().await;
    }

    /// Inspects the pages on the server's own list, and says whether there are any. That list
    /// stands still once a driver has attached; from then on the [relay](super::relay) tells.
    pub(crate) async fn read_list(&self) -> std::io::Result<bool> {
        let pages = listed(&http::get(self.port, "/").await?);
        pages.iter().for_each(|&page| self.inspect(page));
        Ok(!pages.is_empty())
    }

    /// These are now all the pages of that connection.
    pub(super) fn update(&self, connection: u64, pages: &[u64]) {
        pages.iter().for_each(|&page| self.inspect((connection, page)));
        let mut open = self.open.lock().unwrap();
        let is_gone =
            |&(of, page): &(u64, u64), _: &mut _| of == connection && !pages.contains(&page);
        open.extract_if(.., is_gone).for_each(|(_, inspector)| inspector.close());
    }

    /// Numbers are never guessed: opening the automation's own hangs the driver.
    fn inspect(&self, (connection, page): (u64, u64)) {
        self.open.lock().unwrap().entry((connection, page)).or_insert_with(|| {
            let inspector =
                Inspector::open(self.port, format!("/socket/{connection}/{page}/WebPage"));
            (self.on_page)(inspector.clone());
            self.all.lock().unwrap().push(inspector.clone());
            self.added.notify_one();
            inspector
        });
    }
}

fn listed(html: &str) -> Vec<(u64, u64)> {
    let numbers = |rest: &str| {
        let (connection, rest) = rest.split_once('/')?;
        let (page, rest) = rest.split_once('/')?;
        rest.starts_with("WebPage'").then_some((connection.parse().ok()?, page.parse().ok()?))
    };
    html.split("+ '/socket/").skip(1).filter_map(numbers).collect()
}
