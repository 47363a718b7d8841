// Replacing what a field or an editor holds.
/* exported insertOverSelection */

/** Nothing can be typed into these as text, so they are set as their pickers set them. */
const PICKER_FORMATS = new Map(Object.entries({
  color: "#1a2b3c", date: "2031-12-24", "datetime-local": "2031-12-24T18:30", month: "2031-12", range: "",
  time: "18:30", week: "2031-W52",
}));

/** @param {{ query: Query[], text: string, clicked: boolean }} input */
function fill({ query, text, clicked }) {
  return withOne(query, async (found) => {
    const editor = editorOf(controlOf(found));
    const field = /** @type {HTMLInputElement} */ (editor?.input ?? controlOf(found));
    const isPicker = field.localName === "input" && PICKER_FORMATS.has(field.type);
    const isEditableElement = !editor && !field.matches("input, textarea") && isEditable(field);
    const obstacle = obstacleToEditing(field);
    if (obstacle) return obstacle;
    if (!editor) {
      if (!isPicker && !isEditableElement && !isTypedField(field)) {
        const fix = field.localName === "select" ? "use `select`" : "fill an input, a textarea or an editable element";
        throw misuse(`${describe(field)} is not a text field`, fix);
      }
      refuseIfPartial(field);
      if (!isEditableElement) refuseWhatCannotFit(field, text);
    }

    const unfocused = giveFocus(field, clicked);
    // A picker is set by script, so it can do without the focus.
    if (unfocused && !isPicker) return obstacleToEditing(field) ?? unfocused;
    await (isEditableElement ? selectAllOf(field) : letPageReact());
    const change = obstacleToEditing(field) ?? (isPicker || takesTyping(field) ? undefined : { waiting: "1 match, which lost the focus" });
    if (change) return change;

    if (isPicker) {
      // A view uses the class's own setter. React replaces the element's, and ignores a change made through it.
      field.value = text;
      return { ready: { done: announceChange(field, query) } };
    }
    if (!editor && !isEditableElement) return { ready: { done: fillTypedField(field, text) } };
    const unready = editor?.selectAll?.();
    if (unready) return unready;
    return { ready: { done: await fillEditor(field, editor, text) } };
  });
}

/**
 * Whether it has the focus, or is a part of an editable element that has.
 * @param {Element} field
 */
function takesTyping(field) {
  const focused = focusedElement();
  return focused === field || (focused !== null && isEditable(focused) && isWithin(field, focused));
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
  // Chromium logs a warning for a value that does not fit, but not in a document with no window.
  const trial = field.ownerDocument.implementation.createHTMLDocument().importNode(field);
  trial.value = text;
  if (trial.value === (field.type === "color" ? text.toLowerCase() : text)) return;
  const format = PICKER_FORMATS.get(field.type);
  const problem = `${describe(field)} cannot hold ${quote(text, 60)}, and would make it ${quote(trial.value, 60)}`;
  throw misuse(problem, format ? `write it like ${format}` : "");
}

/**
 * @param {HTMLInputElement} field
 * @param {string} text
 * @returns {Edit}
 */
function fillTypedField(field, text) {
  field.select();
  /** @type {string | undefined} What the browser made of it, before the app's handlers have their turn. */
  let taken;
  const interruption = insertOverSelection(field, text, () => (taken ??= field.value));
  if (interruption) return interruption;
  const held = taken ?? field.value;
  if (held === text) return "made";
  const problem = taken === undefined ? "the page refused the text" : "the browser changed the text";
  throw misuse(`${problem}, and ${describe(field)} holds ${isSecret(field) ? "something else" : quote(held, 100)}`, "");
}

/**
 * @param {Element} field
 * @param {Editor | undefined} editor Nothing, for an editable element that we know no more of.
 * @param {string} text
 * @returns {Promise<Edit>}
 */
async function fillEditor(field, editor, text) {
  const interruption = editor ? void editor.replace(text) : insertOverSelection(field, text, () => {});
  if (interruption) return interruption;
  await letPageReact();
  if ("ready" in holdsExactly(field, text)) return "made";
  return field.isConnected ? "pending" : { interrupted: `the page removed ${describe(field)} before it held the text` };
}

/**
 * WebDriver's own typing drops emoji, and takes 2.5 ms a character. These commands are exact, and
 * the page gets trusted events from them.
 * @param {Element} field
 * @param {string} text
 * @param {() => void} onInput Called when the field has been changed, ahead of the page's own handlers.
 * @param {string[]} [edit] The command and its argument, if the text is not to be all that the field holds.
 * @returns {{ interrupted: string } | undefined}
 */
function insertOverSelection(field, text, onInput, edit) {
  const page = field.ownerDocument;
  const view = page.defaultView ?? window;
  const isControl = field.matches("input, textarea");
  /** @type {string | undefined} */
  let interrupted;
  /** Whether the text can still reach the field, after the page's `beforeinput` handlers. */
  const isStillAimed = () => {
    const focused = focusedElement();
    if (!field.isConnected) interrupted = `the page removed ${describe(field)}`;
    else if (obstacleToEditing(field)) interrupted = `the page locked ${describe(field)}`;
    else if (!takesTyping(field)) interrupted = `the page moved the focus from ${describe(field)} to ${focused ? describe(focused) : "nothing"}`;
    return !interrupted;
  };

  let hasArrived = false;
  const listening = new AbortController();
  const { signal } = listening;
  const noteInput = (/** @type {Event} */ event) => {
    const target = /** @type {Element} */ (event.composedPath()[0]);
    if (target !== field && !isWithin(field, target)) return;
    hasArrived = true;
    onInput();
  };
  if (!isDeaf(field)) {
    // The browser would put the text wherever the focus has gone.
    view.addEventListener("beforeinput", (event) => hasArrived || isStillAimed() || event.preventDefault(), { signal });
    view.addEventListener("input", noteInput, { capture: true, signal });
  }
  if (isControl || (offerEdit(field, text) && isStillAimed())) {
    const [command, argument] = edit ?? commandFor(field, text);
    page.execCommand(command, false, argument);
  }
  listening.abort();
  if (hasArrived || (!interrupted && isStillAimed())) return undefined;
  return { interrupted: `${interrupted} in its \`beforeinput\` event, so it did not get the text` };
}

/**
 * @param {Element} field
 * @param {string} text
 */
function holdsExactly(field, text) {
  const held = readWhole(field);
  if ("waiting" in held) return { waiting: `the text was sent, and then: ${held.waiting}` };
  if (held.ready === (editorOf(field) ? text : asReadFrom(field, text))) return { ready: null };
  return { waiting: `the text was sent, and the editor holds ${showHeld(field, held.ready, new Matcher(text, "exactly"))}` };
}

/** @param {{ query: Query[], text: string }} input */
function editorHolds({ query, text }) {
  return withOne(query, (found) => holdsExactly(controlOf(found), text));
}

offer({ fill, editorHolds });
