//! Makes loops of `musttail` calls, so that any chain of them runs in constant stack.
//!
//! PTX has no jump to a function, and on AMD the lanes of a wave leave such a chain at different times. So the functions
//! that can continue one become the cases of a new function, in which each such call is a branch back to the choice
//! among them. The callee of a `musttail` call has its caller's signature, which makes one such function for each
//! signature. The old functions only call it.

use super::inline::{install_with_entry, is_fixed_slot};
use crate::edit::copy_values::{Layout, copy_values};
use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use warplow_ir::{
    Block, Body, CallSite, Compound, Convention, Error, Flags, Function, Global, GlobalId, GlobalKind, IntCondition,
};
use warplow_ir::{
    Intrinsic, Linkage, Module, Op, ParamAttrs, Pos, Promises, Result, Span, Type, Unit, Value, Visibility,
};

/// Each call through a pointer compares it with every function that it may continue in.
const MOST_COMPARISONS: usize = 1 << 16;

/// Leaves no call marked `musttail`.
pub fn loop_tail_calls(unit: &mut Unit) -> Result<()> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut by_signature = FxHashMap::default();
    for (place, (id, body)) in unit.bodies.iter().enumerate().filter(|(_, (_, body))| !body.calls.is_empty()) {
        if let Some(function) = unit.module.globals[*id].as_function()
            && tail_calls(body).next().is_some()
        {
            check(&unit.module, function, body)?;
            let group = *by_signature.entry(function.signature).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push(place);
        }
    }
    for places in groups {
        let members: Vec<_> = places.iter().map(|&place| (unit.bodies[place].0, &unit.bodies[place].1)).collect();
        let ids: FxHashSet<_> = members.iter().map(|member| member.0).collect();
        let continues = |body, call| callee(&unit.module, body, call).is_none_or(|id| ids.contains(&id));
        if members.iter().any(|(_, body)| tail_calls(body).any(|call| continues(body, call))) {
            let body = Merger::run(&unit.module, &members)?;
            let merged = declare(&mut unit.module, &members.iter().map(|member| member.0).collect::<Vec<_>>())?;
            for (case, &place) in places.iter().enumerate() {
                unit.bodies[place].1 = entry_point(&unit.module, merged, case, &unit.bodies[place].1);
            }
            unit.bodies.push((merged, body));
        }
        for place in places {
            unit.bodies[place].1.values.insts.values_mut().for_each(|inst| inst.flags -= Flags::MUST_TAIL);
        }
    }
    Ok(())
}

fn tail_calls(body: &Body) -> impl Iterator<Item = Value> {
    body.code.iter().copied().filter(|&value| body.values[value].flags.contains(Flags::MUST_TAIL))
}

/// `None` for a call through a pointer.
fn callee(module: &Module, body: &Body, call: Value) -> Option<GlobalId> {
    let Op::Global(id) = body.values[*body.values.operands(call).last()?].op else { return None };
    module.globals[id].as_function().map(|_| id)
}

/// A chain that leaves the module could come back, with a frame more each time.
fn check(module: &Module, function: &Function, body: &Body) -> Result<()> {
    warplow_ir::verify(module, body)?;
    let is_foreign = |global: &Global| {
        !global.has_definition() || global.is_interposable() || global.linkage == Linkage::AvailableExternally
    };
    for pair in body.code.windows(2).filter(|pair| body.values[pair[0]].flags.contains(Flags::MUST_TAIL)) {
        let (call, next) = (pair[0], pair[1]);
        let fits = matches!(body.values[call].op, Op::Call(site) if body.calls[site].signature == function.signature);
        let returns = body.values[next].op == Op::Return && body.values.operands(next).iter().all(|&it| it == call);
        let cause = match callee(module, body, call) {
            _ if !fits || !returns => "must have its caller's signature, and be followed by a return of its result",
            _ if function.convention != Convention::Device => "cannot be made by a kernel",
            _ if function.params.iter().any(|param| param.by_value().is_some()) => "with `byval` is not supported",
            Some(id) if is_foreign(&module.globals[id]) => {
                "is not supported where another object may define its callee"
            }
            None if module.globals.values().any(|global| global.as_function().is_some() && is_foreign(global)) => {
                "through a pointer is not supported in a module that takes functions from other objects"
            }
            _ => continue,
        };
        return Err(Error::at(body.values[call].pos, format!("a `musttail` call {cause}")));
    }
    Ok(())
}

