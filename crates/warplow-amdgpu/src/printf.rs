//! OpenCL's `printf`. Each call adds a record to a buffer that the runtime prints when the kernel has ended: the number of
//! its format, and its values. The metadata has each format, with the sizes of the values.

use crate::intrinsics::to_words;
use crate::kernel::code_object_version;
use crate::space;
use crate::survey::PRINTF_RECORD;
use smallvec::smallvec;
use warplow_codegen::{Address, Argument, Builder, Extension, Initializer, Node, Nodes, Vt, build};
use warplow_ir::{Access, Align, Compound, Convention, Effects, Error, Global, GlobalId, Module, Op, Ordering};
use warplow_ir::{Result, Scope, Span, TargetIntrinsic, Type, Types, Unit, Value, Values};

/// A format or a string may not be longer, so that many calls cannot make much of one.
const LONGEST: u64 = 4096;

/// For OpenCL no library defines this: a compiler has to expand it, and give the kernels a hidden argument for it.
/// OpenMP, and a module without kernels, may mean a real function.
fn is_opencl_printf(module: &Module, id: GlobalId) -> bool {
    let global = &module.globals[id];
    &*global.name == b"printf"
        && !global.has_definition()
        && !module.flags.iter().any(|flag| flag.0 == "openmp")
        && module
            .globals
            .values()
            .filter_map(Global::as_function)
            .any(|function| function.convention == Convention::Kernel)
}

pub fn expand(Unit { module, bodies }: &mut Unit) -> Result<()> {
    let Some(printf) = module.globals.keys().find(|&id| is_opencl_printf(module, id)) else { return Ok(()) };
    let numbers = module.printf_formats.iter().filter_map(|format| format.split(':').next()?.parse::<u32>().ok());
    let (mut number, mut record) = (numbers.max().map_or(0, u64::from), None);
    for (_, body) in bodies {
        for &call in &body.code {
            let (pos, values) = (body.values[call].pos, &mut body.values);
            let (Op::Call(_), [format, arguments @ .., callee]) =
                (values[call].op, &values.operands(call).to_vec()[..])
            else {
                continue;
            };
            if values[*callee].op != Op::Global(printf) || values[call].ty != Type::I32 {
                continue;
            }
            let message =
                || format!("the format of OpenCL's `printf` must be a constant string of under {LONGEST} bytes");
            let format = constant_string(module, values, *format).ok_or_else(|| Error::at(pos, message()))?;
            number += 1;
            let (mut fields, mut sizes) =
                (vec![values.constant(Op::Bits(number & u64::from(u32::MAX)), Type::I32)], String::new());
            for (&argument, conversion) in arguments.iter().zip(conversions(&format)) {
                // OpenCL allows only literals, which the host could not reach by their addresses.
                let field = if conversion == b's' { string_field(module, values, argument) } else { argument };
                sizes += &format!("{}:", field_bytes(&module.types, values[field].ty));
                fields.push(field);
            }
            module.printf_formats.push(format!("{number}:{}:{sizes}{}", fields.len() - 1, escaped(&format)));
            let intrinsic = || TargetIntrinsic { name: PRINTF_RECORD.into(), effects: Effects::Any, pos };
            values[call].op =
                Op::TargetIntrinsic(*record.get_or_insert_with(|| module.target_intrinsics.push(intrinsic())));
            values[call].operands = Span::append(&mut values.operands, fields);
        }
    }
    Ok(())
}

/// Without its terminator. A null or undefined pointer gives an empty one.
fn constant_string(module: &Module, values: &Values, mut pointer: Value) -> Option<Vec<u8>> {
    let mut offset = 0u64;
    for _ in 0..8 {
        match values[pointer].op {
            Op::Bits(0) | Op::Undef => return Some(Vec::new()),
            Op::Cast(_) => {}
            Op::PtrAdd { scale } => {
                offset = offset.wrapping_add(scale.wrapping_mul(values.as_signed(values.operands(pointer)[1])? as u64))
            }
            Op::Global(id) => {
                let global = &module.globals[id];
                let variable = global.as_variable().filter(|it| it.constant && module.types.size(it.ty) <= LONGEST)?;
                let bytes = Initializer::new(module, variable.initializer?, global.pos).ok()?.bytes;
                return Some(bytes.into_iter().skip(offset as usize).take_while(|&byte| byte != 0).collect());
            }
            _ => return None,
        }
        pointer = values.operands(pointer)[0];
    }
    None
}

