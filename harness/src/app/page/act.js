// Whether an element can be acted on.
/* exported whyUnfit, hasRoomAt, willEnd, bringIntoReach */

/**
 * @typedef {object} Aim
 * @property {Query[]} query
 * @property {"press" | "hover" | "drop" | "edit" | "keys" | "focus"} purpose
 * @property {boolean} aside Keep clear of the usual point, where a press would continue a double click.
 * @property {Spot | null} [at] The one point that will do, from the element's corner.
 * @property {boolean} [force] It need not be enabled or still.
 * @property {Spot | null} [travel] How far the mouse is to go from there.
 * @property {Spot} [inner] The element is a frame of another origin, and this is the place in it.
 */

const TRANSFORMS = /^(transform|translate|rotate|scale|offsetDistance)$/;

/** A part that is narrower than this is aimed at only if scrolling shows no more. */
const ROOMY = 12;

/** What keeps moving for this many milliseconds, and stays about where it is, will not stop. */
const RESTLESS = 400;

const NO_POINT = { ready: { x: 0, y: 0, zoom: 1 } };

/** @type {ScrollIntoViewOptions[]} The later ones get clear of sticky headers, footers and columns. */
const ALIGNMENTS = [
  { block: "center", inline: "nearest" },
  { block: "center", inline: "center" },
  { block: "end", inline: "end" },
  { block: "start", inline: "start" },
];

/**
 * @typedef {object} Motion
 * @property {number} since
 * @property {number} seen
 * @property {Box} common Where it has been all that time.
 */

/** @type {WeakMap<Element, Motion>} Of what was moving at the last look. */
const motions = new WeakMap();

/**
 * Scrolls to the element if need be, and gives a point of this window at which the mouse reaches it.
 * @param {Aim} input
 */
function aim(input) {
  return withOne(input.query, async (found) => {
    const { purpose, inner, force, travel } = input;
    const isForKeys = purpose === "keys" || purpose === "focus";
    const element = (isForKeys || purpose === "edit" ? standInFor(found) : null) ?? surfaceOf(found);
    const needsEnabled = purpose !== "hover" && purpose !== "drop" && !force;
    // Keys reach what has the focus wherever it is, and editors hide the field that takes them.
    if (isForKeys && holdsFocus(surfaceOf(found)) && isEnabled(found)) return NO_POINT;
    let waiting = whyUnfit(element, needsEnabled);
    if (waiting) return { waiting };

    const state = (/** @type {string} */ more) => ({ waiting: `${fitness(element, needsEnabled)}, ${more}` });
    const isPress = purpose === "press" && !inner;
    let target = bringIntoReach(element, input);
    // Tab reaches a skip link, which shows only once it has the focus.
    if ("waiting" in target && purpose === "focus" && !inner && !new Sight().sees(element)) return NO_POINT;
    if ("waiting" in target) return state(target.waiting);
    // A press waits for its frame once the mouse is there, and so also sees what hovering changes.
    if (!force && (!isPress || motions.has(element) || animationsOf(element).length > 0)) {
      const before = boundsOf(element);
      await nextFrame();
      waiting = whyUnfit(element, needsEnabled);
      if (waiting) return { waiting };
      const room = roomOf(element, before);
      if (!room) return state("moving");
      target = roomiestSpot(element, input, room);
      if ("waiting" in target) return state(target.waiting);
    }

    const { spot } = target.ready;
    if (travel && window === window.top) refuseOutsideWindow({ x: spot.x + travel.x, y: spot.y + travel.y });
    if (!inner && (isPress || purpose === "hover")) watchPointer(element, input, target.ready);
    return { ready: { ...spot, zoom: pageZoom() } };
  });
}

/**
 * Keys need no point for the mouse on a field that is out of sight, with something drawn in its stead.
 * @param {Element} field
 */
function standInFor(field) {
  const sight = new Sight();
  return field.localName === "input" && isDisplayed(field) && isEnabled(field) && !sight.sees(field) && isStyledField(field, sight) ? parentOf(field) : null;
}

/**
 * @param {Element} element
 * @param {boolean} isEnabled
 */
function fitness(element, isEnabled) {
  const obstacle = new Sight().obstacleTo(element);
  return `1 match, ${obstacle ? `hidden (${obstacle})` : "visible"}${isEnabled ? ", enabled" : ""}`;
}

/**
 * @param {Element} element
 * @param {boolean} needsEnabled
 */
