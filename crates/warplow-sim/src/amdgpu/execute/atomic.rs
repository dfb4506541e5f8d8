//! What an atomic operation leaves in memory.

use std::cmp::Ordering;

use super::number::{Mode, Number, split};
use crate::amdgpu::processor::{Architecture, Processor};
use crate::float::{F32, F64, Round};

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    /// From the type, the old value and the two data operands.
    function: fn(Number, u64, u64, u64) -> u64,
    pub ty: Number,
    packed: bool,
    is_sum: bool,
}

/// Whether a float atomic flushes denormals in what it reads, and in what it leaves.
#[derive(Clone, Copy, Default)]
pub(super) struct Flushing {
    inputs: bool,
    result: bool,
}

impl Atomic {
    /// `name` is the mnemonic after `ds_` or `_atomic_`.
    pub fn of(name: &str) -> Option<Self> {
        let (stem, _, ty) = split(name.trim_start_matches("pk_"));
        let function: fn(Number, u64, u64, u64) -> u64 = match stem.trim_end_matches("_rtn") {
            "add" if ty.is_float => |ty, old, data, _| ty.format.add(old, data, Round::NearestEven),
            "add" => |_, old, data, _| old.wrapping_add(data),
            "sub" => |_, old, data, _| old.wrapping_sub(data),
            "rsub" => |_, old, data, _| data.wrapping_sub(old),
            "cond_sub" => |_, old, data, _| if old >= data { old - data } else { old },
            "csub" | "sub_clamp" => |_, old, data, _| old.saturating_sub(data),
            "inc" => |_, old, data, _| if old >= data { 0 } else { old + 1 },
            "dec" => |_, old, data, _| if old == 0 || old > data { data } else { old - 1 },
            "wrap" => |_, old, data, other| if old >= data { old - data } else { old + other },
            "min" => |ty, old, data, _| extreme(ty, old, data, Ordering::Less),
            "max" => |ty, old, data, _| extreme(ty, old, data, Ordering::Greater),
            "and" => |_, old, data, _| old & data,
            "or" => |_, old, data, _| old | data,
            "xor" => |_, old, data, _| old ^ data,
            "mskor" => |_, old, mask, data| old & !mask | data,
            "swap" | "storexchg" | "storexchg_2addr" | "storexchg_2addr_stride64" => |_, _, data, _| data,
            "cmpswap" | "cmpstore" => {
                |ty, old, data, expected| if ty.compare(old, expected) == Some(Ordering::Equal) { data } else { old }
            }
            "cmpst" => {
                |ty, old, expected, data| if ty.compare(old, expected) == Some(Ordering::Equal) { data } else { old }
            }
            _ => return None,
        };
        Some(Atomic { function, ty, packed: name.starts_with("pk_"), is_sum: stem.starts_with("add") })
    }

    pub fn bytes(self) -> usize {
        (self.ty.bits as usize / 8).max(4)
    }

    /// By the manuals' tables. LLVM holds that an f32 sum in memory keeps denormals, but flushing is the harder case.
    pub fn flushing(self, cpu: &Processor, mode: Mode, in_lds: bool, is_flat: bool) -> Flushing {
        let (format, is_rdna4) = (self.ty.format, cpu.architecture == Architecture::Rdna4);
        match (self.is_sum, in_lds) {
            _ if !self.ty.is_float || is_rdna4 && (is_flat || !in_lds) => Flushing::default(),
            (false, _) if is_rdna4 => {
                Flushing { inputs: mode.flushes_inputs(format), result: mode.flushes_inputs(format) }
            }
            (true, true) if format == F64 => Flushing::default(),
            (true, true) => Flushing { inputs: mode.flushes_inputs(format), result: mode.flushes_results(format) },
            (true, false) => Flushing { inputs: format == F32, result: format == F32 },
            (false, _) => Flushing { inputs: (in_lds || !cpu.is_cdna()) && mode.flushes_inputs(format), result: false },
        }
    }

    pub fn apply(self, flushing: Flushing, old: u64, data: u64, other: u64) -> u64 {
        let ty = self.ty;
        let flush = |holds: bool, raw| if holds { ty.format.flush(raw) } else { raw };
        let one = |old, data| {
            let [seen, given, other] = [old, data, other].map(|raw| flush(flushing.inputs, raw));
            match (self.function)(ty, seen, given, other) {
                new if self.is_sum || flushing.result => flush(flushing.result, new),
                // A comparison flushes only for itself, and leaves one of its operands as it was.
                new if new == seen => old,
                new if new == given => data,
                new => new,
            }
        };
        let half = |index| one(ty.element(old, index), ty.element(data, index));
        if self.packed { half(0) | half(1) << 16 } else { one(old, data) }
    }
}

/// Among floats a NaN loses, and -0 is below +0.
fn extreme(ty: Number, old: u64, data: u64, wanted: Ordering) -> u64 {
    let replaces = match ty.compare(data, old) {
        None => !ty.format.is_nan(data),
        Some(Ordering::Equal) => ty.is_float && ty.format.is_negative(data) == (wanted == Ordering::Less),
        Some(order) => order == wanted,
    };
    if replaces { data } else { old }
}
