//! Tables of values, and the function body that arranges them in blocks.

use crate::{Effects, Flags, Inst, Op, ParamAttrs, Pos, Result, Span, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "bb");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AsmId(u32);
entity_impl!(AsmId, "asm");

/// Values, and the pools that their [`Span`]s point into. Each body has one, and the module has one for initialisers.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub insts: PrimaryMap<Value, Inst>,
    pub operands: Vec<Value>,
    pub indices: Vec<u32>,
    pub bytes: Vec<u8>,
}

impl Values {
    pub fn add(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags, pos: Pos) -> Value {
        let operands = Span::append(&mut self.operands, operands.iter().copied());
        self.insts.push(Inst { op, ty, operands, pos, flags })
    }

    /// A constant without operands.
    pub fn constant(&mut self, op: Op, ty: Type) -> Value {
        self.add(op, ty, &[], Flags::empty(), Pos::UNKNOWN)
    }

    #[inline(always)]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.operands[self.insts[value].operands.range()]
    }

    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        &mut self.operands[self.insts[value].operands.range()]
    }

    /// The bits of a scalar constant that is at most 64 bits wide, zero-extended.
    #[inline(always)]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        if let Op::Bits(bits) = self.insts[value].op { Some(bits) } else { None }
    }

    /// The bits of a scalar constant, or of every lane of a constant vector.
    pub fn as_splat_bits(&self, value: Value) -> Option<u64> {
        match self.insts[value].op {
            Op::Zero if self.insts[value].ty.is_vector() => Some(0),
            Op::Aggregate if self.insts[value].ty.is_vector() => {
                let mut lanes = self.operands(value).iter().map(|&lane| self.as_bits(lane));
                let first = lanes.next()??;
                lanes.all(|lane| lane == Some(first)).then_some(first)
            }
            _ => self.as_bits(value),
        }
    }

    /// An integer constant that is at most 64 bits wide, sign-extended.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let unused = 64u32.checked_sub(self.insts[value].ty.int_bits()?)?;
        Some((self.as_bits(value)? << unused) as i64 >> unused)
    }
}

impl Index<Value> for Values {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Values {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}

/// What a call says of its callee.
#[derive(Clone, Debug)]
pub struct CallSite {
    /// A function type.
    pub signature: Type,
    pub result: ParamAttrs,
    /// One for each argument.
    pub params: Vec<ParamAttrs>,
    pub effects: Effects,
    pub no_return: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct InlineAsm {
    /// In [`Values::bytes`], unescaped.
    pub template: Span,
    /// In [`Values::bytes`].
    pub constraints: Span,
    /// `None` or `Reads` only if the call says so and the assembly is neither `sideeffect` nor convergent.
    pub effects: Effects,
}

/// The code of a function. Its arguments are its first values, and its entry is its first block.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub values: Values,
    /// Each block's instructions in `code`: phis first, a terminator last. Blocks are in the order of the source.
    pub blocks: PrimaryMap<Block, Span>,
    pub code: Vec<Value>,
    /// The successors of terminators and the predecessors of phis.
    pub block_refs: Vec<Block>,
    pub calls: PrimaryMap<CallId, CallSite>,
    pub asms: PrimaryMap<AsmId, InlineAsm>,
    pub promises: crate::PromiseTable,
    /// It has a `noalias.scope.decl`, so a scope may hold for only one round of a loop, and not for the whole call.
    pub declares_scopes: bool,
}

impl Body {
    /// Turns each instruction for which `bits_of` has an answer into that constant.
    pub fn make_constants(&mut self, bits_of: impl Fn(&Values, Value) -> Result<Option<u64>>) -> Result<()> {
        let mut kept = 0;
        for span in self.blocks.values_mut() {
            let start = kept;
            for index in span.range() {
                let value = self.code[index];
                if let Some(bits) = bits_of(&self.values, value)? {
                    (self.values[value].op, self.values[value].operands) = (Op::Bits(bits), Span::default());
                } else {
                    self.code[kept] = value;
                    kept += 1;
                }
            }
            *span = Span { start: start as u32, len: (kept - start) as u32 };
        }
        self.code.truncate(kept);
        Ok(())
    }

    pub const ENTRY: Block = Block(0);

    /// Gives back the room that the vectors have to spare.
    pub fn shrink_to_fit(&mut self) {
        self.values.insts.shrink_to_fit();
        self.values.operands.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.code.shrink_to_fit();
        self.block_refs.shrink_to_fit();
        self.calls.shrink_to_fit();
    }

    pub fn insts(&self, block: Block) -> &[Value] {
        &self.code[self.blocks[block].range()]
    }

    #[inline(always)]
    pub fn terminator(&self, block: Block) -> Value {
        self.code[self.blocks[block].range().end - 1]
    }

    /// With repeats, where a terminator names a block twice.
    #[inline(always)]
    pub fn successors(&self, block: Block) -> &[Block] {
        match self.values[self.terminator(block)].op {
            Op::Branch(targets) | Op::Switch(targets) => &self.block_refs[targets.range()],
            _ => &[],
        }
    }

    /// The predecessors and values of a phi; nothing for any other value.
    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> + '_ {
        let blocks = if let Op::Phi(blocks) = self.values[phi].op { blocks } else { Span::default() };
        self.block_refs[blocks.range()].iter().copied().zip(self.values.operands(phi).iter().copied())
    }
}
