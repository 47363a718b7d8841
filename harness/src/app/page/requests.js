// The part of the monitor that lists the page's requests, and holds back those that a route matches and the inspector cannot pause.
/* exported byteCodec, keepSocketsHere, requestLedger, routeFetch */

/**
 * Each string but those of `routes` is the source of a regular expression for addresses.
 * @typedef {object} NetworkSettings
 * @property {{ text: string, flags: string }[]} routes
 * @property {string} ignored What is no request.
 * @property {string | null} offline What must fail.
 * @property {string | null} paused What the inspector pauses.
 * @property {boolean} pausesAll Whether it pauses every kind of request.
 */

/**
 * @typedef {{ status: number, statusText: string, headers: [string, string][], body: string }} RouteResponse
 * @typedef {{ pass?: boolean, response?: RouteResponse }} RouteOutcome With neither, the request fails.
 * @typedef {{ id: string, url: string, isRouted: boolean }} ListedRequest
 * @typedef {{ method?: string, headers?: HeadersInit, body?: any }} RequestParts
 * @typedef {ReturnType<typeof byteCodec>} ByteCodec
 * @typedef {ReturnType<typeof requestLedger>} RequestLedger
 */

function byteCodec() {
  const { TextDecoder } = window;
  const [atob, btoa] = [window.atob.bind(window), window.btoa.bind(window)];
  return {
    /** @param {unknown} value */
    viewOf(value) {
      if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
      return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
    },
    /** @param {Uint8Array} bytes */
    toBase64(bytes) {
      let text = "";
      for (let at = 0; at < bytes.length; at += 8192) text += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + 8192));
      return btoa(text);
    },
    /** @param {string} base64 */
    fromBase64(base64) {
      const text = atob(base64);
      const bytes = new Uint8Array(text.length);
      for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
      return bytes;
    },
    /** @param {Uint8Array} bytes */
    decode: (bytes) => new TextDecoder().decode(bytes),
    /**
     * Nothing, unless a person could read it.
     * @param {Uint8Array} bytes
     */
    asText(bytes) {
      const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
      return /[^\t\n\r -\ufffc\ufffe\uffff]/.test(text) ? undefined : text;
    },
  };
}

/**
 * What all kinds of request share. `network/traffic.rs` has the other side.
 * @param {() => NetworkSettings} settings
 * @param {Waiting} waiting
 * @param {MonitorReport} report
 * @param {ByteCodec} codec
 */
