import math
import re

import numba_cuda
import numpy as np
import pytest
from numba import cuda, float32, void
from numba.cuda import fp16
from numba.cuda.cudadrv import nvrtc, nvvm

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


def test_exact_operations_on_halves_are_inlined_and_give_numpys_answers():
    @cuda.jit
    def kernel(x, y, values, truths):
        at = cuda.grid(1)
        a, b = x[at], y[at]
        added = taken = multiplied = divided = a
        added += b
        taken -= b
        multiplied *= b
        divided /= b
        results = (
            a + b, a - b, a * b, a / b, added, taken, multiplied, divided,
            fp16.hadd(a, b), fp16.hsub(a, b), fp16.hmul(a, b), fp16.hdiv(a, b),
            -a, fp16.hneg(a), abs(a), fp16.htrunc(a), fp16.hceil(a), fp16.hfloor(a), fp16.hrint(a),
            fp16.hmax(a, b), fp16.hmin(a, b), fp16.hfma(a, b, b),
        )  # fmt: skip
        for row, value in enumerate(results):
            values[row, at] = value
        relations = (
            a == b, a != b, a < b, a <= b, a > b, a >= b,
            fp16.heq(a, b), fp16.hne(a, b), fp16.hlt(a, b), fp16.hle(a, b), fp16.hgt(a, b), fp16.hge(a, b),
        )  # fmt: skip
        for row, truth in enumerate(relations):
            truths[row, at] = truth

    edges = [0, -0.0, 0.5, 1.5, -2.5, 6e-8, -3e-5, 65504, np.inf, -np.inf, np.nan]
    halves = np.concatenate([edges, 30 * on_numba.random(21)]).astype(np.float16)
    a, b = np.repeat(halves, 32), np.tile(halves, 32)
    values, truths = np.zeros((22, 1024), np.float16), np.zeros((12, 1024), bool)
    with gpu("sm_80"):
        assert ".func" not in launch(kernel, 4, 256, a, b, values, truths)
    with np.errstate(all="ignore"):
        unary = [-a, -a, abs(a), np.trunc(a), np.ceil(a), np.floor(a), np.rint(a)]
        fused = (a.astype(np.float64) * b + b).astype(np.float16)
        want = 3 * [a + b, a - b, a * b, a / b] + unary + [np.fmax(a, b), np.fmin(a, b), fused]
    np.testing.assert_array_equal(values, want)
    orders = [a < b, a <= b, a > b, a >= b]
    np.testing.assert_array_equal(truths, [a == b, a != b, *orders, a == b, (a < b) | (a > b), *orders])


def test_other_operations_on_halves_call_nvidias_code():
    @cuda.jit
    def kernel(x, out):
        at = cuda.grid(1)
        out[at] = math.exp(x[at]) + fp16.hsqrt(abs(x[at]))

    x, out = on_numba.random(64).astype(np.float16), np.zeros(64, np.float16)
    with gpu("sm_80", runs=False) as loaded:
        library = kernel.compile((kernel.typeof_pyval(x),) * 2).library
        (source,) = library._linking_files
        ours, theirs = library.get_asm_str(), nvrtc.compile(source.data, "halves.cu", (8, 0))[0].code.decode()
    assert [bytes(module.cubin.code[:4]) for module in loaded] == [b"\x7fELF"]
    # The simulator runs one module, so this stands in for the linker.
    ours, calls = re.subn(r"\.extern \.func[^;]*;", "", ours.partition(".address_size 64")[2])
    assert calls == 2
    warplow.run(
        theirs.rstrip("\0") + ours, *on_numba.flattened(x), *on_numba.flattened(out), grid=1, block=64, device="sim"
    )
    np.testing.assert_allclose(out, np.exp(x) + np.sqrt(abs(x)), rtol=2e-3)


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
