//! Assembly text, as `llvm-mc` writes and reads it. This file holds the vocabulary that both directions share.

mod assemble;
mod expression;
mod image;
mod immediate;
mod parse;
mod policy;
mod print;

use crate::validate::has_result;
use crate::{Encoding, Flags, Format, Immediate, Inst, Isa, Op, Operand, Row, Slot, Traits};
pub use assemble::Numbers;
use expression::integer;
pub(crate) use policy::temporal_hint;

/// A comma-separated item of an instruction's text.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Dst(usize),
    Src(usize),
    Imm,
    /// A scalar load's offset: a register or a number.
    ScalarOffset,
    /// That of a scaled product.
    Accumulator,
}

/// The items of `inst` in the order that they are written. It looks only at the flags of `inst`.
fn positions(row: &Row, inst: &Inst) -> impl Iterator<Item = Position> + use<> {
    use Position::*;
    let data = if row.src[Inst::DATA].is_present() { Src(Inst::DATA) } else { Dst(0) };
    let order = match row.format {
        Format::Smem => vec![data, Src(Inst::BASE), ScalarOffset],
        Format::Mubuf | Format::Mimg => vec![data, Src(Inst::ADDRESS), Src(Inst::BASE), Src(Inst::OFFSET)],
        Format::Ds | Format::Flat | Format::Scratch | Format::Global => vec![Dst(0), Src(0), Src(1), Src(2)],
        Format::Mai if row.is_scaled() => vec![Dst(0), Src(0), Src(1), Accumulator, Src(2), Src(3)],
        _ if matches!(row.op, Op::SSetregB32 | Op::SSetregImm32B32) => vec![Imm, Src(0)],
        _ => vec![Dst(0), Dst(1), Src(0), Src(1), Src(2), Imm],
    };
    let result = has_result(row, inst);
    let (dst, src, imm) = (row.dst, row.src, !matches!(row.imm, Immediate::None | Immediate::TruthTable));
    order.into_iter().filter(move |position| match *position {
        Dst(0) => result,
        Dst(index) => dst[index].is_present(),
        Src(index) => src[index].is_present(),
        Imm | ScalarOffset => imm,
        Accumulator => true,
    })
}

/// Whether a VGPR in this slot is written with `.l` or `.h`.
fn is_half(isa: Isa, row: &Row, slot: Slot) -> bool {
    isa.encoding().names_halves() && row.format.is_vector_alu() && row.format != Format::Vop3p && slot.ty.is_16_bit()
}

/// The `op_sel` bits that the text lists, in order.
fn op_sel_bits(row: &Row, dpp: bool) -> impl Iterator<Item = u32> + use<> {
    let sources = match row.op {
        // These keep part of their selection in the bit of a third source that they lack.
        Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 | Op::VFmacF16 => 3,
        _ if row.traits.contains(Traits::PARTIAL) && row.op_sel & 4 != 0 => 3,
        _ if is_row_permute(row.op) => 2,
        _ => source_count(row),
    };
    let has_dst = match row.format {
        Format::Vop3p | Format::Mai => false,
        Format::Vopc => row.dst[0].is_present() && !dpp,
        _ => !is_row_permute(row.op),
    };
    (0..sources).chain(has_dst.then_some(3))
}

/// Their `op_sel` holds DPP's two flags.
fn is_row_permute(op: Op) -> bool {
    matches!(op, Op::VPermlane16B32 | Op::VPermlanex16B32 | Op::VPermlane16VarB32 | Op::VPermlanex16VarB32)
}

/// Where gfx12 writes `op_sel` as a number: the name, and the bit of `op_sel` for each of the number's two.
fn selector(isa: Isa, row: &Row) -> Option<(&'static str, [u32; 2])> {
    match row.op {
        _ if isa.encoding() != Encoding::Gfx12 => None,
        Op::VCvtF32Fp8 | Op::VCvtF32Bf8 => Some(("byte_sel", [1, 0])),
        Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 => Some(("byte_sel", [2, 3])),
        _ => row.is_sparse().then_some(("index_key", [0, 1])),
    }
}

fn source_count(row: &Row) -> u32 {
    row.src[..3].iter().filter(|slot| slot.is_present()).count() as u32
}

/// The words for a memory instruction's flags, in the order that they are written around the offset.
fn memory_flags(isa: Isa, row: &Row) -> &'static [(&'static str, Flags)] {
    use Flags as F;
    if isa.has_scope_bits() && row.format.is_vector_memory() {
        &[("sc0", F::GLC), ("nt", F::SLC), ("sc1", F::SC1), ("lds", F::LDS)]
    } else if isa.has_temporal_hints() {
        &[]
    } else {
        &[("glc", F::GLC), ("slc", F::SLC), ("dlc", F::DLC), ("lds", F::LDS)]
    }
}

const ADDRESS_FLAGS: [(&str, Flags); 2] = [("idxen", Flags::IDXEN), ("offen", Flags::OFFEN)];

/// Pairs with a name, whose halves add `_lo` and `_hi`. The last two are ordinary SGPRs since gfx10.
const PAIRS: [(&str, Operand); 4] = [
    ("vcc", Operand::VCC),
    ("exec", Operand::EXEC),
    ("flat_scratch", Operand::FLAT_SCRATCH),
    ("xnack_mask", Operand::FLAT_SCRATCH.plus(2)),
];

const SPECIALS: [(&str, Operand); 9] = [
    ("m0", Operand::M0),
    ("null", Operand::NULL),
    ("src_shared_base", Operand::SHARED_BASE),
    ("src_shared_limit", Operand::SHARED_LIMIT),
    ("src_private_base", Operand::PRIVATE_BASE),
    ("src_private_limit", Operand::PRIVATE_LIMIT),
    ("src_vccz", Operand::VCCZ),
    ("src_execz", Operand::EXECZ),
    ("src_scc", Operand::SCC),
];

const INVERSE_TWO_PI_F64: &str = "0.15915494309189532";
const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
const OUTPUT_MODIFIERS: [&str; 3] = ["mul:2", "mul:4", "div:2"];

/// DPP controls with an argument from 0 to 15, by their first value.
fn dpp_ranges(isa: Isa) -> [(&'static str, u16); 5] {
    let share = match isa.encoding() {
        Encoding::Gfx9 => "row_newbcast",
        _ => "row_share",
    };
    [("row_shl", 0x100), ("row_shr", 0x110), ("row_ror", 0x120), (share, 0x150), ("row_xmask", 0x160)]
}

const DPP_WORDS: [(&str, u16); 8] = [
    ("wave_shl:1", 0x130),
    ("wave_rol:1", 0x134),
    ("wave_shr:1", 0x138),
    ("wave_ror:1", 0x13c),
    ("row_mirror", 0x140),
    ("row_half_mirror", 0x141),
    ("row_bcast:15", 0x142),
    ("row_bcast:31", 0x143),
];

/// The value that a table gives a name.
fn named<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> Option<&'static str> {
    table.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
}

/// Splits at the characters for which `separates` holds, outside brackets.
fn split_outside(text: &str, separates: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    let splits = move |c: char| {
        depth = (depth + usize::from("([".contains(c))).saturating_sub(usize::from(")]".contains(c)));
        depth == 0 && separates(c)
    };
    text.split(splits).filter(|word| !word.is_empty())
}

/// The inside of `name(...)`.
fn call<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')
}
