//! Which of a module's globals its own output can be relied on to define.

use crate::processor::{Config, Format};
use warplow_ir::{Convention, Global, Linkage, Module, Visibility};

/// Whether the output holds a global, so that code can reach it without the GOT.
pub fn is_defined(global: &Global) -> bool {
    global.has_definition() && global.linkage != Linkage::AvailableExternally
}

/// Whether a linker may yet put a definition that does something else in its place.
pub fn is_replaceable(config: &Config, global: &Global) -> bool {
    global.is_interposable() && config.format != Format::Loadable
}

/// clang leaves a HIP program's device functions hidden, for its optimiser to treat as the module's own: a program in
/// several files is linked before that. A module without kernels is a library, and stays whole.
pub fn internalize_hidden(module: &mut Module) {
    let convention = |global: &Global| global.as_function().filter(|function| function.defined).map(|it| it.convention);
    if module.globals.values().any(|global| convention(global) == Some(Convention::Kernel)) {
        for global in module.globals.values_mut() {
            if global.visibility == Visibility::Hidden && convention(global) == Some(Convention::Device) {
                (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Default);
            }
        }
    }
}
