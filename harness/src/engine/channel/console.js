// The console of a page that has no inspector, in the form in which WebKit's would report it.
/* exported copyConsole */

/** Messages are sent once they add up to this many characters, and one text is cut at eight times that. */
const CONSOLE_BATCH = 2 ** 20;

const CONSOLE_LEVELS = /** @type {const} */ ({ debug: "debug", log: "log", info: "info", warn: "warning", error: "error", assert: "error", dirxml: "log" });

/**
 * @param {(messages: any[]) => void} deliver
 * @param {() => void} startMonitor The monitor writes to this console, and explains an error before it is logged.
 * @returns {() => void} Delivers what has come since the last time.
 */
function copyConsole(deliver, startMonitor) {
  /** @type {{ message: object | string, event?: Event }[]} */
  let kept = [];
  let size = 0;
  const wasHandled = /** @type {() => boolean} */ (Reflect.getOwnPropertyDescriptor(Event.prototype, "defaultPrevented")?.get);
  function flush() {
    // We hear of an error before the page can say that it has handled it.
    const batch = kept.filter(({ event }) => !event || !wasHandled.call(event)).map(({ message }) => message);
    [kept, size] = [[], 0];
    if (batch.length > 0) deliver(batch);
  }

  /**
   * @param {{ level: string, type?: string, url?: string, line?: number }} about
   * @param {unknown[]} values
   * @param {Event} [event] That of an uncaught error.
   */
  function keep(about, values, event) {
    // Before this one, whose event may still be on its way through the page's listeners.
    if (size > CONSOLE_BATCH) flush();
    const texts = values.map((value) => (typeof value === "string" ? value : previewOf(value, 3)).slice(0, 8 * CONSOLE_BATCH));
    // A plain line goes as one string, which is not parsed in a flood: see `inspected.rs`.
    const message =
      event || about.type === "dirxml"
        ? { source: "console-api", text: texts[0], parameters: texts.map((value) => ({ value })), uncaught: Boolean(event), ...about }
        : JSON.stringify([about.level, about.type, about.url, about.line, typeof values[0], texts]);
    kept.push({ message, event });
    size += texts.reduce((sum, text) => sum + text.length, 200);
  }

  /** @param {Window} view */
  function copyErrors(view) {
    view.addEventListener("error", (event) => event.isTrusted && keep({ level: "error", url: event.filename, line: event.lineno }, [event.error ?? event.message], event));
    view.addEventListener("unhandledrejection", (event) => keep({ level: "error" }, ["Unhandled Promise Rejection:", event.reason], event));
    // No script of ours runs in a frame, so one of the same origin is watched from here once it has loaded.
    view.document.addEventListener("load", ({ target }) => {
      const frame = /** @type {HTMLIFrameElement} */ (target).contentWindow;
      // One of another origin shows no prototype.
      if (!frame || !Object.getPrototypeOf(frame)) return;
      watchErrors(frame, monitorReporter());
      copyErrors(frame);
    }, true);
  }

  const places = () => [...(new Error().stack ?? "").matchAll(/([\w-]+:\/\/\S+?):(\d+):\d+\)?$/gm)];
  const ownFile = places()[0]?.[1];
  for (const [type, level] of Object.entries(CONSOLE_LEVELS)) {
    const method = /** @type {keyof typeof CONSOLE_LEVELS} */ (type);
    console[method] = new Proxy(console[method], {
      apply(write, self, values) {
        const [, url, line] = places().find(([, file]) => file !== ownFile) ?? [];
        if (type !== "assert" || !values[0]) keep({ type, level, url, line: Number(line) }, values.slice(type === "assert" ? 1 : 0));
        return Reflect.apply(write, self, values);
      },
    });
  }
  startMonitor();
  copyErrors(window);
  return flush;
}

/**
 * The first few properties. No getter runs, since logging must not change the page.
 * @param {unknown} value
 * @param {number} depth
 * @returns {string}
 */
function previewOf(value, depth) {
  const most = 5;
  try {
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value !== "object" || value === null || value instanceof Error || {}.toString.call(value) === "[object Error]" || value instanceof Date) return String(value);
    if (value instanceof Element) return describe(value);
    const [isList, name] = [Array.isArray(value), Object.getPrototypeOf(value)?.constructor?.name ?? "Object"];
    if (depth === 0 || ArrayBuffer.isView(value)) return name;
    const keys = Object.keys(Array.isArray(value) ? value.slice(0, most + 1) : value);
    const parts = keys.slice(0, most).map((key) => {
      const property = Object.getOwnPropertyDescriptor(value, key);
      const shown = property?.get ? "accessor" : previewOf(property?.value, depth - 1);
      return isList ? shown : `${key}: ${shown}`;
    });
    const inside = [...parts, ...(keys.length > most ? ["…"] : [])].join(", ");
    return isList ? `[${inside}]` : `${name === "Object" ? "" : `${name} `}{${inside}}`;
  } catch {
    return typeof value;
  }
}
