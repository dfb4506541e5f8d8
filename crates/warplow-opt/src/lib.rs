//! The IR-to-IR passes that prepare a function for selection. They name no target; [`TargetInfo`] describes it.
//!
//! Each pass is a file, and a struct that holds its buffers from one function to the next. Each takes linear or
//! n log n time, and returns early when it has nothing to do.

mod analysis;
mod edit;
mod interprocedural;
mod optimize;
mod prepare;
mod target;

pub use analysis::evaluate::keeps_subnormal_operands;
pub use interprocedural::{AfterPass, AnyTarget, inline_and_fold, inline_and_optimize, loop_tail_calls};
pub use target::TargetInfo;

use analysis::{events, loops, objects, ranges};
use edit::editor::{self, Editor};
use optimize::{drop_slots, number_values, pack_pairs, propagate, simplify_flow, sink};
use prepare::{
    address_spaces, alignment, by_value, common_values, dead_code, index_arrays, invariant_loads, loop_addresses,
    merge_pointers, order_blocks, parameter_casts, part_loops, promote, reduce_strength, scale_counters, share_slots,
    simplify, split_offsets, vectorize,
};
use warplow_ir::{Body, GlobalId, Module};

/// When a pass runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum When {
    Always,
    /// Above level 0, even in `optnone` functions.
    AboveZero,
    Optimising,
    /// When optimising for a target whose [last optimiser](TargetInfo::is_last_optimiser) this is.
    Last,
    /// With the optimiser for raw IR.
    Raw,
}

type Pass = (&'static str, When, fn(&mut Passes, &mut Editor));

const PIPELINE: &[Pass] = &[
    ("order-blocks", When::Always, |passes, f| passes.order_blocks.run(f)),
    ("by-value", When::Always, |passes, f| {
        if parameter_casts::run(f) {
            f.commit();
            passes.dead_code.run(f);
            f.commit();
        }
        passes.by_value.run(f);
    }),
    ("promote", When::Optimising, |passes, f| _ = passes.promote.run(f)),
    ("index-arrays", When::Last, |passes, f| {
        if passes.index_arrays.run(f) {
            f.commit();
            passes.promote.run(f);
        }
    }),
    ("simplify", When::Optimising, |passes, f| simplify::run(&mut passes.order_blocks, f)),
    ("address-spaces", When::AboveZero, |passes, f| {
        if passes.address_spaces.run(f) {
            f.commit();
            simplify::run(&mut passes.order_blocks, f);
        }
    }),
    ("arrange", When::Last, |_, f| loops::arrange(f)),
    ("simplify-flow", When::Last, |_, f| _ = simplify_flow::run(f)),
    ("invariant-loads", When::Optimising, |passes, f| invariant_loads::run(&mut passes.objects, f)),
    ("merge-pointers", When::Optimising, |_, f| merge_pointers::run(f)),
    ("split-offsets", When::Optimising, |_, f| split_offsets::run(f)),
    ("common-values", When::Optimising, |passes, f| passes.common_values.run(f)),
    ("alignment", When::Optimising, |_, f| alignment::run(f)),
    ("vectorize", When::Optimising, |passes, f| passes.vectorize.run(f)),
    ("pack-pairs", When::Raw, |_, f| pack_pairs::run(f)),
    ("loop-addresses", When::Last, |_, f| loop_addresses::run(f)),
    ("reduce-strength", When::Optimising, |passes, f| passes.reduce_strength.run(f)),
    ("dead-code", When::AboveZero, |passes, f| passes.dead_code.run(f)),
    ("scale-counters", When::Last, |passes, f| passes.scale_counters.run(f)),
    ("share-slots", When::Last, |passes, f| share_slots::run(&mut passes.objects, f)),
    ("sink", When::Last, |passes, f| passes.sink.run(f)),
    ("part-loops", When::Last, |_, f| part_loops::run(f)),
];

/// The optimiser's passes, and then the others in the order in which they run.
pub const PASS_NAMES: &[&str] = &{
    let mut names = [""; optimize::NAMES.len() + PIPELINE.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = match index.checked_sub(optimize::NAMES.len()) {
            Some(later) => PIPELINE[later].0,
            None => optimize::NAMES[index],
        };
        index += 1;
    }
    names
};

#[derive(Default)]
struct Passes {
    order_blocks: order_blocks::OrderBlocks,
    by_value: by_value::ByValue,
    promote: promote::Promote,
    address_spaces: address_spaces::AddressSpaces,
    objects: objects::Objects,
    common_values: common_values::CommonValues,
    vectorize: vectorize::Vectorize,
    reduce_strength: reduce_strength::ReduceStrength,
    dead_code: dead_code::DeadCode,
    drop_slots: drop_slots::DropSlots,
    propagate: propagate::Propagate,
    number_values: number_values::NumberValues,
    ranges: ranges::Ranges,
    events: events::Events,
    sink: sink::Sink,
    scale_counters: scale_counters::ScaleCounters,
    index_arrays: index_arrays::IndexArrays,
}

/// Runs the passes on one function after another. Use one for each thread.
#[derive(Default)]
pub struct Preparer {
    passes: Passes,
    buffers: editor::Buffers,
    optimizes: bool,
}

impl Preparer {
    pub fn new() -> Self {
        Self::default()
    }

    /// Says whether it first runs the optimiser for raw IR, which it never does on `optnone` functions.
    pub fn optimizing(self, optimizes: bool) -> Self {
        Self { optimizes, ..self }
    }

    /// Gives the memory of the buffers back.
    pub fn shrink(&mut self) {
        *self = Self { optimizes: self.optimizes, ..Self::default() };
    }

    /// Takes over what a verifier has found out about the body that is prepared next.
    pub fn learn_from(&mut self, verifier: &mut warplow_ir::Verifier) {
        std::mem::swap(&mut self.buffers.dominators, &mut verifier.dominators);
        self.passes.order_blocks.knows_dominators = true;
    }

    /// Prepares the verified body of `function`, and calls `after_pass` after each pass that runs.
    ///
    /// Afterwards every block is reachable and comes after its dominators, and above level 0 no instruction is dead.
    /// Constants and constant expressions may be operands anywhere. The table of values may hold unused entries.
    pub fn run(
        &mut self,
        module: &Module,
        function: GlobalId,
        body: &mut Body,
        target: &dyn TargetInfo,
        level: u8,
        after_pass: &mut dyn FnMut(&'static str, &Body),
    ) {
        let Some(function) = module.globals[function].as_function() else { return };
        let most = match (level, function.attrs.opt_none) {
            (0, _) => When::Always,
            (_, true) => When::AboveZero,
            _ if target.is_last_optimiser() => When::Last,
            _ => When::Optimising,
        };
        let mut editor = Editor::new(module, function, body, target, &mut self.buffers);
        let is_raw = self.optimizes && most >= When::Optimising;
        if is_raw {
            optimize::Optimizer { passes: &mut self.passes, f: &mut editor, after_pass }.run();
        } else if self.optimizes {
            optimize::promises::drop_markers(&mut editor);
            editor.commit();
        }
        for &(name, _, run) in PIPELINE.iter().filter(|pass| pass.1 <= most || pass.1 == When::Raw && is_raw) {
            run(&mut self.passes, &mut editor);
            editor.commit();
            after_pass(name, editor.body);
        }
        debug_assert_eq!(warplow_ir::verify(module, body), Ok(()), "the passes must leave valid IR");
    }
}
