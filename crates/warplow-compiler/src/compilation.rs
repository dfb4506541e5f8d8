//! One compilation, from the inputs to the output.

use crate::input::Sources;
use crate::target::Target;
use crate::{Compiler, Error, Input, Options, Output};
use std::panic::{AssertUnwindSafe, catch_unwind};
use warplow_codegen::patterns::{RuleTexts, Table};
use warplow_codegen::record::FunctionRecord;
use warplow_codegen::{Dag, Trace};
use warplow_ir::{Evict, Pos, Unit, print_function};

/// A compilation, with what only a linker or the owner of the input files would ask of it.
#[derive(Clone, Copy)]
pub struct Compilation<'a> {
    pub(crate) inputs: &'a [Input<'a>],
    pub(crate) options: &'a Options,
    pub(crate) compiler: Option<&'a Compiler>,
    /// With a list, nothing else but kernels stays visible, and what nothing reaches is dropped.
    pub exports: Option<&'a [String]>,
    /// Whether source lines are left out of the output.
    pub strips_lines: bool,
    /// The file that the first input is mapped from, if its pages should not stay in memory.
    pub mapping: Option<&'a dyn Evict>,
}

/// What the stages did to each function.
pub struct Recording<'a> {
    /// In the order of the module.
    pub functions: Vec<FunctionRecord>,
    /// The target's rules, which the records name by number.
    pub rules: &'static RuleTexts,
    /// Each input's index, its content and its first position, in the order of the last.
    pub sources: Vec<(usize, &'a [u8], Pos)>,
}

impl<'a> Compilation<'a> {
    /// The compilation that [`link_and_compile`](crate::link_and_compile) runs.
    pub fn new(inputs: &'a [Input<'a>], options: &'a Options) -> Self {
        Self { inputs, options, compiler: None, exports: None, strips_lines: false, mapping: None }
    }

    /// Compiles the inputs.
    pub fn compile(&self) -> Result<Output, Error> {
        self.options.check_names()?;
        let mut trace = Trace::new(self.options.time_passes, self.options.print_after.clone());
        Ok(self.run(&Sources::new(self.inputs)?, &mut trace)?.0)
    }

    /// Compiles the inputs, and gives the records in place of the code.
    pub fn record(&self) -> Result<Recording<'a>, Error> {
        self.options.check_names()?;
        let (sources, mut trace) = (Sources::new(self.inputs)?, Trace::recording());
        let rules = self.run(&sources, &mut trace)?.1.rule_texts();
        Ok(Recording { functions: trace.records.unwrap_or_default(), rules, sources: sources.files().collect() })
    }

    /// Compiles the inputs, and gives the DAG of each function with the target's table, for the prover.
    pub fn graphs(&self) -> Result<Vec<(Dag, &'static Table)>, Error> {
        let mut trace = Trace::default();
        trace.graphs = Some(Vec::new());
        self.run(&Sources::new(self.inputs)?, &mut trace)?;
        Ok(trace.graphs.unwrap_or_default())
    }

    fn run(&self, sources: &Sources, trace: &mut Trace) -> Result<(Output, Target), Error> {
        // A fault of ours must not take down a host that compiles on demand.
        catch_unwind(AssertUnwindSafe(|| self.run_stages(sources, trace)))
            .unwrap_or_else(|panic| Err(Error::internal(&*panic)))
    }

    fn run_stages(&self, sources: &Sources, trace: &mut Trace) -> Result<(Output, Target), Error> {
        let fault = |error: Box<warplow_ir::Error>| sources.explain(*error);
        let (mut unit, target) = sources.load(self, trace)?;
        // This part of the optimiser needs the whole module. The rest runs on each function, before it is prepared.
        if self.options.optimizes() {
            target.internalize(&mut unit.module);
            warplow_opt::inline_and_optimize(&mut unit, self.options.threads, &|_, _, _, _| {}).map_err(fault)?;
            trace.after("inline", || print_functions(&unit));
        }
        let copies = unit.module.lines.copies.clone();
        let output = match self.compiler {
            Some(compiler) => compiler.with_buffers(|buffers| target.compile(unit, self.options, Some(buffers), trace)),
            None => target.compile(unit, self.options, None, trace),
        };
        let output = output.map_err(|mut error| {
            error.pos = copies.origin(error.pos);
            fault(error)
        })?;
        let values = trace.records.iter_mut().flatten().flat_map(|function| &mut function.values);
        values.for_each(|value| value.pos = copies.origin(value.pos));
        let (times, dumps) = (std::mem::take(&mut trace.times), std::mem::take(&mut trace.dumps));
        Ok((Output { times, dumps, ..output }, target))
    }
}

pub(crate) fn print_functions(unit: &Unit) -> String {
    unit.bodies.iter().map(|(id, body)| print_function(&unit.module, *id, body)).collect()
}
