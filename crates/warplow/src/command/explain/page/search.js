// Finds names in the function that is shown, and then functions and the values of the others.

const MOST_SUGGESTIONS = 40;

/** Each has a `name`, a `note`, and the `target` in the function numbered `unit`. */
function* localCandidates(unit) {
  const candidate = (name, note, target) => ({ name, note, target, unit: unit.index });
  for (const id of unit.excerpts) {
    const { firstLine, lines } = load(`excerpt-${id}`);
    for (const [index, pieces] of lines.entries()) {
      const text = pieces.map((piece) => (Array.isArray(piece) ? piece[2] : piece)).join("");
      const note = `line ${firstLine + index}: ${shorten(text.replace(/^\s*(%\S+ = )?/, ""), 48)}`;
      for (const [role, symbol, name] of pieces.filter(Array.isArray)) {
        if (role === "def") yield candidate(name, note, { symbol, name });
      }
    }
  }
  for (const [value, { name, op, symbol }] of unit.values.entries()) {
    if (name && (symbol === undefined || /#\d+$/.test(name)))
      yield candidate(name, `${op}, after the passes`, { value });
  }
  for (const root of unit.blockOf.keys()) {
    for (const id of unit.whole(root)) yield candidate(`t${id}`, `${unit.nodes[root].op} node`, { nodes: [id] });
  }
  // A register may hold one value after another.
  const seen = new Set();
  for (const [index, { mentions = NONE }] of unit.code.entries()) {
    for (const [, id, register] of mentions.filter((mention) => mention[2])) {
      if (seen.has(`${register} ${id}`)) continue;
      seen.add(`${register} ${id}`);
      yield candidate(register, `holds ${unit.valueName(id) ?? `t${id}`} at line ${index + 1} of the code`, {
        nodes: [id],
      });
    }
  }
  for (const [index, { text, roots }] of unit.code.entries()) {
    if (roots) yield candidate(text.trim(), `line ${index + 1} of the code`, { nodes: unit.whole(roots[0]) });
  }
}

function* otherCandidates(current) {
  for (const [unit, { name }] of MODULE.functions.entries())
    yield { name: `@${name}`, note: "function", unit, target: {} };
  for (const [unit, { name: home }] of MODULE.functions.entries()) {
    if (unit === current) continue;
    for (const [value, { name }] of load(`function-${unit}`).values.entries()) {
      if (name) yield { name, note: `in @${shorten(home, 40)}`, unit, target: { value } };
    }
  }
}

/** Whole names come first, then those that start with the query, then those that hold it. */
function search(unit, query) {
  const bare = (name) => name.replace(/^[%@]"?|"$/g, "").toLowerCase();
  const [wanted, ranks] = [bare(query), [[], [], [], []]];
  unit.candidates ??= [...localCandidates(unit)];
  for (const candidates of [unit.candidates, otherCandidates(unit.index)]) {
    for (const candidate of candidates) {
      if (/^[%@]/.test(query) && candidate.name[0] !== query[0]) continue;
      const name = (candidate.bare ??= bare(candidate.name));
      const isExact = candidate.name === query && candidate.unit === unit.index;
      const rank = isExact ? 0 : name === wanted ? 1 : name.startsWith(wanted) ? 2 : name.includes(wanted) ? 3 : null;
      if (ranks[rank]?.length < MOST_SUGGESTIONS) ranks[rank].push(candidate);
    }
  }
  return ranks.flat().slice(0, MOST_SUGGESTIONS);
}

function enableSearch() {
  const [input, list] = [$("#search input"), $("#suggestions")];
  let [found, position] = [[], 0];
  const open = (isOpen) => {
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
  };
  const take = ({ unit, target }) => {
    open(false);
    showFunction(unit);
    choose(target);
  };
  const draw = () => {
    const option = (candidate, index) => {
      const attributes = { role: "option", "aria-selected": index === position, onpointerdown: () => take(candidate) };
      return html("div", attributes, html("span", {}, shorten(candidate.name, 200)), faint(candidate.note));
    };
    refill(list, found.length ? found.map(option) : html("p", { class: "message" }, "Nothing has such a name."));
    open(input.value.trim() !== "");
    list.children[position].scrollIntoView({ block: "nearest" });
  };
  input.oninput = () => {
    [found, position] = [input.value.trim() ? search(shown, input.value.trim()) : [], 0];
    draw();
  };
  input.onfocus = () => input.select();
  input.onblur = () => open(false);
  input.onkeydown = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && list.hidden) input.oninput();
    if (event.key === "Enter" && found.length) take(found[position]);
    if (by && found.length) {
      event.preventDefault();
      position = (position + by + found.length) % found.length;
      draw();
    }
  };
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.focus();
    }
  });
}
