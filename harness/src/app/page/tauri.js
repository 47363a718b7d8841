// Tauri's side of the page.
/* exported tauri */

/**
 * @typedef {{
 *   invoke(command: string, args: unknown): Promise<unknown>,
 *   metadata?: { currentWebview?: { label: string } },
 * }} TauriInternals
 */

/** @returns {TauriInternals | undefined} */
function tauri() {
  return Reflect.get(window, "__TAURI_INTERNALS__");
}

/** @param {{ command: string, args: unknown }} input */
function invoke({ command, args }) {
  const internals = tauri();
  if (!internals) throw misuse(`${location.href} is not a Tauri page, so it has no commands`, "");
  return track(() => internals.invoke(command, args ?? {}));
}

offer({ invoke });
