// Roles and accessible names, as a screen reader gets them.
/* exported roleOf, nameOf, isExposed */

/** @type {Record<string, string>} */
const TAG_ROLES = {
  article: "article", aside: "complementary", button: "button", dialog: "dialog", fieldset: "group",
  form: "form", h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading",
  h6: "heading", img: "img", li: "listitem", main: "main", nav: "navigation", ol: "list",
  option: "option", progress: "progressbar", select: "combobox", table: "table", td: "cell",
  textarea: "textbox", th: "columnheader", tr: "row", ul: "list",
};

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: "button", checkbox: "checkbox", number: "spinbutton", radio: "radio", range: "slider",
  reset: "button", search: "searchbox", submit: "button",
};

/** @param {Element} element */
function roleOf(element) {
  const explicit = element.getAttribute("role")?.trim().split(/\s+/)[0];
  if (explicit) return explicit;
  if (element instanceof HTMLInputElement) return INPUT_ROLES[element.type] ?? "textbox";
  return element.matches("a[href]") ? "link" : TAG_ROLES[element.localName];
}

/** @param {Element} element */
function isExposed(element) {
  const hidden = element.closest("[aria-hidden=true]") || element.getClientRects().length === 0;
  return !hidden && getComputedStyle(element).visibility === "visible";
}

/** @param {Element} element */
function nameOf(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const labels = /** @type {HTMLInputElement} */ (element).labels ?? [];
  const candidates = [
    ids.map((id) => document.getElementById(id)?.textContent).join(" "),
    element.getAttribute("aria-label"),
    [...labels].map((label) => label.textContent).join(" "),
    element.matches("input:is([type=button], [type=submit], [type=reset])") && element.getAttribute("value"),
    element.getAttribute("alt"),
    element instanceof HTMLElement && element.innerText,
    element.getAttribute("title"),
    element.getAttribute("placeholder"),
  ];
  return candidates.map((text) => collapse(text || "")).find(Boolean) ?? "";
}
