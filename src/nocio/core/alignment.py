"""Rows placed in memory so that JAX uses them without a copy."""

import numpy as np
from numpy.typing import DTypeLike

_ALIGNMENT = 64


def aligned_zeros(rows: int, width: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    spare = np.zeros(rows * width + _ALIGNMENT, dtype)
    skip = -spare.ctypes.data % _ALIGNMENT // spare.itemsize
    return spare[skip : skip + rows * width].reshape(rows, width)


def aligned(rows: np.ndarray) -> np.ndarray:
    """The rows themselves if they will do. Else a copy, which NumPy's huge pages make faster than JAX's own."""
    if rows.flags.c_contiguous and rows.ctypes.data % _ALIGNMENT == 0:
        return rows
    copy = aligned_zeros(len(rows), rows.shape[1])
    copy[:] = rows
    return copy
