//! An AMD object as LLVM's machine IR.
//!
//! `llvm-mc` names each instruction and lists its operands. This adds what an encoding does not say: blocks, calls,
//! implicit operands, and the processor-independent opcodes by which LLVM's passes know some instructions.

use crate::tools;
use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use std::collections::{BTreeSet, HashSet};
use std::fmt::{self, Write};
use std::process::Command;
use warplow_amdgpu_isa::{
    Bundle, Class, Extension, Flags, Format, Immediate, Inst, Isa, Op, Operand, Row, Traits, Unused,
};

/// Marks each instruction that is not a wait or a nop, with its place in the module, from 1.
pub const NUMBER: &str = "debug-instr-number ";

struct Module {
    text: String,
    /// How many instructions it has.
    size: usize,
}

/// A processor, in waves of one size.
#[derive(Clone, Copy, PartialEq)]
pub struct Target {
    pub name: &'static str,
    pub isa: Isa,
}

impl Target {
    pub fn of(object: &[u8]) -> Result<Self> {
        Ok(warplow_sim::target_of(object).map(|(name, isa)| Self { name, isa })?)
    }

    pub fn command(self, tool: &str) -> Result<Command> {
        let mut command = Command::new(tools::llvm(tool)?);
        command.args([format!("-mcpu={}", self.name), format!("-mattr=+wavefrontsize{}", self.isa.wave_size())]);
        Ok(command)
    }

    pub fn has_mask_writes(self) -> bool {
        matches!(self.isa.table_name(), "gfx1100" | "gfx1150") && self.isa.wave_size() == 64
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in waves of {}", self.name, self.isa.wave_size())
    }
}

/// Which memory instructions LLVM sees as such. Each of the others only reads and writes its registers.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    All,
    /// Those that complete in order: LDS, global, scratch and buffer accesses.
    Ordered,
    /// Scalar and flat accesses.
    Unordered,
}

impl View {
    fn hides(self, format: Format) -> bool {
        match format {
            Format::Smem | Format::Flat => self == Self::Ordered,
            _ => self == Self::Unordered && (format == Format::Ds || format.is_vector_memory()),
        }
    }
}

pub struct Instruction {
    pub offset: i64,
    end: i64,
    pub bundle: Bundle,
    pub row: &'static Row,
}

pub struct Function {
    pub name: String,
    is_kernel: bool,
    pub code: Vec<Instruction>,
}

/// An opcode and its operands, as `llvm-mc` has them.
type Listed = (String, Vec<String>);

pub fn functions(cpu: Isa, object: &[u8]) -> Result<Vec<Function>> {
    let file = object::File::parse(object)?;
    let kernels: HashSet<_> = file.symbols().filter_map(|symbol| symbol.name().ok()?.strip_suffix(".kd")).collect();
    let mut functions = Vec::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0) {
        let section = file.section_by_index(symbol.section_index().context("a function has no section")?)?;
        let code = section.data_range(symbol.address(), symbol.size())?.context("a function is outside its section")?;
        functions.push(Function::decode(cpu, symbol.name()?, kernels.contains(symbol.name()?), code)?);
    }
    Ok(functions)
}

pub fn translate(target: Target, functions: &[Function], view: View) -> Result<String> {
    let mut listed = list(target, functions.iter().flat_map(|function| &function.code))?.into_iter();
    let mut module = Module { text: "--- |\n".into(), size: 0 };
    for (index, function) in functions.iter().enumerate() {
        let convention = if function.is_kernel { "amdgpu_kernel" } else { "" };
        writeln!(module.text, "  define {convention} void @f{index}() {{ ret void }}")?;
    }
    for (index, Function { is_kernel, code, .. }) in functions.iter().enumerate() {
        writeln!(
            module.text,
            "...\n---\nname: f{index}\nmachineFunctionInfo:\n  isEntryFunction: {is_kernel}\nbody: |"
        )?;
        module.add_body(target.isa, view, code, &mut listed)?;
    }
    ensure!(listed.next().is_none(), "llvm-mc finds more instructions");
    Ok(module.text + "...\n")
}

impl Function {
    pub fn decode(cpu: Isa, name: &str, is_kernel: bool, bytes: &[u8]) -> Result<Self> {
        let (mut code, mut offset) = (Vec::new(), 0);
        while offset < bytes.len() {
            let (bundle, size) = cpu.decode(&bytes[offset..])?;
            let row = cpu.row(bundle.first.op).context("an instruction has no row")?;
            code.push(Instruction { offset: offset as i64, end: (offset + size) as i64, bundle, row });
            offset += size;
        }
        Ok(Self { name: name.to_owned(), is_kernel, code })
    }

    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let next = (!leaves(&self.code[index])).then_some(self.code[index].end);
        let offsets = target(&self.code, index).into_iter().chain(next);
        offsets.filter_map(|offset| self.code.binary_search_by_key(&offset, |it| it.offset).ok())
    }
}

