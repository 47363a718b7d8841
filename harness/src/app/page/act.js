// Whether an element can be acted on, and where.
/* exported reaches, boundsOf */

/** @typedef {{ x: number, y: number }} Spot */

/**
 * @typedef {object} Aim
 * @property {Query[]} query
 * @property {"press" | "hover" | "drop" | "edit" | "keys"} purpose
 * @property {boolean} aside Keep clear of the centre, where a press would continue a double click.
 * @property {Spot} [inner] The element is a frame of another origin, and this is the place in it.
 */

/** More than the distance within which two presses make a double click. */
const STEP_ASIDE = 7;

const TRANSFORMS = ["transform", "translate", "rotate", "scale", "offsetDistance"];

/** @type {ScrollIntoViewOptions[]} The later ones get clear of sticky headers, footers and columns. */
const ALIGNMENTS = [
  { block: "center", inline: "nearest" },
  { block: "center", inline: "center" },
  { block: "end", inline: "end" },
  { block: "start", inline: "start" },
];

/**
 * Scrolls to the element if need be, and gives a point of this window at which the mouse reaches it.
 * @param {Aim} input
 */
function aim(input) {
  return withOne(input.query, async (element) => {
    const { purpose, inner } = input;
    const needsEnabled = purpose !== "hover" && purpose !== "drop";
    const state = needsEnabled ? "1 match, visible, enabled" : "1 match, visible";
    const unfit = () => {
      if (!element.isConnected) return "1 match, which the page then removed";
      if (!isVisible(element)) return "1 match, hidden";
      return needsEnabled && !isEnabled(element) ? "1 match, visible, disabled" : undefined;
    };
    // Keys reach what has the focus wherever it is, and editors hide the field that takes them.
    if (purpose === "keys" && holdsFocus(element) && isEnabled(element)) return { ready: { x: 0, y: 0, zoom: 1 } };
    let waiting = unfit();
    if (waiting) return { waiting };

    const first = input.aside ? freeSpot(element, input, true) : bringIntoReach(element, input);
    if ("waiting" in first) return { waiting: `${state}, ${first.waiting}` };
    const before = JSON.stringify(boundsOf(element));
    await nextFrame();
    waiting = unfit();
    if (waiting) return { waiting };
    if (JSON.stringify(boundsOf(element)) !== before || isAnimated(element)) return { waiting: `${state}, moving` };
    const spot = freeSpot(element, input, true);
    if ("waiting" in spot) return { waiting: `${state}, ${spot.waiting}` };

    if (!inner && (purpose === "press" || purpose === "hover")) watchPointer(element, purpose === "press");
    return { ready: { ...spot.ready, zoom: pageZoom() } };
  });
}

/**
 * Boxes do not tell of every animation: one shows no change until its second frame, and WebKit
 * does not update them for one that its compositor runs.
 * @param {Element} element
 */
function isAnimated(element) {
  const lineage = new Set(lineageOf(element));
  const pages = new Set([...lineage].map((each) => /** @type {Document | ShadowRoot} */ (each.getRootNode())));
  return [...pages].flatMap((page) => page.getAnimations()).some((animation) => {
    const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
    if (!effect?.target || effect.pseudoElement || !lineage.has(effect.target)) return false;
    // One that follows the scroll position runs for ever, and moves nothing by itself.
    if (animation.playState !== "running" || animation.timeline !== effect.target.ownerDocument.timeline) return false;
    return animation.pending || effect.getKeyframes().some((frame) => TRANSFORMS.some((name) => name in frame));
  });
}

/**
 * @param {Element} element
 * @param {Aim} input
 * @returns {Check<Spot>}
 */
function bringIntoReach(element, input) {
  const asItIs = freeSpot(element, input, false);
  if ("ready" in asItIs) return asItIs;
  const lineage = lineageOf(element);
  const box = [element, ...descendantsOf(element.checkVisibility() ? [] : [element]), ...lineage].find((each) => each.checkVisibility());
  let centred;
  for (const alignment of ALIGNMENTS) {
    box?.scrollIntoView({ ...alignment, behavior: "instant" });
    const spot = freeSpot(element, input, true);
    if ("ready" in spot) return spot;
    centred ??= { spot, offsets: lineage.map((each) => ({ left: each.scrollLeft, top: each.scrollTop })) };
  }
  // It waits in the middle, and not wherever the last try happened to leave it.
  centred?.offsets.forEach((offset, index) => lineage[index].scrollTo({ ...offset, behavior: "instant" }));
  return centred?.spot ?? asItIs;
}

/**
 * @param {Element} element
 * @param {Aim} input
 * @param {boolean} anyPart Whether to settle for the part that is in the window, of something that would fit it.
 * @returns {Check<Spot>}
 */
