"""Kernels in Numba's language, and a CUDA context whose GPU is the simulator.

Numba compiles and links each kernel as it would for a real one. Each workload gives what its kernels made and what
NumPy makes.
"""

import contextlib
import math
import types
from unittest import mock

import numba
import numpy as np
from numba import cuda
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices

import warplow

_context = types.SimpleNamespace()


@contextlib.contextmanager
def gpu(processor, runs=True):
    """Gives the list of the modules that are loaded."""

    def load(cubin, setup, teardown):
        module = mock.Mock(cubin=cubin, initialized=False)
        module.get_function.return_value.module = module
        loaded.append(module)
        return module

    loaded, capability = [], divmod(int(processor.removeprefix("sm_")), 10)
    _context.device = types.SimpleNamespace(id=processor, compute_capability=capability)
    _context.create_module_image, _context.runs = load, runs
    with (
        # Before it makes PTX of CUDA C++, it asks whether the driver is new enough.
        mock.patch("cuda.core._program.driver_version", lambda: (99, 0, 0)),
        mock.patch.object(devices, "get_context", lambda: _context),
        mock.patch.object(dispatcher, "get_current_device", lambda: _context.device),
        mock.patch.object(dispatcher._Kernel, "launch", lambda kernel, *_: kernel.library.get_cufunc()),
    ):
        yield loaded


def flattened(value):
    """A value as Numba's kernels take it."""
    if isinstance(value, np.ndarray):
        memory = value if value.flags.c_contiguous else value.T
        return [None, None, value.size, value.itemsize, memory, *value.shape, *value.strides]
    return [value.real, value.imag] if np.iscomplexobj(value) else [value]


def launch(function, grid, block, *arguments, shared_bytes=0):
    """Does the work of `function[grid, block](*arguments)`, and gives the PTX."""
    kernel = function.compile(tuple(map(function.typeof_pyval, arguments)))
    kernel.launch(arguments, grid, block)
    if _context.runs:
        ptx, flat = kernel.library.get_asm_str(), [part for value in arguments for part in flattened(value)]
        warplow.run(ptx, *flat, grid=grid, block=block, shared_bytes=shared_bytes, device="sim")
        return ptx


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@cuda.jit(device=True)
def damped(x):
    return math.sin(x) * math.exp(-abs(x))


@cuda.jit
def wave_kernel(x, out):
    for at in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        out[at] = damped(x[at])


def elementwise():
    x, out = 3 * random(1000), np.zeros(1000, np.float32)
    launch(wave_kernel, 2, 128, x, out)
    return out, np.sin(x) * np.exp(-abs(x)), 1e-6


@cuda.jit
def sum_kernel(x, out):
    of_warps = cuda.shared.array(32, numba.float32)
    at, thread = cuda.grid(1), cuda.threadIdx.x
    total = x[at] if at < x.size else numba.float32(0)
    for distance in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, distance)
    if cuda.laneid == 0:
        of_warps[thread // 32] = total
    cuda.syncthreads()
    if thread < cuda.blockDim.x // 32:
        cuda.atomic.add(out, 0, of_warps[thread])


def reduction():
    x, out = random(1000), np.zeros(1, np.float32)
    launch(sum_kernel, 4, 256, x, out)
    return out, x.sum(keepdims=True), 1e-4


@cuda.jit
def matmul_kernel(a, b, c):
    left, right = cuda.shared.array((16, 16), numba.float32), cuda.shared.array((16, 16), numba.float32)
    (column, row), x, y = cuda.grid(2), cuda.threadIdx.x, cuda.threadIdx.y
    total = numba.float32(0)
    for start in range(0, a.shape[1], 16):
        left[y, x] = a[row, start + x] if row < a.shape[0] and start + x < a.shape[1] else 0
        right[y, x] = b[start + y, column] if column < b.shape[1] and start + y < b.shape[0] else 0
        cuda.syncthreads()
        for inner in range(16):
            total += left[y, inner] * right[inner, x]
        cuda.syncthreads()
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = total


def matmul():
    a, b, c = random(20, 37), random(37, 40), np.zeros((20, 40), np.float32)
    launch(matmul_kernel, (3, 2), (16, 16), a, b, c)
    return c, a @ b, 1e-4


WORKLOADS = [elementwise, reduction, matmul]
