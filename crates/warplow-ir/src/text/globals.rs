//! Variables, aliases and the headers of functions.

use super::Reader;
use super::attributes::AttributeList;
use super::cursor::{Name, unescape};
use super::names::Numbered;
use crate::build::global_metadata::name_param;
use crate::build::unsupported;
use crate::{Compound, Error, Function, FunctionAttrs, Global, GlobalId, GlobalKind, Linkage, Op, Pos, Result};
use crate::{Convention, Type, Value, Variable, Visibility};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Default)]
pub(super) struct Symbols<'a> {
    /// The names are copies, so that a table that grows does not bring an evicted source back.
    named: hashbrown::HashMap<Box<[u8]>, Option<GlobalId>, FxBuildHasher>,
    numbered: Numbered<Option<GlobalId>>,
    /// For each global, its name as long as it has only been used.
    undefined: Vec<Option<Name<'a>>>,
    /// Each with whether a linker keeps only one of its name.
    comdats: FxHashMap<Name<'a>, bool>,
    /// Those that were not yet defined where they were named.
    early_comdats: Vec<(Name<'a>, Pos)>,
    /// The signature of each `llvm.*` function.
    pub declared_intrinsics: Vec<(&'a [u8], Type)>,
}

/// What may precede any kind of global.
#[derive(Default)]
struct Qualifiers {
    linkage: Option<Linkage>,
    odr: bool,
    visibility: Visibility,
    thread_local: bool,
}

impl Qualifiers {
    fn global(&self, address_space: u32, pos: Pos, kind: GlobalKind) -> Global {
        let (linkage, odr, visibility) = (self.linkage.unwrap_or_default(), self.odr, self.visibility);
        Global { name: Box::default(), linkage, odr, visibility, address_space, align: None, section: None, pos, kind }
    }
}

impl<'a> Reader<'a> {
    /// The global of this name. One that is new is a placeholder in `space` until it is defined.
    fn symbol(&mut self, name: Name<'a>, space: u32, pos: Pos) -> GlobalId {
        let slot = match name {
            Name::Number(number) => self.symbols.numbered.slot(number),
            Name::Text(text) => self.symbols.named.entry_ref(&*unescape(text)).or_default(),
        };
        *slot.get_or_insert_with(|| {
            self.symbols.undefined.push(Some(name));
            self.ir.module.globals.push(Qualifiers::default().global(space, pos, GlobalKind::Alias(Value::new(0))))
        })
    }

    pub(super) fn global_value(&mut self, ty: Type) -> Result<Value> {
        let (pos, name) = (self.text.pos(), self.text.name()?);
        let id = self.symbol(name, ty.address_space().unwrap_or(0), pos);
        let own_type = Type::ptr(self.ir.module.globals[id].address_space);
        if own_type != ty {
            return Err(self.ir.mismatch(pos, format!("`@{name}`"), own_type, ty));
        }
        Ok(self.ir.global_address(id, ty))
    }

    fn define_symbol(&mut self, name: Name<'a>, mut global: Global) -> Result<GlobalId> {
        let id = self.symbol(name, global.address_space, global.pos);
        if self.symbols.undefined[id.index()].take().is_none() {
            return Err(Error::at(global.pos, format!("`@{name}` is defined twice")));
        }
        let used = &self.ir.module.globals[id];
        if used.address_space != global.address_space {
            let (own_type, used_as) = (Type::ptr(global.address_space), Type::ptr(used.address_space));
            return Err(self.ir.mismatch(used.pos, format!("`@{name}`"), own_type, used_as));
        }
        if let Name::Text(text) = name {
            global.name = unescape(text).into();
        }
        self.ir.module.globals[id] = global;
        Ok(id)
    }

    pub(super) fn check_symbols_defined(&self) -> Result<()> {
        if let Some((name, pos)) =
            self.symbols.early_comdats.iter().find(|it| !self.symbols.comdats.contains_key(&it.0))
        {
            return Err(Error::at(*pos, format!("the comdat `${name}` is not defined")));
        }
        match self
            .ir
            .module
            .globals
            .values()
            .zip(&self.symbols.undefined)
            .find_map(|(used, name)| Some((used, (*name)?)))
        {
            Some((used, name)) => Err(Error::at(used.pos, format!("`@{name}` is not defined"))),
            None => Ok(()),
        }
    }

    /// Numbers the globals as bitcode does, since the output's order follows from that.
    pub(super) fn sort_globals(&mut self) {
        let place = |global: &Global| match global.kind {
            GlobalKind::Variable(_) => (0, global.pos),
            GlobalKind::Function(_) => (1, global.pos),
            GlobalKind::Alias(_) => (2, global.pos),
        };
        let module = &mut self.ir.module;
        if module.globals.values().is_sorted_by_key(place) {
            return;
        }
        let mut globals: Vec<_> = std::mem::take(&mut module.globals).into_iter().collect();
        globals.sort_by_cached_key(|(_, global)| place(global));
        let mut new_ids = SecondaryMap::with_default(GlobalId::new(0));
        globals.into_iter().for_each(|(old, global)| new_ids[old] = module.globals.push(global));
        self.bodies.iter_mut().for_each(|(id, _)| *id = new_ids[*id]);
        for values in self.bodies.iter_mut().map(|(_, body)| &mut body.values).chain([&mut module.constants]) {
            for inst in values.insts.values_mut() {
                if let Op::Global(id) = &mut inst.op {
                    *id = new_ids[*id];
                }
            }
        }
    }

    fn qualifiers(&mut self) -> Result<Qualifiers> {
        let mut found = Qualifiers::default();
        loop {
            let word = self.text.peek_word();
            match word {
                b"external" => found.linkage = Some(Linkage::External),
                b"internal" | b"private" => found.linkage = Some(Linkage::Internal),
                b"weak" | b"weak_odr" => found.linkage = Some(Linkage::Weak),
                b"linkonce" | b"linkonce_odr" => found.linkage = Some(Linkage::LinkOnce),
                b"common" => found.linkage = Some(Linkage::Common),
                b"extern_weak" => found.linkage = Some(Linkage::ExternWeak),
                b"available_externally" => found.linkage = Some(Linkage::AvailableExternally),
                b"appending" => found.linkage = Some(Linkage::Appending),
                b"hidden" => found.visibility = Visibility::Hidden,
                b"protected" => found.visibility = Visibility::Protected,
                b"thread_local" => found.thread_local = true,
                b"default" | b"dso_local" | b"dso_preemptable" | b"dllimport" | b"dllexport" => {}
                b"unnamed_addr" | b"local_unnamed_addr" => {}
                _ => return Ok(found),
            }
            found.odr |= word.ends_with(b"_odr");
            self.text.advance(word.len());
            if word == b"thread_local" && self.text.peek() == b'(' {
                self.text.skip_brackets()?;
            }
        }
    }

    /// Takes one of the properties that follow a variable or a function's parameters, if one is next.
    fn property(&mut self, mut name: Name<'a>, global: &mut Global) -> Result<bool> {
        let (pos, word) = (self.text.pos(), self.text.peek_word());
        if self.text.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.text.eat_word("section") {
            global.section = Some(unescape(self.text.string()?).into());
        } else if ["partition", "code_model", "gc"].iter().any(|word| self.text.eat_word(word)) {
            self.text.string()?;
        } else if self.text.eat_word("personality") {
            // Nothing unwinds, so it is never called.
            self.typed_value()?;
        } else if matches!(word, b"prefix" | b"prologue") {
            return Err(unsupported(pos, word));
        } else if self.text.eat_word("comdat") {
            if self.text.eat(b'(') {
                name = self.text.name()?;
                self.text.expect(b')')?;
            }
            match self.symbols.comdats.get(&name) {
                Some(&keeps_one) => global.odr |= keeps_one && global.linkage == Linkage::External,
                None => self.symbols.early_comdats.push((name, pos)),
            }
        } else if word == b"prefalign" || word.starts_with(b"sanitize_") || word.starts_with(b"no_sanitize_") {
            self.text.advance(word.len());
            if self.text.peek() == b'(' {
                self.text.skip_brackets()?;
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn comdat_definition(&mut self) -> Result<()> {
        let name = self.text.name()?;
        self.text.expect(b'=')?;
        self.text.expect_word("comdat")?;
        if self.text.at_word("largest") {
            return Err(unsupported(self.text.pos(), b"comdat largest"));
        }
        let keeps_one = self.text.keyword(|word| match word {
            b"any" | b"exactmatch" | b"samesize" => Some(true),
            b"nodeduplicate" | b"noduplicates" => Some(false),
            _ => None,
        });
        self.symbols.comdats.insert(name, keeps_one.ok_or_else(|| self.text.expected("the kind of the comdat"))?);
        Ok(())
    }

    pub(super) fn global_variable_or_alias(&mut self) -> Result<()> {
        let (pos, name) = (self.text.pos(), self.text.name()?);
        self.text.expect(b'=')?;
        let qualifiers = self.qualifiers()?;
        let mut global = if self.text.eat_word("alias") {
            self.alias(&qualifiers, pos)?
        } else if self.text.at_word("ifunc") {
            return Err(unsupported(pos, b"ifunc"));
        } else {
            self.variable(&qualifiers, pos)?
        };
        let mut attachments = Vec::new();
        while self.text.eat(b',') {
            if self.text.peek() == b'!' {
                attachments.extend(self.global_attachment()?);
            } else if !self.property(name, &mut global)? {
                return Err(self.text.expected("a property of a variable"));
            }
        }
        self.function_attributes(&mut AttributeList::default(), false)?;
        let id = self.define_symbol(name, global)?;
        self.metadata.on_globals.extend(attachments.into_iter().map(|(attachment, node)| (id, attachment, node)));
        Ok(())
    }

    fn alias(&mut self, qualifiers: &Qualifiers, pos: Pos) -> Result<Global> {
        self.ty()?;
        self.text.expect(b',')?;
        let target = match self.constant_expression()? {
            Some(target) => target,
            None => self.typed_value()?,
        };
        let ty = self.ir.type_of(target);
        let space = ty.address_space().filter(|_| !ty.is_vector());
        let space = space.ok_or_else(|| self.ir.type_error(pos, "an alias must name a pointer, not", ty))?;
        Ok(qualifiers.global(space, pos, GlobalKind::Alias(target)))
    }

    fn variable(&mut self, qualifiers: &Qualifiers, pos: Pos) -> Result<Global> {
        let space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.text.eat_word("externally_initialized");
        let constant = self.text.eat_word("constant");
        if !constant && !self.text.eat_word("global") {
            return Err(self.text.expected("`global`, `constant` or `alias`"));
        }
        let ty = self.ty()?;
        if !ty.is_storable() {
            return Err(self.ir.type_error(pos, "a variable cannot have type", ty));
        }
        let declared = matches!(qualifiers.linkage, Some(Linkage::External | Linkage::ExternWeak));
        let initializer = if declared { None } else { Some(self.value(ty)?) };
        let thread_local = qualifiers.thread_local;
        let variable = Variable { constant, externally_initialized, thread_local, ..Variable::new(ty, initializer) };
        Ok(qualifiers.global(space, pos, GlobalKind::Variable(variable)))
    }

    /// Reads what follows `define` or `declare`.
    pub(super) fn function(&mut self, defined: bool) -> Result<()> {
        while self.text.peek() == b'!' {
            self.global_attachment()?;
        }
        let (qualifiers, convention) = (self.qualifiers()?, self.convention()?);
        let (result_attrs, result) = (self.param_attributes()?, self.ty()?);
        self.check_range(result)?;
        if self.text.peek() != b'@' {
            return Err(self.text.expected("the name of the function"));
        }
        let (pos, name) = (self.text.pos(), self.text.name()?);
        let (mut locals, mut params, mut variadic) = (Vec::new(), Vec::new(), false);
        self.text.expect(b'(')?;
        self.list(b')', |this| {
            variadic = this.ellipsis()?;
            if !variadic {
                let (pos, ty) = (this.text.pos(), this.ty()?);
                params.push(this.param_attributes()?);
                this.check_range(ty)?;
                locals.push((ty, if this.text.peek() == b'%' { Some(this.text.name()?) } else { None }, pos));
            }
            Ok(())
        })?;
        let _ = self.text.eat_word("unnamed_addr") || self.text.eat_word("local_unnamed_addr");
        let space = self.address_space()?.unwrap_or(0);

        let param_types = locals.iter().map(|local| local.0).collect();
        let signature = self.ir.intern(Compound::Function { result, params: param_types, variadic }, pos)?;
        let attrs = FunctionAttrs::default();
        let function = Function { signature, defined, convention, result: result_attrs, params, attrs };
        let mut global = qualifiers.global(space, pos, GlobalKind::Function(function));
        let mut attributes = AttributeList::default();
        self.function_attributes(&mut attributes, false)?;
        while self.property(name, &mut global)? {
            self.function_attributes(&mut attributes, false)?;
        }
        if let Name::Text(name @ [b'l', b'l', b'v', b'm', b'.', ..]) = name {
            self.symbols.declared_intrinsics.push((name, signature));
            return if defined { Err(Error::at(pos, "an intrinsic cannot have a body")) } else { Ok(()) };
        }
        let id = self.define_symbol(name, global)?;
        self.attributes.functions.push((id, attributes));
        if defined {
            while self.text.peek() == b'!' {
                let attachment = self.global_attachment()?;
                self.metadata.on_globals.extend(attachment.map(|(attachment, node)| (id, attachment, node)));
            }
            for (index, local) in locals.iter().enumerate().filter(|_| convention == Convention::Kernel) {
                if let Some(Name::Text(name)) = local.1 {
                    name_param(&mut self.ir.module.globals[id], index, &unescape(name));
                }
            }
            self.locals.result = Some(result);
            let body = self.shared_body(|this| this.function_body(&locals))?;
            self.bodies.extend(body.map(|body| (id, body)));
        }
        Ok(())
    }
}
