"""Gives arguments the types and shapes that the engine takes, or says which one has not."""

import os
import sys
import warnings
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import ConestepWarning, InputError

Reals: TypeAlias = NDArray[np.float64]
PathLike: TypeAlias = str | os.PathLike[str]


def reals(name: str, values: ArrayLike, *shape: int) -> Reals:
    """Spreads one number or one row over the shape. A first size of -1 takes the array's own."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None
    is_free = shape[0] < 0
    wanted = (len(array) if array.ndim else 1, *shape[1:]) if is_free else shape
    if array.shape == wanted or (not is_free and array.shape in ((), wanted[1:])):
        return np.broadcast_to(array, wanted)
    if array.size == 0 and wanted[0] == 0:
        return array.reshape(wanted)
    raise InputError(f"{name}: has the shape {array.shape}, but needs {str(shape).replace('-1', 'n')}")


def wholes(name: str, values: ArrayLike) -> NDArray[np.int64]:
    """Refuses what is not of a type for whole numbers, such as a mask."""
    array = np.asarray(values)
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{name}: must be whole numbers, but is of {array.dtype}")
    return array.astype(np.int64)


def count(name: str, value: int | None, least: int = 1) -> int:
    """A whole number that the engine can hold. None gives 0."""
    if value is not None and not (isinstance(value, int | np.integer) and least <= value < 2**32):
        raise InputError(f"{name}: is {value!r}, but must be a whole number, {least} or more")
    return int(value or 0)


def device(backend: str | None, name: str | int | None) -> str | None:
    """None for the CPU, and for a GPU its name or number, or nothing for the best."""
    if backend not in (None, "cpu", "gpu") or (backend == "cpu" and name is not None):
        raise InputError(f"backend: is {backend!r}, but must be 'gpu', or 'cpu' with no device")
    return ("" if backend == "gpu" else None) if name is None else str(name)


def warn(messages: Iterable[str]) -> None:
    """Blames the nearest line outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, ConestepWarning, stacklevel=level)


def warn_of_unconverged(steps: int) -> None:
    """The text has no count, so that Python shows it once for a loop of single steps."""
    if steps:
        warn(["some steps ended unconverged; a higher solver.max_iterations or a shorter step may help"])
