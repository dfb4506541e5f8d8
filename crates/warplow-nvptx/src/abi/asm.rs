//! Inline assembly: puts each operand in the register that its constraint asks for.

use crate::hooks::node;
use crate::space;
use smallvec::SmallVec;
use warplow_codegen::{Argument, AsmInput, AsmStatement, Builder, Extension, Node, Nodes, Scalar, Vt};
use warplow_ir::{Span, Type};

/// How an input is written into the template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Register,
    Immediate,
    /// It is first copied to the register of this output.
    Tied(usize),
}

/// The statements of one function. An `inline_asm` node's immediate is an index into `statements`.
#[derive(Debug, Default)]
pub struct AsmText {
    /// Each statement's template and inputs.
    statements: Vec<(Span, Span)>,
    templates: Vec<u8>,
    inputs: Vec<Input>,
}

impl AsmText {
    pub fn statement(&self, index: u64) -> (&[u8], &[Input]) {
        let (template, inputs) = self.statements[index as usize];
        (&self.templates[template.range()], &self.inputs[inputs.range()])
    }

    pub fn all_text(&self) -> &[u8] {
        &self.templates
    }

    pub(super) fn lower(&mut self, b: &mut Builder, statement: &AsmStatement) -> Nodes {
        let (mut operands, first_input) = (SmallVec::<[Node; 16]>::new(), self.inputs.len() as u32);
        for input in &statement.inputs {
            let (node, kind) = lower_input(b, input);
            operands.push(node);
            self.inputs.push(kind);
        }
        let types: SmallVec<[Vt; 16]> =
            statement.outputs.iter().map(|&(constraint, ty)| register(b, constraint, ty)).collect();
        let asm =
            b.target_node_with(node::INLINE_ASM, statement.effects, &types, &operands, self.statements.len() as u64);
        let template = Span { start: self.templates.len() as u32, len: statement.template.len() as u32 };
        self.templates.extend_from_slice(statement.template);
        self.templates.push(b'\n');
        self.statements.push((template, Span { start: first_input, len: operands.len() as u32 }));

        let mut results = Nodes::new();
        for (index, &(_, ty)) in statement.outputs.iter().enumerate() {
            let (bits, output) = (b.module.types.bits(ty) as u32, asm.result(index));
            match &b.parts(ty)[..] {
                _ if !fits(b, ty, types[index]) => results.extend(b.undefined(ty)),
                [part] if bits <= types[index].bits() => results.push(b.convert_register(output, part.vt)),
                _ => {
                    let int = b.convert_register(output, types[index].as_int());
                    let whole = Scalar { words: b.split_words(int), bits: types[index].bits() };
                    let value = b.resize(&whole, bits, Extension::Zero);
                    results.extend(b.bitcast(&value.words, Type::int(bits), ty));
                }
            }
        }
        results
    }
}

/// A pointer into a small space fits 32 bits, however wide its type is.
fn fits(b: &Builder, ty: Type, vt: Vt) -> bool {
    let is_short_pointer = !ty.is_vector() && ty.address_space().is_some_and(|space| space > space::GLOBAL);
    (1..=u64::from(vt.bits())).contains(&b.module.types.bits(ty)) || (is_short_pointer && vt == Vt::I32)
}

/// Of several alternatives, the first register will do.
fn class(constraint: &[u8]) -> Option<Vt> {
    constraint.iter().filter(|_| constraint.iter().all(u8::is_ascii_alphabetic)).find_map(|letter| match letter {
        b'b' => Some(Vt::I1),
        b'c' | b'h' => Some(Vt::I16),
        b'r' => Some(Vt::I32),
        b'f' => Some(Vt::F32),
        b'l' | b'N' => Some(Vt::I64),
        b'd' => Some(Vt::F64),
        b'q' => Some(Vt::I128),
        _ => None,
    })
}

fn register(b: &mut Builder, constraint: &[u8], ty: Type) -> Vt {
    let name = || String::from_utf8_lossy(constraint);
    match class(constraint) {
        None => b.fail(format!("the inline assembly constraint `{}` is not supported", name())),
        Some(vt) if fits(b, ty, vt) => return vt,
        Some(_) => {
            b.fail(format!("`{}` does not fit the inline assembly constraint `{}`", b.module.types.display(ty), name()))
        }
    }
    Vt::Void
}

fn lower_input(b: &mut Builder, &AsmInput { constraint, tied, value }: &AsmInput) -> (Node, Input) {
    if tied.is_none() && matches!(constraint, b"n" | b"i") {
        if !matches!(value.parts[..], [node] if b.dag.is_floating(node)) {
            b.fail("an inline assembly operand with the constraint `n` or `i` is not a constant");
            return (b.undef(Vt::I32), Input::Immediate);
        }
        let bits = value.ty.int_bits().filter(|_| !value.ty.is_vector());
        let constant = bits.map_or(value.parts[0], |bits| b.extend_word(value.parts[0], bits, Extension::of(bits > 1)));
        return (constant, Input::Immediate);
    }
    // Triton passes a whole struct where it means its first member, and `llc` takes it so.
    if let Some((ty, _)) = b.module.types.member(value.ty, 0) {
        let first = Argument { ty, parts: value.parts[..b.parts(ty).len()].into() };
        return lower_input(b, &AsmInput { constraint, tied, value: &first });
    }
    let (vt, bits) = (register(b, constraint, value.ty), b.module.types.bits(value.ty) as u32);
    let node = match value.parts[..] {
        _ if vt == Vt::Void => b.undef(Vt::I32),
        [node] if bits >= vt.bits() || bits == 8 => b.convert_register(node, vt),
        _ => {
            let int = Scalar { words: b.bitcast(&value.parts, value.ty, Type::int(bits)), bits };
            let whole = b.resize(&int, vt.bits(), Extension::Zero);
            let joined = b.join_words(&whole.words);
            b.convert_register(joined, vt)
        }
    };
    (node, tied.map_or(Input::Register, Input::Tied))
}
