// What each step of a locator finds.
/* exported Finder, STATE_ROLES */

/** Any role can be expanded. */
const STATE_ROLES = new Map([
  ["checked", wordSet("checkbox menuitemcheckbox menuitemradio option radio switch treeitem")],
  ["selected", wordSet("columnheader gridcell option row rowheader tab treeitem")],
  ["pressed", wordSet("button")],
]);

/** @type {WeakMap<Query, Matcher | null>} `has` takes a step once for each of many elements. */
const stepMatchers = new WeakMap();

/**
 * The text that a step looks for, or null if it has none.
 * @param {Query} query
 */
function matcherOf(query) {
  if (!stepMatchers.has(query)) stepMatchers.set(query, newMatcherOf(query));
  return /** @type {Matcher} */ (stepMatchers.get(query));
}

/** @param {Query} query */
function newMatcherOf(query) {
  switch (query.by) {
    case "test_id": {
      const matcher = new Matcher(query.id, "exactly");
      if (!matcher.text) throw misuse("there is no test id to look for", "");
      return matcher;
    }
    case "role":
      return typeof query.name === "string" && !collapse(query.name) ? null : shownMatcher(query.name, "exactly").demanding();
    case "label":
    case "attribute":
      return soughtMatcher(query.text, "exactly");
    case "text":
      return soughtMatcher(query.text, query.whole ? "exactly" : "containing");
    case "with_text":
    case "without_text":
    case "with_description":
      return soughtMatcher(query.text, "containing");
    default:
      return null;
  }
}

/** Searches a page that does not change meanwhile. */
class Finder {
  namer = new Namer();
  exposure = new Exposure();
  sight = new Sight();
  /** @type {Map<Element, number> | undefined} */
  #places;

  /** @param {boolean} unexposedToo A role also finds what is drawn, but kept from a screen reader. */
  constructor(unexposedToo = false) {
    this.unexposedToo = unexposedToo;
  }

  /**
   * @param {Roots} roots
   * @param {Exclude<Query, { by: "or" | "and" }>} query
   * @returns {Element[]}
   */
  search(roots, query) {
    const [wanted, elements] = [matcherOf(query), roots.filter(isElement)];
    switch (query.by) {
      case "css":
        return byCss(roots, query.selector);
      case "xpath":
        return roots.length === 1 ? byXPath(roots, query.selector) : this.#sorted(byXPath(roots, query.selector));
      case "test_id":
        return byAttribute(roots, testIdAttribute, wanted, (value) => value);
      case "attribute":
        return byAttribute(roots, query.name, wanted, collapse).filter(isDisplayed);
      case "role":
        return this.byRole(roots, query.role, wanted).filter((element) => (this.unexposedToo ? isDisplayed(element) : !this.exposure.obstacleTo(element)));
      case "label":
        return this.byLabel(roots, wanted).filter(isRendered);
      case "text":
        return this.#havingInSight(byText(roots, wanted), wanted);
      case "with_text":
        return this.#showing(elements, wanted);
      case "without_text":
        return allBut(elements, this.#showing(elements, wanted));
      case "with_description":
        return elements.filter((element) => wanted.matches(this.namer.descriptionOf(element)));
      case "has":
        return this.#holding(elements, query.steps);
      case "has_not":
        return allBut(elements, this.#holding(elements, query.steps));
      case "visible":
      case "hidden":
        return elements.filter((element) => this.sight.sees(surfaceOf(element)) === (query.by === "visible"));
      case "state":
        return elements.filter((element) => stateOf(element, query.state) === query.wanted);
      case "level":
        return elements.filter((element) => statesOf(element, roleOf(element)).includes(`level=${query.level}`));
      case "nth":
        return elements.slice(query.index, query.index + 1);
      case "last":
        return elements.slice(-1);
      case "ref":
        return byRef(roots, query.id);
    }
  }

  /**
   * Hidden ones too.
   * @param {Roots} roots
   * @param {string} role
   * @param {Matcher | null} name
   */
  byRole(roots, role, name) {
    const wanted = canonicalRole(role);
    return descendantsOf(roots).filter((element) => roleOf(element) === wanted && (!name || name.matches(this.namer.nameOf(element))));
  }

  /**
   * Hidden ones too.
   * @param {Roots} roots
   * @param {Matcher} wanted
   */
  byLabel(roots, wanted) {
    return descendantsOf(roots).filter((element) => this.namer.labelsOf(element).some((label) => wanted.matches(label)));
  }

  /**
   * Each once, in the page's order.
   * @param {Element[]} elements
   */
  #sorted(elements) {
    const places = (this.#places ??= new Map(descendantsOf([document]).map((element, place) => [element, place])));
    return [...new Set(elements)].sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
  }

  /**
   * @param {Element[]} elements
   * @param {Matcher} wanted
   */
  #showing(elements, wanted) {
    const having = new Set(new Reading(elements).matching(wanted));
    // A word for screen readers alone must not keep a whole text from matching what a person sees.
    const mayDiffer = wanted.kind !== "containing";
    const candidates = mayDiffer ? elements : elements.filter((element) => having.has(element));
    const seen = new Set(new Reading(candidates, this.sight).matching(wanted));
    return candidates.filter((element) => (this.sight.sees(element) ? seen : having).has(element));
  }

  /**
   * Something that is visible must not be found by a text that is not. What is out of sight as a
   * whole, like a button that shows on hover, can still be found.
   * @param {Element[]} elements
   * @param {Matcher} wanted
   */
  #havingInSight(elements, wanted) {
    const seen = new Set(new Reading(elements, this.sight).matching(wanted));
    return elements.filter((element) => seen.has(element) || !this.sight.sees(element));
  }