fn leaves(instruction: &Instruction) -> bool {
    matches!(instruction.row.op, Op::SEndpgm | Op::SSetpcB64 | Op::SBranch)
}

/// From text, since LLVM's disassembler leaves some operands out.
fn list<'a>(target: Target, code: impl Iterator<Item = &'a Instruction>) -> Result<Vec<Listed>> {
    let (mut mc, cpu) = (target.command("llvm-mc")?, target.isa);
    mc.args(["-triple=amdgcn-amd-amdhsa", "--show-inst"]);
    let source: String = code.map(|instruction| format!("{}\n", cpu.print(&instruction.bundle))).collect();
    let text = String::from_utf8(tools::output(&mut mc, source.as_bytes())?)?;
    let instruction = |text: &str| {
        let name = text.split([' ', '\n', '>']).nth(1)?;
        let operand = |text: &str| match text.split('>').next()?.split_once(':')? {
            ("Reg", name) => Some(format!("${}", name.split("_gfx").next()?.trim_end_matches("_vi").to_lowercase())),
            ("Imm", number) => Some(number.into()),
            // A literal that is yet to be relocated.
            _ => Some("0".into()),
        };
        Some((name.into(), text.split("<MCOperand ").skip(1).map(operand).collect::<Option<_>>()?))
    };
    text.split("<MCInst ")
        .skip(1)
        .map(|text| instruction(text).context("llvm-mc's listing is not understood"))
        .collect()
}

/// Where the branch at `index` goes. A long one adds a distance to its own address.
fn target(code: &[Instruction], index: usize) -> Option<i64> {
    let Instruction { end, bundle: Bundle { first: inst, .. }, row, .. } = code[index];
    if inst.op == Op::SSetpcB64 {
        let is_filler = |op| matches!(op, Op::SDelayAlu | Op::SWaitcntDepctr | Op::SSextI32I16);
        let mut before = code[..index].iter().rev().filter(|it| !is_filler(it.row.op)).skip(1);
        let (add, start) = (before.next()?.bundle.first, before.next()?);
        // A literal of zero is yet to be relocated.
        let is_jump =
            (start.row.op, add.op, add.dst[0]) == (Op::SGetpcB64, Op::SAddU32, inst.src[0]) && add.literal != 0;
        return is_jump.then_some(start.end + i64::from(add.literal as i32));
    }
    (row.imm == Immediate::Branch).then_some(end + 4 * i64::from(inst.imm as i16))
}

impl Module {
    fn add_body(
        &mut self,
        cpu: Isa,
        view: View,
        code: &[Instruction],
        listed: &mut impl Iterator<Item = Listed>,
    ) -> Result<()> {
        let mut starts = BTreeSet::from([0]);
        for (index, instruction) in code.iter().enumerate() {
            starts.extend(target(code, index));
            starts.extend((leaves(instruction) || target(code, index).is_some()).then_some(instruction.end));
        }
        let starts: Vec<i64> = starts.into_iter().collect();
        for (index, instruction) in code.iter().enumerate() {
            let Instruction { offset, bundle, .. } = instruction;
            if let Ok(block) = starts.binary_search(offset) {
                writeln!(self.text, "  bb.{block}:")?;
            }
            let (name, operands) = listed.next().context("llvm-mc finds fewer instructions")?;
            let block =
                target(code, index).map(|target| format!("%bb.{}", starts.partition_point(|&start| start < target)));
            let (mut name, mut operands) = match (bundle.first.op, block) {
                (Op::SSetpcB64, Some(block)) => ("S_BRANCH".into(), vec![block]),
                (Op::SSetpcB64, None) => ("S_SETPC_B64_return".into(), operands),
                (Op::SSwappcB64, _) => ("SI_CALL".into(), [operands, vec!["0".into(), "csr_amdgpu".into()]].concat()),
                (_, block) => (opcode(instruction, &name), block.map_or(operands, |block| vec![block])),
            };
            let mut results: Vec<String> = operands.drain(..result_count(instruction)).collect();
            adjust(instruction, &mut results, &mut operands);
            if let (Extension::Sdwa { unused: Unused::Preserve, .. }, [result]) = (bundle.first.extension, &results[..])
                && instruction.row.format != Format::Vopc
            {
                operands.push(format!("implicit {result}(tied-def 0)"));
            }
            if view.hides(instruction.row.format) {
                let written = results.drain(..).map(|result| format!("implicit-def {result}"));
                let read =
                    operands.iter().filter(|operand| operand.starts_with('$')).map(|it| format!("implicit {it}"));
                (name, operands) = ("S_SETPRIO".into(), ["0".into()].into_iter().chain(written).chain(read).collect());
            }
            operands.extend(implicit_operands(instruction).into_iter().map(String::from));
            self.size += 1;
            if !matches!(bundle.first.op, Op::SNop | Op::VNop) && !bundle.first.op.name().starts_with("s_wait") {
                operands.push(format!("{NUMBER}{}", self.size));
            }
            // LLVM keeps DPP two states from any write of its source. The manual asks that only after the vector ALU.
            if let [.., load, wait] = &code[..index]
                && bundle.first.extension.is_dpp()
                && cpu.has_agprs()
                && wait.row.op == Op::SWaitcnt
                && (load.row.format == Format::Ds || load.row.format.is_vector_memory())
            {
                self.text += "    S_NOP 0\n";
            }
            let equals = if results.is_empty() { "" } else { " = " };
            let access = match instruction.row.traits {
                _ if !name.starts_with("IMAGE_") || name.starts_with("IMAGE_GET_") => "",
                traits if traits.contains(Traits::ATOMIC) => " :: (load store (s32), addrspace 8)",
                traits if traits.contains(Traits::STORE) => " :: (store (s32), addrspace 8)",
                _ => " :: (load (s32), addrspace 8)",
            };
            writeln!(self.text, "    {}{equals}{name} {}{access}", results.join(", "), operands.join(", "))?;
        }
        if starts.last() == code.last().map(|last| &last.end) {
            writeln!(self.text, "  bb.{}:", starts.len() - 1)?;
        }
        Ok(())
    }
}

