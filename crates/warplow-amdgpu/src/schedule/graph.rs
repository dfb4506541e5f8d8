//! What must come before what.
//!
//! A *region* is a run of instructions that may move. A *bundle* is the instructions of one selected instruction, or of
//! several that pass a carry or a condition in SCC or VCC. Bundles move whole, so those two registers need no tracking.
//! Within a region every virtual register is written by one bundle. A real one may have many values, each of which
//! waits for the readers of the last.

use super::cost::{Cost, Unit};
use super::hints::class_of;
use super::memory::{Accesses, Footprint};
use crate::code::{Bank, Classes, Code, Instr, Kind, Liveness, Order, Spaces, Temp, VReg};
use crate::processor::Config;
use cranelift_entity::EntityRef;
use std::ops::{Add, Index, IndexMut, Range, Sub};
use warplow_amdgpu_isa::{Implicit, Operand};
use warplow_ir::Span;

pub const SCALAR: usize = 0;
pub const VECTOR: usize = 1;
pub const NONE: u32 = u32::MAX;

/// A number of scalar and of vector registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

impl Sub for Pressure {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1]])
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

#[derive(Clone, Copy, Debug)]
pub struct InstrBundle {
    pub instrs: Span,
    /// In [`Graph::reads`], [`Graph::earlier`] and [`Graph::later`].
    pub reads: Span,
    pub earlier: Span,
    pub later: Span,
    /// The registers that it brings to life.
    pub writes: Pressure,
    /// Those whose last reader it is, in the order of the code.
    frees: Pressure,
    pub cost: Cost,
    /// Only in a region with hints.
    pub classes: Classes,
}

/// A virtual register, as one region sees it.
#[derive(Clone, Copy, Debug)]
pub struct RegionValue {
    pub bank: u8,
    /// It is live after the region.
    pub outlives: bool,
    /// Some load takes it as its address.
    pub is_address: bool,
    pub writer: u32,
    is_result: bool,
    /// How many bundles read it, and the entry in [`Graph::reads`] of the last.
    pub readers: u32,
    last_read: u32,
    /// The last bundle that reads or writes it.
    last_user: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Read {
    pub value: u32,
    bundle: u32,
    /// The value's read before this one.
    previous: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    pub bundle: u32,
    /// A value passes.
    pub carries: bool,
    /// It is the earlier bundle's result, which takes time, and not a copy of one of its operands.
    pub waits: bool,
}

#[derive(Clone, Debug)]
pub struct Region {
    bundles: Range<u32>,
    pub values: Range<u32>,
    pub groups: Range<usize>,
    /// What is live at its start.
    pub entry: Pressure,
}

impl Region {
    pub fn bundles(&self) -> Range<usize> {
        self.bundles.start as usize..self.bundles.end as usize
    }
}

/// A `sched.group.barrier`.
#[derive(Clone, Copy)]
pub struct Group {
    pub bundle: u32,
    pub classes: Classes,
    pub size: u16,
    pub pipeline: u16,
}

#[derive(Default)]
pub struct Graph {
    pub regions: Vec<Region>,
    pub bundles: Vec<InstrBundle>,
    pub values: Vec<RegionValue>,
    pub reads: Vec<Read>,
    earlier: Vec<Link>,
    later: Vec<Link>,
    pub groups: Vec<Group>,
    /// By register: its latest entry in `values`.
    value_of: Vec<u32>,
    /// Of the region that is being built: its first value, its end, and its accesses by space and by class.
    first_value: u32,
    end: u32,
    memory: [Accesses; Spaces::all().bits().count_ones() as usize],
    classes: [Accesses; u16::BITS as usize],
}

/// The code that a graph is built from. It has no liveness once it is allocated.
#[derive(Clone, Copy)]
struct Source<'a> {
    config: &'a Config,
    code: &'a Code,
    liveness: Option<&'a Liveness>,
}

impl Source<'_> {
    #[inline]
    fn key(&self, vreg: VReg) -> usize {
        if self.liveness.is_some() { vreg.index() } else { self.code.register(vreg.into()).code().into() }
    }
}

