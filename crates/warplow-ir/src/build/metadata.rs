//! What metadata means on an instruction and in a named list. `docs/guide/semantics.md` lists the kinds that are hints.

use crate::{AliasScope, Result, Type, Value};
use crate::{Align, Body, Convention, Flags, Function, GlobalId, GlobalKind, Module, Op, ParamAttrs, ParamFlags};
use std::sync::Arc;

/// One operand of a plain node.
#[derive(Clone)]
pub enum Item<N> {
    Node(N),
    String(String),
    Bits(u64),
    /// Also one behind a cast.
    Global(GlobalId),
    /// `undef` or `poison`, which stands for its type.
    Undef(Type),
    Other,
}

impl<N> Item<N> {
    /// No string that means something is long.
    pub fn string(text: &[u8]) -> Self {
        if text.len() > LONGEST_STRING { Self::Other } else { Self::String(String::from_utf8_lossy(text).into_owned()) }
    }
}

/// A longer one is not copied, since any number of nodes may name it.
const LONGEST_STRING: usize = 4096;

const MOST_SCOPES: usize = 256;
/// No real type has more ancestors, and a cycle must end.
const MOST_ANCESTORS: usize = 16;

/// Both vendors give it this number.
const STACK_SPACE: u64 = 5;

/// A kind of metadata on an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Attachment {
    /// Its node does not matter.
    Flag(Flags),
    Loop,
    FpMath,
    CallAlign,
    ExcludedSpaces,
    Relaxations,
    /// Not attached, but the first argument of an intrinsic that [`names_register`].
    Register,
    /// `!alias.scope`, or `!noalias`.
    Scopes {
        excludes: bool,
    },
    AccessType,
    Range,
}

impl Attachment {
    #[inline]
    pub fn named(kind: &[u8]) -> Option<Self> {
        Some(match kind {
            b"invariant.load" => Self::Flag(Flags::INVARIANT),
            b"nontemporal" => Self::Flag(Flags::NONTEMPORAL),
            b"amdgpu.ignore.denormal.mode" => Self::Flag(Flags::ANY_DENORMALS),
            b"amdgpu.no.remote.memory" => Self::Flag(Flags::NO_REMOTE_MEMORY),
            b"amdgpu.no.fine.grained.memory" => Self::Flag(Flags::NO_FINE_GRAINED_MEMORY),
            b"noalias.addrspace" => Self::ExcludedSpaces,
            b"mmra" => Self::Relaxations,
            b"alias.scope" => Self::Scopes { excludes: false },
            b"noalias" => Self::Scopes { excludes: true },
            b"tbaa" => Self::AccessType,
            b"range" => Self::Range,
            b"llvm.loop" => Self::Loop,
            b"fpmath" => Self::FpMath,
            b"callalign" => Self::CallAlign,
            _ => return None,
        })
    }
}

pub fn names_register(intrinsic: &[u8]) -> bool {
    [&b"llvm.read_register."[..], b"llvm.read_volatile_register.", b"llvm.write_register."]
        .iter()
        .any(|stem| intrinsic.starts_with(stem))
}

/// A named list of nodes.
#[derive(Clone, Copy)]
pub enum List {
    ModuleFlags,
    Annotations,
    PrintfFormats,
    OpenClVersion,
}

impl List {
    pub fn named(name: &[u8]) -> Option<Self> {
        match name {
            b"llvm.module.flags" => Some(Self::ModuleFlags),
            b"llvm.printf.fmts" => Some(Self::PrintfFormats),
            b"opencl.ocl.version" => Some(Self::OpenClVersion),
            b"nvvm.annotations" => Some(Self::Annotations),
            _ => None,
        }
    }
}

/// A reader's metadata.
pub trait Nodes {
    type Node: Copy + PartialEq;

    /// The operands of a plain node; nothing for a specialised one.
    fn items(&mut self, node: Self::Node) -> Result<Vec<Item<Self::Node>>>;

    fn module(&mut self) -> &mut Module;

    /// A number that no other node has.
    fn number(node: Self::Node) -> u64;

    /// Nothing, unless each has a domain. A longer list than anyone writes would take long to compare.
    fn scopes(&mut self, list: Self::Node) -> Result<Arc<[AliasScope]>> {
        let (items, mut scopes) = (self.items(list)?, Vec::new());
        for item in items.iter().filter(|_| items.len() <= MOST_SCOPES) {
            let &Item::Node(scope) = item else { return Ok(Arc::default()) };
            let [_, Item::Node(domain), ..] = self.items(scope)?[..] else { return Ok(Arc::default()) };
            scopes.push(AliasScope { domain: Self::number(domain), scope: Self::number(scope) });
        }
        scopes.sort_unstable();
        Ok(scopes.into())
    }

