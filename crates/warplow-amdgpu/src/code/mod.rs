//! Machine code on virtual registers, from lowering to the end of allocation.
//!
//! A virtual register is one word. An operand is a run of virtual registers with consecutive numbers, so a part of a
//! tuple needs no copy. Phis have become copies, and the coalescer removes those that it can.

mod holders;
mod liveness;
#[cfg(test)]
mod parse;
mod print;
pub mod ranges;
mod stretches;

pub use holders::Holders;
pub use liveness::Liveness;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use warplow_amdgpu_isa::{Class, Extension, Flags, Format, Inst, Isa, Op, Operand, Traits, Type};
use warplow_codegen::{Alias, Node};
use warplow_ir::GlobalId;

pub const STACK_POINTER: Operand = Operand::sgpr(32);
pub const FRAME_POINTER: Operand = Operand::sgpr(33);
/// The base of allocas that are more aligned than the stack.
pub const ALIGNED_POINTER: Operand = Operand::sgpr(34);
pub const RETURN_ADDRESS: Operand = Operand::sgpr(30);
/// The return address and the three pointers into the stack.
pub const STACK_REGISTERS: std::ops::Range<u32> = 30..35;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Scalar,
    Vector,
    Accumulator,
}

impl Bank {
    pub fn register(self, index: u32) -> Operand {
        match self {
            Self::Scalar => Operand::sgpr(index as u8),
            Self::Vector => Operand::vgpr(index as u8),
            Self::Accumulator => Operand::agpr(index as u8),
        }
    }

    pub fn of(register: Operand) -> Self {
        [Self::Scalar, Self::Vector, Self::Accumulator][usize::from(register.code() >> 8)]
    }
}

/// Whether a call keeps a register. These are LLVM 22's; earlier versions keep more.
pub fn survives_calls(bank: Bank, register: u32) -> bool {
    match bank {
        Bank::Scalar => register >= 96 || (register >= 32 && register % 16 < 8),
        Bank::Vector => register >= 40 && register % 16 >= 8,
        Bank::Accumulator => register >= 32,
    }
}

/// By bank: how many registers a callee uses. It changes those of them that the convention lets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clobbers(pub [u32; 3]);

impl Default for Clobbers {
    fn default() -> Self {
        Self([256; 3])
    }
}

impl Clobbers {
    pub fn and(self, other: Self) -> Self {
        Self([0, 1, 2].map(|bank| self.0[bank].max(other.0[bank])))
    }

