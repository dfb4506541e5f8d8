//! Fills in the [instruction templates](super::template) of the pattern files.

use super::function::FunctionPrinter;
use super::registers::immediate;
use super::signature::{declare, listed};
use super::template::{Directive, Statement};
use crate::abi::{Slot, Symbol};
use crate::hooks::TABLE;
use crate::{features, space};
use cranelift_entity::EntityRef;
use warplow_codegen::patterns::Param;
use warplow_codegen::{Label, MachineInst, Node, Op, Operand, Reg, Vt};
use warplow_ir::{Error, GlobalId};

impl FunctionPrinter<'_> {
    pub(super) fn instruction(&mut self, inst: &MachineInst) {
        let start = self.body.len();
        self.fill_in(inst, self.machine.operands(inst));
        self.insert_ahead(start);
    }

    /// The directives that most instructions consist of are dealt with here.
    #[inline(always)]
    fn fill_in(&mut self, inst: &MachineInst, operands: &[Operand]) {
        for index in self.templates.pieces_of(inst.opcode) {
            let (text, directive) = self.templates[index];
            put!(&mut self.body, text);
            match directive {
                Directive::Nothing => {}
                Directive::Listed => self.list_operands(inst, operands),
                Directive::Source(index) => self.operand(operands[usize::from(index)]),
                Directive::Results { .. } if inst.results == 1 => self.put_register(inst.first_result),
                Directive::LeadingFence => self.leading_fence(inst.node),
                Directive::TrailingFence => self.trailing_fence(inst.node),
                Directive::Address => self.address(operands[0], operands[1]),
                Directive::Unterminated => return self.body.push(b'\n'),
                Directive::Whole(statement) => return self.statement(statement, inst, operands),
                _ => self.directive(directive, inst, operands),
            }
        }
        put!(&mut self.body, ";\n");
    }

    pub(super) fn fail(&mut self, node: Node, message: String) {
        self.error.get_or_insert_with(|| Error::at(self.dag[node].pos, message));
    }

    #[inline(never)]
    fn directive(&mut self, directive: Directive, inst: &MachineInst, operands: &[Operand]) {
        use Directive::*;
        let node = inst.node;
        let data = &self.dag[node];
        match directive {
            Nothing | Listed | Source(_) | Address | LeadingFence | TrailingFence | Unterminated | Whole(_) => {
                unreachable!("`fill_in` deals with these")
            }
            Sources(first, end) => self
                .register_list(operands[first.into()..end.map_or(operands.len(), usize::from)].iter().copied(), false),
            Case(place) => self.case(node, place.into(), as_int(operands[usize::from(place)])),
            Optional(flag, _) if as_int(operands[usize::from(flag)]) == 0 => {}
            Optional(_, place) => {
                put!(&mut self.body, ", ");
                self.in_register(operands[usize::from(place)]);
            }
            Result(index) => self.operand(Operand::Reg(Reg::new(inst.first_result.index() + usize::from(index)))),
            Results { in_braces } => self.register_list(inst.results().map(Operand::Reg), in_braces),
            Flush if self.flushing.covers(self.dag[self.dag.operands(node)[0]].vt) => put!(&mut self.body, ".ftz"),
            Round if self.target.has_arithmetic_fences || !self.target.contraction.allows(data.flags) => {
                put!(&mut self.body, ".rn")
            }
            Flush | Round => {}
            CtaSpace if data.imm == space::SHARED.into() => put!(&mut self.body, ".shared::cta"),
            Space | CtaSpace => self.space(node, data.imm as u32),
            Width => put!(&mut self.body, self.dag[self.dag.operands(node)[0]].vt.bits()),
            Access => self.access(node),
            AccessType => {
                self.access_type(node, if data.op == Op::Load { inst.results.into() } else { operands.len() - 2 })
            }
            Values if operands.len() == 3 => self.operand(operands[2]),
            Values => self.register_list(operands[2..].iter().copied(), true),
            Name => self.symbol(node, 0),
            Bytes => put!(&mut self.body, as_int(operands[2]) + 16 * (4 + as_int(operands[3]))),
        }
    }

    fn statement(&mut self, statement: Statement, inst: &MachineInst, operands: &[Operand]) {
        let call = || self.dag[inst.node].imm as usize;
        match statement {
            Statement::Fence => self.fence(inst.node),
            Statement::Jump => self.go_to(self.dag.edges_from(self.block.0)[0].to),
            Statement::Branch => self.branch(operands[0]),
            Statement::JumpTable => self.jump_table(operands[0]),
            Statement::OpenCall => self.open_call(call()),
            Statement::Call => self.call(call(), operands.first().copied()),
            Statement::CloseCall => put!(&mut self.body, "\t}\n"),
            Statement::Asm => self.inline_asm(inst, operands),
        }
    }

    #[inline(never)]
    fn list_operands(&mut self, inst: &MachineInst, operands: &[Operand]) {
        let (first, rest) = match operands {
            _ if inst.results != 0 => (Operand::Reg(inst.first_result), operands),
            [first, rest @ ..] => (*first, rest),
            [] => return,
        };
        self.body.push(b' ');
        self.operand(first);
        for &operand in rest {
            put!(&mut self.body, ", ");
            self.operand(operand);
        }
    }

    #[inline(always)]
    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Reg(reg) => self.put_register(reg),
            Operand::Imm(bits, vt @ (Vt::I16 | Vt::I32 | Vt::I64 | Vt::F32 | Vt::F64)) => {
                immediate(&mut self.body, bits, vt)
            }
            Operand::Undef(vt @ (Vt::I16 | Vt::I32 | Vt::I64 | Vt::F32 | Vt::F64)) => immediate(&mut self.body, 0, vt),
            _ => self.in_register(operand),
        }
    }

    fn register_list(&mut self, operands: impl ExactSizeIterator<Item = Operand>, braces_if_several: bool) {
        let braces = braces_if_several && operands.len() > 1;
        for (index, operand) in operands.enumerate() {
            if index != 0 {
                put!(&mut self.body, ", ");
            } else if braces {
                self.body.push(b'{');
            }
            self.in_register(operand);
        }
        if braces {
            self.body.push(b'}');
        }
    }

    /// An intrinsic's immediate, some of whose values may need more than the intrinsic does.
    #[inline(never)]
    fn case(&mut self, node: Node, place: usize, value: i64) {
        let op = self.dag[node].target_op;
        let case = match TABLE.signature(op).0[place] {
            Param::ImmediateIn(_, domain) => TABLE.cases_of(domain).find(|case| case.contains(value as u64)),
            _ => None,
        };
        let needs = case.map_or(0, |case| case.features);
        if needs & !self.target.features != 0 {
            let name = TABLE.text(TABLE.target_ops[usize::from(op)].name);
            let what = format!("the intrinsic `llvm.{name}`, with this immediate of {value},");
            self.fail(node, self.target.config.lacks(&what, needs & !self.target.features));
        }
        self.version.0 = self.version.0.max(features::version_of(needs));
        match case.and_then(|case| case.text) {
            Some(text) => put!(&mut self.body, TABLE.text(text)),
            None => put!(&mut self.body, value),
        }
    }

    pub(super) fn space(&mut self, node: Node, space: u32) {
        match space::suffix(space).filter(|_| space != space::SHARED_CLUSTER || self.target.config.processor.sm >= 90) {
            Some(suffix) => put!(&mut self.body, suffix),
            None => self.fail(node, format!("no instruction reaches address space {space}")),
        }
    }

    fn access_type(&mut self, node: Node, count: usize) {
        if count > 1 {
            put!(&mut self.body, ".v", count);
        }
        let bits = 8 * self.dag.mem(node).bytes;
        put!(&mut self.body, if self.dag[node].vt.bits() > bits { *b".u" } else { *b".b" }, bits);
    }

    fn address(&mut self, base: Operand, offset: Operand) {
        self.body.push(b'[');
        match base {
            Operand::Symbol(node) => self.symbol(node, as_int(offset)),
            _ => {
                self.in_register(base);
                self.offset(as_int(offset));
            }
        }
        self.body.push(b']');
    }

    #[inline]
    fn offset(&mut self, offset: i64) {
        if offset != 0 {
            put!(&mut self.body, "+", offset);
        }
    }

    fn symbol(&mut self, node: Node, offset: i64) {
        let (data, names) = (&self.dag[node], &self.target.names);
        match (data.op, Symbol::decode(data.imm)) {
            (Op::GlobalAddress, _) => {
                let id = GlobalId::new(data.imm as usize);
                self.named.push(id);
                put!(&mut self.body, names.of(id));
            }
            (Op::FrameAddress, _) => {
                put!(&mut self.body, "$frame");
                return self.offset(offset + data.imm as i64);
            }
            (_, Symbol::Formal(index)) => put!(&mut self.body, names.of_parameters(self.id), "_param_", index),
            (_, Symbol::Result) => put!(&mut self.body, "func_retval0"),
            (_, Symbol::Argument(index)) => put!(&mut self.body, "$arg", index),
            (_, Symbol::CallResult) => put!(&mut self.body, "$result"),
        }
        self.offset(offset);
    }

    fn go_to(&mut self, label: Label) {
        if self.block.1 != Some(label) {
            put!(&mut self.body, "\tbra.uni $L", label.as_u32(), ";\n");
        }
    }

    fn branch(&mut self, condition: Operand) {
        let edges = self.dag.edges_from(self.block.0);
        let inverted = self.block.1 == Some(edges[0].to);
        let (taken, otherwise) = (edges[usize::from(inverted)].to, edges[usize::from(!inverted)].to);
        put!(&mut self.body, if inverted { "\t@!" } else { "\t@" });
        self.in_register(condition);
        put!(&mut self.body, " bra $L", taken.as_u32(), ";\n");
        self.go_to(otherwise);
    }

    fn jump_table(&mut self, index: Operand) {
        let table = self.block.0.as_u32();
        put!(&mut self.body, "$table", table, ": .branchtargets");
        for (place, edge) in self.dag.edges_from(self.block.0).iter().enumerate() {
            put!(&mut self.body, if place == 0 { " $L" } else { ", $L" }, edge.to.as_u32());
        }
        put!(&mut self.body, ";\n\tbrx.idx ");
        self.in_register(index);
        put!(&mut self.body, ", $table", table, ";\n");
    }

    fn open_call(&mut self, index: usize) {
        let (prototype, out) = (&self.lowering.calls[index].prototype, &mut self.body);
        put!(out, "\t{\n");
        for (place, slot, _) in listed(prototype, "") {
            put!(out, "\t");
            declare(out, slot, |out| put!(out, "$arg", place));
            put!(out, ";\n");
        }
        if prototype.result != Slot::Empty {
            put!(out, "\t");
            declare(out, prototype.result, |out| put!(out, "$result"));
            put!(out, ";\n");
        }
    }

    fn call(&mut self, index: usize, callee: Option<Operand>) {
        let call = &self.lowering.calls[index];
        let (prototype, out) = (&call.prototype, &mut self.body);
        let result = if prototype.result == Slot::Empty { "" } else { "($result), " };
        if let Some(id) = call.direct {
            self.named.push(id);
            put!(out, "\tcall.uni ", result, self.target.names.of(id));
        } else if let Some(callee) = callee {
            put!(out, "$prototype", index, ": .callprototype (");
            if prototype.result != Slot::Empty {
                declare(out, prototype.result, |out| put!(out, "_"));
            }
            put!(out, ") _ (");
            for (_, slot, separator) in listed(prototype, ", ") {
                put!(out, separator);
                declare(out, slot, |out| put!(out, "_"));
            }
            put!(out, ");\n\tcall ", result);
            self.in_register(callee);
        }
        let out = &mut self.body;
        put!(out, ", (");
        listed(prototype, ", ").for_each(|(place, _, separator)| put!(out, separator, "$arg", place));
        match callee {
            Some(_) => put!(out, "), $prototype", index, ";\n"),
            None => put!(out, ");\n"),
        }
    }
}

/// The number at the start of `text`, if there is one, and what follows it.
pub(super) fn number(text: &[u8]) -> (Option<usize>, &[u8]) {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let value =
        digits.iter().fold(0usize, |value, digit| value.saturating_mul(10).saturating_add(usize::from(digit - b'0')));
    (Some(value).filter(|_| !digits.is_empty()), rest)
}

fn as_int(operand: Operand) -> i64 {
    if let Operand::Imm(bits, _) = operand { bits as i64 } else { 0 }
}
