//! Metadata. The first pass checks each node and notes where it starts; the few that matter are read at the end.

use super::Reader;
use super::cursor::{Name, unescape};
use super::names::Numbered;
use crate::build::global_metadata::GlobalAttachment;
use crate::build::intrinsics::check_string_argument;
use crate::build::metadata::{Attachment, Item, List, Nodes};
use crate::{CastOp, Error, GlobalId, Module, Op, Pos, Result, Type, Value};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Numbered(u32),
    /// Written in place, at this offset.
    Inline(u32),
}

/// Offsets into the source, or zero.
#[derive(Clone, Copy, Default)]
struct NodeSlot {
    definition: u32,
    last_use: u32,
    /// Whether it is the `!tbaa` of an instruction.
    is_access_tag: bool,
}

#[derive(Default)]
pub(super) struct MetadataTable {
    nodes: Numbered<NodeSlot>,
    /// With the index of the body.
    attachments: Vec<(usize, Value, Attachment, Node)>,
    pub on_globals: Vec<(GlobalId, GlobalAttachment, Node)>,
    lists: Vec<(List, Node)>,
}

impl<'a> Reader<'a> {
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let (pos, name) = (self.text.pos(), self.text.name()?);
        self.text.expect(b'=')?;
        let Name::Number(number) = name else {
            let node = self.node()?;
            if let Name::Text(name) = name {
                self.metadata.lists.extend(List::named(name).map(|list| (list, node)));
            }
            return Ok(());
        };
        self.text.eat_word("distinct");
        if std::mem::replace(&mut self.metadata.nodes.slot(number).definition, self.text.at() as u32) != 0 {
            return Err(Error::at(pos, format!("`!{number}` is defined twice")));
        }
        self.check_node()
    }

    /// Skips a reference to a node, or a node written in place.
    #[inline]
    pub(super) fn node(&mut self) -> Result<Node> {
        let start = self.text.at();
        let Some((number, end)) = self.text.few_digits(start + 1).filter(|_| self.text.peek() == b'!') else {
            return self.any_node();
        };
        self.text.move_to(end);
        self.metadata.nodes.slot(number).last_use = start as u32;
        Ok(Node::Numbered(number))
    }

    #[inline(never)]
    fn any_node(&mut self) -> Result<Node> {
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
        self.text.skip_brackets_with(|number, at| self.metadata.nodes.slot(number).last_use = at)?;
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

    /// Reads metadata on a function or variable. Nothing, if it is a hint.
    pub(super) fn global_attachment(&mut self) -> Result<Option<(GlobalAttachment, Node)>> {
        let (Name::Text(kind), node) = self.kind_and_node()? else { return Ok(None) };
        Ok(GlobalAttachment::named(kind).map(|attachment| (attachment, node)))
    }

    /// Reads the metadata after an instruction, for `value` if the instruction left one.
    pub(super) fn attachments(&mut self, value: Option<Value>) -> Result<()> {
        while self.text.eat(b',') {
            let (kind, node) = if self.text.window(self.text.at()) == *b"!dbg !" {
                self.text.step(5);
                (Name::Text(b"dbg"), self.node()?)
            } else {
                self.kind_and_node()?
            };
            let (Some(value), Name::Text(kind)) = (value, kind) else { continue };
            if kind == b"dbg" {
                self.note_location(self.ir.body.values[value].pos, Some(node));
                continue;
            }
            let Some(attachment) = Attachment::named(kind) else { continue };
            match (attachment, self.ir.body.values[value].op, node) {
                (Attachment::Flag(flag), ..) => {
                    self.ir.body.values[value].flags |= flag;
                    continue;
                }
                // An intrinsic may have been read as other operations, of other types.
                (Attachment::Range, Op::Load(_) | Op::Call(_) | Op::TargetIntrinsic(_), _) => {
                    self.hints.ranges.push((node, self.ir.type_of(value).scalar()))
                }
                (Attachment::AccessType, _, Node::Numbered(number)) => {
                    self.metadata.nodes.slot(number).is_access_tag = true
                }
                _ => {}
            }
            if self.ir.wants(attachment, value) {
                self.metadata.attachments.push((self.bodies.len(), value, attachment, node));
            }
        }
        Ok(())
    }

    /// Skips an argument of type `metadata`, and returns what stands for it.
    pub(super) fn metadata_operand(&mut self) -> Result<Value> {
        let pos = self.text.pos();
        if self.text.rest().starts_with(b"!\"") {
            check_string_argument(self.text.metadata_string()?, pos)?;
        } else if self.text.peek() == b'!' {
            self.check_operand()?;
        } else {
            self.typed_value()?;
        }
        Ok(self.ir.undef(Type::METADATA))
    }

    /// For a call whose first argument is this node.
    pub(super) fn note_register(&mut self, call: Value, node: Node) {
        self.metadata.attachments.push((self.bodies.len(), call, Attachment::Register, node));
    }

    /// Moves to just after the `!` of a node's definition.
    pub(super) fn go_to(&mut self, node: Node) -> Result<()> {
        let start = match node {
            Node::Inline(start) => start,
            Node::Numbered(number) => match *self.metadata.nodes.slot(number) {
                NodeSlot { definition: 0, last_use, .. } => return Err(undefined(number, last_use)),
                slot => slot.definition,
            },
        };
        self.text.move_to(start as usize + 1);
        Ok(())
    }

    fn item(&mut self) -> Result<Item<Node>> {
        if self.text.eat_word("null") {
            return Ok(Item::Other);
        }
        if self.text.rest().starts_with(b"!\"") {
            return self.text.metadata_string().map(|text| Item::string(&unescape(text)));
        }
        if self.text.peek() == b'!' {
            return self.node().map(Item::Node);
        }
        let mut value = self.typed_value()?;
        while self.ir.body.values[value].op == Op::Cast(CastOp::AddrSpaceCast) {
            value = self.ir.body.values.operands(value)[0];
        }
        Ok(match self.ir.body.values[value].op {
            Op::Bits(bits) => Item::Bits(bits),
            Op::Global(id) => Item::Global(id),
            Op::Undef => Item::Undef(self.ir.type_of(value)),
            _ => Item::Other,
        })
    }

    pub(super) fn apply_metadata(&mut self) -> Result<()> {
        let missing = self.metadata.nodes.iter().filter(|(_, slot)| slot.definition == 0 && slot.last_use != 0);
        if let Some((number, slot)) = missing.min_by_key(|(_, slot)| slot.last_use) {
            return Err(undefined(number, slot.last_use));
        }
        self.check_ranges()?;
        if self.hints.has_short_offsets {
            let tags: Vec<_> = self.metadata.nodes.iter().filter(|entry| entry.1.is_access_tag).collect();
            tags.into_iter().try_for_each(|(number, _)| self.check_access_tag(Node::Numbered(number)))?;
        }
        for (list, node) in std::mem::take(&mut self.metadata.lists) {
            for row in self.rows(node)? {
                if let List::ModuleFlags = list {
                    self.check_module_flag(row)?;
                }
                self.apply_row(list, row)?;
            }
        }
        for (id, attachment, node) in std::mem::take(&mut self.metadata.on_globals) {
            attachment.apply(self, id, node)?;
        }
        let mut effects = FxHashMap::default();
        for (body, value, attachment, node) in std::mem::take(&mut self.metadata.attachments) {
            let effect = match effects.entry((attachment, node)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.effect(attachment, node)?),
            };
            effect.apply(&mut self.bodies[body].1, value);
        }
        self.check_symbols_defined()
    }
}

impl Nodes for Reader<'_> {
    type Node = Node;

    fn items(&mut self, node: Node) -> Result<Vec<Item<Node>>> {
        self.go_to(node)?;
        let (mut items, start) = (Vec::new(), self.text.pos());
        if self.text.eat(b'{') {
            self.list(b'}', |this| this.item().map(|item| items.push(item)))?;
        }
        self.ir.spend(self.text.at() - start.0 as usize, start).map(|()| items)
    }

    fn number(node: Node) -> u64 {
        match node {
            Node::Numbered(number) => number.into(),
            Node::Inline(offset) => 1 << 32 | u64::from(offset),
        }
    }

    fn module(&mut self) -> &mut Module {
        &mut self.ir.module
    }
}

fn undefined(number: u32, used_at: u32) -> Box<Error> {
    Error::at(Pos(used_at), format!("the metadata `!{number}` is not defined"))
}
