//! Simplifies functions between the steps of inlining, several at a time.

use crate::analysis::{effects, loops};
use crate::edit::editor::{Buffers, Editor};
use crate::optimize::{Optimizer, combine, simplify_flow};
use crate::{Passes, TargetInfo};
use std::sync::{Mutex, PoisonError};
use warplow_ir::{Body, Effects, Function, GlobalId, Module, Result, Verifier, most_threads};

/// Each folded branch can leave more to fold.
const FOLDING_ROUNDS: u32 = 4;
/// A further thread is started for this many instructions.
const THREAD_SIZE: usize = 4000;

pub type AfterPass<'w> = &'w (dyn Fn(&'static str, &Module, GlobalId, &Body) + Sync);

#[derive(Clone, Copy)]
pub(super) enum Effort<'w> {
    /// Constants and branches.
    Fold,
    Optimize(AfterPass<'w>),
}

/// A function that is being worked on.
pub(super) struct Job<'m> {
    pub id: GlobalId,
    pub function: &'m Function,
    pub body: Body,
    /// Whether it is waiting to be folded.
    pub is_due: bool,
    /// Whether it has been verified, and so folded.
    pub checked: Option<Result<()>>,
    /// What a call of it can do.
    pub effects: Effects,
}

/// Each thread's buffers.
#[derive(Default)]
struct Folder {
    verifier: Verifier,
    passes: Passes,
    buffers: Buffers,
}

pub(super) struct Folders {
    /// See [`most_threads`].
    threads: usize,
    own: Folder,
    others: Vec<Folder>,
}

impl Folders {
    pub fn new(threads: usize) -> Self {
        Self { threads, own: Folder::default(), others: Vec::new() }
    }

    /// Folds the jobs that are due.
    pub fn fold_all(&mut self, module: &Module, jobs: &mut [Job], effort: Effort) {
        let sizes = jobs.iter().filter(|job| job.is_due).map(|job| job.body.code.len());
        // One thread is busy with the largest anyway.
        let mut helpers = (sizes.clone().sum::<usize>() - sizes.max().unwrap_or(0)) / THREAD_SIZE;
        if helpers > 0 {
            self.threads = most_threads(self.threads);
            helpers = helpers.min(self.threads.min(jobs.len()) - 1);
            self.others.resize_with(helpers.max(self.others.len()), Folder::default);
        }
        let queue = Mutex::new(jobs.iter_mut().filter(|job| job.is_due));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = &|folder: &mut Folder| std::iter::from_fn(next).for_each(|job| folder.run(module, job, effort));
        std::thread::scope(|scope| {
            for folder in &mut self.others[..helpers] {
                // If no thread starts, this one does the work.
                _ = std::thread::Builder::new().spawn_scoped(scope, move || work(folder));
            }
            work(&mut self.own);
        });
    }
}

impl Folder {
    fn run(&mut self, module: &Module, job: &mut Job, effort: Effort) {
        if job.checked.get_or_insert_with(|| self.verifier.verify(module, &job.body)).is_err() {
            return;
        }
        let (id, is_left_alone) = (job.id, job.function.attrs.opt_none);
        let (f, passes) =
            (&mut Editor::new(module, job.function, &mut job.body, &AnyTarget, &mut self.buffers), &mut self.passes);
        if let (Effort::Optimize(after_pass), false) = (effort, is_left_alone) {
            Optimizer { passes, f, after_pass: &mut |pass, body| after_pass(pass, module, id, body) }.simplify();
            job.effects = effects::of_function(&mut passes.objects, f);
            return;
        }
        f.dominators.compute(f.body);
        loops::arrange(f);
        for round in 0..if is_left_alone { 0 } else { FOLDING_ROUNDS } {
            passes.promote.run(f);
            combine::run(f);
            f.commit();
            if round == 0 {
                passes.propagate.run(f);
            }
            passes.dead_code.run(f);
            f.commit();
            if !simplify_flow::run(f) {
                break;
            }
        }
    }
}

/// Folding asks nothing of the target, which is not made until the module has its final form.
pub struct AnyTarget;

impl TargetInfo for AnyTarget {
    fn flat_space(&self) -> u32 {
        0
    }

    fn stack_space(&self) -> u32 {
        0
    }

    fn global_space(&self) -> u32 {
        0
    }

    fn kernel_pointer_space(&self) -> Option<u32> {
        None
    }

    fn parameter_space(&self) -> Option<u32> {
        None
    }

    fn is_constant_space(&self, _space: u32) -> bool {
        false
    }

    fn has_atomics(&self, _space: u32) -> bool {
        false
    }

    fn widest_access(&self, _space: u32) -> u32 {
        1
    }
}
