#!/usr/bin/env python3
"""Checks and times the bundle's kernels on this machine's NVIDIA GPU. Needs only the driver and NumPy.

A failure never stops the run. The summary is printed, and every result is saved as JSON.
"""

from __future__ import annotations

import argparse
import json
import os
import queue
import re
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import probes
import workloads

Json = dict[str, Any]
Item = TypeVar("Item")

BUNDLE = Path(__file__).resolve().parent
JOB_SECONDS = 40
TIMED_ROUNDS = 2
TIMED_LAUNCHES = 25
SHOWN_FAILURES = 8
# The simulator's probes use instructions of this generation.
PROBE_CAPABILITY = 90


class Worker:
    """A process that runs launches. It is replaced after an error, since a fault spoils a CUDA context for good."""

    def __init__(self, device: str, deadline: float) -> None:
        self.device = device
        self.deadline = deadline
        self.process: subprocess.Popen[bytes] | None = None
        self.description = ""

    def receive(self) -> Json:
        assert self.process and self.process.stdout
        seconds = min(JOB_SECONDS, self.deadline - time.monotonic())
        if not select.select([self.process.stdout], [], [], max(seconds, 0))[0]:
            raise OSError("no answer in time")
        # Whatever is not JSON comes from a kernel or from the worker's last words.
        said = b""
        for line in self.process.stdout:
            if line.startswith(b'{"'):
                reply: Json = json.loads(line)
                return reply
            said += line
        raise OSError(f"the worker ended: {said.decode(errors='replace').strip()}")

    def start(self) -> None:
        command = [str(BUNDLE / "worker"), self.device]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self.description = self.receive()["device"]

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def run(self, module: Path, launch: Path, out: Path | None, timed_launches: int) -> Json:
        if time.monotonic() > self.deadline:
            return {"error": "not run: out of time"}
        job = {"module": module, "launch": launch, "out": out, "timed_launches": timed_launches}
        try:
            if not self.process:
                self.start()
            assert self.process and self.process.stdin
            self.process.stdin.write(json.dumps(job, default=str).encode() + b"\n")
            self.process.stdin.flush()
            reply = self.receive()
        except OSError as error:
            reply = {"error": str(error)}
        if "error" in reply:
            self.stop()
        return reply


class Pool:
    def __init__(self, device: str, size: int, deadline: float) -> None:
        self.workers = [Worker(device, deadline) for _ in range(size)]
        self.idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in reversed(self.workers):
            self.idle.put(worker)

    def run(self, module: Path, folder: Path, out: Path | None = None, timed_launches: int = 0) -> Json:
        """Runs the launch in `folder`. The reply has `error`, or `mismatches` and `seconds`."""
        worker = self.idle.get()
        try:
            return worker.run(module, folder / "launch.json", out, timed_launches)
        finally:
            self.idle.put(worker)

    def stop(self) -> None:
        for worker in self.workers:
            worker.stop()


def result(group: str, name: str, problem: str | None, known: bool = False) -> Json:
    return {"group": group, "name": name, "problem": problem, "known": known}


