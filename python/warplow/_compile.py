"""`warplow.compile`."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

from . import _native
from ._error import Error
from ._output import Output, kernel_from

Source: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str]
"""A `str` is text, bytes are a file's content, and a `pathlib.Path` names a file."""


def processors() -> list[str]:
    """The names that `compile` takes as `processor`."""
    return _native.processors()


def compile(
    source: Source | Iterable[Source],
    /,
    processor: str | None = None,
    *,
    libraries: Source | Iterable[Source] = (),
    optimize: bool = False,
    opt_level: int = 2,
    file_type: Literal["loadable", "asm", "obj", "hsaco"] = "loadable",
    with_assembly: bool = False,
    triple: str | None = None,
    features: str = "",
    fp_contract: Literal["off", "on", "fast"] = "on",
    flush_subnormals: bool = False,
    short_pointers: bool = False,
    definitions: Mapping[str, int] | None = None,
    threads: int = 0,
    compiler: _native.Compiler | None = None,
) -> Output:
    """Compiles LLVM IR, as text or bitcode, while other threads run. Raises `Error` if it cannot.

    Args:
        source: A module, or several to link. Each is text, bytes, or a `pathlib.Path`.
        processor: Such as "sm_90" or "gfx942". The default is the module's.
        libraries: Such as libdevice. Only what the modules need is taken from them.
        optimize: Inline and optimise first, for IR that has not been through `opt`.
        opt_level: 0 to 3.
        file_type: By default what the vendor's runtime loads, which is PTX or an hsaco.
        with_assembly: Give the same code as text too, in `Output.assembly`.
        triple: Replaces the module's.
        features: Such as "+ptx87".
        fp_contract: When a multiplication and an addition are fused: never, where the IR allows it, or always.
        flush_subnormals: Treat subnormal 32-bit floats as zero, in each function that does not say otherwise.
        short_pointers: For NVIDIA, 32-bit pointers into shared, constant and local memory.
        definitions: Answers to `__nvvm_reflect`, and values of `__oclc_` constants.
        threads: The most for a large module; 0 is one a core.
        compiler: A `Compiler`, which keeps buffers and parsed libraries for the next call.
    """
    modules = _listed(source)
    files = [(*read(module, f"<module {index}>"), False) for index, module in enumerate(modules)]
    files += [(*read(library, f"<library {index}>"), True) for index, library in enumerate(_listed(libraries))]
    code, assembly, kernels = _native.compile(
        files,
        processor=processor,
        triple=triple,
        features=features,
        opt_level=opt_level,
        optimize=optimize,
        file_type=file_type,
        with_assembly=with_assembly,
        fp_contract=fp_contract,
        flush_subnormals=flush_subnormals,
        short_pointers=short_pointers,
        definitions=list(definitions.items()) if definitions else [],
        threads=threads,
        compiler=compiler,
    )
    return Output(code=code, assembly=assembly, kernels=tuple(map(kernel_from, kernels)))


def _listed(sources: Source | Iterable[Source]) -> list[Source]:
    if isinstance(sources, str | bytes | bytearray | memoryview) or not isinstance(sources, Iterable):
        return [sources]
    return list(sources)


def read(source: Source, name: str) -> tuple[str, bytes]:
    """A name for messages, which is `name` unless the source is a file, and the content."""
    if isinstance(source, os.PathLike):
        with open(source, "rb") as file:
            return os.fsdecode(source), file.read()
    if isinstance(source, bytes | bytearray | memoryview):
        return name, bytes(source)
    if not isinstance(source, str):
        raise TypeError(f"{name} must be a str, bytes or a pathlib.Path, not {type(source).__name__}")
    if "\n" not in source and os.path.isfile(source):
        raise Error(f"a str is a module's text; to read the file, pass pathlib.Path({source!r})", "options")
    return name, source.encode(errors="surrogateescape")
