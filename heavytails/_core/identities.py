"""Refusals of columns that follow from others by arithmetic: copies, totals and shares.

Such a relation is no causal link, and rounding does not make it one. A copy is the case of two
columns. Each check starts with a screen that is nearly free.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .options import listed
from .support import Floats

if TYPE_CHECKING:
    from .table import Table

MAX_FEW = 11  # the most values of a few-valued column: a rating from 0 to 10
_SCREEN = 256  # rows
_ENOUGH = 30  # fewer values can share their ranks by chance
_PRECISION = 1e-6  # relative to its size, a float32 is not known much better than this
# Rounding errors above a tenth of the spread can hide real noise: the data are merely coarse.
_FINE = 0.1
# An estimated relation leaves a little more than the rounding errors that the true one does.
_SLACK = 1.25
_ERROR = 12**-0.5  # the standard deviation of a rounding error, in steps
_JITTER = 0.02  # two distances that differ by a smaller share are equal, but for a float's error
_EXACT = 1e-3  # a sum that varies by fewer steps holds exactly, however coarse the data are


def check_copies(table: Table, *, by_rank: bool) -> None:
    """Refuse a column that repeats another in any units or, `by_rank`, has the very same ranks.

    Even after rounding, two copies always step the same way from row to row, or never do.
    """
    screened = table.columns if table.has_gaps else table.columns[:, :_SCREEN]
    steps = np.nan_to_num(np.sign(np.diff(screened))).astype(np.float32)
    moves = np.abs(steps) @ np.abs(steps).T
    for i, j in np.argwhere(np.triu(np.abs(steps @ steps.T) >= moves.clip(1), 1)):
        pair = table.take([i, j]).complete()
        enough = pair.n >= _ENOUGH
        same_ranks = by_rank and enough and np.abs(np.corrcoef(pair.ranks)).min() > 1 - 1e-12
        if same_ranks or ((enough or not table.has_gaps) and _related(pair.columns)):
            raise ValueError(
                f"Column {table.names[j]!r} is a copy of {table.names[i]!r}, perhaps rounded or on "
                "another scale. Drop one of them. If they are series that only rise or fall, pass "
                "their changes, data.diff()."
            )


def check_sums(table: Table) -> None:
    """Refuse a column that is a linear function of others, up to the rounding of the data."""
    least = np.linalg.eigvalsh(table.correlation).min(initial=1)  # the least variance of a sum
    if (
        least < _FINE**2
        and least < 1e-9 + np.sum(_steps(table.standardised) ** 2)
        and (involved := _related(table.columns))
    ):
        raise ValueError(
            f"Columns {listed(table.named(involved))} are linearly dependent, up to their "
            "rounding: one follows from the others, as a total or a last percentage does. "
            "Drop one of them."
        )


def _related(columns: Floats) -> list[int]:
    """Find the columns of a weighted sum that varies no more than their rounding explains.

    Count each column in its rounding steps. With weights w of length 1, the error of Σ w_j x_j
    then has variance 1/12, and a range of Σ |w_j| at most. The last singular vector holds the
    weights of the sum that varies least.
    """
    centred = columns - np.median(columns, axis=1, keepdims=True)
    spread = np.array([np.quantile(np.abs(x[x != 0]), 0.68) for x in centred])  # σ, if Gaussian
    steps = np.maximum(_steps(columns) / spread, _PRECISION)
    values = centred.T / spread
    # A huge row is known less well than any step, and would make every correlation look perfect.
    shrink = 1 / np.maximum(1, _PRECISION * np.abs(values).max(axis=1) / steps.max())
    values = (values - np.average(values, axis=0, weights=shrink**2)) * shrink[:, None] / steps
    weights = np.linalg.svd(values, full_matrices=False).Vh[-1]
    sums = values @ weights
    sizes = np.abs(weights) / steps
    holds = sums.std(ddof=len(steps)) < _SLACK * _ERROR and np.ptp(sums) < _SLACK * sizes @ steps
    error = _ERROR if sums.std() > _EXACT else _EXACT
    fine = _FINE * np.sort(sizes)[-2] > error
    return np.flatnonzero(sizes > error).tolist() if holds and fine else []


def _steps(columns: Floats) -> Floats:
    """Estimate the step to which each column was rounded.

    The distances between values are whole steps, and so are their differences, as in Euclid's
    algorithm. The least distance alone would make a short series that grows look very coarse.
    The step is 0 for a few-valued column, and in a table so short that a relation could be chance.
    """
    p, n = columns.shape
    steps = np.zeros(p)
    for i, column in enumerate(columns):
        least = np.sort(np.diff(np.unique(column)))[:MAX_FEW]
        if len(least) == MAX_FEW and n >= 2 * p + 10:
            differences = np.diff(least, prepend=0)
            steps[i] = differences[differences > _JITTER * least[0]].min()
    return steps
