// What password fields hold and are given. It leaves with each answer, so that Rust can hide it.
/* exported noteField, newSecrets */

/** @typedef {{ text: string } | { typed: string } | { keystroke: string }} Secret */

/** @type {Map<Element, string>} With the last value that was told. A "show" button takes none out. */
const passwordFields = new Map();

/** @type {Map<Element, { held: string, grew: boolean }>} The most that each has held since the last answer. */
const passingValues = new Map();

/** @type {Secret[]} */
let untold = [];

/** @param {Element} element */
function isPasswordField(element) {
  if (passwordFields.has(element)) return true;
  return isTypedField(element) ? holdsSecret(element) : isEditable(element) && isSecret(element);
}

/** @param {ParentNode} root */
function watchPasswordsIn(root) {
  for (const field of root.querySelectorAll("input[type=password]")) passwordFields.set(field, passwordFields.get(field) ?? "");
  // Not in frames: WebKit logs an error for each listener in one that may run no scripts.
  if (root === document) for (const type of ["input", "click", "submit"]) window.addEventListener(type, notePassingValues, true);
}

/**
 * A script or another client may fill a form and send it, and the page empty it, between two answers.
 * @param {Event} event
 */
function notePassingValues(event) {
  const target = /** @type {HTMLInputElement} */ (event.composedPath()[0]);
  if (target.type === "password" && !passwordFields.has(target)) passwordFields.set(target, "");
  for (const [field, told] of passwordFields) {
    const [held, earlier] = [plainValueOf(field) ?? "", passingValues.get(field)];
    if (told.startsWith(held) || earlier?.held.startsWith(held)) continue;
    const grew = earlier !== undefined && held.startsWith(earlier.held);
    if (!grew) tellPassingValue(field);
    passingValues.set(field, { held, grew });
  }
}

/** @param {Element} field */
function tellPassingValue(field) {
  const passing = passingValues.get(field);
  if (passing) untold.push(passing.grew ? { typed: passing.held } : { text: passing.held });
  passingValues.delete(field);
}

/**
 * For an element that a call is about.
 * @param {Element} element
 * @param {Secret | null | undefined} entry What the call puts into it, or expects of it.
 * @returns {boolean} Whether it takes a password.
 */
function noteField(element, entry) {
  const root = /** @type {Document} */ (element.getRootNode());
  if (root !== document) watchPasswordsIn(root);
  // A component stands for the control in its shadow root.
  const field = element.shadowRoot?.querySelector("input[type=password]") ?? controlOf(element);
  if (!isPasswordField(field)) return false;
  passwordFields.set(field, passwordFields.get(field) ?? "");
  const [held, preset] = [plainValueOf(field), field.getAttribute("value")];
  if (preset) untold.push({ text: preset });
  if (entry) untold.push(entry);
  if (entry && held && "typed" in entry) untold.push({ typed: held + entry.typed });
  return true;
}

/** Those that no earlier answer has had. */
function newSecrets() {
  watchPasswordsIn(document);
  for (const [field, told] of passwordFields) {
    tellPassingValue(field);
    const held = plainValueOf(field) ?? "";
    if (held && held !== told) untold.push({ text: held });
    if (field.isConnected) passwordFields.set(field, held);
    else passwordFields.delete(field);
  }
  const secrets = untold;
  untold = [];
  return secrets;
}

/**
 * For keys that go to whatever has the focus.
 * @param {Secret | null} entry
 */
function noteFocusedField(entry) {
  const focused = focusedElement();
  if (!focused || !isForeignFrame(focused)) return focused !== null && noteField(focused, entry);
  // There is no telling what has the focus in there.
  if (entry && "keystroke" in entry) untold.push(entry);
  return false;
}

watchPasswordsIn(document);
offer({ noteFocusedField });