class Session:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        deadline = time.monotonic() + options.seconds
        self.options = options
        self.scratch = scratch
        self.manifest: Json = json.loads((BUNDLE / "manifest.json").read_text())
        self.device = Pool(options.device, options.jobs, deadline)
        self.simulator = Pool("sim", options.jobs, deadline)
        self.description = ""

    def parallel(self, function: Callable[[Item], Json], items: Iterable[Item]) -> list[Json]:
        with ThreadPoolExecutor(self.options.jobs) as threads:
            return list(threads.map(function, items))

    def check_modules(self, part: str, launches: Path = BUNDLE) -> list[Json]:
        def check(job: tuple[str, Json]) -> Json:
            folder, module = job
            reply = (
                module if "error" in module else self.device.run(BUNDLE / folder / module["file"], launches / folder)
            )
            problem = reply.get("error") or "\n".join(reply["mismatches"]) or None
            return result(f"{part}, {module['name']}", folder, problem, module.get("known_failure", False))

        return self.parallel(check, [(e["folder"], module) for e in self.manifest[part] for module in e["modules"]])

    def command(self) -> list[Json]:
        """Tries `warplow run` itself, which picks its device."""
        entry = self.manifest["cases"][0]
        folder = BUNDLE / entry["folder"]
        flags = ["--time", "5"] if self.options.device == "cuda" else []
        module = folder / entry["modules"][0]["file"]
        command = [str(BUNDLE / "warplow"), "run", str(module), "--launch", str(folder / "launch.json")]
        done = subprocess.run([*command, *flags], capture_output=True, text=True, timeout=JOB_SECONDS, check=False)
        print(f"  {'; '.join((done.stderr + done.stdout).splitlines())}")
        return [result("warplow run", entry["folder"], done.stderr if done.returncode else None)]

    def cases(self) -> list[Json]:
        return self.check_modules("cases")

    def fuzz(self) -> list[Json]:
        return self.check_modules("fuzz")

    def write_workload(self, entry: Json, folder: Path, large: bool) -> workloads.Workload:
        return workloads.write(Path(entry["folder"]).name, entry["threads"], entry["shared_bytes"], folder, large)

    def triton(self) -> list[Json]:
        for entry in self.manifest["triton"]:
            self.write_workload(entry, self.scratch / entry["folder"], large=False)
        return self.check_modules("triton", self.scratch)

    def time_kernel(self, entry: Json, folder: Path) -> Json:
        workload = self.write_workload(entry, folder, large=self.options.device == "cuda")
        name, modules = Path(entry["folder"]).name, [entry["modules"][0], entry["modules"][-1]]
        seconds: list[list[float]] = [[], []]
        # The two take turns, so that a drifting clock favours neither.
        for round_, (side, module) in ((r, pair) for r in range(TIMED_ROUNDS) for pair in enumerate(modules)):
            out = None if round_ else folder / f"side{side}"
            ptx = BUNDLE / entry["folder"] / module.get("file", "")
            reply = module if "error" in module else self.device.run(ptx, folder, out, TIMED_LAUNCHES)
            if "error" in reply:
                return result("timing", name, f"{module['name']}: {reply['error']}")
            seconds[side] += reply["seconds"]

        problem, likeness = None, "identical"
        for index, arg in enumerate(workload.args):
            if isinstance(arg, workloads.Output):
                theirs, ours = (np.load(folder / f"side{side}/arg{index}.npy") for side in range(2))
                if (ours == workloads.UNWRITTEN).any():
                    problem, likeness = f"argument {index} is not fully written", "MISSING"
                elif not np.array_equal(theirs, ours):
                    tolerance = {key: 2 * arg.tolerance.get(key, 0) for key in ("rtol", "atol")}
                    close = np.allclose(ours.astype(float), theirs, tolerance["rtol"], tolerance["atol"])
                    likeness = "close" if close and arg.tolerance and not problem else "DIFFERENT"
                    problem = None if likeness == "close" else f"argument {index} differs from llc's"
        llc, warplow = (1e6 * statistics.median(times or [float("nan")]) for times in seconds)
        print(
            f"  {name:24} llc {llc:8.1f} us, warplow {warplow:8.1f} us, ratio {warplow / llc:.3f}, results {likeness}"
        )
        return {**result("timing", name, problem), "llc_microseconds": llc, "warplow_microseconds": warplow}

    def timing(self) -> list[Json]:
        results = []
        for entry in self.manifest["triton"]:
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                results.append(self.time_kernel(entry, Path(folder)))
        return results

    def probes(self) -> list[Json]:
        """Compares the GPU with the simulator, an instruction at a time."""
        capability = re.search(r"sm_(\d+)", self.description)
        if capability and int(capability[1]) < PROBE_CAPABILITY:
            print(f"  not run: the probes need sm_{PROBE_CAPABILITY}")
            return []

        def check(job: tuple[int, str]) -> Json:
            probe = probes.write(job[1], self.scratch / f"probe{job[0]}", f"sm_{PROBE_CAPABILITY}")
            outputs = []
            for name, pool in (("simulator", self.simulator), ("device", self.device)):
                reply = pool.run(probe.folder / "probe.ptx", probe.folder, probe.folder / name)
                if "error" in reply:
                    return result("probes", probe.text, f"{name}: {reply['error']}")
                outputs.append(np.load(probe.folder / name / "arg1.npy"))
            return result("probes", probe.text, probe.difference(*outputs))

        return self.parallel(check, enumerate(probes.all_probes()))


def summarise(results: list[Json]) -> int:
    """Prints a phase's counts and first failures, and returns how many failed."""
    counts = Counter((r["group"], "known" if r["problem"] and r["known"] else not r["problem"]) for r in results)
    for group in dict.fromkeys(r["group"] for r in results):
        known = f", {counts[group, 'known']} fail as they do on the simulator" if counts[group, "known"] else ""
        print(f"  {group}: {counts[group, True]} right, {counts[group, False]} FAILED{known}")
    failures = [r for r in results if r["problem"] and not r["known"]]
    for failure in failures[:SHOWN_FAILURES]:
        print(f"    {failure['name'][-80:]} ({failure['group']}): {' '.join(failure['problem'].split())[:180]}")
    return len(failures)


PHASES: dict[str, Callable[[Session], list[Json]]] = {
    "command": Session.command,
    "timing": Session.timing,
    "triton": Session.triton,
    "cases": Session.cases,
    "probes": Session.probes,
    "fuzz": Session.fuzz,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PHASES, default=list(PHASES), help="the phases to run")
    parser.add_argument("--results", type=Path, default=Path("results.json"), help="where to save every result")
    parser.add_argument("--seconds", type=float, default=170, help="start nothing after this time")
    parser.add_argument("--jobs", type=int, default=min(12, os.cpu_count() or 1), help="processes on the GPU")
    parser.add_argument(
        "--device", choices=["cuda", "sim"], default="cuda", help="`sim` tries the bundle without a GPU"
    )
    options = parser.parse_args()
    # Every module is compiled afresh by the driver, and nothing is left in the home folder.
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    for program in ("warplow", "worker"):
        if not os.access(BUNDLE / program, os.X_OK):
            (BUNDLE / program).chmod(0o755)

    results: list[Json] = []
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(options, Path(scratch))
        try:
            session.device.workers[0].start()
        except OSError as error:
            print(f"cannot open the GPU: {error}")
            return 1
        session.description = session.device.workers[0].description
        print(f"on {session.description}")
        for name in options.only:
            print(f"{name}:", flush=True)
            start = time.monotonic()
            try:
                found = PHASES[name](session)
            except Exception as error:  # noqa: BLE001  (time on a GPU is scarce, so the other phases still run)
                found = [result(name, "the phase", repr(error))]
            failures += summarise(found)
            print(f"  in {time.monotonic() - start:.1f} s", flush=True)
            results += found
            options.results.write_text(json.dumps({"device": session.description, "results": results}, indent=1))
        session.device.stop()
        session.simulator.stop()
    print(f"{failures} failures; every result is in {options.results}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
