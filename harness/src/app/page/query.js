// Turns a locator into elements.
/* exported findAll, findOne, withOne */

/**
 * @typedef {{ by: "css", selector: string }
 *   | { by: "test_id", id: string }
 *   | { by: "role", role: string, name: string }
 *   | { by: "label", text: string }
 *   | { by: "text", text: string, whole: boolean }
 *   | { by: "with_text", text: string }
 *   | { by: "nth", index: number }
 *   | { by: "last" }
 *   | { by: "ref", id: number }} Query
 */

/** @typedef {(Element | Document)[]} Roots */

/** @typedef {{ query: Query[], outside?: string | null }} Search `outside` is for `whyPageIsUnseen`. */

/** The search goes on inside a frame that no script of this page can read. Only the driver can enter it. */
class Border extends Refusal {
  /**
   * @param {Element} frame
   * @param {number} steps How many steps led to it.
   */
  constructor(frame, steps) {
    super(misuse(`${describe(frame)} shows a page of another origin`, "").answer);
    this.steps = steps;
    this.frame = frame;
    this.frames = lineageOf(frame).filter(isFrame).reverse().map((each) => {
      const view = each.ownerDocument.defaultView ?? window;
      const index = Array.from({ length: view.length }, (_, at) => view[at] === each.contentWindow).indexOf(true);
      if (index === -1) throw misuse(`the driver cannot enter ${describe(frame)}: it has another origin, and is in a shadow root`, "");
      return index;
    });
  }
}

/**
 * @param {Roots} roots
 * @param {Query} query
 * @param {boolean} unexposedToo A role also finds what is drawn, but kept from a screen reader.
 * @returns {Element[]}
 */
function search(roots, query, unexposedToo) {
  switch (query.by) {
    case "css":
      return byCss(roots, query.selector);
    case "test_id":
      return descendantsOf(roots).filter((element) => element.getAttribute("data-testid") === query.id);
    case "role": {
      const exposure = new Exposure();
      return byRole(roots, query.role, query.name).filter((element) => (unexposedToo ? isDisplayed(element) : !exposure.obstacleTo(element)));
    }
    case "label":
      return byLabel(roots, query.text).filter(isRendered);
    case "text":
      return havingInSight(byText(roots, query.text, query.whole), query.text);
    case "with_text": {
      const elements = roots.filter(isElement);
      const having = new Set(new Reading(elements).containing(collapse(query.text)));
      return havingInSight(elements.filter((element) => having.has(element)), query.text);
    }
    case "nth":
      return roots.filter(isElement).slice(query.index, query.index + 1);
    case "last":
      return roots.filter(isElement).slice(-1);
    case "ref":
      return byRef(roots, query.id);
  }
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
 * Hidden ones too.
 * @param {Roots} roots
 * @param {string} role
 * @param {string} name
 */
function byRole(roots, role, name) {
  const [wantedRole, wantedName, namer] = [canonicalRole(role), collapse(name), new Namer()];
  return descendantsOf(roots).filter(
    (element) => roleOf(element) === wantedRole && (!wantedName || namer.nameOf(element) === wantedName),
  );
}

/**
 * Hidden ones too.
 * @param {Roots} roots
 * @param {string} text
 */
function byLabel(roots, text) {
  const [wanted, namer] = [collapse(text), new Namer()];
  return descendantsOf(roots).filter((element) => namer.labelsOf(element).includes(wanted));
}

/**
 * @param {Roots} roots
 * @param {string} text
 * @param {boolean} whole
 */
function byText(roots, text, whole) {
  const [wanted, reading] = [collapse(text), readingOf(roots)];
  const having = reading.containing(wanted).filter((element) => !whole || reading.of(element) === wanted);
  // An element that has the text through a child comes just before that child.
  return having.filter((element, index) => index === having.length - 1 || parentOf(having[index + 1]) !== element);
}

/** @param {Roots} roots */
function readingOf(roots) {
  return new Reading(roots.flatMap((root) => (isElement(root) ? [root] : ownChildrenOf(root).filter(isElement))));
}

/**
 * Something that is visible must not be found by a text that is not. What is out of sight as a
 * whole, like a button that shows on hover, can still be found.
 * @param {Element[]} elements
 * @param {string} text
 */
function havingInSight(elements, text) {
  const sight = new Sight();
  const seen = new Set(new Reading(elements, sight).containing(collapse(text)));
  return elements.filter((element) => seen.has(element) || !sight.sees(element));
}

/**
 * @param {Query[]} queries
 * @returns {{ found: Element[], explain: () => string, lack?: { roots: Roots, query: Query } }} `explain`
 *   says why nothing was found, and `lack` at which step.
 */
function follow(queries, unexposedToo = false) {
  refuseHopeless(queries);
  /** @type {Roots} */
  let roots = [document];
  for (const [step, query] of queries.entries()) {
    const elements = roots.filter(isElement);
    if (!["nth", "last", "with_text"].includes(query.by) && elements.some(isForeignFrame)) {
      const frame = /** @type {Element} */ (theOnly(elements));
      if (hasBox(frame)) throw new Border(frame, step);
      return { found: [], explain: () => `no match; ${describe(frame)} is hidden` };
    }
    const found = search(roots, query, unexposedToo);
    if (found.length === 0) {
      const part = queries.length > 1 ? ` for part ${step + 1} of ${queries.length}` : "";
      return { found, lack: { roots, query }, explain: () => [`no match${part}`, ...nearMisses(roots, query)].join("; ") };
    }
    roots = found;
  }
  return { found: roots.filter(isElement), explain: () => "" };
}

/**
 * @param {Element[]} found
 * @returns {Element | undefined}
 */
function theOnly(found) {
  if (found.length <= 1) return found[0];
  const matches = found.slice(0, 10).map((element) => {
    const text = isRendered(element) ? quote(shownTextOf(element), 60) : "(hidden)";
    return `${describe(element)} ${text}`;
  });
  if (found.length > 10) matches.push(`and ${found.length - 10} more`);
  throw new Refusal({ ambiguous: { count: found.length, matches } });
}

/** @param {Query[]} queries */
function findAll(queries) {
  return follow(queries).found;
}

/** @param {Query[]} queries */
function findOne(queries) {
  return theOnly(findAll(queries));
}

/** @type {WeakMap<Query[], Secret>} What a call puts into its locator's element, or expects of it. */
const entries = new WeakMap();

/**
 * Checks the one element that a locator matches, or says why there is none.
 * @template T
 * @param {Query[]} queries
 * @param {(element: Element) => T} check
 */
function withOne(queries, check) {
  const { found, explain } = follow(queries);
  const element = theOnly(found);
  if (element) noteField(element, entries.get(queries));
  return element ? check(element) : { waiting: explain() };
}

/**
 * Calls a function that takes a locator, and tells Rust if it must call it in a frame instead.
 * @param {{ name: string, input: Search, entry: Secret | null }} call
 * @param {() => unknown} code
 */
async function locate({ name, input, entry }, code) {
  if (entry) entries.set(input.query, entry);
  awaitArrival();
  try {
    return await functions[name](input, code);
  } catch (error) {
    if (!(error instanceof Border)) throw error;
    return { beyond: { frames: error.frames, steps: error.steps, outside: whyUnseen(error.frame, input.outside) } };
  }
}

offer({ locate });
