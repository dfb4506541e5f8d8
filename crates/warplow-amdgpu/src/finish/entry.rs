//! An entry of a listing: an instruction, the registers that it touches, and what the passes put before it.

use crate::counters::Wait;
use warplow_amdgpu_isa::{Extension, Flags, Format, Implicit, Inst, Op, Operand, Pipeline, Row, Traits, Unused};
use warplow_ir::GlobalId;

#[inline(always)]
pub const fn is_register(operand: Operand) -> bool {
    matches!(operand.code(), 256..768) || operand.is_sgpr() && operand.code() != Operand::NULL.code()
}

/// Consecutive registers, by their operand codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u16,
    pub end: u16,
}

impl Span {
    pub const NONE: Self = Self { start: 0, end: 0 };
    pub const VCC: Self = Self::new(Operand::VCC, 2);
    pub const EXEC: Self = Self::new(Operand::EXEC, 2);
    pub const M0: Self = Self::new(Operand::M0, 1);
    pub const ALL: Self = Self { start: 0, end: 768 };
    /// All of LDS, as if it were one more register, for the loads that write it.
    pub const LDS: Self = Self { start: 768, end: 769 };
    /// Likewise for the loads that the program waits for by itself: a register for each count of marks since.
    pub const ASYNC: Self = Self { start: 769, end: 786 };
    pub const UNMARKED: Self = Self { start: 769, end: 770 };

    /// Empty unless the operand is a register.
    #[inline]
    pub const fn new(first: Operand, dwords: u8) -> Self {
        if is_register(first) { Self { start: first.code(), end: first.code() + dwords as u16 } } else { Self::NONE }
    }

    pub fn len(self) -> u16 {
        self.end - self.start
    }

    pub fn is_scalar(self) -> bool {
        (1..=128).contains(&self.end)
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        (self.start < other.end) & (other.start < self.end)
    }

    #[inline]
    pub fn overlaps_any(self, others: &[Self]) -> bool {
        others.iter().fold(false, |found, other| found | self.overlaps(*other))
    }

    /// The registers folded into one word. Spans whose signatures share no bit do not overlap.
    #[inline(always)]
    pub fn signature(self) -> u64 {
        let ones = !u64::MAX.unbounded_shl(self.len().into());
        // Each file starts at another bit, since low registers are the most used.
        ones.rotate_left(u32::from(self.start + 40 * (self.start >> 8)))
    }
}

bitflags::bitflags! {
    /// The results that `s_waitcnt_depctr` can wait for, by the bits of its operand that are zero to do so.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Results: u16 {
        const OF_SCALAR_UNIT = 1;
        /// These three are the vector unit's.
        const VCC = 1 << 1;
        const SGPRS = 7 << 9;
        const VGPRS = 15 << 12;
    }
}

/// An instruction that keeps two others apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// So many wait states, from 1 up.
    Nops(u8),
    VectorNop,
    /// A vector instruction that changes nothing but, unlike `v_nop`, is really issued.
    VectorFiller,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Of inline assembly, so its encoding is already chosen.
    Verbatim,
    /// A VOPD pair, by the index of its second half in the listing.
    Pair(u32),
    /// To a region.
    Branch(u32),
    /// Its literal is half of the distance from the last `s_getpc_b64` to a symbol.
    Reference {
        global: GlobalId,
        high: bool,
    },
    /// No instruction: it only carries a wait, or marks the asynchronous loads if it writes [`Span::ASYNC`].
    Empty,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub inst: Inst,
    pub role: Role,
    pub pipeline: Pipeline,
    /// The four sources, then [`Self::OLD_RESULT`] and [`Self::UNNAMED`].
    pub reads: [Span; 6],
    /// The two destinations, then what is written without being one.
    pub writes: [Span; 3],
    /// The [signature](Span::signature) of all of those.
    pub touched: u64,
    /// It reads M0 without naming it.
    pub reads_m0: bool,
    /// It converts into a byte or a half of its destination.
    pub is_partial: bool,
    /// Inline assembly may count on its distance from the entry before.
    pub glued: bool,
    /// It may not wait by itself for the vector results that it reads.
    pub lacks_interlock: bool,
    /// The wait that the program asks for just before it.
    pub asked: Wait,

    // What the passes put before it, in this order.
    pub wait: Wait,
    /// Wait until all these are written.
    pub drains: Results,
    /// Write VCC whole, which brings VCCZ up to date.
    pub refreshes_vccz: bool,
    pub separator: Option<Separator>,
    /// Give up the vector registers, which another wave can have while this one's last stores complete.
    pub releases_registers: bool,
    /// The operand of an `s_delay_alu`, or zero.
    pub delay: u16,
    /// The length of the clause that it starts, or zero.
    pub clause: u8,
}

