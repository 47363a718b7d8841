// The editors that we know. Each keeps its text in a model, of which the DOM is a drawing that may
// be partial or behind. So we read and edit the model, and never the drawing.
/* exported editorOf, surfaceOf */

/**
 * @typedef {object} Editor
 * @property {Element} input What takes the focus.
 * @property {Element} surface What a person sees and clicks.
 * @property {boolean} isReadOnly
 * @property {() => string | undefined} peek All of the text, if it can be had with no effect on the page.
 * @property {() => Check<string>} [copyAll] All of the text, where `peek` has none.
 * @property {() => { waiting: string } | undefined} [selectAll] Comes before `replace`, and says why if it cannot.
 * @property {(text: string) => void} replace
 * @property {() => void} [moveToEnd] Where the end of the DOM is not the end of the text.
 */

/**
 * The editor whose outer element or whose text box this is.
 * @param {Element} element
 * @returns {Editor | undefined}
 */
function editorOf(element) {
  return codeMirrorOf(element) ?? monacoOf(element) ?? proseMirrorOf(element) ?? lexicalOf(element);
}

/**
 * Monaco's text box is out of sight, behind the lines that stand for it.
 * @param {Element} element
 */
function surfaceOf(element) {
  const editor = editorOf(element);
  return editor?.input === element ? editor.surface : element;
}

/**
 * @param {Element} element
 * @returns {Editor | undefined}
 */
function codeMirrorOf(element) {
  const input = element.matches(".cm-editor") ? element.querySelector(":scope > .cm-scroller > .cm-content") : element;
  if (!input?.matches(".cm-content")) return undefined;
  // What `EditorView.findFromDOM` does, in the newer releases and in the older ones.
  const view = Reflect.get(input, "cmTile")?.root?.view ?? Reflect.get(input, "cmView")?.view;
  if (!view?.state) return undefined;
  return {
    input,
    surface: input,
    isReadOnly: view.state.readOnly || !isEditable(input),
    peek: () => view.state.doc.toString(),
    replace(text) {
      const { doc, lineBreak } = view.state;
      const changes = { from: 0, to: doc.length, insert: text.replaceAll("\n", lineBreak) };
      // As `input.type` it would be indented, and as `input.paste` an app may convert it.
      view.dispatch({ changes, selection: { anchor: text.length }, userEvent: "input", scrollIntoView: true });
    },
    moveToEnd: () => view.dispatch({ selection: { anchor: view.state.doc.length }, userEvent: "select", scrollIntoView: true }),
  };
}

/**
 * The DOM leads to its document, but not to the view that could change it. So it is edited by events.
 * @param {Element} input
 * @returns {Editor | undefined}
 */
function proseMirrorOf(input) {
  const drawing = () => Reflect.get(input, "pmViewDesc");
  if (!input.matches(".ProseMirror") || !drawing()?.node) return undefined;
  /** @param {any} leaf */
  const leafTextOf = (leaf) => leaf.type.spec.leafText?.(leaf) ?? (leaf.type.spec.linebreakReplacement || /^hard_?break$/i.test(leaf.type.name) ? "\n" : "");
  return {
    input,
    surface: input,
    isReadOnly: !isEditable(input),
    peek() {
      const doc = drawing().node;
      /** @type {string[]} */
      const lines = [];
      const visit = (/** @type {any} */ node) => {
        if (node.inlineContent) lines.push(node.textBetween(0, node.content.size, "", leafTextOf));
        else for (let at = 0; at < node.childCount; at++) visit(node.child(at));
      };
      visit(doc);
      return lines.join("\n");
    },
    selectAll() {
      announceAllSelected(input);
      // With the usual keymap, this also takes in a picture or a rule at either end.
      sendShortcut(input, input, "a", /Mac|iP(hone|[oa]d)/.test(navigator.platform));
      return undefined;
    },
    replace(text) {
      // Pasted as plain text, blank lines would be dropped. The attribute marks what ProseMirror
      // itself has copied, whose white space it keeps, and which Tiptap does not convert.
      const paragraphs = text.split("\n").map((line, index) => `<p${index ? "" : ' data-pm-slice="0 0 []"'}>${escapeMarkup(line)}</p>`);
      sendClipboardEvent(input, "paste", { "text/plain": text, "text/html": paragraphs.join("") });
    },
  };
}

/**
 * @param {Element} input
 * @returns {Editor | undefined}
 */
function lexicalOf(input) {
  const editor = input.hasAttribute("data-lexical-editor") && Reflect.get(input, "__lexicalEditor");
  const rootNode = () => editor.getEditorState()._nodeMap?.get("root");
  if (!editor || !rootNode()) return undefined;
  /**
   * Lexical's own `getTextContent` puts a blank line between two paragraphs.
   * @param {any} node
   * @returns {string}
   */
  const textOf = (node) => {
    if (!node.getChildren) return node.getTextContent();
    let text = "";
    /** @type {boolean | undefined} */
    let afterBlock;
    for (const child of node.getChildren()) {
      const isBlock = child.isInline?.() === false;
      text += (afterBlock !== undefined && (afterBlock || isBlock) ? "\n" : "") + textOf(child);
      afterBlock = isBlock;
    }
    return text;
  };
  return {
    input,
    surface: input,
    isReadOnly: !editor.isEditable(),
    peek: () => editor.getEditorState().read(() => textOf(rootNode()), { editor }),
    replace(text) {
      // One paragraph with line breaks suits an editor of plain text too.
      const edit = () => {
        rootNode().clear().select().insertParagraph();
        if (text) rootNode().getFirstChild().select().insertRawText(text);
      };
      editor.update(edit, { discrete: true });
    },
  };
}

/**
 * Sends an editor a key that is meant for its own key bindings.
 * @param {Element} input
 * @param {Element} listener Where the editor listens. The key does not bubble on to the app from there.
 * @param {KeyboardEventInit} key
 * @returns {boolean} Whether the editor took it.
 */
function sendKey(input, listener, key) {
  const view = input.ownerDocument.defaultView ?? window;
  const listening = new AbortController();
  listener.addEventListener("keydown", (event) => event.stopPropagation(), { signal: listening.signal });
  const isTaken = !input.dispatchEvent(new view.KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true }));
  listening.abort();
  return isTaken;
}

/**
 * @param {Element} input
 * @param {Element} listener
 * @param {string} letter
 * @param {boolean} isMac As the editor judges it.
 */
function sendShortcut(input, listener, letter, isMac) {
  const capital = letter.toUpperCase();
  return sendKey(input, listener, { key: letter, code: `Key${capital}`, keyCode: capital.charCodeAt(0), ctrlKey: !isMac, metaKey: isMac });
}

/**
 * With data of its own, so the system's clipboard is left alone.
 * @param {Element} input
 * @param {"copy" | "paste"} type
 * @param {Record<string, string>} content By MIME type.
 */
function sendClipboardEvent(input, type, content) {
  const view = input.ownerDocument.defaultView ?? window;
  const event = new view.ClipboardEvent(type, { clipboardData: new view.DataTransfer(), bubbles: true, cancelable: true, composed: true });
  // Firefox gives the event other data than it was made with.
  const data = /** @type {DataTransfer} */ (event.clipboardData);
  for (const [kind, text] of Object.entries(content)) data.setData(kind, text);
  input.dispatchEvent(event);
  return data;
}
