//! Metadata. The first pass only notes where each node starts; the few that matter are read at the end.

use super::Reader;
use super::cursor::{Name, to_string};
use super::names::Numbered;
use crate::{Align, CastOp, Convention, Error, Flags, Function, GlobalId, GlobalKind, Op, ParamAttrs, ParamFlags};
use crate::{Pos, Result, Type, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Numbered(u32),
    /// Written in place, at this offset.
    Inline(u32),
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Node(Node),
    String(&'a [u8]),
    Bits(u64),
    Global(GlobalId),
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Attachment {
    Loop,
    FpMath,
    CallAlign,
}

/// Offsets into the source, or zero.
#[derive(Clone, Copy, Default)]
struct NodeSlot {
    definition: u32,
    last_use: u32,
}

#[derive(Default)]
pub(super) struct MetadataTable {
    nodes: Numbered<NodeSlot>,
    /// With the index of the body.
    attachments: Vec<(usize, Value, Attachment, Node)>,
    annotations: Vec<Node>,
    module_flags: Vec<Node>,
}

impl<'a> Reader<'a> {
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let (pos, name) = (self.text.pos(), self.text.name()?);
        self.text.expect(b'=')?;
        let Name::Number(number) = name else {
            let node = self.node()?;
            match name {
                Name::Text(b"nvvm.annotations") => self.metadata.annotations.push(node),
                Name::Text(b"llvm.module.flags") => self.metadata.module_flags.push(node),
                _ => {}
            }
            return Ok(());
        };
        self.text.eat_word("distinct");
        if std::mem::replace(&mut self.metadata.nodes.slot(number).definition, self.text.at() as u32) != 0 {
            return Err(Error::at(pos, format!("`!{number}` is defined twice")));
        }
        self.node().map(drop)
    }

    /// Skips a reference to a node, or a node written in place.
    #[inline]
    fn node(&mut self) -> Result<Node> {
        let start = self.text.at() as u32;
        if self.text.peek() != b'!' {
            return Err(self.text.expected("metadata"));
        }
        self.text.advance(1);
        if self.text.peek().is_ascii_digit() {
            let number = self.text.small_number()?;
            self.metadata.nodes.slot(number).last_use = start;
            return Ok(Node::Numbered(number));
        }
        self.text.advance(self.text.peek_word().len());
        self.text.skip_brackets()?;
        Ok(Node::Inline(start))
    }

    /// Reads `!kind !node`.
    #[inline]
    fn kind_and_node(&mut self) -> Result<(Name<'a>, Node)> {
        if self.text.peek() != b'!' {
            return Err(self.text.expected("metadata"));
        }
        Ok((self.text.name()?, self.node()?))
    }

    /// Skips metadata on a function or variable.
    pub(super) fn attachment(&mut self) -> Result<()> {
        self.kind_and_node().map(drop)
    }

    /// Reads the metadata after an instruction, for `value` if the instruction left one.
    pub(super) fn attachments(&mut self, value: Option<Value>) -> Result<()> {
        while self.text.eat(b',') {
            let (kind, node) = self.kind_and_node()?;
            let (Some(value), Name::Text(kind)) = (value, kind) else { continue };
            let mut defer = |attachment| self.metadata.attachments.push((self.bodies.len(), value, attachment, node));
            match kind {
                b"invariant.load" => self.body.values[value].flags |= Flags::INVARIANT,
                b"nontemporal" => self.body.values[value].flags |= Flags::NONTEMPORAL,
                b"llvm.loop" => defer(Attachment::Loop),
                b"fpmath" => defer(Attachment::FpMath),
                b"callalign" => defer(Attachment::CallAlign),
                _ => {}
            }
        }
        Ok(())
    }

    /// Skips an argument of type `metadata`, and returns what stands for it.
    pub(super) fn metadata_operand(&mut self) -> Result<Value> {
        match (self.text.peek(), self.text.peek_second()) {
            (b'!', b'"') => {
                self.text.step(1);
                self.text.string()?;
            }
            (b'!', _) => drop(self.node()?),
            _ => drop(self.typed_value()?),
        }
        Ok(self.undef(Type::METADATA))
    }

    /// The items of a plain node; nothing for a specialised one.
    fn items(&mut self, node: Node) -> Result<Vec<Item<'a>>> {
        let start = match node {
            Node::Inline(start) => start,
            Node::Numbered(number) => match *self.metadata.nodes.slot(number) {
                NodeSlot { definition: 0, last_use } => return Err(undefined(number, last_use)),
                slot => slot.definition,
            },
        };
        let mut items = Vec::new();
        self.text.move_to(start as usize + 1);
        if self.text.eat(b'{') {
            self.list(b'}', |this| this.item().map(|item| items.push(item)))?;
        }
        Ok(items)
    }

    fn item(&mut self) -> Result<Item<'a>> {
        if self.text.eat_word("null") {
            return Ok(Item::Other);
        }
        if self.text.rest().starts_with(b"!\"") {
            self.text.step(1);
            return self.text.string().map(Item::String);
        }
        if self.text.peek() == b'!' {
            return self.node().map(Item::Node);
        }
        let mut value = self.typed_value()?;
        while self.body.values[value].op == Op::Cast(CastOp::AddrSpaceCast) {
            value = self.body.values.operands(value)[0];
        }
        Ok(match self.body.values[value].op {
            Op::Bits(bits) => Item::Bits(bits),
            Op::Global(id) => Item::Global(id),
            _ => Item::Other,
        })
    }

    /// The items of each node that `node` lists.
    fn rows(&mut self, node: Node) -> Result<Vec<Vec<Item<'a>>>> {
        let mut rows = Vec::new();
        for item in self.items(node)? {
            match item {
                Item::Node(row) if row != node => rows.push(self.items(row)?),
                _ => {}
            }
        }
        Ok(rows)
    }

    pub(super) fn apply_metadata(&mut self) -> Result<()> {
        let missing = self.metadata.nodes.iter().filter(|(_, slot)| slot.definition == 0 && slot.last_use != 0);
        if let Some((number, slot)) = missing.min_by_key(|(_, slot)| slot.last_use) {
            return Err(undefined(number, slot.last_use));
        }
        for list in std::mem::take(&mut self.metadata.module_flags) {
            for row in self.rows(list)? {
                if let [_, Item::String(key), Item::Bits(value)] = row[..] {
                    self.module.flags.push((to_string(key), value));
                }
            }
        }
        for list in std::mem::take(&mut self.metadata.annotations) {
            for row in self.rows(list)? {
                let Some((&Item::Global(id), pairs)) = row.split_first() else { continue };
                for pair in pairs.chunks_exact(2) {
                    if let [Item::String(key), value] = *pair {
                        self.annotate(id, &to_string(key), value)?;
                    }
                }
            }
        }
        let mut known = FxHashMap::default();
        for (body, value, attachment, node) in std::mem::take(&mut self.metadata.attachments) {
            if attachment == Attachment::CallAlign {
                self.apply_call_alignments(body, value, node)?;
                continue;
            }
            let flags = match known.get(&(attachment, node)) {
                Some(&flags) => flags,
                None => self.flags_from(attachment, node)?,
            };
            known.insert((attachment, node), flags);
            self.bodies[body].1.values[value].flags |= flags;
        }
        self.check_symbols_defined()
    }

    fn flags_from(&mut self, attachment: Attachment, node: Node) -> Result<Flags> {
        let (flag, holds) = if attachment == Attachment::Loop {
            let forbids_unrolling = |row: &Vec<Item>| {
                matches!(
                    row[..],
                    [Item::String(b"llvm.loop.unroll.disable")]
                        | [Item::String(b"llvm.loop.unroll.count"), Item::Bits(1)]
                )
            };
            (Flags::NO_UNROLL, self.rows(node)?.iter().any(forbids_unrolling))
        } else {
            (Flags::LOOSE, matches!(self.items(node)?[..], [Item::Bits(ulps)] if f32::from_bits(ulps as u32) >= 2.5))
        };
        Ok(if holds { flag } else { Flags::empty() })
    }

    fn apply_call_alignments(&mut self, body: usize, call: Value, node: Node) -> Result<()> {
        let items = self.items(node)?;
        let body = &mut self.bodies[body].1;
        if let Op::Call(id) = body.values[call].op {
            let site = &mut body.calls[id];
            items.into_iter().for_each(|item| set_stack_align(&mut site.result, &mut site.params, item));
        }
        Ok(())
    }

    fn annotate(&mut self, id: GlobalId, key: &str, value: Item) -> Result<()> {
        let listed = if let Item::Node(node) = value { self.items(node)? } else { vec![value] };
        match &mut self.module.globals[id].kind {
            GlobalKind::Function(function) => {
                listed.into_iter().for_each(|item| annotate_function(function, key, item))
            }
            GlobalKind::Variable(variable) if !matches!(value, Item::Bits(0)) => variable.annotations.push(key.into()),
            _ => {}
        }
        Ok(())
    }
}

fn undefined(number: u32, used_at: u32) -> Box<Error> {
    Error::at(Pos(used_at), format!("the metadata `!{number}` is not defined"))
}

/// The upper half of `item` counts from the result, and the lower half is the alignment.
fn set_stack_align(result: &mut ParamAttrs, params: &mut [ParamAttrs], item: Item) {
    if let Item::Bits(bits) = item
        && let Some(attrs) = std::iter::once(result).chain(params).nth((bits >> 16) as usize)
    {
        attrs.stack_align = Some(Align::covering(bits & 0xffff));
    }
}

fn annotate_function(function: &mut Function, key: &str, item: Item) {
    let Item::Bits(value) = item else { return };
    let (attribute, axis) = match key {
        "kernel" if value != 0 => return function.convention = Convention::Kernel,
        "align" => return set_stack_align(&mut function.result, &mut function.params, item),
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
