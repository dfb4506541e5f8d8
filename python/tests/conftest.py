"""Gives the front ends empty caches, before they are imported, and lets a test start a fresh Python."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

# A shell starts a background job with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

_caches = tempfile.TemporaryDirectory()
os.environ.update(TRITON_CACHE_DIR=f"{_caches.name}/triton", NUMBA_CACHE_DIR=f"{_caches.name}/numba")
os.environ.update(CACHEDB=f"{_caches.name}/tinygrad.db", PARALLEL="0", TRITON_DEFAULT_FP_FUSION="1")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def python(tmp_path):
    """Runs a script in an empty folder, and gives what it printed."""

    def run(script, **variables):
        command, environment = [sys.executable, "-c", script], os.environ | variables
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True, timeout=300)

    return run
