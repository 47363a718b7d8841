// How the page and its window stand.

/** @param {{ ready: string | null }} input */
function state({ ready }) {
  // A webview starts on an empty page with this address, and WebKit's error pages have it too.
  const blank = location.href === "about:blank";
  // Tauri answers in plain text where it has no page to give.
  const failed = blank || document.contentType === "text/plain" || location.protocol === "chrome-error:";
  const errorPage = (failed && (document.body?.innerText || document.body?.textContent)?.trim().slice(0, 600)) || null;
  let waiting = null;
  const loading = blank || document.readyState !== "complete";
  if (loading) {
    waiting = `the page is still loading ${location.href}`;
  } else if (ready && !findAll([{ by: "css", selector: ready }]).some((element) => hasBox(element) || isVisible(element))) {
    waiting = `${location.href} has loaded, but nothing visible matches ${quote(ready, 200)}`;
  }
  const label = windowLabel();
  const monitor = installedMonitor()?.settings.id;
  return { label, monitor, href: location.href, hidden: document.hidden, loading, waiting, error_page: errorPage };
}

/**
 * The inner size, once it has lasted for a whole frame and is not the one that it is leaving.
 * @param {[number, number] | null} leaving
 * @returns {Promise<Check<number[]>>}
 */
async function steadySize(leaving) {
  const size = [window.innerWidth, window.innerHeight];
  await nextFrame();
  await nextFrame();
  const { innerWidth, innerHeight } = window;
  const steady = size.join() === [innerWidth, innerHeight].join() && size.join() !== leaving?.join();
  return steady ? { ready: size } : { waiting: `the page is ${innerWidth} by ${innerHeight}` };
}

/**
 * @param {boolean} wanted
 * @returns {Check<null>}
 */
function windowIsHidden(wanted) {
  return document.hidden === wanted ? { ready: null } : { waiting: `the page is ${document.visibilityState}` };
}

/** @returns {Check<null>} */
function windowHasFocus() {
  return document.hasFocus() ? { ready: null } : { waiting: "the window has the keyboard, but not its page" };
}

/** @param {string | null} outside */
function windowObstacle(outside) {
  return { ready: whyPageIsUnseen(outside) };
}

offer({ state, windowObstacle, steadySize, windowIsHidden, windowHasFocus, hasFocus: () => document.hasFocus() });
