//! The checks of waits, hazards and errata, applied along every path of a code object without running it.
//!
//! The first two are about pairs of instructions. So from each instruction that can be the first of a pair, a search follows
//! every path for as long as it matters, and comes back to a place only if it arrives there sooner than before.
//!
//! Hazards are followed into every function at a call, and to every call site at a return. Waits keep to LLVM's
//! convention instead: a function starts by waiting for everything, and has no load in flight when it returns. So do
//! the writes to SGPRs that hardware loses track of, which are followed as sets: none is left at a call or a return.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use warplow_amdgpu_isa::{Bundle, Immediate, Op, Operand, Traits};

use super::errata::{FEW_INITIAL_SGPRS, Findings, IGNORED_TRAP, Watch};
use super::waits::{self, Counter, Reached};
use super::{Hazards, ScalarWrites};
use crate::amdgpu::Stop;
use crate::amdgpu::load::{Contents, initial_sgprs};
use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::{Pipeline, RegisterRange, Step};
use crate::{Error, Outcome};

const RETURN_ADDRESS: Operand = Operand::sgpr(30);
/// Within so many instructions of a trap, the wave must start to abort its queue.
const TRAP_SEQUEL: usize = 8;

/// Where control may go after an instruction.
#[derive(Clone, Copy)]
enum Exit {
    Next,
    Jump(usize),
    Either(usize),
    Call,
    TailCall,
    Return,
    End,
}

struct Node {
    step: Rc<Step>,
    function: usize,
    /// From the start of its function.
    offset: u64,
    exit: Exit,
}

struct Code {
    cpu: &'static Processor,
    names: Vec<String>,
    nodes: Vec<Node>,
    /// The first instructions of the functions that are not kernels.
    entries: Vec<usize>,
    return_sites: Vec<usize>,
}

/// Checks the waits, hazards and errata of an AMD object, linked or not, along every path. Gives how many instructions it has.
pub fn check_paths(module: &[u8]) -> Result<usize, Error> {
    let Contents { cpu, xnack, descriptors, functions } = Contents::read(module)?;
    let mut code = Code { cpu, names: vec![], nodes: vec![], entries: vec![], return_sites: vec![] };
    let (mut kernels, mut findings) = (FxHashSet::default(), Findings::default());
    for (name, descriptor) in descriptors {
        kernels.insert(name);
        if FEW_INITIAL_SGPRS.affects(cpu) && initial_sgprs(descriptor) < 16 {
            findings.add(FEW_INITIAL_SGPRS, |cause| Error::Module(format!("{}: {cause}", name.escape_ascii())));
        }
    }
    for (name, bytes) in functions {
        if !kernels.contains(name) {
            code.entries.push(code.nodes.len());
        }
        code.add_function(String::from_utf8_lossy(name).into_owned(), bytes)?;
    }
    let calls = code.nodes.iter().enumerate().filter(|(_, node)| matches!(node.exit, Exit::Call));
    code.return_sites = calls.filter_map(|(index, _)| code.after(index)).collect();

    code.find_errata(xnack, &mut findings);
    for &entry in &code.entries {
        let steps = code.nodes[entry..].iter().map(|node| &node.step);
        let prologue = steps.take_while(|step| step.inst.op.name().starts_with("s_wait"));
        let waits = |counter| prologue.clone().any(|step| waits::count_awaited(cpu, step, counter) == Some(0));
        if !waits(Counter::Vm)
            || !waits(Counter::Lgkm)
            || cpu.architecture == Architecture::Rdna4 && !waits(Counter::Km)
        {
            return Err(code.report(entry, "missing wait: a function must start by waiting for its caller's loads"));
        }
    }
    for index in 0..code.nodes.len() {
        code.follow_hazard(index)?;
        Counter::OF_RESULTS.into_iter().try_for_each(|counter| code.follow_load(index, counter))?;
    }
    if ScalarWrites::matter_on(cpu) {
        code.follow_scalar_writes()?;
    }
    findings.conclude(Outcome::default()).map(|_| code.nodes.len())
}

