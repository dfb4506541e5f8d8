//! The names of PTX registers, their declarations, and the moves that set them.

use super::text::{Hex, Piece, Short, append_start, four_digits};
use warplow_codegen::Vt;

/// The registers of one width.
struct Class {
    ty: &'static str,
    /// How their names start, padded with zeros, and its length.
    prefix: ([u8; 4], usize),
    start_of_move: Short,
}

const CLASSES: [Class; 5] = [
    Class { ty: "pred", prefix: (*b"%p\0\0", 2), start_of_move: Short::new(b"\tmov.pred ") },
    Class { ty: "b16", prefix: (*b"%rs\0", 3), start_of_move: Short::new(b"\tmov.b16 ") },
    Class { ty: "b32", prefix: (*b"%r\0\0", 2), start_of_move: Short::new(b"\tmov.b32 ") },
    Class { ty: "b64", prefix: (*b"%rd\0", 3), start_of_move: Short::new(b"\tmov.b64 ") },
    Class { ty: "b128", prefix: (*b"%rq\0", 3), start_of_move: Short::new(b"\tmov.b128 ") },
];

fn class_of(vt: Vt) -> usize {
    match vt.bits() {
        1 => 0,
        16 => 1,
        32 => 2,
        64 => 3,
        _ => 4,
    }
}

/// A number above the index of a class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Register(u32);

impl Register {
    fn class(self) -> &'static Class {
        &CLASSES[(self.0 & 7) as usize]
    }

    /// From 1; zero is a register that has no name yet.
    fn number(self) -> u32 {
        self.0 >> 3
    }
}

impl Piece for Register {
    #[inline(always)]
    fn append_to(self, out: &mut Vec<u8>) {
        let (prefix, length) = self.class().prefix;
        if self.number() >= 10_000 {
            append_start(out, prefix, length);
            return put!(out, u64::from(self.number()));
        }
        let (digits, count) = four_digits(self.number());
        let text = u64::from(u32::from_le_bytes(prefix)) | u64::from(digits) << (8 * length);
        append_start(out, text.to_le_bytes(), length + count);
    }
}

/// How many registers of each class a function has.
#[derive(Default)]
pub struct Counts([u32; CLASSES.len()]);

impl Counts {
    #[inline]
    pub fn fresh(&mut self, vt: Vt) -> Register {
        let class = class_of(vt);
        self.0[class] += 1;
        Register(self.0[class] << 3 | class as u32)
    }

    pub fn has(&self, vt: Vt) -> bool {
        self.0[class_of(vt)] != 0
    }

    pub fn declare(&self, out: &mut Vec<u8>) {
        for (Class { ty, prefix: (prefix, length), .. }, count) in CLASSES.iter().zip(self.0).filter(|it| it.1 != 0) {
            put!(out, "\t.reg .", *ty, " ", &prefix[..*length], "<", count + 1, ">;\n");
        }
    }
}

fn start_move(out: &mut Vec<u8>, to: Register) {
    put!(out, to.class().start_of_move, to, ", ");
}

pub fn put_move(out: &mut Vec<u8>, to: Register, from: Register) {
    start_move(out, to);
    put!(out, from, ";\n");
}

pub fn put_constant(out: &mut Vec<u8>, to: Register, bits: u64, vt: Vt) {
    start_move(out, to);
    match vt {
        Vt::I128 => put!(out, "{", bits, ", 0}"),
        _ => immediate(out, bits, vt),
    }
    put!(out, ";\n");
}

pub fn immediate(out: &mut Vec<u8>, bits: u64, vt: Vt) {
    match vt {
        Vt::F32 => put!(out, "0f", Hex(bits, 8)),
        Vt::F64 => put!(out, "0d", Hex(bits, 16)),
        Vt::I1 | Vt::I16 => put!(out, bits),
        Vt::I32 => put!(out, i64::from(bits as i32)),
        Vt::I64 => put!(out, bits as i64),
        _ => put!(out, "0x", Hex(bits, vt.bits() / 4)),
    }
}
