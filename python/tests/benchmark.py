"""Each front end's whole compile time, with its own back end and with Warplow: `cargo xtask python --release --bench`.

A time is the CPU time, with that of child processes, from calling a workload's kernels to having their code loaded.
Nothing runs, and the caches are emptied before each call. The back ends take turns, and the least time counts, so
what a front end does only once in a process is left out.
"""

import argparse
import gc
import importlib
import os
import resource
import subprocess
import sys
import tempfile
import time

import warplow


def forget_triton(harness):
    import triton

    for value in vars(harness).values():
        if isinstance(value, triton.JITFunction):
            value.device_caches.clear()


def forget_tinygrad(harness):
    from tinygrad.codegen import to_program_cache

    to_program_cache.clear()


def forget_numba(harness, lto=True):
    for value in vars(harness).values():
        if isinstance(value, harness.dispatcher.CUDADispatcher):
            value._reset_overloads()
            value.targetoptions["lto"] = lto


def forget_numba_and_lto(harness):
    forget_numba(harness, lto=False)


# Each row's label, its processor, and what empties the front end's memory.
ROWS = {
    "triton": [(name, name, forget_triton) for name in ("sm_80", "sm_90", "gfx942", "gfx1100")],
    "tinygrad": [(name, name, forget_tinygrad) for name in ("gfx942", "gfx1100")],
    "numba": [("sm_80", "sm_80", forget_numba), ("sm_80, `lto=False`", "sm_80", forget_numba_and_lto)],
}
NO_CACHES = {"TRITON_ALWAYS_COMPILE": "1", "CCACHE": "0", "SCACHE": "0", "PARALLEL": "0", "OPENBLAS_NUM_THREADS": "1"}


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(front_end, rounds):
    harness, switch = importlib.import_module(f"on_{front_end}"), getattr(warplow, front_end)
    compile, inside = switch.compile, []

    def timed_compile(*arguments, **options):
        start = cpu_time()
        output = compile(*arguments, **options)
        inside.append(cpu_time() - start)
        return output

    def once(workload, processor, forget, with_warplow):
        switch.enable() if with_warplow else switch.disable()
        forget(harness), inside.clear(), gc.collect()
        choice = {"renderer": "LLVM"} if front_end == "tinygrad" else {}
        with harness.gpu(processor, runs=False, **choice):
            start = cpu_time()
            workload()
            whole = cpu_time() - start
        assert bool(inside) == with_warplow
        return whole, sum(inside)

    switch.compile = timed_compile
    for label, processor, forget in ROWS[front_end]:
        without = whole = part = 0
        for workload in harness.WORKLOADS:
            turns = [[once(workload, processor, forget, on) for on in (False, True)] for _ in range(rounds)]
            theirs, ours = map(min, zip(*turns, strict=True))
            without, whole, part = without + theirs[0], whole + ours[0], part + ours[1]
        times = " | ".join(f"{1000 * seconds:,.0f} ms" for seconds in (without, whole, part))
        print(f"| {front_end}, {label} | {times} | {without / whole:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--front-end", choices=ROWS, action="append", help="the default is all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return measure(*options.front_end, options.rounds)
    print("| | Without Warplow | With | Of that, in Warplow | Ratio |\n| --- | --- | --- | --- | --- |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        variables = {"TRITON_CACHE_DIR": folder, "TRITON_DEFAULT_FP_FUSION": "1", "CACHEDB": f"{folder}/tinygrad.db"}
        for name in options.front_end or ROWS:
            command = [sys.executable, __file__, "--child", "--front-end", name, "--rounds", str(options.rounds)]
            subprocess.run(command, env=os.environ | NO_CACHES | variables, check=True)


if __name__ == "__main__":
    main()
