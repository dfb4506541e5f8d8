//! The text of one instruction.

use super::*;
use crate::{Bundle, Class, Dimension, Error, Extension, Image, ImageModes, Select, Type, Unused};

impl Isa {
    /// Parses one legal instruction. Any processor's mnemonic for an operation will do, and without a suffix the
    /// shortest encoding is chosen.
    pub fn parse(self, text: &str) -> Result<Bundle, Error> {
        self.parse_with_labels(text, &|_| None)
    }

    pub(super) fn parse_with_labels(self, text: &str, labels: &dyn Fn(&str) -> Option<i64>) -> Result<Bundle, Error> {
        let bundle = match text.split_once("::") {
            Some((x, y)) => {
                Bundle { first: self.parse_one(x, true, labels)?, second: Some(self.parse_one(y, true, labels)?) }
            }
            None => self.parse_one(text, false, labels)?.into(),
        };
        self.encode_bundle(&bundle).map(|_| bundle)
    }

    fn parse_one(self, text: &str, dual: bool, labels: &dyn Fn(&str) -> Option<i64>) -> Result<Inst, Error> {
        let text = text.trim();
        let (mnemonic, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let lower = mnemonic.to_ascii_lowercase();
        let lower = if dual { lower.replacen("v_dual_", "v_", 1) } else { lower };
        let (name, suffix) = (["_e64_dpp", "_e32", "_e64", "_sdwa", "_dpp"].into_iter())
            .find_map(|suffix| Some((lower.strip_suffix(suffix)?, suffix)))
            .unwrap_or((&lower, ""));
        let short = || match name {
            "v_accvgpr_read" => Some(Op::VAccvgprReadB32),
            "v_accvgpr_write" => Some(Op::VAccvgprWriteB32),
            _ if name.starts_with("v_mfma_") => {
                let mut products = self.rows().filter(|row| row.format == Format::Mai);
                products.find(|row| older_spelling(row.mnemonic()) == older_spelling(name)).map(|row| row.op)
            }
            _ => None,
        };
        let op = Op::from_name(name)
            .or_else(short)
            .ok_or_else(|| Error::Syntax(format!("unknown instruction `{mnemonic}`")))?;
        let row = self.row(op).ok_or(Error::NotOnProcessor(op))?;

        let mut parser = Parser { isa: self, row, inst: row.inst(&[], &[]) };
        if suffix == "_sdwa" {
            parser.inst.extension = Extension::WHOLE_DWORDS;
        }
        if row.format == Format::Mimg {
            parser.inst.extension = Extension::Image(Image::new(row, 0, Dimension::Line, ImageModes::empty()));
        }
        parser.operands(rest.trim(), dual, labels).map_err(|cause| Error::Syntax(format!("{mnemonic}: {cause}")))?;
        let inst = parser.inst;
        if suffix.ends_with("_dpp") && !inst.extension.is_dpp() {
            return Err(Error::Syntax(format!("{mnemonic}: the DPP control is missing")));
        }
        Ok(match suffix {
            "" | "_dpp" if !dual => self.shortest(inst),
            _ => Inst { wide: suffix.starts_with("_e64") && row.vop3_code.is_some(), ..inst },
        })
    }
}

/// Splits at commas and spaces outside brackets, but not at the spaces around an operator or a modifier's colon.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    for item in split_outside(text, |c| c == ',') {
        let first = words.len();
        for piece in split_outside(item, char::is_whitespace) {
            let continues = |word: &&mut String| {
                // Bars at the start are those of an absolute value, which ends at the second.
                let is_closed = word.trim_start_matches('-').starts_with('|') && word.matches('|').count() == 2;
                let is_operator = |c: char| "+-*/%<>&^!=:|".contains(c);
                !is_closed && (word.ends_with(|c| is_operator(c) || c == '~') || piece.starts_with(is_operator))
            };
            match words[first..].last_mut().filter(continues) {
                Some(word) => *word += piece,
                None => words.push(piece.into()),
            }
        }
    }
    words
}

/// `[a,b,...]`, with each value below `1 << width` and placed at the next of `places`.
fn packed_list(text: &str, width: u32, mut places: impl Iterator<Item = u32>) -> Option<u32> {
    text.strip_prefix('[')?.strip_suffix(']')?.split(',').try_fold(0, |bits, item| {
        let value = u32::try_from(integer(item)?).ok().filter(|value| value >> width == 0)?;
        Some(bits | value << places.next()?)
    })
}

struct Parser {
    isa: Isa,
    row: &'static Row,
    inst: Inst,
}

