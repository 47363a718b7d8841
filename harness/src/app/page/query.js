// Turns a locator into elements.
/* exported findAll, findOne */

/**
 * @typedef {{ by: "css", selector: string }
 *   | { by: "test_id", id: string }
 *   | { by: "role", role: string, name: string }} Query
 */

/**
 * @param {ParentNode} root
 * @param {Query} query
 * @returns {Element[]}
 */
function search(root, query) {
  switch (query.by) {
    case "css":
      try {
        return [...root.querySelectorAll(query.selector)];
      } catch {
        throw misuse(`${quote(query.selector, 200)} is not a CSS selector`, "");
      }
    case "test_id":
      return [...root.querySelectorAll("[data-testid]")].filter(
        (element) => element.getAttribute("data-testid") === query.id,
      );
    case "role": {
      const name = collapse(query.name);
      return [...root.querySelectorAll("*")].filter(
        (element) => roleOf(element) === query.role && isExposed(element) && (!name || nameOf(element) === name),
      );
    }
  }
}

/** @param {Query[]} queries */
function findAll(queries) {
  /** @type {ParentNode[]} */
  let found = [document];
  for (const query of queries) {
    found = [...new Set(found.flatMap((root) => search(root, query)))];
  }
  return /** @type {Element[]} */ (found);
}

/**
 * @param {Query[]} queries
 * @returns {Element | undefined}
 */
function findOne(queries) {
  const found = findAll(queries);
  if (found.length > 1) {
    const show = (/** @type {Element} */ element) => `${describe(element)} ${quote(collapse(element.textContent ?? ""), 60)}`;
    throw new Refusal({ ambiguous: { count: found.length, matches: found.slice(0, 10).map(show) } });
  }
  return found[0];
}