/// The letter of each conversion that takes a value.
fn conversions(mut format: &[u8]) -> impl Iterator<Item = u8> {
    let next = std::iter::from_fn(move || {
        format = &format[format.iter().position(|&byte| byte == b'%')? + 1..];
        let end = format.iter().position(|byte| b"%cdieEfFgGaAosuxXp".contains(byte))?;
        format.split_off(..=end)?.last().copied()
    });
    next.filter(|&letter| letter != b'%')
}

fn string_field(module: &mut Module, values: &mut Values, pointer: Value) -> Value {
    let mut bytes = constant_string(module, values, pointer).unwrap_or_else(|| b"???".into());
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    let ty = module.types.intern(Compound::Array { element: Type::I32, len: bytes.len() as u64 / 4 });
    let bytes = Span::append(&mut values.bytes, bytes);
    values.constant(Op::Bytes(bytes), ty)
}

/// A value that does not fill whole words has a word for each lane.
fn field_bytes(types: &Types, ty: Type) -> u64 {
    Some(types.size(ty)).filter(|size| size % 4 == 0).unwrap_or(if ty.is_aggregate() {
        types.size(ty).next_multiple_of(4)
    } else {
        4 * u64::from(ty.lanes().max(1))
    })
}

/// As the runtime reads it. A colon would end a field.
fn escaped(format: &[u8]) -> String {
    let escapes = [
        (":", "\\72"),
        ("\x07", "\\a"),
        ("\x08", "\\b"),
        ("\x0c", "\\f"),
        ("\n", "\\n"),
        ("\r", "\\r"),
        ("\x0b", "\\v"),
    ];
    escapes
        .into_iter()
        .fold(String::from_utf8_lossy(format).into_owned(), |text, (plain, escape)| text.replace(plain, escape))
}

/// Gives 0, or -1 if the buffer is full. It starts with how many bytes of records it has, and how many it can hold.
pub fn record(b: &mut Builder, hidden_arguments: Node, fields: &[Argument]) -> Option<Nodes> {
    let mut words = Nodes::new();
    for field in fields {
        let (bytes, end) =
            (b.module.types.size(field.ty), words.len() + field_bytes(&b.module.types, field.ty) as usize / 4);
        if bytes % 4 == 0 || field.ty.is_aggregate() {
            words.extend(to_words(b, field));
        } else {
            let integers = Type::int(b.module.types.scalar_bits(field.ty)).with_lanes(field.ty.lanes());
            let parts = b.bitcast(&field.parts, field.ty, integers);
            for index in 0..field.ty.lanes().max(1) {
                let lane = b.lane(integers, &parts, index);
                words.push(b.resize(&lane, 32, Extension::Zero).low());
            }
        }
        words.resize(end, b.constant(Vt::I32, 0));
    }
    let place = if code_object_version(b.module).ok()? == 4 { 24 } else { 72 };
    let (word, place) = (Align::covering(4), build!(b, Add hidden_arguments place));
    let buffer = b.load(Type::I64, Address::new(place, space::CONSTANT, word))[0];
    let access = Access { align: word, ordering: Ordering::Monotonic, scope: Scope::Device };
    let counter = Address { access, ..Address::new(buffer, space::GLOBAL, word) };
    let header = b.load(Type::I32.with_lanes(2), Address::new(buffer, space::GLOBAL, word));
    let (bytes, no) = (4 * words.len() as u64, b.constant(Vt::I1, 0));
    let claim = b.do_while(&[header[0], no], |b, state| {
        let end = build!(b, Add {state[0]} bytes);
        let fits = build!(b, Ule (Add end 8) {header[1]});
        let found = b.if_then(fits, &[state[0], no], |b| b.compare_exchange(Type::I32, counter, &state[..1], &[end]));
        let again = build!(b, And fits (Xor {found[1]} 1));
        (found, again)
    });
    b.if_then(claim[1], &[], |b| {
        let start = build!(b, Add (Add buffer (ZExt: {Vt::I64} {claim[0]})) 8);
        b.store_parts(&crate::intrinsics::word_parts(8 * bytes), &words, Address::new(start, space::GLOBAL, word));
        Nodes::new()
    });
    Some(smallvec![build!(b, Select {claim[1]} {b.constant(Vt::I32, 0)} {-1})])
}
