// Which text a call means. `matcher/mod.rs` makes these, and judges their patterns.
/* exported Matcher, shownMatcher, soughtMatcher */

/** @typedef {"exactly" | "containing" | "pattern"} MatchKind */
/** @typedef {string | { kind: MatchKind | null, text: string, flags: string, problem: string | null }} Wanted */

const LONGEST_QUOTED = 300;
/** Texts that have less in common differ as a whole. */
const LEAST_IN_COMMON = 3;

class Matcher {
  /** @type {RegExp | undefined} Nothing, where comparing strings will do. */
  regex;

  /**
   * @param {Wanted} wanted
   * @param {MatchKind} plain What a plain string means to the caller.
   * @param {(text: string) => string} tidy What has been done to the texts that this will meet.
   */
  constructor(wanted, plain, tidy = (text) => text) {
    const { kind, text, flags, problem } = typeof wanted === "string" ? { kind: null, text: wanted, flags: "", problem: null } : wanted;
    if (problem) throw misuse(problem, "");
    this.kind = kind ?? plain;
    this.text = kind === "pattern" ? text : tidy(text);
    if (kind !== "pattern" && !flags.includes("i")) return;
    const literal = this.text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    try {
      this.regex = new RegExp({ pattern: text, exactly: `^${literal}$`, containing: literal }[this.kind], flags);
    } catch (error) {
      throw misuse(`this browser refuses the pattern ${quote(text, 200)}: ${error}`, "");
    }
  }

  /** @param {string} text */
  matches(text) {
    if (this.regex) return this.regex.test(text);
    return this.kind === "exactly" ? text === this.text : text.includes(this.text);
  }

  /** Refuses one that every text would match. */
  demanding() {
    if (!this.text && this.kind !== "exactly") throw misuse("there is no text to look for", "");
    return this;
  }

  toString() {
    return this.kind === "pattern" ? `/${this.text}/` : quote(this.text, 60);
  }

  /**
   * Quotes a text that does not match, and says where it parts from what is wanted.
   * @param {string} found
   */
  showMiss(found) {
    const { at, common } = this.#closestIn(found);
    const after = (/** @type {string} */ text, /** @type {number} */ from) => (from < text.length ? quote(text.slice(from), 30) : "the end");
    if (found.length <= LONGEST_QUOTED || (common < LEAST_IN_COMMON && (this.regex || this.kind !== "exactly"))) {
      const same = quote(this.text.slice(Math.max(0, common - 30), common), 30);
      const parting = `; after ${same} comes ${after(found, at + common)}, and not ${after(this.text, common)}`;
      return quote(found, LONGEST_QUOTED) + (common < LEAST_IN_COMMON ? "" : parting);
    }
    const linesBefore = found.slice(0, at + common).split("\n");
    const from = common - Math.min(40, common, linesBefore[linesBefore.length - 1].length);
    const [foundThere, wantedThere] = [found.slice(at + from), this.text.slice(from)].map((text) => quote(text, 80));
    return `${quote(found, 40)}, which in line ${linesBefore.length} has ${foundThere} in place of ${wantedThere}`;
  }

  /**
   * Where `found` has the longest start of the wanted text, and how long that is.
   * @param {string} found
   */
  #closestIn(found) {
    const placeOf = (/** @type {number} */ length) =>
      this.kind === "exactly" ? (found.startsWith(this.text.slice(0, length)) ? 0 : -1) : found.indexOf(this.text.slice(0, length));
    let [common, most] = [0, this.regex ? 0 : this.text.length];
    while (common < most) {
      const middle = Math.ceil((common + most) / 2);
      if (placeOf(middle) === -1) most = middle - 1;
      else common = middle;
    }
    // Not between the halves of an emoji.
    if (/[\ud800-\udbff]/.test(this.text[common - 1] ?? "")) common--;
    return { at: placeOf(common), common };
  }
}

/**
 * For what a page shows, whose white space is collapsed.
 * @param {Wanted} wanted
 * @param {MatchKind} plain
 */
function shownMatcher(wanted, plain) {
  return new Matcher(wanted, plain, collapse);
}

/**
 * The same, to find an element by. An empty text would find all, or nothing.
 * @param {Wanted} wanted
 * @param {MatchKind} plain
 */
function soughtMatcher(wanted, plain) {
  const matcher = shownMatcher(wanted, plain);
  if (!matcher.text) throw misuse("there is no text to look for", "");
  return matcher;
}
