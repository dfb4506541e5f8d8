//! The AMD back end on what random programs do not reach. Kernels run on the simulator, against answers from Rust.

mod assembly;
mod buffers;
mod calls;
mod cdna4;
mod divergence;
mod errata;
mod errors;
mod fat_pointers;
mod floats;
mod images;
mod into_lds;
mod intrinsics;
mod joined;
mod lanes;
mod listings;
mod memory_model;
mod module_asm;
mod ordering;
mod pressure;
mod printing;
mod processors;
mod products;
mod scheduling;
mod selection;
mod typed_buffers;
mod whole_wave;

use warplow::{FileType, OptLevel, Options, Output};
use warplow_sim::{Arg, Array, Buffer, Element, Launch};

/// Each processor, and the lanes of its waves.
const PROCESSORS: [(&str, u32); 2] = [("gfx942", 64), ("gfx1100", 32)];
/// One of each family, in each size of wave. A name that ends in `-w64` asks for waves of 64.
const FAMILIES: [(&str, u32); 8] = [
    ("gfx90a", 64),
    ("gfx942", 64),
    ("gfx1030", 32),
    ("gfx1030-w64", 64),
    ("gfx1100", 32),
    ("gfx1100-w64", 64),
    ("gfx1201", 32),
    ("gfx1201-w64", 64),
];
const THREADS: u32 = 128;

fn compile(source: &str, processor: &str, level: OptLevel, file_type: FileType) -> Result<Output, warplow::Error> {
    let mut options = Options::for_processor(processor.trim_end_matches("-w64"));
    if processor.ends_with("-w64") {
        options.features = "+wavefrontsize64".into();
    }
    (options.opt_level, options.file_type) = (level, file_type);
    warplow::compile(source.as_bytes(), &options)
}

fn listing(source: &str, processor: &str) -> String {
    String::from_utf8(compile(source, processor, OptLevel::O2, FileType::Assembly).unwrap().bytes).unwrap()
}

/// One work-group in which thread `%t` computes the word `%r`.
struct Kernel<'a> {
    body: &'a str,
    /// The rest of the module.
    others: &'a str,
    attributes: &'a str,
    /// The words at `%in`.
    input: Vec<u32>,
    /// A last parameter, and its bytes.
    parameter: (&'a str, Vec<u8>),
    dynamic_lds: u32,
    processors: &'a [(&'a str, u32)],
}

impl<'a> Kernel<'a> {
    fn new(body: &'a str, others: &'a str) -> Self {
        let (input, parameter) = ((0..1024).map(scramble).collect(), ("i32 %five", vec![5, 0, 0, 0]));
        Self { body, others, attributes: "", input, parameter, dynamic_lds: 0, processors: &FAMILIES }
    }

    fn source(&self) -> String {
        let Self { body, others, attributes, parameter: (parameter, _), .. } = self;
        format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, {parameter}) {attributes} {{
            entry:
              %t = call i32 @llvm.amdgcn.workitem.id.x()
              {body}
              %result = getelementptr i32, ptr addrspace(1) %out, i32 %t
              store i32 %r, ptr addrspace(1) %result
              ret void
            }}
            {others}"
        )
    }

    /// Runs it on each processor at `-O0` and `-O2`. `accepts` is given a thread, the lanes of a wave and a result.
    #[track_caller]
    fn check_that(&self, accepts: impl Fn(u32, u32, u32) -> Result<(), String>) {
        let buffer = |name: &str, words: &[u32]| {
            let initial = Array::new(Element::Unsigned(4), words.iter().flat_map(|word| word.to_le_bytes()).collect());
            Arg::Buffer(Buffer { name: name.into(), initial, expect: None, tolerance: None })
        };
        let out = buffer("out", &[0xdead_beef; THREADS as usize]);
        let args = vec![out, buffer("in", &self.input), Arg::Value(self.parameter.1.clone())];
        let launch =
            Launch { kernel: "k".into(), grid: [1; 3], block: [THREADS, 1, 1], shared_bytes: self.dynamic_lds, args };
        for &(processor, wave) in self.processors {
            for level in [OptLevel::O0, OptLevel::O2] {
                let run = || -> Result<(), Box<dyn std::error::Error>> {
                    let object = compile(&self.source(), processor, level, FileType::Loadable)?.bytes;
                    warplow_sim::check_paths(&object)?;
                    let outcome = warplow_sim::run(&object, &launch, Default::default())?;
                    for (t, word) in (0..).zip(outcome.buffers[0].as_ref().unwrap().as_chunks().0) {
                        accepts(t, wave, u32::from_le_bytes(*word)).map_err(|why| format!("thread {t}: {why}"))?;
                    }
                    Ok(())
                };
                if let Err(error) = run() {
                    panic!("{processor} at {level:?}: {error}");
                }
            }
        }
    }

    /// `want` is given a thread and the lanes of a wave.
    #[track_caller]
    fn check(&self, want: impl Fn(u32, u32) -> u32) {
        self.check_that(|t, wave, got| match want(t, wave) {
            want if want == got => Ok(()),
            want => Err(format!("got {got:#x}, not {want:#x}")),
        });
    }
}

/// The default word at `%in` for an index.
fn scramble(index: u32) -> u32 {
    (index + 1).wrapping_mul(0x9e37_79b9).rotate_left(13)
}

/// One piece of text for each index.
fn repeat(count: u32, piece: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| piece(index) + "\n").collect()
}
