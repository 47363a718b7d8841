// What a window is called. Both the monitor and the other page scripts include this.
/* exported windowLabel */

/**
 * Tauri's label. Other shells have none, so there it is the window's name, or else the last part
 * of its address. Nothing, while that is not known yet.
 * @returns {string | undefined}
 */
function windowLabel() {
  const internals = Reflect.get(window, "__TAURI_INTERNALS__");
  // The handler is there before Tauri's scripts have run.
  if (internals || Reflect.get(window, "webkit")?.messageHandlers?.ipc) return internals?.metadata?.currentWebview?.label;
  if (window.name || location.href === "about:blank") return window.name || undefined;
  const route = location.hash.startsWith("#/") ? location.hash.slice(1).split("?")[0] : "";
  const last = (/** @type {string} */ path) => path.split("/").findLast(Boolean);
  const name = last(route) ?? last(location.pathname)?.replace(/\.\w+$/, "");
  return !name || name === "index" ? "main" : name;
}
