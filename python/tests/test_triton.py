import itertools
from unittest import mock

import numpy as np
import pytest
import triton
from triton import knobs
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import warplow
from warplow import _front_end

from . import on_triton
from .on_triton import TARGETS, axpy_kernel, gpu, random, zeros

SIGNATURE = {"x": "*fp32", "y": "*fp32", "out": "*fp32", "a": "fp32", "n": "i32", "BLOCK": "constexpr"}


@pytest.fixture(autouse=True)
def enabled():
    yield warplow.triton.enable()
    warplow.triton.disable()


@pytest.fixture
def compiled():
    """The metadata of each kernel that is asked for."""
    with knobs.compilation.scope():
        listed = []
        knobs.compilation.listener = lambda metadata, **_: listed.append(metadata)
        yield listed


def compile_axpy(target, **options):
    return triton.compile(ASTSource(axpy_kernel, SIGNATURE, {"BLOCK": 128}), TARGETS.get(target, target), options)


def is_ours(kernel, optimize=True):
    """Whether the code is what Warplow makes of the kernel's IR."""
    if "ptx" in kernel.asm:
        return "Warplow" in kernel.asm["ptx"].partition(".version")[0]
    options = {"fp_contract": "fast" if kernel.metadata.enable_fp_fusion else "on", "optimize": optimize}
    return kernel.asm["hsaco"] == warplow.compile(kernel.asm["llir"], kernel.metadata.arch, **options).code


@pytest.mark.parametrize(
    ("workload", "processor"),
    [*itertools.product(on_triton.WORKLOADS + on_triton.SMALL_WORKLOADS, ["sm_80", "gfx942", "gfx1100"])]
    # Triton 3.9 itself refuses gfx1030.
    + [*itertools.product(on_triton.WORKLOADS, ["sm_90", "gfx90a", "gfx950", "gfx1151", "gfx1201"])],
)
def test_kernels_give_numpys_answers(workload, processor, compiled):
    with gpu(processor):
        got, want, tolerance = workload()
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
    assert [metadata["warplow"] for metadata in compiled] == [_front_end.build_id()]


@pytest.mark.parametrize("processor", ["sm_80", "gfx942"])
@pytest.mark.parametrize("optimize", [True, False])
def test_llvm_links_and_optimises_only_if_asked_and_warplow_compiles_once(processor, optimize, monkeypatch):
    from triton._C.libtriton import llvm

    def spy(owner, name):
        monkeypatch.setattr(owner, name, mock.Mock(wraps=getattr(owner, name)))
        return getattr(owner, name)

    spies = spy(llvm, "link_extern_libs"), spy(llvm, "optimize_module"), spy(warplow.triton, "compile")
    on_triton.library_kernel.device_caches.clear()
    with warplow.triton.enable(optimize=optimize), gpu(processor), knobs.compilation.scope():
        knobs.compilation.always_compile = True
        got, want, tolerance = on_triton.library_calls()
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
    assert [found.call_count for found in spies] == ([0, 0, 1] if optimize else [1, 1, 1])


def test_each_optimiser_has_its_own_caches():
    def launch():
        with gpu("gfx942", runs=False):
            return axpy_kernel[(1,)](random(8), random(8), zeros(8), 1.5, 8, BLOCK=32)

    ours = launch()
    with warplow.triton.enable(optimize=False):
        llvms = launch()
    assert launch() is ours and ours.hash != llvms.hash and ours.asm["llir"] != llvms.asm["llir"]
    assert is_ours(ours) and is_ours(llvms, optimize=False)


@pytest.mark.parametrize("processor", ["sm_80", "gfx942", "gfx1201"])
def test_a_kernel_prints_and_asserts(processor, capfd):
    with gpu(processor):
        on_triton.checked_kernel[(1,)](np.arange(7, 11, dtype=np.int32).view(on_triton.Tensor), num_warps=1)
        assert "value: 9" in capfd.readouterr().out
        with pytest.raises(warplow.Error):
            on_triton.checked_kernel[(1,)](zeros(4, dtype=np.int32), num_warps=1)


@pytest.mark.parametrize("processor", ["sm_80", "gfx942"])
def test_the_caches_in_memory_and_on_disk_are_apart(processor):
    def launch(kernel):
        with gpu(processor, runs=False):
            return kernel[(1,)](random(8), random(8), zeros(8), 1.5, 8, BLOCK=64)

    ours = launch(axpy_kernel)
    warplow.triton.disable()
    theirs = launch(axpy_kernel)
    assert is_ours(ours) and not is_ours(theirs) and not hasattr(theirs.metadata, "warplow")
    assert ours.name == theirs.name == "axpy_kernel" and ours.hash != theirs.hash
    assert not is_ours(launch(triton.jit(axpy_kernel.fn)))
    with warplow.triton.enable():
        assert launch(axpy_kernel) is ours and launch(triton.jit(axpy_kernel.fn)).hash == ours.hash
    assert launch(axpy_kernel) is theirs


