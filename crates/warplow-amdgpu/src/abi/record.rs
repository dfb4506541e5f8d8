//! Says where a function's own arguments and result lie, for `warplow explain`.

use super::Lowering;
use super::words::{self, Assigner, Location, Placement};
use crate::kernel::ArgumentSegment;
use warplow_codegen::record::{FunctionRecord, Passed, Place};
use warplow_ir::{Function, ParamAttrs, ParamFlags, Type, Types};

impl Lowering {
    pub fn place_arguments(&self, record: &mut FunctionRecord, types: &Types, function: &Function) {
        if self.is_kernel {
            return self.place_in_segment(&mut record.passed, types, function);
        }
        let (result, params, _) = types.signature(function.signature).unwrap_or((Type::VOID, &[], false));
        let mut assigner = Assigner::new(&self.config);
        let result_address = self.result_address.map(|_| assigner.place(types, Type::I32, &ParamAttrs::default()));
        for passed in &mut record.passed {
            let placement = match passed.argument {
                Some(index) => assigner.place(types, params[index], &function.params[index]),
                None if result_address.is_some() => {
                    passed.remark = "too large for registers: the caller passes an address for it in v0".into();
                    passed.places = in_memory(passed, |offset| format!("memory at v0+{offset}"));
                    continue;
                }
                None => {
                    let registers = (0..).map(|index| Location::Register(warplow_amdgpu_isa::Operand::vgpr(index)));
                    Placement::Words(words::split(types, result).into_iter().zip(registers).collect())
                }
            };
            match placement {
                Placement::Bytes { offset, size, align } => {
                    passed.remark = format!("byval: it points to a copy of {size} bytes, aligned to {}", align.bytes());
                    passed.places.push(Place { bits: 0..64, name: format!("the bytes are at stack+{offset}") });
                }
                Placement::Words(words) => passed.places.extend(words.into_iter().map(|(word, location)| Place {
                    bits: word.offset..word.end(),
                    name: match location {
                        Location::Register(register) => self.config.isa().register_name(register, 1).to_string(),
                        Location::Stack(offset) => format!("stack+{offset}"),
                    },
                })),
            }
        }
    }

    fn place_in_segment(&self, arguments: &mut [Passed], types: &Types, function: &Function) {
        let segment = ArgumentSegment::of(types, function);
        for ((passed, argument), attrs) in arguments.iter_mut().zip(&segment.arguments).zip(&function.params) {
            let start = argument.offset;
            if attrs.flags.contains(ParamFlags::BY_REF) {
                passed.remark = format!("byref: it points to {} in the argument segment", types.display(argument.ty));
                passed.places.push(Place { bits: 0..64, name: format!("the bytes are at kernarg+{start}") });
                continue;
            }
            passed.places = in_memory(passed, |offset| format!("kernarg+{}", start + offset));
            for place in &mut passed.places {
                let [first, last] = [place.bits.start, place.bits.end - 1].map(|bit| (start + bit / 8) / 4);
                if last < self.preloaded.into() {
                    let register = u64::from(self.inputs.user_sgprs(&self.config)) + first;
                    let register = warplow_amdgpu_isa::Operand::sgpr(register as u8);
                    let name = self.config.isa().register_name(register, (last - first + 1) as u8);
                    place.name += &format!(", preloaded in {name}");
                }
            }
        }
    }
}

/// A place for each part, named after its offset in bytes.
fn in_memory(passed: &Passed, name: impl Fn(u64) -> String) -> Vec<Place> {
    passed.parts.iter().map(|part| Place { bits: part.offset..part.end(), name: name(part.offset / 8) }).collect()
}
