// Lets a page finish what one timer has begun before the clock fires the next.
/* exported taskWaiter */

const TASK = "native-e2e task";

/** A page that never stops posting must not keep an advance from ending. */
const MOST_ROUND_TRIPS = 8;

/**
 * React draws in one task and runs its effects in the next, and those may set the timer that is due next. It gets its
 * tasks from a `MessageChannel`. In WebKit a message on one goes through another process, so we wait for one of our
 * own only if the page has posted any.
 */
function taskWaiter() {
  const [{ postMessage }, postToWindow] = [window.MessagePort.prototype, window.postMessage.bind(window)];
  let [owed, made, next, postToPort] = [0, 0, () => {}, () => {}];

  function goOn() {
    if (owed === 0 || made++ === MOST_ROUND_TRIPS) return next();
    owed--;
    postToPort();
  }
  /** @param {MessageEvent} event */
  function hear(event) {
    if (event.data !== TASK) return;
    event.stopImmediatePropagation();
    goOn();
  }
  return {
    /** Once for each document, ahead of its own listeners. */
    connect() {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = goOn;
      postToPort = () => Reflect.apply(postMessage, port2, [null]);
      addEventListener("message", hear, true);
    },
    /** Two, because messages on different channels may overtake each other. */
    notePost: () => void (owed = 2),
    /** @param {() => void} then It gets a task of its own. */
    afterAll(then) {
      [made, next] = [0, then];
      // `document.open` removes listeners.
      addEventListener("message", hear, true);
      postToWindow(TASK, "*");
    },
  };
}
