//! What each kernel uses, together with everything that it may call.
//!
//! Tarjan's algorithm finishes each strongly connected component of the call graph after all that it calls, so one
//! walk gives every total. Two more nodes stand for unknown callees: any function of this module, and any at all.

use super::Kernel;
use super::symbols::{Definition, Symbols};
use crate::finish::FunctionCode;
use crate::kernel::{attribute_range, interface};
use crate::linkage::is_replaceable;
use crate::modes::config_of;
use crate::occupancy::{Occupancy, least_occupancy, registers_for, waves_by_lds, waves_by_registers};
use crate::processor::Config;
use cranelift_entity::SecondaryMap;
use warplow_codegen::KernelInterface;
use warplow_ir::{Convention, Error, Function, GlobalId, Module, Result};

/// What a kernel uses, with the functions that it may call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelResources {
    pub interface: KernelInterface,
    /// With VCC and the other named registers that come out of a wave's allocation.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    /// Per work-group, without the dynamic part.
    pub lds_bytes: u32,
    /// Per lane.
    pub scratch_bytes: u32,
    /// It may need more scratch than that, through recursion, an unknown callee or a dynamic `alloca`.
    pub dynamic_stack: bool,
    /// In the kernel's own code.
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
    /// Waves per SIMD, as registers and static LDS allow.
    pub occupancy: u32,
}

impl KernelResources {
    /// The AGPRs follow the VGPRs in one file, from a multiple of four.
    pub(super) fn vector_registers(&self) -> u32 {
        if self.agprs == 0 { self.vgprs } else { self.vgprs.next_multiple_of(4) + self.agprs }
    }
}

/// The vector registers to ask for: more than are used, if that is what keeps to the most `amdgpu-waves-per-eu`.
pub fn allocated_registers(config: &Config, function: &Function, used: u32) -> u32 {
    let most = attribute_range(function, "amdgpu-waves-per-eu").and_then(|(_, most)| most);
    let most = most.filter(|most| (least_occupancy(config, function)..config.processor.waves_per_simd).contains(most));
    let padded = most.map(|most| registers_for(config, most + 1) + 1);
    used.max(padded.filter(|padded| *padded <= config.processor.registers_per_wave).unwrap_or(1))
}

/// What limits a kernel's waves on a SIMD, and to how many.
pub fn wave_limits(
    config: &Config,
    function: &Function,
    resources: &KernelResources,
) -> [Option<(&'static str, u32)>; 4] {
    let processor = &config.processor;
    let registers = allocated_registers(config, function, resources.vector_registers());
    let by_vectors = waves_by_registers(config, registers);
    let is_padded = registers > resources.vector_registers();
    [
        Some(("the hardware", processor.waves_per_simd)),
        Some((if is_padded { "amdgpu-waves-per-eu" } else { "vector registers" }, by_vectors)),
        processor.scalar_registers.map(|file| ("scalar registers", file / resources.sgprs)),
        (resources.lds_bytes != 0).then(|| ("LDS", waves_by_lds(config, function, resources.lds_bytes))),
    ]
}

#[derive(Clone, Copy, Default)]
struct Total {
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
    stack: u32,
    dynamic_stack: bool,
    calls_out: bool,
}

impl Total {
    fn max(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            stack: self.stack.max(other.stack),
            dynamic_stack: self.dynamic_stack | other.dynamic_stack,
            calls_out: self.calls_out | other.calls_out,
        }
    }
}

/// A cycle is charged each of its frames once, but no more than this unless one frame is.
const MOST_FOR_A_CYCLE: u32 = 16 << 10;

/// Turns each node's own use into its total.
fn accumulate(totals: &mut [Total], callees: &[Vec<usize>]) {
    const DONE: usize = usize::MAX;
    // For a node on `open`: 1 more than the lowest position there that it is known to reach.
    let mut lowest = vec![0; totals.len()];
    let (mut open, mut path) = (Vec::new(), Vec::new());
    for root in 0..totals.len() {
        let mut entering = Some(root).filter(|&root| lowest[root] == 0);
        loop {
            if let Some(node) = entering.take() {
                path.push((node, open.len(), callees[node].iter()));
                open.push(node);
                lowest[node] = open.len();
            }
            let Some((node, position, rest)) = path.last_mut() else { break };
            entering = rest.find(|&&callee| lowest[callee] == 0).copied();
            if entering.is_some() {
                continue;
            }
            let (node, position) = (*node, *position);
            path.pop();
            lowest[node] = callees[node].iter().fold(lowest[node], |low, &callee| low.min(lowest[callee]));
            if lowest[node] <= position {
                continue;
            }
            let (mut own, mut below, mut frames) = (Total::default(), Total::default(), 0u32);
            for &member in &open[position..] {
                own = own.max(totals[member]);
                frames = frames.saturating_add(totals[member].stack);
                for &callee in &callees[member] {
                    if lowest[callee] == DONE { below = below.max(totals[callee]) } else { own.dynamic_stack = true }
                }
            }
            let stack = frames.min(MOST_FOR_A_CYCLE).max(own.stack).saturating_add(below.stack);
            for member in open.drain(position..) {
                (totals[member], lowest[member]) = (Total { stack, ..own.max(below) }, DONE);
            }
        }
    }
}

