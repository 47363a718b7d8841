// What `requests.js` does for `fetch`, for `XMLHttpRequest`. One that we answer is never sent, and its own properties hide the real ones.
/* exported routeXhr */

/**
 * @typedef {object} OpenedXhr
 * @property {string} method
 * @property {string} url
 * @property {boolean} isSynchronous
 * @property {[string, string][]} headers
 * @property {boolean} [isSent]
 * @property {(event?: string) => void} [stop] While it waits for us: ends it with that event, or with none.
 * @property {() => void} [end] Until its end has been listed: does that.
 * @property {string[]} [hidden] The members that we have hidden.
 */

/**
 * @param {RequestLedger} ledger
 * @param {ByteCodec} codec
 */
function routeXhr(ledger, codec) {
  const { Blob, DOMException, DOMParser, ProgressEvent, URL } = window;
  const { prototype } = XMLHttpRequest;
  /** @type {WeakMap<XMLHttpRequest, OpenedXhr>} */
  const opened = new WeakMap();

  /**
   * @param {"open" | "setRequestHeader" | "send" | "abort"} name
   * @param {(xhr: XMLHttpRequest, args: any[], real: () => void) => void} instead
   */
  function wrap(name, instead) {
    /** @type {ProxyHandler<Function>} */
    const handler = { apply: (real, xhr, args) => instead(xhr, args, () => Reflect.apply(real, xhr, args)) };
    Reflect.set(prototype, name, new Proxy(prototype[name], handler));
  }

  /**
   * @param {XMLHttpRequest} xhr
   * @param {OpenedXhr} state
   * @param {Record<string, unknown>} members
   */
  function show(xhr, state, members) {
    state.hidden = [...(state.hidden ?? []), ...Object.keys(members)];
    for (const [name, value] of Object.entries(members)) Object.defineProperty(xhr, name, { value, configurable: true });
    xhr.dispatchEvent(new Event("readystatechange"));
  }

  /** @type {(target: EventTarget, types: string[], size?: number) => void} */
  const fire = (target, types, size = 0) =>
    types.forEach((type) => target.dispatchEvent(new ProgressEvent(type, { lengthComputable: size > 0, loaded: size, total: size })));

  /**
   * @param {XMLHttpRequest} xhr
   * @param {Uint8Array<ArrayBuffer>} bytes
   * @param {string} type
   */
  function bodyOf({ responseType }, bytes, type) {
    if (responseType === "arraybuffer") return { response: bytes.buffer };
    if (responseType === "blob") return { response: new Blob([bytes], { type }) };
    const text = codec.decode(bytes);
    const parse = (/** @type {DOMParserSupportedType} */ kind) => new DOMParser().parseFromString(text, kind);
    const responseXML = /[/+]xml\b/.test(type) ? parse("text/xml") : responseType === "document" ? parse("text/html") : null;
    if (responseType === "document") return { response: responseXML, responseXML };
    if (responseType !== "json") return { response: text, responseText: text, responseXML };
    try {
      return { response: JSON.parse(text) };
    } catch {
      return { response: null };
    }
  }

  /**
   * @param {XMLHttpRequest} xhr
   * @param {OpenedXhr} state
   * @param {string} responseURL
   * @param {RouteResponse} response
   */
  function respond(xhr, state, responseURL, { status, statusText, headers: given, body }) {
    const [headers, bytes] = [new Headers(given), codec.fromBase64(body)];
    const getResponseHeader = (/** @type {string} */ name) => headers.get(name);
    const getAllResponseHeaders = () => [...headers].map(([name, value]) => `${name}: ${value}\r\n`).join("");
    const stages = [
      () => show(xhr, state, { readyState: 2, status, statusText, responseURL, getResponseHeader, getAllResponseHeaders }),
      () => show(xhr, state, { readyState: 3, ...bodyOf(xhr, bytes, headers.get("content-type") ?? "") }),
      () => fire(xhr, ["progress"], bytes.length),
    ];
    // A listener may abort it, or open it anew.
    for (const stage of stages) if (state.stop) stage();
    if (!state.stop) return;
    state.stop();
    show(xhr, state, { readyState: 4 });
    fire(xhr, ["load", "loadend"], bytes.length);
  }

  /**
   * @param {XMLHttpRequest} xhr
   * @param {OpenedXhr} state
   * @param {ListedRequest} request
   * @param {() => void} send
   */
  function hold(xhr, state, request, send) {
    const stop = (/** @type {string | undefined} */ event = undefined) => {
      state.stop = undefined;
      if (!event) return;
      show(xhr, state, { readyState: 4, status: 0 });
      fire(xhr, [event, "loadend"]);
    };
    state.stop = stop;
    if (xhr.timeout > 0) setTimeout(() => state.stop?.("timeout"), xhr.timeout);
    ledger.ask(request, ({ pass, response }) => {
      if (!state.stop) return;
      if (pass) return (stop(), send());
      fire(xhr, ["loadstart"]);
      if (response && ledger.mayRead(request, response, xhr.withCredentials)) respond(xhr, state, request.url, response);
      else state.stop?.("error");
    });
  }

  /**
   * Only an `XMLHttpRequest` may have a user and a password in its address.
   * @param {string} address
   */
  const withoutLogin = (address) =>
    URL.canParse(address, document.baseURI) ? Object.assign(new URL(address, document.baseURI), { username: "", password: "" }).href : address;

  wrap("open", (xhr, args, open) => {
    const earlier = opened.get(xhr);
    earlier?.end?.();
    earlier?.stop?.();
    earlier?.hidden?.forEach((name) => Reflect.deleteProperty(xhr, name));
    opened.set(xhr, { method: args[0], url: args[1], isSynchronous: args.length > 2 && !args[2], headers: [] });
    open();
  });
  wrap("setRequestHeader", (xhr, [name, value], set) => {
    set();
    opened.get(xhr)?.headers.push([name, value]);
  });
  wrap("abort", (xhr, _, abort) => {
    opened.get(xhr)?.stop?.("abort");
    abort();
  });
  wrap("send", (xhr, [body], send) => {
    const state = opened.get(xhr);
    if (state?.stop || state?.hidden) throw new DOMException("The object is in an invalid state.", "InvalidStateError");
    if (!state || state.isSent) return send();
    state.isSent = true;
    const request = ledger.list(withoutLogin(state.url), { ...state, body: /^(GET|HEAD)$/i.test(state.method) ? undefined : body });
    if (!request) return send();
    // The page's own listeners come first, and may send it anew. The event is then the last request's.
    const endIfDone = () => xhr.readyState === 4 && end();
    const end = (state.end = () => {
      state.end = undefined;
      xhr.removeEventListener("loadend", endIfDone);
      ledger.end(request, xhr.status);
    });
    xhr.addEventListener("loadend", endIfDone);
    if (!ledger.isOurs(request, state.isSynchronous || xhr.timeout > 0)) return send();
    if (!state.isSynchronous) return hold(xhr, state, request, send);
    end();
    throw new DOMException("On this engine, native-e2e cannot route a synchronous XMLHttpRequest.", "NetworkError");
  });
}