def test_another_build_has_another_cache(monkeypatch):
    first = compile_axpy("gfx942")
    warplow.triton.disable()
    monkeypatch.setattr(warplow.triton, "build_id", lambda: "another")
    warplow.triton.enable()
    assert compile_axpy("gfx942").hash != first.hash


def test_the_switch_is_idempotent_and_nests():
    from triton.backends.amd.compiler import HIPBackend

    warplow.triton.disable()
    before = dict(vars(HIPBackend))
    warplow.triton.disable()
    with pytest.raises(KeyError), warplow.triton.enable():
        with warplow.triton.enable():
            warplow.triton.enable()
        assert warplow.triton.is_enabled() and dict(vars(HIPBackend)) != before
        raise KeyError
    assert not warplow.triton.is_enabled() and dict(vars(HIPBackend)) == before


def test_options_reach_the_ptx():
    fused = compile_axpy("sm_80", enable_fp_fusion=True, ptx_version=83).asm["ptx"]
    assert "fma.rn.f32" in fused and ".version 8.3" in fused and ".loc" in fused and "on_triton.py" in fused
    with knobs.compilation.scope():
        knobs.compilation.disable_line_info = True
        plain = compile_axpy("sm_80", enable_fp_fusion=False, maxnreg=40).asm["ptx"]
    assert "fma" not in plain and ".loc\t" not in plain and ".loc " not in plain and ".maxnreg 40" in plain


def test_options_reach_amds_assembly():
    fused = compile_axpy("gfx942", enable_fp_fusion=True, allow_flush_denorm=True).asm["amdgcn"]
    plain = compile_axpy("gfx942", enable_fp_fusion=False).asm["amdgcn"]
    assert "v_fma" in fused and "float_denorm_mode_32 0" in fused
    assert "v_fma" not in plain and "float_denorm_mode_32 3" in plain


@pytest.mark.skipif(triton.__version__ < "3.7", reason="the hook has no key before Triton 3.7")
def test_a_users_hook_still_runs_and_may_change_the_assembly(monkeypatch):
    def hook(backend=None, stages=None, *_):
        if backend is None:
            return "edited", "edited"
        make = stages["amdgcn"]
        stages["amdgcn"] = lambda *stage: make(*stage).replace("s_endpgm", "s_sleep 77\ns_endpgm")

    monkeypatch.setattr(knobs.runtime, "add_stages_inspection_hook", hook)
    with pytest.warns(UserWarning, match="LLVM assembles it"):
        kernel = compile_axpy("gfx942")
    assert kernel.metadata.warplow and (0xBF8E0000 + 77).to_bytes(4, "little") in kernel.asm["hsaco"]


def test_what_cannot_be_served_is_refused(monkeypatch):
    with pytest.raises(warplow.Error, match="unknown processor `gfx908`"):
        compile_axpy(GPUTarget("hip", "gfx908", 64))
    with monkeypatch.context() as patch, pytest.raises(warplow.Error, match="optimize=False"):
        patch.setenv("LLVM_PASS_PLUGIN_PATH", "plugin.so")
        compile_axpy("gfx942", num_warps=2)
    warplow.triton.disable()
    for version in "3.4.0", "3.10.0", "unknown":
        monkeypatch.setattr(triton, "__version__", version)
        with pytest.raises(warplow.Error, match=f"supports Triton .* but this is {version}"):
            warplow.triton.enable()
        assert not warplow.triton.is_enabled()


def test_a_variable_switches_each_process_that_imports_triton(python, tmp_path):
    (tmp_path / "worker.py").write_text("""
import importlib.util, sys
assert importlib.util.find_spec("triton") and "triton" not in sys.modules
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget

@triton.jit
def clear(x):
    tl.store(x, 0)

def maker():
    kernel = triton.compile(triton.compiler.ASTSource(clear, {"x": "*i32"}), GPUTarget("hip", "gfx942", 64))
    # LLVM's optimiser marks the kernel so.
    return getattr(kernel.metadata, "warplow", "llvm"), "local_unnamed_addr #" in kernel.asm["llir"]
""")
    script = """
import multiprocessing
with multiprocessing.get_context("spawn").Pool(1) as pool:
    print(*pool.apply(eval, ["__import__('worker').maker()"]))
"""
    assert python(script, WARPLOW_TRITON="1") == f"{_front_end.build_id()} False\n"
    assert python(script, WARPLOW_TRITON="1", WARPLOW_TRITON_OPTIMIZE="0") == f"{_front_end.build_id()} True\n"
    assert python("import sys; print('warplow' in sys.modules)", WARPLOW_TRITON="0") == "False\n"
