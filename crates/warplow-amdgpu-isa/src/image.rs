//! The controls of image instructions, and the widths of the operands that follow from them.

use crate::{Encoding, Extension, Format, Inst, Isa, Op, Operand, Row, Traits};

/// In the order of the `dim` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    Line,
    Plane,
    Volume,
    Cube,
    LineArray,
    PlaneArray,
    Multisampled,
    MultisampledArray,
}

impl Dimension {
    pub const ALL: [Self; 8] = {
        use Dimension::*;
        [Line, Plane, Volume, Cube, LineArray, PlaneArray, Multisampled, MultisampledArray]
    };

    /// What follows `SQ_RSRC_IMG_`.
    pub fn name(self) -> &'static str {
        ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"][self as usize]
    }

    /// With the face, the slice and the sample.
    pub fn coordinates(self) -> u8 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// The coordinates that have a derivative in each direction.
    pub fn slopes(self) -> u8 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }

    /// All that gfx9's instructions say of it. The resource has the rest.
    pub(crate) fn is_array(self) -> bool {
        matches!(self, Self::Cube | Self::LineArray | Self::PlaneArray | Self::MultisampledArray)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ImageModes: u8 {
        /// Coordinates count texels.
        const UNORM = 1;
        /// Coordinates have 16 bits, and go in pairs.
        const A16 = 1 << 1;
        /// So do the components of the data.
        const D16 = 1 << 2;
        /// One more register says whether a texel was not resident.
        const TFE = 1 << 3;
        const LWE = 1 << 4;
        /// The address does not lie in a row. Its registers after the first are the bytes of [`Inst::literal`].
        const SCATTERED = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    /// The components that are moved, a bit each.
    pub dmask: u8,
    pub dimension: Dimension,
    /// How many registers the address has. On gfx9 the encoding does not say, so it decodes as the fewest.
    pub address: u8,
    pub modes: ImageModes,
}

impl Row {
    /// Whether an image instruction's name has this between its underscores.
    pub fn has_word(&self, word: &str) -> bool {
        self.op.name().split('_').any(|own| own == word)
    }

    /// Whether it goes through the sampler, whose results gfx12 counts apart from loads.
    pub fn samples(&self) -> bool {
        self.format == Format::Mimg && (self.src[Inst::OFFSET].is_present() || self.op == Op::ImageMsaaLoad)
    }

    /// Whether it reads one component of four texels, or of four samples.
    pub fn gathers(&self) -> bool {
        self.op == Op::ImageMsaaLoad || self.op.name().starts_with("image_gather4")
    }

    /// How many values of each kind make up an image's address, in order: those that have a register each (the offset,
    /// the bias and the value to compare with); the derivatives in each of two directions; the coordinates and the level.
    pub fn address_parts(&self, dimension: Dimension) -> [u8; 3] {
        let count = |words: &[&str]| words.iter().filter(|word| self.has_word(word)).count() as u8;
        let coordinates =
            if self.op == Op::ImageGetResinfo { 1 } else { dimension.coordinates() + count(&["l", "cl", "mip"]) };
        [count(&["o", "b", "c"]), count(&["d", "cd"]) * dimension.slopes(), coordinates]
    }
}

impl Inst {
    pub fn has_scattered_address(&self) -> bool {
        matches!(self.extension, Extension::Image(image) if image.modes.contains(ImageModes::SCATTERED))
    }
}

impl Image {
    /// With as wide an address as the instruction reads.
    pub fn new(row: &Row, dmask: u8, dimension: Dimension, modes: ImageModes) -> Self {
        let [single, slopes, coordinates] = row.address_parts(dimension);
        let packed = |count: u8, in_pairs: bool| if in_pairs { count.div_ceil(2) } else { count };
        let address =
            single + 2 * packed(slopes, row.has_word("g16")) + packed(coordinates, modes.contains(ImageModes::A16));
        Self { dmask, dimension, address, modes }
    }

    /// How many registers of the address are named one by one, if any are. The last of them starts the rest.
    pub(crate) fn named(self, row: &Row) -> u8 {
        self.address.min(if row.code < 256 { 5 } else { 4 })
    }

    /// Each of those, with how many registers it stands for.
    pub fn address_runs(self, row: &Row, inst: &Inst) -> impl Iterator<Item = (Operand, u8)> + use<> {
        let (named, first, later) = (self.named(row), inst.src[Inst::ADDRESS], inst.literal.to_le_bytes());
        (0..named).map(move |index| {
            let is_scattered = index > 0 && self.modes.contains(ImageModes::SCATTERED);
            let start =
                if is_scattered { Operand::vgpr(later[usize::from(index) - 1]) } else { first.plus(index.into()) };
            (start, if index + 1 == named { self.address - index } else { 1 })
        })
    }

    pub(crate) fn lies_in_a_row(self, row: &Row, inst: &Inst) -> bool {
        self.address_runs(row, inst).zip(0..).all(|((start, _), index)| start == inst.src[Inst::ADDRESS].plus(index))
    }

    pub fn data_dwords(self, row: &Row) -> u8 {
        let components = if row.gathers() { 4 } else { self.dmask.count_ones().max(1) as u8 };
        let dwords = if self.modes.contains(ImageModes::D16) { components.div_ceil(2) } else { components };
        dwords + u8::from(self.modes.contains(ImageModes::TFE))
    }

    /// On failure, why the instruction cannot have these controls.
    pub fn check(self, isa: Isa, row: &Row) -> Result<(), &'static str> {
        let (is_atomic, has) = (row.traits.contains(Traits::ATOMIC), |modes| self.modes.intersects(modes));
        let is_raw = is_atomic || row.has_word("pck") || row.has_word("get");
        let masks: &[u8] = match () {
            () if row.gathers() => &[1, 2, 4, 8],
            () if row.has_word("cmpswap") || row.has_word("fcmpswap") => &[3, 15],
            () if is_atomic => &[1, 3],
            () => &[self.dmask],
        };
        let has_address = match isa.encoding() {
            Encoding::Gfx9 => (1..=4).contains(&self.address),
            _ => self == Self::new(row, self.dmask, self.dimension, self.modes),
        };
        let reports = row.dst[0].is_present() && !row.src[Inst::DATA].is_present() && !isa.has_agprs();
        let has_samples = matches!(self.dimension, Dimension::Multisampled | Dimension::MultisampledArray);
        let most_scattered = if isa.encoding() == Encoding::Gfx10 { 5 } else { u8::MAX };
        Err(match () {
            () if has(ImageModes::SCATTERED) && !(2..=most_scattered).contains(&self.address) => {
                "its address must lie in a row"
            }
            () if !masks.contains(&self.dmask) => "it does not take that `dmask`",
            () if !has_address => "its address has the wrong width",
            () if has(ImageModes::D16) && is_raw => "it converts no data, so it takes no `d16`",
            () if has(ImageModes::TFE | ImageModes::LWE) && !reports => "it reports no status",
            () if row.op == Op::ImageMsaaLoad && !has_samples => "it needs a multisampled image",
            () if has_samples && (row.src[Inst::OFFSET].is_present() || row.has_word("mip")) => {
                "a multisampled image has no sampler and no levels"
            }
            () if row.gathers() && self.data_dwords(row) == 3 && row.op != Op::ImageMsaaLoad => {
                "it takes only one of `d16` and `tfe`"
            }
            () => return Ok(()),
        })
    }
}
