//! AMDGPU as the passes and the code generator see it.

use crate::abi::Lowering;
use crate::fat_pointer::Buffer;
use crate::finish::FunctionCode;
use crate::flow::{Flow, Level};
use crate::hooks::{Hooks, TABLE, Whereabouts, feature, node};
use crate::kernel::max_group_size;
use crate::output;
use crate::pipeline::{self, Buffers};
use crate::processor::{Config, Features};
use crate::space::SEGMENT_NULL;
use crate::survey::Survey;
use crate::{address, expand, halves, intrinsics, lds, modes, narrow, space};
use cranelift_entity::EntityRef;
use smallvec::smallvec;
use warplow_amdgpu_isa::Op as MachineOp;
use warplow_codegen::patterns::Table;
use warplow_codegen::{
    Address, Backend, Builder, Dag, DeclaredIntrinsic, MachineFunction, Mem, Node, Op, Selected, Settings, Target,
    TargetInfo, Trace, Vt, build,
};
use warplow_ir::{Align, Convention, Error, Flags, Function, GlobalId, Module, Result, Scope, TargetIntrinsicId, Type};

pub struct Amdgpu<'a> {
    pub module: &'a Module,
    pub config: Config,
    /// The features of the pattern table that the processor has.
    pub features: u64,
    pub settings: Settings,
    /// The module declares a function that it does not define.
    pub imports: bool,
    pub clobbers: crate::clobbers::KnownClobbers,
    pub survey: Survey,
    pub lds: lds::Layout,
    /// The functions of `module asm`.
    pub assembled: Vec<(GlobalId, FunctionCode)>,
    pub intrinsics: Vec<Option<DeclaredIntrinsic>>,
}

impl Amdgpu<'_> {
    /// A rule for any space makes an operation legal, but a processor may have it in only some.
    fn has_float_atomic(&self, op: Op, vt: Vt, mem: &Mem) -> bool {
        use MachineOp::*;
        let [lds, flat, global, buffer] = match (op, vt) {
            (Op::AtomicFMax | Op::AtomicFMin, Vt::F32) => {
                [DsMaxF32, FlatAtomicMaxF32, GlobalAtomicMaxF32, BufferAtomicMaxF32]
            }
            (Op::AtomicFMax | Op::AtomicFMin, _) => {
                [DsMaxF64, FlatAtomicMaxF64, GlobalAtomicMaxF64, BufferAtomicMaxF64]
            }
            (_, Vt::F32) => [DsAddF32, FlatAtomicAddF32, GlobalAtomicAddF32, BufferAtomicAddF32],
            (_, Vt::F64) => [DsAddF64, FlatAtomicAddF64, GlobalAtomicAddF64, BufferAtomicAddF64],
            (_, Vt::V2F16) => [DsPkAddF16, FlatAtomicPkAddF16, GlobalAtomicPkAddF16, BufferAtomicPkAddF16],
            _ => [DsPkAddBf16, FlatAtomicPkAddBf16, GlobalAtomicPkAddBf16, BufferAtomicPkAddBf16],
        };
        let wanted = match mem.space {
            space::LDS => lds,
            space::FLAT => flat,
            space if space::is_fat(space) => buffer,
            _ => global,
        };
        self.config.isa().row(wanted).is_some()
    }
}

