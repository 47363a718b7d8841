// What a screen reader is told of an element, besides its role and name.
/* exported isMuted, Exposure, checkedStateOf, exposedValueOf, statesOf */

/**
 * Whether it is hidden from a screen reader, by itself or by CSS.
 * @param {Element} element
 */
function isMuted(element) {
  return element.matches("[aria-hidden=true i]") || !isRendered(element) || getComputedStyle(element).visibility !== "visible";
}

/** Which elements a screen reader reaches, on a page that does not change meanwhile. */
class Exposure {
  /** @type {Map<Document, boolean>} */
  #hasModal = new Map();

  /**
   * What keeps the element from it, if anything does.
   * @param {Element} element
   */
  obstacleTo(element) {
    // The options of a closed list have no boxes.
    const box = element.closest("select") ?? element;
    if (!isRendered(box) || getComputedStyle(box).visibility !== "visible") return "hidden";
    const lineage = lineageOf(element);
    if (lineage.some((each) => each.matches("[aria-hidden=true i]"))) return "under aria-hidden";
    if (lineage.some((each) => each.hasAttribute("inert"))) return "inert";
    const isBehindModal = (/** @type {Element} */ root) =>
      root.localName === "html" &&
      this.#showsModal(root.ownerDocument) &&
      !lineage.some((each) => each.localName === "dialog" && each.matches(":modal"));
    return lineage.some(isBehindModal) ? "behind a modal dialog" : undefined;
  }

  /** @param {Document} page */
  #showsModal(page) {
    if (!this.#hasModal.has(page)) this.#hasModal.set(page, page.querySelector("dialog:modal") !== null);
    return this.#hasModal.get(page);
  }
}

/**
 * @param {Element} element
 * @returns {"checked" | "unchecked" | "mixed" | undefined} Nothing, for what cannot be checked.
 */
function checkedStateOf(element) {
  if (element.matches("input:is([type=checkbox], [type=radio])")) {
    const { checked, indeterminate } = /** @type {HTMLInputElement} */ (element);
    return indeterminate ? "mixed" : checked ? "checked" : "unchecked";
  }
  if (!/checkbox$|radio$|^switch$/.test(roleOf(element))) return undefined;
  const state = element.getAttribute("aria-checked");
  return state === "mixed" ? "mixed" : state === "true" ? "checked" : "unchecked";
}

/**
 * What a control announces that it holds.
 * @param {Element} element
 * @param {string} role
 */
function exposedValueOf(element, role) {
  if (element.localName === "select") return chosenLabelsOf(element);
  if (/^(textbox|searchbox|combobox)$/.test(role)) return fieldValueOf(element) ?? shownTextOf(element);
  if (!/^(slider|spinbutton|progressbar|meter|scrollbar)$/.test(role)) return undefined;
  const announced = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
  return announced ?? fieldValueOf(element) ?? element.getAttribute("value") ?? "";
}

/**
 * @param {Element} element
 * @param {string} role
 */
function statesOf(element, role) {
  /** @param {string} name */
  const aria = (name) => element.getAttribute(`aria-${name}`);
  /** @param {string} name */
  const isOn = (name) => ![null, "", "false"].includes(aria(name));
  const checked = checkedStateOf(element);
  const level = aria("level") ?? (role === "heading" && /^h([1-6])$/.exec(element.localName)?.[1]);
  const expanded = element.localName === "summary" ? String(element.matches("[open] > *")) : aria("expanded");
  const states = [
    level && `level=${Number(level)}`,
    checked !== "unchecked" && checked,
    isOn("pressed") && (aria("pressed") === "mixed" ? "mixed" : "pressed"),
    (isOn("selected") || element.matches("option:checked")) && "selected",
    expanded === "true" ? "expanded" : expanded === "false" && "collapsed",
    isOn("current") && "current",
    (isOn("disabled") || element.matches(":disabled")) && "disabled",
    (isOn("readonly") || element.matches(":is(input, textarea)[readonly]")) && "readonly",
    (isOn("required") || element.matches(":required")) && "required",
    isOn("invalid") && "invalid",
    isOn("busy") && "busy",
  ];
  return /** @type {string[]} */ (states.filter(Boolean));
}
