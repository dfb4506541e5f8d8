//! A kernel's metadata and descriptor, checked against each other and against AMDGPUUsage.

use serde::Deserialize;

use super::{Image, damaged};
use crate::amdgpu::check::errata::FEW_INITIAL_SGPRS;
use crate::amdgpu::processor::Architecture;
use crate::memory::{Memory, read_le};
use crate::{Error, Launch, Parameter, ParameterKind, Signature};

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Metadata>,
    #[serde(rename = "amdhsa.printf", default)]
    formats: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".symbol")]
    symbol: String,
    #[serde(rename = ".args", default)]
    pub args: Vec<Argument>,
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_bytes: u32,
    #[serde(rename = ".kernarg_segment_align")]
    pub kernarg_align: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    lds_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: u32,
    #[serde(rename = ".wavefront_size")]
    wave_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_threads: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_block: Option<[u32; 3]>,
    /// Its note's formats for buffered `printf`.
    #[serde(skip)]
    pub formats: std::rc::Rc<[String]>,
}

#[derive(Deserialize)]
pub(super) struct Argument {
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    #[serde(rename = ".value_kind")]
    pub kind: String,
}

impl Metadata {
    /// The kernels of one note.
    pub fn read(note: &[u8]) -> Result<Vec<Self>, Error> {
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(note);
        deserializer.set_max_depth(32);
        let note = Note::deserialize(&mut deserializer);
        let Note { kernels, formats } = note.map_err(|error| damaged(format_args!("its metadata: {error}")))?;
        let formats: std::rc::Rc<[String]> = formats.into();
        Ok(kernels.into_iter().map(|kernel| Self { formats: formats.clone(), ..kernel }).collect())
    }

    pub fn signature(&self) -> Signature {
        let explicit = self.args.iter().filter(|argument| !argument.kind.starts_with("hidden_"));
        let parameter = |argument: &Argument| Parameter {
            size: argument.size.into(),
            kind: (argument.kind == "global_buffer").then_some(ParameterKind::Pointer),
        };
        Signature { name: self.name.clone(), parameters: explicit.map(parameter).collect() }
    }
}

/// What a kernel's descriptor declares.
pub(in crate::amdgpu) struct Kernel {
    pub vgprs: u16,
    pub agprs: u16,
    /// Not counting VCC and the other named registers.
    pub sgprs: u16,
    /// A block's waves may run on two compute units, with a cache each.
    pub wgp_mode: bool,
    pub(super) metadata: Metadata,
    pub(super) descriptor_address: u64,
    pub(super) entry: u64,
    pub(super) lds_bytes: u32,
    /// A thread's fixed scratch, or `None` if scratch is not enabled.
    pub(super) scratch_bytes: Option<u32>,
    pub(super) dynamic_stack: bool,
    /// The initial MODE register.
    pub(super) mode: u32,
    /// Which user SGPRs are set, a bit each in their order.
    pub(super) user_inputs: u32,
    pub(super) user_sgprs: u32,
    /// Which of the block's x, y and z and its info word follow the user SGPRs.
    pub(super) system_inputs: u32,
    /// How many of a thread's coordinates are set.
    pub(super) thread_dimensions: u32,
    /// The dwords of the arguments that are preloaded.
    pub(super) preload: std::ops::Range<u32>,
}

/// Registers taken by each user SGPR input.
pub(super) const USER_INPUT_DWORDS: [u32; 7] = [4, 2, 2, 2, 2, 2, 1];
/// Two of those inputs, for a kernel that finds its own scratch.
const PRIVATE_SEGMENT_BUFFER: u32 = 1;
const FLAT_SCRATCH_INIT: u32 = 1 << 5;

/// The lanes in the waves that a descriptor of 64 bytes asks for.
pub(super) fn wave_size(descriptor: &[u8]) -> u32 {
    64 >> (descriptor[57] >> 2 & 1)
}

/// The user and system SGPRs that a descriptor of 64 bytes asks for.
pub(in crate::amdgpu) fn initial_sgprs(descriptor: &[u8]) -> u32 {
    let rsrc2 = read_le(&descriptor[52..56]) as u32;
    (rsrc2 >> 1 & 31) + (rsrc2 >> 7 & 15).count_ones()
}

