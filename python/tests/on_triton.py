"""Kernels in Triton's language, and a Triton driver whose GPU is the simulator.

Each workload launches its kernels as a user would, and gives what they made and what NumPy makes.
"""

import contextlib
import math
import types

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice
from triton.runtime.cache import get_cache_manager

import warplow

TARGETS = {
    "sm_80": GPUTarget("cuda", 80, 32),
    "sm_90": GPUTarget("cuda", 90, 32),
    "gfx942": GPUTarget("hip", "gfx942", 64),
    "gfx1100": GPUTarget("hip", "gfx1100", 32),
    "gfx90a": GPUTarget("hip", "gfx90a", 64),
    "gfx950": GPUTarget("hip", "gfx950", 64),
    "gfx1151": GPUTarget("hip", "gfx1151", 32),
    "gfx1201": GPUTarget("hip", "gfx1201", 32),
}


class Tensor(np.ndarray):
    """As much of a framework's tensor as Triton asks for."""

    def data_ptr(self):
        return self.ctypes.data

    def ptr_range(self):
        return self.nbytes


def random(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype).view(Tensor)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype).view(Tensor)


class Driver:
    def __init__(self, target, runs):
        self.target, self.runs = target, runs
        self.utils = types.SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": 1 << 18},
            load_binary=lambda name, binary, shared, device: (name, binary, 0, 0, 1024),
            unload_module=lambda module: None,
        )

    def get_current_target(self):
        return self.target

    def get_current_device(self):
        return self.target

    def get_current_stream(self, device):
        return None

    def launcher_cls(self, source, metadata):
        def launch(x, y, z, stream, binary, packed, description, on_entry, on_exit, *arguments):
            if not self.runs:
                return
            if self.target.backend == "cuda":
                with open(get_cache_manager(metadata.hash).get_file(f"{source.name}.ptx"), "rb") as file:
                    binary = file.read()
            kinds = source.signature.values()
            passed = [value for kind, value in zip(kinds, arguments, strict=True) if kind != "constexpr"]
            block, scratch = metadata.num_warps * self.target.warp_size, [None, None]
            launch = {"grid": (x, y, z), "block": block, "shared_bytes": metadata.shared, "kernel": metadata.name}
            warplow.run(binary, *passed, *scratch, device="sim", **launch)

        return launch


@contextlib.contextmanager
def gpu(processor, runs=True):
    """The driver stays after the `with`, since Triton needs one to drop a kernel."""
    triton.runtime.driver.set_active(Driver(TARGETS[processor], runs))
    yield


