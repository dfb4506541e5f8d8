//! Orders the instructions between one change of the execution mask and the next.
//!
//! Before allocation it goes in two phases. Where many values are live, `pressure` looks for an order that needs fewer
//! registers, and if a loop still needs too many, `remake` computes its cheap invariants where they are read.
//! The function's peak then decides how many waves can share a SIMD, and so how many registers are there for
//! nothing. `latency` spends those on keeping the matrix unit busy, on starting loads early and on filling stalls.
//! If the allocator adds moves, `latency` runs again on the real registers, to hide those too.

mod cost;
mod graph;
mod hints;
mod latency;
mod memory;
mod pressure;
mod remake;
mod upward;

use crate::code::{Code, Instr, Kind, Liveness, Order, Spaces};
use crate::occupancy::Occupancy;
use crate::processor::Config;
use graph::{Graph, Pressure, Region, VECTOR};
use latency::{Limit, Task};

/// The registers that alignment and copies may waste: a few, and one in so many.
const SLACK: (i32, i32) = (4, 16);
/// Past this many live scalars, the allocator would soon spill.
const SCALAR_LIMIT: i32 = 80;
/// The registers for loads on their way, in a region that spills whatever its order. A few more reloads cost less than
/// waiting for each load in turn.
const IN_FLIGHT: i32 = 16;
/// The same, where accumulation registers are needed anyway. More would be free too, but would take more copies.
const AMONG_ACCUMULATORS: i32 = 48;

/// The buffers of one thread.
#[derive(Default)]
pub struct Scheduler {
    graph: Graph,
    pressure: pressure::Reducer,
    pipeliner: hints::Pipeliner,
    latency: latency::List,
}

fn less_slack(registers: u32) -> i32 {
    registers as i32 - SLACK.0 - registers as i32 / SLACK.1
}

impl Scheduler {
    /// Gives the liveness of the code that it leaves.
    pub fn run(&mut self, config: &Config, occupancy: &Occupancy, code: &mut Code) -> Liveness {
        let (usable, mut liveness) = (less_slack(occupancy.usable()), Liveness::of(code));
        let (mut order, mut peaks, mut peak) = self.reduce(config, occupancy, code, &liveness);
        let spills = |&(_, &peak): &(&Region, &i32)| peak + SLACK.0 > occupancy.usable() as i32;
        let start = |region: &Region| self.graph.bundles[region.bundles().start].instrs.start as usize;
        let crowded = self.graph.regions.iter().zip(&peaks).filter(spills);
        let excess: Vec<_> = crowded.map(|(region, peak)| (start(region), peak - usable + IN_FLIGHT)).collect();
        if !excess.is_empty() && remake::remake_invariants(code, &excess) {
            liveness = Liveness::of(code);
            (order, peaks, peak) = self.reduce(config, occupancy, code, &liveness);
        }
        let graph = &self.graph;
        // Waves that share a matrix unit gain less from one more of them than from keeping it fed.
        let (needed, multiplies) = ((peak + SLACK.0).max(0) as u32, graph.bundles.iter().any(|it| it.cost.multiplies));
        let free =
            less_slack(if multiplies { occupancy.cheap_registers(needed) } else { occupancy.free_registers(needed) });
        let spare = if needed > occupancy.vector_limit { AMONG_ACCUMULATORS } else { 0 };
        let most = Pressure::new(SCALAR_LIMIT, free.max(peak + spare).min(usable));

        let mut places = unmoved(code);
        for (region, peak) in graph.regions.iter().zip(peaks) {
            let order = &mut order[region.bundles()];
            self.pipeliner.run(graph, region, order);
            let chains = [&self.pipeliner.earlier[..], &self.pipeliner.later];
            let limit = Limit { most, beyond: if peak > occupancy.usable() as i32 { IN_FLIGHT } else { i32::MIN } };
            self.latency.reorder(Task { graph, timing: &config.processor.timing, chains }, region, Some(limit), order);
            note_places(graph, region, order, &mut places);
        }
        permute(&mut code.instrs, &places);
        liveness.follow(code, &places);
        liveness
    }

