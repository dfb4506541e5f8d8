//! Follows each `!dbg` to its line, column and file. Nothing else of the debug information is read.

use super::Reader;
use super::cursor::{Name, unescape};
use super::metadata::Node;
use super::names::Numbered;
use crate::{FileId, Location, Pos, Result};

/// What has been found for each numbered node.
#[derive(Default)]
struct Known {
    locations: Numbered<Option<Option<Location>>>,
    files: Numbered<Option<Option<FileId>>>,
}

impl Reader<'_> {
    #[inline]
    pub(super) fn note_location(&mut self, pos: Pos, node: Option<Node>) {
        if self.locations.last().and_then(|latest| latest.1) != node {
            self.locations.push((pos, node));
        }
    }

    pub(super) fn apply_locations(&mut self) -> Result<()> {
        let mut known = Known::default();
        for (pos, node) in std::mem::take(&mut self.locations) {
            let location = match node {
                None => None,
                Some(Node::Numbered(number)) if let Some(location) = *known.locations.slot(number) => location,
                Some(node) => self.location(node, &mut known)?,
            };
            self.ir.module.lines.set_from(pos, location);
        }
        Ok(())
    }

    fn location(&mut self, node: Node, known: &mut Known) -> Result<Option<Location>> {
        let (mut line, mut column, mut scope) = (0, 0, None);
        self.fields(node, |this, name| {
            match name {
                b"line" => line = this.text.small_number()?,
                b"column" => column = this.text.small_number()?,
                b"scope" if this.text.peek() == b'!' => scope = Some(this.node()?),
                _ => {}
            }
            Ok(scope.is_some() && line != 0 && column != 0)
        })?;
        let file = match scope {
            None => None,
            Some(Node::Numbered(number)) if let Some(file) = *known.files.slot(number) => file,
            Some(scope) => self.file_of(scope, known)?,
        };
        let location = file.map(|file| Location { file, line, column });
        if let Node::Numbered(number) = node {
            *known.locations.slot(number) = Some(location);
        }
        Ok(location)
    }

    fn file_of(&mut self, scope: Node, known: &mut Known) -> Result<Option<FileId>> {
        let (mut node, mut id) = (None, None);
        self.fields(scope, |this, name| {
            node = if name == b"file" && this.text.peek() == b'!' { Some(this.node()?) } else { None };
            Ok(node.is_some())
        })?;
        if let Some(node) = node {
            let (mut directory, mut file) = (&[][..], &[][..]);
            self.fields(node, |this, name| {
                match name {
                    b"directory" => directory = this.text.string()?,
                    b"filename" => file = this.text.string()?,
                    _ => {}
                }
                Ok(false)
            })?;
            id = Some(self.ir.module.lines.file(&unescape(directory), &unescape(file)));
        }
        if let Node::Numbered(number) = scope {
            *known.files.slot(number) = Some(id);
        }
        Ok(id)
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