impl TargetInfo for Amdgpu<'_> {
    fn flat_space(&self) -> u32 {
        space::FLAT
    }

    fn stack_space(&self) -> u32 {
        space::PRIVATE
    }

    fn global_space(&self) -> u32 {
        space::GLOBAL
    }

    fn kernel_pointer_space(&self) -> Option<u32> {
        Some(space::GLOBAL)
    }

    fn parameter_space(&self) -> Option<u32> {
        None
    }

    fn is_constant_space(&self, space: u32) -> bool {
        matches!(space, space::CONSTANT | space::CONSTANT_32)
    }

    fn has_atomics(&self, _space: u32) -> bool {
        true
    }

    fn widest_access(&self, _space: u32) -> u32 {
        16
    }

    fn access_alignment(&self, space: u32, bytes: u32) -> Option<Align> {
        let needed = match space {
            space::GLOBAL => 1,
            space::CONSTANT | space::PRIVATE => bytes.min(4),
            _ => bytes,
        };
        (bytes.is_power_of_two() || bytes == 12 && space == space::GLOBAL).then(|| Align::covering(needed.into()))
    }

    fn offset_reach(&self, space: u32) -> Option<std::ops::Range<i64>> {
        (space == space::GLOBAL).then(|| self.config.isa().global_offsets())
    }

    fn is_last_optimiser(&self) -> bool {
        true
    }

    fn chains_addresses(&self) -> bool {
        false
    }

    fn is_small_space(&self, space: u32) -> bool {
        matches!(space, space::LDS | space::PRIVATE)
    }

    fn bound_of(&self, intrinsic: &str, function: &Function) -> Option<u64> {
        let axis = intrinsic.strip_prefix("llvm.amdgcn.workitem.id.")?;
        let axis = ["x", "y", "z"].iter().position(|&name| name == axis)?;
        let required = function.attrs.required_size().map(|size| size[axis]).filter(|&length| length != 0);
        let is_kernel = function.convention == Convention::Kernel;
        Some(if is_kernel { required.unwrap_or_else(|| crate::kernel::max_group_size(function)).into() } else { 1024 })
    }

    fn packs_pairs_of(&self, ty: Type) -> bool {
        // Packed floats cannot be issued while a matrix instruction runs.
        let uses_matrices = || self.module.target_intrinsics.values().any(|used| used.name.contains("mfma"));
        ty == Type::HALF
            || ty == Type::FLOAT && self.config.isa().row(MachineOp::VPkAddF32).is_some() && !uses_matrices()
    }

    fn most_added_by(&self, intrinsic: &str) -> Option<u64> {
        // `mbcnt` counts the lanes below its own in one half of a wave of 64.
        match (intrinsic, self.config.wave_size()) {
            ("llvm.amdgcn.mbcnt.lo", 64) => Some(32),
            ("llvm.amdgcn.mbcnt.lo" | "llvm.amdgcn.mbcnt.hi", _) => Some(31),
            _ => intrinsic.starts_with("llvm.amdgcn.readfirstlane").then_some(0),
        }
    }

    fn repeats_in_block(&self, intrinsic: &str) -> bool {
        intrinsic.starts_with("llvm.amdgcn.readfirstlane")
    }

    fn may_alias(&self, a: u32, b: u32) -> bool {
        [a, b].iter().all(|space| !matches!(*space, space::LDS | space::PRIVATE))
    }
}

