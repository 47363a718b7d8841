// Whether a page shows anything at all. Its window may be hidden, as that of an app in the tray is.

/** They draw something with no text in them. */
const DRAWS_ITSELF = "svg, canvas, video, audio, embed, object, input, button, select, textarea, progress, meter, hr";

/**
 * @param {Element} element
 * @param {Sight} sight
 * @returns {boolean}
 */
function drawsContent(element, sight) {
  if (!sight.sees(element)) return false;
  return drawsItself(element) || shownChildrenOf(element).some((child) => (isElement(child) ? drawsContent(child, sight) : sight.sees(child)));
}

/** @param {Element} element */
function drawsItself(element) {
  if (element.localName === "img") return /** @type {HTMLImageElement} */ (element).naturalWidth > 0;
  const hasContent = (/** @type {string} */ pseudo) => !["none", "normal", '""'].includes(getComputedStyle(element, pseudo).content);
  const hasPicture = getComputedStyle(element).backgroundImage.includes("url(");
  return element.matches(DRAWS_ITSELF) || isForeignFrame(element) || hasPicture || ["::before", "::after"].some(hasContent);
}

/** @returns {string | null} Null if it is not blank. */
function whyBlank() {
  const { body, documentElement } = document;
  if (documentElement && drawsContent(documentElement, new Sight())) return null;
  const parts = (body ? childrenOf(body) : []).filter(isElement).filter((child) => !child.matches("script, style, link"));
  return `the page is blank; its body has ${parts.slice(0, 3).map(describe).join(", ") || "no elements"}`;
}

offer({ whyBlank });
