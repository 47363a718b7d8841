// Whether the page's outline has the lines that a test expects.

/** How many lines of the outline a message shows. */
const LINES_QUOTED = 30;
const DEEPEST_EXPECTED = 100;

/** @typedef {{ source: string, role: string, name?: string, marks: string[], text?: string, isSecret: boolean, inside: Expected[] }} Expected */
/** @typedef {{ line: Line, depth: number, end: number }} Row `end` is the place of the first row that is not under it. */

const QUOTED = /"(?:[^"\\]|\\.)*"/.source;
const MARK = `\\[(?:[^\\]"]|${QUOTED})*\\]`;
const EXPECTED_LINE = new RegExp(`^- ([a-z-]+)(?: +(${QUOTED}))?((?: +${MARK})*)(?::(?: +(${QUOTED}|\\(a password\\)))?)?$`);

/** @param {string} source One line, with no indentation. */
function parseLine(source) {
  const [, role, name, marks, text] = EXPECTED_LINE.exec(source) ?? [];
  const malformed = misuse(`${quote(source, 200)} is not a line of an outline`, 'write it as `snapshot` does, like - button "Save" [disabled]');
  if (!role) throw malformed;
  if (!["text", "iframe"].includes(role) && !isRole(role)) throw misuse(`${quote(role, 60)} is not an ARIA role`, "");
  /** @param {string | undefined} quoted */
  const unquote = (quoted) => {
    try {
      return quoted?.startsWith('"') ? /** @type {string} */ (JSON.parse(quoted)) : undefined;
    } catch {
      throw malformed;
    }
  };
  const wantedMarks = [...marks.matchAll(new RegExp(MARK, "g"))].map(([mark]) => mark.slice(1, -1)).filter((mark) => !mark.startsWith("ref="));
  return { source, role: canonicalRole(role), name: unquote(name), marks: wantedMarks, text: unquote(text), isSecret: text === "(a password)", inside: [] };
}

/**
 * @param {string} lines
 * @returns {Expected[]}
 */
function parseOutline(lines) {
  /** @type {{ indent: number, inside: Expected[] }[]} */
  const open = [{ indent: -1, inside: [] }];
  for (const line of lines.split("\n").filter((each) => each.trim())) {
    const [indent, expected] = [line.length - line.trimStart().length, parseLine(line.trim())];
    while (open[open.length - 1].indent >= indent) open.pop();
    open[open.length - 1].inside.push(expected);
    if (open.push({ indent, inside: expected.inside }) > DEEPEST_EXPECTED) throw misuse(`the lines are nested over ${DEEPEST_EXPECTED} deep`, "");
  }
  if (open.length === 1) throw misuse("there are no lines to look for", "");
  return open[0].inside;
}

/**
 * The whole outline, with nothing cut.
 * @param {Element} root
 */
function rowsOf(root) {
  const [namer, focused] = [new Namer(), focusedElement()];
  /** @type {Row[]} */
  const rows = [];
  /** @type {(entry: Entry, depth: number) => void} */
  const add = (entry, depth) => {
    const { line, rest } = lineOf(entry, namer, focused, () => []);
    const row = { line, depth, end: 0 };
    rows.push(row);
    rest.forEach((each) => add(each, depth + 1));
    row.end = rows.length;
  };
  entriesOf([root], new Exposure(), new Sight(), true).forEach((entry) => add(entry, 0));
  return rows;
}

/**
 * @param {Expected} expected
 * @param {Line} line
 */
function fitsLine(expected, line) {
  // A line that was copied from an outline may have been cut there.
  /** @type {(wanted: string | undefined, found: string) => boolean} */
  const fits = (wanted, found) => wanted === undefined || wanted === found || (found.length > OUTLINE_TEXT && wanted === `${found.slice(0, OUTLINE_TEXT)}…`);
  const hasItsText = line.isSecret ? expected.text === undefined : !expected.isSecret && fits(expected.text, line.text);
  return expected.role === line.role && fits(expected.name, line.name) && hasItsText && expected.marks.every((mark) => line.marks.includes(mark));
}

/** @typedef {{ lacking: Expected, from: number, to: number, met: number }} Shortfall `met` lines were found before it. */

/**
 * Finds each of `all` in turn between two places.
 * @param {Expected[]} all
 * @param {Row[]} rows
 * @param {number} from
 * @param {number} to
 * @returns {Shortfall | undefined} That of the attempt which came furthest.
 */
function shortfallOf(all, rows, from, to) {
  for (const [met, expected] of all.entries()) {
    /** @type {Shortfall} */
    let closest = { lacking: expected, from, to, met };
    let end = Infinity;
    // The match that ends first leaves the most for the lines that follow.
    for (let at = from; at < Math.min(to, end); at++) {
      if (!fitsLine(expected, rows[at].line)) continue;
      const inner = shortfallOf(expected.inside, rows, at + 1, rows[at].end);
      if (!inner) end = rows[at].end;
      else if (met + 1 + inner.met > closest.met) closest = { ...inner, met: met + 1 + inner.met };
      // What is not under this row is not under one of its own either.
      if (inner) at = rows[at].end - 1;
    }
    if (end === Infinity) return closest;
    from = end;
  }
  return undefined;
}

/** @param {Search & { lines: string }} input */
function hasOutline({ lines, ...search }) {
  const expected = parseOutline(lines);
  const check = withShown(search, rowsOf);
  if ("waiting" in check) return check;
  const rows = /** @type {Row[]} */ (check.ready);
  const shortfall = shortfallOf(expected, rows, 0, rows.length);
  if (!shortfall) return { ready: null };
  const { lacking, from, to } = shortfall;
  const peers = rows.slice(from, to).filter(({ line }) => line.role === lacking.role).map(({ line }) => printLine(line));
  const like = likest(lacking.source, peers).slice(0, 1).map((line) => `the closest is: ${line}`);
  const start = Math.max(0, Math.min(from - 5, rows.length - LINES_QUOTED));
  const shown = rows.slice(start, start + LINES_QUOTED).map(({ line, depth }) => "  ".repeat(depth) + printLine(line));
  const place = from > 0 ? `after ${printLine(rows[from - 1].line)} it lacks` : "it lacks";
  const cuts = [start > 0 ? ["…"] : [], start + LINES_QUOTED < rows.length ? ["…"] : []];
  return { waiting: [`${place}: ${lacking.source}`, ...like, "the outline:", ...cuts[0], ...shown, ...cuts[1]].join("\n") };
}

offer({ hasOutline });