/// Adds a link that carries no value, unless the bundle at hand has just got it.
fn follow(links: &mut Vec<Link>, first_link: usize, bundle: u32) {
    if !links[first_link..].iter().rev().take(4).any(|link| link.bundle == bundle) {
        links.push(Link { bundle, ..Link::default() });
    }
}

impl Graph {
    pub fn earlier(&self, bundle: u32) -> &[Link] {
        &self.earlier[self.bundles[bundle as usize].earlier.range()]
    }

    pub fn later(&self, bundle: u32) -> &[Link] {
        &self.later[self.bundles[bundle as usize].later.range()]
    }

    /// The values that a bundle reads, once each.
    #[inline]
    pub fn values_read(&self, bundle: u32) -> impl Iterator<Item = usize> {
        self.reads[self.bundles[bundle as usize].reads.range()].iter().map(|read| read.value as usize)
    }

    /// The bundles that read a value.
    pub fn readers(&self, value: usize) -> impl Iterator<Item = u32> {
        let last = self.reads.get(self.values[value].last_read as usize);
        std::iter::successors(last, |read| self.reads.get(read.previous as usize)).map(|read| read.bundle)
    }

    /// Gives the most vector registers that are live outside every region.
    pub fn build(&mut self, config: &Config, code: &Code, liveness: Option<&Liveness>) -> i32 {
        self.regions.clear();
        self.bundles.clear();
        self.values.clear();
        self.reads.clear();
        self.earlier.clear();
        self.value_of.clear();
        self.groups.clear();
        self.value_of.resize(if liveness.is_some() { code.vregs.len() } else { 3 * 256 }, NONE);
        // Room that is not used costs nothing, while growing leaves copies behind.
        self.bundles.reserve(code.instrs.len());
        self.values.reserve(2 * code.instrs.len());
        self.reads.reserve(3 * code.instrs.len());
        self.earlier.reserve(2 * code.instrs.len());

        let (orders, live) = (Self::glue(config, &code.instrs), live_before(code, liveness));
        let (mut start, mut peak) = (0, 0);
        for run in orders.chunk_by(|a, b| (a.0 == Order::Fixed) == (b.0 == Order::Fixed)) {
            let end = start + run.len();
            if run[0].0 == Order::Fixed || run[1..].iter().all(|instr| instr.1) {
                // In between, copies that will be coalesced count twice.
                peak = peak.max(live[start..=end].iter().map(|live| live[VECTOR]).min().unwrap_or(0));
            } else {
                self.add_region(Source { config, code, liveness }, start, run, live[start]);
            }
            start = end;
        }
        self.link_forward();
        peak
    }

    /// For each instruction: its bundle's order, and whether it belongs to the bundle of the instruction before.
    fn glue(config: &Config, instrs: &[Instr]) -> Vec<(Order, bool)> {
        let mut orders: Vec<(Order, bool)> = Vec::with_capacity(instrs.len());
        let (mut condition, mut carry) = (0, 0);
        for (index, instr @ Instr { inst, kind, .. }) in instrs.iter().enumerate() {
            orders.push((instr.order, instr.is_joined));
            let (Kind::Machine | Kind::Branch(_), Some(row)) = (kind, config.isa().row(inst.op)) else { continue };
            let reads_carry = inst.has_source(Operand::VCC) || row.reads.contains(Implicit::VCC);
            for (reads, writer) in [(row.reads.contains(Implicit::SCC), condition), (reads_carry, carry)] {
                if reads {
                    orders[writer + 1..].iter_mut().for_each(|order| order.1 = true);
                }
            }
            if row.writes.contains(Implicit::SCC) {
                condition = index;
            }
            if inst.has_destination(Operand::VCC) {
                carry = index;
            }
        }
        for bundle in orders.chunk_by_mut(|_, next| next.1).filter(|bundle| bundle.len() > 1) {
            let order = bundle.iter().fold(Order::Free, |order, instr| order.and(instr.0));
            bundle.iter_mut().for_each(|instr| instr.0 = order);
        }
        orders
    }

