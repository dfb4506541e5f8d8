//! The address and the modifiers of an image instruction, as text.

use super::{integer, named, parse, split_outside};
use crate::layout::image::address_fields;
use crate::{Dimension, Encoding, Image, ImageModes, Isa, Operand, Row};

/// Those that are written after the cache policy.
const LATE_MODES: [(&str, ImageModes); 3] =
    [("a16", ImageModes::A16), ("tfe", ImageModes::TFE), ("lwe", ImageModes::LWE)];

pub(super) fn print_address(isa: Isa, row: &Row, first: Operand, dwords: u8) -> String {
    if isa.encoding() != Encoding::Gfx12 || dwords == 1 {
        return isa.register_name(first, dwords).to_string();
    }
    let fields = dwords.min(address_fields(row));
    let name =
        |field: u8| isa.register_name(first.plus(field.into()), if field + 1 == fields { dwords - field } else { 1 });
    format!("[{}]", (0..fields).map(|field| name(field).to_string()).collect::<Vec<_>>().join(", "))
}

/// A tuple, or a list of registers that lie in a row.
pub(super) fn parse_address(isa: Isa, word: &str) -> Option<(Operand, u8)> {
    let list = word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(word);
    let mut items = split_outside(list, |c| c == ',').map(|item| parse::register(isa, item.trim()));
    let (first, dwords) = items.next()??;
    let dwords = items.try_fold(dwords?, |dwords, item| {
        item.filter(|item| item.0 == first.plus(dwords.into())).and_then(|item| dwords.checked_add(item.1?))
    });
    Some((first, dwords?))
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
