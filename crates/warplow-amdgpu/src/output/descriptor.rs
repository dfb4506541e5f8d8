//! A kernel descriptor: the 64 bytes that tell the hardware how to start a kernel's waves.
//!
//! It is a list of fields, each with its assembler directive and its bits, so that both forms come from one place.

use super::Kernel;
use super::metadata::segment_bytes;
use super::resources::allocated_registers;
use super::symbols::Symbols;
use crate::kernel::{ArgumentSegment, Inputs};
use crate::modes::{denormal_bits, is_on};
use crate::processor::Features;
use warplow_ir::{Error, GlobalId, Module, Result};

pub const BYTES: u64 = 64;
/// Where it holds the distance from its start to the kernel's code.
pub const ENTRY_OFFSET: u64 = 16;

// The first bits of its control words.
const RSRC3: usize = 352;
const RSRC1: usize = 384;
const RSRC2: usize = 416;
const PROPERTIES: usize = 448;

pub struct Descriptor {
    pub kernel: GlobalId,
    pub name: Vec<u8>,
    /// Without `.amdhsa_`.
    pub directives: Vec<(&'static str, u32)>,
    pub words: [u32; 16],
}

pub fn name(kernel: &[u8]) -> Vec<u8> {
    [kernel, b".kd"].concat()
}

impl Descriptor {
    pub(super) fn new(module: &Module, symbols: &Symbols, kernel: &Kernel) -> Result<Self> {
        let config = &kernel.config;
        let (symbol, resources, inputs) = (&symbols.all[kernel.id], &kernel.resources, kernel.code.inputs);
        let Ok(argument_bytes) = segment_bytes(kernel, &ArgumentSegment::of(&module.types, kernel.function)).try_into()
        else {
            return Err(Error::at(
                symbol.pos,
                format!("the arguments of `{}` take 4 GiB or more", resources.interface.name),
            ));
        };
        let mut out = Self { kernel: kernel.id, name: name(&symbol.name), directives: Vec::new(), words: [0; 16] };
        let preloaded = inputs.preloaded_words(config, &module.types, kernel.function);
        let has = |input| u32::from(inputs.intersects(input));
        let denormals = kernel.function.attrs.denormals;
        let scratch_directive = match config.sets_up_scratch() {
            true => "system_sgpr_private_segment_wavefront_offset",
            false => "enable_private_segment",
        };
        out.plain(&[
            ("group_segment_fixed_size", 0, resources.lds_bytes),
            ("private_segment_fixed_size", 32, resources.scratch_bytes),
            ("kernarg_size", 64, argument_bytes),
            ("user_sgpr_count", RSRC2 + 1, inputs.user_sgprs(config) + preloaded),
            ("user_sgpr_dispatch_ptr", PROPERTIES + 1, has(Inputs::DISPATCH)),
            ("user_sgpr_queue_ptr", PROPERTIES + 2, has(Inputs::QUEUE)),
            ("user_sgpr_kernarg_segment_ptr", PROPERTIES + 3, has(Inputs::ARGUMENTS)),
            ("user_sgpr_dispatch_id", PROPERTIES + 4, has(Inputs::DISPATCH_ID)),
            ("uses_dynamic_stack", PROPERTIES + 11, resources.dynamic_stack.into()),
            (scratch_directive, RSRC2, (resources.scratch_bytes > 0 || resources.dynamic_stack).into()),
            ("system_sgpr_workgroup_id_x", RSRC2 + 7, has(Inputs::GROUP_X)),
            ("system_sgpr_workgroup_id_y", RSRC2 + 8, has(Inputs::GROUP_Y)),
            ("system_sgpr_workgroup_id_z", RSRC2 + 9, has(Inputs::GROUP_Z)),
            ("system_vgpr_workitem_id", RSRC2 + 11, has(Inputs::ITEM_Y).max(2 * has(Inputs::ITEM_Z))),
            ("float_denorm_mode_32", RSRC1 + 16, denormal_bits(denormals.float).unwrap_or(3)),
            ("float_denorm_mode_16_64", RSRC1 + 18, denormal_bits(denormals.other).unwrap_or(3)),
        ]);
        if config.has(Features::IEEE_MODE) {
            out.plain(&[
                ("dx10_clamp", RSRC1 + 21, is_on(kernel.function, "amdgpu-dx10-clamp").into()),
                ("ieee_mode", RSRC1 + 23, is_on(kernel.function, "amdgpu-ieee").into()),
            ]);
        }
        if config.sets_up_scratch() {
            out.plain(&[
                ("user_sgpr_private_segment_buffer", PROPERTIES, has(Inputs::SCRATCH_RESOURCE)),
                ("user_sgpr_flat_scratch_init", PROPERTIES + 5, has(Inputs::SCRATCH_START)),
            ]);
        }
        if preloaded != 0 {
            out.plain(&[("user_sgpr_kernarg_preload_length", PROPERTIES + 16, preloaded)]);
        }

        let registers = allocated_registers(config, kernel.function, resources.vector_registers());
        out.field("next_free_vgpr", registers, RSRC1, registers.div_ceil(config.descriptor_granule()) - 1);
        let processor = &config.processor;
        let sgpr_blocks = processor.scalar_registers.map_or(0, |_| resources.sgprs.div_ceil(8) - 1);
        out.field("next_free_sgpr", resources.sgprs - processor.named_sgprs, RSRC1 + 6, sgpr_blocks);
        if config.isa().has_agprs() {
            let first_agpr = resources.vgprs.next_multiple_of(4);
            out.field("accum_offset", first_agpr, RSRC3, first_agpr / 4 - 1);
        }
        if config.has(Features::WORKGROUP_PROCESSORS) {
            out.plain(&[
                ("wavefront_size32", PROPERTIES + 10, (config.wave_size() == 32).into()),
                ("workgroup_processor_mode", RSRC1 + 29, config.spans_two_units().into()),
                ("memory_ordered", RSRC1 + 30, 1),
                ("forward_progress", RSRC1 + 31, 1),
            ]);
        }
        if let Some(most) = processor.prefetched_lines {
            let lines = symbol.size.div_ceil(processor.padding.line_bytes).min(most.into());
            out.plain(&[("inst_pref_size", RSRC3 + 4, lines as u32)]);
        }
        Ok(out)
    }

    fn field(&mut self, directive: &'static str, value: u32, first_bit: usize, bits: u32) {
        self.directives.push((directive, value));
        self.words[first_bit / 32] |= bits << (first_bit % 32);
    }

    /// Fields whose bits are the directive's value.
    fn plain(&mut self, fields: &[(&'static str, usize, u32)]) {
        fields.iter().for_each(|&(directive, first_bit, value)| self.field(directive, value, first_bit, value));
    }
}
