// Finding a point at which the mouse reaches an element.
/* exported areasOf, freeSpot, reaches, controlInside */

/** More than the distance within which two presses make a double click. */
const STEP_ASIDE = 7;

/** Each is a hit test, which a large page is slow at. */
const MOST_PROBES = 90;

/** A wrapper with no more than this around its control is still that control, to the eye. */
const USUAL_PADDING = 12;

const BUTTON_LIKE = `button, a[href], summary, [role=button], [role=link], [role=checkbox], [role=radio], [role=switch],
  [role=tab], [role=option], [role^=menuitem]`;

const CONTROLS = `${BUTTON_LIKE}, input, select, textarea, [role=combobox], [role=slider], [role=textbox], [role=treeitem]`;

/**
 * The boxes in which to look for such a point, even if the element is transparent.
 * @param {Element} element
 * @returns {Box[]}
 */
function areasOf(element) {
  if (!isRendered(element)) return [];
  const ruler = new Ruler();
  /** @type {(node: Element | Text) => Box[]} */
  const boxesOf = (node) => {
    if (!isElement(node)) return ruler.boxesOf(node);
    const own = getComputedStyle(node).visibility === "visible" ? ruler.boxesOf(node) : [];
    return own.length > 0 ? own : shownChildrenOf(node).flatMap(boxesOf);
  };
  // The middle of a tree item with an open branch is somewhere in the branch.
  const branch = element.matches("[role=treeitem], [role^=menuitem]") && element.querySelector("[role=group], [role=menu]");
  const [own] = branch && hasBox(branch) ? boxesOf(element) : [];
  const height = own && branch ? ruler.boxOf(branch).y - own.y : 0;
  if (own && height > 0 && height < own.height) return [{ ...own, height }];
  if (element.matches("path, polyline") && getComputedStyle(element).fill === "none") return spotsAlong(/** @type {SVGPathElement} */ (element));
  // A styled checkbox is often a dot that nobody can hit, with a label that is drawn in its place.
  const labels = element.matches("input:is([type=checkbox], [type=radio])") ? /** @type {HTMLInputElement} */ (element).labels : null;
  return [element, ...(labels ?? [])].flatMap((each) => boxesOf(each).slice(0, 20));
}

/**
 * Most of the box around a line is empty.
 * @param {SVGPathElement} line
 */
function spotsAlong(line) {
  const { a, b, c, d, e, f } = line.getScreenCTM() ?? new DOMMatrix();
  return [0.5, 0.3, 0.7, 0.1, 0.9].map((part) => {
    const { x, y } = line.getPointAtLength(line.getTotalLength() * part);
    return { x: a * x + c * y + e - 1, y: b * x + d * y + f - 1, width: 2, height: 2 };
  });
}

/**
 * @typedef {object} Target
 * @property {Spot} spot In this window.
 * @property {Spot} local In the element's own document.
 * @property {Element} top What the mouse is on there.
 */

/**
 * The middle of the element, or else that of the largest part that is free.
 * @param {Element} element
 * @param {Aim} input
 * @param {number} least A part that is narrower than this does not count.
 * @param {Box} [within] The part of its document to keep to.
 * @returns {Check<Target>}
 */
function freeSpot(element, { inner, aside, purpose, at }, least, within = viewportOf(element.ownerDocument)) {
  if (at && !inner) return spotAt(element, at);
  /** @type {Element | null} */
  let cover = null;
  /** @param {Spot} spot */
  const probe = (spot) => {
    const tried = tryToReach(element, spot, purpose === "press");
    if ("cover" in tried) cover ??= tried.cover;
    return tried;
  };
  const areas = areasOf(element).map((whole) => ({ whole, part: overlapOf(whole, within) }));
  const isWorthTrying = (/** @type {{ whole: Box, part: Box }} */ { whole, part }) =>
    areaOf(part) > 0 && part.width >= Math.min(least, whole.width - 1) && part.height >= Math.min(least, whole.height - 1);
  const boxes = areas.filter(isWorthTrying).map(({ part }) => part);
  let found = inner ? probe(outOfFrame(element, inner)) : searchBoxes(element, boxes, least, probe);
  if (aside && !inner && "ready" in found) {
    const { x, y } = found.ready.local;
    const beside = [{ x: x + STEP_ASIDE, y }, { x: x - STEP_ASIDE, y }, { x, y: y + STEP_ASIDE }].map(probe);
    found = beside.find((tried) => "ready" in tried) ?? found;
  }
  return "ready" in found ? found : { waiting: whyUnreachable(element, cover) };
}

