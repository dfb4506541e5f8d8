//! Metadata. Plain nodes are kept as lists of numbers, and of debug information only what leads to a place in the source.

use super::constants::{Constant, POISON, UNDEF};
use super::stream::{Extent, Record, Stream, chars};
use super::{Reader, malformed};
use crate::build::global_metadata::GlobalAttachment;
use crate::build::metadata::{Attachment, Effect, Item, List, Nodes};
use crate::build::places::{DebugNodes, Enclosing, LocationNode, Places};
use crate::{FileId, GlobalId, Lines, Module, Pos, Result};
use rustc_hash::FxHashMap;

const OLD_STRING: u64 = 1;
const VALUE: u64 = 2;
const NODE: u64 = 3;
const NAME: u64 = 4;
const DISTINCT_NODE: u64 = 5;
const KIND: u64 = 6;
const LOCATION: u64 = 7;
const NAMED_NODE: u64 = 10;
const FILE: u64 = 16;
const SUBPROGRAM: u64 = 21;
const LEXICAL_BLOCK: u64 = 22;
const LEXICAL_BLOCK_FILE: u64 = 23;
const STRINGS: u64 = 35;
const GLOBAL_ATTACHMENT: u64 = 36;
const INDEX_OFFSET: u64 = 38;
const INDEX: u64 = 39;

/// The operands of a node are one more than the numbers of what they name, and zero for nothing.
enum Node<'a> {
    String(std::borrow::Cow<'a, [u8]>),
    /// By the numbers of its type and of itself.
    Value(u64, u64),
    Plain(Box<[u64]>),
    File {
        name: u64,
        directory: u64,
        id: Option<FileId>,
    },
    Subprogram {
        file: u64,
        name: u64,
    },
    LexicalBlock {
        file: u64,
        outer: u64,
    },
    Location {
        line: u32,
        column: u32,
        scope: u64,
        inlined_at: u64,
    },
    Other,
}

#[derive(Default)]
pub(super) struct MetadataTable<'a> {
    nodes: Vec<Node<'a>>,
    kinds: FxHashMap<u64, Attachment>,
    global_kinds: FxHashMap<u64, GlobalAttachment>,
    rows: Vec<(List, u64)>,
    /// The number of a variable or a declaration, then pairs of a kind and a node.
    on_globals: Vec<Vec<u64>>,
    effects: FxHashMap<(Attachment, u64), Effect>,
    places: Places<u64>,
}

impl<'a> MetadataTable<'a> {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Forgets the nodes of a function.
    pub fn truncate(&mut self, len: usize) {
        self.nodes.truncate(len);
        self.places = Places::default();
        if !self.effects.is_empty() {
            self.effects = FxHashMap::default();
        }
    }

