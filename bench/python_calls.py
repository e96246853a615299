"""Times small cached calls from Python, as ratios to one np.add. Run it with PYTHONPATH=build/python."""

import importlib.util
import timeit

import numpy as np

import fusel

ELEMENTS = 8
CALLS = 2_000
ROUNDS = 200

BASELINE = "add(a, b)"
STATEMENTS = [
    BASELINE,
    "kernel(a, b, c)",
    "kernel(a=a, b=b, c=c)",
    "kernel(a, b, 0.25)",
    "kernel(a, b, c, out=y)",
    "evaluate('a*b + c', a=a, b=b, c=c)",
    "jitted(a, b, c)",
]


def main():
    names = {name: np.ones(ELEMENTS) for name in "abcy"}
    names |= {"add": np.add, "evaluate": fusel.evaluate, "kernel": fusel.compile("a*b + c", ("a", "b", "c"))}
    names["jitted"] = fusel.jit(lambda a, b, c: a * b + c)
    statements = list(STATEMENTS)
    if importlib.util.find_spec("torch"):
        import torch

        names |= {"torch": torch, "t": torch.ones(ELEMENTS)}
        statements += ["torch.add(t, t)", "kernel(t, t, t)"]
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    # Rounds are interleaved and the best one counts, so that a busy spell favours no statement.
    rounds = [[timer.timeit(CALLS) / CALLS for timer in timers] for _ in range(ROUNDS)]
    best = dict(zip(statements, np.min(rounds, axis=0), strict=True))
    for statement, seconds in best.items():
        print(f"{statement:40}{seconds * 1e9:8.0f} ns{seconds / best[BASELINE]:8.2f} x np.add")


if __name__ == "__main__":
    main()
