//! `fill`, `value` and `select`: in the real editors of `fixtures/editors`, and on pages that interfere.

mod fields;
mod rounds;

use std::time::Duration;

use native_e2e::Locator;
use native_e2e::axum::{Router, extract::Path, routing::get};
use native_e2e::prelude::*;

use crate::pages::Pages;
use crate::support::assert_waits;
use crate::table::Cell;

/// What typing would close, indent, convert, collapse or drop.
const AWKWARD: &[&str] = &[
    "new",
    "(",
    "",
    "\n\n  two  spaces \n\n\ttab\t\n ",
    "# if (a) {\n[\"b\", 'c', `d`\n}\n",
    "Zoë 👩‍👩‍👧 שלום <b>&amp;</b>",
    "\n",
];

/// For a page that lays out thousands of lines on a busy machine.
const SLOW: Duration = Duration::from_secs(60);

pub async fn cases(t: &Test, pages: &Pages) -> Result {
    fields::cases(t, pages).await?;
    let bundles = Bundles::serve(t).await?;
    codemirror(t, &bundles.show(pages, "codemirror").await?).await?;
    prosemirror(t, &bundles.show(pages, "prosemirror").await?).await?;
    lexical(t, &bundles.show(pages, "lexical").await?).await?;
    if !Cell::at("real input", pages.engine).yes {
        // On WebKit Monaco prepares the clipboard at each key, which only a real one allows.
        t.allow_error("Canceled");
    }
    monaco(t, &bundles.show(pages, "monaco").await?).await
}

