//! Attributes. A group holds those of one function, result or parameter, and a list names the groups of a signature.

use super::stream::{Extent, Record, string};
use super::{Reader, look_up, malformed};
use crate::build::attributes::{Facts, denormal_string, param_flag, string_param_flag};
use crate::build::unsupported;
use crate::{Align, Denormal, Error, ParamAttrs, ParamFlags, Pos, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

const ALIGN: u64 = 1;
const STACK_ALIGN: u64 = 25;
const IN_ALLOCA: u64 = 38;
const PREALLOCATED: u64 = 65;
const MEMORY: u64 = 86;
const CAPTURES: u64 = 102;
const DENORMAL_ENVIRONMENT: u64 = 106;

/// The names of those attributes that may mean something.
fn name(kind: u64) -> &'static [u8] {
    match kind {
        2 => b"alwaysinline",
        3 => b"byval",
        5 => b"inreg",
        7 => b"naked",
        9 => b"noalias",
        11 => b"nocapture",
        12 => b"noduplicate",
        14 => b"noinline",
        17 => b"noreturn",
        20 => b"readnone",
        21 => b"readonly",
        23 => b"returns_twice",
        24 => b"signext",
        29 => b"sret",
        34 => b"zeroext",
        37 => b"optnone",
        43 => b"convergent",
        52 => b"writeonly",
        53 => b"speculatable",
        54 => b"strictfp",
        61 => b"willreturn",
        69 => b"byref",
        _ => b"",
    }
}

/// The place of a group that is about the function. The result's is 0, and the parameters follow.
const FUNCTION: u32 = u32::MAX;

#[derive(Default)]
struct Group {
    place: u32,
    facts: Facts,
    strings: Arc<[(String, String)]>,
    param: ParamAttrs,
    range: Option<[u64; 2]>,
}

#[derive(Default)]
pub(super) struct AttributeList {
    pub facts: Facts,
    pub strings: Arc<[(String, String)]>,
    pub result: ParamAttrs,
    pub result_range: Option<[u64; 2]>,
    params: Vec<(u32, ParamAttrs)>,
}

pub(super) struct AttributeTable {
    groups: FxHashMap<u64, Group>,
    /// The first is the empty list, which is not in the file.
    lists: Vec<AttributeList>,
}

impl Default for AttributeTable {
    fn default() -> Self {
        Self { groups: FxHashMap::default(), lists: vec![AttributeList::default()] }
    }
}

impl AttributeTable {
    #[inline]
    pub fn list(&self, number: u64, pos: Pos) -> Result<&AttributeList> {
        look_up(&self.lists, number, "attribute list", pos)
    }
}

