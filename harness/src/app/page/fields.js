// Reading and changing what form controls and editors hold.
/* exported isEditingHost, holdsFocus, chosenLabelsOf, fieldValueOf, controlOf */

/** Nothing can be typed into these as text, so they are set as their pickers set them. */
const PICKER_FORMATS = new Map(Object.entries({
  color: "#1a2b3c", date: "2031-12-24", "datetime-local": "2031-12-24T18:30", month: "2031-12", range: "",
  time: "18:30", week: "2031-W52",
}));

const TYPED_INPUTS = wordSet("email number password search tel text url");

/** @param {Element} element */
function isEditingHost(element) {
  return element.hasAttribute("contenteditable") && isEditable(element) && !(element.parentElement && isEditable(element.parentElement));
}

/** @param {Element} element */
function isEditable(element) {
  return /** @type {HTMLElement} */ (element).isContentEditable === true;
}

/**
 * A label stands for its control.
 * @param {Element} element
 */
function controlOf(element) {
  return element.matches("input, textarea, select") || isEditable(element) ? element : (element.closest("label")?.control ?? element);
}

/** @param {Element} element */
function holdsFocus(element) {
  const focused = focusedElement();
  return focused !== null && isWithin(focused, element);
}

/**
 * @param {Element} element
 * @param {boolean} clicked
 * @returns {Check<"click_first"> | undefined} The answer to give, if it does not take the focus.
 */
function giveFocus(element, clicked) {
  const target = (isEditable(element) && lineageOf(element).find(isEditingHost)) || element;
  if (!holdsFocus(target)) /** @type {HTMLElement} */ (target).focus({ preventScroll: true });
  if (holdsFocus(target)) return undefined;
  const waiting = `1 match, visible, enabled, but ${describe(target)} does not take the focus`;
  if (window === window.top) return { waiting };
  // WebKit lets no script move the focus in a frame of another origin until a person has used it.
  const isHarmless = isTypedField(target) || isEditable(target);
  return isHarmless && !clicked ? { ready: "click_first" } : { waiting: `${waiting}; click in its frame first` };
}

/** @param {Element} element */
function isTypedField(element) {
  const { localName, type } = /** @type {HTMLInputElement} */ (element);
  return localName === "textarea" || (localName === "input" && TYPED_INPUTS.has(type));
}

/** @param {{ query: Query[], clicked: boolean }} input */
function focusForKeys({ query, clicked }) {
  return withOne(query, (found) => {
    const element = controlOf(found);
    const hadFocus = holdsFocus(element) && !clicked;
    const unfocused = giveFocus(element, clicked);
    if (unfocused) return unfocused;
    // WebKit puts the caret of a field that was never used before its text.
    if (!hadFocus && (isTypedField(element) || isEditingHost(element))) {
      element.ownerDocument.getSelection()?.modify("move", "forward", "documentboundary");
    }
    return { ready: { done: null } };
  });
}

/** @param {Element} select */
function chosenLabelsOf(select) {
  return [.../** @type {HTMLSelectElement} */ (select).selectedOptions].map((option) => option.label).join(", ");
}

/**
 * @param {Element} element
 * @returns {string | undefined} Nothing, for what is no field.
 */
function fieldValueOf(element) {
  if (element.matches("input, textarea, select, output")) return /** @type {HTMLInputElement} */ (element).value;
  return isEditable(element) ? editorTextOf(element) : undefined;
}

/**
 * With one line break for each line. `innerText` gives two for a paragraph, or for an empty line.
 * @param {Element} editor
 */
function editorTextOf(editor) {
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
      const isIndentation = !lineIsOpen && /^[ \t]*\n[ \t\n]*$/.test(node.nodeValue ?? "") && getComputedStyle(editor).whiteSpace === "normal";
      if (node.nodeValue && !isIndentation) add(node.nodeValue);
      return;
    }
    if (node.localName === "br") return add("\n");
    const isBlock = node === editor || !/^inline|^contents$/.test(getComputedStyle(node).display);
    if (isBlock && lineIsOpen) add("\n");
    shownChildrenOf(node).forEach(read);
    if (isBlock && lineIsOpen) add("\n");
  };
  read(editor);
  // An editor keeps a space from collapsing by making it a no-break space.
  return text.replace(/\n$/, "").replaceAll("\u00a0", " ");
}

/**
 * Gives whether the field is known to have taken the text. An editor that makes its own changes
 * may take a moment.
 * @param {{ query: Query[], text: string, clicked: boolean }} input
 */
function fill({ query, text, clicked }) {
  return withOne(query, async (found) => {
    const field = /** @type {HTMLInputElement} */ (controlOf(found));
    const isPicker = field.localName === "input" && PICKER_FORMATS.has(field.type);
    const isEditor = !field.matches("input, textarea") && isEditable(field);
    if (!isEnabled(field)) return { waiting: "1 match, visible, disabled" };
    if (field.matches(":is(input, textarea)[readonly], [aria-readonly=true]")) return { waiting: "1 match, visible, enabled, read-only" };
    if (!isPicker && !isEditor && !isTypedField(field)) {
      const fix = field.localName === "select" ? "use `select`" : "fill an input, a textarea or an editable element";
      throw misuse(`${describe(field)} is not a text field`, fix);
    }
    if (!isEditor) refuseWhatCannotFit(field, text);

    const unfocused = giveFocus(field, clicked);
    if (isPicker) {
      // The class's own setter: React replaces the element's, and ignores a change made through it.
      Reflect.set(HTMLInputElement.prototype, "value", text, field);
      announceChange(field);
      return { ready: { done: true } };
    }
    if (unfocused) return unfocused;
    if (isEditor) {
      field.ownerDocument.getSelection()?.selectAllChildren(field);
      // Editors keep a selection of their own, and follow the page's only when they are told of it.
      await nextFrame();
      const focused = focusedElement();
      if (!focused || !isEditable(focused) || !isWithin(field, focused)) return { waiting: "1 match, which lost the focus" };
    } else {
      field.select();
    }
    return { ready: { done: replaceSelection(field, text, isEditor) } };
  });
}

