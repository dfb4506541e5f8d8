//! Attributes of parameters, functions and calls.

use super::Reader;
use super::cursor::to_string;
use super::names::Numbered;
use crate::build::attributes::{Facts, denormal_string, param_flag, string_param_flag};
use crate::build::unsupported;
use crate::{AsmId, CallId, Convention, Error, GlobalId, GlobalKind, Op, ParamAttrs, ParamFlags, Result, Value};
use crate::{Denormal, FunctionAttrs, Pos, Type};
use smallvec::SmallVec;
use std::sync::Arc;

/// The attributes written on one function, call or group.
#[derive(Default)]
pub(super) struct AttributeList {
    pub facts: Facts,
    groups: SmallVec<[u32; 2]>,
    strings: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub(super) enum Site {
    Call(CallId, Value),
    Asm(AsmId, Value),
}

struct Group {
    facts: Facts,
    strings: Arc<[(String, String)]>,
}

/// What is kept until the groups are known.
#[derive(Default)]
pub(super) struct AttributeTable {
    group_index: Numbered<Option<u32>>,
    groups: Vec<Group>,
    /// A `range` whose type is yet to be compared with that of its value.
    range: Option<(Type, Pos, [u64; 2])>,
    pub functions: Vec<(GlobalId, AttributeList)>,
    /// With the index of the body. A site that names several groups has as many entries in a row.
    sites: Vec<(u32, Site, Facts, Option<u32>)>,
}

impl AttributeTable {
    pub fn note_site(&mut self, body: usize, site: Site, list: &AttributeList) {
        if list.groups.is_empty() {
            self.sites.push((body as u32, site, list.facts, None));
        }
        self.sites.extend(list.groups.iter().map(|&group| (body as u32, site, list.facts, Some(group))));
    }
}

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn param_attributes(&mut self) -> Result<ParamAttrs> {
        let (mut attrs, start) = (ParamAttrs::default(), self.text.at());
        while matches!(self.text.peek(), b'a'..=b'z' | b'"') && self.param_attribute(&mut attrs, start)? {}
        Ok(attrs)
    }

    /// `start` is where the parameter's type ends.
    fn param_attribute(&mut self, attrs: &mut ParamAttrs, start: usize) -> Result<bool> {
        if self.text.peek() == b'"' {
            attrs.flags |= string_param_flag(self.string_attribute()?.0);
            return Ok(true);
        }
        let (pos, word) = (self.text.pos(), self.text.peek_word());
        let flag = match word {
            b"noundef" | b"align" | b"nonnull" | b"dereferenceable" => ParamFlags::empty(),
            b"captures" if self.text.rest().starts_with(b"captures(none)") => ParamFlags::NO_CAPTURE,
            b"inalloca" | b"preallocated" => return Err(unsupported(pos, word)),
            _ if starts_type_or_value(word) || self.text.peek_opcode().is_some() => return Ok(false),
            _ => param_flag(word).unwrap_or_default(),
        };
        attrs.flags |= flag;
        self.text.advance(word.len());
        match word {
            b"align" => attrs.align = Some(self.attribute_alignment()?),
            b"alignstack" => attrs.stack_align = Some(self.attribute_alignment()?),
            b"range" => {
                self.text.expect(b'(')?;
                let (ty, mut bounds) = (self.ty()?, [0; 2]);
                for (bound, after) in bounds.iter_mut().zip([b',', b')']) {
                    *bound = self.text.decimal()?;
                    self.text.expect(after)?;
                }
                self.attributes.range = Some((ty, pos, bounds));
            }
            b"byval" | b"byref" | b"sret" if self.text.eat(b'(') => {
                attrs.pointee = Some(self.sized_type()?);
                self.text.expect(b')')?;
            }
            // Before LLVM 9, the type was that of the pointer's pointee.
            b"byval" | b"byref" => match self.types.latest_pointee {
                Some((pointee, end)) if end == start => attrs.pointee = Some(self.ir.check_sized(pointee, pos)?),
                _ => return Err(Error::at(pos, "this attribute needs its type, as in `byval(i32)`")),
            },
            _ if self.text.peek() == b'(' => self.text.skip_brackets()?,
            _ => {}
        }
        Ok(true)
    }

    /// Follows the attributes of a value of type `ty`, and gives their range.
    #[inline(always)]
    pub(super) fn check_range(&mut self, ty: Type) -> Result<Option<[u64; 2]>> {
        match self.attributes.range.take() {
            Some((own, pos, _)) if own != ty.scalar() => Err(self.ir.mismatch(pos, "this range", own, ty.scalar())),
            range => Ok(range.map(|range| range.2)),
        }
    }

    fn attribute_alignment(&mut self) -> Result<crate::Align> {
        let parenthesised = self.text.eat(b'(');
        let align = self.alignment()?;
        if parenthesised {
            self.text.expect(b')')?;
        }
        Ok(align)
    }

