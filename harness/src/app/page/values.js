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
 * Quotes what a field holds. Of a long text that is the place where it first differs from `wanted`.
 * @param {Element} field
 * @param {string} held
 * @param {string} wanted
 */
function showDifference(field, held, wanted) {
  if (held && isSecret(field)) return "(a password)";
  if (held.length <= 300) return quote(held, 300);
  let at = 0;
  while (at < held.length && held[at] === wanted[at]) at++;
  const linesBefore = held.slice(0, at).split("\n");
  const from = at - Math.min(40, linesBefore[linesBefore.length - 1].length);
  const [heldThere, wantedThere] = [held, wanted].map((text) => quote(text.slice(from), 80));
  return `${quote(held, 40)}, which in line ${linesBefore.length} has ${heldThere} in place of ${wantedThere}`;
}

/** @param {{ query: Query[] }} input */
function readFieldValue({ query }) {
  return withOne(query, (found) => readWhole(controlOf(found)));
}

/** @param {{ query: Query[], text: string }} input */
function hasFieldValue({ query, text }) {
  return withOne(query, (found) => {
    const field = controlOf(found);
    const held = readWhole(field);
    if ("waiting" in held) return held;
    return held.ready === text ? { ready: null } : { waiting: `1 match, with the value ${showDifference(field, held.ready, text)}` };
  });
}

offer({ readValue: readFieldValue, hasValue: hasFieldValue });
