// Checking a control, taking the focus from one, and adding to its text.

/** @type {Map<number, Tracked>} The controls that calls are to click. A locator may match another afterwards. */
const toggled = new Map();

/** @param {{ query: Query[], wanted: boolean, id: number }} input */
function needsClick({ query, wanted, id }) {
  return withOne(query, (found) => {
    const control = controlOf(found);
    const state = checkedStateOf(control);
    if (!state) throw misuse(`${describe(found)} is no checkbox, radio button or switch`, "use `click`");
    if (!wanted && state === "checked" && control.matches("input[type=radio]")) throw misuse("a click does not uncheck a radio button", "check another one");
    if (state === (wanted ? "checked" : "unchecked")) toggled.delete(id);
    else toggled.set(id, new Tracked(found, query));
    return { ready: toggled.has(id) };
  });
}

/** @param {{ wanted: boolean, id: number }} input */
function hasBecome({ wanted, id }) {
  const [element, goal] = [toggled.get(id)?.element, wanted ? "checked" : "unchecked"];
  const state = element && isAttached(element) ? checkedStateOf(controlOf(element)) : goal;
  if (state === goal) toggled.delete(id);
  return readyIf(state === goal, `it was clicked, and is ${state ?? "no longer checkable"}`);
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

offer({ needsClick, hasBecome, takeFocusAway, canInsert, insertAtCaret });
