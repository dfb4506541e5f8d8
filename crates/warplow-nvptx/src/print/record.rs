//! Ties a function's text to its graph, and says where its arguments lie, for `warplow explain`.

use super::registers::Register;
use crate::abi::{Prototype, Slot, Symbol};
use crate::hooks::{TABLE, node};
use crate::target::Nvptx;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use warplow_codegen::record::{FunctionRecord, Line, Mention, Place, Role};
use warplow_codegen::{Label, MachineInst, Node, Op, Operand, Reg, Selected};

/// What a run of the body was printed for.
#[derive(Clone, Copy)]
pub enum Cause {
    /// A label, and the copies that a loop's header makes of its parameters.
    Entry(Label),
    Instruction(MachineInst),
    /// The copies to the parameters of this block's successors.
    Exit(Label),
}

pub struct Printed<'a> {
    pub text: &'a [u8],
    /// Where the body starts in the text.
    pub body_start: usize,
    /// Each with the end of its run in the body.
    pub causes: &'a [(Cause, usize)],
    /// Two for each register of the machine function: its own and its stand-in.
    pub registers: &'a [Register],
}

/// The nodes that each register may stand for in a run of lines.
type Candidates = FxHashMap<Vec<u8>, Vec<(Node, Role)>>;

#[cold]
pub fn fill(record: &mut FunctionRecord, target: &Nvptx, selected: &Selected, printed: &Printed) {
    let (dag, roots) = (selected.dag, record.roots());
    let lines = |text: &[u8]| -> Vec<Line> {
        let lines = text.split_inclusive(|&byte| byte == b'\n');
        lines.map(|line| Line { text: line.strip_suffix(b"\n").unwrap_or(line).into(), ..Line::default() }).collect()
    };
    record.code = lines(&printed.text[..printed.body_start]);
    let (body, mut start) = (&printed.text[printed.body_start..], 0);
    // By register: its own node, and the aliases of that.
    let mut held = SecondaryMap::<Reg, Vec<Node>>::new();
    for node in dag.nodes.keys().filter(|&node| record.nodes[node].is_some()) {
        if let Operand::Reg(home) = selected.machine.operand_for(dag, node) {
            held[home].push(node);
        }
    }
    for &(cause, end) in printed.causes {
        let root = if let Cause::Instruction(inst) = cause { roots[inst.node] } else { None };
        let candidates = candidates(record, selected, printed.registers, &held, cause, root);
        for mut line in lines(&body[start..end]) {
            line.mentions = mentions(&line.text, &candidates);
            line.roots.extend(root.filter(|_| !line.text.starts_with(b"\t.loc ")));
            record.code.push(line);
        }
        start = end;
    }
    record.code.extend(lines(&body[start..]));

    for inst in &selected.machine.insts {
        let template = TABLE.text(TABLE.opcodes[usize::from(inst.opcode)]);
        if let Some(found) = roots[inst.node].and_then(|root| record.matches[root].as_mut())
            && template.starts_with('$')
            && !template.contains(' ')
        {
            found.finished_by = Some(if template == "$asm" { "print/asm.rs" } else { "print/instruction.rs" });
        }
    }
    let stem = String::from_utf8_lossy(target.names.of_parameters(selected.id));
    let name = |symbol| match symbol {
        Symbol::Formal(index) => format!("{stem}_param_{index}"),
        Symbol::Result => "func_retval0".into(),
        Symbol::Argument(index) => format!("$arg{index}"),
        Symbol::CallResult => "$result".into(),
    };
    for (node, data) in dag.nodes.iter().filter(|(_, data)| (data.op, data.target_op) == (Op::Target, node::PARAMETER))
    {
        let short = name(Symbol::decode(data.imm)).replace(&format!("{stem}_param_"), "param_");
        record.nodes[node].iter_mut().for_each(|shown| shown.detail.clone_from(&short));
    }
    place_arguments(record, target, selected, name);
}

fn candidates(
    record: &FunctionRecord,
    selected: &Selected,
    registers: &[Register],
    held: &SecondaryMap<Reg, Vec<Node>>,
    cause: Cause,
    root: Option<Node>,
) -> Candidates {
    let (dag, machine, mut candidates) = (selected.dag, selected.machine, Candidates::default());
    let mut add = |node: Node, reg: Reg, is_stand_in: bool, role| {
        let mut name = Vec::new();
        put!(&mut name, registers[2 * reg.index() + usize::from(is_stand_in)]);
        candidates.entry(name).or_default().push((node, role));
    };
    let mut define =
        |reg: Reg, is_stand_in| held[reg].iter().for_each(|&node| add(node, reg, is_stand_in, Role::Definition));
    let mut read = Vec::new();
    match cause {
        Cause::Entry(label) => dag.params(label).for_each(|param| define(param.into(), false)),
        Cause::Exit(label) => {
            for (param, value) in dag.edges_from(label).iter().flat_map(|edge| dag.edge_copies(edge)) {
                let has_stand_in = registers[2 * param.index() + 1] != Register::default();
                define(param.into(), has_stand_in);
                read.push(value);
            }
        }
        Cause::Instruction(inst) => {
            inst.results().for_each(|reg| define(reg, false));
            read.extend(root.and_then(|root| record.matches[root].as_ref()).iter().flat_map(|found| &found.inputs));
        }
    }
    // To read an alias is to read the node that it stands for too.
    for node in read {
        if let Operand::Reg(reg) = machine.operand_for(dag, node) {
            add(node, reg, false, Role::Use);
            if reg != node.into() {
                add(Node::new(reg.index()), reg, false, Role::Use);
            }
        }
    }
    candidates
}

fn mentions(line: &[u8], candidates: &Candidates) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for start in memchr::memchr_iter(b'%', line) {
        let name =
            &line[start..=start + line[start + 1..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()];
        for &(node, role) in candidates.get(name).into_iter().flatten() {
            mentions.push(Mention { node, role, register: String::from_utf8_lossy(name).into_owned() });
        }
    }
    mentions
}

fn place_arguments(record: &mut FunctionRecord, target: &Nvptx, selected: &Selected, name: impl Fn(Symbol) -> String) {
    let (types, function) = (&target.module.types, selected.function);
    let prototype = Prototype::of(types, function);
    let offsets: Vec<u64> = prototype.offsets(target.config.processor).collect();
    for passed in &mut record.passed {
        let (slot, name) = match passed.argument {
            Some(index) => (prototype.params[index], name(Symbol::Formal(index))),
            None => (prototype.result, name(Symbol::Result)),
        };
        passed.remark = match slot {
            Slot::Empty => "it has no size, so it has no parameter".into(),
            Slot::Scalar(bits) => format!("a .param of {bits} bits"),
            Slot::Bytes { size, align } => format!("a .param of {size} bytes, aligned to {}", align.bytes()),
        };
        if let Some(offset) =
            passed.argument.map(|index| offsets[index]).filter(|_| record.is_kernel && slot != Slot::Empty)
        {
            passed.remark += &format!(", at byte {offset} of the kernel's parameters");
        }
        if let Some(pointee) = passed.argument.and_then(|index| function.params[index].by_value()) {
            passed.remark = format!("byval: it points to a copy of {}, in {}", types.display(pointee), passed.remark);
            passed.places.push(Place { bits: 0..64, name: format!("the bytes are in .param {name}") });
        } else {
            passed.places.extend(passed.parts.iter().map(|part| {
                let bit = if part.offset % 8 == 0 { String::new() } else { format!(", bit {}", part.offset % 8) };
                Place { bits: part.offset..part.end(), name: format!(".param {name}+{}{bit}", part.offset / 8) }
            }));
        }
    }
}
