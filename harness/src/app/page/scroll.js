// Scrolling to an element, and through a list.
/* exported boxHolderOf, scrollToPoint */

/** How much of a list's view one turn of the wheel passes. The rest keeps a row on the edge from being missed. */
const STRIDE = 0.85;

/**
 * What to scroll to for an element, which may have no box of its own.
 * @param {Element} element
 */
function boxHolderOf(element) {
  return [element, ...descendantsOf(element.checkVisibility() ? [] : [element]), ...lineageOf(element)].find((each) => each.checkVisibility());
}

/**
 * Brings a point of the element to the middle of each scroller around it.
 * @param {Element} element
 * @param {Spot} at
 */
function scrollToPoint(element, at) {
  for (const each of lineageOf(element).slice(1)) {
    const isRoot = each === each.ownerDocument.scrollingElement;
    const port = isRoot ? frameAround(each) : each;
    const [{ x, y }, middle] = [boundsOf(element), centreOf(port ? boundsOf(port) : viewportOf(document))];
    each.scrollBy({ left: x + at.x - middle.x, top: y + at.y - middle.y, behavior: "instant" });
  }
}

/**
 * Gives a point of what then shows, for the frames around this one to bring into view.
 * @param {{ query: Query[], inner?: Spot }} input
 */
function reveal({ query, inner }) {
  return withOne(query, async (found) => {
    const unfit = whyUnfit(found, false);
    if (unfit) return { waiting: unfit };
    boxHolderOf(found)?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    // This gets clear of a sticky header. What stays covered is in view all the same.
    bringIntoReach(found, { query, inner, purpose: "hover", aside: false });
    await nextFrame();
    // A list may draw all its rows anew as it scrolls.
    const element = found.isConnected ? found : findOne(query);
    if (!element) return { waiting: "1 match, which the page then removed" };
    const views = (inner ? [{ ...inner, width: 1, height: 1 }] : areasOf(element)).map((area) => {
      const frame = inner ? element : frameAround(element);
      return overlapOf(frame ? boundsOf(frame, area) : area, viewportOf(document));
    });
    const shown = views.find((view) => areaOf(view) > 0);
    return shown ? { ready: centreOf(shown) } : { waiting: "1 match, outside the window" };
  });
}

/**
 * How far it scrolls each way under a wheel.
 * @param {Element} element
 */
function rangeOf(element) {
  const [isRoot, { overflowX, overflowY }] = [element === element.ownerDocument.scrollingElement, getComputedStyle(element)];
  const scrolls = (/** @type {string} */ overflow) => (isRoot ? !/hidden|clip/.test(overflow) : /auto|scroll/.test(overflow));
  return {
    across: scrolls(overflowX) ? element.scrollWidth - element.clientWidth : 0,
    down: scrolls(overflowY) ? element.scrollHeight - element.clientHeight : 0,
  };
}

/**
 * The list itself, or else the nearest scroller in its middle or around it.
 * @param {Element} list
 */
function scrollerOf(list) {
  const top = elementAt(list.ownerDocument, centreOf(overlapOf(new Ruler().boxOf(list), viewportOf(list.ownerDocument))));
  const lineage = top && isWithin(top, list) ? lineageOf(top) : [];
  const inside = lineage.slice(0, lineage.indexOf(list) + 1).reverse();
  return [list, ...inside, ...lineageOf(list)].find((each) => Object.values(rangeOf(each)).some((range) => range > 1));
}

/**
 * @typedef {object} NextTurn
 * @property {number} right
 * @property {number} down
 * @property {number} offset How far the list is from its top or its left end.
 * @property {number} length
 */

/** @type {{ scroller: Element, left: number, top: number, way: number } | undefined} Where the last of those should take its list. */
let turnGoal;

/**
 * No turn goes past an end, where the wheel would scroll what is around the list.
 * @param {{ query: Query[], isForward: boolean }} input
 * @returns {Check<NextTurn>}
 */
function nextTurn({ query, isForward }) {
  return withOne(query, (list) => {
    const unfit = whyUnfit(list, false);
    if (unfit) return { waiting: unfit };
    const scroller = scrollerOf(list);
    if (!scroller) return { ready: { right: 0, down: 0, offset: 0, length: 0 } };
    const [{ across, down }, { display, flexDirection, direction }] = [rangeOf(scroller), getComputedStyle(scroller)];
    const isUpright = down > 1;
    const [length, view, position] = isUpright ? [down, scroller.clientHeight, scroller.scrollTop] : [across, scroller.clientWidth, scroller.scrollLeft];
    // One that starts at its far end counts from there, in negative numbers.
    const isFlipped = display.endsWith("flex") && flexDirection === (isUpright ? "column-reverse" : "row-reverse");
    const offset = Math.round(position + (isFlipped !== (!isUpright && direction === "rtl") ? length : 0));
    const room = isForward ? length - offset : offset;
    const turn = room <= 1 ? 0 : Math.ceil(Math.min(room, view * STRIDE)) * (isForward ? 1 : -1);
    const [right, forward] = isUpright ? [0, turn] : [turn, 0];
    turnGoal = { scroller, left: scroller.scrollLeft + right, top: scroller.scrollTop + forward, way: Math.sign(turn) };
    return { ready: { right, down: forward, offset: offset <= 1 ? 0 : offset, length } };
  });
}

/**
 * A wheel scrolls on another thread, and the page learns of it a frame or more later.
 * @returns {Promise<Check<null>>}
 */
async function scrollRests() {
  // A list may have drawn the row under the mouse anew.
  const start = pointerWatch?.under?.isConnected ? pointerWatch.under : pointerWatch?.tracked.element;
  const scrollers = start ? lineageOf(start) : [];
  const offsets = () => scrollers.map((each) => `${each.scrollLeft} ${each.scrollTop}`).join();
  const before = offsets();
  for (let frames = 0; frames < 3; frames++) await nextFrame();
  return offsets() === before ? { ready: null } : { waiting: "the wheel was turned, and the page still scrolls" };
}

/** A list that has come as far as it was meant to need not be watched to rest. It only has to draw its rows. */
async function turnHasEnded() {
  await nextFrame();
  const { scroller, left = 0, top = 0, way = 0 } = turnGoal ?? {};
  // A log that follows its own end goes further, and may never rest.
  if (!scroller || (left - scroller.scrollLeft + top - scroller.scrollTop) * way > 1.5) return scrollRests();
  for (let frames = 0; frames < 2; frames++) await nextFrame();
  return { ready: null };
}

offer({ reveal, nextTurn, scrollRests, turnHasEnded });