    pub fn spares(&self, bank: Bank, register: u32) -> bool {
        register >= self.0[bank as usize] || survives_calls(bank, register)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VRegData {
    pub bank: Bank,
    /// The tuple that it was made in, which it must stay with.
    pub tuple: Temp,
    /// The register that it must have.
    pub fixed: Option<u8>,
    /// It is an operand of a call or of inline assembly, so it keeps its bank.
    pub pinned: bool,
    /// A mask of waiting lanes. It is live from its first mention to its last, whatever the edges say.
    pub is_mask: bool,
    /// The value of a loop that it takes over from in the next round.
    pub replaces: PackedOption<VReg>,
    /// From the allocator: its register, and that nothing reads it.
    pub assigned: Option<u8>,
    pub is_unread: bool,
}

impl VRegData {
    fn new(bank: Bank, tuple: Temp) -> Self {
        let (fixed, assigned, replaces) = Default::default();
        Self { bank, tuple, fixed, pinned: false, is_mask: false, replaces, assigned, is_unread: false }
    }
}

/// Consecutive virtual registers. The default is no operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
// An instruction has six, and large functions spend much of their time touching new memory.
#[repr(Rust, packed)]
pub struct Temp {
    pub first: u32,
    pub len: u8,
}

impl Temp {
    pub fn vregs(self) -> impl Iterator<Item = VReg> {
        (self.first..self.first + u32::from(self.len)).map(VReg)
    }

    pub fn indices(self) -> std::ops::Range<usize> {
        self.first as usize..self.first as usize + usize::from(self.len)
    }

    pub fn vreg(self, index: usize) -> VReg {
        VReg(self.first + index as u32)
    }

    pub fn is_present(self) -> bool {
        self.len != 0
    }

    /// As [`Self::vregs`], with less to set up for the none or one that most operands have.
    #[inline(always)]
    pub fn each(self, visit: &mut impl FnMut(VReg)) {
        let Self { mut first, mut len } = self;
        while len != 0 {
            visit(VReg(first));
            (first, len) = (first + 1, len - 1);
        }
    }
}

impl From<VReg> for Temp {
    fn from(vreg: VReg) -> Self {
        Self { first: vreg.0, len: 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Machine,
    /// One word, from `src[0]` or else from the instruction's own first source.
    Copy,
    Label(u32),
    Branch(u32),
    Address(GlobalId),
    /// An index into [`Code::asm`].
    Asm(u32),
    /// No code: it only reads or writes its operands, as far as liveness goes.
    Marker,
    Call,
    Return,
    /// A spill of `src[0]` to a lane of a register that is kept for that, or a reload of `dst[0]` from it.
    Lane(u32),
    /// No code: only instructions of these classes may be scheduled past it.
    Barrier(Classes),
    /// No code: so many instructions of these classes come next in a pipeline.
    Group {
        classes: Classes,
        size: u16,
        pipeline: u16,
    },
    Async(Async),
}

/// What the program says of the loads into LDS that it waits for by itself. None of it is an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Async {
    /// The next load into LDS is one.
    Load,
    /// The next instruction reads none of what any load into LDS writes.
    Apart,
    Mark,
    /// For all those before the marks but the latest so many.
    Wait(u16),
}

bitflags::bitflags! {
    /// The classes of instructions that scheduling hints name, with the bits of AMDGPUUsage.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Classes: u16 {
        const VECTOR = 0x2;
        const SCALAR = 0x4;
        const MATRIX = 0x8;
        const MEMORY_LOAD = 0x20;
        const MEMORY_STORE = 0x40;
        const LDS_LOAD = 0x100;
        const LDS_STORE = 0x200;
        const TRANSCENDENTAL = 0x400;
        /// What no mask names.
        const OTHER = 0x8000;
    }
}

impl Classes {
    /// Three bits of a mask stand for several classes each.
    pub fn of_mask(mask: u32) -> Self {
        let unions = [
            (0x1, Self::VECTOR | Self::SCALAR | Self::MATRIX | Self::TRANSCENDENTAL),
            (0x10, Self::MEMORY_LOAD | Self::MEMORY_STORE),
            (0x80, Self::LDS_LOAD | Self::LDS_STORE),
        ];
        let implied: Self = unions.into_iter().filter(|union| mask & union.0 != 0).map(|union| union.1).collect();
        (Self::from_bits_truncate(mask as u16) | implied) - Self::OTHER
    }
}

bitflags::bitflags! {
    /// The kinds of memory that cannot overlap.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Spaces: u16 {
        const LDS = 1;
        const SCRATCH = 2;
        /// What the kernel's pointers lead to, other than those with a bit of their own.
        const SHARED_ARGUMENTS = 4;
        /// With a bit for each of the kernel's first `noalias` pointers.
        const GLOBAL = 0xfc;
        /// All that the program can name.
        const ANY = 0xff;
        /// The homes of spilled values, which no fence concerns.
        const SPILLS = 0x100;
    }
}

/// How far the scheduler may move an instruction, beyond keeping it after what it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Free,
    /// Not past a store to these spaces.
    Load(Spaces),
    /// Not past any access to these spaces.
    Store(Spaces),
    /// Not at all, and nothing past it.
    Fixed,
}

impl Order {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Free, order) | (order, Self::Free) => order,
            (Self::Fixed, _) | (_, Self::Fixed) => Self::Fixed,
            (Self::Load(a), Self::Load(b)) => Self::Load(a | b),
            (Self::Load(a) | Self::Store(a), Self::Load(b) | Self::Store(b)) => Self::Store(a | b),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instr {
    pub kind: Kind,
    /// With the operands that need no allocation.
    pub inst: Inst,
    pub dst: [Temp; 2],
    pub src: [Temp; 4],
    /// The first destination is also read.
    pub tied: bool,
    /// No source may share a register with a destination.
    pub writes_early: bool,
    /// It is inline assembly that ends with a load into its outputs in flight. Touching those would wait for it.
    pub writes_late: bool,
    /// The node that it comes from, for line tables and records.
    pub node: PackedOption<Node>,
    pub order: Order,
    pub alias: Alias,
    /// It moves with the instruction before it.
    pub is_joined: bool,
    /// It reads LDS, but none that a load into LDS writes.
    pub is_apart_from_copies: bool,
    /// It is a scratch access that the allocator added, to spill or reload.
    pub is_spill: bool,
    /// It runs with all lanes on.
    pub is_whole_wave: bool,
}