impl Target for Amdgpu<'_> {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn allocates_registers(&self) -> bool {
        true
    }

    fn can_access(&self, space: u32) -> bool {
        matches!(space, space::FLAT | space::GLOBAL | space::LDS | space::CONSTANT | space::PRIVATE)
            || space::is_fat(space)
    }

    fn accessed_through(&self, space: u32) -> Option<u32> {
        (space == space::CONSTANT_32).then_some(space::CONSTANT)
    }

    fn access_bytes(&self, space: u32, align: Align, wanted: u64) -> u32 {
        // The runtime lets accesses be unaligned, except in LDS, where a flat one may also land.
        let must_align = matches!(space, space::LDS | space::FLAT) || (space == space::PRIVATE && align.bytes() < 4);
        match wanted.min(if must_align { align.bytes() } else { 16 }).min(16) {
            12..16 if space != space::CONSTANT => 12,
            bytes => 1 << bytes.ilog2(),
        }
    }

    /// The scalar unit reads only whole words. The structures that the runtime points to, in a pair of input
    /// registers, are made of those.
    fn prefers_word_loads(&self, dag: &Dag, base: Node, space: u32) -> bool {
        space == space::CONSTANT && dag[base].op == Op::Pack && dag[base].zeros & 3 == 3
    }

    fn shape_address(&self, b: &mut Builder, address: Node, mem: &Mem) -> Node {
        if matches!(mem.space, space::GLOBAL | space::CONSTANT) && self.settings.level > 0 {
            address::shape(b, address, self.config.isa().global_offsets())
        } else {
            Buffer::of(b, mem).map_or(address, |buffer| buffer.address(b, address))
        }
    }

    fn flat_address(&self, b: &mut Builder, address: Address) -> Node {
        match Buffer::of(b, &address.mem(0)) {
            Some(buffer) => buffer.flat_address(b, address.pointer),
            None => b.cast_address(address.pointer, address.space, space::FLAT),
        }
    }

    fn global_address(&self, b: &mut Builder, id: GlobalId, space: u32) -> Node {
        let global = &self.module.globals[id];
        let home = if global.address_space == space::FLAT { space } else { global.address_space };
        let address = match (home, self.lds.address(b.function, id)) {
            (space::LDS, Some(offset)) => b.constant(Vt::I32, offset),
            (space::FLAT | space::GLOBAL | space::CONSTANT, _) => b.leaf(Op::GlobalAddress, Vt::I64, id.index() as u64),
            _ => {
                b.fail(format!("`{}` is in address space {home}, where it cannot be placed", global.display_name()));
                return b.undef(b.pointer_vt(space));
            }
        };
        b.cast_address(address, home, space)
    }

    fn cast_address(&self, b: &mut Builder, address: Node, from: u32, to: u32) -> Node {
        let is_wide = |space| matches!(space, space::FLAT | space::GLOBAL | space::CONSTANT);
        match (from, to) {
            _ if is_wide(from) && is_wide(to) => address,
            (space::LDS | space::PRIVATE, space::FLAT) => {
                let flat = build!(b, Pack address {b.target_node(node::APERTURE, &[Vt::I32], &[], from.into())});
                let is_object = b.dag[b.dag.base_and_offset(address).0].op == Op::FrameAddress;
                if is_object { flat } else { build!(b, Select (Eq address SEGMENT_NULL) 0 flat) }
            }
            (space::FLAT, space::LDS | space::PRIVATE) => {
                build!(b, Select (Eq address 0) SEGMENT_NULL (Trunc: {Vt::I32} address))
            }
            (_, space::CONSTANT_32) if is_wide(from) => build!(b, Trunc: {Vt::I32} address),
            (space::CONSTANT_32, _) if is_wide(to) => build!(b, Pack address {high_address_bits(b)}),
            _ if [from, to].iter().any(|space| (space::BUFFER_FAT..=space::BUFFER_STRIDED).contains(space)) => {
                b.fail(format!("a pointer cannot be cast from address space {from} to {to}"));
                b.undef(b.pointer_vt(to))
            }
            // The two have no address in common, and LangRef makes that poison.
            _ => b.undef(b.pointer_vt(to)),
        }
    }

    fn intrinsic(&self, id: TargetIntrinsicId) -> Option<DeclaredIntrinsic> {
        self.intrinsics[id.index()]
    }

    fn variadic_align(&self, _natural: Align) -> Align {
        Align::covering(4)
    }

    /// PCIe carries only additions of integers, exchanges and compare-and-swaps. In the memory of the host or of another
    /// device, any other operation may do nothing, or not be atomic.
    fn has_atomic(&self, op: Op, vt: Vt, mem: &Mem, flags: Flags) -> bool {
        let (is_capable, is_system) = (self.config.has(Features::COHERENT_ATOMICS), mem.access.scope == Scope::System);
        let is_near = flags.contains(Flags::NO_REMOTE_MEMORY);
        let is_coherent = flags.contains(Flags::NO_FINE_GRAINED_MEMORY) || is_capable && (is_near || !is_system);
        match op {
            Op::Load | Op::Store | Op::AtomicAdd | Op::AtomicXchg => true,
            _ if mem.space == space::LDS => {
                op != Op::AtomicFAddFtz && (vt.is_int() || self.has_float_atomic(op, vt, mem))
            }
            // By the older manuals, a sum of floats in memory flushes subnormals.
            Op::AtomicFAdd if vt == Vt::F32 && !self.config.has(Features::EXACT_ATOMIC_SUMS) => false,
            // Some processors cannot work on floats in fine-grained memory, even in their own.
            Op::AtomicFAdd | Op::AtomicFAddFtz | Op::AtomicFMax | Op::AtomicFMin => {
                is_coherent && self.has_float_atomic(op, vt, mem)
            }
            _ => is_coherent || is_near,
        }
    }

    /// Scratch memory has no atomics, so the hardware may drop a flat one that lands there.
    fn atomic_misses_stack(&self, b: &mut Builder, address: Address) -> Option<Node> {
        (address.space == space::FLAT).then(|| intrinsics::points_into(b, address.pointer, space::PRIVATE))
    }

    /// The most that any lane wants.
    fn dynamic_stack_bytes(&self, b: &mut Builder, wanted: Node) -> Node {
        if b.dag.is_floating(wanted) {
            return wanted;
        }
        let first = intrinsics::call(b, "readfirstlane.i32", &[Vt::I32], &[wanted]);
        b.do_while(&[first], |b, most| {
            let wants_more = build!(b, Ugt wanted {most[0]});
            let lanes = intrinsics::call(b, "ballot.i64", &[Vt::I64], &[wants_more]);
            let (lane, any) = (build!(b, Cttz lanes), build!(b, Ne lanes 0));
            let more = intrinsics::call(b, "readlane.i32", &[Vt::I32], &[wanted, lane]);
            (smallvec![build!(b, Select any more {most[0]})], any)
        })[0]
    }

    fn combine(&self, b: &mut Builder, op: Op, vt: Vt, operands: &[Node]) -> Option<Node> {
        narrow::combine(b, op, vt, operands)
    }

    fn expand(&self, b: &mut Builder, op: Op, vt: Vt, operands: &[Node], flags: Flags) -> Option<Node> {
        expand::expand(b, op, vt, operands, flags)
    }
}

