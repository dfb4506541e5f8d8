//! `module asm`: data, functions and named numbers, which become globals of the module.
//!
//! Each section of data is one variable, and its labels are aliases. Each function is assembled by itself, and left as
//! it is written. Its callers were surveyed while it was only declared, so they assume no more than the convention.

mod directives;
mod read;

use crate::finish::{FunctionCode, disassemble};
use crate::program::Usage;
use crate::space;
use read::{Assembly, Function, Target};
use rustc_hash::FxHashMap;
use warplow_amdgpu_isa::{Extension, Format, Isa, Op};
use warplow_ir::{self as ir, Align, Body, Compound, Convention, Error, Flags, Global, GlobalId, GlobalKind, Linkage};
use warplow_ir::{Module, Pos, Result, Span, Type, Variable, Visibility};

fn error(message: impl std::fmt::Display) -> Box<Error> {
    Error::at(Pos::UNKNOWN, format!("`module asm`: {message}"))
}

/// Gives the code of its functions.
pub fn define(isa: Isa, module: &mut Module, bodies: &mut [(GlobalId, Body)]) -> Result<Vec<(GlobalId, FunctionCode)>> {
    if module.asm.trim_ascii().is_empty() {
        return Ok(Vec::new());
    }
    let text = Isa::without_comments(&String::from_utf8_lossy(&module.asm));
    let mut names: FxHashMap<Box<[u8]>, GlobalId> =
        module.globals.iter().map(|(id, it)| (it.name.clone(), id)).collect();
    let assembly = Assembly::read(&text, |name| names.contains_key(name.as_bytes())).map_err(error)?;
    bodies.iter_mut().for_each(|(_, body)| share_numbers(&assembly, body));
    let mut definer = Definer { module, assembly: &assembly, names: &mut names };

    let mut functions = Vec::new();
    for function in &assembly.functions {
        let code = assemble(isa, function).map_err(|cause| error(format!("in `{}`, {cause}", function.name)))?;
        functions.push((definer.function(function)?, code));
    }
    let holders: Vec<GlobalId> = assembly.data.iter().map(|section| definer.holder(section)).collect();
    for &(name, ref target) in &assembly.aliases {
        let (id, offset) = match *target {
            Target::Data(section, offset) => (holders[section], offset),
            Target::Symbol(other) => {
                let id = definer.names.get(other.as_bytes());
                (
                    *id.ok_or_else(|| {
                        error(format!("`{name}` is set to `{other}`, which is neither a number nor a known symbol"))
                    })?,
                    0,
                )
            }
        };
        definer.alias(name, id, offset)?;
    }
    Ok(functions)
}

/// Starts each statement of inline assembly with the numbers that it names.
fn share_numbers(assembly: &Assembly, body: &mut Body) {
    for statement in body.asms.values_mut() {
        let template = String::from_utf8_lossy(&body.values.bytes[statement.template.range()]).into_owned();
        let named: std::collections::BTreeMap<_, _> = assembly.numbers.named_in(&template).collect();
        let lines: String = named.iter().map(|(name, value)| format!(".set {name}, {value}\n")).collect();
        if !lines.is_empty() {
            statement.template = Span::append(&mut body.values.bytes, (lines.replace('$', "$$") + &template).bytes());
        }
    }
}

fn assemble(isa: Isa, function: &Function) -> std::result::Result<FunctionCode, String> {
    let bytes = isa.assemble(&function.text).map_err(|error| error.to_string())?;
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let bundles = disassemble(isa, &words).map_err(|error| error.to_string())?;
    let leaves = |op| matches!(op, Op::SSetpcB64 | Op::SEndpgm | Op::SBranch | Op::STrap | Op::SCodeEnd);
    if !bundles.last().is_some_and(|(_, bundle)| leaves(bundle.first.op)) {
        return Err("the code runs on past the function's end".into());
    }
    let mut usage = Usage::default();
    for inst in bundles.iter().flat_map(|(_, bundle)| [bundle.first].into_iter().chain(bundle.second)) {
        let Some(row) = isa.row(inst.op) else { continue };
        let results = (0..2).map(|index| (inst.dst[index], row.dst_dwords(&inst, index)));
        let address =
            if let Extension::Image(image) = inst.extension { Some(image.address_runs(row, &inst)) } else { None };
        for (first, dwords) in results
            .chain(address.into_iter().flatten())
            .chain((0..4).map(|index| (inst.src[index], row.src_dwords(&inst, index))))
        {
            let count = match () {
                () if first.is_vgpr() => &mut usage.vgprs,
                () if first.is_agpr() => &mut usage.agprs,
                () if first.code() < isa.sgpr_count() => &mut usage.sgprs,
                () => continue,
            };
            *count = (*count).max(u32::from(first.index()) + u32::from(dwords));
        }
        // How much of the stack it takes cannot be told.
        usage.has_dynamic_alloca |= row.format == Format::Scratch || inst.src.contains(&crate::code::STACK_POINTER);
        usage.calls_indirectly |= inst.op == Op::SSwappcB64;
    }
    let (references, lines, inputs) = Default::default();
    Ok(FunctionCode { words, references, lines, usage, inputs, lds_bytes: 0, uses_dynamic_lds: false })
}

