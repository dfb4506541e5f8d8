//! Images of one level, in one or two dimensions, whose texels lie in rows. The manuals do not describe tiling, nor how
//! exact a filter is, so a sample takes the nearest texel.

use warplow_amdgpu_isa::{Dimension, Extension, Image, ImageModes, Inst, Op, Row, Traits};

use super::access::{Destination, Resource};
use super::atomic::Atomic;
use super::texel::{Components, TexelFormat, read_values, write_values};
use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::{RegisterRange, Step};
use crate::amdgpu::wave::{Wave, lanes};
use crate::amdgpu::{Block, Stop};
use crate::float::{F16, F32};
use crate::memory::read_le;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::amdgpu) enum Operation {
    Load,
    Store,
    Atomic,
    Sample,
    Gather,
    Describe,
}

fn unsupported<T>(what: &str) -> Result<T, Stop> {
    Err(Stop::Unsupported(what.into()))
}

/// What an image's resource says.
struct Surface {
    base: u64,
    /// A line has a height of one.
    size: [i64; 2],
    is_line: bool,
    row_bytes: u64,
    format: TexelFormat,
}

impl Surface {
    /// `None` if it is unbound.
    fn read(cpu: &Processor, [low, high]: [Resource; 2], image: Image) -> Result<Option<Self>, Stop> {
        if low.0 & !(1 << 95) == 0 {
            return Ok(None);
        }
        let (code, width, height, pitch, levels) = match cpu.architecture {
            Architecture::Rdna2 => {
                (low.field(52, 9), low.field(62, 16), low.field(78, 16), high.field(0, 14), low.field(108, 8))
            }
            Architecture::Rdna3 => {
                (low.field(52, 8), low.field(62, 14), low.field(78, 14), high.field(0, 14), low.field(108, 8))
            }
            Architecture::Rdna4 => (
                low.field(49, 8),
                low.field(62, 16),
                low.field(78, 16),
                high.field(0, 16),
                low.field(57, 5) | low.field(111, 5),
            ),
            _ => (
                low.field(52, 6) | low.field(58, 4) << 4,
                low.field(64, 14),
                low.field(78, 14),
                high.field(13, 16),
                low.field(108, 8),
            ),
        };
        let is_line = low.field(124, 4) == 8;
        if !matches!(low.field(124, 4), 8 | 9) || levels != 0 || low.field(116, 5) != 0 {
            return unsupported("images that are tiled, have several levels, or are not of one or two dimensions");
        }
        if !cpu.is_cdna() && image.dimension != if is_line { Dimension::Line } else { Dimension::Plane } {
            return unsupported("an instruction of another dimension than its image");
        }
        let format = TexelFormat::new(cpu, code, Some(low.field(96, 12)), image.modes.contains(ImageModes::D16))?;
        // Unless the pitch is given, rows are padded.
        let padding = if cpu.architecture == Architecture::Rdna4 { 128 } else { 256 };
        let row_bytes = (pitch.max(width) + 1) * format.bytes() as u64;
        let row_bytes = if pitch > width || cpu.is_cdna() { row_bytes } else { row_bytes.next_multiple_of(padding) };
        let size = [width as i64 + 1, if is_line { 1 } else { height as i64 + 1 }];
        Ok(Some(Self { base: low.field(0, 40) << 8, size, is_line, row_bytes, format }))
    }

    fn place(&self, [x, y]: [i64; 2]) -> Destination {
        match (0..self.size[0]).contains(&x) && (0..self.size[1]).contains(&y) {
            true => Destination::Global(self.base + y as u64 * self.row_bytes + x as u64 * self.format.bytes() as u64),
            false => Destination::Nowhere,
        }
    }

    fn fetch(&self, block: &mut Block, wave: &mut Wave, lane: usize, at: [i64; 2]) -> Result<Components, Stop> {
        let mut bytes = [0; 16];
        block.load(wave, lane, self.place(at), &mut bytes[..self.format.bytes()])?;
        Ok(self.format.unpack(u128::from_le_bytes(bytes)))
    }

