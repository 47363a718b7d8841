// What a screen reader is told of an element, besides its role and name.
/* exported isAriaHidden, isDisplayed, Exposure, isEnabled, checkedStateOf, exposedValueOf, statesOf */

/** @param {Element} element */
function isAriaHidden(element) {
  return element.matches("[aria-hidden=true i]");
}

/**
 * Whether CSS leaves it in the accessibility tree, which only `display` and `visibility` decide.
 * @param {Element} element
 */
function isDisplayed(element) {
  if (getComputedStyle(element).visibility !== "visible") return false;
  // The options of a closed list have no boxes.
  const list = element.closest("select");
  if (!list) return isRendered(element);
  const lineage = lineageOf(element);
  return isRendered(list) && lineage.slice(0, lineage.indexOf(list)).every((each) => getComputedStyle(each).display !== "none");
}

/** Which elements a screen reader reaches, on a page that does not change meanwhile. */
class Exposure {
  /** @type {Map<Document, boolean>} */
  #hasModal = new Map();
  #ownership = new Ownership();

  /**
   * What keeps the element from it, if anything does.
   * @param {Element} element
   */
  obstacleTo(element) {
    if (!isDisplayed(element)) return "hidden";
    const lineage = lineageOf(element);
    // An owner takes an element out from under `aria-hidden`, and is never under it itself.
    if (lineage.some(isAriaHidden) && this.#ownership.lineageOf(element).some(isAriaHidden)) return "under aria-hidden";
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

const ARIA_DISABLED = "[aria-disabled=true i]";
const FOCUSABLE = "a[href], area[href], button, input, select, textarea, summary, iframe, [controls], [tabindex]";

/** These count as focusable with no `tabindex` too, since a parent may hold the focus for them. */
const WIDGET_ROLES = wordSet(`
  button checkbox combobox gridcell link menuitem menuitemcheckbox menuitemradio option radio scrollbar searchbox
  slider spinbutton switch tab textbox treeitem`);

/**
 * Whether it has that state. An ancestor's `aria-disabled` reaches only what can take the focus.
 * @param {Element} element
 */
function hasDisabledState(element) {
  if (element.matches(`:disabled, ${ARIA_DISABLED}`)) return true;
  const isFocusable = element.matches(FOCUSABLE) || WIDGET_ROLES.has(roleOf(element));
  return isFocusable && lineageOf(element).some((each) => each.matches(ARIA_DISABLED));
}

/**
 * Whether it can be used. A disabled control's caption or icon cannot, since a press on it goes to the control.
 * @param {Element} element
 */
function isEnabled(element) {
  // A disabled fieldset disables the controls in it, which then match by themselves, and no link.
  const isOperated = (/** @type {Element} */ each) =>
    each.matches("a, :disabled:not(fieldset)") || WIDGET_ROLES.has(roleOf(each)) || roleOf(each) === "row";
  return !lineageOf(element).some((each) => (each === element || isOperated(each)) && hasDisabledState(each));
}

/**
 * @param {Element} element
 * @returns {"checked" | "unchecked" | "mixed" | undefined} Nothing, for what cannot be checked.
 */
function checkedStateOf(element) {
  if (element.matches("input:is([type=checkbox], [type=radio])")) {
    const { checked, indeterminate, type } = /** @type {HTMLInputElement} */ (element);
    return indeterminate && type === "checkbox" ? "mixed" : checked ? "checked" : "unchecked";
  }
  const role = roleOf(element);
  const isItem = role === "option" || role === "treeitem";
  if (!isItem && !/checkbox$|radio$|^switch$/.test(role)) return undefined;
  // An item that is selected instead would pass for unchecked, whatever a person did to it.
  if (isItem && element.matches(":is(option, [aria-selected]):not([aria-checked])")) return undefined;
  const state = element.getAttribute("aria-checked")?.toLowerCase();
  if (state === "mixed" && !/radio$|^switch$/.test(role)) return "mixed";
  return state === "true" ? "checked" : "unchecked";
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
    hasDisabledState(element) && "disabled",
    (isOn("readonly") || element.matches(":is(input, textarea)[readonly]")) && "readonly",
    (isOn("required") || element.matches(":required")) && "required",
    isOn("invalid") && "invalid",
    isOn("busy") && "busy",
  ];
  return /** @type {string[]} */ (states.filter(Boolean));
}
