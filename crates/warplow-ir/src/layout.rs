//! The data layout: pointer widths and alignments.

/// An alignment in bytes, kept as its logarithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const ONE: Self = Self(0);

    pub const fn from_log2(log2: u32) -> Self {
        Self(if log2 < 32 { log2 as u8 } else { 32 })
    }

    /// The least alignment that is at least `bytes`.
    pub const fn covering(bytes: u64) -> Self {
        Self::from_log2(u64::BITS - bytes.saturating_sub(1).leading_zeros())
    }

    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// What is known of an address `offset` bytes past one of this alignment.
    pub fn at_offset(self, offset: u64) -> Self {
        self.min(Self::from_log2(offset.trailing_zeros()))
    }

    pub fn round_up(self, size: u64) -> u64 {
        size.checked_add(self.bytes() - 1).map_or(u64::MAX, |padded| padded & !(self.bytes() - 1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerLayout {
    pub bits: u32,
    /// The width of the offsets that are added to it.
    pub index_bits: u32,
    pub align: Align,
}

/// What a `target datalayout` string says, as far as little-endian GPUs need it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// By address space. The first entry is space 0, and serves for the spaces that are not listed.
    pointers: Vec<(u32, PointerLayout)>,
    /// The same for every space that a GPU has, by its number.
    first_pointers: [PointerLayout; 16],
    /// By width, ascending.
    ints: Vec<(u32, Align)>,
    vectors: Vec<(u64, Align)>,
    pub alloca_space: u32,
    /// What `addrspace("G")` stands for.
    pub global_space: u32,
}

impl Default for DataLayout {
    fn default() -> Self {
        let ints = [(1, 0), (8, 0), (16, 1), (32, 2), (64, 2)].map(|(bits, log2)| (bits, Align(log2)));
        let pointer = PointerLayout { bits: 64, index_bits: 64, align: Align(3) };
        let (pointers, first_pointers) = (vec![(0, pointer)], [pointer; 16]);
        Self { pointers, first_pointers, ints: ints.into(), vectors: Vec::new(), alloca_space: 0, global_space: 0 }
    }
}

impl DataLayout {
    /// On failure, says which part of the string is at fault.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self::default();
        for spec in text.split(['-']).filter(|spec| !spec.is_empty()) {
            layout.apply(spec).ok_or_else(|| format!("`{spec}` in the data layout is malformed or not supported"))?;
        }
        layout.first_pointers = std::array::from_fn(|space| layout.find_pointer(space as u32));
        Ok(layout)
    }

    fn apply(&mut self, spec: &str) -> Option<()> {
        let (letter, rest) = spec.split_at_checked(1)?;
        let mut numbers = [None; 5];
        numbers.iter_mut().zip(rest.split([':'])).for_each(|(number, text)| *number = text.parse::<u32>().ok());
        let number = |index: usize| numbers[index];
        let align = |index| {
            number(index).filter(|bits| bits.is_power_of_two()).map(|bits| Align::covering(u64::from(bits / 8)))
        };
        match letter {
            "p" => {
                let space = if rest.starts_with(':') { 0 } else { number(0)? };
                let bits = number(1).filter(|bits| (1..=256).contains(bits))?;
                let index_bits = number(4).unwrap_or(bits);
                set(&mut self.pointers, space, PointerLayout { bits, index_bits, align: align(2)? });
            }
            "i" => set(&mut self.ints, number(0)?, align(1)?),
            "v" => set(&mut self.vectors, number(0)?.into(), align(1)?),
            "A" => self.alloca_space = number(0)?,
            "G" => self.global_space = number(0)?,
            "e" | "f" | "a" | "n" | "m" | "s" | "S" | "F" | "P" => {}
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    pub fn pointer(&self, space: u32) -> PointerLayout {
        self.first_pointers.get(space as usize).copied().unwrap_or_else(|| self.find_pointer(space))
    }

    #[inline(never)]
    fn find_pointer(&self, space: u32) -> PointerLayout {
        self.pointers.iter().find(|entry| entry.0 == space).unwrap_or(&self.pointers[0]).1
    }

    pub(crate) fn int_align(&self, bits: u32) -> Align {
        self.ints.iter().find(|entry| entry.0 >= bits).or(self.ints.last()).map_or(Align::ONE, |entry| entry.1)
    }

    pub(crate) fn vector_align(&self, bits: u64) -> Align {
        self.vectors.iter().find(|entry| entry.0 == bits).map_or(Align::covering(bits.div_ceil(8)), |entry| entry.1)
    }
}

fn set<K: Ord + Copy, V>(sorted: &mut Vec<(K, V)>, key: K, value: V) {
    match sorted.binary_search_by_key(&key, |entry| entry.0) {
        Ok(at) => sorted[at].1 = value,
        Err(at) => sorted.insert(at, (key, value)),
    }
}
