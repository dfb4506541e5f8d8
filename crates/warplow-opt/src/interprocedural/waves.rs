//! Orders functions so that each comes after those that it names, except in a cycle.

use cranelift_entity::{EntityRef, SecondaryMap};
use std::ops::Range;
use warplow_ir::{Body, GlobalId, Module, Op, Value};

/// The places of the bodies, each with the number of its wave. No function needs another of its own wave.
pub(super) fn callees_first(
    module: &Module,
    bodies: &[(GlobalId, Body)],
    places: &SecondaryMap<GlobalId, Option<usize>>,
) -> Vec<(u32, usize)> {
    // A load from a table may fold to a function. So the nodes are the bodies, and then the module's constants.
    let node_of = |op| {
        let Op::Global(id) = op else { return None };
        let table = || module.globals[id].as_variable().filter(|variable| variable.constant)?.initializer;
        places[id].or_else(|| Some(bodies.len() + table()?.index()))
    };
    let list_edges = |node: usize, edges: &mut Vec<usize>| -> Range<usize> {
        let start = edges.len();
        match node.checked_sub(bodies.len()).map(Value::new) {
            None => edges.extend(bodies[node].1.values.insts.values().filter_map(|inst| node_of(inst.op))),
            Some(constant) => {
                edges.extend(node_of(module.constants[constant].op));
                edges.extend(module.constants.operands(constant).iter().map(|part| bodies.len() + part.index()));
            }
        }
        start..edges.len()
    };
    // A node is in wave 0 while it is on the path.
    let (mut waves, mut path, mut edges) =
        (vec![None; bodies.len() + module.constants.insts.len()], Vec::new(), Vec::new());
    for root in 0..bodies.len() {
        let mut next = Some(root);
        loop {
            if let Some(node) = next.filter(|&node| waves[node].is_none()) {
                waves[node] = Some(0);
                let own = list_edges(node, &mut edges);
                path.push((node, own.start, own));
            }
            let Some((node, first, unseen)) = path.last_mut() else { break };
            next = unseen.next().map(|edge| edges[edge]);
            if next.is_none() {
                waves[*node] = Some(1 + edges.drain(*first..).filter_map(|named| waves[named]).max().unwrap_or(0));
                path.pop();
            }
        }
    }
    let mut order: Vec<_> = waves.into_iter().flatten().zip(0..bodies.len()).collect();
    order.sort_unstable();
    order
}
