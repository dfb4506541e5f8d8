import math

import numba_cuda
import numpy as np
import pytest
from numba import cuda, float32, void
from numba.cuda.cudadrv import nvvm

import warplow

from . import on_numba
from .on_numba import gpu, launch

SIGNATURE = void(float32[::1])


@pytest.fixture(autouse=True)
def enabled():
    yield warplow.numba.enable()
    warplow.numba.disable()


def is_ours(ptx):
    return "Warplow" in ptx.partition(".version")[0]


def formula(x):
    x[0] = math.sqrt(x[1]) * x[2] + math.sin(x[3])


@pytest.mark.parametrize("workload", on_numba.WORKLOADS)
def test_kernels_give_numpys_answers_without_libnvvm(workload, monkeypatch):
    monkeypatch.setattr(nvvm, "CompilationUnit", None)
    with gpu("sm_80") as loaded:
        got, want, tolerance = workload()
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
    assert [bytes(module.cubin.code[:4]) for module in loaded] == [b"\x7fELF"]


def test_options_reach_the_ptx():
    def ptx(**options):
        return cuda.compile_ptx(formula, SIGNATURE, cc=(9, 0), **options)[0]

    plain, fast = ptx(launch_bounds=128), ptx(fastmath=True, lineinfo=True)
    assert is_ours(plain) and ".target sm_90" in plain and ".maxntid 128" in plain
    assert "sqrt.rn.f32" in plain and "fma.rn.f32" in plain and ".file" not in plain
    assert "sqrt.approx.ftz.f32" in fast and "sin.approx.ftz.f32" in fast and "fma.rn.ftz.f32" in fast
    assert "test_numba.py" in fast and f" {formula.__code__.co_firstlineno + 1} " in fast


def test_a_device_function_is_exported_with_cs_convention():
    def mix(a, b):
        return a * b + on_numba.damped(a)

    ptx, _ = cuda.compile_ptx(mix, float32(float32, float32), device=True, abi="c", cc=(8, 0))
    assert is_ours(ptx) and ptx.count(".visible .func") == 1 and " mix(" in ptx


def test_a_debug_build_links_its_modules_apart():
    @cuda.jit(debug=True, opt=False)
    def checked(x):
        if x.size < 2:
            raise IndexError
        x[0] = on_numba.damped(x[1])

    with gpu("sm_80", runs=False) as loaded:
        kernel = checked.compile(SIGNATURE)
        modules = kernel.library.get_asm_strs()
    assert len(loaded) == 1 and len(modules) > 1 and all(map(is_ours, modules))
    assert f"{kernel.entry_name}__errcode__" in modules[0]


def test_a_compiled_kernel_follows_the_switch_and_is_set_up_again():
    kernel, x = cuda.jit(formula), np.ones(4, np.float32)
    with gpu("sm_80") as loaded:
        assert is_ours(launch(kernel, 1, 1, x))
        warplow.numba.disable()
        assert not is_ours(launch(kernel, 1, 1, x))
        with warplow.numba.enable():
            assert is_ours(launch(kernel, 1, 1, x))
    assert len(loaded) == 2 and all(module.setup.called for module in loaded)


def test_the_caches_on_disk_are_apart(monkeypatch):
    def compile_afresh():
        function = cuda.jit(cache=True)(formula)
        return is_ours(function.compile(SIGNATURE).library.get_asm_str()), bool(function.stats.cache_hits)

    with gpu("sm_80"):
        assert [compile_afresh(), compile_afresh()] == [(True, False), (True, True)]
        monkeypatch.setattr(warplow.numba, "build_id", lambda: "another")
        assert compile_afresh() == (True, False)
        warplow.numba.disable()
        assert [compile_afresh(), compile_afresh()] == [(False, False), (False, True)]


def test_what_cannot_be_served_is_refused(monkeypatch):
    with pytest.raises(warplow.Error, match="LTO-IR"):
        cuda.compile(formula, SIGNATURE, device=False, abi="numba", cc=(8, 0), output="ltoir")
    with pytest.raises(warplow.Error, match="unknown processor `sm_60`"):
        nvvm.compile_ir("", arch="compute_60")
    with pytest.raises(warplow.Error, match="options of libNVVM: split_compile"):
        nvvm.compile_ir("", split_compile=2)
    warplow.numba.disable()
    monkeypatch.setattr(numba_cuda, "__version__", "0.31.0")
    with pytest.raises(warplow.Error, match="supports numba-cuda .* but this is 0.31.0"):
        warplow.numba.enable()
