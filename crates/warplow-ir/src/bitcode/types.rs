//! The table of types. One that Warplow cannot have is an error only where it is used.

use super::stream::{Extent, Record};
use super::{Reader, look_up};
use crate::build::{int_type, lane_count, unsupported};
use crate::{Compound, Error, Kind, Pos, Result, Type};

const COUNT: u64 = 1;
const VOID: u64 = 2;
const FLOAT: u64 = 3;
const DOUBLE: u64 = 4;
const LABEL: u64 = 5;
const OPAQUE: u64 = 6;
const INTEGER: u64 = 7;
const TYPED_POINTER: u64 = 8;
const HALF: u64 = 10;
const ARRAY: u64 = 11;
const VECTOR: u64 = 12;
const X86_FP80: u64 = 13;
const FP128: u64 = 14;
const PPC_FP128: u64 = 15;
const METADATA: u64 = 16;
const LITERAL_STRUCT: u64 = 18;
const STRUCT_NAME: u64 = 19;
const NAMED_STRUCT: u64 = 20;
const FUNCTION: u64 = 21;
const TOKEN: u64 = 22;
const BFLOAT: u64 = 23;
const POINTER: u64 = 25;
const TARGET: u64 = 26;
const BYTE: u64 = 27;

#[derive(Default)]
pub(super) struct TypeTable {
    types: Vec<Result<Type>>,
    /// The numbers of the types that a typed pointer or a function type names: the pointee, or the parameters.
    parts: Vec<Box<[u64]>>,
}

impl TypeTable {
    #[inline(always)]
    pub fn get(&self, number: u64, pos: Pos) -> Result<Type> {
        match look_up(&self.types, number, "type", pos)? {
            Ok(ty) => Ok(*ty),
            Err(error) => Err(Error::at(pos, error.message.clone())),
        }
    }

    /// The number of a typed pointer's pointee, or of a function type's parameter.
    pub fn part(&self, number: u64, index: usize) -> Option<u64> {
        self.parts.get(number as usize)?.get(index).copied()
    }
}

impl Reader<'_> {
    pub(super) fn read_types(&mut self, extent: Extent) -> Result<()> {
        let (mut stream, mut operands) = (self.enter(extent), Vec::new());
        while let Some(code) = stream.record(&mut operands)? {
            let parts = match code {
                COUNT | STRUCT_NAME => continue,
                TYPED_POINTER => operands.get(..1),
                FUNCTION => operands.get(2..),
                _ => None,
            };
            let ty = self.type_record(code, Record { rest: &operands, pos: stream.pos });
            self.types.types.push(ty);
            self.types.parts.push(parts.unwrap_or_default().into());
        }
        Ok(())
    }

    fn type_record(&mut self, code: u64, mut record: Record) -> Result<Type> {
        let pos = record.pos;
        let member = |&number: &u64| match self.types.get(number, pos)? {
            ty if ty.is_storable() => Ok(ty),
            ty => Err(self.ir.type_error(pos, "an array or struct cannot hold", ty)),
        };
        let compound = match code {
            VOID => return Ok(Type::VOID),
            HALF => return Ok(Type::HALF),
            BFLOAT => return Ok(Type::BFLOAT),
            FLOAT => return Ok(Type::FLOAT),
            DOUBLE => return Ok(Type::DOUBLE),
            FP128 => return Ok(Type::FP128),
            LABEL => return Ok(Type::LABEL),
            METADATA => return Ok(Type::METADATA),
            TOKEN => return Ok(Type::TOKEN),
            OPAQUE | TARGET => return Ok(Type::OPAQUE),
            INTEGER | BYTE => return int_type(record.take()?, pos),
            POINTER => return Ok(Type::ptr(record.at(0) as u32)),
            TYPED_POINTER => return Ok(Type::ptr(record.at(1) as u32)),
            VECTOR if record.at(2) != 0 => return Err(Error::at(pos, "scalable vectors are not supported on GPUs")),
            VECTOR => {
                let (lanes, lane) = (lane_count(record.take()?, pos)?, self.types.get(record.take()?, pos)?);
                if lane.is_vector() || !(lane.is_float() || matches!(lane.kind(), Kind::Int | Kind::Ptr)) {
                    return Err(self.ir.type_error(pos, "a vector cannot hold", lane));
                }
                return Ok(lane.with_lanes(lanes));
            }
            ARRAY => Compound::Array { len: record.take()?, element: member(&record.take()?)? },
            LITERAL_STRUCT | NAMED_STRUCT => Compound::Struct {
                packed: record.take()? != 0,
                fields: record.rest.iter().map(member).collect::<Result<_>>()?,
            },
            FUNCTION => Compound::Function {
                variadic: record.take()? != 0,
                result: self.types.get(record.take()?, pos)?,
                params: record.rest.iter().map(|&number| self.types.get(number, pos)).collect::<Result<_>>()?,
            },
            X86_FP80 => return Err(unsupported(pos, b"x86_fp80")),
            PPC_FP128 => return Err(unsupported(pos, b"ppc_fp128")),
            _ => return Err(Error::at(pos, format!("the type with bitcode number {code} is not supported"))),
        };
        self.ir.intern(compound, pos)
    }

    #[inline(always)]
    pub(super) fn take_type(&self, record: &mut Record) -> Result<Type> {
        self.types.get(record.take()?, record.pos)
    }

    #[inline(always)]
    pub(super) fn take_sized_type(&self, record: &mut Record) -> Result<Type> {
        self.ir.check_sized(self.take_type(record)?, record.pos)
    }
}
