//! Types. Scalars and vectors describe themselves; arrays, structs and signatures are interned in [`Types`].

use crate::{Align, DataLayout};
use rustc_hash::FxHashMap;
use std::fmt;

/// What a type is, or for a vector what its lanes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u16)]
pub enum Kind {
    Void,
    Int,
    Half,
    BFloat,
    Float,
    Double,
    Fp128,
    Ptr,
    Label,
    Metadata,
    Token,
    /// A struct without a body, or a target extension type.
    Opaque,
    Array,
    Struct,
    Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// Without padding, two types are compared as one word.
#[repr(C)]
pub struct Type {
    kind: Kind,
    /// Zero for all but vectors.
    lanes: u16,
    /// An integer's width, a pointer's address space, or an index into [`Types`].
    detail: u32,
}

impl Type {
    pub const MAX_INT_BITS: u32 = 1 << 16;
    pub const MAX_LANES: u32 = u16::MAX as u32;

    pub const VOID: Self = Self::simple(Kind::Void);
    pub const HALF: Self = Self::simple(Kind::Half);
    pub const BFLOAT: Self = Self::simple(Kind::BFloat);
    pub const FLOAT: Self = Self::simple(Kind::Float);
    pub const DOUBLE: Self = Self::simple(Kind::Double);
    pub const FP128: Self = Self::simple(Kind::Fp128);
    pub const LABEL: Self = Self::simple(Kind::Label);
    pub const METADATA: Self = Self::simple(Kind::Metadata);
    pub const TOKEN: Self = Self::simple(Kind::Token);
    pub const OPAQUE: Self = Self::simple(Kind::Opaque);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);

    const fn simple(kind: Kind) -> Self {
        Self { kind, lanes: 0, detail: 0 }
    }

    pub const fn int(bits: u32) -> Self {
        Self { kind: Kind::Int, lanes: 0, detail: bits }
    }

    pub const fn ptr(space: u32) -> Self {
        Self { kind: Kind::Ptr, lanes: 0, detail: space }
    }

    /// A vector of `lanes` of this type's lanes, or the scalar when `lanes` is zero.
    pub const fn with_lanes(self, lanes: u32) -> Self {
        debug_assert!(lanes <= Self::MAX_LANES);
        Self { lanes: lanes as u16, ..self }
    }

    pub const fn kind(self) -> Kind {
        self.kind
    }

    /// A vector's lane type; any other type itself.
    pub const fn scalar(self) -> Self {
        self.with_lanes(0)
    }

    /// A vector's length; zero for any other type.
    pub const fn lanes(self) -> u32 {
        self.lanes as u32
    }

    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    pub const fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array | Kind::Struct)
    }

    /// Whether a variable, or a member of an array or struct, may have this type.
    pub const fn is_storable(self) -> bool {
        !matches!(self.kind, Kind::Void | Kind::Label | Kind::Metadata | Kind::Token | Kind::Function)
    }

    /// Whether this is a float or a vector of floats.
    pub const fn is_float(self) -> bool {
        matches!(self.kind, Kind::Half | Kind::BFloat | Kind::Float | Kind::Double | Kind::Fp128)
    }

    /// The width of an integer, or of the lanes of a vector of integers.
    pub const fn int_bits(self) -> Option<u32> {
        if matches!(self.kind, Kind::Int) { Some(self.detail) } else { None }
    }

    /// The address space of a pointer, or of the lanes of a vector of pointers.
    pub const fn address_space(self) -> Option<u32> {
        if matches!(self.kind, Kind::Ptr) { Some(self.detail) } else { None }
    }
}

/// A type that is made of other types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Compound {
    Array { element: Type, len: u64 },
    Struct { fields: Box<[Type]>, packed: bool },
    Function { result: Type, params: Box<[Type]>, variadic: bool },
}

#[derive(Clone, Debug)]
struct Interned {
    compound: Compound,
    size: u64,
    /// The size of an array's element.
    stride: u64,
    align: Align,
    sized: bool,
    depth: u32,
    field_offsets: Box<[u64]>,
}

/// The compound types of a module, laid out by its data layout. Equal types have equal handles.
#[derive(Clone, Debug, Default)]
pub struct Types {
    layout: DataLayout,
    interned: Vec<Interned>,
    index: FxHashMap<Compound, Type>,
}

