// The elements that `aria-owns` gives another parent in the accessibility tree.
/* exported Ownership */

/** Who owns what, on a page that does not change meanwhile. Each document and shadow root is searched once. */
class Ownership {
  /** @type {Set<Node>} */
  #searched = new Set();
  /** @type {Map<Element, Element>} */
  #owners = new Map();
  /** @type {Map<Element, Element[]>} */
  #owned = new Map();

  /** @param {Element} element */
  ownerOf(element) {
    if (!element.hasAttribute("id")) return undefined;
    this.#search(element);
    return this.#owners.get(element);
  }

  /**
   * An element's children, less those that have an owner, and then those that it owns.
   * @param {Element} element
   * @param {Node[]} children
   */
  rearrange(element, children) {
    const staying = children.filter((child) => !isElement(child) || !this.ownerOf(child));
    if (!element.hasAttribute("aria-owns")) return staying;
    this.#search(element);
    return [...staying, ...(this.#owned.get(element) ?? [])];
  }

  /**
   * The element, and then its ancestors in the accessibility tree.
   * @param {Element} element
   */
  lineageOf(element) {
    const lineage = [];
    for (let /** @type {Element | null} */ each = element; each; each = this.ownerOf(each) ?? parentOf(each)) lineage.push(each);
    return lineage;
  }

  /** @param {Element} member Any element of the document or shadow root. */
  #search(member) {
    const root = /** @type {Document | ShadowRoot} */ (member.getRootNode());
    if (this.#searched.has(root)) return;
    this.#searched.add(root);
    for (const owner of root.querySelectorAll("[aria-owns]")) {
      if (!isDisplayed(owner)) continue;
      const lineage = this.lineageOf(owner);
      if (lineage.some(isAriaHidden)) continue;
      const owned = [];
      for (const id of owner.getAttribute("aria-owns")?.match(/\S+/g) ?? []) {
        const target = root.getElementById(id);
        // The first claim holds, and one on an ancestor would make a cycle.
        if (!target || this.#owners.has(target) || lineage.includes(target) || !isDisplayed(target)) continue;
        this.#owners.set(target, owner);
        owned.push(target);
      }
      this.#owned.set(owner, owned);
    }
  }
}
