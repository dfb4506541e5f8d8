//! The module's globals as symbols: their names, their bindings and what they stand for.

use crate::finish::FunctionCode;
use crate::linkage::is_defined;
use crate::processor::{Config, Format};
use crate::space;
use cranelift_entity::PrimaryMap;
use std::borrow::Cow;
use warplow_codegen::Initializer;
use warplow_ir::{Convention, Error, Global, GlobalId, GlobalKind, Linkage, Module, Pos, Result, Variable, Visibility};

/// OpenCL's runtime finds such a variable, and the kernel that it stands for, by name.
pub fn is_runtime_handle(global: &Global) -> bool {
    global.section.as_deref() == Some(b".amdgpu.kernel.runtime.handle")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Rodata,
    Text,
    Data,
    Bss,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Rodata, Self::Text, Self::Data, Self::Bss];

    pub fn name(self) -> &'static str {
        [".rodata", ".text", ".data", ".bss"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

pub enum Definition<'a> {
    /// It has no symbol: a variable in LDS, one of LLVM's own, or a declaration that nothing uses.
    Absent,
    Undefined,
    Code(&'a FunctionCode),
    Data(Section, Initializer),
    /// Zeros, for which a linker makes as much room as any object asks.
    Common,
    /// So many bytes into a symbol that is not itself an alias.
    Alias(GlobalId, i64),
}

pub struct Symbol<'a> {
    pub name: Cow<'a, [u8]>,
    pub binding: Binding,
    /// Otherwise a definition is protected: it is exported, and yet no other object can take its place.
    pub is_hidden: bool,
    pub definition: Definition<'a>,
    /// A variable's own section, if it names one. It lies at the end of the [`Section`] of its kind.
    pub section_name: Option<&'a [u8]>,
    /// With `-function-sections`, the section that holds just this function.
    pub text_section: Option<Box<[u8]>>,
    pub size: u64,
    pub align: u64,
    pub pos: Pos,
}

pub struct Symbols<'a> {
    pub all: PrimaryMap<GlobalId, Symbol<'a>>,
    /// The functions in the order of the source, then the variables, by the names of their sections.
    pub in_order: Vec<GlobalId>,
}

/// Code reaches everything by distances of 32 bits.
const MAX_BYTES: u64 = 1 << 31;
const MAX_ALIGN: u64 = 1 << 20;
/// A constant of zeros that is larger than this takes no room in the file.
const MAX_STORED_ZEROS: u64 = 1 << 16;
/// ELF numbers sections in 16 bits, and each may need another for its relocations.
const MAX_NAMED_SECTIONS: usize = 30_000;
const KERNEL_ALIGN: u64 = 256;

impl<'a> Symbols<'a> {
    pub fn gather(config: &Config, module: &'a Module, functions: &'a [(GlobalId, FunctionCode)]) -> Result<Self> {
        // As in LLVM, those without a name are numbered from 1, functions first.
        let mut unnamed =
            [0, module.globals.values().filter(|it| it.name.is_empty() && it.as_function().is_some()).count()];
        let all = module.globals.values().map(|global| {
            let count = &mut unnamed[usize::from(global.as_function().is_none() || !global.name.is_empty())];
            *count += usize::from(matches!(*global.name, [] | [1]));
            Symbol::new(config, module, *count, global)
        });
        let all = all.collect::<Result<_>>()?;
        let mut symbols = Self { all, in_order: functions.iter().map(|function| function.0).collect() };
        for (id, code) in functions {
            let symbol = &mut symbols.all[*id];
            (symbol.definition, symbol.size) = (Definition::Code(code), 4 * code.words.len() as u64);
            if config.function_sections && config.format != Format::Loadable {
                symbol.text_section = Some([b".text.", &symbol.name[..]].concat().into());
            }
        }
        let variables = symbols.all.iter().filter(|(_, symbol)| matches!(symbol.definition, Definition::Data(..)));
        symbols.in_order.extend(variables.map(|(id, _)| id));
        symbols.in_order.sort_by_key(|&id| symbols.all[id].section_name);
        symbols.unite_named_sections()?;
        symbols.resolve_aliases(module)?;

        let mut total = 0u64;
        for id in symbols.in_order.clone() {
            let symbol = &symbols.all[id];
            total = total.saturating_add(symbol.size).saturating_add(symbol.align);
            if total > MAX_BYTES || symbol.align > MAX_ALIGN {
                let cause =
                    if total > MAX_BYTES { "takes the code object past 2 GiB" } else { "is aligned to over 1 MiB" };
                return Err(Error::at(symbol.pos, format!("`{}` {cause}", symbol.display_name())));
            }
            let used: Vec<_> = match &symbol.definition {
                Definition::Code(code) => code.references.iter().map(|reference| reference.global).collect(),
                Definition::Data(_, data) => data.relocations.iter().map(|relocation| relocation.global).collect(),
                _ => continue,
            };
            used.into_iter().try_for_each(|global| symbols.note_use(config, module, id, global))?;
        }
        Ok(symbols)
    }

