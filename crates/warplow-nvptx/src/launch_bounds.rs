//! What a kernel's attributes say of the shape of its launches. The driver refuses any other.

use warplow_ir::{Convention, Function};

pub fn shape(function: &Function, key: &str) -> Option<[u32; 3]> {
    let mut lengths = function.attrs.string(key)?.split(',').map_while(|length| length.trim().parse().ok());
    Some([lengths.next().filter(|&x| x != 0)?, lengths.next().unwrap_or(1), lengths.next().unwrap_or(1)])
}

/// `.maxntid` limits only the product of the lengths.
pub fn max_threads(function: &Function) -> Option<u32> {
    let key = if function.attrs.string("nvvm.reqntid").is_some() { "nvvm.reqntid" } else { "nvvm.maxntid" };
    shape(function, key).map(|shape| shape.into_iter().fold(1, u32::saturating_mul))
}

/// One more than the greatest index of a thread, if the intrinsic reads that.
pub fn thread_bound(intrinsic: &str, function: &Function) -> Option<u64> {
    let axis =
        intrinsic.strip_prefix("llvm.nvvm.read.ptx.sreg.tid.").filter(|_| function.convention == Convention::Kernel)?;
    let axis = ["x", "y", "z"].iter().position(|&name| name == axis)?;
    let bound = shape(function, "nvvm.reqntid").map(|shape| shape[axis]).or_else(|| max_threads(function));
    bound.filter(|&bound| bound != 0).map(u64::from)
}
