// What the page sees of the mouse while an action uses it.
/* exported watchPointer */

/**
 * @typedef {object} PointerWatch
 * @property {Element} element
 * @property {AbortController} listening
 * @property {boolean} blind Where the element is, this page gets no events.
 * @property {boolean} entered The mouse has been on the element.
 * @property {Element | undefined} under
 * @property {Spot | undefined} screen Where the mouse is on the screen.
 * @property {{ missed: string | null } | undefined} press
 * @property {{ pointerup: number, mouseup: number }} releases
 * @property {DragEvent | undefined} dragStart
 * @property {number} dragOvers How many have come since the mouse was last somewhere else.
 * @property {boolean} dragEnded
 */

/** @type {PointerWatch | undefined} */
let pointerWatch;

/** @type {WeakSet<Event>} The input of an engine that has no real one. */
const scriptedEvents = new WeakSet();

/** If the press never comes, its guard must not stop somebody else's. In milliseconds. */
const GUARD_LIFE = 10_000;

const UNSEEN_MOVE = "the mouse was moved, but the page did not see it";

/**
 * The page can change between our aim and the press. A guard keeps a press that lands on something
 * else from having any effect, so that it is safe to aim again.
 * @param {Element} element
 * @param {boolean} guarded
 */
function watchPointer(element, guarded) {
  pointerWatch?.listening.abort();
  /** @type {PointerWatch} */
  const watch = {
    element, listening: new AbortController(), blind: isForeignFrame(element) || !runsListeners(element), entered: false,
    under: undefined, screen: undefined, press: undefined, releases: { pointerup: 0, mouseup: 0 },
    dragStart: undefined, dragOvers: 0, dragEnded: false,
  };
  pointerWatch = watch;
  const guardedUntil = guarded ? performance.now() + GUARD_LIFE : 0;
  const views = new Set([...reachableViews(window), ...lineageOf(element).map((each) => each.ownerDocument.defaultView)]);
  const options = { capture: true, signal: watch.listening.signal };
  /**
   * @param {string} types
   * @param {(event: MouseEvent, target: Element) => void} listener
   */
  const on = (types, listener) => {
    /** @param {Event} event */
    const ifReal = (event) => {
      const target = /** @type {Node[]} */ (event.composedPath()).find(isElement);
      if ((event.isTrusted || scriptedEvents.has(event)) && target) listener(/** @type {MouseEvent} */ (event), target);
    };
    for (const view of views) types.split(" ").forEach((type) => view?.addEventListener(type, ifReal, options));
  };

  // A disabled control gets no mouse events, and after a drag and drop WebKit skips a pointer event.
  on("pointermove mousemove", (event, target) => {
    watch.entered ||= reaches(target, element);
    watch.under = target;
    watch.screen = { x: Math.round(event.screenX), y: Math.round(event.screenY) };
    watch.dragEnded ||= watch.dragOvers > 0 && event.buttons === 0;
  });
  on("pointerdown mousedown", (_, target) => {
    watch.press ??= { missed: performance.now() < guardedUntil && !reaches(target, element) ? describe(target) : null };
  });
  on("pointerup mouseup", ({ type }) => void watch.releases[/** @type {"mouseup"} */ (type)]++);
  on("pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu", (event) => {
    if (!watch.press?.missed || performance.now() > guardedUntil) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
  on("dragstart", (event, target) => {
    watch.dragStart = /** @type {DragEvent} */ (event);
    // The drop may take it out of the page, and then nothing above it hears of the end.
    target.addEventListener("dragend", () => (watch.dragEnded = true), options);
  });
  on("dragover", (event) => {
    const screen = { x: Math.round(event.screenX), y: Math.round(event.screenY) };
    const stayed = watch.screen && Math.abs(watch.screen.x - screen.x) <= 2 && Math.abs(watch.screen.y - screen.y) <= 2;
    watch.dragOvers = stayed ? watch.dragOvers + 1 : 1;
    watch.screen = screen;
  });
  return watch;
}

/**
 * In a frame that may run no scripts, WebKit does not call our listeners either.
 * @param {Element} element
 */
function runsListeners(element) {
  let heard = false;
  element.ownerDocument.addEventListener("native-e2e", () => (heard = true), { once: true });
  element.ownerDocument.dispatchEvent(new Event("native-e2e"));
  return heard;
}

/**
 * @param {Window} view
 * @returns {Window[]}
 */
function reachableViews(view) {
  const frames = [...view.document.querySelectorAll("iframe")].map((frame) => frame.contentDocument?.defaultView);
  return [view, ...frames.flatMap((frame) => (frame ? reachableViews(frame) : []))];
}

/**
 * Checks what has been seen. With no watch, the action has already taken the page elsewhere.
 * @template T
 * @param {(watch: PointerWatch) => Check<T>} check
 * @returns {Check<T | null>}
 */
function whenWatched(check) {
  // A frame may go before the press, which then meets what lay beneath.
  const gone = !pointerWatch?.element.ownerDocument.defaultView && !pointerWatch?.press?.missed;
  return !pointerWatch || gone || pointerWatch.blind ? { ready: null } : check(pointerWatch);
}

/** Gives what the mouse is on, unless it has been on the element. */
function hoverMissed() {
  return whenWatched(({ entered, under }) =>
    under ? { ready: entered ? null : describe(under) } : { waiting: UNSEEN_MOVE },
  );
}

/** Gives what the press landed on, unless that is the element. */
function pressMissed() {
  if (!pointerWatch) guardStrayPress();
  return whenWatched(({ press }) =>
    press ? { ready: press.missed } : { waiting: "the button was pressed, but the page did not see it" },
  );
}

/** If this page came between the aim and the press, the button is down on it, and must click nothing. */
function guardStrayPress() {
  // With no doctype, a bare `:active` finds only links.
  const held = [...document.querySelectorAll(":is(:active)")].at(-1);
  if (held) watchPointer(held, true).press = { missed: `${describe(held)} on the next page` };
}

/** @param {number} count */
function pointerReleased(count) {
  return whenWatched(({ releases, dragEnded, listening }) => {
    const done = dragEnded || Math.max(releases.pointerup, releases.mouseup) >= count;
    if (done) listening.abort();
    return done ? { ready: null } : { waiting: "the button was let go, but the page did not see it" };
  });
}

/** @returns {Check<{ screen: Spot, scale: number }>} */
function pointerSeen() {
  const screen = pointerWatch?.screen;
  return screen ? { ready: { screen, scale: devicePixelRatio } } : { waiting: UNSEEN_MOVE };
}

/** @param {Spot} spot On the screen. */
async function whyPointerIsNotAt({ x, y }) {
  await nextFrame();
  const { screen, dragStart, dragEnded, dragOvers = 0 } = pointerWatch ?? {};
  const isThere = screen?.x === x && screen.y === y;
  if (!dragStart || dragStart.defaultPrevented || dragEnded) {
    return isThere ? null : `${UNSEEN_MOVE}: another window or a native menu may be in the way`;
  }
  // The desktop cancels a drop unless the page's answer to a `dragover` there has reached it.
  if (isThere && dragOvers >= 2) return null;
  return "a drag has begun, but the page gets no `dragover`: WebKitGTK sends none unless `dragstart` calls `setData`";
}

/**
 * A wheel scrolls on another thread, and the page learns of it a frame or more later.
 * @returns {Promise<Check<null>>}
 */
async function scrollRests() {
  const scrollers = pointerWatch ? lineageOf(pointerWatch.under ?? pointerWatch.element) : [];
  const offsets = () => scrollers.map((each) => [each.scrollLeft, each.scrollTop]).join();
  const before = offsets();
  await nextFrame().then(nextFrame).then(nextFrame);
  return offsets() === before ? { ready: null } : { waiting: "the wheel was turned, and the page still scrolls" };
}

async function drawFrame() {
  await nextFrame();
  return { ready: null };
}

offer({ hoverMissed, pressMissed, pointerReleased, pointerSeen, whyPointerIsNotAt, scrollRests, drawFrame });
