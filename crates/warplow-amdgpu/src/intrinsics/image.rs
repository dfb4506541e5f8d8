//! `llvm.amdgcn.image.*`. The name gives the instruction, and the instruction's row says what the arguments are:
//!
//! ```text
//! data..., dmask, offset, bias, value to compare, derivatives..., coordinates..., level,
//! resource, sampler, unorm, failure control, cache policy
//! ```

use super::{VOLATILE_POLICY, from_words, to_words};
use crate::hooks::node;
use warplow_amdgpu_isa::{Dimension, Extension, Image, ImageModes, Inst, Isa, Op, Row, Traits};
use warplow_codegen::{Argument, Builder, Node, Nodes, Vt, build};
use warplow_ir::{Effects, Type};

/// In the order of [`Dimension::ALL`].
const DIMENSIONS: [&str; 8] = ["1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"];

/// `name` follows `image.`. The instruction is added to `images`.
pub fn lower(
    b: &mut Builder,
    isa: Isa,
    name: &str,
    args: &[Argument],
    result: Type,
    images: &mut Vec<Inst>,
) -> Option<Nodes> {
    let words: Vec<&str> = name.split('.').collect();
    let (at, dimension) =
        words.iter().enumerate().find_map(|(at, word)| Some((at, DIMENSIONS.iter().position(|it| it == word)?)))?;
    let (mnemonic, dimension) =
        (format!("image_{}", words[..at].join("_").replace("get", "get_")), Dimension::ALL[dimension]);
    let mnemonic = mnemonic.replace("min_flt", "fmin").replace("max_flt", "fmax");
    let mut row = isa.row(Op::from_name(&mnemonic)?)?;
    let (is_atomic, has_sampler) = (row.traits.contains(Traits::ATOMIC), row.src[Inst::OFFSET].is_present());

    let mut rest = args;
    let data =
        rest.split_off(..usize::from(row.src[Inst::DATA].is_present()) + usize::from(mnemonic.ends_with("cmpswap")))?;
    let dmask = rest.split_off(..usize::from(!is_atomic))?;
    let [single, slopes, coordinates] = row.address_parts(dimension).map(usize::from);
    let groups = [single, slopes, slopes, coordinates].map(|count| rest.split_off(..count));
    let [Some(single), Some(across), Some(down), Some(coordinates)] = groups else { return None };
    let (descriptors, unorm, failures, policy) = match rest {
        [_, failures, policy] if !has_sampler => (&rest[..1], None, failures, policy),
        [_, _, unorm, failures, policy] if has_sampler => (&rest[..2], Some(unorm), failures, policy),
        _ => return None,
    };
    let (types, number) = (&b.module.types, |argument: &Argument| b.dag.as_constant(*argument.parts.first()?));
    let (failures, policy) = (number(failures).filter(|&bits| bits <= 1)?, number(policy)?);
    let is_short = |values: &[Argument]| values.first().is_some_and(|value| types.bits(value.ty) == 16);
    if is_short(across) {
        row = isa.row(Op::from_name(&(mnemonic + "_g16"))?)?;
    }
    let (texel, status) = match types.member(result, 0) {
        Some((texel, _)) if types.member_count(result) == 2 => (texel, types.member(result, 1).map(|member| member.0)),
        _ => (data.first().map_or(result, |value| value.ty), None),
    };
    let is_laid_out = descriptors.iter().zip([256, 128]).all(|(descriptor, bits)| types.bits(descriptor.ty) == bits)
        && [single, across, down, coordinates].concat().iter().all(|value| matches!(types.bits(value.ty), 16 | 32))
        && data.iter().all(|value| value.ty == texel)
        && matches!(types.scalar_bits(texel), 16 | 32 | 64)
        && status == (failures == 1).then_some(Type::I32)
        && (status.is_some() || result == if row.dst[0].is_present() { texel } else { Type::VOID });
    let dmask = match dmask {
        _ if !is_laid_out => return None,
        [dmask] => number(dmask)? as u8 & 15,
        _ => 15 >> 4u64.checked_sub(types.bits(texel) / 32 * data.len() as u64)?,
    };
    let mut modes = ImageModes::empty();
    // gfx12 has the bit only in the format for samplers.
    let is_unnormalised = unorm.map_or(Some((!isa.has_temporal_hints() || row.samples()).into()), number)? != 0;
    modes.set(ImageModes::UNORM, is_unnormalised);
    modes.set(ImageModes::A16, is_short(coordinates));
    modes.set(ImageModes::D16, types.scalar_bits(texel) == 16 && !is_atomic);
    modes.set(ImageModes::TFE, failures == 1);
    if dmask == 0 && data.is_empty() && failures == 0 {
        return Some(b.undefined(result));
    }
    let mut image = Image::new(row, if data.is_empty() { dmask.max(1) } else { dmask }, dimension, modes);
    // Where tuples start at even registers, so must an address of one.
    image.address = image.address.max(1 + u8::from(isa.aligns_tuples()));

    if let Err(cause) = image.check(isa, row) {
        b.fail(format!("`{}` cannot do this: {cause}", row.mnemonic()));
        return Some(b.undefined(result));
    }

    let mut operands: Nodes = data.iter().flat_map(|value| to_words(b, value)).collect();
    let moved = usize::from(image.data_dwords(row));
    let address_end = if data.is_empty() { 0 } else { moved } + usize::from(image.address);
    operands.resize(address_end - usize::from(image.address), b.undef(Vt::I32));
    operands.extend(single.iter().flat_map(|value| to_words(b, value)));
    for values in [across, down, coordinates] {
        operands.extend(packed(b, values));
    }
    operands.resize(address_end, b.undef(Vt::I32));
    operands.extend(descriptors.iter().flat_map(|descriptor| to_words(b, descriptor)));
    operands.push(b.constant(Vt::I32, policy));
    let words = issue(b, row, image, &operands, policy, images);
    Some(match words.split_last() {
        None => words,
        Some((&status, texel_words)) if failures == 1 => {
            from_words(b, texel_words, texel).into_iter().chain([status]).collect()
        }
        Some(_) => from_words(b, &words, texel),
    })
}

/// Values of 16 bits go in pairs.
fn packed(b: &mut Builder, values: &[Argument]) -> Nodes {
    let words: Nodes = values.iter().flat_map(|value| to_words(b, value)).collect();
    if values.first().is_none_or(|value| b.module.types.bits(value.ty) != 16) {
        return words;
    }
    let pair = |b: &mut Builder, words: &[Node]| match *words {
        [low, high] => build!(b, Pack (Trunc: {Vt::I16} low) (Trunc: {Vt::I16} high)),
        _ => words[0],
    };
    words.chunks(2).map(|words| pair(b, words)).collect()
}

fn issue(b: &mut Builder, row: &Row, image: Image, operands: &[Node], policy: u64, images: &mut Vec<Inst>) -> Nodes {
    let only_reads = row.traits.contains(Traits::LOAD) && policy & VOLATILE_POLICY == 0;
    let count = if row.dst[0].is_present() { image.data_dwords(row).into() } else { 0 };
    let effects = if only_reads { Effects::Reads } else { Effects::Any };
    let first = b.target_node_with(node::IMAGE, effects, &[Vt::I32; 5][..count], operands, images.len() as u64);
    images.push(Inst { extension: Extension::Image(image), ..row.inst(&[], &[]) });
    (0..count).map(|index| first.result(index)).collect()
}
