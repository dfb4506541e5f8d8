//! No instruction and no file can crash the simulator, and what it leaves out is known.

use warplow_amdgpu_isa::{
    Class, Dimension, Extension, Flags, Format, Image, ImageModes, Inst, Isa, Op, Operand, Row, Slot, Traits,
};
use warplow_sim::Error;

use crate::code_object::{Kernel, every_isa, run};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

/// More rounds than the default can be asked for in the environment.
fn rounds(default: usize) -> usize {
    std::env::var("WARPLOW_ROUNDS").map_or(default, |text| text.parse().unwrap())
}

/// The bytes of a plain instance of `row`.
fn example(cpu: Isa, row: &Row) -> Vec<u8> {
    let operand = |slot: Slot, first| match slot.class {
        Class::Absent => Operand::NONE,
        Class::Literal => Operand::LITERAL,
        Class::Mask => Operand::VCC,
        Class::Scalar => Operand::ZERO.plus(1),
        Class::Sgpr if row.op.name().starts_with("s_waitcnt") => Operand::NULL,
        Class::Sgpr => Operand::sgpr(16),
        Class::Agpr => Operand::agpr(first),
        _ => Operand::vgpr(first),
    };
    let mut inst = row.inst(&row.dst.map(|slot| operand(slot, 32)), &row.src.map(|slot| operand(slot, 32)));
    inst.flags.set(Flags::GLC, row.traits.contains(Traits::ATOMIC) && row.format != Format::Ds);
    inst.flags.set(Flags::OFFEN, row.format == Format::Mubuf && row.src[Inst::ADDRESS].is_present());
    if row.format.is_vector_alu() && row.src[0].class == Class::Any {
        inst.src = std::array::from_fn(|index| operand(row.src[index], 8 + 4 * index as u8));
    }
    if row.format == Format::Scratch && !cpu.has_two_scratch_addresses() {
        inst.src[Inst::ADDRESS] = Operand::NONE;
    }
    if row.is_scaled() {
        inst.extension = Extension::Scaled { cbsz: 0, blgp: 0, accumulator: inst.dst[0] };
    }
    if row.format == Format::Mimg {
        let dimension = if row.op == Op::ImageMsaaLoad { Dimension::Multisampled } else { Dimension::Line };
        let dmask = if row.op.name().ends_with("cmpswap") { 3 } else { 1 };
        inst.extension = Extension::Image(Image::new(row, dmask, dimension, ImageModes::empty()));
    }
    cpu.encode(&inst).unwrap().bytes().collect()
}

/// A kernel of one instruction, after one that gives some of the registers `value`.
fn around(cpu: Isa, instruction: &[u8], value: &str) -> Kernel {
    let registers = [8, 9, 12, 13, 16, 17, 32, 33].map(|index| format!("v_mov_b32 v{index}, {value};")).concat();
    let mut kernel = Kernel::whole(cpu, &format!("{registers} s_mov_b32 m0, 0; s_mov_b64 s[16:17], 0; s_nop 7"));
    kernel.code.extend([instruction, &cpu.assemble("s_endpgm").unwrap()].concat());
    Kernel { threads: 3, lds: 64, ..kernel }
}

#[test]
fn only_these_instructions_are_left_out() {
    let left_out = [
        "ds_gws",
        "s_atomic",
        "s_buffer_atomic",
        "^s_store",
        "s_buffer_store",
        "s_scratch",
        "s_dcache_discard",
        "v_mqsad_u32",
        "ordered_add",
        "s_get_barrier_state",
        "v_screen",
        "v_swaprel",
        "v_clrexcp",
        "v_pipeflush",
        "ds_append",
        "ds_consume",
        "ds_condxchg",
        "ds_bvh",
        "s_cbranch_cdbg",
        "s_cbranch_i_fork",
        "s_subvector",
        "s_rfe",
        "s_setkill",
        "s_sethalt",
        "s_setvskip",
        "s_sendmsghalt",
        "s_sendmsg_rtn",
        "s_ttrace",
        "s_endpgm_",
        "s_wait_event",
    ];
    let has_image = |name: &str| {
        let on_integers = name.starts_with("atomic_")
            && !name.starts_with("atomic_f")
            && !name.ends_with("16")
            && !name.ends_with("flt");
        on_integers
            || "load load_mip store store_mip sample sample_l sample_lz gather4 gather4_l gather4_lz get_resinfo"
                .split(' ')
                .any(|it| it == name)
    };
    for cpu in every_isa() {
        for row in cpu.rows() {
            let outcome = around(cpu, &example(cpu, row), "0").run();
            let refused =
                matches!(outcome, Err(Error::Unsupported(what)) if what.starts_with(&format!("`{}`", row.mnemonic())));
            assert_eq!(
                refused,
                left_out.iter().any(|part| format!("^{}", row.op.name()).contains(part))
                    || row.op.name().strip_prefix("image_").is_some_and(|name| !has_image(name)),
                "{}",
                row.mnemonic()
            );
        }
    }
}

#[test]
fn no_instruction_crashes_the_simulator() {
    let mut random = Random(1);
    let (all, mut ran, mut refused) = (every_isa(), 0, 0);
    for _ in 0..rounds(1000) {
        let cpu = all[random.below(all.len())];
        let mut bytes = example(cpu, cpu.rows().nth(random.below(cpu.rows().count())).unwrap());
        // Half of the 32-bit encodings get an SDWA or DPP word.
        if bytes.len() == 4 && bytes[3] < 0x80 && random.below(2) == 0 {
            (bytes[0], bytes[1]) = (249 + random.below(2) as u8, bytes[1] & !1);
            bytes.extend([8, random.below(256) as u8, random.below(8) as u8, random.below(8) as u8]);
        }
        for _ in 0..random.below(4) {
            let at = random.below(bytes.len());
            bytes[at] ^= 1 << random.below(8);
        }
        let value =
            ["0", "-1", "0x80000000", "0x7fffffff", "0x7ff00000", "0x10000", "0x7c007e00", "1", "v40"][random.below(9)];
        *if around(cpu, &bytes, value).run().is_ok() { &mut ran } else { &mut refused } += 1;
    }
    assert!(ran > refused / 4 && refused > 0, "{ran} ran and {refused} were refused");
}

#[test]
fn no_damage_crashes_the_loader() {
    let mut random = Random(2);
    let mut refused = 0;
    for _ in 0..rounds(1000) {
        let kernel =
            Kernel::new(Isa::ALL[random.below(Isa::ALL.len())], "ds_load_b32 v2, v1; scratch_store_b8 v0, v0, off");
        let mut module = kernel.bytes();
        if random.below(10) == 0 {
            module.truncate(4 + random.below(module.len() - 4));
        }
        for _ in 0..1 + random.below(4) {
            let (at, length) = (random.below(module.len()), 1 << random.below(4));
            let value = [0, 0xff, 0x80, random.below(256) as u8][random.below(4)];
            module.iter_mut().skip(at).take(length).for_each(|byte| *byte = value);
        }
        refused += usize::from(run(&module, &kernel.launch()).is_err());
    }
    assert!(refused > 250, "only {refused} were refused");
}
