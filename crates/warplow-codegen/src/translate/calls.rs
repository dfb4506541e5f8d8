//! Calls, and the intrinsics of the target.

use super::FunctionTranslator;
use crate::{Argument, Builder, Call, Node, Nodes, Part, Vt};
use warplow_ir::{self as ir, CallSite, GlobalKind, Inst, TargetIntrinsicId, Type, Value};
use warplow_patterns::Param;

impl FunctionTranslator<'_, '_> {
    pub(super) fn call(&mut self, result: Type, operands: &[Value], site: &CallSite) -> Nodes {
        let (args, callee) = (&operands[..operands.len() - 1], operands[operands.len() - 1]);
        let args: Vec<Argument> = args.iter().map(|&arg| self.argument(arg)).collect();
        let module = self.b.module;
        let mut direct = if let ir::Op::Global(id) = self.body.values[callee].op { Some(id) } else { None };
        // An alias of a function is called as that function, unless a linker may replace it.
        if let Some(alias) = direct.map(|id| &module.globals[id]).filter(|global| !global.is_interposable())
            && let GlobalKind::Alias(target) = alias.kind
            && let ir::Op::Global(id) = module.constants[target].op
        {
            direct = Some(id);
        }
        if let Some(global) = direct.map(|id| &module.globals[id])
            && let Some(note) = global.as_function().and_then(|function| function.attrs.string("dontcall-error"))
        {
            let (name, note) = (global.display_name(), note.escape_debug());
            self.b.fail(format!("`{name}` is called, but is marked `dontcall-error`: {note}"));
        }
        let has_signature =
            |id: &_| module.globals[*id].as_function().is_some_and(|function| function.signature == site.signature);
        let call = Call { site, direct: direct.filter(has_signature), callee: self.node(callee), args: &args, result };
        if self.b.error.is_some() { Nodes::new() } else { self.abi.call(self.b, &call) }
    }

    pub(super) fn target_intrinsic(
        &mut self,
        id: TargetIntrinsicId,
        own: Value,
        inst: &Inst,
        operands: &[Value],
    ) -> Nodes {
        let result = inst.ty;
        let args: Vec<Argument> = operands.iter().map(|&arg| self.argument(arg)).collect();
        let name = &self.b.module.target_intrinsics[id].name;
        let (lowered, fault) = match self.b.target.intrinsic(id) {
            Some(declared) => {
                let nodes = self.b.declared_intrinsic(declared.op, &args, result);
                if let (Some(&[node]), Some(bound)) = (nodes.as_deref(), declared.bound) {
                    self.b.assume_less(node, bound);
                }
                if let Some(&first) = nodes.as_deref().and_then(<[_]>::first) {
                    let (producer, flags) = (self.b.dag.producer(first), self.apart_from_copies(own));
                    self.b.dag.nodes[producer].flags |= flags;
                }
                (nodes, "is called with the wrong types")
            }
            None => {
                let nodes = self.abi.intrinsic(self.b, name, &args, result);
                (nodes.or_else(|| self.named_intrinsic(name, inst, operands)), "is not supported")
            }
        };
        lowered.unwrap_or_else(|| self.refuse(result, format!("the intrinsic `{name}` {fault}")))
    }
}

impl Builder<'_> {
    /// An intrinsic of the pattern table. Its operands are the parts of its arguments, and its immediate is the address
    /// space of its first pointer. `None` if the call does not fit its declaration.
    pub fn declared_intrinsic(&mut self, op: u16, args: &[Argument], result: Type) -> Option<Nodes> {
        let (params, results) = self.table.signature(op);
        let (mut params, mut operands) = (params.iter(), Nodes::new());
        for (place, arg) in args.iter().enumerate() {
            if arg.ty == Type::int(128) {
                params.next().filter(|&&param| param == Param::Value(Vt::I128))?;
                operands.push(self.join_words(&arg.parts));
                continue;
            }
            for (&part, &node) in self.parts(arg.ty).iter().zip(&arg.parts) {
                operands.push(match *params.next()? {
                    Param::Value(vt) if fits(part, vt) => self.convert_register(node, vt),
                    Param::Pointer if arg.ty.address_space().is_some() => node,
                    Param::Immediate if self.dag.as_constant(node).is_some() => node,
                    Param::PointerIn(domain) => {
                        self.require_in(domain, arg.ty.address_space()?.into(), op, place, "point to address space ")?;
                        node
                    }
                    Param::ImmediateIn(vt, domain) if part.vt.is_int() && fits(part, vt) => {
                        let value = self.dag.as_constant(node)? & vt.mask();
                        self.require_in(domain, value, op, place, "be ")?;
                        self.constant(Vt::I64, value)
                    }
                    _ => return None,
                });
            }
        }
        let parts = self.parts(result);
        let types = parts.iter().zip(results).map(|(&part, &declared)| match declared {
            Param::Value(vt) => fits(part, vt).then_some(vt),
            Param::PointerIn(domain) => {
                let space = result.address_space()?;
                self.table.cases_of(domain).any(|case| case.contains(space.into())).then_some(part.vt)
            }
            _ => result.address_space().map(|_| part.vt),
        });
        let types = types.collect::<Option<Vec<Vt>>>().filter(|_| params.len() == 0 && parts.len() == results.len())?;
        let space = args.iter().find_map(|arg| arg.ty.address_space()).unwrap_or(0);
        let node = self.target_node(op, &types, &operands, space.into());
        Some(parts.iter().enumerate().map(|(index, part)| self.convert_register(node.result(index), part.vt)).collect())
    }

    /// Fails unless the domain has the value, which is that of the argument at `place`.
    fn require_in(&mut self, domain: u8, value: u64, op: u16, place: usize, verb: &str) -> Option<()> {
        if self.table.cases_of(domain).any(|case| case.contains(value)) {
            return Some(());
        }
        let name = self.table.text(self.table.target_ops[usize::from(op)].name);
        let allowed = self.table.cases_of(domain).map(|case| case.to_string()).collect::<Vec<_>>().join(" or ");
        self.fail(format!("argument {} of `llvm.{name}` must {verb}{allowed}, not {value}", place + 1));
        None
    }

    /// The same low bits in a register of another type.
    pub fn convert_register(&mut self, node: Node, vt: Vt) -> Node {
        let from = self.vt(node);
        if from == vt {
            return node;
        }
        let int = build!(self, Bitcast: {from.as_int()} node);
        self.with_bits(vt, int)
    }
}

fn fits(part: Part, vt: Vt) -> bool {
    part.bits == vt.bits() && (part.vt == vt || part.vt.is_int())
}
