// Where things are, in the pixels that `elementFromPoint` and the mouse use.
/* exported Ruler, hasBox, boundsOf, boxOutOfFrame, outOfFrame, intoFrame, overlapOf, centreOf, areaOf, viewportOf, pageZoom */

/** @typedef {{ x: number, y: number }} Spot */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/** @param {Box} box */
function centreOf({ x, y, width, height }) {
  return { x: x + width / 2, y: y + height / 2 };
}

/** @param {Box} box */
function areaOf({ width, height }) {
  return width * height;
}

/**
 * @param {Box} one
 * @param {Box} other
 * @returns {Box}
 */
function overlapOf(one, other) {
  const [x, y] = [Math.max(one.x, other.x), Math.max(one.y, other.y)];
  const width = Math.min(one.x + one.width, other.x + other.width) - x;
  const height = Math.min(one.y + one.height, other.y + other.height) - y;
  return { x, y, width: Math.max(width, 0), height: Math.max(height, 0) };
}

/**
 * @param {Spot[]} spots
 * @returns {Box}
 */
function boxAround(spots) {
  const [x, y] = [spots.reduce((least, { x }) => Math.min(least, x), Infinity), spots.reduce((least, { y }) => Math.min(least, y), Infinity)];
  return { x, y, width: spots.reduce((most, spot) => Math.max(most, spot.x - x), 0), height: spots.reduce((most, spot) => Math.max(most, spot.y - y), 0) };
}

/** @param {Document} page */
function viewportOf(page) {
  const { innerWidth: width, innerHeight: height } = page.defaultView ?? window;
  return { x: 0, y: 0, width, height };
}

/**
 * Whether it takes up room, even if it is transparent or cut off.
 * @param {Element} element
 */
function hasBox(element) {
  return isRendered(element) && getComputedStyle(element).visibility === "visible" && areaOf(new Ruler().boxOf(element)) > 0;
}

/** Measures a page that does not change meanwhile. A box is in the viewport of its own document. */
class Ruler {
  /** @type {Map<Element, number>} */
  #zooms = new Map();

  /**
   * @param {Element | Text} node
   * @returns {Box}
   */
  boxOf(node) {
    return this.#corrected(extentOf(node).getBoundingClientRect(), node);
  }

  /**
   * One for each line of something that wraps.
   * @param {Element | Text} node
   * @param {Element | Range} [part]
   */
  boxesOf(node, part = extentOf(node)) {
    // WebKit adds an empty box at the end of the line before.
    const drawn = [...part.getClientRects()].map((rect) => this.#corrected(rect, node));
    return drawn.filter((box) => areaOf(box) > 0);
  }

  /**
   * @param {DOMRect} rect
   * @param {Element | Text} node
   */
  #corrected({ x, y, width, height }, node) {
    // The box of a level or upright line leaves out its stroke.
    if ((width === 0) !== (height === 0) && isElement(node) && node.matches("line, path, polyline")) {
      const { stroke, strokeWidth } = getComputedStyle(node);
      const thickness = stroke === "none" ? 0 : parseFloat(strokeWidth);
      [x, y, width, height] = width === 0 ? [x - thickness / 2, y, thickness, height] : [x, y - thickness / 2, width, thickness];
    }
    const zoom = this.zoomLeftOut(isElement(node) ? node : holderOf(node));
    if (zoom === 1) return { x, y, width, height };
    const { scrollX, scrollY } = node.ownerDocument.defaultView ?? window;
    return { x: (x + scrollX) * zoom - scrollX, y: (y + scrollY) * zoom - scrollY, width: width * zoom, height: height * zoom };
  }

  /**
   * Before CSS's `zoom` was a standard, an element's boxes were given in its own zoomed pixels.
   * @param {Element | null} element
   * @returns {number}
   */
  zoomLeftOut(element) {
    if (!element) return 1;
    let zoom = this.#zooms.get(element);
    if (zoom === undefined) {
      const own = Number(getComputedStyle(element).zoom) || 1;
      const isRoot = element === element.ownerDocument.documentElement;
      zoom = (isRoot ? 1 : this.zoomLeftOut(parentOf(element))) * (own === 1 || !leavesZoomOut(element) ? 1 : own);
      this.#zooms.set(element, zoom);
    }
    return zoom;
  }
}

/**
 * No feature tells which way an engine has it, but `offsetWidth` is without the zoom in both.
 * @param {Element} zoomed
 */
function leavesZoomOut(zoomed) {
  const { offsetWidth: width, offsetHeight: height } = /** @type {HTMLElement} */ (zoomed);
  const ratio = zoomed.getBoundingClientRect().width / turnedSize(turnOf(zoomed), width, height).width;
  const zoom = ancestryOf(zoomed).reduce((all, each) => all * (Number(getComputedStyle(each).zoom) || 1), 1);
  const canTell = zoom !== 1 && ratio > 0 && ratio < Infinity;
  return canTell ? Math.abs(Math.log(ratio)) < Math.abs(Math.log(ratio / zoom)) : zoomed.currentCSSZoom === undefined;
}

/**
 * The element, and then its ancestors in its own document.
 * @param {Element} element
 */