    fn operand(&self, operand: u64) -> Option<&Node<'a>> {
        self.nodes.get(operand.checked_sub(1)? as usize)
    }

    pub fn string(&self, operand: u64) -> &[u8] {
        if let Some(Node::String(text)) = self.operand(operand) { text } else { b"" }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn read_metadata(&mut self, extent: Extent) -> Result<()> {
        let (mut stream, mut operands, mut list) = (self.enter(extent), Vec::new(), None);
        while let Some(code) = stream.record(&mut operands)? {
            let (mut record, table) = (Record { rest: &operands, pos: stream.pos }, &mut self.metadata);
            match code {
                STRINGS => self.read_strings(record, stream.blob)?,
                OLD_STRING => table.nodes.push(Node::String(chars(&operands).collect())),
                VALUE => table.nodes.push(Node::Value(record.at(0), record.at(1))),
                NODE | DISTINCT_NODE => table.nodes.push(Node::Plain(operands[..].into())),
                FILE => table.nodes.push(Node::File { name: record.at(1), directory: record.at(2), id: None }),
                SUBPROGRAM => table.nodes.push(Node::Subprogram {
                    file: record.at(4),
                    name: if record.at(3) == 0 { record.at(2) } else { record.at(3) },
                }),
                LEXICAL_BLOCK | LEXICAL_BLOCK_FILE => {
                    table.nodes.push(Node::LexicalBlock { file: record.at(2), outer: record.at(1) })
                }
                LOCATION => table.nodes.push(Node::Location {
                    line: record.at(1) as u32,
                    column: record.at(2) as u32,
                    // It cannot be absent, so it is written as the number itself.
                    scope: record.at(3).wrapping_add(1),
                    inlined_at: record.at(4),
                }),
                KIND => {
                    let (number, name) = (record.take()?, chars(record.rest).collect::<Vec<_>>());
                    table.kinds.extend(Attachment::named(&name).map(|attachment| (number, attachment)));
                    table.global_kinds.extend(GlobalAttachment::named(&name).map(|attachment| (number, attachment)));
                }
                NAME => list = List::named(&chars(&operands).collect::<Vec<_>>()),
                NAMED_NODE => table.rows.extend(operands.iter().filter_map(|&row| Some((list?, row)))),
                GLOBAL_ATTACHMENT => table.on_globals.push(operands.clone()),
                INDEX_OFFSET | INDEX => {}
                _ => table.nodes.push(Node::Other),
            }
        }
        Ok(())
    }

    /// The blob holds the lengths, and from an offset the strings.
    fn read_strings(&mut self, mut record: Record, blob: &'a [u8]) -> Result<()> {
        let ([count, offset], pos) = (record.take_array()?, record.pos);
        let outside = || malformed(pos, "a string lies outside its record");
        let (lengths, mut text) = blob.split_at_checked(offset as usize).ok_or_else(outside)?;
        let mut lengths = Stream::bare(lengths);
        for _ in 0..count {
            let length = (lengths.bits_left() != 0).then(|| lengths.variable(6) as usize);
            let string = length.and_then(|length| text.split_off(..length)).ok_or_else(outside)?;
            self.metadata.nodes.push(Node::String(string.into()));
        }
        Ok(())
    }

    pub(super) fn apply_named_metadata(&mut self) -> Result<()> {
        std::mem::take(&mut self.metadata.rows).into_iter().try_for_each(|(list, row)| self.apply_row(list, row))?;
        for record in std::mem::take(&mut self.metadata.on_globals) {
            if let [number, pairs @ ..] = &record[..]
                && let Some(&Constant::Global(id, _)) = self.values.uncast(*number)
            {
                self.attach_to_global(id, pairs.as_chunks().0)?;
            }
        }
        Ok(())
    }

    fn attach_to_global(&mut self, id: GlobalId, pairs: &[[u64; 2]]) -> Result<()> {
        pairs.iter().try_for_each(|&[kind, node]| match self.metadata.global_kinds.get(&kind) {
            Some(attachment) => attachment.apply(self, id, node),
            None => Ok(()),
        })
    }

    pub(super) fn read_attachments(&mut self, function: GlobalId, extent: Extent) -> Result<()> {
        let (mut stream, mut operands) = (self.enter(extent), Vec::new());
        while stream.record(&mut operands)?.is_some() {
            // Those of the function itself have no instruction before their pairs.
            let (first, pairs) = operands.as_rchunks();
            let &[instruction] = first else {
                self.attach_to_global(function, pairs)?;
                continue;
            };
            let end_of = |instruction: u64| self.locals.ends.get(instruction as usize).copied();
            let end = end_of(instruction).ok_or_else(|| malformed(stream.pos, "metadata names no instruction"))?;
            if end == end_of(instruction.wrapping_sub(1)).unwrap_or(0) {
                continue;
            }
            for &[kind, node] in pairs {
                let value = self.ir.body.code[end as usize - 1];
                let attachment = self.metadata.kinds.get(&kind).filter(|&&kind| self.ir.wants(kind, value));
                let Some(&attachment) = attachment else { continue };
                if !self.metadata.effects.contains_key(&(attachment, node)) {
                    let effect = self.effect(attachment, node)?;
                    self.metadata.effects.insert((attachment, node), effect);
                }
                self.metadata.effects[&(attachment, node)].apply(&mut self.ir.body, value);
            }
        }
        Ok(())
    }

    /// Gives a location to the instruction at `pos`.
    #[inline]
    pub(super) fn set_location(&mut self, pos: Pos, [line, column, scope, inlined_at]: [u64; 4]) -> Result<()> {
        let mut places = std::mem::take(&mut self.metadata.places);
        let place = places.place(self, &location_node(line as u32, column as u32, scope, inlined_at))?;
        self.metadata.places = places;
        self.ir.module.lines.set_from(pos, place);
        Ok(())
    }

    pub(super) fn end_locations(&mut self, pos: Pos) {
        self.ir.module.lines.set_from(pos, None);
    }
}

