"""Warplow as tinygrad's back end for AMD: `warplow.tinygrad.enable()`.

`AMDLLVMCompiler` is changed in place, so every reference to it follows, and AMD devices are made to choose the
renderer that uses it. Their default renders HIP, which another copy of LLVM would compile.
"""

import contextlib
import functools
import importlib
import importlib.metadata
import sys
from collections.abc import Iterator
from typing import Any

from ._compile import compile
from ._error import Error
from ._front_end import Patch, Switch, build_id, check_version, needing

__all__ = ["disable", "enable", "is_enabled"]

# Devices whose every other renderer leads to LLVM or to NVIDIA's compilers.
_GPUS = ("AMD", "HIP", "CUDA", "NV")


def enable() -> contextlib.AbstractContextManager[None]:
    """Has Warplow make tinygrad's code for AMD from now on, or for the length of a `with`."""
    return _switch.enable()


def disable() -> None:
    """Gives tinygrad its own back ends again."""
    _switch.disable()


def is_enabled() -> bool:
    """Whether Warplow is tinygrad's back end."""
    return _switch.is_on


def _patches() -> Iterator[Patch]:
    with needing("tinygrad"):
        from tinygrad import device

        version = importlib.metadata.version("tinygrad")
    check_version("tinygrad", version, (0, 13), (0, 14))
    from tinygrad.renderer.llvmir import AMDLLVMRenderer

    home = "compiler_amd" if version.startswith("0.13.") else "compiler_llvm"
    compiler = importlib.import_module(f"tinygrad.runtime.support.{home}").AMDLLVMCompiler

    def start_without_llvm(self: Any, arch: str) -> None:
        self.arch, without_llvm = arch, _without_llvm(compiler)
        # A user's subclass keeps its own methods.
        if type(self) is compiler:
            self.__class__ = without_llvm

    yield compiler, "__init__", start_without_llvm
    yield compiler, "compile", _compile
    yield compiler, "cachekey", property(_cache_key)
    yield compiler, "__reduce__", lambda self: (_unpickle, (compiler, self.arch))
    yield AMDLLVMRenderer, "__reduce__", lambda self: (_unpickle, (type(self), self.target))
    # This keeps the results of beam search apart.
    yield AMDLLVMRenderer, "suffix", build_id()
    select = device.Compiled._select_renderer
    yield device.Compiled, "_select_renderer", lambda self: _select_renderer(self) or select(self)


def _compile(compiler: Any, source: str) -> bytes:
    from tinygrad.device import CompileError

    # tinygrad's loader takes a linked object too, and applies only one kind of relocation.
    try:
        return compile(source, compiler.arch, optimize=True, features="+cumode", file_type="hsaco").code
    except Error as error:
        raise CompileError(f"Warplow: {error}") from error


def _cache_key(compiler: Any) -> str | None:
    from tinygrad.helpers import CCACHE

    return f"compile_{build_id()}_{compiler.arch}" if CCACHE else None


@functools.cache
def _without_llvm(base: Any) -> Any:
    """The class of the compilers that are made while Warplow is enabled. They load LLVM only if used after that."""

    class Compiler(base):  # type: ignore[misc]
        def __del__(self) -> None:
            """It holds nothing of LLVM's to release."""

        @functools.cached_property
        def _llvm(self) -> Any:
            return base(self.arch)

        @property
        def cachekey(self) -> Any:
            return _cache_key(self) if is_enabled() else self._llvm.cachekey

        def compile(self, src: str) -> Any:
            return _compile(self, src) if is_enabled() else self._llvm.compile(src)

    return Compiler


def _unpickle(constructor: Any, argument: object) -> Any:
    """tinygrad compiles in fresh processes, which know of Warplow only from the renderer that they are sent."""
    enable()
    return constructor(argument)


def _select_renderer(device: Any) -> Any:
    """The renderer of a GPU, or None for any other device."""
    from tinygrad.helpers import DEV, select_first_inited
    from tinygrad.renderer.llvmir import AMDLLVMRenderer

    name = device.device.split(":")[0]
    if name not in _GPUS:
        return None
    target = DEV.target(name, arch=device.arch)
    if name != "AMD" or target.renderer not in ("", "LLVM"):
        raise Error(
            f"tinygrad makes LLVM IR only for DEV=AMD:LLVM, so Warplow cannot compile for {target!r};"
            " choose that device, or call warplow.tinygrad.disable()",
            "front end",
        )
    return select_first_inited([AMDLLVMRenderer], "", device.cached_renderer, target)


def _forget_programs() -> None:
    """tinygrad's keys for programs in memory do not tell compilers apart, and each of its workers has a copy."""
    sys.modules["tinygrad.codegen"].to_program_cache.clear()
    if workers := sys.modules.get("tinygrad.engine.worker"):
        workers.terminate_worker_pool()


_switch = Switch(_patches, _forget_programs)