/// The encoding's own opcode has the flags and the operand names that the passes go by, so it will do for most.
fn opcode(instruction: &Instruction, encoded: &str) -> String {
    let suffixes = ["_vi", "_gfx9", "_gfx90a", "_gfx940", "_gfx10", "_gfx11", "_gfx12"];
    let stem = suffixes.iter().find_map(|suffix| encoded.strip_suffix(suffix)).unwrap_or(encoded);
    let (row, short) = (instruction.row, stem.trim_end_matches("_e64"));
    match row.op {
        _ if let Some(stem) = encoded.strip_suffix("_gfx940_acd") => format!("{stem}_e64"),
        _ if let Some(stem) = encoded.strip_suffix("_gfx940_vcd") => format!("{stem}_vgprcd_e64"),
        _ if let Some(stem) = encoded.strip_suffix("_gfx90a_acd") => format!("{stem}_e64"),
        _ if let Some(stem) = encoded.strip_suffix("_gfx90a_vcd") => format!("{stem}_vgprcd_e64"),
        _ if instruction.bundle.second.is_some() || row.format == Format::Mimg => encoded.into(),
        // gfx11's readers of lane masks.
        Op::VCndmaskB32 | Op::VCndmaskB16 | Op::VAddCoCiU32 | Op::VSubCoCiU32 | Op::VSubrevCoCiU32
            if encoded.ends_with("_gfx11") && !stem.ends_with("dpp8") =>
        {
            stem.replace("ADD_CO_CI", "ADDC").replace("SUB_CO_CI", "SUBB").replace("SUBREV_CO_CI", "SUBBREV")
        }
        Op::VPermlane16VarB32 | Op::VPermlanex16VarB32 => format!("{short}_e64"),
        Op::VReadlaneB32 | Op::VWritelaneB32 | Op::VReadfirstlaneB32 | Op::VNop | Op::VPermlane64B32 => short.into(),
        Op::VDivFmasF32 | Op::VDivFmasF64 | Op::VPermlane16B32 | Op::VPermlanex16B32 => format!("{short}_e64"),
        Op::VFmaF64 | Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 => format!("{short}_e64"),
        Op::VAccvgprReadB32 | Op::VAccvgprWriteB32 => format!("{short}_e64"),
        Op::VFmacF64 | Op::VFmaMixhiF16 | Op::VAccvgprMovB32 => stem.into(),
        Op::VPermlane16SwapB32 | Op::VPermlane32SwapB32 => stem.into(),
        _ if stem.ends_with("_sdwa") && instruction.bundle.first.flags.contains(Flags::CLAMP) => stem.into(),
        _ if row.traits.contains(Traits::PARTIAL) => format!("{short}_e64"),
        op if op.name().starts_with("v_wmma") => stem.replace("twoaddr", "threeaddr"),
        _ if row.format.is_vector_alu()
            || row.format == Format::Smem && (encoded.ends_with("_gfx11") || encoded.ends_with("_gfx12")) =>
        {
            encoded.into()
        }
        _ => stem.trim_end_matches("_VE").into(),
    }
}

