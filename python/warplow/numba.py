"""Warplow as the back end of Numba's CUDA target: `warplow.numba.enable()`.

`compile_ir`, the call of libNVVM, is replaced. A kernel's code library keeps its IR and makes all else on demand, so
giving it a second set of caches is enough for a kernel that is already compiled to follow the switch.
"""

import contextlib
import functools
import gc
from collections.abc import Iterator
from typing import Any

from . import _halves
from ._compile import compile
from ._error import Error
from ._front_end import COMPILER, Patch, Switch, build_id, check_version, headed_ptx, needing, ptx_features

__all__ = ["disable", "enable", "is_enabled"]

_LIBRARY_CACHES = ("_ptx_cache", "_ltoir_cache", "_cubin_cache", "_linkerinfo_cache", "_cufunc_cache")
# libNVVM's options, with its defaults. Those without a value are true where they are present.
_DEFAULTS: dict[str, Any] = {
    "arch": "compute_75",
    "opt": 3,
    "ftz": False,
    "fma": True,
    "prec_div": True,
    "prec_sqrt": True,
}
_FAST_MATH = {"ftz": True, "fma": True, "prec_div": False, "prec_sqrt": False}
# Source lines are kept whenever the IR has them, and nothing else of debug information is.
_IGNORED = {"g", "generate_line_info"}


def enable() -> contextlib.AbstractContextManager[None]:
    """Has Warplow make Numba's PTX from now on, or for the length of a `with`. That turns link-time optimisation off."""
    return _switch.enable()


def disable() -> None:
    """Gives Numba libNVVM again."""
    _switch.disable()


def is_enabled() -> bool:
    """Whether Warplow is Numba's back end."""
    return _switch.is_on


def _patches() -> Iterator[Patch]:
    with needing("numba-cuda"):
        import numba_cuda
    check_version("numba-cuda", numba_cuda.__version__, (0, 27), (0, 30))
    with needing("numba-cuda"):
        from numba.cuda.core import config
    if config.ENABLE_CUDASIM:
        raise Error("with NUMBA_ENABLE_CUDASIM, Numba compiles nothing that Warplow could take", "front end")
    from numba.cuda.codegen import CUDACodeLibrary, JITCUDACodegen
    from numba.cuda.cudadrv import nvvm

    yield nvvm, "compile_ir", _compile_ir
    for name in _LIBRARY_CACHES:
        yield CUDACodeLibrary, name, _second_cache(name)
    # `cuda.jit` asks for LTO by default, and the linker would then make the code with its own copy of libNVVM.
    yield CUDACodeLibrary, "_lto", property(lambda _: False, lambda self, lto: vars(self).update(_lto=lto))
    key_on_disk = JITCUDACodegen.magic_tuple
    yield JITCUDACodegen, "magic_tuple", lambda self: (*key_on_disk(self), build_id())


def _second_cache(name: str) -> property:
    """Hides a library's cache behind one for Warplow's code."""
    ours = f"_warplow{name}"

    def replace(library: object, cache: dict[Any, Any]) -> None:
        vars(library).setdefault(name, {})
        vars(library)[ours] = cache

    return property(lambda library: vars(library).setdefault(ours, {}), replace)


def _compile_ir(llvmir: str | list[str], **options: Any) -> bytes:
    from numba.cuda.cudadrv import nvvm

    options = _DEFAULTS | {name.replace("-", "_"): value for name, value in options.items()}
    if options.pop("fastmath", False):
        options |= _FAST_MATH
    if "gen_lto" in options:
        raise Error('only libNVVM makes LTO-IR; ask for output="ptx", or call warplow.numba.disable()', "front end")
    if unknown := options.keys() - _DEFAULTS.keys() - _IGNORED:
        raise Error(f"Warplow has nothing for these options of libNVVM: {', '.join(sorted(unknown))}", "front end")
    opt, ftz, fma, prec_div, prec_sqrt = (int(options[name]) for name in ("opt", "ftz", "fma", "prec_div", "prec_sqrt"))

    # This defines some atomic operations that Numba's code only declares.
    modules = [nvvm.llvm_replace(ir) for ir in ([llvmir] if isinstance(llvmir, str) else llvmir)]
    output = compile(
        modules,
        options["arch"].replace("compute_", "sm_"),
        libraries=[_libdevice(), _halves.library()] if any("6__half" in ir for ir in modules) else _libdevice(),
        optimize=True,
        opt_level=opt,
        features=ptx_features(_ptx_version()),
        fp_contract="fast" if fma else "off",
        flush_subnormals=bool(ftz),
        definitions={"__CUDA_FTZ": ftz, "__CUDA_PREC_DIV": prec_div, "__CUDA_PREC_SQRT": prec_sqrt},
        compiler=COMPILER,
    )
    return headed_ptx(output.text, _ptx_version()).encode()


@functools.cache
def _libdevice() -> Any:
    from numba.cuda.cudadrv import nvvm

    return nvvm.LibDevice().get()


def _ptx_version() -> int:
    """That of the toolkit, as libNVVM would write it."""
    from numba.cuda.cudadrv import nvrtc

    major, minor = nvrtc._get_nvrtc_version()
    # CUDA 12.6 brought no new version.
    return int(10 * (major - 4) + minor - (major == 12 and minor >= 6))


def _bind_again() -> None:
    """Numba sets a kernel's module up only when it compiles the kernel, and each now has another module."""
    from numba.cuda.dispatcher import _Kernel

    def launch_once(kernel: Any, *arguments: object, **keywords: object) -> Any:
        kernel.bind()
        vars(kernel).pop("launch", None)
        return kernel.launch(*arguments, **keywords)

    for found in gc.get_objects():
        if type(found) is _Kernel:
            found.launch = functools.partial(launch_once, found)


_switch = Switch(_patches, _bind_again)