impl Entry {
    /// In `reads`: the first destination if it is read too, or the accumulator of a scaled product.
    pub const OLD_RESULT: usize = 4;
    /// In `reads`: VCC, LDS, or every register if M0 chooses among them.
    pub const UNNAMED: usize = 5;

    #[inline(always)]
    pub fn new(inst: Inst, row: &Row, role: Role) -> Self {
        let ((dst, src), mut touched) = (row.dwords(&inst), 0);
        let mut span = |first: Operand, dwords: u8| {
            let span = Span::new(first, dwords);
            if is_register(first) {
                touched |= span.signature();
            }
            span
        };
        let [s0, s1, s2, s3] = inst.src;
        let mut reads =
            [span(s0, src[0]), span(s1, src[1]), span(s2, src[2]), span(s3, src[3]), Span::NONE, Span::NONE];
        let mut writes = [span(inst.dst[0], dst[0]), span(inst.dst[1], dst[1]), Span::NONE];
        let keeps_result = row.traits.contains(Traits::TIED)
            || matches!(inst.extension, Extension::Sdwa { unused: Unused::Preserve, .. } if row.format != Format::Vopc)
            || inst.op_sel & Inst::DST_HIGH != 0
            || matches!(inst.op, Op::DsLoadU16D16 | Op::DsLoadU16D16Hi);
        reads[Self::OLD_RESULT] = match inst.extension {
            Extension::Scaled { accumulator, .. } => span(accumulator, row.dst[0].dwords),
            _ if keeps_result => writes[0],
            _ => Span::NONE,
        };
        let mut unnamed = |span: Span| {
            touched |= span.signature();
            span
        };
        reads[Self::UNNAMED] = match row.pipeline {
            Pipeline::Lds | Pipeline::Flat => unnamed(Span::LDS),
            _ if row.traits.contains(Traits::INDEXED) => unnamed(Span::ALL),
            _ if row.reads.contains(Implicit::VCC) => unnamed(Span::VCC),
            _ => Span::NONE,
        };
        if matches!(row.pipeline, Pipeline::VectorMemory) {
            let has_no_result = row.traits.contains(Traits::LOAD) && inst.dst[0] == Operand::NONE;
            if has_no_result || inst.flags.contains(Flags::LDS) {
                writes[0] = unnamed(Span::LDS);
            }
        } else if row.writes.contains(Implicit::EXEC) {
            writes[2] = unnamed(Span::EXEC);
        } else if row.traits.contains(Traits::SWAP) {
            writes[2] = reads[0];
        }
        Self {
            inst,
            role,
            pipeline: row.pipeline_of(&inst),
            is_partial: row.traits.contains(Traits::PARTIAL),
            reads_m0: row.reads.contains(Implicit::M0),
            reads,
            writes,
            touched,
            glued: false,
            lacks_interlock: false,
            asked: Wait::NONE,
            wait: Wait::NONE,
            drains: Results::empty(),
            refreshes_vccz: false,
            separator: None,
            releases_registers: false,
            delay: 0,
            clause: 0,
        }
    }

    /// Takes in the second half of a pair. Neither half has more than three registers to read.
    pub fn absorb(&mut self, second: &Self) {
        let (first, mut slots) = (self.reads, self.reads.iter_mut());
        for &span in first.iter().chain(&second.reads).filter(|&&span| span != Span::NONE) {
            slots.next().into_iter().for_each(|slot| *slot = span);
        }
        (self.writes[1], self.touched) = (second.writes[0], self.touched | second.touched);
    }

    pub fn loads_into_lds(&self) -> bool {
        self.writes[0] == Span::LDS || self.writes[0] == Span::UNMARKED
    }

    pub fn is_call(&self) -> bool {
        self.inst.op == Op::SSwappcB64
    }

    pub fn is_return(&self) -> bool {
        self.inst.op == Op::SSetpcB64
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.inst.op, Op::SBranch | Op::SEndpgm | Op::SSetpcB64)
    }

    /// Whether the passes put anything before it.
    #[inline]
    pub fn has_prelude(&self) -> bool {
        self.wait != Wait::NONE
            || !self.drains.is_empty()
            || self.refreshes_vccz
            || self.separator.is_some()
            || self.releases_registers
            || self.delay != 0
            || self.clause != 0
    }
}
