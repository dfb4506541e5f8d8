//! Divergence: which values differ between lanes, and how a wave gets all of its lanes through the graph.
//!
//! A wave visits the blocks in one fixed order (see `order`). Lanes that cannot follow it to its next block wait in a
//! mask of the block that they want, and rejoin when the wave gets there. An edge is *direct*, a plain jump, if the
//! wave passes no waiting lanes by taking it. So uniform code has no masks, and nothing has to be structurised.
//!
//! Where lanes wait depends on which branches diverge, and that on which values do, and so on round. One sweep in
//! order settles both; it is repeated while a latch brings news to its header.

mod order;
mod uniformity;
mod waiting;

pub use uniformity::Level;
pub use waiting::Waiting;

use cranelift_entity::{EntityRef, SecondaryMap};
use order::Stop;
use waiting::Wait;
use warplow_codegen::{Dag, Edge, Label, Node, Op};

/// After this many sweeps, every loop's parameters are taken to diverge, which ends the search sooner.
const PATIENT_SWEEPS: u32 = 6;
/// How far back the search for a surely occupied place goes.
const REGION_LIMIT: u32 = 256;

/// A block or a latch, in the wave's order. The place after the last one stands for the end of the program.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// `None` for a latch.
    pub label: Option<Label>,
    /// The innermost loop.
    within: Option<u32>,
    /// Where lanes may wait when the wave arrives. If that includes this place, it has a mask.
    pub waiting: Waiting,
    /// The wave may arrive with lanes active.
    pub has_direct_arrival: bool,
    /// No lane may be active, even after those that waited have joined.
    pub may_be_empty: bool,
    /// The branch that first sends lanes here sends all of its lanes here in the end, so the mask can be its `exec`.
    pub reunites: bool,
    /// The furthest place that a lane goes to from here, and the earliest from which the wave comes.
    furthest: u32,
    earliest: u32,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: u32,
    pub latch: u32,
    parent: Option<u32>,
    /// Where lanes may wait at the start of any round.
    pub waiting: Waiting,
    /// Those of them that only the latch brings.
    brought: Waiting,
    /// The place outside it that all lanes enter from, if there is one.
    pub only_entry: Option<u32>,
    /// Lanes may leave it in different rounds.
    diverges: bool,
}

#[derive(Debug, Default)]
pub struct Flow {
    pub places: Vec<Place>,
    loops: Vec<Loop>,
    /// One more than each block's place; zero for one that is never reached.
    place_of: SecondaryMap<Label, u32>,
    levels: Vec<Level>,
    /// The first node, in the wave's order, before which memory may have been written: its place and itself.
    first_write: (u32, u32),
    is_kernel: bool,
    /// The place after the first latch of a loop that diverges.
    first_escape: u32,
}

impl Flow {
    pub fn compute(&mut self, dag: &Dag, is_kernel: bool) {
        (self.is_kernel, self.first_escape) = (is_kernel, u32::MAX);
        self.lay_out(dag);
        self.find_entries(dag);
        self.first_write = self.find_first_write(dag);
        self.levels.clear();
        self.levels.resize(dag.nodes.len(), Level::Scalar);
        let mut sweeps = 0;
        while self.sweep(dag, sweeps >= PATIENT_SWEEPS) {
            sweeps += 1;
        }
    }

    fn lay_out(&mut self, dag: &Dag) {
        self.places.clear();
        self.loops.clear();
        self.place_of.clear();
        let mut within = None;
        for stop in order::order(dag, !self.is_kernel) {
            let here = self.places.len() as u32;
            match (stop, within) {
                (Stop::Block(label), _) => {
                    self.place_of[label] = here + 1;
                    self.places.push(Place { label: Some(label), within, ..Place::default() });
                }
                (Stop::Latch, Some(index)) => {
                    self.places.push(Place { within, ..Place::default() });
                    let closed = &mut self.loops[index as usize];
                    (closed.latch, within) = (here, closed.parent);
                }
                _ => {
                    self.loops.push(Loop {
                        header: here,
                        latch: here,
                        parent: within,
                        waiting: Waiting::Nowhere,
                        brought: Waiting::Nowhere,
                        only_entry: None,
                        diverges: false,
                    });
                    within = Some(self.loops.len() as u32 - 1);
                }
            }
        }
    }