impl Instr {
    pub fn new(kind: Kind, op: Op) -> Self {
        Self {
            kind,
            inst: blank(op),
            dst: Default::default(),
            src: Default::default(),
            tied: false,
            writes_early: false,
            writes_late: false,
            node: None.into(),
            order: Order::Fixed,
            alias: Alias::default(),
            is_joined: false,
            is_apart_from_copies: false,
            is_spill: false,
            is_whole_wave: false,
        }
    }

    pub fn copy(to: VReg, from: VReg) -> Self {
        Self::new(Kind::Copy, Op::VMovB32).writing(to.into()).reading(from.into())
    }

    pub fn constant(to: VReg, bits: u32) -> Self {
        let copy = Self::new(Kind::Copy, Op::VMovB32).writing(to.into());
        Self { inst: with_constant(copy.inst, 0, bits), ..copy }
    }

    pub fn marker() -> Self {
        Self::new(Kind::Marker, Op::SNop)
    }

    /// Makes it nothing, and leaves its place.
    pub fn erase(&mut self) {
        *self = Self { order: self.order, is_joined: self.is_joined, ..Self::new(Kind::Marker, self.inst.op) };
    }

    pub fn writing(mut self, temp: Temp) -> Self {
        self.dst[0] = temp;
        self
    }

    pub fn reading(mut self, temp: Temp) -> Self {
        self.src[0] = temp;
        self
    }

    /// `inst` with all its operands. `register` gives the first register of each that is virtual.
    #[inline]
    pub fn with_registers(&self, isa: Isa, register: impl Fn(Temp) -> Operand) -> Inst {
        let mut inst = self.inst;
        self.put_registers(isa, &mut inst, register);
        inst
    }

    /// The same, in a copy of `inst` that already lies where it is wanted.
    #[inline(always)]
    pub fn put_registers(&self, isa: Isa, inst: &mut Inst, register: impl Fn(Temp) -> Operand) {
        let ([d0, d1], [s0, s1, s2, s3]) = (&mut inst.dst, &mut inst.src);
        let fill = |operand: &mut Operand, temp: Temp| {
            if temp.is_present() {
                *operand = register(temp);
            }
        };
        fill(d0, self.dst[0]);
        fill(d1, self.dst[1]);
        fill(s0, self.src[0]);
        fill(s1, self.src[1]);
        fill(s2, self.src[2]);
        fill(s3, self.src[3]);
        // Matrix instructions and buffer atomics name their tied destination as a source too.
        match self.tied.then(|| isa.row(inst.op)).flatten() {
            Some(row) if row.src[2].class == Class::Accumulator => inst.src[2] = inst.dst[0],
            Some(row) if matches!(row.format, Format::Mubuf | Format::Mimg) && row.traits.contains(Traits::ATOMIC) => {
                inst.src[Inst::DATA] = inst.dst[0]
            }
            Some(row) if row.traits.contains(Traits::SWAP) => inst.src[0] = inst.dst[0].plus(1),
            Some(_) if let Extension::Scaled { accumulator, .. } = &mut inst.extension => *accumulator = inst.dst[0],
            _ => {}
        }
        if is_packed_float(inst.op) {
            select_halves(inst, &self.src);
        }
    }

    /// The virtual registers that it reads.
    pub fn reads(&self) -> impl Iterator<Item = VReg> {
        self.src.iter().chain(self.tied.then_some(&self.dst[0])).flat_map(|temp| temp.vregs())
    }

    pub fn writes(&self) -> impl Iterator<Item = VReg> {
        self.dst.iter().flat_map(|temp| temp.vregs())
    }

    /// As [`Self::reads`], for the walks over all the code: there, a loop over the positions costs more than its body.
    #[inline(always)]
    pub fn each_read(&self, mut visit: impl FnMut(VReg)) {
        self.src[0].each(&mut visit);
        self.src[1].each(&mut visit);
        self.src[2].each(&mut visit);
        self.src[3].each(&mut visit);
        if self.tied {
            self.dst[0].each(&mut visit);
        }
    }

    #[inline(always)]
    pub fn each_write(&self, mut visit: impl FnMut(VReg)) {
        self.dst[0].each(&mut visit);
        self.dst[1].each(&mut visit);
    }

    /// The bits that a copy of a constant writes.
    pub fn copied_constant(&self) -> Option<u32> {
        let bits = self.inst.src[0].constant(Type::B32, self.inst.literal).filter(|_| self.kind == Kind::Copy);
        bits.map(|bits| bits as u32)
    }

