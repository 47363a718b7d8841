// What the page sees of the mouse while an action uses it.
/* exported watchPointer, whenWatched */

/**
 * @typedef {object} PointerWatch
 * @property {Tracked} tracked
 * @property {Target} aimed
 * @property {Box} bounds The element's, when it was aimed at.
 * @property {AbortController} listening
 * @property {ReturnType<typeof hearInput>} hear
 * @property {boolean} force
 * @property {boolean} isExact The test has chosen the point, and so whatever part of the element is there.
 * @property {boolean} blind Where the element is, this page gets no events.
 * @property {boolean} entered The mouse has been on the element.
 * @property {Element | undefined} under
 * @property {Spot | undefined} screen Where the mouse is on the screen.
 * @property {Gesture | undefined} gesture
 * @property {boolean} pressed
 * @property {boolean} released
 * @property {DragEvent | undefined} dragStart
 * @property {number} dragOvers How many have come since the mouse was last somewhere else.
 * @property {number | undefined} answered How many of those had come when Rust first heard of one.
 * @property {boolean} dragEnded
 * @property {Spot | undefined} origin Where the page is on the screen, once a real mouse has shown that.
 */

/** @type {PointerWatch | undefined} */
let pointerWatch;

const UNSEEN_MOVE = "the mouse was moved, but the page did not see it";

/**
 * @param {Element} element
 * @param {Pick<Aim, "query" | "force" | "at">} aim
 * @param {Target} aimed
 */
function watchPointer(element, { query, force = false, at }, aimed) {
  pointerWatch?.listening.abort();
  const listening = new AbortController();
  const hear = hearInput(element, listening.signal);
  /** @type {PointerWatch} */
  const watch = {
    tracked: new Tracked(element, query), aimed, bounds: boundsOf(element), listening, hear, blind: isDeaf(element),
    force, isExact: Boolean(at), entered: false, under: undefined, screen: undefined, gesture: undefined, pressed: false, released: false,
    dragStart: undefined, dragOvers: 0, answered: undefined, dragEnded: false, origin: undefined,
  };
  pointerWatch = watch;

  // A disabled control gets no mouse events, and after a drag and drop WebKit skips a pointer event.
  hear("pointermove mousemove", (event, target) => {
    watch.entered ||= reaches(target, watch.tracked.element);
    watch.under = target;
    watch.screen = placeOnScreen(event);
    watch.dragEnded ||= watch.dragOvers > 0 && event.buttons === 0;
  });
  hear("pointerdown mousedown", () => (watch.pressed = true));
  hear("pointerup mouseup", () => (watch.released = true));
  hear("dragstart", (event, target) => {
    watch.dragStart = event;
    // The drop may take it out of the page, and then nothing above it hears of the end.
    target.addEventListener("dragend", () => (watch.dragEnded = true), { capture: true, signal: listening.signal });
  });
  hear("dragover", (event) => {
    const screen = placeOnScreen(event);
    const stayed = watch.screen && Math.abs(watch.screen.x - screen.x) <= 2 && Math.abs(watch.screen.y - screen.y) <= 2;
    [watch.dragOvers, watch.answered] = stayed ? [watch.dragOvers + 1, watch.answered] : [1, undefined];
    watch.screen = screen;
  });
  return watch;
}

/**
 * In whole pixels, as the engine's mouse events have it. Its pointer events may have fractions.
 * @param {MouseEvent} event
 */
function placeOnScreen({ screenX, screenY }) {
  const whole = layoutEngine() === "gecko" ? Math.round : Math.floor;
  return { x: whole(screenX), y: whole(screenY) };
}

/**
 * Checks what has been seen. With no watch, the action has already taken the page elsewhere.
 * @template T
 * @param {(watch: PointerWatch) => Check<T>} check
 * @returns {Check<T | null>}
 */
function whenWatched(check) {
  const isGone = !pointerWatch?.aimed.top.ownerDocument.defaultView && !pointerWatch?.gesture?.miss;
  return !pointerWatch || isGone || pointerWatch.blind ? { ready: null } : check(pointerWatch);
}

/** Gives what the mouse is on, unless it has been on the element. */
function hoverMissed() {
  return whenWatched(({ entered, under }) =>
    under ? { ready: entered ? null : describe(under) } : { waiting: UNSEEN_MOVE },
  );
}

