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
class Tensor:
    """A buffer that the kernel gets as a descriptor. Each row of a box is 128 bytes, swizzled."""

    buffer: Array | Output
    box: tuple[int, int]


@dataclass
class Workload:
    kernel: str
    grid: list[int]
    args: list[Array | Output | Tensor | int | float]
    scratch_bytes: int = 0


def noise(seed: int, shape: tuple[int, ...], dtype: type) -> Array:
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32).astype(dtype)


def blocks(length: int, block: int) -> int:
    return -(-length // block)


def matmul(large: bool) -> Workload:
    m, n, k = (4096, 4096, 4096) if large else (208, 144, 176)
    a, b = noise(1, (m, k), np.float16), noise(2, (k, n), np.float16)
    c = Output((m, n), np.float16, lambda: a.astype(float) @ b.astype(float), {"rtol": 1.1e-3, "atol": 2e-4})
    return Workload("matmul", [blocks(m, 128) * blocks(n, 128)], [a, b, c, m, n, k])


def matmul_tf32(large: bool) -> Workload:
    m, n, k = (4096, 4096, 4096) if large else (80, 48, 80)
    # Halves are exact in tf32.
    a, b = (noise(seed, shape, np.float16).astype(np.float32) for seed, shape in ((1, (m, k)), (2, (k, n))))
    c = Output((m, n), np.float32, lambda: a.astype(float) @ b.astype(float), {"atol": 1e-4})
    return Workload("matmul", [blocks(m, 64) * blocks(n, 32)], [a, b, c, m, n, k])


def matmul_fp8(large: bool) -> Workload:
    """B is stored by columns."""
    m, n, k = (4096, 4096, 4096) if large else (144, 80, 560)
    # E4M3 numbers below 2, of either sign.
    a, b = (np.random.default_rng(rows).integers(0, 256, (rows, k), dtype=np.uint8) & 0xBF for rows in (m, n))

    def value(bits: Array) -> Array:
        exponent, fraction = (bits >> 3 & 15).astype(int), (bits & 7) / 8
        result: Array = np.ldexp(fraction + (exponent > 0), np.maximum(exponent, 1) - 7) * np.where(bits >> 7, -1, 1)
        return result

    c = Output((m, n), np.float16, lambda: value(a) @ value(b).T, {"rtol": 1.1e-3, "atol": 2e-4})
    return Workload("matmul", [blocks(m, 128) * blocks(n, 64)], [a, b, c, m, n, k])


def matmul_int8(large: bool) -> Workload:
    """B is stored by columns."""
    m, n, k = (4096, 4096, 4096) if large else (80, 144, 304)
    a, b = (np.random.default_rng(rows).integers(-128, 128, (rows, k), dtype=np.int8) for rows in (m, n))
    c = Output((m, n), np.int32, lambda: a.astype(int) @ b.astype(int).T, {})
    return Workload("matmul", [blocks(m, 64) * blocks(n, 64)], [a, b, c, m, n, k])


def halves_by_columns(m: int, n: int, k: int) -> tuple[Array, Array, Output]:
    a, b = noise(1, (m, k), np.float16), noise(2, (n, k), np.float16)
    return a, b, Output((m, n), np.float16, lambda: a.astype(float) @ b.astype(float).T, {"rtol": 1.1e-3, "atol": 2e-4})


def matmul_tma(large: bool) -> Workload:
    """The host makes the descriptors. Boxes cross every edge."""
    m, n, k = (4096, 4096, 4096) if large else (200, 72, 296)
    a, b, c = halves_by_columns(m, n, k)
    tensors = [Tensor(a, (128, 64)), Tensor(b, (64, 64)), Tensor(c, (128, 64))]
    return Workload("matmul_tma", [blocks(m, 128), blocks(n, 64)], [*tensors, k])


def matmul_tma_persistent(large: bool) -> Workload:
    """Each block makes four descriptors in the scratch memory, and takes every 132nd tile."""
    m, n, k = (4096, 4096, 4096) if large else (208, 144, 304)
    programs = min(blocks(m, 128) * blocks(n, 128), 132)
    return Workload("matmul_tma_persistent", [programs], [*halves_by_columns(m, n, k), m, n, k], 512 * programs)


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
    "matmul_fp32": matmul_tf32,
    "matmul_fp8": matmul_fp8,
    "matmul_int8": matmul_int8,
    "matmul_tma": matmul_tma,
    "matmul_tma_warp_specialized": matmul_tma_persistent,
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

    def entries(index: int, arg: Array | Output | Tensor | float) -> list[dict[str, Any]]:
        if isinstance(arg, Tensor):
            rows, columns = arg.buffer.shape
            descriptor = {**entries(index, arg.buffer)[0], "tensor_map": {"box": arg.box, "swizzle": 128}}
            # Triton passes the shape and the strides too.
            return [descriptor, {"i32": rows}, {"i32": columns}, {"i64": columns}, {"i64": 1}]
        if isinstance(arg, Output):
            entry: dict[str, Any] = {"buffer": save(f"out{index}.npy", np.full(arg.shape, UNWRITTEN, arg.dtype))}
            if not large:
                entry.update(arg.tolerance, expect=save(f"expected{index}.npy", arg.expected().astype(arg.dtype)))
            return [entry]
        if isinstance(arg, np.ndarray):
            return [{"buffer": save(f"in{index}.npy", arg)}]
        return [{"i32" if isinstance(arg, int) else "f32": arg}]

    args = [entry for index, arg in enumerate(workload.args) for entry in entries(index, arg)]
    # Triton appends two scratch pointers. What a kernel leaves in the first is opaque, so any bytes pass.
    args += [{"i64": 0}, {"i64": 0}]
    if workload.scratch_bytes:
        scratch = save("scratch.npy", np.zeros(workload.scratch_bytes, np.uint8))
        args[-2] = {"buffer": scratch, "expect": scratch, "atol": 255}
    launch = {"kernel": workload.kernel, "grid": workload.grid, "block": [threads], "shared_bytes": shared_bytes}
    (folder / "launch.json").write_text(json.dumps({**launch, "args": args}))
    return workload


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]), large=False)