fn totals(config: &Config, module: &Module, symbols: &Symbols, functions: &[(GlobalId, FunctionCode)]) -> Vec<Total> {
    let (any_here, any_at_all) = (functions.len(), functions.len() + 1);
    let mut nodes = SecondaryMap::with_default(any_at_all);
    functions.iter().enumerate().for_each(|(node, (id, _))| nodes[*id] = node);
    let (mut totals, mut callees) = (Vec::new(), Vec::new());
    for (_, FunctionCode { usage, .. }) in functions {
        let (sgprs, vgprs, agprs, stack) = (usage.sgprs, usage.vgprs, usage.agprs, usage.frame_bytes);
        totals.push(Total { sgprs, vgprs, agprs, stack, dynamic_stack: usage.has_dynamic_alloca, calls_out: false });
        let direct = usage.callees.iter().map(|&callee| nodes[symbols.holder(callee).0]);
        let replaceable = usage.callees.iter().any(|&callee| is_replaceable(config, &module.globals[callee]));
        callees.push(
            direct.chain(usage.calls_indirectly.then_some(any_here)).chain(replaceable.then_some(any_at_all)).collect(),
        );
    }
    let possible_targets = module.globals.iter().filter(|(id, global)| {
        global.as_function().is_some_and(|function| function.convention != Convention::Kernel)
            && !matches!(symbols.all[*id].definition, Definition::Absent)
    });
    callees.extend([possible_targets.map(|(id, _)| nodes[id]).collect(), vec![any_here]]);
    totals.extend([false, true].map(|calls_out| Total { dynamic_stack: true, calls_out, ..Total::default() }));
    accumulate(&mut totals, &callees);
    totals
}

pub fn kernels<'a>(
    config: &Config,
    module: &'a Module,
    symbols: &Symbols,
    functions: &'a [(GlobalId, FunctionCode)],
    version: u8,
) -> Result<Vec<Kernel<'a>>> {
    let mut kernels = Vec::new();
    for ((id, code), mut total) in functions.iter().zip(totals(config, module, symbols, functions)) {
        let function = module.globals[*id].as_function();
        let Some(function) = function.filter(|function| function.convention == Convention::Kernel) else { continue };
        let config = &config_of(config, function);
        if total.calls_out {
            // Code from elsewhere may use every register that still lets the largest work-group start.
            let allowed = Occupancy::of(config, function, 0, true);
            let (budget, vector_limit) = (allowed.budget, allowed.vector_limit);
            total.sgprs = config.isa().sgpr_count().into();
            total.vgprs = total.vgprs.max(vector_limit.min(budget.saturating_sub(total.agprs.next_multiple_of(4))));
            total.agprs = total.agprs.max(budget.saturating_sub(total.vgprs.next_multiple_of(4)));
        }
        // Version 4 cannot ask the runtime for a stack, so it takes what LLVM assumes to be enough.
        if version == 4 && total.dynamic_stack {
            (total.stack, total.dynamic_stack) = (total.stack.saturating_add(16384), false);
        }
        let initial_sgprs =
            code.inputs.initial_sgprs(config, code.inputs.preloaded_words(config, &module.types, function));
        let mut resources = KernelResources {
            interface: interface(&module.types, symbols.all[*id].display_name().into_owned(), function),
            sgprs: total.sgprs.max(initial_sgprs) + config.processor.named_sgprs,
            vgprs: total.vgprs.max(1),
            agprs: total.agprs,
            lds_bytes: code.lds_bytes,
            scratch_bytes: total.stack,
            dynamic_stack: total.dynamic_stack,
            sgpr_spills: code.usage.sgpr_spills,
            vgpr_spills: code.usage.vgpr_spills,
            occupancy: 0,
        };
        check_limits(config, &resources).map_err(|message| Error::at(symbols.all[*id].pos, message))?;
        let limits = wave_limits(config, function, &resources).into_iter().flatten();
        resources.occupancy = limits.map(|(_, waves)| waves).min().unwrap_or(0);
        kernels.push(Kernel { id: *id, function, config: *config, code, resources, version });
    }
    Ok(kernels)
}

fn check_limits(config: &Config, resources: &KernelResources) -> std::result::Result<(), String> {
    let (isa, processor) = (config.isa(), &config.processor);
    let limits = [
        (resources.lds_bytes, processor.lds_bytes, "bytes of LDS"),
        (resources.scratch_bytes, processor.scratch_bytes / isa.wave_size(), "bytes of scratch a lane"),
        (resources.vgprs, 256, "VGPRs"),
        (resources.vector_registers(), processor.registers_per_wave, "vector registers"),
        (resources.sgprs - config.processor.named_sgprs, isa.sgpr_count().into(), "SGPRs"),
    ];
    match limits.into_iter().find(|(used, limit, _)| used > limit) {
        Some((used, limit, what)) => Err(format!(
            "the kernel `{}` needs {used} {what}, but {} has {limit}",
            resources.interface.name, processor.name
        )),
        None => Ok(()),
    }
}
