//! Pages that a test writes itself, for an app on any engine to show.

use std::sync::{Arc, Mutex};

use native_e2e::axum::response::Html;
use native_e2e::axum::{Router, extract::Path, routing::get};
use native_e2e::prelude::*;
use native_e2e::{HttpServer, Launch, Locator};

pub struct Pages {
    pub app: App,
    pub engine: &'static str,
    server: HttpServer,
    served: Arc<Mutex<Vec<String>>>,
}

impl Pages {
    pub async fn open(t: &Test, engine: &'static str) -> Result<Self> {
        Self::of(t, engine, crate::launcher(t, engine).await?).await
    }

    pub async fn of(t: &Test, engine: &'static str, launch: Launch) -> Result<Self> {
        let served = Arc::<Mutex<Vec<String>>>::default();
        let all = served.clone();
        let page = async move |Path(number): Path<usize>| Html(all.lock().unwrap()[number].clone());
        let routes = Router::new().route("/stalled", get(std::future::pending::<()>));
        let server = t.http(routes.route("/pages/{number}", get(page))).await?;
        let pages = Self { app: launch.launch().await?, engine, server, served };
        pages.enter().await?;
        Ok(pages)
    }

    /// Leaves the first page, whose policy forbids `eval` on one engine. Ours have none.
    pub async fn enter(&self) -> Result {
        let (url, loaded) = self.add("");
        self.app.label("Name").fill(&url).await?;
        self.app.role("button", "Visit").click().await?;
        loaded.expect_count(1).await
    }

    /// The address of a page with this body.
    pub fn url(&self, body: &str) -> String {
        self.add(body).0
    }

    /// Goes to a page with this body, and waits until that has loaded.
    pub async fn show(&self, body: &str) -> Result<&App> {
        let (url, loaded) = self.add(body);
        // The page may go before its answer does.
        let asked = self.app.eval::<()>(&format!("location.replace({url:?})")).await;
        loaded.expect_count(1).await.map_err(|error| asked.err().unwrap_or(error))?;
        Ok(&self.app)
    }

    fn add(&self, body: &str) -> (String, Locator) {
        let mut served = self.served.lock().unwrap();
        let number = served.len();
        let mark = format!(
            "const root = document.documentElement; addEventListener('load', () => root.dataset.page = {number})"
        );
        served.push(format!(
            "<!doctype html><meta charset=utf-8><script>{{ {mark} }}</script><body>{body}"
        ));
        (
            self.server.url(&format!("/pages/{number}")),
            self.app.css(&format!("[data-page='{number}']")),
        )
    }
}
