//! What needs the whole module: inlining, loops for tail calls, and dropping the functions and variables that nothing uses.
//!
//! Functions are visited callees first, and each is folded before it is copied anywhere, so its size is known and no
//! copy is simplified twice. A call of a function that is still being visited closes a cycle, and stays.
//! Functions that do not need each other are folded in parallel. All choices are made on one thread, in one order.

mod dead_globals;
mod fold;
mod inline;
mod policy;
mod tail_calls;
mod waves;

pub use fold::{AfterPass, AnyTarget};
pub use tail_calls::loop_tail_calls;

use crate::edit::copy_values;
use cranelift_entity::{EntityRef, SecondaryMap};
use fold::{Effort, Folders, Job};
use policy::Policy;
use warplow_ir::{Body, Effects, GlobalId, Linkage, Module, Op, Result, Unit};

/// A round can bring in calls that have waited, each for a much larger function, and folding can make a call direct.
const INLINING_ROUNDS: u32 = 12;
/// How many functions are worked on together. They are large until they are finished.
const BATCH: usize = 64;

/// Inlines calls, folds constants and branches, and drops the functions and variables that nothing needs any more.
///
/// A function that is `alwaysinline` is inlined wherever it can be, one that is `noinline` nowhere, and one for which
/// `is_candidate` holds where its size or its number of callers speaks for it. Only candidates, and functions into
/// which something was inlined, are folded. The bodies that are read or changed are verified first.
///
/// Dropping a global numbers the others anew.
pub fn inline_and_fold(unit: &mut Unit, is_candidate: &dyn Fn(GlobalId) -> bool) -> Result<()> {
    inline(unit, is_candidate, Effort::Fold, 1)
}

/// The same for raw IR: every function is a candidate, and the optimiser simplifies each before it is copied.
/// The result does not depend on the [number of threads](warplow_ir::most_threads).
pub fn inline_and_optimize(unit: &mut Unit, threads: usize, after_pass: AfterPass) -> Result<()> {
    inline(unit, &|_| true, Effort::Optimize(after_pass), threads)
}

fn inline(unit: &mut Unit, is_candidate: &dyn Fn(GlobalId) -> bool, effort: Effort, threads: usize) -> Result<()> {
    // What nothing reaches is not worth folding, and its calls should not count as uses.
    let live = dead_globals::find_live(unit);
    let Unit { module, bodies, .. } = unit;
    bodies.retain(|(id, _)| live[id.index()]);
    let (mut places, mut copies) = (SecondaryMap::new(), std::mem::take(&mut module.lines.copies));
    bodies.iter().enumerate().for_each(|(place, (id, _))| places[*id] = Some(place));
    let (mut policy, mut effects) = (Policy::new(module, bodies), SecondaryMap::new());
    let mut folders = Folders::new(threads);
    let is_wanted = |job: &Job| is_candidate(job.id) || job.function.attrs.always_inline;
    let order = waves::callees_first(module, bodies, &places);
    for batch in order.chunk_by(|a, b| a.0 == b.0).flat_map(|wave| wave.chunks(BATCH)) {
        let mut jobs = Vec::new();
        for &(_, place) in batch {
            let id = bodies[place].0;
            let Some(function) = module.globals[id].as_function() else { continue };
            let body = std::mem::take(&mut bodies[place].1);
            let mut job = Job { id, function, body, is_due: false, checked: None, effects: Effects::Any };
            job.is_due = is_wanted(&job) || policy.may_inline_into(&job.body);
            jobs.push(job);
        }
        folders.fold_all(module, &mut jobs, effort);
        jobs.iter().try_for_each(|job| job.checked.clone().unwrap_or(Ok(())))?;
        for _ in 0..INLINING_ROUNDS {
            for job in jobs.iter_mut().filter(|job| job.is_due) {
                let calls = policy.choose_calls(is_wanted(job).then_some(job.id), job.function, &job.body);
                let with_body = |&(call, callee): &(_, GlobalId)| Some((call, callee, &bodies[places[callee]?].1));
                if !calls.is_empty() {
                    let calls: Vec<_> = calls.iter().filter_map(with_body).collect();
                    inline::expand(module, &mut copies, &mut job.body, &calls, matches!(effort, Effort::Optimize(_)));
                }
                job.is_due = learn_effects(module, &mut job.body, &effects) || !calls.is_empty();
            }
            if !jobs.iter().any(|job| job.is_due) {
                break;
            }
            folders.fold_all(module, &mut jobs, effort);
        }
        for mut job in jobs {
            if job.checked.is_some() {
                copy_values::compact(&mut job.body);
            }
            if is_wanted(&job) {
                policy.offer(job.id, &job.body);
            }
            // Another definition of the name may mean the same and yet do more, such as a load that is dead here.
            if let (Linkage::Internal, _) | (Linkage::External, false) =
                (module.globals[job.id].linkage, module.globals[job.id].odr)
            {
                effects[job.id] = job.effects;
            }
            places[job.id].inspect(|&place| std::mem::swap(&mut bodies[place].1, &mut job.body));
        }
    }
    module.lines.copies = copies;
    dead_globals::run(unit);
    Ok(())
}

/// Tells the calls that stay what their callees can do, and says whether that was news.
fn learn_effects(module: &Module, body: &mut Body, effects: &SecondaryMap<GlobalId, Effects>) -> bool {
    let mut is_news = false;
    for &call in &body.code {
        if let (Op::Call(site), Some(id)) = (body.values[call].op, policy::callee(body, call))
            && effects[id] < body.calls[site].effects
            && module.globals[id].as_function().is_some_and(|callee| callee.signature == body.calls[site].signature)
            && !body.calls[site].no_return
        {
            (body.calls[site].effects, is_news) = (effects[id], true);
        }
    }
    is_news
}
