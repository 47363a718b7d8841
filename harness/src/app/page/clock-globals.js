// The globals through which a page reads the time and waits for it, as the clock in `clock.js` serves them.
/* exported replaceTimeGlobals */

/** @param {PageClock} clock */
function replaceTimeGlobals(clock) {
  /** @type {any} */
  const page = window;
  /** @type {Record<string, PropertyDescriptor | undefined>} Where `engine/pristine` finds them for our own scripts. */
  const originals = Object.create(null);
  Object.defineProperty(window, "native-e2e originals", { value: originals });

  /**
   * @param {any} owner
   * @param {Record<string, unknown>} members Those that this browser lacks stay lacking.
   */
  function replace(owner, members) {
    for (const name of Object.keys(members).filter((name) => owner && name in owner)) {
      if (owner === window) originals[name] = Object.getOwnPropertyDescriptor(window, name);
      Object.defineProperty(owner, name, { value: members[name], configurable: true, writable: true });
    }
  }

  /** @param {boolean} repeats */
  const setting = (repeats) => (/** @type {any[]} */ ...given) => {
    if (given.length === 0) throw new page.TypeError("A timer needs a callback");
    const [handler, delay, ...values] = given;
    const run = () => (typeof handler === "function" ? Reflect.apply(handler, window, values) : page.eval(String(handler)));
    return clock.add("timer", run, delay | 0, repeats);
  };
  /**
   * @param {"frame" | "idle"} kind
   * @param {(real?: number) => unknown} argument
   */
  const requesting = (kind, argument) => (/** @type {unknown} */ callback, /** @type {any} */ options) => {
    if (typeof callback !== "function") throw new page.TypeError("The callback is not a function");
    return clock.add(kind, (real) => callback(argument(real)), Math.min(FRAME, options?.timeout || FRAME));
  };
  const clearing = (/** @type {ClockTimerKind} */ kind) => (/** @type {unknown} */ id) => clock.remove(kind, id);

  const RealDate = page.Date;
  /** @param {unknown[]} values */
  function Date(...values) {
    if (!new.target) return String(new RealDate(clock.date()));
    return Reflect.construct(RealDate, values.length > 0 ? values : [clock.date()], new.target);
  }
  Object.defineProperties(Date, Object.getOwnPropertyDescriptors(RealDate));
  replace(Date, { now: () => clock.date() });
  replace(RealDate.prototype, { constructor: Date });

  replace(window, {
    Date,
    setTimeout: setting(false),
    setInterval: setting(true),
    requestAnimationFrame: requesting("frame", (real) => clock.ticks(real)),
    requestIdleCallback: requesting("idle", idleDeadline),
    clearTimeout: clearing("timer"),
    clearInterval: clearing("timer"),
    cancelAnimationFrame: clearing("frame"),
    cancelIdleCallback: clearing("idle"),
  });

  const ports = page.MessagePort.prototype;
  originals["MessagePort.postMessage"] = Object.getOwnPropertyDescriptor(ports, "postMessage");
  replace(ports, { postMessage: new Proxy(ports.postMessage, { apply: (post, port, values) => (clock.tasks.notePost(), Reflect.apply(post, port, values)) }) });

  // On the prototype, since a window that is kept for another document gets another `performance`.
  const times = page.Performance.prototype;
  for (const name of ["now", "timeOrigin"]) originals[`Performance.${name}`] = Object.getOwnPropertyDescriptor(times, name);
  replace(times, { now: () => clock.ticks() });
  Object.defineProperty(times, "timeOrigin", { get: () => clock.origin });

  /** @type {WeakMap<Event, number>} Frameworks compare these with `performance.now()`. */
  const stamps = new WeakMap();
  const realStamp = /** @type {() => number} */ (Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp")?.get);
  Object.defineProperty(Event.prototype, "timeStamp", {
    get() {
      return stamps.get(this) ?? stamps.set(this, clock.ticks(Reflect.apply(realStamp, this, []))).get(this);
    },
  });

  replace(page.AbortSignal, {
    timeout(/** @type {number} */ delay) {
      const controller = new page.AbortController();
      clock.add("timer", () => controller.abort(new page.DOMException("The operation timed out.", "TimeoutError")), Number(delay) || 0);
      return controller.signal;
    },
  });

  const formats = page.Intl.DateTimeFormat.prototype;
  const [{ formatToParts }, boundFormat] = [formats, /** @type {() => Function} */ (Object.getOwnPropertyDescriptor(formats, "format")?.get)];
  replace(formats, {
    formatToParts(date = clock.date()) {
      return Reflect.apply(formatToParts, this, [date]);
    },
  });
  Object.defineProperty(formats, "format", {
    get() {
      const format = Reflect.apply(boundFormat, this, []);
      return (date = clock.date()) => format(date);
    },
  });

  const { Temporal } = page;
  const instant = () => Temporal.Instant.fromEpochMilliseconds(clock.date());
  const zoned = (zone = Temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  replace(Temporal?.Now, {
    instant,
    zonedDateTimeISO: zoned,
    plainDateTimeISO: (/** @type {unknown} */ zone) => zoned(zone).toPlainDateTime(),
    plainDateISO: (/** @type {unknown} */ zone) => zoned(zone).toPlainDate(),
    plainTimeISO: (/** @type {unknown} */ zone) => zoned(zone).toPlainTime(),
  });
}

/** Its time runs out as it is asked for, since a page may work until then and the clock may stand still. */
function idleDeadline() {
  let left = 50;
  return { didTimeout: false, timeRemaining: () => Math.max(0, left--) };
}
