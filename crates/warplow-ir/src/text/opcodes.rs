//! The words that start instructions, in a hash table that is built at compile time.
//!
//! Which opcode comes next cannot be predicted, so it is found from its first eight bytes with no branch on its letters.

use super::cursor::{Cursor, ONES};
use crate::{BinaryOp, CastOp};

/// The operations that may also be constant expressions.
#[derive(Clone, Copy)]
pub(super) enum Pure {
    Binary(BinaryOp),
    Cast(CastOp),
    FNeg,
    Freeze,
    ICmp,
    FCmp,
    Select,
    GetElementPtr,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue,
    InsertValue,
}

#[derive(Clone, Copy)]
pub(super) enum Opcode {
    Pure(Pure),
    Call,
    Tail,
    Invoke,
    /// The rest of an `invoke`, which is read as an instruction of its own.
    InvokeTargets,
    LandingPad,
    Resume,
    Load,
    Store,
    Phi,
    Branch,
    Switch,
    Alloca,
    AtomicRmw,
    CmpXchg,
    Fence,
    VaArg,
    Return,
    Unreachable,
    Unsupported,
}

const OPCODES: &[(&str, Opcode)] = &[
    ("add", Opcode::Pure(Pure::Binary(BinaryOp::Add))),
    ("sub", Opcode::Pure(Pure::Binary(BinaryOp::Sub))),
    ("mul", Opcode::Pure(Pure::Binary(BinaryOp::Mul))),
    ("udiv", Opcode::Pure(Pure::Binary(BinaryOp::UDiv))),
    ("sdiv", Opcode::Pure(Pure::Binary(BinaryOp::SDiv))),
    ("urem", Opcode::Pure(Pure::Binary(BinaryOp::URem))),
    ("srem", Opcode::Pure(Pure::Binary(BinaryOp::SRem))),
    ("shl", Opcode::Pure(Pure::Binary(BinaryOp::Shl))),
    ("lshr", Opcode::Pure(Pure::Binary(BinaryOp::LShr))),
    ("ashr", Opcode::Pure(Pure::Binary(BinaryOp::AShr))),
    ("and", Opcode::Pure(Pure::Binary(BinaryOp::And))),
    ("or", Opcode::Pure(Pure::Binary(BinaryOp::Or))),
    ("xor", Opcode::Pure(Pure::Binary(BinaryOp::Xor))),
    ("fadd", Opcode::Pure(Pure::Binary(BinaryOp::FAdd))),
    ("fsub", Opcode::Pure(Pure::Binary(BinaryOp::FSub))),
    ("fmul", Opcode::Pure(Pure::Binary(BinaryOp::FMul))),
    ("fdiv", Opcode::Pure(Pure::Binary(BinaryOp::FDiv))),
    ("frem", Opcode::Pure(Pure::Binary(BinaryOp::FRem))),
    ("trunc", Opcode::Pure(Pure::Cast(CastOp::Trunc))),
    ("zext", Opcode::Pure(Pure::Cast(CastOp::ZExt))),
    ("sext", Opcode::Pure(Pure::Cast(CastOp::SExt))),
    ("fptrunc", Opcode::Pure(Pure::Cast(CastOp::FpTrunc))),
    ("fpext", Opcode::Pure(Pure::Cast(CastOp::FpExt))),
    ("fptoui", Opcode::Pure(Pure::Cast(CastOp::FpToUi))),
    ("fptosi", Opcode::Pure(Pure::Cast(CastOp::FpToSi))),
    ("uitofp", Opcode::Pure(Pure::Cast(CastOp::UiToFp))),
    ("sitofp", Opcode::Pure(Pure::Cast(CastOp::SiToFp))),
    ("ptrtoint", Opcode::Pure(Pure::Cast(CastOp::PtrToInt))),
    ("ptrtoaddr", Opcode::Pure(Pure::Cast(CastOp::PtrToInt))),
    ("inttoptr", Opcode::Pure(Pure::Cast(CastOp::IntToPtr))),
    ("bitcast", Opcode::Pure(Pure::Cast(CastOp::Bitcast))),
    ("addrspacecast", Opcode::Pure(Pure::Cast(CastOp::AddrSpaceCast))),
    ("fneg", Opcode::Pure(Pure::FNeg)),
    ("freeze", Opcode::Pure(Pure::Freeze)),
    ("icmp", Opcode::Pure(Pure::ICmp)),
    ("fcmp", Opcode::Pure(Pure::FCmp)),
    ("select", Opcode::Pure(Pure::Select)),
    ("getelementptr", Opcode::Pure(Pure::GetElementPtr)),
    ("extractelement", Opcode::Pure(Pure::ExtractElement)),
    ("insertelement", Opcode::Pure(Pure::InsertElement)),
    ("shufflevector", Opcode::Pure(Pure::ShuffleVector)),
    ("extractvalue", Opcode::Pure(Pure::ExtractValue)),
    ("insertvalue", Opcode::Pure(Pure::InsertValue)),
    ("call", Opcode::Call),
    ("tail", Opcode::Tail),
    ("musttail", Opcode::Tail),
    ("notail", Opcode::Tail),
    ("load", Opcode::Load),
    ("store", Opcode::Store),
    ("phi", Opcode::Phi),
    ("br", Opcode::Branch),
    ("switch", Opcode::Switch),
    ("alloca", Opcode::Alloca),
    ("atomicrmw", Opcode::AtomicRmw),
    ("cmpxchg", Opcode::CmpXchg),
    ("fence", Opcode::Fence),
    ("va_arg", Opcode::VaArg),
    ("ret", Opcode::Return),
    ("unreachable", Opcode::Unreachable),
    ("invoke", Opcode::Invoke),
    ("to", Opcode::InvokeTargets),
    ("resume", Opcode::Resume),
    ("landingpad", Opcode::LandingPad),
    ("catchswitch", Opcode::Unsupported),
    ("catchret", Opcode::Unsupported),
    ("catchpad", Opcode::Unsupported),
    ("cleanupret", Opcode::Unsupported),
    ("cleanuppad", Opcode::Unsupported),
    ("indirectbr", Opcode::Unsupported),
    ("callbr", Opcode::Unsupported),
];

