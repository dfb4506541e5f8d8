//! What the code generator asks of a target.

use crate::{Builder, Dag, Mem, Node, Nodes, Op, Vt};
use warplow_ir::{Align, CallSite, Effects, Flags, GlobalId, TargetIntrinsicId, Type};
use warplow_opt::TargetInfo;
use warplow_patterns::Table;

/// A processor, for the length of one module.
pub trait Target: TargetInfo {
    fn table(&self) -> &'static Table;

    /// Whether it allocates registers itself, for which a module's budget is charged.
    fn allocates_registers(&self) -> bool {
        false
    }

    /// The most bytes, of the `wanted` at an address aligned like this, that one load or store can move.
    fn access_bytes(&self, space: u32, align: Align, wanted: u64) -> u32;

    /// Whether bytes at a constant offset from `base` are better read by loading the word that holds them. Then `base`
    /// must be aligned to a word, and point to whole words.
    fn prefers_word_loads(&self, _dag: &Dag, _base: Node, _space: u32) -> bool {
        false
    }

    /// The same address, in the form that suits an access best. That of a fat pointer must take in its resource.
    fn shape_address(&self, _b: &mut Builder, address: Node, _mem: &Mem) -> Node {
        address
    }

    /// Where an access lands among the flat addresses.
    fn flat_address(&self, b: &mut Builder, address: crate::Address) -> Node {
        b.cast_address(address.pointer, address.space, self.flat_space())
    }

    /// The address of a global, as a pointer into `space`.
    fn global_address(&self, b: &mut Builder, global: GlobalId, space: u32) -> Node;

    fn cast_address(&self, b: &mut Builder, address: Node, from: u32, to: u32) -> Node;

    /// The entry of the pattern table that stands for an intrinsic. The others go to [`Abi::intrinsic`].
    fn intrinsic(&self, id: TargetIntrinsicId) -> Option<DeclaredIntrinsic>;

    /// The alignment of a variadic argument in the caller's buffer, given that of its type.
    fn variadic_align(&self, natural: Align) -> Align;

    fn can_access(&self, _space: u32) -> bool {
        true
    }

    /// The space through which this one is accessed, if its own pointers are too short for that.
    fn accessed_through(&self, _space: u32) -> Option<u32> {
        None
    }

    /// The most bits that a `CmpXchg` can have, or for `Load`, an atomic load or store.
    fn atomic_bits(&self, _op: Op) -> u64 {
        64
    }

    /// Whether an atomic that has a pattern also works on this memory, given what its flags promise.
    fn has_atomic(&self, _op: Op, _vt: Vt, _mem: &Mem, _flags: Flags) -> bool {
        true
    }

    /// If an atomic instruction would not reach the stack, whether the address is there.
    fn atomic_misses_stack(&self, _b: &mut Builder, _address: crate::Address) -> Option<Node> {
        None
    }

    /// The bytes that a dynamic alloca takes, where the threads of a wave share a stack pointer.
    fn dynamic_stack_bytes(&self, _b: &mut Builder, wanted: Node) -> Node {
        wanted
    }

    /// A fold that pays on this target, tried when no generic one applies.
    fn combine(&self, _b: &mut Builder, _op: Op, _vt: Vt, _operands: &[Node]) -> Option<Node> {
        None
    }

    /// Lowers by hand an operation that has no pattern, before the generic expansions are tried.
    fn expand(&self, _b: &mut Builder, _op: Op, _vt: Vt, _operands: &[Node], _flags: Flags) -> Option<Node> {
        None
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DeclaredIntrinsic {
    /// In [`Table::target_ops`].
    pub op: u16,
    /// A number that its result is known to be less than.
    pub bound: Option<u64>,
}

impl DeclaredIntrinsic {
    /// Finds an intrinsic by its name after `llvm.`, with or without the suffixes that give the spaces of its pointers.
    pub fn find(table: &Table, name: &str) -> Option<Self> {
        let mut name = name.strip_prefix("llvm.")?;
        loop {
            if let Some(op) = table.find_target_op(name) {
                return Some(Self { op, bound: None });
            }
            let (stem, suffix) = name.rsplit_once(".p")?;
            name = Some(stem).filter(|_| suffix.starts_with(|c: char| c.is_ascii_digit()) && !suffix.contains('.'))?;
        }
    }
}

impl Builder<'_> {
    /// Whether this processor has a rule for one of the pattern table's own operations.
    pub fn can_select(&self, target_op: u16) -> bool {
        self.table.rules_for_target(target_op).iter().any(|rule| rule.features & !self.features == 0)
    }
}

/// A value and its type.
#[derive(Clone, Debug)]
pub struct Argument {
    pub ty: Type,
    pub parts: Nodes,
}

pub struct Call<'a> {
    pub site: &'a CallSite,
    /// The function that is called, if that is known and the call has its signature.
    pub direct: Option<GlobalId>,
    pub callee: Node,
    pub args: &'a [Argument],
    pub result: Type,
}

/// An inline assembly statement with its constraints taken apart. The template numbers the outputs, then the inputs.
pub struct AsmStatement<'a> {
    pub template: &'a [u8],
    /// Each constraint, without its `=` and `&`, and its type.
    pub outputs: Vec<(&'a [u8], Type)>,
    pub inputs: Vec<AsmInput<'a>>,
    /// The names between `~{` and `}`.
    pub clobbers: Vec<&'a [u8]>,
    pub effects: Effects,
}

pub struct AsmInput<'a> {
    /// For a tied input, that of its output.
    pub constraint: &'a [u8],
    /// The output whose register it shares.
    pub tied: Option<usize>,
    pub value: &'a Argument,
}

/// The calling convention and the other hand-written lowerings of a target, for the length of one function.
pub trait Abi {
    /// The parts of each argument. Passes may have given a pointer another address space than the signature's.
    fn arguments(&mut self, b: &mut Builder, types: &[Type]) -> Vec<Nodes>;

    /// Ends the block with a return.
    fn ret(&mut self, b: &mut Builder, value: Option<&Argument>);

    /// Called when every block of the function has ended.
    fn finish(&mut self, _b: &mut Builder) {}

    fn trap(&mut self, b: &mut Builder) {
        b.ordered(Op::Trap, Effects::Any, &[], &[], 0);
    }

    fn call(&mut self, b: &mut Builder, call: &Call) -> Nodes;

    /// The address of the first variadic argument of this function.
    fn variadic_arguments(&mut self, b: &mut Builder) -> Node;

    /// Gives the parts of all outputs.
    fn inline_asm(&mut self, b: &mut Builder, asm: &AsmStatement) -> Nodes;

    /// An intrinsic that the pattern table does not have. `None` if the target does not know it.
    fn intrinsic(&mut self, b: &mut Builder, name: &str, args: &[Argument], result: Type) -> Option<Nodes>;
}
