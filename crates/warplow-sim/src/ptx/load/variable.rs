//! Declarations of registers, variables and parameters, and their initialisers.

use super::lexer::{Constant, Cursor, Token};
use super::{Globals, Symbol};
use crate::ptx::code::function_address;
use crate::ptx::types::{Kind, Space, Type};
use crate::{Error, Parameter, ParameterKind};

const MAX_SIZE: u64 = 1 << 32;
const MAX_ALIGN: u64 = 1 << 23;

#[derive(Clone)]
pub struct Declaration<'s> {
    pub at: Cursor<'s>,
    pub name: &'s str,
    /// `None` for a register.
    pub space: Option<Space>,
    pub external: bool,
    pub ty: Type,
    /// Whether it has `.ptr`.
    is_pointer: bool,
    /// The number of elements of a vector, or 1.
    pub width: u64,
    pub align: u64,
    pub size: u64,
    /// Whether it is an array with `[]` and no initialiser.
    pub open_ended: bool,
    /// The `N` of `%r<N>`.
    pub range: Option<u64>,
    /// The index and the expression of each initialised element.
    pub initialiser: Vec<(u64, Cursor<'s>)>,
}

impl<'s> Declaration<'s> {
    /// Parses `.space .type a, b, ...;`.
    pub fn parse_statement(cursor: &mut Cursor<'s>) -> Result<Vec<Self>, Error> {
        let common = Self::qualifiers(cursor)?;
        cursor.list(';', |cursor| common.clone().declarator(cursor))
    }

    /// Parses a list of parameters if one follows.
    pub fn parse_parameters(cursor: &mut Cursor<'s>) -> Result<Vec<Self>, Error> {
        if !cursor.eat('(') {
            return Ok(Vec::new());
        }
        cursor.list(')', |cursor| Self::qualifiers(cursor)?.declarator(cursor))
    }

    pub fn as_parameter(&self) -> Parameter {
        let kind = match self.ty.kind {
            _ if self.is_pointer => Some(ParameterKind::Pointer),
            _ if self.size != self.ty.size() as u64 => None,
            Kind::Unsigned | Kind::Signed if self.size < 8 => Some(ParameterKind::Integer),
            Kind::Float(_) if self.size >= 4 && !self.ty.packed => Some(ParameterKind::Float),
            _ => None,
        };
        Parameter { size: self.size, kind }
    }

    fn qualifiers(cursor: &mut Cursor<'s>) -> Result<Self, Error> {
        let at = *cursor;
        let (mut space, mut ty, mut align, mut width, mut external) = (None, None, 0, 1, false);
        // After `.ptr`, a space and an alignment describe what the parameter points to.
        let mut pointee = false;
        while let Some(word) = cursor.eat_dot() {
            match word {
                "visible" | "weak" | "common" => {}
                "extern" => external = true,
                "ptr" => pointee = true,
                "attribute" => cursor.skip_past(')')?,
                "align" if pointee => drop(cursor.count()?),
                "align" => align = cursor.count()?,
                "v2" => width = 2,
                "v4" => width = 4,
                "v8" => width = 8,
                "reg" => space = Some(None),
                "texref" | "samplerref" | "surfref" => ty = Some(Type::B64),
                _ => match (Space::parse(word), Type::parse(word)) {
                    (Some(_), _) if pointee => {}
                    (Some(found), _) => space = Some(Some(found)),
                    (_, Some(found)) => ty = Some(found),
                    _ => return Err(at.error(format_args!("unknown directive `.{word}`"))),
                },
            }
        }
        let (Some(space), Some(ty)) = (space, ty) else { return Err(cursor.expected("a state space and a type")) };
        let size = ty.size() as u64 * width;
        if align != 0 && (!align.is_power_of_two() || align > MAX_ALIGN) {
            return Err(at.error(format_args!("invalid alignment {align}")));
        }
        let (align, initialiser) = (align.max(size), Vec::new());
        Ok(Self {
            at,
            name: "",
            space,
            external,
            ty,
            is_pointer: pointee,
            width,
            align,
            size,
            open_ended: false,
            range: None,
            initialiser,
        })
    }

