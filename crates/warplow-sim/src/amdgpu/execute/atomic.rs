//! What an atomic operation leaves in memory.

use std::cmp::Ordering;

use super::number::{Number, split};
use crate::float::Round;

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    /// From the type, the old value and the two data operands.
    function: fn(Number, u64, u64, u64) -> u64,
    pub ty: Number,
    packed: bool,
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
            "csub" => |_, old, data, _| old.saturating_sub(data),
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
        Some(Atomic { function, ty, packed: name.starts_with("pk_") })
    }

    pub fn bytes(self) -> usize {
        (self.ty.bits as usize / 8).max(4)
    }

    pub fn apply(self, old: u64, data: u64, other: u64) -> u64 {
        let (ty, function) = (self.ty, self.function);
        let half = |index| function(ty, ty.element(old, index), ty.element(data, index), 0);
        if self.packed { half(0) | half(1) << 16 } else { function(ty, old, data, other) }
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
