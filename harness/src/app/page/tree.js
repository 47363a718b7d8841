// The page as one tree: through open shadow roots, slots, and frames of its own origin.
/* exported isElement, isFrame, isForeignFrame, documentOf, isAttached, frameAround, parentOf, holderOf, lineageOf,
   isWithin, shownChildrenOf, descendantsOf, elementAt, focusedElement */

const { ELEMENT_NODE } = Node;

/**
 * @param {Node} node
 * @returns {node is Element}
 */
function isElement(node) {
  return node.nodeType === ELEMENT_NODE;
}

/**
 * @param {Element} element
 * @returns {element is HTMLIFrameElement}
 */
function isFrame(element) {
  return element.localName === "iframe" || element.localName === "frame";
}

/** @param {Element} element */
function isForeignFrame(element) {
  // WebKit logs an error for each look at such a frame's document, but none for this.
  return isFrame(element) && element.contentWindow !== null && Reflect.getPrototypeOf(element.contentWindow) === null;
}

/**
 * What a frame shows, if this page may read it.
 * @param {Element} element
 */
function documentOf(element) {
  return isFrame(element) && !isForeignFrame(element) ? element.contentDocument : null;
}

/**
 * What a removed frame held is still connected, to a document with no window.
 * @param {Element} element
 */
function isAttached(element) {
  return element.isConnected && element.ownerDocument.defaultView !== null;
}

/** @param {Element} element */
function frameAround({ ownerDocument }) {
  return ownerDocument === document ? null : (ownerDocument.defaultView?.frameElement ?? null);
}

/**
 * @param {Element} element
 * @returns {Element | null}
 */
function parentOf(element) {
  return holderOf(element) ?? frameAround(element);
}

/**
 * The element that it is laid out in, within its own document.
 * @param {Element | Text} node
 * @returns {Element | null}
 */
function holderOf(node) {
  return node.assignedSlot ?? node.parentElement ?? /** @type {ShadowRoot | null} */ (node.parentNode)?.host ?? null;
}

/**
 * The element, and then its ancestors.
 * @param {Element} element
 */
function lineageOf(element) {
  const lineage = [];
  for (let /** @type {Element | null} */ each = element; each; each = parentOf(each)) lineage.push(each);
  return lineage;
}

/**
 * @param {Element} element
 * @param {Element} container
 */
function isWithin(element, container) {
  return lineageOf(element).includes(container);
}

/**
 * @param {Node} parent
 * @returns {Node[]}
 */
function ownChildrenOf(parent) {
  const children = [];
  for (let child = parent.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * The nodes that are laid out inside it.
 * @param {Element} element
 * @returns {Node[]}
 */
function childrenOf(element) {
  if (element.shadowRoot) return ownChildrenOf(element.shadowRoot);
  if (isFrame(element)) return [documentOf(element) ?? []].flat().flatMap(ownChildrenOf);
  const assigned = element.localName === "slot" ? /** @type {HTMLSlotElement} */ (element).assignedNodes() : [];
  return assigned.length > 0 ? assigned : ownChildrenOf(element);
}

/** Their text nodes are a default, or a stand-in for browsers that lack the element. */
const DRAWS_NO_TEXT = new Set(["textarea", "select", "canvas", "video", "audio", "object", "progress", "meter"]);

/**
 * The text nodes and elements that a rendered element lays out. They may be transparent or cut off.
 * @param {Element} element
 */
function shownChildrenOf(element) {
  const folded = element.localName === "details" && !element.hasAttribute("open");
  const showsText = !folded && !DRAWS_NO_TEXT.has(element.localName) && getComputedStyle(element).visibility === "visible";
  const isShown = (/** @type {Node} */ child) => (isElement(child) ? isRendered(child) : showsText && child.nodeType === Node.TEXT_NODE);
  return /** @type {(Element | Text)[]} */ (childrenOf(element).filter(isShown));
}

/**
 * Every element below any of `roots`, once, in the page's order. The roots must be in that order.
 * @param {(Element | Document)[]} roots
 */
function descendantsOf(roots) {
  /** @type {Set<Element>} */
  const found = new Set();
  /** @param {Node} node */
  const enter = (node) => {
    if (!isElement(node)) return;
    found.add(node);
    below(node);
  };
  /** @param {Element} element */
  const below = (element) => {
    childrenOf(element).forEach(enter);
    // What a component has no slot for is not shown, but is still there.
    if (element.shadowRoot) ownChildrenOf(element).filter((child) => isElement(child) && !child.assignedSlot).forEach(enter);
  };
  for (const root of roots) {
    if (!isElement(root)) ownChildrenOf(root).forEach(enter);
    else if (!found.has(root)) below(root);
  }
  return [...found];
}

/**
 * What a press at this point of a document would reach.
 * @param {Document} page
 * @param {Spot} spot
 */
function elementAt(page, { x, y }) {
  let top = page.elementFromPoint(x, y);
  while (top?.shadowRoot) {
    const inner = top.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === top) break;
    top = inner;
  }
  return top;
}

function focusedElement() {
  let focused = document.activeElement;
  while (focused) {
    const inner = (documentOf(focused) ?? focused.shadowRoot)?.activeElement;
    if (!inner) break;
    focused = inner;
  }
  return focused;
}
