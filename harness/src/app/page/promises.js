// Promises that a test starts, kept until it has asked how they ended.
/* exported track */

/** @typedef {{ fulfilled: string } | { rejected: { json: string, text: string } }} Settled */

/** @type {Map<string, Promise<Settled>>} */
const tracked = new Map();

/** Most calls end within this many milliseconds, and then need no second round trip. */
const PATIENCE = 20;

/** @param {unknown} value */
function toJson(value) {
  // Commands that return raw bytes give an ArrayBuffer, which JSON would show as `{}`.
  return JSON.stringify(value instanceof ArrayBuffer ? [...new Uint8Array(value)] : value) ?? "null";
}

/** @param {() => unknown} start */
async function track(start) {
  const outcome = (async () => ({ fulfilled: toJson(await start()) }))().catch((error) => {
    const json = toJson(error instanceof Error ? String(error) : error);
    return { rejected: { json, text: error instanceof Error ? String(error) : json } };
  });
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
  if (!outcome) throw misuse("the page was replaced before the call had an answer", "");
  /** @type {Settled | undefined} */
  const ready = await Promise.race([outcome, new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
  if (!ready) return { waiting: "no answer yet" };
  tracked.delete(ticket);
  return { ready };
}

offer({ settled, evaluate: (_, code) => track(code) });
