// The mouse, as events that a script makes. What a browser does by itself after a real one, such
// as moving the focus or scrolling, is done here.
/* exported performScripted, fireScripted, inputUnderWay, hitTest */

/**
 * `Step`, in `engine/input.rs`.
 * @typedef {object} InputStep
 * @property {Spot} [Move]
 * @property {string} [Down]
 * @property {string} [Up]
 * @property {{ at: Spot, right: number, down: number }} [Wheel]
 * @property {InputKey} [KeyDown]
 * @property {InputKey} [KeyUp]
 */

/** @typedef {{ steps: InputStep[], held: InputKey[] }} ScriptedInput */

/** In the order of the DOM's numbers for them. */
const BUTTONS = ["Left", "Middle", "Right"];

const mouse = {
  /** In the document of the element that it is on. */
  at: { x: 0, y: 0 },
  under: /** @type {Element | null} */ (null),
  buttons: 0,
  clicks: 0,
  /** @type {{ element: Element, at: Spot, mayDrag: boolean } | undefined} */
  press: undefined,
  /** @type {{ slider: HTMLInputElement, before: string } | undefined} */
  slide: undefined,
  /** @type {{ source: Element, dataTransfer: DataTransfer, accepted: boolean } | undefined} */
  drag: undefined,
};

/** How far the mouse goes with its button down before that is a drag. */
const DRAG_THRESHOLD = 4;

/** The usual width of a slider's knob, whose middle stays half of that from each end. */
const KNOB = 16;

/** @type {Promise<void> | undefined} Later calls wait for it. */
let inputUnderWay;

/**
 * Answers first and then acts, since input may block the page, unload it or end the app.
 * @param {ScriptedInput} input
 */
function scriptedInput(input) {
  inputUnderWay = (async () => {
    await nextMessage();
    inputUnderWay = undefined;
    performScripted(input);
  })();
  return null;
}

offer({ scriptedInput });

/** @param {ScriptedInput} input */
function performScripted({ steps, held }) {
  holdOnly(held);
  let presses = 0;
  for (const { Move, Down, Up, Wheel, KeyDown, KeyUp } of steps) {
    if (Move) moveMouse(Move);
    if (Down) pressButton(BUTTONS.indexOf(Down), ++presses);
    if (Up) releaseButton(BUTTONS.indexOf(Up));
    if (Wheel) turnWheel(Wheel.right, Wheel.down);
    if (KeyDown) pressKey(KeyDown);
    if (KeyUp) releaseKey(KeyUp);
  }
}

/**
 * Returns false if the page has prevented the default.
 * @param {Element} target
 * @param {string} kind The event's class.
 * @param {string} type
 * @param {object} [init]
 */
function fireScripted(target, kind, type, init) {
  const view = target.ownerDocument.defaultView ?? window;
  const { at: { x, y }, buttons } = mouse;
  const place = { clientX: x, clientY: y, screenX: window.screenX + x, screenY: window.screenY + y, buttons };
  const pointer = { pointerId: 1, pointerType: "mouse", isPrimary: true, pressure: buttons ? 0.5 : 0 };
  const all = { bubbles: true, cancelable: true, composed: true, view, ...place, ...pointer, ...heldModifiers(), ...init };
  const event = new (/** @type {any} */ (view)[kind])(type, all);
  scriptedEvents.add(event);
  return target.dispatchEvent(event);
}

/**
 * @param {Element} target
 * @param {string} what
 * @param {object} [init]
 */
function firePointerAndMouse(target, what, init) {
  const goesOn = fireScripted(target, "PointerEvent", `pointer${what}`, init);
  return (goesOn || what !== "down") && !target.matches(":disabled") && fireScripted(target, "MouseEvent", `mouse${what}`, init);
}

/**
 * Through frames of this origin.
 * @param {Document} page
 * @param {Spot} at
 * @returns {[Element | null, Spot]}
 */
function hitTest(page, at) {
  const top = elementAt(page, at);
  const inner = top && documentOf(top);
  return inner ? hitTest(inner, intoFrame(top, at)) : [top, at];
}

/** @param {Spot} to In the webview's pixels. */
function moveMouse(to) {
  const [before, zoom] = [mouse.under, pageZoom()];
  [mouse.under, mouse.at] = hitTest(document, { x: to.x / zoom, y: to.y / zoom });
  const { under } = mouse;
  if (!under) return;
  startDrag();
  const { drag } = mouse;
  if (drag) {
    fireDrag(drag.source, "drag");
    if (under !== before) fireDrag(under, "dragenter");
    if (before && under !== before) fireDrag(before, "dragleave");
    drag.accepted = !fireDrag(under, "dragover");
    return;
  }
  if (under !== before) {
    const [left, entered] = [before ? lineageOf(before) : [], lineageOf(under)];
    const alone = { bubbles: false, cancelable: false, composed: false };
    if (before) firePointerAndMouse(before, "out", { relatedTarget: under });
    left.filter((each) => !entered.includes(each)).forEach((each) => firePointerAndMouse(each, "leave", { ...alone, relatedTarget: under }));
    firePointerAndMouse(under, "over", { relatedTarget: before });
    entered.filter((each) => !left.includes(each)).reverse().forEach((each) => firePointerAndMouse(each, "enter", { ...alone, relatedTarget: before }));
  }
  firePointerAndMouse(under, "move");
  moveKnob();
}