struct Definer<'a> {
    module: &'a mut Module,
    assembly: &'a Assembly<'a>,
    names: &'a mut FxHashMap<Box<[u8]>, GlobalId>,
}

impl Definer<'_> {
    fn add(&mut self, name: &[u8], address_space: u32, kind: GlobalKind) -> GlobalId {
        let (linkage, visibility) = (Linkage::Internal, Visibility::Default);
        let (align, section, pos) = (None, None, Pos::UNKNOWN);
        self.module.globals.push(Global {
            name: name.into(),
            linkage,
            odr: false,
            visibility,
            address_space,
            align,
            section,
            pos,
            kind,
        })
    }

    /// The module's declaration of a name, or else a new global, with the binding that the text gives it.
    fn claim(&mut self, name: &str, address_space: u32, kind: GlobalKind) -> Result<GlobalId> {
        let id = match self.names.get(name.as_bytes()) {
            Some(&id) if self.module.globals[id].has_definition() => {
                return Err(error(format!("`{name}` is defined twice")));
            }
            Some(&id) => id,
            None => self.add(name.as_bytes(), address_space, kind),
        };
        self.names.insert(name.as_bytes().into(), id);
        let (global, marks) =
            (&mut self.module.globals[id], self.assembly.marks.get(name).copied().unwrap_or_default());
        global.linkage = marks.linkage.unwrap_or(Linkage::Internal);
        global.visibility = if marks.is_hidden { Visibility::Hidden } else { global.visibility };
        Ok(id)
    }

    fn function(&mut self, function: &Function) -> Result<GlobalId> {
        let signature =
            self.module.types.intern(Compound::Function { result: Type::VOID, params: [].into(), variadic: false });
        let (convention, result, params, attrs) = Default::default();
        let declaration = ir::Function { signature, defined: false, convention, result, params, attrs };
        let id = self.claim(function.name, space::FLAT, GlobalKind::Function(declaration))?;
        let global = &mut self.module.globals[id];
        global.align = Some(Align::covering(function.align));
        match &mut global.kind {
            GlobalKind::Function(declared) if declared.convention == Convention::Device => declared.defined = true,
            _ => {
                return Err(error(format!(
                    "`{}` is a label in code, so it must be declared as a function that is not a kernel",
                    function.name
                )));
            }
        }
        Ok(id)
    }

    fn holder(&mut self, section: &read::Data) -> GlobalId {
        let ty = self.module.types.intern(Compound::Array { element: Type::I8, len: section.bytes.len() as u64 });
        let bytes = Span::append(&mut self.module.constants.bytes, section.bytes.iter().copied());
        let initializer = self.module.constants.constant(ir::Op::Bytes(bytes), ty);
        let variable = Variable { constant: !section.is_writable, ..Variable::new(ty, Some(initializer)) };
        let id =
            self.add(format!("__module_asm{}", section.name).as_bytes(), space::GLOBAL, GlobalKind::Variable(variable));
        let global = &mut self.module.globals[id];
        (global.align, global.section) = (Some(Align::covering(section.align)), Some(section.name.as_bytes().into()));
        id
    }

    fn alias(&mut self, name: &str, target: GlobalId, offset: u64) -> Result<()> {
        let (address_space, constants) = (self.module.globals[target].address_space, &mut self.module.constants);
        let ty = Type::ptr(address_space);
        let operands =
            [constants.constant(ir::Op::Global(target), ty), constants.constant(ir::Op::Bits(offset), Type::I64)];
        let address = constants.add(ir::Op::PtrAdd { scale: 1 }, ty, &operands, Flags::empty(), Pos::UNKNOWN);
        let id = self.claim(name, address_space, GlobalKind::Alias(address))?;
        self.module.globals[id].kind = GlobalKind::Alias(address);
        Ok(())
    }
}
