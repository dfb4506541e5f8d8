"""Programs in tinygrad's language, and an AMD device whose GPU is the simulator.

Each workload gives what its kernels made and what NumPy makes.
"""

import contextlib
import struct
import sys
import types

import numpy as np
from tinygrad import Context, Device, Tensor
from tinygrad.device import Compiled
from tinygrad.renderer.cstyle import HIPRenderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer
from tinygrad.runtime.ops_python import PythonAllocator
from tinygrad.runtime.support.elf import elf_loader

import warplow

DEVICES = {"gfx942": "AMD", "gfx1100": "AMD:1", "gfx950": "AMD:2", "gfx1201": "AMD:3"}
KERNEL_ARGUMENTS_ONLY = 1 << 3


def check_loadable(binary):
    """tinygrad loads code without AMD's runtime, and so takes less than the simulator does."""
    image, sections, relocations = elf_loader(binary)
    start = {section.name: section.header.sh_addr for section in sections}
    [entry] = struct.unpack_from("<q", image, start[".rodata"] + 16)
    inputs, preloaded = struct.unpack_from("<HH", image, start[".rodata"] + 56)
    assert not relocations
    assert (start[".rodata"] + entry) % 256 == 0 and start[".text"] <= start[".rodata"] + entry < len(image)
    assert inputs & 0x7F == KERNEL_ARGUMENTS_ONLY and not preloaded


class Program:
    def __init__(self, device, binary):
        self.device, self.binary = device, binary

    def __call__(self, *buffers, global_size, local_size, vals=(), **_):
        self.device.launched.append(self.binary)
        if self.device.runs:
            check_loadable(self.binary)
            arrays = [np.frombuffer(buffer, np.uint8) for buffer in buffers]
            warplow.run(self.binary, *arrays, *vals, grid=global_size, block=local_size or 1)


class AMDDevice(Compiled):
    def __init__(self, name):
        def load(*given, **_):
            # tinygrad 0.13 gives a name and the bytes.
            return Program(self, getattr(given[1], "lib", given[1]))

        [arch] = [arch for arch, device in DEVICES.items() if device == name]
        super().__init__(name, PythonAllocator(self), [HIPRenderer, AMDLLVMRenderer], load, arch=arch)
        self.launched, self.runs = [], True


sys.modules["tinygrad.runtime.ops_amd"] = types.SimpleNamespace(AMDDevice=AMDDevice)
_current = []


@contextlib.contextmanager
def gpu(processor, runs=True, renderer=""):
    """Gives the list of the code objects that are launched."""
    device = Device[DEVICES[processor]]
    device.launched, device.runs, _current[:] = [], runs, [device.device]
    with Context(DEV=f"AMD:{renderer}"):
        yield device.launched


def random(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def tensor(array):
    return Tensor(array, device=_current[0])


def elementwise():
    x, y = random(2, 1000)
    return (tensor(x).relu() * 1.5 + tensor(y).sigmoid()).numpy(), np.maximum(x, 0) * 1.5 + 1 / (1 + np.exp(-y)), 1e-5


def reduction():
    x = random(3, 768)
    return tensor(x).softmax().numpy(), np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), 1e-6


def matmul():
    a, b = random(64, 96, dtype=np.float16), random(96, 128, dtype=np.float16)
    return tensor(a).matmul(tensor(b), dtype="float").numpy(), a.astype(np.float32) @ b.astype(np.float32), 1e-4


def convolution():
    x, weights = random(2, 4, 12, 12), random(8, 4, 3, 3)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    return tensor(x).conv2d(tensor(weights), padding=1).numpy(), np.einsum("nchwij,ocij->nohw", windows, weights), 1e-4


WORKLOADS = [elementwise, reduction, matmul, convolution]
