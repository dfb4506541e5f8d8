//! Round trips against LLVM: random legal variants of every row, and everything that `llc` emits for the corpus.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use warplow_amdgpu_isa::*;

use super::mc;

/// Reports the first difference for each mnemonic, since the rest tend to repeat it.
#[derive(Default)]
pub struct Differences {
    reported: BTreeSet<String>,
    pub count: usize,
}

impl Differences {
    fn add(&mut self, text: &str, what: impl std::fmt::Display) {
        self.count += 1;
        if self.reported.insert(text.split(' ').next().unwrap_or("").into()) {
            println!("{text}\n    {what}");
        }
    }
}

/// Checks that `bytes` decode, encode to themselves and print as `text`, and that `text` assembles to `assembled`.
/// That is `bytes` again, except that text does not keep the unread half of a 16-bit operand's literal.
fn round_trip(cpu: Isa, bytes: &[u8], text: &str, assembled: &[u8], differences: &mut Differences) {
    let bundle = match cpu.decode(bytes) {
        Ok((bundle, _)) => bundle,
        Err(error) => return differences.add(text, format_args!("we cannot decode {bytes:02x?}: {error}")),
    };
    if !cpu.encode_bundle(&bundle).is_ok_and(|encoded| encoded.bytes().eq(bytes.iter().copied())) {
        differences.add(text, format_args!("{bytes:02x?} do not encode to themselves"));
    } else if cpu.print(&bundle).to_string() != text {
        differences.add(text, format_args!("we print {}", cpu.print(&bundle)));
    } else if cpu.assemble(text).as_deref() != Ok(assembled) {
        differences.add(text, format_args!("we assemble {:02x?}, not {assembled:02x?}", cpu.assemble(text)));
    }
}

/// Checks instructions that LLVM made, given as text and bytes.
pub fn check_listing(cpu: Isa, listing: &[(String, Vec<u8>)], differences: &mut Differences) -> Result<()> {
    let texts: Vec<_> = listing.iter().map(|(text, _)| text.clone()).collect();
    for ((text, bytes), theirs) in listing.iter().zip(mc::assemble(cpu.into(), &texts)?) {
        round_trip(cpu, bytes, text, theirs.as_ref().map_or(bytes, |theirs| &theirs.bytes), differences);
    }
    Ok(())
}

/// Returns how many instructions were compared.
pub fn check_rows(cpu: Isa, variants: usize, differences: &mut Differences) -> Result<usize> {
    let mut sampler = Sampler { cpu, state: 1 };
    let mut bundles = Vec::new();
    for row in cpu.rows() {
        for form in forms(cpu, row) {
            let samples = (0..variants * 1000).filter_map(|_| sampler.bundle(row, form)).take(variants);
            let before = bundles.len();
            bundles.extend(samples);
            ensure!(bundles.len() > before, "found no legal {form:?} form of {}", row.mnemonic());
        }
    }
    let bytes: Vec<Vec<u8>> =
        bundles.iter().map(|bundle| Ok(cpu.encode_bundle(bundle)?.bytes().collect())).collect::<Result<_>>()?;
    let texts: Vec<_> = bundles.iter().map(|bundle| cpu.print(bundle).to_string()).collect();
    let answers = mc::disassemble(cpu.into(), &bytes)?.into_iter().zip(mc::assemble(cpu.into(), &texts)?);
    for ((bytes, text), answers) in bytes.iter().zip(&texts).zip(answers) {
        match answers {
            (None, _) => differences.add(text, "llvm-mc cannot disassemble our bytes"),
            (_, None) => differences.add(text, "llvm-mc cannot assemble our text"),
            (_, Some(theirs)) if theirs.bytes != *bytes => {
                differences.add(text, format_args!("llvm-mc assembles {:02x?}, not {bytes:02x?}", theirs.bytes));
            }
            (Some(theirs), _) => round_trip(cpu, bytes, &theirs.text, bytes, differences),
        }
    }
    Ok(bundles.len())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Plain { wide: bool },
    Sdwa,
    Dpp { wide: bool },
    Dpp8 { wide: bool },
    Dual,
}

fn forms(cpu: Isa, row: &Row) -> Vec<Form> {
    let wide = row.vop3_code.is_some();
    let has = |traits| row.traits.contains(traits);
    let dpp8 = cpu.has_dpp8();
    let all = [
        (true, Form::Plain { wide: false }),
        (wide, Form::Plain { wide }),
        (has(Traits::SDWA), Form::Sdwa),
        (has(Traits::DPP), Form::Dpp { wide: false }),
        (has(Traits::WIDE_DPP), Form::Dpp { wide }),
        (has(Traits::DPP) && dpp8, Form::Dpp8 { wide: false }),
        (has(Traits::WIDE_DPP), Form::Dpp8 { wide }),
        (row.dual_code.is_some(), Form::Dual),
    ];
    all.into_iter().filter(|entry| entry.0).map(|entry| entry.1).collect()
}

