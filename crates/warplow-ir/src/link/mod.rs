//! The linker.
//!
//! It adds to a module that is already there. Symbols are bound by name, and a definition is then moved over with its
//! types, globals and intrinsics renumbered. An input gives all its definitions. A library gives only those that
//! something declares, and no other function of it is even read if it is bitcode.

mod import;
mod merge;
mod parsed;

pub(crate) use import::TypeMap;
pub use parsed::Parsed;

use crate::{Body, Convention, Error, Global, GlobalId, GlobalKind, Linkage, Module, Pos, Result, Unit, Visibility};
use cranelift_entity::{EntityRef, EntitySet};
use import::Import;
use rustc_hash::{FxHashMap, FxHashSet};

/// A module whose function bodies are fetched one at a time.
pub(crate) trait Source {
    fn module(&self) -> &Module;

    /// It is asked for once at most, and may add types and intrinsics to the module.
    fn take_body(&mut self, function: GlobalId) -> Result<Body>;
}

struct Loaded {
    module: Module,
    bodies: FxHashMap<GlobalId, Body>,
}

impl Source for Loaded {
    fn module(&self) -> &Module {
        &self.module
    }

    fn take_body(&mut self, function: GlobalId) -> Result<Body> {
        Ok(self.bodies.remove(&function).unwrap_or_default())
    }
}

/// A module to link into another, which must have the same data layout.
pub struct Linkable<'a> {
    pub(crate) source: Box<dyn Source + 'a>,
    pub(crate) base: Pos,
}

impl Linkable<'_> {
    /// `base` is added to each position in `unit`, so that a position tells which source it is in. With
    /// [`Pos::UNKNOWN`] the positions are dropped.
    pub fn new(Unit { module, bodies }: Unit, base: Pos) -> Self {
        Self { source: Box::new(Loaded { module, bodies: bodies.into_iter().collect() }), base }
    }

    pub(crate) fn module(&self) -> &Module {
        self.source.module()
    }
}

/// Adds to `unit` everything in `inputs`, and from `libraries` what is then declared but not defined.
///
/// What a library gives becomes internal. If several define a name, the first has it. A declaration that nothing
/// defines stays one. Existing globals keep their ids. No body is verified, nor needs to be.
pub fn link(unit: &mut Unit, inputs: Vec<Linkable>, libraries: Vec<Linkable>) -> Result<()> {
    link_with_exports(unit, inputs, libraries, &Exports::default())
}

type Exports<'a> = FxHashSet<&'a [u8]>;

/// Adds from `libraries` what is declared or among `exports`, and makes all other definitions internal, but for kernels.
pub fn link_program(unit: &mut Unit, libraries: Vec<Linkable>, exports: &[String]) -> Result<()> {
    let mut missing: Exports = exports.iter().map(String::as_bytes).collect();
    link_with_exports(unit, Vec::new(), libraries, &missing)?;
    for global in unit.module.globals.values_mut() {
        if is_bound_by_name(global) && Strength::of(global) >= Strength::Weak && !missing.remove(&*global.name) {
            internalize(global);
        }
    }
    match exports.iter().find(|name| missing.contains(name.as_bytes())) {
        Some(name) => Err(Error::at(Pos::UNKNOWN, format!("`{name}` is to be exported, but no input defines it"))),
        None => Ok(()),
    }
}

fn internalize(global: &mut Global) {
    if global.as_function().is_none_or(|function| function.convention != Convention::Kernel) {
        (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Default);
    }
}

fn link_with_exports(
    unit: &mut Unit,
    inputs: Vec<Linkable>,
    libraries: Vec<Linkable>,
    exports: &Exports,
) -> Result<()> {
    let exported = unit.module.globals.iter().filter(|(_, global)| is_bound_by_name(global));
    let by_name = exported.map(|(id, global)| (global.name.clone(), id)).collect();
    let mut output = Output { unit, by_name, declared: Vec::new() };
    for input in inputs {
        output.add_input(Import::new(input))?;
    }
    if !libraries.is_empty() {
        output.search(libraries.into_iter().map(Import::new).collect(), exports)?;
    }
    drop_replaced_bodies(unit);
    rename_clashes(&mut unit.module);
    unit.module.lines.sort();
    Ok(())
}

/// Each `appending` array is a variable of its own, until they are joined.
fn is_bound_by_name(global: &Global) -> bool {
    !global.name.is_empty() && !matches!(global.linkage, Linkage::Internal | Linkage::Appending)
}

/// Of two globals with one name, the stronger is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Declared,
    /// `available_externally`
    Copied,
    Weak,
    /// It is not dropped for a weak one, though that might be smaller.
    Common,
    Strong,
}

impl Strength {
    fn of(global: &Global) -> Self {
        match global.linkage {
            _ if !global.has_definition() => Self::Declared,
            Linkage::AvailableExternally => Self::Copied,
            Linkage::Weak | Linkage::LinkOnce => Self::Weak,
            Linkage::Common => Self::Common,
            _ => Self::Strong,
        }
    }
}