    /// The variables of each named section, in order.
    pub fn named_sections(&self) -> impl Iterator<Item = (&'a [u8], &[GlobalId])> {
        let runs = self.in_order.chunk_by(|&a, &b| self.all[a].section_name == self.all[b].section_name);
        runs.filter_map(|run| Some((self.all[run[0]].section_name?, run)))
    }

    /// A section is of one kind, so it is writable if any of its variables is.
    fn unite_named_sections(&mut self) -> Result<()> {
        let runs: Vec<Vec<GlobalId>> = self.named_sections().map(|(_, run)| run.to_vec()).collect();
        let functions = self.all.values().filter(|symbol| symbol.text_section.is_some());
        if let Some(symbol) = functions.chain(runs.iter().map(|run| &self.all[run[0]])).nth(MAX_NAMED_SECTIONS) {
            return Err(Error::at(symbol.pos, format!("more than {MAX_NAMED_SECTIONS} sections are not supported")));
        }
        for run in runs {
            if run.iter().any(|&id| !matches!(self.all[id].definition, Definition::Data(Section::Rodata, _))) {
                for id in run {
                    if let Definition::Data(section, _) = &mut self.all[id].definition {
                        *section = Section::Data;
                    }
                }
            }
        }
        Ok(())
    }

    /// Points each alias at the end of its chain.
    fn resolve_aliases(&mut self, module: &Module) -> Result<()> {
        for id in module.globals.keys() {
            let (mut chain, mut end) = (Vec::new(), id);
            while let Definition::Alias(next, offset) = self.all[end].definition
                && chain.len() <= self.all.len()
            {
                chain.push((end, offset));
                end = next;
            }
            let mut total = 0i64;
            for (alias, offset) in chain.into_iter().rev() {
                total = total.wrapping_add(offset);
                let size = self.all[end].size.saturating_sub(total as u64);
                let definition = match self.all[end].definition {
                    Definition::Code(_) | Definition::Data(..) => Definition::Alias(end, total),
                    _ if module.globals[end].address_space == space::LDS => Definition::Absent,
                    _ => {
                        let name = self.all[alias].display_name();
                        return Err(Error::at(
                            self.all[alias].pos,
                            format!("the alias `{name}` leads to no definition"),
                        ));
                    }
                };
                (self.all[alias].definition, self.all[alias].size) = (definition, size);
            }
        }
        Ok(())
    }

    fn note_use(&mut self, config: &Config, module: &Module, user: GlobalId, used: GlobalId) -> Result<()> {
        let global = &module.globals[used];
        let cause = match self.all[used].definition {
            Definition::Absent if is_defined(global) || global.address_space == space::LDS => {
                "has no address that a code object can hold"
            }
            Definition::Absent if config.format == Format::Loadable && global.linkage != Linkage::ExternWeak => {
                "is not defined: an hsaco must hold all that it uses, so link its definition in or use `-filetype=obj`"
            }
            Definition::Absent => {
                self.all[used].definition = Definition::Undefined;
                return Ok(());
            }
            _ => return Ok(()),
        };
        let (user, name) = (&self.all[user], self.all[used].display_name());
        let kind = if let Definition::Code(_) = user.definition { "function" } else { "the initialiser of" };
        Err(Error::at(user.pos, format!("{kind} `{}` uses `{name}`, which {cause}", user.display_name())))
    }

    /// The symbol that holds the bytes of another, and how far into it they start.
    pub fn holder(&self, id: GlobalId) -> (GlobalId, i64) {
        if let Definition::Alias(target, offset) = self.all[id].definition { (target, offset) } else { (id, 0) }
    }

    pub fn is_undefined(&self, id: GlobalId) -> bool {
        matches!(self.all[id].definition, Definition::Undefined)
    }

    pub fn is_function(&self, id: GlobalId) -> bool {
        matches!(self.all[self.holder(id).0].definition, Definition::Code(_))
    }
}

