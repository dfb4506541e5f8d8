//! What the readers of text and of bitcode share: everything but the syntax.
//!
//! A reader says what it has found, in whichever LLVM's terms, and the [`Builder`] puts that into Warplow's one form.
//! So the two forms of a module give the same [`Module`].

pub mod attributes;
mod constants;
pub mod global_metadata;
mod instructions;
pub mod intrinsics;
pub mod metadata;
pub(crate) mod places;
mod promises;
mod upgrades;

pub use instructions::{check_bundle, exchange_ordering, scope_named};

use crate::{Align, Linkage, TargetIntrinsicId, Variable};
use crate::{Body, Compound, DataLayout, Error, Flags, Inst, Module, Op, Pos, Result, Span, Type, Types, Value};
use rustc_hash::FxHashMap;

/// How deeply types, constants and metadata may nest.
pub const MAX_NESTING: u32 = 128;

/// Is given a module's triple (or an empty one) and its data layout (or the default), and returns the layout to use.
pub type ChooseLayout<'a> = dyn FnMut(&str, &DataLayout) -> std::result::Result<DataLayout, String> + 'a;

pub struct Builder {
    pub module: Module,
    /// Where new values go: the function being read or, outside functions, what will be the module's constants.
    pub body: Body,
    /// The operands of the lists being read, innermost last.
    pub stack: Vec<Value>,
    /// Whether operations are constant expressions, which stand in no block and cannot name locals.
    pub in_constant: bool,
    pub keeps_promises: bool,
    recent_constants: constants::Cache,
    target_intrinsics: FxHashMap<String, TargetIntrinsicId>,
    /// How many more bytes the constants that are written once and used often may expand to.
    budget: usize,
}

impl Builder {
    pub fn new(triple: String, layout: DataLayout, source_bytes: usize) -> Self {
        Self {
            module: Module { triple, types: Types::new(layout), ..Module::default() },
            body: Body::default(),
            stack: Vec::new(),
            in_constant: true,
            keeps_promises: false,
            recent_constants: Default::default(),
            target_intrinsics: Default::default(),
            budget: source_bytes.saturating_mul(64).saturating_add(256 << 20).min(u32::MAX as usize / 2),
        }
    }

    #[inline(always)]
    pub fn emit<const N: usize>(&mut self, op: Op, ty: Type, operands: [Value; N], flags: Flags, pos: Pos) -> Value {
        let pool = &mut self.body.values.operands;
        let span = Span { start: pool.len() as u32, len: N as u32 };
        pool.extend(operands);
        self.place(Inst { op, ty, operands: span, pos, flags })
    }

    /// Emits an operation whose operands are on the stack from `base` up.
    pub fn emit_stacked(&mut self, op: Op, ty: Type, base: usize, flags: Flags, pos: Pos) -> Value {
        let operands = Span::append_few(&mut self.body.values.operands, &self.stack[base..]);
        self.stack.truncate(base);
        self.place(Inst { op, ty, operands, pos, flags })
    }

    /// Nothing unwinds on a GPU, so of the two blocks that are listed from `start` on, an `invoke` goes to the first.
    pub fn end_invoke(&mut self, start: usize, pos: Pos) -> Value {
        let returns = self.bits(Type::I1, 1);
        self.emit(Op::Branch(self.blocks_since(start)), Type::VOID, [returns], Flags::empty(), pos)
    }

    #[inline(always)]
    fn place(&mut self, inst: Inst) -> Value {
        let value = self.body.values.insts.push(inst);
        if !self.in_constant {
            self.body.code.push(value);
        }
        value
    }

    #[inline(always)]
    pub fn type_of(&self, value: Value) -> Type {
        self.body.values[value].ty
    }

    pub fn intern(&mut self, compound: Compound, pos: Pos) -> Result<Type> {
        let ty = self.module.types.intern(compound);
        if self.module.types.depth(ty) > MAX_NESTING {
            return Err(too_deep(pos));
        }
        if self.module.types.size(ty) > i64::MAX as u64 {
            return Err(Error::at(pos, "this type is too large"));
        }
        Ok(ty)
    }

    /// LLVM's passes take a variable that states no alignment to have the preferred one, unless a linker may replace it.
    pub fn align_variables(&mut self) {
        let Module { types, globals, .. } = &mut self.module;
        for global in globals.values_mut().filter(|global| global.align.is_none()) {
            if let Some(&Variable { ty, initializer: Some(_), .. }) = global.as_variable()
                && matches!(global.linkage, Linkage::External | Linkage::Internal)
            {
                let least = if types.store_size(ty) > 16 { Align::covering(16) } else { Align::ONE };
                global.align = Some(types.preferred_align(ty).max(least));
            }
        }
    }

    #[inline(always)]
    pub fn check_sized(&self, ty: Type, pos: Pos) -> Result<Type> {
        if self.module.types.is_sized(ty) { Ok(ty) } else { Err(self.type_error(pos, "there is no size to", ty)) }
    }

    /// An error that ends in a type.
    #[cold]
    pub fn type_error(&self, pos: Pos, message: &str, ty: Type) -> Box<Error> {
        Error::at(pos, format!("{message} {}", self.module.types.quote(ty)))
    }

    #[cold]
    pub fn mismatch(&self, pos: Pos, what: impl std::fmt::Display, found: Type, expected: Type) -> Box<Error> {
        let types = &self.module.types;
        Error::at(pos, format!("{what} has type {}, but {} is expected", types.quote(found), types.quote(expected)))
    }
}

#[inline]
pub fn int_type(bits: u64, pos: Pos) -> Result<Type> {
    if !(1..=u64::from(Type::MAX_INT_BITS)).contains(&bits) {
        return Err(Error::at(pos, format!("integers must be 1 to {} bits wide", Type::MAX_INT_BITS)));
    }
    Ok(Type::int(bits as u32))
}

#[inline]
pub fn lane_count(lanes: u64, pos: Pos) -> Result<u32> {
    if !(1..=u64::from(Type::MAX_LANES)).contains(&lanes) {
        return Err(Error::at(pos, format!("vectors must have 1 to {} lanes", Type::MAX_LANES)));
    }
    Ok(lanes as u32)
}

#[cold]
pub fn too_deep(pos: Pos) -> Box<Error> {
    Error::at(pos, format!("nesting more than {MAX_NESTING} deep is not supported"))
}

#[cold]
pub fn unsupported(pos: Pos, word: &[u8]) -> Box<Error> {
    Error::at(pos, format!("`{}` is not supported on GPUs", String::from_utf8_lossy(word)))
}
