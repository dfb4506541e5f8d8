//! Inline assembly: fills in its template, and guesses the PTX version that it needs.

use super::function::FunctionPrinter;
use super::registers::immediate;
use crate::Config;
use crate::abi::Input;
use cranelift_entity::EntityRef;
use memchr::memmem;
use warplow_codegen::{AsmPiece, MachineInst, Operand, Reg, asm_pieces};

const TCGEN05_WORDS: (u32, &[&str]) = (88, &[".block16", ".block32", "tcgen05.ld.red"]);

/// Words that only PTX of this version or later has. The list is of what is common, not of everything.
const NEW_WORDS: &[(u32, &[&str])] = &[
    TCGEN05_WORDS,
    (87, &["kind::mxf", "kind::f8f6f4"]),
    (
        86,
        &[
            "tcgen05",
            "e2m1",
            "e2m3",
            "e3m2",
            "ue8m0",
            ".f32x2",
            "sync_restrict",
            "st.bulk",
            "clusterlaunchcontrol",
            "shared::cta.global",
        ],
    ),
    (85, &["ordered_metadata"]),
    (84, &[".f32.e4m3.e", ".f32.e5m2.e"]),
    (83, &[".b128", "tensormap::generic", "tensormap.replace"]),
    (82, &[".mmio", "wgmma.mma_async.sp"]),
    (
        81,
        &[
            "e4m3x2",
            "e5m2x2",
            "multimem",
            "st.async",
            "%aggr_smem",
            "red.async",
            "satfinite.f16",
            "satfinite.bf16",
            "satfinite.tf32",
        ],
    ),
    (
        80,
        &[
            "async.bulk",
            "elect.sync",
            "%current_graph",
            "prefetch.tensormap",
            "_tx",
            "fence.proxy.async",
            "mbarrier_init",
            "16x2.relu",
            "arrive.release",
            "wait.acquire",
            "parity.acquire",
        ],
    ),
    (
        78,
        &[
            "::cta",
            "%cluster",
            "%ncluster",
            "mapa.",
            "::cluster",
            ".cluster",
            "movmatrix",
            "stmatrix",
            "try_wait",
            "griddepcontrol",
        ],
    ),
    (77, &["cvta.param"]),
    (76, &["szext", "bmsk", "%reserved_smem"]),
    (75, &["proxy.alias"]),
    (74, &["L2::", "L1::", "createpolicy", "discard.", "applypriority"]),
    (73, &["alloca", "stacksave"]),
    (72, &["xorsign"]),
    (71, &["f32.bf16", ".parity", "mma.sp", "and.popc"]),
    (70, &["tanh.", "ex2.approx.f16"]),
    (65, &["ldmatrix", "m16n8k8", "m8n8k16", "m8n8k32", "cvt.pack", "abs.f16"]),
    (64, &["mma.sync"]),
    (63, &["nanosleep", "noftz.f16", "sync.aligned"]),
    (62, &["activemask"]),
];

/// The version that the text raises the output to, or zero.
///
/// A guess never overrules a version that was asked for. But no assembler takes these forms of `tcgen05` under an
/// earlier one.
pub fn version_needed(text: &[u8], config: Config) -> u32 {
    if config.version.is_none() {
        return guess_version(text);
    }
    let (version, words) = TCGEN05_WORDS;
    let is_new = |line: &[u8]| {
        let code = &line[..memmem::find(line, b"//").unwrap_or(line.len())];
        let mut opcodes = code.split(|byte| b" \t;{".contains(byte)).filter(|word| word.starts_with(b"tcgen05."));
        opcodes.any(|opcode| words.iter().any(|word| memmem::find(opcode, word.as_bytes()).is_some()))
    };
    if memmem::find(text, b"tcgen05.").is_some() && text.split(|&byte| byte == b'\n').any(is_new) { version } else { 0 }
}

fn guess_version(text: &[u8]) -> u32 {
    let is_used = |word: &&str| memmem::find(text, word.as_bytes()).is_some();
    let by_word = NEW_WORDS.iter().find(|(_, words)| !text.is_empty() && words.iter().any(is_used));
    let is_vector_atomic = |opcode: &[u8]| {
        (opcode.starts_with(b"atom.") || opcode.starts_with(b"red.")) && memmem::find(opcode, b".v").is_some()
    };
    let has_vector_atomic = text.split(|byte| b" \t\n;{".contains(byte)).any(is_vector_atomic);
    by_word.map_or(0, |entry| entry.0).max(if has_vector_atomic { 81 } else { 0 })
}

impl FunctionPrinter<'_> {
    pub(super) fn inline_asm(&mut self, inst: &MachineInst, operands: &[Operand]) {
        let (template, inputs) = self.lowering.asm.statement(self.dag[inst.node].imm);
        let output = |index: usize| Reg::new(inst.first_result.index() + index);
        for (&input, &operand) in inputs.iter().zip(operands) {
            if let Input::Tied(index) = input {
                let register = self.register(output(index));
                self.copy(register, operand);
            }
        }
        let (outputs, start) = (usize::from(inst.results), self.body.len());
        self.body.push(b'\t');
        for piece in asm_pieces(template, outputs + inputs.len()) {
            match piece {
                Ok(AsmPiece::Text(text)) => put!(&mut self.body, text),
                // Labels belong to their function, so the number need only differ within it.
                Ok(AsmPiece::Uid) => put!(&mut self.body, inst.node.as_u32()),
                Ok(AsmPiece::Comment) => put!(&mut self.body, "//"),
                Ok(AsmPiece::Private) => put!(&mut self.body, "$L__"),
                Ok(AsmPiece::Operand { index, change }) => {
                    let operand = match index.checked_sub(outputs).map(|index| (inputs[index], operands[index])) {
                        Some((Input::Immediate, Operand::Imm(bits, vt))) if change.is_none() || vt.is_int() => {
                            immediate(
                                &mut self.body,
                                change.map_or(bits, |change| change.apply(bits as i64) as u64),
                                vt,
                            );
                            continue;
                        }
                        _ if change.is_some() => {
                            return self.fail(inst.node, "inline assembly can negate only an integer constant".into());
                        }
                        None => Operand::Reg(output(index)),
                        Some((Input::Tied(index), _)) => Operand::Reg(output(index)),
                        Some((_, operand)) => operand,
                    };
                    self.in_register(operand);
                }
                Err(error) => return self.fail(inst.node, error.to_string()),
            }
        }
        self.body.push(b'\n');
        self.insert_ahead(start);
    }
}
