"""Times Warplow's C library, and NVIDIA's libNVVM, in one process. It reads a request as JSON and writes the times."""

import ctypes
import json
import sys
import time
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any

Options = list[list[str]]
# Its source, its processor and its options.
Module = tuple[bytes, str, Options]
# A function and its arguments.
Call = tuple[Any, ...]

request = json.load(sys.stdin)
warplow = ctypes.CDLL(request["warplow"])
for name in "job_new", "compiler_new", "compile", "compile_with", "result_output":
    getattr(warplow, f"warplow_{name}").restype = c_void_p
compiler = c_void_p(warplow.warplow_compiler_new())


def by_warplow(source: bytes, options: Options, library: bytes | None, keeps: bool) -> bytes | None:
    job, size = c_void_p(warplow.warplow_job_new()), c_size_t()
    for name, value in options:
        warplow.warplow_job_set_option(job, name.encode(), value.encode())
    warplow.warplow_job_add_module(job, None, source, c_size_t(len(source)))
    if library:
        warplow.warplow_job_add_library(job, None, library, c_size_t(len(library)))
    result = c_void_p(warplow.warplow_compile_with(compiler, job) if keeps else warplow.warplow_compile(job))
    start = warplow.warplow_result_output(result, byref(size))
    output = ctypes.string_at(start, size.value) if start else None
    warplow.warplow_result_free(result)
    warplow.warplow_job_free(job)
    return output


def by_nvvm(nvvm: ctypes.CDLL, source: bytes, cpu: str, libdevice: bytes) -> bool:
    program = c_void_p()
    nvvm.nvvmCreateProgram(byref(program))
    nvvm.nvvmAddModuleToProgram(program, source, c_size_t(len(source)), b"module")
    nvvm.nvvmLazyAddModuleToProgram(program, libdevice, c_size_t(len(libdevice)), b"libdevice")
    status = nvvm.nvvmCompileProgram(program, 1, (c_char_p * 1)(f"-arch={cpu.replace('sm', 'compute')}".encode()))
    nvvm.nvvmDestroyProgram(byref(program))
    return bool(status == 0)


def least_times(jobs: list[list[Call]]) -> list[float]:
    """For each job, the sum over its calls of the least CPU time. A round makes every call, so none follows itself."""
    least: dict[tuple[int, int], float] = {}
    outputs = {}
    # The first round warms the process up.
    for _ in range(1 + request["runs"]):
        for job, calls in enumerate(jobs):
            for index, (function, *arguments) in enumerate(calls):
                start = time.process_time()
                outputs[job, index] = function(*arguments)
                least[job, index] = min(least.get((job, index), float("inf")), time.process_time() - start)
    if not all(outputs.values()) or any(outputs[0, index] != outputs[1, index] for index in range(len(jobs[0]))):
        sys.exit("a compilation fails, or a compiler that is kept gives another output")
    return [sum(least[job, index] for index in range(len(calls))) for job, calls in enumerate(jobs)]


def warplow_jobs(modules: list[Module], more_options: Options, library: bytes | None) -> list[list[Call]]:
    return [
        [(by_warplow, source, options + more_options, library, keeps) for source, _, options in modules]
        for keeps in (False, True)
    ]


modules = [(Path(it["path"]).read_bytes(), it["cpu"], it["options"]) for it in request["modules"]]
answer: dict[str, object] = {"library": least_times(warplow_jobs(modules, [], None)), "nvvm": None}
if request["nvvm"]:
    nvvm, libdevice = ctypes.CDLL(request["nvvm"][0]), Path(request["nvvm"][1]).read_bytes()
    taken = [module for module in modules if by_nvvm(nvvm, module[0], module[1], libdevice)]
    theirs = [(by_nvvm, nvvm, source, cpu, libdevice) for source, cpu, _ in taken]
    answer["nvvm"] = len(taken), least_times([*warplow_jobs(taken, [["optimize", "true"]], libdevice), theirs])
json.dump(answer, sys.stdout)
