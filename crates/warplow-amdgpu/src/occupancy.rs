//! How many vector registers a function may have, and how many it can have without making room for fewer waves.

use crate::kernel::{attribute_range, max_group_size};
use crate::processor::{Config, Processor};
use warplow_amdgpu_isa::Family;
use warplow_ir::Function;

pub struct Occupancy {
    processor: Processor,
    /// The most vector registers, of both kinds together, that let a work-group and the wanted waves be resident.
    pub budget: u32,
    /// The most waves that a SIMD would hold, were registers no limit.
    most_waves: u32,
}

impl Occupancy {
    pub fn of(config: &Config, function: &Function, lds_bytes: u32) -> Self {
        let processor = config.processor;
        // On gfx11 a work-group has a pair of compute units, each with two SIMDs, unless it keeps to one.
        let (simds, lds) = match (config.isa().family(), config.cu_mode) {
            (Family::Gfx11, true) => (2, processor.lds_bytes),
            (Family::Gfx11, false) => (4, 2 * processor.lds_bytes),
            (Family::Gfx9, _) => (4, processor.lds_bytes),
        };
        let group_waves = max_group_size(function).div_ceil(config.isa().wave_size());
        let wanted =
            attribute_range(function, "amdgpu-waves-per-eu").filter(|range| range.0 <= processor.waves_per_simd);
        let least_waves = group_waves.div_ceil(simds).max(wanted.map_or(1, |range| range.0));
        let by_lds = (lds / lds_bytes.max(1) * group_waves).div_ceil(simds);
        let most_waves = processor.waves_per_simd.min(by_lds).min(wanted.and_then(|range| range.1).unwrap_or(u32::MAX));
        Self { processor, budget: share(&processor, least_waves), most_waves: most_waves.max(least_waves) }
    }

    /// The most registers that leave room for as many waves as `needed` registers do.
    pub fn free_registers(&self, needed: u32) -> u32 {
        let waves = self.processor.vector_registers / needed.max(1).next_multiple_of(self.processor.register_granule);
        share(&self.processor, waves.clamp(1, self.most_waves)).min(self.budget)
    }
}

fn share(processor: &Processor, waves: u32) -> u32 {
    let share = processor.vector_registers / waves;
    (share - share % processor.register_granule).min(processor.registers_per_wave)
}
