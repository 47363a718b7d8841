// Accessible names, by the steps of the W3C's Accessible Name Computation.
/* exported Namer, buttonCaptionOf, NAMED_BY_CONTENT */

const NAMED_BY_CONTENT = wordSet(`
  button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row
  rowheader switch tab tooltip treeitem`);

const CAPTION_TAGS = new Map([["fieldset", "legend"], ["figure", "figcaption"], ["table", "caption"], ["svg", "title"]]);

/**
 * @typedef {object} Naming
 * @property {Element} [subject] The element whose name this is. A label that many share is read for none.
 * @property {Set<Element>} visited What has given its text, which each element does once.
 * @property {Route} [route] How this left the subject, if it has.
 * @property {boolean} [withHidden] It went to a label that is hidden, so what is hidden inside that counts.
 */

/** @typedef {"aria-labelledby" | "label"} Route */

/** Names the elements of a page that does not change meanwhile. */
class Namer {
  /** @type {Map<Node, Map<Element | null, HTMLLabelElement[]>>} An element's own `labels` searches the whole page. */
  #labels = new Map();
  /** @type {Record<Route, Map<Element, { text: string, parts: Element[] }>>} */
  #shared = { "aria-labelledby": new Map(), label: new Map() };
  #ownership = new Ownership();

  /** @param {Element} element */
  nameOf(element) {
    return collapse(this.#alternative(element, { subject: element, visited: new Set() }));
  }

  /** @param {Element} element */
  descriptionOf(element) {
    const references = element.hasAttribute("aria-describedby") ? (element.ariaDescribedByElements ?? []) : [];
    if (references.length > 0) return collapse(this.#join(references, "aria-labelledby", { subject: element, visited: new Set() }));
    const [given, title] = ["aria-description", "title"].map((name) => collapse(element.getAttribute(name) ?? ""));
    return given || (title && title !== this.nameOf(element) ? title : "");
  }

  /**
   * Each text that labels the element.
   * @param {Element} element
   */
  labelsOf(element) {
    const byReference = this.#join(referencesOf(element), "aria-labelledby", { subject: element, visited: new Set() });
    const byElement = this.#labelElementsOf(element).map((label) => this.#join([label], "label", { subject: element, visited: new Set([element]) }));
    return [byReference, ariaLabelOf(element), ...byElement].map(collapse).filter(Boolean);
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
   * @param {Route} route
   * @param {Naming} naming
   * @returns {string}
   */
  #join(labels, route, naming) {
    return labels.map((label) => this.#sharedText(label, route, naming) ?? this.#follow(label, route, naming)).join(" ");
  }

  /**
   * A label is read once for all the names that have nothing else in common with it.
   * @param {Element} label
   * @param {Route} route
   * @param {Naming} naming
   */
  #sharedText(label, route, { subject, visited, route: taken }) {
    if (!subject || taken || label.contains(subject)) return undefined;
    let shared = this.#shared[route].get(label);
    if (!shared) {
      const parts = new Set();
      shared = { text: this.#follow(label, route, { visited: parts }), parts: [...parts] };
      this.#shared[route].set(label, shared);
    }
    if (shared.parts.some((part) => part === subject || visited.has(part))) return undefined;
    for (const part of shared.parts) visited.add(part);
    return shared.text;
  }

  /**
   * @param {Element} label
   * @param {Route} route
   * @param {Naming} naming
   */
  #follow(label, route, naming) {
    const withHidden = isAriaHidden(label) || !isDisplayed(label);
    return this.#alternative(label, { ...naming, route: naming.route === "aria-labelledby" ? naming.route : route, withHidden });
  }

  /**
   * @param {Element} element
   * @param {Naming} naming
   * @returns {string}
   */
  #alternative(element, naming) {
    // An element may refer to itself, so it does not count as visited yet.
    const byReference = naming.route === "aria-labelledby" ? "" : this.#join(referencesOf(element), "aria-labelledby", naming);
    const isSpent = naming.visited.has(element);
    naming.visited.add(element);
    if (byReference.trim() || isSpent) return byReference;

    const role = roleOf(element);
    const isPart = element !== naming.subject;
    const value = isPart ? this.#value(element, role, naming) : undefined;
    if (value !== undefined) return isSecret(element) ? "" : value;
    const given = ariaLabelOf(element) || (role === "none" ? "" : this.#native(element, naming));
    if (given.trim()) return given;
    const isStart = !isPart && !naming.route;
    const content = !isStart || NAMED_BY_CONTENT.has(role) ? this.#content(element, naming) : "";
    // What is not rendered has no name, and its tooltip must not pass for the one that it would have.
    if (content.trim()) return isStart && !isRendered(element) ? "" : content;
    const hints = role === "none" ? [] : ["title", "placeholder", "aria-placeholder"];
    // A part that is only white space still keeps its neighbours apart.
    return hints.map((name) => element.getAttribute(name)).find(Boolean) ?? content;
  }

  /**
   * What a control gives to a name that it is a part of.
   * @param {Element} element
   * @param {string} role
   * @param {Naming} naming
   */
  #value(element, role, naming) {
    const hasOptions = (role === "listbox" || role === "combobox") && !element.matches("input, select, textarea");
    if (!hasOptions) return exposedValueOf(element, role);
    const chosen = this.#chosenIn(element, naming).map((option) => this.#alternative(option, naming));
    return chosen.length > 0 || role === "listbox" ? chosen.join(" ") : this.#content(element, naming);
  }

  /**
   * @param {Element} element
   * @param {Naming} naming
   * @returns {Element[]}
   */
  #chosenIn(element, naming) {
    return this.#partsOf(element, naming).filter(isElement).flatMap((part) => {
      if (roleOf(part) !== "option") return this.#chosenIn(part, naming);
      return part.matches("[aria-selected=true i], [aria-checked=true i]") ? [part] : [];
    });
  }

  /**
   * What HTML itself gives as the name.
   * @param {Element} element
   * @param {Naming} naming
   */
  #native(element, naming) {
    const byLabel = this.#join(this.#labelElementsOf(element), "label", naming);
    if (byLabel.trim()) return byLabel;
    const tag = CAPTION_TAGS.get(element.localName);
    const caption = tag && element.querySelector(`:scope > ${tag}`);
    if (caption) return this.#follow(caption, "label", naming);
    if (element.matches("img, area, input[type=image]")) return element.getAttribute("alt") ?? "";
    if (element.matches("option, optgroup")) return /** @type {HTMLOptionElement} */ (element).label;
    return buttonCaptionOf(element) ?? "";
  }

  /**
   * The children that may give text to a name.
   * @param {Element} element
   * @param {Naming} naming
   */
  #partsOf(element, { withHidden }) {
    if (isFrame(element)) return [];
    return this.#ownership.rearrange(element, withHidden ? childrenOf(element) : shownChildrenOf(element)).filter((child) => {
      if (!isElement(child)) return child.nodeType === Node.TEXT_NODE;
      return withHidden ? !child.matches("script, style") : !isAriaHidden(child);
    });
  }

  /**
   * @param {Element} element
   * @param {Naming} naming
   * @returns {string}
   */
  #content(element, naming) {
    const parts = this.#partsOf(element, naming).map((child) => {
      if (!isElement(child)) return child.nodeValue;
      if (child === naming.subject || opensFrom(child, naming.subject)) return " ";
      // What `visibility` hides says nothing itself, but may hold something that is visible again.
      const isSilent = !naming.withHidden && getComputedStyle(child).visibility !== "visible";
      const text = isSilent ? this.#content(child, naming) : this.#alternative(child, naming);
      return isInline(child) && !this.#ownership.ownerOf(child) ? text : ` ${text} `;
    });
    return generatedText(element, "::before", naming) + parts.join("") + generatedText(element, "::after", naming);
  }
}

