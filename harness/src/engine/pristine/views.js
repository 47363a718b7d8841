// Views of the DOM that show only what the browser itself has defined: no field that a form is
// named for, no method that the page has replaced, and no global that it has declared.
/* exported viewsOf */

/**
 * What the objects with one prototype have in common.
 * @typedef {object} Kind
 * @property {string} tag The name of their interface. Empty for an object that is not the browser's.
 * @property {any} readers For each member that has been asked for, the function that reads it.
 */

/**
 * The platform's globals, as views.
 * @param {any} realm
 * @param {Language} language
 * @param {Names} names
 */
function viewsOf(realm, { globals, keys, originals, namesByKey, lazily, keysOf, isArray }, names) {
  const { isNative, spareRealm, apply, prototypeOf, descriptorOf } = originals;
  const { Proxy, Symbol, WeakMap } = globals;
  const { construct, set } = globals.Reflect;
  const [page, REAL, TAG] = [realm.window, Symbol("real"), Symbol.toStringTag];
  const [kinds, views, callbacks] = [new WeakMap(), new WeakMap(), new WeakMap()];

  /** These become arrays. */
  const LISTS = /^(NodeList|HTML\w*Collection|DOMRectList|NamedNodeMap)$/;
  /** These come anew each time. */
  const FLEETING = /^(DOMRect|CSS\w*(Declaration|Properties))$/;

  /**
   * @param {object} object
   * @returns {Kind}
   */
  function kindOf(object) {
    // A window of another origin shows no prototype.
    const prototype = prototypeOf(object);
    if (!prototype) return { tag: "Window", readers: { __proto__: null } };
    let kind = kinds.get(prototype);
    if (!kind) {
      let tag;
      for (let /** @type {object | null} */ each = prototype; each && !tag; each = prototypeOf(each)) tag = descriptorOf(each, TAG)?.value;
      const isOurs = typeof tag === "string" && !/^(Promise|ArrayBuffer|.* Iterator)$/.exec(tag);
      kind = { tag: isOurs ? tag : "", isList: LISTS.exec(tag), isFleeting: FLEETING.exec(tag), readers: { __proto__: null } };
      kinds.set(prototype, kind);
    }
    return kind;
  }

  /**
   * @param {any} value
   * @returns {any}
   */
  function viewOf(value) {
    if (typeof value !== "object" || value === null) return value;
    let view = views.get(value);
    if (view) return view;
    /** @type {any} */
    const kind = kindOf(value);
    if (kind.isList || isArray(value)) {
      const list = [];
      for (let at = 0, length = kind.isList ? read(value, kind, "length") : value.length; at < length; at++) list[at] = viewOf(value[at]);
      return list;
    }
    if (!kind.tag) return value;
    // A frame's window stays the same object from one document to the next.
    view = new Proxy({ real: value, kind: kind.tag === "Window" && value !== page ? null : kind }, handler);
    if (!kind.isFleeting) views.set(value, view);
    return view;
  }

  /** @param {any} value */
  function unwrap(value) {
    return (typeof value === "object" && value !== null && prototypeOf(value) && value[REAL]) || value;
  }

  /**
   * An argument, as the browser needs it.
   * @param {any} value
   */
  function realOf(value) {
    if (typeof value === "function") {
      if (!callbacks.has(value)) callbacks.set(value, (/** @type {unknown[]} */ ...values) => apply(value, undefined, viewOf(values)));
      return callbacks.get(value);
    }
    const real = unwrap(value);
    if (real !== value || typeof value !== "object" || value === null || kindOf(value).tag) return real;
    /** @type {any} */
    const copy = isArray(value) ? [] : { __proto__: null };
    for (const key of keysOf(value)) copy[key] = unwrap(value[key]);
    return copy;
  }

  /** @param {unknown[]} values */
  function realsOf(values) {
    for (let at = 0; at < values.length; at++) values[at] = realOf(values[at]);
    return values;
  }

  /**
   * @param {PropertyDescriptor} descriptor
   * @param {string} name
   */
  function isOriginal({ get, value, writable }, name) {
    return isNative(get ?? value, name) || (writable === false && typeof value === "number");
  }

  /**
   * Our scripts ask any node for some members that only a few have, so those are not taken for deleted.
   * @param {string} name
   * @param {string} tag
   */
  function mayBeLacking(name, tag) {
    if (/^(labels|type|value)$/.exec(name)) return !/^HTML(Input|TextArea|Select)Element$/.exec(tag);
    if (/^(isContentEditable|draggable|offset(Width|Height)|focus|blur)$/.exec(name)) return !/^HTML/.exec(tag);
    if (name === "nodeType") return tag === "Window";
    return !!/^(host|placeholder|maxLength|form|animationName|currentCSSZoom|then|toJSON)$/.exec(name);
  }

  /**
   * @param {object} object
   * @param {string} name
   * @returns {PropertyDescriptor | undefined}
   */
  function originalOf(object, name) {
    const replaced = originals.putAside(object === page ? name : `${kindOf(object).tag}.${name}`);
    if (replaced) return replaced;
    const tags = [];
    let own;
    for (let /** @type {object | null} */ each = object; each; each = prototypeOf(each)) {
      const [descriptor, tag] = [descriptorOf(each, name), descriptorOf(each, TAG)?.value];
      if (descriptor && isOriginal(descriptor, name)) return descriptor;
      if (tag) tags[tags.length] = tag;
      // What an element or its class has added hides the original, which is further up.
      if (descriptor && (tag || kindOf(object).tag === "Window")) own ??= descriptor;
      if (descriptor && tag) break;
    }
    if (!own && mayBeLacking(name, tags[0])) return undefined;
    const spare = spareRealm();
    if (tags[0] === "Window" && spare[name]) return spare[name];
    for (const tag of tags) {
      const lent = spare[tag]?.value?.prototype && descriptorOf(spare[tag].value.prototype, name);
      if (lent) return lent;
    }
    return own;
  }

  /**
   * A constructor, or a namespace such as `CSS`.
   * @param {any} real
   * @param {string} name
   */
  function viewOfGlobal(real, name) {
    const view = function (/** @type {unknown[]} */ ...values) {
      return viewOf(construct(real, realsOf(values)));
    };
    view.prototype = real?.prototype;
    return lazily(view, (key) => {
      const member = originals.builtIn(name, key, real);
      return typeof member === "function" ? (/** @type {unknown[]} */ ...values) => viewOf(apply(member, real, realsOf(values))) : member;
    });
  }

  /**
   * @param {any} object
   * @param {string} tag
   * @param {string} name
   * @returns {(object: any) => unknown}
   */
  function readerOf(object, tag, name) {
    if (tag === "Window" && /^\d+$/.exec(name)) return (view) => viewOf(view[name]);
    if (/^CSS\w*(Declaration|Properties)$/.exec(tag) && !/Property/.exec(name)) {
      const { value: getPropertyValue } = originalOf(object, "getPropertyValue") ?? {};
      const property = /** @type {any} */ (name)[keys.replace](/[A-Z]|^webkit/g, "-$&")[keys.toLowerCase]();
      return (style) => apply(getPropertyValue, style, [property]);
    }
    const { get, value } = name === "CSS" ? { get: undefined, value: object.CSS } : (originalOf(object, name) ?? {});
    if (get) return (real) => viewOf(apply(get, real, []));
    if (tag === "Window" && /^[A-Z]/.exec(name)) {
      const view = viewOfGlobal(value, name);
      return () => view;
    }
    if (typeof value !== "function") return () => value;
    /** @type {(this: unknown, ...values: unknown[]) => unknown} */
    const method = function (...values) {
      return viewOf(apply(value, /** @type {any} */ (this)?.[REAL] ?? page, realsOf(values)));
    };
    return () => method;
  }

  /**
   * @param {object} object
   * @param {Kind} kind
   * @param {PropertyKey} key
   */
  function read(object, { tag, readers }, key) {
    let reader = readers[key];
    if (!reader) {
      const name = namesByKey[key] ?? key;
      const isOpen = typeof name === "string" && prototypeOf(object);
      reader = readers[key] = isOpen ? readerOf(object, tag, name) : () => undefined;
    }
    return reader(object);
  }

  /** @type {ProxyHandler<{ real: any, kind: Kind | null }>} */
  const handler = {
    get: ({ real, kind }, key) => (key === REAL ? real : read(real, kind ?? kindOf(real), key)),
    has: ({ real }, key) => typeof key === "string" && originalOf(real, key) !== undefined,
    set({ real }, key, value) {
      const setter = originalOf(real, /** @type {string} */ (key))?.set;
      return setter ? (apply(setter, real, [realOf(value)]), true) : set(real, key, unwrap(value));
    },
  };
  originals.setPrototypeOf(handler, null);

  const window = viewOf(page);
  /** @type {any} */
  const viewed = { __proto__: null };
  for (const name of names.viewed) viewed[name] = name === "window" ? window : window[name];
  // A computed style is live, and making its view is most of what reading a page costs.
  const [styles, { getComputedStyle }] = [new WeakMap(), window];
  viewed.getComputedStyle = (/** @type {object} */ element, /** @type {string} */ pseudo) => {
    if (pseudo) return getComputedStyle(element, pseudo);
    return styles.get(element) ?? styles.set(element, getComputedStyle(element)).get(element);
  };
  // `Reflect` looks past a view, and is how our scripts reach what the page has defined.
  viewed.Reflect = lazily({}, (key) => (/** @type {unknown} */ target, /** @type {unknown[]} */ ...rest) => globals.Reflect[key](unwrap(target), ...rest));
  viewed.unwrapped = unwrap;
  return viewed;
}
