// A row of buttons that disturbs the one called `it`, in ways and at moments that a seed decides.

const row = document.querySelector("#row");
/** @type {string[]} */
const seen = [];
let round = new AbortController();

for (const type of ["click", "dblclick", "contextmenu", "keydown"]) {
  addEventListener(type, (event) => {
    const target = /** @type {Element} */ (event.target);
    event.preventDefault();
    seen.push(`${type} ${target.id || target.localName}${target.ariaDisabled ? " (disabled)" : ""}`);
  });
}

/** @param {() => void} undo */
function soon(undo) {
  setTimeout(undo, 40);
}

/** @type {Record<string, (it: HTMLButtonElement) => void>} */
const CHANGES = {
  replace: (it) => it.replaceWith(it.cloneNode(true)),
  // A neighbour takes its place.
  reorder: (it) => (it.nextElementSibling ? row.append(it) : row.prepend(it)),
  shift: (it) => void (it.style.order = it.style.order ? "" : "1"),
  disable(it) {
    it.disabled = true;
    soon(() => document.querySelector("#it").removeAttribute("disabled"));
  },
  ariaDisable(it) {
    it.ariaDisabled = "true";
    soon(() => document.querySelector("#it").removeAttribute("aria-disabled"));
  },
  stealFocus: () => document.querySelector("#a").focus(),
};

/** A number is a delay from the start of the action. */
const MOMENTS = ["pointerover", "pointermove", "pointerdown", "mousedown", "focusin", "pointerup", "mouseup", "click", 0];

/**
 * @param {number} seed
 * @returns {string} What it will do.
 */
function begin(seed) {
  let state = seed;
  /** @param {number} count */
  const below = (count) => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 8) % count;
  };
  row.style.cssText = `display: flex; margin-top: ${(seed % 8) * 50}px`;
  row.innerHTML = ["it", "a", "b"].map((id) => `<button id=${id} style='width: 120px; height: 40px'>${id}</button>`).join("");
  round = new AbortController();
  const { signal } = round;
  return Array.from({ length: 1 + below(3) }, () => {
    const name = Object.keys(CHANGES)[below(Object.keys(CHANGES).length)];
    const moment = MOMENTS[below(MOMENTS.length)];
    const delay = moment ? [-1, -1, 0, below(12)][below(4)] : below(60);
    const change = () => signal.aborted || CHANGES[name](document.querySelector("#it"));
    const trigger = () => (delay < 0 ? change() : setTimeout(change, delay));
    // In the bubbling phase, as a handler of the element's own would.
    if (moment) row.addEventListener(moment, trigger, { once: true, signal });
    else trigger();
    return `${name} at ${moment}${delay < 0 ? "" : ` + ${delay} ms`}`;
  }).join(", ");
}

function end() {
  round.abort();
  return seen.splice(0);
}

Object.assign(window, { begin, end });
