// The part of the monitor that notes the fault proxy's markers on the responses that a page receives.
// Resource timing cannot tell: WebKit hides another origin's `Server-Timing`, whatever it allows.
/* exported watchResponses */

function watchResponses() {
  /** @type {Set<string>} */
  const received = new Set();
  const markersIn = (/** @type {string | null} */ headers) => headers?.match(/\bnative-e2e-\d+-\d+\b/g) ?? [];

  /** @param {Response} response */
  function watch(response) {
    const markers = markersIn(response.headers.get("server-timing"));
    if (markers.length === 0) return response;
    // A copy, because a page may throw a late response away unread.
    Promise.resolve(response.clone().body?.pipeTo(new WritableStream())).then(
      () => markers.forEach((marker) => received.add(marker)),
      () => {},
    );
    return response;
  }
  window.fetch = new Proxy(window.fetch, {
    apply: (fetch, self, args) => Reflect.apply(fetch, self, args).then(watch),
  });

  /** @this {XMLHttpRequest} */
  function loaded() {
    // Asking for the one header would log an error where it is not exposed.
    markersIn(this.getAllResponseHeaders()).forEach((marker) => received.add(marker));
  }
  XMLHttpRequest.prototype.send = new Proxy(XMLHttpRequest.prototype.send, {
    apply(send, request, args) {
      request.addEventListener("load", loaded);
      return Reflect.apply(send, request, args);
    },
  });
  return received;
}
