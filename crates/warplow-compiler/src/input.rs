//! From the input files to one module.

use crate::compilation::{Compilation, print_functions};
use crate::target::{Request, Target};
use crate::{Error, Options, marks};
use warplow_codegen::Trace;
use warplow_ir::{DataLayout, DenormalMode, Format, GlobalKind, Linkable, Pos, Reading, Unit};

/// The content of a file: LLVM IR as text or bitcode, or an archive of bitcode.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    bytes: &'a [u8],
    is_library: bool,
}

impl<'a> Input<'a> {
    /// All of it is compiled. An archive is a library, unless every module is one.
    pub fn module(bytes: &'a [u8]) -> Self {
        Self { bytes, is_library: false }
    }

    /// Only what the modules need is taken from it, such as a few functions of libdevice.
    pub fn library(bytes: &'a [u8]) -> Self {
        Self { is_library: true, ..Self::module(bytes) }
    }
}

struct File<'a> {
    /// Among the caller's inputs.
    index: usize,
    bytes: &'a [u8],
    is_library: bool,
    /// Its first position. Each file has a range of its own.
    base: Pos,
}

/// The inputs, modules before libraries.
pub(crate) struct Sources<'a>(Vec<File<'a>>);

impl<'a> Sources<'a> {
    pub fn new(inputs: &[Input<'a>]) -> Result<Self, Error> {
        let is_archive = |input: &Input| Format::of(input.bytes) == Format::Archive;
        let only_archives = inputs.iter().all(|input| input.is_library || is_archive(input));
        let file = |(index, input): (usize, &Input<'a>)| {
            let is_library = input.is_library || (is_archive(input) && !only_archives);
            File { index, bytes: input.bytes, is_library, base: Pos(0) }
        };
        let mut files: Vec<File> = inputs.iter().enumerate().map(file).collect();
        files.sort_by_key(|file| file.is_library);
        if files.first().is_none_or(|first| first.is_library) {
            return Err(Error::in_options("there is no module to compile"));
        }
        let mut end = 0;
        for file in &mut files {
            file.base = Pos(end as u32);
            end += (file.bytes.len() as u64 + 1) * Format::of(file.bytes).positions_per_byte() as u64;
        }
        if end >= Pos::UNKNOWN.0.into() {
            return Err(Error::in_options("inputs of 2 GiB or more in all are not supported"));
        }
        Ok(Self(files))
    }

    /// Each file's place among the caller's inputs, its content, and its first position, in the order of the last.
    pub fn files(&self) -> impl Iterator<Item = (usize, &'a [u8], Pos)> {
        self.0.iter().map(|file| (file.index, file.bytes, file.base))
    }

    /// Says in which file, and where in it, an error is.
    pub fn explain(&self, error: warplow_ir::Error) -> Error {
        let known = self.0.iter().rfind(|file| file.base <= error.pos && error.pos != Pos::UNKNOWN);
        let file = known.unwrap_or(&self.0[0]);
        let offset =
            known.map(|file| (error.pos.0 - file.base.0) as usize / Format::of(file.bytes).positions_per_byte());
        Error::in_module(error.message, file.index, file.bytes, offset)
    }

    /// Reads and links the inputs, and settles the target.
    pub fn load(&self, compilation: &Compilation, trace: &mut Trace) -> Result<(Unit, Target), Error> {
        let (options, request) = (compilation.options, Request::new(compilation.options)?);
        let fault = |error: Box<warplow_ir::Error>| self.explain(*error);
        let reading = Reading {
            threads: options.threads,
            mapping: compilation.mapping.filter(|_| self.0[0].index == 0),
            keeps_promises: options.optimizes(),
        };
        let mut unit =
            warplow_ir::read_with(self.0[0].bytes, reading, &mut |triple, layout| request.data_layout(triple, layout))
                .map_err(fault)?;
        trace.after("read", String::new);

        let (triple, layout) = (unit.module.triple.clone(), unit.module.types.layout().clone());
        let same_layout =
            &mut |other: &str, _: &DataLayout| request.check_linkable(&triple, other).map(|()| layout.clone());
        // One with a fault is opened in the usual way, which says where that is.
        let kept = |file: &File| {
            let library = compilation.compiler.filter(|_| file.is_library)?.library(file.bytes, &layout)?;
            let fits = library.parsed.triples().all(|other| request.check_linkable(&triple, other).is_ok());
            fits.then_some(library)
        };
        let kept: Vec<_> = self.0[1..].iter().map(kept).collect();
        let [mut modules, mut libraries] = [Vec::new(), Vec::new()];
        for (file, kept) in self.0[1..].iter().zip(&kept) {
            let opened = match kept {
                Some(library) => library.parsed.open(file.base),
                None => Linkable::open(file.bytes, file.base, same_layout).map_err(fault)?,
            };
            if file.is_library { &mut libraries } else { &mut modules }.extend(opened);
        }
        if !modules.is_empty() {
            warplow_ir::link(&mut unit, modules, Vec::new()).map_err(fault)?;
        }
        // A library's functions may name a processor too, which must not count.
        let target = request.resolve(&mut unit.module)?;
        marks::code_object_version(&mut unit.module, options, &target)?;
        let first_library = self.0.iter().find(|file| file.is_library).map(|file| file.base);
        if let Some(exports) = compilation.exports {
            warplow_ir::link_program(&mut unit, libraries, exports).map_err(fault)?;
        } else if first_library.is_some() {
            warplow_ir::link(&mut unit, Vec::new(), libraries).map_err(fault)?;
        }
        if compilation.strips_lines {
            unit.module.lines = Default::default();
        }
        finish(&mut unit, options, &target, first_library, compilation.exports.is_some(), trace).map_err(fault)?;
        Ok((unit, target))
    }
}

/// Answers the libraries' questions, and inlines and folds what they have given. This is needed at every level, since
/// the other side of a branch on an answer may be for another processor.
fn finish(
    unit: &mut Unit,
    options: &Options,
    target: &Target,
    first_library: Option<Pos>,
    drops_unreached: bool,
    trace: &mut Trace,
) -> warplow_ir::Result<()> {
    let mut candidates = target.answer_libraries(unit, options, first_library.is_some())?;
    warplow_ir::verify_module(&unit.module)?;
    let has_work_for_inliner = marks::apply(unit, options, target);
    let flushes = options.flush_subnormals;
    for (id, global) in unit.module.globals.iter_mut().filter(|_| first_library.is_some() || flushes) {
        let GlobalKind::Function(function) = &mut global.kind else { continue };
        let from_library = first_library.is_some_and(|first| global.pos >= first);
        if from_library {
            candidates.insert(id);
        }
        let denormals = &mut function.attrs.denormals;
        if denormals.is_stated {
            continue;
        }
        // A library that says nothing of subnormal numbers treats them as its caller does.
        if from_library {
            (denormals.float, denormals.other) = (DenormalMode::DYNAMIC, DenormalMode::DYNAMIC);
        }
        if flushes {
            denormals.float = DenormalMode::FLUSH;
        }
    }
    warplow_opt::loop_tail_calls(unit)?;
    if drops_unreached || has_work_for_inliner || !candidates.is_empty() {
        warplow_opt::inline_and_fold(unit, &|id| candidates.contains(id))?;
        trace.after("link", || print_functions(unit));
    }
    Ok(())
}