/**
 * @param {Element} element
 * @param {Spot} at
 * @returns {Check<Target>}
 */
function spotAt(element, at) {
  const { x, y, width, height } = new Ruler().boxOf(element);
  if (at.x >= width || at.y >= height) return { waiting: `too small for that point, at ${Math.round(width)} by ${Math.round(height)}` };
  // The mouse is on whole pixels, and the nearest may be outside.
  const inside = (/** @type {number} */ start, /** @type {number} */ offset, /** @type {number} */ length) =>
    Math.max(Math.ceil(start), Math.min(Math.round(start + offset), Math.ceil(start + length) - 1));
  const tried = tryToReach(element, { x: inside(x, at.x, width), y: inside(y, at.y, height) }, false);
  return "ready" in tried ? tried : { waiting: whyUnreachable(element, tried.cover) };
}

/** @typedef {{ ready: Target } | { cover: Element | null }} Probe */

/**
 * @param {Element} element
 * @param {Box[]} boxes
 * @param {number} least
 * @param {(spot: Spot) => Probe} probe
 * @returns {Probe}
 */
function searchBoxes(element, boxes, least, probe) {
  const ruler = new Ruler();
  const queue = boxes.map((box) => ({ box, isLidded: false }));
  for (let probes = 0; probes < MOST_PROBES && queue.length > 0; probes++) {
    if (probes >= boxes.length) queue.sort((one, other) => areaOf(other.box) - areaOf(one.box));
    const [{ box, isLidded }] = queue.splice(0, 1);
    const { x, y } = centreOf(box);
    const middle = { x: Math.floor(x), y: Math.floor(y) };
    let tried = probe(middle);
    // Firefox does not round a box to whole pixels, so a thin one may begin after that.
    if ("cover" in tried && (middle.x < box.x || middle.y < box.y)) tried = probe({ x: Math.max(middle.x, Math.ceil(box.x)), y: Math.max(middle.y, Math.ceil(box.y)) });
    if ("ready" in tried) return tried;
    const { cover } = tried;
    const isLid = cover?.ownerDocument === element.ownerDocument && !isWithin(element, cover);
    const lid = isLid ? overlapOf(box, ruler.boxOf(controlInside(element, cover) ?? cover)) : null;
    const around = lid && areaOf(lid) > 0 ? partsAround(lid, box) : [];
    // A lid over all of it may still have a hole or round corners, so its quarters get one try.
    const parts = around.length > 0 ? around : isLid && isLidded ? [] : quartersOf(box);
    const roomy = parts.filter(({ width, height }) => Math.min(width, height) >= least);
    queue.push(...roomy.map((part) => ({ box: part, isLidded: isLid && around.length === 0 })));
  }
  return { cover: null };
}

/**
 * @param {Box} lid
 * @param {Box} box
 */
function partsAround(lid, box) {
  const [right, bottom] = [lid.x + lid.width, lid.y + lid.height];
  const parts = [
    { ...box, width: lid.x - box.x },
    { ...box, x: right, width: box.x + box.width - right },
    { ...box, height: lid.y - box.y },
    { ...box, y: bottom, height: box.y + box.height - bottom },
  ];
  return parts.filter(({ width, height }) => Math.min(width, height) >= 1);
}

