"""The types that operands are told apart by."""

import sys
from typing import Any

NUMBER_TYPES = frozenset({bool, int, float, complex})


def imported(module: str, name: str) -> Any:
    """A class for `isinstance`. If the program has not imported its module, nothing is an instance."""
    return getattr(sys.modules.get(module), name, ())
