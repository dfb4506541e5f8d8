"""Launches of Triton's kernels, with results from NumPy.

Each comes small, for the simulator, and large enough to fill a GPU. A large launch has no expected results.

Usage: workloads.py NAME THREADS SHARED_BYTES DIR
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# What an output starts as.
UNWRITTEN = -30000


@dataclass
class Output:
    """A buffer that the kernel fills."""

    shape: tuple[int, ...]
    dtype: type
    expected: Callable[[], Array]
    tolerance: dict[str, float]


@dataclass
class Workload:
    kernel: str
    grid: list[int]
    args: list[Array | Output | int | float]


def noise(seed: int, shape: tuple[int, ...], dtype: type) -> Array:
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32).astype(dtype)


def blocks(length: int, block: int) -> int:
    return -(-length // block)


def matmul(large: bool) -> Workload:
    m, n, k = (4096, 4096, 4096) if large else (208, 144, 176)
    a, b = noise(1, (m, k), np.float16), noise(2, (k, n), np.float16)
    c = Output((m, n), np.float16, lambda: a.astype(float) @ b.astype(float), {"rtol": 1.1e-3, "atol": 2e-4})
    return Workload("matmul", [blocks(m, 128) * blocks(n, 128)], [a, b, c, m, n, k])


def attention(large: bool) -> Workload:
    heads, length = (32, 4096) if large else (2, 192)
    q, k, v = (noise(seed, (heads, length, 64), np.float16) for seed in (1, 2, 3))
    scale = 0.1875

    def weights() -> Array:
        # The kernel works in base 2 throughout.
        result: Array = np.tril(np.exp2(q.astype(float) @ k.astype(float).transpose(0, 2, 1) * scale))
        return result

    out = Output(
        q.shape,
        np.float16,
        lambda: weights() @ v.astype(float) / weights().sum(axis=2, keepdims=True),
        {"rtol": 2e-3, "atol": 1e-3},
    )
    log_sum = Output((heads, length), np.float32, lambda: np.log2(weights().sum(axis=2)), {"atol": 1e-4})
    return Workload("flash_attn_fwd", [length // 64, heads], [q, k, v, out, log_sum, scale, length])


def softmax(large: bool) -> Workload:
    rows, columns, programs = (8192, 2048, 2048) if large else (7, 1776, 3)
    x = noise(1, (rows, columns), np.float16)

    def expected() -> Array:
        powers = np.exp(x.astype(float))
        result: Array = powers / powers.sum(axis=1, keepdims=True)
        return result

    out = Output(x.shape, np.float16, expected, {"rtol": 1.1e-3, "atol": 1e-7})
    return Workload("softmax", [programs], [x, out, columns, rows, columns])


def column_sum(large: bool) -> Workload:
    rows, columns = (256, 65536) if large else (112, 80)
    x = noise(1, (rows, columns), np.float32)
    out = Output((columns,), np.float32, lambda: x.astype(float).sum(axis=0), {"atol": 1e-4})
    return Workload("column_sum", [blocks(columns, 32)], [x, out, rows, columns])


def cumsum(large: bool) -> Workload:
    rows, length = (2048, 2048) if large else (3, 1200)
    x = np.random.default_rng(1).integers(-(2**50), 2**50, (rows, length), dtype=np.int64)
    return Workload("cumsum", [rows], [x, Output(x.shape, np.int64, lambda: x.cumsum(axis=1), {}), length])


WORKLOADS = {
    "matmul_fp16": matmul,
    "flash_attn_causal_fp16": attention,
    "softmax": softmax,
    "column_sum": column_sum,
    "cumsum_i64": cumsum,
}


def write(name: str, threads: int, shared_bytes: int, folder: Path, large: bool) -> Workload:
    """Writes `launch.json` and its buffers into `folder`."""
    workload = WORKLOADS[name](large)
    folder.mkdir(parents=True, exist_ok=True)

    def save(file: str, array: Array) -> str:
        np.save(folder / file, array)
        return file

    args: list[dict[str, Any]] = []
    for index, arg in enumerate(workload.args):
        if isinstance(arg, Output):
            args.append({"buffer": save(f"out{index}.npy", np.full(arg.shape, UNWRITTEN, arg.dtype))})
            if not large:
                args[-1].update(arg.tolerance, expect=save(f"expected{index}.npy", arg.expected().astype(arg.dtype)))
        elif isinstance(arg, np.ndarray):
            args.append({"buffer": save(f"in{index}.npy", arg)})
        else:
            args.append({"i32" if isinstance(arg, int) else "f32": arg})
    # Triton appends two scratch pointers, which these kernels do not use.
    args += [{"i64": 0}, {"i64": 0}]
    launch = {"kernel": workload.kernel, "grid": workload.grid, "block": [threads], "shared_bytes": shared_bytes}
    (folder / "launch.json").write_text(json.dumps({**launch, "args": args}))
    return workload


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]), large=False)
