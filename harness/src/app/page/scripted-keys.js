// The keyboard, as events that a script makes, and the usual effect of each key.
/* exported pressKey, releaseKey, heldModifiers, holdOnly */

/** @typedef {string | { Char?: string, Function?: number, Keypad?: string }} InputKey `Key`, in `engine/keys.rs`. */

/** @type {Set<string>} */
const heldKeys = new Set();

/** The element that Space will click when it comes up. @type {Element | undefined} */
let spacePressedOn;

/** @type {Record<string, number>} Terminals and editors still read these. */
const KEY_CODES = {
  Backspace: 8, Tab: 9, Enter: 13, Shift: 16, Control: 17, Alt: 18, Pause: 19, Escape: 27, PageUp: 33, PageDown: 34,
  End: 35, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40, Insert: 45, Delete: 46, Meta: 91,
};

/** @type {[string, string, number][]} Each key's characters, on the US layout. */
const PUNCTUATION_KEYS = [
  [" ", "Space", 32], [";:", "Semicolon", 186], ["=+", "Equal", 187], [",<", "Comma", 188], ["-_", "Minus", 189],
  [".>", "Period", 190], ["/?", "Slash", 191], ["`~", "Backquote", 192], ["[{", "BracketLeft", 219],
  ["\\|", "Backslash", 220], ["]}", "BracketRight", 221], ["'\"", "Quote", 222],
];

/** @type {Record<string, [string, number]>} The keypad's keys that are no digits. */
const KEYPAD_KEYS = { "*": ["Multiply", 106], "+": ["Add", 107], "-": ["Subtract", 109], ".": ["Decimal", 110], "/": ["Divide", 111], "\r": ["Enter", 13] };

/** @type {Record<string, [string, string]>} */
const CARET_MOVES = {
  ArrowLeft: ["left", "character"], ArrowRight: ["right", "character"], ArrowUp: ["backward", "line"],
  ArrowDown: ["forward", "line"], Home: ["backward", "lineboundary"], End: ["forward", "lineboundary"],
};

const PUSHED_BY_KEYS = "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image])";

/** @param {InputKey[]} keys */
function holdOnly(keys) {
  heldKeys.clear();
  keys.forEach((key) => heldKeys.add(identifyKey(key).key));
}

function heldModifiers() {
  const [altKey, ctrlKey, metaKey, shiftKey] = ["Alt", "Control", "Meta", "Shift"].map((key) => heldKeys.has(key));
  return { altKey, ctrlKey, metaKey, shiftKey };
}

/**
 * @param {InputKey} input
 * @returns {{ key: string, code: string, keyCode: number, location?: number }}
 */
function identifyKey(input) {
  if (typeof input === "string") {
    const side = /^(Alt|Control|Meta|Shift)$/.test(input) && { code: `${input}Left`, location: 1 };
    return { key: input, code: input, keyCode: KEY_CODES[input], ...side };
  }
  if (input.Keypad) {
    const [name, keyCode] = KEYPAD_KEYS[input.Keypad] ?? [input.Keypad, 96 + Number(input.Keypad)];
    return { key: name === "Enter" ? name : input.Keypad, code: `Numpad${name}`, keyCode, location: 3 };
  }
  const { Char: key = "", Function: number } = input;
  if (number) return { key: `F${number}`, code: `F${number}`, keyCode: 111 + number };
  if (/^[a-z]$/i.test(key)) return { key, code: `Key${key.toUpperCase()}`, keyCode: key.toUpperCase().charCodeAt(0) };
  const digit = Math.max("0123456789".indexOf(key), ")!@#$%^&*(".indexOf(key));
  if (digit >= 0) return { key, code: `Digit${digit}`, keyCode: 48 + digit };
  const [, code, keyCode] = PUNCTUATION_KEYS.find(([characters]) => characters.includes(key)) ?? ["", "", 0];
  return { key, code, keyCode };
}

/**
 * @param {string} type
 * @param {{ keyCode: number }} init
 */
function fireKey(type, init) {
  return fireScripted(focusedElement() ?? document.documentElement, "KeyboardEvent", type, { ...init, which: init.keyCode });
}

