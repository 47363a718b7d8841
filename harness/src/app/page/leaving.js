// Knowing that a page is being left, so that it does not answer for the one that is coming.
/* exported watchDepartures, departures, isLeaving, awaitArrival, whyUnparsed */

/**
 * @typedef {object} Departure
 * @property {Document} page
 * @property {string} from
 * @property {number} since
 * @property {Event} [request] The click or submission, until the browser takes it up.
 */

/** An app may refuse a link, and then its page is not told. In milliseconds. */
const TIME_TO_FOLLOW = 1000;

/** @type {Departure[]} */
let knownDepartures = [];

/** @type {WeakSet<Document>} */
const watchedForDeparture = new WeakSet();

/** @param {Document} page */
function watchDepartures(page) {
  const view = page.defaultView;
  if (!view || watchedForDeparture.has(page)) return;
  watchedForDeparture.add(page);
  /** @param {Event} [request] */
  const note = (request) => knownDepartures.push({ page, from: page.URL, since: performance.now(), request });
  view.addEventListener("click", (event) => followsLink(event, page) && note(event), true);
  view.addEventListener("submit", (event) => sendsForm(event) && note(event), true);
  view.addEventListener("beforeunload", () => note());
  // It may come back from the history's cache.
  view.addEventListener("pageshow", ({ persisted }) => persisted && stay());
}

/**
 * @param {MouseEvent} event
 * @param {Document} page
 */
function followsLink(event, page) {
  const path = /** @type {Node[]} */ (event.composedPath()).filter(isElement);
  const link = /** @type {HTMLAnchorElement | undefined} */ (path.find((each) => each.matches("a[href], area[href]")));
  if (!link || !link.matches(":not([download]):is(:not([target]), [target=_self])") || isEditable(link)) return false;
  const { href, protocol } = link;
  if (event.ctrlKey || event.metaKey || event.shiftKey || ![page.location.protocol, "http:", "https:"].includes(protocol)) return false;
  return !href.startsWith(`${page.URL.split("#")[0]}#`);
}

/** @param {SubmitEvent} event */
function sendsForm({ isTrusted, target, submitter }) {
  const setting = (/** @type {string} */ name) => submitter?.getAttribute(`form${name}`) ?? /** @type {Element} */ (target).getAttribute(name);
  return isTrusted && setting("method")?.toLowerCase() !== "dialog" && !setting("target");
}

/** Those that are still under way. */
function departures() {
  knownDepartures = knownDepartures.filter(({ page, from, since, request }) =>
    page.defaultView && (!request || (!request.defaultPrevented && page.URL === from && performance.now() - since < TIME_TO_FOLLOW)),
  );
  return knownDepartures;
}

/** @param {Document} page */
function isLeaving(page) {
  return departures().some((departure) => departure.page === page);
}

/** Puts a call off while the page or one of its frames is being left. */
function awaitArrival() {
  watchDepartures(document);
  const last = departures().at(-1);
  if (last) throw new Refusal({ leaving: { from: last.page === document && window === window.top ? document.URL : null, millis: performance.now() - last.since } });
}

/** For a download or an empty answer no page comes, and only Rust can find that out. */
function stay() {
  knownDepartures = [];
  return null;
}

/** Until a page's own scripts have had their turn, the lack of something proves nothing. */
function whyUnparsed() {
  const isEarly = document.readyState === "loading" || (document.readyState !== "complete" && !performance.timing.domContentLoadedEventEnd);
  return isEarly ? "the page is loading" : "";
}

offer({ stay, arrived: () => (awaitArrival(), { ready: null }) });
