// Letting a page finish what it has queued.
/* exported nextTask, nextMessage */

/** Lets what the page has put off for no time begin, as WebKit does with a change of `location`. */
async function nextTask() {
  // A timer would crawl in a hidden window.
  if (!document.hidden) await new Promise((resolve) => setTimeout(resolve));
}

/** A task of its own, in a hidden window too. */
async function nextMessage() {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
    // A channel that had to be borrowed from a frame delivers nothing.
    setTimeout(resolve, 50);
  });
  port1.close();
}

/** First its timers without a delay, and then what those have queued, such as the news of a rejection. */
async function queuedTasksHaveRun() {
  await nextTask();
  await nextMessage();
  return null;
}

offer({ queuedTasksHaveRun });