/**
 * The last look before a press, with the mouse in place. Gives what is wrong, or else sets the guard.
 * @param {{ goal: Goal, times: number }} plan
 * @returns {Promise<string | null>}
 */
async function whyNotPress({ goal, times }) {
  if (!pointerWatch?.force) await nextFrame();
  const watch = pointerWatch;
  if (!watch || departures().length > 0) return "the page is being left";
  const { tracked: { element }, aimed, bounds, force, isExact } = watch;
  const unfit = whyUnfit(element, !force);
  if (unfit) return unfit;
  if (!force && !hasRoomAt(element, bounds, aimed.local)) return "1 match, visible, enabled, moving";
  const tried = tryToReach(element, aimed.local, !isExact);
  if ("cover" in tried) return `1 match, visible, enabled, but the mouse met ${tried.cover ? describe(tried.cover) : "nothing"}`;
  watch.aimed = tried.ready;
  watch.bounds = boundsOf(element);
  watch.gesture = new Gesture(watch, goal, times);
  return null;
}

/**
 * How a press has fared whose button is still down.
 * @returns {Check<Miss | null>}
 */
function pressMissed() {
  if (!pointerWatch?.gesture) return { ready: guardStrayPress() };
  const { gesture } = pointerWatch;
  /** @type {() => Check<Miss | null>} */
  const soFar = () => (gesture.presses > 0 ? { ready: gesture.soFar() } : { waiting: "the button was pressed, but the page did not see it" });
  return whenWatched(soFar);
}

/**
 * This page has come since the last look, and the button must click nothing on it.
 * @returns {Miss}
 */
function guardStrayPress() {
  // With no doctype, a bare `:active` finds only links.
  const held = [...document.querySelectorAll(":is(:active)")].at(-1);
  const top = held ?? document.documentElement;
  const nowhere = { x: 0, y: 0 };
  const watch = watchPointer(top, { query: [] }, { top, spot: nowhere, local: nowhere });
  const miss = held ? { again: `the mouse met ${describe(held)} on the next page` } : { interrupted: "another page came while the button was down" };
  watch.gesture = Gesture.spoilt(watch, miss);
  return miss;
}

/** How a gesture has ended. */
async function gestureMissed() {
  const outcome = whenWatched(({ gesture }) => gesture?.outcome() ?? { ready: null });
  if ("ready" in outcome) {
    pointerWatch?.listening.abort();
    await nextTask();
  }
  return outcome;
}

/** @returns {Check<Miss | null>} */
function dragMissed() {
  return { ready: pointerWatch ? null : { interrupted: "another page came in the middle of the drag" } };
}

function dragFinished() {
  return whenWatched(({ released, dragEnded, listening }) => {
    if (!dragEnded && !released) return { waiting: "the button was let go, but the page did not see it" };
    listening.abort();
    return { ready: null };
  });
}

/** @returns {Check<{ screen: Spot, scale: number } | null>} Null on a page that has come since the aim. */
function pointerSeen() {
  if (!pointerWatch) return { ready: null };
  const { screen } = pointerWatch;
  return screen ? { ready: { screen, scale: window.devicePixelRatio } } : { waiting: UNSEEN_MOVE };
}

/** @param {Spot} spot On the screen. */
async function whyPointerIsNotAt({ x, y }) {
  await nextFrame();
  if (!pointerWatch) return null;
  const { screen, dragStart, dragEnded, dragOvers } = pointerWatch;
  const isThere = screen?.x === x && screen.y === y;
  if (!dragStart || dragStart.defaultPrevented || dragEnded) {
    const cause = pointerWatch.pressed ? "a scroll bar or a frame of another origin may have taken it" : "another window or a native menu may be in the way";
    return isThere ? null : `${UNSEEN_MOVE}: ${cause}`;
  }
  // The desktop cancels a drop unless it has the page's answer to a `dragover` there, which it fetches at the next move.
  // One more move may have been on its way already.
  if (isThere && dragOvers > 0 && dragOvers >= (pointerWatch.answered ??= dragOvers) + 2) return null;
  return "a drag has begun, but the page gets no `dragover`: WebKitGTK sends none unless `dragstart` calls `setData`";
}

async function drawFrame() {
  await nextFrame();
  return { ready: null };
}

offer({ hoverMissed, whyNotPress, pressMissed, gestureMissed, dragMissed, dragFinished, pointerSeen, whyPointerIsNotAt, drawFrame });