    pub(super) fn convention(&mut self) -> Result<Convention> {
        let word = self.text.peek_word();
        let number = match word {
            b"ptx_kernel" => 71,
            b"amdgpu_kernel" => 91,
            b"spir_kernel" => 76,
            b"ccc" | b"fastcc" | b"coldcc" | b"ptx_device" | b"spir_func" => 0,
            b"amdgpu_vs" => 87,
            b"amdgpu_gs" => 88,
            b"amdgpu_ps" => 89,
            b"amdgpu_cs" => 90,
            b"amdgpu_hs" => 93,
            b"amdgpu_ls" => 95,
            b"amdgpu_es" => 96,
            b"amdgpu_gfx" => 100,
            b"amdgpu_cs_chain" => 104,
            b"amdgpu_cs_chain_preserve" => 105,
            b"amdgpu_gfx_whole_wave" => 124,
            b"cc" | [b'c', b'c', b'0'..=b'9', ..] => {
                self.text.advance(2);
                return Ok(Convention::from_number(self.text.small_number()?));
            }
            [.., b'c', b'c'] => return Err(unsupported(self.text.pos(), word)),
            _ => return Ok(Convention::Device),
        };
        self.text.advance(word.len());
        Ok(Convention::from_number(number))
    }

    /// In a group, a word that is not known is taken for a newer LLVM's hint. Elsewhere it ends the list.
    pub(super) fn function_attributes(&mut self, list: &mut AttributeList, in_group: bool) -> Result<()> {
        loop {
            match self.text.peek() {
                b'#' if self.text.peek_second().is_ascii_digit() => {
                    self.text.step(1);
                    list.groups.push(self.text.small_number()?);
                }
                b'"' => {
                    let (key, value) = self.string_attribute()?;
                    list.strings.push((to_string(key), to_string(value)));
                }
                b'a'..=b'z' if self.function_attribute(list, in_group)? => {}
                _ => return Ok(()),
            }
        }
    }

    fn function_attribute(&mut self, list: &mut AttributeList, in_group: bool) -> Result<bool> {
        let word = self.text.peek_word();
        list.facts |= match Facts::named(word) {
            Some(facts) => facts,
            None if in_group || is_function_hint(word) => Facts::empty(),
            _ => return Ok(false),
        };
        self.text.advance(word.len());
        if in_group && self.text.eat(b'=') {
            self.text.number()?;
        } else if word == b"memory" {
            list.facts |= self.memory_attribute()?;
        } else if word == b"denormal_fpenv" {
            self.denormal_attribute(list)?;
        } else if self.text.peek() == b'(' {
            self.text.skip_brackets()?;
        }
        Ok(true)
    }

    fn memory_attribute(&mut self) -> Result<Facts> {
        let mut facts = Facts::NO_READ | Facts::NO_WRITE;
        self.text.expect(b'(')?;
        self.list(b')', |this| {
            this.text.label();
            let allowed = this.text.keyword(|word| match word {
                b"none" => Some(Facts::empty()),
                b"read" => Some(Facts::NO_READ),
                b"write" => Some(Facts::NO_WRITE),
                b"readwrite" => Some(Facts::NO_READ | Facts::NO_WRITE),
                _ => None,
            });
            facts -= allowed.ok_or_else(|| this.text.expected("`none`, `read`, `write` or `readwrite`"))?;
            Ok(())
        })?;
        Ok(facts)
    }

    /// Reads `denormal_fpenv(output|input, float: output|input)` as the string attributes that it replaced.
    fn denormal_attribute(&mut self, list: &mut AttributeList) -> Result<()> {
        self.text.expect(b'(')?;
        self.list(b')', |this| {
            let (only_float, output) = (this.text.label().is_some(), this.denormal_mode()?);
            let input = if this.text.eat(b'|') { this.denormal_mode()? } else { output };
            list.strings.push(denormal_string(only_float, output, input));
            Ok(())
        })
    }