/** @param {InputKey} input */
function pressKey(input) {
  const init = identifyKey(input);
  heldKeys.add(init.key);
  if (!fireKey("keydown", init)) return;
  const { key } = init;
  const { altKey, ctrlKey, metaKey, shiftKey } = heldModifiers();
  const target = focusedElement() ?? document.documentElement;
  const page = target.ownerDocument;
  const isText = isTypedField(target) || isEditable(target);
  const isShortcut = ctrlKey || metaKey;

  if (key === "Tab") return moveFocus(target, shiftKey ? -1 : 1);
  if (key === "Escape") return cancelDialog(target);
  if (isText && key in CARET_MOVES) {
    const [direction, unit] = CARET_MOVES[key];
    const larger = { character: "word", lineboundary: "documentboundary" }[unit];
    return page.getSelection()?.modify(shiftKey ? "extend" : "move", direction, (isShortcut && larger) || unit);
  }
  const shortcut = isShortcut && { a: "selectAll", z: "undo", Z: "redo" }[key];
  const command = shortcut || (isText && { Backspace: "delete", Delete: "forwardDelete" }[key]);
  if (command) return void page.execCommand(command);

  const character = key === "Enter" ? "\r" : key;
  if (isShortcut || altKey || [...character].length > 1) return;
  const charCode = character.codePointAt(0) ?? 0;
  const press = { ...init, charCode, keyCode: charCode };
  if (key === "Enter") return pressEnter(target, press, shiftKey);
  if (!fireKey("keypress", press)) return;
  if (isText) page.execCommand("insertText", false, key);
  else if (key === " " && target.matches(`${PUSHED_BY_KEYS}, input:is([type=checkbox], [type=radio])`)) spacePressedOn = target;
}

/** @param {InputKey} input */
function releaseKey(input) {
  const [init, pushed] = [identifyKey(input), spacePressedOn];
  heldKeys.delete(init.key);
  spacePressedOn = undefined;
  if (fireKey("keyup", init) && pushed) fireScripted(pushed, "MouseEvent", "click");
}

/**
 * @param {Element} target
 * @param {{ keyCode: number }} press
 * @param {boolean} withShift
 */
function pressEnter(target, press, withShift) {
  // WebKit pushes a button or sends a form by itself, even for a script's key.
  const [root, signs] = [target.getRootNode(), ["click", "submit"]];
  let hasActed = false;
  const note = () => void (hasActed = true);
  for (const type of signs) root.addEventListener(type, note, true);
  const isAllowed = fireKey("keypress", press);
  for (const type of signs) root.removeEventListener(type, note, true);
  if (!isAllowed || hasActed) return;
  if (target.matches(`${PUSHED_BY_KEYS}, a[href]`)) return void fireScripted(target, "MouseEvent", "click");
  if (target.localName === "textarea" || isEditable(target)) {
    return void target.ownerDocument.execCommand(withShift || !isEditable(target) ? "insertLineBreak" : "insertParagraph");
  }
  const { form } = /** @type {HTMLInputElement} */ (target);
  if (target.localName !== "input" || !form) return;
  const controls = /** @type {HTMLInputElement[]} */ ([...form.elements]);
  const submit = controls.find(({ type }) => type === "submit");
  if (submit) submit.click();
  else if (controls.filter((each) => each.localName === "input" && isTypedField(each)).length <= 1) form.requestSubmit();
}

/**
 * Within the element's own document, or its modal dialog.
 * @param {Element} from
 * @param {1 | -1} way
 */
function moveFocus(from, way) {
  const all = /** @type {HTMLElement[]} */ ([...descendantsOf([from.closest("dialog:modal") ?? from.ownerDocument.documentElement])]);
  const isStop = (/** @type {HTMLElement} */ each) =>
    (each.tabIndex >= 0 || isEditingHost(each)) && !each.matches(":disabled, a:not([href], [tabindex]), [inert], [inert] *") && isRendered(each);
  const rank = (/** @type {HTMLElement} */ { tabIndex }) => (tabIndex > 0 ? tabIndex : Number.MAX_SAFE_INTEGER);
  const stops = all.filter((each) => each === from || isStop(each)).sort((a, b) => rank(a) - rank(b));
  const next = stops.at((stops.findIndex((each) => each === from) + way) % stops.length);
  next?.focus();
  if (next?.localName === "input") /** @type {HTMLInputElement} */ (next).select();
}

/** @param {Element} target */
function cancelDialog(target) {
  const dialog = /** @type {HTMLDialogElement | null} */ (target.closest("dialog:modal") ?? target.ownerDocument.querySelector("dialog:modal"));
  if (dialog && fireScripted(dialog, "Event", "cancel", { bubbles: false })) dialog.close();
}
