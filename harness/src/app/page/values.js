// What a field or an editor holds: all of it, or nothing.
/* exported fieldValueOf */

/**
 * For outlines, which must leave the page as it is, and must not fail for one field.
 * @param {Element} element
 * @returns {string | undefined} Nothing, for what is no field.
 */
function fieldValueOf(element) {
  const editor = editorOf(element);
  if (editor || holdsOnlyPart(element)) return editor?.peek() ?? "(cannot be read whole)";
  return plainValueOf(element);
}

/** @param {Element} element */
function plainValueOf(element) {
  if (element.matches("input, textarea, select, output")) return /** @type {HTMLInputElement} */ (element).value;
  return isEditable(element) ? editableTextOf(element) : undefined;
}

/** @param {Element} field */
function refuseIfPartial(field) {
  if (!holdsOnlyPart(field)) return;
  const problem = `${describe(field)} has only a part of its editor's text, and the editor is not one that native-e2e knows`;
  throw misuse(problem, "use the editor's own API through `eval`, or `press` and `type_keys`");
}

/**
 * @param {Element} field
 * @returns {Check<string>}
 */
function readWhole(field) {
  const editor = editorOf(field);
  if (!editor) refuseIfPartial(field);
  const value = editor ? editor.peek() : plainValueOf(field);
  if (value !== undefined) return { ready: value };
  if (editor?.copyAll) return editor.copyAll();
  throw misuse(`${describe(field)} is not a field, so it has no value`, "read its text instead");
}

/**
 * Quotes what a field holds, which does not match.
 * @param {Element} field
 * @param {string} held
 * @param {Matcher} wanted
 */
function showHeld(field, held, wanted) {
  return held && isSecret(field) ? "(a password)" : wanted.showMiss(held);
}

/** @param {{ query: Query[] }} input */
function readFieldValue({ query }) {
  return withOne(query, (found) => readWhole(controlOf(found)));
}

/** @param {{ query: Query[], text: Wanted }} input */
function hasFieldValue({ query, text }) {
  const wanted = new Matcher(text, "exactly").demanding();
  return withOne(query, (found) => {
    const field = controlOf(found);
    const held = readWhole(field);
    if ("waiting" in held) return held;
    return wanted.matches(held.ready) ? { ready: null } : { waiting: `1 match, with the value ${showHeld(field, held.ready, wanted)}` };
  });
}

offer({ readValue: readFieldValue, hasValue: hasFieldValue });
