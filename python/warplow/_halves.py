"""The operations on `float16` that have one right result, as a library of IR.

Numba compiles each to a call of a C++ function around `cuda_fp16.h`, and counts on LTO to inline that. These
definitions take their place. The approximate operations, such as `hexp`, stay calls of NVIDIA's code.
"""

import functools

_ARITHMETIC = {"add": "pl", "sub": "mi", "mul": "ml", "div": "dv"}
"""By operation, the name that C++ mangles its operator to."""
_ORDERED = ("eq", "ne", "lt", "le", "gt", "ge")
_INTRINSICS = {
    "__habs": ("fabs", 1),
    "htrunc": ("trunc", 1),
    "hceil": ("ceil", 1),
    "hfloor": ("floor", 1),
    "hrint": ("roundeven", 1),
    "__hmax": ("maximumnum", 2),
    "__hmin": ("minimumnum", 2),
    "__hfma": ("fma", 3),
}


def _function(name: str, count: int) -> str:
    """The mangled name of a function of so many halves."""
    return f"_ZL{len(name)}{name}6__half{'S_' * (count - 1)}"


def _define(mangled: str, count: int, expression: str, places: tuple[str, ...] = ("result",)) -> str:
    """Arguments and the result go by reference, and the status that is returned is zero."""
    names = "abc"[:count]
    lines = [f"%{name} = load half, ptr %to_{name}" for name in names]
    if expression.startswith("fcmp"):
        lines += [f"%truth = {expression}", "%value = zext i1 %truth to i8", "store i8 %value, ptr %result"]
    else:
        lines += [f"%value = {expression}", *(f"store half %value, ptr %{place}" for place in places)]
    parameters = "".join(f", ptr %to_{name}" for name in names)
    return "\n".join([f"define i32 @{mangled}_nbst(ptr %result{parameters}) alwaysinline {{", *lines, "ret i32 0\n}"])


@functools.cache
def library() -> str:
    parts = [_define(name, 1, "fneg half %a") for name in (_function("__hneg", 1), "_ZngRK6__half")]
    parts.append(_define(_function("__hisnan", 1), 1, "fcmp uno half %a, %a"))
    for operation, operator in _ARITHMETIC.items():
        expression, in_place = f"f{operation} half %a, %b", operator[0] + operator[1].upper()
        parts += [
            _define(_function(f"__h{operation}", 2), 2, expression),
            _define(f"_Z{operator}RK6__halfS1_", 2, expression),
            _define(f"_Z{in_place}R6__halfRKS_", 2, expression, ("to_a", "result")),
        ]
    for relation in _ORDERED:
        ordered, unordered = (f"fcmp {order}{relation} half %a, %b" for order in "ou")
        parts += [
            _define(_function(f"__h{relation}", 2), 2, ordered),
            _define(_function(f"__h{relation}u", 2), 2, unordered),
            _define(f"_Z{relation}RK6__halfS1_", 2, unordered if relation == "ne" else ordered),
        ]
    for name, (intrinsic, count) in _INTRINSICS.items():
        arguments = ", ".join(f"half %{argument}" for argument in "abc"[:count])
        parts += [
            f"declare half @llvm.{intrinsic}.f16({', '.join(['half'] * count)})",
            _define(_function(name, count), count, f"call half @llvm.{intrinsic}.f16({arguments})"),
        ]
    return "\n".join(parts)
