"""What a compilation made. Later releases may add fields."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A parameter of a kernel."""

    kind: str
    """One of "pointer", "integer", "float" (half, float or double) and "other". More may be added."""
    size: int
    offset: int
    """In bytes, from the start of the kernel's arguments."""
    align: int
    address_space: int | None
    """For a pointer, the IR's number: 0 is generic, 1 global, 3 shared, 4 constant and 5 local."""


@dataclass(frozen=True, kw_only=True)
class LaunchBounds:
    """The limits that a kernel sets on its launches."""

    max_threads: int | None
    """In a block."""
    required_block: tuple[int, int, int] | None
    required_cluster: tuple[int, int, int] | None


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What a kernel uses. For NVIDIA, what only `ptxas` can know is None."""

    shared_bytes: int
    """Static shared memory, for each block."""
    stack_bytes: int
    """For each thread."""
    dynamic_stack: bool | None
    """Whether it may need more stack than that."""
    sgprs: int | None
    vgprs: int | None
    agprs: int | None
    sgpr_spills: int | None
    vgpr_spills: int | None
    occupancy: int | None
    """Waves for each SIMD."""


@dataclass(frozen=True, kw_only=True)
class Kernel:
    """A kernel of the output, under the name by which it is launched."""

    name: str
    parameters: tuple[Parameter, ...]
    launch_bounds: LaunchBounds
    resources: Resources


@dataclass(frozen=True, kw_only=True)
class Output:
    """The output file and its kernels."""

    code: bytes = field(repr=False)
    assembly: str | None = field(default=None, repr=False)
    """The same code as text, if `with_assembly` asked for it."""
    kernels: tuple[Kernel, ...]

    @property
    def text(self) -> str:
        """The code, if it is PTX or AMD's assembly."""
        if self.code.startswith(b"\x7fELF"):
            raise ValueError('the code is an ELF file; compile with file_type="asm" for text')
        return self.code.decode(errors="replace")

    def __bytes__(self) -> bytes:
        return self.code


def kernel_from(fields: dict[str, Any]) -> Kernel:
    """Converts the extension's description."""
    bounds: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields["launch_bounds"].items()}
    return Kernel(
        name=fields["name"],
        parameters=tuple(Parameter(**parameter) for parameter in fields["parameters"]),
        launch_bounds=LaunchBounds(**bounds),
        resources=Resources(**fields["resources"]),
    )
