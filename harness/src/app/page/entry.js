// The one handle through which Rust calls what the other files offer.

/**
 * @param {string} name
 * @param {string} input
 * @param {() => unknown} code
 */
async function call(name, input, code) {
  while (inputUnderWay) await inputUnderWay;
  let answer;
  try {
    answer = { value: await functions[name](JSON.parse(input), code) };
  } catch (error) {
    answer = error instanceof Refusal ? error.answer : { threw: String(error) };
  }
  const secrets = newSecrets();
  if (secrets.length > 0) answer = { with_secrets: [secrets, answer] };
  // Half of a surrogate pair is a valid JavaScript string, and not a valid Rust one.
  return JSON.stringify(answer, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
}

// No page has a global or an element's id with a space in it, and one may have its own `Symbol`.
Reflect.defineProperty(window, "native-e2e call", { value: call, configurable: true });