/// What completes a 32-bit constant address.
fn high_address_bits(b: &mut Builder) -> u32 {
    let text = b.own_function().attrs.string("amdgpu-32bit-address-high-bits").unwrap_or("0");
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16)).unwrap_or_else(
        |_| {
            b.fail(format!("`{text}` is not a value for `amdgpu-32bit-address-high-bits`"));
            0
        },
    )
}

/// A function as the patterns see it.
struct Analysed<'a> {
    dag: &'a Dag,
    flow: &'a Flow,
    lowering: &'a Lowering,
}

impl Whereabouts for Analysed<'_> {
    fn is_scalar(&self, node: Node) -> bool {
        self.flow.level(node) == Level::Scalar
    }

    fn is_scalar_for(&self, node: Node, root: Node) -> bool {
        let user = self.flow.place(self.dag[root].block);
        user.is_some_and(|user| self.flow.level_at(self.dag, node, user) == Level::Scalar)
    }

    fn frame_offset(&self, address: Node) -> Option<i64> {
        self.lowering.frame_offset(&self.dag[address])
    }
}

impl Backend for Amdgpu<'_> {
    const STORES_WHOLE_VARIABLES: bool = true;

    type Lowering = Lowering;
    type Emitter = Buffers;
    type Code = FunctionCode;
    type Output = output::Output;

    fn processor(&self) -> &str {
        self.config.processor.name
    }

    fn features(&self, function: &Function) -> u64 {
        let own = [
            (feature::CANONICAL_MAX, modes::max_is_canonical(&self.config, function)),
            (feature::ONE_WAVE, max_group_size(function) <= self.config.wave_size()),
        ];
        own.iter().filter(|(_, holds)| *holds).fold(self.features, |all, (feature, _)| all | feature)
    }

    fn round(&self, id: GlobalId) -> u8 {
        self.clobbers.round(id)
    }

    fn lowering(&self, id: GlobalId, function: &Function) -> Result<Lowering> {
        if let Convention::Other(number) = function.convention {
            let message =
                format!("calling convention {number} is for graphics or another machine, and is not supported");
            return Err(Error::at(self.module.globals[id].pos, message));
        }
        let other_size = if self.config.isa().wave_size() == 32 { "wavefrontsize64" } else { "wavefrontsize32" };
        if let Some(name) = [other_size, "precise-memory"].iter().find(|it| modes::feature(function, it) == Some(true))
        {
            let cause =
                if *name == other_size { "differs from the size of wave compiled for" } else { "is not supported" };
            return Err(Error::at(self.module.globals[id].pos, format!("the feature `+{name}` {cause}")));
        }
        Ok(Lowering::new(&self.config, &self.module.types, &self.survey, self.lds.frames[id].bytes, id, function))
    }

    fn select(
        &self,
        emitter: &mut Buffers,
        lowering: &Lowering,
        dag: &Dag,
        features: u64,
        out: &mut MachineFunction,
    ) -> Result<()> {
        emitter.flow.compute(dag, lowering.is_kernel);
        let values = &Analysed { dag, flow: &emitter.flow, lowering };
        let keeps_half = self.config.has(Features::D16_KEEPS_HALF);
        let halves = &if keeps_half { halves::find(dag) } else { Default::default() };
        let hooks = Hooks { isa: self.config.isa(), dag, values, halves, contraction: self.settings.contraction };
        warplow_codegen::select(dag, &TABLE, features, &hooks, out)
    }

    fn emit(
        &self,
        emitter: &mut Buffers,
        lowering: &Lowering,
        selected: &Selected,
        trace: &mut Trace,
    ) -> Result<FunctionCode> {
        let (module, settings, imports, lds) = (self.module, self.settings, self.imports, self.lds.frames[selected.id]);
        pipeline::Job { module, settings, imports, clobbers: &self.clobbers, lds, lowering, selected }
            .run(emitter, trace)
    }

    fn finish(&self, mut functions: Vec<(GlobalId, FunctionCode)>) -> Result<Self::Output> {
        functions.extend_from_slice(&self.assembled);
        output::write(&self.config, self.module, &functions)
    }
}