    /// The texel that a sampler gives for a position, which may be outside.
    fn sample(
        &self,
        block: &mut Block,
        wave: &mut Wave,
        lane: usize,
        sampler: &Resource,
        at: [i64; 2],
    ) -> Result<Components, Stop> {
        let mut inside = [0; 2];
        for axis in 0..2 - usize::from(self.is_line) {
            let (at, size) = (at[axis], self.size[axis]);
            let mirrored = |at: i64| if at < 0 { !at } else { at };
            inside[axis] = match sampler.field(3 * axis as u32, 3) {
                0 => at.rem_euclid(size),
                1 => mirrored((at + size).rem_euclid(2 * size) - size),
                2 => at.clamp(0, size - 1),
                3 => mirrored(at).min(size - 1),
                6 => at,
                7 => mirrored(at),
                _ => return unsupported("clamping to half of the border"),
            };
        }
        let one = self.format.one();
        match (self.place(inside), sampler.field(126, 2)) {
            (Destination::Global(_), _) => self.fetch(block, wave, lane, inside),
            (_, 3) => unsupported("a border colour in memory"),
            (_, colour) => Ok(self.format.select([[0; 4], [0, 0, 0, one], [one; 4]][colour as usize])),
        }
    }
}

impl Operation {
    pub fn of(row: &Row) -> Option<Self> {
        Some(match row.op {
            Op::ImageLoad | Op::ImageLoadMip => Self::Load,
            Op::ImageStore | Op::ImageStoreMip => Self::Store,
            Op::ImageSample | Op::ImageSampleL | Op::ImageSampleLz => Self::Sample,
            Op::ImageGather4 | Op::ImageGather4L | Op::ImageGather4Lz => Self::Gather,
            Op::ImageGetResinfo => Self::Describe,
            _ if row.traits.contains(Traits::ATOMIC) => atomic(row, 32).map(|_| Self::Atomic)?,
            _ => return None,
        })
    }

    pub(super) fn execute(self, block: &mut Block, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
        let Extension::Image(image) = step.inst.extension else { return Err(step.unsupported()) };
        let halves = [0, 4].map(|first| Resource::read(wave, step.inst.src[Inst::BASE].plus(first)));
        let surface = Surface::read(block.cpu, halves, image)?;
        let is_short = image.modes.contains(ImageModes::D16);
        for lane in lanes(wave.exec()) {
            let values =
                surface.as_ref().map_or(Ok(vec![0; 4]), |surface| self.access(block, wave, step, image, surface, lane));
            let values = values
                .map_err(|stop| if let Stop::Fault(cause, _) = stop { Stop::Fault(cause, Some(lane)) } else { stop })?;
            // The status stays as it was, since every texel is resident.
            let room = usize::from(step.result().dwords).saturating_sub(image.modes.contains(ImageModes::TFE).into())
                << u32::from(is_short);
            write_values(wave, step.result(), lane, is_short, 0, &values[..values.len().min(room)]);
        }
        wave.scoreboard.issue(block.cpu, step, Default::default(), wave.clock.completion);
        Ok(())
    }