function requestLedger(settings, waiting, report, codec) {
  const { Blob, Request, EventSource, FormData, PerformanceMark, PerformanceObserver, ReadableStream } = window;
  const matches = (/** @type {string | null} */ source, /** @type {string} */ url, flags = "") => source !== null && new RegExp(source, flags).test(url);
  // A late answer must not reach a request of the next document's.
  const series = Math.random();
  let count = 0;
  /** @type {string[]} The first addresses that no route matched. */
  const passed = [];
  /** @type {(network: NetworkSettings, url: string) => boolean} */
  const takes = ({ routes, offline }, url) => matches(offline, url) || routes.some(({ text, flags }) => matches(text, url, flags));

  /**
   * @param {string} id
   * @param {Request | undefined} copy
   * @param {number} limit
   */
  async function reportBody(id, copy, limit) {
    const bytes = await copy?.arrayBuffer().then(codec.viewOf, () => undefined);
    report({ request: { body: { id, bytes: bytes && bytes.length <= limit ? codec.toBase64(bytes) : null } } });
  }

  /**
   * WebKit cannot read back a request's form that has a file.
   * @param {FormData} form
   */
  function asMultipart(form) {
    const boundary = `native-e2e-${Math.random().toString(36).slice(2)}`;
    const quoted = (/** @type {string} */ name) => `"${name.replaceAll('"', "%22").replaceAll("\r", "%0D").replaceAll("\n", "%0A")}"`;
    const parts = [...form].flatMap(([name, value]) => [
      `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}`,
      typeof value === "string" ? "" : `; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}`,
      "\r\n\r\n",
      typeof value === "string" ? value.replace(/\r\n?|\n/g, "\r\n") : value,
      "\r\n",
    ]);
    return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
  }

  function hasServiceWorker() {
    try {
      return Boolean(navigator.serviceWorker?.controller);
    } catch {
      // A sandboxed page may not ask.
      return false;
    }
  }

  /** @type {Map<string, number>} When each route came, in the page's real time. */
  const since = new Map();
  /** @param {PerformanceEntry} entry */
  function reportLoad({ name, startTime }) {
    const wasThere = (/** @type {{ text: string, flags: string }} */ { text, flags }) => startTime >= (since.get(text) ?? Infinity) && matches(text, url, flags);
    const [url] = name.split("#");
    if (!matches(settings().ignored, url) && settings().routes.some(wasThere)) report({ request: { loaded: url } });
  }
  /** @type {PerformanceObserver | undefined} */
  let loads;

  const sizeOf = (/** @type {any} */ body) => (body instanceof ReadableStream ? Infinity : (body?.byteLength ?? body?.size ?? body?.length ?? 0));

  return {
    /**
     * Tells of a request, and uses up nothing that the real one needs.
     * @param {any} input
     * @param {RequestParts} parts
     * @returns {ListedRequest | undefined} Nothing, if it is none or the webview will refuse it.
     */
    list(input, { method, headers, body }) {
      try {
        const isWhole = input instanceof Request;
        const address = isWhole ? input.url : `${input}`;
        if (matches(settings().ignored, address)) return undefined;
        const url = new Request(address).url.split("#")[0];
        const isRouted = takes(settings(), url);
        if (!isRouted && passed.length < 1000) passed.push(url);
        const limit = isRouted ? 2 ** 22 : 2 ** 20;
        if (body instanceof FormData) body = asMultipart(body);
        const isKept = sizeOf(body) <= limit;
        const copy = new Request(isWhole ? input.clone() : address, { method, headers, body: isKept ? body : undefined });
        const id = `${series}/${count++}`;
        const hasNone = /^(GET|HEAD)$/.test(copy.method) || (!isWhole && (body ?? null) === null);
        const text = hasNone ? "" : isKept && typeof body === "string" ? body.toWellFormed() : null;
        report({ request: { made: { id, method: copy.method, url, headers: [...copy.headers], text } } });
        if (text === null) reportBody(id, isKept ? copy : undefined, limit);
        return { id, url, isRouted };
      } catch {
        return undefined;
      }
    },

    /** Where no inspector pauses an element's request, tells of one that has got past a route. */
    watchElements() {
      const { routes, paused } = settings();
      if (paused !== null || routes.length === 0) return;
      for (const text of since.keys()) if (!routes.some((route) => route.text === text)) since.delete(text);
      for (const { text } of routes) if (!since.has(text)) since.set(text, new PerformanceMark("now").startTime);
      if (loads) return;
      const isScripts = (/** @type {PerformanceEntry} */ entry) => /^(fetch|xmlhttprequest)$/.test(Reflect.get(entry, "initiatorType"));
      loads = new PerformanceObserver((list) => list.getEntries().forEach((entry) => isScripts(entry) || reportLoad(entry)));
      loads.observe({ type: "resource" });
    },

    /**
     * For settings that have come later than the document.
     * @param {NetworkSettings} network
     */
    reportEscapes(network) {
      const escaped = passed.find((url) => takes(network, url));
      if (escaped) report({ request: { escaped } });
    },

    /**
     * Whether a `fetch` or an `XMLHttpRequest` must wait for `ask`.
     * @param {ListedRequest} request
     * @param {boolean} [isOdd] It is synchronous, or has a time limit. WebKit cannot pause the one, and stops the clock of the other.
     */
    isOurs({ url, isRouted }, isOdd = false) {
      const { paused, pausesAll } = settings();
      if (!isRouted || pausesAll) return false;
      // Nor does it pause any request of a page that has a service worker.
      if (!isOdd && matches(paused, url) && !hasServiceWorker()) return false;
      try {
        // WebKit checks the page's policy at once, and would connect only in a later task.
        new EventSource(url).close();
        return true;
      } catch {
        return false;
      }
    },

    /**
     * CORS stands in the way only where the test has named an origin itself.
     * @param {ListedRequest} request
     * @param {RouteResponse} response
     * @param {boolean} hasCredentials
     */
    mayRead({ url }, { headers }, hasCredentials) {
      const allowed = headers.find(([name]) => name === "access-control-allow-origin")?.[1] ?? location.origin;
      return url.startsWith(`${location.origin}/`) || allowed === location.origin || (allowed === "*" && !hasCredentials);
    },

    /**
     * @param {ListedRequest} request
     * @param {(outcome: RouteOutcome) => void} then
     */
    ask({ id, url }, then) {
      waiting.set(id, (outcome) => inOwnTask(() => then(outcome)));
      report({ request: { ask: { id, url } } });
    },

    /**
     * @param {ListedRequest} request
     * @param {number} [status]
     */
    end: ({ id }, status) => report({ request: { ended: { id, status } } }),
  };
}