/// The module that is being added to.
struct Output<'u> {
    unit: &'u mut Unit,
    by_name: FxHashMap<Box<[u8]>, GlobalId>,
    /// The names that are new since the libraries were last searched.
    declared: Vec<GlobalId>,
}

impl Output<'_> {
    fn add_input(&mut self, mut input: Import) -> Result<()> {
        for own in input.module().globals.keys() {
            let id = input.global(self, own)?;
            let (old, new) = (&self.unit.module.globals[id], &input.module().globals[own]);
            if !is_bound_by_name(new) {
                continue;
            }
            let size = |module: &Module, global: &Global| global.as_variable().map(|it| module.types.size(it.ty));
            let is_larger_common = (old.linkage, new.linkage) == (Linkage::Common, Linkage::Common)
                && size(input.module(), new) > size(&self.unit.module, old);
            match (Strength::of(old), Strength::of(new)) {
                (Strength::Strong, Strength::Strong) if !(old.odr && new.odr) => {
                    let message = format!("`@{}` is defined in two of the inputs", new.display_name());
                    return Err(Error::at(input.position(new.pos), message));
                }
                (old, new) if new > old || is_larger_common => input.define(self, own, id)?,
                _ if (old.linkage, new.linkage) == (Linkage::LinkOnce, Linkage::Weak) => input.define(self, own, id)?,
                _ if (old.linkage, new.linkage) == (Linkage::ExternWeak, Linkage::External) => {
                    self.unit.module.globals[id].linkage = Linkage::External;
                }
                _ => {}
            }
        }
        input.define_private(self)?;
        for own in input.module().globals.keys() {
            if input.module().globals[own].linkage == Linkage::Appending {
                let id = input.global(self, own)?;
                merge::append(&mut self.unit.module, id)?;
            }
        }
        input.finish(self);
        let (module, added) = (&mut self.unit.module, input.module());
        module.asm.extend_from_slice(&added.asm);
        merge::printf_formats(&mut module.printf_formats, &added.printf_formats, input.position(Pos(0)))?;
        merge::flags(&mut module.flags, &added.flags, input.position(Pos(0)))?;
        module.opencl_version = module.opencl_version.or(added.opencl_version);
        if module.triple.is_empty() {
            module.triple.clone_from(&added.triple);
        }
        Ok(())
    }

    fn search(&mut self, mut libraries: Vec<Import>, exports: &Exports) -> Result<()> {
        let mut index = FxHashMap::default();
        for (library, import) in libraries.iter().enumerate().rev() {
            let globals = import.module().globals.iter();
            let offered = globals.filter(|(_, it)| is_bound_by_name(it) && Strength::of(it) >= Strength::Weak);
            index.extend(offered.map(|(own, global)| (global.name.clone(), (library, own))));
        }
        let mut offered: Vec<_> = exports.iter().filter_map(|&name| index.get(name).copied()).collect();
        offered.sort();
        for (library, own) in offered {
            libraries[library].global(self, own)?;
        }
        self.declared = self.unit.module.globals.keys().collect();
        while !self.declared.is_empty() {
            for id in std::mem::take(&mut self.declared) {
                let global = &self.unit.module.globals[id];
                if !is_bound_by_name(global) || Strength::of(global) >= Strength::Weak {
                    continue;
                }
                let Some(&(library, own)) = index.get(&global.name) else { continue };
                let library = &mut libraries[library];
                library.global(self, own)?;
                library.define(self, own, id)?;
                library.define_private(self)?;
                let global = &mut self.unit.module.globals[id];
                if !exports.contains(&*global.name) {
                    internalize(global);
                }
            }
        }
        libraries.iter().for_each(|library| library.finish(self));
        Ok(())
    }
}

/// Where a stronger definition has taken the place of a function's, the last body is the one that counts.
fn drop_replaced_bodies(Unit { module, bodies }: &mut Unit) {
    let mut seen = EntitySet::new();
    bodies.reverse();
    bodies.retain(|&(id, _)| matches!(module.globals[id].kind, GlobalKind::Function(_)) && seen.insert(id));
    bodies.reverse();
}

/// Gives a suffix to each internal symbol whose name is taken.
fn rename_clashes(module: &mut Module) {
    let exported = module.globals.values().filter(|global| global.linkage != Linkage::Internal);
    let mut taken: FxHashSet<Box<[u8]>> = exported.map(|global| global.name.clone()).collect();
    for (id, global) in module.globals.iter_mut() {
        while global.linkage == Linkage::Internal && !global.name.is_empty() && !taken.insert(global.name.clone()) {
            global.name = [&global.name[..], format!(".{}", id.index()).as_bytes()].concat().into();
        }
    }
}
