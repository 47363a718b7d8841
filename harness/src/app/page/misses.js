// What a page has, where a locator finds nothing.
/* exported nearMisses, likest, someOf */

/** Past this many elements with a role, naming them all for a hint would slow each look down. */
const FEW_ENOUGH_TO_NAME = 2000;

/**
 * The different texts among `candidates`, those most like `wanted` first.
 * @param {string} wanted
 * @param {string[]} candidates
 */
function likest(wanted, candidates) {
  /** @param {string} text */
  const pairsOf = (text) => {
    const padded = ` ${text.slice(0, 80).toLowerCase()} `;
    return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
  };
  const ours = pairsOf(wanted);
  const scored = [...new Set(candidates)].filter(Boolean).map((text) => {
    const theirs = [...pairsOf(text)];
    return { text, score: theirs.filter((pair) => ours.has(pair)).length / (ours.size + theirs.length) };
  });
  return scored.sort((a, b) => b.score - a.score).map(({ text }) => text);
}

/**
 * A short list for a message, or nothing if there is nothing to list.
 * @param {string} heading
 * @param {string} wanted
 * @param {string[]} candidates
 */
function someOf(heading, wanted, candidates) {
  const texts = likest(wanted, candidates);
  const more = texts.length > 5 ? ` and ${texts.length - 5} more` : "";
  return texts.length > 0 ? [`${heading}: ${texts.slice(0, 5).map((text) => quote(text, 60)).join(", ")}${more}`] : [];
}

/**
 * @param {Roots} roots
 * @param {Query} query
 * @returns {string[]}
 */
function nearMisses(roots, query) {
  const elements = roots.filter(isElement);
  if (query.by === "nth" || query.by === "last") return [`${elements.length} to choose from, counted from 0`];
  if (query.by === "with_text") {
    const reading = new Reading(elements, new Sight());
    return someOf("the candidates show", query.text, elements.map((element) => reading.of(element)));
  }
  const all = descendantsOf(roots);
  const unread = all.filter(isForeignFrame).slice(0, 3);
  const frames = unread.map((frame) => `${describe(frame)} has another origin: start the locator at it to search there`);
  return [...missesAmong(all, roots, query), ...frames];
}

/**
 * @param {Element[]} all
 * @param {Roots} roots
 * @param {Query} query
 */
function missesAmong(all, roots, query) {
  const namer = new Namer();
  switch (query.by) {
    case "test_id":
      return someOf("other test ids", query.id, all.map((element) => element.getAttribute("data-testid") ?? ""));
    case "role": {
      const mistake = misnamed(roots, query);
      return mistake ? [mistake.problem, mistake.fix] : roleMisses(all, canonicalRole(query.role), collapse(query.name));
    }
    case "label": {
      const hidden = byLabel(roots, query.text)[0];
      if (hidden) return [`${describe(hidden)} has that label, but is hidden`];
      return someOf("other labels", query.text, all.flatMap((element) => (isRendered(element) ? namer.labelsOf(element) : [])));
    }
    case "text": {
      /** @param {Element} element */
      const ownText = (element) => collapse(ownChildrenOf(element).map((node) => (isElement(node) ? " " : node.nodeValue)).join(""));
      const written = all.filter((element) => !element.matches("script, style, title, textarea"));
      const hidden = written.find((element) => ownText(element).includes(collapse(query.text)) && !isVisible(element));
      if (hidden) return [`${describe(hidden)} has that text, but is hidden`];
      return someOf("other texts", query.text, written.filter(isRendered).map(ownText));
    }
    default:
      return [];
  }
}

/**
 * @param {Element[]} all
 * @param {string} role
 * @param {string} name
 */
function roleMisses(all, role, name) {
  const [namer, exposure] = [new Namer(), new Exposure()];
  const withRole = all.filter((element) => !["generic", "none"].includes(roleOf(element)));
  const peers = withRole.filter((element) => roleOf(element) === role);
  // What is not rendered has no name from its content, so its markup stands in.
  const nameOf = (/** @type {Element} */ element) =>
    namer.nameOf(element) || (isRendered(element) ? "" : collapse(element.textContent ?? ""));
  const names = peers.map(nameOf);
  const unreachable = peers.find((_, index) => !name || names[index] === name);
  if (unreachable) return [`${describe(unreachable)} would match, but is ${exposure.obstacleTo(unreachable)}`];

  const others = name && withRole.length <= FEW_ENOUGH_TO_NAME ? withRole : [];
  const namesake = others.find((element) => namer.nameOf(element) === name && !exposure.obstacleTo(element));
  const reachable = names.filter((_, index) => !exposure.obstacleTo(peers[index]));
  const nameless = reachable.filter((each) => !each).length;
  return [
    ...(namesake ? [`that name belongs to the role ${roleOf(namesake)}`] : []),
    ...someOf(`others with the role ${role}`, name, reachable),
    ...(nameless > 0 ? [`${nameless} with the role ${role} and no name`] : []),
    ...(reachable.length === 0 ? [`nothing shown has the role ${role}`] : []),
  ];
}