impl Parser {
    fn operands(&mut self, text: &str, dual: bool, labels: &dyn Fn(&str) -> Option<i64>) -> Result<(), String> {
        let row = self.row;
        let is_list = matches!(row.imm, Immediate::Waitcnt | Immediate::Depctr | Immediate::Delay);
        let mut words = if is_list && !text.is_empty() { vec![text.to_owned()] } else { words(text) };
        // Modifiers follow the operands, and some of them decide which operands there are.
        while words.last().is_some_and(|word| self.modifier(word).is_some()) {
            words.pop();
        }
        // So does a global access's scalar base, which makes the address one register and not two.
        if row.format == Format::Global
            && row.src[Inst::BASE].is_present()
            && words.last().is_none_or(|word| word != "off")
        {
            self.inst.src[Inst::BASE] = Operand::sgpr(0);
        }
        let mut words = words.iter();
        for position in positions(row, &self.inst) {
            match position {
                Position::Src(index) if dual && row.src[index].class == Class::Mask => {
                    self.inst.src[index] = Operand::VCC
                }
                Position::Imm if row.imm == Immediate::Optional && words.len() == 0 => {}
                _ => {
                    let word = words.next().ok_or("too few operands")?;
                    self.position(position, word, labels).ok_or_else(|| match (position, row.imm) {
                        (Position::Imm, Immediate::Branch) => {
                            format!("`{word}` is not a label within reach in this text")
                        }
                        _ => format!("`{word}` is not valid as this operand"),
                    })?;
                }
            }
        }
        if matches!(row.format, Format::Smem | Format::Mubuf | Format::Mimg)
            && row.src[Inst::DATA].is_present()
            && has_result(row, &self.inst)
        {
            self.inst.dst[0] = self.inst.src[Inst::DATA];
        }
        words.next_back().map_or(Ok(()), |word| Err(format!("`{word}` is not expected here")))
    }

    fn position(&mut self, position: Position, word: &str, labels: &dyn Fn(&str) -> Option<i64>) -> Option<()> {
        let row = self.row;
        match position {
            Position::Dst(index) => {
                let slot = Slot { dwords: row.dst_dwords(&self.inst, index), ..row.dst[index] };
                self.inst.dst[index] = self.register(word, slot, Inst::DST_HIGH)?;
            }
            Position::Src(Inst::ADDRESS) if let Extension::Image(image) = self.inst.extension => {
                image::parse_address(self.isa, row, &mut self.inst, image, word)?;
            }
            Position::Src(index) => self.inst.src[index] = self.source(word, index)?,
            Position::Accumulator => {
                let [cbsz, 0, blgp] = self.inst.extension.matrix_controls() else { return None };
                let accumulator = self.register(word, row.dst[0], 0).or_else(|| self.constant(word, row.dst[0]))?;
                self.inst.extension = Extension::Scaled { cbsz, blgp, accumulator };
            }
            Position::Imm if row.imm == Immediate::Branch && integer(word).is_none() => {
                self.inst.imm = i32::from(i16::try_from(labels(word)?).ok()? as u16);
            }
            Position::Imm => self.inst.imm = immediate::parse(self.isa, row.imm, word)?,
            Position::ScalarOffset => match integer(word) {
                Some(offset) => self.inst.imm = offset.try_into().ok()?,
                None if word == "null" => {}
                None => self.inst.src[Inst::OFFSET] = self.register(word, row.src[Inst::OFFSET], 0)?,
            },
        }
        Some(())
    }

