// The monitor: what runs in each document before the page's own scripts, to watch its IPC and its requests.
// The inspector puts it there by itself, so of the other files it uses only `label.js`, `requests*.js` and `responses.js`: see `monitor/mod.rs`.
/* exported installMonitor, watchErrors */

/**
 * @typedef {{ id: number, command: string, ok: boolean, json: string | null }} MonitorMock With no `json`, the test answers each call.
 * @typedef {{ id: number, mocks: MonitorMock[], listeners: [string, number][], needs_init: boolean, clock: ClockState | null, network: NetworkSettings }} MonitorSettings
 * @typedef {(report: object) => void} MonitorReport
 * @typedef {{ to?: number | string, channel?: number, ok?: boolean, json?: string } & RouteOutcome} MonitorReply
 * @typedef {Map<unknown, (reply: MonitorReply) => void>} Waiting The calls and requests that the test will answer.
 * @typedef {{ cmd: string, callback: number, error: number, payload: any, headers: [string, string][], isOwn: boolean }} MonitorCall
 * @typedef {(call: MonitorCall, send: () => void) => boolean} CallTaker
 * @typedef {{ resolve(value: unknown): void, reject(error: unknown): void, send(): void }} TakenCall
 */

/**
 * @typedef {object} PageMonitor
 * @property {MonitorSettings} settings
 * @property {Set<string>} markers
 * @property {RequestLedger} requests
 * @property {Waiting} waiting
 * @property {(event: { event: string, payload: unknown }) => void} hear
 * @property {(reply: MonitorReply) => void} receive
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
  monitor.requests.watchElements();
  for (const [event, id] of settings.listeners) keepListening(monitor, event, id);
}

/**
 * @param {MonitorSettings} settings
 * @param {boolean} isFirst
 * @returns {PageMonitor}
 */
