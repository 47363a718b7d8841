// Editable elements of which we know only the DOM.
/* exported editableTextOf, holdsOnlyPart, selectAllOf, offerEdit, commandFor */

/** Each has its own editing commands. An app can change its user agent, but not its vendor. */
function layoutEngine() {
  const { vendor } = navigator;
  return vendor === "" ? "gecko" : vendor.startsWith("Apple") ? "webkit" : "blink";
}

/** @param {Element} element */
function keepsSpaces(element) {
  return /^(pre|pre-wrap|break-spaces)$/.test(getComputedStyle(element).whiteSpace);
}

/**
 * Where white space collapses, browsers keep a space by making it a no-break space.
 * @param {Element} editable
 * @param {string} text
 */
function asReadFrom(editable, text) {
  return keepsSpaces(editable) ? text : text.replaceAll("\u00a0", " ");
}

/**
 * With one line break for each line. `innerText` gives two for a paragraph, or for an empty line.
 * @param {Element} editable
 */
function editableTextOf(editable) {
  const isShown = isRendered(editable) && getComputedStyle(editable).visibility === "visible";
  let text = "";
  let lineIsOpen = false;
  /** @param {string} part */
  const add = (part) => {
    text += part;
    lineIsOpen = !part.endsWith("\n");
  };
  /** @param {Node} node */
  const read = (node) => {
    if (!isElement(node)) {
      const isIndentation = !lineIsOpen && /^[ \t]*\n[ \t\n]*$/.test(node.nodeValue ?? "") && getComputedStyle(editable).whiteSpace === "normal";
      if (node.nodeValue && !isIndentation) add(node.nodeValue);
      return;
    }
    if (node.localName === "br") return add("\n");
    const isBlock = node === editable || !/^inline|^contents$/.test(getComputedStyle(node).display);
    if (isBlock && lineIsOpen) add("\n");
    (isShown ? shownChildrenOf(node) : [...node.childNodes].filter((child) => child.nodeType !== Node.COMMENT_NODE)).forEach(read);
    if (isBlock && lineIsOpen) add("\n");
  };
  read(editable);
  return asReadFrom(editable, text.replace(/\n$/, ""));
}

/**
 * Whether it looks like the front of an editor that keeps its text elsewhere.
 * @param {Element} field
 */
function holdsOnlyPart(field) {
  if (field.localName === "textarea") return isInputProxy(/** @type {HTMLElement} */ (field));
  return field.localName !== "input" && isEditable(field) && isVirtualised(field);
}

/**
 * Editors that draw their own text take keys in a textarea that follows the caret, and that nobody sees.
 * @param {HTMLElement} textarea
 */
function isInputProxy(textarea) {
  const { position, opacity } = getComputedStyle(textarea);
  const isSliver = (/** @type {HTMLElement | null} */ box) => box !== null && box.clientWidth < 4 && getComputedStyle(box).overflowX !== "visible";
  return position === "absolute" && isRendered(textarea) && (opacity === "0" || isSliver(textarea) || isSliver(textarea.parentElement));
}

/**
 * An editor that draws only the lines in view fills the view with them, and has a script size
 * some blank space for the rest: an empty element, or a box around the lines.
 * @param {Element} editable
 */
function isVirtualised(editable) {
  const lineage = /** @type {HTMLElement[]} */ (lineageOf(editable));
  const scroller = lineage.find((box) => /^(auto|scroll)$/.test(getComputedStyle(box).overflowY));
  const view = Math.min(scroller?.clientHeight ?? Infinity, window.innerHeight);
  const content = editable.ownerDocument.createRange();
  content.selectNodeContents(editable);
  const drawn = content.getBoundingClientRect().height;
  if (!drawn || drawn < view * 0.9) return false;

  const empty = /** @type {HTMLElement[]} */ ([...editable.querySelectorAll("div:empty")]);
  if (empty.some((spacer) => spacer.style.height && spacer.offsetHeight > 0 && getComputedStyle(spacer).backgroundImage === "none")) return true;
  const boxes = lineage.slice(0, Math.max(1, scroller ? lineage.indexOf(scroller) : 0));
  return boxes.some(({ style, scrollHeight }) => (style.height || style.minHeight || style.paddingTop || style.paddingBottom) && scrollHeight - drawn > view);
}

/**
 * An editor keeps a selection of its own, and follows the page's when `selectionchange` tells it
 * to. That event is queued, and until it comes the editor may put its old selection back.
 * @param {Element} editable
 */
function announceAllSelected(editable) {
  const page = editable.ownerDocument;
  page.getSelection()?.selectAllChildren(editable);
  page.dispatchEvent(new (page.defaultView ?? window).Event("selectionchange"));
}

/** @param {Element} editable */
async function selectAllOf(editable) {
  const selected = () => collapse(editable.ownerDocument.getSelection()?.toString() ?? "");
  announceAllSelected(editable);
  const all = selected();
  // Some editors follow only at the next frame, and some place their caret then, having got the focus.
  await nextFrame();
  if (takesTyping(editable) && selected() !== all) announceAllSelected(editable);
}

/**
 * Many editors make their own edit in `beforeinput`, which only WebKit sends for a command.
 * @param {Element} editable
 * @param {string} text
 * @returns {boolean} Whether the edit is left to the browser.
 */
function offerEdit(editable, text) {
  if (layoutEngine() === "webkit") return true;
  const edit = text ? { inputType: "insertText", data: text } : { inputType: "deleteContentBackward" };
  const view = editable.ownerDocument.defaultView ?? window;
  return editable.dispatchEvent(new view.InputEvent("beforeinput", { ...edit, bubbles: true, cancelable: true, composed: true }));
}

/** @param {string} text */
function escapeMarkup(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}

/**
 * The editing command that leaves exactly this text in a field or an editable element.
 * @param {Element} field
 * @param {string} text
 * @returns {[command: string, argument: string]}
 */
function commandFor(field, text) {
  const isControl = field.matches("input, textarea");
  const isPlain = isControl || /** @type {HTMLElement} */ (field).contentEditable === "plaintext-only";
  const isCollapsing = !isControl && !keepsSpaces(field);
  // Outside Firefox each line of a plain text is an edit of its own, and a thousand take many seconds.
  const needsMarkup = text.includes("\n") || (isCollapsing && text.includes("\t"));
  const losesLastLine = isPlain && !plainValueOf(field) && /(^|\n)\n$/.test(text);
  if (!needsMarkup || (isPlain && layoutEngine() === "gecko") || losesLastLine) return [text ? "insertText" : "delete", text];

  let markup = escapeMarkup(text);
  if (isCollapsing) markup = markup.replace(/^ | $| (?= )/gm, "&nbsp;").replace(/\t+/g, '<span style="white-space: pre">$&</span>');
  // A last line break only ends its line, so an empty last line needs something more.
  if (text.endsWith("\n")) markup += { gecko: "<div></div>", webkit: "\n", blink: isControl ? "" : "\n" }[layoutEngine()];
  return ["insertHTML", isControl ? markup : markup.replaceAll("\n", "<br>")];
}