    /// Gives the values of one lane's result.
    fn access(
        self,
        block: &mut Block,
        wave: &mut Wave,
        step: &Step,
        image: Image,
        surface: &Surface,
        lane: usize,
    ) -> Result<Vec<u32>, Stop> {
        let (has, format) = (|mode| image.modes.contains(mode), surface.format);
        let count = if self == Self::Describe { 0 } else { 2 - usize::from(surface.is_line) };
        let has_level = self == Self::Describe || step.row.has_word("mip");
        // On CDNA only the resource says how wide the address is.
        let width = (count + usize::from(has_level)).div_ceil(1 + usize::from(has(ImageModes::A16))) as u8;
        let mut address = Vec::new();
        for (start, dwords) in (Image { address: width, ..image }).address_runs(step.row, &step.inst) {
            if !start.is_vgpr() || wave.position(start) + usize::from(dwords) > wave.vectors.len() {
                return Err("an image's address runs past the wave's registers".into());
            }
            address.extend(read_values(wave, RegisterRange::new(start, dwords), lane, has(ImageModes::A16)));
        }
        let coordinate = |axis: usize| address.get(axis).copied().filter(|_| axis < count).unwrap_or(0);
        let has_missed = has_level && address[count] != 0;
        let at = [0, 1].map(|axis| if has_missed { -1 } else { i64::from(coordinate(axis)) });
        let chosen = || (0..4).filter(|index| image.dmask >> index & 1 == 1);
        let data = read_values(wave, step.source(Inst::DATA), lane, has(ImageModes::D16));
        let components = match self {
            Self::Describe if has_missed => return unsupported("the size of a level that the image lacks"),
            Self::Describe => [surface.size[0] as u32, surface.size[1] as u32, 1, 1],
            Self::Load => surface.fetch(block, wave, lane, at)?,
            Self::Store => {
                let mut components = [0; 4];
                chosen().zip(data).for_each(|(index, value)| components[index] = value);
                block.store(
                    wave,
                    lane,
                    surface.place(at),
                    &format.pack(components)?.to_le_bytes()[..format.bytes()],
                )?;
                return Ok(Vec::new());
            }
            Self::Atomic => {
                let bytes: Vec<u8> = data.iter().flat_map(|word| word.to_le_bytes()).collect();
                let size = bytes.len() >> u32::from(step.row.op.name().ends_with("cmpswap"));
                let Some(atomic) = atomic(step.row, 8 * size).filter(|_| size == format.bytes()) else {
                    return unsupported("an atomic of another size than the image's texels");
                };
                let mut old = [0; 8];
                block.load(wave, lane, surface.place(at), &mut old[..size])?;
                let new =
                    atomic.apply(Default::default(), read_le(&old), read_le(&bytes[..size]), read_le(&bytes[size..]));
                block.store(wave, lane, surface.place(at), &new.to_le_bytes()[..size])?;
                return Ok(old[..size].chunks(4).map(|word| read_le(word) as u32).collect());
            }
            Self::Sample | Self::Gather => {
                let sampler = Resource::read(wave, step.inst.src[Inst::OFFSET]);
                let is_normalised = !has(ImageModes::UNORM) && sampler.field(15, 1) == 0;
                let position = |shift: f64| {
                    [0, 1].map(|axis| {
                        let value = if has(ImageModes::A16) { F16 } else { F32 }.to_f64(coordinate(axis).into());
                        i64::from((value * if is_normalised { surface.size[axis] as f64 } else { 1.0 } - shift).floor()
                            as i32)
                    })
                };
                if self == Self::Gather {
                    let ([x, y], component) = (position(0.5), image.dmask.trailing_zeros() as usize);
                    let corners = [[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]].into_iter();
                    return corners.map(|at| Ok(surface.sample(block, wave, lane, &sampler, at)?[component])).collect();
                }
                if sampler.field(84, 4) != 0 {
                    return unsupported("filters other than the nearest texel");
                }
                surface.sample(block, wave, lane, &sampler, position(0.0))?
            }
        };
        Ok(chosen().map(|index| components[index]).collect())
    }
}

/// Only those on integers.
fn atomic(row: &Row, bits: usize) -> Option<Atomic> {
    let name = match row.op.name().strip_prefix("image_atomic_")? {
        name @ ("smin" | "smax") => format!("{}_i{bits}", &name[1..]),
        name @ ("umin" | "umax") => format!("{}_u{bits}", &name[1..]),
        name @ ("swap" | "cmpswap" | "add" | "sub" | "and" | "or" | "xor" | "inc" | "dec") => format!("{name}_u{bits}"),
        _ => return None,
    };
    Atomic::of(&name)
}
