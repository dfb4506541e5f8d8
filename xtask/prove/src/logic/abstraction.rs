//! Puts unknowns in the place of products, quotients and float operations, whose circuits a solver is slow to compare.
//! What holds for any such unknowns holds for the real operations, given the few facts here.

use super::smt::is_float;
use super::term::{Data, Kind, Term, all, truth, variable};

/// A truth that implies the goal. `None` if it has nothing to replace.
pub fn abstracted(goal: Term) -> Option<Term> {
    let (list, places) = Term::walk(&[goal]);
    let (mut terms, mut unknowns, mut facts) = (Vec::new(), Vec::<(Data, Term)>::new(), truth(true));
    for data in list {
        let data = Data { operands: data.operands.iter().map(|operand| terms[places[operand]]).collect(), ..data };
        if !is_float(&data.kind) && !matches!(data.kind, Kind::Mul | Kind::UDiv | Kind::URem) {
            terms.push(Term::new(data.kind, data.width, &data.operands));
            continue;
        }
        let unknown = variable(&format!("unknown {}", unknowns.len()), data.width);
        let alike = unknowns.iter().filter(|other| other.0.kind == data.kind);
        facts = facts & bounds(&data, unknown) & all(alike.map(|other| agree((&data, unknown), (&other.0, other.1))));
        unknowns.push((data, unknown));
        terms.push(unknown);
    }
    (!unknowns.is_empty()).then(|| facts.implies(terms[places[&goal]]))
}

fn bounds(data: &Data, result: Term) -> Term {
    match (&data.kind, &data.operands[..]) {
        (Kind::UDiv, &[a, b]) => b.is(0) | result.ule(a),
        (Kind::URem, &[a, b]) => b.is(0) | a.ult(b).select(result.equals(a), result.ult(b)),
        _ => truth(true),
    }
}

/// Equal operands give equal results. The low bits of a product depend only on those of its factors, and leading
/// zeros do not change a division.
fn agree((a, first): (&Data, Term), (b, second): (&Data, Term)) -> Term {
    let equal = |x: Term, y: Term| {
        let width = if a.kind == Kind::Mul { x.width().min(y.width()) } else { x.width().max(y.width()) };
        x.resize(width).equals(y.resize(width))
    };
    let same = |order: &[Term]| all(a.operands.iter().zip(order).map(|(&x, &y)| equal(x, y)));
    let premise = match (&a.kind, &b.operands[..]) {
        (Kind::Mul | Kind::FAdd(_) | Kind::FMul(_), &[x, y]) => same(&[x, y]) | same(&[y, x]),
        (Kind::UDiv | Kind::URem, &[x, y]) => same(&[x, y]) & !y.is(0),
        (Kind::Convert(..), &[x]) if x.width() != a.operands[0].width() => truth(false),
        (_, operands) => same(operands),
    };
    premise.implies(equal(first, second))
}
