//! Runs a [`Launch`] of a PTX module on an NVIDIA GPU.
//!
//! The driver is loaded when a [`Device`] is opened, so nothing here needs CUDA to build or costs anything until then.
//! Every pointer given to the driver is to a local that outlives the call, with its true length.

// The whole crate is a foreign interface.
#![allow(unsafe_code)]

mod driver;

use std::ffi::{CString, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::time::Duration;

use driver::{Driver, Handle, call};
use warplow_launch::Launch;

/// A thread's stack where the driver cannot size it, as with recursion. Its own default is 1 KiB.
const STACK_BYTES: usize = 8 << 10;
const LOG_BYTES: usize = 8 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load the CUDA driver: {0}")]
    NoDriver(#[from] libloading::Error),
    #[error("{call} failed: {cause} (CUDA error {code})")]
    Driver { call: &'static str, code: c_int, cause: String },
    /// The driver's compiler refused the module, which may be for a newer GPU or driver.
    #[error("the CUDA driver refused the module: {0}")]
    Module(String),
    #[error("a launch with `tensor_map` runs only on the simulator")]
    TensorMap,
    #[error(transparent)]
    Launch(#[from] warplow_sim::Error),
}

/// Why the simulator runs a launch that could have run anywhere. Its `Display` tells the user so.
#[derive(Debug, thiserror::Error)]
pub enum Fallback<'a> {
    #[error("running on the simulator: found no NVIDIA GPU ({0})")]
    NoGpu(&'a Error),
    #[error("{0}\nrunning on the simulator instead")]
    Refused(&'a Error),
}

impl Error {
    /// The simulator stands in for a GPU that is absent or refuses the module, and never for one that fails.
    pub fn fallback(&self) -> Option<Fallback<'_>> {
        match self {
            Self::Module(_) | Self::TensorMap => Some(Fallback::Refused(self)),
            _ => self.means_no_gpu().then_some(Fallback::NoGpu(self)),
        }
    }

    /// Whether the machine has no NVIDIA GPU to use, rather than one that fails.
    pub fn means_no_gpu(&self) -> bool {
        use libloading::Error::*;
        match self {
            Self::NoDriver(cause) => {
                matches!(cause, DlOpen { .. } | DlOpenUnknown | LoadLibraryExW { .. } | LoadLibraryExWUnknown)
            }
            Self::Driver { call: "cuInit" | "cuDeviceGet", code, .. } => driver::ERRORS_OF_ABSENCE.contains(code),
            _ => false,
        }
    }
}

/// The first GPU that the driver lists.
pub struct Device {
    driver: Driver,
    ordinal: c_int,
    description: String,
    /// The context is current on the opening thread only.
    _thread: PhantomData<Handle>,
}

/// What a launch left behind.
pub struct Run {
    /// One entry per argument: a buffer's bytes after the first launch, or `None` for any other argument.
    pub buffers: Vec<Option<Vec<u8>>>,
    /// The kernel's time in each timed launch, shortest first.
    pub times: Vec<Duration>,
}

/// Releases something of the driver's when dropped.
struct Owned<T: Copy> {
    value: T,
    release: unsafe extern "system" fn(T) -> c_int,
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `release` is the driver's function for this kind of value, and is called once.
        unsafe { (self.release)(self.value) };
    }
}

impl Device {
    pub fn open() -> Result<Self, Error> {
        let driver = Driver::load()?;
        let (mut ordinal, mut major, mut minor, mut name) = (0, 0, 0, [0u8; 256]);
        call!(driver, cuInit(0))?;
        call!(driver, cuDeviceGet(&mut ordinal, 0))?;
        call!(driver, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, ordinal))?;
        call!(driver, cuDeviceGetAttribute(&mut major, driver::DEVICE_COMPUTE_CAPABILITY_MAJOR, ordinal))?;
        call!(driver, cuDeviceGetAttribute(&mut minor, driver::DEVICE_COMPUTE_CAPABILITY_MINOR, ordinal))?;
        let mut context = null_mut();
        call!(driver, cuDevicePrimaryCtxRetain(&mut context, ordinal))?;
        let description = format!("{} (sm_{major}{minor})", c_text(&name));
        let device = Self { driver, ordinal, description, _thread: PhantomData };
        call!(device.driver, cuCtxSetCurrent(context))?;
        call!(device.driver, cuCtxSetLimit(driver::LIMIT_STACK_SIZE, STACK_BYTES))?;
        Ok(device)
    }

    /// The GPU's name and compute capability.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Loads `ptx` afresh and launches it once for its results, then `timed_launches` more times.
    ///
    /// Buffers are restored before each timed launch; the module's variables are not. After a kernel has faulted,
    /// the driver refuses all further work from this process.
    pub fn run(&self, ptx: &[u8], launch: &Launch, timed_launches: u32) -> Result<Run, Error> {
        // The driver reads as many arguments, of such sizes, as the kernel declares.
        warplow_sim::check_ptx_launch(ptx, launch)?;
        if launch.has_tensor_maps() {
            return Err(Error::TensorMap);
        }
        let driver = &self.driver;
        let module = self.load(ptx)?;
        let name = CString::new(launch.kernel.as_str()).unwrap_or_default();
        let mut function = null_mut();
        call!(driver, cuModuleGetFunction(&mut function, module.value, name.as_ptr()))?;
        if launch.shared_bytes > 0 {
            let bytes = c_int::try_from(launch.shared_bytes).unwrap_or(c_int::MAX);
            call!(driver, cuFuncSetAttribute(function, driver::FUNCTION_MAX_DYNAMIC_SHARED_BYTES, bytes))?;
        }

        let upload =
            || launch.buffers().map(|(_, buffer)| self.upload(&buffer.initial.bytes)).collect::<Result<Vec<_>, _>>();
        let memory = upload()?;
        let mut addresses = vec![0; launch.args.len()];
        launch.buffers().zip(&memory).for_each(|((index, _), allocation)| addresses[index] = allocation.value);
        let mut images = launch.arg_images(&addresses);
        let mut args: Vec<_> = images.iter_mut().map(|image| image.as_mut_ptr().cast::<c_void>()).collect();
        let ([x, y, z], [width, height, depth], shared) = (launch.grid, launch.block, launch.shared_bytes);
        let mut start = || {
            let args = args.as_mut_ptr();
            call!(driver, cuLaunchKernel(function, x, y, z, width, height, depth, shared, null_mut(), args, null_mut()))
        };
        start()?;
        call!(driver, cuCtxSynchronize())?;

        let mut buffers = vec![None; launch.args.len()];
        for ((index, buffer), allocation) in launch.buffers().zip(&memory) {
            let bytes: &mut Vec<u8> = buffers[index].insert(vec![0; buffer.initial.bytes.len()]);
            call!(driver, cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), allocation.value, bytes.len()))?;
        }
        let mut times = Vec::new();
        if timed_launches > 0 {
            let originals = upload()?;
            let (before, after) = (self.event()?, self.event()?);
            for _ in 0..timed_launches {
                // The copies also keep the GPU busy while the launch is queued, so its latency is not counted.
                for (((_, buffer), to), from) in launch.buffers().zip(&memory).zip(&originals) {
                    call!(driver, cuMemcpyDtoD_v2(to.value, from.value, buffer.initial.bytes.len()))?;
                }
                call!(driver, cuEventRecord(before.value, null_mut()))?;
                start()?;
                call!(driver, cuEventRecord(after.value, null_mut()))?;
                call!(driver, cuCtxSynchronize())?;
                let mut milliseconds = 0.0;
                call!(driver, cuEventElapsedTime(&mut milliseconds, before.value, after.value))?;
                times.push(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default());
            }
        }
        times.sort();
        Ok(Run { buffers, times })
    }

    fn load(&self, ptx: &[u8]) -> Result<Owned<Handle>, Error> {
        let (driver, text) = (&self.driver, [ptx, b"\0"].concat());
        let (mut module, mut log) = (null_mut(), vec![0u8; LOG_BYTES]);
        let mut options = [driver::JIT_ERROR_LOG_BUFFER, driver::JIT_ERROR_LOG_BUFFER_SIZE];
        let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(LOG_BYTES)];
        call!(
            driver,
            cuModuleLoadDataEx(&mut module, text.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        )
        .map_err(|error| match error {
            Error::Driver { code, .. } if driver::ERRORS_OF_MODULE.contains(&code) => {
                Error::Module(format!("{error}\n{}", c_text(&log)).trim_end().into())
            }
            _ => error,
        })?;
        Ok(Owned { value: module, release: driver.cuModuleUnload })
    }

    fn upload(&self, bytes: &[u8]) -> Result<Owned<u64>, Error> {
        let (driver, mut address) = (&self.driver, 0);
        call!(driver, cuMemAlloc_v2(&mut address, bytes.len().max(1)))?;
        let allocation = Owned { value: address, release: driver.cuMemFree_v2 };
        call!(driver, cuMemcpyHtoD_v2(address, bytes.as_ptr().cast(), bytes.len()))?;
        Ok(allocation)
    }

    fn event(&self) -> Result<Owned<Handle>, Error> {
        let mut event = null_mut();
        call!(self.driver, cuEventCreate(&mut event, 0))?;
        Ok(Owned { value: event, release: self.driver.cuEventDestroy_v2 })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        drop(Owned { value: self.ordinal, release: self.driver.cuDevicePrimaryCtxRelease_v2 });
    }
}

fn c_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
