//! The optimiser for raw IR: the order of its passes over one function.
//!
//! It runs before the usual pipeline, on a function that [`inline_and_optimize`](crate::inline_and_optimize) has been through.
//! The function stays [arranged](crate::analysis::loops) throughout. A pass is repeated only a fixed number of times, and only
//! where an earlier one has changed the graph.

pub(crate) mod aggregates;
pub(crate) mod cancel_terms;
pub(crate) mod combine;
pub(crate) mod counters;
pub(crate) mod drop_slots;
pub(crate) mod forward_memory;
pub(crate) mod hoist;
pub(crate) mod keep_in_registers;
pub(crate) mod number_values;
pub(crate) mod pack_pairs;
pub(crate) mod pack_phis;
pub(crate) mod promises;
pub(crate) mod propagate;
pub(crate) mod remainder;
pub(crate) mod rotate;
pub(crate) mod simplify_flow;
pub(crate) mod sink;
pub(crate) mod speculate_loads;
pub(crate) mod thread_jumps;
pub(crate) mod unroll;
pub(crate) mod unswitch;

use crate::Passes;
use crate::analysis::loops;
use crate::edit::editor::Editor;
use crate::optimize::unroll::Extent;
use crate::prepare::invariant_loads;
use warplow_ir::Body;

pub(crate) const NAMES: &[&str] = &[
    "aggregates",
    "number-values",
    "simplify-flow",
    "drop-slots",
    "speculate-loads",
    "thread-jumps",
    "propagate",
    "rotate",
    "counters",
    "ranges",
    "unroll",
    "drop-markers",
    "cancel-terms",
    "pack-phis",
    "forward-memory",
    "hoist",
    "unswitch",
    "keep-in-registers",
    "sink",
];

/// How deep a nest of loops can be unrolled.
const UNROLLING_ROUNDS: u32 = 6;
const CANCELLING_ROUNDS: u32 = 4;
const THREADING_ROUNDS: u32 = 3;
/// How many branches leave one loop, and how many loops of a nest a place in memory leaves.
const UNSWITCHING_ROUNDS: u32 = 2;
const KEEPING_ROUNDS: u32 = 3;
const TIDYING_ROUNDS: u32 = 12;

pub(crate) struct Optimizer<'r, 'a> {
    pub passes: &'r mut Passes,
    pub f: &'r mut Editor<'a>,
    pub after_pass: &'r mut dyn FnMut(&'static str, &Body),
}

impl Optimizer<'_, '_> {
    /// Dissolves what abstraction leaves: objects on the stack, and short loops over them. This asks nothing of the
    /// target, and is done to each function before it is inlined anywhere.
    pub fn simplify(&mut self) {
        self.begin();
        if !self.f.loops.list.is_empty() {
            self.rotate();
            self.pass("propagate", |passes, f| passes.propagate.run(f));
            self.unroll_wholly(&mut unroll::allowance(self.f));
        }
    }

    pub fn run(&mut self) {
        self.begin();
        self.repeat("thread-jumps", THREADING_ROUNDS, |_, f| thread_jumps::run(f));
        self.pass("sink", |passes, f| passes.sink.run(f));
        self.rotate();
        self.pass("address-spaces", |passes, f| passes.address_spaces.run(f));
        // A counter that turns out not to move lets those that depend on it cancel too.
        for _ in 0..CANCELLING_ROUNDS {
            if !self.change_and_tidy("cancel-terms", cancel_terms::run) {
                break;
            }
            self.pass("propagate", |passes, f| passes.propagate.run(f));
            self.pass("ranges", |passes, f| passes.ranges.run(f));
            self.tidy();
        }
        self.pass("invariant-loads", |passes, f| invariant_loads::infer(&mut passes.objects, f));
        self.pass("propagate", |passes, f| passes.propagate.run(f));
        self.pass("ranges", |passes, f| passes.ranges.run(f));
        self.pass("hoist", |passes, f| hoist::run(&mut passes.events, f));
        self.tidy();
        let mut allowance = unroll::allowance(self.f);
        let unrolled = self.unroll_wholly(&mut allowance);
        self.change_and_tidy("drop-markers", promises::drop_markers);
        if unrolled {
            self.pass("hoist", |passes, f| hoist::run(&mut passes.events, f));
        }
        self.repeat("unswitch", UNSWITCHING_ROUNDS, |_, f| unswitch::run(f));
        self.repeat("keep-in-registers", KEEPING_ROUNDS, |passes, f| keep_in_registers::run(&mut passes.events, f));
        if self.change_and_tidy("unroll", |f| unroll::run(f, Extent::Partial, &mut allowance))
            || unrolled
            || counters::any_is_wide(self.f)
        {
            self.pass("ranges", |passes, f| passes.ranges.run(f));
            if self.repeat("counters", 1, |passes, f| counters::narrow(&passes.ranges, f)) {
                self.pass("ranges", |passes, f| passes.ranges.run(f));
            }
        }
        self.pass("pack-phis", |_, f| pack_phis::run(f));
        self.pass("forward-memory", |passes, f| forward_memory::run(&mut passes.events, f));
        self.tidy();
        self.pass("sink", |passes, f| passes.sink.run_with_loads(f));
    }

    fn begin(&mut self) {
        promises::drop_declared_scopes(self.f);
        self.f.dominators.compute(self.f.body);
        loops::arrange(self.f);
        self.tidy();
    }

    fn rotate(&mut self) {
        self.change_and_tidy("rotate", rotate::run);
        self.change_and_tidy("counters", counters::merge);
    }

    fn unroll_wholly(&mut self, allowance: &mut u64) -> bool {
        self.repeat("unroll", UNROLLING_ROUNDS, |_, f| unroll::run(f, Extent::Whole, allowance))
    }

    /// Runs a pass and tidies until it changes nothing, and says whether it ever did.
    fn repeat(&mut self, name: &'static str, most: u32, mut run: impl FnMut(&mut Passes, &mut Editor) -> bool) -> bool {
        let changes = |_: &u32| {
            let changed = self.pass(name, &mut run);
            if changed {
                self.tidy();
            }
            changed
        };
        (0..most).take_while(changes).count() > 0
    }

    fn pass<T>(&mut self, name: &'static str, run: impl FnOnce(&mut Passes, &mut Editor) -> T) -> T {
        let outcome = run(self.passes, self.f);
        self.f.commit();
        (self.after_pass)(name, self.f.body);
        outcome
    }

    fn change_and_tidy(&mut self, name: &'static str, mut run: impl FnMut(&mut Editor) -> bool) -> bool {
        self.repeat(name, 1, |_, f| run(f))
    }

    /// A folded index or a folded branch can free an alloca, and that in turn gives more to fold.
    fn tidy(&mut self) {
        self.pass("promote", |passes, f| passes.promote.run(f));
        for _ in 0..TIDYING_ROUNDS {
            self.pass("aggregates", |_, f| aggregates::run(f));
            self.pass("number-values", |passes, f| passes.number_values.run(f));
            self.pass("dead-code", |passes, f| passes.dead_code.run(f));
            let has_new_shape = self.pass("simplify-flow", |_, f| simplify_flow::run(f));
            let has_fewer_slots = self.pass("drop-slots", |passes, f| passes.drop_slots.run(f));
            if self.pass("speculate-loads", |_, f| speculate_loads::run(f)) || has_fewer_slots {
                self.pass("dead-code", |passes, f| passes.dead_code.run(f));
            }
            if !self.pass("promote", |passes, f| passes.promote.run(f)) && !has_new_shape && !has_fewer_slots {
                break;
            }
        }
    }
}