    /// Gives an order of the bundles that needs few vector registers, and how many: by region, and at most.
    fn reduce(
        &mut self,
        config: &Config,
        occupancy: &Occupancy,
        code: &Code,
        liveness: &Liveness,
    ) -> (Vec<u32>, Vec<i32>, i32) {
        let outside = self.graph.build(config, code, Some(liveness));
        let (graph, harmless) = (&self.graph, Pressure::new(SCALAR_LIMIT, less_slack(occupancy.free_registers(0))));
        let goal = pressure::Goal { harmless, usable: less_slack(occupancy.usable()) };
        let mut order: Vec<u32> = (0..graph.bundles.len() as u32).collect();
        let reduce = |region: &Region| self.pressure.reduce(graph, region, goal, &mut order[region.bundles()])[VECTOR];
        let peaks: Vec<i32> = graph.regions.iter().map(reduce).collect();
        let peak = peaks.iter().copied().fold(outside, i32::max);
        (order, peaks, peak)
    }

    /// A region that the program has put in an order of its own stays in it.
    pub fn run_after_allocation(&mut self, config: &Config, code: &mut Code) {
        release_moves(code);
        self.graph.build(config, code, None);
        let task = Task { graph: &self.graph, timing: &config.processor.timing, chains: [&[]; 2] };
        let mut places = unmoved(code);
        for region in task.graph.regions.iter().filter(|region| region.groups.is_empty()) {
            let mut order: Vec<u32> = region.bundles().map(|bundle| bundle as u32).collect();
            self.latency.reorder(task, region, None, &mut order);
            note_places(task.graph, region, &order, &mut places);
        }
        permute(&mut code.instrs, &places);
    }
}

/// By instruction: its place.
fn unmoved(code: &Code) -> Vec<u32> {
    (0..code.instrs.len() as u32).collect()
}

fn note_places(graph: &Graph, region: &Region, order: &[u32], places: &mut [u32]) {
    let mut next = graph.bundles[region.bundles().start].instrs.start;
    for &bundle in order {
        let span = graph.bundles[bundle as usize].instrs;
        if span.start != next {
            span.range().zip(next..).for_each(|(index, place)| places[index] = place);
        }
        next += span.len;
    }
}

/// Each cycle of the permutation turns in place, which moves an instruction once and takes no new memory for it.
fn permute(instrs: &mut [Instr], places: &[u32]) {
    let mut sources = vec![0; places.len()];
    (0..).zip(places).for_each(|(index, &place)| sources[place as usize] = index);
    for start in 0..sources.len() {
        if sources[start] as usize == start {
            continue;
        }
        let (displaced, mut hole) = (instrs[start], start);
        loop {
            let source = std::mem::replace(&mut sources[hole], hole as u32) as usize;
            if source == start {
                break;
            }
            (instrs[hole], hole) = (instrs[source], source);
        }
        instrs[hole] = displaced;
    }
}

/// Real registers tie an instruction to its copies, so only inline assembly stays joined, to its markers.
fn release_moves(code: &mut Code) {
    let mut follows_marker = false;
    for instr in &mut code.instrs {
        let is_marker = matches!(instr.kind, Kind::Marker | Kind::Asm(_));
        instr.is_joined = is_marker && std::mem::replace(&mut follows_marker, is_marker);
        follows_marker = is_marker;
        instr.order = match instr.kind {
            _ if !instr.is_spill && !matches!(instr.kind, Kind::Lane(_) | Kind::Copy) => instr.order,
            Kind::Copy => Order::Free,
            _ if instr.dst[0].is_present() => Order::Load(Spaces::SPILLS),
            _ => Order::Store(Spaces::SPILLS),
        };
    }
}
