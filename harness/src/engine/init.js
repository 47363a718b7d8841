// Runs a test's init scripts. Nothing of the page's has run yet, so this needs no pristine scope.
/* exported runInitScripts */

/** @param {(() => void)[]} scripts */
function runInitScripts(scripts) {
  /** @type {WeakSet<Document>} A frame or a popup may keep its window from one document to the next. */
  const done = Reflect.get(window, "native-e2e init");
  // A frame's real document takes over the window of its empty one, which gets scripts only if someone looks at it in time.
  // Chromium then runs none for the real one.
  // WebKit logs an error for a look at `frameElement` from another origin, but none for this.
  const frame = Reflect.getPrototypeOf(window.parent) && window.frameElement;
  const isAboutToLoad = frame?.matches("[srcdoc], [src]:not([src=''], [src^='about:' i], [src^='javascript:' i])");
  const comesAgain = isAboutToLoad && window.navigator.vendor !== "Google Inc.";
  const isAPlaceholder = location.href === "about:blank" && (comesAgain || (window === window.top && !window.opener));
  if (isAPlaceholder || done.has(document)) return;
  done.add(document);
  for (const script of scripts) {
    try {
      script();
    } catch (error) {
      // A sandboxed frame or a popup's first document has no storage, and no test should have to think of that.
      const hasStorage = window === window.top && !window.opener;
      if (hasStorage || /** @type {Error} */ (error)?.name !== "SecurityError") reportUncaught(error);
    }
  }
}

/**
 * WebKit calls an error from one of the app's initialization scripts "Script error.", but does quote a rejection.
 * @param {unknown} error
 */
function reportUncaught(error) {
  /** @param {ErrorEvent} event */
  function rejectIfMuted(event) {
    if (event.error === error) return;
    event.preventDefault();
    Promise.reject(error);
  }
  addEventListener("error", rejectIfMuted, { once: true });
  window.reportError(error);
}
