//! What a process that compiles many modules keeps from one to the next.

use crate::{Compilation, Error, Input, Options, Output};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use warplow_codegen::Buffers;
use warplow_ir::{DataLayout, Parsed};

/// Past this, the library that was used longest ago is forgotten. ROCm's come as about ten files.
const MOST_LIBRARIES: usize = 32;

/// Compiles as [`compile`](crate::compile) and [`link_and_compile`](crate::link_and_compile) do, but sooner after the
/// first time: it keeps its buffers, and each library that it has read. Any number of threads may share one.
///
/// ```
/// # use warplow_compiler as warplow;
/// use warplow::{Compiler, Input, Options};
///
/// let library = b"define i32 @answer() { ret i32 42 }";
/// let module = b"declare i32 @answer()
/// define ptx_kernel void @store(ptr %out) {
///   %answer = call i32 @answer()
///   store i32 %answer, ptr %out
///   ret void
/// }";
/// let (compiler, inputs) = (Compiler::new(), [Input::module(module), Input::library(library)]);
/// for processor in ["sm_80", "sm_90"] {
///     let output = compiler.link_and_compile(&inputs, &Options::for_processor(processor))?;
///     assert!(String::from_utf8_lossy(&output.bytes).contains("42"));
/// }
/// # Ok::<(), warplow::Error>(())
/// ```
#[derive(Default)]
pub struct Compiler {
    /// The latest to be used is last.
    libraries: Mutex<Vec<Arc<Library>>>,
    /// As many as there have been compilations at once.
    buffers: Mutex<Vec<Buffers>>,
}

/// A file, and what was read from it. Types are laid out as they are read, so that holds for one layout.
pub(crate) struct Library {
    bytes: Box<[u8]>,
    layout: DataLayout,
    pub parsed: Parsed,
}

impl std::fmt::Debug for Compiler {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Compiler").field("libraries", &lock(&self.libraries).len()).finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Compiler {
    /// One that has kept nothing yet. Dropping it frees all that it keeps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles one module of LLVM IR, as text or bitcode.
    pub fn compile(&self, source: &[u8], options: &Options) -> Result<Output, Error> {
        self.link_and_compile(&[Input::module(source)], options)
    }

    /// Links modules, and what they need from libraries, and compiles the whole. A library is known by its content.
    pub fn link_and_compile(&self, inputs: &[Input], options: &Options) -> Result<Output, Error> {
        Compilation { compiler: Some(self), ..Compilation::new(inputs, options) }.compile()
    }

    /// `None` if it cannot be read.
    pub(crate) fn library(&self, bytes: &[u8], layout: &DataLayout) -> Option<Arc<Library>> {
        let is_same = |known: &Arc<Library>| known.layout == *layout && *known.bytes == *bytes;
        {
            let mut libraries = lock(&self.libraries);
            if let Some(place) = libraries.iter().rposition(is_same) {
                libraries[place..].rotate_left(1);
                return libraries.last().cloned();
            }
        }
        let parsed = Parsed::read(bytes, layout).ok()?;
        let library = Arc::new(Library { bytes: bytes.into(), layout: layout.clone(), parsed });
        let mut libraries = lock(&self.libraries);
        // Another thread may have read it meanwhile.
        libraries.retain(|known| !is_same(known));
        if libraries.len() == MOST_LIBRARIES {
            libraries.remove(0);
        }
        libraries.push(library.clone());
        Some(library)
    }

    /// Lends buffers to `work`. They are dropped if it panics.
    pub(crate) fn with_buffers<T>(&self, work: impl FnOnce(&mut Buffers) -> T) -> T {
        let mut buffers = lock(&self.buffers).pop().unwrap_or_default();
        let result = work(&mut buffers);
        lock(&self.buffers).push(buffers);
        result
    }
}
