// The texts that a test expects of an element, or of the page.

/** How many texts of a list a message shows. */
const TEXTS_LISTED = 10;

/** @typedef {Search & { text: Wanted }} TextQuestion */

/**
 * Empty if what it says can be judged. An element with no text has no size either, and says nothing.
 * @param {Element} element
 * @param {string | null | undefined} outside
 */
function whyUnreadable(element, outside) {
  const obstacle = whyUnseen(element, outside);
  const isEmpty = () => isDisplayed(element) && !collapse(element.textContent ?? "") && !shownTextOf(element);
  if (!obstacle || (!whyPageIsUnseen(outside) && isEmpty())) return "";
  return `hidden, with the text ${quote(collapse(element.textContent ?? ""), LONGEST_QUOTED)}: ${obstacle}`;
}

/** @param {Element} element */
function adviceOnFields(element) {
  return element.matches("input, textarea") ? "; what a field holds is for `expect_value`" : "";
}

/**
 * What a field or a frame of another origin shows is no text of the page. They must not pass for being empty.
 * @param {Element} element
 */
function refuseTextless(element) {
  if (isForeignFrame(element)) throw misuse(`${describe(element)} shows a page of another origin`, 'name an element inside it, such as `.css("body")`');
  if (isTypedField(element)) throw misuse(`${describe(element)} is a field, and has no text`, "what a field holds is for `expect_value`");
}

/** @param {TextQuestion} input */
function hasText({ query, text, outside }) {
  const wanted = shownMatcher(text, "containing").demanding();
  const takesNone = wanted.matches("");
  return withOne(query, (element) => {
    if (takesNone) refuseTextless(element);
    const obstacle = whyUnreadable(element, outside);
    if (obstacle) return { waiting: `1 match, ${obstacle}` };
    const isPlain = wanted.kind === "containing" && !wanted.regex;
    if (isPlain && new Reading([element]).showsLast(wanted.text, new Sight())) return { ready: null };
    const seen = seenTextOf(element);
    if (!wanted.matches(seen)) return { waiting: `1 match, with the text ${wanted.showMiss(seen)}${adviceOnFields(element)}` };
    return readyIf(seen !== "" || !whyUnparsed(), whyUnparsed());
  });
}

/** @param {TextQuestion} input */
function lacksText({ query, text, outside }) {
  const unwanted = shownMatcher(text, "containing").demanding();
  return withOne(query, (element) => {
    refuseTextless(element);
    const obstacle = whyUnreadable(element, outside);
    if (obstacle) return { waiting: `1 match, ${obstacle}` };
    const seen = seenTextOf(element);
    if (!unwanted.matches(seen)) return readyIf(!whyUnparsed(), whyUnparsed());
    const at = unwanted.regex ? (unwanted.regex.exec(seen)?.index ?? 0) : seen.indexOf(unwanted.text);
    return { waiting: `1 match, with the text ${quote(at > 200 ? `…${seen.slice(at - 40)}` : seen, LONGEST_QUOTED)}` };
  });
}

/** @param {Search & { texts: Wanted[] }} input */
function hasTexts({ texts, ...search }) {
  const wanted = texts.map((text) => shownMatcher(text, "exactly").demanding());
  if (wanted.length === 0) return hasCount({ ...search, count: 0 });
  const { found, explain } = follow(search.query);
  if (found.length === 0) return { waiting: explain() };
  const [sight, isShown] = [new Sight(), !whyPageIsUnseen(search.outside)];
  const reading = new Reading(found, sight);
  const seen = found.map((element) => reading.of(element));
  const obstacleAt = (/** @type {number} */ at) => (isShown && seen[at] ? "" : (refuseTextless(found[at]), whyUnreadable(found[at], search.outside)));
  const at = wanted.findIndex((matcher, index) => index >= found.length || !matcher.matches(seen[index]) || obstacleAt(index));
  if (at === -1 && found.length === wanted.length) return readyIf(!whyUnparsed(), whyUnparsed());

  const first = at === -1 ? wanted.length : at;
  const from = Math.max(0, Math.min(first - 2, found.length - TEXTS_LISTED));
  const listed = seen.slice(from, from + TEXTS_LISTED).map((text) => quote(text, 60));
  const all = [...(from > 0 ? ["…"] : []), ...listed, ...(from + TEXTS_LISTED < found.length ? ["…"] : [])].join(", ");
  let difference = `${wanted[first]} is missing`;
  if (first >= wanted.length) difference = `nth(${first}) is one too many`;
  else if (first < found.length && obstacleAt(first)) difference = `nth(${first}) is ${obstacleAt(first)}`;
  else if (first < found.length) difference = `nth(${first}) should have ${wanted[first]}, and has ${wanted[first].showMiss(seen[first])}`;
  return { waiting: `${found.length} ${found.length === 1 ? "match" : "matches"}: [${all}]; ${difference}` };
}

/** @param {TextQuestion & { name: string }} input */
function hasAttribute({ query, name, text }) {
  const wanted = new Matcher(text, "exactly").demanding();
  return withOne(query, (element) => {
    const value = element.getAttribute(name);
    if (value === null) return { waiting: `1 match, without it; it has ${element.getAttributeNames().join(", ") || "none"}` };
    if (wanted.matches(value)) return { ready: null };
    return { waiting: `1 match, with ${name}=${name.toLowerCase() === "value" ? showHeld(element, value, wanted) : wanted.showMiss(value)}` };
  });
}

/** @param {TextQuestion} input */
function hasUrl({ text }) {
  const wanted = new Matcher(text, "exactly").demanding();
  const { url, route } = whereaboutsOf("");
  const [noun, found] = wanted.kind === "exactly" && wanted.text.startsWith("/") ? ["route", route] : ["address", url];
  return wanted.matches(found) ? { ready: null } : { waiting: `the ${noun} ${wanted.showMiss(found)}` };
}

/** @param {TextQuestion} input */
function hasTitle({ text }) {
  const [wanted, title] = [shownMatcher(text, "exactly").demanding(), collapse(document.title)];
  return wanted.matches(title) ? readyIf(title !== "" || !whyUnparsed(), whyUnparsed()) : { waiting: `the title ${wanted.showMiss(title)}` };
}

offer({ hasText, lacksText, hasTexts, hasAttribute, hasUrl, hasTitle });
