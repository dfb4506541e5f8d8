//! From a function's allocated instructions to its machine words.
//!
//! The function is first laid out as a [`Listing`]. The passes do not move its entries: each notes on an entry what
//! must come just before it, and the encoder writes those notes out.

mod dataflow;
mod dual;
mod encode;
mod entry;
mod hazards;
mod hints;
mod listing;
mod shorten;
mod waits;

use crate::kernel::Inputs;
use crate::processor::Config;
use crate::program::{Program, Usage};
use listing::Listing;
use warplow_amdgpu_isa::{Isa, Op};
use warplow_codegen::Trace;
use warplow_codegen::record::{Line, Purpose};
use warplow_ir::{GlobalId, Module, Pos};

pub(crate) use dual::pair;
pub(crate) use encode::disassemble;
pub(crate) use shorten::shorten;

/// The names of the passes, in order.
pub const STAGES: &[&str] = &["waits", "hazards", "encode"];

/// A finished function.
#[derive(Clone, Debug)]
pub struct FunctionCode {
    pub(crate) words: Vec<u32>,
    /// In order of position.
    pub(crate) references: Vec<Reference>,
    /// The words at which the place in the source changes.
    pub(crate) lines: Vec<(u32, Pos)>,
    pub(crate) usage: Usage,
    pub(crate) inputs: Inputs,
    pub(crate) lds_bytes: u32,
    pub(crate) uses_dynamic_lds: bool,
}

/// A literal that holds half of the distance to a symbol or, if the module does not define it, to its slot in the GOT.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub word: u32,
    pub global: GlobalId,
    pub high: bool,
    /// How many bytes the literal lies after the address that the distance is added to.
    pub addend: u32,
}

/// The buffers of one thread.
#[derive(Default)]
pub struct Finisher {
    listing: Listing,
    waits: dataflow::Solver<waits::InFlight>,
    hazards: hazards::Solvers,
    encoder: encode::Encoder,
}

impl Finisher {
    pub fn finish(
        &mut self,
        config: &Config,
        module: &Module,
        is_kernel: bool,
        program: Program,
        trace: &mut Trace,
    ) -> Result<FunctionCode, String> {
        let (isa, listing) = (config.isa(), &mut self.listing);
        listing.lay_out(config, module, &program)?;
        waits::insert(config, is_kernel, &program, listing, &mut self.waits);
        trace.after("waits", || listing.dump(isa));
        hazards::avoid(config, is_kernel, listing, &mut self.hazards)?;
        if program.is_optimised && isa.row(Op::SClause).is_some() {
            hints::add(config, listing);
        }
        if listing.has_assembly {
            hints::drop_illegal_clauses(config, &mut listing.entries);
        }
        trace.after("hazards", || listing.dump(isa));
        let (words, references) = self.encoder.encode(config, listing)?;
        trace.after("encode", || encode::dump(isa, &words));
        if let Some(record) = trace.record() {
            record.code = self.recorded_lines(isa, &program, &words);
        }
        let Program { usage, inputs, lds_bytes, uses_dynamic_lds, .. } = program;
        Ok(FunctionCode {
            words,
            references,
            lines: self.encoder.lines.clone(),
            usage,
            inputs,
            lds_bytes,
            uses_dynamic_lds,
        })
    }

    /// A line for each instruction of `words`: that of its item, unless one of the passes here added it.
    #[cold]
    fn recorded_lines(&self, isa: Isa, program: &Program, words: &[u32]) -> Vec<Line> {
        let (spans, item_starts) = (&self.encoder.spans, &self.listing.item_starts);
        let line = |(instruction, _): (std::ops::Range<u32>, _)| {
            let entry = spans.partition_point(|span| span.end <= instruction.start);
            if spans.get(entry).is_some_and(|span| span.contains(&instruction.start)) {
                program.recorded[item_starts.partition_point(|&first| first as usize <= entry) - 1].clone()
            } else {
                Line { purpose: Some(Purpose::Timing), ..Line::default() }
            }
        };
        disassemble(isa, words).unwrap_or_default().into_iter().map(line).collect()
    }
}
