// Letting a page finish what it has queued.

/** First its timers without a delay, and then what those have queued, such as the news of a rejection. */
async function queuedTasksHaveRun() {
  // A timer would crawl in a hidden window.
  if (!document.hidden) await new Promise((resolve) => setTimeout(resolve));
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
  return null;
}

offer({ queuedTasksHaveRun });
