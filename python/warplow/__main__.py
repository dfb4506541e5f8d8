"""The programs `warplow`, `warplow-launcher` and `warplow-linker`, which are the extension's."""

import os
import signal
import sys

from . import _native


def _arguments() -> list[str]:
    # Python's handler would hold Ctrl-C back until the program had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return sys.argv[1:]


def main() -> int:
    return _native.command(_arguments())


def launcher() -> int:
    return _native.launcher(_arguments(), os.path.abspath(sys.argv[0]), _native.__file__)


def linker() -> int:
    return _native.linker(_arguments())


if __name__ == "__main__":
    sys.exit(main())