impl<'a> Symbol<'a> {
    /// A function's code is added later, and a declaration is absent until something uses it.
    fn new(config: &Config, module: &Module, number: usize, global: &'a Global) -> Result<Self> {
        // A leading 1 tells LLVM to take the rest as it is.
        let name = match global.name.strip_prefix(&[1]).unwrap_or(&global.name) {
            [] => format!("__unnamed_{number}").into_bytes().into(),
            name if name.contains(&0) => {
                return Err(refuse(global, "has a zero byte in its name, which ELF cannot hold"));
            }
            name => Cow::Borrowed(name),
        };
        let info = global.as_function().and_then(|function| function.attrs.kernel.as_ref());
        let has_handle = info.is_some_and(|info| info.runtime_handle.is_some());
        let binding = match global.linkage {
            Linkage::Internal if is_runtime_handle(global) || has_handle => Binding::Global,
            Linkage::Internal => Binding::Local,
            Linkage::Common if config.format != Format::Loadable => Binding::Global,
            Linkage::Weak | Linkage::LinkOnce | Linkage::Common | Linkage::ExternWeak => Binding::Weak,
            Linkage::External | Linkage::AvailableExternally | Linkage::Appending => Binding::Global,
        };
        let (mut is_hidden, asked) = (global.visibility == Visibility::Hidden, global.align.map(|align| align.bytes()));
        let (definition, size, align) = match &global.kind {
            GlobalKind::Function(function) if function.convention == Convention::Kernel => {
                is_hidden = false;
                (Definition::Absent, 0, asked.unwrap_or(0).max(KERNEL_ALIGN))
            }
            GlobalKind::Function(_) => (Definition::Absent, 0, asked.unwrap_or(0).max(4)),
            GlobalKind::Variable(variable) if is_defined(global) => {
                let size = module.types.size(variable.ty);
                // Scalar loads read whole, aligned dwords.
                let align = asked.unwrap_or(module.types.align(variable.ty).bytes()).max(4);
                match data(module, global, variable, size)? {
                    Definition::Data(..) if global.linkage == Linkage::Common && binding == Binding::Global => {
                        (Definition::Common, size.max(1).next_multiple_of(4), align)
                    }
                    definition => (definition, size, align),
                }
            }
            GlobalKind::Variable(_) => (Definition::Absent, 0, 1),
            GlobalKind::Alias(target) => match Initializer::new(module, *target, global.pos)?.relocations[..] {
                [address] => (Definition::Alias(address.global, address.addend), 0, 1),
                _ => return Err(refuse(global, "is an alias of something that is not a symbol")),
            },
        };
        let section_name = own_section(global).filter(|_| matches!(definition, Definition::Data(..)));
        if section_name
            .is_some_and(|name| !name.iter().all(|&byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte)))
        {
            return Err(refuse(global, "names a section with characters that are not supported"));
        }
        Ok(Self {
            name,
            binding,
            is_hidden,
            definition,
            section_name,
            text_section: None,
            size,
            align,
            pos: global.pos,
        })
    }

    pub fn display_name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }
}

/// A linker merges `.data.x` into `.data`, and so on, so such a name means nothing.
fn own_section(global: &Global) -> Option<&[u8]> {
    let name = global.section.as_deref().filter(|name| !name.is_empty())?;
    let is_part_of = |section: &Section| matches!(name.strip_prefix(section.name().as_bytes()), Some([] | [b'.', ..]));
    (!Section::ALL.iter().any(is_part_of)).then_some(name)
}

fn refuse(global: &Global, cause: &str) -> Box<Error> {
    Error::at(global.pos, format!("`{}` {cause}", global.display_name().escape_debug()))
}

fn data<'a>(module: &Module, global: &Global, variable: &Variable, size: u64) -> Result<Definition<'a>> {
    let is_llvms = global.name.starts_with(b"llvm.") || global.section.as_deref() == Some(b"llvm.metadata");
    let Some(value) = variable.initializer.filter(|_| !is_llvms && global.address_space != space::LDS) else {
        return Ok(Definition::Absent);
    };
    let data = Initializer::with_nulls(module, value, global.pos, crate::space::null)?;
    if data.relocations.iter().any(|relocation| relocation.bytes != 8) {
        return Err(refuse(global, "holds an address of other than 64 bits, which the loader cannot fill in"));
    }
    let section = match variable.constant {
        true if data.relocations.is_empty() && (size <= MAX_STORED_ZEROS || !data.is_zero()) => Section::Rodata,
        _ if data.is_zero() => Section::Bss,
        _ => Section::Data,
    };
    Ok(Definition::Data(section, data))
}
