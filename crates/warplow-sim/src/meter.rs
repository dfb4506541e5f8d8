//! Counts the work of a launch, stops one that runs away, and keeps the caller informed.

use std::ops::ControlFlow;

use crate::Launch;

/// Steps between two progress reports.
const REPORT_INTERVAL: u64 = 1 << 18;

/// How to run a launch.
pub struct Options<'a> {
    /// The most instructions, counted once per warp or wave, that one block may execute.
    pub step_limit: u64,
    /// Called every few hundred thousand steps. `Break` ends the launch with a fault.
    pub progress: Option<&'a mut dyn FnMut(Progress) -> ControlFlow<()>>,
    /// Receives what the kernel prints, as it prints it.
    pub print: Option<&'a mut dyn FnMut(&str)>,
}

impl Options<'_> {
    pub const DEFAULT_STEP_LIMIT: u64 = 100_000_000;
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { step_limit: Self::DEFAULT_STEP_LIMIT, progress: None, print: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub blocks_done: u64,
    pub blocks: u64,
    pub instructions: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Instructions executed, counted once per warp or wave.
    pub instructions: u64,
    /// Instructions executed, counted once per active thread.
    pub thread_instructions: u64,
    /// Estimated cycles, where the simulator has a latency model.
    pub cycles: Option<u64>,
}

pub(crate) struct Meter<'a> {
    pub stats: Stats,
    options: Options<'a>,
    blocks: u64,
    blocks_done: u64,
    /// The instruction count beyond which the running block has passed the step limit.
    deadline: u64,
    /// The instruction count at which to leave the fast path.
    next_check: u64,
}

impl<'a> Meter<'a> {
    pub fn new(options: Options<'a>, launch: &Launch) -> Self {
        let deadline = options.step_limit;
        let next_check = deadline.min(REPORT_INTERVAL);
        Self { stats: Stats::default(), options, blocks: launch.block_count(), blocks_done: 0, deadline, next_check }
    }

    /// Counts one instruction run by `threads` threads. The error is the cause of a fault.
    #[inline]
    pub fn step(&mut self, threads: u32) -> Result<(), String> {
        self.stats.instructions += 1;
        self.stats.thread_instructions += u64::from(threads);
        if self.stats.instructions > self.next_check { self.check() } else { Ok(()) }
    }

    #[cold]
    fn check(&mut self) -> Result<(), String> {
        let instructions = self.stats.instructions;
        if instructions > self.deadline {
            return Err(format!("the block passed the step limit of {} instructions", self.options.step_limit));
        }
        if let Some(report) = &mut self.options.progress
            && report(Progress { blocks_done: self.blocks_done, blocks: self.blocks, instructions }).is_break()
        {
            return Err("the launch was interrupted".into());
        }
        self.next_check = self.deadline.min(instructions + REPORT_INTERVAL);
        Ok(())
    }

    pub fn finish_block(&mut self) {
        self.blocks_done += 1;
        self.deadline = self.stats.instructions.saturating_add(self.options.step_limit);
    }

    pub fn print(&mut self, text: &str) {
        if let Some(print) = &mut self.options.print {
            print(text);
        }
    }
}
