//! Cuts gaps until no more words are in registers than the bank has.
//!
//! As in Braun and Hack's "Register Spilling and Live-Range Splitting for SSA-Form Programs", where too many words are
//! live, those go whose next use is furthest. Here distance is counted in points that are crowded too, and is divided by
//! what the moves would cost, so a word that a loop does not use goes long before one that it does.

use super::homes::QUAD;
use super::sites::Sites;
use super::words::Words;
use crate::allocate::assign::Request;
use crate::allocate::coalesce::Groups;
use crate::allocate::pressure::Pressure;
use crate::code::Code;
use std::cmp::Reverse;
use std::ops::Range;

/// How many points with registers to spare count for one without.
const CROWDED: u64 = 16;

/// A part of a gap in which its word is live.
struct Idle {
    points: Range<u32>,
    web: u32,
}

pub fn relieve(code: &Code, sites: &Sites, groups: &Groups, request: &Request, words: &mut Words) {
    let usable = || (0..request.limit).filter(|&register| !request.is_reserved(register));
    let limit = usable().count() as i32;
    let mut profile = Pressure::profile(groups, request.bank, code.instrs.len());
    let lost = usable().filter(|&register| !request.clobbers.spares(request.bank, register)).count() as i32;
    request.calls.iter().for_each(|&call| profile[call as usize] += lost);

    let mut distances = vec![0; profile.len() + 1];
    for (point, &live) in profile.iter().enumerate() {
        let weight = if live > limit { CROWDED * sites.frequency(point as u32 / 2).sqrt() as u64 } else { 1 };
        distances[point + 1] = distances[point] + weight;
    }
    let distance = |points: Range<u32>| distances[points.end as usize] - distances[points.start as usize];
    let (mut idle, mut lengths) = (Vec::new(), vec![0; words.gaps.len()]);
    for (gap, web) in (0..).zip(words.gaps.iter().map(|gap| gap.web)) {
        for points in words.gap_ranges(gap) {
            lengths[web as usize] += distance(points.clone());
            idle.push(Idle { points, web });
        }
    }
    idle.sort_by_key(|part| part.points.start);

    let (mut pressure, mut cuts) = (Pressure::new(&profile), Vec::new());
    let (mut later, mut open, mut from) = (idle.iter().peekable(), Vec::<(f32, &Idle)>::new(), 0);
    while let Some((point, mut excess)) = pressure.first_over(from..u32::MAX, limit) {
        open.extend(std::iter::from_fn(|| later.next_if(|part| part.points.start <= point)).map(|part| (0.0, part)));
        open.retain(|(_, part)| part.points.end > point && !words.gaps[part.web as usize].is_cut);
        for (merit, part) in &mut open {
            *merit = (lengths[part.web as usize] - distance(part.points.start..point)) as f32 / words.cost(part.web);
        }
        // The order changes little from one point to the next, which this sort is quick at.
        open.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.web.cmp(&b.1.web)));
        let mut last = None;
        for &(merit, part) in &open {
            // One access moves four words of a tuple.
            let word = words.word_at(part.web);
            let quad = Some((merit, word.group, word.slot as usize / QUAD));
            if excess <= 0 && quad != last {
                break;
            }
            for web in words.cut_with(part.web).collect::<Vec<_>>() {
                words.web_ranges(web).for_each(|points| pressure.add(points, -1));
                words.set_cut(web, true);
                cuts.push(web);
            }
            (excess, last) = (excess - 1, quad);
        }
        from = point + 1;
    }
    take_back(cuts, limit, &mut pressure, words);
}

/// Undoes the cuts that later ones have made needless, the dearest first.
fn take_back(mut cuts: Vec<u32>, limit: i32, pressure: &mut Pressure, words: &mut Words) {
    cuts.retain(|&web| words.word_at(web).waiting != Some(web));
    // The words that one access reloads go back together or not at all.
    let access = |web: u32| {
        let (word, sink) = (words.word_at(web), words.gaps_of(web).find_map(|gap| words.sink(gap)));
        let cost = Reverse(words.own_cost(web).to_bits());
        (cost, word.group, word.slot as usize / QUAD, sink.map(|sink| words.mentions[sink as usize].before))
    };
    let mut cuts: Vec<_> = cuts.into_iter().map(|web| (access(web), web)).collect();
    cuts.sort_unstable();
    for together in cuts.chunk_by(|a, b| a.0 == b.0) {
        let ranges = || together.iter().flat_map(|&(_, web)| words.web_ranges(web));
        if ranges().all(|points| pressure.first_over(points, limit - together.len() as i32).is_none()) {
            ranges().for_each(|points| pressure.add(points, 1));
            together.iter().for_each(|&(_, web)| words.set_cut(web, false));
        }
    }
}
