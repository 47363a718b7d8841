// Whether an element can be acted on, and the part of acting that happens in the page.

/**
 * @param {Element | undefined} element
 * @returns {Check<Element>}
 */
function usable(element) {
  if (!element) return { waiting: "no match" };
  if (!isVisible(element)) return { waiting: "1 match, hidden" };
  if (!isEnabled(element)) return { waiting: "1 match, visible, disabled" };
  return { ready: element };
}

/**
 * @param {{ query: Query[] }} input
 * @returns {Promise<Check<{ x: number, y: number }>>}
 */
async function clickable({ query }) {
  const found = usable(findOne(query));
  if ("waiting" in found) return found;
  const element = found.ready;
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });

  const before = JSON.stringify(element.getBoundingClientRect());
  await nextFrame();
  const box = element.getBoundingClientRect();
  if (JSON.stringify(box) !== before) return { waiting: "1 match, visible, enabled, moving" };

  const x = Math.floor((Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2);
  const y = Math.floor((Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2);
  const top = document.elementFromPoint(x, y);
  if (!top) return { waiting: "1 match, visible, enabled, outside the window" };
  if (!element.contains(top)) return { waiting: `1 match, visible, enabled, covered by ${describe(top)}` };
  return { ready: { x, y } };
}

/**
 * @param {{ query: Query[] }} input
 * @returns {Check<null>}
 */
function editable({ query }) {
  const found = usable(findOne(query));
  if ("waiting" in found) return found;
  if (found.ready.matches(":read-write")) return { ready: null };
  if (found.ready.matches("[readonly]")) return { waiting: "1 match, visible, enabled, read-only" };
  throw misuse(`${describe(found.ready)} is not a text field`, "fill an input, a textarea or an editable element");
}

/** @param {{ query: Query[], text: string }} input */
function fill({ query, text }) {
  const field = findOne(query);
  if (!(field instanceof HTMLElement)) throw misuse("the field left the page just as it was to be filled", "");
  field.focus();
  // WebDriver's own typing drops emoji, and takes 2.5 ms a character. These commands are exact,
  // and the page gets trusted events from them.
  document.execCommand("selectAll");
  document.execCommand(text ? "insertText" : "delete", false, text);
  return null;
}

/**
 * @param {{ query: Query[], text: string }} input
 * @returns {Check<null>}
 */
function hasText({ query, text }) {
  const element = findOne(query);
  if (!element) return { waiting: "no match" };
  const shown = collapse(element.textContent ?? "");
  // Text that nobody can see must not pass for shown.
  if (text && !isVisible(element)) return { waiting: `1 match, hidden, with the text ${quote(shown, 300)}` };
  return shown.includes(collapse(text)) ? { ready: null } : { waiting: `1 match, with the text ${quote(shown, 300)}` };
}

offer({ clickable, editable, fill, hasText });
