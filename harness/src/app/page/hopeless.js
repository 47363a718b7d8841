// Locators that can never match, with which `expect_hidden` could never fail.
/* exported someText, refuseHopeless, misnamed */

/** @param {string} text */
function someText(text) {
  if (!collapse(text)) throw misuse("there is no text to look for", "");
  return collapse(text);
}

/**
 * Checks every step, whether or not the search gets that far.
 * @param {Query[]} queries
 */
function refuseHopeless(queries) {
  let isSingle = false;
  for (const query of queries) {
    if (query.by === "css") refuseBadSelector(query.selector);
    if (query.by === "label" || query.by === "text" || query.by === "with_text") someText(query.text);
    if (query.by === "test_id" && !query.id) throw misuse("there is no test id to look for", "");
    if (query.by === "role" && !isRole(canonicalRole(query.role))) {
      throw misuse(`${quote(query.role, 60)} is not an ARIA role`, `did you mean ${quote(likest(query.role, [...ARIA_ROLES])[0], 60)}?`);
    }
    if (query.by === "nth" && query.index > 0 && isSingle) throw misuse(`\`nth(${query.index})\` follows a step that leaves at most one element`, "");
    isSingle = ["nth", "last", "ref"].includes(query.by) || (isSingle && query.by === "with_text");
  }
}

/** @param {string} selector */
function refuseBadSelector(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    throw misuse(`${quote(selector, 200)} is not a CSS selector`, "to find an element by what it says, use `text` or `with_text`");
  }
  const bare = selector.replace(/\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/gs, "");
  if (/::|:(before|after|first-line|first-letter)(?![\w-])/i.test(bare)) {
    throw misuse(`${quote(selector, 200)} names a pseudo-element, which no search can find`, "name the element that it belongs to");
  }
}

/**
 * Most roles take no name from their text. Says so, if a step has mistaken the one for the other.
 * @param {Roots} roots
 * @param {Query} query
 * @returns {{ problem: string, fix: string } | undefined}
 */
function misnamed(roots, query) {
  if (query.by !== "role" || !collapse(query.name) || NAMED_BY_CONTENT.has(canonicalRole(query.role))) return undefined;
  const namer = new Namer();
  const nameless = byRole(roots, query.role, "").filter((element) => !namer.nameOf(element));
  const meant = new Reading(nameless).containing(collapse(query.name)).find((element) => nameless.includes(element));
  const [role, name] = [quote(query.role, 60), quote(query.name, 200)];
  return meant && {
    problem: `${describe(meant)} shows ${name}, but that is not its name: the role ${role} takes none from its text`,
    fix: `write \`role(${role}, "").with_text(${name})\``,
  };
}