function makeMonitor(settings, isFirst) {
  const report = monitorReporter();
  const bytes = byteCodec();
  const toChannel = channelSender();
  /** @type {Waiting} */
  const waiting = new Map();
  /** @type {PageMonitor} */
  const monitor = {
    settings,
    markers: watchResponses(),
    requests: requestLedger(() => monitor.settings.network, waiting, report, bytes),
    hear: ({ event, payload }) => report({ event: { name: event, json: JSON.stringify(payload) ?? "null" } }),
    waiting,
    receive(reply) {
      if (reply.channel !== undefined) return toChannel(reply.channel, mockedValue(reply.json, bytes));
      const then = waiting.get(reply.to);
      waiting.delete(reply.to);
      then?.(reply);
    },
  };
  report({ document: null });
  if (settings.needs_init && location.href !== "about:blank" && !("native-e2e init" in window)) report({ missed_init: null });

  routeFetch(monitor.requests, bytes);
  routeXhr(monitor.requests, bytes);
  if (settings.network.offline) keepSocketsHere(settings.network.offline);
  const take = callTaker(monitor, report, bytes, watchHttpPlugin(monitor.requests));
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
function monitorJson(value, longest = 2 ** 20) {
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
 * What a call with a raw body is listed as. Tauri's plugins put the other arguments into headers.
 * @param {MonitorCall} call
 * @param {ByteCodec} codec
 * @returns {object | undefined} Nothing, for any other call.
 */
function rawArguments({ payload, headers }, codec, longest = 2 ** 20) {
  // Through `postMessage`, bytes come as an array.
  const isList = Array.isArray(payload) && payload.every((item) => item === (item & 255));
  const bytes = isList ? new Uint8Array(payload) : codec.viewOf(payload);
  if (!bytes) return undefined;
  const isKept = bytes.length < longest / 2;
  const text = isKept ? codec.asText(bytes) : undefined;
  if (text === undefined && headers.length === 0) return undefined;
  const readable = (/** @type {string} */ value) => {
    try {
      return /^[[{]/.test(value) ? JSON.parse(value) : decodeURIComponent(value);
    } catch {
      return value;
    }
  };
  // A plugin passes its options even where there are none.
  const named = headers.filter(([, value]) => value !== "undefined").map(([name, value]) => [name, readable(value)]);
  const body = text !== undefined ? { text } : { bytes: bytes.length < longest / 8 ? [...bytes] : `[${bytes.length} bytes, and not kept]` };
  return { ...Object.fromEntries(named), ...body };
}

/**
 * @param {string | null | undefined} json
 * @param {ByteCodec} codec
 */
function mockedValue(json, codec) {
  const value = JSON.parse(json ?? "null");
  const bytes = value?.["native-e2e bytes"];
  return typeof bytes === "string" ? codec.fromBase64(bytes).buffer : value;
}

/** @param {number} id */
function tauriCallback(id) {
  // Early releases of Tauri 2 keep each callback on the window.
  return monitorInternals()?.callbacks?.get(id) ?? Reflect.get(window, `_${id}`);
}

/** @returns {(channel: number, message: unknown) => void} */
function channelSender() {
  /** @type {Map<number, number>} */
  const counts = new Map();
  return (channel, message) => {
    const index = counts.get(channel) ?? 0;
    counts.set(channel, index + 1);
    // Early releases call the number `id`. What the page's handler throws is the page's own error.
    inOwnTask(() => tauriCallback(channel)?.({ message, index, id: index }));
  };
}

/**
 * As a real answer comes. A timer would crawl in a hidden window.
 * @param {() => void} work
 */
function inOwnTask(work) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    work();
  };
  port2.postMessage(null);
}

/**
 * Makes the function that both transports show each call to. That returns true if a mock or a route
 * has taken the call, which then goes no further unless it is given to `send`.
 * @param {PageMonitor} monitor
 * @param {MonitorReport} report
 * @param {ByteCodec} codec
 * @param {HttpPluginWatch} http
 * @returns {CallTaker}
 */
function callTaker(monitor, report, codec, http) {
  /** @type {Set<number>} */
  const unanswered = new Set();

  /**
   * @param {MonitorCall} call
   * @param {number} id
   * @param {boolean} ok
   */
  function watchCallback(call, id, ok) {
    const { callbacks } = monitorInternals();
    const callback = tauriCallback(id);
    const watched = (/** @type {unknown} */ value) => {
      unanswered.delete(call.callback);
      report({ answer: { id: call.callback, ok, json: monitorJson(value) } });
      http.answered(call, ok, value);
      return callback?.(value);
    };
    if (callbacks) callbacks.set(id, watched);
    else Object.defineProperty(window, `_${id}`, { value: watched, configurable: true });
    return watched;
  }

  return (call, send) => {
    const { cmd, callback: id, error, payload, headers, isOwn } = call;
    // A call comes twice when its fetch fails, and Tauri falls back on postMessage.
    if (isOwn || unanswered.has(id) || cmd === "plugin:__TAURI_CHANNEL__|fetch") return false;
    unanswered.add(id);
    const mock = monitor.settings.mocks.find(({ command }) => command === cmd);
    const raw = rawArguments(call, codec);
    const json = monitorJson(raw ?? payload);
    // A closure must have even what is too long to be listed.
    const whole = mock?.json === null && json.includes(", and not kept]") ? monitorJson(rawArguments(call, codec, Infinity) ?? payload, Infinity) : undefined;
    report({ call: { id, command: cmd, json, whole, mock: mock?.id, headers: raw && headers } });
    const [resolve, reject] = [watchCallback(call, id, true), watchCallback(call, error, false)];
    if (!mock) return http.take(call, { resolve, reject, send });
    /** @param {{ ok?: boolean, json?: string | null }} answer */
    const answer = ({ ok, json }) => inOwnTask(() => (ok ? resolve : reject)(mockedValue(json, codec)));
    if (mock.json === null) monitor.waiting.set(id, answer);
    else answer(mock);
    return true;
  };
}

/**
 * Tauri's usual transport. Its `invoke` itself cannot be replaced.
 * @param {CallTaker} take
 */
function monitorFetch(take) {
  // WebView2 has no schemes of an app's own, so there it is a host.
  const origins = ["ipc://localhost/", "http://ipc.localhost/", "https://ipc.localhost/"];
  window.fetch = new Proxy(window.fetch, {
    apply(fetch, self, args) {
      const [url, init] = args;
      const origin = typeof url === "string" && origins.find((origin) => url.startsWith(origin));
      const headers = origin && new Headers(init?.headers);
      if (!headers || !headers.has("Tauri-Callback")) return Reflect.apply(fetch, self, args);
      const call = {
        cmd: decodeURIComponent(url.slice(origin.length)),
        callback: Number(headers.get("Tauri-Callback")),
        error: Number(headers.get("Tauri-Error")),
        payload: typeof init.body === "string" ? JSON.parse(init.body) : init.body,
        headers: typeof init.body === "string" ? [] : [...headers].filter(([name]) => !/^(tauri-|content-type$)/.test(name)),
        isOwn: headers.has("native-e2e"),
      };
      let sendLater = () => {};
      if (!take(call, () => sendLater())) return Reflect.apply(fetch, self, args);
      return new Promise((resolve) => (sendLater = () => resolve(Reflect.apply(fetch, self, args))));
    },
  });
}

/**
 * The transport that Tauri changes to for good when a fetch fails, as under a policy that lacks
 * `ipc:`. Returns whether there is one.
 * @param {CallTaker} take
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
      const send = () => Reflect.apply(postMessage, self, args);
      if (!call) return send();
      const given = call.options?.headers ?? {};
      const headers = (Array.isArray(given) ? given : Object.entries(given)).map(([name, value]) => [`${name}`.toLowerCase(), `${value}`]);
      return take({ ...call, headers, isOwn: Boolean(given["native-e2e"]) }, send) ? undefined : send();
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