    fn denormal_mode(&mut self) -> Result<Denormal> {
        let is_named = |mode: &Denormal, word: &[u8]| mode.name().replace('-', "").as_bytes() == word;
        let mode = self.text.keyword(|word| Denormal::ALL.into_iter().find(|mode| is_named(mode, word)));
        mode.ok_or_else(|| self.text.expected("a denormal mode"))
    }

    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.text.expect(b'#')?;
        let number = self.text.small_number()?;
        self.text.expect(b'=')?;
        self.text.expect(b'{')?;
        let mut list = AttributeList::default();
        self.function_attributes(&mut list, true)?;
        self.text.expect(b'}')?;
        // A second definition adds to the first.
        let table = &mut self.attributes;
        if let Some(earlier) = table.group_index.slot(number).replace(table.groups.len() as u32) {
            let earlier = &mut table.groups[earlier as usize];
            list.facts |= earlier.facts;
            list.strings.extend_from_slice(&std::mem::take(&mut earlier.strings));
        }
        table.groups.push(Group { facts: list.facts, strings: list.strings.into() });
        Ok(())
    }

    /// As in LLVM, a group that is never defined is empty.
    pub(super) fn apply_attributes(&mut self) {
        let AttributeTable { mut group_index, groups, functions, sites, .. } = std::mem::take(&mut self.attributes);
        let mut group = |number: u32| group_index.slot(number).map(|index| &groups[index as usize]);
        let mut facts_of = vec![Facts::empty(); self.ir.module.globals.len()];
        for (id, list) in functions {
            let (mut facts, mut strings) = (list.facts, Arc::<[_]>::from(list.strings));
            for group in list.groups.iter().filter_map(|&number| group(number)) {
                facts |= group.facts;
                strings = match strings.is_empty() {
                    true => group.strings.clone(),
                    false => strings.iter().chain(group.strings.iter()).cloned().collect(),
                };
            }
            facts_of[id.as_u32() as usize] = facts;
            if let GlobalKind::Function(function) = &mut self.ir.module.globals[id].kind {
                function.attrs = FunctionAttrs { kernel: function.attrs.kernel.take(), ..facts.with_strings(strings) };
            }
        }
        let same_site = |a: &(u32, Site, _, _), b: &(u32, Site, _, _)| match (a.1, b.1) {
            (Site::Call(x, _), Site::Call(y, _)) => a.0 == b.0 && x == y,
            (Site::Asm(x, _), Site::Asm(y, _)) => a.0 == b.0 && x == y,
            _ => false,
        };
        for entries in sites.chunk_by(same_site) {
            let (body, site, own, _) = entries[0];
            let body = &mut self.bodies[body as usize].1;
            let mut facts = entries.iter().filter_map(|entry| group(entry.3?)).fold(own, |all, one| all | one.facts);
            let (Site::Asm(_, value) | Site::Call(_, value)) = site;
            match site {
                Site::Asm(asm, _) => body.asms[asm].effects = facts.effects(),
                Site::Call(call, _) => {
                    if let Some(Op::Global(id)) = body.values.operands(value).last().map(|&v| body.values[v].op) {
                        facts |= facts_of[id.as_u32() as usize];
                    }
                    body.calls[call].learn(facts);
                }
            }
            body.values[value].flags |= facts.call_flags();
        }
    }
}

impl<'a> Reader<'a> {
    fn string_attribute(&mut self) -> Result<(&'a [u8], &'a [u8])> {
        let key = self.text.string()?;
        Ok((key, if self.text.eat(b'=') { self.text.string()? } else { &[] }))
    }
}

/// Any other word where an attribute may stand is taken for a newer LLVM's hint.
#[rustfmt::skip]
fn starts_type_or_value(word: &[u8]) -> bool {
    matches!(word,
        [b'i' | b'b', b'0'..=b'9', ..] | [b'u' | b's' | b'f', b'0', b'x', ..] | [b'x', b'8', b'6', ..]
        | b"ptr" | b"void" | b"float" | b"half" | b"double" | b"bfloat" | b"fp128" | b"ppc_fp128" | b"label"
        | b"metadata" | b"token" | b"target" | b"addrspace" | b"poison" | b"undef" | b"null" | b"none" | b"true"
        | b"false" | b"zeroinitializer" | b"c" | b"splat" | b"blockaddress" | b"dso_local_equivalent" | b"no_cfi"
        | b"ptrauth" | b"asm" | b"define" | b"declare" | b"attributes")
}

#[rustfmt::skip]
fn is_function_hint(word: &[u8]) -> bool {
    word.starts_with(b"sanitize_") || matches!(word,
        b"memory" | b"denormal_fpenv" | b"nounwind" | b"alignstack" | b"allockind" | b"allocsize" | b"argmemonly"
        | b"builtin" | b"cold" | b"disable_sanitizer_instrumentation" | b"fn_ret_thunk_extern" | b"hot"
        | b"inaccessiblemem_or_argmemonly" | b"inaccessiblememonly" | b"inlinehint" | b"jumptable" | b"minsize"
        | b"mustprogress" | b"nobuiltin" | b"nocallback" | b"nocf_check" | b"nocreateundeforpoison"
        | b"nodivergencesource" | b"nofree" | b"noimplicitfloat" | b"nomerge" | b"nonlazybind"
        | b"noprofile" | b"norecurse" | b"noredzone" | b"nosanitize_bounds" | b"nosanitize_coverage" | b"nosync"
        | b"null_pointer_is_valid" | b"optdebug" | b"optforfuzzing" | b"optsize" | b"safestack"
        | b"shadowcallstack" | b"skipprofile" | b"speculative_load_hardening" | b"ssp" | b"sspreq" | b"sspstrong"
        | b"uwtable" | b"vscale_range" | b"writeonly")
}
