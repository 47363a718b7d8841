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
  if (isFilter(query)) return droppedBy(query, elements);
  const all = descendantsOf(roots);
  const unread = all.filter(isForeignFrame).slice(0, 3);
  const frames = unread.map((frame) => `${describe(frame)} has another origin: start the locator at it to search there`);
  return [...missesAmong(all, roots, query), ...frames];
}

/**
 * @param {Query} query
 * @param {Element[]} elements It has kept none of them.
 */
function droppedBy(query, elements) {
  const which = elements.length === 1 ? describe(elements[0]) : `the first of ${elements.length} candidates, ${describe(elements[0])},`;
  switch (query.by) {
    case "has":
      return [`inside ${which} there is ${followAside([elements[0]], query.steps, new Finder()).explain()}`];
    case "has_not":
      return [`${which} has a match inside it`];
    case "visible":
      return [`${which} is hidden: ${whyUnseen(elements[0], "")}`];
    case "hidden":
      return [`${which} is visible`];
    case "with_description": {
      const namer = new Namer();
      const others = someOf("their descriptions are", matcherOf(query).text, elements.map((element) => namer.descriptionOf(element)));
      return others.length > 0 ? others : [`${which} has no description`];
    }
    case "state":
    case "level":
      return [`${which} has the states [${statesOf(elements[0], roleOf(elements[0])).join(", ")}]`];
    default: {
      const reading = new Reading(elements, new Sight());
      return someOf("the candidates show", matcherOf(query).text, elements.map((element) => reading.of(element)));
    }
  }
}

/**
 * @param {Element[]} all
 * @param {Roots} roots
 * @param {Query} query
 */
function missesAmong(all, roots, query) {
  const [finder, wanted] = [new Finder(), matcherOf(query)];
  switch (query.by) {
    case "test_id":
      return someOf("other test ids", wanted.text, all.map((element) => element.getAttribute(testIdAttribute) ?? ""));
    case "attribute": {
      const hidden = byAttribute(roots, query.name, wanted, collapse)[0];
      if (hidden) return [`${describe(hidden)} has that ${query.name}, but is hidden`];
      return someOf(`others have the ${query.name}`, wanted.text, all.map((element) => collapse(element.getAttribute(query.name) ?? "")));
    }
    case "role": {
      const mistake = misnamed(roots, query);
      return mistake ? [mistake.problem, mistake.fix] : roleMisses(all, canonicalRole(query.role), wanted);
    }
    case "label": {
      const hidden = finder.byLabel(roots, wanted)[0];
      if (hidden) return [`${describe(hidden)} has that label, but is hidden`];
      return someOf("other labels", wanted.text, all.flatMap((element) => (isRendered(element) ? finder.namer.labelsOf(element) : [])));
    }
    case "text": {
      /** @param {Element} element */
      const ownText = (element) => collapse(ownChildrenOf(element).map((node) => (isElement(node) ? " " : node.nodeValue)).join(""));
      const written = all.filter((element) => !element.matches("script, style, title, textarea"));
      const hidden = written.find((element) => wanted.matches(ownText(element)) && !isVisible(element));
      if (hidden) return [`${describe(hidden)} has that text, but is hidden`];
      return someOf("other texts", wanted.text, written.filter(isRendered).map(ownText));
    }
    default:
      return [];
  }
}

/**
 * @param {Element[]} all
 * @param {string} role
 * @param {Matcher | null} name
 */
function roleMisses(all, role, name) {
  const [namer, exposure] = [new Namer(), new Exposure()];
  const withRole = all.filter((element) => !["generic", "none"].includes(roleOf(element)));
  const peers = withRole.filter((element) => roleOf(element) === role);
  // What is not rendered has no name from its content, so its markup stands in.
  const nameOf = (/** @type {Element} */ element) =>
    namer.nameOf(element) || (isRendered(element) ? "" : collapse(element.textContent ?? ""));
  const names = peers.map(nameOf);
  const unreachable = peers.find((_, index) => !name || name.matches(names[index]));
  if (unreachable) return [`${describe(unreachable)} would match, but is ${exposure.obstacleTo(unreachable)}`];

  const others = name?.text && withRole.length <= FEW_ENOUGH_TO_NAME ? withRole : [];
  const namesake = others.find((element) => name?.matches(namer.nameOf(element)) && !exposure.obstacleTo(element));
  const reachable = names.filter((_, index) => !exposure.obstacleTo(peers[index]));
  const nameless = reachable.filter((each) => !each).length;
  return [
    ...(namesake ? [`that name belongs to the role ${roleOf(namesake)}`] : []),
    ...someOf(`others with the role ${role}`, name?.text ?? "", reachable),
    ...(nameless > 0 ? [`${nameless} with the role ${role} and no name`] : []),
    ...(reachable.length === 0 ? [`nothing shown has the role ${role}`] : []),
  ];
}
