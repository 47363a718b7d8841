//! Nothing that a page does to its own world breaks our scripts, and they leave no trace in it.

use native_e2e::prelude::*;

use crate::Pages;
use crate::table::Cell;

cases! {
    form_fields_may_have_any_name,
    globals_may_have_any_name,
    timers_may_be_fake,
    prototypes_may_be_changed,
    our_scripts_leave_no_trace,
}

const FORM: &str = "<form aria-label=Profile onsubmit='return false'>
    <label>Name <input id=who></label>
    <label>Colour <select><option>Red<option>Green</select></label>
    <button type=button onclick='this.textContent = `Saved`' ondblclick='this.textContent = `Twice`'>Save</button>
    <svg width=9 height=9><text y=9>i</text></svg> @</form><iframe srcdoc='<label><input type=checkbox> Agree</label>'></iframe>";

/// A little of everything.
async fn work(app: &App) -> Result {
    let form = app.role("form", "Profile");
    form.expect_visible().await?;
    form.label("Name").fill("Zoë").await?;
    app.css("form #who").type_keys("!").await?;
    app.css("#who").press("Backspace").await?;
    app.role("textbox", "Name").expect_value("Zoë").await?;
    app.label("Colour").select("Green").await?;
    form.text("Save").hover().await?;
    form.role("button", "Save").click().await?;
    form.with_text("Saved").expect_text("Green").await?;
    form.role("button", "Saved").double_click().await?;
    form.exact_text("Twice").dispatch("made-up", ()).await?;
    app.label("Agree").click().await?;
    app.label("Agree").expect_checked(true).await?;
    assert!(form.rect().await?.width > 0.0);
    assert_eq!(form.style("display").await?, "block");
    assert_eq!(app.eval::<Value>("[1, { a: [2] }]").await?, json!([1, { "a": [2] }]));
    let outline = app.snapshot().await?;
    assert!(outline.contains(r#"  - button "Twice""#), "{outline}");
    crate::support::assert_waits(app.role("button", "Twise").click(), &[r#""Twice""#]).await;
    Ok(())
}

async fn work_each(pages: &Pages, extras: &[&str]) -> Result {
    for extra in extras {
        let worked = async { work(pages.show(&FORM.replace('@', extra)).await?).await };
        worked.await.map_err(|error| error.context(extra.to_string()))?;
    }
    // Such a page breaks Tauri's own scripts, and reading their errors allows them.
    if Cell::at("console", pages.engine).yes {
        pages.app.console().await?;
    }
    Ok(())
}

/// That engine's plugin runs ours inside a script of its own, which needs the page's `JSON` and `Promise`.
async fn work_unless_embedded(pages: &Pages, extra: &str) -> Result {
    work_each(pages, if pages.engine == "embedded" { &[] } else { std::slice::from_ref(&extra) })
        .await
}

async fn form_fields_may_have_any_name(pages: &Pages) -> Result {
    // A form's fields hide its own members, and named images hide the document's.
    let every_member = "<script>{
        const [form, fields, images] = [document.querySelector('form'), [], []];
        for (const name in form) fields.push(Object.assign(document.createElement('input'), { name, type: 'hidden' }));
        for (const name in document) images.push(Object.assign(new Image(), { name, hidden: true }));
        form.append(...fields, ...images);
    }</script>";
    work_each(pages, &["<input name=matches>", "<input name=nodeType>", every_member]).await
}

async fn globals_may_have_any_name(pages: &Pages) -> Result {
    work_each(pages, &[
        "<script>class Node {} window.Event = class {}; const CSS = 1; var innerWidth = 'wide', performance = null</script>",
        "<script>class Set {} function Map() {} class Symbol {} let getComputedStyle, Reflect, Math, WeakMap, Proxy</script>",
        "<script>for (const name of ['Node', 'Element', 'Map', 'AbortController', 'MutationObserver']) delete window[name]</script>",
    ]).await?;
    let basics = "<script>const JSON = 0, Promise = 0, Object = 0, Array = 0, String = 0, Error = 0, globalThis = 0</script>";
    work_unless_embedded(pages, basics).await
}

async fn timers_may_be_fake(pages: &Pages) -> Result {
    work_each(pages, &[
        "<script>setTimeout = setInterval = requestAnimationFrame = queueMicrotask = Date.now = performance.now = () => 0</script>",
        // As zone.js does, it has its wrappers pass for the originals.
        "<script>{ const [source, Own] = [Function.prototype.toString, MutationObserver];
           const wrappers = new Map([[setTimeout = function () {}, 'setTimeout'], [MutationObserver = class extends Own {}, 'MutationObserver']]);
           Function.prototype.toString = function () {
             return wrappers.has(this) ? `function ${wrappers.get(this)}() { [native code] }` : source.call(this);
           } }</script>",
        "<script>setTimeout = requestAnimationFrame = (call) => void call(); MessageChannel = class {}</script>",
    ]).await
}

/// What the page itself uses, what it takes to make a frame, and what `await` calls.
const SPARED: &str = "['constructor', 'length', 'textContent', 'dataset', 'toString', 'call',
    'createElement', 'documentElement', 'appendChild', 'then']";

async fn prototypes_may_be_changed(pages: &Pages) -> Result {
    let spoil = |owners: &str, how: &str| {
        format!(
            "<script>addEventListener('load', () => {{
               const {{ defineProperty, deleteProperty, ownKeys }} = Reflect, keys = [];
               const spared = {SPARED};
               const broken = () => {{ throw 'broken' }};
               for (const owner of [{owners}]) {{
                 for (const key of ownKeys(owner)) if (typeof key === 'string' && !spared.includes(key)) keys.push([owner, key]);
               }}
               for (const [owner, key] of keys) {how};
             }})</script>"
        )
    };
    let dom = "...[EventTarget, Node, Element, HTMLElement, HTMLInputElement, HTMLSelectElement, Document, Event, Range, DOMRect, CSSStyleDeclaration].map((it) => it.prototype)";
    let language = "Array, Math, JSON, Reflect, Object, Promise, ...[Array, String, Map, Set, WeakMap, Promise, Function].map((it) => it.prototype)";
    work_each(pages, &[
        "<script>Array.prototype.toJSON = Object.prototype.toJSON = () => 'mine'; Object.prototype.each = function () {}</script>",
        &spoil(dom, "defineProperty(owner, key, { get: broken })"),
        &spoil(dom, "deleteProperty(owner, key)"),
    ]).await?;
    work_unless_embedded(pages, &spoil(language, "defineProperty(owner, key, { value: broken })"))
        .await
}

async fn our_scripts_leave_no_trace(pages: &Pages) -> Result {
    let extra = "<iframe sandbox srcdoc=a></iframe><iframe sandbox=allow-scripts srcdoc=b></iframe>
        <iframe id=still sandbox=allow-same-origin srcdoc='<p>Still</p><input id=mute>'></iframe><input type=date id=due>
        <script>var added = [];
          addEventListener('load', () => new MutationObserver((changes) => {
            for (const { addedNodes } of changes) for (const node of addedNodes) node.localName && added.push(node.localName);
          }).observe(document, { childList: true, subtree: true }))</script>";
    let app = pages.show(&FORM.replace('@', extra)).await?;
    let has_console = Cell::at("console", pages.engine).yes;
    let console = async || if has_console { app.console().await } else { Ok(Vec::new()) };
    let before = console().await?.len();
    work(app).await?;
    app.text("Still").click().await?;
    app.css("#mute").fill("Ada").await?;
    assert!(app.css("#due").fill("soon").await.is_err());
    assert_eq!(app.eval::<Vec<String>>("added").await?, [""; 0]);
    assert_eq!(console().await?[before..], []);
    Ok(())
}
