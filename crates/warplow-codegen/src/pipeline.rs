//! The path of each function from IR to code, and the sharing of functions among threads.

use crate::record::FunctionRecord;
use crate::translate::TranslatorBuffers;
use crate::{Abi, Contraction, Dag, MachineFunction, Target, Trace, Translator, budget, initializer, stack_escape};
use std::any::Any;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use warplow_ir::{
    Body, Error, Function, Global, GlobalId, Linkage, Module, Result, Verifier, most_threads, print_function,
};
use warplow_opt::Preparer;

/// A module with fewer values than this compiles faster than threads start and warm up.
const PARALLEL_VALUES: usize = 60_000;
/// After a function with more values than this, as after the last, the passes give their buffers back for the later
/// stages to use.
const LARGE_FUNCTION_VALUES: usize = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub level: u8,
    /// Whether the optimiser for raw IR runs on each function. It never does at level 0.
    pub optimize: bool,
    pub contraction: Contraction,
    /// The most threads to use; zero for as many as the machine has.
    pub threads: usize,
    /// Whether machine code is checked between passes. With debug assertions it always is.
    pub verify_machine_code: bool,
    /// A bit for each entry in the target's list of optional passes that is not to run.
    pub disabled_passes: u32,
}

/// A function whose instructions are chosen.
pub struct Selected<'a> {
    pub id: GlobalId,
    pub function: &'a Function,
    pub dag: &'a Dag,
    pub machine: &'a MachineFunction,
}

/// A whole target, for the length of one module.
pub trait Backend: Target + Sized {
    /// Whether the output holds the padding of variables and the zeros at their ends, as an object file does.
    const STORES_WHOLE_VARIABLES: bool = false;

    type Lowering: Abi;
    /// The buffers of one thread.
    type Emitter: Default + Send + 'static;
    /// One finished function.
    type Code: Send;
    type Output;

    fn processor(&self) -> &str;

    /// The features of the pattern table that hold in a function.
    fn features(&self, function: &Function) -> u64;

    /// A function is not started before all those of an earlier round are finished.
    fn round(&self, _id: GlobalId) -> u8 {
        0
    }

    fn lowering(&self, id: GlobalId, function: &Function) -> Result<Self::Lowering>;

    /// Calls [`select`](crate::select) with the target's hooks.
    fn select(
        &self,
        emitter: &mut Self::Emitter,
        lowering: &Self::Lowering,
        dag: &Dag,
        features: u64,
        out: &mut MachineFunction,
    ) -> Result<()>;

    fn emit(
        &self,
        emitter: &mut Self::Emitter,
        lowering: &Self::Lowering,
        selected: &Selected,
        trace: &mut Trace,
    ) -> Result<Self::Code>;

    /// The output file, from the functions in the order of the source.
    fn finish(&self, functions: Vec<(GlobalId, Self::Code)>) -> Result<Self::Output>;
}

/// What one compilation leaves for the next, so that it need not ask for memory again. No output depends on it.
#[derive(Default)]
pub struct Buffers {
    verifier: Verifier,
    preparer: Preparer,
    translator: TranslatorBuffers,
    machine: MachineFunction,
    /// The [`Backend::Emitter`] of the last target.
    emitter: Option<Box<dyn Any + Send>>,
}

/// Everything that one thread reuses from function to function.
struct Worker<'a, B: Backend> {
    backend: &'a B,
    module: &'a Module,
    level: u8,
    value_steps: usize,
    verifier: Verifier,
    preparer: Preparer,
    translator: Translator<'a>,
    machine: MachineFunction,
    emitter: Box<B::Emitter>,
}

impl<'a, B: Backend> Worker<'a, B> {
    fn new(backend: &'a B, module: &'a Module, settings: Settings, buffers: Buffers) -> Self {
        let Buffers { verifier, preparer, translator, machine, emitter } = buffers;
        let preparer = preparer.optimizing(settings.optimize);
        let emitter = emitter.and_then(|emitter| emitter.downcast().ok()).unwrap_or_default();
        let translator = Translator::new(module, backend, settings, translator);
        let value_steps = if settings.optimize { budget::OPTIMIZED_VALUE_STEPS } else { budget::VALUE_STEPS };
        Self { backend, module, level: settings.level, value_steps, verifier, preparer, translator, machine, emitter }
    }

