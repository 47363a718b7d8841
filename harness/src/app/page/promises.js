// Promises that a test starts, kept until it has asked how they ended.
/* exported track */

/** @typedef {{ fulfilled: string } | { rejected: { json: string, text: string } } | "function"} Settled */

/** @type {Map<string, Promise<Settled>>} */
const tracked = new Map();

/** Most calls end within this many milliseconds, and then need no second round trip. */
const PATIENCE = 20;

/** @param {unknown} value */
function toJson(value) {
  // Commands that return raw bytes give an ArrayBuffer, which JSON would show as `{}`.
  return JSON.stringify(value instanceof ArrayBuffer ? [...new Uint8Array(value)] : value) ?? "null";
}

/**
 * @param {() => unknown} start
 * @returns {Promise<Settled>}
 */
async function outcomeOf(start) {
  try {
    const value = await start();
    return typeof value === "function" ? "function" : { fulfilled: toJson(value) };
  } catch (error) {
    // One from a frame, or from outside Firefox's sandbox, is no instance of this realm's `Error`.
    const isError = error instanceof Error || /^\[object (Error|DOMException)\]$/.test({}.toString.call(error));
    const json = toJson(isError ? String(error) : error);
    return { rejected: { json, text: isError ? String(error) : json } };
  }
}

/** @param {() => unknown} start */
async function track(start) {
  awaitArrival();
  const outcome = outcomeOf(start);
  // Unique across reloads too, so that a later page cannot answer for an earlier one.
  const ticket = `${performance.timeOrigin}/${Math.random()}`;
  tracked.set(ticket, outcome);
  const check = await settled(ticket);
  return { ticket, settled: "ready" in check ? check.ready : null };
}

/**
 * @param {string} ticket
 * @returns {Promise<Check<Settled>>}
 */
async function settled(ticket) {
  const outcome = tracked.get(ticket);
  if (!outcome) throw new Refusal({ unexpected: "the page was replaced before the call had an answer" });
  /** @type {Settled | undefined} */
  const ready = await new Promise((resolve) => {
    outcome.then(resolve);
    setTimeout(resolve, PATIENCE);
  });
  if (!ready) return { waiting: "no answer yet" };
  tracked.delete(ticket);
  if (ready === "function") throw misuse("the expression gives a function, which was not called", "call it, as in `(() => …)()`, or put `void` before an assignment of one");
  return { ready };
}

offer({ settled });