function moveKnob() {
  const { slide, at, under } = mouse;
  if (!slide || under?.ownerDocument !== slide.slider.ownerDocument) return;
  const { slider } = slide;
  const [{ x, y, width, height }, { direction }] = [new Ruler().boxOf(slider), getComputedStyle(slider)];
  const [offset, length] = height > width ? [at.y - y, height] : [at.x - x, width];
  const part = (offset - KNOB / 2) / (length - KNOB);
  const [min, max, before] = [Number(slider.min || 0), Number(slider.max || 100), slider.value];
  // The input itself keeps the value to its range and its step.
  slider.value = String(min + (max - min) * (direction === "rtl" ? 1 - part : part));
  if (slider.value !== before) fireScripted(slider, "Event", "input", { cancelable: false });
}

function startDrag() {
  const { press, at } = mouse;
  if (!press?.mayDrag || Math.hypot(at.x - press.at.x, at.y - press.at.y) < DRAG_THRESHOLD) return;
  press.mayDrag = false;
  const source = lineageOf(press.element).find((each) => /** @type {HTMLElement} */ (each).draggable);
  if (!source) return;
  mouse.drag = { source, dataTransfer: new DataTransfer(), accepted: false };
  if (!fireDrag(source, "dragstart")) mouse.drag = undefined;
  for (const view of [window, source.ownerDocument.defaultView]) view?.addEventListener("keydown", cancelOnEscape, true);
}

/**
 * The keys may be real where the drag is not.
 * @param {KeyboardEvent} event
 */
function cancelOnEscape(event) {
  if (event.key === "Escape" && cancelDrag()) block(event);
}

/**
 * @param {Element} target
 * @param {string} type
 */
function fireDrag(target, type) {
  return fireScripted(target, "DragEvent", type, { dataTransfer: mouse.drag?.dataTransfer });
}

/** Gives whether there was one. */
function cancelDrag() {
  const { drag, under } = mouse;
  if (!drag) return false;
  if (under) fireDrag(under, "dragleave");
  fireDrag(drag.source, "dragend");
  [mouse.drag, mouse.press] = [undefined, undefined];
  return true;
}

/** The page may have changed since the mouse came. */
function underMouse() {
  return mouse.under && elementAt(mouse.under.ownerDocument, mouse.at);
}

/**
 * @param {number} button
 * @param {number} clicks
 */
function pressButton(button, clicks) {
  const [under, { at }] = [underMouse(), mouse];
  if (!under) return;
  [mouse.buttons, mouse.clicks] = [[1, 4, 2][button], clicks];
  // WebKit moves the knob by itself, even for a script's press.
  const slider = /** @type {HTMLInputElement} */ (under);
  const slide = button === 0 && under.matches("input[type=range]") ? { slider, before: slider.value } : undefined;
  const goesOn = firePointerAndMouse(under, "down", { button, detail: clicks });
  mouse.press = { element: under, at, mayDrag: goesOn && button === 0 };
  if (goesOn) {
    const takesFocus = (/** @type {Element} */ each) => (/** @type {HTMLElement} */ (each).focus?.({ preventScroll: true }), focusedElement() === each);
    if (!lineageOf(under).some(takesFocus)) /** @type {HTMLElement | null} */ (focusedElement())?.blur();
    if (button === 0 && clicks > 1) selectAround(under, clicks === 2 ? "word" : "paragraphboundary");
    mouse.slide = slide;
    moveKnob();
  }
  if (button === 2) fireScripted(under, "MouseEvent", "contextmenu", { button });
}

/**
 * In a field no script can tell which character the mouse is on, so its caret stands in.
 * @param {Element} under
 * @param {string} unit
 */
function selectAround(under, unit) {
  const [page, isField] = [under.ownerDocument, isTypedField(under)];
  const [selection, point] = [page.getSelection(), isField ? null : page.caretRangeFromPoint(mouse.at.x, mouse.at.y)];
  if (!isField && (!point || getComputedStyle(under).getPropertyValue("-webkit-user-select") === "none" || under.closest("button"))) return;
  if (point) selection?.collapse(point.startContainer, point.startOffset);
  selection?.modify("move", "forward", unit);
  selection?.modify("extend", "backward", unit);
}

/** @param {number} button */
function releaseButton(button) {
  const { under, press, drag, slide, clicks: detail } = mouse;
  [mouse.buttons, mouse.press, mouse.slide] = [0, undefined, undefined];
  if (slide && slide.slider.value !== slide.before) fireScripted(slide.slider, "Event", "change", { cancelable: false, composed: false });
  if (drag) {
    if (under) fireDrag(under, drag.accepted ? "drop" : "dragleave");
    fireDrag(drag.source, "dragend");
    mouse.drag = undefined;
    return;
  }
  const target = underMouse();
  if (!target) return;
  firePointerAndMouse(target, "up", { button, detail });
  const clicked = press && lineageOf(target).find((each) => isWithin(press.element, each));
  if (!clicked || clicked.matches(":disabled")) return;
  fireScripted(clicked, "MouseEvent", button === 0 ? "click" : "auxclick", { button, detail });
  if (button === 0 && detail === 2) fireScripted(clicked, "MouseEvent", "dblclick", { detail });
}

/**
 * @param {number} left
 * @param {number} top
 */
function turnWheel(left, top) {
  const { under } = mouse;
  if (!under || !fireScripted(under, "WheelEvent", "wheel", { deltaX: left, deltaY: top })) return;
  lineageOf(under).some((each) => {
    if (each !== each.ownerDocument.scrollingElement && !/auto|scroll/.test(getComputedStyle(each).overflow)) return false;
    const before = [each.scrollLeft, each.scrollTop].join();
    each.scrollBy({ left, top, behavior: "instant" });
    return before !== [each.scrollLeft, each.scrollTop].join();
  });
}