    fn source(&mut self, mut word: &str, index: usize) -> Option<Operand> {
        let bit = 1 << index;
        let inst = &mut self.inst;
        // Before anything else, a minus sign is part of a number.
        let negated =
            word.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '|'));
        if let Some(inner) = negated.or(call(word, "neg")) {
            (word, inst.neg) = (inner, inst.neg | bit);
        }
        if let Some(inner) = word.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')).or(call(word, "abs")) {
            (word, inst.abs) = (inner, inst.abs | bit);
        }
        if let Some(inner) = call(word, "sext") {
            (word, inst.sext) = (inner, inst.sext | bit);
        }
        if word == "off" {
            return Some(Operand::NONE);
        }
        let slot = Slot { dwords: self.row.src_dwords(inst, index), ..self.row.src[index] };
        self.register(word, slot, bit).or_else(|| self.constant(word, slot))
    }

    fn register(&mut self, word: &str, slot: Slot, high_bit: u8) -> Option<Operand> {
        let (word, half) = word.split_once('.').unwrap_or((word, ""));
        let (operand, dwords) = register(self.isa, word)?;
        match half {
            "" => {}
            "l" | "h" if operand.is_vgpr() && is_half(self.isa, self.row, slot) => {
                self.inst.op_sel |= if half == "h" { high_bit } else { 0 };
            }
            _ => return None,
        }
        dwords.is_none_or(|dwords| dwords == slot.dwords).then_some(operand)
    }

    fn constant(&mut self, word: &str, slot: Slot) -> Option<Operand> {
        let forced = call(word, "lit");
        let word = forced.unwrap_or(word);
        let (bits, literal) = match integer(word) {
            Some(value) if slot.ty.is_64_bit() => (value as u64, long_literal(slot.ty, value)),
            Some(value) => {
                let width = if slot.ty.is_16_bit() { 16 } else { 32 };
                let bits = (-1 << (width - 1)..1 << width).contains(&value).then_some(value & ((1 << width) - 1))?;
                (bits as u64, Some(bits as u32))
            }
            None => {
                let value: f64 = word.parse().ok().filter(|value: &f64| value.is_finite())?;
                let bits = float_bits(slot.ty, value)?;
                let high_half = (slot.ty == Type::F64 && bits as u32 == 0).then_some((bits >> 32) as u32);
                (bits, if slot.ty.is_64_bit() { high_half } else { Some(bits as u32) })
            }
        };
        match Operand::inline(slot.ty, bits) {
            Some(inline) if forced.is_none() && slot.class != Class::Literal => Some(inline),
            _ if self.inst.has_literal() && Some(self.inst.literal) != literal => None,
            _ => {
                self.inst.literal = literal?;
                Some(Operand::LITERAL)
            }
        }
    }

    /// Applies `word` if it is a modifier. Whether the instruction takes it is for the encoder to say.
    fn modifier(&mut self, word: &str) -> Option<()> {
        let (row, inst) = (self.row, &mut self.inst);
        let flag = named(&ADDRESS_FLAGS, word).or(named(memory_flags(self.isa, row), word));
        let (name, value) = word.split_once(':').unwrap_or((word, ""));
        let small = |most: u8| u8::try_from(integer(value)?).ok().filter(|value| *value <= most);
        let per_source = || packed_list(value, 1, 0..3).map(|mask| mask as u8);
        match name {
            _ if flag.is_some() => inst.flags |= flag?,
            _ if let Extension::Image(image) = &mut inst.extension
                && image::parse_modifier(self.isa, image, name, value).is_some() => {}
            "format" if row.is_typed() => {
                let named = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
                let format = named.map_or_else(|| small(127), |names| self.isa.parse_format(names))?;
                inst.extension = if format == 1 { Extension::None } else { Extension::Typed(format) };
            }
            "gds" if row.is_grid_sync() && value.is_empty() => {}
            "clamp" if value.is_empty() => inst.flags |= Flags::CLAMP,
            // Both values ask for zeroes: `bound_ctrl:0` is the older spelling.
            "bound_ctrl" => inst.flags |= small(1).map(|_| Flags::BOUND_CTRL)?,
            "fi" => inst.flags.set(Flags::FETCH_INACTIVE, small(1)? == 1),
            "mul" | "div" => inst.omod = OUTPUT_MODIFIERS.iter().position(|known| *known == word)? as u8 + 1,
            "th" | "scope" if self.isa.has_temporal_hints() => inst.flags |= policy::parse(row, name, value)?,
            "byte_sel" | "index_key" => {
                let (_, [low, high]) = selector(self.isa, row).filter(|selector| selector.0 == name)?;
                inst.op_sel |= (small(3)? & 1) << low | (small(3)? >> 1) << high;
            }
            "op_sel" => {
                inst.op_sel |=
                    packed_list(value, 1, op_sel_bits(row, false))? as u8 & if row.op == Op::VFmacF16 { !4 } else { !0 }
            }
            "op_sel_hi" => inst.op_sel_hi = per_source()?,
            "bitop3" if row.imm == Immediate::TruthTable => inst.imm = small(255)?.into(),
            "neg_lo" => inst.neg = per_source()?,
            "neg_hi" => inst.neg_hi = per_source()?,
            "offset" if row.imm == Immediate::Swizzle => inst.imm = immediate::parse(self.isa, row.imm, value)?,
            "offset" if row.imm == Immediate::Offset => inst.imm = integer(value)?.try_into().ok()?,
            "offset0" if row.imm == Immediate::OffsetPair => inst.imm |= i32::from(small(255)?),
            "offset1" if row.imm == Immediate::OffsetPair => inst.imm |= i32::from(small(255)?) << 8,
            "dpp8" if inst.extension == Extension::None => {
                let [a, b, c, _] = packed_list(value, 3, (0..24).step_by(3))?.to_le_bytes();
                inst.extension = Extension::Dpp8([a, b, c]);
            }
            "dst_sel" | "dst_unused" | "src0_sel" | "src1_sel" => {
                let mut extension = or_default(inst.extension, Extension::WHOLE_DWORDS);
                let Extension::Sdwa { dst, unused, src: [src0, src1] } = &mut extension else { return None };
                let select = SELECTS.iter().position(|known| *known == value).map(|index| Select::ALL[index]);
                match name {
                    "dst_sel" => *dst = select?,
                    "src0_sel" => *src0 = select?,
                    "src1_sel" => *src1 = select?,
                    _ => *unused = Unused::ALL[UNUSED.iter().position(|known| *known == value)?],
                }
                inst.extension = extension;
            }
            "cbsz" | "abid" | "blgp" | "neg" => {
                let nothing = Extension::Broadcast { cbsz: 0, abid: 0, blgp: 0 };
                let mut extension = or_default(inst.extension, nothing);
                let Extension::Broadcast { cbsz, abid, blgp } = &mut extension else { return None };
                match name {
                    "cbsz" => *cbsz = small(7)?,
                    "abid" => *abid = small(15)?,
                    "blgp" => *blgp = small(7)?,
                    _ => *blgp = per_source().filter(|_| row.dst[0].ty == Type::F64)?,
                }
                inst.extension = if extension == nothing { Extension::None } else { extension };
            }
            _ => {
                // No control is 0x100, so the encoder refuses masks that come without one.
                let mut extension =
                    or_default(inst.extension, Extension::Dpp { control: 0x100, row_mask: 15, bank_mask: 15 });
                let Extension::Dpp { control, row_mask, bank_mask } = &mut extension else { return None };
                match name {
                    "row_mask" => *row_mask = small(15)?,
                    "bank_mask" => *bank_mask = small(15)?,
                    "quad_perm" => *control = packed_list(value, 2, (0..8).step_by(2))? as u16,
                    _ => {
                        let ranged = || Some(named(&dpp_ranges(self.isa), name)? + u16::from(small(15)?));
                        *control = named(&DPP_WORDS, word).or_else(ranged)?;
                    }
                }
                inst.extension = extension;
            }
        }
        Some(())
    }
}

