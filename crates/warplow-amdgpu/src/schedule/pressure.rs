//! Looks for an order of a region that keeps fewer values live.
//!
//! Front ends tend to write all loads first and all stores last. So a bundle that needs no more registers waiting than
//! done, such as a load or a conversion, is put off until its result is wanted, and one that frees registers runs as
//! soon as it can. The others are tried in their own order, and by their depth in the graph, which finishes with the
//! factors of one stage of a matrix product before it fetches the next.

use super::graph::{Graph, Pressure, Region, SCALAR, Tally, VECTOR};
use super::upward::Upward;

#[derive(Clone, Copy)]
pub struct Goal {
    /// So many registers cost no occupancy, and past so many vector ones the allocator spills.
    pub harmless: Pressure,
    pub usable: i32,
}

struct Verdict {
    peak: Pressure,
    excess: i32,
    /// The squares of the registers beyond the usable ones, summed over the order.
    overflow: i64,
}

impl Goal {
    fn excess(&self, peak: Pressure) -> i32 {
        2 * (peak[VECTOR] - self.harmless[VECTOR]).max(0) + (peak[SCALAR] - self.harmless[SCALAR]).max(0)
    }

    fn judge(&self, region: &Region, profile: &[Pressure]) -> Verdict {
        let (peak, overflow) = profile.iter().fold((region.entry, 0), |(peak, overflow), &live| {
            (peak.max(live), overflow + i64::from((live[VECTOR] - self.usable).max(0)).pow(2))
        });
        Verdict { peak, excess: self.excess(peak), overflow }
    }
}

#[derive(Clone, Copy, Default)]
struct Need {
    /// The registers that would have to wait for it, with those of the lazy bundles that only it reads.
    holds: u32,
    is_lazy: bool,
    depth: u32,
    /// How many of its earlier bundles are yet to be placed, and how many have been looked at.
    awaited: u32,
    visited: u32,
    is_placed: bool,
}

#[derive(Default)]
pub struct Reducer {
    tally: Tally,
    upward: Upward,
    first: usize,
    states: Vec<Need>,
    roots: Vec<u32>,
    order: Vec<u32>,
    wanted: Vec<u32>,
    eager: Vec<u32>,
}

impl Reducer {
    /// Improves `order` if its peak is not harmless, and gives the peak.
    pub fn reduce(&mut self, graph: &Graph, region: &Region, goal: Goal, order: &mut [u32]) -> Pressure {
        let mut best = goal.judge(region, self.tally.profile(graph, region, order));
        for method in 0..4 {
            if best.excess <= goal.excess(region.entry) && best.overflow == 0 {
                break;
            }
            match method {
                0 => self.classify(graph, region),
                1 => self.roots.sort_by_key(|&bundle| self.states[bundle as usize - self.first].depth),
                _ => self.upward.order(graph, region, method == 3, &mut self.order),
            }
            if method < 2 {
                self.place_all(graph, region);
            }
            let verdict = goal.judge(region, self.tally.profile(graph, region, &self.order));
            if (verdict.overflow, verdict.excess) < (best.overflow, best.excess) {
                best = verdict;
                order.copy_from_slice(&self.order);
            }
        }
        best.peak
    }

    fn state(&mut self, bundle: u32) -> &mut Need {
        &mut self.states[bundle as usize - self.first]
    }

    fn classify(&mut self, graph: &Graph, region: &Region) {
        self.first = region.bundles().start;
        self.states.clear();
        self.roots.clear();
        for bundle in region.bundles() {
            let state_of = |bundle: u32| self.states.get((bundle as usize).wrapping_sub(self.first));
            let sources = graph.values_read(bundle as u32).map(|value| &graph.values[value]);
            let held =
                sources.filter(|value| usize::from(value.bank) == VECTOR && !value.outlives).map(
                    |value| match state_of(value.writer).filter(|writer| writer.is_lazy && value.readers == 1) {
                        Some(writer) => {
                            writer.holds.div_ceil(graph.bundles[value.writer as usize].writes[VECTOR].max(1) as u32)
                        }
                        None => u32::from(!value.is_address),
                    },
                );
            let (holds, writes) = (held.sum::<u32>(), graph.bundles[bundle].writes);
            let is_lazy = !graph.later(bundle as u32).is_empty()
                && holds as i32 <= writes[VECTOR].max(writes[SCALAR])
                && writes[VECTOR] + writes[SCALAR] > 0;
            let below = graph
                .earlier(bundle as u32)
                .iter()
                .filter_map(|link| state_of(link.bundle))
                .map(|earlier| earlier.depth);
            let depth = below.max().unwrap_or(0) + u32::from(!is_lazy);
            self.states.push(Need { holds, is_lazy, depth, ..Need::default() });
            if !is_lazy {
                self.roots.push(bundle as u32);
            }
        }
    }

    /// Places each root after whatever it waits for.
    fn place_all(&mut self, graph: &Graph, region: &Region) {
        for (state, bundle) in self.states.iter_mut().zip(&graph.bundles[region.bundles()]) {
            (state.awaited, state.visited, state.is_placed) = (bundle.earlier.len, 0, false);
        }
        self.order.clear();
        self.tally.start(graph, region);
        self.wanted.extend(self.roots.iter().rev());
        while let Some(&bundle) = self.wanted.last() {
            let state = self.state(bundle);
            state.visited += 1;
            match graph.earlier(bundle).get(state.visited as usize - 1).filter(|_| state.awaited != 0) {
                Some(link) => self.wanted.push(link.bundle),
                None => {
                    self.wanted.pop();
                    self.place(graph, bundle);
                }
            }
        }
    }

    /// Places a bundle, and then those that it lets run and that take no more registers than they free.
    fn place(&mut self, graph: &Graph, first: u32) {
        self.eager.push(first);
        while let Some(bundle) = self.eager.pop() {
            let is_free = |growth: Pressure| growth[VECTOR] <= 0 && (growth[SCALAR] <= 0 || growth[VECTOR] < 0);
            if (bundle != first && !is_free(self.tally.growth(graph, bundle)))
                || std::mem::replace(&mut self.state(bundle).is_placed, true)
            {
                continue;
            }
            self.tally.place(graph, bundle);
            self.order.push(bundle);
            for link in graph.later(bundle).iter().rev() {
                self.state(link.bundle).awaited -= 1;
                if self.state(link.bundle).awaited == 0 {
                    self.eager.push(link.bundle);
                }
            }
        }
    }
}
