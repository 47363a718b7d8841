// A session's short names for elements, and the lasting locators that an exported test has instead.
/* exported byRef */

const LONGEST_SHOWN = 20000;
/** A longer name is a paragraph, and no way to know an element by. */
const LONGEST_NAME = 100;
/** Each one that is tried costs some searches of the whole page. */
const MOST_CONTAINERS = 4;

/** @type {Map<number, { held: WeakRef<Element>, name: string }>} */
const refs = new Map();
/** @type {WeakMap<Element, number>} */
const refNumbers = new WeakMap();
let nextRef = 1;

/**
 * @param {number} id
 * @param {string} why
 */
function stale(id, why) {
  return new Refusal({ stale: { id, why } });
}

/** @param {number} id */
function elementOfRef(id) {
  const element = refs.get(id)?.held.deref();
  return element && isAttached(element) ? element : undefined;
}

/**
 * @param {Roots} roots
 * @param {number} id
 */
function byRef(roots, id) {
  const element = elementOfRef(id);
  if (!element) throw stale(id, refs.has(id) ? "its element was removed" : "this page has no such element");
  return roots.some((root) => !isElement(root) || isWithin(element, root)) ? [element] : [];
}

/** @param {string} label */
function whereaboutsOf(label) {
  const { href, pathname, search, hash } = location;
  return { window: label, url: href, route: `${pathname || "/"}${search}${hash}`, title: document.title };
}

/** @param {Search & { window: string, first: number }} input */
function survey({ window, first, ...search }) {
  return withShown(search, (root) => {
    for (const [id, { held }] of refs) if (!held.deref()) refs.delete(id);
    nextRef = Math.max(nextRef, first);
    const { lines, leftOut } = outlineOf(root, (element, name) => {
      const id = refNumbers.get(element) ?? nextRef++;
      refNumbers.set(element, id);
      refs.set(id, { held: new WeakRef(element), name });
      return [`ref=e${id}`];
    });
    return { whereabouts: whereaboutsOf(window), lines, left_out: leftOut, next_ref: nextRef };
  });
}

/** @param {Search} search */
function readShown(search) {
  return withShown(search, (element) => {
    const held = fieldValueOf(element);
    const [text, value] = [seenTextOf(element), held && isSecret(element) ? "(a password)" : held];
    const over = (/** @type {string} */ all) => Math.max(0, all.length - LONGEST_SHOWN);
    return { text: text.slice(0, LONGEST_SHOWN), value: value?.slice(0, LONGEST_SHOWN), left_out: over(text) + over(value ?? "") || undefined };
  });
}

/**
 * Ways to name an element, those that outlast a redesign first.
 * @param {Element} element
 * @param {Namer} namer
 * @returns {Query[][]}
 */
function waysTo(element, namer) {
  const fits = (/** @type {string} */ text) => text !== "" && text.length <= LONGEST_NAME;
  const [id, role, name] = [element.getAttribute(testIdAttribute), roleOf(element), namer.nameOf(element)];
  const heading = element.querySelector("h1, h2, h3, h4, h5, h6, [role=heading], th, td");
  const text = shownTextOf(heading ?? element);
  /** @type {Query[]} */
  const kinds = [];
  if (id !== null) kinds.push({ by: "test_id", id });
  if (isRole(role) && !SEE_THROUGH.has(role)) kinds.push({ by: "role", role, name: fits(name) ? name : "" });
  /** @type {Query[][]} */
  const ways = kinds.map((kind) => [kind]);
  for (const label of namer.labelsOf(element).filter(fits)) ways.push([{ by: "label", text: label }]);
  if (fits(text)) for (const kind of kinds) ways.push([kind, { by: "with_text", text }]);
  return ways;
}

/** @param {{ query: Query[], acting: boolean }} input */
function replaceRef({ query, acting }) {
  return withOne(query, (element) => {
    const [within, namer] = [query.slice(0, -1), new Namer()];
    const id = refNumbers.get(element) ?? 0;
    const [was, is] = [refs.get(id)?.name, namer.nameOf(element)];
    // Lists reuse their rows, and "Remove Ada" must not remove someone else.
    if (acting && isRendered(element) && was && was !== is) throw stale(id, `its name was ${quote(was, 60)}, and is now ${quote(is, 60)}`);

    const matchesOf = (/** @type {Query[]} */ way) => findAll([...within, ...way]);
    const findsOnly = (/** @type {Element} */ wanted) => (/** @type {Query[]} */ way) => {
      const found = matchesOf(way);
      return found.length === 1 && found[0] === wanted;
    };
    const ways = waysTo(element, namer);
    const alone = ways.find(findsOnly(element));
    if (alone) return { ready: alone };

    const isContainer = (/** @type {Element} */ each) => each.hasAttribute(testIdAttribute) || !SEE_THROUGH.has(roleOf(each));
    for (const container of lineageOf(element).slice(1).filter(isContainer).slice(0, MOST_CONTAINERS)) {
      const outer = waysTo(container, namer).find(findsOnly(container));
      const inside = outer && ways.map((way) => [...outer, ...way]).find(findsOnly(element));
      if (inside) return { ready: inside };
    }
    /** @type {Query[][]} */
    const byPlace = [...ways, [{ by: "css", selector: CSS.escape(element.localName) }]];
    for (const way of byPlace) {
      const index = matchesOf(way).indexOf(element);
      if (index !== -1) return { ready: [...way, { by: "nth", index }] };
    }
    // The ref names the very element that the steps before it do.
    return { ready: [] };
  });
}

offer({
  survey,
  readShown,
  replaceRef,
  readWhereabouts: ({ window }) => ({ ready: whereaboutsOf(window) }),
  readSecrecy: ({ query }) => withOne(query, (element) => ({ ready: noteField(element, null) })),
});
