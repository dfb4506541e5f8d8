//! One launch: its argument segment, dispatch packet and queue, and each wave's initial registers.

use warplow_amdgpu_isa::Operand;

use super::kernel::USER_INPUT_DWORDS;
use super::{Image, Kernel, damaged};
use crate::amdgpu::host::Host;
use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::scratch;
use crate::amdgpu::wave::Wave;
use crate::memory::{Garbage, Memory, read_le};
use crate::{Error, Launch};

/// The flat addresses of LDS and scratch, each the start of 4 GiB.
pub(in crate::amdgpu) const SHARED_APERTURE: u64 = 1 << 48;
pub(in crate::amdgpu) const PRIVATE_APERTURE: u64 = 2 << 48;

const MAX_KERNARG_BYTES: u32 = 1 << 20;
/// The stack of a kernel that declares a dynamic one, beyond its fixed size.
const DYNAMIC_STACK_BYTES: u32 = 16 << 10;
/// What the scratch size field of every processor can describe, for each thread.
const MAX_SCRATCH_BYTES: u32 = 256 << 10;

pub(in crate::amdgpu) struct Dispatch {
    pub kernel: Kernel,
    pub lds_bytes: usize,
    /// For each thread.
    pub scratch_bytes: usize,
    cpu: &'static Processor,
    user_sgprs: Vec<u32>,
}

impl Dispatch {
    pub fn new(
        image: &Image,
        kernel: Kernel,
        launch: &Launch,
        args: &[Vec<u8>],
        memory: &mut Memory,
        garbage: &mut Garbage,
        host: &mut Host,
    ) -> Result<Self, Error> {
        check_shape(&kernel, launch, image.cpu.lds_bytes)?;
        let lds_bytes = kernel.lds_bytes + launch.shared_bytes;
        let stack = if kernel.dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
        let scratch_bytes = kernel.scratch_bytes.map_or(0, |fixed| fixed.saturating_add(stack));
        if scratch_bytes > MAX_SCRATCH_BYTES {
            return Err(damaged(format_args!("{scratch_bytes} bytes of scratch a thread is more than hardware has")));
        }

        let place = |memory: &mut Memory, name: &str, bytes: &[u8], align: u64| {
            let address = memory.allocate(name.into(), bytes.len() as u64, align)?;
            memory.write(address, bytes.len()).map_err(Error::Module)?.copy_from_slice(bytes);
            memory.protect(address);
            Ok::<_, Error>(address)
        };
        // Of `amd_queue_t`, code reads only the apertures' high halves.
        let mut queue = [0; 256];
        queue[64..72].copy_from_slice(&(SHARED_APERTURE >> 32 | PRIVATE_APERTURE).to_le_bytes());
        let queue = place(memory, "the queue", &queue, 64)?;
        let waves = launch.threads_per_block().div_ceil(image.cpu.isa.wave_size());
        let service = &mut |kind: &str| host.offer(kind, waves, &kernel.metadata.formats, memory);
        let segment = argument_segment(&kernel, launch, args, queue, service, garbage)?;
        let kernarg = place(memory, "the kernel arguments", &segment, kernel.metadata.kernarg_align.max(16).into())?;

        let mut packet = vec![2, 0, dimensions(launch), 0];
        packet.extend(launch.block.iter().chain(&[0]).flat_map(|size| (*size as u16).to_le_bytes()));
        packet.extend((0..3).flat_map(|axis| (launch.grid[axis] * launch.block[axis]).to_le_bytes()));
        packet.extend([scratch_bytes, lds_bytes].into_iter().flat_map(u32::to_le_bytes));
        packet.extend([kernel.descriptor_address, kernarg, 0, 0].into_iter().flat_map(u64::to_le_bytes));
        let packet = place(memory, "the dispatch packet", &packet, 64)?;

        let others = [packet, queue, kernarg, 0, scratch::BACKING, scratch_bytes.next_multiple_of(4).into()];
        let inputs = [scratch::resource(image.cpu)].into_iter().chain(others.map(u128::from));
        let mut user_sgprs = Vec::new();
        for (bit, (value, dwords)) in inputs.zip(USER_INPUT_DWORDS).enumerate() {
            if kernel.user_inputs >> bit & 1 == 1 {
                user_sgprs.extend((0..dwords).map(|dword| (value >> (32 * dword)) as u32));
            }
        }
        let preloaded = segment.get(4 * kernel.preload.start as usize..4 * kernel.preload.end as usize);
        let preloaded = preloaded.ok_or_else(|| damaged("the kernel preloads more than its arguments"))?;
        user_sgprs.extend(preloaded.chunks(4).map(|dword| read_le(dword) as u32));
        Ok(Dispatch {
            kernel,
            lds_bytes: lds_bytes as usize,
            scratch_bytes: scratch_bytes as usize,
            cpu: image.cpu,
            user_sgprs,
        })
    }

