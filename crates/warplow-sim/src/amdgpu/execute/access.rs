//! Loads, stores and atomics: each lane's address in each kind of memory, and the checked access.
//!
//! The HSA runtime runs in unaligned mode, so only atomics and scalar loads must be aligned.

use warplow_amdgpu_isa::{Flags, Format, Inst, Operand, Row, Traits};

use super::atomic::Atomic;
use super::number::{Mode, Number};
use crate::amdgpu::check::errata::SCRATCH_CARRY;
use crate::amdgpu::check::{Counter, Reached};
use crate::amdgpu::load::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::amdgpu::processor::Architecture;
use crate::amdgpu::program::Step;
use crate::amdgpu::wave::{Wave, lanes};
use crate::amdgpu::{Block, Stop, scratch};
use crate::memory::{check_alignment, out_of_bounds, read_le, within};

#[derive(Clone, Copy)]
enum Kind {
    Load,
    Store,
    Atomic(Atomic),
    /// A load whose result goes to LDS, at M0 plus 4 or 16 bytes a lane.
    LoadToLds,
}

pub(in crate::amdgpu) struct Operation {
    kind: Kind,
    /// Of one access.
    bytes: usize,
    signed: bool,
    /// For `d16`: the first bit of the half of the register that is used.
    half: Option<u32>,
    /// For the two-address LDS forms: the bytes in one unit of offset.
    pair_stride: Option<usize>,
    /// The address is four times the lane's number, and not a register.
    by_lane: bool,
    /// The bits of the items that it transposes.
    transposed: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) enum Destination {
    Global(u64),
    Lds(u64),
    Scratch(u64),
    /// Beyond a buffer's range, where loads give zero and stores are dropped.
    Nowhere,
}

impl Operation {
    pub fn of(row: &Row, inst: &Inst) -> Option<Self> {
        let name = row.op.name();
        let ty = name.split('_').find_map(Number::parse)?;
        let transposed = name.split_once("_tr_").and_then(|(_, item)| Number::parse(item)).map(|item| item.bits);
        // A global load's name has the size of the eight items that a lane reads.
        let transposed = transposed.map(|bits| if row.format == Format::Global { bits / 8 } else { bits });
        let kind = match row.traits {
            traits if row.format == Format::Smem && (!traits.contains(Traits::LOAD) || name.contains("scratch")) => {
                return None;
            }
            traits if traits.contains(Traits::ATOMIC) => {
                Kind::Atomic(Atomic::of(name.split_once("_atomic_").map_or(&name["ds_".len()..], |parts| parts.1))?)
            }
            traits if traits.contains(Traits::STORE) => Kind::Store,
            traits if traits.contains(Traits::LOAD) => {
                if inst.dst[0] == Operand::NONE {
                    Kind::LoadToLds
                } else {
                    Kind::Load
                }
            }
            _ => return None,
        };
        let bytes = if let Kind::Atomic(atomic) = kind { atomic.bytes() } else { ty.bits as usize / 8 };
        Some(Operation {
            kind,
            bytes,
            signed: ty.signed,
            half: name.contains("_d16").then_some(if name.contains("_hi") { 16 } else { 0 }),
            pair_stride: name.contains("2addr").then_some(if name.contains("stride64") { 64 * bytes } else { bytes }),
            by_lane: name.contains("addtid"),
            transposed,
        })
    }

    /// The bytes of LDS from one lane's part to the next.
    fn lds_stride(&self) -> u64 {
        if self.bytes > 4 { 16 } else { 4 }
    }

