//! Branches and calls, and instructions with no effect on results.

use super::Decoded;
use crate::ptx::code::{Call, Op};
use crate::ptx::load::Decoder;
use crate::ptx::types::Type;

pub fn transfer(d: &mut Decoder) -> Decoded {
    d.flag("uni");
    Ok(match d.opcode {
        "bra" => Op::Branch(d.label()?),
        "brx" => {
            d.required(&["idx"])?;
            Op::Switch(d.src(Type::B32)?, d.branch_targets()?)
        }
        "call" => {
            let (results, target, args) = (d.places()?, d.src(Type::B64)?, d.places()?);
            // What is left is a prototype or a list of targets. The call checks the callee itself.
            d.skip_operands();
            Op::Call(Box::new(Call { target, args, results }))
        }
        "ret" => Op::Return,
        "exit" => Op::Exit,
        _ => Op::Fail("the kernel trapped".into()),
    })
}

pub fn nanosleep(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    d.src(ty)?;
    Ok(Op::per_thread(|_, spaces, _| {
        spaces.device.polls += 1;
        Ok(())
    }))
}

/// Shows what threads have stored in shared memory to `wgmma` and to bulk copies.
pub fn proxy_fence(d: &mut Decoder) -> Decoded {
    d.ignore(|_| true);
    Ok(Op::per_thread(|_, spaces, _| {
        spaces.shared.proxy_fences += 1;
        Ok(())
    }))
}

pub fn hint(d: &mut Decoder) -> Decoded {
    d.ignore(|_| true);
    d.skip_operands();
    Ok(Op::nothing())
}
