// Reloading. Each document has its own copy of these scripts, which is how the old one is known.

let isBeingReloaded = false;

function reload() {
  isBeingReloaded = true;
  location.reload();
  return null;
}

/**
 * @param {{ ready: string | null }} input
 * @returns {Check<string | null>} what WebKit shows in place of a page that it could not load
 */
function reloaded(input) {
  if (isBeingReloaded) return { waiting: "the old page is still there" };
  const { waiting, error_page } = state(input);
  return waiting && !error_page ? { waiting } : { ready: error_page };
}

offer({ reload, reloaded });