    pub fn start_wave(&self, launch: &Launch, block: [u32; 3], index: u32, garbage: &mut Garbage) -> Wave {
        let (kernel, size, threads) = (&self.kernel, self.cpu.isa.wave_size(), launch.threads_per_block());
        let mut wave = Wave::new(self.cpu, kernel, index, garbage);
        (wave.pc, wave.mode) = (kernel.entry, kernel.mode);
        wave.sgprs[..self.user_sgprs.len()].copy_from_slice(&self.user_sgprs);
        let is_enabled = |input: usize| kernel.system_inputs >> input & 1 == 1;
        let ids_in_trap_registers = self.cpu.architecture == Architecture::Rdna4;
        let mut info = threads.div_ceil(size);
        if ids_in_trap_registers {
            let has_yz = is_enabled(1) || is_enabled(2);
            if has_yz {
                let z = if is_enabled(2) { block[2] } else { 0 };
                wave.set_sgpr(Operand::TTMP0.plus(7), 1, (z << 16 | block[1] & 0xffff).into());
            }
            // The low bits are the packet's place in its queue.
            let word = u32::from(has_yz) << 30 | index << 25 | garbage.word() as u32 >> 7;
            wave.set_sgpr(Operand::TTMP0.plus(8), 2, u64::from(block[0]) << 32 | u64::from(word));
        } else {
            info |= u32::from(index == 0) << 31 | index << 20;
        }
        let ids = (0..3).filter(|&axis| is_enabled(axis) && !ids_in_trap_registers).map(|axis| block[axis]);
        let has_offset = kernel.scratch_bytes.is_some() && !self.cpu.has_architected_scratch();
        let system = ids.chain(is_enabled(3).then_some(info)).chain(has_offset.then(|| scratch::wave_offset(index)));
        for (register, value) in wave.sgprs[kernel.user_sgprs as usize..].iter_mut().zip(system) {
            *register = value;
        }
        let active = size.min(threads - index * size);
        wave.set_exec(u64::MAX >> (64 - active));
        for lane in 0..active {
            let id = launch.thread_id(index * size + lane);
            let id = &id[..kernel.thread_dimensions as usize];
            if self.cpu.architecture == Architecture::Rdna2 {
                wave.vectors.iter_mut().zip(id).for_each(|(register, id)| register[lane as usize] = *id);
            } else {
                wave.vectors[0][lane as usize] = id.iter().rfold(0, |packed, id| packed << 10 | id);
            }
        }
        wave
    }
}

fn check_shape(kernel: &Kernel, launch: &Launch, most_lds: u32) -> Result<(), Error> {
    let (name, metadata) = (&launch.kernel, &kernel.metadata);
    let lds_bytes = u64::from(kernel.lds_bytes) + u64::from(launch.shared_bytes);
    Err(Error::Launch(match metadata.required_block {
        Some(block) if block != launch.block => format!("kernel `{name}` requires a block of {block:?}"),
        _ if launch.threads_per_block() > metadata.max_threads => {
            format!("kernel `{name}` allows at most {} threads in a block", metadata.max_threads)
        }
        _ if lds_bytes > most_lds.into() => {
            format!("the launch needs {lds_bytes} bytes of LDS, but a block has at most {most_lds}")
        }
        _ if (0..3).any(|axis| launch.grid[axis].checked_mul(launch.block[axis]).is_none()) => {
            "the grid has 2^32 or more threads in one dimension".into()
        }
        _ => return Ok(()),
    }))
}

fn dimensions(launch: &Launch) -> u8 {
    1 + (0..3).rfind(|&axis| launch.grid[axis] > 1 || launch.block[axis] > 1).unwrap_or(0) as u8
}

/// The explicit and hidden arguments at the metadata's offsets, with garbage between them.
fn argument_segment(
    kernel: &Kernel,
    launch: &Launch,
    args: &[Vec<u8>],
    queue: u64,
    service: &mut dyn FnMut(&str) -> Result<u64, Error>,
    garbage: &mut Garbage,
) -> Result<Vec<u8>, Error> {
    let metadata = &kernel.metadata;
    launch.check_parameters(
        &metadata.signature().parameters.iter().map(|parameter| parameter.size).collect::<Vec<_>>(),
    )?;
    let fits = |offset: u32, size| offset.checked_add(size).is_some_and(|end| end <= metadata.kernarg_bytes);
    if metadata.kernarg_bytes > MAX_KERNARG_BYTES
        || !metadata.args.iter().all(|argument| fits(argument.offset, argument.size))
    {
        return Err(damaged("the kernel's arguments do not fit their segment"));
    }
    let mut segment = vec![0; metadata.kernarg_bytes.next_multiple_of(16) as usize];
    garbage.fill(&mut segment);
    let mut values = args.iter();
    for argument in &metadata.args {
        let place = &mut segment[argument.offset as usize..][..argument.size as usize];
        let Some(hidden) = argument.kind.strip_prefix("hidden_") else {
            place.iter_mut().zip(values.next().into_iter().flatten()).for_each(|(byte, value)| *byte = *value);
            continue;
        };
        let axis = |prefix| ["x", "y", "z"].iter().position(|axis| hidden.strip_prefix(prefix) == Some(axis));
        let value: u64 = match (hidden, axis("block_count_"), axis("group_size_")) {
            (_, Some(axis), _) => launch.grid[axis].into(),
            (_, _, Some(axis)) => launch.block[axis].into(),
            ("grid_dims", ..) => dimensions(launch).into(),
            ("dynamic_lds_size", ..) => launch.shared_bytes.into(),
            ("shared_base", ..) => SHARED_APERTURE >> 32,
            ("private_base", ..) => PRIVATE_APERTURE >> 32,
            ("queue_ptr", ..) => queue,
            // There are no partial blocks and no global offset, so what is not a service is zero.
            _ => service(hidden)?,
        };
        place.iter_mut().zip(u128::from(value).to_le_bytes()).for_each(|(byte, value)| *byte = value);
    }
    Ok(segment)
}
