"""The arrays in X-ITE's MAT files, of version 5 or 7.3, each read only when it is needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # scipy.io loads on first use

from nocio.core.errors import NocioError, import_extra


def shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Each variable's shape, the longer side first."""
    with _reading(path):
        if _is_hdf5(path):
            with _hdf5(path) as file:
                found = {name: getattr(file[name], "shape", ()) for name in file}
        else:
            found = {name: shape for name, shape, _ in scipy.io.whosmat(path)}
    return {name: tuple(sorted(shape, reverse=True)) for name, shape in found.items()}


def variable(path: Path, name: str) -> np.ndarray:
    """One array, the longer side first."""
    with _reading(path):
        if _is_hdf5(path):
            with _hdf5(path) as file:
                values = file[name][()]
        else:
            values = scipy.io.loadmat(path, variable_names=[name])[name]
        if values.dtype.kind not in "fiub":
            raise ValueError(f"`{name}` does not hold numbers")
    return values.T if values.shape[0] < values.shape[-1] else values


@dataclass(frozen=True, eq=False)
class Matrix:
    """A file's `data`, read at its first use, so that a model of the face alone pays nothing for it."""

    path: Path
    length: int

    @cached_property
    def values(self) -> np.ndarray:
        return variable(self.path, "data")


@dataclass(frozen=True, eq=False)
class Column:
    matrix: Matrix
    number: int

    def __len__(self) -> int:
        return self.matrix.length

    def __getitem__(self, index: slice, /) -> np.ndarray:
        return self.matrix.values[index, self.number]


def _is_hdf5(path: Path) -> bool:
    return scipy.io.matlab.matfile_version(path)[0] == 2


def _hdf5(path: Path) -> Any:
    return import_extra("h5py", extra="formats").File(path, "r")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except NocioError:
        raise
    except Exception as error:  # SciPy and h5py fail in many ways on a damaged file.
        raise NocioError(f"Can't read {path}: it is damaged, or no MAT file ({error}).") from error
