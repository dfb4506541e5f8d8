import importlib.metadata
import pickle
from pathlib import Path

import numpy as np
import pytest
from tinygrad import Device, Variable
from tinygrad.device import CompileError
from tinygrad.helpers import Target
from tinygrad.renderer.llvmir import AMDLLVMRenderer

import warplow

from . import on_tinygrad
from .on_tinygrad import gpu, random, tensor

SOURCE = "define amdgpu_kernel void @k(float* %out) {\n  store float 1.0, float* %out\n  ret void\n}"


@pytest.fixture(autouse=True)
def enabled():
    yield warplow.tinygrad.enable()
    warplow.tinygrad.disable()


def is_ours(binary):
    """LLVM's are relocatable, and Warplow's are linked."""
    return {1: False, 3: True}[binary[16]]


def renderer(arch):
    return AMDLLVMRenderer(Target("AMD", "LLVM", arch))


@pytest.mark.parametrize("processor", on_tinygrad.DEVICES)
@pytest.mark.parametrize("workload", on_tinygrad.WORKLOADS)
def test_kernels_give_numpys_answers(workload, processor):
    with gpu(processor) as launched:
        got, want, tolerance = workload()
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
    assert launched and all(map(is_ours, launched))


def test_a_variable_is_an_argument():
    with gpu("gfx1100"):
        x = random(40)
        assert tensor(x)[: Variable("n", 1, 40).bind(17)].max().item() == x[:17].max()


def test_the_caches_in_memory_and_on_disk_are_apart():
    def launch():
        with gpu("gfx942", runs=False, renderer="LLVM") as launched:
            (tensor(random(7)) * 3).realize()
        return launched[0]

    ours = launch()
    warplow.tinygrad.disable()
    theirs = launch()
    with warplow.tinygrad.enable():
        assert is_ours(launch())
    assert is_ours(ours) and not is_ours(theirs) and not is_ours(launch())


def test_a_compiler_follows_the_switch_whenever_it_was_made():
    compilers = [renderer("gfx942").compiler]
    warplow.tinygrad.disable()
    compilers.append(renderer("gfx942").compiler)
    for compiler in compilers:
        assert not is_ours(compiler.compile_cached(SOURCE)) and "warplow" not in compiler.cachekey
        with warplow.tinygrad.enable():
            ours = warplow.compile(SOURCE, "gfx942", optimize=True, features="+cumode").code
            assert compiler.compile_cached(SOURCE) == ours and "warplow" in compiler.cachekey


def test_a_pickled_compiler_brings_warplow_along():
    pickled = pickle.dumps(renderer("gfx1100").compiler)
    warplow.tinygrad.disable()
    assert is_ours(pickle.loads(pickled).compile(SOURCE))


def test_workers_use_warplow_and_nothing_loads_llvm(python):
    script = """
import on_tinygrad, warplow
warplow.tinygrad.enable()
with on_tinygrad.gpu("gfx1100") as launched:
    got, want, tolerance = on_tinygrad.reduction()
print(abs(got - want).max() < tolerance, len(launched) > 1, {binary[16] for binary in launched})
"""
    variables = {"PYTHONPATH": str(Path(__file__).parent), "PARALLEL": "1", "CCACHE": "0", "LLVM_PATH": "/dev/null"}
    assert python(script, **variables) == "True True {3}\n"


def test_what_cannot_be_served_is_refused(monkeypatch):
    with pytest.raises(CompileError, match="unknown processor `gfx1250`"):
        renderer("gfx1250").compiler.compile(SOURCE)
    with gpu("gfx942", renderer="HIP"), pytest.raises(warplow.Error, match="cannot compile for AMD:HIP"):
        _ = Device["AMD"].renderer
    warplow.tinygrad.disable()
    monkeypatch.setattr(importlib.metadata, "version", lambda package: "0.12.0")
    with pytest.raises(warplow.Error, match="supports tinygrad .* but this is 0.12.0"):
        warplow.tinygrad.enable()
