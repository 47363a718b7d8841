// The page's side of the engine `embedded`: `wire.rs` has the other. This file follows those of
// `app/page` and the channel's console in one scope.
/* exported joinEmbedded */

/**
 * What goes from each document of a window to the next.
 * @typedef {object} EmbeddedBaton
 * @property {string} stream Names this series of messages.
 * @property {number} first The number of the first message that is still here.
 * @property {object[]} messages
 * @property {MonitorSettings} monitor
 * @property {number | null} revision Of `monitor`. Null while that is the launch's.
 */

/**
 * @typedef {object} EmbeddedRequest
 * @property {string} stream
 * @property {number} heard How many of that stream's messages have arrived.
 * @property {number} revision
 * @property {MonitorSettings | null} monitor
 * @property {{ name: string, input: string } | null} call
 * @property {number | null} ticket The call whose answer is wanted.
 * @property {number} sent When, in milliseconds since 1970.
 */

/** The plugin accepts a dialog by itself after this many milliseconds. */
const PLUGINS_PATIENCE = 30_000;

/** @param {MonitorSettings} monitor For a window's first document. */
function joinEmbedded(monitor) {
  const name = "native-e2e.embedded";
  if (window !== window.top || "native-e2e embedded" in window) return;
  // A webview starts on an empty page, which must not count as one that we came late to.
  const isBlank = location.href === "about:blank";

  /** @returns {EmbeddedBaton | undefined} */
  function takeBaton() {
    try {
      const text = window.sessionStorage.getItem(name);
      window.sessionStorage.removeItem(name);
      return text ? JSON.parse(text) : undefined;
    } catch {
      // Some origins have no storage.
      return undefined;
    }
  }

  let baton = takeBaton() ?? { stream: `${performance.timeOrigin}/${Math.random()}`, first: 0, messages: [], monitor, revision: null };
  const isFirst = document.readyState === "loading" && document.scripts.length === 0;
  const keep = (/** @type {object[]} */ batch) => batch.forEach((message) => baton.messages.push(message));
  const flush = isBlank ? () => {} : copyConsole(keep, () => installMonitor(baton.monitor, isFirst));
  const report = console.dirxml.bind(console, "native-e2e");

  const now = Date.now;
  let lastDialogClosed = 0;
  replaceDialogs((_kind, _values, showOwn) => {
    for (;;) {
      const opened = now();
      const answer = showOwn();
      lastDialogClosed = now();
      // An answer that took so long was not the test's, so the dialog is shown again.
      if (lastDialogClosed - opened < PLUGINS_PATIENCE - 10) return answer;
    }
  });

  // A driver leaves a page without asking, and the plugin has no way to. So its handlers get a copy.
  addEventListener("beforeunload", (event) => {
    if (!event.isTrusted) return;
    event.stopImmediatePropagation();
    dispatchEvent(new Event("beforeunload", { cancelable: true }));
  }, true);

  addEventListener("pagehide", () => {
    flush();
    try {
      window.sessionStorage.setItem(name, JSON.stringify(baton));
    } catch {
      // The next document then starts a new stream, and is found to lack the window's mocks.
    }
  });
  // A document that comes back from the history's cache runs no script anew.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    baton = takeBaton() ?? baton;
    installMonitor(baton.monitor);
  });

  /**
   * @param {MonitorSettings} monitor
   * @param {number} revision
   */
  function reinstallMonitor(monitor, revision) {
    const lackedMocks = baton.revision === null && JSON.stringify(monitor.mocks) !== JSON.stringify(baton.monitor.mocks);
    if (baton.revision === null) installedMonitor()?.requests.reportEscapes(monitor.network);
    Object.assign(baton, { monitor, revision });
    if (isBlank) return;
    if (lackedMocks) report(JSON.stringify({ window: { label: windowLabel(), is_whole: false } }));
    installMonitor(monitor);
  }

  /** @type {Map<number | null, string | null>} Null until the call has ended. */
  const answers = new Map();

  /**
   * @param {string} text
   * @param {() => unknown} code
   */
  function serve(text, code) {
    /** @type {EmbeddedRequest} */
    const { stream, heard, revision, monitor, call: wanted, ticket, sent } = JSON.parse(text);
    if (monitor) reinstallMonitor(monitor, revision);
    // A call that waited behind a dialog may have failed meanwhile. If not, it is sent again.
    const isCurrent = baton.revision === revision && sent >= lastDialogClosed;
    if (wanted && isCurrent) {
      if (ticket !== null) answers.set(ticket, null);
      call(wanted.name, wanted.input, code).then((answer) => ticket !== null && answers.set(ticket, answer));
    }
    const answer = answers.get(ticket);
    if (answer) answers.delete(ticket);
    if (stream === baton.stream) baton.first += baton.messages.splice(0, heard - baton.first).length;
    flush();
    const { first, messages } = baton;
    return JSON.stringify({ stream: baton.stream, first, messages, is_current: isCurrent, has_call: answer !== undefined, answer });
  }
  Object.defineProperty(window, "native-e2e embedded", { value: serve });
}
