// The monitor: what runs in each document before the page's own scripts, to watch its IPC.
// The inspector puts it there by itself, so of the other files it uses only `label.js` and `responses.js`: see `monitor/mod.rs`.
/* exported installMonitor, watchErrors */

/**
 * @typedef {{ id: number, command: string, ok: boolean, json: string }} MonitorMock
 * @typedef {{ id: number, mocks: MonitorMock[], listeners: [string, number][], needs_init: boolean, clock: ClockState | null }} MonitorSettings
 * @typedef {(report: object) => void} MonitorReport
 * @typedef {{ settings: MonitorSettings, markers: Set<string>, hear(event: { event: string, payload: unknown }): void }} PageMonitor
 * @typedef {{ cmd: string, callback: number, error: number, payload: unknown, isOwn: boolean }} MonitorCall
 */

/** @returns {TauriInternals} */
function monitorInternals() {
  return Reflect.get(window, "__TAURI_INTERNALS__");
}

/**
 * Runs again in a document whenever the settings change.
 * @param {MonitorSettings} settings
 * @param {boolean} [isFirst] The caller knows that none of the page's scripts has run.
 */
function installMonitor(settings, isFirst = false) {
  if (settings.clock) Reflect.get(window, "native-e2e clock")?.follow(settings.clock);
  if (window !== window.top) return watchErrors(window, monitorReporter());
  const key = Symbol.for("native-e2e.monitor");
  if (!(key in window)) Object.defineProperty(window, key, { value: makeMonitor(settings, isFirst) });
  /** @type {PageMonitor} */
  const monitor = Reflect.get(window, key);
  monitor.settings = settings;
  for (const [event, id] of settings.listeners) keepListening(monitor, event, id);
}

/**
 * @param {MonitorSettings} settings
 * @param {boolean} isFirst
 * @returns {PageMonitor}
 */
function makeMonitor(settings, isFirst) {
  const report = monitorReporter();
  /** @type {PageMonitor} */
  const monitor = {
    settings,
    markers: watchResponses(),
    hear: ({ event, payload }) => report({ event: { name: event, json: JSON.stringify(payload) ?? "null" } }),
  };
  report({ document: null });
  if (settings.needs_init && location.href !== "about:blank" && !("native-e2e init" in window)) report({ missed_init: null });

  const take = callTaker(monitor, report);
  monitorFetch(take);
  // Tauri's own scripts come before the page's, so this one is ahead of both if they have not run.
  const isWhole = monitorPostMessage(take) && (isFirst || !monitorInternals());
  const greet = () => {
    const label = windowLabel();
    if (label === undefined) return;
    removeEventListener("DOMContentLoaded", greet);
    parsing.disconnect();
    report({ window: { label, is_whole: isWhole } });
  };
  const parsing = new MutationObserver(greet);
  parsing.observe(document, { childList: true, subtree: true });
  // A window that a page opens keeps the monitor of its first, empty document for the real one.
  addEventListener("DOMContentLoaded", greet);
  greet();

  watchErrors(window, report);
  return monitor;
}

/** @returns {MonitorReport} */
function monitorReporter() {
  // The console is the one way out of the page that keeps order, and outlasts the document.
  // Nobody wraps this method, and the serial number keeps WebKit from folding repeats.
  const write = console.dirxml.bind(console);
  let serial = 0;
  return (report) => write("native-e2e", JSON.stringify(report), serial++);
}

/**
 * Announces each error before the browser logs it, which that does unless the page handles it: see `monitor/thrown.rs`.
 * @param {Window} view
 * @param {MonitorReport} report
 */
function watchErrors(view, report) {
  /** @type {WeakMap<Promise<unknown>, string>} */
  const rejections = new WeakMap();
  const jsonOf = (/** @type {unknown} */ value) => ({}).toString.call(value) === "[object Object]" ? monitorJson(value) : null;
  view.addEventListener("error", ({ isTrusted, message, error }) => isTrusted && report({ thrown: { message, json: jsonOf(error) } }));
  // WebKit marks none of these as trusted.
  view.addEventListener("unhandledrejection", ({ promise, reason }) => {
    const rejection = String(Math.random());
    rejections.set(promise, rejection);
    const [url, line] = ["sourceURL", "line"].map((name) => Reflect.get(Object(reason), name));
    report({ thrown: { rejection, json: jsonOf(reason), url, line } });
  });
  view.addEventListener("rejectionhandled", ({ promise }) => rejections.has(promise) && report({ handled: rejections.get(promise) }));
}

/** @param {unknown} value */
function monitorJson(value) {
  const longest = 2 ** 20;
  const tooLong = '"[over 1 MiB, and not kept]"';
  try {
    if (ArrayBuffer.isView(value)) value = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    if (value instanceof ArrayBuffer) value = new Uint8Array(value);
    if (value instanceof Uint8Array && value.length > longest) return tooLong;
    const json = JSON.stringify(value instanceof Uint8Array ? [...value] : value) ?? "null";
    return json.length > longest ? tooLong : json;
  } catch {
    return '"[not JSON]"';
  }
}