    pub fn execute(&self, block: &mut Block, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
        let lds_start = u64::from(wave.m0() & 0x3_ffff).wrapping_add_signed(step.inst.imm.into());
        let (mut reached, mut rows) = (Reached::default(), Vec::new());
        if step.row.format == Format::Smem {
            self.load_scalars(block, wave, step)?;
        } else {
            // A wave of 64 reads no more for a transposed global load than one of 32.
            let is_halved = self.transposed.is_some() && step.row.format == Format::Global;
            for lane in lanes(if is_halved { wave.exec() & 0xffff_ffff } else { wave.exec() }) {
                if step.row.format == Format::Flat {
                    let high = wave.vector(step.inst.src[Inst::ADDRESS].plus(1))[lane];
                    *if u64::from(high) << 32 == SHARED_APERTURE { &mut reached.lds } else { &mut reached.other } =
                        true;
                }
                let loaded =
                    self.access(block, wave, step, lane, lds_start).map_err(|cause| Stop::Fault(cause, Some(lane)))?;
                rows.extend(self.transposed.map(|_| loaded));
            }
        }
        if let Some(bits) = self.transposed.filter(|_| wave.exec() != 0) {
            if wave.exec().count_ones() as usize != wave.size() {
                return Err("a transposed load needs every lane to be active".into());
            }
            super::transpose::distribute(wave, step, bits, &rows);
        }
        let ticket = wave.scoreboard.issue(block.cpu, step, reached, wave.clock.completion);
        if let (Kind::LoadToLds, Some(first), Some(last)) =
            (self.kind, lanes(wave.exec()).next(), wave.exec().checked_ilog2())
        {
            let at = |lane: u64| lds_start.wrapping_add(self.lds_stride() * lane);
            block.lds_loads.add(wave.index, ticket, at(first as u64)..at(u64::from(last) + 1));
        }
        Ok(())
    }

    fn load_scalars(&self, block: &mut Block, wave: &mut Wave, step: &Step) -> Result<(), String> {
        let inst = &step.inst;
        let register = if inst.src[Inst::OFFSET] == Operand::NONE { 0 } else { wave.sgpr(inst.src[Inst::OFFSET], 1) };
        let offset = register as i64 + i64::from(inst.imm);
        let (base, limit) = if step.row.src[Inst::BASE].dwords == 4 {
            let buffer = Resource::read(wave, inst.src[Inst::BASE]);
            (buffer.base(), (buffer.records() * buffer.stride().max(1)) as i64)
        } else {
            (wave.sgpr(inst.src[Inst::BASE], 2), i64::MAX)
        };
        let is_rdna4 = block.cpu.architecture == Architecture::Rdna4;
        if offset < 0 && (is_rdna4 || inst.src[Inst::OFFSET] != Operand::NONE) {
            return Err("a scalar load's offsets add up to a negative number".into());
        }
        let address = base.wrapping_add_signed(offset);
        let size = self.bytes.min(4);
        // RDNA4 drops the low bits of each part of the address.
        check_alignment(if is_rdna4 { base | register | inst.imm as u64 } else { address }, size)?;
        // Compilers widen a load up to its alignment, since that cannot cross into another page.
        let alignment = self.bytes.next_power_of_two().min(16) as u64;
        let may_overrun = address.is_multiple_of(alignment);
        for dword in 0..self.bytes / size {
            let data = &mut [0; 4][..size];
            let at = address.wrapping_add(4 * dword as u64);
            if offset + 4 * (dword as i64) < limit
                && let Err(cause) = block.load(wave, 0, Destination::Global(at), data)
            {
                let piece = at & !(alignment - 1);
                if !may_overrun || block.load(wave, 0, Destination::Global(piece), &mut [0]).is_err() {
                    return Err(cause);
                }
                block.garbage.fill(data);
                for (index, byte) in data.chunks_mut(1).enumerate() {
                    block.load(wave, 0, Destination::Global(at + index as u64), byte).ok();
                }
            }
            wave.set_sgpr(inst.dst[0].plus(dword as u16), 1, self.extended(data).into());
        }
        Ok(())
    }

    /// What a load of at most a dword leaves in its register.
    fn extended(&self, data: &[u8]) -> u32 {
        Number { bits: 8 * data.len() as u32, signed: self.signed, ..Number::B32 }.value(read_le(data)) as u32
    }

