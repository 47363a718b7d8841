// What `requests.js` does for `fetch`, for `tauri-plugin-http`.
//
// The plugin's command `fetch` checks the app's scope and only prepares the request, so that one always reaches the backend.
// `fetch_send` sends it, and gives the response's head with a number by which the page then reads the body.
/* exported watchHttpPlugin */

/** @typedef {ReturnType<typeof watchHttpPlugin>} HttpPluginWatch */

/** @param {RequestLedger} ledger */
function watchHttpPlugin(ledger) {
  /** @type {Map<number, ListedRequest & { cancel?: () => void }>} By the plugin's number. */
  const prepared = new Map();

  /**
   * Releases of the plugin differ in how they hand over a body, so the plugin itself is given ours to serve.
   * @param {string} base64
   * @returns {Promise<number>}
   */
  async function serve(base64) {
    /** @type {(command: string, args: object) => Promise<any>} */
    const invoke = (command, args) => monitorInternals().invoke(`plugin:http|${command}`, args, { headers: { "native-e2e": "1" } });
    const rid = await invoke("fetch", { clientConfig: { method: "GET", url: `data:application/octet-stream;base64,${base64}`, headers: [] } });
    return (await invoke("fetch_send", { rid })).rid;
  }

  /**
   * @param {ListedRequest & { cancel?: () => void }} request
   * @param {TakenCall} call
   */
  function answer(request, { resolve, reject, send }) {
    /** @param {() => void} end */
    const once = (end) => {
      if (!request.cancel) return;
      request.cancel = undefined;
      end();
    };
    // Both errors are in the plugin's own words.
    request.cancel = () => once(() => reject("Request canceled"));
    ledger.ask(request, ({ pass, response }) => {
      if (!response) return once(pass ? send : () => reject(`error sending request for url (${request.url})`));
      const { body, ...head } = response;
      serve(body).then(
        (rid) => once(() => resolve({ ...head, url: request.url, rid })),
        (error) => once(() => reject(error)),
      );
    });
  }

  return {
    /**
     * @param {MonitorCall} call
     * @param {boolean} ok
     * @param {any} value
     */
    answered({ cmd, payload }, ok, value) {
      if (cmd === "plugin:http|fetch" && ok && payload?.clientConfig) {
        const { url, method, headers, data } = payload.clientConfig;
        const request = ledger.list(url, { method, headers, body: data ? new Uint8Array(data) : undefined });
        if (request) prepared.set(value, request);
      }
      const sent = cmd === "plugin:http|fetch_send" && prepared.get(payload?.rid);
      if (!sent) return;
      prepared.delete(payload.rid);
      ledger.end(sent, ok ? value?.status : undefined);
    },

    /**
     * Returns whether the call must not reach the backend now.
     * @param {MonitorCall} call
     * @param {TakenCall} taken
     */
    take({ cmd, payload }, taken) {
      const request = prepared.get(payload?.rid);
      if (cmd === "plugin:http|fetch_cancel") request?.cancel?.();
      if (cmd !== "plugin:http|fetch_send" || !request?.isRouted) return false;
      answer(request, taken);
      return true;
    },
  };
}
