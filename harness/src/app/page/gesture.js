// Seeing a click through. The page can change at any moment of it, so each of its events is judged
// before the page gets it, and once it is spoilt the page gets no more of them.
/* exported Gesture, block, GUARD_LIFE */

/**
 * How an action's input has fared. With `again` nothing has happened, and it is safe to start over.
 * With `spoilt` the element has had a press, which we have reason to think did nothing.
 * @typedef {{ again: string } | { spoilt: string } | { interrupted: string }} Miss
 */

/** @typedef {"click" | "auxclick" | "dblclick" | "contextmenu" | "dragstart"} Goal The event that a gesture is for. */

/**
 * One press and its release.
 * @typedef {object} Stroke
 * @property {Element} element
 * @property {Element} target
 * @property {string} states
 * @property {Event[]} events
 * @property {boolean} isSettled We have seen the page's handlers of the last of those return.
 * @property {string} reaction What those handlers did that keeps the rest from the element.
 * @property {Set<Node>} pressed What its events went to, and all that is around that.
 * @property {string[]} lost The texts that the page has taken out of those.
 * @property {string[]} gained
 * @property {boolean} leftAField It took the focus from one.
 * @property {boolean} isRedrawn
 * @property {Element | undefined} captor What has captured the pointer.
 * @property {boolean} isReleased
 * @property {boolean} isClicked
 */

/** If the input never comes, its guard must not stop somebody else's. In milliseconds. */
const GUARD_LIFE = 10_000;

const REDRAWN = "drew it anew";

