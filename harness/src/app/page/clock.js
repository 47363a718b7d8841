// The clock of one document: its time, and the timers that wait for that. `app/clock` has the launch's side.
// It runs ahead of the monitor, and uses no other files but `clock-globals.js` and `clock-tasks.js`.
/* exported installClock */

/**
 * The launch's clock after its latest change. Times are in milliseconds since 1970.
 * @typedef {object} ClockState
 * @property {number} revision
 * @property {number} changed_at When that was, in real time.
 * @property {number} time What the clock showed then.
 * @property {boolean} is_running
 * @property {number | null} fixed The date that pages show in place of `time`.
 * @property {"set" | "stop" | { advance?: number, jump?: number }} change `stop` leaves each document at the date that it has reached.
 */

/** @typedef {"timer" | "frame" | "idle"} ClockTimerKind Each has its own functions to clear it. */

/** @typedef {{ id: number, kind: ClockTimerKind, due: number, every: number | null, run(time?: number): void, disarm?(): void }} ClockTimer */

/** @typedef {{ revision: number, time: number }} ClockReading */

/** @typedef {{ follow(state: ClockState): void, date(): number | null, connect(): void }} ClockHandle */

const CLOCK = "native-e2e clock";

/** The time between two animation frames while the clock is advanced. */
const FRAME = 16;

/** A browser fires a timer with a longer delay at once. */
const LONGEST_DELAY = 2 ** 31 - 1;