    /// `run` is the orders of the instructions from `start` on.
    fn add_region(&mut self, source: Source, mut start: usize, run: &[(Order, bool)], entry: Pressure) {
        let Source { config, code, .. } = source;
        let (first_bundle, first_group, end) = (self.bundles.len() as u32, self.groups.len(), start + run.len());
        (self.first_value, self.end) = (self.values.len() as u32, end as u32);
        self.memory.iter_mut().for_each(Accesses::clear);
        let is_hinted =
            code.instrs[start..end].iter().any(|instr| matches!(instr.kind, Kind::Barrier(_) | Kind::Group { .. }));
        if is_hinted {
            self.classes.iter_mut().for_each(Accesses::clear);
        }
        for orders in run.chunk_by(|_, next| next.1) {
            let (bundle, first_read, first_link) = (self.bundles.len() as u32, self.reads.len(), self.earlier.len());
            let (instrs, mut cost) = (&code.instrs[start..start + orders.len()], Cost::NOTHING);
            let (mut print, mut accesses, mut has_result) = (None, 0, false);
            for instr in instrs.iter().filter(|instr| source.liveness.is_some() || !code.is_idle_copy(instr)) {
                let own = Cost::of(config, code, instr);
                cost = if instrs.len() == 1 { own } else { cost.then(own) };
                self.add_reads(source, bundle, instr, own.is_load, first_link);
                if matches!(own.unit, Unit::Lds | Unit::Memory | Unit::ScalarMemory)
                    || matches!(instr.kind, Kind::Lane(_) | Kind::Asm(_))
                {
                    let value_of = |vreg| self.value_of[source.key(vreg)];
                    (print, accesses) = (Footprint::of(config.isa(), instr, value_of), accesses + 1);
                }
                // A copy after a load, as of one half of a pair, passes the result on.
                has_result |= instr.kind != Kind::Copy || instrs.len() == 1;
                self.add_writes(source, bundle, instr, has_result, first_link);
            }
            self.order_access(bundle, orders[0].0, print.filter(|_| accesses == 1));
            let classes = if is_hinted { self.follow_hints(config, bundle, instrs) } else { Classes::empty() };
            let since = |first: usize, end: usize| Span { start: first as u32, len: (end - first) as u32 };
            self.bundles.push(InstrBundle {
                instrs: since(start, start + instrs.len()),
                reads: since(first_read, self.reads.len()),
                earlier: since(first_link, self.earlier.len()),
                later: Span::default(),
                writes: Pressure::default(),
                frees: Pressure::default(),
                cost,
                classes,
            });
            start += instrs.len();
        }
        for value in
            self.values[self.first_value as usize..].iter().filter(|value| value.outlives || value.readers != 0)
        {
            if let Some(writer) = self.bundles.get_mut(value.writer as usize) {
                writer.writes[value.bank.into()] += 1;
            }
            if !value.outlives {
                self.bundles[value.last_user as usize].frees[value.bank.into()] += 1;
            }
        }
        let (bundles, values) = (first_bundle..self.bundles.len() as u32, self.first_value..self.values.len() as u32);
        self.regions.push(Region { bundles, values, groups: first_group..self.groups.len(), entry });
    }

    #[inline(always)]
    fn add_value(&mut self, source: Source, vreg: VReg, writer: u32, is_result: bool) {
        self.value_of[source.key(vreg)] = self.values.len() as u32;
        self.values.push(RegionValue {
            bank: u8::from(source.code.vregs[vreg].bank != Bank::Scalar),
            outlives: source.liveness.is_some_and(|liveness| liveness.is_live(vreg, 2 * self.end)),
            is_address: false,
            writer,
            is_result,
            readers: 0,
            last_read: NONE,
            last_user: writer,
        });
    }

    /// Before allocation, a tied result has had its first value from a copy in the same bundle.
    fn add_reads(&mut self, source: Source, bundle: u32, instr: &Instr, is_address: bool, first_link: usize) {
        for &temp in &instr.src {
            self.add_read(source, bundle, temp, is_address, first_link);
        }
        if instr.tied && source.liveness.is_none() {
            self.add_read(source, bundle, instr.dst[0], is_address, first_link);
        }
    }

