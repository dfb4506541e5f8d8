//! `llvm.amdgcn.ds.gws.*`, by which the waves of a cooperative launch wait for each other, as inline assembly.

use super::Lowering;
use smallvec::smallvec;
use warplow_amdgpu_isa::Op;
use warplow_codegen::{Abi, Argument, AsmInput, AsmStatement, Builder, Nodes, build};
use warplow_ir::{Effects, Type};

/// The last argument is the number of the barrier or semaphore.
pub fn lower(lowering: &mut Lowering, b: &mut Builder, name: &str, args: &[Argument], result: Type) -> Option<Nodes> {
    let row = lowering.config.isa().row(Op::from_name(&format!("ds_gws_{}", name.replace('.', "_")))?)?;
    let (number, data) = args.split_last()?;
    if result != Type::VOID
        || data.len() != usize::from(row.src[0].is_present())
        || args.iter().any(|arg| arg.ty != Type::I32)
    {
        return None;
    }
    let m0 = Argument { ty: Type::I32, parts: smallvec![build!(b, Shl {number.parts[0]} 16)] };
    // Some processors want an even register. The manuals ask for a wait at once.
    let inputs = [(&b"s"[..], &m0)].into_iter().chain(data.iter().map(|value| (&b"{v0}"[..], value)));
    let template = format!(
        "s_mov_b32 m0, $0\ns_nop 0\n{} {} gds\ns_waitcnt 0",
        row.mnemonic(),
        if data.is_empty() { "" } else { "$1" }
    );
    let statement = AsmStatement {
        template: template.as_bytes(),
        outputs: Vec::new(),
        inputs: inputs.map(|(constraint, value)| AsmInput { constraint, tied: None, value }).collect(),
        clobbers: Vec::new(),
        effects: Effects::Any,
    };
    Some(lowering.inline_asm(b, &statement))
}
