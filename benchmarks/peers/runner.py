"""Runs the races on one thread, and measures the memory of jobs ten times as large."""

import importlib
import os
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from types import ModuleType

MAX_MEGABYTES = 500


def load(name: str) -> ModuleType:
    return importlib.import_module(f"benchmarks.peers.{name}")


def race(name: str) -> tuple[bool, list[str]]:
    """Whether the module's races meet their targets, and the names of its large jobs."""
    module, all_met = load(name), True
    for result in module.races():
        ratio = result.peer_seconds / result.our_seconds
        met = result.is_accurate and ratio >= (result.target or 0)
        target = f" (target {result.target:g}×)" if result.target else ""
        print(
            f"{'ok  ' if met else 'MISS'} {result.job}: {ratio:.1f}× {result.peer}{target}\n"
            f"       {result.our_seconds:.3g} s against {result.peer_seconds:.3g} s; "
            f"{result.accuracy}",
            flush=True,
        )
        all_met &= met
    return all_met, list(getattr(module, "large_jobs", dict)())


def measure_memory(name: str, job: str) -> bool:
    load(name).large_jobs()[job]()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    met = megabytes < MAX_MEGABYTES
    print(f"{'ok  ' if met else 'MISS'} {job}: {megabytes:.0f} MB", flush=True)
    return met


def main(names: list[str]) -> bool:
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    modules = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
    outcomes = []
    # A new process for each step, so that one's memory is not counted against the next.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in names or [name for name in modules if name not in ("race", "runner")]:
            met, jobs = pool.submit(race, name).result()
            outcomes += [met, *(pool.submit(measure_memory, name, job).result() for job in jobs)]
    return all(outcomes)
