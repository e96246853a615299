"""Times fusel and its peers in turns, cell by cell, and saves the figures as JSON."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from report import write_report
from workloads import SIZES, WORKLOADS

PACKAGES = {
    "fusel": "fusel",
    "fusel out=": "fusel",
    "NumPy": "numpy",
    "numexpr": "numexpr",
    "Numba": "numba",
    "Numba parallel": "numba",
    "PyTorch": "torch",
    "torch.compile": "torch",
    "JAX": "jax",
}
ROUNDS = 8
PAUSE_SECONDS = 0.02  # for the last system's threads to stop spinning
HOPELESS = (4, 2)  # after one round, and later: a peer this much slower than the best is not timed again


class Process:
    def __init__(self, system: str, python: str, scratch: str) -> None:
        # The first call must find nothing on disk, and OpenMP's threads must not spin through the pause.
        settings = {"TORCHINDUCTOR_CACHE_DIR": scratch, "KMP_BLOCKTIME": "5", "FUSEL_CACHE_DIR": ""}
        self.system = system
        self.child = subprocess.Popen(
            [python, Path(__file__).with_name("worker.py"), system],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | settings,
        )
        self.version = self.ask("start", PACKAGES[system])

    def ask(self, *request: Any) -> Any:
        assert self.child.stdout
        print(json.dumps(request), file=self.child.stdin, flush=True)
        return json.loads(self.child.stdout.readline() or sys.exit(f"{self.system} failed on {request}"))


def race(processes: list[Process], name: str, size: int) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for process in processes:
        if process.system != "fusel out=" or (size == SIZES[-1] and WORKLOADS[name].is_memory_bound):
            time.sleep(PAUSE_SECONDS)
            if prepared := process.ask("prepare", name, size):
                figures[process.system] = prepared | {"seconds": float("inf")}
    for system, figure in figures.items():
        if not figure["is_right"] and PACKAGES[system] == "fusel":
            sys.exit(f"{system} is wrong on {name}")
    running = [process for process in processes if figures.get(process.system, {}).get("is_right")]
    for number in range(ROUNDS):
        for process in running:
            time.sleep(PAUSE_SECONDS)
            figure = figures[process.system]
            figure["seconds"] = min(figure["seconds"], process.ask("time"))
        peers = {p: figures[p.system]["seconds"] for p in running if PACKAGES[p.system] != "fusel"}
        limit = HOPELESS[min(number, 1)] * min(peers.values())
        running = [process for process in running if peers.get(process, 0) < limit]
    for process in processes:
        process.ask("forget")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the figures, the tables and the chart go")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--numexpr-python", required=True)
    parser.add_argument("--bandwidth", required=True, help="the program that measures it")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        processes = [
            Process(system, options.numexpr_python if system == "numexpr" else sys.executable, scratch)
            for system in PACKAGES
        ]
        cells = [(name, size) for name in options.workloads for size in SIZES]
        run: dict[str, Any] = {"versions": {PACKAGES[p.system]: p.version for p in processes}, "cells": []}
        for number, (name, size) in enumerate(cells, 1):
            print(f"[{number}/{len(cells)}] {name} {size}", file=sys.stderr)
            cell = {"name": name, "size": size, "systems": race(processes, name, size)}
            if "fusel out=" in cell["systems"]:
                cell["bandwidth"] = float(subprocess.check_output(options.bandwidth))
            run["cells"].append(cell)
    (options.folder / "figures.json").write_text(json.dumps(run, indent=1))
    print(write_report(run, options.folder))


if __name__ == "__main__":
    main()
