//! Checks the numbers in `!range`, `!tbaa` and module flags, which need not otherwise be read.

use super::Reader;
use super::metadata::Node;
use crate::{Error, Pos, Result, Type};
use smallvec::SmallVec;

/// No real type is nested this deeply, and a cycle must end.
const LONGEST_PATH: usize = 64;

#[derive(Default)]
pub(super) struct Hints {
    /// Each with the type of the value that it describes.
    pub ranges: Vec<(Node, Type)>,
    /// Offsets are `i64` in all but damaged or hand-written modules, which alone pay for the check.
    pub has_short_offsets: bool,
}

#[derive(Clone, Copy)]
enum MetadataOperand {
    Node(Node),
    Number(Pos, Type, u64),
    Other,
}

impl Reader<'_> {
    pub(super) fn check_ranges(&mut self) -> Result<()> {
        for (node, expected) in std::mem::take(&mut self.hints.ranges) {
            self.operands_of(node)?.iter().try_for_each(|&operand| self.check_number(operand, "bound", expected))?;
        }
        Ok(())
    }

    /// Follows an access from its base type to the root. The offsets on the way must have one type.
    pub(super) fn check_access_tag(&mut self, tag: Node) -> Result<()> {
        let [MetadataOperand::Node(mut node), _, MetadataOperand::Number(_, ty, mut offset), ..] =
            self.operands_of(tag)?[..]
        else {
            return Ok(());
        };
        for _ in 0..LONGEST_PATH {
            let [MetadataOperand::Other, ref fields @ ..] = self.operands_of(node)?[..] else { break };
            fields.iter().try_for_each(|&operand| self.check_number(operand, "offset", ty))?;
            let holder = fields.chunks(2).rev().find_map(|field| match *field {
                [MetadataOperand::Node(node), MetadataOperand::Number(.., start)] => {
                    Some((node, offset.checked_sub(start)?))
                }
                _ => None,
            });
            let Some(holder) = holder else { break };
            (node, offset) = holder;
        }
        Ok(())
    }

    pub(super) fn check_module_flag(&mut self, flag: Node) -> Result<()> {
        match self.operands_of(flag)?[..] {
            [MetadataOperand::Number(pos, _, 0), ..] => Err(Error::at(pos, "this names no way to merge a module flag")),
            _ => Ok(()),
        }
    }

    fn check_number(&self, operand: MetadataOperand, what: &str, expected: Type) -> Result<()> {
        match operand {
            MetadataOperand::Number(pos, ty, _) if ty != expected => {
                Err(self.ir.mismatch(pos, format!("this {what}"), ty, expected))
            }
            _ => Ok(()),
        }
    }

    /// Those of a plain node, up to the first that is no node, string or small number.
    fn operands_of(&mut self, node: Node) -> Result<SmallVec<[MetadataOperand; 4]>> {
        self.go_to(node)?;
        let (mut operands, start) = (SmallVec::new(), self.text.pos());
        while self.text.eat(if operands.is_empty() { b'{' } else { b',' }) {
            let pos = self.text.pos();
            operands.push(match self.text.window(self.text.at()) {
                [b'!', b'"'] => self.text.metadata_string().map(|_| MetadataOperand::Other)?,
                [b'!', _] => MetadataOperand::Node(self.node()?),
                [b'i', b'0'..=b'9'] => {
                    let ty = self.ty()?;
                    MetadataOperand::Number(pos, ty, self.small_literal(ty)?.unwrap_or(0))
                }
                _ => break,
            });
        }
        self.ir.spend(self.text.at() - start.0 as usize, start).map(|()| operands)
    }
}
