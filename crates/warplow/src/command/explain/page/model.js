// A compiled function, and what a choice in it stands for.
//
// Three kinds of thing have names. A *symbol* is a name in the source, known by the position of its definition. A
// *value* is an argument or instruction of the IR after the passes: it has the `symbol` that it comes from, and the
// nodes of its `parts`. A *node* has the value that is its `owner` and, if it is the root of a match, a `rule` with the
// nodes that it has `folded` and those that are its `inputs`. A line of code has the `roots` that it comes from, and
// `mentions`, each a role, a node and a register. Empty members are left out of the JSON.

/** From the most telling to the least. */
const ROLES = ["def", "fold", "made", "use", "copy"];
const NONE = Object.freeze([]);

const parsed = new Map();

function load(id) {
  if (!parsed.has(id)) parsed.set(id, JSON.parse(document.getElementById(id).textContent));
  return parsed.get(id);
}

function append(map, key, item) {
  if (map.has(key)) map.get(key).push(item);
  else map.set(key, [item]);
}

class Unit {
  constructor(index) {
    Object.assign(this, load(`function-${index}`), { index });
    // By node.
    this.blockOf = new Map();
    this.results = new Map();
    this.foldedInto = new Map();
    this.valuesOf = new Map();
    this.linesOf = new Map();
    for (const block of this.blocks) for (const id of block.nodes) this.blockOf.set(id, block);
    this.nodes.forEach((node, id) => {
      if (node && node.type !== "void") append(this.results, node.producer ?? id, id);
      for (const folded of node?.folded ?? NONE) append(this.foldedInto, folded, id);
    });
    this.values.forEach((value, index) => this.partsOf(index).forEach((id) => append(this.valuesOf, id, index)));
    this.code.forEach((line, index) => line.roots?.forEach((root) => append(this.linesOf, root, index)));
  }

  isConstant(id) {
    return ["const", "undef"].includes(this.nodes[id]?.op);
  }

  /** Those that are nodes of the picture. */
  partsOf(value) {
    return (this.values[value].parts ?? NONE).filter((id) => this.nodes[id] && !this.isConstant(id));
  }

  producer(id) {
    return this.nodes[id].producer ?? id;
  }

  /** A node with its further results. */
  whole(id) {
    return this.results.get(id) ?? [id];
  }

  /** With the values that a terminator passes on. */
  operandsOf(id) {
    const block = this.blockOf.get(id);
    const passed = block.nodes.at(-1) === id ? block.edges.flatMap((edge) => edge.copies.map((copy) => copy[1])) : NONE;
    return [...(this.nodes[id].operands ?? NONE), ...passed];
  }

  nodeName(id) {
    return this.isConstant(id) ? this.nodes[id].detail : `t${id}`;
  }

  /** Such as `t4:i32`, or `t4…t7:i32` for several results. */
  resultsName(id) {
    const [results, { type }] = [this.whole(id), this.nodes[id]];
    if (type === "void") return `t${id}`;
    const types = [...new Set(results.map((result) => this.nodes[result].type))].join(",");
    return `${results.length > 1 ? `t${id}…t${results.at(-1)}` : `t${id}`}:${types}`;
  }

  /** The name of the first value that is `count` nodes from this one, or else of the first that has it as a part. */
  valueName(id, count = 1) {
    const values = (this.valuesOf.get(id) ?? NONE).map((value) => this.values[value]);
    const whole = values.find((value) => value.parts.length === count);
    return whole?.name ?? (values[0] && `${values[0].name}[${values[0].parts.indexOf(id)}]`);
  }

  blockName(block) {
    return `bb${block.label}${block.sourceLabel ? ` ${shorten(block.sourceLabel, 40)}` : ""}`;
  }
}

/**
 * What a target stands for: the `symbols`, `values` and `nodes` whose definitions and uses are lit, and the `owners`
 * and `roots` whose other products are. A target has a `symbol` and its `name`, a `value`, some `nodes`, or a `line`
 * of the source.
 */
class Choice {
  constructor(unit, target = {}) {
    const where = (test) => unit.values.flatMap((value, index) => (test(value) ? [index] : NONE));
    let [values, owners, nodes] = [NONE, NONE, target.nodes];
    if (target.symbol !== undefined) {
      owners = where((value) => value.symbol === target.symbol);
      values = owners.filter((value) => !unit.values[value].isStep);
    } else if (target.line) {
      owners = where((value) => String(value.source) === String(target.line));
    } else if (target.value !== undefined) {
      owners = [target.value];
      values = owners.filter((value) => unit.values[value].name);
    } else if (nodes) {
      // An aggregate that merely holds them is chosen only for want of a closer value.
      const holders = [...new Set(nodes.flatMap((id) => unit.valuesOf.get(id) ?? NONE))];
      const exact = holders.filter((value) => unit.partsOf(value).every((id) => nodes.includes(id)));
      values = exact.length ? exact : holders;
    }
    nodes ??= values.flatMap((value) => unit.partsOf(value));
    this.target = target;
    this.values = new Set(values);
    this.nodes = new Set(nodes);
    this.owners = new Set(owners);
    this.symbols = new Set([target.symbol, ...values.map((value) => unit.values[value].symbol)]);
    this.symbols.delete(undefined);
    this.roots = new Set(nodes.map((id) => unit.producer(id)));
    for (const id of unit.blockOf.keys()) if (this.owners.has(unit.nodes[id].owner)) this.roots.add(id);
    /** The instructions that the chosen things were made for. */
    this.causes = new Set([...owners, ...(target.nodes ?? NONE).map((id) => unit.nodes[id].owner)]);
    this.causes.delete(undefined);
    this.sourceLines = new Set(
      [target.line, ...[...this.causes].map((value) => unit.values[value].source)].map(String),
    );
  }

  hasAny(ids) {
    return ids?.some((id) => this.nodes.has(id)) ?? false;
  }
}

/** The first of the roles whose condition holds. */
const firstRole = (conditions) => ROLES.find((role) => conditions[role]);
