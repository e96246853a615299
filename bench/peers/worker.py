"""Runs one system in a process of its own, so that no system's threads or libraries disturb another's.

Each line of stdin is a JSON list, a method of Worker and its arguments, and gets one line in reply.
"""

import importlib
import json
import sys
import time
from typing import Any

import numpy as np
from systems import SYSTEMS, Call, NotTakenError, with_numpy
from workloads import BF16, WORKLOADS, Array, Workload

BATCH_SECONDS = 0.002
ROUND_SECONDS = 0.04
CHECKED_ELEMENTS = 4096


def as_array(result: Any) -> Array:
    if str(result.dtype) == "torch.bfloat16":
        result = result.float()
    return np.asarray(result)


def is_right(work: Workload, arrays: list[Array], results: Any) -> bool:
    """Compares elements from all over the results with NumPy's in 64 bits."""
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    places = np.unravel_index(np.linspace(0, np.prod(shape) - 1, CHECKED_ELEMENTS, dtype=int), shape)
    samples = [np.broadcast_to(array, shape)[places] for array in arrays]
    dtype = arrays[-1].dtype
    wide = [s if dtype.kind == "i" else s.astype("c16" if dtype.kind == "c" else "f8") for s in samples]
    expected = with_numpy(work, wide).function(*wide)
    tolerance = {BF16: 4e-2, np.dtype("f2"): 1e-2, np.dtype("f8"): 1e-10}.get(
        dtype, 1e-4 * (dtype.kind != "i")
    )
    pairs = zip(results, expected, strict=True) if isinstance(expected, tuple) else [(results, expected)]
    return all(
        tuple(result.shape) == shape
        and np.allclose(as_array(result)[places].astype(wanted.dtype), wanted, tolerance, tolerance)
        for result, wanted in pairs
    )


class Worker:
    def __init__(self, system: str) -> None:
        self.system = system
        self.call = Call(print, [])

    def start(self, package: str) -> str:
        """Imports the system, checks that it has its fast path, and gives its version."""
        module = importlib.import_module(package)
        if self.system == "torch.compile":
            isa = importlib.import_module("torch._inductor.cpu_vec_isa").pick_vec_isa()
            assert isa, "torch.compile found no vector instructions"
        assert self.system != "numexpr" or module.use_vml, "this numexpr has no MKL"
        return str(module.__version__)

    def prepare(self, name: str, size: int) -> dict[str, Any] | None:
        work = WORKLOADS[name]
        arrays = work.create(size)
        started = time.perf_counter()
        try:
            self.call = SYSTEMS[self.system](work, arrays)
        except NotTakenError:
            return None
        results = self.call.function(*self.call.arguments)
        first_call = time.perf_counter() - started
        outputs = results if isinstance(results, tuple) else [results]
        return {
            "first_call": first_call,
            "is_right": is_right(work, arrays, results),
            "bytes": sum(array.nbytes for array in [*arrays, *outputs]),
        }

    def time(self) -> float:
        """The seconds for one call, in the best batch of a round."""
        function, arguments = self.call
        best = float("inf")
        deadline = time.perf_counter() + ROUND_SECONDS
        while time.perf_counter() < deadline:
            count = 1 + int(BATCH_SECONDS / best)
            started = time.perf_counter()
            for _ in range(count):
                function(*arguments)
            best = min(best, (time.perf_counter() - started) / count)
        return best

    def forget(self) -> None:
        self.call = Call(print, [])


if __name__ == "__main__":
    worker = Worker(sys.argv[1])
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), flush=True)
