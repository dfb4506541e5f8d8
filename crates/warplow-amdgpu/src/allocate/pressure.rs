//! How many registers of a bank are live at each point, in a segment tree.

use super::coalesce::Groups;
use crate::code::Bank;
use std::ops::Range;

pub struct Pressure {
    /// By node: the most at any of its points, less what its ancestors have added to all of them.
    peaks: Vec<i32>,
    added: Vec<i32>,
    leaves: u32,
}

impl Pressure {
    /// By point.
    pub fn profile(groups: &Groups, bank: Bank, instrs: usize) -> Vec<i32> {
        let mut live = vec![0; 2 * instrs + 3];
        groups.of_bank(bank).flat_map(|(_, group)| groups.ranges(group)).for_each(|range| {
            live[range.start as usize] += 1;
            live[range.end as usize] -= 1;
        });
        (1..live.len()).for_each(|point| live[point] += live[point - 1]);
        live
    }

    pub fn new(profile: &[i32]) -> Self {
        let leaves = profile.len().next_power_of_two();
        let mut peaks = vec![0; 2 * leaves];
        peaks[leaves..][..profile.len()].copy_from_slice(profile);
        (1..leaves).rev().for_each(|node| peaks[node] = peaks[2 * node].max(peaks[2 * node + 1]));
        Self { peaks, added: vec![0; 2 * leaves], leaves: leaves as u32 }
    }

    pub fn add(&mut self, points: Range<u32>, registers: i32) {
        self.add_below(1, 0..self.leaves, &points, registers);
    }

    /// The first of the points at which more than `limit` registers are live, and how many more.
    pub fn first_over(&self, points: Range<u32>, limit: i32) -> Option<(u32, i32)> {
        self.search(1, 0..self.leaves, &points, limit)
    }

    fn add_below(&mut self, node: usize, own: Range<u32>, points: &Range<u32>, registers: i32) {
        if points.start <= own.start && own.end <= points.end {
            self.peaks[node] += registers;
            self.added[node] += registers;
        } else if points.start < own.end && own.start < points.end {
            let middle = own.start.midpoint(own.end);
            self.add_below(2 * node, own.start..middle, points, registers);
            self.add_below(2 * node + 1, middle..own.end, points, registers);
            self.peaks[node] = self.added[node] + self.peaks[2 * node].max(self.peaks[2 * node + 1]);
        }
    }

    fn search(&self, node: usize, own: Range<u32>, points: &Range<u32>, limit: i32) -> Option<(u32, i32)> {
        if self.peaks[node] <= limit || points.end <= own.start || own.end <= points.start {
            return None;
        }
        if own.len() == 1 {
            return Some((own.start, self.peaks[node] - limit));
        }
        let (middle, limit) = (own.start.midpoint(own.end), limit - self.added[node]);
        self.search(2 * node, own.start..middle, points, limit)
            .or_else(|| self.search(2 * node + 1, middle..own.end, points, limit))
    }
}
