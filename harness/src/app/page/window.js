// How the page and its window stand.

/** @param {{ ready: string | null }} input */
function state({ ready }) {
  // A webview starts on an empty page with this address, and WebKit's error pages have it too.
  const blank = location.href === "about:blank";
  // Tauri answers in plain text where it has no page to give.
  const failed = blank || document.contentType === "text/plain";
  const errorPage = (failed && document.body?.textContent?.trim().slice(0, 600)) || null;
  let waiting = null;
  if (blank || document.readyState !== "complete") {
    waiting = `the page is still loading ${location.href}`;
  } else if (ready && !findAll([{ by: "css", selector: ready }]).some(isVisible)) {
    waiting = `${location.href} has loaded, but nothing visible matches ${quote(ready, 200)}`;
  }
  return { label: tauri()?.metadata?.currentWebview?.label, href: location.href, waiting, error_page: errorPage };
}

/**
 * @param {[number, number]} size
 * @returns {Check<null>}
 */
function hasSize([width, height]) {
  const reached = innerWidth === width && innerHeight === height;
  return reached ? { ready: null } : { waiting: `the page is ${innerWidth} by ${innerHeight}` };
}

offer({ state, hasSize, innerSize: () => [innerWidth, innerHeight] });
