"""An arrangement of a table that does not depend on how the user laid it out."""

import numpy as np

from .support import Ints
from .table import Table


def canonical(table: Table) -> tuple[Ints, Ints]:
    """Return orders of the variables and of the observations that depend on their ranks alone.

    Working in these orders makes every later step blind to how the table was laid out. The
    observations come out scrambled, so that the first few are a fair sample.
    """
    doubled = 2 * table.ranks - np.sum(table.ranks > 0, axis=1, keepdims=True) - 1
    doubled = np.nan_to_num(doubled, nan=table.n).astype(np.int64)
    codes = _scramble(np.array([doubled, np.abs(doubled)]).view(np.uint64))
    variables = np.lexsort(_scramble(codes + _scramble(codes.sum(axis=1))[:, None]).sum(axis=2))
    places = _scramble(np.arange(1, table.p + 1, dtype=np.uint64)) | 1
    return variables, np.lexsort(places @ codes[:, variables])


def _scramble(codes: np.ndarray) -> np.ndarray:
    """Hash whole numbers. Their arithmetic is exact, so the order of a sum cannot matter."""
    for _ in range(2):
        codes = codes * 0x9E3779B97F4A7C15
        codes ^= codes >> 29
    return codes