function freeSpot(element, { inner, aside }, anyPart) {
  const offsets = aside ? [[STEP_ASIDE, 0], [-STEP_ASIDE, 0], [0, STEP_ASIDE]] : [[0, 0]];
  const spots = inner
    ? [outOfFrame(element, inner)]
    : centresOf(element, anyPart).flatMap(({ x, y }) => offsets.map(([dx, dy]) => ({ x: x + dx, y: y + dy })));
  let cover;
  for (const spot of spots) {
    const tried = tryToReach(element, spot);
    if ("ready" in tried) return tried;
    cover ??= tried.cover;
  }
  if (!cover) return { waiting: "outside the window" };
  if (getComputedStyle(element).pointerEvents === "none") return { waiting: "with pointer-events: none" };
  if (lineageOf(element).some((each) => each.hasAttribute("inert"))) return { waiting: "inert" };
  return { waiting: `${isWithin(element, cover) ? "cut off in" : "covered by"} ${describe(cover)}` };
}

/**
 * The middle of each of its boxes: the middle of a link that wraps may not be on the link.
 * @param {Element} element
 * @param {boolean} anyPart
 */
function centresOf(element, anyPart) {
  const { innerWidth: right, innerHeight: bottom } = element.ownerDocument.defaultView ?? window;
  // A styled checkbox is often a dot that nobody can hit, with a label that is drawn in its place.
  const labels = element.matches("input:is([type=checkbox], [type=radio])") ? /** @type {HTMLInputElement} */ (element).labels : null;
  const boxes = [element, ...(labels ?? [])].flatMap((each) => [...extentOf(each).getClientRects()].slice(0, 20));
  return boxes.filter(({ width, height }) => width > 0 && height > 0).flatMap((box) => {
    const whole = { x: Math.floor(box.left + box.width / 2), y: Math.floor(box.top + box.height / 2) };
    const x = Math.floor((Math.max(box.left, 0) + Math.min(box.right, right)) / 2);
    const y = Math.floor((Math.max(box.top, 0) + Math.min(box.bottom, bottom)) / 2);
    return anyPart || box.width > right || box.height > bottom ? [whole, { x, y }] : [whole];
  });
}

/**
 * @param {Element} element
 * @param {Spot} spot In the element's own document.
 * @returns {{ ready: Spot } | { cover: Element | null }}
 */
function tryToReach(element, spot) {
  const top = elementAt(element.ownerDocument, spot);
  if (!top || !reaches(top, element)) return { cover: top };
  const frame = frameAround(element);
  return frame ? tryToReach(frame, outOfFrame(frame, spot)) : { ready: spot };
}

/**
 * Whether the mouse on `top` counts as the mouse on `element`.
 * @param {Element} top
 * @param {Element} element
 */
function reaches(top, element) {
  if (isWithin(top, element) || top.closest("label")?.control === element) return true;
  // The icons and captions in a button often let the pointer through to it.
  return getComputedStyle(element).pointerEvents === "none" && top === element.parentElement?.closest("button, a, [role=button]");
}

/**
 * A point inside a frame, as the document around that frame sees it.
 * @param {Element} frame
 * @param {Spot} spot
 */
function outOfFrame(frame, { x, y }) {
  const { offsetWidth, offsetHeight, clientLeft, clientTop } = /** @type {HTMLElement} */ (frame);
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  return {
    x: box.left + ((x + clientLeft + parseFloat(style.paddingLeft)) * box.width) / offsetWidth,
    y: box.top + ((y + clientTop + parseFloat(style.paddingTop)) * box.height) / offsetHeight,
  };
}

/**
 * The element's box in this window, or that of something inside it, if it is a frame.
 * @param {Element} element
 * @param {{ x: number, y: number, width: number, height: number }} [inner]
 */
function boundsOf(element, inner) {
  const { x, y, width, height } = inner ?? extentOf(element).getBoundingClientRect();
  let corners = [{ x, y }, { x: x + width, y: y + height }];
  for (let frame = inner ? element : frameAround(element); frame; frame = frameAround(frame)) {
    corners = corners.map(outOfFrame.bind(null, frame));
  }
  const [from, to] = corners;
  return { ...from, width: to.x - from.x, height: to.y - from.y };
}

/**
 * Input is placed in the webview's pixels, and WebKit does not tell a page its zoom. But the
 * thinnest line is one pixel of the screen, and an animation measures one without changing the DOM.
 */
function pageZoom() {
  if (window !== window.top || innerWidth === outerWidth) return 1;
  const hairline = { columnRuleStyle: "solid", columnRuleWidth: "0.1px" };
  const probe = document.documentElement.animate([hairline, hairline], 1000);
  const width = parseFloat(getComputedStyle(document.documentElement).columnRuleWidth);
  probe.cancel();
  return 1 / (width * devicePixelRatio);
}

offer({ aim });
