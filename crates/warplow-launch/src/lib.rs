//! One launch of a kernel: its shape, its arguments and the results that it should give.

mod check;
mod file;
mod npy;
mod tiling;

pub use check::Mismatch;
pub use npy::{Array, Element};
pub use tiling::Tiling;

/// A launch is malformed, or does not fit its kernel.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

const MAX_BLOCK_THREADS: u64 = 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub kernel: String,
    /// Blocks in each dimension.
    pub grid: [u32; 3],
    /// Threads of a block in each dimension.
    pub block: [u32; 3],
    /// Dynamic shared memory of a block.
    pub shared_bytes: u32,
    pub args: Vec<Arg>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Arg {
    /// A pointer to global memory.
    Buffer(Buffer),
    /// A pointer into the buffer of another argument, at an offset in bytes.
    Alias { argument: usize, offset: u64 },
    /// A tensor map of a buffer, passed by value.
    Tensor(Buffer, Tiling),
    /// The memory image of anything passed by value.
    Value(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    /// For messages.
    pub name: String,
    pub initial: Array,
    /// The content after the launch. Without it, the buffer is expected to stay as it was.
    pub expect: Option<Array>,
    /// Without it, the comparison is bit for bit.
    pub tolerance: Option<Tolerance>,
}

/// Accepts `|got - want| <= atol + rtol * |want|`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    pub rtol: f64,
    pub atol: f64,
}

impl Launch {
    /// Checks everything that does not depend on the kernel.
    pub fn validate(&self) -> Result<(), Error> {
        let refuse = |message| Err(Error(message));
        for (name, size) in [("grid", self.grid), ("block", self.block)] {
            if size.contains(&0) {
                return refuse(format!("`{name}` is {size:?}, but each dimension must be at least 1"));
            }
        }
        if volume(self.block) > MAX_BLOCK_THREADS {
            return refuse(format!("`block` is {:?}, but a block has at most {MAX_BLOCK_THREADS} threads", self.block));
        }
        for (index, arg) in self.args.iter().enumerate() {
            if let &Arg::Alias { argument, offset } = arg
                && !matches!(self.args.get(argument), Some(Arg::Buffer(buffer)) if offset <= buffer.initial.bytes.len() as u64)
            {
                return refuse(format!("argument {index} points outside the buffer of argument {argument}"));
            }
            if let Arg::Tensor(buffer, tiling) = arg {
                tiling.validate(&buffer.initial).map_err(|cause| Error(format!("argument {index}: {cause}")))?;
            }
        }
        for (index, buffer) in self.buffers() {
            if let Some(expect) = &buffer.expect
                && (expect.element, expect.bytes.len()) != (buffer.initial.element, buffer.initial.bytes.len())
            {
                let initial = &buffer.initial;
                return refuse(format!("argument {index}: the buffer holds {initial}, but `expect` holds {expect}"));
            }
            if buffer.tolerance.is_some_and(|Tolerance { rtol, atol }| !(rtol >= 0.0 && atol >= 0.0)) {
                return refuse(format!("argument {index}: `rtol` and `atol` must not be negative"));
            }
        }
        Ok(())
    }

    /// Checks the arguments against the sizes in bytes of the kernel's parameters.
    pub fn check_parameters(&self, sizes: &[u64]) -> Result<(), Error> {
        let kernel = &self.kernel;
        if sizes.len() != self.args.len() {
            let (takes, gets) = (sizes.len(), self.args.len());
            return Err(Error(format!("kernel `{kernel}` takes {takes} arguments, but the launch has {gets}")));
        }
        for (index, (arg, &size)) in self.args.iter().zip(sizes).enumerate() {
            let (kind, given) = match arg {
                Arg::Buffer(_) | Arg::Alias { .. } => ("a pointer", 8),
                Arg::Tensor(..) => ("a tensor map", Tiling::MAP_BYTES),
                Arg::Value(bytes) => ("a value", bytes.len() as u64),
            };
            if given != size {
                return Err(Error(format!(
                    "argument {index} is {kind} of {given} bytes, but that parameter of `{kernel}` has {size}"
                )));
            }
        }
        Ok(())
    }

    /// The error for a module whose only kernels are `kernels`.
    pub fn unknown_kernel<'a, E: From<Error>>(&self, kernels: impl Iterator<Item = &'a str>) -> E {
        let kernels: Vec<_> = kernels.collect();
        let known = if kernels.is_empty() { "none".into() } else { kernels.join(", ") };
        Error(format!("the module has no kernel `{}`; it has: {known}", self.kernel)).into()
    }

    /// The buffers, each with its position among the arguments.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        self.args.iter().enumerate().filter_map(|(index, arg)| match arg {
            Arg::Buffer(buffer) | Arg::Tensor(buffer, _) => Some((index, buffer)),
            _ => None,
        })
    }

    /// Each argument as the kernel gets it, in a valid launch whose buffers lie at `addresses`, one for each argument.
    /// A tensor gets only its address, from which the device must make the map.
    pub fn arg_images(&self, addresses: &[u64]) -> Vec<Vec<u8>> {
        let image = |(arg, address): (&Arg, &u64)| match arg {
            Arg::Buffer(_) | Arg::Tensor(..) => address.to_le_bytes().to_vec(),
            Arg::Alias { argument, offset } => (addresses[*argument] + offset).to_le_bytes().to_vec(),
            Arg::Value(bytes) => bytes.clone(),
        };
        self.args.iter().zip(addresses).map(image).collect()
    }

    pub fn has_tensor_maps(&self) -> bool {
        self.args.iter().any(|arg| matches!(arg, Arg::Tensor(..)))
    }

    pub fn block_count(&self) -> u64 {
        volume(self.grid)
    }

    pub fn threads_per_block(&self) -> u32 {
        volume(self.block) as u32
    }

    /// Every block's coordinates, x fastest.
    pub fn block_ids(&self) -> impl Iterator<Item = [u32; 3]> {
        (0..self.block_count()).map(|index| coordinates(index, self.grid))
    }

    /// The coordinates of a block's `index`th thread.
    pub fn thread_id(&self, index: u32) -> [u32; 3] {
        coordinates(index.into(), self.block)
    }
}

fn volume(size: [u32; 3]) -> u64 {
    size.iter().fold(1, |volume, &length| volume.saturating_mul(length.into()))
}

fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [index % width, index / width % height, index / width / height].map(|coordinate| coordinate as u32)
}
