// Finding the file input that an element stands for, and giving it files.

/**
 * @typedef {object} FileChoice
 * @property {number} id
 * @property {HTMLInputElement | undefined} input
 * @property {boolean} isNamed The test has named the input. One that a button opens may be in no document.
 * @property {AbortController} listening Ending it undoes all that was done to the page.
 * @property {boolean} hasChanged
 * @property {Uint8Array<ArrayBuffer>[][]} pieces Of each file, where a script makes them.
 */

/** @type {FileChoice | undefined} */
let fileChoice;

/** Where `engine/files.rs` looks for the input. */
const FILE_INPUT = "native-e2e file input";

const FILE_TYPES = new Map(Object.entries({
  css: "text/css", csv: "text/csv", gif: "image/gif", htm: "text/html", html: "text/html", jpeg: "image/jpeg", jpg: "image/jpeg",
  js: "text/javascript", json: "application/json", md: "text/markdown", mp3: "audio/mpeg", mp4: "video/mp4", pdf: "application/pdf",
  png: "image/png", svg: "image/svg+xml", txt: "text/plain", wav: "audio/wav", webm: "video/webm", webp: "image/webp", xml: "text/xml",
  zip: "application/zip",
}));

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement}
 */
function isFileInput(element) {
  return element.matches("input[type=file]");
}

/**
 * Gives false if the element must be clicked to show which input it is for.
 * @param {{ query: Query[], id: number }} input
 */
function findFileInput({ query, id }) {
  return withOne(query, (found) => {
    const control = controlOf(found);
    if (isTypedField(control) && !control.matches("[readonly]")) throw misuse(`${describe(control)} is not a file input`, "");
    const input = isFileInput(control) ? control : undefined;
    // The page may enable it by drawing another.
    if (input && !isEnabled(input)) return { waiting: "1 match, disabled" };
    fileChoice?.listening.abort();
    fileChoice = { id, input, isNamed: input !== undefined, listening: new AbortController(), hasChanged: false, pieces: [] };
    if (!input) holdBackPickers(found, fileChoice);
    return { ready: input !== undefined };
  });
}

/**
 * Notes the input whose picker the page opens next, and keeps that from showing.
 * @param {Element} button
 * @param {FileChoice} choice
 */
function holdBackPickers(button, choice) {
  const { signal } = choice.listening;
  /** @param {Event} event */
  const holdBack = (event) => {
    if (!event.defaultPrevented) choice.input ??= /** @type {HTMLInputElement} */ (event.currentTarget);
    event.preventDefault();
  };
  // This comes after the input's own handlers, which may cancel the picker.
  const watch = (/** @type {Element} */ input) => isFileInput(input) && input.addEventListener("click", holdBack, { signal });
  for (const page of new Set([...documentsIn(document), button.ownerDocument])) {
    const view = page.defaultView ?? window;
    view.addEventListener("click", (event) => /** @type {Node[]} */ (event.composedPath()).filter(isElement).forEach(watch), { capture: true, signal });
    // No event tells of `showPicker`, or of an input that is in no document. A view is had only from the browser.
    const viewOf = (/** @type {Element} */ input) => /** @type {HTMLInputElement} */ (page.createTreeWalker(input).root);
    for (const name of ["click", "dispatchEvent", "showPicker"]) {
      wrapMethod(view.HTMLInputElement.prototype, name, signal, (input, callOriginal) => {
        if (name === "showPicker" && isFileInput(viewOf(input))) return void (choice.input ??= viewOf(input));
        watch(viewOf(input));
        return callOriginal();
      });
    }
  }
}

/**
 * @param {object} prototype
 * @param {string} name
 * @param {AbortSignal} signal Puts back what was there.
 * @param {(receiver: Element, callOriginal: () => unknown) => unknown} wrapper
 */
function wrapMethod(prototype, name, signal, wrapper) {
  const [own, original] = [Reflect.getOwnPropertyDescriptor(prototype, name), Reflect.get(prototype, name)];
  if (!original) return;
  /** @type {(this: Element, ...values: unknown[]) => unknown} */
  const value = function (...values) {
    return wrapper(this, () => Reflect.apply(original, this, values));
  };
  Reflect.defineProperty(prototype, name, { value, configurable: true, writable: true });
  signal.addEventListener("abort", () => (own ? Reflect.defineProperty(prototype, name, own) : Reflect.deleteProperty(prototype, name)));
}

