//! OpenCL's blocks, as clang before version 21 leaves them: a kernel marked `enqueued-block` is enqueued by its address,
//! which must become that of a handle for the runtime to fill in.

use crate::space;
use rustc_hash::FxHashMap;
use warplow_ir::{Compound, Convention, Global, GlobalKind, Linkage, Op, Type, Unit, Variable, Visibility};

pub fn add_handles(Unit { module, bodies }: &mut Unit) {
    let mut handles = FxHashMap::default();
    for id in module.globals.keys() {
        let kernel = &mut module.globals[id];
        let GlobalKind::Function(function) = &mut kernel.kind else { continue };
        let attrs = &mut function.attrs;
        if function.convention != Convention::Kernel
            || attrs.string("enqueued-block").is_none()
            || attrs.string("runtime-handle").is_some()
        {
            continue;
        }
        if kernel.name.is_empty() {
            kernel.name = format!("__amdgpu_enqueued_kernel.{}", handles.len()).into_bytes().into();
        }
        let (name, pos) = (format!("{}.runtime_handle", String::from_utf8_lossy(&kernel.name)), kernel.pos);
        attrs.set_string("runtime-handle", name.clone());
        kernel.linkage = Linkage::External;
        // The address of the descriptor, and the sizes of the private and the group segment.
        let ty =
            module.types.intern(Compound::Struct { fields: [Type::I64, Type::I32, Type::I32].into(), packed: false });
        let zeros = module.constants.constant(Op::Zero, ty);
        let handle = Global {
            name: name.into_bytes().into(),
            linkage: Linkage::External,
            odr: false,
            visibility: Visibility::Default,
            address_space: space::GLOBAL,
            align: None,
            section: None,
            pos,
            kind: GlobalKind::Variable(Variable { externally_initialized: true, ..Variable::new(ty, Some(zeros)) }),
        };
        handles.insert(id, module.globals.push(handle));
    }
    if handles.is_empty() {
        return;
    }
    let tables = bodies.iter_mut().map(|(_, body)| &mut body.values).chain([&mut module.constants]);
    for inst in tables.flat_map(|values| values.insts.values_mut()) {
        if let Op::Global(id) = &mut inst.op {
            *id = handles.get(id).copied().unwrap_or(*id);
        }
    }
}
