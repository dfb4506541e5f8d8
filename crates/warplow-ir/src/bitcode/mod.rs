//! The reader for LLVM's bitcode, from version 3.8 on.
//!
//! A first pass over the module's block only notes where its parts are, since the data layout and the names, which
//! everything depends on, come last. Then the tables are read. Each function's block states its length, so a body
//! costs nothing until it is asked for.
//!
//! Bitcode numbers its constants, and a function names those of the module. Here each is kept as its record, and is
//! built where it is used, just as the text reader builds what is written there.

mod attributes;
mod constants;
pub mod container;
mod function;
mod globals;
mod instructions;
mod metadata;
mod stream;
mod types;

use crate::build::{Builder, ChooseLayout};
use crate::link::Source;
use crate::{Body, DataLayout, Error, GlobalId, Module, Pos, Result, Unit};
use cranelift_entity::SecondaryMap;
use stream::{BlockInfo, Entry, Extent, Stream};

/// A position counts half bytes, so that even the shortest instruction has its own.
pub const UNITS_PER_BYTE: usize = 2;

mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const SYMBOL_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
    pub const SYNC_SCOPES: u64 = 26;
}

/// The parts of a module, undecoded.
#[derive(Default)]
struct Outline<'a> {
    info: BlockInfo,
    blocks: Vec<Extent>,
    /// The records of variables, functions and aliases, each with its code.
    globals: Vec<(u64, Vec<u64>, Pos)>,
    /// Before LLVM 5 there is none, and the names are in a block.
    strings: Option<&'a [u8]>,
    sections: Vec<Box<[u8]>>,
    /// For each comdat, whether a linker keeps only one of its name.
    comdats: Vec<bool>,
    triple: Option<(String, Pos)>,
    layout: DataLayout,
    asm: Vec<u8>,
}

impl<'a> Outline<'a> {
    fn find(bytes: &'a [u8]) -> Result<Self> {
        let (mut stream, mut operands) = (Stream::outermost(bytes), Vec::new());
        let (mut module, mut strings) = (None, &[][..]);
        // Archives and object files pad the stream.
        while stream.bits_left() >= 96 {
            let Entry::Block(extent) = stream.next(&mut operands)? else { break };
            let mut inner = Stream::enter(bytes, extent, &BlockInfo::default());
            match extent.id {
                block::MODULE if module.replace(extent).is_some() => {
                    return Err(Error::at(stream.pos, "a bitcode file with several modules is not supported"));
                }
                block::STRINGS if inner.record(&mut operands)?.is_some() => strings = inner.blob,
                block::IDENTIFICATION => {
                    const EPOCH: u64 = 2;
                    while let Some(code) = inner.record(&mut operands)? {
                        if code == EPOCH && operands != [0] {
                            return Err(Error::at(inner.pos, "this bitcode is of a later epoch than Warplow knows"));
                        }
                    }
                }
                _ => {}
            }
        }
        Self::of_module(bytes, module.ok_or_else(|| malformed(stream.pos, "it has no module"))?, strings)
    }

    fn of_module(bytes: &'a [u8], extent: Extent, strings: &'a [u8]) -> Result<Self> {
        const VERSION: u64 = 1;
        const TRIPLE: u64 = 2;
        const LAYOUT: u64 = 3;
        const ASM: u64 = 4;
        const SECTION: u64 = 5;
        const COMDAT: u64 = 12;
        let (mut outline, mut operands) = (Self::default(), Vec::new());
        let mut stream = Stream::enter(bytes, extent, &outline.info);
        loop {
            match stream.next(&mut operands)? {
                Entry::End => return Ok(outline),
                Entry::Block(inner) if inner.id == block::INFO => {
                    outline.info = Stream::enter(bytes, inner, &BlockInfo::default()).block_info()?;
                }
                Entry::Block(inner) => outline.blocks.push(inner),
                Entry::Record(VERSION) => match operands[..] {
                    [1] => {}
                    [2] => outline.strings = Some(strings),
                    _ => return Err(Error::at(stream.pos, "this version of bitcode is not supported")),
                },
                Entry::Record(TRIPLE) => outline.triple = Some((stream::string(&operands), stream.pos)),
                Entry::Record(LAYOUT) => {
                    let layout = DataLayout::parse(&stream::string(&operands));
                    outline.layout = layout.map_err(|why| Error::at(stream.pos, why))?;
                }
                Entry::Record(ASM) => outline.asm.extend(stream::chars(&operands)),
                Entry::Record(SECTION) => outline.sections.push(stream::chars(&operands).collect()),
                Entry::Record(COMDAT) => {
                    const LARGEST: u64 = 3;
                    const NO_DEDUPLICATE: u64 = 4;
                    // The name's place in the string table comes first.
                    match operands.get(if outline.strings.is_some() { 2 } else { 0 }) {
                        Some(&LARGEST) => return Err(crate::build::unsupported(stream.pos, b"comdat largest")),
                        kind => outline.comdats.push(kind != Some(&NO_DEDUPLICATE)),
                    }
                }
                Entry::Record(code) if globals::is_global(code) => {
                    outline.globals.push((code, operands.clone(), stream.pos));
                }
                Entry::Record(_) => {}
            }
        }
    }

