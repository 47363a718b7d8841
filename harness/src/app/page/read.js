// What a test reads from an element or expects of it, and the events that it makes up.

/**
 * @param {boolean} holds
 * @param {string} seen
 * @returns {Check<null>}
 */
function readyIf(holds, seen) {
  return holds ? { ready: null } : { waiting: seen };
}

/** @typedef {Search & { name: string, wanted: boolean }} Question */

/**
 * Offers functions that look at the one element that a locator matches.
 * @param {Record<string, (element: Element, question: Question) => Check<unknown>>} checks
 */
function offerOnOne(checks) {
  for (const [name, check] of Object.entries(checks)) {
    offer({ [name]: (/** @type {Question} */ question) => withOne(question.query, (element) => check(element, question)) });
  }
}

offerOnOne({
  readText: (element) => ({ ready: element.textContent }),
  readAttribute: (element, { name }) => ({ ready: element.getAttribute(name) }),
  readStyle(element, { name }) {
    if (!CSS.supports(name, "initial")) throw misuse(`${quote(name, 60)} is not a CSS property`, "write it as in CSS, like `font-size`");
    return { ready: getComputedStyle(element).getPropertyValue(name) };
  },

  showsItself(element, { outside }) {
    const obstacle = whyUnseen(element, outside);
    return readyIf(!obstacle, `1 match, hidden: ${obstacle}`);
  },
  hasEnabled: (element, { wanted }) => readyIf(isEnabled(controlOf(element)) === wanted, `1 match, ${wanted ? "disabled" : "enabled"}`),
  hasChecked(element, { wanted }) {
    const state = checkedStateOf(controlOf(element));
    if (!state) throw misuse(`${describe(element)} has no checked state`, "for an option that is selected, use `expect_attr` with `aria-selected`");
    return readyIf(state === (wanted ? "checked" : "unchecked"), `1 match, ${state}`);
  },
  isFocused(element) {
    const focused = focusedElement();
    // A component stands for the control in its shadow root.
    const isIt = /** @type {Document} */ (element.getRootNode()).activeElement === element && holdsFocus(element);
    return readyIf(isIt, `1 match; the focus is on ${focused ? describe(focused) : "nothing"}`);
  },
});

/** @param {{ query: Query[], inner?: Box }} input */
function readBounds({ query, inner }) {
  return withOne(query, (element) => (hasBox(element) || isVisible(element) ? { ready: boundsOf(element, inner) } : { waiting: "1 match, hidden" }));
}

/**
 * Like `follow`, for a call that is content with no match.
 * @param {Query[]} query
 */
function followStrictly(query) {
  const result = follow(query);
  const mistake = result.lacks.map((lack) => misnamed(lack.roots, lack.query)).find(Boolean);
  if (mistake) throw misuse(mistake.problem, mistake.fix);
  return result;
}

/**
 * @param {Query} query
 * @returns {boolean}
 */
function namesRole(query) {
  return query.by === "role" || ("steps" in query && query.steps.some(namesRole));
}

/**
 * Why the lack of a match does not show that nothing is there.
 * @param {Search} search
 */
function doubtAbout({ query, outside }) {
  // An open dialog takes the rest of the page from a screen reader, and so from `role`, but not from sight.
  const sight = new Sight();
  const mayBeDrawn = query.some(namesRole) && !whyPageIsUnseen(outside);
  const drawn = mayBeDrawn ? follow(query, true).found.find((element) => sight.sees(element)) : undefined;
  return drawn ? `${describe(drawn)} is visible, though ${new Exposure().obstacleTo(drawn) ?? "out of a screen reader's reach"}` : whyUnparsed();
}

const REVEALING = /^(opacity|visibility|filter|clipPath|transform|translate|scale|(max|min)?(height|width)|grid.*|margin.*|top|right|bottom|left)$/i;

/** @param {Search} search */
async function hidesItself(search) {
  let element = theOnly(followStrictly(search.query).found);
  if (element && isRendered(element) && !whyPageIsUnseen(search.outside) && !isVisible(element)) {
    // What fades or slides in starts out of sight, and frameworks begin its transition a frame later.
    await nextFrame();
    await nextFrame();
    element = theOnly(followStrictly(search.query).found);
    if (element && isRendered(element) && animationsOf(element, REVEALING).some(willEnd)) return { waiting: "1 match, in a transition" };
  }
  const seen = element && !whyUnseen(element, search.outside) ? "1 match, visible" : doubtAbout(search);
  return readyIf(!seen, seen);
}

/** @param {Search & { count: number }} input */
function hasCount({ count, ...search }) {
  const { found, explain } = count === 0 ? followStrictly(search.query) : follow(search.query);
  if (found.length !== count) return { waiting: explain() || `${found.length} ${found.length === 1 ? "match" : "matches"}` };
  const doubt = count === 0 ? doubtAbout(search) : whyUnparsed();
  return readyIf(!doubt, doubt);
}

/** @param {Search} search */
function readCount({ query }) {
  const [{ found }, waiting] = [followStrictly(query), whyUnparsed()];
  return waiting ? { waiting } : { ready: found.length };
}

/** @type {[RegExp, string][]} Any other name makes a `CustomEvent`. */
const EVENT_CLASSES = [
  [/^(pointer(down|up|move|over|out|enter|leave|cancel)|click|auxclick|contextmenu)$/, "PointerEvent"],
  [/^(mouse(down|up|move|over|out|enter|leave)|dblclick)$/, "MouseEvent"],
  [/^key(down|up|press)$/, "KeyboardEvent"],
  [/^(focus(in|out)?|blur)$/, "FocusEvent"],
  [/^(before)?input$/, "InputEvent"],
  [/^composition(start|update|end)$/, "CompositionEvent"],
  [/^(drag(start|end|enter|leave|over)?|drop)$/, "DragEvent"],
  [/^wheel$/, "WheelEvent"],
];

/** @param {{ query: Query[], type: string, init: object | null }} input */
function canDispatch({ query, type, init }) {
  if (!type) throw misuse("the event has no name", "");
  if (typeof init !== "object" || Array.isArray(init)) {
    throw misuse("an event's properties must be an object", 'pass `()`, or something like `json!({ "detail": 1 })`');
  }
  return withOne(query, () => ({ ready: null }));
}

/** @param {{ query: Query[], type: string, init: object | null }} input */
function dispatchMadeUp({ query, type, init }) {
  return withOne(query, (element) => {
    const kind = EVENT_CLASSES.find(([names]) => names.test(type))?.[1] ?? "CustomEvent";
    const Made = /** @type {any} */ (element.ownerDocument.defaultView ?? window)[kind];
    const bubbles = !/^(focus|blur|(mouse|pointer)(enter|leave))$/.test(type);
    element.dispatchEvent(new Made(type, { bubbles, cancelable: true, composed: true, ...init }));
    return { ready: null };
  });
}

offer({ isThere: ({ query }) => withOne(query, () => ({ ready: null })), readBounds, hidesItself, hasCount, readCount, canDispatch, dispatchMadeUp });
