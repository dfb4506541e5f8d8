//! Terms in SMT-LIB's theory of bit vectors.

use super::term::{Data, Format, Kind, Term};
use std::fmt::Write;

/// The question whether a truth can be false. Its text depends only on the shape of the term.
pub struct Query {
    pub text: String,
    /// The name and width of each variable, and its name in the text.
    pub variables: Vec<(String, u32, String)>,
}

impl Query {
    /// `spell` gives a term from the names of its operands, and `denial` is falsehood.
    pub fn new(
        goal: Term,
        (setup, check): (&str, &str),
        declare: impl Fn(&str, u32) -> String,
        mut spell: impl FnMut(&Data, &[String]) -> Option<String>,
        denial: &str,
    ) -> Option<Self> {
        let (list, places) = Term::walk(&[goal]);
        let (mut text, mut body, mut variables, mut names) = (setup.to_owned(), String::new(), Vec::new(), Vec::new());
        let mut depth = 0;
        for (index, data) in list.iter().enumerate() {
            let operands: Vec<String> = data.operands.iter().map(|it| String::clone(&names[places[it]])).collect();
            let mut name = format!("t{index}");
            match &data.kind {
                Kind::Variable(own) => {
                    text += &declare(&name, data.width);
                    variables.push((own.clone(), data.width, name.clone()));
                }
                Kind::Constant(_) => name = spell(data, &[])?,
                _ => {
                    _ = writeln!(body, "(let (({name} {}))", spell(data, &operands)?);
                    depth += 1;
                }
            }
            names.push(name);
        }
        _ = writeln!(text, "(assert {body}(= {} {denial}){})\n{check}", names[places[&goal]], ")".repeat(depth));
        Some(Self { text, variables })
    }

    pub fn of_bits(goal: Term) -> Option<Self> {
        let has_floats = Term::walk(&[goal]).0.iter().any(|data| is_float(&data.kind));
        let declare = |name: &str, width| format!("(declare-const {name} (_ BitVec {width}))\n");
        // What else z3 would try first costs more than it saves.
        let plain = ("(set-logic QF_BV)\n", "(check-sat-using (then simplify bit-blast sat))");
        Self::new(
            goal,
            if has_floats { ("", "(check-sat)") } else { plain },
            declare,
            |data, operands| Some(spell(data, operands)),
            "#b0",
        )
    }
}

pub fn is_float(kind: &Kind) -> bool {
    matches!(kind, Kind::FAdd(_) | Kind::FMul(_) | Kind::FDiv(_) | Kind::Convert(..))
}

fn spell(data: &Data, operands: &[String]) -> String {
    let (all, width) = (operands.join(" "), data.width);
    let to = |Format(exponent, fraction)| format!("(_ to_fp {exponent} {})", fraction + 1);
    let bits =
        |float: String| format!("(let ((r {float})) (ite (fp.isNaN r) (bvnot (_ bv0 {width})) (fp.to_ieee_bv r)))");
    let float = |name, format| bits(format!("({name} RNE ({0} {1}) ({0} {2}))", to(format), operands[0], operands[1]));
    let name = match data.kind {
        Kind::Constant(value) => return format!("(_ bv{value} {width})"),
        Kind::Variable(_) => unreachable!("variables are declared"),
        Kind::Eq => return format!("(ite (= {all}) #b1 #b0)"),
        Kind::Ult => return format!("(ite (bvult {all}) #b1 #b0)"),
        Kind::Slt => return format!("(ite (bvslt {all}) #b1 #b0)"),
        Kind::Ite => return format!("(ite (= {} #b1) {} {})", operands[0], operands[1], operands[2]),
        Kind::Extract(from) => return format!("((_ extract {} {from}) {all})", from + width - 1),
        Kind::SignExtend => return format!("((_ sign_extend {}) {all})", width - data.operands[0].width()),
        Kind::FAdd(format) => return float("fp.add", format),
        Kind::FMul(format) => return float("fp.mul", format),
        Kind::FDiv(format) => return float("fp.div", format),
        Kind::Convert(Some(from), format) => return bits(format!("({} RNE ({} {all}))", to(format), to(from))),
        Kind::Convert(None, format) => return bits(format!("({} RNE {all})", to(format))),
        Kind::Not => "bvnot",
        Kind::And => "bvand",
        Kind::Or => "bvor",
        Kind::Xor => "bvxor",
        Kind::Add => "bvadd",
        Kind::Sub => "bvsub",
        Kind::Mul => "bvmul",
        Kind::UDiv => "bvudiv",
        Kind::URem => "bvurem",
        Kind::Shl => "bvshl",
        Kind::LShr => "bvlshr",
        Kind::AShr => "bvashr",
        Kind::Concat => "concat",
    };
    format!("({name} {all})")
}
