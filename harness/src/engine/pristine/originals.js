// The browser's own functions, whatever the page has put in their place. `mod.rs` has the whole plan.
// Nothing here may call a global or a method before it has been found to be the original.
/* exported originalsOf */

/** @typedef {ReturnType<typeof originalsOf>} Originals */

/** @param {any} realm The global object. In Firefox's driver that is not the window. */
function originalsOf(realm) {
  const NATIVE = /^function (?:[gs]et )?([\w$]+|\[[\w.]+\])\(\) \{\s+\[native code\]\s+\}$/;

  /** @type {any} */
  let spare;
  // zone.js and others replace this too, so that their own functions pass for native. No native method has a prototype.
  let { toString } = () => {};
  if ("prototype" in toString) toString = spareRealm().Function?.value.prototype.toString ?? toString;

  /**
   * A bound function or a proxy shows no name, and one that was moved here shows another.
   * @param {any} value
   * @param {PropertyKey} [name]
   */
  function isNative(value, name) {
    try {
      const shown = typeof value === "function" && NATIVE.exec(toString.call(value))?.[1];
      return !!shown && (typeof name !== "string" || shown === name);
    } catch {
      return false;
    }
  }

  /** The globals of a frame that has been in the page for a moment. Only a page that has replaced something gets one. */
  function spareRealm() {
    if (spare) return spare;
    spare = { __proto__: null };
    const { document } = realm.window;
    // An image or a form with a name hides the document's member, but not its prototype's.
    const members = document.__proto__;
    const [get, apply] = [realm.Reflect?.get, realm.Reflect?.apply];
    try {
      const make = members.createElement;
      const frame = isNative(apply, "apply") ? apply(make, document, ["iframe"]) : make.call(document, "iframe");
      const root = isNative(get, "get") ? get(members, "documentElement", document) : document.documentElement;
      // Init scripts and the clock pass over a frame with this name.
      frame.name = "native-e2e spare";
      root.appendChild(frame);
      try {
        const view = frame.contentWindow;
        // Some are made on first use, which is too late once the frame has gone.
        const all = view.Object.getOwnPropertyDescriptors(view);
        spare = view.Object.setPrototypeOf(all, null);
      } finally {
        (spare.Element?.value.prototype.remove ?? frame.remove).call(frame);
      }
    } catch {
      // A sandboxed frame may not read one of its own, and must make do with what the page has.
    }
    return spare;
  }

  /**
   * A function of the language that is a member of a global, or of that one's prototype.
   * @param {string} global
   * @param {string} name
   * @param {any} [owner]
   * @param {boolean} [isMethod]
   */
  function builtIn(global, name, owner = realm[global], isMethod = false) {
    const own = owner?.[name];
    if (isNative(own, name) || typeof own === "number" || typeof own === "symbol") return own;
    const lender = spareRealm()[global]?.value;
    return (isMethod ? lender?.prototype : lender)?.[name] ?? own;
  }

  /** @type {typeof Reflect.apply} */
  const apply = builtIn("Reflect", "apply");
  /** @type {typeof Reflect.getPrototypeOf} */
  const prototypeOf = builtIn("Reflect", "getPrototypeOf");
  /** @type {typeof Reflect.setPrototypeOf} */
  const setPrototypeOf = builtIn("Reflect", "setPrototypeOf");
  /** @type {typeof Reflect.getOwnPropertyDescriptor} */
  const descriptorOf = builtIn("Reflect", "getOwnPropertyDescriptor");
  /** @type {typeof Reflect.defineProperty} */
  const define = builtIn("Reflect", "defineProperty");

  /**
   * What our own clock has replaced: a global, or a member as in `MessagePort.postMessage`.
   * @param {string} name
   * @returns {PropertyDescriptor | undefined}
   */
  const putAside = (name) => descriptorOf(realm.window, "native-e2e originals")?.value?.[name];

  /** @type {Record<string, unknown>} These are at hand without their names. A frame's promises would stop with it. */
  const samples = { __proto__: null, Array: [], Function: () => {}, Object: {}, Promise: (async () => {})(), RegExp: /./, String: "" };

  /**
   * A global function of the language.
   * @param {string} name
   */
  function globalFunction(name) {
    const own = (putAside(name) ?? descriptorOf(realm, name))?.value;
    if (isNative(own, name)) return own;
    const maker = /** @type {any} */ (samples[name])?.constructor;
    return isNative(maker, name) ? maker : (spareRealm()[name]?.value ?? own);
  }

  return { isNative, spareRealm, putAside, builtIn, globalFunction, apply, prototypeOf, setPrototypeOf, descriptorOf, define };
}
