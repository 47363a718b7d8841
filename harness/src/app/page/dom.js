// Facts about single elements. The files in this folder share one scope: see `mod.rs`.
/* exported functions, offer, Refusal, misuse, collapse, quote, describe, isRendered, isInline, isSecret, nextFrame */

/**
 * @template T
 * @typedef {{ ready: T } | { waiting: string }} Check
 */

/** @typedef {Record<string, (input: any, code: () => unknown) => unknown>} Functions */

/** @type {Functions} */
const functions = {};

/**
 * Lets Rust call these by name.
 * @param {Functions} more
 */
function offer(more) {
  Object.assign(functions, more);
}

/** `[app] test-id`, which comes with each call that has a locator. */
// eslint-disable-next-line prefer-const -- another file sets it.
let testIdAttribute = "data-testid";

/** An answer that ends a call at once, because waiting cannot help. */
class Refusal {
  /** @param {object} answer */
  constructor(answer) {
    this.answer = answer;
  }
}

/**
 * @param {string} problem
 * @param {string} fix
 */
function misuse(problem, fix) {
  return new Refusal({ misuse: { problem, fix } });
}

/** @param {string} text */
function collapse(text) {
  return squeeze(text).trim();
}

/**
 * Makes each run of white space one space, and drops the marks that only allow a line break.
 * @param {string} text
 */
function squeeze(text) {
  return text.replace(/[\u00ad\u200b]/g, "").replace(/\s+/g, " ");
}

/**
 * @param {string} text
 * @param {number} longest
 */
function quote(text, longest) {
  return JSON.stringify(text.length > longest ? `${text.slice(0, longest)}…` : text);
}

/**
 * The element's opening tag, with the attributes that people know it by.
 * @param {Element} element
 */
function describe(element) {
  const known = ["id", "class", testIdAttribute, "role", "type", "aria-label"].flatMap((name) => {
    const value = element.getAttribute(name);
    return value ? [` ${name}=${quote(value, 60)}`] : [];
  });
  return `<${element.localName}${known.join("")}>`;
}

/**
 * Whether it takes part in layout, whatever its size and `visibility`.
 * @param {Element} element
 * @returns {boolean}
 */
function isRendered(element) {
  if (element.checkVisibility()) {
    const frame = frameAround(element);
    return !frame || (isRendered(frame) && getComputedStyle(frame).visibility === "visible");
  }
  const parent = parentOf(element);
  return parent !== null && getComputedStyle(element).display === "contents" && isRendered(parent);
}

/**
 * Whether its text runs on from the text beside it.
 * @param {Element} element
 */
function isInline(element) {
  return element.localName !== "br" && ["inline", "contents"].includes(getComputedStyle(element).display);
}

/**
 * Whether it holds a password, even one that a "show" button has revealed.
 * @param {Element} element
 */
function isSecret(element) {
  const masked = !["", "none"].includes(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  return masked || element.matches("input:is([type=password], [autocomplete*=password i])");
}

/**
 * A window that is not on screen draws no frames, so a timer stands in.
 * @returns {Promise<unknown>}
 */
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, document.hidden ? 50 : 400);
  });
}