impl Reader<'_> {
    pub(super) fn read_attribute_groups(&mut self, extent: Extent) -> Result<()> {
        let (mut stream, mut operands) = (self.enter(extent), Vec::new());
        while stream.record(&mut operands)?.is_some() {
            let mut record = Record { rest: &operands, pos: stream.pos };
            let [number, place] = record.take_array()?;
            let (mut group, mut strings) = (Group { place: place as u32, ..Group::default() }, Vec::new());
            while !record.rest.is_empty() {
                self.attribute(&mut record, &mut group, &mut strings)?;
            }
            self.attributes.groups.insert(number, Group { strings: strings.into(), ..group });
        }
        Ok(())
    }

    fn attribute(&self, record: &mut Record, group: &mut Group, strings: &mut Vec<(String, String)>) -> Result<()> {
        let (form, pos) = (record.take()?, record.pos);
        if let 3 | 4 = form {
            let key = terminated_string(record)?;
            group.param.flags |= string_param_flag(key.as_bytes());
            strings.push((key, if form == 4 { terminated_string(record)? } else { String::new() }));
            return Ok(());
        }
        let kind = record.take()?;
        let flag = param_flag(name(kind)).unwrap_or_default();
        group.param.flags |= flag;
        group.facts |= Facts::named(name(kind)).unwrap_or_default();
        match (form, kind) {
            (_, IN_ALLOCA) => return Err(unsupported(pos, b"inalloca")),
            (_, PREALLOCATED) => return Err(unsupported(pos, b"preallocated")),
            (0 | 5, _) => {}
            (1, _) => integer_attribute(kind, record.take()?, group, strings),
            (6, _) if flag.is_empty() => drop(record.take()?),
            (6, _) => group.param.pointee = Some(self.take_sized_type(record)?),
            (7, _) => match record.take()? {
                ..=64 => group.range = Some(record.take_array()?.map(super::stream::signed)),
                bits => record.skip_range(bits)?,
            },
            (8, _) => {
                let [count, bits] = record.take_array()?;
                (0..count).try_for_each(|_| record.skip_range(bits))?;
            }
            _ => return Err(Error::at(pos, format!("attributes of bitcode form {form} are not supported"))),
        }
        Ok(())
    }

    pub(super) fn read_attribute_lists(&mut self, extent: Extent) -> Result<()> {
        const LIST_OF_GROUPS: u64 = 2;
        let (mut stream, mut operands) = (self.enter(extent), Vec::new());
        while let Some(code) = stream.record(&mut operands)? {
            let mut list = AttributeList::default();
            for number in &operands {
                let group = self.attributes.groups.get(number).filter(|_| code == LIST_OF_GROUPS);
                let group = group.ok_or_else(|| malformed(stream.pos, "an attribute group is not defined"))?;
                match group.place {
                    FUNCTION => (list.facts, list.strings) = (group.facts, group.strings.clone()),
                    0 => (list.result, list.result_range) = (group.param, group.range),
                    _ if group.param == ParamAttrs::default() => {}
                    place => list.params.push((place - 1, group.param)),
                }
            }
            self.attributes.lists.push(list);
        }
        Ok(())
    }

    /// The attributes of `count` arguments to the function type numbered `signature`.
    pub(super) fn param_attributes(
        &self,
        list: &AttributeList,
        signature: u64,
        count: usize,
        pos: Pos,
    ) -> Result<SmallVec<[ParamAttrs; 8]>> {
        let mut params = SmallVec::from_elem(ParamAttrs::default(), count);
        for &(index, mut attrs) in list.params.iter().take(count) {
            // Before LLVM 9, the type was that of the pointer's pointee.
            if attrs.flags.intersects(ParamFlags::BY_VAL | ParamFlags::BY_REF) && attrs.pointee.is_none() {
                let pointee = self.types.part(signature, index as usize).and_then(|ty| self.types.part(ty, 0));
                let pointee = pointee.ok_or_else(|| malformed(pos, "a `byval` has no type"))?;
                attrs.pointee = Some(self.ir.check_sized(self.types.get(pointee, pos)?, pos)?);
            }
            if let Some(param) = params.get_mut(index as usize) {
                *param = attrs;
            }
        }
        Ok(params)
    }
}

fn integer_attribute(kind: u64, value: u64, group: &mut Group, strings: &mut Vec<(String, String)>) {
    let alignment = (value != 0).then(|| Align::from_log2(value.trailing_zeros()));
    match kind {
        ALIGN => group.param.align = alignment,
        STACK_ALIGN => group.param.stack_align = alignment,
        CAPTURES if value == 0 => group.param.flags |= ParamFlags::NO_CAPTURE,
        // Two bits for each kind of memory, one for reading and one for writing, under a version in the top byte.
        MEMORY => {
            const READS: u64 = 0x0055_5555_5555_5555;
            group.facts.set(Facts::NO_READ, value & READS == 0);
            group.facts.set(Facts::NO_WRITE, value & READS << 1 == 0);
        }
        DENORMAL_ENVIRONMENT => {
            let [output, input, float_output, float_input] =
                [0, 2, 4, 6].map(|shift| Denormal::ALL[(value >> shift & 3) as usize]);
            strings.extend([denormal_string(false, output, input), denormal_string(true, float_output, float_input)]);
        }
        _ => {}
    }
}

fn terminated_string(record: &mut Record) -> Result<String> {
    let length = record.rest.iter().take_while(|&&operand| operand != 0).count();
    Ok(string(&record.take_many(length as u64 + 1)?[..length]))
}
