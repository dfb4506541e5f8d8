//! Makes each member of a struct or vector that is built piece by piece easy to find.
//!
//! A chain of insertions becomes one `Aggregate`, and a phi of structs becomes a phi for each member. Triton passes every
//! tensor that way, with hundreds of members.

use crate::edit::editor::{Editor, Point};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warplow_ir::{Flags, Op, Span, Type, Value};

const MAX_MEMBERS: u64 = 1024;

pub(crate) fn run(f: &mut Editor) {
    let is_concerned = |&value: &Value| match f[value].op {
        Op::Phi(_) => f[value].ty.is_aggregate(),
        op => matches!(op, Op::InsertValue(_) | Op::InsertElement),
    };
    if !f.body.code.iter().any(is_concerned) {
        return;
    }
    let mut uses = vec![0u8; f.value_count()];
    for operand in f.body.code.iter().flat_map(|&value| f.body.values.operands(value)) {
        uses[operand.index()] = uses[operand.index()].saturating_add(1);
    }
    // Members that may be copied. Without a bound, that would be quadratic.
    let mut allowance = 4 * MAX_MEMBERS + 8 * f.body.code.len() as u64;
    let mut phis = Vec::new();
    for block in f.blocks() {
        let body = f.after_phis(block);
        for index in f.code_of(block) {
            let value = f.body.code[index];
            f.locate_at(value);
            match f[value].op {
                Op::Phi(_) if f[value].ty.is_aggregate() => split_phi(f, value, body, &mut allowance, &mut phis),
                _ => gather(f, value, &uses, &mut allowance),
            };
        }
    }
    // Last, since an entry may be another of these phis.
    for (phi, path) in phis {
        f.locate_at(phi);
        for (position, (from, whole)) in f.body.incoming(phi).enumerate().collect::<SmallVec<[_; 4]>>() {
            let member = f.insert(f.end_of(from), Op::ExtractValue(path), f[phi].ty, &[whole], Flags::empty());
            f.set_operand(phi, position, member);
        }
    }
}

fn member_count(f: &Editor, ty: Type) -> Option<u64> {
    let count = if ty.is_vector() { ty.lanes().into() } else { f.types.member_count(ty) };
    (1..=MAX_MEMBERS).contains(&count).then_some(count)
}

fn member_type(f: &Editor, ty: Type, index: u64) -> Type {
    if ty.is_vector() { ty.scalar() } else { f.types.member(ty, index).map_or(ty, |member| member.0) }
}

fn gather(f: &mut Editor, insertion: Value, uses: &[u8], allowance: &mut u64) -> Option<()> {
    let place = match f[insertion].op {
        Op::InsertElement => f.constant_operand(insertion, 2)?,
        Op::InsertValue(path) if path.len == 1 => f.body.values.indices[path.start as usize].into(),
        _ => return None,
    };
    let (ty, base, member) = (f[insertion].ty, f.operand(insertion, 0), f.operand(insertion, 1));
    let count = member_count(f, ty).filter(|&count| place < count)?;
    match f[base].op {
        Op::Aggregate if f.is_instruction(base) && uses.get(base.index()) == Some(&1) => {
            let members = f[base].operands;
            f.remove(base);
            (f.body.values[insertion].op, f.body.values[insertion].operands) = (Op::Aggregate, members);
        }
        Op::Aggregate | Op::Undef => {
            *allowance = allowance.checked_sub(count)?;
            let old = |index: u64| match f[base].op {
                Op::Undef => f.undef(member_type(f, ty, index)),
                _ => f.operand(base, index as usize),
            };
            let members: Vec<Value> = (0..count).map(old).collect();
            f.rewrite(insertion, Op::Aggregate, &members, Flags::empty());
        }
        _ => return None,
    }
    f.set_operand(insertion, place as usize, member);
    Some(())
}

/// The new phis, each with its member's path, have the whole's entries for now.
fn split_phi(
    f: &mut Editor,
    phi: Value,
    body: Point,
    allowance: &mut u64,
    phis: &mut Vec<(Value, Span)>,
) -> Option<()> {
    // Two entries for one block would have to stay one value.
    let has_plain_edges = f.dominators.cfg().predecessors(body.block).is_sorted_by(|a, b| a < b);
    let (ty, count) = (f[phi].ty, member_count(f, f[phi].ty).filter(|_| has_plain_edges)?);
    *allowance = allowance.checked_sub(count * f.operand_count(phi) as u64)?;
    let member = |index| {
        let member = f.copy_as(phi, member_type(f, ty, index));
        phis.push((member, Span::append(&mut f.body.values.indices, [index as u32])));
        member
    };
    let members: Vec<Value> = (0..count).map(member).collect();
    let whole = f.insert(body, Op::Aggregate, ty, &members, Flags::empty());
    f.replace(phi, whole);
    Some(())
}
