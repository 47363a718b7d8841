// The page's side of the channel: `exchange.rs` has the protocol. These files follow those of
// `app/page` in one scope.
/* exported joinChannel */

/**
 * @typedef {object} ChannelCommand With none of these, it only asks for the console so far.
 * @property {{ name: string, input: string, code: string | null }} [call]
 * @property {ScriptedInput} [input]
 * @property {MonitorSettings} [monitor]
 */

/** After a poll that failed, as one does when a navigation begins. In milliseconds. */
const RECONNECT_PAUSE = 100;

/** @param {{ address: string, token: string }} settings */
function joinChannel({ address, token }) {
  if (window !== window.top || location.href === "about:blank") return;
  // Taken now, so that the page's own wrappers never see the token.
  const [fetch, Request] = [window.fetch.bind(window), XMLHttpRequest];
  const { open, setRequestHeader, send } = Request.prototype;
  const headers = { Authorization: `Bearer ${token}` };

  /**
   * It blocks, so that nothing of the page's comes between our leave to act and the act.
   * @param {string} path
   * @param {unknown} body
   */
  function post(path, body) {
    const request = new Request();
    open.call(request, "POST", address + path, false);
    setRequestHeader.call(request, "Authorization", headers.Authorization);
    send.call(request, JSON.stringify(body));
    return request;
  }

  const ownLabel = () => tauri()?.metadata?.currentWebview?.label ?? (window.name || "main");

  /** @returns {{ document: number, monitor: MonitorSettings } | undefined} Nothing, in a window that is not driven. */
  function announce() {
    const reply = post("/ready", { label: ownLabel(), href: location.href, agent: navigator.userAgent });
    return reply.status === 200 ? JSON.parse(reply.responseText) : undefined;
  }

  let beforeDialog = () => {};
  replaceDialogs((kind, [message = "", suggestion = ""], showOwn) => {
    const id = String(Math.random());
    const question = { id, label: ownLabel(), kind, message: `${message}`.toWellFormed() };
    let reply;
    try {
      beforeDialog();
      do reply = post("/dialog", question);
      while (reply.status === 204);
    } catch {
      // A page that is unloading may not block, and the webview shows it no dialog either.
    }
    if (reply?.status !== 200) return showOwn();
    const { accepted, text = `${suggestion}` } = JSON.parse(reply.responseText);
    return { alert: undefined, confirm: accepted, prompt: accepted ? text : null }[kind];
  });

  const welcome = announce();
  if (!welcome) return;
  const flush = copyConsole((messages) => {
    try {
      post("/console", messages);
    } catch {
      // A page that is unloading may not block.
      fetch(`${address}/console`, { method: "POST", headers, body: JSON.stringify(messages), keepalive: true }).catch(() => {});
    }
  }, () => installMonitor(welcome.monitor, document.readyState === "loading" && document.scripts.length === 0));

  /**
   * @param {number} document
   * @param {{ id: number, command: ChannelCommand }} order
   */
  async function obey(document, { id, command }) {
    if (post("/started", { document, id }).status !== 204) return;
    const report = (/** @type {string | null} */ answer) => (flush(), post("/results", { document, id, answer }).status);
    // These may unload the page or end the app, and no result could follow that.
    if (command.input || command.call?.name === "reload") {
      if (report('{"value":null}') !== 204) return;
      return command.input ? performScripted(command.input) : void reload();
    }
    if (command.monitor) installMonitor(command.monitor);
    const tooLarge = JSON.stringify({ misuse: { problem: "the page's answer is over 64 MiB", fix: "" } });
    if (report(command.call ? await callByName(command.call) : null) === 413) report(tooLarge);
  }

  /** @param {number} document */
  async function serve(document) {
    for (;;) {
      try {
        flush();
        const reply = await fetch(`${address}/commands?${document}`, { headers });
        if (reply.status === 200) await obey(document, await reply.json());
        else if (reply.status === 204) await fetch(`${address}/control-tick`, { headers });
        else return;
      } catch {
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_PAUSE));
      }
    }
  }

  beforeDialog = flush;
  serve(welcome.document);
  addEventListener("pagehide", flush);
  // A document that comes back from the history's cache runs no script anew.
  addEventListener("pageshow", ({ persisted }) => {
    const again = persisted && announce();
    if (!again) return;
    installMonitor(again.monitor);
    serve(again.document);
  });
}

/**
 * @param {NonNullable<ChannelCommand["call"]>} command
 * @returns {Promise<string | null>} Null if the page's policy forbids the code.
 */
async function callByName({ name, input, code }) {
  let argument;
  try {
    if (code !== null) argument = new Function(`return ${code}`)();
  } catch (error) {
    return error instanceof EvalError ? null : JSON.stringify({ threw: String(error) });
  }
  return call(name, input, argument);
}
