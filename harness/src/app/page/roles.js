// ARIA roles, explicit and as HTML-AAM gives them.
/* exported wordSet, canonicalRole, isRole, roleOf */

/** @param {string} words */
function wordSet(words) {
  return new Set(words.trim().split(/\s+/));
}

const ARIA_ROLES = wordSet(`
  alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
  comment complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid
  gridcell group heading img insertion link list listbox listitem log main mark marquee math menu menubar menuitem
  menuitemcheckbox menuitemradio meter navigation none note option paragraph progressbar radio radiogroup region row
  rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript suggestion
  superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem`);

const ROLE_SYNONYMS = new Map([["image", "img"], ["presentation", "none"], ["directory", "list"]]);

const TAG_ROLES = new Map(Object.entries({
  address: "group", article: "article", blockquote: "blockquote", button: "button", caption: "caption", code: "code",
  datalist: "listbox", dd: "definition", del: "deletion", details: "group", dfn: "term", dialog: "dialog", dt: "term",
  em: "emphasis", fieldset: "group", figure: "figure", form: "form", h1: "heading", h2: "heading", h3: "heading",
  h4: "heading", h5: "heading", h6: "heading", hgroup: "group", hr: "separator", ins: "insertion", li: "listitem",
  main: "main", mark: "mark", math: "math", menu: "list", meter: "meter", nav: "navigation", ol: "list",
  optgroup: "group", option: "option", output: "status", p: "paragraph", progress: "progressbar", s: "deletion",
  search: "search", strong: "strong", sub: "subscript", sup: "superscript", table: "table", tbody: "rowgroup",
  textarea: "textbox", tfoot: "rowgroup", thead: "rowgroup", time: "time", tr: "row", ul: "list",
  // HTML-AAM leaves this one to the browser, and people know it as a button.
  summary: "button",
}));

const INPUT_ROLES = new Map(Object.entries({
  button: "button", checkbox: "checkbox", file: "button", hidden: "none", image: "button", number: "spinbutton",
  radio: "radio", range: "slider", reset: "button", search: "searchbox", submit: "button",
}));

const SECTIONING = "article, aside, nav, section, [role=article], [role=complementary], [role=navigation], [role=region]";

/** An element that can be used or is described keeps its role, whatever it says. */
const NEVER_PRESENTATIONAL = `:is(button, input, select, textarea):enabled, a[href], [tabindex],
  [aria-label], [aria-labelledby], [aria-describedby], [aria-live]`;

/** @param {string} word */
function canonicalRole(word) {
  return ROLE_SYNONYMS.get(word) ?? word;
}

/** @param {string} word */
function isRole(word) {
  return ARIA_ROLES.has(word) || /^(doc|graphics)-[a-z]+$/.test(word);
}

/**
 * @param {Element} element
 * @returns {string}
 */
function roleOf(element) {
  const explicit = element.getAttribute("role")?.toLowerCase().split(/\s+/).map(canonicalRole).find(isRole);
  if (explicit && (explicit !== "none" || !element.matches(NEVER_PRESENTATIONAL))) return explicit;
  const role = implicitRoleOf(element);
  // The parts of a table or list that is only there for layout are no more than that.
  const isPart = /^(listitem|rowgroup|row|cell|gridcell|columnheader|rowheader)$/.test(role);
  const whole = isPart && element.closest(role === "listitem" ? "ul, ol, menu" : "table");
  return whole && roleOf(whole) === "none" ? "none" : role;
}

/** @param {Element} element */
function implicitRoleOf(element) {
  const hasOwnName = () => element.matches("[aria-label], [aria-labelledby], [title]");
  /** @param {string} selector */
  const isInside = (selector) => lineageOf(element).some((each) => each !== element && each.matches(selector));
  switch (element.localName) {
    case "a":
    case "area":
      return element.hasAttribute("href") ? "link" : "generic";
    case "aside":
      return hasOwnName() || !isInside(SECTIONING) ? "complementary" : "generic";
    case "header":
    case "footer":
      if (isInside(`${SECTIONING}, main, [role=main]`)) return "generic";
      return element.localName === "header" ? "banner" : "contentinfo";
    case "img":
      return element.getAttribute("alt") === "" && !hasOwnName() ? "none" : "img";
    case "input": {
      const { type } = /** @type {HTMLInputElement} */ (element);
      if (element.hasAttribute("list") && /^(text|search|email|tel|url)$/.test(type)) return "combobox";
      return INPUT_ROLES.get(type) ?? "textbox";
    }
    case "section":
      return hasOwnName() ? "region" : "generic";
    case "select": {
      const { multiple, size } = /** @type {HTMLSelectElement} */ (element);
      return multiple || size > 1 ? "listbox" : "combobox";
    }
    case "svg":
      return hasOwnName() || element.firstElementChild?.localName === "title" ? "img" : "generic";
    case "td":
      return element.closest("table")?.matches("[role=grid], [role=treegrid]") ? "gridcell" : "cell";
    case "th": {
      const scope = element.getAttribute("scope")?.toLowerCase();
      const besideData = element.nextElementSibling?.localName === "td" && !element.closest("thead");
      return (scope ? scope.startsWith("row") : besideData) ? "rowheader" : "columnheader";
    }
    default:
      if (isEditingHost(element)) return "textbox";
      return TAG_ROLES.get(element.localName) ?? "generic";
  }
}
