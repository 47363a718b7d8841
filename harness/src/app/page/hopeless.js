// Locators that can never match, with which `expect_hidden` could never fail.
/* exported refuseHopeless, misnamed */

/**
 * Checks every step, whether or not the search gets that far.
 * @param {Query[]} queries
 */
function refuseHopeless(queries) {
  let [isSingle, role] = [false, ""];
  for (const query of queries) {
    matcherOf(query);
    if (query.by === "css") refuseBadSelector(query.selector);
    if (query.by === "xpath") refuseBadXPath(query.selector);
    if ("steps" in query) refuseHopeless(query.steps);
    if (query.by === "role" && !isRole(canonicalRole(query.role))) {
      throw misuse(`${quote(query.role, 60)} is not an ARIA role`, `did you mean ${quote(likest(query.role, [...ARIA_ROLES])[0], 60)}?`);
    }
    const able = query.by === "state" && STATE_ROLES.get(query.state);
    if (able && role && !able.has(role)) throw misuse(`the role ${role} is never ${query.state}`, `these can be: ${[...able].join(", ")}`);
    if (query.by === "level" && query.level === 0) throw misuse("levels are counted from 1", "");
    if (query.by === "nth" && query.index > 0 && isSingle) throw misuse(`\`nth(${query.index})\` follows a step that leaves at most one element`, "");
    if (isFilter(query) || query.by === "and") continue;
    isSingle = ["nth", "last", "ref"].includes(query.by);
    if (!isSingle) role = query.by === "role" ? canonicalRole(query.role) : "";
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

/** @param {string} expression */
function refuseBadXPath(expression) {
  try {
    selectedBy(expression, document.createElement("p"));
  } catch {
    throw misuse(`${quote(expression, 200)} is not an XPath that selects elements`, "");
  }
}

/**
 * Most roles take no name from their text. Says so, if a step has mistaken the one for the other.
 * @param {Roots} roots
 * @param {Query} query
 * @returns {{ problem: string, fix: string } | undefined}
 */
function misnamed(roots, query) {
  const [wanted, finder] = [matcherOf(query), new Finder()];
  if (query.by !== "role" || !wanted?.text || NAMED_BY_CONTENT.has(canonicalRole(query.role))) return undefined;
  const nameless = new Set(finder.byRole(roots, query.role, null).filter((element) => !finder.namer.nameOf(element)));
  const inText = shownMatcher(wanted.kind === "pattern" || typeof query.name === "string" ? query.name : { ...query.name, kind: null }, "containing");
  const meant = new Reading([...nameless]).matching(inText).find((element) => nameless.has(element));
  const [role, name] = [quote(query.role, 60), wanted.kind === "pattern" ? `pattern(${quote(wanted.text, 200)})` : quote(wanted.text, 200)];
  return meant && {
    problem: `${describe(meant)} shows ${name}, but that is not its name: the role ${role} takes none from its text`,
    fix: `write \`role(${role}, "").with_text(${name})\``,
  };
}