fn location_node(line: u32, column: u32, scope: u64, inlined_at: u64) -> LocationNode<u64> {
    let [scope, inlined_at] = [scope, inlined_at].map(|operand| Some(operand).filter(|&it| it != 0));
    LocationNode { line, column, scope, inlined_at }
}

impl DebugNodes for Reader<'_> {
    /// As an operand.
    type Node = u64;

    fn lines(&mut self) -> &mut Lines {
        &mut self.ir.module.lines
    }

    fn location_node(&mut self, node: u64) -> Result<LocationNode<u64>> {
        Ok(match self.metadata.operand(node) {
            Some(&Node::Location { line, column, scope, inlined_at }) => location_node(line, column, scope, inlined_at),
            _ => location_node(0, 0, 0, 0),
        })
    }

    fn file_of(&mut self, scope: u64) -> Result<Option<FileId>> {
        let table = &mut self.metadata;
        let Some(&(Node::Subprogram { file, .. } | Node::LexicalBlock { file, .. })) = table.operand(scope) else {
            return Ok(None);
        };
        let Some(&Node::File { name, directory, id }) = table.operand(file) else { return Ok(None) };
        let id = id.unwrap_or_else(|| self.ir.module.lines.file(table.string(directory), table.string(name)));
        table.nodes[file as usize - 1] = Node::File { name, directory, id: Some(id) };
        Ok(Some(id))
    }

    fn enclosing(&mut self, scope: u64) -> Result<Option<Enclosing<u64>>> {
        Ok(match self.metadata.operand(scope) {
            Some(&Node::Subprogram { name, .. }) => {
                self.ir.spend(self.metadata.string(name).len(), Pos::UNKNOWN)?;
                Some(Enclosing::Function(self.ir.module.lines.function(self.metadata.string(name))))
            }
            Some(&Node::LexicalBlock { outer, .. }) => Some(Enclosing::Scope(outer)),
            _ => None,
        })
    }
}

impl Nodes for Reader<'_> {
    type Node = u64;

    fn items(&mut self, node: u64) -> Result<Vec<Item<u64>>> {
        let Some(Node::Plain(operands)) = self.metadata.nodes.get(node as usize) else { return Ok(Vec::new()) };
        self.ir.spend(operands.len() * size_of::<Item<u64>>(), Pos::UNKNOWN)?;
        let item = |&operand: &u64| match self.metadata.operand(operand) {
            Some(Node::String(text)) => Item::string(text),
            Some(&Node::Value(ty, number)) => match (self.values.bits(number), self.values.uncast(number)) {
                (Some(bits), _) => Item::Bits(bits),
                (_, Some(&Constant::Global(id, _))) => Item::Global(id),
                (_, Some(Constant::Record(UNDEF | POISON, ..))) => {
                    self.types.get(ty, Pos::UNKNOWN).map_or(Item::Other, Item::Undef)
                }
                _ => Item::Other,
            },
            Some(Node::Plain(_)) => Item::Node(operand - 1),
            _ => Item::Other,
        };
        Ok(operands.iter().map(item).collect())
    }

    fn number(node: u64) -> u64 {
        node
    }

    fn module(&mut self) -> &mut Module {
        &mut self.ir.module
    }
}