class PageClock {
  #real = {
    date: Date.now,
    ticks: performance.now.bind(performance),
    setTimeout: setTimeout.bind(window),
    clearTimeout: window.clearTimeout.bind(window),
    requestFrame: window.requestAnimationFrame.bind(window),
    cancelFrame: window.cancelAnimationFrame.bind(window),
  };
  #born = this.#real.date();
  /** @type {Map<number, ClockTimer>} */
  #timers = new Map();
  #lastId = 0;
  #revision = -1;
  #isRunning = false;
  /** @type {number | null} */
  #fixed = null;
  /** Until the page has looked, the clock may start anew. */
  #wasRead = false;
  /** `performance.now()` once all time has passed, less the real one while the clock runs. */
  #base = 0;
  /** The real `performance.now()` at which that was set. */
  #basedAt = 0;
  /** How much of that has yet to pass. */
  #lag = 0;
  /** @type {{ until: number, queue: ClockTimer[] } | null} While time passes. The last in the queue is due first. */
  #advance = null;
  /** The date at which `performance.now()` was zero. */
  origin = 0;
  tasks = taskWaiter();
  /** Called when the clock has caught up with a change. */
  onCaughtUp = () => {};

  /** Eighths add up with no rounding error, so a paused clock shows exactly what it was given. */
  #realTicks(real = this.#real.ticks()) {
    return Math.max(this.#basedAt, Math.floor(real * 8) / 8);
  }

  /** @param {number} [real] */
  #ticks(real) {
    return this.#base + (this.#isRunning ? this.#realTicks(real) : 0) - this.#lag;
  }

  /** @param {number} [real] The browser's own stamp on an event or a frame, if the time is wanted for that. */
  ticks(real) {
    this.#wasRead = true;
    return this.#ticks(real);
  }

  date() {
    const ticks = this.ticks();
    return this.#fixed ?? Math.floor(this.origin + ticks);
  }

  /** @returns {ClockReading | null} Null while timers are still being fired. */
  reading() {
    return this.#advance ? null : { revision: this.#revision, time: Math.floor(this.origin + this.#ticks()) };
  }

  /** @param {ClockState} state */
  follow({ revision, changed_at, time, is_running, fixed, change }) {
    if (revision <= this.#revision) return;
    const isFirst = this.#revision < 0 || (!this.#wasRead && changed_at < this.#born);
    // A document may start with an old state. Time that passed before it was there fires nothing.
    if (isFirst || revision > this.#revision + 1 || changed_at < this.#born) change = "set";
    const { advance = 0, jump = 0 } = typeof change === "object" ? change : {};
    const ticks = Math.ceil(isFirst ? (is_running ? this.#realTicks() : 0) : this.#ticks() + this.#lag) + advance + jump;
    [this.#revision, this.#isRunning, this.#fixed, this.#lag] = [revision, is_running, fixed, this.#lag + advance];
    this.#basedAt = this.#realTicks();
    this.#base = ticks - (is_running ? this.#basedAt : 0);
    if (change === "set") this.origin = time + (is_running ? this.#real.date() - changed_at : 0) - ticks;

    this.#timers.forEach((timer) => timer.disarm?.());
    if (this.#advance) this.#advance.until = ticks;
    else if (typeof change === "object") this.#letPass(ticks);
    else this.#settle();
  }

  #inOrder() {
    return [...this.#timers.values()].sort((one, other) => one.due - other.due || one.id - other.id);
  }

  #settle() {
    [this.#advance, this.#lag] = [null, 0];
    const now = this.#ticks();
    for (const timer of this.#inOrder()) this.#schedule(timer, now);
    this.onCaughtUp();
  }

  /**
   * Each timer gets a task of its own, so its promises settle before the next, and what it throws is uncaught.
   * @param {number} until
   */
  #letPass(until) {
    const advance = (this.#advance = { until, queue: this.#inOrder().reverse() });
    const fireNext = () => {
      let timer;
      do timer = advance.queue.pop();
      while (timer && !this.#timers.has(timer.id));
      if (!timer || timer.due > advance.until) return this.#settle();
      this.#lag -= Math.min(this.#lag, Math.max(0, timer.due - this.ticks()));
      try {
        this.#fire(timer);
      } finally {
        this.tasks.afterAll(fireNext);
      }
    };
    this.tasks.afterAll(fireNext);
  }

  /**
   * @param {ClockTimer} timer
   * @param {number} [real] The time of the browser's frame.
   */
  #fire(timer, real) {
    if (timer.every === null) {
      this.#timers.delete(timer.id);
    } else {
      const now = this.ticks();
      timer.due = timer.due + timer.every > now ? timer.due + timer.every : now + timer.every;
      this.#schedule(timer, now);
    }
    timer.run(real);
  }

  /**
   * While the clock runs, the browser's own timers and frames do the waiting.
   * @param {ClockTimer} timer
   * @param {number} now
   */
  #schedule(timer, now) {
    const { setTimeout, clearTimeout, requestFrame, cancelFrame } = this.#real;
    timer.disarm = undefined;
    if (this.#advance) {
      const { queue } = this.#advance;
      let [low, high] = [0, queue.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if ((queue[middle].due - timer.due || queue[middle].id - timer.id) > 0) low = middle + 1;
        else high = middle;
      }
      queue.splice(low, 0, timer);
    } else if (this.#isRunning) {
      const [fire, isFrame] = [(/** @type {number | undefined} */ real) => this.#fire(timer, real), timer.kind === "frame"];
      const id = isFrame ? requestFrame(fire) : setTimeout(fire, Math.min(LONGEST_DELAY, Math.ceil(timer.due - now)));
      timer.disarm = () => (isFrame ? cancelFrame : clearTimeout)(id);
    }
  }

  /**
   * @param {ClockTimerKind} kind
   * @param {ClockTimer["run"]} run
   */
  add(kind, run, delay = 0, repeats = false) {
    const now = this.ticks();
    // A timer that sets itself again with no delay would keep an advance from ever ending.
    const wait = kind === "frame" ? FRAME - (now % FRAME) : Math.max(delay, this.#advance || repeats ? 1 : 0);
    const timer = { id: ++this.#lastId, kind, due: now + wait, every: repeats ? wait : null, run };
    this.#timers.set(timer.id, timer);
    this.#schedule(timer, now);
    return timer.id;
  }

  /**
   * @param {ClockTimerKind} kind
   * @param {unknown} id
   */
  remove(kind, id) {
    const timer = this.#timers.get(Number(id));
    if (timer?.kind !== kind) return;
    timer.disarm?.();
    this.#timers.delete(timer.id);
  }
}

/**
 * Each frame has a clock of its own, which the top document keeps in step by messages, whatever its origin.
 * @param {ClockState} first
 */
function installClock(first) {
  // A frame or a popup may keep its window from its first, empty document. WebKit then drops its listeners and ports.
  if (CLOCK in window) return /** @type {ClockHandle} */ (Reflect.get(window, CLOCK)).connect();
  // A sandboxed frame that may run no scripts gets this one all the same, and could never answer.
  if (window !== window.top && window.matchMedia("(scripting: none)")?.matches) return;
  const clock = new PageClock();
  clock.follow(first);
  replaceTimeGlobals(clock);

  let latest = first;
  /** @type {Map<Window, { port: MessagePort, reading?: ClockReading }>} */
  const frames = new Map();
  /** @type {ClockHandle} */
  const handle = {
    follow(state) {
      if (state.revision <= latest.revision) return;
      clock.follow((latest = state));
      frames.forEach(({ port }) => port.postMessage(state));
    },
    /** The latest date that a document of this window shows, once all have caught up. */
    date() {
      frames.forEach((_, view) => view.closed && frames.delete(view));
      const readings = [clock.reading(), ...[...frames.values()].map(({ reading }) => reading)];
      const times = readings.map((reading) => (reading && reading.revision >= latest.revision ? reading.time : NaN));
      return times.includes(NaN) ? null : Math.max(...times);
    },
    connect() {
      clock.tasks.connect();
      if (window === window.top) return addEventListener("message", admit, true);
      join();
      addEventListener("pagehide", () => leave());
      // Other browsers keep the listeners for the next document, and do not run this again.
      addEventListener("DOMContentLoaded", join);
      addEventListener("pageshow", ({ persisted }) => persisted && join());
    },
  };

  /** @param {MessageEvent} event */
  function admit(event) {
    if (event.data !== CLOCK) return;
    event.stopImmediatePropagation();
    const [view, [port]] = [/** @type {Window | null} */ (event.source), event.ports];
    if (!view || !port) return;
    /** @type {{ port: MessagePort, reading?: ClockReading }} */
    const frame = { port };
    frames.set(view, frame);
    port.onmessage = ({ data }) => (data ? (frame.reading = data) : frames.get(view) === frame && frames.delete(view));
    port.postMessage(latest);
  }
  let leave = () => {};
  function join() {
    const { port1, port2 } = new MessageChannel();
    const report = () => void (clock.reading() && port1.postMessage(clock.reading()));
    clock.onCaughtUp = report;
    port1.onmessage = ({ data }) => (handle.follow(data), report());
    leave = () => port1.postMessage(null);
    window.top?.postMessage(CLOCK, "*", [port2]);
  }

  Object.defineProperty(window, CLOCK, { value: handle });
  handle.connect();
}
