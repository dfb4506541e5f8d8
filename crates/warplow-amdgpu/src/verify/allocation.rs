//! Checks that each instruction reads, after allocation, the values that it read before.
//!
//! An allocator may add and remove *moves*: copies, spills and reloads. The other instructions must stay, in order.
//! Both versions of a block are run side by side on symbols, and where edges meet, only what all of them bring is
//! kept. That is the method of regalloc2's checker. Execution masks add three rules:
//!
//! - While lanes wait on an edge, they lose each scalar register that the wave may write.
//! - A vector move is no use to lanes that have yet to join its block, or have left it.
//! - The masks themselves are followed along the wave's branches, in a second pass.

use super::graph::{Graph, label_positions, writes_exec};
use super::symbolic::{Contents, Holding, Location};
use super::{Fault, require};
use crate::code::{Bank, Clobbers, Code, Instr, Kind, RETURN_ADDRESS, STACK_REGISTERS, Temp, VReg};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeSet;
use std::ops::Range;
use warplow_amdgpu_isa::{Inst, Isa, Op, Operand};

/// Both versions must have passed [`validate`](super::validate).
pub fn check_allocation(isa: Isa, before: &Code, after: &Code) -> Result<(), Fault> {
    for (index, instr) in after.instrs.iter().enumerate() {
        check_registers(isa, after, instr).map_err(|cause| Fault::at(isa, after, index, cause))?;
    }
    let has_calls = after.instrs.iter().any(|instr| instr.kind == Kind::Call);
    if has_calls && !after.lane_registers.iter().all(|&register| Location::Register(register).survives(after.clobbers))
    {
        return Err(Fault("a call does not keep a register whose lanes hold spills".into()));
    }
    for graph_of in [Graph::of_lanes, Graph::of_wave] {
        let (graph, allocated) = (graph_of(before), graph_of(after));
        if graph.predecessors != allocated.predecessors {
            return Err(Fault("the edges have changed".into()));
        }
        let (labels, contents) = (label_positions(after), Contents::default());
        Checker { isa, before, after, graph, spans: allocated.spans, labels, contents }.solve()?;
    }
    Ok(())
}

/// The rules that do not depend on values.
fn check_registers(isa: Isa, code: &Code, instr: &Instr) -> Result<(), &'static str> {
    let register = |vreg: VReg| code.register(vreg.into());
    require(
        instr.reads().chain(instr.writes()).all(|vreg| code.vregs[vreg].assigned.is_some()),
        "an operand has no register",
    )?;
    if code.is_idle_copy(instr) || (instr.kind == Kind::Marker && !is_binding(code, instr)) {
        return Ok(());
    }
    for (index, vreg) in instr.writes().enumerate() {
        let (written, is_chosen) = (register(vreg), code.vregs[vreg].fixed.is_none());
        let is_for_stack = written.is_sgpr() && STACK_REGISTERS.contains(&written.index().into());
        let is_reserved = written.is_sgpr() && code.reserved_sgprs() >> written.index() & 1 == 1;
        require(!(is_chosen && is_reserved), "it writes a stack register")?;
        let is_kept_apart = code.lane_registers.contains(&written);
        require(!is_kept_apart || instr.is_whole_wave, "it writes a register whose lanes hold spills")?;
        require(
            is_kept_apart || !instr.is_whole_wave || written.is_sgpr(),
            "it writes inactive lanes of a shared register",
        )?;
        let keeper = code.exec_keeper.map(|first| first..first.plus((isa.wave_size() / 32) as u16));
        require(!keeper.is_some_and(|keeper| keeper.contains(&written)), "it writes the register that keeps `exec`")?;
        require(instr.writes().take(index).all(|other| register(other) != written), "its results overlap")?;
        let mut sources = instr.src.iter().flat_map(|temp| temp.vregs());
        require(
            !instr.writes_early || sources.all(|source| register(source) != written),
            "it writes a source too early",
        )?;
        // Inline assembly that names a stack register is the program's fault, and is refused later.
        let is_callers = [RETURN_ADDRESS, RETURN_ADDRESS.plus(1)].contains(&written)
            || (Location::Register(written).survives(Clobbers::default()) && !is_for_stack);
        let is_lost = is_callers && code.frame_base.is_some() && !code.saved_registers.contains(&written);
        require(!is_lost, "it writes a register of the caller that is not saved")?;
    }
    Ok(())
}

/// Whether it is a call, a return or inline assembly, or a marker for an operand of one. Any other marker only says
/// that a value is undefined, or must last.
fn is_binding(code: &Code, instr: &Instr) -> bool {
    match instr.kind {
        Kind::Marker => instr.reads().chain(instr.writes()).any(|vreg| code.vregs[vreg].pinned),
        kind => matches!(kind, Kind::Call | Kind::Return | Kind::Asm(_)),
    }
}

