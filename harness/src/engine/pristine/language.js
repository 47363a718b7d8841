// The language's globals and methods, as they were before the page's scripts ran.
/* exported languageOf */

/** @typedef {{ language: string[], viewed: string[], direct: string[], methods: Record<string, string[]> }} Names `names.json`. */
/** @typedef {ReturnType<typeof languageOf>} Language */

/**
 * @param {any} realm
 * @param {Originals} originals
 * @param {Names} names
 */
function languageOf(realm, originals, { language, methods }) {
  const { isNative, spareRealm, builtIn, globalFunction, apply, prototypeOf, setPrototypeOf, descriptorOf, define } = originals;
  const Proxy = globalFunction("Proxy");
  const bind = builtIn("Function", "bind", prototypeOf(() => {}), true);
  /** @type {(object: object) => PropertyKey[]} */
  const keysOf = builtIn("Reflect", "ownKeys");
  /** @type {(value: unknown) => value is unknown[]} */
  const isArray = builtIn("Array", "isArray");
  const plain = /** @type {object} */ (prototypeOf({}));

  /** @type {(owner: object, key: PropertyKey, value: unknown) => boolean} */
  const put = (owner, key, value) => define(owner, key, /** @type {{}} */ ({ __proto__: null, value, configurable: true, writable: true }));

  /** @type {any} For each method's name, the key under which its original is kept. */
  const keys = { __proto__: null };
  /** @type {any} The reverse. */
  const namesByKey = { __proto__: null };
  const keyFor = builtIn("Symbol", "for");
  // Firefox's driver gives us a language of our own, and the page's objects could not know our keys.
  const isShared = descriptorOf(realm, "window") !== undefined && (keyFor("native-e2e at") in plain || builtIn("Reflect", "isExtensible")(plain));
  let hasBorrowed = false;
  for (const kind of /** @type {string[]} */ (keysOf(methods))) {
    const owner = globalFunction(kind).prototype;
    for (const name of methods[kind]) {
      const key = (keys[name] = isShared ? keyFor(`native-e2e ${name}`) : name);
      namesByKey[key] = name;
      // An earlier script of ours has put them there, and may have come ahead of the page.
      if (!isShared || descriptorOf(owner, key)) continue;
      put(owner, key, builtIn(kind, name, owner, true));
      hasBorrowed ||= owner[key] !== owner[name];
      // Anything else with a method of that name has its own called.
      put(plain, key, /** @this {any} */ function (/** @type {unknown[]} */ ...values) { return this[name](...values); });
    }
  }
  // A borrowed function makes its own frame's arrays.
  const lend = () => {
    const lent = spareRealm().Array?.value.prototype;
    if (lent && isShared) for (const name of methods.Array) put(lent, keys[name], lent[name]);
  };
  /** @type {(global: string, name: string) => any} */
  const original = (global, name) => {
    const found = builtIn(global, name);
    if (typeof found === "function" && prototypeOf(found) !== prototypeOf(lend)) lend();
    return found;
  };
  if (hasBorrowed) lend();

  /**
   * Has `find` supply each member of `object` when that is first asked for.
   * @template {object} T
   * @param {T} object
   * @param {(name: any) => unknown} find
   */
  function lazily(object, find) {
    /** @type {(target: object, key: PropertyKey) => unknown} */
    const get = (_, key) => {
      const member = find(namesByKey[key] ?? key);
      put(object, key, member);
      return member;
    };
    setPrototypeOf(object, new Proxy({}, { __proto__: null, get }));
    return object;
  }

  /**
   * A collection whose methods are its own, since its constructor calls `add` or `set` by name.
   * @param {string} name
   */
  function collection(name) {
    const base = globalFunction(name);
    const own = class extends base {};
    for (const key of keysOf(base.prototype)) {
      if (key !== "constructor") define(own.prototype, key, /** @type {{}} */ (descriptorOf(base.prototype, key)));
    }
    const isMap = name === "Map" || name === "WeakMap";
    const needed = [...(name === "WeakRef" ? ["deref"] : ["has", "delete", ...(isMap ? ["get", "set"] : ["add"])])];
    for (const key of name === "Map" || name === "Set" ? [...needed, "clear", "forEach", "entries", "values"] : needed) {
      put(own.prototype, key, builtIn(name, key, base.prototype, true));
    }
    if (name !== "Map") return own;
    put(own.prototype, "keys", builtIn(name, "keys", base.prototype, true));
    put(own, "groupBy", (/** @type {unknown[]} */ ...values) => new /** @type {any} */ (own)(apply(original(name, "groupBy"), base, values)));
    return own;
  }

  /**
   * The same, without the `toJSON` that some libraries give to all arrays or objects.
   * @param {any} value
   * @returns {unknown}
   */
  function bare(value) {
    if (typeof value !== "object" || value === null) return value;
    const { toJSON } = value;
    if (toJSON && toJSON !== /** @type {any} */ (isArray(value) ? [] : {}).toJSON) return value;
    /** @type {any} */
    const copy = isArray(value) ? [] : {};
    setPrototypeOf(copy, null);
    for (const key of original("Object", "keys")(value)) copy[key] = bare(value[key]);
    return copy;
  }

  /** @type {any} */
  const globals = { __proto__: null };
  for (const name of language) {
    if (/^(Weak)?(Map|Set)$|^WeakRef$/.exec(name)) {
      globals[name] = collection(name);
      continue;
    }
    const base = /^(JSON|Math|Reflect)$/.exec(name) ? undefined : globalFunction(name);
    // A bound function can be called and constructed as its target can, and has none of its members.
    globals[name] = lazily(base ? apply(bind, base, [undefined]) : {}, (key) => {
      if (typeof key === "symbol" || key === "prototype") return isNative(base?.[key]) ? apply(bind, base[key], [base]) : base?.[key];
      const member = base && isNative(base[key], key) ? base[key] : original(name, key);
      return typeof member === "function" ? apply(bind, member, [base]) : member;
    });
  }
  const { stringify } = globals.JSON;
  put(globals.JSON, "stringify", (/** @type {unknown} */ value, /** @type {unknown[]} */ ...rest) =>
    stringify("toJSON" in [] ? bare(value) : value, ...rest),
  );
  // What is there now. The scripts that use these run ahead of the page wherever they can.
  const platform = lazily({}, (name) => originals.putAside(name)?.value ?? realm.window[name]);
  return { globals, keys, platform, originals, namesByKey, lazily, keysOf, isArray };
}