/// Makes random instructions. It knows little of what is legal: the encoder is the judge, and `llvm-mc` judges that.
struct Sampler {
    cpu: Isa,
    state: u64,
}

impl Sampler {
    fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as u32 % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn operand(&mut self, slot: Slot) -> Operand {
        let sgpr = Operand::sgpr(self.below(106) as u8);
        let named =
            self.pick(&[Operand::VCC, Operand::VCC_HI, Operand::EXEC, Operand::M0, Operand::NULL, Operand::TTMP0]);
        let (vgpr, agpr) = (Operand::vgpr(self.below(256) as u8), Operand::agpr(self.below(256) as u8));
        let (int, float) = (Operand::ZERO.plus(self.below(81) as u16), Operand::ZERO.plus(112 + self.below(9) as u16));
        let special = self.pick(&[Operand::SCC, Operand::VCCZ, Operand::SHARED_BASE, Operand::PRIVATE_LIMIT]);
        match slot.class {
            Class::Absent => Operand::NONE,
            Class::Literal => Operand::LITERAL,
            Class::Mask => self.pick(&[Operand::VCC, sgpr]),
            Class::Sgpr => self.pick(&[sgpr, sgpr, sgpr, named]),
            Class::Scalar => self.pick(&[sgpr, sgpr, named, int, float, special, Operand::LITERAL]),
            Class::Any => self.pick(&[vgpr, vgpr, vgpr, vgpr, sgpr, named, int, float, special, Operand::LITERAL]),
            Class::Accumulator => self.pick(&[vgpr, agpr, int, float]),
            Class::Vgpr | Class::Agpr | Class::Vector => self.pick(&[vgpr, agpr]),
        }
    }

    fn immediate(&mut self, kind: Immediate) -> i32 {
        let any = self.below(1 << 16) as i32;
        match kind {
            Immediate::None => 0,
            Immediate::Waitcnt => Waitcnt::from_imm(self.cpu, any | self.pick(&[0, 0x7f, 0xffff])).to_imm(self.cpu),
            Immediate::Depctr => any & self.pick(&[0xffff, 0xff9f]),
            Immediate::Delay => (any % 12) | (self.below(6) << 4 | self.below(12) << 7) as i32,
            Immediate::Message => self.pick(&[1, 9]),
            Immediate::GprIndex => any & 15,
            Immediate::TruthTable => any & self.pick(&[15, 255]),
            Immediate::Swizzle => self.pick(&[0x8000 | any & 0xff, 0x41f, 0x1c1f, 0x5c, 0xc420, 0xe003, 0x0907]),
            Immediate::Offset => self.pick(&[0, any, any >> 4, -(any >> 4)]),
            _ => any >> self.below(16),
        }
    }

    /// Few controls are legal together, so it tries for a while.
    fn image(&mut self, row: &Row) -> Image {
        let mut image = Image::new(row, 1, Dimension::Line, ImageModes::empty());
        for _ in 0..50 {
            let modes = ImageModes::from_bits_truncate((self.below(64) & self.below(64)) as u8);
            image = Image::new(row, self.below(16) as u8, self.pick(&Dimension::ALL), modes);
            // gfx9's encoding does not hold the width of the address.
            image.address = if self.cpu.has_agprs() { 1 } else { image.address };
            if image.check(self.cpu, row).is_ok() {
                break;
            }
        }
        image
    }

