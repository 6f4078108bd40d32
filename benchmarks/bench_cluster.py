"""Two single-core Dask workers against one, and a run in which a worker is killed. All on loopback."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

import nocio
from benchmarks.timing import Comparison

CORES = 2
LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


def start(*arguments):
    command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def run(seed):
    from distributed import Client

    with tempfile.TemporaryDirectory() as folder:
        study, listing = (
            nocio.simulate(Path(folder) / "study", subjects=20, minutes=40, seed=seed),
            f"{folder}/dask.json",
        )
        processes = [start("scheduler", "--port", "0", "--scheduler-file", listing)]
        try:
            with Client(scheduler_file=listing) as client:

                def evaluate(**options):
                    begun = time.perf_counter()
                    results = nocio.evaluate(study, "lstm", cv="loso", cluster=client.scheduler.address, **options)
                    return time.perf_counter() - begun, results.predictions

                runs = []
                for count, core in enumerate(sorted(os.sched_getaffinity(0)), start=1):
                    processes.append(start("worker", "--scheduler-file", listing, "--nthreads", "1", "--no-nanny"))
                    psutil.Process(processes[-1].pid).cpu_affinity([core])
                    client.wait_for_workers(count)
                    evaluate(epochs=1)  # the new worker imports and compiles
                    runs.append(evaluate())
                threading.Timer(runs[1][0] / 2, processes[-1].kill).start()
                runs.append(evaluate())
        finally:
            for process in processes:
                process.kill()
    (one_s, one), (two_s, two), (killed_s, killed) = runs
    assert one.equals(two)
    assert one.equals(killed)
    work = "`nocio.evaluate`, 20 folds, two Dask workers"
    yield Comparison(work=work, peer="one worker", ours_s=two_s, peer_s=one_s, target=1.7, note="equal results")
    yield Comparison(
        work=f"{work}, one killed halfway", peer="one worker", ours_s=killed_s, peer_s=one_s, note="equal results"
    )