/** @param {Box} box */
function quartersOf(box) {
  const [width, height] = [box.width / 2, box.height / 2];
  return [box.y, box.y + height].flatMap((y) => [box.x, box.x + width].map((x) => ({ x, y, width, height })));
}

/**
 * @param {Element} element
 * @param {Spot} local
 * @param {boolean} isPress
 * @returns {Probe}
 */
function tryToReach(element, local, isPress) {
  const top = elementAt(element.ownerDocument, local);
  if (!top || !reaches(top, element) || (isPress && controlInside(element, top))) return { cover: top };
  const frame = frameAround(element);
  const outer = frame && tryToReach(frame, outOfFrame(frame, local), false);
  return outer && "cover" in outer ? outer : { ready: { spot: outer?.ready.spot ?? local, local, top } };
}

/**
 * @param {Element} element
 * @param {Element | null} cover
 */
function whyUnreachable(element, cover) {
  if (!cover) return "outside the window";
  const control = controlInside(element, cover);
  if (control) return `covered by ${describe(control)}, a control inside it: name that one to press it`;
  if (getComputedStyle(element).pointerEvents === "none") return "with pointer-events: none";
  if (lineageOf(element).some((each) => each.hasAttribute("inert"))) return "inert";
  return `${isWithin(element, cover) ? "cut off in" : "covered by"} ${describe(cover)}`;
}

/**
 * Whether the mouse on `top` counts as the mouse on `element`.
 * @param {Element} top
 * @param {Element} element
 */
function reaches(top, element) {
  if (isWithin(top, element) || top.closest("label")?.control === element) return true;
  // The icons and captions in a button often let the pointer through to it.
  if (getComputedStyle(element).pointerEvents !== "none") return false;
  const [own, hit] = [element, top].map((start) => lineageOf(start).find(isControl));
  return own !== undefined && own === hit && own.matches(`${BUTTON_LIKE}, label`);
}

/** @param {Element} element */
function isControl(element) {
  return element.matches(CONTROLS) || isEditingHost(element) || (element.localName === "label" && controlOf(element) !== element);
}

/**
 * The control inside the element that a press on `top` would go to in its place.
 * @param {Element} element
 * @param {Element} top
 */
function controlInside(element, top) {
  const lineage = lineageOf(top);
  const between = lineage.slice(0, Math.max(lineage.indexOf(element), 0));
  return between.findLast((each) => isControl(each) && !standsFor(each, element));
}

/**
 * Whether a person would take the two for one thing, as a button and the wrapper with its test id.
 * @param {Element} control
 * @param {Element} element
 */
function standsFor(control, element) {
  // A press on a label goes to its control anyway.
  const label = control.closest("label");
  if (label?.control === control && (label === element || standsFor(label, element))) return true;
  const ruler = new Ruler();
  const [{ width, height }, whole] = [ruler.boxOf(control), ruler.boxOf(element)];
  const fillsHalf = (/** @type {number} */ padding) => (width + 2 * padding) * (height + 2 * padding) > areaOf(whole) / 2;
  if (isTypedField(control) || isEditingHost(control)) return fillsHalf(0);
  // A card is often made a link by one that is stretched over it.
  const isStretched = ["::before", "::after"].some((pseudo) => getComputedStyle(control, pseudo).position === "absolute");
  if (control.matches("a[href]") && (isStretched || width * height > areaOf(whole) * 0.9)) return true;
  return (fillsHalf(USUAL_PADDING) || element.matches(BUTTON_LIKE)) && shownTextOf(control) === shownTextOf(element) && hasOneControl(element);
}

/** @param {Element} element */
function hasOneControl(element) {
  const controls = descendantsOf([element]).filter((each) => isControl(each) && isRendered(each));
  return controls.every((each) => isWithin(each, controls[0]) || controlOf(each) === controls[0] || each === controlOf(controls[0]));
}
