// The page as a short outline of what a screen reader gets.

const OUTLINE_LINES = 1000;
/** So that one long list does not crowd out the rest of the page. */
const OUTLINE_SIBLINGS = 100;
const OUTLINE_TEXT = 200;

/** These give a reader no structure, so their content takes their place. */
const SEE_THROUGH = wordSet("code deletion emphasis generic insertion mark none rowgroup strong subscript superscript time");

/** @typedef {{ element: Element, role: string, children: Entry[] }} Branch */
/** @typedef {Branch | string} Entry */
/** @typedef {(element: Element, name: string) => string[]} Marker */
/** @typedef {{ role: string, name: string, marks: string[], text: string, isSecret?: boolean }} Line */

/**
 * What stands for some nodes, with neighbouring texts joined.
 * @param {(Element | Text)[]} nodes
 * @param {Exposure} exposure
 * @param {Sight} sight
 * @param {boolean} exposed Whether their parent is.
 * @returns {Entry[]}
 */
function entriesOf(nodes, exposure, sight, exposed) {
  /** @type {Entry[]} */
  const entries = [];
  let text = "";
  const endText = () => {
    if (collapse(text)) entries.push(collapse(text));
    text = "";
  };
  /**
   * @param {Element | Text} node
   * @param {boolean} inExposed
   */
  const visit = (node, inExposed) => {
    if (!isElement(node)) {
      if (inExposed) text += !collapse(node.data) || sight.sees(node) ? node.data : " ";
      return;
    }
    // What is not exposed may still hold something that is, such as a modal dialog.
    const isExposed = (sight.sees(node) || isStyledField(node, sight)) && !exposure.obstacleTo(node);
    const role = isFrame(node) ? "iframe" : roleOf(node);
    const children = outlineChildrenOf(node, role);
    if (isExposed && (!SEE_THROUGH.has(role) || node.hasAttribute(testIdAttribute))) {
      endText();
      entries.push({ element: node, role, children: entriesOf(children, exposure, sight, true) });
      return;
    }
    const breaksText = !isInline(node) && node.localName !== "br";
    if (breaksText && isExposed) endText();
    if (node.localName === "br" || !isExposed) text += " ";
    children.forEach((child) => visit(child, isExposed));
    if (breaksText && isExposed) endText();
  };
  nodes.forEach((node) => visit(node, exposed));
  endText();
  return entries;
}

/**
 * A field that is out of sight by itself, in a place that is not, has something drawn in its stead.
 * @param {Element} element
 * @param {Sight} sight
 */
function isStyledField(element, sight) {
  const parent = element.matches("input, select, textarea, [role=textbox]") && parentOf(element);
  return Boolean(parent && sight.sees(parent));
}

/**
 * @param {Element} element
 * @param {string} role
 */
function outlineChildrenOf(element, role) {
  if (element.localName === "select") return role === "listbox" ? [.../** @type {HTMLSelectElement} */ (element).options] : [];
  if (element.localName === "option" || role === "textbox" || role === "img" || isSecret(element)) return [];
  return shownChildrenOf(element);
}

/**
 * How many lines they would take.
 * @param {Entry[]} entries
 * @returns {number}
 */
function sizeOfEntries(entries) {
  const sizeOf = (/** @type {Entry} */ entry) =>
    typeof entry === "string" || isOneText(entry.children) ? 1 : 1 + sizeOfEntries(entry.children);
  return entries.reduce((sum, entry) => sum + sizeOf(entry), 0);
}

/**
 * @param {Entry[]} entries
 * @returns {entries is [string]}
 */
function isOneText(entries) {
  return entries.length === 1 && typeof entries[0] === "string";
}

/**
 * An entry's own line, and the entries that go under it.
 * @param {Entry} entry
 * @param {Namer} namer
 * @param {Element | null} focused
 * @param {Marker} moreMarks
 * @returns {{ line: Line, rest: Entry[] }}
 */
function lineOf(entry, namer, focused, moreMarks) {
  if (typeof entry === "string") return { line: { role: "text", name: "", marks: [], text: entry }, rest: [] };
  const { element, role, children } = entry;
  // The name of a row or cell is all of its content again.
  const repeats = /^(row|cell|gridcell)$/.test(role) && !isOneText(children) && !element.matches("[aria-label], [aria-labelledby]");
  const name = repeats ? "" : namer.nameOf(element);
  const testId = element.getAttribute(testIdAttribute);
  const marks = [
    ...statesOf(element, role),
    ...(element === focused && element.localName !== "body" ? ["focused"] : []),
    ...(isForeignFrame(element) ? ["other origin"] : []),
    ...(testId === null ? [] : [`test_id=${/^[\w.:-]{1,200}$/.test(testId) ? testId : quote(testId, OUTLINE_TEXT)}`]),
    ...moreMarks(element, name),
  ];
  const value = role === "listbox" ? undefined : exposedValueOf(element, role);
  const isInName = (/** @type {Entry} */ entry) =>
    typeof entry === "string" && (entry === (value ?? name) || (NAMED_BY_CONTENT.has(role) && name.includes(entry)));
  const rest = children.filter((entry) => !isInName(entry));
  if (value) return { line: { role, name, marks, text: value, isSecret: isSecret(element) }, rest };
  return isOneText(rest) ? { line: { role, name, marks, text: rest[0] }, rest: [] } : { line: { role, name, marks, text: "" }, rest };
}

/** @param {Line} line */
function printLine({ role, name, marks, text, isSecret }) {
  const head = [role, ...(name ? [quote(name, OUTLINE_TEXT)] : []), ...marks.map((mark) => `[${mark}]`)].join(" ");
  return text ? `- ${head}: ${isSecret ? "(a password)" : quote(text, OUTLINE_TEXT)}` : `- ${head}`;
}

/**
 * @param {Element} root
 * @param {Marker} moreMarks
 */
function outlineOf(root, moreMarks) {
  const [namer, focused] = [new Namer(), focusedElement()];
  /** @type {string[]} */
  const lines = [];
  let leftOut = 0;
  /**
   * @param {Entry[]} entries
   * @param {string} indent
   */
  const print = (entries, indent) => {
    for (const [index, entry] of entries.entries()) {
      if (index === OUTLINE_SIBLINGS || lines.length >= OUTLINE_LINES) {
        const rest = sizeOfEntries(entries.slice(index));
        leftOut += rest;
        lines.push(`${indent}- … ${rest} more left out`);
        return;
      }
      const { line, rest } = lineOf(entry, namer, focused, moreMarks);
      lines.push(indent + printLine(line));
      print(rest, `${indent}  `);
    }
  };
  print(entriesOf([root], new Exposure(), new Sight(), true), "");
  return { lines, leftOut };
}

/**
 * Looks at the locator's element once that is shown, or with no locator, at the page.
 * @param {Search} search
 * @param {(root: Element) => unknown} look
 */
function withShown({ query, outside }, look) {
  const obstacle = whyPageIsUnseen(outside);
  if (obstacle) return { waiting: obstacle };
  if (query.length > 0) return withOne(query, (element) => (isRendered(element) ? { ready: look(element) } : { waiting: "1 match, hidden" }));
  return document.documentElement ? { ready: look(document.documentElement) } : { waiting: "the page is loading" };
}

/** @param {Search} input */
function outline(input) {
  return withShown(input, (root) => outlineOf(root, () => []).lines.join("\n"));
}

offer({ outline });
