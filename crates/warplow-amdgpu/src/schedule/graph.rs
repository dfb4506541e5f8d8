//! What must come before what.
//!
//! A *region* is a run of steps that may move. An *atom* is the steps of one selected instruction, or of several that
//! pass a carry or a condition in SCC or VCC. Atoms move whole, so those two registers need no tracking. Within a
//! region every unit is written by one atom.

use crate::allocate::Liveness;
use crate::code::{Bank, Code, Kind, Order, Step, Unit};
use crate::finish::{Pipeline, Pipelines};
use crate::processor::{Config, Delay};
use cranelift_entity::EntityRef;
use std::ops::{Add, Index, IndexMut, Range};
use warplow_amdgpu_isa::{Inst, Op, Operand, Type};
use warplow_ir::Span;

pub const SCALAR: usize = 0;
pub const VECTOR: usize = 1;
pub const NONE: u32 = u32::MAX;

/// A number of scalar and of vector registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pressure([i32; 2]);

impl Pressure {
    pub fn new(scalars: i32, vectors: i32) -> Self {
        Self([scalars, vectors])
    }

    pub fn max(self, other: Self) -> Self {
        Self([0, 1].map(|bank| self[bank].max(other[bank])))
    }
}

impl Add for Pressure {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([0, 1].map(|bank| self[bank] + other[bank]))
    }
}

impl Index<usize> for Pressure {
    type Output = i32;

    fn index(&self, bank: usize) -> &i32 {
        &self.0[bank]
    }
}