function ancestryOf(element) {
  return lineageOf(element).filter((each) => each.ownerDocument === element.ownerDocument);
}

/**
 * What measures a node. Text and an element with `display: contents` have no box of their own.
 * @param {Element | Text} node
 * @returns {Element | Range}
 */
function extentOf(node) {
  if (isElement(node) && getComputedStyle(node).display !== "contents") return node;
  const range = node.ownerDocument.createRange();
  range.selectNodeContents((isElement(node) && node.shadowRoot) || node);
  return range;
}

/** @typedef {{ a: number, b: number, c: number, d: number }} Turn The part of a transform that is no shift. */

/**
 * What the element's transform and those of its ancestors come to.
 * @param {Element} element
 * @returns {Turn}
 */
function turnOf(element) {
  const steps = ancestryOf(element).reverse().flatMap((each) => {
    const { rotate, scale, transform } = getComputedStyle(each);
    return [
      /^\S+deg$/.test(rotate) ? `rotate(${rotate})` : "",
      /\d/.test(scale) ? `scale(${scale.split(" ").slice(0, 2).join()})` : "",
      transform === "none" ? "" : transform,
    ];
  });
  const { a, b, c, d } = new DOMMatrix(steps.join(" ").trim());
  return { a, b, c, d };
}

/**
 * @param {Turn} turn
 * @param {number} width
 * @param {number} height
 */
function turnedSize({ a, b, c, d }, width, height) {
  return { width: Math.abs(a * width) + Math.abs(c * height), height: Math.abs(b * width) + Math.abs(d * height) };
}

/**
 * How a frame's own pixels lie in the document around it.
 * @param {Element} frame
 * @returns {Turn & Spot}
 */
function placementOf(frame) {
  const { offsetWidth, offsetHeight, clientLeft, clientTop } = /** @type {HTMLElement} */ (frame);
  const ruler = new Ruler();
  const [box, style, turn] = [ruler.boxOf(frame), getComputedStyle(frame), turnOf(frame)];
  // The box has the last word on the scale, since it knows of zoom too.
  const size = turnedSize(turn, offsetWidth, offsetHeight);
  const [across, down] = [box.width / size.width, box.height / size.height];
  const [a, b, c, d] = [turn.a * across, turn.b * down, turn.c * across, turn.d * down];
  const x = clientLeft + parseFloat(style.paddingLeft) - offsetWidth / 2;
  const y = clientTop + parseFloat(style.paddingTop) - offsetHeight / 2;
  const centre = centreOf(box);
  // That older kind of zoom makes a frame larger, but not what is in it.
  const zoom = ruler.zoomLeftOut(frame);
  return { a: a / zoom, b: b / zoom, c: c / zoom, d: d / zoom, x: centre.x + a * x + c * y, y: centre.y + b * x + d * y };
}

/**
 * A point inside a frame, as the document around that frame sees it.
 * @param {Element} frame
 * @param {Spot} spot
 */
function outOfFrame(frame, spot, { a, b, c, d, x, y } = placementOf(frame)) {
  return { x: x + a * spot.x + c * spot.y, y: y + b * spot.x + d * spot.y };
}

/**
 * The reverse.
 * @param {Element} frame
 * @param {Spot} spot
 */
function intoFrame(frame, spot) {
  const { a, b, c, d, x, y } = placementOf(frame);
  const [dx, dy, determinant] = [spot.x - x, spot.y - y, a * d - b * c];
  return { x: (d * dx - c * dy) / determinant, y: (a * dy - b * dx) / determinant };
}

/**
 * @param {Element} frame
 * @param {Box} box
 */
function boxOutOfFrame(frame, { x, y, width, height }, placement = placementOf(frame)) {
  const corners = [x, x + width].flatMap((x) => [{ x, y }, { x, y: y + height }]);
  return boxAround(corners.map((corner) => outOfFrame(frame, corner, placement)));
}

/**
 * The element's box in this window, or that of something inside it, if it is a frame.
 * @param {Element} element
 * @param {Box} [inner]
 */
function boundsOf(element, inner) {
  let box = inner ?? new Ruler().boxOf(element);
  for (let frame = inner ? element : frameAround(element); frame; frame = frameAround(frame)) box = boxOutOfFrame(frame, box);
  return box;
}

/**
 * Input is placed in the webview's pixels, and WebKit does not tell a page its zoom. But the
 * thinnest line is one pixel of the screen, and an animation measures one without changing the DOM.
 */
function pageZoom() {
  const { innerWidth, outerWidth, devicePixelRatio, top } = window;
  if (window !== top || innerWidth === outerWidth) return 1;
  const root = document.documentElement;
  const hairline = { columnRuleStyle: "solid", columnRuleWidth: "0.1px" };
  const probe = root.animate([hairline, hairline], 1000);
  const { columnRuleWidth, zoom } = getComputedStyle(root);
  probe.cancel();
  // Chromium measures no such line, and takes input in CSS pixels anyway.
  return 1 / (parseFloat(columnRuleWidth) * (Number(zoom) || 1) * devicePixelRatio || 1);
}