/// A copy between scalar and vector registers is not one, since it changes how many values there are.
fn is_move(code: &Code, instr: &Instr) -> bool {
    let is_scalar = |vreg| code.vregs[vreg].bank == Bank::Scalar;
    instr.is_spill
        || matches!(instr.kind, Kind::Lane(_))
        || instr.copied_constant().is_some()
        || instr.as_copy().is_some_and(|(to, from)| is_scalar(to) == is_scalar(from))
}

/// How far a move of allocated code can be relied on.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    AllLanes,
    /// Some of the block's lanes are not active.
    SomeLanes,
    /// The wave may have left the block before.
    SomePaths,
}

struct Checker<'a> {
    isa: Isa,
    before: &'a Code,
    after: &'a Code,
    /// Of the code before. `spans` and `labels` are of the code after.
    graph: Graph,
    spans: Vec<Range<usize>>,
    labels: Vec<usize>,
    contents: Contents,
}

impl Checker<'_> {
    /// What is known only ever shrinks, so a fault that is met on the way is still one at the end.
    fn solve(mut self) -> Result<(), Fault> {
        let (live_in, waits) = (self.graph.live_in(self.before), Waits::new(&self));
        let mut successors = vec![SmallVec::<[(usize, bool); 2]>::new(); self.spans.len()];
        for (to, edges) in self.graph.predecessors.iter().enumerate() {
            edges.iter().for_each(|edge| successors[edge.block as usize].push((to, edge.waits)));
        }
        let input = |&vreg: &VReg| {
            let data = &self.before.vregs[vreg];
            data.fixed.map(|index| smallvec![Location::Register(data.bank.register(index.into()))])
        };
        let mut entries: Vec<Vec<Holding>> = live_in.iter().map(|live| vec![None; live.len()]).collect();
        entries[0] = live_in[0].iter().map(input).collect();
        let mut pending: BTreeSet<usize> = (0..self.spans.len()).collect();
        while let Some(block) = pending.pop_first() {
            self.contents.start(&live_in[block], &entries[block]);
            self.run(block)?;
            let holding_of = self.contents.holdings();
            for &(to, lanes_wait) in &successors[block] {
                let meanwhile = if lanes_wait { waits.between(&self.spans[block], &self.spans[to]) } else { 0..0 };
                for (&vreg, known) in live_in[to].iter().zip(&mut entries[to]) {
                    let Some(mut brought) = holding_of(vreg) else { continue };
                    brought.retain(|location| {
                        !waits.may_change(*location, &meanwhile)
                            && known.as_ref().is_none_or(|it| it.contains(location))
                    });
                    if known.as_ref().is_none_or(|known| known.len() != brought.len()) {
                        *known = Some(brought);
                        pending.insert(to);
                    }
                }
            }
        }
        Ok(())
    }

    /// The instructions of a block, before allocation, at whose either end all of the block's lanes are active.
    fn with_all_lanes(&self, block: usize) -> Range<usize> {
        let (code, span) = (self.before, self.graph.spans[block].clone());
        let changes_lanes = |&at: &usize| writes_exec(self.isa, &code.instrs[at]);
        let is_for_lanes = |&at: &usize| {
            let instr = &code.instrs[at];
            instr.reads().chain(instr.writes()).any(|vreg| code.vregs[vreg].bank != Bank::Scalar)
        };
        let gathers = self.graph.predecessors[block].iter().any(|edge| edge.waits);
        let start = span.clone().find(changes_lanes).filter(|_| gathers).map_or(span.start, |at| at + 1);
        let parting = (start..span.end).rev().take_while(|at| !is_for_lanes(at)).filter(changes_lanes).last();
        start..parting.unwrap_or(span.end)
    }

    fn run(&mut self, block: usize) -> Result<(), Fault> {
        let (isa, before, after) = (self.isa, self.before, self.after);
        let (mut old, mut new) = (self.graph.spans[block].clone(), self.spans[block].clone());
        let (all_lanes, mut may_have_left) = (self.with_all_lanes(block), false);
        // The last label, in both versions, and whether its loop has had its second round.
        let (mut top, mut is_repeated) = ((old.start, new.start), false);
        loop {
            let (old_moves, new_moves) = (take_moves(before, &mut old), take_moves(after, &mut new));
            let reach = match () {
                _ if may_have_left => Reach::SomePaths,
                _ if old_moves.end < all_lanes.start || old_moves.start > all_lanes.end => Reach::SomeLanes,
                _ => Reach::AllLanes,
            };
            before.instrs[old_moves.clone()].iter().for_each(|copy| self.copy(copy));
            for at in new_moves.clone() {
                self.transfer(at, reach).map_err(|cause| Fault::at(isa, after, at, cause))?;
            }
            let (from, to) = match (old.next(), new.next()) {
                (None, None) => return Ok(()),
                (Some(from), Some(to)) => (from, to),
                (Some(from), None) => return Err(Fault::at(isa, before, from, "the instruction is gone")),
                (None, Some(to)) => return Err(Fault::at(isa, after, to, "the instruction is new")),
            };
            let instr = &before.instrs[from];
            let is_bound = old_moves.is_empty()
                && from > 0
                && before.instrs[from - 1..=from].iter().all(|it| is_binding(before, it));
            if is_bound && !new_moves.is_empty() {
                return Err(Fault::at(isa, after, new_moves.start, "a move parts an instruction from its markers"));
            }
            self.execute(instr, &after.instrs[to]).map_err(|cause| Fault::at(isa, after, to, cause))?;
            match (instr.kind, instr.inst.op) {
                (Kind::Label(_), _) if top != (from, to) => (top, is_repeated) = ((from, to), false),
                // A waterfall loop lies within a block. Its second round shows what its first overwrites.
                (Kind::Branch(label), Op::SCbranchExecnz) if self.labels[label as usize] == top.1 => {
                    let repeats = !self.graph.is_of_wave && !std::mem::replace(&mut is_repeated, true);
                    (old.start, new.start) = if repeats { top } else { (old.start, new.start) };
                }
                // No lane takes a branch on an empty mask.
                (Kind::Branch(_), op) => may_have_left |= op != Op::SCbranchExecz,
                _ => {}
            }
        }
    }

    /// A move of the code before.
    fn copy(&mut self, copy: &Instr) {
        match (copy.as_copy(), copy.copied_constant()) {
            (Some((to, from)), _) if self.graph.carries(self.before, from) => self.contents.copy(to, from),
            (_, Some(bits)) => self.contents.copy_constant(copy.dst[0].vreg(0), bits),
            _ => copy.writes().for_each(|vreg| self.contents.undefine(vreg)),
        }
    }

    /// A move of the code after.
    fn transfer(&mut self, at: usize, reach: Reach) -> Result<(), &'static str> {
        for (to, from) in self.moved(at)? {
            match reach {
                Reach::AllLanes => self.contents.transfer(to, from),
                Reach::SomeLanes if to.is_scalar() => self.contents.transfer(to, from),
                _ => self.contents.maybe_transfer(to, from),
            }
        }
        Ok(())
    }

    fn location(&self, vreg: VReg) -> Location {
        Location::Register(self.after.register(vreg.into()))
    }

    /// The destination and source of each word of a move.
    fn moved(&self, at: usize) -> Result<SmallVec<[(Location, Location); 4]>, &'static str> {
        let instr = &self.after.instrs[at];
        let (result, source) = (instr.dst[0], instr.src[if instr.is_spill { Inst::DATA } else { 0 }]);
        let first = |temp: Temp| self.location(temp.vreg(0));
        Ok(match (instr.kind, instr.copied_constant()) {
            _ if self.after.is_idle_copy(instr) => SmallVec::new(),
            (_, Some(bits)) => smallvec![(first(result), Location::Constant(bits))],
            (Kind::Copy, _) => smallvec![(first(result), first(source))],
            (Kind::Lane(lane), _) if result.is_present() => smallvec![(first(result), Location::Lane(lane))],
            (Kind::Lane(lane), _) => smallvec![(Location::Lane(lane), first(source))],
            _ => {
                let slots = (self.spill_offset(at)?..).step_by(4).map(Location::Scratch);
                let reloads = result.vregs().map(|vreg| self.location(vreg)).zip(slots.clone());
                reloads.chain(slots.zip(source.vregs().map(|vreg| self.location(vreg)))).collect()
            }
        })
    }

    /// An offset that the instruction cannot hold is put in a register just before it.
    fn spill_offset(&self, at: usize) -> Result<i64, &'static str> {
        let (code, access) = (self.after, &self.after.instrs[at]);
        require(
            access.inst.src[Inst::BASE] == code.frame_base.unwrap_or(Operand::NONE),
            "a spill is not in the frame",
        )?;
        let address = access.src[Inst::ADDRESS];
        let setter = code.instrs[..at].last().filter(|copy| copy.dst[0] == address && !code.is_idle_copy(copy));
        let far = if address.is_present() { setter.and_then(Instr::copied_constant) } else { Some(0) };
        Ok(i64::from(far.ok_or("the address of a spill is not known")?) + i64::from(access.inst.imm))
    }

    /// An instruction that is no move, in both versions.
    fn execute(&mut self, old: &Instr, new: &Instr) -> Result<(), String> {
        let (before, after) = (self.before, self.after);
        let is_hint = old.kind == Kind::Marker && !is_binding(before, old);
        let shape =
            |it: &Instr| (it.inst, it.tied, it.writes_early, it.dst.map(|temp| temp.len), it.src.map(|temp| temp.len));
        if old.kind != new.kind || (!is_hint && shape(old) != shape(new)) {
            return Err(format!("the instruction was `{}`", before.print_instr(self.isa, old)));
        }
        if is_hint {
            old.writes().for_each(|vreg| self.contents.undefine(vreg));
            return Ok(());
        }
        let asm_operands = |code: &Code| match old.kind {
            Kind::Asm(index) => code.asm[index as usize].1.iter().flat_map(|temp| temp.vregs()).collect(),
            _ => Vec::new(),
        };
        for (vreg, stand_in) in old.reads().chain(asm_operands(before)).zip(new.reads().chain(asm_operands(after))) {
            self.check_fixed(vreg, stand_in)?;
            if self.graph.carries(before, vreg) && !self.contents.holds(self.location(stand_in), vreg) {
                let register = self.isa.register_name(after.register(stand_in.into()), 1);
                return Err(format!("{register} does not hold {}", before.print_temp(vreg.into())));
            }
        }
        if old.kind == Kind::Call {
            self.contents.call(before.clobbers);
        }
        for (vreg, stand_in) in old.writes().zip(new.writes()) {
            self.check_fixed(vreg, stand_in)?;
            self.contents.define(vreg, (!after.is_idle_copy(new)).then(|| self.location(stand_in)));
        }
        Ok(())
    }

    fn check_fixed(&self, vreg: VReg, stand_in: VReg) -> Result<(), &'static str> {
        let (wanted, given) = (&self.before.vregs[vreg], &self.after.vregs[stand_in]);
        let is_there = wanted.fixed.is_none() || (wanted.bank, wanted.fixed) == (given.bank, given.assigned);
        require(is_there, "an operand is not in the register that it must have")
    }
}

