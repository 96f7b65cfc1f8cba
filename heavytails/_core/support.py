"""Type names, lazily loaded libraries and the small helpers that all modules share."""

import sys
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import lazy_loader
import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import networkx as nx
    import tqdm
else:
    nx = lazy_loader.load("networkx")
    tqdm = lazy_loader.load("tqdm")

__all__ = ["nx"]  # so that type checkers let other modules import it from here

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Name: TypeAlias = Hashable
Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | None

T = TypeVar("T")


def progress(steps: Iterable[T], label: str, *, total: int | None = None) -> Iterable[T]:
    """Show a bar once the loop has run for two seconds. ``TQDM_DISABLE=1`` hides it."""
    if sys.platform == "emscripten":
        tqdm.tqdm.monitor_interval = 0  # a browser has no threads
    return tqdm.tqdm(steps, desc=label, total=total, delay=2, leave=False)


def equal_rows(marks: Bools) -> list[list[int]]:
    """Group the numbers of the rows that have the same marks."""
    groups: dict[bytes, list[int]] = {}
    for i, row in enumerate(marks):
        groups.setdefault(row.tobytes(), []).append(i)
    return list(groups.values())
