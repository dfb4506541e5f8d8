//! The metadata from which the runtime fills a kernel's argument segment and sizes its launch.

use super::document::Document::{self, Flag, List, Number, Text, Word};
use super::symbols::Symbols;
use super::{Kernel, descriptor, target_id};
use crate::kernel::{ArgumentSegment, KernelArgument, max_group_size};
use crate::processor::Config;
use crate::space;
use warplow_ir::{Module, ParamAttrs, ParamFlags};

enum When {
    Always,
    /// The kernel lacks this attribute.
    Unless(&'static str),
    DynamicLds,
    /// The module has formats for buffered `printf`.
    Printf,
}

/// The hidden arguments of code object versions 5 and 6, with their offsets and sizes.
const HIDDEN: &[(&str, u64, u64, When)] = &[
    ("hidden_block_count_x", 0, 4, When::Always),
    ("hidden_block_count_y", 4, 4, When::Always),
    ("hidden_block_count_z", 8, 4, When::Always),
    ("hidden_group_size_x", 12, 2, When::Always),
    ("hidden_group_size_y", 14, 2, When::Always),
    ("hidden_group_size_z", 16, 2, When::Always),
    ("hidden_remainder_x", 18, 2, When::Always),
    ("hidden_remainder_y", 20, 2, When::Always),
    ("hidden_remainder_z", 22, 2, When::Always),
    ("hidden_global_offset_x", 40, 8, When::Always),
    ("hidden_global_offset_y", 48, 8, When::Always),
    ("hidden_global_offset_z", 56, 8, When::Always),
    ("hidden_grid_dims", 64, 2, When::Always),
    ("hidden_printf_buffer", 72, 8, When::Printf),
    ("hidden_hostcall_buffer", 80, 8, When::Unless("amdgpu-no-hostcall-ptr")),
    ("hidden_multigrid_sync_arg", 88, 8, When::Unless("amdgpu-no-multigrid-sync-arg")),
    ("hidden_heap_v1", 96, 8, When::Unless("amdgpu-no-heap-ptr")),
    ("hidden_default_queue", 104, 8, When::Unless("amdgpu-no-default-queue")),
    ("hidden_completion_action", 112, 8, When::Unless("amdgpu-no-completion-action")),
    ("hidden_dynamic_lds_size", 120, 4, When::DynamicLds),
    ("hidden_queue_ptr", 200, 8, When::Unless("amdgpu-no-queue-ptr")),
];

/// Those of version 4. Each has 8 bytes, and one that is not wanted keeps its place.
const OLD_HIDDEN: [(&str, &str); 7] = [
    ("hidden_global_offset_x", ""),
    ("hidden_global_offset_y", ""),
    ("hidden_global_offset_z", ""),
    ("hidden_hostcall_buffer", "amdgpu-no-hostcall-ptr"),
    ("hidden_default_queue", "amdgpu-no-default-queue"),
    ("hidden_completion_action", "amdgpu-no-completion-action"),
    ("hidden_multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"),
];

fn hidden_bytes(kernel: &Kernel) -> u64 {
    let attrs = &kernel.function.attrs;
    match attrs.string("amdgpu-implicitarg-num-bytes").and_then(|bytes| bytes.parse().ok()) {
        _ if attrs.string("amdgpu-no-implicitarg-ptr").is_some() => 0,
        Some(bytes) => bytes,
        None if kernel.version == 4 => 8 * OLD_HIDDEN.len() as u64,
        None => 256,
    }
}

/// The size of the argument segment. It is whole dwords, since scalar loads read no less.
pub(super) fn segment_bytes(kernel: &Kernel, segment: &ArgumentSegment) -> u64 {
    let end = match hidden_bytes(kernel) {
        0 => segment.explicit_bytes,
        bytes => segment.hidden_offset().saturating_add(bytes),
    };
    end.saturating_add(3) & !3
}

pub(super) fn describe(
    config: &Config,
    module: &Module,
    symbols: &Symbols,
    kernels: &[Kernel],
    version: u8,
) -> Document {
    let mut entries = vec![
        (
            "amdhsa.kernels",
            List(kernels.iter().map(|kernel| describe_kernel(config, module, symbols, kernel)).collect()),
        ),
        ("amdhsa.target", Text(target_id(config).into_bytes())),
        ("amdhsa.version", List(vec![Number(1), Number(if version == 4 { 1 } else { 2 })])),
    ];
    if !module.printf_formats.is_empty() {
        entries.push((
            "amdhsa.printf",
            List(module.printf_formats.iter().map(|format| Text(format.clone().into_bytes())).collect()),
        ));
    }
    Document::map(entries)
}

fn describe_kernel(config: &Config, module: &Module, symbols: &Symbols, kernel: &Kernel) -> Document {
    let (function, resources, name) = (kernel.function, &kernel.resources, &symbols.all[kernel.id].name);
    let segment = ArgumentSegment::of(&module.types, function);
    let least_align = if hidden_bytes(kernel) != 0 { 8 } else { 4 };
    let align = segment.arguments.iter().map(|argument| argument.align.bytes()).fold(least_align, u64::max);
    let mut entries = vec![
        (".name", Text(name.to_vec())),
        (".symbol", Text(descriptor::name(name))),
        (".args", List(arguments(module, kernel, &segment))),
        (".kernarg_segment_size", Number(segment_bytes(kernel, &segment))),
        (".kernarg_segment_align", Number(align)),
        (".group_segment_fixed_size", resources.lds_bytes.into()),
        (".private_segment_fixed_size", resources.scratch_bytes.into()),
        (".max_flat_workgroup_size", max_group_size(function).into()),
        (".wavefront_size", config.isa().wave_size().into()),
        (".sgpr_count", resources.sgprs.into()),
        (".vgpr_count", resources.vector_registers().into()),
        (".sgpr_spill_count", resources.sgpr_spills.into()),
        (".vgpr_spill_count", resources.vgpr_spills.into()),
    ];
    entries.push(match config.isa().has_agprs() {
        true => (".agpr_count", resources.agprs.into()),
        false => (".workgroup_processor_mode", Number((!config.cu_mode).into())),
    });
    if kernel.version > 4 {
        entries.push((".uses_dynamic_stack", Flag(resources.dynamic_stack)));
    }
    if kernel.version > 4 && function.attrs.string("uniform-work-group-size") == Some("true") {
        entries.push((".uniform_work_group_size", Number(1)));
    }
    for (attribute, kind) in [("device-init", "init"), ("device-fini", "fini")] {
        if function.attrs.string(attribute).is_some() {
            entries.push((".kind", Word(kind)));
            break;
        }
    }
    let limits = function.attrs.string("amdgpu-max-num-workgroups").unwrap_or_default().split(',');
    for (key, limit) in [".max_num_workgroups_x", ".max_num_workgroups_y", ".max_num_workgroups_z"].iter().zip(limits) {
        if let Some(limit) = limit.trim().parse().ok().filter(|limit| (1..u32::MAX).contains(limit)) {
            entries.push((key, limit.into()));
        }
    }
    Document::map(entries)
}

fn arguments(module: &Module, kernel: &Kernel, segment: &ArgumentSegment) -> Vec<Document> {
    let explicit = segment.arguments.iter().zip(&kernel.function.params);
    let mut list: Vec<_> = explicit.map(|(argument, attrs)| explicit_argument(module, argument, attrs)).collect();
    let mut hide = |kind, offset: u64, size| {
        let offset = Number(segment.hidden_offset().saturating_add(offset));
        list.push(Document::map(vec![(".offset", offset), (".size", Number(size)), (".value_kind", Word(kind))]));
    };
    let (bytes, lacks) = (hidden_bytes(kernel), |attribute| kernel.function.attrs.string(attribute).is_none());
    let prints = !module.printf_formats.is_empty();
    if kernel.version == 4 {
        for (index, (kind, attribute)) in (0..bytes / 8).zip(OLD_HIDDEN) {
            let kind = match kind {
                "hidden_hostcall_buffer" if prints => "hidden_printf_buffer",
                _ if lacks(attribute) => kind,
                _ => "hidden_none",
            };
            hide(kind, 8 * index, 8);
        }
        return list;
    }
    for (kind, offset, size, when) in HIDDEN.iter().filter(|_| bytes != 0) {
        let is_present = match when {
            When::Always => true,
            When::Printf => prints,
            When::Unless(attribute) => lacks(attribute),
            When::DynamicLds => {
                kernel.code.uses_dynamic_lds
                    || segment.arguments.iter().any(|argument| argument.pointer_space() == Some(space::LDS))
            }
        };
        if is_present {
            hide(kind, *offset, *size);
        }
    }
    list
}

fn explicit_argument(module: &Module, argument: &KernelArgument, attrs: &ParamAttrs) -> Document {
    let mut entries = vec![(".offset", Number(argument.offset)), (".size", Number(module.types.size(argument.ty)))];
    let kind = match argument.pointer_space() {
        None => "by_value",
        Some(space::LDS) => {
            entries.push((".pointee_align", Number(attrs.align.map_or(1, |align| align.bytes()))));
            "dynamic_shared_pointer"
        }
        Some(_) => "global_buffer",
    };
    entries.push((".value_kind", Word(kind)));
    let spaces = ["generic", "global", "region", "local", "constant", "private"];
    if let Some(name) = argument.pointer_space().and_then(|space| spaces.get(space as usize)) {
        entries.push((".address_space", Word(name)));
        if attrs.flags.contains(ParamFlags::NO_ALIAS | ParamFlags::READ_ONLY) {
            entries.push((".actual_access", Word("read_only")));
        }
    }
    Document::map(entries)
}