    fn blocks(&self, id: u64) -> impl Iterator<Item = Extent> {
        self.blocks.iter().copied().filter(move |extent| extent.id == id)
    }
}

/// A module whose function bodies are yet to be read.
pub struct Reader<'a> {
    bytes: &'a [u8],
    info: BlockInfo,
    ir: Builder,
    /// Where the module's own layout puts an `alloca` that names no address space.
    alloca_space: u32,
    types: types::TypeTable,
    attributes: attributes::AttributeTable,
    values: constants::ValueTable,
    metadata: metadata::MetadataTable<'a>,
    /// The names of the synchronisation scopes, by number.
    scopes: Vec<Vec<u8>>,
    bundle_tags: Vec<Vec<u8>>,
    functions: SecondaryMap<GlobalId, globals::FunctionEntry>,
    locals: function::Locals,
}

impl<'a> Reader<'a> {
    /// `bytes` start with the magic number.
    pub fn open(bytes: &'a [u8], choose_layout: &mut ChooseLayout) -> Result<Self> {
        let mut outline = Outline::find(bytes)?;
        let (triple, triple_pos) = outline.triple.take().unwrap_or((String::new(), Pos(0)));
        let layout = choose_layout(&triple, &outline.layout).map_err(|why| Error::at(triple_pos, why))?;
        let mut reader = Self {
            bytes,
            info: std::mem::take(&mut outline.info),
            ir: Builder::new(triple, layout, bytes.len()),
            alloca_space: outline.layout.alloca_space,
            types: Default::default(),
            attributes: Default::default(),
            values: Default::default(),
            metadata: Default::default(),
            scopes: vec![b"singlethread".into(), Vec::new()],
            bundle_tags: Vec::new(),
            functions: Default::default(),
            locals: Default::default(),
        };
        reader.ir.module.asm = std::mem::take(&mut outline.asm);
        outline.blocks(block::TYPES).try_for_each(|extent| reader.read_types(extent))?;
        outline.blocks(block::ATTRIBUTE_GROUPS).try_for_each(|extent| reader.read_attribute_groups(extent))?;
        outline.blocks(block::ATTRIBUTE_LISTS).try_for_each(|extent| reader.read_attribute_lists(extent))?;
        for extent in outline.blocks(block::SYNC_SCOPES) {
            reader.scopes = reader.read_names(extent)?;
        }
        for extent in outline.blocks(block::BUNDLE_TAGS) {
            reader.bundle_tags = reader.read_names(extent)?;
        }
        let initializers = reader.declare_globals(&outline)?;
        outline.blocks(block::CONSTANTS).try_for_each(|extent| reader.read_constants(extent))?;
        reader.initialize_globals(initializers)?;
        reader.ir.align_variables();
        outline.blocks(block::METADATA_KINDS).try_for_each(|extent| reader.read_metadata(extent))?;
        outline.blocks(block::METADATA).try_for_each(|extent| reader.read_metadata(extent))?;
        reader.apply_named_metadata()?;
        Ok(reader)
    }

    pub fn read_all(mut self, keeps_promises: bool) -> Result<Unit> {
        self.ir.keeps_promises = keeps_promises;
        let defined: Vec<GlobalId> = self.functions.iter().filter_map(|(id, entry)| entry.body.map(|_| id)).collect();
        let bodies = defined.into_iter().map(|id| Ok((id, self.take_body(id)?))).collect::<Result<_>>()?;
        Ok(Unit { module: self.ir.module, bodies })
    }

    fn enter(&self, extent: Extent) -> Stream<'a> {
        Stream::enter(self.bytes, extent, &self.info)
    }

    /// A block with one name in each record.
    fn read_names(&self, extent: Extent) -> Result<Vec<Vec<u8>>> {
        let (mut stream, mut operands, mut names) = (self.enter(extent), Vec::new(), Vec::new());
        while stream.record(&mut operands)?.is_some() {
            names.push(stream::chars(&operands).collect());
        }
        Ok(names)
    }
}

impl Source for Reader<'_> {
    fn module(&self) -> &Module {
        &self.ir.module
    }

    fn take_body(&mut self, function: GlobalId) -> Result<Body> {
        self.function_body(function)
    }
}

#[cold]
fn malformed(pos: Pos, why: &str) -> Box<Error> {
    Error::at(pos, format!("the bitcode is malformed: {why}"))
}

/// The entry of a table that a record names.
#[inline(always)]
fn look_up<'t, T>(table: &'t [T], index: u64, what: &str, pos: Pos) -> Result<&'t T> {
    #[cold]
    fn missing(what: &str, index: u64, pos: Pos) -> Box<Error> {
        malformed(pos, &format!("there is no {what} {index}"))
    }
    usize::try_from(index).ok().and_then(|index| table.get(index)).ok_or_else(|| missing(what, index, pos))
}
