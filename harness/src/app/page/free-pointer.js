// The mouse where it has no element to aim at, and where it brings files from outside.
/* exported refuseOutsideWindow */

/** @param {Spot} spot */
function refuseOutsideWindow({ x, y }) {
  const { width, height } = viewportOf(document);
  if (x < 0 || y < 0 || x >= width || y >= height) throw misuse(`the mouse would go to (${x}, ${y}), and the page is ${width} by ${height}`, "");
}

/** @param {Spot} spot */
function placeInWebview(spot) {
  awaitArrival();
  refuseOutsideWindow(spot);
  const zoom = pageZoom();
  return { ready: { x: Math.floor(spot.x * zoom), y: Math.floor(spot.y * zoom) } };
}

/**
 * Gives whether this page will hear the mouse there.
 * @param {Spot} at In the webview's pixels.
 */
function watchPointerAt(at) {
  awaitArrival();
  const zoom = pageZoom();
  const spot = { x: at.x / zoom, y: at.y / zoom };
  refuseOutsideWindow(spot);
  const [hit, local] = hitTest(document, spot);
  const top = hit ?? document.documentElement;
  return { ready: !watchPointer(top, { query: [] }, { top, spot, local }).blind };
}

function pressSeen() {
  return whenWatched(({ pressed }) => (pressed ? { ready: null } : { waiting: "the button was pressed, but the page did not see it" }));
}

/** A button that comes up because a call has failed must not click what it was pressed on. */
function stopNextClick() {
  const listening = new AbortController();
  const hear = hearInput(document.documentElement, listening.signal);
  hear("click auxclick", block);
  hear("pointerdown mousedown keydown", () => listening.abort());
  return null;
}

/** Where the window is on the screen, and the page too once the display's mouse has moved over that. */
function bearings() {
  const [watch, zoom] = [pointerWatch, pageZoom()];
  if (!watch) throw misuse("another page came before the files did", "");
  watch.hear("mousemove", (event, target) => {
    const frame = frameAround(target);
    const inOwn = { x: event.clientX, y: event.clientY, width: 0, height: 0 };
    const { x, y } = frame ? boundsOf(frame, inOwn) : inOwn;
    if (event.isTrusted) watch.origin ??= { x: Math.round(event.screenX - x * zoom), y: Math.round(event.screenY - y * zoom) };
  });
  const { screenX: x, screenY: y, outerWidth: width, outerHeight: height, devicePixelRatio: scale } = window;
  return { middle: { x: Math.round(x + width / 2), y: Math.round(y + height / 2) }, scale, origin: watch.origin };
}

/** The desktop cancels a drop unless the page's answer to a `dragover` has reached it. */
async function whyFilesAreNotThere() {
  await nextFrame();
  if (!pointerWatch) return "another page came before the files did";
  return pointerWatch.dragOvers < 2 ? "the files were brought, but the page gets no `dragover`" : null;
}

offer({ placeInWebview, watchPointerAt, pressSeen, stopNextClick, bearings, whyFilesAreNotThere });