    /// One lane's part, and what it has loaded. Registers are written last, since they may hold the address.
    #[inline]
    fn access(
        &self,
        block: &mut Block,
        wave: &mut Wave,
        step: &Step,
        lane: usize,
        lds_start: u64,
    ) -> Result<u128, String> {
        let inst = &step.inst;
        // What is stored, from both data operands in turn, and what is loaded.
        let (mut stored, mut loaded) = ([0u8; 32], [0u8; 16]);
        let data = [Inst::DATA, Inst::BASE].into_iter().flat_map(|index| step.source(index).registers());
        for (bytes, register) in stored.chunks_mut(4).zip(data.filter(|register| register.is_vector())) {
            let dword = wave.vector(register)[lane] >> self.half.unwrap_or(0);
            bytes.copy_from_slice(&dword.to_le_bytes());
        }
        // A buffer checks the range of each dword of a load or store.
        let by_dword = step.row.format == Format::Mubuf && !matches!(self.kind, Kind::Atomic(_));
        let size = if by_dword { self.bytes.min(4) } else { self.bytes };
        let total = if self.pair_stride.is_some() { 2 * self.bytes } else { self.bytes };
        for start in (0..total).step_by(size) {
            let offset = match self.pair_stride {
                Some(stride) => (inst.imm >> (8 * (start / size)) & 0xff) * stride as i32,
                None => inst.imm + start as i32,
            };
            let place = self.place(block, wave, step, lane, offset, size)?;
            if let (Some(_), Destination::Lds(address)) = (self.transposed, place) {
                check_alignment(address, 1 << size.trailing_zeros())?;
            }
            match self.kind {
                Kind::Load | Kind::LoadToLds => block.load(wave, lane, place, &mut loaded[start..][..size])?,
                Kind::Store => {
                    block.store(wave, lane, place, &stored[start..][..size])?;
                    match place {
                        // On gfx9 a flat store may not get an ordered place on the counter.
                        Destination::Lds(offset) if step.row.format == Format::Ds || !block.cpu.is_cdna() => {
                            wave.stores.add(&wave.scoreboard, Counter::Lgkm, SHARED_APERTURE + offset, size);
                        }
                        Destination::Global(address) if block.dispatch.kernel.wgp_mode => {
                            wave.stores.add(&wave.scoreboard, Counter::Vs, address, size)
                        }
                        _ => {}
                    }
                }
                Kind::Atomic(atomic) => {
                    let old = &mut loaded[start..][..size];
                    if let Destination::Global(address) | Destination::Lds(address) = place {
                        check_alignment(address, size)?;
                    } else if let Destination::Scratch(_) = place {
                        return Err("hardware drops a flat atomic on scratch".into());
                    }
                    block.load(wave, lane, place, old)?;
                    let flushing = atomic.flushing(
                        block.cpu,
                        Mode::of(wave),
                        matches!(place, Destination::Lds(_)),
                        step.row.format == Format::Flat,
                    );
                    let [data, other] = [start, start + size].map(|at| read_le(&stored[at..][..size]));
                    let new = atomic.apply(flushing, read_le(old), data, other);
                    block.store(wave, lane, place, &new.to_le_bytes()[..size])?;
                }
            }
        }

        if self.bytes < 4 {
            let value = self.extended(&loaded[..self.bytes]);
            loaded[..4].copy_from_slice(&value.to_le_bytes());
        }
        if let Kind::LoadToLds = self.kind {
            let at = lds_start.wrapping_add(self.lds_stride() * lane as u64);
            block.write_lds(at, &loaded[..self.bytes.max(4)])?;
        }
        for (dword, bytes) in loaded.chunks(4).enumerate().take(step.result().dwords.into()) {
            let (position, value) = (wave.position(inst.dst[0]) + dword, read_le(bytes) as u32);
            let register = &mut wave.vectors[position][lane];
            *register = match self.half {
                // Error-correcting registers are written whole.
                Some(first) if block.image.sramecc => (value & 0xffff) << first,
                Some(first) => *register & !(0xffff << first) | (value & 0xffff) << first,
                None => value,
            };
        }
        Ok(u128::from_le_bytes(loaded))
    }

