// Hearing the input that an action sends, ahead of the page.
/* exported scriptedEvents, isDeaf, hearInput, Tracked */

/** @type {WeakSet<Event>} The input of an engine that has no real one. */
const scriptedEvents = new WeakSet();

/**
 * In a frame that may run no scripts, WebKit does not call our listeners either, and logs each try.
 * @param {Element} element
 */
function forbidsScripts(element) {
  return isFrame(element) && !/(^|\s)allow-scripts(\s|$)/i.test(element.getAttribute("sandbox") ?? "allow-scripts");
}

/**
 * Whether this page hears nothing of input that goes to the element.
 * @param {Element} element
 */
function isDeaf(element) {
  return isForeignFrame(element) || lineageOf(element).some(forbidsScripts);
}

/**
 * @param {Document} page
 * @returns {Document[]}
 */
function documentsIn(page) {
  const frames = [...page.querySelectorAll("iframe")].filter((frame) => !forbidsScripts(frame));
  return [page, ...frames.flatMap((frame) => documentOf(frame) ?? []).flatMap(documentsIn)];
}

/**
 * Makes a function that listens for input wherever it may land in place of the element.
 * @param {Element} element
 * @param {AbortSignal} signal
 * @returns {(types: string, listener: (event: any, target: Element) => void, capture?: boolean) => void}
 */
function hearInput(element, signal) {
  const around = isDeaf(element) ? [] : lineageOf(element).map((each) => each.ownerDocument);
  const pages = new Set([...documentsIn(document), ...around]);
  around.forEach(watchDepartures);
  return (types, listener, capture = true) => {
    /** @param {Event} event */
    const ifReal = (event) => {
      const target = /** @type {Node[]} */ (event.composedPath()).find(isElement);
      if (!signal.aborted && (event.isTrusted || scriptedEvents.has(event)) && target) listener(event, target);
    };
    for (const { defaultView } of pages) types.split(" ").forEach((type) => defaultView?.addEventListener(type, ifReal, { capture, signal }));
  };
}

/** The element that an action is for. If the page draws it anew, it is the new one. */
class Tracked {
  #element;
  #query;
  /** @type {Element[]} */
  #peers;

  /**
   * @param {Element} element
   * @param {Query[]} query
   */
  constructor(element, query) {
    this.#element = element;
    this.#query = query;
    this.#peers = this.goesByPlace ? peersOf(query) : [];
  }

  /** Then a match may be another element, which has only moved up. */
  get goesByPlace() {
    return this.#query.some(({ by }) => by === "nth" || by === "last");
  }

  get element() {
    if (isAttached(this.#element)) return this.#element;
    try {
      const found = findAll(this.#query);
      const isAnother = this.goesByPlace && (found[0]?.textContent !== this.#element.textContent || this.#peers.includes(found[0]));
      if (found.length === 1 && !isAnother) this.#element = found[0];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
    return this.#element;
  }

  /**
   * What the page has done to make it unfit, since it was `was`.
   * @param {Element} was
   */
  lossSince(was, mayBeDisabled = false) {
    const { element } = this;
    if (!isAttached(element)) return "removed it";
    if (element !== was) return "replaced it";
    return !mayBeDisabled && !isEnabled(element) ? "disabled it" : areasOf(element).length === 0 ? "hid it" : "";
  }
}

/**
 * All that a locator chooses among.
 * @param {Query[]} query
 */
function peersOf(query) {
  try {
    return findAll(query.filter(({ by }) => by !== "nth" && by !== "last"));
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}
