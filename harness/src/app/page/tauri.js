// Tauri's side of the page.
/* exported tauri */

/**
 * @typedef {{
 *   invoke(command: string, args: unknown, options: object): Promise<unknown>,
 *   transformCallback(callback: (value: any) => unknown): number,
 *   callbacks?: Map<number, (value: unknown) => unknown>,
 *   metadata?: { currentWebview?: { label: string } },
 * }} TauriInternals
 */

/** @returns {TauriInternals | undefined} */
function tauri() {
  return Reflect.get(window, "__TAURI_INTERNALS__");
}

function requireTauri() {
  const internals = tauri();
  if (!internals) throw misuse(`${location.href} is not a Tauri page, so it has no commands`, "");
  return internals;
}

/** @returns {PageMonitor | undefined} */
function installedMonitor() {
  return Reflect.get(window, Symbol.for("native-e2e.monitor"));
}

/** @param {{ command: string, args: unknown }} input */
function invoke({ command, args }) {
  const internals = requireTauri();
  // The monitor tells our calls from the app's by this header.
  return track(() => internals.invoke(command, args ?? {}, { headers: { "native-e2e": "1" } }));
}

/** @param {{ command: string, args: string }} input */
function listen({ command, args: event }) {
  const monitor = installedMonitor();
  if (!monitor) throw new Refusal({ unexpected: "the page was replaced before it could listen" });
  const handler = requireTauri().transformCallback(monitor.hear);
  return invoke({ command, args: { event, target: { kind: "Any" }, handler } });
}

/** @returns {Check<number>} */
function monitorId() {
  const monitor = installedMonitor();
  return monitor ? { ready: monitor.settings.id } : { waiting: "the inspector has not reached this window" };
}

/**
 * @param {string} marker
 * @returns {Check<null>}
 */
function receivedMarker(marker) {
  const monitor = installedMonitor();
  if (!monitor) return { waiting: "the inspector has not reached this window" };
  if (monitor.markers.has(marker)) return { ready: null };
  return { waiting: "the proxy has sent the response, but this page has not received it to its end" };
}

/** @param {MonitorReply} reply */
function replyToMonitor(reply) {
  installedMonitor()?.receive(reply);
  return null;
}

offer({ invoke, listen, monitorId, receivedMarker, replyToMonitor });
