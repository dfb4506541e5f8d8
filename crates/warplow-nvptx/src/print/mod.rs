//! The PTX printer. A module is its header, the prototypes of the functions that are named, the variables in an order
//! where each follows those that it points to, and then the functions.

#[macro_use]
mod text;

mod asm;
mod coalesce;
mod function;
mod instruction;
mod kernels;
mod names;
mod ordering;
mod record;
mod registers;
mod signature;
mod template;
mod variables;

pub use function::{FunctionText, Printer};
pub use kernels::{KernelResources, describe};
pub use names::Names;

use crate::target::{Nvptx, has_separate_samplers};
use cranelift_entity::EntitySet;
use warplow_ir::{Convention, Error, Global, GlobalId, GlobalKind, Linkage, Module, Pos, Result};

/// The PTX version that the text so far needs.
#[derive(Clone, Copy, Debug, Default)]
struct Version(u32);

impl Version {
    fn require(&mut self, target: &Nvptx, version: u32, what: &str, pos: Pos) -> Result<()> {
        self.0 = self.0.max(target.config.allow(version, what).map_err(|message| Error::at(pos, message))?);
        Ok(())
    }
}

fn is_defined(global: &Global) -> bool {
    global.linkage != Linkage::AvailableExternally
        && match &global.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_some(),
            GlobalKind::Function(function) => function.defined,
            GlobalKind::Alias(_) => true,
        }
}

fn linkage(global: &Global) -> &'static str {
    match global.linkage {
        _ if !is_defined(global) => ".extern ",
        Linkage::Internal => "",
        Linkage::Weak | Linkage::LinkOnce | Linkage::Common => ".weak ",
        _ => ".visible ",
    }
}

pub fn module(target: &Nvptx, functions: &[(GlobalId, FunctionText)]) -> Result<Vec<u8>> {
    let module = target.module;
    let mut version =
        Version(functions.iter().map(|(_, function)| function.version).fold(target.config.least_version(), u32::max));
    let mut named = EntitySet::new();
    for &id in functions.iter().flat_map(|(_, function)| &function.named) {
        named.insert(id);
    }
    let variables = variables::print(target, &mut named, &mut version)?;
    let aliases = aliases(target, &mut named, &mut version)?;
    version.0 = version.0.max(asm::version_needed(&module.asm, target.config));

    let size = variables.len() + functions.iter().map(|(_, function)| function.text.len()).sum::<usize>();
    let mut text = Vec::with_capacity(size + 4096);
    let out = &mut text;
    let texture_mode = if has_separate_samplers(module) { ", texmode_independent" } else { "" };
    // `fatbinary` drops the first line of the PTX that it embeds.
    put!(
        out,
        "// Made by Warplow\n.version ",
        version.0 / 10,
        ".",
        version.0 % 10,
        "\n.target ",
        target.config.processor.name,
        texture_mode
    );
    put!(out, "\n.address_size 64\n\n", &module.asm[..]);
    for (id, global) in module.globals.iter().filter(|&(id, _)| named.contains(id)) {
        if let Some(function) = global.as_function() {
            signature::print(out, target, id, function);
            put!(out, ";\n");
        }
    }
    put!(out, &variables[..]);
    for (_, function) in functions {
        put!(out, "\n", &function.text[..]);
    }
    put!(out, &aliases[..]);
    for (id, file) in module.lines.files() {
        put!(out, ".file ", id.as_u32() + 1, " \"", file.escaped_path().as_str(), "\"\n");
    }
    inlined_names(out, module, functions);
    Ok(text)
}

/// The names that `.loc` gives to inlined functions.
fn inlined_names(out: &mut Vec<u8>, module: &Module, functions: &[(GlobalId, FunctionText)]) {
    let mut names = EntitySet::new();
    functions.iter().flat_map(|(_, function)| &function.inlined).for_each(|&name| _ = names.insert(name));
    if names.is_empty() {
        return;
    }
    put!(out, ".section .debug_str {\n");
    for name in names.iter() {
        put!(out, "$L__name", name.as_u32(), ":\n.b8 ");
        for &byte in module.lines.name(name) {
            put!(out, u32::from(byte), ",");
        }
        put!(out, "0\n");
    }
    put!(out, "}\n");
}

/// Exports the aliases of functions. Code and initialisers name what an alias stands for, so no other needs a symbol.
fn aliases(target: &Nvptx, named: &mut EntitySet<GlobalId>, version: &mut Version) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for (id, alias) in target.module.globals.iter().filter(|(_, global)| matches!(global.kind, GlobalKind::Alias(_))) {
        let (aliasee, offset) = target.aliases.resolve(id);
        let global = &target.module.globals[aliasee];
        let Some(function) = global.as_function().filter(|_| alias.linkage != Linkage::Internal) else { continue };
        if offset != 0 || function.convention == Convention::Kernel || matches!(linkage(global), ".weak " | ".extern ")
        {
            return Err(Error::at(
                alias.pos,
                "PTX can only alias a device function that is defined here and is not weak",
            ));
        }
        version.require(target, 63, "an alias", alias.pos)?;
        named.insert(aliasee);
        signature::print(&mut text, target, id, function);
        put!(&mut text, ";\n.alias ", target.names.of(id), ", ", target.names.of(aliasee), ";\n");
    }
    Ok(text)
}