  /**
   * @param {Element[]} elements
   * @param {Query[]} steps
   */
  #holding(elements, steps) {
    const [first, ...rest] = steps;
    const isRelative = first.by === "xpath" || (first.by === "css" && first.selector.includes(":scope"));
    if (isRelative || !rest.every(isFilter)) return elements.filter((element) => followAside([element], steps, this).found.length > 0);
    // One search serves them all, however deeply they nest.
    const holders = new Set();
    for (const found of followAside(elements, steps, this).found) {
      for (let each = first.by === "text" ? found : parentOf(found); each && !holders.has(each); each = parentOf(each)) holders.add(each);
    }
    return elements.filter((element) => holders.has(element));
  }
}

/**
 * @param {Element[]} elements
 * @param {Element[]} unwanted
 */
function allBut(elements, unwanted) {
  const dropped = new Set(unwanted);
  return elements.filter((element) => !dropped.has(element));
}

/**
 * Whether it keeps or drops each element by itself.
 * @param {Query} query
 */
function isFilter({ by }) {
  return ["with_text", "without_text", "with_description", "has", "has_not", "visible", "hidden", "state", "level"].includes(by);
}

/**
 * @param {Roots} roots
 * @param {string} selector
 */
function byCss(roots, selector) {
  const scoped = selector.includes(":scope") && new Set(roots.flatMap((root) => [...root.querySelectorAll(selector)]));
  // `body` means the page's own, and a frame's only in a search that starts at that frame.
  const starts = new Set(/** @type {unknown[]} */ (roots));
  const isFrameShell = (/** @type {Element} */ element) =>
    /^(html|body)$/.test(element.localName) && element.ownerDocument !== document && !starts.has(frameAround(element));
  return descendantsOf(roots).filter(
    (element) => (scoped ? scoped.has(element) : element.matches(selector)) && !isFrameShell(element),
  );
}

/**
 * @param {Roots} roots
 * @param {string} expression
 */
function byXPath(roots, expression) {
  // A path from the top starts at each root, as any other step does. One in a predicate is the author's own.
  let depth = 0;
  const relative = expression.replace(/"[^"]*"|'[^']*'|[[\]]|(?:^|[|(])\s*(?=\/)/g, (token) => {
    depth += Number(token === "[") - Number(token === "]");
    return depth > 0 || /^["'\]]/.test(token) ? token : `${token}.`;
  });
  const found = roots.flatMap((root) => selectedBy(relative, (isElement(root) && documentOf(root)) || root));
  if (!found.every(isElement)) throw misuse(`${quote(expression, 200)} selects something that is no element`, "select the element, and read its text or attribute");
  return found;
}

/**
 * @param {string} expression
 * @param {Node} start
 */
function selectedBy(expression, start) {
  const ORDERED_NODE_SNAPSHOT_TYPE = 7;
  const result = (start.ownerDocument ?? /** @type {Document} */ (start)).evaluate(expression, start, null, ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: result.snapshotLength }, (_, at) => /** @type {Node} */ (result.snapshotItem(at)));
}

/**
 * Hidden ones too.
 * @param {Roots} roots
 * @param {string} name
 * @param {Matcher} wanted
 * @param {(value: string) => string} tidy
 */
function byAttribute(roots, name, wanted, tidy) {
  return descendantsOf(roots).filter((element) => {
    const value = element.getAttribute(name);
    return value !== null && wanted.matches(tidy(value));
  });
}

/**
 * @param {Roots} roots
 * @param {Matcher} wanted
 */
function byText(roots, wanted) {
  const reading = new Reading(roots.flatMap((root) => (isElement(root) ? [root] : ownChildrenOf(root).filter(isElement))));
  // An element that has the text through one inside it comes just before that.
  return reading.matching(wanted).filter((element, index, all) => index === all.length - 1 || !reading.encloses(element, all[index + 1]));
}

/**
 * @param {Element} element
 * @param {State} state
 * @returns {boolean | undefined} Nothing, for what cannot have that state, or is mixed.
 */
function stateOf(element, state) {
  const role = roleOf(element);
  if (STATE_ROLES.get(state)?.has(role) === false) return undefined;
  if (state === "checked") return { checked: true, unchecked: false, mixed: undefined }[checkedStateOf(element) ?? "mixed"];
  const states = statesOf(element, role);
  if (states.includes(state)) return true;
  const isNeither = { expanded: !states.includes("collapsed"), pressed: states.includes("mixed"), selected: false }[state];
  return isNeither ? undefined : false;
}