impl Code {
    fn add_function(&mut self, name: String, bytes: &[u8]) -> Result<(), Error> {
        let (first, function, mut offset) = (self.nodes.len(), self.names.len(), 0);
        while offset < bytes.len() {
            let fail = |cause: &str| Error::Module(format!("{name}+{offset:#x}: {cause}"));
            let (bundle, size) = self.cpu.isa.decode(&bytes[offset..]).map_err(|error| fail(&error.to_string()))?;
            let step = Step::new(self.cpu, bundle, size as u64)
                .map_err(|(Stop::Fault(cause, _) | Stop::Unsupported(cause))| fail(&cause))?;
            self.nodes.push(Node { step: Rc::new(step), function, offset: offset as u64, exit: Exit::Next });
            offset += size;
        }
        self.names.push(name);
        for index in first..self.nodes.len() {
            let Node { step, offset, .. } = &self.nodes[index];
            let find =
                |target| Some(first + self.nodes[first..].binary_search_by_key(&target, |node| node.offset).ok()?);
            self.nodes[index].exit = match step.inst.op {
                Op::SEndpgm | Op::SCodeEnd => Exit::End,
                Op::SSwappcB64 => Exit::Call,
                Op::SSetpcB64 => match long_jump(&self.nodes[first..=index]).and_then(find) {
                    Some(target) => Exit::Jump(target),
                    None if step.inst.src[0] == RETURN_ADDRESS => Exit::Return,
                    None => Exit::TailCall,
                },
                op if step.row.imm == Immediate::Branch => {
                    let target = (offset + step.size).wrapping_add_signed(4 * i64::from(step.inst.imm as i16));
                    match find(target) {
                        Some(target) if op == Op::SBranch => Exit::Jump(target),
                        Some(target) => Exit::Either(target),
                        // Code that cannot be reached may be empty.
                        None if target == bytes.len() as u64 && op == Op::SBranch => Exit::End,
                        None if target == bytes.len() as u64 => Exit::Next,
                        None => return Err(self.report(index, "a branch to no instruction of its function")),
                    }
                }
                _ => Exit::Next,
            };
        }
        Ok(())
    }

    fn after(&self, index: usize) -> Option<usize> {
        self.nodes.get(index + 1).filter(|next| next.function == self.nodes[index].function).map(|_| index + 1)
    }

    /// Those within the function, and those beyond it.
    fn successors(&self, index: usize) -> (impl Iterator<Item = usize> + use<>, &[usize]) {
        let (near, far) = match self.nodes[index].exit {
            Exit::Next => ([self.after(index), None], &[][..]),
            Exit::Jump(target) => ([Some(target), None], &[][..]),
            Exit::Either(target) => ([Some(target), self.after(index)], &[][..]),
            Exit::Call | Exit::TailCall => ([None; 2], &self.entries[..]),
            Exit::Return => ([None; 2], &self.return_sites[..]),
            Exit::End => ([None; 2], &[][..]),
        };
        (near.into_iter().flatten(), far)
    }

    fn report(&self, index: usize, cause: &str) -> Error {
        let Node { step, function, offset, .. } = &self.nodes[index];
        Error::Module(format!(
            "{}+{offset:#x}: `{}`: {cause}",
            self.names[*function],
            self.cpu.isa.print(&Bundle { first: step.inst, second: step.partner.as_ref().map(|partner| partner.inst) })
        ))
    }

    /// Errata are about one instruction, or about a run of them in a straight line.
    fn find_errata(&self, xnack: bool, findings: &mut Findings) {
        let mut vgprs = vec![0; self.names.len()];
        for Node { step, function, .. } in &self.nodes {
            let spans = step.reads.iter().chain(&step.writes).filter(|span| span.first.is_vgpr());
            let ends = spans.map(|span| u16::from(span.first.index()) + u16::from(span.dwords));
            vgprs[*function] = ends.fold(vgprs[*function], u16::max);
        }
        let mut watch = Watch::default();
        for (index, Node { step, function, .. }) in self.nodes.iter().enumerate() {
            let asks_for_doorbell = |node: &Node| node.step.inst.op == Op::SSendmsgRtnB32;
            let ignores_trap = (step.inst.op, step.inst.imm) == (Op::STrap, 2)
                && IGNORED_TRAP.affects(self.cpu)
                && !self.nodes[index..].iter().take(TRAP_SEQUEL).any(asks_for_doorbell);
            for erratum in
                watch.check(self.cpu, xnack, vgprs[*function], step).chain(ignores_trap.then_some(IGNORED_TRAP))
            {
                findings.add(erratum, |cause| self.report(index, &cause));
            }
            if self.successors(index).0.all(|next| next != index + 1) {
                watch = Watch::default();
            }
        }
    }

    fn follow_hazard(&self, source: usize) -> Result<(), Error> {
        let (mut pending, mut seen) = (vec![(source, Hazards::default())], FxHashSet::default());
        while let Some((index, mut hazards)) = pending.pop() {
            hazards.check(self.cpu, &self.nodes[index].step).map_err(|cause| self.report(index, &cause))?;
            if hazards.trace(self.cpu, &self.nodes[source].step).is_some_and(|trace| seen.insert((index, trace))) {
                let (near, far) = self.successors(index);
                pending.extend(near.chain(far.iter().copied()).map(|next| (next, hazards.clone())));
            }
        }
        Ok(())
    }

