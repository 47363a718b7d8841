// Turns a locator into elements.
/* exported findAll, findOne, withOne */

/**
 * @typedef {{ by: "css", selector: string }
 *   | { by: "xpath", selector: string }
 *   | { by: "test_id", id: Wanted }
 *   | { by: "role", role: string, name: Wanted }
 *   | { by: "label" | "with_text" | "without_text" | "with_description", text: Wanted }
 *   | { by: "attribute", name: string, text: Wanted }
 *   | { by: "text", text: Wanted, whole: boolean }
 *   | { by: "has" | "has_not", steps: Query[] }
 *   | { by: "and", steps: Query[] }
 *   | { by: "or", steps: Query[] }
 *   | { by: "state", state: State, wanted: boolean }
 *   | { by: "level", level: number }
 *   | { by: "nth", index: number }
 *   | { by: "last" | "visible" | "hidden" }
 *   | { by: "ref", id: number }} Query
 */

/** @typedef {"checked" | "selected" | "expanded" | "pressed"} State */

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
    this.frames = framesDownTo(frame);
  }
}

/**
 * The way by which the driver enters a frame: an index among its parent's frames, for each level.
 * @param {Element} frame
 */
function framesDownTo(frame) {
  return lineageOf(frame).filter(isFrame).reverse().map((each) => {
    const view = each.ownerDocument.defaultView ?? window;
    const index = Array.from({ length: view.length }, (_, at) => view[at] === each.contentWindow).indexOf(true);
    if (index === -1) throw misuse(`the driver cannot enter ${describe(frame)}: it ${isForeignFrame(frame) ? "has another origin, and " : ""}is in a shadow root`, "");
    return index;
  });
}

/**
 * @typedef {object} Trail
 * @property {Element[]} found
 * @property {() => string} explain Why nothing was found.
 * @property {{ roots: Roots, query: Query }[]} lacks The steps that found nothing.
 */

/** @param {Query[]} queries */
function follow(queries, unexposedToo = false) {
  refuseHopeless(queries);
  return followFrom([document], queries, new Finder(unexposedToo));
}

/**
 * @param {Roots} start
 * @param {Query[]} queries
 * @param {Finder} finder
 * @returns {Trail}
 */
function followFrom(start, queries, finder) {
  let roots = start;
  /** @type {Omit<Trail, "found">} */
  let trail = { explain: () => "", lacks: [] };
  for (const [step, query] of queries.entries()) {
    const [from, elements, before] = [roots, roots.filter(isElement), trail];
    if (query.by === "or") {
      const other = followAside(start, query.steps, finder);
      roots = inPageOrder(start, elements, other.found);
      const explain = () => `${before.explain()}; for the other locator, ${other.explain()}`;
      trail = { explain, lacks: [...before.lacks, ...other.lacks] };
    } else if (from.length === 0) {
      continue;
    } else if (query.by === "and") {
      const other = followAside(start, query.steps, finder);
      roots = allBut(elements, allBut(elements, other.found));
      const explain = () => `no match for both locators; the second has ${other.explain() || "only other elements"}`;
      trail = { explain, lacks: [...before.lacks, ...other.lacks] };
    } else if (!isFilter(query) && query.by !== "nth" && query.by !== "last" && elements.some(isForeignFrame)) {
      const frame = /** @type {Element} */ (theOnly(elements));
      if (hasBox(frame)) throw new Border(frame, step);
      [roots, trail] = [[], { ...before, explain: () => `no match; ${describe(frame)} is hidden` }];
    } else {
      roots = finder.search(from, query);
      const part = queries.length > 1 ? ` for part ${step + 1} of ${queries.length}` : "";
      const explain = () => [`no match${part}`, ...nearMisses(from, query)].join("; ");
      if (roots.length === 0) trail = { explain, lacks: [...before.lacks, { roots: from, query }] };
    }
  }
  const found = roots.filter(isElement);
  return { found, lacks: trail.lacks, explain: found.length > 0 ? () => "" : trail.explain };
}

/**
 * For the locator inside another, with which Rust cannot go on in another frame.
 * @param {Roots} start
 * @param {Query[]} queries
 * @param {Finder} finder
 */
function followAside(start, queries, finder) {
  try {
    return followFrom(start, queries, finder);
  } catch (error) {
    if (!(error instanceof Border)) throw error;
    throw misuse(`a locator inside another cannot cross into ${describe(error.frame)}, which has another origin`, "search inside the frame on both sides");
  }
}

/**
 * @param {Roots} start
 * @param {Element[]} some
 * @param {Element[]} others
 */
function inPageOrder(start, some, others) {
  if (some.length === 0 || others.length === 0) return [...some, ...others];
  const both = new Set([...some, ...others]);
  return [...start.filter(isElement), ...descendantsOf(start)].filter((element) => both.has(element));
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
 * @param {{ name: string, input: Search, entry: Secret | null, test_id: string }} call
 * @param {() => unknown} code
 */
async function locate({ name, input, entry, test_id }, code) {
  testIdAttribute = test_id;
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
