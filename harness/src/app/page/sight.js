// The one definition of visible: a person could see it, perhaps after scrolling.
/* exported Sight, isVisible, whyUnseen, whyPageIsUnseen */

/** What a person could see of a page that does not change meanwhile. */
class Sight {
  #ruler = new Ruler();
  /** @type {Map<Element, Effects>} */
  #effects = new Map();
  /** @type {Map<Document, { fixed: Port, scrolled: Port }>} */
  #windows = new Map();
  /** @type {Map<Element, string>} */
  #obstacles = new Map();

  /** @param {Element | Text} node Text must be among its parent's `shownChildrenOf`. */
  sees(node) {
    return !(isElement(node) ? this.obstacleTo(node) : this.#obstacleToText(node));
  }

  /**
   * Empty if the element or anything inside it can be seen.
   * @param {Element} element
   * @returns {string}
   */
  obstacleTo(element) {
    let obstacle = this.#obstacles.get(element);
    if (obstacle === undefined) {
      obstacle = this.#obstacleToBox(element);
      if (obstacle && isRendered(element) && shownChildrenOf(element).some((child) => this.sees(child))) obstacle = "";
      this.#obstacles.set(element, obstacle);
    }
    return obstacle;
  }

  /**
   * @param {Element} element
   * @returns {string}
   */
  #obstacleToBox(element) {
    // A list draws its options itself, and WebKit gives them no boxes.
    const list = /^opt(ion|group)$/.test(element.localName) && element.closest("select");
    if (list && roleOf(list) === "listbox" && isDisplayed(element)) return this.#obstacleToBox(list);
    if (list || !isRendered(element)) return "it is not displayed";
    const { display, visibility } = getComputedStyle(element);
    if (visibility !== "visible") return `it has visibility: ${visibility}`;
    if (display === "contents") return "nothing in it is visible";
    return this.#obstacleOnTheWayOut(this.#ruler.boxOf(element), element, "own");
  }

  /** @param {Text} text */
  #obstacleToText(text) {
    const holder = holderOf(text);
    if (!holder || !collapse(text.data) || !hasInk(holder)) return "it draws nothing";
    return this.#obstacleOnTheWayOut(this.#ruler.boxOf(text), holder, "static");
  }

  /**
   * Follows a box out to the window, through all that clips it or makes it transparent.
   * @param {Box} box
   * @param {Element} element
   * @param {string} position That of the box in the element, or `own` if it is the element's.
   * @returns {string}
   */
  #obstacleOnTheWayOut(box, element, position) {
    if (isSpeck(box)) return "it has no size";
    for (let /** @type {Element | null} */ each = element; each; each = parentOf(each)) {
      const effects = this.#effects.get(each) ?? effectsOf(each, this.#ruler);
      this.#effects.set(each, effects);
      if (effects.isTransparent) return `${describe(each)} is transparent`;
      const escapes = position === "fixed" || (position === "absolute" && effects.position === "static");
      if (!escapes || effects.holdsFixed) {
        if (effects.isLazy) box = { ...box, y: Math.min(box.y, this.#ruler.boxOf(each).y) };
        if (effects.port && position !== "own") box = throughPort(box, effects.port);
        position = effects.position;
      }
      if (effects.shape) box = overlapOf(box, effects.shape);
      if (isSpeck(box)) return `it is cut off by ${describe(each)}`;
      if (effects.isOutermost) break;
    }
    const page = element.ownerDocument;
    const ports = this.#windows.get(page) ?? { fixed: windowPortOf(page, false), scrolled: windowPortOf(page, true) };
    this.#windows.set(page, ports);
    box = throughPort(box, position === "fixed" ? ports.fixed : ports.scrolled);
    const frame = frameAround(element);
    if (isSpeck(box)) return `it is outside the ${frame ? "frame" : "window"}, where no scrolling reaches`;
    return frame ? this.#obstacleOnTheWayOut(boxOutOfFrame(frame, box), frame, "own") : "";
  }
}

/**
 * A thin line can be seen. The dot that pages keep for screen readers cannot, nor a rounding error.
 * @param {Box} box
 */
function isSpeck({ width, height }) {
  return !(Math.min(width, height) > 0.45 && Math.max(width, height) > 1.5);
}

/**
 * Whether its text has a colour, or is drawn in some other way.
 * @param {Element} element
 */
function hasInk(element) {
  const { webkitTextFillColor, webkitTextStrokeWidth, textShadow } = getComputedStyle(element);
  if (!/(^rgba\(.*,| \/) 0\)$/.test(webkitTextFillColor) || parseFloat(webkitTextStrokeWidth) > 0 || textShadow !== "none") return true;
  return element.matches("svg *") || lineageOf(element).some((each) => getComputedStyle(each).backgroundClip.includes("text"));
}

/**
 * As far as the page itself goes.
 * @param {Element} element
 */
function isVisible(element) {
  return new Sight().sees(element);
}

/**
 * What hides all of this page, if anything does.
 * @param {string | null} [outside] That, or empty, if Rust knows it better: from the frame around
 *   this page, or from the window's system.
 */
function whyPageIsUnseen(outside) {
  return outside ?? (document.hidden ? "the window is hidden or minimized" : "");
}

/**
 * Empty if it is visible.
 * @param {Element} element
 * @param {string | null} [outside]
 */
function whyUnseen(element, outside) {
  return whyPageIsUnseen(outside) || new Sight().obstacleTo(surfaceOf(element));
}
