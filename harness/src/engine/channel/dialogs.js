// `alert`, `confirm` and `prompt`, for the engines that have no driver to hold them open.
/* exported replaceDialogs */

/**
 * @callback ShowDialog
 * @param {"alert" | "confirm" | "prompt"} kind
 * @param {unknown[]} values The page's arguments.
 * @param {() => unknown} showOwn Shows the webview's own dialog.
 * @returns {unknown} What the page gets.
 */

/**
 * In this document, and in each frame of its origin before that runs a script.
 * @param {ShowDialog} show
 */
function replaceDialogs(show) {
  const { apply, get, set } = Reflect;
  const sourceOf = Function.prototype.toString;
  const [ours, watched] = [new WeakSet(), new WeakSet()];
  const observer = new MutationObserver(() => visit(window));

  /** @param {Window} view */
  function visit(view) {
    try {
      if (!watched.has(view.document)) adopt(view);
    } catch {
      // It is of another origin.
    }
    for (let index = 0; index < view.length; index++) visit(view[index]);
  }

  /** @param {Window} view */
  function adopt(view) {
    watched.add(view.document);
    observer.observe(view.document, { childList: true, subtree: true });
    view.document.addEventListener("load", () => visit(window), true);
    for (const kind of /** @type {const} */ (["alert", "confirm", "prompt"])) {
      const own = get(view, kind);
      // One that the app has replaced, as tauri-plugin-dialog does, shows no dialog of the page's.
      if (ours.has(own) || !/^function \w+\(\) \{\s*\[native code]/.test(apply(sourceOf, own, []))) continue;
      const replacement = new Proxy(own, { apply: (_, self, values) => show(kind, values, () => apply(own, self, values)) });
      ours.add(replacement);
      set(view, kind, replacement);
    }
  }

  visit(window);
}
