//! What needs the whole module: inlining, loops for tail calls, and dropping the functions and variables that nothing uses.
//!
//! Functions are visited callees first, and each is folded before it is copied anywhere, so its size is known and no
//! copy is simplified twice. A call of a function that is still being visited closes a cycle, and stays.

mod dead_globals;
mod inline;
mod policy;
mod tail_calls;

pub use tail_calls::loop_tail_calls;

use crate::analysis::loops;
use crate::edit::copy_values;
use crate::edit::editor::{Buffers, Editor};
use crate::optimize::{Optimizer, combine, simplify_flow};
use crate::{Passes, TargetInfo};
use cranelift_entity::{EntityRef, SecondaryMap};
use policy::Policy;
use warplow_ir::{Body, Function, GlobalId, Module, Op, Result, Unit, Verifier};

pub type AfterPass<'w> = &'w mut dyn FnMut(&'static str, &Module, GlobalId, &Body);

/// Folding can make an indirect call direct, which is then inlined in a further round.
const INLINING_ROUNDS: u32 = 3;
/// Each folded branch can leave more to fold.
const FOLDING_ROUNDS: u32 = 4;

/// Inlines calls, folds constants and branches, and drops the functions and variables that nothing needs any more.
///
/// A function that is `alwaysinline` is inlined wherever it can be, one that is `noinline` nowhere, and one for which
/// `is_candidate` holds where its size or its number of callers speaks for it. Only candidates, and functions into
/// which something was inlined, are folded. The bodies that are read or changed are verified first.
///
/// Dropping a global numbers the others anew.
pub fn inline_and_fold(unit: &mut Unit, is_candidate: &dyn Fn(GlobalId) -> bool) -> Result<()> {
    inline(unit, is_candidate, Folder::default())
}

/// The same for raw IR: every function is a candidate, and the optimiser simplifies each before it is copied.
pub fn inline_and_optimize(unit: &mut Unit, after_pass: AfterPass) -> Result<()> {
    inline(unit, &|_| true, Folder { after_pass: Some(after_pass), ..Folder::default() })
}

fn inline(unit: &mut Unit, is_candidate: &dyn Fn(GlobalId) -> bool, mut folder: Folder) -> Result<()> {
    // What nothing reaches is not worth folding, and its calls should not count as uses.
    let live = dead_globals::find_live(unit);
    let Unit { module, bodies, .. } = unit;
    bodies.retain(|(id, _)| live[id.index()]);
    let (mut places, mut copies) = (SecondaryMap::new(), std::mem::take(&mut module.lines.copies));
    bodies.iter().enumerate().for_each(|(place, (id, _))| places[*id] = Some(place));
    let (mut policy, mut verifier) = (Policy::new(module, bodies), Verifier::default());
    for place in callees_first(bodies, &places) {
        let (id, mut body) = (bodies[place].0, std::mem::take(&mut bodies[place].1));
        let Some(function) = module.globals[id].as_function() else { continue };
        let is_wanted = is_candidate(id) || function.attrs.always_inline;
        let mut is_folded = false;
        for _ in 0..INLINING_ROUNDS {
            let needs_folding = !is_folded && (is_wanted || policy.may_inline_into(&body));
            if needs_folding {
                verifier.verify(module, &body)?;
                folder.fold(module, id, function, &mut body);
                is_folded = true;
            }
            let calls = policy.choose_calls(function, &body);
            if calls.is_empty() {
                break;
            }
            let with_body = |&(call, callee): &(_, GlobalId)| Some((call, callee, &bodies[places[callee]?].1));
            inline::expand(module, &mut copies, &mut body, &calls.iter().filter_map(with_body).collect::<Vec<_>>());
            folder.fold(module, id, function, &mut body);
        }
        if is_folded {
            copy_values::compact(&mut body);
        }
        if is_wanted {
            policy.offer(id, &body);
        }
        bodies[place].1 = body;
    }
    module.lines.copies = copies;
    dead_globals::run(unit);
    Ok(())
}

/// The places of the bodies, each after those of the functions that it names, except in a cycle.
fn callees_first(bodies: &[(GlobalId, Body)], places: &SecondaryMap<GlobalId, Option<usize>>) -> Vec<usize> {
    let (mut order, mut seen, mut path) = (Vec::new(), vec![false; bodies.len()], Vec::new());
    for root in 0..bodies.len() {
        let mut next = Some(root);
        loop {
            if let Some(place) = next.filter(|&place| !std::mem::replace(&mut seen[place], true)) {
                path.push((place, bodies[place].1.values.insts.values()));
            }
            let Some((place, values)) = path.last_mut() else { break };
            next = values.find_map(|inst| if let Op::Global(id) = inst.op { places[id] } else { None });
            if next.is_none() {
                order.push(*place);
                path.pop();
            }
        }
    }
    order
}

#[derive(Default)]
struct Folder<'w> {
    passes: Passes,
    buffers: Buffers,
    /// Only the optimiser has one.
    after_pass: Option<AfterPass<'w>>,
}

impl Folder<'_> {
    fn fold(&mut self, module: &Module, id: GlobalId, function: &Function, body: &mut Body) {
        let (f, passes) = (&mut Editor::new(module, function, body, &AnyTarget, &mut self.buffers), &mut self.passes);
        if let Some(after_pass) = self.after_pass.as_mut().filter(|_| !function.attrs.opt_none) {
            f.body.alias_scopes.clear();
            return Optimizer { passes, f, after_pass: &mut |pass, body| after_pass(pass, module, id, body) }
                .simplify();
        }
        f.dominators.compute(f.body);
        loops::arrange(f);
        for round in 0..if function.attrs.opt_none { 0 } else { FOLDING_ROUNDS } {
            passes.promote.run(f);
            combine::run(f);
            f.commit();
            if round == 0 {
                passes.propagate.run(f);
            }
            passes.dead_code.run(f);
            f.commit();
            if !simplify_flow::run(f) {
                break;
            }
        }
    }
}

/// Folding asks nothing of the target, which is not made until the module has its final form.
pub struct AnyTarget;

impl TargetInfo for AnyTarget {
    fn flat_space(&self) -> u32 {
        0
    }

    fn stack_space(&self) -> u32 {
        0
    }

    fn global_space(&self) -> u32 {
        0
    }

    fn kernel_pointer_space(&self) -> Option<u32> {
        None
    }

    fn parameter_space(&self) -> Option<u32> {
        None
    }

    fn is_constant_space(&self, _space: u32) -> bool {
        false
    }

    fn has_atomics(&self, _space: u32) -> bool {
        false
    }

    fn widest_access(&self, _space: u32) -> u32 {
        1
    }
}
