// The functions that Rust calls by name, and the one handle through which it does.

/**
 * @typedef {{
 *   invoke(command: string, args: unknown): Promise<unknown>,
 *   metadata?: { currentWebview?: { label: string } },
 * }} TauriInternals
 */

/** @returns {TauriInternals | undefined} */
function tauri() {
  return Reflect.get(window, "__TAURI_INTERNALS__");
}

/** @param {{ ready: string | null }} input */
function state({ ready }) {
  // A webview starts on an empty page with this address, and WebKit's error pages have it too.
  const blank = location.href === "about:blank";
  const errorPage = (blank && document.body?.textContent?.trim()) || null;
  let waiting = null;
  if (blank || document.readyState !== "complete") {
    waiting = `the page is still loading ${location.href}`;
  } else if (ready && !findAll([{ by: "css", selector: ready }]).some(isVisible)) {
    waiting = `${location.href} has loaded, but nothing visible matches ${quote(ready, 200)}`;
  }
  return { label: tauri()?.metadata?.currentWebview?.label, href: location.href, waiting, error_page: errorPage };
}

/** @param {{ command: string, args: unknown }} input */
function invoke({ command, args }) {
  const internals = tauri();
  if (!internals) throw misuse(`${location.href} is not a Tauri page, so it has no commands`, "");
  return track(() => internals.invoke(command, args ?? {}));
}

/**
 * @param {[number, number]} size
 * @returns {Check<null>}
 */
function hasSize([width, height]) {
  const reached = innerWidth === width && innerHeight === height;
  return reached ? { ready: null } : { waiting: `the page is ${innerWidth} by ${innerHeight}` };
}

/** @type {Record<string, (input: any, code: () => unknown) => unknown>} */
const functions = {
  clickable,
  editable,
  evaluate: (_, code) => track(code),
  fill,
  hasSize,
  hasText,
  innerSize: () => [innerWidth, innerHeight],
  invoke,
  settled,
  state,
};

/**
 * @param {string} name
 * @param {string} input
 * @param {() => unknown} code
 */
async function call(name, input, code) {
  let answer;
  try {
    answer = { value: await functions[name](JSON.parse(input), code) };
  } catch (error) {
    answer = error instanceof Refusal ? error.answer : { threw: String(error) };
  }
  // Half of a surrogate pair is a valid JavaScript string, and not a valid Rust one.
  return JSON.stringify(answer, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
}

Object.defineProperty(window, Symbol.for("native-e2e"), { value: call, configurable: true });