impl Kernel {
    /// Gives the image the kernel's size of wave.
    pub(super) fn find(
        image: &mut Image,
        mut kernels: Vec<Metadata>,
        exported: &[(u64, String)],
        launch: &Launch,
        memory: &Memory,
    ) -> Result<Kernel, Error> {
        let Some(index) = kernels.iter().position(|kernel| kernel.name == launch.kernel) else {
            return Err(launch.unknown_kernel(kernels.iter().map(|kernel| kernel.name.as_str())));
        };
        let metadata = kernels.swap_remove(index);
        let symbol = metadata.symbol.clone();
        let address = exported.iter().find(|entry| entry.1 == symbol);
        let address = address.ok_or_else(|| damaged(format_args!("it does not export the descriptor `{symbol}`")))?.0;
        let wrong = |cause| damaged(format_args!("the descriptor `{symbol}`: {cause}"));
        let bytes = memory.read(address, 64).map_err(|_| wrong("it lies outside the image"))?;
        let field =
            |at: usize, width: usize| (read_le(&bytes[at / 32 * 4..][..4]) >> (at % 32) & ((1 << width) - 1)) as u32;
        // Bit positions of COMPUTE_PGM_RSRC3, 1 and 2, and of the properties.
        let (rsrc3, rsrc1, rsrc2, properties) = (352, 384, 416, 448);

        let wave_size = wave_size(bytes);
        let in_waves = image.cpu.in_waves_of(wave_size).filter(|_| metadata.wave_size == wave_size);
        image.cpu = in_waves.ok_or_else(|| wrong("the wave size is wrong"))?;
        let (cpu, gfx9) = (image.cpu, image.cpu.is_cdna());
        // On RDNA4 the bits of the clamp and IEEE modes mean other things.
        let has_fixed_modes = cpu.architecture == Architecture::Rdna4;
        let nan_modes = if has_fixed_modes { 0 } else { field(rsrc1 + 21, 1) | field(rsrc1 + 23, 1) << 1 };
        // VCC, XNACK_MASK and FLAT_SCRATCH come in that order from the top of a gfx9 wave's allocation.
        let sets_flat_scratch = field(properties, 7) & FLAT_SCRATCH_INIT != 0 && field(rsrc2, 1) == 1;
        let has_flat_scratch = cpu.has_architected_scratch() || sets_flat_scratch;
        let named_sgprs = if has_flat_scratch { 6 } else { 2 + 2 * u32::from(image.xnack) };
        let registers = (field(rsrc1, 6) + 1) * if cpu.runs_in_halves() { 4 } else { 8 };
        let vgprs = if cpu.isa.has_agprs() { 4 * (field(rsrc3, 6) + 1) } else { registers };
        let sgprs = if gfx9 { 16 * (field(rsrc1 + 6, 4) / 2 + 1) - named_sgprs } else { u32::MAX };
        let preload = field(471, 9)..field(471, 9) + field(464, 7);
        let entry = address.wrapping_add(read_le(&bytes[16..24]));
        let kernel = Kernel {
            vgprs: vgprs as u16,
            agprs: registers.saturating_sub(vgprs).min(256) as u16,
            sgprs: sgprs.min(cpu.isa.sgpr_count().into()) as u16,
            wgp_mode: !gfx9 && field(rsrc1 + 29, 1) == 1,
            descriptor_address: address,
            // Firmware that preloads arguments skips the code that would load them.
            entry: entry.wrapping_add(if preload.is_empty() { 0 } else { 256 }),
            lds_bytes: field(0, 32),
            scratch_bytes: (field(rsrc2, 1) == 1).then_some(field(32, 32)),
            dynamic_stack: field(properties + 11, 1) == 1,
            mode: field(rsrc1 + 12, 8) | nan_modes << 8 | field(rsrc1 + 26, 1) << 23,
            user_inputs: field(properties, 7),
            user_sgprs: field(rsrc2 + 1, 5),
            system_inputs: field(rsrc2 + 7, 4),
            thread_dimensions: field(rsrc2 + 11, 2) + 1,
            preload,
            metadata,
        };

        let inputs = USER_INPUT_DWORDS.iter().enumerate().filter(|(bit, _)| kernel.user_inputs >> bit & 1 == 1);
        let needed = inputs.map(|(_, dwords)| dwords).sum::<u32>() + kernel.preload.len() as u32;
        let metadata = &kernel.metadata;
        let reserved = [&bytes[12..16], &bytes[24..44], &bytes[60..]];
        let rules = [
            (address.is_multiple_of(64), "it is not aligned to 64 bytes"),
            (entry.is_multiple_of(256), "the entry point is not aligned to 256 bytes"),
            (image.code_offset(kernel.entry).is_some(), "the entry point is not in an executable segment"),
            (reserved.iter().all(|bytes| bytes.iter().all(|byte| *byte == 0)), "a reserved field is set"),
            (!has_fixed_modes || field(rsrc1 + 23, 1) == 0, "it asks for an IEEE mode that this processor lacks"),
            (vgprs <= registers.min(256), "it declares an impossible number of vector registers"),
            (
                !cpu.has_architected_scratch()
                    || kernel.user_inputs & (PRIVATE_SEGMENT_BUFFER | FLAT_SCRATCH_INIT) == 0,
                "it asks for scratch registers that this processor sets itself",
            ),
            (
                needed <= kernel.user_sgprs && kernel.user_sgprs <= 16,
                "the user SGPR count does not fit the enabled inputs",
            ),
            (!FEW_INITIAL_SGPRS.affects(cpu) || initial_sgprs(bytes) >= 16, FEW_INITIAL_SGPRS.cause),
            (gfx9 || kernel.preload.is_empty(), "this processor does not preload arguments"),
            (kernel.thread_dimensions <= 3, "it asks for four thread coordinates"),
            (kernel.lds_bytes == metadata.lds_bytes, "its LDS size is not the metadata's"),
            (field(32, 32) == metadata.scratch_bytes, "its scratch size is not the metadata's"),
            ([0, metadata.kernarg_bytes].contains(&field(64, 32)), "its argument size is not the metadata's"),
        ];
        if let Some(rule) = rules.into_iter().find(|rule| !rule.0) {
            return Err(wrong(rule.1));
        }
        // All the waves of a work-group are resident at once.
        let ((file, granule), simds) = (cpu.register_file, if gfx9 || kernel.wgp_mode { 4 } else { 2 });
        let waves = launch.threads_per_block().div_ceil(wave_size).div_ceil(simds);
        if launch.threads_per_block() <= metadata.max_threads && waves * registers.next_multiple_of(granule) > file {
            return Err(wrong("the waves of a work-group need more vector registers than their SIMDs have"));
        }
        Ok(kernel)
    }
}
