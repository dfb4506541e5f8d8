//! Follows each `!dbg` to its line, column, file, function and inlined calls. Nothing else of the debug information is read.

use super::Reader;
use super::cursor::{Name, unescape};
use super::metadata::Node;
use super::names::Numbered;
use crate::build::places::{DebugNodes, Enclosing, LocationNode, Places};
use crate::{FileId, Lines, Pos, Result};

impl Reader<'_> {
    #[inline]
    pub(super) fn note_location(&mut self, pos: Pos, node: Option<Node>) {
        if self.locations.last().and_then(|latest| latest.1) != node {
            self.locations.push((pos, node));
        }
    }

    pub(super) fn apply_locations(&mut self) -> Result<()> {
        let (mut places, mut known) = (Places::default(), Numbered::default());
        for (pos, node) in std::mem::take(&mut self.locations) {
            let place = match node {
                None => None,
                Some(Node::Numbered(number)) if let Some(place) = *known.slot(number) => place,
                Some(node) => {
                    let fields = self.location_node(node)?;
                    let place = places.place(self, &fields)?;
                    if let Node::Numbered(number) = node {
                        *known.slot(number) = Some(place);
                    }
                    place
                }
            };
            self.ir.module.lines.set_from(pos, place);
        }
        Ok(())
    }

    /// A field's value, unless that is `null`.
    fn node_field(&mut self) -> Result<Option<Node>> {
        (self.text.peek() == b'!').then(|| self.node()).transpose()
    }

    /// Calls `field` at the value of each field of a specialised node, until it says that it has enough. What it leaves
    /// of a value is skipped.
    fn fields(&mut self, node: Node, mut field: impl FnMut(&mut Self, &[u8]) -> Result<bool>) -> Result<()> {
        self.go_to(node)?;
        let start = self.text.pos();
        self.text.advance(self.text.peek_word().len());
        while (self.text.eat(b'(') || self.text.eat(b','))
            && let Some(Name::Text(name)) = self.text.label()
            && !field(self, name)?
        {
            loop {
                match self.text.peek() {
                    b',' | b')' | 0 => break,
                    b'"' => drop(self.text.string()?),
                    b'(' | b'{' => self.text.skip_brackets()?,
                    _ => self.text.advance(self.text.peek_word().len().max(1)),
                }
            }
        }
        self.ir.spend(self.text.at() - start.0 as usize, start)
    }
}

impl DebugNodes for Reader<'_> {
    type Node = Node;

    fn lines(&mut self) -> &mut Lines {
        &mut self.ir.module.lines
    }

    fn location_node(&mut self, node: Node) -> Result<LocationNode<Node>> {
        let mut found = LocationNode { line: 0, column: 0, scope: None, inlined_at: None };
        self.fields(node, |this, name| {
            match name {
                b"line" => found.line = this.text.small_number()?,
                b"column" => found.column = this.text.small_number()?,
                b"scope" => found.scope = this.node_field()?,
                b"inlinedAt" => found.inlined_at = this.node_field()?,
                _ => {}
            }
            Ok(false)
        })?;
        Ok(found)
    }

    fn file_of(&mut self, scope: Node) -> Result<Option<FileId>> {
        let mut node = None;
        self.fields(scope, |this, name| {
            node = if name == b"file" { this.node_field()? } else { None };
            Ok(node.is_some())
        })?;
        let Some(node) = node else { return Ok(None) };
        let (mut directory, mut file) = (&[][..], &[][..]);
        self.fields(node, |this, name| {
            match name {
                b"directory" => directory = this.text.string()?,
                b"filename" => file = this.text.string()?,
                _ => {}
            }
            Ok(false)
        })?;
        Ok(Some(self.ir.module.lines.file(&unescape(directory), &unescape(file))))
    }

    fn enclosing(&mut self, scope: Node) -> Result<Option<Enclosing<Node>>> {
        self.go_to(scope)?;
        let is_function = self.text.peek_word() == b"DISubprogram";
        let (mut plain, mut mangled, mut outer) = (&[][..], &[][..], None);
        self.fields(scope, |this, name| {
            match name {
                b"name" => plain = this.text.string()?,
                b"linkageName" => mangled = this.text.string()?,
                b"scope" if !is_function => outer = this.node_field()?,
                _ => {}
            }
            Ok(outer.is_some() || !mangled.is_empty())
        })?;
        if !is_function {
            return Ok(outer.map(Enclosing::Scope));
        }
        let name = unescape(if mangled.is_empty() { plain } else { mangled });
        Ok(Some(Enclosing::Function(self.ir.module.lines.function(&name))))
    }
}