/** @param {Event} event */
function block(event) {
  // Cancelling this one would hold back the `mousedown`, whose default must be cancelled too.
  if (event.type !== "pointerdown") event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {Element} element */
function switchesOf(element) {
  const names = ["aria-expanded", "aria-selected", "aria-pressed", "aria-checked"];
  const control = lineageOf(element).find(isControl) ?? element;
  return names.map((name) => control.getAttribute(name)).join();
}

class Gesture {
  /** @type {Miss | null} */
  miss = null;
  presses = 0;
  releases = 0;
  #isHeld = false;
  #isDone = false;
  #clicks = 0;
  /** @type {Stroke | undefined} */
  #stroke;
  #removals = new MutationObserver((records) => this.#noteRemovals(records));
  #watch;
  #goal;
  #times;

  /**
   * @param {PointerWatch} watch
   * @param {Goal} goal
   * @param {number} times How many presses it has.
   */
  constructor(watch, goal, times) {
    this.#watch = watch;
    this.#goal = goal;
    this.#times = times;
    const until = performance.now() + GUARD_LIFE;
    /** @type {(types: string, judge: (event: MouseEvent, target: Element) => void) => void} */
    const guard = (types, judge) =>
      watch.hear(types, (event, target) => {
        if (this.#isDone || (this.presses === 0 && performance.now() > until)) return;
        judge(event, target);
        if (this.miss && performance.now() < until) block(event);
      });
    guard("pointerdown mousedown", (event, target) => this.#down(event, target));
    guard("pointerup mouseup", (event, target) => this.#up(event, target));
    guard("click auxclick dblclick contextmenu", (event, target) => this.#activate(event, target));
    watch.hear("pointerdown mousedown pointerup mouseup", () => this.#settle(), false);
    // A press moves the focus after its handlers have run, even if one of them has stopped it.
    watch.hear("change blur focus", () => this.#stroke?.events.at(-1)?.eventPhase === 0 && this.#settle());
    watch.hear("blur", (_, target) => {
      const isField = (isTypedField(target) || isEditable(target) || target.localName === "select") && target !== this.#stroke?.element;
      if (this.#stroke && isField) this.#stroke.leftAField = true;
    });
    watch.hear("gotpointercapture", (_, captor) => this.#stroke && (this.#stroke.captor = captor));
    watch.listening.signal.addEventListener("abort", () => this.#removals.disconnect());
  }

  /**
   * One whose press has already gone astray.
   * @param {PointerWatch} watch
   * @param {Miss} miss
   */
  static spoilt(watch, miss) {
    const gesture = Object.assign(new Gesture(watch, "click", 1), { miss, presses: 1 });
    gesture.#isHeld = true;
    return gesture;
  }

  /**
   * Whether a press on `target` is one on the element.
   * @param {Element} target
   */
  #accepts(target) {
    const { tracked: { element }, force, isExact } = this.#watch;
    return isAttached(element) && (force || isEnabled(element)) && reaches(target, element) && (isExact || !controlInside(element, target));
  }

  /**
   * @param {MouseEvent} event
   * @param {Element} target
   */
  #down(event, target) {
    if (this.#isHeld && event.type === "mousedown") return this.#proceed(event, target);
    this.#isHeld = true;
    this.presses++;
    if (this.miss) return;
    const { tracked, aimed, bounds } = this.#watch;
    const earlier = this.#stroke;
    if (earlier) {
      if (!earlier.isClicked) this.#judge(earlier.reaction || this.#change(target) || (earlier.isRedrawn ? REDRAWN : ""));
      if (!this.#accepts(target)) this.miss ??= { interrupted: `it got ${this.#clicks > 1 ? `${this.#clicks} clicks` : "the first click"}, and then the page ${this.#change(target)}` };
    } else if (this.#goal === "click" && this.#times === 1 && isLeaving(target.ownerDocument)) {
      this.miss = { again: "the page is being left" };
    } else {
      // A part that is no control by its markup may be one all the same, as a tab's cross often is.
      const hasStayed = () => JSON.stringify(boundsOf(tracked.element)) === JSON.stringify(bounds);
      const isAsAimed = isWithin(aimed.top, target) || (!isAttached(aimed.top) && hasStayed());
      if (!this.#accepts(target) || !isAsAimed) this.miss = { again: `the mouse met ${describe(target)}` };
    }
    if (this.miss) return;
    this.#isDone = this.#goal === "dragstart";
    const { element } = tracked;
    this.#stroke = {
      element, target, states: switchesOf(element), events: [event], isSettled: false, reaction: "",
      pressed: new Set(lineageOf(target)), lost: [], gained: [], leftAField: false, isRedrawn: false, captor: undefined, isReleased: false, isClicked: false,
    };
    const roots = new Set(lineageOf(target).map((each) => each.getRootNode()));
    if (!this.#isDone) roots.forEach((root) => this.#removals.observe(root, { childList: true, subtree: true }));
  }

  /**
   * @param {MouseEvent} event
   * @param {Element} target
   */
  #up(event, target) {
    if (this.#isHeld) this.releases++;
    this.#isHeld = false;
    this.#proceed(event, target);
    if (this.#stroke && !this.miss && this.#accepts(target)) this.#stroke.isReleased = true;
  }

  /**
   * @param {MouseEvent} event
   * @param {Element} target
   */
  #proceed(event, target) {
    if (!this.#stroke || this.miss) return;
    this.#judge(this.#change(target));
    this.#noteRemovals(this.#removals.takeRecords());
    this.#stroke.pressed.add(target);
    this.#stroke.events.push(event);
    this.#stroke.isSettled = false;
  }

  /**
   * @param {MouseEvent} event
   * @param {Element} target
   */
  #activate({ type, detail }, target) {
    const stroke = this.#stroke;
    // A label passes its click on to its control, and a key makes one with no count.
    if (!stroke || this.miss || (type === "click" && (stroke.isClicked || detail === 0))) return;
    if (!this.#accepts(target)) return this.#judge(this.#change(target));
    if (type === "click" || type === "auxclick") this.#clicks++;
    stroke.isClicked ||= type === "click";
    this.#isDone = type === this.#goal && this.presses >= this.#times && (this.#times === 1 || type === "dblclick" || detail > 1);
  }

  #settle() {
    const stroke = this.#stroke;
    if (!stroke || stroke.isSettled || this.#isDone) return;
    this.#noteRemovals(this.#removals.takeRecords());
    stroke.reaction ||= this.#change();
    stroke.isSettled = true;
  }

  /**
   * A browser makes no click if what was pressed has left the page, even if it is back.
   * @param {MutationRecord[]} records
   */
  #noteRemovals(records) {
    const stroke = this.#stroke;
    if (!stroke) return;
    const textsOf = (/** @type {NodeList} */ nodes) => [...nodes].map((node) => node.textContent ?? "");
    const wasRedrawn = stroke.isRedrawn;
    for (const { removedNodes, addedNodes } of records.filter(({ target }) => stroke.pressed.has(target))) {
      stroke.isRedrawn ||= [...removedNodes].some((node) => stroke.pressed.has(node));
      [stroke.lost, stroke.gained] = [stroke.lost.concat(textsOf(removedNodes)), stroke.gained.concat(textsOf(addedNodes))];
    }
    if (stroke.isRedrawn && !wasRedrawn && !stroke.isSettled) stroke.reaction ||= this.#change() || REDRAWN;
  }

  /**
   * What keeps the rest of this stroke from the element, in words that follow "the page".
   * @param {Element | null} [target] What the mouse is on, if an event has said so.
   */
  #change(target) {
    const { tracked, aimed, bounds, force } = this.#watch;
    const loss = tracked.lossSince(this.#stroke?.element ?? tracked.element, force);
    if (loss) return loss;
    target ??= elementAt(tracked.element.ownerDocument, aimed.local);
    if (target && this.#accepts(target)) return "";
    if (target && target === this.#stroke?.captor) return `had ${describe(target)} capture the pointer`;
    const hasMoved = JSON.stringify(boundsOf(tracked.element)) !== JSON.stringify(bounds);
    return hasMoved || !target ? "moved it" : `covered it with ${describe(target)}`;
  }

  /**
   * Menus, lists of suggestions and sliders act on the press or the release, and want no click.
   * @param {Stroke} stroke
   * @param {string} change
   */
  #wasActedOn(stroke, change) {
    const { element, target, states, captor, isReleased } = stroke;
    // A panel that takes the pointer to be dragged takes the click from its buttons.
    const button = lineageOf(target).find((each) => each.matches(BUTTON_LIKE));
    const isCaptured = captor && (!button || isWithin(captor, button));
    if (isCaptured || target.closest("select") || (isAttached(element) && switchesOf(element) !== states)) return true;
    const isItem = target.closest("[role=option], [role^=menuitem]") !== null;
    return /^(removed|hid|covered)/.test(change) && (wasCancelled(stroke) || (hasReacted(stroke) && (isItem || isReleased)));
  }

  /** @param {string} change */
  #judge(change) {
    const stroke = this.#stroke;
    if (!stroke || !change || this.miss) return;
    if (this.#wasActedOn(stroke, change)) {
      this.#isDone = this.presses >= this.#times;
      return;
    }
    const got = this.#clicks === 0 ? "the press" : this.#clicks === 1 ? "the first click" : `${this.#clicks} clicks`;
    const interrupted = `it got ${got}, and then the page ${change}, so it got no ${this.#clicks > 0 && this.#goal !== "dblclick" ? "more" : this.#goal}`;
    const wasUnanswered = this.#clicks === 0 && !hasReacted(stroke) && !wasCancelled(stroke);
    this.miss = wasUnanswered && this.#hasAnotherCause(stroke, change) ? { spoilt: interrupted } : { interrupted };
  }

  /**
   * A change that comes after the press's handlers may still be their doing, put off by a timer. It
   * is taken for something else's only if the page says what it said before, or a field has lost the focus.
   * @param {Stroke} stroke
   * @param {string} change
   */
  #hasAnotherCause(stroke, change) {
    this.#noteRemovals(this.#removals.takeRecords());
    const isAsBefore = stroke.isRedrawn && stroke.lost.sort().join() === stroke.gained.sort().join();
    if (change === "replaced it" || change === REDRAWN) return isAsBefore || (stroke.leftAField && !this.#watch.tracked.goesByPlace);
    return stroke.leftAField && change !== "removed it";
  }

  /** How it stands while the button is still down. */
  soFar() {
    if (!this.#isDone && this.#isHeld) this.#judge(this.#change());
    return this.miss;
  }

  /** @returns {Check<Miss | null>} */
  outcome() {
    const stroke = this.#stroke;
    // A list or a menu of the system's takes the mouse, and the page hears no more of it.
    if (this.#isDone || (!this.miss && stroke?.target.closest("select"))) return { ready: null };
    if (this.releases < this.#times) return { waiting: "the button was let go, but the page did not see it" };
    this.#noteRemovals(this.#removals.takeRecords());
    if (stroke) this.#judge(stroke.reaction || this.#change() || (stroke.isRedrawn ? REDRAWN : ""));
    const wasTooSlow = this.#times > 1 && !this.#isDone && !this.miss && /** @type {UIEvent} */ (stroke?.events.at(-1))?.detail === 1;
    return { ready: wasTooSlow ? { interrupted: "it got its clicks, but too far apart to count as a series" } : this.miss };
  }
}

/**
 * If a handler stopped the event, we cannot tell when the change came, and assume the worst.
 * @param {Stroke} stroke
 */
function hasReacted({ reaction, isSettled }) {
  return reaction !== "" || !isSettled;
}

/** @param {Stroke} stroke */
function wasCancelled({ events }) {
  return events.some(({ defaultPrevented }) => defaultPrevented);
}