/// Changes the operands that LLVM would misread or refuse. An ALU source follows its modifiers.
fn adjust(Instruction { bundle, row, .. }: &Instruction, results: &mut [String], sources: &mut Vec<String>) {
    let name = row.op.name();
    // The assembler has one null register, and leaves out the tie of a load into half a register.
    for (result, slot) in results.iter_mut().zip(row.dst).filter(|(result, _)| *result == "$sgpr_null") {
        *result += if slot.dwords == 2 { "64" } else { "" };
    }
    if let ([result], Some(tie)) =
        (&*results, sources.last_mut().filter(|_| name.contains("_d16") && !name.contains("format")))
    {
        tie.clone_from(result);
    }
    // It also lists these immediates without their sign.
    if row.format == Format::Sopk
        && !name.ends_with("_u32")
        && row.op != Op::SGetregB32
        && let Some(last) = sources.last_mut()
        && let Ok(immediate) = last.parse::<u16>()
    {
        *last = (immediate as i16).to_string();
    }
    // The assembler gives a buffer atomic the swizzle operand that only loads and stores have.
    if row.format == Format::Mubuf && row.traits.contains(Traits::ATOMIC) {
        sources.pop();
    }
    // One bit stands for a packed source's `op_sel_hi` and for a result in the high half, which needs a wait state.
    if row.format == Format::Vop3p
        && row.src[0].class == Class::Any
        && let Ok(modifiers) = sources[0].parse::<u32>()
    {
        sources[0] = (modifiers & !8 | u32::from(row.op == Op::VFmaMixhiF16) << 3).to_string();
    }
    // SDWA takes inline constants, but not in machine IR. The other source stands in, which adds no wait.
    if matches!(bundle.first.extension, Extension::Sdwa { .. }) {
        for index in (0..2).filter(|&index| bundle.first.src[index].is_inline()) {
            let other = sources.get(3 - 2 * index).filter(|other| other.starts_with('$'));
            sources[2 * index + 1] = other.map_or("$vgpr255".into(), String::clone);
        }
    }
}

/// Whether an instruction has the 32-bit encoding, in which a mask can only be VCC and is not an operand to LLVM.
fn implies_vcc(inst: &Inst, row: &Row) -> bool {
    let is_sdwa_comparison = row.format == Format::Vopc && matches!(inst.extension, Extension::Sdwa { .. });
    matches!(row.format, Format::Vop2 | Format::Vopc) && !inst.wide && !is_sdwa_comparison
}

fn result_count(Instruction { bundle, row, .. }: &Instruction) -> usize {
    let inst = &bundle.first;
    if matches!(row.op, Op::VMovreldB32 | Op::VMovrelsdB32) {
        return 0;
    }
    let is_named = |index: &usize| {
        inst.dst[*index] != Operand::NONE && !(row.dst[*index].class == Class::Mask && implies_vcc(inst, row))
    };
    (0..2).filter(is_named).count() + usize::from(bundle.second.is_some() || row.traits.contains(Traits::SWAP))
}

/// More than an instruction has do no harm, except where the passes or the verifier look at them.
fn implicit_operands(Instruction { bundle, row, .. }: &Instruction) -> Vec<&'static str> {
    let (inst, name) = (&bundle.first, row.op.name());
    let (is_vector, has_mask) =
        (row.format.is_vector_alu(), |slot: &warplow_amdgpu_isa::Slot| slot.class == Class::Mask);
    let reads_vcc = implies_vcc(inst, row) && row.src.iter().any(has_mask)
        || bundle.second.is_some_and(|second| second.op == Op::VCndmaskB32)
        || matches!(inst.op, Op::VDivFmasF32 | Op::VDivFmasF64 | Op::SCbranchVccz | Op::SCbranchVccnz);
    let is_arithmetic = row.format.is_scalar_alu() && row.format != Format::Sopp;
    [
        (implies_vcc(inst, row) && row.dst.iter().any(has_mask), "implicit-def $vcc"),
        (name.contains("exec_b") || name.starts_with("v_cmpx"), "implicit-def $exec"),
        (is_arithmetic, "implicit-def $scc"),
        (name.starts_with("s_set_gpr_idx"), "implicit-def $m0"),
        (
            name.starts_with("s_setreg") || name.ends_with("_mode") || name.starts_with("s_set_gpr_idx"),
            "implicit-def $mode",
        ),
        (reads_vcc, "implicit $vcc"),
        (row.format.is_scalar_alu(), "implicit $scc"),
        (row.format != Format::Smem && (!is_vector || name.contains("movrel")), "implicit $m0"),
        (matches!(row.format, Format::Flat | Format::Scratch | Format::Global), "implicit $flat_scr"),
        (is_vector || row.format.is_scalar_alu(), "implicit $mode"),
        (row.format != Format::Smem, "implicit $exec"),
    ]
    .into_iter()
    .filter_map(|(applies, operand)| applies.then_some(operand))
    .collect()
}
