"""Warplow as Triton's back end: `warplow.triton.enable()`.

The methods behind the `ptx`, `amdgcn` and `hsaco` stages are replaced. Triton's hook for inspecting stages could do
that too, but it has room for one function: a user who set it later would be back on LLVM without knowing.

The `llir` stage stays Triton's own, but for its two calls that link the device libraries and run LLVM's `-O3`.
"""

import contextlib
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._compile import compile
from ._error import Error
from ._front_end import COMPILER, Patch, Switch, build_id, check_version, headed_ptx, needing, ptx_features
from ._output import Output

__all__ = ["disable", "enable", "is_enabled"]


_optimizes = True


def enable(*, optimize: bool = True) -> contextlib.AbstractContextManager[object]:
    """Has Warplow make Triton's code from now on, or for the length of a `with`.

    Args:
        optimize: Whether Warplow also links the device libraries and optimises. If not, Triton's LLVM does.
    """
    scope = contextlib.ExitStack()
    scope.enter_context(_switch.enable())
    scope.callback(_choose_optimizer, _optimizes)
    _choose_optimizer(optimize)
    return scope


def _choose_optimizer(is_ours: bool) -> None:
    global _optimizes
    _optimizes = is_ours


def disable() -> None:
    """Gives Triton its own back end again."""
    _switch.disable()


def is_enabled() -> bool:
    """Whether Warplow is Triton's back end."""
    return _switch.is_on


def _patches() -> Iterator[Patch]:
    with needing("triton"):
        import triton
    check_version("Triton", triton.__version__, (3, 5), (3, 9))
    from triton.backends.amd import compiler as amd
    from triton.backends.nvidia import compiler as nvidia
    from triton.runtime import jit

    HIPBackend, CUDABackend = amd.HIPBackend, nvidia.CUDABackend
    for module in amd, nvidia:
        yield module, "llvm", _Llvm(module.llvm)
    yield CUDABackend, "make_ptx", _make_ptx
    yield HIPBackend, "make_amdgcn", staticmethod(_make_amdgcn)
    assemble = HIPBackend.make_hsaco
    yield HIPBackend, "make_hsaco", staticmethod(lambda *stage: _make_hsaco(assemble, *stage))

    # A back end's hash is in the keys of compiled kernels and of tuning results on disk, and this key is in memory.
    builds, key_in_memory = {True: build_id(), False: f"{build_id()}_after_llvm"}, jit.compute_cache_key
    for backend in CUDABackend, HIPBackend:
        yield backend, "hash", lambda self, original=backend.hash: f"{original(self)}-{builds[_optimizes]}"
    yield (
        jit,
        "compute_cache_key",
        lambda keys, types, options: key_in_memory(keys, [*types, builds[_optimizes]], options),
    )


class _Llvm:
    """Triton's bindings of LLVM, as two of its back ends see them. Any other user of the bindings keeps all of them."""

    def __init__(self, bindings: Any) -> None:
        self._bindings = bindings

    def __getattr__(self, name: str) -> Any:
        if _optimizes and name in ("link_extern_libs", "optimize_module"):
            return lambda *arguments, **keywords: None
        return getattr(self._bindings, name)


def _middle_end(llir: str, options: Any) -> dict[str, Any]:
    """The options for what the `llir` stage has left undone."""
    if not _optimizes:
        return {}
    if os.environ.get("LLVM_PASS_PLUGIN_PATH"):
        message = (
            "LLVM_PASS_PLUGIN_PATH needs LLVM's optimiser; unset it, or call warplow.triton.enable(optimize=False)"
        )
        raise Error(message, "front end")
    calls_out = re.search(r"\ndeclare [^@]*@(?!llvm\.)", llir)
    libraries = [Path(path) for _, path in options.extern_libs] if calls_out else []
    # Any other value names passes of LLVM's.
    is_disabled = os.environ.get("DISABLE_LLVM_OPT", "").lower() in ("1", "on", "true")
    return {"libraries": libraries, "optimize": not is_disabled}


def _compile(llir: str, metadata: dict[str, Any], options: Any, processor: str, **keywords: Any) -> Output:
    fp_contract: Any = "fast" if options.enable_fp_fusion else "on"
    keywords |= _middle_end(llir, options)
    output = compile(llir, processor, fp_contract=fp_contract, compiler=COMPILER, **keywords)
    if len(output.kernels) != 1:
        raise Error(f"Triton launches a module with one kernel, but this has {len(output.kernels)}", "front end")
    metadata["name"], metadata["warplow"] = output.kernels[0].name, build_id()
    return output


def _make_ptx(backend: Any, llir: str, metadata: dict[str, Any], options: Any, capability: int) -> str:
    from triton import knobs
    from triton.backends.nvidia import compiler

    version = compiler.get_ptx_version_from_options(options, backend.target.arch)
    processor = compiler.sm_arch_from_capability(capability)
    output = _compile(llir, metadata, options, processor, features=ptx_features(version), short_pointers=True)
    ptx = headed_ptx(output.text, version)
    if knobs.nvidia.dump_nvptx:
        print(ptx)
    return ptx


class _Assembly(str):
    """The result of the `amdgcn` stage, which carries that of the next."""

    code_object: bytes


def _make_amdgcn(llir: str, metadata: dict[str, Any], options: Any) -> str:
    from triton import knobs

    for variable, value in [
        ("TRITON_ENABLE_ASAN", knobs.compilation.enable_asan),
        ("TRITON_DUMP_MIR", getattr(knobs.amd, "dump_mir", None)),
        ("TRITON_SWAP_MIR", getattr(knobs.amd, "swap_mir", None)),
    ]:
        if value:
            raise Error(f"{variable} needs LLVM's back end; unset it, or call warplow.triton.disable()", "front end")
    in_cu_mode = getattr(options, "wgp_cu_mode", None) == "cu" and options.warp_size == 32
    features = "+cumode" if in_cu_mode else ""
    output = _compile(llir, metadata, options, options.arch, features=features, with_assembly=True)
    assembly = _Assembly(output.assembly)
    assembly.code_object = output.code
    if knobs.amd.dump_amdgcn:
        print(assembly)
    return assembly


def _make_hsaco(assemble: Any, assembly: str, metadata: dict[str, Any], options: Any) -> Any:
    if isinstance(assembly, _Assembly):
        return assembly.code_object
    warnings.warn("the `amdgcn` stage was overridden, so LLVM assembles it in place of Warplow", stacklevel=1)
    return assemble(assembly, metadata, options)


_switch = Switch(_patches)
