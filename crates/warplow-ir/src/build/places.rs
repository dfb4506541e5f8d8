//! From the nodes of debug information to places in the source, for both readers.

use crate::lines::{MAX_DEPTH, Place, SiteId};
use crate::{FileId, Lines, Location, NameId, Result};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// The fields of a `DILocation`.
pub(crate) struct LocationNode<N> {
    pub line: u32,
    pub column: u32,
    pub scope: Option<N>,
    pub inlined_at: Option<N>,
}

/// What a subprogram or a lexical block lies in.
pub(crate) enum Enclosing<N> {
    Function(NameId),
    Scope(N),
}

pub(crate) trait DebugNodes {
    type Node: Copy + Eq + Hash;

    fn lines(&mut self) -> &mut Lines;
    fn location_node(&mut self, node: Self::Node) -> Result<LocationNode<Self::Node>>;
    fn file_of(&mut self, scope: Self::Node) -> Result<Option<FileId>>;
    fn enclosing(&mut self, scope: Self::Node) -> Result<Option<Enclosing<Self::Node>>>;
}

/// What has been found for each node.
pub(crate) struct Places<N> {
    scopes: FxHashMap<N, Option<(FileId, NameId)>>,
    sites: FxHashMap<N, Option<SiteId>>,
}

impl<N> Default for Places<N> {
    fn default() -> Self {
        Self { scopes: FxHashMap::default(), sites: FxHashMap::default() }
    }
}

impl<N: Copy + Eq + Hash> Places<N> {
    pub fn place(&mut self, nodes: &mut impl DebugNodes<Node = N>, node: &LocationNode<N>) -> Result<Option<Place>> {
        let Some(location) = self.location(nodes, node)? else { return Ok(None) };
        let (mut next, mut path, mut inlined_at) = (node.inlined_at, Vec::new(), None);
        while let Some(call) = next {
            if let Some(&known) = self.sites.get(&call) {
                inlined_at = known;
                break;
            }
            // A cycle ends here.
            self.sites.insert(call, None);
            let fields = nodes.location_node(call)?;
            path.push((call, self.location(nodes, &fields)?));
            next = fields.inlined_at;
        }
        for (call, location) in path.into_iter().rev() {
            inlined_at = location.map(|location| nodes.lines().site(Place { location, inlined_at }));
            self.sites.insert(call, inlined_at);
        }
        Ok(Some(Place { location, inlined_at }))
    }

    fn location(&mut self, nodes: &mut impl DebugNodes<Node = N>, node: &LocationNode<N>) -> Result<Option<Location>> {
        let &LocationNode { line, column, scope: Some(scope), .. } = node else { return Ok(None) };
        let found = match self.scopes.get(&scope) {
            Some(&found) => found,
            None => {
                let found = match nodes.file_of(scope)? {
                    Some(file) => Some((file, self.function_of(nodes, scope)?)),
                    None => None,
                };
                *self.scopes.entry(scope).or_insert(found)
            }
        };
        Ok(found.map(|(file, function)| Location { file, line, column, function }))
    }

    fn function_of(&self, nodes: &mut impl DebugNodes<Node = N>, mut scope: N) -> Result<NameId> {
        for _ in 0..MAX_DEPTH {
            match nodes.enclosing(scope)? {
                Some(Enclosing::Function(name)) => return Ok(name),
                Some(Enclosing::Scope(outer)) if let Some(&Some((_, name))) = self.scopes.get(&outer) => {
                    return Ok(name);
                }
                Some(Enclosing::Scope(outer)) => scope = outer,
                None => break,
            }
        }
        Ok(nodes.lines().function(b""))
    }
}
