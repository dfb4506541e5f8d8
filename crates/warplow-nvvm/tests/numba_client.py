"""Numba, unpatched, as a client of the libnvvm.so that is preloaded. It prints a kernel's PTX."""

import math
from typing import Any

from numba import cuda, float32, types


def k(x: Any) -> None:
    root = math.sqrt(x[0])
    x[0] = math.exp(2 * math.log(x[0] / root)) + root


signature = (types.CPointer(float32),)
for options in {"fastmath": True}, {"debug": True, "opt": False}, {"lineinfo": True}:
    ptx, _ = cuda.compile_ptx(k, signature, cc=(8, 0), **options)
    assert ptx.startswith("// Made by Warplow"), ptx
try:
    cuda.compile(k, signature, cc=(8, 0), output="ltoir")
except Exception as error:  # noqa: BLE001 - its class differs between releases
    assert "ERROR_INVALID_OPTION" in str(error), error
else:
    raise AssertionError("LTO IR was not refused")
print(ptx)
