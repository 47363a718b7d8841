// What a test reads from an element or expects of it, and the events that it makes up.

/**
 * @param {boolean} holds
 * @param {string} seen
 * @returns {Check<null>}
 */
function readyIf(holds, seen) {
  return holds ? { ready: null } : { waiting: seen };
}

/** @param {Element} element */
function requireValue(element) {
  const value = fieldValueOf(controlOf(element));
  if (value === undefined) throw misuse(`${describe(element)} is not a field, so it has no value`, "read its text instead");
  return value;
}

/**
 * @param {Element} field
 * @param {string} value
 */
function quoteUnlessSecret(field, value) {
  return isSecret(field) && value ? "(a password)" : quote(value, 300);
}

/** @typedef {{ query: Query[], name: string, text: string, wanted: boolean }} Question */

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
  readValue: (element) => ({ ready: requireValue(element) }),
  readStyle(element, { name }) {
    if (!CSS.supports(name, "initial")) throw misuse(`${quote(name, 60)} is not a CSS property`, "write it as in CSS, like `font-size`");
    return { ready: getComputedStyle(element).getPropertyValue(name) };
  },

  showsItself: (element) => readyIf(isVisible(element), "1 match, hidden"),
  hasEnabled: (element, { wanted }) => readyIf(isEnabled(controlOf(element)) === wanted, `1 match, ${wanted ? "disabled" : "enabled"}`),
  hasChecked(element, { wanted }) {
    const state = checkedStateOf(controlOf(element));
    if (!state) throw misuse(`${describe(element)} is no checkbox, radio button or switch`, "");
    return readyIf(state === (wanted ? "checked" : "unchecked"), `1 match, ${state}`);
  },
  isFocused(element) {
    const focused = focusedElement();
    // A component stands for the control in its shadow root.
    const isIt = /** @type {Document} */ (element.getRootNode()).activeElement === element && holdsFocus(element);
    return readyIf(isIt, `1 match; the focus is on ${focused ? describe(focused) : "nothing"}`);
  },
  hasText(element, { text }) {
    // Text that nobody can see must not pass for shown.
    if (text && !isVisible(element)) {
      return { waiting: `1 match, hidden, with the text ${quote(collapse(element.textContent ?? ""), 300)}` };
    }
    const shown = shownTextOf(element);
    const advice = element.matches("input, textarea") ? "; what a field holds is for `expect_value`" : "";
    return readyIf(shown.includes(collapse(text)), `1 match, with the text ${quote(shown, 300)}${advice}`);
  },
  hasValue(element, { text }) {
    const value = requireValue(element);
    return readyIf(value === text, `1 match, with the value ${quoteUnlessSecret(controlOf(element), value)}`);
  },
  hasAttribute(element, { name, text }) {
    const value = element.getAttribute(name);
    if (value === null) return { waiting: `1 match, without it; it has ${element.getAttributeNames().join(", ") || "none"}` };
    const shown = name.toLowerCase() === "value" ? quoteUnlessSecret(element, value) : quote(value, 300);
    return readyIf(value === text, `1 match, with ${name}=${shown}`);
  },
});

/** @param {{ query: Query[], inner?: DOMRect }} input */
function readBounds({ query, inner }) {
  return withOne(query, (element) => (isVisible(element) ? { ready: boundsOf(element, inner) } : { waiting: "1 match, hidden" }));
}

/** @param {{ query: Query[] }} input */
function hidesItself({ query }) {
  const element = findOne(query);
  return readyIf(!element || !isVisible(element), "1 match, visible");
}

/** @param {{ query: Query[], count: number }} input */
function hasCount({ query, count }) {
  const { found, explain } = follow(query);
  if (found.length === count) return { ready: null };
  return { waiting: explain() || `${found.length} ${found.length === 1 ? "match" : "matches"}` };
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
function dispatchMadeUp({ query, type, init }) {
  if (!type) throw misuse("the event has no name", "");
  if (typeof init !== "object" || Array.isArray(init)) {
    throw misuse("an event's properties must be an object", 'pass `()`, or something like `json!({ "detail": 1 })`');
  }
  return withOne(query, (element) => {
    const kind = EVENT_CLASSES.find(([names]) => names.test(type))?.[1] ?? "CustomEvent";
    const Made = Reflect.get(element.ownerDocument.defaultView ?? window, kind);
    const bubbles = !/^(focus|blur|(mouse|pointer)(enter|leave))$/.test(type);
    element.dispatchEvent(new Made(type, { bubbles, cancelable: true, composed: true, ...init }));
    return { ready: null };
  });
}

offer({ readBounds, hidesItself, hasCount, dispatchMadeUp, readCount: ({ query }) => ({ ready: findAll(query).length }) });