    /// The names of the scalar type that a tag accesses and of its ancestors, root first. Nothing for any other form.
    /// LLVM takes equal nodes for one, so their numbers would not do.
    fn type_path(&mut self, tag: Self::Node) -> Result<Arc<[String]>> {
        let (mut node, mut path) =
            (if let [Item::Node(_), Item::Node(ty), ..] = self.items(tag)?[..] { ty } else { tag }, vec![]);
        while path.len() < MOST_ANCESTORS {
            match &self.items(node)?[..] {
                [Item::String(root)] => return Ok([root.clone()].into_iter().chain(path.into_iter().rev()).collect()),
                [Item::String(name), Item::Node(parent)] | [Item::String(name), Item::Node(parent), Item::Bits(0)] => {
                    node = *parent;
                    path.push(name.clone());
                }
                _ => break,
            }
        }
        Ok(Arc::default())
    }

    /// The nodes that `node` lists, other than itself.
    fn rows(&mut self, node: Self::Node) -> Result<Vec<Self::Node>> {
        let other_node = |item| if let Item::Node(row) = item { Some(row).filter(|&row| row != node) } else { None };
        Ok(self.items(node)?.into_iter().filter_map(other_node).collect())
    }

    /// Applies one node of a named list to the module.
    fn apply_row(&mut self, list: List, row: Self::Node) -> Result<()> {
        match (list, &self.items(row)?[..]) {
            (List::ModuleFlags, [_, Item::String(key), Item::Bits(value)]) => {
                self.module().flags.push((key.clone(), *value));
            }
            (List::OpenClVersion, &[Item::Bits(major), Item::Bits(minor), ..]) => {
                self.module().opencl_version.get_or_insert([major, minor]);
            }
            (List::PrintfFormats, [Item::String(format), ..]) => self.module().printf_formats.push(format.clone()),
            (List::PrintfFormats, [_, ..]) => {
                let message =
                    format!("a format of `!llvm.printf.fmts` must be a string of at most {LONGEST_STRING} bytes");
                return Err(crate::Error::at(crate::Pos::UNKNOWN, message));
            }
            (List::Annotations, &[Item::Global(id), ref pairs @ ..]) => {
                for pair in pairs.chunks_exact(2) {
                    let [Item::String(key), value] = pair else { continue };
                    let listed = if let Item::Node(node) = *value { self.items(node)? } else { vec![value.clone()] };
                    match &mut self.module().globals[id].kind {
                        GlobalKind::Function(function) => {
                            numbers(listed).for_each(|number| annotate_function(function, key, number));
                        }
                        GlobalKind::Variable(variable) if !matches!(value, Item::Bits(0)) => {
                            variable.annotations.push(key.clone());
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// What an attachment does to the instruction that has it.
    fn effect(&mut self, attachment: Attachment, node: Self::Node) -> Result<Effect> {
        let flag_if = |holds, flag| Effect::Flags(if holds { flag } else { Flags::empty() });
        Ok(match attachment {
            Attachment::Flag(flag) => Effect::Flags(flag),
            Attachment::Loop => {
                let mut hints = Flags::empty();
                for row in self.rows(node)? {
                    let items = self.items(row)?;
                    let [Item::String(key), rest @ ..] = &items[..] else { continue };
                    hints |= match (key.strip_prefix("llvm.loop.unroll."), rest) {
                        (Some("disable"), []) => Flags::NO_UNROLL,
                        (Some("enable" | "full"), []) => Flags::UNROLL,
                        (Some("count"), &[Item::Bits(count)]) => Flags::unrolling_by(count),
                        _ => Flags::empty(),
                    };
                }
                Effect::Flags(hints)
            }
            Attachment::FpMath => {
                let is_loose =
                    matches!(self.items(node)?[..], [Item::Bits(ulps)] if f32::from_bits(ulps as u32) >= 2.5);
                flag_if(is_loose, Flags::LOOSE)
            }
            Attachment::ExcludedSpaces => {
                let bounds: Vec<_> = numbers(self.items(node)?).collect();
                flag_if(
                    bounds.as_chunks().0.iter().any(|&[from, to]| (from..to).contains(&STACK_SPACE)),
                    Flags::NOT_STACK,
                )
            }
            Attachment::Relaxations => {
                // The node is one tag, or a list of them.
                let (mut names_shared, mut names_other) = (false, false);
                for tag in self.rows(node)?.into_iter().chain([node]) {
                    if let [Item::String(key), Item::String(space)] = &self.items(tag)?[..]
                        && key == "amdgpu-synchronize-as"
                    {
                        *if space == "local" { &mut names_shared } else { &mut names_other } = true;
                    }
                }
                flag_if(names_shared && !names_other, Flags::SHARED_ONLY)
            }
            Attachment::Register => match &self.items(node)?[..] {
                [Item::String(name)] => Effect::Register(name.clone()),
                _ => Effect::Register(String::new()),
            },
            Attachment::Scopes { excludes } => Effect::Scopes { excludes, scopes: self.scopes(node)? },
            Attachment::AccessType => Effect::TypePath(self.type_path(node)?),
            Attachment::Range => match self.items(node)?[..] {
                [Item::Bits(first), Item::Bits(end)] => Effect::Range([first, end]),
                _ => Effect::Flags(Flags::empty()),
            },
            Attachment::CallAlign => Effect::StackAlignments(numbers(self.items(node)?).collect()),
        })
    }
}

pub enum Effect {
    Flags(Flags),
    StackAlignments(Vec<u64>),
    /// Makes the first operand an `i128` that holds this name, or as much of it as fits.
    Register(String),
    Scopes {
        excludes: bool,
        scopes: Arc<[AliasScope]>,
    },
    TypePath(Arc<[String]>),
    Range([u64; 2]),
}

impl Effect {
    pub fn apply(&self, body: &mut Body, value: Value) {
        match (self, body.values[value].op) {
            (&Self::Flags(flags), _) => body.values[value].flags |= flags,
            (Self::Scopes { excludes, scopes }, _) => {
                let own = body.promises.entry(value).or_default();
                *if *excludes { &mut own.excluded } else { &mut own.within } = scopes.clone();
            }
            (Self::TypePath(path), _) => body.promises.entry(value).or_default().type_path = path.clone(),
            (&Self::Range(range), _) => body.promises.entry(value).or_default().range = Some(range),
            (Self::Register(name), Op::TargetIntrinsic(_)) => {
                let bytes = crate::Span::append(&mut body.values.bytes, name.bytes().chain([0; 16]).take(16));
                let name = body.values.constant(Op::Bytes(bytes), Type::int(128));
                body.values.operands_mut(value).iter_mut().take(1).for_each(|first| *first = name);
            }
            (Self::StackAlignments(entries), Op::Call(id)) => {
                let site = &mut body.calls[id];
                entries.iter().for_each(|&entry| set_stack_align(&mut site.result, &mut site.params, entry));
            }
            _ => {}
        }
    }
}

pub(super) fn numbers<N>(items: Vec<Item<N>>) -> impl Iterator<Item = u64> {
    items.into_iter().filter_map(|item| if let Item::Bits(bits) = item { Some(bits) } else { None })
}

/// The upper half of `entry` counts from the result, and the lower half is the alignment.
fn set_stack_align(result: &mut ParamAttrs, params: &mut [ParamAttrs], entry: u64) {
    if let Some(attrs) = std::iter::once(result).chain(params).nth((entry >> 16) as usize) {
        attrs.stack_align = Some(Align::covering(entry & 0xffff));
    }
}

fn annotate_function(function: &mut Function, key: &str, value: u64) {
    let (attribute, axis) = match key {
        "kernel" if value != 0 => return function.convention = Convention::Kernel,
        "align" => return set_stack_align(&mut function.result, &mut function.params, value),
        "grid_constant" => {
            if let Some(param) = function.params.get_mut((value as usize).wrapping_sub(1)) {
                param.flags |= ParamFlags::GRID_CONSTANT;
            }
            return;
        }
        "maxntidx" | "maxntidy" | "maxntidz" => ("nvvm.maxntid", key.as_bytes()[7] - b'x'),
        "reqntidx" | "reqntidy" | "reqntidz" => ("nvvm.reqntid", key.as_bytes()[7] - b'x'),
        "cluster_dim_x" | "cluster_dim_y" | "cluster_dim_z" => ("nvvm.cluster_dim", key.as_bytes()[12] - b'x'),
        "maxclusterrank" | "cluster_max_blocks" => ("nvvm.maxclusterrank", 0),
        "minctasm" => ("nvvm.minctasm", 0),
        "maxnreg" => ("nvvm.maxnreg", 0),
        // These list parameters, so each value goes after the last.
        "rdoimage" | "wroimage" | "rdwrimage" | "sampler" => {
            let key = format!("nvvm.{key}");
            let list = function.attrs.string(&key).map_or(value.to_string(), |list| format!("{list},{value}"));
            return function.attrs.set_string(&key, list);
        }
        _ => return,
    };
    let (value, axis) = (value.to_string(), usize::from(axis));
    let mut axes: Vec<&str> = function.attrs.string(attribute).map_or(Vec::new(), |old| old.split(',').collect());
    axes.resize(axes.len().max(axis + 1), "1");
    axes[axis] = &value;
    let axes = axes.join(",");
    function.attrs.set_string(attribute, axes);
}
