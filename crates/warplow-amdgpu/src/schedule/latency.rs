//! A list scheduler that departs from a given order only to hide latency, and only where there are registers for it.
//!
//! The first bundle of the given order that is not placed, the *front*, may always come next. Another may jump the
//! queue if it keeps the matrix unit busy, starts a load, or fills a cycle in which the front would stall. What it
//! brings to life is then added to the pressure at every bundle that it has passed, and none may go over its limit.

use super::cost::{Cost, Unit};
use super::graph::{Graph, Link, NONE, Pressure, Region, SCALAR, Tally, VECTOR};
use crate::processor::Timing;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How many places a load from memory, one from LDS and anything else may jump. A load needs about as many as
/// instructions issue while it is on its way.
const FAR_REACH: u32 = 512;
const NEAR_REACH: u32 = 48;
const PLAIN_REACH: u32 = 128;
/// How many matrix instructions ahead their operands are prepared: enough for a load from LDS.
const LOOKAHEAD: usize = 6;

/// The queues of bundles that could issue now, in the order in which they are asked.
const MATRIX: usize = 0;
/// Loads, and what computes their addresses.
const LOADING: usize = 1;
/// These can only run while the matrix unit rests, so they come before the others then.
const PACKED: usize = 2;
/// What the next matrix instructions wait for.
const FEEDING: usize = 3;
const PLAIN: usize = 4;

/// How many registers may be live.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: Pressure,
    /// Where the given order needs more vector registers than that, it may have so many beyond what it needs.
    pub beyond: i32,
}

/// Bundles are known by their place in the given order.
#[derive(Clone, Copy)]
struct Readiness {
    bundle: u32,
    unit: Unit,
    is_load: bool,
    /// How many bundles it still waits for, and how many of those bring it no value.
    awaited: u32,
    blockers: u32,
    /// The cycle at which its operands are there.
    ready: u32,
    /// It is a load, or on the way to one, that nothing but its operands holds back.
    is_urgent: bool,
    /// That load is from memory, and so goes before those from LDS.
    is_far: bool,
    /// The first of the matrix instructions in sight that needs it, counted from 1.
    feeds: u32,
    is_placed: bool,
}

/// The cycles at which the units are next free, and at which the last loads return.
#[derive(Default)]
struct Clock {
    now: u32,
    vector: u32,
    matrix: u32,
    /// Of LDS and of vector memory, which each serve in order.
    pipes: [u32; 2],
}

/// Places by a key, the least first. The two are kept in one word, which compares without a branch.
#[derive(Default)]
struct Queue(BinaryHeap<Reverse<u64>>);

impl Queue {
    fn push(&mut self, key: u32, place: u32) {
        self.0.push(Reverse(u64::from(key) << 32 | u64::from(place)));
    }

    fn peek(&self) -> Option<(u32, u32)> {
        self.0.peek().map(|&Reverse(both)| ((both >> 32) as u32, both as u32))
    }

