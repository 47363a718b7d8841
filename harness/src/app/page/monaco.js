// Monaco. Nothing leads from its DOM to its model, so it is worked through its own commands.
/* exported monacoOf */

const MONACO_INPUT = ":scope > .overflow-guard > :is(.inputarea, .native-edit-context)";

/**
 * @param {Element} element
 * @returns {Editor | undefined}
 */
function monacoOf(element) {
  const root = element.matches(".monaco-editor, .view-lines, .inputarea, .native-edit-context") && element.closest(".monaco-editor[data-uri]");
  const input = root && root.querySelector(MONACO_INPUT);
  if (!root || !input || (element.matches(".monaco-editor") && element !== root)) return undefined;

  const container = root.parentElement ?? root;
  const shortcut = (/** @type {string} */ letter) => sendShortcut(input, container, letter, navigator.userAgent.includes("Macintosh"));
  const press = (/** @type {string} */ key, /** @type {number} */ keyCode) => sendKey(input, container, { key, code: key, keyCode });

  /** With nothing selected, Monaco copies the caret's line. */
  const copy = () => {
    const data = sendClipboardEvent(input, "copy", {});
    const text = data.getData("text/plain").replaceAll("\r\n", "\n");
    const isLine = /"isFromEmptySelection":true/.test(data.getData("vscode-editor-data"));
    return { selected: isLine ? "" : text, line: isLine ? text : "" };
  };

  /** @returns {Check<string>} */
  const selectAll = () => {
    if (!root.matches(".focused")) return { waiting: "1 match, a Monaco editor that does not take the focus" };
    const isTaken = shortcut("a");
    const { selected, line } = copy();
    return isTaken && line.length <= 1 ? { ready: selected } : { waiting: "1 match, a Monaco editor in which Mod+A does not select all" };
  };

  /** Selects all and copies it, and puts the selection back. */
  const copyAll = () => {
    const before = copy().selected;
    const all = selectAll();
    if ("waiting" in all || all.ready === before) return all;
    shortcut("u");
    // A build without Cursor Undo: the next key must not replace everything.
    if (copy().selected === all.ready) press("ArrowRight", 39);
    return all;
  };

  return {
    input,
    surface: root,
    // The textarea has this attribute too, but it is not kept up to date there.
    isReadOnly: input.matches("[readonly], .native-edit-context[aria-autocomplete=none]"),
    peek() {
      const models = Reflect.get(root.ownerDocument.defaultView ?? window, "monaco")?.editor?.getModels?.();
      const uri = root.getAttribute("data-uri");
      return [...(models ?? [])].find((/** @type {any} */ model) => model.uri.toString() === uri)?.getValue().replaceAll("\r\n", "\n");
    },
    copyAll: () => withFocusOn(/** @type {HTMLElement} */ (input), copyAll),
    selectAll() {
      const all = selectAll();
      return "waiting" in all ? all : undefined;
    },
    replace(text) {
      if (text) sendClipboardEvent(input, "paste", { "text/plain": text, "vscode-editor-data": '{"version":1}' });
      else press("Backspace", 8);
    },
    moveToEnd() {
      if ("ready" in selectAll()) press("ArrowRight", 39);
    },
  };
}

/**
 * Lends an element the focus.
 * @template T
 * @param {HTMLElement} element
 * @param {() => T} work
 */
function withFocusOn(element, work) {
  const owner = /** @type {HTMLElement | null} */ (focusedElement());
  if (owner === element) return work();
  element.focus({ preventScroll: true });
  try {
    return work();
  } finally {
    owner?.focus({ preventScroll: true });
    if (holdsFocus(element)) element.blur();
  }
}
