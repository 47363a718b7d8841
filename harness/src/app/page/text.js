// The text of a page, as it is laid out or as a person sees it.
/* exported Reading, shownTextOf, seenTextOf */

/**
 * The shown text of some elements as one string, and where each element's part of it lies. Asking
 * each element for its own text would read a deep page over and over.
 */
class Reading {
  text = "";
  /** @type {Map<Element, { start: number, end: number }>} In the page's order. */
  spans = new Map();
  /** @type {{ node: Element | Text, end: number }[]} What gave each part of the text that is no mere space. */
  #sources = [];

  /**
   * @param {Element[]} roots In the page's order.
   * @param {Sight} [sight] With it, what is transparent or cut off is left out.
   */
  constructor(roots, sight) {
    /** @type {string[]} */
    const parts = [];
    let length = 0;
    let afterSpace = true;
    /**
     * @param {string} raw
     * @param {Element | Text} [node]
     */
    const add = (raw, node) => {
      const part = afterSpace ? squeeze(raw).trimStart() : squeeze(raw);
      if (!part) return;
      parts.push(part);
      length += part.length;
      if (node && part !== " ") this.#sources.push({ node, end: length });
      afterSpace = part.endsWith(" ");
    };
    /** @param {Element} element */
    const read = (element) => {
      const gap = isInline(element) ? "" : " ";
      add(gap);
      const span = { start: length, end: length };
      this.spans.set(element, span);
      const face = faceOf(element);
      if (face && (!sight || sight.sees(element))) add(face, element);
      for (const child of shownChildrenOf(element)) {
        if (isElement(child)) read(child);
        else add(!sight || !collapse(child.data) || sight.sees(child) ? child.data : " ", child);
      }
      span.end = length;
      add(gap);
    };
    for (const root of roots) {
      if (!this.spans.has(root) && isRendered(root)) read(root);
    }
    this.text = parts.join("");
  }

  /** @param {Element} element */
  of(element) {
    const span = this.spans.get(element);
    return span ? this.text.slice(span.start, span.end).trim() : "";
  }

  /**
   * Whether all of the last place that has `wanted` is in sight. That spares measuring the rest.
   * @param {string} wanted
   * @param {Sight} sight
   */
  showsLast(wanted, sight) {
    const start = this.text.lastIndexOf(wanted);
    const [first, last] = [start, start + wanted.length - 1].map((at) => this.#sources.findIndex(({ end }) => end > at));
    return start !== -1 && this.#sources.slice(first, last + 1).every(({ node }) => sight.sees(node));
  }

  /**
   * The elements that have a text which matches, in the page's order.
   * @param {Matcher} wanted
   */
  matching(wanted) {
    if (wanted.kind === "containing" && !wanted.regex) return this.#containing(wanted.text);
    return (wanted.regex ? [...this.spans.keys()] : this.#containing(wanted.text)).filter((element) => {
      const text = this.of(element);
      return text !== "" && wanted.matches(text);
    });
  }

  /**
   * @param {Element} element
   * @param {Element} later It has a text, and comes after `element` in the page's order.
   */
  encloses(element, later) {
    return (this.spans.get(later)?.start ?? 0) < (this.spans.get(element)?.end ?? 0);
  }

  /** @param {string} wanted */
  #containing(wanted) {
    const found = [];
    let next = this.text.indexOf(wanted);
    for (const [element, { start, end }] of this.spans) {
      if (next !== -1 && next < start) next = this.text.indexOf(wanted, start);
      if (next === -1) break;
      if (next + wanted.length <= end) found.push(element);
    }
    return found;
  }
}

/**
 * The text on a control that draws its own.
 * @param {Element} element
 */
function faceOf(element) {
  if (!["input", "select"].includes(element.localName) || getComputedStyle(element).visibility !== "visible") return "";
  if (element.localName === "select") return chosenLabelsOf(element);
  return buttonCaptionOf(element) ?? "";
}

/**
 * What is transparent or cut off too.
 * @param {Element} element
 */
function shownTextOf(element) {
  return new Reading([element]).of(element);
}

/** @param {Element} element */
function seenTextOf(element, sight = new Sight()) {
  return new Reading([element], sight).of(element);
}