@triton.jit
def axpy_kernel(x, y, out, a, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    left, right = tl.load(x + at, at < n), tl.load(y + at, at < n)
    tl.store(out + at, a * left + right, at < n)


def elementwise():
    x, y, out = random(1000), random(1000)[::-1].copy(), zeros(1000)
    axpy_kernel[(4,)](x, y, out, 1.5, 1000, BLOCK=256)
    return out, 1.5 * x + y, 1e-6


@triton.jit
def softmax_kernel(x, out, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    at = tl.program_id(0) * columns + column
    row = tl.load(x + at, column < columns, other=-float("inf"))
    row = tl.exp(row - tl.max(row))
    tl.store(out + at, row / tl.sum(row), column < columns)


def reduction():
    x, out = random(3, 781), zeros(3, 781)
    softmax_kernel[(3,)](x, out, 781, BLOCK=1024)
    return out, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), 1e-6


@triton.jit
def matmul_kernel(a, b, c, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, STEP):
        inner = start + tl.arange(0, STEP)
        left = tl.load(a + rows[:, None] * k + inner[None, :], inner[None, :] < k, other=0.0)
        right = tl.load(b + inner[:, None] * n + columns[None, :], inner[:, None] < k, other=0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows[:, None] * n + columns[None, :], total)


def matmul():
    a, b, c = random(64, 112, dtype=np.float16), random(112, 128, dtype=np.float16), zeros(64, 128)
    matmul_kernel[(1, 2)](a, b, c, 128, 112, TILE=64, STEP=32)
    return c, a.astype(np.float32) @ b.astype(np.float32), 1e-4


@triton.jit
def attention_kernel(q, k, v, out, scale, TILE: tl.constexpr, WIDTH: tl.constexpr):
    """Causal attention for one head, with a running softmax."""
    rows, across = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, WIDTH)
    queries = tl.load(q + rows[:, None] * WIDTH + across[None, :])
    peak, weight = tl.full((TILE,), -float("inf"), tl.float32), tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, WIDTH), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * TILE, TILE):
        seen = start + tl.arange(0, TILE)
        scores = scale * tl.dot(queries, tl.load(k + seen[None, :] * WIDTH + across[:, None]))
        scores = tl.where(rows[:, None] >= seen[None, :], scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        shares, decay = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
        values = tl.load(v + seen[:, None] * WIDTH + across[None, :])
        total = tl.dot(shares.to(tl.float16), values, total * decay[:, None])
        peak, weight = higher, weight * decay + tl.sum(shares, 1)
    tl.store(out + rows[:, None] * WIDTH + across[None, :], total / weight[:, None])


def attention():
    (q, k, v), out = random(3, 128, 64, dtype=np.float16), zeros(128, 64)
    attention_kernel[(2,)](q, k, v, out, 0.125, TILE=64, WIDTH=64)
    shares = np.tril(np.exp(0.125 * q.astype(np.float32) @ k.astype(np.float32).T))
    return out, shares / shares.sum(axis=1, keepdims=True) @ v.astype(np.float32), 2e-3


@triton.jit
def layer_norm_kernel(x, weight, bias, out, columns, epsilon, BLOCK: tl.constexpr):
    """One row for each program, in three passes."""
    row, sums = tl.program_id(0) * columns, tl.zeros((BLOCK,), tl.float32)
    for start in range(0, columns, BLOCK):
        column = start + tl.arange(0, BLOCK)
        sums += tl.load(x + row + column, column < columns, other=0.0).to(tl.float32)
    mean, squares = tl.sum(sums) / columns, tl.zeros((BLOCK,), tl.float32)
    for start in range(0, columns, BLOCK):
        column = start + tl.arange(0, BLOCK)
        values = tl.load(x + row + column, column < columns, other=0.0).to(tl.float32)
        centred = tl.where(column < columns, values - mean, 0.0)
        squares += centred * centred
    scale = 1 / tl.sqrt(tl.sum(squares) / columns + epsilon)
    for start in range(0, columns, BLOCK):
        column = start + tl.arange(0, BLOCK)
        inside = column < columns
        normal = (tl.load(x + row + column, inside).to(tl.float32) - mean) * scale
        tl.store(out + row + column, normal * tl.load(weight + column, inside) + tl.load(bias + column, inside), inside)


def layer_norm():
    x, (weight, bias) = random(3, 1504, dtype=np.float16), random(2, 1504, dtype=np.float16)
    out, wide = zeros(3, 1504, dtype=np.float16), x.astype(np.float32)
    layer_norm_kernel[(3,)](x, weight, bias, out, 1504, 1e-5, BLOCK=1024)
    normal = (wide - wide.mean(axis=1, keepdims=True)) / np.sqrt(wide.var(axis=1, keepdims=True) + 1e-5)
    return out, normal * weight + bias, 2e-3


@triton.jit(noinline=True)
def scaled(x, by):
    return libdevice.exp2(x) * by


@triton.jit
def library_kernel(x, out, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    value = tl.load(x + at)
    wide = libdevice.pow(tl.abs(value).to(tl.float64), tl.full((BLOCK,), 1.5, tl.float64)).to(tl.float32)
    gelu = 0.5 * value * (1 + tl.erf(value * 0.7071067811865476))
    tl.store(out + at, gelu + libdevice.tanh(value) + wide + scaled(tl.load(x), 0.5))


def library_calls():
    x, out = random(128), zeros(128)
    library_kernel[(1,)](x, out, BLOCK=128)
    gelu = 0.5 * x * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))
    return out, gelu + np.tanh(x) + abs(x) ** 1.5 + 2 ** x[0] * 0.5, 1e-5


@triton.jit(debug=True)
def checked_kernel(x):
    value = tl.load(x + tl.arange(0, 4))
    tl.device_assert(value > 0, "not positive")
    tl.device_print("value", value)


WORKLOADS = [matmul, attention, layer_norm]
"""Those that the benchmark times."""
SMALL_WORKLOADS = [elementwise, reduction, library_calls]