impl IndexMut<usize> for Pressure {
    fn index_mut(&mut self, bank: usize) -> &mut i32 {
        &mut self.0[bank]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Plain,
    Matrix,
    /// It fetches a result, from LDS or from further away.
    Load {
        is_near: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Atom {
    pub steps: Span,
    /// In [`Graph::reads`], [`Graph::earlier`] and [`Graph::later`].
    pub reads: Span,
    pub earlier: Span,
    pub later: Span,
    /// The registers that it brings to life.
    pub writes: Pressure,
    pub class: Class,
    pub delay: Delay,
}

/// A unit, as one region sees it.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub bank: u8,
    /// It is live after the region.
    pub outlives: bool,
    /// Some load takes it as its address.
    pub is_address: bool,
    pub writer: u32,
    /// How many atoms read it, and the entry in [`Graph::reads`] of the last.
    pub readers: u32,
    last_read: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Read {
    pub value: u32,
    atom: u32,
    /// The value's read before this one.
    previous: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    pub atom: u32,
    /// A value passes, so the later atom waits for the earlier one's result.
    pub carries: bool,
}

#[derive(Clone, Debug)]
pub struct Region {
    atoms: Range<u32>,
    pub values: Range<u32>,
    /// What is live at its start.
    pub entry: Pressure,
}

impl Region {
    pub fn atoms(&self) -> Range<usize> {
        self.atoms.start as usize..self.atoms.end as usize
    }
}

/// The accesses so far to one kind of memory.
#[derive(Default)]
struct Accesses {
    last_store: Option<u32>,
    loads_since: Vec<u32>,
}

#[derive(Default)]
pub struct Graph {
    pub regions: Vec<Region>,
    pub atoms: Vec<Atom>,
    pub values: Vec<Value>,
    pub reads: Vec<Read>,
    earlier: Vec<Link>,
    later: Vec<Link>,
    /// By unit: its latest entry in `values`.
    value_of: Vec<u32>,
    memory: [Accesses; u8::BITS as usize],
    pipelines: Pipelines,
}

fn reads_condition(inst: &Inst) -> bool {
    matches!(
        inst.op,
        Op::SAddcU32 | Op::SSubbU32 | Op::SCselectB32 | Op::SCselectB64 | Op::SCbranchScc0 | Op::SCbranchScc1
    )
}

fn reads_carry(inst: &Inst) -> bool {
    inst.src.contains(&Operand::VCC) || matches!(inst.op, Op::VDivFmasF32 | Op::VDivFmasF64)
}

impl Graph {
    pub fn earlier(&self, atom: u32) -> &[Link] {
        &self.earlier[self.atoms[atom as usize].earlier.range()]
    }

    pub fn later(&self, atom: u32) -> &[Link] {
        &self.later[self.atoms[atom as usize].later.range()]
    }

    /// The values that an atom reads, once each.
    pub fn values_read(&self, atom: u32) -> impl Iterator<Item = usize> {
        self.reads[self.atoms[atom as usize].reads.range()].iter().map(|read| read.value as usize)
    }

    /// Gives the most vector registers that are live outside every region.
    pub fn build(&mut self, config: &Config, code: &Code, liveness: &Liveness) -> i32 {
        self.regions.clear();
        self.atoms.clear();
        self.values.clear();
        self.reads.clear();
        self.earlier.clear();
        self.value_of.clear();
        self.value_of.resize(code.units.len(), NONE);

        let (orders, live) = (self.glue(config, &code.steps), live_before(code, liveness));
        let (mut start, mut peak) = (0, 0);
        for run in orders.chunk_by(|a, b| (a.0 == Order::Fixed) == (b.0 == Order::Fixed)) {
            let end = start + run.len();
            if run[0].0 == Order::Fixed || run[1..].iter().all(|step| step.1) {
                // In between, copies that will be coalesced count twice.
                peak = peak.max(live[start..=end].iter().map(|live| live[VECTOR]).min().unwrap_or(0));
            } else {
                self.add_region(config, code, liveness, start, run, live[start]);
            }
            start = end;
        }
        self.link_forward();
        peak
    }

    /// For each step: its atom's order, and whether it belongs to the atom of the step before.
    fn glue(&mut self, config: &Config, steps: &[Step]) -> Vec<(Order, bool)> {
        let mut orders: Vec<(Order, bool)> = steps.iter().map(|step| (step.order, step.is_joined)).collect();
        let (mut condition, mut carry) = (0, 0);
        for (index, step) in
            steps.iter().enumerate().filter(|(_, step)| matches!(step.kind, Kind::Machine | Kind::Branch(_)))
        {
            let inst = &step.inst;
            for (reads, writer) in [(reads_condition(inst), condition), (reads_carry(inst), carry)] {
                orders[if reads { writer + 1 } else { index + 1 }..=index].iter_mut().for_each(|order| order.1 = true);
            }
            // Only moves and vector instructions are ever put between a condition and its reader.
            let is_move = matches!(inst.op, Op::SMovB32 | Op::SMovB64 | Op::SCselectB32 | Op::SCselectB64);
            if !is_move && config.isa().row(inst.op).is_some_and(|row| row.format.is_scalar_alu()) {
                condition = index;
            }
            if inst.dst.contains(&Operand::VCC) {
                carry = index;
            }
        }
        for atom in orders.chunk_by_mut(|_, next| next.1) {
            let order = atom.iter().fold(Order::Free, |order, step| order.and(step.0));
            atom.iter_mut().for_each(|step| step.0 = order);
        }
        orders
    }

    fn add_region(
        &mut self,
        config: &Config,
        code: &Code,
        liveness: &Liveness,
        mut start: usize,
        run: &[(Order, bool)],
        entry: Pressure,
    ) {
        let (first_atom, first_value, end) = (self.atoms.len() as u32, self.values.len() as u32, start + run.len());
        for accesses in &mut self.memory {
            accesses.last_store = None;
            accesses.loads_since.clear();
        }
        let fresh = |unit: Unit, writer| Value {
            bank: u8::from(code.units[unit].bank != Bank::Scalar),
            outlives: liveness.is_live(unit, 2 * end as u32),
            is_address: false,
            writer,
            readers: 0,
            last_read: NONE,
        };
        for steps in run.chunk_by(|_, next| next.1) {
            let (atom, first_read, first_link) = (self.atoms.len() as u32, self.reads.len(), self.earlier.len());
            let (mut class, mut delay) = (Class::Plain, Delay { issue: 0, result: 0 });
            for step in &code.steps[start..start + steps.len()] {
                let (own_class, own_delay) = self.cost(config, step);
                class = if own_class == Class::Plain { class } else { own_class };
                delay = Delay {
                    issue: delay.issue + own_delay.issue,
                    result: delay.result.max(delay.issue + own_delay.result),
                };
                for unit in step.src.iter().flat_map(|temp| temp.units()) {
                    if !(first_value..NONE).contains(&self.value_of[unit.index()]) {
                        self.value_of[unit.index()] = self.values.len() as u32;
                        self.values.push(fresh(unit, NONE));
                    }
                    self.read(atom, self.value_of[unit.index()], matches!(own_class, Class::Load { .. }), first_link);
                }
                for unit in step.dst.iter().flat_map(|temp| temp.units()).filter(|_| !step.tied) {
                    self.value_of[unit.index()] = self.values.len() as u32;
                    self.values.push(fresh(unit, atom));
                    if let Some(old) = code.units[unit].replaces.expand() {
                        self.follow_readers(atom, self.value_of[old.index()], first_value, first_link);
                    }
                }
            }
            self.order_access(atom, steps[0].0);
            let since = |first: usize, end: usize| Span { start: first as u32, len: (end - first) as u32 };
            self.atoms.push(Atom {
                steps: since(start, start + steps.len()),
                reads: since(first_read, self.reads.len()),
                earlier: since(first_link, self.earlier.len()),
                later: Span::default(),
                writes: Pressure::default(),
                class,
                delay,
            });
            start += steps.len();
        }
        for value in self.values[first_value as usize..].iter().filter(|value| value.outlives || value.readers != 0) {
            if let Some(writer) = self.atoms.get_mut(value.writer as usize) {
                writer.writes[value.bank.into()] += 1;
            }
        }
        let (atoms, values) = (first_atom..self.atoms.len() as u32, first_value..self.values.len() as u32);
        self.regions.push(Region { atoms, values, entry });
    }

    fn read(&mut self, atom: u32, index: u32, is_address: bool, first_link: usize) {
        let value = &mut self.values[index as usize];
        if value.writer == atom || self.reads.get(value.last_read as usize).is_some_and(|read| read.atom == atom) {
            return;
        }
        let previous = std::mem::replace(&mut value.last_read, self.reads.len() as u32);
        self.reads.push(Read { value: index, atom, previous });
        (value.readers, value.is_address) = (value.readers + 1, value.is_address | is_address);
        if value.writer != NONE
            && self.earlier[first_link..].last().is_none_or(|last| last.atom != value.writer || !last.carries)
        {
            self.earlier.push(Link { atom: value.writer, carries: true });
        }
    }

    /// The next round's value of a loop stays after the readers of this round's, so that one register can hold both.
    fn follow_readers(&mut self, atom: u32, old: u32, first_value: u32, first_link: usize) {
        let Some(value) = self.values.get(old as usize).filter(|_| old >= first_value) else { return };
        let reads = std::iter::successors(self.reads.get(value.last_read as usize), |read| {
            self.reads.get(read.previous as usize)
        });
        for read in reads.filter(|read| read.atom != atom) {
            if self.earlier[first_link..].last().is_none_or(|last| last.atom != read.atom) {
                self.earlier.push(Link { atom: read.atom, carries: false });
            }
        }
    }

    fn order_access(&mut self, atom: u32, order: Order) {
        let (Order::Load(spaces) | Order::Store(spaces)) = order else { return };
        let first_link = self.earlier.len();
        let mut follow = |atom| {
            if !self.earlier[first_link..].iter().rev().take(4).any(|link| link.atom == atom) {
                self.earlier.push(Link { atom, carries: false });
            }
        };
        for (_, accesses) in (0..).zip(&mut self.memory).filter(|(bit, _)| spaces.bits() >> bit & 1 != 0) {
            accesses.last_store.into_iter().for_each(&mut follow);
            if let Order::Store(_) = order {
                accesses.loads_since.drain(..).for_each(&mut follow);
                accesses.last_store = Some(atom);
            } else {
                accesses.loads_since.push(atom);
            }
        }
    }

    fn cost(&mut self, config: &Config, step: &Step) -> (Class, Delay) {
        let timing = &config.processor.timing;
        let row = match (step.kind, config.isa().row(step.inst.op)) {
            (Kind::Machine | Kind::Address(_), Some(row)) => row,
            (Kind::Copy, _) if !step.src[0].is_present() => return (Class::Plain, timing.vector),
            // Most copies are coalesced.
            _ => return (Class::Plain, Delay { issue: 0, result: 0 }),
        };
        let fetch = |is_near| if step.dst[0].is_present() { Class::Load { is_near } } else { Class::Plain };
        match self.pipelines.of(row) {
            Pipeline::Scalar => (Class::Plain, timing.scalar),
            Pipeline::ScalarMemory => (fetch(false), timing.scalar_memory),
            Pipeline::Lds => (fetch(true), timing.lds),
            Pipeline::VectorMemory | Pipeline::Flat => (fetch(false), timing.vector_memory),
            Pipeline::Matrix { passes, .. } => {
                (Class::Matrix, Delay { result: timing.matrix_pass * u16::from(passes), ..timing.vector })
            }
            _ if row.dst[0].ty == Type::F64 => (Class::Plain, timing.double),
            Pipeline::Transcendental => (Class::Plain, timing.slow),
            _ if matches!(row.op, Op::VMulLoU32 | Op::VMulHiU32 | Op::VMulHiI32 | Op::VMadU64U32 | Op::VMadI64I32) => {
                (Class::Plain, timing.slow)
            }
            _ => (Class::Plain, timing.vector),
        }
    }

    fn link_forward(&mut self) {
        self.earlier.iter().for_each(|link| self.atoms[link.atom as usize].later.len += 1);
        let mut start = 0;
        for atom in &mut self.atoms {
            (start, atom.later) = (start + atom.later.len, Span { start, len: 0 });
        }
        self.later.clear();
        self.later.resize(self.earlier.len(), Link::default());
        for atom in 0..self.atoms.len() {
            for link in &self.earlier[self.atoms[atom].earlier.range()] {
                let later = &mut self.atoms[link.atom as usize].later;
                self.later[later.range().end] = Link { atom: atom as u32, ..*link };
                later.len += 1;
            }
        }
    }
}

/// By step: what is live just before it.
fn live_before(code: &Code, liveness: &Liveness) -> Vec<Pressure> {
    let mut live = vec![Pressure::default(); code.steps.len() + 2];
    for (unit, data) in code.units.iter() {
        let bank = usize::from(data.bank != Bank::Scalar);
        for range in liveness.ranges(unit) {
            live[range.start.div_ceil(2) as usize][bank] += 1;
            live[range.end.div_ceil(2) as usize][bank] -= 1;
        }
    }
    (1..live.len()).for_each(|index| live[index] = live[index] + live[index - 1]);
    live
}

/// Counts what is live while a region's atoms are placed one by one.
#[derive(Default)]
pub struct Tally {
    first_value: usize,
    /// By value of the region: how many of its readers are yet to be placed.
    unplaced: Vec<u32>,
}

impl Tally {
    pub fn start(&mut self, graph: &Graph, region: &Region) {
        let values = &graph.values[region.values.start as usize..region.values.end as usize];
        self.first_value = region.values.start as usize;
        self.unplaced.clear();
        self.unplaced.extend(values.iter().map(|value| value.readers + u32::from(value.outlives)));
    }

    /// What placing an atom now would add.
    pub fn growth(&self, graph: &Graph, atom: u32) -> Pressure {
        let mut growth = graph.atoms[atom as usize].writes;
        for value in graph.values_read(atom) {
            growth[graph.values[value].bank.into()] -= i32::from(self.unplaced[value - self.first_value] == 1);
        }
        growth
    }

    pub fn place(&mut self, graph: &Graph, atom: u32) -> Pressure {
        let growth = self.growth(graph, atom);
        graph.values_read(atom).for_each(|value| self.unplaced[value - self.first_value] -= 1);
        growth
    }

    /// What is live after each atom of an order.
    pub fn profile<'a>(
        &'a mut self,
        graph: &'a Graph,
        region: &Region,
        order: &'a [u32],
    ) -> impl Iterator<Item = Pressure> + 'a {
        self.start(graph, region);
        order.iter().scan(region.entry, |live, &atom| {
            *live = *live + self.place(graph, atom);
            Some(*live)
        })
    }
}