    fn inst(&mut self, row: &Row, form: Form) -> Inst {
        let mut inst = row.inst(&row.dst.map(|slot| self.operand(slot)), &row.src.map(|slot| self.operand(slot)));
        inst.imm = self.immediate(row.imm);
        // No inline constant of 16 bits is odd. llvm-mc would shorten one under a modifier, in spite of `lit`.
        inst.literal = (0x4100 + self.below(0x3000)) | 1;
        if !row.src.iter().any(|slot| slot.ty.is_16_bit()) {
            inst.literal |= self.below(1 << 16) << 16;
        }
        inst.wide = matches!(form, Form::Plain { wide: true } | Form::Dpp { wide: true } | Form::Dpp8 { wide: true });
        inst.extension = match form {
            Form::Sdwa => {
                let mut select = || if self.below(2) == 0 { Select::Dword } else { self.pick(&Select::ALL) };
                Extension::Sdwa { dst: select(), src: [select(), select()], unused: self.pick(&Unused::ALL) }
            }
            Form::Dpp { .. } => {
                let control = self.pick(&[0, 0x100, 0x100, 0x140]) + self.below(0x70) as u16;
                Extension::Dpp { control, row_mask: self.below(16) as u8, bank_mask: self.below(16) as u8 }
            }
            Form::Dpp8 { .. } => Extension::Dpp8([0; 3].map(|_| self.below(256) as u8)),
            _ if row.is_typed() => Extension::Typed(self.below(128) as u8),
            _ if row.format == Format::Mimg => Extension::Image(self.image(row)),
            _ if row.is_scaled() => Extension::Scaled {
                cbsz: self.below(5) as u8,
                blgp: self.below(5) as u8,
                accumulator: self.operand(Slot { class: Class::Accumulator, ..row.dst[0] }),
            },
            _ if row.format == Format::Mai && self.below(2) == 0 => Extension::Broadcast {
                cbsz: 1 + self.below(4) as u8,
                abid: if row.traits.contains(Traits::FORMATS) { 0 } else { self.below(16) as u8 },
                blgp: self.below(8) as u8,
            },
            _ => Extension::None,
        };
        if row.format == Format::Mimg {
            [inst.src[Inst::BASE], inst.src[Inst::OFFSET]] = [Inst::BASE, Inst::OFFSET].map(|index| {
                if row.src[index].is_present() { Operand::sgpr(4 * self.below(26) as u8) } else { Operand::NONE }
            });
        }
        if !row.format.is_vector_alu() && !row.format.is_scalar_alu() {
            for operand in inst.dst.iter_mut().chain(&mut inst.src) {
                *operand = self.pick(&[*operand, *operand, *operand, Operand::NONE]);
            }
            if matches!(row.format, Format::Smem | Format::Mubuf | Format::Mimg) && row.traits.contains(Traits::ATOMIC)
            {
                inst.dst[0] = self.pick(&[inst.src[Inst::DATA], Operand::NONE]);
            }
            inst.flags =
                Flags::from_bits_truncate(self.below(1 << 9) as u16) & (Flags::GLC | Flags::OFFEN | Flags::LDS);
            inst.flags &= Flags::from_bits_truncate(self.below(1 << 9) as u16);
        }
        inst
    }

    /// A legal instruction, if this attempt finds one. Modifiers are added one at a time, and kept where legal.
    fn bundle(&mut self, row: &'static Row, form: Form) -> Option<Bundle> {
        let cpu = self.cpu;
        let mut inst = self.inst(row, form);
        if form == Form::Dual {
            let firsts: Vec<_> = cpu.rows().filter(|row| row.dual_code.is_some_and(|code| code < 16)).collect();
            let first = self.pick(&firsts);
            let bundle = Bundle { first: Inst { literal: inst.literal, ..self.inst(first, form) }, second: Some(inst) };
            return cpu.encode_bundle(&bundle).is_ok().then_some(bundle);
        }
        cpu.encode(&inst).ok()?;
        // llvm-mc prints these inline constants in hexadecimal, as if they were literals.
        let is_misprinted = |index: usize| {
            inst.src[index].is_inline()
                && (row.format.is_scalar_alu() && row.src[index].ty == Type::F16
                    || index == 1 && inst.extension.is_dpp() && row.traits.contains(Traits::TIED))
        };
        if (0..3).any(is_misprinted) {
            return None;
        }
        for _ in 0..self.below(40) {
            let (mut changed, bit) = (inst, 1 << self.below(4));
            match self.below(10) {
                0 => changed.neg ^= bit,
                1 => changed.abs ^= bit,
                2 => changed.neg_hi ^= bit,
                3 => changed.sext ^= bit,
                4 => changed.op_sel ^= bit,
                5 => changed.op_sel_hi ^= bit,
                6 => changed.omod = self.below(4) as u8,
                _ => changed.flags ^= Flags::from_bits_truncate(1 << self.below(12)),
            }
            // llvm-mc prints, but cannot read, a modifier around an f64 literal.
            let unreadable = changed.has_literal() && row.src[0].ty == Type::F64 && changed.neg | changed.abs != 0;
            // Its assembler also drops one of the two bits that select a high accumulator.
            let lossy = changed.op == Op::VFmacF16 && changed.wide && changed.op_sel & Inst::DST_HIGH != 0;
            // On gfx12 it prints the bar that ends this operand after the next one.
            let lossy = lossy || changed.op == Op::VCndmaskB32 && !changed.wide && changed.abs & 2 != 0;
            if !unreadable && !lossy && cpu.encode(&changed).is_ok() {
                inst = changed;
            }
        }
        Some(inst.into())
    }
}
