// What a launch asks a page about its init scripts, its clock and its language.

/** A webview's first, empty document has no scripts to come ahead of. */
function hasMissedInit() {
  return location.href !== "about:blank" && !Reflect.has(window, "native-e2e init");
}

/** Once only, however often this is asked before the next document comes. */
function reloadForInit() {
  return hasMissedInit() && !isBeingReloaded ? reload() : null;
}

/**
 * @param {ClockState} state
 * @returns {Check<number | null>} The date, if this document has a clock.
 */
function followClock(state) {
  /** @type {ClockHandle | undefined} */
  const clock = Reflect.get(window, "native-e2e clock");
  if (!clock && hasMissedInit()) throw new Refusal({ unexpected: `${location.href} started without the clock` });
  clock?.follow(state);
  const date = clock?.date();
  return date === null ? { waiting: "the page still fires the timers that are due; `jump` would fire each only once" } : { ready: date ?? null };
}

/** The one in which the page writes numbers and dates. */
function formatLocale() {
  return Reflect.get(window, "Intl").NumberFormat().resolvedOptions().locale;
}

offer({ hasMissedInit, reloadForInit, followClock, formatLocale, parse: () => null });