    #[inline]
    fn place(
        &self,
        block: &Block,
        wave: &Wave,
        step: &Step,
        lane: usize,
        offset: i32,
        size: usize,
    ) -> Result<Destination, String> {
        let (inst, address) = (&step.inst, step.source(Inst::ADDRESS));
        let dword = |index: u16| u64::from(wave.vector(address.first.plus(index))[lane]);
        let vector = match address.dwords {
            0 => {
                if self.by_lane {
                    4 * lane as u64
                } else {
                    0
                }
            }
            1 => dword(0),
            _ => dword(0) | dword(1) << 32,
        };
        let base =
            |dwords| if inst.src[Inst::BASE] == Operand::NONE { 0 } else { wave.sgpr(inst.src[Inst::BASE], dwords) };
        let moved = |address: u64| address.wrapping_add_signed(offset.into());
        Ok(match step.row.format {
            Format::Ds => Destination::Lds(
                moved(vector + if self.by_lane { u64::from(wave.m0() & 0xffff) } else { 0 }) & 0xffff_ffff,
            ),
            Format::Global => Destination::Global(moved(vector.wrapping_add(base(2)))),
            Format::Scratch => {
                let uses_both = address.dwords != 0 && inst.src[Inst::BASE] != Operand::NONE;
                if uses_both && SCRATCH_CARRY.affects(block.cpu) && (vector & 3) + (moved(base(1)) & 3) > 3 {
                    return Err(format!("hazard: {}", SCRATCH_CARRY.cause));
                }
                wave.check_flat_scratch()?;
                // RDNA4's offsets have signs.
                let is_signed = block.cpu.architecture == Architecture::Rdna4;
                let widened = |offset: u64| if is_signed { offset as i32 as u64 } else { offset };
                Destination::Scratch(moved(widened(vector).wrapping_add(widened(base(1)))))
            }
            // The aperture is chosen before the offset is added.
            Format::Flat => match vector & !0xffff_ffff {
                SHARED_APERTURE => Destination::Lds(moved(vector - SHARED_APERTURE)),
                PRIVATE_APERTURE => {
                    wave.check_flat_scratch().map(|()| Destination::Scratch(moved(vector - PRIVATE_APERTURE)))?
                }
                _ => Destination::Global(moved(vector)),
            },
            _ => buffer_place(wave, step, lane, offset, size)?,
        })
    }
}

/// Where `size` bytes of a lane's buffer access lie, `offset` past its own address.
pub(super) fn buffer_place(
    wave: &Wave,
    step: &Step,
    lane: usize,
    offset: i32,
    size: usize,
) -> Result<Destination, String> {
    let inst = &step.inst;
    let mut address = step.source(Inst::ADDRESS).registers().map(|register| wave.vector(register)[lane]);
    let index = inst.flags.contains(Flags::IDXEN).then(|| address.next().unwrap_or(0).into());
    let offset = address.next().unwrap_or(0).wrapping_add_signed(offset);
    let scalar = wave.scalar(inst.src[Inst::OFFSET], step.row.src[Inst::OFFSET], 0);
    Resource::read(wave, inst.src[Inst::BASE]).place(wave, lane, index, offset.into(), scalar, size as u64)
}

/// A buffer resource descriptor, a sampler, or half of an image's resource.
pub(super) struct Resource(pub u128);

impl Resource {
    pub fn read(wave: &Wave, first: Operand) -> Self {
        Resource(u128::from(wave.sgpr(first, 2)) | u128::from(wave.sgpr(first.plus(2), 2)) << 64)
    }

    pub fn field(&self, at: u32, width: u32) -> u64 {
        (self.0 >> at) as u64 & ((1 << width) - 1)
    }

    fn base(&self) -> u64 {
        self.field(0, 48)
    }

    fn stride(&self) -> u64 {
        self.field(48, 14)
    }

    fn records(&self) -> u64 {
        self.field(64, 32)
    }