    /// The destination and source of a copy between two virtual registers.
    pub fn as_copy(&self) -> Option<(VReg, VReg)> {
        (self.kind == Kind::Copy && self.src[0].is_present()).then(|| (self.dst[0].vreg(0), self.src[0].vreg(0)))
    }
}

/// Whether its sources are pairs of registers, for which one register can stand.
pub fn is_packed_float(op: Op) -> bool {
    matches!(op, Op::VPkFmaF32 | Op::VPkMulF32 | Op::VPkAddF32)
}

/// A packed instruction that takes one register for both halves names the pair that the register lies in.
fn select_halves(inst: &mut Inst, sources: &[Temp]) {
    for (index, _) in sources.iter().enumerate().filter(|(_, temp)| temp.len == 1) {
        let (register, half) = (inst.src[index], inst.src[index].index() & 1);
        inst.src[index] = Bank::of(register).register((register.index() - half).into());
        inst.op_sel |= half << index;
        inst.op_sel_hi = inst.op_sel_hi & !(1 << index) | half << index;
    }
}

/// An instruction with no operands or modifiers. Packed instructions must start from their row instead.
pub fn blank(op: Op) -> Inst {
    let (dst, src, flags, extension) = ([Operand::NONE; 2], [Operand::NONE; 4], Flags::empty(), Extension::None);
    Inst {
        op,
        wide: false,
        dst,
        src,
        literal: 0,
        imm: 0,
        flags,
        neg: 0,
        abs: 0,
        neg_hi: 0,
        sext: 0,
        op_sel: 0,
        op_sel_hi: 0,
        omod: 0,
        extension,
    }
}

/// An instruction on registers that are already known.
pub fn instruction(op: Op, dst: &[Operand], src: &[Operand]) -> Inst {
    let mut inst = blank(op);
    inst.dst[..dst.len()].copy_from_slice(dst);
    inst.src[..src.len()].copy_from_slice(src);
    inst
}

pub fn is_long_shift(op: Op) -> bool {
    matches!(op, Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64)
}

/// Makes a 32-bit constant one of an instruction's sources.
pub fn with_constant(mut inst: Inst, source: usize, bits: u32) -> Inst {
    inst.src[source] = Operand::inline(Type::B32, bits.into()).unwrap_or_else(|| {
        inst.literal = bits;
        Operand::LITERAL
    });
    inst
}

/// An edge that lanes take into a block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Predecessor {
    pub block: u32,
    /// The lanes wait while the wave runs the blocks between, so their scalar values must last through those.
    pub waits: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// Its first instruction.
    pub start: u32,
    pub predecessors: SmallVec<[Predecessor; 2]>,
    pub loop_depth: u8,
}

impl Block {
    /// How often it is taken to run.
    pub fn frequency(&self) -> f32 {
        8f32.powi(self.loop_depth.into())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub instrs: Vec<Instr>,
    /// In the wave's order.
    pub blocks: Vec<Block>,
    pub vregs: PrimaryMap<VReg, VRegData>,
    pub label_count: u32,
    /// For each inline assembly statement in the code: its number in the lowering, and the registers of its operands.
    pub asm: Vec<(usize, Vec<Temp>)>,
    /// The register that the frame is addressed from; none in a kernel, whose frame starts at zero.
    pub frame_base: Option<Operand>,
    pub has_dynamic_alloca: bool,
    /// The stack pointer moves past the frame, for callees or for allocas.
    pub moves_stack: bool,
    /// The scalar registers that are kept from the allocator besides [`STACK_REGISTERS`], a bit each.
    pub kept_sgprs: u128,
    /// Of all its calls.
    pub clobbers: Clobbers,
    /// Whether the positions of the instructions are wanted.
    pub has_lines: bool,
    /// From the allocator: the vector registers whose lanes [`Kind::Lane`] counts through, then those of whole-wave
    /// mode; and the registers that the prologue saves.
    pub lane_registers: Vec<Operand>,
    pub saved_registers: Vec<Operand>,
    /// From the allocator: where `exec` waits during whole-wave mode, if the code has that.
    pub exec_keeper: Option<Operand>,
    /// Only while the compilation is recorded.
    pub holders: Option<Holders>,
}

impl Code {
    #[inline]
    pub fn temp(&mut self, bank: Bank, len: usize) -> Temp {
        let tuple = Temp { first: self.vregs.len() as u32, len: len as u8 };
        let data = VRegData::new(bank, tuple);
        (0..len).for_each(|_| _ = self.vregs.push(data));
        tuple
    }

