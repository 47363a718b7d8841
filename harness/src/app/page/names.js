// Accessible names, by the steps of the W3C's Accessible Name Computation.
/* exported Namer, buttonCaptionOf, NAMED_BY_CONTENT */

const NAMED_BY_CONTENT = wordSet(`
  button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row
  rowheader switch tab tooltip treeitem`);

const CAPTION_TAGS = new Map([["fieldset", "legend"], ["figure", "figcaption"], ["table", "caption"], ["svg", "title"]]);

/**
 * @typedef {object} Naming
 * @property {Element} subject The element whose name this is.
 * @property {Set<Element>} visited
 * @property {boolean} referenced This is below a label or an `aria-labelledby`.
 * @property {boolean} withHidden That label is hidden, so what is hidden inside it counts.
 */

/** Names the elements of a page that does not change meanwhile. */
class Namer {
  /** @type {Map<Node, Map<Element | null, HTMLLabelElement[]>>} An element's own `labels` searches the whole page. */
  #labels = new Map();
  /** @type {Map<Element, string>} */
  #references = new Map();

  /** @param {Element} element */
  nameOf(element) {
    const naming = { subject: element, visited: new Set(), referenced: false, withHidden: false };
    return collapse(this.#alternative(element, naming));
  }

  /**
   * Each text that labels the element.
   * @param {Element} element
   */
  labelsOf(element) {
    const byReference = this.#join(referencesOf(element), element);
    const byElement = this.#labelElementsOf(element).map((label) => this.#join([label], element));
    return [byReference, element.getAttribute("aria-label") ?? "", ...byElement].map(collapse).filter(Boolean);
  }

  /** @param {Element} element */
  #labelElementsOf(element) {
    if (!("labels" in element)) return [];
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    if (!this.#labels.has(root)) this.#labels.set(root, Map.groupBy(root.querySelectorAll("label"), (label) => label.control));
    return this.#labels.get(root)?.get(element) ?? [];
  }

  /**
   * @param {readonly Element[]} labels
   * @param {Element} subject
   * @returns {string}
   */
  #join(labels, subject) {
    const texts = labels.map((label) => {
      const visited = new Set(label === subject ? [] : [subject]);
      const compute = () => this.#alternative(label, { subject, visited, referenced: true, withHidden: isMuted(label) });
      if (label.contains(subject)) return compute();
      if (!this.#references.has(label)) this.#references.set(label, compute());
      return this.#references.get(label);
    });
    return texts.join(" ");
  }

  /**
   * @param {Element} element
   * @param {Naming} naming
   * @returns {string}
   */
  #alternative(element, naming) {
    if (naming.visited.has(element)) return "";
    naming.visited.add(element);
    const role = roleOf(element);
    const isPart = element !== naming.subject;

    const byReference = naming.referenced ? "" : this.#join(referencesOf(element), element);
    if (byReference.trim()) return byReference;
    const value = isPart ? exposedValueOf(element, role) : undefined;
    if (value !== undefined) return isSecret(element) ? "" : value;
    const given = element.getAttribute("aria-label")?.trim() || (role === "none" ? "" : this.#native(element, naming));
    if (given.trim()) return given;
    const content = isPart || naming.referenced || NAMED_BY_CONTENT.has(role) ? this.#content(element, naming) : "";
    if (content.trim()) return content;
    // A part that is only white space still keeps its neighbours apart.
    return ["title", "placeholder", "aria-placeholder"].map((name) => element.getAttribute(name)).find(Boolean) ?? content;
  }

  /**
   * What HTML itself gives as the name.
   * @param {Element} element
   * @param {Naming} naming
   */
  #native(element, naming) {
    const unread = naming.referenced ? [] : this.#labelElementsOf(element).filter((label) => !naming.visited.has(label));
    const byLabel = this.#join(unread, element);
    if (byLabel.trim()) return byLabel;
    const tag = CAPTION_TAGS.get(element.localName);
    const caption = tag && element.querySelector(`:scope > ${tag}`);
    if (caption) return this.#join([caption], element);
    if (element.matches("img, area, input[type=image]")) return element.getAttribute("alt") ?? "";
    if (element.matches("option, optgroup")) return /** @type {HTMLOptionElement} */ (element).label;
    return buttonCaptionOf(element) ?? "";
  }

  /**
   * @param {Element} element
   * @param {Naming} naming
   */
  #content(element, naming) {
    if (isFrame(element)) return "";
    const children = naming.withHidden ? childrenOf(element) : shownChildrenOf(element);
    const parts = children.map((child) => {
      if (!isElement(child)) return child.nodeType === Node.TEXT_NODE ? child.nodeValue : "";
      if (naming.withHidden ? child.matches("script, style") : isMuted(child)) return "";
      const text = this.#alternative(child, naming);
      return isInline(child) ? text : ` ${text} `;
    });
    return generatedText(element, "::before") + parts.join("") + generatedText(element, "::after");
  }
}

/** @param {Element} element */
function referencesOf(element) {
  return element.hasAttribute("aria-labelledby") ? (element.ariaLabelledByElements ?? []) : [];
}

/**
 * The text on an `<input>` that is a button.
 * @param {Element} element
 */
function buttonCaptionOf(element) {
  if (element.localName !== "input") return undefined;
  const standard = { button: "", reset: "Reset", submit: "Submit" }[/** @type {HTMLInputElement} */ (element).type];
  return standard === undefined ? undefined : (element.getAttribute("value") ?? standard);
}

/**
 * The text that CSS puts before or after an element.
 * @param {Element} element
 * @param {string} pseudo
 */
function generatedText(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  if (!style.content.includes('"') || style.display === "none") return "";
  const tokens = [...style.content.matchAll(/url\("(?:\\.|[^"\\])*"\)|"((?:\\.|[^"\\])*)"|\//g)];
  // What follows a slash is meant for screen readers, in place of what precedes it.
  const spoken = tokens.slice(tokens.findIndex(([token]) => token === "/") + 1);
  const text = spoken
    .map(([, string]) => string ?? "")
    .join("")
    .replace(/\\(?:([0-9a-f]{1,6}) ?|(.))/gi, (_, code, plain) => plain ?? String.fromCodePoint(parseInt(code, 16)))
    // An icon font's glyphs, which nobody can say or would write in a test.
    .replace(/\p{Private_Use}/gu, "");
  return style.display === "inline" ? text : ` ${text} `;
}
