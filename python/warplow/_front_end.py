"""What the front ends share: replacing parts of a package for a while, and naming this build in its caches."""

import contextlib
import functools
import hashlib
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from . import _native
from ._error import Error

Patch = tuple[Any, str, Any]
"""A module or a class, the name of an attribute, and what replaces it."""

COMPILER = _native.Compiler()
"""So that a process reads each device library once."""

_INHERITED = object()


class Switch:
    """Applies a front end's patches and takes them back. Nothing of the front end is imported until then."""

    def __init__(self, patches: Callable[[], Iterable[Patch]], after_change: Callable[[], None] = lambda: None) -> None:
        self._patches, self._after_change = patches, after_change
        self._originals: list[Patch] = []
        self._lock = threading.RLock()

    @property
    def is_on(self) -> bool:
        return bool(self._originals)

    def enable(self) -> contextlib.AbstractContextManager[None]:
        """Turns it on at once. Leaving a `with` on the result brings back the state before."""
        with self._lock:
            if self.is_on:
                return _Scope(None)
            # Whatever can fail does so before the first change.
            for owner, name, replacement in list(self._patches()):
                self._originals.append((owner, name, vars(owner).get(name, _INHERITED)))
                setattr(owner, name, replacement)
            self._after_change()
            return _Scope(self)

    def disable(self) -> None:
        with self._lock:
            if not self.is_on:
                return
            while self._originals:
                owner, name, original = self._originals.pop()
                if original is _INHERITED:
                    delattr(owner, name)
                else:
                    setattr(owner, name, original)
            self._after_change()


class _Scope(contextlib.AbstractContextManager[None]):
    def __init__(self, turned_on: Switch | None) -> None:
        self._turned_on = turned_on

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        if self._turned_on:
            self._turned_on.disable()


@contextlib.contextmanager
def needing(package: str) -> Iterator[None]:
    """Around the first import of a front end."""
    try:
        yield
    except ImportError as error:
        raise Error(f"this needs the package {package}, which cannot be imported: {error}", "front end") from error


def check_version(package: str, version: str, oldest: tuple[int, int], newest: tuple[int, int]) -> None:
    """Refuses a release that was not tested: with a part moved, it might go on using LLVM unnoticed."""
    found = re.match(r"(\d+)\.(\d+)", version)
    if not found or not oldest <= (int(found[1]), int(found[2])) <= newest:
        span = " to ".join(f"{major}.{minor}" for major, minor in (oldest, newest))
        raise Error(f"Warplow {_native.VERSION} supports {package} {span}, but this is {version}", "front end")


@functools.cache
def build_id() -> str:
    """Differs between any two builds that might make different code."""
    digest = hashlib.sha256()
    for path in [Path(_native.__file__), *sorted(Path(__file__).parent.glob("*.py"))]:
        digest.update(path.read_bytes())
    return f"warplow_{_native.VERSION}_{digest.hexdigest()[:16]}"


def ptx_features(version: int) -> str:
    """For a toolkit with this version of PTX, such as 87, which may be later than any that Warplow knows."""
    return f"+ptx{min(version, _native.NEWEST_PTX)}"


def headed_ptx(ptx: str, version: int) -> str:
    """Declares the toolkit's own version, so that inline assembly may use all of that."""
    header = f".version {version // 10}.{version % 10}"
    return re.sub(r"^\.version .*", header, ptx, count=1, flags=re.MULTILINE)