    #[inline(always)]
    fn add_read(&mut self, source: Source, bundle: u32, temp: Temp, is_address: bool, first_link: usize) {
        for vreg in temp.vregs() {
            let mut value = self.value_of[source.key(vreg)];
            if !(self.first_value..NONE).contains(&value) {
                value = self.values.len() as u32;
                self.add_value(source, vreg, NONE, false);
            }
            self.read(bundle, value, is_address, first_link);
        }
    }

    fn add_writes(&mut self, source: Source, bundle: u32, instr: &Instr, is_result: bool, first_link: usize) {
        instr.each_write(|vreg| {
            if instr.tied && source.liveness.is_some() {
                let value = self.values.get_mut(self.value_of[vreg.index()] as usize);
                return value.into_iter().for_each(|it| it.is_result = true);
            }
            if source.liveness.is_none() {
                let old = self.value_of[source.key(vreg)];
                self.follow_readers(bundle, old, first_link);
                let writer = self.values.get(old as usize).filter(|_| old >= self.first_value).map(|old| old.writer);
                writer
                    .filter(|&it| it != NONE && it != bundle)
                    .inspect(|&it| follow(&mut self.earlier, first_link, it));
            } else if let Some(old) = source.code.vregs[vreg].replaces.expand() {
                // The next round's value stays after the readers of this round's, so that one register can hold both.
                self.follow_readers(bundle, self.value_of[old.index()], first_link);
            }
            self.add_value(source, vreg, bundle, is_result);
        });
    }

    /// Gives the bundle's classes.
    #[cold]
    fn follow_hints(&mut self, config: &Config, bundle: u32, instrs: &[Instr]) -> Classes {
        let classes: Classes = instrs.iter().map(|instr| class_of(config.isa(), instr)).collect();
        match instrs[0].kind {
            Kind::Barrier(passing) => self.order_class(bundle, !passing, true),
            Kind::Group { classes, size, pipeline } => self.groups.push(Group { bundle, classes, size, pipeline }),
            _ => self.order_class(bundle, classes, false),
        }
        classes
    }

    #[inline(always)]
    fn read(&mut self, bundle: u32, index: u32, is_address: bool, first_link: usize) {
        let value = &mut self.values[index as usize];
        if std::mem::replace(&mut value.last_user, bundle) == bundle {
            return;
        }
        let previous = std::mem::replace(&mut value.last_read, self.reads.len() as u32);
        self.reads.push(Read { value: index, bundle, previous });
        (value.readers, value.is_address) = (value.readers + 1, value.is_address | is_address);
        if value.writer != NONE
            && self.earlier[first_link..]
                .last()
                .is_none_or(|last| last.bundle != value.writer || !last.carries || last.waits != value.is_result)
        {
            self.earlier.push(Link { bundle: value.writer, carries: true, waits: value.is_result });
        }
    }

    fn follow_readers(&mut self, bundle: u32, old: u32, first_link: usize) {
        let Some(value) = self.values.get(old as usize).filter(|_| old >= self.first_value) else { return };
        let reads = std::iter::successors(self.reads.get(value.last_read as usize), |read| {
            self.reads.get(read.previous as usize)
        });
        for read in reads.filter(|read| read.bundle != bundle) {
            if self.earlier[first_link..].last().is_none_or(|last| last.bundle != read.bundle) {
                self.earlier.push(Link { bundle: read.bundle, ..Link::default() });
            }
        }
    }

    fn order_access(&mut self, bundle: u32, order: Order, print: Option<Footprint>) {
        let (Order::Load(spaces) | Order::Store(spaces)) = order else { return };
        let (first_link, writes) = (self.earlier.len(), matches!(order, Order::Store(_)));
        for (_, accesses) in (0..).zip(&mut self.memory).filter(|(bit, _)| spaces.bits() >> bit & 1 != 0) {
            accesses.add(bundle, writes, print.as_ref(), |earlier| follow(&mut self.earlier, first_link, earlier));
        }
    }

    /// To its class, an instruction is as a load, and a barrier that it may not pass as a store.
    fn order_class(&mut self, bundle: u32, classes: Classes, is_barrier: bool) {
        let first_link = self.earlier.len();
        for (_, members) in (0..).zip(&mut self.classes).filter(|(bit, _)| classes.bits() >> bit & 1 != 0) {
            members.add(bundle, is_barrier, None, |earlier| follow(&mut self.earlier, first_link, earlier));
        }
    }