function whyUnfit(element, needsEnabled) {
  if (!element.isConnected) return "1 match, which the page then removed";
  if (areasOf(element).length === 0) return "1 match, hidden";
  if (!needsEnabled) return undefined;
  if (!isEnabled(element)) return `${fitness(element, false)}, disabled`;
  const inside = [element, element.shadowRoot].flatMap((root) => root?.querySelector(":disabled, [aria-disabled=true]") ?? []);
  const control = [controlOf(element), ...inside.filter((each) => isControl(each) && standsFor(each, element))].find((each) => !isEnabled(each));
  return control && `${fitness(element, false)}, whose ${describe(control)} is disabled`;
}

/**
 * The part of its document in which the element can be counted on, or nothing while it is on its
 * way somewhere. Of what pulses or bobs for ever, that is the part which it never leaves.
 * @param {Element} element
 * @param {Box} before Its bounds a frame ago.
 * @returns {Box | undefined}
 */
function roomOf(element, before) {
  const [bounds, animations, now] = [boundsOf(element), animationsOf(element), performance.now()];
  const viewport = viewportOf(element.ownerDocument);
  const known = motions.get(element);
  motions.delete(element);
  if (JSON.stringify(bounds) === JSON.stringify(before) && animations.length === 0) return viewport;
  const box = new Ruler().boxOf(element);
  const common = known && now - known.seen < 1000 ? overlapOf(known.common, box) : null;
  const motion = known && common && areaOf(common) > areaOf(box) / 3 ? { ...known, common } : { since: now, common: box };
  motions.set(element, { ...motion, seen: now });
  return !animations.some(willEnd) && now - motion.since > RESTLESS ? overlapOf(motion.common, viewport) : undefined;
}

/** @param {Animation} animation */
function willEnd({ effect }) {
  return effect?.getComputedTiming().endTime !== Infinity;
}

/**
 * @param {Element} element
 * @param {Box} before
 * @param {Spot} local
 */
function hasRoomAt(element, before, local) {
  const room = roomOf(element, before);
  return room !== undefined && areaOf(overlapOf(room, { ...local, width: 1, height: 1 })) > 0;
}

/**
 * Those that may move it, or change other `properties`.
 * Boxes do not tell of them all: one shows no change until its second
 * frame, and WebKit does not update them for one that its compositor runs.
 * @param {Element} element
 */
function animationsOf(element, properties = TRANSFORMS) {
  const lineage = new Set(lineageOf(element));
  const pages = new Set([...lineage].map((each) => /** @type {Document | ShadowRoot} */ (each.getRootNode())));
  return [...pages].flatMap((page) => page.getAnimations()).filter((animation) => {
    const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
    if (!effect?.target || effect.pseudoElement || !lineage.has(effect.target)) return false;
    // One that follows the scroll position runs for ever, and moves nothing by itself.
    if (animation.playState !== "running" || animation.timeline !== effect.target.ownerDocument.timeline) return false;
    return animation.pending || effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => properties.test(name)));
  });
}

/**
 * @param {Element} element
 * @param {Aim} input
 * @param {Box} [room]
 */
function roomiestSpot(element, input, room) {
  const roomy = freeSpot(element, input, ROOMY, room);
  return "ready" in roomy ? roomy : freeSpot(element, input, 1, room);
}

/**
 * @param {Element} element
 * @param {Aim} input
 * @returns {Check<Target>}
 */
function bringIntoReach(element, input) {
  const asItIs = freeSpot(element, input, ROOMY);
  if ("ready" in asItIs) return asItIs;
  const lineage = lineageOf(element);
  const box = boxHolderOf(element);
  let centred;
  for (const alignment of ALIGNMENTS) {
    // Chromium does not scroll to the frame around something that is fixed.
    for (const each of [...lineage.slice(1).filter(isFrame), box]) each?.scrollIntoView({ ...alignment, behavior: "instant" });
    if (input.at && !input.inner && !centred) scrollToPoint(element, input.at);
    const spot = freeSpot(element, input, ROOMY);
    if ("ready" in spot) return spot;
    centred ??= lineage.map((each) => ({ left: each.scrollLeft, top: each.scrollTop }));
  }
  // It waits in the middle, and not wherever the last try happened to leave it.
  centred?.forEach((offset, index) => lineage[index].scrollTo({ ...offset, behavior: "instant" }));
  return freeSpot(element, input, 1);
}

offer({ aim });
