//! NVPTX as the passes and the code generator see it.

use crate::abi::Lowering;
use crate::denormals::{self, Flushing};
use crate::hooks::{Hooks, TABLE, intrinsic, node};
use crate::print::{self, FunctionText, Names, Printer};
use crate::{Config, interleave, space};
use cranelift_entity::{EntityRef, SecondaryMap};
use warplow_codegen::patterns::Table;
use warplow_codegen::{
    Address, AliasTargets, Backend, Builder, Contraction, Dag, DeclaredIntrinsic, Extension, MachineFunction, Mem,
    Node, Op, Selected, Target, TargetInfo, Trace, Vt, build,
};
use warplow_ir::{Align, Convention, Error, Flags, Function, GlobalId, Module, Result, TargetIntrinsicId, Type};

pub struct Nvptx<'a> {
    pub module: &'a Module,
    pub config: Config,
    pub contraction: Contraction,
    pub has_arithmetic_fences: bool,
    /// By function.
    pub flushing: SecondaryMap<GlobalId, Flushing>,
    /// By kernel: the shared variables that it clears first.
    shared_zeros: SecondaryMap<GlobalId, Vec<GlobalId>>,
    pub aliases: AliasTargets,
    pub names: Names,
    pub features: u64,
    intrinsics: Vec<Option<DeclaredIntrinsic>>,
}

/// PTX has no such fence, and `ptxas` fuses a `mul` and an `add` that name no rounding across blocks, moves and calls.
/// So in a module with one every operation names its rounding, and only selection fuses.
fn has_arithmetic_fences(module: &Module) -> bool {
    module.target_intrinsics.values().any(|intrinsic| intrinsic.name.starts_with("llvm.arithmetic.fence"))
}

/// OpenCL's textures, unlike CUDA's, do not hold their samplers.
pub fn has_separate_samplers(module: &Module) -> bool {
    module.triple.split('-').any(|part| part == "nvcl")
}

impl<'a> Nvptx<'a> {
    pub fn new(
        module: &'a Module,
        config: Config,
        contraction: Contraction,
        intrinsics: Vec<Option<DeclaredIntrinsic>>,
        aliases: AliasTargets,
        shared_zeros: SecondaryMap<GlobalId, Vec<GlobalId>>,
    ) -> Self {
        let features = TABLE.feature_set(|feature| match feature {
            "unified_textures" => !has_separate_samplers(module),
            "separate_samplers" => has_separate_samplers(module),
            _ => config.has(feature),
        });
        Self {
            module,
            config,
            contraction,
            has_arithmetic_fences: has_arithmetic_fences(module),
            flushing: SecondaryMap::new(),
            shared_zeros,
            aliases,
            names: Names::new(module),
            features,
            intrinsics,
        }
    }
}

impl TargetInfo for Nvptx<'_> {
    fn flat_space(&self) -> u32 {
        space::GENERIC
    }

    fn stack_space(&self) -> u32 {
        space::LOCAL
    }

    fn global_space(&self) -> u32 {
        space::GLOBAL
    }

    fn kernel_pointer_space(&self) -> Option<u32> {
        Some(space::GLOBAL)
    }

    fn parameter_space(&self) -> Option<u32> {
        Some(space::PARAM)
    }

    fn has_flat_parameter_addresses(&self) -> bool {
        self.config.has("ptx77")
    }

    fn is_constant_space(&self, space: u32) -> bool {
        matches!(space, space::CONST | space::PARAM)
    }

    fn has_atomics(&self, space: u32) -> bool {
        // The legaliser makes plain accesses of atomics on the stack, which no instruction could reach.
        space::is_shared_among_threads(space) || space == space::LOCAL
    }

    fn is_small_space(&self, space: u32) -> bool {
        matches!(space, space::SHARED | space::CONST | space::LOCAL | space::PARAM)
    }

    fn bound_of(&self, intrinsic: &str, function: &Function) -> Option<u64> {
        let bounds = [crate::intrinsics::bound(intrinsic), crate::launch_bounds::thread_bound(intrinsic, function)];
        bounds.into_iter().flatten().min()
    }

    fn packs_pairs_of(&self, ty: Type) -> bool {
        ty == Type::HALF && self.config.processor.sm >= 53 || ty == Type::BFLOAT && self.config.processor.sm >= 90
    }

    fn space_tested_by(&self, intrinsic: &str) -> Option<u32> {
        Some(match intrinsic.strip_prefix("llvm.nvvm.isspacep.")? {
            "global" => space::GLOBAL,
            "shared" => space::SHARED,
            "shared.cluster" => space::SHARED_CLUSTER,
            "const" => space::CONST,
            "local" => space::LOCAL,
            _ => return None,
        })
    }

    fn widest_access(&self, _space: u32) -> u32 {
        16
    }

    fn may_alias(&self, a: u32, b: u32) -> bool {
        (a.min(b), a.max(b)) == (space::SHARED, space::SHARED_CLUSTER)
    }

    fn accepts_narrowed_pointer(&self, intrinsic: &str, operand: usize, space: u32) -> bool {
        let is = |family: &str| intrinsic.strip_prefix("llvm.nvvm.").is_some_and(|name| name.starts_with(family));
        let is_matrix = is("ldmatrix.") || is("stmatrix.");
        operand == 0
            && ((space == space::SHARED && is_matrix)
                || (matches!(space, space::SHARED | space::GLOBAL) && (is("wmma.") || is("atomic."))))
    }
}

