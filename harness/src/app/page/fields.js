// Facts about form controls, giving them the focus, and choosing in a `<select>`.
/* exported isEditingHost, holdsFocus, chosenLabelsOf, controlOf */

/**
 * How an edit ended. `pending`: an editor has been sent the text, and does not hold it yet.
 * @typedef {"made" | "pending" | { interrupted: string }} Edit
 */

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
    const editor = editorOf(found);
    const element = editor?.input ?? controlOf(found);
    const hadFocus = holdsFocus(element) && !clicked;
    const unfocused = giveFocus(element, clicked);
    if (unfocused) return unfocused;
    // WebKit puts the caret of a field that was never used before its text.
    if (!hadFocus && editor?.moveToEnd) {
      editor.moveToEnd();
    } else if (!hadFocus && (isTypedField(element) || isEditingHost(element))) {
      moveCaretToEnd(element);
    }
    return { ready: { done: null } };
  });
}

/** @param {Element} element */
function moveCaretToEnd(element) {
  const selection = element.ownerDocument.getSelection();
  // Firefox's `modify` knows no such unit, and does not reach into a field.
  if (layoutEngine() !== "gecko") return selection?.modify("move", "forward", "documentboundary");
  if (isEditingHost(element)) {
    /** @type {Node} */
    let last = element;
    while (last.lastChild && last.lastChild.textContent) last = last.lastChild;
    return selection?.collapse(last, isElement(last) ? last.childNodes.length : (last.textContent ?? "").length);
  }
  const field = /** @type {HTMLInputElement} */ (element);
  const { value } = field;
  if (field.selectionStart !== null) return field.setSelectionRange(value.length, value.length);
  // An address or a number has no selection to set, but a new value puts the caret after it.
  if (value) for (const each of ["", value]) field.value = each;
}

/** @param {Element} select */
function chosenLabelsOf(select) {
  return [.../** @type {HTMLSelectElement} */ (select).selectedOptions].map((option) => option.label).join(", ");
}

/**
 * Why it cannot be edited now. The page's handlers run when it gets the focus, so ask again after that.
 * @param {Element} field
 */
function obstacleToEditing(field) {
  if (!field.isConnected) return { waiting: "1 match, which the page then removed" };
  if (!isEnabled(field)) return { waiting: "1 match, visible, disabled" };
  const isReadOnly = editorOf(field)?.isReadOnly || field.matches(":is(input, textarea)[readonly], [aria-readonly=true]:not(select)");
  return isReadOnly ? { waiting: "1 match, visible, enabled, read-only" } : undefined;
}

/** Lets what the page's handlers have left for a microtask run, which is when frameworks render. */
async function letPageReact() {
  await undefined;
}

/**
 * Tells the page of a value that a script has set.
 * @param {Element} control
 * @param {Query[]} query
 * @returns {Edit}
 */
function announceChange(control, query) {
  const view = control.ownerDocument.defaultView ?? window;
  const valueOf = (/** @type {Element} */ each) => (each.localName === "select" ? chosenLabelsOf(each) : fieldValueOf(each));
  const wanted = valueOf(control);
  control.dispatchEvent(new view.Event("input", { bubbles: true, composed: true }));
  if (control.isConnected) {
    control.dispatchEvent(new view.Event("change", { bubbles: true }));
    return "made";
  }
  if (findAll(query).some((successor) => valueOf(controlOf(successor)) === wanted)) return "made";
  return { interrupted: `the page removed ${describe(control)} after its \`input\` event and before \`change\`, and nothing in its place has the value` };
}

/**
 * The options of a closed list have no boxes, so only their style tells.
 * @param {Element} option
 */
function isOffered(option) {
  const group = option.closest("optgroup");
  return [option, ...(group ? [group] : [])].every((each) => !each.hasAttribute("hidden") && getComputedStyle(each).display !== "none");
}

/**
 * @param {HTMLSelectElement} list
 * @param {Wanted[]} choices
 * @returns {Check<HTMLOptionElement[]>}
 */
function optionsFor(list, choices) {
  const options = [...list.options];
  const offered = options.filter(isOffered);
  const byLabel = Map.groupBy(offered, (option) => collapse(option.label));
  const byValue = Map.groupBy(offered, (option) => option.value);
  /** @type {(index: Map<string, HTMLOptionElement[]>, wanted: Matcher) => HTMLOptionElement[] | undefined} */
  const among = (index, wanted) => {
    if (wanted.kind === "exactly" && !wanted.regex) return index.get(wanted.text);
    const found = [...index].flatMap(([text, having]) => (wanted.matches(text) ? having : []));
    return found.length > 0 ? found : undefined;
  };
  const chosen = [];
  for (const choice of choices) {
    const [label, value] = [shownMatcher(choice, "exactly"), new Matcher(choice, "exactly")];
    const option = /** @type {HTMLOptionElement | undefined} */ (theOnly(among(byLabel, label) ?? among(byValue, value) ?? []));
    if (!option && options.some((each) => label.matches(collapse(each.label)) || value.matches(each.value))) {
      return { waiting: `1 match, whose option ${value} is hidden` };
    }
    if (!option) return { waiting: [`1 match, with no option ${value}`, ...someOf("it has", value.text, [...byLabel.keys()])].join("; ") };
    if (!isEnabled(option)) return { waiting: `1 match, whose option ${value} is disabled` };
    chosen.push(option);
  }
  return { ready: chosen };
}

/** @param {{ query: Query[], choices: Wanted[] }} input */
function selectOptions({ query, choices }) {
  return withOne(query, async (found) => {
    const list = /** @type {HTMLSelectElement} */ (controlOf(found));
    if (list.localName !== "select") throw misuse(`${describe(list)} is not a <select>`, 'click it, and then `role("option", …)`');
    if (!list.multiple && choices.length !== 1) throw misuse(`${describe(list)} takes one option, not ${choices.length}`, "");
    if (isEnabled(list)) list.focus({ preventScroll: true });
    await letPageReact();
    const chosen = obstacleToEditing(list) ?? optionsFor(list, choices);
    if ("waiting" in chosen) return chosen;
    if (list.multiple) [...list.selectedOptions].forEach((option) => (option.selected = false));
    chosen.ready.forEach((option) => (option.selected = true));
    return { ready: { done: announceChange(list, query) } };
  });
}

offer({ focusForKeys, selectOptions });