/**
 * Whether a part is a menu, or the branch below a tree's item. Their items are not in the name of what opens them.
 * @param {Element} part
 * @param {Element | undefined} subject
 */
function opensFrom(part, subject) {
  const role = part.hasAttribute("role") && roleOf(part);
  return role === "menu" || (role === "group" && subject !== undefined && roleOf(subject) === "treeitem");
}

/**
 * A slot only stands for what is put in it.
 * @param {Element} element
 */
function ariaLabelOf(element) {
  return element.localName === "slot" ? "" : (element.getAttribute("aria-label")?.trim() ?? "");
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
 * @param {Naming} naming
 */
function generatedText(element, pseudo, { withHidden }) {
  const style = getComputedStyle(element, pseudo);
  if (!/"|attr\(/.test(style.content) || style.display === "none") return "";
  if (style.visibility !== "visible" && !withHidden) return "";
  // Firefox leaves `attr()` in the computed value.
  const tokens = [...style.content.matchAll(/url\("(?:\\.|[^"\\])*"\)|"((?:\\.|[^"\\])*)"|attr\(([\w-]+)[^)]*\)|\//g)];
  // What follows a slash is meant for screen readers, in place of what precedes it.
  const spoken = tokens.slice(tokens.findIndex(([token]) => token === "/") + 1);
  const unescaped = (/** @type {string} */ string) =>
    string.replace(/\\(?:([0-9a-f]{1,6}) ?|(.))/gi, (_, code, plain) => plain ?? String.fromCodePoint(parseInt(code, 16)));
  const text = spoken
    .map(([, string, attribute]) => (attribute ? element.getAttribute(attribute) : unescaped(string ?? "")))
    .join("")
    // An icon font's glyphs, which nobody can say or would write in a test.
    .replace(/\p{Private_Use}/gu, "");
  return style.display === "inline" ? text : ` ${text} `;
}