fn or_default(extension: Extension, default: Extension) -> Extension {
    if extension == Extension::None { default } else { extension }
}

/// The literal for an integer in a 64-bit operand. For f64 the text gives the high half, or all the bits.
fn long_literal(ty: Type, value: i64) -> Option<u32> {
    let high_half = (ty == Type::F64 && value as u32 == 0).then_some((value >> 32) as u32);
    let negative = i32::try_from(value).ok().filter(|_| ty == Type::I64).map(|value| value as u32);
    u32::try_from(value).ok().or(high_half).or(negative)
}

fn float_bits(ty: Type, value: f64) -> Option<u64> {
    Some(match ty {
        Type::F16 | Type::V2f16 => half::f16::from_f64(value).to_bits().into(),
        // This inline constant is cut short, not rounded.
        Type::Bf16 | Type::V2bf16 if value == 0.159_154_94 => 0x3e22,
        Type::Bf16 | Type::V2bf16 => half::bf16::from_f64(value).to_bits().into(),
        Type::B16 => return None,
        _ if ty.is_64_bit() => value.to_bits(),
        _ => (value as f32).to_bits().into(),
    })
}

/// A register and its width, if its name fixes one.
pub(super) fn register(isa: Isa, word: &str) -> Option<(Operand, Option<u8>)> {
    if let Some(special) = named(&SPECIALS, word).or_else(|| named(&SPECIALS, &format!("src_{word}"))) {
        return Some((special, (special == Operand::M0).then_some(1)));
    }
    for (suffix, offset, dwords) in [("", 0, 2), ("_lo", 0, 1), ("_hi", 1, 1)] {
        if let Some(pair) = word.strip_suffix(suffix).and_then(|name| named(&PAIRS, name)) {
            return (pair.code() >= isa.sgpr_count()).then_some((pair.plus(offset), Some(dwords)));
        }
    }
    let files = [("ttmp", 108, 16), ("s", 0, isa.sgpr_count()), ("v", 256, 256), ("a", 512, 256)];
    let (range, base, count) =
        files.into_iter().find_map(|(file, base, count)| Some((word.strip_prefix(file)?, base, count)))?;
    let inside = range.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let (first, last) = inside.map_or((range, range), |inside| inside.split_once(':').unwrap_or((inside, inside)));
    let index = |text: &str| if inside.is_some() { integer(text)?.try_into().ok() } else { text.parse().ok() };
    let (first, last): (u16, u16) = (index(first)?, index(last)?);
    let dwords = u8::try_from(last.checked_sub(first).filter(|_| last < count)? + 1).ok()?;
    Some((Operand(base + first), Some(dwords)))
}

/// Before CDNA3, an MFMA's name had no count of blocks and fewer underscores, and some ended in `_1k`.
fn older_spelling(name: &str) -> String {
    name.split('_').filter(|piece| !matches!(*piece, "2b" | "4b" | "16b" | "1k")).collect()
}
