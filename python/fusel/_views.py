"""How another library's array is described to the extension."""

from typing import Any

# The array; what keeps its memory alive; fusel's dtype and flags; the address; the shape; strides in elements.
# It is a plain tuple because a named one takes several times as long to make.
View = tuple[Any, object, int, int, int, tuple[int, ...], tuple[int, ...]]
