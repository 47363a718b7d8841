// Seeing keys through to the element that they are for. Once one would go astray, the page gets no more.

/** @type {{ listening: AbortController, miss: Miss | null } | undefined} */
let typing;

/** @param {{ query: Query[], clicked: boolean }} input */
async function focusAndGuard(input) {
  const found = findOne(input.query);
  const focusing = focusForKeys(input);
  const focused = focusedElement();
  const answer = await focusing;
  if (found && focused && "ready" in answer && answer.ready !== "click_first") guardKeys(new Tracked(found, input.query), focused);
  return answer;
}

/**
 * @param {Tracked} tracked
 * @param {Element} first What has the focus for it.
 */
function guardKeys(tracked, first) {
  typing?.listening.abort();
  /** @type {NonNullable<typeof typing>} */
  const guard = { listening: new AbortController(), miss: null };
  typing = guard;
  const hear = hearInput(first, guard.listening.signal);
  const original = tracked.element;
  let [field, count, until] = [first, 0, performance.now() + GUARD_LIFE];
  /** @type {KeyboardEvent | undefined} */
  let last;
  /** @type {Event[]} Those of the last key. */
  let handling = [];

  // A key's handlers may send the focus on. Firefox does not always tell of that, so we also look after them.
  const follow = () => {
    const focused = focusedElement();
    if (focused && focused.localName !== "body" && handling.some(({ eventPhase }) => eventPhase !== 0)) field = focused;
  };
  hear("focusin", follow);
  hear("keydown input", follow, false);
  hear("keypress beforeinput input", (event) => handling.push(event));
  hear("keydown keyup", (event, target) => {
    if (/^(Shift|Control|Alt|Meta)$/.test(event.key) || performance.now() > until) return;
    until = performance.now() + GUARD_LIFE;
    handling.push(event);
    if (event.type === "keydown" && !guard.miss) {
      // So do these keys, and a box of a code that is full.
      const { value, maxLength } = /** @type {HTMLInputElement} */ (field);
      const isFull = isTypedField(field) && value.length === maxLength;
      if (last && (/^(Tab|Enter)$/.test(last.key) || (isFull && isTypedField(target)))) field = target;
      const isThere = target === field || isWithin(target, controlOf(tracked.element));
      if (!isThere || !isEnabled(target)) {
        const change = tracked.lossSince(original) || `gave the focus to ${describe(target)}`;
        const keys = count === 1 ? "1 key" : `${count} keys`;
        guard.miss = count > 0 ? { interrupted: `it got ${keys}, and then the page ${change}` } : { again: `the page ${change}` };
      }
      [last, handling] = [event, [event]];
      count++;
    }
    if (guard.miss) block(event);
  });
}

/** How the keys have fared. A shortcut of the window's menu never reaches the page, and is no miss. */
async function keysMissed() {
  const guard = typing;
  typing = undefined;
  guard?.listening.abort();
  await nextTask();
  return { ready: guard?.miss ?? null };
}

offer({ focusAndGuard, keysMissed });
