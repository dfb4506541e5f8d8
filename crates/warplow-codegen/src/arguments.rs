//! What the calling conventions of all targets share.

use crate::{Address, Argument, Builder, Node};
use warplow_ir::{Align, Function, ParamAttrs};

impl Argument {
    /// Where the bytes of a `byval` argument are.
    pub fn pointee(&self, attrs: &ParamAttrs) -> Address {
        Address::new(self.parts[0], self.ty.address_space().unwrap_or(0), attrs.align.unwrap_or(Align::ONE))
    }
}

impl<'a> Builder<'a> {
    /// The function that is being built.
    pub fn own_function(&self) -> &'a Function {
        self.module.globals[self.function].as_function().expect("only functions have bodies")
    }

    /// Stores variadic arguments on the stack, as `va_arg` reads them, and gives their flat address.
    pub fn variadic_buffer(&mut self, args: &[Argument], attrs: &[ParamAttrs]) -> Node {
        let (types, target) = (&self.module.types, self.target);
        let (mut size, mut align, mut offsets) = (0, target.variadic_align(Align::covering(8)), Vec::new());
        for (arg, attrs) in args.iter().zip(attrs) {
            let ty = attrs.by_value().unwrap_or(arg.ty);
            let own = target.variadic_align(types.align(ty));
            offsets.push(own.round_up(size));
            (size, align) = (own.round_up(size).saturating_add(types.size(ty)), align.max(own));
        }
        let buffer = Address::new(self.stack_slot(size, align), target.stack_space(), align);
        for ((arg, attrs), offset) in args.iter().zip(attrs).zip(offsets) {
            let address = self.offset_address(buffer, offset);
            match attrs.by_value() {
                Some(ty) => self.copy_bytes(address, arg.pointee(attrs), types.size(ty)),
                None => self.store(arg.ty, &arg.parts, address),
            }
        }
        self.cast_address(buffer.pointer, buffer.space, target.flat_space())
    }
}
