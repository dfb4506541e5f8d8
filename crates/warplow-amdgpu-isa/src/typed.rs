//! The formats of typed buffer accesses. gfx9 has a field for the layout of the data and one for its kind of number. Later
//! processors number the pairs that they have.

use crate::{Encoding, Isa};

const LAYOUTS: [&str; 16] = [
    "INVALID",
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];
const NUMBERS: [&str; 8] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];

impl Isa {
    /// Each pair of gfx9's fields, in the order of their numbers from 1.
    fn format_pairs(self) -> impl Iterator<Item = (u8, u8)> {
        let [eleven, ten] = if self.encoding() == Encoding::Gfx10 { [0xbf, 0x3f] } else { [0x80, 0x33] };
        let numbers: [u8; 14] = [0x3f, 0xbf, 0x3f, 0xb0, 0xbf, eleven, eleven, ten, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
        (1..).zip(numbers).flat_map(|(layout, set)| {
            (0..8).filter(move |number| set >> number & 1 == 1).map(move |number| (layout, number))
        })
    }

    /// The format that gfx9's `dfmt` and `nfmt` name, if there is one.
    pub fn typed_format(self, layout: u8, number: u8) -> Option<u8> {
        match self.encoding() {
            Encoding::Gfx9 => (layout < 16 && number < 8).then_some(layout | number << 4),
            _ => self.format_pairs().position(|pair| pair == (layout, number)).map(|index| index as u8 + 1),
        }
    }

    /// What follows `format:`.
    pub(crate) fn print_format(self, format: u8) -> String {
        let name = |(layout, number): (u8, u8)| (LAYOUTS[usize::from(layout)], NUMBERS[usize::from(number)]);
        if self.encoding() == Encoding::Gfx9 {
            return match name((format & 15, format >> 4 & 7)) {
                (layout, "UNORM") => format!("[BUF_DATA_FORMAT_{layout}]"),
                ("8", number) => format!("[BUF_NUM_FORMAT_{number}]"),
                (layout, number) => format!("[BUF_DATA_FORMAT_{layout},BUF_NUM_FORMAT_{number}]"),
            };
        }
        match self.format_pairs().nth(usize::from(format).wrapping_sub(1)).map(name) {
            Some((layout, number)) => format!("[BUF_FMT_{layout}_{number}]"),
            None if format == 0 => "[BUF_FMT_INVALID]".into(),
            None => format.to_string(),
        }
    }

    /// The inside of `format:[...]`, in either generation's words.
    pub(crate) fn parse_format(self, text: &str) -> Option<u8> {
        if text.starts_with("BUF_FMT_") {
            return (0..128).find(|&format| self.print_format(format) == format!("[{text}]"));
        }
        let (mut layout, mut number) = (1, 0);
        for word in text.split(',').map(str::trim) {
            match word.strip_prefix("BUF_DATA_FORMAT_") {
                Some(name) => layout = LAYOUTS.iter().position(|known| *known == name)?,
                None => {
                    number = NUMBERS.iter().position(|&known| Some(known) == word.strip_prefix("BUF_NUM_FORMAT_"))?
                }
            }
        }
        self.typed_format(layout as u8, number as u8)
    }
}