impl Types {
    pub fn new(layout: DataLayout) -> Self {
        Self { layout, ..Self::default() }
    }

    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// Sizes saturate at `u64::MAX`; the reader refuses types that large.
    pub fn intern(&mut self, compound: Compound) -> Type {
        if let Some(&ty) = self.index.get(&compound) {
            return ty;
        }
        let mut field_offsets = Vec::new();
        let (kind, size, align, sized) = match &compound {
            &Compound::Array { element, len } => {
                (Kind::Array, self.size(element).saturating_mul(len), self.align(element), self.is_sized(element))
            }
            Compound::Struct { fields, packed } => {
                let (mut size, mut align) = (0, Align::ONE);
                for &field in fields {
                    let field_align = if *packed { Align::ONE } else { self.align(field) };
                    let offset = field_align.round_up(size);
                    field_offsets.push(offset);
                    size = offset.saturating_add(self.size(field));
                    align = align.max(field_align);
                }
                (Kind::Struct, align.round_up(size), align, fields.iter().all(|&field| self.is_sized(field)))
            }
            Compound::Function { .. } => (Kind::Function, 0, Align::ONE, false),
        };
        let ty = Type { kind, lanes: 0, detail: self.interned.len() as u32 };
        let deepest = |members: &[Type]| members.iter().map(|&member| self.depth(member)).max().unwrap_or(0);
        let depth = 1 + match &compound {
            Compound::Array { element, .. } => self.depth(*element),
            Compound::Struct { fields, .. } => deepest(fields),
            Compound::Function { result, params, .. } => self.depth(*result).max(deepest(params)),
        };
        let stride = if let Compound::Array { element, .. } = compound { self.size(element) } else { 0 };
        self.index.insert(compound.clone(), ty);
        self.interned.push(Interned {
            compound,
            size,
            stride,
            align,
            sized,
            depth,
            field_offsets: field_offsets.into(),
        });
        ty
    }

    #[inline(always)]
    fn interned(&self, ty: Type) -> Option<&Interned> {
        matches!(ty.kind, Kind::Array | Kind::Struct | Kind::Function).then(|| &self.interned[ty.detail as usize])
    }

    pub fn compound(&self, ty: Type) -> Option<&Compound> {
        self.interned(ty).map(|interned| &interned.compound)
    }

    /// The result, the parameters and whether more may follow.
    pub fn signature(&self, ty: Type) -> Option<(Type, &[Type], bool)> {
        match self.compound(ty)? {
            Compound::Function { result, params, variadic } => Some((*result, params, *variadic)),
            _ => None,
        }
    }

