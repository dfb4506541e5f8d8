//! A module: its types and global symbols.

use crate::{Align, Body, Effects, Lines, Op, Pos, Type, Types, Value, Values};
use crate::{Denormals, Flags, KernelInfo, Ordering};
use cranelift_entity::{PrimaryMap, entity_impl};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "@");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TargetIntrinsicId(u32);
entity_impl!(TargetIntrinsicId, "intrinsic");

/// Everything but the function bodies, which [`Unit`] keeps apart so that they can change while this is shared.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub triple: String,
    pub types: Types,
    /// Variables, functions and aliases, without the `llvm.*` functions. A reader gives them in that order.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// The initialisers of variables and the targets of aliases.
    pub constants: Values,
    /// Those that are called.
    pub target_intrinsics: PrimaryMap<TargetIntrinsicId, TargetIntrinsic>,
    /// The lines of `module asm`, each with its newline.
    pub asm: Vec<u8>,
    /// The entries of `!llvm.module.flags` that are integers.
    pub flags: Vec<(String, u64)>,
    /// The strings of `!llvm.printf.fmts`, by which AMD's runtime prints what a kernel has buffered.
    pub printf_formats: Vec<String>,
    /// `!opencl.ocl.version`: major and minor.
    pub opencl_version: Option<[u64; 2]>,
    pub lines: Lines,
}

/// A module with the bodies of the functions that it defines, in the order of the source.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub module: Module,
    pub bodies: Vec<(GlobalId, Body)>,
}

#[derive(Clone, Debug)]
pub struct TargetIntrinsic {
    /// In full, as in `llvm.nvvm.barrier0`.
    pub name: String,
    /// The reader leaves this at `Any`; the target knows better.
    pub effects: Effects,
    /// Its first call.
    pub pos: Pos,
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Unescaped. Empty for a numbered global such as `@0`.
    pub name: Box<[u8]>,
    pub linkage: Linkage,
    /// `weak_odr`, `linkonce_odr`, or external and in a comdat: all definitions of the name mean the same.
    pub odr: bool,
    pub visibility: Visibility,
    pub address_space: u32,
    /// What it states; for a variable that states none and that no linker replaces, LLVM's preferred alignment.
    pub align: Option<Align>,
    pub section: Option<Box<[u8]>>,
    pub pos: Pos,
    pub kind: GlobalKind,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable(Variable),
    Function(Function),
    /// The target is in [`Module::constants`].
    Alias(Value),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: Type,
    /// In [`Module::constants`]. A declaration has none.
    pub initializer: Option<Value>,
    pub constant: bool,
    pub externally_initialized: bool,
    pub thread_local: bool,
    /// Where `!absolute_symbol` puts it.
    pub address: Option<u64>,
    /// The keys that `!nvvm.annotations` sets on it, such as `managed`, `texture`, `surface` and `sampler`.
    pub annotations: Vec<String>,
}

