from collections.abc import Callable
from typing import Any, final

from fusel._views import View

VERSION: str
CONJUGATED: int
NEGATED: int

@final
class Kernel:
    def __new__(
        cls,
        expression: str,
        inputs: tuple[str, ...] | None = None,
        device: str | None = None,
        promotion: str | None = None,
        rounding: str | None = None,
    ) -> Kernel: ...
    @property
    def expression(self) -> str: ...
    @property
    def inputs(self) -> tuple[str, ...]: ...
    @property
    def outputs(self) -> tuple[str | None, ...]: ...
    @property
    def device(self) -> str | None: ...
    @property
    def promotion(self) -> str | None: ...
    @property
    def rounding(self) -> str | None: ...
    def __call__(self, /, *operands: object, out: object = None, **named_operands: object) -> Any: ...
    def dump(self, stage: str, /, *operands: object, out: object = None, **named_operands: object) -> str: ...
    def _run(
        self,
        operands: list[object],
        device: str | None,
        promotion: str | None,
        factory: Callable[[int, tuple[int, ...], tuple[int, ...]], View] | None,
        stage: str | None,
        /,
    ) -> Any: ...

def evaluate(expression: str, /, *, out: object = None, **operands_and_options: object) -> Any: ...
def cache_info() -> tuple[int, int, int, int, int, int]: ...
def set_threads(threads: int, /) -> int: ...
def dtype_from_name(name: str, /) -> int: ...
