// What one element does to the sight of what is inside it.
/* exported effectsOf, windowPortOf, throughPort */

/**
 * One direction of something that clips: where it starts and ends, and how far a person can scroll
 * it back and on.
 * @typedef {{ start: number, end: number, back: number, on: number }} Span
 * @typedef {{ x: Span | null, y: Span | null }} Port
 */

/**
 * @typedef {object} Effects
 * @property {boolean} isTransparent
 * @property {string} position
 * @property {boolean} holdsFixed It is the containing block even of what has `position: fixed`.
 * @property {boolean} isOutermost It is the root or in the top layer, so only the window is around it.
 * @property {Port | null} port Clips what it is the containing block of.
 * @property {Box | null} shape Clips everything.
 * @property {boolean} isLazy It makes room for its content only once it is scrolled to.
 */

const HOLDS_FIXED = ["transform", "translate", "rotate", "scale", "perspective", "filter", "backdrop-filter"];

/** Below this nobody could make anything out. Pages use such a value to keep a field clickable. */
const FAINTEST = 0.02;

/**
 * @param {Element} element
 * @param {Ruler} ruler
 * @returns {Effects}
 */
function effectsOf(element, ruler) {
  const style = getComputedStyle(element);
  const { display, position, filter, contain } = style;
  if (display === "contents") {
    return { isTransparent: false, position: "static", holdsFixed: false, isOutermost: false, port: null, shape: null, isLazy: false };
  }
  const isRoot = element === element.ownerDocument.documentElement;
  const isSet = (/** @type {string} */ name) => !["", "none"].includes(style.getPropertyValue(name));
  // `overflow` does nothing on a line of text or a table's row, nor on the parts of a drawing.
  const hasPort = element.localName === "svg" || (!/^(inline|table-row.*|table-\w+-group)$/.test(display) && !element.matches("svg *"));
  const isWindows = isRoot || element === windowScrollerOf(element.ownerDocument);
  return {
    isTransparent: Number(style.opacity) * Number(/opacity\((.+?)\)/.exec(filter)?.[1] ?? 1) < FAINTEST,
    position,
    get holdsFixed() {
      return HOLDS_FIXED.some(isSet) || /transform|perspective|filter/.test(style.willChange) || /layout|paint|strict|content/.test(contain);
    },
    isOutermost: isRoot || (/^(fixed|absolute)$/.test(position) && element.matches(":is(:modal, :popover-open, :fullscreen)")),
    port: hasPort && !isWindows ? portOf(element, style, ruler) : null,
    shape: shapeOf(element, style, ruler),
    isLazy: style.contentVisibility === "auto",
  };
}

/**
 * Whose `overflow` is the window's: the body's, unless the root element has a say.
 * @param {Document} page
 */
function windowScrollerOf({ documentElement: root, body }) {
  return body && getComputedStyle(root).overflow === "visible" ? body : root;
}

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Ruler} ruler
 * @returns {Port | null}
 */
function portOf(element, style, ruler) {
  const isContained = /paint|strict|content/.test(style.contain);
  if (style.overflow === "visible" && !isContained) return null;
  const box = ruler.boxOf(element);
  const { offsetWidth, offsetHeight, clientLeft, clientTop, clientWidth, clientHeight } = /** @type {HTMLElement} */ (element);
  const scale = { x: box.width / offsetWidth || 1, y: box.height / offsetHeight || 1 };
  const inner = { x: box.x + clientLeft * scale.x, y: box.y + clientTop * scale.y, width: clientWidth * scale.x, height: clientHeight * scale.y };
  const overflows = [style.overflowX, style.overflowY].map((it) => (it === "visible" && isContained ? "clip" : it));
  return scrollPort(inner, overflows, element, style, scale);
}

/**
 * @param {Document} page
 * @param {boolean} scrolls What is fixed does not.
 */
function windowPortOf(page, scrolls) {
  const { overflowX, overflowY } = getComputedStyle(windowScrollerOf(page));
  const overflows = [overflowX, overflowY].map((it) => (!scrolls ? "clip" : it === "visible" ? "auto" : it));
  // A dialog locks the page's scrolling only while it is open.
  if (scrolls && overflowY === "hidden" && [...page.querySelectorAll("dialog[open], [role$=dialog]")].some(isRendered)) overflows[1] = "auto";
  const root = page.documentElement;
  return scrollPort(viewportOf(page), overflows, page.scrollingElement ?? root, getComputedStyle(page.body ?? root), { x: 1, y: 1 });
}