    fn declarator(mut self, cursor: &mut Cursor<'s>) -> Result<Self, Error> {
        self.name = cursor.name()?;
        if cursor.eat('<') {
            self.range = Some(cursor.count()?);
            cursor.expect('>')?;
        }
        let mut lengths = Vec::new();
        while cursor.eat('[') {
            let open = lengths.is_empty() && cursor.token == Token::Mark(']');
            self.open_ended |= open;
            lengths.push(if open { 0 } else { cursor.constant()?.bits(Type::B64) });
            cursor.expect(']')?;
        }
        if self.width > 1 {
            lengths.push(self.width);
        }
        // The number of elements that braces enclose at each depth.
        let mut extents = vec![1u64; lengths.len() + 1];
        for depth in (0..lengths.len()).rev() {
            extents[depth] = extents[depth + 1].saturating_mul(lengths[depth]);
        }
        if cursor.eat('=') {
            let count = self.parse_initialiser(cursor, &extents)?;
            if std::mem::take(&mut self.open_ended) {
                extents[0] = count;
            }
            if count > extents[0] {
                return Err(self.at.error(format_args!("`{}` has too many initial values", self.name)));
            }
        }
        self.size = extents[0].saturating_mul(self.ty.size() as u64);
        if self.size > MAX_SIZE {
            return Err(self.at.error(format_args!("`{}` is larger than 4 GiB", self.name)));
        }
        Ok(self)
    }

    /// Notes where each element's expression is, and returns how many elements the initialiser covers.
    fn parse_initialiser(&mut self, cursor: &mut Cursor<'s>, extents: &[u64]) -> Result<u64, Error> {
        let (mut index, mut starts) = (0u64, Vec::new());
        loop {
            while cursor.eat('{') {
                starts.push(index);
            }
            if cursor.token != Token::Mark('}') {
                self.initialiser.push((index, *cursor));
                index = index.saturating_add(1);
                cursor.skip_to(&[';', ',', '}'])?;
            }
            while !starts.is_empty() && cursor.eat('}') {
                let start = starts.pop().unwrap_or_default();
                index = index.max(start.saturating_add(extents.get(starts.len()).copied().unwrap_or(1)));
            }
            if starts.is_empty() {
                return Ok(index);
            }
            cursor.expect(',')?;
        }
    }

    /// The bytes that accesses may reach. Compilers read a parameter's tail padding along with its last field.
    pub fn extent(&self) -> u64 {
        if self.space == Some(Space::Param) { self.size.next_multiple_of(self.align) } else { self.size }
    }

    /// Writes the initial values into the variable's zeroed `bytes`.
    pub fn initialise(&self, bytes: &mut [u8], globals: &Globals<'s>) -> Result<(), Error> {
        let size = self.ty.size();
        for &(index, mut cursor) in &self.initialiser {
            let value = element(&mut cursor, self.ty, globals)?;
            if !matches!(cursor.token, Token::Mark(',' | '}' | ';')) {
                return Err(cursor.expected("`,`"));
            }
            bytes[index as usize * size..][..size].copy_from_slice(&u128::from(value).to_le_bytes()[..size]);
        }
        Ok(())
    }
}

/// A value, or the byte of one that a mask picks, as in `0xFF00(generic(a)+4)`.
fn element<'s>(cursor: &mut Cursor<'s>, ty: Type, globals: &Globals<'s>) -> Result<u64, Error> {
    let mut ahead = *cursor;
    if matches!(ahead.advance(), Token::Number(_)) && ahead.eat('(') {
        let mask = cursor.count()?;
        let value = value(&mut ahead, Type::B64, globals)?;
        ahead.expect(')')?;
        *cursor = ahead;
        return Ok((value & mask) >> (mask.trailing_zeros() % 64));
    }
    value(cursor, ty, globals)
}

fn value<'s>(cursor: &mut Cursor<'s>, ty: Type, globals: &Globals<'s>) -> Result<u64, Error> {
    let Token::Name(mut name) = cursor.token else { return cursor.constant().map(|value: Constant| value.bits(ty)) };
    cursor.advance();
    let generic = name == "generic" && cursor.eat('(');
    if generic {
        name = cursor.name()?;
        cursor.expect(')')?;
    }
    let address = match globals.get(name) {
        Some(&Symbol::Variable { space, address, .. }) => address + if generic { space.window() } else { 0 },
        Some(&Symbol::Function(index)) => function_address(index),
        _ => return Err(cursor.error(format_args!("`{name}` is not defined in the module"))),
    };
    Ok(address.wrapping_add(cursor.offset()?))
}