    pub fn pinned_temp(&mut self, bank: Bank, len: usize) -> Temp {
        let temp = self.temp(bank, len);
        temp.vregs().for_each(|vreg| self.vregs[vreg].pinned = true);
        temp
    }

    /// Virtual registers that must have the registers from `first` on.
    pub fn fixed_temp(&mut self, first: Operand, len: usize) -> Temp {
        let temp = self.pinned_temp(Bank::of(first), len);
        temp.vregs()
            .zip(0..)
            .for_each(|(vreg, index)| self.vregs[vreg].fixed = Some(first.index().saturating_add(index)));
        temp
    }

    pub fn bank(&self, temp: Temp) -> Bank {
        self.vregs[temp.vreg(0)].bank
    }

    /// By virtual register: how many operands read it.
    pub fn count_reads(&self) -> Vec<u32> {
        let mut counts = vec![0; self.vregs.len()];
        self.instrs.iter().for_each(|instr| instr.each_read(|vreg| counts[vreg.0 as usize] += 1));
        counts
    }

    /// By virtual register: how many operands write it.
    pub fn count_writes(&self) -> Vec<u32> {
        let mut counts = vec![0; self.vregs.len()];
        self.instrs.iter().for_each(|instr| instr.each_write(|vreg| counts[vreg.0 as usize] += 1));
        counts
    }

    /// The instructions of a block.
    pub fn span(&self, block: usize) -> std::ops::Range<usize> {
        self.blocks[block].start as usize
            ..self.blocks.get(block + 1).map_or(self.instrs.len(), |next| next.start as usize)
    }

    /// Builds the instructions anew: `instr` is given each old one's index, and adds what stands for it.
    pub fn rewrite(&mut self, mut instr: impl FnMut(&mut Self, &[Instr], usize)) {
        let spans: Vec<_> = (0..self.blocks.len()).map(|block| self.span(block)).collect();
        let room = Vec::with_capacity(self.instrs.len() + self.instrs.len() / 8);
        let old = std::mem::replace(&mut self.instrs, room);
        for (block, span) in spans.into_iter().enumerate() {
            self.blocks[block].start = self.instrs.len() as u32;
            span.for_each(|index| instr(self, &old, index));
        }
    }

    /// Removes the instructions at `indices`, which are in order. Unlike [`Self::rewrite`], it takes no new memory.
    pub fn remove(&mut self, indices: &[usize]) {
        for block in &mut self.blocks {
            block.start -= indices.partition_point(|&index| index < block.start as usize) as u32;
        }
        for (removed, &index) in indices.iter().enumerate() {
            let end = indices.get(removed + 1).copied().unwrap_or(self.instrs.len());
            self.instrs.copy_within(index + 1..end, index - removed);
        }
        self.instrs.truncate(self.instrs.len() - indices.len());
    }

    /// Puts each instruction before the one at its index, and in that one's block. The indices are in order.
    pub fn insert(&mut self, added: &[(u32, Instr)]) {
        for block in &mut self.blocks {
            block.start += added.partition_point(|added| added.0 < block.start) as u32;
        }
        let mut end = self.instrs.len();
        self.instrs.extend(added.iter().map(|added| added.1));
        for (earlier, &(index, instr)) in added.iter().enumerate().rev() {
            let index = index as usize;
            self.instrs.copy_within(index..end, index + earlier + 1);
            (self.instrs[index + earlier], end) = (instr, index);
        }
    }

    /// The first register of an operand of allocated code.
    #[inline]
    pub fn register(&self, temp: Temp) -> Operand {
        let data = &self.vregs[temp.vreg(0)];
        data.assigned.map_or(Operand::NONE, |index| data.bank.register(index.into()))
    }

    /// Whether an instruction of allocated code is a copy that needs no code.
    #[inline]
    pub fn is_idle_copy(&self, instr: &Instr) -> bool {
        let (to, from) = (instr.dst[0], instr.src[0]);
        let source = || if from.is_present() { self.register(from) } else { instr.inst.src[0] };
        instr.kind == Kind::Copy && (self.vregs[to.vreg(0)].is_unread || self.register(to) == source())
    }

    /// All that are kept from the allocator.
    pub fn reserved_sgprs(&self) -> u128 {
        let stack = (1 << STACK_REGISTERS.end) - (1 << STACK_REGISTERS.start);
        self.kept_sgprs | if self.has_stack_registers() { stack } else { 0 }
    }

    /// Whether [`STACK_REGISTERS`] are kept from the allocator.
    pub fn has_stack_registers(&self) -> bool {
        self.frame_base.is_some() || self.moves_stack
    }
}