/// Adds the merged function. Its last parameter is the number of the case to start in.
fn declare(module: &mut Module, members: &[GlobalId]) -> Result<GlobalId> {
    let mut global = module.globals[members[0]].clone();
    let GlobalKind::Function(function) = &mut global.kind else { return Ok(members[0]) };
    for (member, other) in
        members.iter().filter_map(|&id| Some((&module.globals[id], module.globals[id].as_function()?)))
    {
        let (attrs, own) = (&mut function.attrs, &other.attrs);
        if (own.denormals.float, own.denormals.other) != (attrs.denormals.float, attrs.denormals.other) {
            return Err(Error::at(member.pos, "`musttail` calls between denormal modes are not supported"));
        }
        attrs.strings = attrs.strings.iter().filter(|pair| own.strings.contains(pair)).cloned().collect();
        attrs.strict_fp |= own.strict_fp;
    }
    (function.attrs.effects, function.attrs.no_return) = (Default::default(), false);
    // What is promised of an argument holds for one call, and not for a chain of them.
    function.params = vec![ParamAttrs::default(); function.params.len() + 1];
    let (result, params, _) = module.types.signature(function.signature).unwrap_or((Type::VOID, &[], false));
    let params = params.iter().copied().chain([Type::I32]).collect();
    function.signature = module.types.intern(Compound::Function { result, params, variadic: false });
    let mut name = global.name.to_vec();
    while module.globals.values().any(|taken| *taken.name == *name) {
        name.extend(b".tail");
    }
    (global.name, global.linkage, global.visibility) = (name.into(), Linkage::Internal, Visibility::Default);
    Ok(module.globals.push(global))
}

/// A body with the arguments of `like`, and nothing else.
fn with_arguments(like: &Body) -> (Body, Vec<Value>) {
    let mut body = Body::default();
    let arguments = like.values.insts.values().take_while(|inst| matches!(inst.op, Op::Arg(_)));
    let arguments = arguments.map(|&inst| body.values.insts.push(inst)).collect();
    (body, arguments)
}

fn entry_point(module: &Module, merged: GlobalId, case: usize, old: &Body) -> Body {
    let ((mut body, mut operands), global) = (with_arguments(old), &module.globals[merged]);
    let Some(function) = global.as_function() else { return body };
    let (signature, result, params) = (function.signature, function.result, function.params.clone());
    let site = body.calls.push(CallSite { signature, result, params, effects: Default::default(), no_return: false });
    operands.push(body.values.constant(Op::Bits(case as u64), Type::I32));
    operands.push(body.values.constant(Op::Global(merged), Type::ptr(global.address_space)));
    let (ty, pos) = (module.types.signature(signature).map_or(Type::VOID, |it| it.0), old.values[old.code[0]].pos);
    let call = [body.values.add(Op::Call(site), ty, &operands, Flags::empty(), pos)];
    let leave = body.values.add(Op::Return, Type::VOID, &call[..(ty != Type::VOID).into()], Flags::empty(), pos);
    body.code = vec![call[0], leave];
    body.blocks.push(Span { start: 0, len: 2 });
    body
}

/// The entry has the allocas. The header has the arguments of the call that is being made, and chooses its case.
const HEADER: usize = 1;

struct Merger<'a> {
    module: &'a Module,
    members: &'a [(GlobalId, &'a Body)],
    cases: FxHashMap<GlobalId, usize>,
    body: Body,
    layout: Layout,
    slots: Vec<Value>,
    /// The edges into the header, each with the arguments and then the case.
    edges: Vec<(Block, Vec<Value>)>,
    /// For each call through a pointer: the branch on whether it stays in the loop, the call, and its return.
    indirect: Vec<(Value, Value, Value)>,
}

