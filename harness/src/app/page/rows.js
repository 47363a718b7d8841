// The page's text with the rows that it is drawn in, so that private ones can be painted over.
// Which those are is decided outside: a page is told no secret that is not meant for it.

/** What these show is not in the DOM. */
const OPAQUE = "canvas, video, embed, object";

/** @returns {[string | null, Box][]} in the page's order, with `null` for what cannot be read */
function textRows() {
  /** @type {[string | null, Box][]} */
  const rows = [];
  const ruler = new Ruler();

  /**
   * @param {Text} node
   * @param {Element} block
   */
  function addLines(node, block) {
    const [range, frame, row] = [block.ownerDocument.createRange(), frameAround(block), ruler.boxOf(block)];
    for (const { 0: line, index } of node.data.matchAll(/[^\r\n]+/g)) {
      range.setStart(node, index);
      range.setEnd(node, index + line.length);
      const drawn = ruler.boxesOf(node, range);
      if (drawn.length === 0) continue;
      const corners = drawn.flatMap(({ x, y, width, height }) => [{ x, y }, { x: x + width, y: y + height }]);
      const around = boxAround([...corners, { ...corners[0], x: row.x }, { ...corners[0], x: row.x + row.width }]);
      // Tall letters reach a little past their line.
      const box = { ...around, y: around.y - 1, height: around.height + 2 };
      rows.push([line, frame ? boundsOf(frame, box) : box]);
    }
  }

  /**
   * @param {Element} element
   * @param {Element} block
   */
  function visit(element, block) {
    const { value, placeholder } = /** @type {HTMLInputElement} */ (element);
    if (element.matches(OPAQUE) || isForeignFrame(element)) rows.push([null, boundsOf(element)]);
    // A password field shows only dots.
    if (element.matches("input, textarea")) rows.push([element.matches("[type=password]") ? placeholder : value || placeholder, boundsOf(element)]);
    if (element.matches("select")) rows.push([element.textContent, boundsOf(element)]);
    for (const pseudo of ["::before", "::after"]) {
      const { content } = getComputedStyle(element, pseudo);
      if (content.length > "normal".length) rows.push([content, boundsOf(element)]);
    }
    const around = isInline(element) ? block : element;
    for (const child of shownChildrenOf(element)) {
      if (isElement(child)) visit(child, around);
      else addLines(child, around);
    }
  }

  visit(document.documentElement, document.documentElement);
  return rows;
}

offer({ textRows });
