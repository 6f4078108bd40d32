"""Run the benchmarks, and print a table in Markdown: python -m benchmarks [--seed N] [NAME ...]

Each runs in a process of its own, on one core unless its module sets `CORES`, with no cached results.
"""

import argparse
import os
import platform
import random
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import psutil

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def duration(seconds):
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def row(one):
    missed = one.target is not None and bool(one.ratio < one.target)
    target = "" if one.target is None else f"{one.target:.3g}×" + " **missed**" * missed
    ratio = f"{one.ratio:,.0f}×" if one.ratio >= 100 else f"{one.ratio:.3g}×"
    memory = "" if one.peak_mb is None else f"{one.peak_mb:,.0f} MB"
    cells = (one.work, one.peer, duration(one.ours_s), duration(one.peer_s), ratio, target)
    return "| " + " | ".join((*cells, duration(one.compile_s), memory, one.note)) + " |"


def run_here(name, seed):
    process = psutil.Process()
    if pinnable := hasattr(process, "cpu_affinity"):
        cores = process.cpu_affinity()
        process.cpu_affinity(cores[-1:])  # before the import, which may size thread pools
    module = import_module(f"benchmarks.bench_{name}")
    if pinnable:
        process.cpu_affinity(cores[-getattr(module, "CORES", 1) :])
    for comparison in module.run(seed):
        print(row(comparison), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a fresh one")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        return run_here(arguments.names[0], arguments.seed)
    print(f"Seed {arguments.seed}; Python {platform.python_version()}; {os.cpu_count()} cores; {platform.platform()}\n")
    print("| Work | Peer | nocio | Peer's time | Speed-up | Target | Compiling | Peak memory | Note |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |", flush=True)
    failed = []
    for name in arguments.names or NAMES:
        with tempfile.TemporaryDirectory() as cache:
            variables = os.environ | ONE_THREAD | {"NOCIO_CACHE": cache, "NOCIO_CACHE_GB": "0", "KERAS_BACKEND": "jax"}
            command = [sys.executable, "-m", "benchmarks", name, "--here", "--seed", str(arguments.seed)]
            if subprocess.run(command, env=variables, check=False).returncode:
                failed.append(name)
    return f"Failed: {', '.join(failed)}" if failed else None


sys.exit(main())
