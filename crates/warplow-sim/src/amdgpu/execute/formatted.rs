//! Buffer loads and stores that convert: from the resource's format, or for a typed one from the instruction's.

use warplow_amdgpu_isa::{Extension, Inst, Traits};

use super::access::{Resource, buffer_place};
use super::texel::{TexelFormat, read_values, write_values};
use crate::amdgpu::processor::Architecture;
use crate::amdgpu::program::Step;
use crate::amdgpu::wave::{Wave, lanes};
use crate::amdgpu::{Block, Stop};

pub(super) fn execute(block: &mut Block, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
    let (name, resource) = (step.row.op.name(), Resource::read(wave, step.inst.src[Inst::BASE]));
    let (is_short, first) = (name.contains("_d16"), usize::from(name.contains("_hi")));
    let count = name.rsplit('_').next().map_or(1, str::len);
    let own = match block.cpu.architecture {
        _ if block.cpu.is_cdna() => resource.field(111, 4) | resource.field(108, 3) << 4,
        Architecture::Rdna2 => resource.field(108, 7),
        _ => resource.field(108, 6),
    };
    let (code, selects) = match step.inst.extension {
        Extension::Typed(code) => (code.into(), None),
        _ if step.row.is_typed() => (1, None),
        // Without a format the resource is unbound, and nothing is moved.
        _ => (own.max(1), Some(resource.field(96, 12))),
    };
    let format = TexelFormat::new(block.cpu, code, selects, is_short)?;
    for lane in lanes(wave.exec()) {
        let in_lane = |cause| Stop::Fault(cause, Some(lane));
        let place = buffer_place(wave, step, lane, step.inst.imm, format.bytes()).map_err(in_lane)?;
        if step.has(Traits::STORE) {
            if count < format.component_count() && own != 0 {
                return Err(Stop::Unsupported("a store of fewer components than its format has".into()));
            }
            let values = read_values(wave, step.source(Inst::DATA), lane, is_short);
            let components = std::array::from_fn(|index| values.get(first + index).copied().unwrap_or(0));
            if own != 0 {
                block
                    .store(wave, lane, place, &format.pack(components)?.to_le_bytes()[..format.bytes()])
                    .map_err(in_lane)?;
            }
        } else {
            let mut bytes = [0; 16];
            block.load(wave, lane, place, &mut bytes[..format.bytes()]).map_err(in_lane)?;
            // Error-correcting registers are written whole.
            if block.image.sramecc {
                write_values(wave, step.result(), lane, false, 0, &[0; 4][..step.result().dwords.into()]);
            }
            write_values(
                wave,
                step.result(),
                lane,
                is_short,
                first,
                &format.unpack(u128::from_le_bytes(bytes))[..count],
            );
        }
    }
    wave.scoreboard.issue(block.cpu, step, Default::default(), wave.clock.completion);
    Ok(())
}
