"""With `WARPLOW_TRITON=1`, `warplow.pth` imports this as Python starts. It switches Triton once that is imported."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        from . import triton

        triton.enable(optimize=os.environ.get("WARPLOW_TRITON_OPTIMIZE") != "0")


class _Finder:
    """Finds Triton where Python would. It stays in place, since a program may look for Triton before it imports it."""

    is_looking = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "triton" or self.is_looking:
            return None
        self.is_looking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_looking = False
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
