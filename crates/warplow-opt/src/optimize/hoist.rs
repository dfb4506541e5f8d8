//! Moves what does not change in a loop to its preheader.
//!
//! Arithmetic moves from anywhere in the loop. A load or a division, which may fault, moves only from the header, where
//! it is sure to run, and a load only if nothing in the loop may write what it reads.

use crate::analysis::cost::can_speculate;
use crate::analysis::events::{Event, Events};
use crate::analysis::loops::Loop;
use crate::analysis::memory::{is_transparent, plain_access};
use crate::edit::editor::Editor;
use crate::optimize::rotate::normalize;
use warplow_ir::{Effects, Flags, Op, Value};

/// How many loops one instruction leaves at a time.
const MAX_LEVELS: usize = 8;

pub(crate) fn run(events: &mut Events, f: &mut Editor) {
    if f.loops.list.is_empty() {
        return;
    }
    normalize(f);
    events.find(f);
    for block in f.blocks() {
        let Some(innermost) = f.loops.around(block) else { continue };
        let mut is_sure_to_run = block == innermost.header;
        for index in f.code_of(block) {
            let value = f.body.code[index];
            let is_invariant =
                |each: &Loop| f.body.values.operands(value).iter().all(|&operand| !each.defines(f, operand));
            let leaves = match f[value].op {
                _ if !is_invariant(&innermost) => None,
                _ if can_speculate(f, value) => f.loops.nest_of(block).take(MAX_LEVELS).take_while(is_invariant).last(),
                Op::Binary(_) if is_sure_to_run => Some(innermost),
                Op::Load(_) if is_sure_to_run && reads_the_same(events, f, value, &innermost) => Some(innermost),
                _ => None,
            };
            match leaves.and_then(|each| each.preheader(f)) {
                Some(preheader) => f.move_to(value, f.end_of(preheader)),
                None => {
                    is_sure_to_run &= f.effects(value) <= Effects::Reads
                        || is_transparent(f, value)
                        || plain_access(f, value).is_some()
                }
            }
        }
    }
}

fn reads_the_same(events: &mut Events, f: &Editor, load: Value, each: &Loop) -> bool {
    let index = f.before(load).index as usize;
    let [Event { place: Some(place), .. }] = *events.within(index..index + 1) else { return false };
    f[load].flags.contains(Flags::INVARIANT) || events.is_unwritten(f, &place, each.code(f))
}