#[derive(Clone, Copy)]
struct Entry {
    /// The word, padded with zeros. An entry that is free has length zero.
    text: [u64; 2],
    length: u8,
    opcode: Opcode,
}

const fn home(first_bytes: u64) -> u8 {
    (first_bytes.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

/// Indices into `ENTRIES`, whose first is the free one.
static SLOTS: [u8; 256] = {
    let (mut slots, mut index) = ([0; 256], 1);
    while index < ENTRIES.len() {
        let mut slot = home(ENTRIES[index].text[0]) as usize;
        while slots[slot] != 0 {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = index as u8;
        index += 1;
    }
    slots
};

static ENTRIES: [Entry; OPCODES.len() + 1] = {
    let (mut entries, mut index) =
        ([Entry { text: [0; 2], length: 0, opcode: Opcode::Unsupported }; OPCODES.len() + 1], 0);
    while index < OPCODES.len() {
        let ((word, opcode), mut text) = (OPCODES[index], [0; 16]);
        text.split_at_mut(word.len()).0.copy_from_slice(word.as_bytes());
        index += 1;
        let text = u128::from_le_bytes(text);
        entries[index] = Entry { text: [text as u64, (text >> 64) as u64], length: word.len() as u8, opcode };
    }
    entries
};

impl Cursor<'_> {
    /// The opcode under the cursor, and its length.
    #[inline(always)]
    pub(super) fn peek_opcode(&self) -> Option<(Opcode, usize)> {
        // An opcode's bytes all have bit 6 set, and the space or parenthesis after it does not.
        let before_end = |bytes: u64| {
            let ends = !bytes & ONES << 6;
            bytes & ((ends & ends.wrapping_neg()) >> 6).wrapping_sub(1)
        };
        let start = before_end(u64::from_le_bytes(self.window(self.at())));
        let rest = if start >> 56 == 0 { 0 } else { before_end(u64::from_le_bytes(self.window(self.at() + 8))) };
        let mut slot = home(start);
        loop {
            let entry = &ENTRIES[usize::from(SLOTS[usize::from(slot)])];
            let length = usize::from(entry.length);
            if entry.text == [start, rest] && length != 0 {
                return (!matches!(self.byte(self.at() + length), b'0'..=b':')).then_some((entry.opcode, length));
            }
            if length == 0 {
                return self.opcode_before_bracket();
            }
            slot = slot.wrapping_add(1);
        }
    }

    /// A square or curly bracket also has that bit, and may follow with no space.
    #[cold]
    fn opcode_before_bracket(&self) -> Option<(Opcode, usize)> {
        let word = self.peek_word();
        // Every other word that is no opcode comes here too, and is spared the search.
        if self.byte(self.at() + word.len()) < b'@' {
            return None;
        }
        OPCODES.iter().find(|known| known.0.as_bytes() == word).map(|known| (known.1, word.len()))
    }
}