    /// A loop has an only entry if the one edge to its header from before it is the one edge into it at all.
    fn find_entries(&mut self, dag: &Dag) {
        if self.loops.is_empty() {
            return;
        }
        let mut is_reducible = true;
        let mut counts = vec![0; self.loops.len()];
        for edge in &dag.edges {
            let (Some(from), Some(to)) = (self.place(edge.from), self.place(edge.to)) else { continue };
            let Some(index) = self.places[to as usize].within.map(|index| index as usize) else { continue };
            let Loop { header, parent, .. } = self.loops[index];
            if from < header {
                is_reducible &= to == header && parent.is_none_or(|parent| self.loops[parent as usize].header <= from);
                counts[index] += 1;
                // Lanes that leave another loop at different times would find only its last round's values.
                let is_beside = self.places[from as usize].within == parent;
                self.loops[index].only_entry = (counts[index] == 1 && is_beside).then_some(from);
            }
        }
        if !is_reducible {
            self.loops.iter_mut().for_each(|each| each.only_entry = None);
        }
    }

    /// The place that stands for the end of the program. Lanes that wait for it need no mask.
    pub fn end(&self) -> u32 {
        self.places.len() as u32
    }

    pub fn place(&self, label: Label) -> Option<u32> {
        self.place_of[label].checked_sub(1)
    }

    /// The loops around a place, innermost first.
    fn loops_around(&self, place: u32) -> impl Iterator<Item = &Loop> {
        let at = |index: u32| &self.loops[index as usize];
        std::iter::successors(self.places[place as usize].within.map(at), move |inner| inner.parent.map(at))
    }

    pub fn innermost_loop(&self, place: u32) -> Option<&Loop> {
        self.loops_around(place).next()
    }

    pub fn depth(&self, place: u32) -> usize {
        self.loops_around(place).take(8).count()
    }

    /// Where the lanes that take an edge go: for an edge back to a header, to the latch.
    pub fn target(&self, edge: &Edge) -> u32 {
        let (from, to) = (self.place_of[edge.from], self.place_of[edge.to] - 1);
        if to < from { self.innermost_loop(to).map_or(to, |closed| closed.latch) } else { to }
    }

    pub fn has_mask(&self, place: u32) -> bool {
        self.places.get(place as usize).is_some_and(|data| data.waiting.contains(place))
    }

    /// Where lanes may wait once those of this place have joined.
    pub fn waiting_past(&self, place: u32) -> Waiting {
        self.places[place as usize].waiting.without(place)
    }

    /// Where lanes may wait while the code of a place runs.
    pub fn waiting_within(&self, place: u32) -> Waiting {
        match self.innermost_loop(place) {
            Some(headed) if headed.header == place => headed.waiting.clone(),
            _ => self.waiting_past(place),
        }
    }

    /// The first place that anything may [escape](Self::escapes) to.
    pub fn first_escape(&self) -> u32 {
        self.first_escape
    }

    /// Whether lanes may reach `user` having last run `block` in different rounds of a loop.
    #[inline]
    pub fn escapes(&self, block: Label, user: u32) -> bool {
        let is_left = |place| self.loops_around(place).take_while(|left| left.latch < user).any(|left| left.diverges);
        user >= self.first_escape && self.place(block).is_some_and(|place| place != user && is_left(place))
    }

    /// The wave goes from one place to a later one.
    fn arrive(&mut self, from: u32, to: u32, waiting: &Waiting) {
        if let Some(place) = self.places.get_mut(to as usize) {
            place.earliest = place.earliest.min(from);
            place.waiting = place.waiting.union(waiting);
        }
    }

    /// Where a wave with no lanes goes: to the nearest that wait. If they are at a loop's second entry it goes by the
    /// header, since in a deep nest a jump from each level would clear the masks of all the others.
    pub fn next_stop(&self, from: u32, waiting: &Waiting) -> u32 {
        let Some(Wait { place, .. }) = waiting.nearest().filter(|nearest| nearest.place != self.end()) else {
            return self.end();
        };
        if !self.loops_around(place).take(2).any(|around| from < around.header && around.header < place) {
            return place;
        }
        let after = |place: u32| self.loops.get(self.loops.partition_point(|each| each.header <= place));
        let mut later = std::iter::successors(after(from), |passed| after(passed.latch));
        later.find(|entered| entered.latch >= place).map_or(place, |entered| entered.header)
    }

    fn skip(&mut self, from: u32, waiting: &Waiting) {
        let stop = self.next_stop(from, waiting);
        self.arrive(from, stop, waiting);
        if let Some(header) = self.places.get_mut(stop as usize).filter(|_| !waiting.contains(stop)) {
            (header.has_direct_arrival, header.may_be_empty) = (true, true);
        }
    }