/**
 * @param {Box} box
 * @param {string[]} overflows
 * @param {Element} scroller
 * @param {CSSStyleDeclaration} style
 * @param {Spot} scale
 * @returns {Port}
 */
function scrollPort(box, [overflowX, overflowY], scroller, style, scale) {
  /** @type {(overflow: string, start: number, size: number, offset: number, range: number, isReversed: boolean) => Span | null} */
  const span = (overflow, start, size, offset, range, isReversed) => {
    if (overflow === "visible") return null;
    if (overflow === "hidden" || overflow === "clip") return { start, end: start + size, back: 0, on: 0 };
    // Offsets count down from 0 in a scroller that starts at its far end.
    const back = offset < 0 || (offset === 0 && isReversed) ? range + offset : offset;
    return { start, end: start + size, back, on: range - back };
  };
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = scroller;
  const flow = style.display.includes("flex") ? style.flexDirection : "";
  const startsRight = (style.direction === "rtl" || style.writingMode === "vertical-rl") !== (flow === "row-reverse");
  return {
    x: span(overflowX, box.x, box.width, scrollLeft * scale.x, (scrollWidth - clientWidth) * scale.x, startsRight),
    y: span(overflowY, box.y, box.height, scrollTop * scale.y, (scrollHeight - clientHeight) * scale.y, flow === "column-reverse"),
  };
}

/**
 * The part of a port in which some of `box` can be brought to show.
 * @param {Box} box
 * @param {Port} port
 * @returns {Box}
 */
function throughPort(box, port) {
  /** @type {(start: number, size: number, span: Span | null) => number[]} */
  const through = (start, size, span) => {
    if (!span) return [start, size];
    const from = Math.max(start - span.on, span.start);
    return [from, Math.max(Math.min(start + size + span.back, span.end) - from, 0)];
  };
  const [[x, width], [y, height]] = [through(box.x, box.width, port.x), through(box.y, box.height, port.y)];
  return { x, y, width, height };
}

/**
 * The box around what `clip` or a basic shape in `clip-path` leaves. Any other shape counts as none.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Ruler} ruler
 * @returns {Box | null}
 */
function shapeOf(element, { clip, clipPath, position }, ruler) {
  const clips = clip.startsWith("rect") && /^(absolute|fixed)$/.test(position);
  const [, kind, text] = /^(\w+)\((.*?)(?:(?:^| )(?:round|at) .*)?\)/.exec(clips ? clip : clipPath) ?? [];
  if (!kind || text.includes("(")) return null;
  const box = ruler.boxOf(element);
  const scale = box.width / /** @type {HTMLElement} */ (element).offsetWidth || 1;
  const words = text.split(/[ ,]+/).filter((word) => !/^(nonzero|evenodd)$/.test(word));
  /** @type {(word: string, whole: number) => number} */
  const length = (word, whole) => parseFloat(word) * (word.endsWith("%") ? whole / 100 : scale);
  /** @type {(left: number, top: number, right: number, bottom: number) => Box} */
  const between = (left, top, right, bottom) => ({ x: box.x + left, y: box.y + top, width: right - left, height: bottom - top });
  const { width, height } = box;
  switch (kind) {
    case "rect": {
      const [top, right, bottom, left] = [0, width, height, 0].map((edge, at) => (words[at] === "auto" ? edge : length(words[at], at % 2 ? width : height)));
      return between(left, top, right, bottom);
    }
    case "inset": {
      const [top, right = top, bottom = top, left = right] = words;
      return between(length(left, width), length(top, height), width - length(right, width), height - length(bottom, height));
    }
    case "polygon": {
      const [xs, ys] = [width, height].map((whole, axis) => words.filter((_, at) => at % 2 === axis).map((word) => length(word, whole)));
      return between(Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys));
    }
    case "circle":
    case "ellipse":
      return words.some((word) => parseFloat(word) === 0) ? between(0, 0, 0, 0) : null;
    default:
      return null;
  }
}
