//! Giving a file input its files through the driver, which does so as the picker would.

use fantoccini::elements::Element;
use serde_json::json;

use super::session::Page;
use crate::error::{Error, ErrorKind};

/// `page/files.js` has put the input there.
const INPUT: &str = "return window['native-e2e file input'] ?? null";

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

impl Page {
    /// The driver's name for it.
    pub(crate) async fn file_input(&self) -> Result<String, Error> {
        let input = self.post("execute/sync", json!({ "script": INPUT, "args": [] })).await?;
        Ok(input[ELEMENT].as_str().ok_or(ErrorKind::PageGone)?.to_owned())
    }

    pub(crate) async fn choose_files(&self, id: String, paths: &[String]) -> Result<(), Error> {
        let choose = |client| async move {
            Element::from_element_id(client, id.into()).send_keys(&paths.join("\n")).await
        };
        self.send(|client| client.run(choose)).await
    }
}
