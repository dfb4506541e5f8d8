//! A library that is read once, and then linked into any number of modules.

use super::{Linkable, Source};
use crate::{Body, DataLayout, GlobalId, Module, Pos, Result};
use rustc_hash::FxHashMap;

/// The modules of a file, with all their bodies.
#[derive(Debug)]
pub struct Parsed(Vec<Member>);

#[derive(Debug)]
struct Member {
    module: Module,
    /// A fault in a body counts only if something needs it.
    bodies: FxHashMap<GlobalId, Result<Body>>,
    start: Pos,
}

impl Parsed {
    /// It can be linked only into modules that have this layout.
    pub fn read(file: &[u8], layout: &DataLayout) -> Result<Self> {
        let member = |Linkable { mut source, base }| {
            let globals = source.module().globals.iter();
            let defined = globals.filter(|(_, global)| global.as_function().is_some_and(|function| function.defined));
            let defined: Vec<GlobalId> = defined.map(|(id, _)| id).collect();
            let bodies = defined.into_iter().map(|id| (id, source.take_body(id))).collect();
            Member { module: source.module().clone(), bodies, start: base }
        };
        Ok(Self(Linkable::open(file, Pos(0), &mut |_, _| Ok(layout.clone()))?.into_iter().map(member).collect()))
    }

    pub fn triples(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|member| &*member.module.triple)
    }

    /// What [`Linkable::open`] would give.
    pub fn open(&self, base: Pos) -> Vec<Linkable<'_>> {
        self.0.iter().map(|member| Linkable { source: Box::new(member), base: member.start.after(base) }).collect()
    }
}

impl Source for &Member {
    fn module(&self) -> &Module {
        &self.module
    }

    fn take_body(&mut self, function: GlobalId) -> Result<Body> {
        self.bodies.get(&function).cloned().unwrap_or_else(|| Ok(Body::default()))
    }
}
