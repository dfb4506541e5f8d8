//! The address and the modifiers of an image instruction, as text.

use super::{integer, named, parse, split_outside};
use crate::{Dimension, Encoding, Extension, Image, ImageModes, Inst, Isa, Operand, Row};

/// Those that are written after the cache policy.
const LATE_MODES: [(&str, ImageModes); 3] =
    [("a16", ImageModes::A16), ("tfe", ImageModes::TFE), ("lwe", ImageModes::LWE)];

pub(super) fn print_address(isa: Isa, row: &Row, inst: &Inst, image: Image) -> String {
    if !image.modes.contains(ImageModes::SCATTERED) && (isa.encoding() != Encoding::Gfx12 || image.address == 1) {
        return isa.register_name(inst.src[Inst::ADDRESS], image.address).to_string();
    }
    let names: Vec<_> =
        image.address_runs(row, inst).map(|(start, dwords)| isa.register_name(start, dwords).to_string()).collect();
    format!("[{}]", names.join(", "))
}

/// A tuple, or a list of registers.
pub(super) fn parse_address(isa: Isa, row: &Row, inst: &mut Inst, mut image: Image, word: &str) -> Option<()> {
    let list = word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(word);
    let run = |item: &str| parse::register(isa, item.trim()).and_then(|(start, dwords)| Some((start, dwords?)));
    let runs: Vec<(Operand, u8)> = split_outside(list, |c| c == ',').map(run).collect::<Option<_>>()?;
    inst.src[Inst::ADDRESS] = runs.first()?.0;
    image.address = runs.iter().try_fold(0u8, |sum, run| sum.checked_add(run.1))?;
    if runs.len() > 1 {
        inst.literal = runs[1..].iter().rev().fold(0, |later, run| later << 8 | u32::from(run.0.index()));
        image.modes |= ImageModes::SCATTERED;
        image.address_runs(row, inst).eq(runs).then_some(())?;
        if isa.encoding() == Encoding::Gfx12 && image.lies_in_a_row(row, inst) {
            (image.modes, inst.literal) = (image.modes - ImageModes::SCATTERED, 0);
        }
    }
    inst.extension = Extension::Image(image);
    Some(())
}

/// The words before the cache policy, and those after it.
pub(super) fn print_modifiers(isa: Isa, image: Image) -> [String; 2] {
    let (is_gfx9, has) = (isa.encoding() == Encoding::Gfx9, |mode| image.modes.contains(mode));
    let early = [
        (image.dmask != 0, format!(" dmask:{:#x}", image.dmask)),
        (!is_gfx9, format!(" dim:SQ_RSRC_IMG_{}", image.dimension.name())),
        (has(ImageModes::UNORM), " unorm".into()),
    ];
    let late = LATE_MODES.map(|(word, mode)| (has(mode), word)).into_iter();
    let late = late.chain([(is_gfx9 && image.dimension.is_array(), "da"), (has(ImageModes::D16), "d16")]);
    [
        early.into_iter().filter(|word| word.0).map(|word| word.1).collect(),
        late.filter(|word| word.0).flat_map(|word| [" ", word.1]).collect(),
    ]
}

/// Applies `name:value` if it is one of an image's own modifiers.
pub(super) fn parse_modifier(isa: Isa, image: &mut Image, name: &str, value: &str) -> Option<()> {
    match (name, value) {
        ("dmask", _) => image.dmask = u8::try_from(integer(value)?).ok().filter(|dmask| *dmask < 16)?,
        ("da", "") if isa.encoding() == Encoding::Gfx9 => image.dimension = Dimension::LineArray,
        ("dim", _) if isa.encoding() != Encoding::Gfx9 => {
            let value = value.strip_prefix("SQ_RSRC_IMG_").unwrap_or(value);
            image.dimension = Dimension::ALL.into_iter().find(|dimension| dimension.name() == value)?;
        }
        ("unorm", "") => image.modes |= ImageModes::UNORM,
        ("d16", "") => image.modes |= ImageModes::D16,
        (_, "") => image.modes |= named(&LATE_MODES, name)?,
        _ => return None,
    }
    Some(())
}