    fn into_buffers(self) -> Buffers {
        let Self { verifier, preparer, translator, machine, emitter, .. } = self;
        Buffers { verifier, preparer, translator: translator.into_buffers(), machine, emitter: Some(emitter) }
    }

    /// `None` for a function whose body is only there to be inlined. With `ends_buffers`, no later function will use
    /// this worker's.
    fn compile(
        &mut self,
        id: GlobalId,
        mut body: Body,
        ends_buffers: bool,
        steps_left: &mut usize,
        trace: &mut Trace,
    ) -> Result<Option<B::Code>> {
        let (backend, module, global) = (self.backend, self.module, &self.module.globals[id]);
        let frees_buffers = ends_buffers || body.values.insts.len() > LARGE_FUNCTION_VALUES;
        self.verifier.verify(module, &body)?;

        trace.after("verify", || print_function(module, id, &body));
        let Some(function) = global.as_function().filter(|_| global.linkage != Linkage::AvailableExternally) else {
            return Ok(None);
        };
        self.preparer.learn_from(&mut self.verifier);
        if frees_buffers {
            self.verifier = Verifier::default();
        }
        let generate = || {
            let mut spend_on = |values: usize| {
                let left = steps_left.checked_sub(values * self.value_steps);
                left.map(|left| *steps_left = left).ok_or_else(|| Error::at(global.pos, budget::EXHAUSTED))
            };
            let values = body.values.insts.len();
            spend_on(values)?;
            let after_pass = &mut |pass, body: &Body| trace.after(pass, || print_function(module, id, body));
            self.preparer.run(module, id, &mut body, backend, self.level, after_pass);
            spend_on(body.values.insts.len() - values)?;
            if frees_buffers {
                self.preparer.shrink();
            }

            let (features, mut lowering) = (backend.features(function), backend.lowering(id, function)?);
            if trace.records.is_some() {
                self.translator.start_log();
            }
            let dag = self.translator.translate(id, &body, features, &mut lowering, steps_left)?;
            if let Some((records, log)) = trace.records.as_mut().zip(dag.log.as_deref()) {
                records.push(FunctionRecord::new(module, backend, id, &body, dag, log));
            }
            drop(body);
            trace.graphs.iter_mut().for_each(|graphs| graphs.push((dag.clone(), backend.table())));
            trace.after("dag", || format!("{}:\n{}", global.display_name(), dag.dump(backend.table())));

            backend.select(&mut self.emitter, &lowering, dag, features, &mut self.machine)?;
            if let Some(record) = trace.record() {
                record.matches = std::mem::take(&mut self.machine.matches);
            }
            trace
                .after("select", || format!("{}:\n{}", global.display_name(), self.machine.dump(dag, backend.table())));

            backend.emit(&mut self.emitter, &lowering, &Selected { id, function, dag, machine: &self.machine }, trace)
        };
        generate().map(Some).map_err(|error| in_function(&error, global, backend))
    }
}

fn in_function(error: &Error, function: &Global, backend: &impl Backend) -> Box<Error> {
    let (name, processor) = (function.display_name(), backend.processor());
    Error::at(error.pos, format!("{}, in function `{name}` for {processor}", error.message))
}

