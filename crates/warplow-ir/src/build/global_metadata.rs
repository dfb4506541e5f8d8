//! What the metadata on a function or a variable means.

use super::metadata::{Item, Nodes, numbers};
use crate::{Convention, Global, GlobalId, GlobalKind, KernelInfo, Kind, ParamInfo, Result, Type};

#[derive(Clone, Copy)]
pub enum GlobalAttachment {
    AbsoluteSymbol,
    Associated,
    LdsId,
    RequiredSize,
    SizeHint,
    VectorHint,
    /// A string for each parameter.
    Params(fn(&mut ParamInfo) -> &mut String),
}

impl GlobalAttachment {
    pub fn named(kind: &[u8]) -> Option<Self> {
        Some(match kind {
            b"absolute_symbol" => Self::AbsoluteSymbol,
            b"associated" => Self::Associated,
            b"llvm.amdgcn.lds.kernel.id" => Self::LdsId,
            b"reqd_work_group_size" => Self::RequiredSize,
            b"work_group_size_hint" => Self::SizeHint,
            b"vec_type_hint" => Self::VectorHint,
            b"kernel_arg_name" => Self::Params(|param| &mut param.name),
            b"kernel_arg_type" => Self::Params(|param| &mut param.type_name),
            b"kernel_arg_base_type" => Self::Params(|param| &mut param.base_type),
            b"kernel_arg_access_qual" => Self::Params(|param| &mut param.access),
            b"kernel_arg_type_qual" => Self::Params(|param| &mut param.qualifiers),
            _ => return None,
        })
    }

    pub fn apply<R: Nodes>(self, reader: &mut R, id: GlobalId, node: R::Node) -> Result<()> {
        let items = reader.items(node)?;
        let module = reader.module();
        let associated = match items[..] {
            [Item::Global(other)] => Some(module.globals[other].name.clone()),
            _ => None,
        };
        let global = &mut module.globals[id];
        if let (Self::AbsoluteSymbol, GlobalKind::Variable(variable)) = (self, &mut global.kind) {
            // A wider range only bounds an address that a linker will choose.
            let &[Item::Bits(start), Item::Bits(end)] = &items[..] else { return Ok(()) };
            variable.address = (start.checked_add(1) == Some(end)).then_some(start);
        }
        let count = global.as_function().map_or(0, |function| function.params.len());
        let Some(kernel) = kernel_info(global) else { return Ok(()) };
        match self {
            Self::AbsoluteSymbol => {}
            Self::Associated => kernel.runtime_handle = associated,
            Self::LdsId => kernel.lds_id = numbers(items).next().map(|id| id as u32),
            Self::RequiredSize => kernel.required_size = block_shape(items),
            Self::SizeHint => kernel.size_hint = block_shape(items),
            Self::VectorHint => {
                if let [Item::Undef(ty), Item::Bits(is_signed)] = items[..] {
                    kernel.vector_hint = Some(opencl_name(ty, is_signed != 0));
                }
            }
            Self::Params(field) => {
                for (index, item) in items.into_iter().take(count).enumerate() {
                    if let Item::String(text) = item {
                        *field(kernel.param(index)) = text;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Keeps the IR's name for a kernel's parameter, unless metadata has given it one.
pub fn name_param(global: &mut Global, index: usize, name: &[u8]) {
    if global.as_function().is_some_and(|function| index < function.params.len())
        && let Some(param) = kernel_info(global).map(|kernel| kernel.param(index))
        && param.name.is_empty()
    {
        param.name = String::from_utf8_lossy(name).into_owned();
    }
}

fn kernel_info(global: &mut Global) -> Option<&mut KernelInfo> {
    match &mut global.kind {
        GlobalKind::Function(function) if function.convention == Convention::Kernel => {
            Some(function.attrs.kernel.get_or_insert_default())
        }
        _ => None,
    }
}

/// Anything but three positive numbers requires nothing, as in LLVM.
fn block_shape<N>(items: Vec<Item<N>>) -> Option<[u32; 3]> {
    numbers(items)
        .map(|size| size.try_into().ok().filter(|&size| size != 0))
        .collect::<Option<Vec<u32>>>()?
        .try_into()
        .ok()
}

fn opencl_name(ty: Type, is_signed: bool) -> String {
    let lane = match (ty.kind(), ty.int_bits()) {
        (_, Some(8)) => "char",
        (_, Some(16)) => "short",
        (_, Some(32)) => "int",
        (_, Some(64)) => "long",
        (Kind::Half, _) => "half",
        (Kind::Float, _) => "float",
        (Kind::Double, _) => "double",
        _ => return "unknown".into(),
    };
    let lanes = if ty.is_vector() { ty.lanes().to_string() } else { String::new() };
    format!("{}{lane}{lanes}", if is_signed || ty.is_float() { "" } else { "u" })
}
