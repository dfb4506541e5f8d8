"""The wheel as a whole: its programs, and what importing it costs."""

import importlib.metadata
import importlib.resources
import subprocess
import sys
import sysconfig

import pytest

import warplow


def command(*arguments, folder):
    """With nothing on the path but the wheel's programs."""
    path = sysconfig.get_path("scripts")
    return subprocess.run(arguments, cwd=folder, env={"PATH": path}, capture_output=True, text=True, check=False)


def test_the_command_compiles_and_runs_the_example(examples, tmp_path):
    assert (
        command("warplow", examples / "saxpy.sm_80.ll", "-mcpu=sm_80", "-o", "k.ptx", folder=tmp_path).returncode == 0
    )
    done = command("warplow", "run", "k.ptx", "--launch", examples / "saxpy/launch.json", folder=tmp_path)
    assert done.returncode == 0 and "as expected" in done.stderr


@pytest.mark.parametrize("program", [["warplow"], ["warplow-linker"], [sys.executable, "-m", "warplow"]])
def test_the_programs_report_as_the_native_ones_do(program, tmp_path):
    assert warplow.__version__ in command(*program, "--version", folder=tmp_path).stdout
    done = command(*program, "missing.bc", "-o", "out", folder=tmp_path)
    assert done.returncode == 1 and "missing.bc" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("cache", [[], ["ccache"]])
def test_the_launcher_compiles_device_code(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "k.hip").write_text("__attribute__((global)) void k() {}")
    hip = "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx942 --cuda-device-only -S k.hip -o k.s"
    subprocess.run([f"{sysconfig.get_path('scripts')}/warplow-launcher", *cache, *hip.split()], cwd=tmp_path, check=True)
    assert ".amdhsa_kernel" in (tmp_path / "k.s").read_text() and "clang" not in (tmp_path / "k.s").read_text()


def test_the_package_is_typed_and_has_what_it_lists():
    assert warplow.__version__ == importlib.metadata.version("warplow")
    assert all((importlib.resources.files("warplow") / name).is_file() for name in ("py.typed", "_native.pyi"))
    assert all(hasattr(warplow, name) for name in dir(warplow)) and not hasattr(warplow, "missing")


def test_nothing_heavy_is_imported_until_it_is_needed(python):
    script = """
import sys, warplow
warplow.compile("", "sm_80"), warplow.triton.disable(), warplow.tinygrad.disable(), warplow.numba.disable()
print({"numpy", "triton", "tinygrad", "numba"} & set(sys.modules))
"""
    assert python(script) == "set()\n"


@pytest.mark.parametrize(("name", "module"), [("triton", "triton"), ("tinygrad", "tinygrad"), ("numba", "numba_cuda")])
def test_a_missing_front_end_is_named(name, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(warplow.Error, match=f"needs the package {name}"):
        getattr(warplow, name).enable()
    assert not getattr(warplow, name).is_enabled()
