// The console of a page that has no inspector, in the form in which WebKit's would report it.
/* exported copyConsole */

/** Messages are sent once they add up to this many characters, and one text is cut at eight times that. */
const CONSOLE_BATCH = 2 ** 20;

const CONSOLE_LEVELS = /** @type {const} */ ({ debug: "debug", log: "log", info: "info", warn: "warning", error: "error", assert: "error", dirxml: "log" });

/**
 * @param {(messages: object[]) => void} deliver
 * @param {() => void} startTap The tap writes to this console, and explains a rejection before it is logged.
 * @returns {() => void} Delivers what has come since the last time.
 */
function copyConsole(deliver, startTap) {
  /** @type {object[]} */
  let messages = [];
  let size = 0;
  function flush() {
    const batch = messages;
    [messages, size] = [[], 0];
    if (batch.length > 0) deliver(batch);
  }

  /**
   * @param {object} message
   * @param {unknown[]} values
   */
  function keep(message, values) {
    const texts = values.map((value) => (typeof value === "string" ? value : previewOf(value, 3)).slice(0, 8 * CONSOLE_BATCH));
    const parameters = texts.map((value, index) => ({ type: typeof values[index], value }));
    messages.push({ source: "console-api", text: texts[0], parameters, ...message });
    size += texts.reduce((sum, text) => sum + text.length, 200);
    if (size > CONSOLE_BATCH) flush();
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
  startTap();
  addEventListener("error", ({ error, message, filename, lineno }) => keep({ level: "error", url: filename, line: lineno }, [error ?? message]));
  addEventListener("unhandledrejection", ({ reason }) => keep({ level: "error" }, ["Unhandled Promise Rejection:", reason]));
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
    if (typeof value !== "object" || value === null || value instanceof Error || value instanceof Date) return String(value);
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
