// The document as indented text, for the report of a failure.

const LONGEST_MARKUP = 500_000;
const LONGEST_VALUE = 2000;
const DEEPEST_MARKUP = 200;

/**
 * A password that a page shows in the clear has another type, but keeps its other marks.
 * @param {Element} element
 */
function holdsSecret(element) {
  const marks = ["name", "id"].map((name) => element.getAttribute(name)).join(" ");
  return element.matches("input, textarea") && (isSecret(element) || /passw/i.test(marks) || element.matches("[type=hidden]"));
}

/** @param {string} text */
function shortened(text) {
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}… (${text.length} in all)` : text;
}

/**
 * With what a field holds now, which its attributes do not say.
 * @param {Element} element
 */
function openingTag(element) {
  const attributes = new Map([...element.attributes].map(({ name, value }) => [name, value]));
  const field = /** @type {HTMLInputElement} */ (element);
  if (element.matches("input, textarea, select")) attributes.set("value", field.value);
  if (element.matches("input")) attributes.delete("checked");
  if (element.matches("input:checked")) attributes.set("checked", "");
  // Frameworks copy a field's value into attributes of their own.
  if (isTypedField(element)) noteField(element, null);
  const secret = holdsSecret(element) && field.value;
  const written = [...attributes].map(([name, value]) => {
    const hidden = (holdsSecret(element) && name === "value" && value) || (secret && value === secret);
    return value ? ` ${name}=${JSON.stringify(hidden ? "[hidden]" : shortened(value))}` : ` ${name}`;
  });
  return `<${element.localName}${written.join("")}>`;
}

/**
 * @param {Element} element
 * @returns {Node[]}
 */
function shownChildren(element) {
  if (element.matches("script, style, textarea") || isSecret(element)) return [];
  const inner = element.shadowRoot ?? documentOf(element);
  const says = (/** @type {Node} */ node) =>
    node.nodeType === Node.ELEMENT_NODE || (node.nodeType === Node.TEXT_NODE && node.textContent?.trim());
  return [...(inner ? [inner] : []), ...[...element.childNodes].filter(says)];
}

/** @returns {[string, string]} the window's label, and the text */
function markup() {
  const lines = [`<!-- ${location.href}, ${window.innerWidth} by ${window.innerHeight} -->`];
  let room = LONGEST_MARKUP;
  const textOf = (/** @type {Node} */ node) => shortened(collapse(node.textContent ?? ""));

  /**
   * @param {Node} node
   * @param {number} depth
   */
  function visit(node, depth) {
    const write = (/** @type {string} */ line) => {
      lines.push("  ".repeat(depth) + line);
      room -= 2 * depth + line.length;
    };
    if (room <= 0) return;
    if (depth > DEEPEST_MARKUP) return write("<!-- nested too deeply to keep -->");
    if (node.nodeType === Node.TEXT_NODE) return write(textOf(node));
    if (node.nodeType !== Node.ELEMENT_NODE) {
      write(node.nodeType === Node.DOCUMENT_NODE ? "#document" : "#shadow-root");
      for (const child of /** @type {ParentNode} */ (node).children) visit(child, depth + 1);
      return;
    }
    const element = /** @type {Element} */ (node);
    const [children, end] = [shownChildren(element), `</${element.localName}>`];
    if (element.matches("br, hr, img, input, link, meta")) return write(openingTag(element));
    if (children.every((child) => child.nodeType === Node.TEXT_NODE)) {
      return write(openingTag(element) + children.map(textOf).join(" ") + end);
    }
    write(openingTag(element));
    for (const child of children) visit(child, depth + 1);
    if (room > 0) write(end);
  }

  visit(document.documentElement, 0);
  if (room <= 0) lines.push(`<!-- cut after ${LONGEST_MARKUP} characters -->`);
  return [windowLabel() ?? "the page", lines.join("\n")];
}

offer({ markup });