    fn link_forward(&mut self) {
        self.earlier.iter().for_each(|link| self.bundles[link.bundle as usize].later.len += 1);
        let mut start = 0;
        for bundle in &mut self.bundles {
            (start, bundle.later) = (start + bundle.later.len, Span { start, len: 0 });
        }
        self.later.clear();
        self.later.resize(self.earlier.len(), Link::default());
        for bundle in 0..self.bundles.len() {
            for link in &self.earlier[self.bundles[bundle].earlier.range()] {
                let later = &mut self.bundles[link.bundle as usize].later;
                self.later[later.range().end] = Link { bundle: bundle as u32, ..*link };
                later.len += 1;
            }
        }
    }
}

/// By instruction: what is live just before it.
fn live_before(code: &Code, liveness: Option<&Liveness>) -> Vec<Pressure> {
    let mut live = vec![Pressure::default(); code.instrs.len() + 2];
    let Some(liveness) = liveness else { return live };
    for (vreg, data) in code.vregs.iter() {
        let bank = usize::from(data.bank != Bank::Scalar);
        for range in liveness.ranges(vreg) {
            live[range.start.div_ceil(2) as usize][bank] += 1;
            live[range.end.div_ceil(2) as usize][bank] -= 1;
        }
    }
    let mut sum = Pressure::default();
    for change in &mut live {
        sum = sum + *change;
        *change = sum;
    }
    live
}

/// Counts what is live while a region's bundles are placed one by one.
#[derive(Default)]
pub struct Tally {
    first_value: usize,
    /// By value of the region: how many of its readers are yet to be placed, and whether it is in a vector register.
    unplaced: Vec<(u32, bool)>,
    profile: Vec<Pressure>,
}

impl Tally {
    pub fn start(&mut self, graph: &Graph, region: &Region) {
        let values = &graph.values[region.values.start as usize..region.values.end as usize];
        self.first_value = region.values.start as usize;
        self.unplaced.clear();
        let entry =
            |value: &RegionValue| (value.readers + u32::from(value.outlives), usize::from(value.bank) == VECTOR);
        self.unplaced.extend(values.iter().map(entry));
    }

    /// What placing a bundle now would add.
    #[inline]
    pub fn growth(&self, graph: &Graph, bundle: u32) -> Pressure {
        let read = graph.values_read(bundle).map(|value| self.unplaced[value - self.first_value]);
        graph.bundles[bundle as usize].writes - Self::freed(read)
    }

    #[inline]
    pub fn place(&mut self, graph: &Graph, bundle: u32) -> Pressure {
        let read = graph.values_read(bundle).map(|value| {
            let entry = &mut self.unplaced[value - self.first_value];
            entry.0 -= 1;
            (entry.0 + 1, entry.1)
        });
        graph.bundles[bundle as usize].writes - Self::freed(read)
    }

    /// What the next reader of these values frees. The two counts share a word, so that nothing branches.
    #[inline(always)]
    fn freed(values: impl Iterator<Item = (u32, bool)>) -> Pressure {
        let freed = values.map(|(readers, is_vector)| u64::from(readers == 1) << (32 * u32::from(is_vector)));
        let both: u64 = freed.sum();
        Pressure::new(both as i32, (both >> 32) as i32)
    }

    /// What is live after each bundle of an order.
    pub fn profile(&mut self, graph: &Graph, region: &Region, order: &[u32]) -> &[Pressure] {
        let (mut profile, mut live) = (std::mem::take(&mut self.profile), region.entry);
        let mut after = |growth| {
            live = live + growth;
            live
        };
        profile.clear();
        if order.is_sorted() {
            profile.extend(graph.bundles[region.bundles()].iter().map(|bundle| after(bundle.writes - bundle.frees)));
        } else {
            self.start(graph, region);
            profile.extend(order.iter().map(|&bundle| after(self.place(graph, bundle))));
        }
        self.profile = profile;
        &self.profile
    }
}
