// Checking a control, taking the focus from one, and adding to its text.

/** @param {{ query: Query[], wanted: boolean }} input */
function needsClick({ query, wanted }) {
  return withOne(query, (found) => {
    const control = controlOf(found);
    const state = checkedStateOf(control);
    if (!state) throw misuse(`${describe(found)} is no checkbox, radio button or switch`, "use `click`");
    if (!wanted && state === "checked" && control.matches("input[type=radio]")) throw misuse("a click does not uncheck a radio button", "check another one");
    return { ready: state !== (wanted ? "checked" : "unchecked") };
  });
}

/**
 * Asks the element that was clicked, since its locator may match another by now.
 * @param {string} wanted
 */
function became(wanted) {
  const element = pointerWatch?.tracked.element;
  const state = element && isAttached(element) ? checkedStateOf(controlOf(element)) : wanted;
  return readyIf(state === wanted, `it was clicked, and is ${state ?? "no longer checkable"}`);
}

/** @param {Search} input */
function takeFocusAway({ query }) {
  return withOne(query, (found) => {
    if (holdsFocus(found) || holdsFocus(controlOf(found))) /** @type {HTMLElement} */ (focusedElement()).blur();
    return { ready: null };
  });
}

/**
 * @param {Query[]} query
 * @returns {Check<Element>}
 */
function fieldAtCaret(query) {
  const field = focusedElement();
  if (!field || !(isTypedField(field) || isEditable(field))) return { waiting: `the focus is on ${field ? describe(field) : "nothing"}, which takes no text` };
  noteField(field, entries.get(query));
  return obstacleToEditing(field) ?? { ready: field };
}

/** @param {{ query: Query[], text: string }} input */
function canInsert({ query, text }) {
  if (!text) throw misuse("there is no text to insert", 'to remove the selection, `press("Delete")`');
  const field = fieldAtCaret(query);
  return "ready" in field ? { ready: null } : field;
}

/** @param {{ query: Query[], text: string }} input */
function insertAtCaret({ query, text }) {
  const field = fieldAtCaret(query);
  return "ready" in field ? { ready: insertOverSelection(field.ready, text, () => {}, ["insertText", text]) ?? "made" } : field;
}

offer({ needsClick, becameChecked: () => became("checked"), becameUnchecked: () => became("unchecked"), takeFocusAway, canInsert, insertAtCaret });
