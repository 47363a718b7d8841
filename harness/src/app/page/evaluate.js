// A test's own scripts, and their arguments.

/** @typedef {{ path: (string | number)[], query: Query[], name: string }} ElementArgument */
/** @typedef {{ values: any, elements: ElementArgument[], test_id: string }} Arguments */

/**
 * Puts each locator's element in its place.
 * @param {Arguments} input
 * @returns {Check<null>}
 */
function findArguments({ values, elements, test_id }) {
  testIdAttribute = test_id;
  awaitArrival();
  for (const { path, query, name } of elements) {
    const check = withOne(query, (element) => {
      path.slice(0, -1).reduce((holder, key) => holder[key], values)[path[path.length - 1]] = unwrapped(element);
      return { ready: null };
    });
    if ("waiting" in check) return { waiting: `${name}: ${check.waiting}` };
  }
  return { ready: null };
}

/**
 * Gives null, with nothing run, if an element is not there.
 * @param {Arguments} input
 * @param {() => unknown} code
 */
function callWith(input, code) {
  if ("waiting" in findArguments(input)) return null;
  const [callee, { values }] = [code(), input];
  if (typeof callee !== "function") throw misuse("the script is not a function", "write it like `(a, b) => a + b`");
  if (callee.length > values.length) throw misuse(`the function takes ${callee.length} arguments, and was given ${values.length}`, "give several as a tuple");
  return track(() => callee(...values));
}

offer({ evaluate: (_, code) => track(code), findArguments, callWith });