    fn follow_scalar_writes(&self) -> Result<(), Error> {
        let foreign = ScalarWrites::after_other_code(self.cpu);
        let mut before: Vec<Option<ScalarWrites>> = vec![None; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            before[index] = (node.offset == 0).then(ScalarWrites::default);
        }
        self.entries.iter().chain(&self.return_sites).for_each(|&index| before[index] = Some(foreign));
        // In the order of the code, a loop settles in a few rounds.
        let mut pending: BTreeSet<usize> = (0..before.len()).filter(|&index| before[index].is_some()).collect();
        while let Some(index) = pending.pop_first() {
            let (Node { step, exit, .. }, mut writes) = (&self.nodes[index], before[index].unwrap_or_default());
            writes.check(self.cpu, step).map_err(|cause| self.report(index, &cause))?;
            if matches!(exit, Exit::Call | Exit::TailCall | Exit::Return) {
                writes.check_settled(self.cpu).map_err(|cause| self.report(index, &cause))?;
            }
            for next in self.successors(index).0 {
                let joined = Some(before[next].unwrap_or_default().join(writes));
                if std::mem::replace(&mut before[next], joined) != joined {
                    pending.insert(next);
                }
            }
        }
        Ok(())
    }

    fn follow_load(&self, source: usize, counter: Counter) -> Result<(), Error> {
        let load = &*self.nodes[source].step;
        let Some(unordered) = self.place(load, counter).filter(|_| load.awaited().dwords != 0) else { return Ok(()) };
        // With each instruction, how many later operations must complete after the load.
        let mut pending: Vec<_> = self.successors(source).0.map(|next| (next, 0)).collect();
        let mut fewest = FxHashMap::default();
        while let Some((index, later)) = pending.pop() {
            let Node { step, exit, .. } = &self.nodes[index];
            let known = fewest.entry(index).or_insert(usize::MAX);
            if *known <= later || waits::count_awaited(self.cpu, step, counter).is_some_and(|count| count <= later) {
                continue;
            }
            *known = later;
            if (load.inst.op, step.inst.op) == (Op::SBarrierSignalIsfirst, Op::SBarrierWait) {
                continue;
            }
            let touches = |spans: &[RegisterRange]| load.awaited().overlaps_any(spans);
            // The lanes of a flat load that go to memory keep their order there, and `llc` relies on it.
            let may_overtake = unordered && counter != Counter::Vm;
            let may_overwrite = waits::follows_in_order(self.cpu, step, counter, may_overtake, load.row.samples());
            if touches(&step.reads) || touches(&step.writes) && !may_overwrite || matches!(exit, Exit::Return) {
                let (text, offset) = (self.cpu.isa.print(&load.inst.into()), self.nodes[source].offset);
                return Err(self.report(index, &format!("missing wait: `{text}` at +{offset:#x} may be in flight")));
            }
            let later = later + usize::from(!unordered && self.place(step, counter) == Some(false));
            pending.extend(self.successors(index).0.map(|next| (next, later)));
        }
        Ok(())
    }

    /// If an instruction raises a counter, whether it may do so out of order. A flat access may reach both memories.
    fn place(&self, step: &Step, counter: Counter) -> Option<bool> {
        let moves_data = step.row.traits.intersects(Traits::LOAD | Traits::STORE | Traits::ATOMIC);
        let has_result = step.result().dwords != 0;
        let is_message = matches!(step.inst.op, Op::SSendmsgRtnB32 | Op::SSendmsgRtnB64 | Op::SBarrierSignalIsfirst);
        if !(step.unit.is_memory() && (moves_data || has_result) || is_message || step.inst.op == Op::GlobalInv) {
            return None;
        }
        let reached = Reached { lds: step.unit != Pipeline::ScalarMemory, other: step.unit != Pipeline::Lds };
        let (counters, unordered) = waits::counters(self.cpu, step, reached);
        counters.contains(&(counter, true)).then_some(unordered)
    }
}

/// Where the `s_setpc_b64` that ends `nodes` goes, if the instructions just before add a distance to their own address.
fn long_jump(nodes: &[Node]) -> Option<u64> {
    let is_filler = |op| matches!(op, Op::SDelayAlu | Op::SWaitcntDepctr | Op::SSextI32I16);
    let mut real = nodes.iter().rev().filter(|node| !is_filler(node.step.inst.op));
    let [jump, _, add, start] = [real.next()?, real.next()?, real.next()?, real.next()?];
    let pair = jump.step.inst.src[0];
    let is_jump = (start.step.inst.op, start.step.inst.dst[0], add.step.inst.op) == (Op::SGetpcB64, pair, Op::SAddU32);
    // A literal of zero is yet to be relocated.
    let distance = i64::from(add.step.inst.literal as i32);
    (is_jump && distance != 0).then(|| (start.offset + start.step.size).wrapping_add_signed(distance))
}