/**
 * Makes the function that both transports show each call to. That returns true if a mock has
 * taken the call, which must then go no further.
 * @param {PageMonitor} monitor
 * @param {MonitorReport} report
 */
function callTaker(monitor, report) {
  /** @type {Set<number>} */
  const unanswered = new Set();

  /**
   * @param {number} call
   * @param {number} id
   * @param {boolean} ok
   */
  function watchCallback(call, id, ok) {
    // Early releases of Tauri 2 keep each callback on the window.
    const { callbacks } = monitorInternals();
    const callback = callbacks?.get(id) ?? Reflect.get(window, `_${id}`);
    const watched = (/** @type {unknown} */ value) => {
      unanswered.delete(call);
      report({ answer: { id: call, ok, json: monitorJson(value) } });
      return callback?.(value);
    };
    if (callbacks) callbacks.set(id, watched);
    else Object.defineProperty(window, `_${id}`, { value: watched, configurable: true });
    return watched;
  }

  return (/** @type {MonitorCall} */ { cmd, callback: id, error, payload, isOwn }) => {
    // A call comes twice when its fetch fails, and Tauri falls back on postMessage.
    if (isOwn || unanswered.has(id) || cmd === "plugin:__TAURI_CHANNEL__|fetch") return false;
    unanswered.add(id);
    const mock = monitor.settings.mocks.find(({ command }) => command === cmd);
    report({ call: { id, command: cmd, json: monitorJson(payload), mock: mock?.id } });
    const [resolve, reject] = [watchCallback(id, id, true), watchCallback(id, error, false)];
    if (!mock) return false;
    // In a task of its own, like a real answer. A timer would crawl in a hidden window.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      (mock.ok ? resolve : reject)(JSON.parse(mock.json));
    };
    port2.postMessage(null);
    return true;
  };
}

/**
 * Tauri's usual transport. Its `invoke` itself cannot be replaced.
 * @param {(call: MonitorCall) => boolean} take
 */
function monitorFetch(take) {
  // WebView2 has no schemes of an app's own, so there it is a host.
  const origins = ["ipc://localhost/", "http://ipc.localhost/", "https://ipc.localhost/"];
  window.fetch = new Proxy(window.fetch, {
    apply(fetch, self, args) {
      const [url, init] = args;
      const origin = typeof url === "string" && origins.find((origin) => url.startsWith(origin));
      const headers = origin && new Headers(init?.headers);
      const isTaken =
        headers &&
        headers.has("Tauri-Callback") &&
        take({
          cmd: decodeURIComponent(url.slice(origin.length)),
          callback: Number(headers.get("Tauri-Callback")),
          error: Number(headers.get("Tauri-Error")),
          payload: typeof init.body === "string" ? JSON.parse(init.body) : init.body,
          isOwn: headers.has("native-e2e"),
        });
      return isTaken ? new Promise(() => {}) : Reflect.apply(fetch, self, args);
    },
  });
}

/**
 * The transport that Tauri changes to for good when a fetch fails, as under a policy that lacks
 * `ipc:`. Returns whether there is one.
 * @param {(call: MonitorCall) => boolean} take
 */
function monitorPostMessage(take) {
  const webKits = Reflect.get(window, "webkit")?.messageHandlers?.ipc;
  // WebKit makes its handler anew when nothing holds it. WebView2's stays.
  const owner = webKits ? Object.getPrototypeOf(webKits) : Reflect.get(window, "chrome")?.webview;
  if (!owner) return false;
  const monitored = new Proxy(owner.postMessage, {
    apply(postMessage, self, args) {
      const [text] = args;
      const isCall = typeof text === "string" && text.includes('"__TAURI_INVOKE_KEY__":');
      const call = isCall && JSON.parse(text);
      const isTaken = call && take({ ...call, isOwn: Boolean(call.options?.headers?.["native-e2e"]) });
      return isTaken ? undefined : Reflect.apply(postMessage, self, args);
    },
  });
  return Reflect.set(owner, "postMessage", monitored);
}

/**
 * The backend keeps a listener through a reload, and only the page's table of them is lost.
 * Putting the entry back leaves no gap, whereas listening again would take a round trip.
 * @param {PageMonitor} monitor
 * @param {string} event
 * @param {number} id
 */
function keepListening(monitor, event, id) {
  /** @type {(owner: object, name: string | number, value: object) => object} */
  const entry = (owner, name, value) => {
    if (!Object.hasOwn(owner, name)) Object.defineProperty(owner, name, { value });
    return Reflect.get(owner, name);
  };
  const table = entry(window, "__internal_unstable_listeners_object_id__", Object.create(null));
  /** @type {number | undefined} */
  let handlerId;
  entry(entry(table, event, Object.create(null)), id, {
    // What early releases of Tauri 2 call.
    handler: monitor.hear,
    // On demand, because Tauri's scripts have not run yet.
    get handlerId() {
      return (handlerId ??= monitorInternals().transformCallback(monitor.hear));
    },
  });
}