impl Target for Nvptx<'_> {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn access_bytes(&self, space: u32, align: Align, wanted: u64) -> u32 {
        1 << wanted.min(align.bytes()).min(self.widest_access(space).into()).ilog2()
    }

    fn global_address(&self, b: &mut Builder, global: GlobalId, space: u32) -> Node {
        let (id, offset) = self.aliases.resolve(global);
        let global = &self.module.globals[id];
        let home = if global.as_variable().is_some() { space::of_variable(global.address_space) } else { space };
        let address = b.leaf(Op::GlobalAddress, b.pointer_vt(home), id.index() as u64);
        if global.as_variable().is_some() {
            b.assume_aligned(address, global.align.unwrap_or(Align::ONE));
        }
        let address = build!(b, Add address offset);
        b.cast_address(address, home, space)
    }

    fn cast_address(&self, b: &mut Builder, address: Node, from: u32, to: u32) -> Node {
        if let Some(unknown) = [from, to].into_iter().find(|&space| space::suffix(space).is_none()) {
            b.fail(format!("address space {unknown} has no generic addresses"));
        }
        let wide = b.resize_node(address, Vt::I64, Extension::Zero);
        let data = b.dag[wide];
        let is_converted = data.op == Op::Target && data.target_op == node::TO_GENERIC && data.imm == to.into();
        let generic = match from {
            space::GENERIC => wide,
            space::PARAM => b.target_node(node::PARAMETER_TO_GENERIC, &[Vt::I64], &[wide], 0),
            _ => b.target_node(node::TO_GENERIC, &[Vt::I64], &[wide], from.into()),
        };
        let result = match to {
            space::GENERIC => generic,
            _ if from == space::GENERIC && is_converted => b.dag.operands(wide)[0],
            space::PARAM => b.target_node(node::GENERIC_TO_PARAMETER, &[Vt::I64], &[generic], 0),
            _ => b.target_node(node::FROM_GENERIC, &[Vt::I64], &[generic], to.into()),
        };
        b.resize_node(result, b.pointer_vt(to), Extension::Any)
    }

    fn intrinsic(&self, id: TargetIntrinsicId) -> Option<DeclaredIntrinsic> {
        self.intrinsics[id.index()]
    }

    fn atomic_bits(&self, op: Op) -> u64 {
        if self.config.has("ptx84") && (op == Op::Load || self.config.has("sm90")) { 128 } else { 64 }
    }

    fn has_atomic(&self, op: Op, vt: Vt, mem: &Mem, _flags: Flags) -> bool {
        match (op, vt) {
            (Op::AtomicFAdd, Vt::F32) => mem.space == space::SHARED,
            _ => mem.space != space::LOCAL,
        }
    }

    fn atomic_misses_stack(&self, b: &mut Builder, address: Address) -> Option<Node> {
        let base = b.dag[b.dag.base_and_offset(address.pointer).0];
        Some(if base.op == Op::Target && base.target_op == node::TO_GENERIC {
            b.constant(Vt::I1, (base.imm == space::LOCAL.into()).into())
        } else {
            b.target_node(intrinsic::ISSPACEP_LOCAL, &[Vt::I1], &[address.pointer], 0)
        })
    }

    fn expand(&self, b: &mut Builder, op: Op, _vt: Vt, operands: &[Node], _flags: Flags) -> Option<Node> {
        if op == Op::Canonicalize { denormals::canonicalize(b, self.flushing[b.function], operands[0]) } else { None }
    }

    fn variadic_align(&self, natural: Align) -> Align {
        natural
    }
}

impl Backend for Nvptx<'_> {
    type Lowering = Lowering;
    type Emitter = Printer;
    type Code = FunctionText;
    type Output = (Vec<u8>, Vec<print::KernelResources>);

    fn processor(&self) -> &str {
        self.config.processor.name
    }

    fn features(&self, _function: &Function) -> u64 {
        self.features
    }

    fn lowering(&self, id: GlobalId, function: &Function) -> Result<Lowering> {
        match function.convention {
            Convention::Other(number) => {
                Err(Error::at(self.module.globals[id].pos, format!("calling convention {number} is not supported")))
            }
            _ => Ok(Lowering::new(self.config, self.shared_zeros[id].clone())),
        }
    }

    fn select(
        &self,
        _: &mut Printer,
        _lowering: &Lowering,
        dag: &Dag,
        features: u64,
        out: &mut MachineFunction,
    ) -> Result<()> {
        let hooks = Hooks { dag, module: self.module, contraction: self.contraction, readings: Default::default() };
        warplow_codegen::select(dag, &TABLE, features, &hooks, out)
            .map_err(|error| self.config.explain(error, dag, features))?;
        if dag.most_loaded_parts > interleave::MOST_REGISTERS {
            interleave::run(dag, out);
        }
        Ok(())
    }

    fn emit(
        &self,
        printer: &mut Printer,
        lowering: &Lowering,
        selected: &Selected,
        trace: &mut Trace,
    ) -> Result<FunctionText> {
        let function = printer.function(self, lowering, selected, trace.record())?;
        trace.after("print", || String::from_utf8_lossy(&function.text).into_owned());
        Ok(function)
    }

    fn finish(&self, functions: Vec<(GlobalId, FunctionText)>) -> Result<Self::Output> {
        Ok((print::module(self, &functions)?, print::describe(self, &functions)))
    }
}
