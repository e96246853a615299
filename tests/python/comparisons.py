"""The tests that test_against_numpy.py and test_against_torch.py each run, on their own peer."""

from itertools import product

import numpy as np
import pytest
from calls import CALLS, ROOT, SEED, array, mixtures, sweep
from differences import DIFFERENCES, DIVISIONS, SIGNED_INTO_UNSIGNED, unexplained
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy
from peers import Outcome, attempt, kernel_for

EXAMPLES_PER_CALL = 8
SWEPT_SCALARS = (2, 3, -1, 0.5, 0.1)
SETTINGS = settings(
    database=None,
    deadline=None,
    max_examples=EXAMPLES_PER_CALL,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def defined(peer, call, operands):
    """Without the elements for which either side refuses the whole call, or PyTorch traps."""
    if call.op == "where":
        return [operands[0] != 0, *operands[1:]]
    if call.arity != 2 or operands[0].dtype.kind not in "biu":
        return operands
    a, b = operands
    keep = np.ones(a.shape, bool)
    if call.op in DIVISIONS.split():
        keep = b != 0
    if call.op == "pow" and peer.name == "numpy":
        keep = b >= 0
    if call.op in f"{DIVISIONS} gcd lcm".split() and peer.name == "torch" and a.dtype.kind == "i":
        lowest = np.iinfo(a.dtype).min
        keep &= (np.minimum(a, b) != lowest) if call.op in ("gcd", "lcm") else (a != lowest) | (b != -1)
    return [a[keep], b[keep]]


def check(outcomes):
    failures = [o.describe(where) for o in outcomes if (where := unexplained(o)).any()]
    assert not failures, f"{len(failures)} calls differ:\n" + "\n".join(failures[:8])


def shared_dtypes(peer, call):
    """Those for which both sides give a result of one dtype."""
    outcomes = {
        n: Outcome.of(peer, call, defined(peer, call, [array(n, [1])] * call.arity)) for n in peer.dtypes
    }
    return [name for name, o in outcomes.items() if o.results[0] == o.results[1] != "error"]


def rows_under(heading):
    section = (ROOT / "docs/differences.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return [line[2:].split(" | ")[0] for line in section.splitlines() if line.startswith("| ")][2:]


@st.composite
def layouts(draw, shape, reverses):
    """A maker of views of this shape: their dimensions in any order, with gaps, perhaps reversed."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 2, -1, -2] if reverses else [1, 2])) for _ in shape]

    def view_of(memory):
        sizes = [shape[axis] * abs(steps[axis]) for axis in order]
        block = memory[: np.prod(sizes, dtype=int)].reshape(sizes).transpose(np.argsort(order))
        return block[(*(slice(None, None, step) for step in steps), ...)]

    return view_of


def order_of(strides, shape):
    """Dimensions from the innermost out. One of length 1 has no place."""
    return sorted((axis for axis, size in enumerate(shape) if size > 1), key=lambda axis: strides[axis])


class Comparisons:
    """A subclass names its `peer`, and says how that sees an array's memory and writes to it."""

    peer = None
    reverses = True  # whether the peer has negative strides

    def pytest_generate_tests(self, metafunc):
        if "call" in metafunc.fixturenames:
            calls = [call for call in CALLS.values() if self.peer.has(call)]
            metafunc.parametrize("call", calls, ids=lambda call: call.text)
        if "difference" in metafunc.fixturenames:
            differences = [d for d in DIFFERENCES if self.peer.name in d.peers and d.example]
            metafunc.parametrize("difference", differences, ids=lambda difference: difference.row)

    @pytest.fixture(autouse=True)
    def _ignore_floating_point_errors(self):
        with np.errstate(all="ignore"):
            yield

    def test_special_and_random_values_agree(self, call):
        """On the interpreter, but for one dtype, which changes from op to op, on a compiled kernel."""
        names = shared_dtypes(self.peer, call)
        assert names
        compiled = names[list(CALLS).index(call.text) % len(names)]
        for name in names:
            operands = defined(self.peer, call, sweep(name, call.arity))
            check([Outcome.of(self.peer, call, operands, "cpu" if name == compiled else "interp")])

    def test_every_mix_of_dtypes_and_scalars_agrees(self, call):
        check(Outcome.of(self.peer, call, operands) for operands in mixtures(call, self.peer.dtypes))
        if call.arity == 2:
            arrays = [sweep(name, 1)[0] for name in ("u8", "f16", "f32", "f64")]
            check(Outcome.of(self.peer, call, [a, scalar]) for a in arrays for scalar in SWEPT_SCALARS)

    def test_broadcast_and_strided_operands_agree(self, call):
        names = shared_dtypes(self.peer, call)

        @seed(SEED + list(CALLS).index(call.text))
        @SETTINGS
        @given(st.data())
        def compare(data):
            name = data.draw(st.sampled_from(names))
            shapes = data.draw(
                st_numpy.mutually_broadcastable_shapes(
                    num_shapes=call.arity, max_dims=3, min_side=0, max_side=4
                )
            )
            memories = defined(self.peer, call, sweep(name, call.arity))
            start = data.draw(st.integers(0, len(memories[0]) - 1))
            operands = [
                data.draw(layouts(shape, reverses=True))(np.resize(np.roll(memory, start), 512))
                for shape, memory in zip(shapes.input_shapes, memories, strict=True)
            ]
            check([Outcome.of(self.peer, call, operands)])

        compare()

    @seed(SEED)
    @settings(SETTINGS, max_examples=300)
    @given(st.data())
    def test_results_are_laid_out_alike(self, data):
        """For operands that have one order of dimensions, or are broadcast along all but one."""
        call = CALLS[
            data.draw(st.sampled_from(["exp(a)", "f64(a)", "add(a, b)", "lt(a, b)", "clamp(a, b, c)"]))
        ]
        shape = data.draw(st_numpy.array_shapes(max_dims=4, max_side=3))
        view_of = data.draw(layouts(shape, self.reverses))
        choices = [
            view_of(np.ones(6**4, np.float32)),
            np.ones(shape[-1], np.float32),
            np.ones((), np.float32),
        ]
        others = [choices[data.draw(st.integers(0, 2))] for _ in range(call.arity - 1)]
        operands = [self.share(operand) for operand in data.draw(st.permutations([choices[0], *others]))]
        ours = np.asarray(kernel_for(call, self.peer.name, "interp")(*operands))
        theirs = np.asarray(self.peer.apply(call, operands))
        assert ours.shape == theirs.shape
        assert order_of(ours.strides, shape) == order_of(theirs.strides, shape)
        assert ours.transpose(np.argsort(ours.strides)[::-1]).flags.c_contiguous

    @seed(SEED)
    @settings(SETTINGS, max_examples=150)
    @given(st.data())
    def test_out_gets_the_same_bytes_though_it_overlaps_the_inputs(self, data):
        shape = data.draw(st_numpy.array_shapes(max_dims=2, max_side=9))
        views = [(data.draw(layouts(shape, self.reverses)), data.draw(st.integers(0, 9))) for _ in range(3)]
        memories = [np.arange(400, dtype=np.float32) ** 2 for _ in range(2)]
        ours, theirs = ([self.share(view_of(m[start:])) for view_of, start in views] for m in memories)
        kernel_for(CALLS["sub(a, b)"], self.peer.name, "cpu")(*ours[:2], out=ours[2])
        self.subtract(*theirs)
        assert memories[0].tobytes() == memories[1].tobytes()

    def test_out_takes_the_same_dtypes(self):
        call = CALLS["mul(a, b)"]
        functions = kernel_for(call, self.peer.name, "interp"), self.peer.functions["mul"]

        def written(function, name, target):
            a, out = self.peer.from_array(array(name, [3])), self.peer.from_array(array(target, [0]))
            result = attempt(lambda: function(a, a, out=out), self.peer.refusals)
            return None if isinstance(result, Exception) else self.peer.to_array(result).tobytes()

        for name, target in product(shared_dtypes(self.peer, call), self.peer.dtypes):
            ours, theirs = (written(function, name, target) for function in functions)
            may_differ = self.peer.name in SIGNED_INTO_UNSIGNED.peers and name[0] + target[0] == "iu"
            assert (ours != theirs) == may_differ, (name, target)

    def test_a_deliberate_difference_is_real(self, difference):
        outcome = Outcome.of(self.peer, *difference.example_call())
        where = outcome.disagreement()
        assert where.any()
        if difference.dtypes or difference.values:
            assert np.all(difference.explains(outcome) | ~where)

    def test_the_page_lists_just_the_deliberate_differences(self):
        headings = {
            "From both PyTorch and NumPy": ("numpy", "torch"),
            f"From {self.peer.title}": (self.peer.name,),
        }
        for heading, peers in headings.items():
            assert rows_under(heading) == [d.row for d in DIFFERENCES if d.peers == peers]
