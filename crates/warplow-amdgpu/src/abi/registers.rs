//! `llvm.read_register` and `llvm.write_register`, mostly as a move in inline assembly.

use super::Lowering;
use crate::hooks::intrinsic;
use smallvec::smallvec;
use warplow_codegen::{Abi, Argument, AsmInput, AsmStatement, Builder, Nodes, Vt, build};
use warplow_ir::{Effects, Type};

const REGISTERS: [(&str, u32); 7] = [
    ("m0", 32),
    ("exec", 64),
    ("exec_lo", 32),
    ("exec_hi", 32),
    ("flat_scratch", 64),
    ("flat_scratch_lo", 32),
    ("flat_scratch_hi", 32),
];

/// The reader has made the first argument the bytes of the register's name.
pub fn access(
    lowering: &mut Lowering,
    b: &mut Builder,
    intrinsic: &str,
    args: &[Argument],
    result: Type,
) -> Option<Nodes> {
    let (name, written) = match (intrinsic.rsplit_once('.')?.0, args) {
        ("llvm.read_register" | "llvm.read_volatile_register", [name]) => (name, None),
        ("llvm.write_register", [name, value]) if result == Type::VOID => (name, Some(value)),
        _ => return None,
    };
    let bytes = name.parts.iter().filter_map(|&word| b.dag.as_constant(word)).flat_map(u64::to_le_bytes);
    let name: String = bytes.take_while(|&byte| byte != 0).map(char::from).collect();
    let ty = written.map_or(result, |value| value.ty);
    let Some((_, bits)) = REGISTERS.into_iter().find(|&(known, bits)| known == name && ty == Type::int(bits)) else {
        b.fail(format!("there is no register `{}` of type {}", name.escape_debug(), b.module.types.quote(ty)));
        return Some(b.undefined(result));
    };
    // A wave of 32 may have anything in the upper half of the register.
    if let Some(half) = name.strip_prefix("exec").filter(|_| written.is_none()) {
        let all = b.constant(Vt::I1, 1);
        let lanes = b.target_node(intrinsic::BALLOT_I64, &[Vt::I64], &[all], 0);
        return Some(smallvec![match half {
            "_lo" => build!(b, Trunc: {Vt::I32} lanes),
            "_hi" => build!(b, High lanes),
            _ => lanes,
        }]);
    }
    let template =
        if written.is_some() { format!("s_mov_b{bits} {name}, $0") } else { format!("s_mov_b{bits} $0, {name}") };
    let statement = AsmStatement {
        template: template.as_bytes(),
        outputs: written.is_none().then_some((&b"s"[..], ty)).into_iter().collect(),
        inputs: written.map(|value| AsmInput { constraint: b"s", tied: None, value }).into_iter().collect(),
        clobbers: Vec::new(),
        effects: Effects::Any,
    };
    Some(lowering.inline_asm(b, &statement))
}