    /// All active lanes go to `target`.
    fn follow(&mut self, from: u32, target: u32, mut waiting: Waiting, may_be_empty: bool) {
        self.places[from as usize].furthest = self.places[from as usize].furthest.max(target);
        if !waiting.is_direct(target) {
            self.defer(from, target, &mut waiting);
            return self.skip(from, &waiting);
        }
        self.arrive(from, target, &waiting);
        if let Some(place) = self.places.get_mut(target as usize) {
            place.has_direct_arrival = true;
            place.may_be_empty |= may_be_empty;
        }
    }

    fn defer(&mut self, from: u32, target: u32, waiting: &mut Waiting) {
        waiting.add(target, from);
        self.places[from as usize].furthest = self.places[from as usize].furthest.max(target);
        let mut within = self.places[from as usize].within.filter(|_| target != self.end());
        while let Some(left) = within.map(|index| &mut self.loops[index as usize]).filter(|left| left.latch < target) {
            (left.diverges, self.first_escape, within) = (true, self.first_escape.min(left.latch + 1), left.parent);
        }
    }

    /// Whether every lane that ran the first place to send lanes here must come here too, and no other way leads here.
    fn gathers_all(&self, here: u32) -> Option<u32> {
        let origin = self.places[here as usize].waiting.nearest().filter(|nearest| nearest.place == here)?.origin;
        // At a loop's second entry, lanes from outside come in the first round only.
        let enters_loop =
            self.loops_around(here).take_while(|around| around.header > origin).any(|around| around.header != here);
        let closed = !enters_loop
            && here - origin <= REGION_LIMIT
            && self.waiting_past(origin).is_direct(here + 1)
            && self.places[origin as usize..here as usize].iter().all(|place| place.furthest <= here)
            && self.places[origin as usize + 1..=here as usize].iter().all(|place| place.earliest >= origin);
        closed.then_some(origin)
    }

    /// Says whether a header has learnt something.
    fn sweep(&mut self, dag: &Dag, impatient: bool) -> bool {
        for place in &mut self.places {
            *place = Place { label: place.label, within: place.within, earliest: u32::MAX, ..Place::default() };
        }
        let mut changed = false;
        for here in 0..self.end() {
            let mut waiting = self.waiting_past(here);
            let (has_mask, origin) = (self.has_mask(here), self.gathers_all(here));
            let splits = |origin: u32| {
                self.innermost_loop(origin).is_none_or(|around| around.latch >= here)
                    && self.splits_toward(dag, origin, here)
            };
            let reunites = origin.is_some_and(splits);
            let place = &mut self.places[here as usize];
            place.may_be_empty = (place.may_be_empty || has_mask) && origin.is_none() && !waiting.is_empty();
            place.reunites = reunites;
            let (label, within) = (place.label, place.within);
            if place.may_be_empty {
                self.skip(here, &waiting);
            }
            if let Some(around) = within.map(|index| &mut self.loops[index as usize]) {
                if around.header == here {
                    around.waiting = waiting.union(&around.brought);
                    waiting = around.waiting.clone();
                } else if around.latch == here {
                    let header = around.header;
                    for news in waiting.difference(&around.waiting).iter() {
                        around.brought.add(news.place, news.origin.min(header));
                        changed = true;
                    }
                    changed |= self.level_params(dag, header, impatient);
                }
            }
            if let Some(label) = label {
                self.level_params(dag, here, false);
                self.level_nodes(dag, label, here);
                self.leave(dag, label, here, waiting);
            }
        }
        changed
    }

    /// Whether a block ends in a branch on which lanes part.
    pub fn diverges(&self, dag: &Dag, label: Label) -> bool {
        let last = dag.block_nodes(label).next_back().filter(|&last| dag[last].op == Op::Branch);
        last.is_some_and(|last| self.level(last) == Level::Divergent)
    }

    /// Whether `from` ends in a divergent branch whose further target is `to`.
    fn splits_toward(&self, dag: &Dag, from: u32, to: u32) -> bool {
        let label = self.places[from as usize].label.filter(|&label| self.diverges(dag, label));
        label.is_some_and(|label| dag.edges_from(label).iter().map(|edge| self.target(edge)).max() == Some(to))
    }

    fn leave(&mut self, dag: &Dag, label: Label, here: u32, mut waiting: Waiting) {
        match dag.edges_from(label) {
            [] => self.follow(here, self.end(), waiting, false),
            [first, second] if self.diverges(dag, label) => {
                let (first, second) = (self.target(first), self.target(second));
                self.defer(here, first.max(second), &mut waiting);
                self.follow(here, first.min(second), waiting, true);
            }
            edges => edges.iter().for_each(|edge| self.follow(here, self.target(edge), waiting.clone(), false)),
        }
    }

    #[inline]
    pub fn level(&self, node: Node) -> Level {
        self.levels[node.index()]
    }
}
