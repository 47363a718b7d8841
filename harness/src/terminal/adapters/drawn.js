// What the page has made of a terminal.
/* exported readDrawn, rgbOf */

/**
 * @param {TerminalAdapter} adapter
 * @param {TerminalView} view
 */
function readDrawn(adapter, { rows, grid, scrolled, cellWidth, cellHeight }) {
  const { element } = adapter;
  const runs = rows?.map(runsOf) ?? [];
  const boxes = (grid ? [grid] : (rows ?? [])).map((part) => part.getBoundingClientRect());
  const [first = element.getBoundingClientRect(), last = first] = [boxes[0], boxes.at(-1)];
  return {
    rows: rows && runs.map((row) => withoutEndSpaces(row.map(({ text }) => text).join(""))),
    runs,
    scrolled,
    grid: boxBetween(first.left, first.top, last.right, last.bottom),
    viewport: shownPartOf(element),
    cellWidth,
    cellHeight,
    concealed: [...Array(adapter.rows).keys()].filter((row) => adapter.cells(row - scrolled).some(({ style }) => style?.hidden)),
  };
}

/**
 * @param {number} x
 * @param {number} y
 * @param {number} right
 * @param {number} bottom
 */
function boxBetween(x, y, right, bottom) {
  return { x, y, width: Math.max(0, right - x), height: Math.max(0, bottom - y) };
}

/** @param {Element} row */
function runsOf(row) {
  const [walker, range] = [document.createTreeWalker(row, window.NodeFilter.SHOW_TEXT), document.createRange()];
  const runs = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    range.selectNodeContents(node);
    const { color, fontWeight } = getComputedStyle(node.parentElement ?? row);
    const { left, top, right, bottom } = range.getBoundingClientRect();
    // xterm.js draws an underlined space as a no-break one.
    const text = (node.textContent ?? "").replaceAll("\u00a0", " ").toWellFormed();
    runs.push({ text, color, fontWeight, rect: boxBetween(left, top, right, bottom) });
  }
  return runs;
}

/** @param {Element} element */
function shownPartOf(element) {
  const boxes = [element.getBoundingClientRect(), new window.DOMRect(0, 0, window.innerWidth, window.innerHeight)];
  // The overflow of the body and the root is the window's.
  for (let around = element.parentElement; around && around !== document.body; around = around.parentElement) {
    if (getComputedStyle(around).overflow !== "visible") boxes.push(around.getBoundingClientRect());
  }
  const edges = (/** @type {"left" | "top" | "right" | "bottom"} */ side) => boxes.map((box) => box[side]);
  return boxBetween(Math.max(...edges("left")), Math.max(...edges("top")), Math.min(...edges("right")), Math.min(...edges("bottom")));
}

/** @param {number} packed */
function rgbOf(packed) {
  return [(packed >> 16) & 255, (packed >> 8) & 255, packed & 255];
}
