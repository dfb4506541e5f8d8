"""Warplow compiles LLVM IR for NVIDIA and AMD GPUs, without LLVM.

`compile` makes the code and `run` launches it. `warplow.triton`, `warplow.tinygrad` and `warplow.numba` put it behind
those front ends.
"""

# Names are imported when they are first used, so that the command starts quickly. Even `typing` would double its time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import numba as numba
    from . import tinygrad as tinygrad
    from . import triton as triton
    from ._compile import compile, processors
    from ._error import Error
    from ._native import Compiler
    from ._output import Kernel, LaunchBounds, Output, Parameter, Resources
    from ._run import Report, run

    __version__: str
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in _FRONT_ENDS:
            return import_module(f".{name}", __name__)
        if name == "__version__":
            return import_module("._native", __name__).VERSION
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES.get(name, "._output"), __name__), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, *_FRONT_ENDS, "__version__"]


del TYPE_CHECKING

__all__ = [
    "Compiler",
    "Error",
    "Kernel",
    "LaunchBounds",
    "Output",
    "Parameter",
    "Report",
    "Resources",
    "compile",
    "processors",
    "run",
]
_HOMES = {
    "Compiler": "._native",
    "Error": "._error",
    "Report": "._run",
    "compile": "._compile",
    "processors": "._compile",
    "run": "._run",
}
_FRONT_ENDS = ("numba", "tinygrad", "triton")
