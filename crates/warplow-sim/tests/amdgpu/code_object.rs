//! Assembles a kernel and wraps it in a code object, with no outside tool.

use serde_json::json;
use warplow_amdgpu_isa::Isa;
use warplow_sim::{Arg, Array, Buffer, Element, Error, Launch, Options, Stats};

/// Where things lie in the file, and in memory. Everything before `DATA` is read-only.
pub const DESCRIPTOR: usize = 0x200;
pub const SYMBOLS: usize = 0x240;
pub const NOTE: usize = 0x300;
pub const DATA: usize = 0x700;
pub const CODE: usize = 0x800;
pub const WORDS: u32 = 1024;

/// Leaves the buffer's address in s[2:3] and each thread's byte offset in v1.
const PROLOGUE: &str = "s_load_b64 s[2:3], s[0:1], 0\n v_lshlrev_b32 v1, 2, v0\n s_waitcnt lgkmcnt(0)\n";
/// Stores v2 at the thread's offset.
const EPILOGUE: &str = "\n s_nop 3\n s_waitcnt 0\n global_store_b32 v1, v2, s[2:3]\n s_endpgm";

/// Each table, in each size of wave.
pub fn every_isa() -> Vec<Isa> {
    Isa::ALL.into_iter().flat_map(|isa| [32, 64].map(|lanes| isa.in_waves_of(lanes))).flatten().collect()
}

pub fn wide(cpu: Isa) -> Isa {
    cpu.in_waves_of(64).unwrap()
}

/// Sets FLAT_SCRATCH up, where a kernel must. The init is in s[2:3] and the wave's offset in s16.
fn scratch_setup(cpu: Isa) -> &'static str {
    match cpu.table_name() {
        "gfx90a" => "s_add_u32 flat_scratch_lo, s2, s16; s_addc_u32 flat_scratch_hi, s3, 0;",
        "gfx1030" => {
            "s_add_u32 s2, s2, s16; s_addc_u32 s3, s3, 0; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s2;
             s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s3;"
        }
        _ => "",
    }
}

/// A kernel `k` with one argument: a buffer whose word N is N.
#[derive(Clone)]
pub struct Kernel {
    pub cpu: Isa,
    pub elf_flags: usize,
    pub code: Vec<u8>,
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub lds: u32,
    pub scratch: u32,
    pub threads: u32,
    /// The descriptor's bit for each input in the user SGPRs.
    pub user_inputs: u32,
    pub preloaded: u32,
    pub required_block: Option<[u32; 3]>,
}

impl Kernel {
    /// `body` has instructions separated by `;`, and leaves its result in v2.
    pub fn new(cpu: Isa, body: &str) -> Self {
        Self::whole(cpu, &format!("{}{PROLOGUE}{body}{EPILOGUE}", scratch_setup(cpu)))
    }

    pub fn whole(cpu: Isa, text: &str) -> Self {
        let code = cpu.assemble(&text.replace(';', "\n")).unwrap_or_else(|error| panic!("{error} in {text}"));
        let agprs = if cpu.has_agprs() { 64 } else { 0 };
        Kernel {
            cpu,
            elf_flags: match cpu.table_name() {
                "gfx90a" => 0x53f,
                "gfx942" => 0x54c,
                "gfx950" => 0x54f,
                "gfx9-4-generic" => 0x100_055f,
                "gfx1030" => 0x36,
                "gfx1150" => 0x43,
                "gfx1200" => 0x48,
                _ => 0x41,
            },
            code,
            vgprs: 64,
            agprs,
            sgprs: 48,
            lds: 1024,
            scratch: 64,
            threads: cpu.wave_size(),
            user_inputs: 1 << 3 | u32::from(!scratch_setup(cpu).is_empty()) << 5,
            preloaded: 0,
            required_block: None,
        }
    }

    fn descriptor(&self) -> [u32; 16] {
        let gfx9 = self.cpu.has_agprs();
        let mut words = [0; 16];
        words[..5].copy_from_slice(&[self.lds, self.scratch, 16, 0, (CODE - DESCRIPTOR) as u32]);
        words[11] = if gfx9 { self.vgprs / 4 - 1 } else { 0 };
        // Denormals are kept, and any clamp and IEEE modes are on. So is WGP mode on RDNA.
        let modes = if self.cpu.has_temporal_hints() { 0xf_0000 } else { 0xaf_0000 };
        let granule = if gfx9 { 8 } else { 256 / self.cpu.wave_size() };
        words[12] =
            modes | ((self.vgprs + self.agprs) / granule - 1) | if gfx9 { (self.sgprs / 8 - 1) << 6 } else { 1 << 29 };
        // The block's x is in s15, or in ttmp9.
        words[13] = u32::from(self.scratch > 0) | 15 << 1 | 1 << 7;
        words[14] = self.user_inputs | u32::from(self.cpu.wave_size() == 32) << 10 | self.preloaded << 16;
        words
    }