/// Compiles the bodies of a module. Neither the output nor the error depends on the number of threads.
pub fn compile<B: Backend>(
    backend: &B,
    module: &Module,
    mut bodies: Vec<(GlobalId, Body)>,
    settings: Settings,
    mut buffers: Option<&mut Buffers>,
    trace: &mut Trace,
) -> Result<B::Output> {
    let source_bytes = budget::source_bytes(module, &bodies);
    initializer::check_sizes(module, source_bytes, B::STORES_WHOLE_VARIABLES)?;
    stack_escape::mark_atomics_off_stack(module, &mut bodies);
    bodies.iter_mut().for_each(|(id, body)| settings.contraction.mark(module, *id, body));
    let values: usize = bodies.iter().map(|(_, body)| body.values.insts.len()).sum();
    let threads = if values < PARALLEL_VALUES || trace.is_active() { 1 } else { most_threads(settings.threads) };
    let mut jobs: Vec<_> = bodies.into_iter().enumerate().collect();
    jobs.sort_by_key(|&(_, (id, _))| backend.round(id));
    let mut jobs = jobs.into_iter().peekable();
    let most_steps = budget::steps_for(source_bytes);
    let (mut functions, mut steps_taken) = (Vec::with_capacity(jobs.len()), 0);
    while let Some(round) = jobs.peek().map(|&(_, (id, _))| backend.round(id)) {
        let jobs = std::iter::from_fn(|| jobs.next_if(|&(_, (id, _))| backend.round(id) == round)).collect();
        let batch = Batch { backend, module, settings, most_steps, steps_taken: AtomicUsize::new(steps_taken) };
        for Done { index, id, steps, code } in batch.run(jobs, threads, buffers.as_deref_mut(), trace) {
            functions.extend(code?.map(|code| (index, id, code)));
            steps_taken += steps;
            if steps_taken > most_steps {
                let function = &module.globals[id];
                return Err(in_function(&Error::at(function.pos, budget::EXHAUSTED), function, backend));
            }
        }
    }
    if let Some(records) = &mut trace.records {
        let mut numbered: Vec<_> = functions.iter().map(|entry| entry.0).zip(records.drain(..)).collect();
        numbered.sort_by_key(|entry| entry.0);
        records.extend(numbered.into_iter().map(|entry| entry.1));
    }
    functions.sort_by_key(|entry| entry.0);
    let output = backend.finish(functions.into_iter().map(|(_, id, code)| (id, code)).collect())?;
    trace.after("finish", String::new);
    Ok(output)
}

/// The functions of one round.
struct Batch<'a, B> {
    backend: &'a B,
    module: &'a Module,
    settings: Settings,
    most_steps: usize,
    steps_taken: AtomicUsize,
}

/// A function, with its place in the source and the steps of the budget that it took.
struct Done<B: Backend> {
    index: usize,
    id: GlobalId,
    steps: usize,
    code: Result<Option<B::Code>>,
}

impl<B: Backend> Batch<'_, B> {
    /// Gives them in the order of the source.
    fn run(
        &self,
        jobs: Vec<(usize, (GlobalId, Body))>,
        threads: usize,
        buffers: Option<&mut Buffers>,
        trace: &mut Trace,
    ) -> Vec<Done<B>> {
        let Self { backend, module, settings, most_steps, ref steps_taken } = *self;
        let helpers = threads.min(jobs.len()).saturating_sub(1);
        let queue = Mutex::new(jobs.into_iter());
        // Each function may take the whole budget, so that its fate does not depend on those that run beside it. They
        // are started in order, so those that are never started come after the one at which the sum is too much.
        let next = || {
            let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
            (steps_taken.load(Relaxed) <= most_steps).then(|| Some((queue.next()?, queue.len() == 0)))?
        };
        let work = |mut buffers: Option<&mut Buffers>, trace: &mut Trace| {
            let own = buffers.as_deref_mut().map(std::mem::take).unwrap_or_default();
            let (mut worker, mut done) = (Worker::new(backend, module, settings, own), Vec::new());
            while let Some(((index, (id, body)), is_last)) = next() {
                let mut steps_left = most_steps;
                let code = worker.compile(id, body, is_last && buffers.is_none(), &mut steps_left, trace);
                let (steps, failed) = (most_steps - steps_left, code.is_err());
                steps_taken.fetch_add(steps, Relaxed);
                done.push(Done { index, id, steps, code });
                if failed {
                    // It may have left its buffers in any state.
                    return done;
                }
            }
            if let Some(buffers) = buffers {
                *buffers = worker.into_buffers();
            }
            done
        };
        let mut done = std::thread::scope(|scope| {
            // If the system has no thread to give, the others take its share.
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || work(None, &mut Trace::default())).ok();
            let helpers: Vec<_> = (0..helpers).filter_map(spawn).collect();
            let mut done = work(buffers, trace);
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_by_key(|entry| entry.index);
        done
    }
}
