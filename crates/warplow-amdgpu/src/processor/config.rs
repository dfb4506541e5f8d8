//! A processor, with what the options choose for it.

use super::features::Fact;
use super::{Features, Processor, ScratchBase, llvm_features};
use warplow_amdgpu_isa::Isa;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Assembly,
    /// A relocatable object.
    Object,
    /// A shared object that the runtime loads.
    Loadable,
}

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub processor: Processor,
    isa: Isa,
    pub format: Format,
    /// The assembly is wanted too, whatever the format.
    pub with_assembly: bool,
    /// Each function has a section of its own, unless the format is already linked.
    pub function_sections: bool,
    /// `None` is code that runs with the setting on or off.
    pub xnack: Option<bool>,
    pub sramecc: Option<bool>,
    /// A work-group keeps to one compute unit of a pair.
    pub cu_mode: bool,
    /// Functions are called as on the processors whose hardware sets up scratch memory.
    pub flat_scratch: bool,
}

impl Config {
    /// `features` is in the form of `-mattr`.
    pub fn new(processor: Processor, features: &str, format: Format) -> Result<Self, String> {
        let mut config = Self {
            processor,
            isa: processor.isa,
            format,
            with_assembly: false,
            function_sections: false,
            xnack: None,
            sramecc: None,
            cu_mode: false,
            flat_scratch: false,
        };
        let refuse = |feature| Err(format!("the feature `{feature}` is not supported on {}", processor.name));
        let features = features.split(',').map(str::trim).filter(|feature| !feature.is_empty());
        let switches = features.map(|text| (text, text.trim_start_matches(['+', '-']), !text.starts_with('-')));
        for (text, name, on) in switches.clone() {
            match name {
                "xnack" if config.has(Features::XNACK) => config.xnack = Some(on),
                "sramecc" if config.has(Features::SRAMECC) => config.sramecc = Some(on),
                "xnack" | "sramecc" if !on => {}
                "enable-flat-scratch" => config.flat_scratch = on,
                "cumode" => config.cu_mode = on,
                _ if llvm_features::changes_nothing(name, on) => {}
                _ if let Some(lanes) = wave_size(name).filter(|_| on) => match config.isa.in_waves_of(lanes) {
                    Some(isa) => config.isa = isa,
                    None => return refuse(text),
                },
                _ if wave_size(name).is_some() => {}
                _ => return refuse(text),
            }
        }
        let denial = |lanes| switches.clone().find(|&(_, name, on)| !on && wave_size(name) == Some(lanes));
        // Zig turns off each feature that it does not turn on, so denying both sizes leaves the choice open.
        let is_open = denial(32).is_some() && denial(64).is_some();
        denial(config.wave_size()).filter(|_| !is_open).map_or(Ok(config), |(text, ..)| refuse(text))
    }

    /// The processor's instructions, in the waves that are compiled for.
    #[inline]
    pub fn isa(&self) -> Isa {
        self.isa
    }

    #[inline]
    pub fn wave_size(&self) -> u32 {
        self.isa.wave_size()
    }

    /// Whether the processor has a feature, or an erratum.
    #[inline]
    pub fn has(&self, fact: impl Fact) -> bool {
        fact.holds_for(&self.processor)
    }

    /// Whether a memory instruction may run again after a page fault.
    pub fn replays(&self) -> bool {
        self.has(Features::XNACK) && self.xnack != Some(false)
    }

    /// Whether kernels must set up their scratch memory, as `scratch.rs` does.
    pub fn sets_up_scratch(&self) -> bool {
        self.processor.scratch_base != ScratchBase::Architected
    }

    /// Whether calls keep to the convention of code that reaches its stack through a buffer resource.
    pub fn passes_scratch_resource(&self) -> bool {
        self.sets_up_scratch() && !self.flat_scratch
    }

    /// Whether a wave runs each vector instruction as two halves, one after the other.
    pub fn has_two_passes(&self) -> bool {
        self.wave_size() > self.processor.isa.wave_size()
    }

    /// Whether a work-group may be spread over two compute units.
    pub fn spans_two_units(&self) -> bool {
        self.has(Features::WORKGROUP_PROCESSORS) && !self.cu_mode
    }

    /// Those of one SIMD.
    pub fn vector_registers(&self) -> u32 {
        self.in_these_waves(self.processor.vector_registers)
    }

    /// How many vector registers a wave is given at a time.
    pub fn register_granule(&self) -> u32 {
        self.in_these_waves(self.processor.register_granule)
    }

    /// How many a kernel descriptor counts as one.
    pub fn descriptor_granule(&self) -> u32 {
        self.in_these_waves(self.processor.descriptor_granule)
    }

    /// The same storage makes half as many registers in waves of twice the lanes.
    fn in_these_waves(&self, registers: u32) -> u32 {
        registers * self.processor.isa.wave_size() / self.wave_size()
    }
}

fn wave_size(feature: &str) -> Option<u32> {
    feature.strip_prefix("wavefrontsize")?.parse().ok()
}