    fn note(&self) -> Vec<u8> {
        let metadata = rmp_serde::to_vec(&json!({"amdhsa.version": [1, 2], "amdhsa.kernels": [{
            ".name": "k", ".symbol": "k.kd", ".kernarg_segment_size": 16, ".kernarg_segment_align": 8,
            ".group_segment_fixed_size": self.lds, ".private_segment_fixed_size": self.scratch,
            ".wavefront_size": self.cpu.wave_size(), ".max_flat_workgroup_size": self.threads.max(256),
            ".reqd_workgroup_size": self.required_block,
            ".args": [
                {".offset": 0, ".size": 8, ".value_kind": "global_buffer"},
                {".offset": 8, ".size": 2, ".value_kind": "hidden_group_size_x"},
                {".offset": 12, ".size": 4, ".value_kind": "hidden_block_count_x"},
            ],
        }]}))
        .unwrap();
        let mut note = [pack(&[(7, 4), (metadata.len(), 4), (32, 4)]), b"AMDGPU\0\0".into(), metadata].concat();
        note.resize(note.len().next_multiple_of(4), 0);
        note
    }

    /// The first eight bytes at `DATA` are relocated to the address of the code.
    pub fn bytes(&self) -> Vec<u8> {
        let (note, end) = (self.note(), CODE + self.code.len());
        let segment = |kind, flags, at, size| {
            pack(&[(kind, 4), (flags, 4), (at, 8), (at, 8), (at, 8), (size, 8), (size, 8), (4, 8)])
        };
        let section = |kind, at, size, link| {
            pack(&[(0, 4), (kind, 4), (2, 8), (at, 8), (at, 8), (size, 8), (link, 4), (0, 4), (8, 8), (24, 8)])
        };
        let symbol = |name, info, at, size| pack(&[(name, 4), (info, 2), (5, 2), (at, 8), (size, 8)]);
        let (strings, relocation, sections) = (SYMBOLS + 72, SYMBOLS + 88, 0x580);
        let header = [
            b"\x7fELF\x02\x01\x01\x40\x04\0\0\0\0\0\0\0".into(),
            pack(&[(3, 2), (224, 2), (1, 4), (0, 8), (64, 8), (sections, 8), (self.elf_flags, 4)]),
            pack(&[(64, 2), (56, 2), (4, 2), (64, 2), (6, 2), (2, 2)]),
            segment(1, 4, 0, DATA),
            segment(1, 6, DATA, CODE - DATA),
            segment(1, 5, CODE, self.code.len()),
            segment(4, 4, NOTE, note.len()),
        ];
        let parts = [
            (0, header.concat()),
            (DESCRIPTOR, self.descriptor().iter().flat_map(|word| word.to_le_bytes()).collect()),
            (SYMBOLS + 24, [symbol(1, 0x12, CODE, self.code.len()), symbol(3, 0x11, DESCRIPTOR, 64)].concat()),
            (strings, b"\0k\0k.kd\0".into()),
            (relocation, pack(&[(DATA, 8), (13, 8), (CODE, 8)])),
            (NOTE, note),
            (
                sections + 64,
                [
                    section(11, SYMBOLS, 72, 2),
                    section(3, strings, 8, 0),
                    section(4, relocation, 24, 1),
                    section(2, SYMBOLS, 72, 2),
                    section(1, 0, end, 0),
                ]
                .concat(),
            ),
            (CODE, self.code.clone()),
        ];
        let mut file = vec![0; end];
        parts.iter().for_each(|(at, bytes)| file[*at..][..bytes.len()].copy_from_slice(bytes));
        file
    }

    pub fn launch(&self) -> Launch {
        let bytes = (0..WORDS).flat_map(u32::to_le_bytes).collect();
        let buffer = Buffer {
            name: "words".into(),
            initial: Array::new(Element::Unsigned(4), bytes),
            expect: None,
            tolerance: None,
        };
        Launch {
            kernel: "k".into(),
            grid: [1; 3],
            block: [self.threads, 1, 1],
            shared_bytes: 0,
            args: vec![Arg::Buffer(buffer)],
        }
    }

    /// The buffer's words after the launch.
    pub fn run(&self) -> Result<Vec<u32>, Error> {
        run(&self.bytes(), &self.launch()).map(|outcome| outcome.0)
    }

    pub fn error(&self) -> String {
        self.run().expect_err("the kernel should be refused").to_string()
    }
}

pub fn run(module: &[u8], launch: &Launch) -> Result<(Vec<u32>, Stats), Error> {
    let outcome = warplow_sim::run(module, launch, Options { step_limit: 20_000, ..Options::default() })?;
    let bytes = outcome.buffers[0].as_ref().unwrap();
    Ok((bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect(), outcome.stats))
}

/// Little-endian values, each with its size.
fn pack(fields: &[(usize, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|&(value, size)| (value as u64).to_le_bytes().into_iter().take(size)).collect()
}