    fn place(
        &self,
        wave: &Wave,
        lane: usize,
        index: Option<u64>,
        offset: u64,
        scalar: u64,
        size: u64,
    ) -> Result<Destination, String> {
        let (architecture, gfx9) = (wave.cpu.architecture, wave.cpu.is_cdna());
        let (swizzle, format) = match architecture {
            Architecture::Rdna3 | Architecture::Rdna4 => (self.field(62, 2), self.field(108, 6)),
            Architecture::Rdna2 => (self.field(63, 1), self.field(108, 7)),
            _ => (self.field(63, 1), self.field(111, 4)),
        };
        if swizzle == 2 || self.field(126, 2) != 0 {
            return Err("the resource is not a buffer's".into());
        }
        let scale = if architecture == Architecture::Rdna4 { [1, 4, 8, 32][self.field(114, 2) as usize] } else { 1 };
        let (stride, records, adds_lane) = (self.stride() * scale, self.records(), self.field(119, 1) == 1);
        let record = index.unwrap_or(0) + if adds_lane { lane as u64 } else { 0 };
        let in_range = match self.field(124, 2) {
            _ if gfx9 && adds_lane => true,
            _ if gfx9 && index.is_some() && stride != 0 => record < records,
            _ if gfx9 => offset + size <= records,
            0 => record < records && offset + size <= stride,
            1 => record < records,
            2 => records != 0,
            _ if swizzle != 0 && stride != 0 => record < records && offset + size <= stride,
            _ => offset + size + scalar <= records,
        };
        // A resource without a data format is unbound.
        if !in_range || format == 0 && !adds_lane {
            return Ok(Destination::Nowhere);
        }
        if swizzle == 0 {
            return Ok(Destination::Global(self.base() + scalar + record * stride + offset));
        }
        // The elements of a group of records are interleaved.
        let (element, group) = (if swizzle == 3 { 16 } else { 4 }, 8 << self.field(117, 2));
        let row = (record / group * stride + offset / element * element) * group;
        let address = self.base() + scalar + row + record % group * element + offset % element;
        match scratch::is_backing(self.base()) {
            true => wave.scratch_offset(lane, address).map(Destination::Scratch),
            false if offset % element + size > element => Err("a swizzled access must lie in one element".into()),
            false => Ok(Destination::Global(address)),
        }
    }
}

impl Block<'_> {
    #[inline]
    pub(super) fn load(
        &mut self,
        wave: &mut Wave,
        lane: usize,
        place: Destination,
        data: &mut [u8],
    ) -> Result<(), String> {
        let size = data.len();
        data.copy_from_slice(match place {
            Destination::Global(address) => {
                self.unpublished.check(self.cpu, wave.index, address, size)?;
                self.image.check_access(address, size, false).and_then(|()| self.memory.read(address, size))?
            }
            Destination::Lds(offset) => {
                self.unpublished.check(self.cpu, wave.index, SHARED_APERTURE.wrapping_add(offset), size)?;
                self.lds_loads.check(offset, size)?;
                self.lds(offset, size, "read")?
            }
            Destination::Scratch(offset) => self.scratch(&mut wave.scratch[lane], offset, size, "read")?,
            Destination::Nowhere => &[0; 16][..size],
        });
        Ok(())
    }

    #[inline]
    pub(super) fn store(
        &mut self,
        wave: &mut Wave,
        lane: usize,
        place: Destination,
        data: &[u8],
    ) -> Result<(), String> {
        let size = data.len();
        let bytes = match place {
            Destination::Global(address) => {
                self.image.check_access(address, size, true).and_then(|()| self.memory.write(address, size))?
            }
            Destination::Lds(offset) => {
                return self.lds_loads.check(offset, size).and_then(|()| self.write_lds(offset, data));
            }
            Destination::Scratch(offset) => self.scratch(&mut wave.scratch[lane], offset, size, "write")?,
            Destination::Nowhere => return Ok(()),
        };
        self.changes += overwrite(bytes, data);
        Ok(())
    }

    fn write_lds(&mut self, offset: u64, data: &[u8]) -> Result<(), String> {
        self.changes += overwrite(self.lds(offset, data.len(), "write")?, data);
        Ok(())
    }

    #[inline]
    fn lds(&mut self, offset: u64, size: usize, access: &str) -> Result<&mut [u8], String> {
        let declared = self.lds.len();
        Ok(&mut self.lds[within(offset, size, declared)
            .ok_or_else(|| out_of_bounds(access, size, offset, "the declared LDS", declared))?])
    }

    #[inline]
    fn scratch<'a>(
        &mut self,
        scratch: &'a mut Vec<u8>,
        offset: u64,
        size: usize,
        access: &str,
    ) -> Result<&'a mut [u8], String> {
        let declared = self.dispatch.scratch_bytes;
        let range = within(offset, size, declared)
            .ok_or_else(|| out_of_bounds(access, size, offset, "the declared scratch", declared))?;
        let touched = scratch.len();
        if touched < range.end {
            scratch.resize(range.end.next_multiple_of(256), 0);
            self.garbage.fill(&mut scratch[touched..]);
        }
        Ok(&mut scratch[range])
    }
}

/// Gives 1 if the bytes changed.
#[inline]
fn overwrite(bytes: &mut [u8], data: &[u8]) -> u64 {
    let changed = bytes != data;
    bytes.copy_from_slice(data);
    changed.into()
}
