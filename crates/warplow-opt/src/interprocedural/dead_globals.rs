//! Drops the functions and variables that neither the module nor anything outside it can reach.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use warplow_ir::{Convention, Global, GlobalId, GlobalKind, Linkage, Op, Unit, Values};

/// The host finds kernels, annotated variables and those that it initialises by name, whatever their linkage.
fn is_root(global: &Global) -> bool {
    let is_private = matches!(global.linkage, Linkage::Internal | Linkage::AvailableExternally);
    match &global.kind {
        GlobalKind::Function(function) => {
            function.convention == Convention::Kernel
                || function.defined && !is_private && global.linkage != Linkage::LinkOnce
        }
        GlobalKind::Variable(variable) => {
            variable.initializer.is_some() && !is_private
                || variable.externally_initialized
                || !variable.annotations.is_empty()
        }
        GlobalKind::Alias(_) => !is_private,
    }
}

pub(super) fn run(unit: &mut Unit) {
    let live = find_live(unit);
    if live.iter().all(|&live| live) {
        return;
    }
    let (mut kept, mut new_ids) = (PrimaryMap::new(), SecondaryMap::new());
    for (id, global) in std::mem::take(&mut unit.module.globals).into_iter().filter(|entry| live[entry.0.index()]) {
        new_ids[id] = Some(kept.push(global));
    }
    unit.module.globals = kept;
    // Only the initialisers of what was dropped can still name it.
    let renumber = |values: &mut Values| {
        for inst in values.insts.values_mut() {
            if let Op::Global(id) = inst.op {
                inst.op = new_ids[id].map_or(Op::Undef, Op::Global);
            }
        }
    };
    renumber(&mut unit.module.constants);
    unit.bodies
        .retain_mut(|(id, body)| new_ids[*id].inspect(|_| renumber(&mut body.values)).map(|new| *id = new).is_some());
}

pub(super) fn find_live(Unit { module, bodies, .. }: &Unit) -> Vec<bool> {
    let mut body_of = SecondaryMap::new();
    bodies.iter().for_each(|(id, body)| body_of[*id] = Some(body));
    let (mut live, mut seen) = (vec![false; module.globals.len()], vec![false; module.constants.insts.len()]);
    let mut work: Vec<GlobalId> = module.globals.iter().filter(|entry| is_root(entry.1)).map(|entry| entry.0).collect();
    let (named, mut constants) = (|op| if let Op::Global(id) = op { Some(id) } else { None }, Vec::new());
    while let Some(id) = work.pop() {
        if std::mem::replace(&mut live[id.index()], true) {
            continue;
        }
        work.extend(body_of[id].iter().flat_map(|body| body.values.insts.values()).filter_map(|inst| named(inst.op)));
        match &module.globals[id].kind {
            GlobalKind::Variable(variable) => constants.extend(variable.initializer),
            GlobalKind::Alias(target) => constants.push(*target),
            GlobalKind::Function(_) => {}
        }
        while let Some(constant) = constants.pop() {
            if !std::mem::replace(&mut seen[constant.index()], true) {
                work.extend(named(module.constants[constant].op));
                constants.extend(module.constants.operands(constant));
            }
        }
    }
    live
}
