//! Makes one packed operation of two alike on floats, where the target has such.
//!
//! Pairs are grown backward from neighbouring lanes of a vector that is built, such as one that `vectorize` stores, and
//! through phis. What is grown from one vector is taken whole, if it saves more than it costs to gather its operands.
//! A packed operation stands where the later of its two stood, so every use of either must come after that.

use crate::edit::editor::Editor;
use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use warplow_ir::{BinaryOp, Flags, Intrinsic, Op, Type, Value};

type Pair = [Value; 2];

pub(crate) fn run(f: &mut Editor) {
    let is_seed = |&value: &Value| {
        f[value].op == Op::Aggregate && f[value].ty.is_vector() && f.target.packs_pairs_of(f[value].ty.scalar())
    };
    let seeds: Vec<_> = f.body.code.iter().copied().filter(is_seed).collect();
    if seeds.is_empty() {
        return;
    }
    let mut uses: Vec<_> = f
        .body
        .code
        .iter()
        .flat_map(|&user| f.body.values.operands(user).iter().map(move |&used| (used, user)))
        .collect();
    uses.sort_unstable();
    let mut plan = Plan {
        uses,
        pair_of: FxHashMap::default(),
        tried: vec![false; f.value_count()],
        gathered: FxHashSet::default(),
    };
    let mut packed = Vec::new();
    // Vectors that share operands pay for them together.
    for seeds in seeds.chunk_by(|&a, &b| f.block_of(a) == f.block_of(b)) {
        let roots = seeds.iter().flat_map(|&seed| f.body.values.operands(seed).as_chunks().0).copied().collect();
        packed.extend(plan.grow(f, roots));
    }
    emit(f, &packed);
}

struct Plan {
    /// Each value with one of its users, sorted.
    uses: Vec<(Value, Value)>,
    pair_of: FxHashMap<Value, Pair>,
    tried: Vec<bool>,
    gathered: FxHashSet<Pair>,
}

impl Plan {
    /// Gives the pairs that are worth packing.
    fn grow(&mut self, f: &Editor, roots: Vec<Pair>) -> Vec<Pair> {
        let (mut work, mut pairs, mut gain) = (roots, Vec::new(), 0);
        work.retain(|&pair| are_alike(f, pair));
        while let Some(pair) = work.pop() {
            if self.pair_of.get(&pair[0]) == Some(&pair) {
                continue;
            }
            if are_alike(f, pair) && pair.iter().all(|value| !self.tried[value.index()]) {
                for value in pair {
                    self.tried[value.index()] = true;
                    self.pair_of.insert(value, pair);
                }
                gain += saving(f, pair[0]);
                pairs.push(pair);
                work.extend(operand_pairs(f, pair));
            } else if self.gathered.insert(pair) {
                gain -= cost_to_gather(f, pair);
            }
        }
        if gain <= 0 || !pairs.iter().flatten().all(|&value| self.precedes_uses(f, value)) {
            pairs.drain(..).flatten().for_each(|value| _ = self.pair_of.remove(&value));
        }
        pairs
    }

    fn precedes_uses(&self, f: &Editor, value: Value) -> bool {
        let place = |value| f.before(self.pair_of.get(&value).map_or(value, |&pair| later(f, pair))).index;
        let own = self.uses[self.uses.partition_point(|entry| entry.0 < value)..].iter();
        own.take_while(|entry| entry.0 == value)
            .all(|&(_, user)| matches!(f[user].op, Op::Phi(_)) || place(user) > place(value))
    }
}

fn later(f: &Editor, [a, b]: Pair) -> Value {
    if f.before(a) < f.before(b) { b } else { a }
}

