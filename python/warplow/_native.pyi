from typing import Any, TypedDict, final, type_check_only

__all__ = [
    "NEWEST_PTX",
    "VERSION",
    "Compiler",
    "command",
    "compile",
    "launcher",
    "linker",
    "processors",
    "run",
    "signatures",
]

NEWEST_PTX: int
VERSION: str

@final
class Compiler: ...

@type_check_only
class _Request(TypedDict):
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    arguments: list[bytes | tuple[str, bytes] | tuple[int, int]]
    device: str | None
    step_limit: int | None

@type_check_only
class _Reply(TypedDict):
    device: str
    changed: list[bytes | None]
    instructions: int | None
    cycles: int | None

def command(args: list[str]) -> int: ...
def launcher(args: list[str], launcher: str, compiler: str) -> int: ...
def linker(args: list[str]) -> int: ...
def processors() -> list[str]: ...
def compile(
    files: list[tuple[str, bytes, bool]],
    processor: str | None,
    triple: str | None,
    features: str,
    opt_level: int,
    optimize: bool,
    file_type: str,
    with_assembly: bool,
    fp_contract: str,
    flush_subnormals: bool,
    short_pointers: bool,
    definitions: list[tuple[str, int]],
    threads: int,
    compiler: Compiler | None,
) -> tuple[bytes, str | None, list[dict[str, Any]]]: ...
def signatures(module: bytes) -> list[tuple[str, list[tuple[int, str | None]]]]: ...
def run(module: bytes, request: _Request) -> _Reply: ...
