// What a picture needs from the page: where things are, and that nothing moves.

/** @type {Map<Document | ShadowRoot, CSSStyleSheet>} */
const caretSheets = new Map();

/** @type {Set<Animation>} */
const stoppedAnimations = new Set();

/** @type {Map<Element, Animation>} */
const hiddenScrollbars = new Map();

/**
 * Style sheets and animations stop at the edge of each of these.
 * @param {Document | ShadowRoot} root
 * @returns {(Document | ShadowRoot)[]}
 */
function styleScopes(root) {
  const inner = [...root.querySelectorAll("*")].flatMap((element) => element.shadowRoot ?? documentOf(element) ?? []);
  return [root, ...inner.flatMap(styleScopes)];
}

/**
 * GTK's own scrollbars lie over the content, and fade in and out by the clock. Those that a page
 * styles take up room, and stay.
 * @param {Element} element
 */
function hideFadingScrollbars(element) {
  const { clientWidth, clientHeight, ownerDocument: page } = element;
  if (element.scrollHeight <= clientHeight && element.scrollWidth <= clientWidth) return;
  const [style, isRoot] = [getComputedStyle(element), element === page.scrollingElement];
  if (!isRoot && !/auto|scroll/.test(style.overflow)) return;
  const { offsetWidth, offsetHeight } = /** @type {HTMLElement} */ (element);
  const borders = [style.borderLeftWidth, style.borderRightWidth, style.borderTopWidth, style.borderBottomWidth];
  const room = isRoot
    ? (page.defaultView?.innerWidth ?? 0) + (page.defaultView?.innerHeight ?? 0)
    : borders.reduce((rest, border) => rest - parseFloat(border), offsetWidth + offsetHeight);
  // The window scrolls as the body says, unless the root element has a say.
  const ruler = isRoot && style.overflow === "visible" ? (page.body ?? element) : element;
  if (room - clientWidth - clientHeight >= 2 || hiddenScrollbars.has(ruler)) return;
  // WebKit heeds `scrollbar-width` only for new scrollbars. An animation leaves the DOM as it is.
  const hiding = ruler.animate({ overflowX: ["hidden", "hidden"], overflowY: ["hidden", "hidden"] }, 1000);
  hiding.pause();
  hiddenScrollbars.set(ruler, hiding);
}

function holdStill() {
  for (const scope of styleScopes(document)) {
    scope.querySelectorAll("*").forEach(hideFadingScrollbars);
    const owner = scope.ownerDocument ?? /** @type {Document} */ (scope);
    if (!caretSheets.has(scope) && owner.defaultView) {
      // A page's content security policy may forbid a style element, but not this.
      const sheet = new owner.defaultView.CSSStyleSheet();
      sheet.replaceSync("* { caret-color: transparent !important }");
      scope.adoptedStyleSheets = [...scope.adoptedStyleSheets, sheet];
      caretSheets.set(scope, sheet);
    }
    for (const animation of scope.getAnimations()) {
      if (animation.playState !== "running" || !animation.playbackRate || animation.timeline !== owner.timeline) continue;
      if (animation.effect?.getComputedTiming().endTime === Infinity) {
        animation.cancel();
        stoppedAnimations.add(animation);
      } else {
        animation.finish();
      }
    }
  }
  return null;
}

function letMove() {
  for (const [scope, sheet] of caretSheets) {
    scope.adoptedStyleSheets = scope.adoptedStyleSheets.filter((other) => other !== sheet);
  }
  for (const animation of stoppedAnimations) {
    // The page may have taken a CSS animation's rule away meanwhile, and `play` would revive it.
    const { target, pseudoElement } = /** @type {KeyframeEffect} */ (animation.effect);
    const names = target ? getComputedStyle(target, pseudoElement).animationName : "";
    if (!("animationName" in animation) || names.includes(String(animation.animationName))) animation.play();
  }
  hiddenScrollbars.forEach((hiding) => hiding.cancel());
  hiddenScrollbars.clear();
  caretSheets.clear();
  stoppedAnimations.clear();
  return null;
}

/** @param {{ query: Query[], inner?: Box }} input */
function pictureArea({ query, inner }) {
  return withOne(query, (element) => {
    if (!hasBox(element)) return { waiting: "1 match, hidden" };
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const area = boundsOf(element, inner);
    const { x, y, width, height } = area;
    const outside = x + width < 1 || y + height < 1 || x > window.innerWidth - 1 || y > window.innerHeight - 1;
    return outside ? { waiting: "1 match, visible, outside the window" } : { ready: area };
  });
}

/** @param {{ query: Query[], inner?: Box[] }} input */
function maskAreas({ query, inner }) {
  const shown = findAll(query).filter(hasBox);
  return { ready: shown.flatMap((element) => inner?.map((box) => boundsOf(element, box)) ?? boundsOf(element)) };
}

/**
 * The first callback comes before the next frame is drawn, and the second after it. The timer is
 * for a window that draws none.
 * @returns {Promise<null>}
 */
function drawn() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => resolve(null)));
    setTimeout(resolve, document.hidden ? 0 : 1000, null);
  });
}

offer({ drawn, holdStill, letMove, maskAreas, pictureArea, pictureWidth: () => window.innerWidth });
