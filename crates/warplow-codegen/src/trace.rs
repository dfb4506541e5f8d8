//! What `--time-passes`, `--print-after` and `warplow explain` collect.

use crate::Dag;
use crate::record::FunctionRecord;
use std::time::{Duration, Instant};
use warplow_patterns::Table;

#[derive(Debug, Default)]
pub struct Trace {
    /// The time spent in each stage, in the order of their first runs.
    pub times: Vec<(&'static str, Duration)>,
    pub dumps: String,
    /// If it is set, each function that is compiled is added.
    pub records: Option<Vec<FunctionRecord>>,
    /// If it is set, each function's DAG is added, with the table that names the target's own nodes.
    pub graphs: Option<Vec<(Dag, &'static Table)>>,
    print_after: Vec<String>,
    /// When the last stage ended, if stages are timed.
    clock: Option<Instant>,
}

impl Trace {
    pub fn new(timed: bool, print_after: Vec<String>) -> Self {
        Self { clock: timed.then(Instant::now), print_after, ..Self::default() }
    }

    pub fn recording() -> Self {
        Self { records: Some(Vec::new()), ..Self::default() }
    }

    pub fn is_active(&self) -> bool {
        self.clock.is_some() || !self.print_after.is_empty() || self.records.is_some() || self.graphs.is_some()
    }

    /// The record of the function at hand, once its graph is built.
    #[inline]
    pub fn record(&mut self) -> Option<&mut FunctionRecord> {
        self.records.as_mut()?.last_mut()
    }

    /// Notes that a stage has just run. `dump` is called only if the stage was asked for.
    #[inline]
    pub fn after(&mut self, stage: &'static str, dump: impl FnOnce() -> String) {
        if let Some(start) = self.clock {
            match self.times.iter_mut().find(|entry| entry.0 == stage) {
                Some(entry) => entry.1 += start.elapsed(),
                None => self.times.push((stage, start.elapsed())),
            }
        }
        if self.print_after.iter().any(|wanted| wanted == stage) {
            self.dumps += &format!("; after {stage}\n{}\n", dump());
        }
        self.clock = self.clock.map(|_| Instant::now());
    }
}
