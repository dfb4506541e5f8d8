//! What a host must know to launch a kernel, in the same terms for every target.

use warplow_ir::Type;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelInterface {
    /// As the output spells it.
    pub name: String,
    pub parameters: Vec<KernelParameter>,
    /// In a block.
    pub max_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
    pub required_cluster: Option<[u32; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelParameter {
    pub offset: u64,
    pub size: u64,
    pub align: u64,
    /// For a pointer.
    pub address_space: Option<u32>,
    /// What the bytes hold: for `byval` and `byref`, what the parameter points to.
    pub ty: Type,
}