/// Takes the moves from the start of a span.
fn take_moves(code: &Code, span: &mut Range<usize>) -> Range<usize> {
    let moves = span.start..span.clone().find(|&at| !is_move(code, &code.instrs[at])).unwrap_or(span.end);
    span.start = moves.end;
    moves
}

/// What the wave may do to scalar locations while lanes wait. Every list is in the order of the allocated code.
#[derive(Default)]
struct Waits {
    writes: FxHashMap<Location, Vec<usize>>,
    calls: Vec<usize>,
    clobbers: Clobbers,
    /// Each branch that closes a loop of blocks, and its target.
    back_edges: Vec<(usize, usize)>,
}

impl Waits {
    fn new(checker: &Checker) -> Self {
        let (mut this, code) = (Self { clobbers: checker.before.clobbers, ..Self::default() }, checker.after);
        for span in checker.spans.iter().filter(|_| !checker.graph.is_of_wave) {
            for (at, instr) in span.clone().zip(&code.instrs[span.clone()]) {
                let mut note = |location: Location| {
                    if location.is_scalar() {
                        this.writes.entry(location).or_default().push(at);
                    }
                };
                match instr.kind {
                    Kind::Call => this.calls.push(at),
                    Kind::Branch(label) => {
                        let target = checker.labels[label as usize];
                        let is_waterfall = instr.inst.op == Op::SCbranchExecnz && span.contains(&target);
                        this.back_edges.extend((target < at && !is_waterfall).then_some((at, target)));
                    }
                    Kind::Lane(lane) if instr.src[0].is_present() => note(Location::Lane(lane)),
                    Kind::Marker if !is_binding(code, instr) => {}
                    _ if code.is_idle_copy(instr) => {}
                    _ => instr.writes().for_each(|vreg| note(checker.location(vreg))),
                }
            }
        }
        this
    }

    /// What the wave may run between two blocks: all that lies between, and all of each loop that it closes there.
    fn between(&self, from: &Range<usize>, to: &Range<usize>) -> Range<usize> {
        let later = &self.back_edges[self.back_edges.partition_point(|edge| edge.0 < from.start)..];
        later.iter().take_while(|edge| edge.0 < to.start).map(|edge| edge.1).fold(from.end, usize::min)..to.start
    }

    fn may_change(&self, location: Location, during: &Range<usize>) -> bool {
        let any = |points: &[usize]| {
            points.get(points.partition_point(|&at| at < during.start)).is_some_and(|&at| at < during.end)
        };
        !during.is_empty()
            && location.is_scalar()
            && (self.writes.get(&location).is_some_and(|writes| any(writes))
                || (!location.survives(self.clobbers) && any(&self.calls)))
    }
}
