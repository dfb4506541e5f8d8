//! Arithmetic on floats that is written lane by lane, in a loop, as the optimiser would pack it.

use std::fmt::Write;

use warplow_sim::float::{F16, F32};

use super::Generator;
use crate::fuzz::types::{I32, Type};

impl Generator {
    pub(super) fn lane_by_lane(&mut self) {
        let (scalar, lanes) = (Type::Float(self.random.pick(&[F16, F32])), self.random.pick(&[2, 2, 3, 4]));
        let (ty, name) = (Type::Vector(lanes, scalar.clone().into()), self.fresh(&format!("{}lanes", self.prefix)));
        // Row `r` of lane `l` is `%r.l`. The first two are the arguments, and the third is carried around the loop.
        let rows = self.random.between(4, 8);
        let mut text = format!("define internal {ty} {name}({ty} %a, {ty} %b, i32 %n) {{\nentry:\n");
        let (mut phis, mut results) = (String::new(), String::new());
        for lane in 0..lanes {
            for (row, argument) in ["%a", "%b"].into_iter().enumerate() {
                _ = writeln!(text, "  %r{row}.{lane} = extractelement {ty} {argument}, i32 {lane}");
            }
            _ = writeln!(phis, "  %r2.{lane} = phi {scalar} [ %r0.{lane}, %entry ], [ %r{}.{lane}, %loop ]", rows - 1);
            let so_far = lane.checked_sub(1).map_or("poison".into(), |earlier| format!("%v{earlier}"));
            _ = writeln!(
                results,
                "  %v{lane} = insertelement {ty} {so_far}, {scalar} %r{}.{lane}, i32 {lane}",
                rows - 1
            );
        }
        _ = writeln!(
            text,
            "  %last = and i32 %n, 3\n  br label %loop\nloop:\n{phis}  %i = phi i32 [ 0, %entry ], [ %next, %loop ]"
        );
        let recipes: Vec<_> = (3..rows)
            .map(|row| (self.random.pick(&["fadd", "fsub", "fmul"]), [row - 1, self.random.below(row)]))
            .collect();
        // The lanes advance in any order, and now and then one takes an operand from another.
        let mut done = vec![3; lanes];
        while done.iter().any(|&count| count < rows) {
            let lane = self.random.below(lanes);
            let Some(&(operation, operands)) = recipes.get(done[lane] - 3) else { continue };
            let [a, b] = operands.map(|row| {
                let other = if self.random.percent(10) { self.random.below(lanes) } else { lane };
                format!("%r{}.{other}", row.min(done[other] - 1))
            });
            _ = writeln!(text, "  %r{}.{lane} = {operation} {scalar} {a}, {b}", done[lane]);
            done[lane] += 1;
        }
        text += "  %next = add i32 %i, 1\n  %more = icmp ult i32 %i, %last\n  br i1 %more, label %loop, label %exit\n";
        _ = writeln!(text, "exit:\n{results}  ret {ty} %v{}\n}}", lanes - 1);
        self.globals.insert(name.clone(), text);
        let ((a, b), rounds) = (self.operand_pair(&ty), self.operand(&I32));
        let result = self.emit(&ty, format!("call {ty} {name}({a}, {b}, {rounds})"));
        self.define(result);
    }
}