/**
 * The browser would silently cut or change such a text.
 * @param {HTMLInputElement} field
 * @param {string} text
 */
function refuseWhatCannotFit(field, text) {
  const hasLimit = field.maxLength >= 0 && field.type !== "number" && !PICKER_FORMATS.has(field.type);
  if (hasLimit && text.length > field.maxLength) {
    const problem = `the text is ${text.length} UTF-16 units long, and ${describe(field)} has maxlength=${field.maxLength}`;
    throw misuse(problem, "to test the limit itself, use `type_keys`");
  }
  if (field.localName === "textarea") return;
  if (text.includes("\n")) throw misuse(`${describe(field)} holds one line, and the text has a line break`, 'to submit it, `press("Enter")`');
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = text;
  if (trial.value === (field.type === "color" ? text.toLowerCase() : text)) return;
  const format = PICKER_FORMATS.get(field.type);
  const problem = `${describe(field)} cannot hold ${quote(text, 60)}, and would make it ${quote(trial.value, 60)}`;
  throw misuse(problem, format ? `write it like ${format}` : "");
}

/**
 * WebDriver's own typing drops emoji, and takes 2.5 ms a character. These commands are exact, and
 * the page gets trusted events from them.
 * @param {Element} field
 * @param {string} text
 * @param {boolean} isEditor
 */
function replaceSelection(field, text, isEditor) {
  const page = field.ownerDocument;
  /** @type {string | undefined} What the browser made of it, before the app's handlers have their turn. */
  let taken;
  const listening = new AbortController();
  page.defaultView?.addEventListener("input", () => (taken ??= fieldValueOf(field)), { capture: true, signal: listening.signal });
  if (text.includes("\n")) {
    // As plain text each line is an edit of its own, and a thousand of them take many seconds.
    // A last line break only ends its line, so an empty last line needs one more.
    const lines = text.replace(/\n$/, "\n\n").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    page.execCommand("insertHTML", false, isEditor ? lines.replaceAll("\n", "<br>") : lines);
  } else {
    page.execCommand(text ? "insertText" : "delete", false, text);
  }
  listening.abort();

  const held = taken ?? fieldValueOf(field) ?? "";
  if (isEditor) return collapse(held) === collapse(text);
  if (held === text) return true;
  const problem = taken === undefined ? "the page refused the text" : "the browser changed the text";
  throw misuse(`${problem}, and ${describe(field)} holds ${isSecret(field) ? "something else" : quote(held, 100)}`, "");
}

/** @param {{ query: Query[], text: string }} input */
function editorHolds({ query, text }) {
  return withOne(query, (editor) => {
    const held = fieldValueOf(editor) ?? "";
    return collapse(held) === collapse(text) ? { ready: null } : { waiting: `the text was sent, and the editor holds ${quote(held, 300)}` };
  });
}

/** @param {Element} control */
function announceChange(control) {
  const view = control.ownerDocument.defaultView ?? window;
  control.dispatchEvent(new view.Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new view.Event("change", { bubbles: true }));
}

/** @param {{ query: Query[], choices: string[] }} input */
function selectOptions({ query, choices }) {
  return withOne(query, (found) => {
    const list = /** @type {HTMLSelectElement} */ (controlOf(found));
    if (list.localName !== "select") throw misuse(`${describe(list)} is not a <select>`, 'click it, and then `role("option", …)`');
    if (!list.multiple && choices.length !== 1) throw misuse(`${describe(list)} takes one option, not ${choices.length}`, "");
    if (!isEnabled(list)) return { waiting: "1 match, visible, disabled" };
    const options = [...list.options];
    const byLabel = Map.groupBy(options, (option) => collapse(option.label));
    const byValue = Map.groupBy(options, (option) => option.value);
    const chosen = new Set();
    for (const choice of choices) {
      const option = theOnly(byLabel.get(collapse(choice)) ?? byValue.get(choice) ?? []);
      if (!option) {
        return { waiting: [`1 match, with no option ${quote(choice, 60)}`, ...someOf("it has", choice, [...byLabel.keys()])].join("; ") };
      }
      if (!isEnabled(option)) return { waiting: `1 match, whose option ${quote(choice, 60)} is disabled` };
      chosen.add(option);
    }
    list.focus({ preventScroll: true });
    if (list.multiple) options.filter((option) => option.selected && !chosen.has(option)).forEach((option) => (option.selected = false));
    chosen.forEach((option) => (option.selected = true));
    announceChange(list);
    return { ready: { done: null } };
  });
}

offer({ focusForKeys, fill, editorHolds, selectOptions });