    fn pop(&mut self) {
        self.0.pop();
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

#[derive(Default)]
pub struct List {
    tally: Tally,
    /// By bundle of the region.
    places: Vec<u32>,
    first_bundle: usize,
    states: Vec<Readiness>,
    /// How many more registers may be live after each place, if nothing more jumps.
    room: Vec<Pressure>,
    queues: [Queue; 5],
    /// Those that may have any, a bit each.
    filled: u32,
    /// Bundles whose operands are on their way, by the cycle at which they arrive.
    pending: Queue,
    /// For each queue: a bundle that had no room, and the place that the front must pass before it is tried again.
    refused: [(u32, u32); 5],
    /// The places of the loads.
    loads: Vec<u32>,
    /// The places of the matrix instructions, how many are placed, and for how many the operands have been sought.
    products: Vec<u32>,
    placed_products: usize,
    fed_products: usize,
    front: u32,
    clock: Clock,
    stack: Vec<u32>,
}

/// What the list scheduler works on.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub graph: &'a Graph,
    pub timing: &'a Timing,
    /// By bundle of the region, unless it is empty: one more that must come before it, and after it.
    pub chains: [&'a [u32]; 2],
}

impl List {
    /// With no limit, the registers are real ones.
    pub fn reorder(&mut self, task: Task, region: &Region, limit: Option<Limit>, order: &mut [u32]) {
        self.start(task, region, limit, order);
        let mut seen = [0; 2];
        for slot in order {
            for (seen, reach) in seen.iter_mut().zip([FAR_REACH, NEAR_REACH]) {
                while let Some(&load) = self.loads.get(*seen).filter(|&&load| load < self.front + reach) {
                    self.urge(task, load);
                    *seen += 1;
                }
            }
            while self.fed_products < self.products.len().min(self.placed_products + LOOKAHEAD) {
                self.fed_products += 1;
                self.feed(task, self.products[self.fed_products - 1]);
            }
            let place = self.choose(task);
            *slot = self.states[place as usize].bundle;
            self.place(task, place);
        }
    }

    fn start(&mut self, task: Task, region: &Region, limit: Option<Limit>, order: &[u32]) {
        let graph = task.graph;
        self.first_bundle = region.bundles().start;
        self.places.resize(order.len(), 0);
        self.room.clear();
        if let Some(Limit { most, beyond }) = limit {
            let room =
                |live: &Pressure| Pressure::new(most[SCALAR] - live[SCALAR], (most[VECTOR] - live[VECTOR]).max(beyond));
            self.room.extend(self.tally.profile(graph, region, order).iter().map(room));
            self.tally.start(graph, region);
        }
        self.loads.clear();
        self.states.clear();
        self.pending.clear();
        self.products.clear();
        self.queues.iter_mut().for_each(Queue::clear);
        (self.front, self.placed_products, self.fed_products, self.clock, self.refused) = Default::default();
        for (place, &bundle) in (0..).zip(order) {
            let (earlier, own) = (graph.earlier(bundle), bundle as usize - self.first_bundle);
            let chained = u32::from(task.chains[0].get(own).is_some_and(|&other| other != NONE));
            let blockers = earlier.iter().filter(|link| !link.carries).count() as u32 + chained;
            self.places[own] = place;
            let Cost { unit, is_load, .. } = graph.bundles[bundle as usize].cost;
            let awaited = earlier.len() as u32 + chained;
            self.states.push(Readiness {
                bundle,
                unit,
                is_load,
                awaited,
                blockers,
                ready: 0,
                is_urgent: false,
                is_far: false,
                feeds: 0,
                is_placed: false,
            });
            if awaited == 0 {
                self.enqueue(place);
            }
            if is_load {
                self.loads.push(place);
            }
            if unit == Unit::Matrix && task.timing.has_matrix_unit {
                self.products.push(place);
            }
        }
    }

    fn push_earlier(&mut self, task: Task, place: u32) {
        let earlier = task.graph.earlier(self.states[place as usize].bundle);
        self.stack.extend(earlier.iter().map(|link| self.places[link.bundle as usize - self.first_bundle]));
    }

    /// If this load is within reach and could start, makes it and what computes its address urgent.
    fn urge(&mut self, task: Task, load: u32) {
        let Readiness { unit, blockers, is_urgent, .. } = self.states[load as usize];
        if blockers != 0 || is_urgent || load >= self.front + if unit == Unit::Lds { NEAR_REACH } else { FAR_REACH } {
            return;
        }
        self.stack.push(load);
        let is_far = unit == Unit::Memory;
        while let Some(place) = self.stack.pop() {
            let state = &mut self.states[place as usize];
            if state.is_placed || state.blockers != 0 || std::mem::replace(&mut state.is_urgent, true) {
                continue;
            }
            state.is_far = is_far;
            if state.awaited == 0 {
                self.enqueue(place);
            }
            self.push_earlier(task, place);
        }
    }

    /// Brings forward all that a matrix instruction waits for, so that the rest is left to run under the products.
    fn feed(&mut self, task: Task, product: u32) {
        self.stack.push(product);
        while let Some(place) = self.stack.pop() {
            let state = &mut self.states[place as usize];
            if state.is_placed || state.feeds != 0 {
                continue;
            }
            (state.feeds, state.is_urgent) = (self.fed_products as u32, state.is_urgent || state.is_load);
            if state.awaited == 0 {
                self.enqueue(place);
            }
            self.push_earlier(task, place);
        }
    }

    fn enqueue(&mut self, place: u32) {
        let state = &self.states[place as usize];
        let (queue, rank) = match state.unit {
            _ if state.ready > self.clock.now => return self.pending.push(state.ready, place),
            Unit::Matrix => (MATRIX, 0),
            _ if state.is_urgent => (LOADING, u32::from(!state.is_far)),
            Unit::Packed if !self.products.is_empty() => {
                (PACKED, if state.feeds == 0 { u32::MAX } else { state.feeds })
            }
            _ if state.feeds != 0 => (FEEDING, state.feeds),
            _ => (PLAIN, 0),
        };
        self.queues[queue].push(rank, place);
        self.filled |= 1 << queue;
    }

    fn choose(&mut self, task: Task) -> u32 {
        loop {
            while let Some((_, place)) = self.pending.peek().filter(|next| next.0 <= self.clock.now) {
                self.pending.pop();
                self.enqueue(place);
            }
            let is_idle = self.clock.matrix <= self.clock.now;
            if let Some(place) = self.first_candidate(task, is_idle) {
                return place;
            }
            let next_arrival = self.pending.peek().map_or(u32::MAX, |next| next.0);
            let next_event = next_arrival.min(if is_idle { u32::MAX } else { self.clock.matrix });
            if next_event > self.start_of(self.front) {
                return self.front;
            }
            self.clock.now = next_event;
        }
    }

    #[inline(always)]
    fn first_candidate(&mut self, task: Task, is_idle: bool) -> Option<u32> {
        let mut asked = if is_idle { self.filled } else { self.filled & !(1 << MATRIX | 1 << PACKED) };
        while asked != 0 {
            if let Some(place) = self.candidate(task, asked.trailing_zeros() as usize) {
                return Some(place);
            }
            asked &= asked - 1;
        }
        None
    }

    /// The first bundle of a queue, if it may jump to the front.
    fn candidate(&mut self, task: Task, queue: usize) -> Option<u32> {
        let place = loop {
            match self.queues[queue].peek() {
                Some((_, place)) if self.states[place as usize].is_placed => self.queues[queue].pop(),
                Some((_, place)) => break place,
                None => {
                    self.filled &= !(1 << queue);
                    return None;
                }
            }
        };
        if place == self.front {
            return Some(place);
        }
        let was_refused = self.refused[queue].0 == place && self.front < self.refused[queue].1;
        let reach = if queue == LOADING || self.states[place as usize].feeds != 0 { FAR_REACH } else { PLAIN_REACH };
        if was_refused || place > self.front + reach {
            return None;
        }
        if self.room.is_empty() {
            return Some(place);
        }
        let growth = self.tally.growth(task.graph, self.states[place as usize].bundle);
        let needed = [SCALAR, VECTOR].map(|bank| if growth[bank] > 0 { growth[bank] } else { i32::MIN });
        let passed = self.room.get(self.front as usize..place as usize).filter(|_| needed != [i32::MIN; 2]);
        let is_full = |room: &Pressure| (room[SCALAR] < needed[SCALAR]) | (room[VECTOR] < needed[VECTOR]);
        // Few places are full, so a sweep with no branch comes first.
        let passed = passed.filter(|passed| passed.iter().fold(false, |any, room| any | is_full(room)));
        match passed.and_then(|passed| passed.iter().rposition(is_full)) {
            Some(full) => self.refused[queue] = (place, self.front + full as u32 + 1),
            None => return Some(place),
        }
        None
    }

    fn start_of(&self, place: u32) -> u32 {
        let state = &self.states[place as usize];
        let unit_free = match state.unit {
            Unit::Matrix | Unit::Packed => self.clock.matrix,
            Unit::Vector => self.clock.vector,
            _ => 0,
        };
        self.clock.now.max(state.ready).max(unit_free)
    }

    fn place(&mut self, task: Task, place: u32) {
        let (graph, index, start) = (task.graph, self.states[place as usize].bundle, self.start_of(place));
        let cost = &graph.bundles[index as usize].cost;
        if let Some(passed) = self.room.get_mut(self.front as usize..=place as usize) {
            let growth = self.tally.place(graph, index);
            if let [passed @ .., _] = passed
                && !passed.is_empty()
                && growth != Pressure::default()
            {
                passed.iter_mut().for_each(|room| *room = *room - growth);
            }
        }
        self.states[place as usize].is_placed = true;
        while self.states.get(self.front as usize).is_some_and(|state| state.is_placed) {
            self.front += 1;
        }
        let done = self.clock.issue(task.timing, cost, start);
        self.placed_products += usize::from(cost.unit == Unit::Matrix);
        for &link in graph.later(index) {
            self.release(task, link, cost.unit, done);
        }
        if let Some(&bundle) = task.chains[1].get(index as usize - self.first_bundle).filter(|&&next| next != NONE) {
            self.release(task, Link { bundle, ..Link::default() }, cost.unit, done);
        }
    }

    /// Tells a bundle that one that it waits for has gone to `unit`, and has its results at the cycle `done`.
    #[inline(always)]
    fn release(&mut self, task: Task, link: Link, unit: Unit, done: u32) {
        let place = self.places[link.bundle as usize - self.first_bundle];
        let state = &mut self.states[place as usize];
        let ready = match (state.unit, unit) {
            _ if !link.waits => 0,
            // An accumulator goes straight into the next product.
            (Unit::Matrix, Unit::Matrix) => self.clock.matrix,
            (Unit::Matrix, Unit::Vector | Unit::Packed) => done + u32::from(task.timing.before_matrix),
            _ => done,
        };
        state.awaited -= 1;
        state.blockers -= u32::from(!link.carries);
        state.ready = state.ready.max(ready);
        let is_unblocked_load = !link.carries && state.blockers == 0 && state.is_load;
        if state.awaited == 0 {
            self.enqueue(place);
        }
        if is_unblocked_load {
            self.urge(task, place);
        }
    }
}

impl Clock {
    /// Gives the cycle at which the results are there.
    fn issue(&mut self, timing: &Timing, cost: &Cost, start: u32) -> u32 {
        self.now = start + u32::from(cost.delay.issue);
        let served = match cost.unit {
            Unit::Matrix => {
                self.matrix = start + u32::from(cost.busy);
                self.vector = if timing.has_matrix_unit { self.vector } else { self.matrix };
                start
            }
            Unit::Lds | Unit::Memory => {
                let pipe = &mut self.pipes[usize::from(cost.unit == Unit::Memory)];
                *pipe = start.max(*pipe) + u32::from(cost.busy);
                *pipe
            }
            _ => start,
        };
        served + u32::from(cost.delay.result)
    }
}