async fn codemirror(t: &Test, editor: &Editor<'_>) -> Result {
    editor.takes_any_text(t, "").await?;
    editor.waits_while_read_only(t, "").await?;
    editor.waits_while_read_only(t, "viewer").await?;

    t.step("CodeMirror: the outline and typing go by the document, not by what is drawn");
    let long = lines("old", 500);
    editor.mount(&long, json!({})).await?;
    editor.field.type_keys("!").await?;
    editor.app.css(".cm-editor").expect_value(format!("{long}!")).await?;
    let outline = editor.field.snapshot().await?;
    assert!(outline.contains(r#": "old 1\nold 2\n"#), "{outline}");

    t.step("CodeMirror: a difference is shown where it is");
    let other = long.replace("old 400", "odd 400");
    assert_waits(editor.field.expect_value(&other), &["line 400", "old 400", "odd 400"]).await;

    t.step("CodeMirror: a text that the app filters out is an error");
    editor.mount("a b", json!({ "mode": "limited" })).await?;
    editor.fill_waits("a    b", &["the text was sent", r#""a b""#]).await
}

async fn prosemirror(t: &Test, editor: &Editor<'_>) -> Result {
    editor.takes_any_text(t, "").await?;
    editor.waits_while_read_only(t, "").await?;

    t.step("ProseMirror: with no keymap");
    editor.mount("one\ntwo", json!({ "mode": "bare" })).await?;
    editor.fill(" a\n\nb").await?;

    t.step("ProseMirror: nothing is left of a formatted document");
    editor.mount("three", json!({ "mode": "formatted" })).await?;
    assert_eq!(editor.field.value().await?, "one\ntwo\nthree");
    editor.fill("plain").await?;
    editor.field.css("hr, blockquote, strong").expect_count(0).await
}

async fn lexical(t: &Test, editor: &Editor<'_>) -> Result {
    editor.takes_any_text(t, "").await?;
    editor.waits_while_read_only(t, "").await?;

    t.step("Lexical: plain text, and typing goes on after a fill");
    editor.mount("old", json!({ "mode": "plain" })).await?;
    editor.fill(" a\n\n\tb").await?;
    editor.field.type_keys("c").await?;
    editor.field.expect_value(" a\n\n\tbc").await
}

async fn monaco(t: &Test, editor: &Editor<'_>) -> Result {
    let app = editor.app;
    editor.takes_any_text(t, "textarea").await?;
    // It uses an `EditContext` by default, where the browser has them.
    if app.eval("'EditContext' in window").await? {
        editor.takes_any_text(t, "").await?;
        app.css(".native-edit-context").expect_count(1).await?;
    }
    editor.waits_while_read_only(t, "").await?;

    t.step("Monaco: a read-only textarea that does not say so");
    editor.mount("old", json!({ "mode": "textarea", "readOnly": true })).await?;
    editor.fill_waits("new", &["the text was sent", r#""old""#]).await?;

    t.step("Monaco: reading leaves the caret and the focus where they were");
    editor.mount("one\ntwo", json!({})).await?;
    editor.field.press("ArrowLeft").await?;
    app.label("Other").fill("a").await?;
    assert_eq!(app.label("Editor").value().await?, "one\ntwo");
    app.label("Other").expect_focused().await?;
    editor.field.click().await?;
    for key in ["Mod+Home", "ArrowRight"] {
        editor.field.press(key).await?;
    }
    editor.field.expect_value("one\ntwo").await?;
    editor.field.type_keys(" ").await?;
    editor.field.expect_value("o ne\ntwo").await?;

    t.step("Monaco: an outline has its text only if the page has the global");
    let outline = app.snapshot().await?;
    assert!(outline.contains("(cannot be read whole)"), "{outline}");
    editor.mount("one\r\ntwo", json!({ "mode": "global" })).await?;
    let outline = app.snapshot().await?;
    assert!(outline.contains(r#": "one\ntwo""#), "{outline}");
    editor.fill("new").await
}

fn lines(word: &str, count: usize) -> String {
    (1..=count).map(|number| format!("{word} {number}")).collect::<Vec<_>>().join("\n")
}

struct Bundles(native_e2e::HttpServer);

impl Bundles {
    async fn serve(t: &Test) -> Result<Self> {
        let folder = t.home().dir("editors").path().to_owned();
        let entries = ["codemirror", "lexical", "monaco", "monaco-worker", "prosemirror"];
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
        let esbuild = t.command(format!("{root}/node_modules/.bin/esbuild"));
        let esbuild =
            esbuild.args(entries.map(|name| format!("{root}/fixtures/editors/{name}.js")));
        let options = ["--bundle", "--minify", "--loader:.ttf=dataurl", "--log-level=error"];
        let esbuild = esbuild.args(options).args([format!("--outdir={}", folder.display())]);
        esbuild.success().timeout(SLOW).await?;

        let file = async move |Path(name): Path<String>| {
            let kind = if name.ends_with(".css") { "text/css" } else { "text/javascript" };
            // Some editors bring no style sheet.
            ([("content-type", kind)], std::fs::read(folder.join(name)).unwrap_or_default())
        };
        Ok(Self(t.http(Router::new().route("/{name}", get(file))).await?))
    }

    async fn show<'a>(&self, pages: &'a Pages, name: &'a str) -> Result<Editor<'a>> {
        let app = pages.show("<input aria-label=Other>").await?;
        let url = self.0.url(&format!("/{name}"));
        let load = format!(
            "Promise.all([['link', {{ rel: 'stylesheet', href: '{url}.css' }}], ['script', {{ src: '{url}.js' }}]]
              .map(([tag, source]) => new Promise((onload, onerror) =>
                document.head.append(Object.assign(document.createElement(tag), source, {{ onload, onerror }})))))
              .then(() => null)"
        );
        app.eval::<()>(&load).timeout(SLOW).await?;
        let field = app.label("Editor");
        Ok(Editor { app, name, field })
    }
}

struct Editor<'a> {
    app: &'a App,
    name: &'a str,
    field: Locator,
}

impl Editor<'_> {
    /// `options` are those of `fixtures/editors/mount.js`.
    async fn mount(&self, text: &str, mut options: Value) -> Result {
        options["text"] = text.into();
        self.app.eval(&format!("mount({options})")).timeout(SLOW).await
    }

    /// The text that the editor gives its app, and how many edits it has told of.
    async fn held(&self) -> Result<(String, u32)> {
        self.app.eval("held()").timeout(SLOW).await
    }

    async fn assert_value(&self, text: &str) -> Result {
        assert_same("value", &self.field.value().timeout(SLOW).await?, text);
        Ok(())
    }

    /// Checks with the editor itself that it took exactly `text`, in one edit.
    async fn fill(&self, text: &str) -> Result {
        let (_, before) = self.held().await?;
        self.field.fill(text).timeout(SLOW).await?;
        let (held, after) = self.held().await?;
        assert_same("the editor's own text", &held, text);
        assert_eq!(after - before, 1, "edits for {text:.50}");
        self.assert_value(text).await
    }

    async fn takes_any_text(&self, t: &Test, mode: &str) -> Result {
        t.step(format!("{} {mode}: awkward texts", self.name));
        self.mount("old\ntext", json!({ "mode": mode })).await?;
        for text in AWKWARD.iter().chain(&["no\u{a0}break"]) {
            self.fill(text).await?;
        }
        t.step(format!("{} {mode}: more lines than are drawn", self.name));
        let long = lines("old", 500);
        self.mount(&long, json!({ "mode": mode })).await?;
        self.assert_value(&long).await?;
        self.fill(&lines("new", 500)).await?;
        self.fill("new").await
    }

    async fn waits_while_read_only(&self, t: &Test, mode: &str) -> Result {
        t.step(format!("{} {mode}: read-only", self.name));
        self.mount("old", json!({ "mode": mode, "readOnly": true })).await?;
        self.assert_value("old").await?;
        self.fill_waits("new", &["read-only"]).await
    }

    /// Checks that a `fill` says all of `reasons`, and changes nothing.
    async fn fill_waits(&self, text: &str, reasons: &[&str]) -> Result {
        // A new editor may still be moving, which would be the reason given.
        self.field.hover().await?;
        assert_waits(self.field.fill(text), reasons).await;
        assert_eq!(self.held().await?.1, 0);
        Ok(())
    }
}

/// `assert_eq!` would print thousands of lines.
#[track_caller]
fn assert_same(what: &str, found: &str, wanted: &str) {
    let show =
        |text: &str| format!("{:?} ({} lines)", format!("{text:.60}"), text.split('\n').count());
    assert!(found == wanted, "{what} is {}, not {}", show(found), show(wanted));
}