/**
 * Gives the frames that the driver must enter to reach the input.
 * @param {number} count
 * @returns {Check<number[]>}
 */
function fileInputIsReady(count) {
  const input = fileChoice?.input;
  if (!fileChoice) return { waiting: "another page came before a file input had the files" };
  if (!input) return { waiting: "it was clicked, and opened no file input; a picker of the app's own is a `native_dialog`" };
  if (input.hasAttribute("webkitdirectory")) throw misuse(`${describe(input)} takes a folder, which cannot be chosen`, "");
  if (count > 1 && !input.multiple) throw misuse(`${describe(input)} takes one file, not ${count}`, "");
  if (!isEnabled(input)) return { waiting: "1 match, disabled" };
  const frame = input.ownerDocument === document ? null : input.ownerDocument.defaultView?.frameElement;
  return { ready: frame ? framesDownTo(frame) : [] };
}

function chosenInput() {
  if (!fileChoice?.input) throw misuse("another page came before a file input had the files", "");
  const choice = fileChoice;
  const input = fileChoice.input;
  if (choice.isNamed && !isAttached(input)) throw misuse(`the page removed ${describe(input)} before it had the files`, "");
  input.addEventListener("change", () => (choice.hasChanged = true), { capture: true, signal: choice.listening.signal });
  hearInput(input, choice.listening.signal)("change", (_, target) => (choice.hasChanged ||= target === input));
  return { choice, input, view: input.ownerDocument.defaultView ?? window };
}

function offerFileInput() {
  const { choice: { listening: { signal } }, input, view } = chosenInput();
  // Drivers add to what an input has, and a browser tells of no change if the files are the same.
  input.value = "";
  // They also refuse an element that is in no document.
  if (!input.isConnected) {
    const [holder, root] = [input.ownerDocument.createElement("div"), input.getRootNode()];
    holder.hidden = true;
    for (const type of ["input", "change"]) holder.addEventListener(type, (event) => event.stopPropagation());
    holder.append(root);
    input.ownerDocument.documentElement.append(holder);
    signal.addEventListener("abort", () => (holder.replaceChildren(), holder.remove()));
  }
  Reflect.defineProperty(view, FILE_INPUT, { value: unwrapped(input), configurable: true });
  signal.addEventListener("abort", () => Reflect.deleteProperty(view, FILE_INPUT));
  return null;
}

/** @param {{ index: number, base64: string }} piece */
function addToFile({ index, base64 }) {
  const text = window.atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  if (fileChoice) (fileChoice.pieces[index] ??= []).push(bytes);
  return null;
}

/** @param {{ name: string, lastModified: number }[]} files */
function chooseByScript(files) {
  const { choice, input, view } = chosenInput();
  const transfer = new DataTransfer();
  files.forEach(({ name, lastModified }, index) => {
    const type = FILE_TYPES.get(name.slice(name.lastIndexOf(".") + 1).toLowerCase()) ?? "";
    const parts = (choice.pieces[index] ?? []).map(({ buffer }) => buffer);
    transfer.items.add(new view.File(parts, name, { type, lastModified }));
  });
  input.files = transfer.files;
  choice.hasChanged = true;
  input.dispatchEvent(new view.Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new view.Event("change", { bubbles: true }));
  return null;
}

function filesMissed() {
  if (fileChoice?.hasChanged === false && fileChoice.input?.isConnected && !isDeaf(fileChoice.input)) {
    return { waiting: "the files were chosen, but the input got no `change`" };
  }
  return { ready: fileChoice ? forgetFileInput(fileChoice) : null };
}

/** @param {{ id: number }} call */
function forgetFileInput({ id }) {
  if (fileChoice?.id !== id) return null;
  fileChoice.listening.abort();
  fileChoice = undefined;
  return null;
}

offer({ findFileInput, fileInputIsReady, offerFileInput, addToFile, chooseByScript, filesMissed, forgetFileInput });
