"""Gives the tensors that a trace has computed their places in autograd's graph.

One kernel has computed them all, but each gets a node of its own, whose inputs are just the tensors that it
comes from. So a backward pass reaches, frees and calls hooks on the same tensors as it does without `jit`.
"""

import collections
import contextlib
import functools
import weakref
from typing import Any, NamedTuple

import torch

from fusel._core import Kernel
from fusel._torch import autograd
from fusel._tracing import kernels


class Derivation(NamedTuple):
    """How one output of a graph comes from its values, which are its outputs and then its inputs."""

    output: int
    kernel: Kernel
    reads: tuple[int, ...]  # the positions of the values that the kernel takes
    constants: tuple[int, ...]  # the kernel's inputs that have a gradient, but get none through this output


def _derive(graph: tuple[Any, ...], marks: bytes, positions: dict[int, int], root: int) -> Derivation:
    """Take the part of the graph between an output and the nodes that have a position."""
    nodes, _ = kernels.parse(graph)
    needed, reached = {root}, {root}
    for number in range(root, -1, -1):
        if number in needed and (number == root or number not in positions):
            arguments = nodes[number][1]
            needed.update(arguments)
            reached.update(each for each in arguments if number in reached and marks[each])
    order = sorted(needed)
    sources = [number for number in order if number != root and number in positions]
    part: list[Any] = [graph[0]]
    for number in order:
        formula, arguments = nodes[number]
        part += [None] if number in sources else [formula, *map(order.index, arguments)]
    return Derivation(
        positions[root],
        kernels.build((*part, len(order) - 1)),
        tuple(positions[number] for number in sources),
        tuple(index for index, number in enumerate(sources) if marks[number] and number not in reached),
    )


@functools.lru_cache(maxsize=1024)
def _derive_all(graph: tuple[Any, ...], marks: bytes) -> list[Derivation]:
    """One for each output that has a gradient, after those of the outputs that it reads."""
    nodes, outputs = kernels.parse(graph)
    inputs = [number for number, (formula, _) in enumerate(nodes) if formula is None]
    positions = {number: position for position, number in enumerate(outputs) if marks[number]}
    roots = sorted(positions)
    positions |= {number: position for position, number in enumerate(inputs, len(outputs))}
    return [_derive(graph, marks, positions, root) for root in roots]


class FusedPart(autograd.Fused):
    """Its first argument is the kernel together with its result, which has been computed already."""

    @staticmethod
    def forward(node: Any, computed: tuple[Kernel, torch.Tensor], /, *inputs: Any) -> Any:  # type: ignore[override]
        autograd.save(node, computed[0], inputs)
        return computed[1]


def _storage_of(tensor: torch.Tensor) -> int:
    """Tensors with one storage count their writes together, whether or not they overlap."""
    return int(tensor.untyped_storage()._cdata)


def _saved_by(node: Any) -> list[tuple[int, int]]:
    """The position and storage of each tensor that a node has saved, unless its backward pass would fail."""
    try:
        tensors = node.saved_tensors if node else ()
    except RuntimeError:  # They have been freed, or written to.
        return []
    return [(index, _storage_of(each)) for index, each in enumerate(tensors) if each is not None]


class History:
    """The nodes that one call of a jitted function has made.

    A node saves all its inputs, where PyTorch's ops may save their results or nothing. So if the function
    goes on to write to such an input, the node is given a copy first.
    """

    _SWEEP_PERIOD = 1024

    def __init__(self) -> None:
        self._unsorted: list[weakref.ref[Any]] = []  # Most functions write nothing, so sorting is put off.
        self._by_storage: dict[int, weakref.WeakSet[Any]] = collections.defaultdict(weakref.WeakSet)

    def add(self, node: Any) -> None:
        self._unsorted.append(weakref.ref(node))
        if len(self._unsorted) % self._SWEEP_PERIOD == 0:
            self._unsorted = [each for each in self._unsorted if each()]

    def before_write(self, target: Any) -> None:
        """The target is a tensor, or a tuple such as `out` may be."""
        while self._unsorted:
            node = self._unsorted.pop()()
            for _, storage in _saved_by(node):
                self._by_storage[storage].add(node)
        for tensor in target if type(target) is tuple else (target,):
            if isinstance(tensor, torch.Tensor) and torch._C._has_storage(tensor):
                self._copy_saved(_storage_of(tensor))

    def _copy_saved(self, written: int) -> None:
        for node in self._by_storage.pop(written, ()):
            for index, storage in _saved_by(node):
                if storage == written:
                    with contextlib.suppress(RuntimeError):  # The program has set hooks of its own on it.
                        node._raw_saved_tensors[index].register_hooks(_copy, lambda copy: copy)


def _copy(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().clone()


def attach(
    history: History | None, graph: tuple[Any, ...], marks: bytes, outputs: tuple[Any, ...], *inputs: Any
) -> None:
    """`marks` tells for each node of the graph whether it has a gradient."""
    values = outputs + inputs
    for output, kernel, reads, constants in _derive_all(graph, marks):
        operands = [*map(values.__getitem__, reads)]
        for index in constants:
            operands[index] = operands[index].detach()
        result = FusedPart.apply((kernel, values[output]), *operands)
        if history:
            history.add(result.grad_fn)