    /// How many members an array or struct has; zero for other types.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.compound(ty) {
            Some(Compound::Array { len, .. }) => *len,
            Some(Compound::Struct { fields, .. }) => fields.len() as u64,
            _ => 0,
        }
    }

    /// The type and byte offset of one member of an array or struct.
    #[inline]
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        let interned = self.interned(ty)?;
        match &interned.compound {
            &Compound::Array { element, len } if index < len => Some((element, interned.stride * index)),
            Compound::Struct { fields, .. } if index < fields.len() as u64 => {
                Some((fields[index as usize], interned.field_offsets[index as usize]))
            }
            _ => None,
        }
    }

    /// How deeply compound types nest in this one. Readers keep it within [`MAX_NESTING`](crate::MAX_NESTING).
    pub fn depth(&self, ty: Type) -> u32 {
        self.interned(ty).map_or(0, |interned| interned.depth)
    }

    /// The integer type of a constant offset from this pointer.
    pub fn index_type(&self, pointer: Type) -> Type {
        Type::int(self.layout.pointer(pointer.detail).index_bits.clamp(1, 64))
    }

    #[inline(always)]
    pub fn is_sized(&self, ty: Type) -> bool {
        matches!(ty.kind, Kind::Int | Kind::Ptr) || ty.is_float() || self.interned(ty).is_some_and(|it| it.sized)
    }

    /// The width of a scalar, or of one lane of a vector; zero for other types.
    #[inline(always)]
    pub fn scalar_bits(&self, ty: Type) -> u32 {
        // Kinds follow each other in no order, so a jump on each would often be mispredicted.
        let of_float = match ty.kind {
            Kind::Half | Kind::BFloat => 16,
            Kind::Float => 32,
            Kind::Double => 64,
            Kind::Fp128 => 128,
            _ => 0,
        };
        match ty.kind {
            Kind::Ptr => self.layout.pointer(ty.detail).bits,
            kind => of_float | (ty.detail * u32::from(kind == Kind::Int)),
        }
    }

    /// The width of a scalar or a whole vector, whose lanes are packed bit to bit.
    pub fn bits(&self, ty: Type) -> u64 {
        u64::from(self.scalar_bits(ty)) * u64::from(ty.lanes.max(1))
    }

    /// The bytes that a store of this type may write.
    pub fn store_size(&self, ty: Type) -> u64 {
        self.interned(ty).map_or_else(|| self.bits(ty).div_ceil(8), |interned| interned.size)
    }

    /// The distance between neighbours in an array.
    pub fn size(&self, ty: Type) -> u64 {
        self.interned(ty).map_or_else(|| self.align(ty).round_up(self.store_size(ty)), |interned| interned.size)
    }

    /// The ABI alignment.
    pub fn align(&self, ty: Type) -> Align {
        match ty.kind {
            _ if ty.is_vector() => self.layout.vector_align(self.bits(ty)),
            Kind::Int => self.layout.int_align(ty.detail),
            Kind::Ptr => self.layout.pointer(ty.detail).align,
            _ => self.interned(ty).map_or_else(|| Align::covering(self.bits(ty) / 8), |interned| interned.align),
        }
    }

    /// The alignment that LLVM gives an `alloca` or a variable that states none, and that its passes rely on.
    pub fn preferred_align(&self, ty: Type) -> Align {
        match self.compound(ty) {
            Some(&Compound::Array { element, .. }) => self.preferred_align(element),
            Some(Compound::Struct { .. }) => self.align(ty).max(Align::covering(8)),
            _ => self.align(ty),
        }
    }

    /// The type as LLVM spells it.
    pub fn display(&self, ty: Type) -> impl fmt::Display + '_ {
        Spelling(self, ty)
    }

    /// The type in backquotes, cut short if it is long: for messages.
    pub fn quote(&self, ty: Type) -> String {
        let mut buffer = [0; 120];
        let mut room = &mut buffer[..];
        let whole = std::io::Write::write_fmt(&mut room, format_args!("{}", self.display(ty))).is_ok();
        let unused = room.len();
        format!("`{}{}`", String::from_utf8_lossy(&buffer[..buffer.len() - unused]), if whole { "" } else { "..." })
    }
}

struct Spelling<'a>(&'a Types, Type);

impl Spelling<'_> {
    fn list(&self, f: &mut fmt::Formatter, members: &[Type]) -> fmt::Result {
        members
            .iter()
            .enumerate()
            .try_for_each(|(i, &member)| write!(f, "{}{}", if i == 0 { "" } else { ", " }, Spelling(self.0, member)))
    }
}

impl fmt::Display for Spelling<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(types, ty) = *self;
        match types.compound(ty) {
            Some(Compound::Array { element, len }) => write!(f, "[{len} x {}]", Spelling(types, *element)),
            Some(Compound::Struct { fields, packed }) => {
                f.write_str(if *packed { "<{ " } else { "{ " })?;
                self.list(f, fields)?;
                f.write_str(if *packed { " }>" } else { " }" })
            }
            Some(Compound::Function { result, params, variadic }) => {
                write!(f, "{} (", Spelling(types, *result))?;
                self.list(f, params)?;
                f.write_str(match (variadic, params.is_empty()) {
                    (false, _) => ")",
                    (true, true) => "...)",
                    (true, false) => ", ...)",
                })
            }
            None => match ty.kind {
                _ if ty.is_vector() => write!(f, "<{} x {}>", ty.lanes, Spelling(types, ty.scalar())),
                Kind::Int => write!(f, "i{}", ty.detail),
                Kind::Ptr if ty.detail != 0 => write!(f, "ptr addrspace({})", ty.detail),
                kind => f.write_str(&format!("{kind:?}").to_lowercase()),
            },
        }
    }
}