fn are_alike(f: &Editor, [a, b]: Pair) -> bool {
    use {BinaryOp::*, Intrinsic::*};
    let is_same_kind = match f[a].op {
        Op::Phi(_) => matches!(f[b].op, Op::Phi(_)) && f.operand_count(a) == 2,
        op @ (Op::Binary(FAdd | FSub | FMul) | Op::FNeg | Op::Intrinsic(Fma | FMulAdd)) => f[b].op == op,
        op @ Op::Intrinsic(MinNum | MaxNum) => f[b].op == op && f[a].ty != Type::FLOAT,
        _ => false,
    };
    let are_neighbours = || f.is_instruction(a) && f.is_instruction(b) && f.block_of(a) == f.block_of(b);
    a != b && is_same_kind && f[a].flags == f[b].flags && are_neighbours()
}

/// In the order of the later one's operands, if they are phis.
fn operand_pairs(f: &Editor, pair @ [a, b]: Pair) -> SmallVec<[Pair; 3]> {
    if let Op::Phi(_) = f[a].op {
        return f.body.incoming(later(f, pair)).map(|(from, _)| pair.map(|phi| f.entry_from(phi, from))).collect();
    }
    let mut pairs: SmallVec<[Pair; 3]> =
        (0..f.operand_count(a)).map(|index| [f.operand(a, index), f.operand(b, index)]).collect();
    if let [first, second, ..] = &mut pairs[..]
        && f[a].op != Op::Binary(BinaryOp::FSub)
    {
        let cost = |pair| if are_alike(f, pair) { 0 } else { cost_to_gather(f, pair) };
        if cost([first[0], second[1]]) + cost([second[0], first[1]]) < cost(*first) + cost(*second) {
            std::mem::swap(&mut first[1], &mut second[1]);
        }
    }
    pairs
}

/// A product that may be fused into a sum is no instruction of its own.
fn saving(f: &Editor, value: Value) -> i32 {
    match f[value].op {
        Op::Phi(_) | Op::FNeg => 0,
        Op::Binary(BinaryOp::FMul) if f[value].flags.contains(Flags::CONTRACT) => 0,
        _ => 1,
    }
}

fn cost_to_gather(f: &Editor, pair @ [a, b]: Pair) -> i32 {
    let lane = |value: Value| {
        (f[value].op == Op::ExtractElement).then(|| Some((f.operand(value, 0), f.constant_operand(value, 1)?)))?
    };
    match pair.map(lane) {
        [Some((vector, low)), Some(high)] if low % 2 == 0 && high == (vector, low + 1) => 0,
        _ if f.is_constant(a) && f.is_constant(b) => 0,
        // A load can go straight to its half of a pair of registers.
        _ if f[a].ty == Type::FLOAT && a != b => {
            pair.iter().filter(|&&value| !matches!(f[value].op, Op::Load(_))).count() as i32
        }
        _ => 1,
    }
}

/// Each of the two becomes a lane of the result. Those that only other pairs use are then dead.
fn emit(f: &mut Editor, pairs: &[Pair]) {
    let place = |&pair: &Pair| (later(f, pair), f.after(later(f, pair)), operand_pairs(f, pair));
    let (places, mut vectors): (Vec<_>, _) = (pairs.iter().map(place).collect(), FxHashMap::default());
    let mut lanes = Vec::new();
    for (&pair, &(last, after, _)) in pairs.iter().zip(&places) {
        f.locate_at(last);
        let vector = f.copy_as(last, f[last].ty.with_lanes(2));
        vectors.insert(pair, vector);
        lanes.extend((0..2).map(|lane| (pair[lane as usize], f.extract_lane(after, vector, lane))));
    }
    for (pair, (last, _, operands)) in pairs.iter().zip(places) {
        f.locate_at(last);
        for (index, operand) in operands.into_iter().enumerate() {
            let point = f.body.incoming(last).nth(index).map_or(f.before(last), |(from, _)| f.end_of(from));
            let ty = f[vectors[pair]].ty;
            let gathered = vectors
                .get(&operand)
                .copied()
                .unwrap_or_else(|| f.insert(point, Op::Aggregate, ty, &operand, Flags::empty()));
            f.set_operand(vectors[pair], index, gathered);
        }
    }
    lanes.into_iter().for_each(|(scalar, lane)| f.replace(scalar, lane));
}
