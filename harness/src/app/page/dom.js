// Facts about single elements. The files in this folder share one scope: see `script.rs`.
/* exported functions, offer, Refusal, misuse, collapse, quote, describe, isVisible, isEnabled, nextFrame */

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
  return text.replace(/\s+/g, " ").trim();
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
  const known = ["id", "class", "data-testid", "role", "type", "aria-label"].flatMap((name) => {
    const value = element.getAttribute(name);
    return value ? [` ${name}=${quote(value, 60)}`] : [];
  });
  return `<${element.localName}${known.join("")}>`;
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
function isVisible(element) {
  const style = getComputedStyle(element);
  if (style.display === "contents") {
    return element.parentElement !== null && isVisible(element.parentElement);
  }
  const { width, height } = element.getBoundingClientRect();
  return style.visibility === "visible" && width > 0 && height > 0;
}

/** @param {Element} element */
function isEnabled(element) {
  return !element.closest(":is(button, input, select, textarea):disabled, [aria-disabled=true]");
}

/**
 * A window that is not on screen draws no frames, so a timer stands in.
 * @returns {Promise<unknown>}
 */
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 100);
  });
}
