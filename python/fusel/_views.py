"""How another library's array is described to the extension."""

from typing import Any

# A plain tuple, because a named one takes several times as long to make.
View = tuple[
    Any,  # the array
    object,  # what keeps its memory alive
    int,  # fusel's dtype
    int,  # fusel's flags
    int,  # an id<MTLBuffer>, or 0 for the host's memory
    int,  # the offset in that buffer, or the address
    tuple[int, ...],  # the shape
    tuple[int, ...],  # the strides, in elements
]