/**
 * @param {RequestLedger} ledger
 * @param {ByteCodec} codec
 */
function routeFetch(ledger, codec) {
  const { Request, Response, TypeError } = window;

  /**
   * @param {Response} response
   * @param {string} url
   * @param {ResponseType} type
   * @returns {Response}
   */
  const located = (response, url, type) =>
    Object.defineProperties(response, {
      url: { value: url },
      type: { value: type },
      clone: { value: () => located(Response.prototype.clone.call(response), url, type) },
    });

  /**
   * @param {ListedRequest} request
   * @param {Request} made As `fetch` would have made it, which uses up the page's own.
   * @param {(made: Request) => Promise<Response>} send
   * @returns {Promise<Response>}
   */
  function routed(request, made, send) {
    const { signal, mode, credentials } = made;
    const isOwn = request.url.startsWith(`${location.origin}/`);
    // The webview refuses these without asking anyone.
    if (signal.aborted || (mode === "same-origin" && !isOwn)) return send(made);
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      ledger.ask(request, ({ pass, response }) => {
        if (signal.aborted) return;
        if (pass) return resolve(send(made));
        if (response && mode === "no-cors" && !isOwn) return resolve(located(Response.error(), "", "opaque"));
        if (!response || !ledger.mayRead(request, response, credentials === "include")) return reject(new TypeError("Load failed"));
        const { body, ...head } = response;
        const bytes = [204, 205, 304].includes(head.status) ? null : codec.fromBase64(body);
        resolve(located(new Response(bytes, head), request.url, isOwn ? "basic" : "cors"));
      });
    });
  }

  window.fetch = new Proxy(window.fetch, {
    apply(fetch, self, args) {
      // An iterator can be read only once.
      if (typeof args[1]?.headers?.next === "function") args[1] = { ...args[1], headers: [...args[1].headers] };
      const [input, init] = args;
      const request = ledger.list(input, init ?? {});
      /** @type {(...given: unknown[]) => Promise<Response>} */
      const send = (...given) => Reflect.apply(fetch, self, given);
      if (!request) return send(...args);
      const hold = async () => routed(request, new Request(input, init), send);
      return (ledger.isOurs(request) ? hold() : send(...args)).then(
        (response) => (ledger.end(request, response.status), response),
        (error) => {
          ledger.end(request);
          throw error;
        },
      );
    },
  });
}

/**
 * No inspector can pause a WebSocket.
 * @param {string} elsewhere
 */
function keepSocketsHere(elsewhere) {
  const { URL } = window;
  window.WebSocket = new Proxy(window.WebSocket, {
    construct(WebSocket, args, target) {
      const url = URL.canParse(args[0], location.href) ? new URL(args[0], location.href) : undefined;
      if (!url || !new RegExp(elsewhere).test(url.href)) return Reflect.construct(WebSocket, args, target);
      // The Fetch standard bars this port, so the webview fails the socket without looking up its host.
      url.port = "1";
      return Reflect.construct(WebSocket, [url.href, ...args.slice(1)], target);
    },
  });
}
