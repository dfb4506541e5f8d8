"""From Python's and NumPy's values to a launch's arguments, and from its buffers back into the arrays.

Nothing is converted on a guess: a value that does not plainly fit its parameter is refused.
"""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._error import Error

Argument: TypeAlias = NDArray[Any] | np.generic | int | float | bytes | None
Packed: TypeAlias = bytes | tuple[str, bytes] | tuple[int, int]
"""A value's image; a buffer's name and content; or another argument and an offset into its buffer."""

_POINTER_BYTES = 8
_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_KIND_OF_DTYPE = {"b": "integer", "i": "integer", "u": "integer", "f": "float"}


class Slot(NamedTuple):
    """What is known of a parameter. The kind is that of `Parameter`, or None if the module does not tell."""

    size: int
    kind: str | None

    def __str__(self) -> str:
        noun = {"pointer": "a pointer", "integer": "an integer", "float": "a float"}.get(self.kind or "", "a value")
        return f"{noun} of {self.size} bytes"

    def may_be(self, kind: str) -> bool:
        return self.kind in (kind, None)


class _View(NamedTuple):
    """An array among the arguments, as bytes."""

    address: int
    argument: int
    data: NDArray[np.uint8]
    name: str


class Arguments:
    """The arguments of one launch. Arrays that overlap share a buffer, so the kernel sees them overlap too."""

    def __init__(self, kernel: str, slots: Sequence[Slot], values: Sequence[Argument]) -> None:
        if len(slots) != len(values):
            raise TypeError(f"kernel `{kernel}` takes {len(slots)} arguments, but {len(values)} were given")
        self.packed: list[Packed] = [b""] * len(values)
        views = []
        for index, (slot, value) in enumerate(zip(slots, values, strict=True)):
            try:
                if isinstance(value, np.ndarray):
                    views.append(_view(index, slot, value))
                else:
                    self.packed[index] = _image(slot, value)
            except (TypeError, ValueError, OverflowError) as error:
                raise type(error)(f"argument {index} of `{kernel}`, {slot}: {error}") from None

        self._groups = _overlapping(views)
        for first, *others in self._groups:
            pieces, end = [first.data.data], first.address + first.data.size
            for view in others:
                self.packed[view.argument] = (first.argument, view.address - first.address)
                pieces.append(view.data[end - view.address :].data)
                end = max(end, view.address + view.data.size)
            name = f"{first.name}, with the arrays that overlap it" if others else first.name
            self.packed[first.argument] = (name, b"".join(pieces))

    def write_back(self, changed: Sequence[bytes | None]) -> None:
        """Stores the buffers that the kernel changed: all of them or, if it changed a read-only array, none."""
        stores = []
        for group in self._groups:
            if (buffer := changed[group[0].argument]) is None:
                continue
            after = np.frombuffer(buffer, np.uint8)
            parts = [(view, slice(at := view.address - group[0].address, at + view.data.size)) for view in group]
            writable = [(view.data, part) for view, part in parts if view.data.flags.writeable]
            for view, part in parts:
                if not view.data.flags.writeable:
                    # A read-only view may change through a writable one.
                    forbidden = np.zeros(after.size, bool)
                    forbidden[part] = view.data != after[part]
                    for _, allowed in writable:
                        forbidden[allowed] = False
                    if forbidden.any():
                        raise Error(f"the kernel wrote to argument {view.argument}, which is read-only", "launch")
            stores += [(data, after[part]) for data, part in writable]
        for data, content in stores:
            data[:] = content


def _overlapping(views: list[_View]) -> list[list[_View]]:
    """The arrays in order of address, grouped into the runs of memory that they cover."""
    groups: list[list[_View]] = []
    end = 0
    for view in sorted(views, key=lambda view: (view.address, -view.data.size)):
        if view.address >= end:
            groups.append([])
        groups[-1].append(view)
        end = max(end, view.address + view.data.size)
    return groups


def _view(index: int, slot: Slot, array: NDArray[Any]) -> _View:
    if not slot.may_be("pointer") or slot.size != _POINTER_BYTES:
        raise TypeError("an array is passed as a pointer into global memory")
    _check_plain(array.dtype)
    if not array.flags.c_contiguous:
        raise ValueError(
            "the array is not C-contiguous, and a kernel gets only its address. Pass numpy.ascontiguousarray() of it,"
            " or the contiguous array that it is a view of"
        )
    data = np.asarray(array).reshape(-1).view(np.uint8)
    return _View(array.ctypes.data, index, data, f"{array.dtype}{list(array.shape)}")


def _check_plain(dtype: np.dtype[Any]) -> None:
    if dtype.hasobject or dtype.kind == "T":
        raise TypeError(f"the type {dtype} holds addresses of the host")
    if dtype != dtype.newbyteorder("<"):
        raise TypeError(f"the type {dtype} is not little-endian")


def _image(slot: Slot, value: object) -> bytes:
    """The bytes of what is passed by value."""
    if value is None:
        if not slot.may_be("pointer"):
            raise TypeError("None is a null pointer")
        return bytes(slot.size)
    # Before Python's types, from which some of NumPy's derive.
    if isinstance(value, np.generic):
        _check_plain(value.dtype)
        kind = _KIND_OF_DTYPE.get(value.dtype.kind)
        if value.nbytes != slot.size or slot.kind not in (kind, None, "other"):
            raise TypeError(f"it cannot take a NumPy {value.dtype}")
        return value.tobytes()
    if isinstance(value, bytes):
        if len(value) != slot.size:
            raise TypeError(f"it cannot take {len(value)} bytes")
        return value
    if isinstance(value, int) and slot.may_be("integer") and (slot.kind or slot.size in (1, 2, 4, 8)):
        bits = 8 * slot.size
        if not -(1 << bits - 1) <= value < 1 << bits:
            raise OverflowError(f"{value} does not fit")
        return (value % (1 << bits)).to_bytes(slot.size, "little")
    # Two bytes of an unknown kind may be a half or a bfloat.
    if isinstance(value, int | float) and (slot.kind == "float" or (slot.kind is None and slot.size in (4, 8))):
        return struct.pack(_FLOAT_FORMATS[slot.size], float(value))
    wanted = "a NumPy array or None" if slot.kind == "pointer" else "a NumPy scalar of its type, or bytes"
    raise TypeError(f"it cannot take Python's {type(value).__name__}; pass {wanted}")