impl Variable {
    /// A plain variable that can be written.
    pub fn new(ty: Type, initializer: Option<Value>) -> Self {
        let (constant, externally_initialized, thread_local, address, annotations) = Default::default();
        Self { ty, initializer, constant, externally_initialized, thread_local, address, annotations }
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    /// A function type.
    pub signature: Type,
    pub defined: bool,
    pub convention: Convention,
    pub result: ParamAttrs,
    /// One for each parameter.
    pub params: Vec<ParamAttrs>,
    pub attrs: FunctionAttrs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// `ccc`, `fastcc`, `coldcc`, `ptx_device` and their kin.
    #[default]
    Device,
    /// `ptx_kernel`, `amdgpu_kernel`, `spir_kernel`, or marked in `!nvvm.annotations`.
    Kernel,
    /// A graphics shader or another machine's convention, by LLVM's number.
    Other(u16),
}

impl Convention {
    /// From LLVM's number for it.
    pub fn from_number(number: u32) -> Self {
        match number {
            0 | 8 | 9 | 72 | 75 => Self::Device,
            71 | 76 | 91 => Self::Kernel,
            _ => Self::Other(number.min(u16::MAX.into()) as u16),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct FunctionAttrs {
    pub effects: Effects,
    pub no_return: bool,
    pub no_inline: bool,
    pub always_inline: bool,
    pub opt_none: bool,
    pub strict_fp: bool,
    pub naked: bool,
    pub returns_twice: bool,
    pub denormals: Denormals,
    pub kernel: Option<Box<KernelInfo>>,
    /// `"key"="value"` pairs. Launch bounds from `!nvvm.annotations` are here as `nvvm.maxntid` and so on.
    pub strings: Arc<[(String, String)]>,
}

impl FunctionAttrs {
    pub fn string(&self, key: &str) -> Option<&str> {
        self.strings.iter().find(|pair| pair.0 == key).map(|pair| pair.1.as_str())
    }

    /// `!reqd_work_group_size`
    pub fn required_size(&self) -> Option<[u32; 3]> {
        self.kernel.as_ref()?.required_size
    }

    pub fn set_string(&mut self, key: &str, value: String) {
        let others = self.strings.iter().filter(|pair| pair.0 != key).cloned();
        self.strings = others.chain([(key.to_owned(), value)]).collect();
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamAttrs {
    pub flags: ParamFlags,
    /// The type of `byval`, `byref` or `sret`; the flags say which.
    pub pointee: Option<Type>,
    pub align: Option<Align>,
    /// `alignstack`, or the older `align` annotation and `!callalign`.
    pub stack_align: Option<Align>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ParamFlags: u16 {
        const SIGN_EXT = 1 << 0;
        const ZERO_EXT = 1 << 1;
        const IN_REG = 1 << 2;
        const BY_VAL = 1 << 3;
        const BY_REF = 1 << 4;
        const STRUCT_RET = 1 << 5;
        const NO_ALIAS = 1 << 6;
        /// `readonly` or `readnone`.
        const READ_ONLY = 1 << 7;
        /// `nocapture` or `captures(none)`.
        const NO_CAPTURE = 1 << 8;
        const GRID_CONSTANT = 1 << 9;
        const WRITE_ONLY = 1 << 10;
        /// AMD's runtime fills it in, and not the host.
        const HIDDEN_ARGUMENT = 1 << 11;
    }
}

impl ParamAttrs {
    pub fn by_value(&self) -> Option<Type> {
        self.pointee.filter(|_| self.flags.contains(ParamFlags::BY_VAL))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    /// `internal` or `private`.
    Internal,
    /// `weak`, `weak_odr`.
    Weak,
    /// `linkonce`, `linkonce_odr`: weak, and may be dropped if unused.
    LinkOnce,
    Common,
    ExternWeak,
    AvailableExternally,
    Appending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

impl Global {
    pub fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Whether it has an initialiser, a body or a target, even one that is `available_externally`.
    pub fn has_definition(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_some(),
            GlobalKind::Function(function) => function.defined,
            GlobalKind::Alias(_) => true,
        }
    }

    /// Whether a linker may put a definition that means something else in its place.
    pub fn is_interposable(&self) -> bool {
        match self.linkage {
            Linkage::Weak | Linkage::LinkOnce => !self.odr,
            linkage => matches!(linkage, Linkage::Common | Linkage::ExternWeak),
        }
    }

    /// The name, for messages.
    pub fn display_name(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }
}

impl Module {
    pub fn flag(&self, name: &str) -> Option<u64> {
        self.flags.iter().find(|flag| flag.0 == name).map(|flag| flag.1)
    }

    /// What an instruction may do besides computing its result.
    #[inline(always)]
    pub fn effects(&self, body: &Body, value: Value) -> Effects {
        let inst = &body.values[value];
        match inst.op {
            Op::Load(access) if access.ordering == Ordering::NotAtomic && !inst.flags.contains(Flags::VOLATILE) => {
                Effects::Reads
            }
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(_) | Op::Fence(..) => Effects::Any,
            Op::VaArg | Op::MemOp { .. } => Effects::Any,
            Op::Branch(_) | Op::Switch(_) | Op::Return | Op::Unreachable => Effects::Any,
            // An unused alloca can go, but two must never become one.
            Op::Alloca { .. } => Effects::Reads,
            Op::Call(call) => body.calls[call].effects,
            Op::Asm(asm) => body.asms[asm].effects,
            Op::Intrinsic(intrinsic) => intrinsic.effects(),
            Op::TargetIntrinsic(id) => self.target_intrinsics[id].effects,
            _ => Effects::None,
        }
    }
}