impl<'a> Merger<'a> {
    fn run(module: &'a Module, members: &'a [(GlobalId, &'a Body)]) -> Result<Body> {
        let ((mut body, mut arguments), pos) = (with_arguments(members[0].1), module.globals[members[0].0].pos);
        arguments.push(body.values.add(Op::Arg(arguments.len() as u32), Type::I32, &[], Flags::empty(), pos));
        let cases = members.iter().enumerate().map(|(case, member)| (member.0, case)).collect();
        let (layout, slots, indirect) = Default::default();
        let edges = vec![(Body::ENTRY, arguments.clone())];
        let mut this = Self { module, members, cases, body, layout, slots, edges, indirect };
        this.layout.end_block();

        // Their operands are known only at the end.
        let phi = |&argument: &Value| this.emit(Op::Removed, this.body.values[argument].ty, &[], pos);
        let phis: Vec<Value> = arguments.iter().map(phi).collect();
        this.free_dynamic_allocas(pos);
        let choice = this.emit(Op::Removed, Type::VOID, &[], pos);
        this.layout.end_block();
        let starts = members.iter().map(|(_, member)| this.add_case(member, &phis[..phis.len() - 1]));
        let starts: Vec<Block> = starts.collect::<Result<_>>()?;
        this.add_calls_that_leave();

        let numbers = (1..members.len()).map(|case| this.number(case)).collect::<Vec<_>>();
        let targets = Span::append(&mut this.body.block_refs, starts);
        this.set(choice, Op::Switch(targets), [&phis[phis.len() - 1..], &numbers].concat());
        for (index, &phi) in phis.iter().enumerate() {
            let blocks = Span::append(&mut this.body.block_refs, this.edges.iter().map(|edge| edge.0));
            this.set(phi, Op::Phi(blocks), this.edges.iter().map(|edge| edge.1[index]).collect());
        }
        let start = this.jump(&[HEADER]);
        this.slots.push(this.body.values.add(start, Type::VOID, &[], Flags::empty(), pos));
        install_with_entry(&mut this.body, this.layout, this.slots);
        Ok(this.body)
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value], pos: Pos) -> Value {
        let value = self.body.values.add(op, ty, operands, Flags::empty(), pos);
        self.layout.code.push(value);
        value
    }

    fn set(&mut self, value: Value, op: Op, operands: Vec<Value>) {
        let operands = Span::append(&mut self.body.values.operands, operands);
        (self.body.values[value].op, self.body.values[value].operands) = (op, operands);
    }

    fn number(&mut self, case: usize) -> Value {
        self.body.values.constant(Op::Bits(case as u64), Type::I32)
    }

    fn jump(&mut self, targets: &[usize]) -> Op {
        Op::Branch(Span::append(&mut self.body.block_refs, targets.iter().map(|&target| Block::new(target))))
    }

    fn free_dynamic_allocas(&mut self, pos: Pos) {
        let dynamic_type = |&(_, body): &(_, &Body)| {
            let is_dynamic =
                |&at: &usize| matches!(body.values[body.code[at]].op, Op::Alloca { .. }) && !is_fixed_slot(body, at);
            (0..body.code.len()).find(is_dynamic).map(|at| body.values[body.code[at]].ty)
        };
        if let Some(ty) = self.members.iter().find_map(dynamic_type) {
            let saved = self.body.values.add(Op::Intrinsic(Intrinsic::StackSave), ty, &[], Flags::empty(), pos);
            self.slots.push(saved);
            self.emit(Op::Intrinsic(Intrinsic::StackRestore), Type::VOID, &[saved], pos);
        }
    }

    /// Gives its first block.
    fn add_case(&mut self, member: &Body, arguments: &[Value]) -> Result<Block> {
        let first = self.layout.current_block();
        let copies = copy_values(&mut self.body, member, arguments, first.index(), Promises::without_scopes);
        for span in member.blocks.values() {
            let mut indices = span.range();
            while let Some(index) = indices.next() {
                let copy = copies[member.code[index].index()];
                if is_fixed_slot(member, index) {
                    self.slots.push(copy);
                } else if let Some(case) = self.case_of(copy)? {
                    let leave = copies[member.code[indices.next().unwrap_or(index)].index()];
                    self.continue_in(case, copy, leave);
                } else {
                    self.layout.code.push(copy);
                }
            }
            self.layout.end_block();
        }
        Ok(first)
    }

    /// For a tail call that may stay in the loop, the number of its case. One that matches none is past the last.
    fn case_of(&mut self, call: Value) -> Result<Option<Value>> {
        let (inst, members) = (self.body.values[call], self.members);
        if !inst.flags.contains(Flags::MUST_TAIL) {
            return Ok(None);
        }
        self.body.values[call].flags -= Flags::MUST_TAIL;
        if let Some(id) = callee(self.module, &self.body, call) {
            return Ok(self.cases.get(&id).copied().map(|case| self.number(case)));
        }
        if (self.indirect.len() + 1) * members.len() > MOST_COMPARISONS {
            return Err(Error::at(inst.pos, "so many `musttail` calls through pointers are not supported"));
        }
        let pointer = self.body.values.operands(call)[inst.operands.len as usize - 1];
        let mut chosen = self.number(members.len());
        for (case, &(id, _)) in members.iter().enumerate() {
            let (address, number) =
                (self.body.values.constant(Op::Global(id), self.body.values[pointer].ty), self.number(case));
            let is_it = self.emit(Op::ICmp(IntCondition::Eq), Type::I1, &[pointer, address], inst.pos);
            chosen = self.emit(Op::Select, Type::I32, &[is_it, number, chosen], inst.pos);
        }
        Ok(Some(chosen))
    }

    /// Ends the block, in place of a call and the return that follows it.
    fn continue_in(&mut self, case: Value, call: Value, leave: Value) {
        let (mut operands, pos) = (self.body.values.operands(call).to_vec(), self.body.values[call].pos);
        operands.pop();
        operands.push(case);
        self.edges.push((self.layout.current_block(), operands));
        if self.body.values.as_bits(case).is_some() {
            let back = self.jump(&[HEADER]);
            self.set(leave, back, Vec::new());
            self.set(call, Op::Removed, Vec::new());
            return self.layout.code.push(leave);
        }
        let count = self.number(self.members.len());
        let stays = self.emit(Op::ICmp(IntCondition::Ult), Type::I1, &[case, count], pos);
        let branch = self.emit(Op::Removed, Type::VOID, &[stays], pos);
        self.indirect.push((branch, call, leave));
    }

    /// A pointer to any other function is called as usual, since that one ends the chain.
    fn add_calls_that_leave(&mut self) {
        for (branch, call, leave) in std::mem::take(&mut self.indirect) {
            self.body.values[branch].op = self.jump(&[HEADER, self.layout.current_block().index()]);
            self.layout.code.extend([call, leave]);
            self.layout.end_block();
        }
    }
}
