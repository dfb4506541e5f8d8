"""Measures the math library on the simulators, against the host's long double.

    python3 xtask/math/accuracy.py PATH/TO/warplow [OPERANDS]

Prints each function's greatest error, in units in the last place. It needs an x86-64 host.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
BLOCK = 256
TYPES: list[tuple[str, str, Any]] = [
    ("half", "f16", np.float16),
    ("float", "f32", np.float32),
    ("double", "f64", np.float64),
]
TARGETS = {
    "sm_80": ("ptx_kernel", "nvvm.read.ptx.sreg.tid.x", "nvvm.read.ptx.sreg.ctaid.x"),
    "gfx942": ("amdgpu_kernel", "amdgcn.workitem.id.x", "amdgcn.workgroup.id.x"),
}
UNARY = ["exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"]
HOST: dict[str, Callable[..., Floats]] = {
    **{name: getattr(np, "arc" + name[1:] if name[0] == "a" else name) for name in UNARY},
    "exp10": lambda x: np.power(np.longdouble(10), x),
    "atan2": np.arctan2,
    "pow": np.power,
}


def operands(name: str, dtype: Any, count: int) -> list[Floats]:
    """Equal shares: of any size, near one, and up to where exponentials overflow."""
    random, reach = np.random.default_rng(1), float(np.log(np.finfo(dtype).max))

    def draw() -> Floats:
        any_size = np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype)
        shares = [any_size, *(random.uniform(-bound, bound, count).astype(dtype) for bound in (1, 2, reach))]
        return np.choose(random.integers(0, 4, count), shares)

    x = draw()
    if name == "pow":
        return [np.abs(x), (random.uniform(-reach, reach, count) / np.log(np.abs(x))).astype(dtype)]
    return [x, draw()] if name == "atan2" else [x]


def run(warplow: str, cpu: str, call: str, ty: str, inputs: list[Floats]) -> Floats:
    convention, thread, block = TARGETS[cpu]
    numbers = range(len(inputs))
    loads = "".join(f"%at{n} = getelementptr {ty}, ptr %p{n}, i32 %i\n%x{n} = load {ty}, ptr %at{n}\n" for n in numbers)
    source = f"""define {convention} void @k({", ".join(f"ptr %p{n}" for n in numbers)}) {{
        %thread = call i32 @llvm.{thread}()
        %block = call i32 @llvm.{block}()
        %first = mul i32 %block, {BLOCK}
        %i = add i32 %first, %thread
        {loads}%r = call {ty} @{call}({", ".join(f"{ty} %x{n}" for n in numbers)})
        store {ty} %r, ptr %at0
        ret void
    }}"""
    args = [{"buffer": f"{n}.npy"} for n in numbers]
    launch = {"kernel": "k", "grid": [len(inputs[0]) // BLOCK], "block": [BLOCK], "args": args}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.ll").write_text(source)
        Path(folder, "launch.json").write_text(json.dumps(launch))
        for n, values in enumerate(inputs):
            np.save(Path(folder, f"{n}.npy"), values)
        flags = [f"-mcpu={cpu}", "--launch=launch.json", "--device=sim", "--out=."]
        subprocess.run([warplow, "run", "k.ll", *flags], cwd=folder, check=True, capture_output=True)
        result: Floats = np.load(Path(folder, "arg0.npy"))
        return result


def worst_error(got: Floats, want: Floats) -> float:
    nearest = want.astype(got.dtype)
    is_special = ~np.isfinite(nearest)
    if not np.array_equal(got[is_special], nearest[is_special], equal_nan=True):
        return float("inf")
    info = np.finfo(got.dtype)
    exponent = np.maximum(np.frexp(want)[1] - 1, info.minexp) - info.nmant
    return float((np.abs(got - want) / np.ldexp(np.longdouble(1), exponent))[~is_special].max())


def main() -> None:
    warplow, count = str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if sys.argv[2:] else 65536
    if np.finfo(np.longdouble).nmant < 63:
        sys.exit("the host's long double is no wider than its double")
    np.seterr(all="ignore")
    print("function", *(f"{cpu}:{ty}" for ty, _, _ in TYPES for cpu in TARGETS))
    for name, host in HOST.items():
        errors = []
        for ty, suffix, dtype in TYPES:
            inputs = operands(name, dtype, count // BLOCK * BLOCK)
            want = host(*(values.astype(np.longdouble) for values in inputs))
            errors += [worst_error(run(warplow, cpu, f"llvm.{name}.{suffix}", ty, inputs), want) for cpu in TARGETS]
        print(f"{name:8}", *(f"{error:10.2f}" for error in errors), flush=True)


if __name__ == "__main__":
    main()
