"""The one check of whether neighbouring rows are alike, and the one allowance for it.

The check looks at the autocorrelations of each column's ranks, for memory in the level, and of
their distance from the middle rank, for clustered sizes such as a market's volatility. The
allowance cuts the rows into blocks that are nearly independent, and adds up within each block.
"""

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
import scipy

from .options import listed
from .ranks import centred
from .support import Bools, Floats, Ints, Name
from .table import Table

MIN_BLOCKS = 8  # fewer say too little about a variance
_LEVEL = 0.001  # about the chance of a false alarm in a table of independent rows
_LAGS = 12  # covers a week of days and a year of months
_SORTED_STEPS = 20  # so many in one direction are no accident
_BEYOND_SORTING = 0.15  # a smaller autocorrelation can be left by removing a running median


@dataclass(frozen=True, eq=False)
class Dependence:
    """What the order of the rows shows. It is true if the rows cannot be taken as independent.

    Attributes
    ----------
    columns : tuple
        Those whose neighbouring values are alike, in level or in size.
    block : int
        Twice the lag at which the dependence fades, or 1. It can exceed the number of rows.
    """

    columns: tuple[Name, ...] = ()
    block: int = 1

    def __bool__(self) -> bool:
        return bool(self.columns)

    @property
    def symptom(self) -> str:
        """The start of a sentence for the user."""
        return f"Neighbouring rows are alike in {listed(sorted(self.columns, key=str), 4)}"


def serial_dependence(table: Table) -> Dependence:
    """Test the rows for serial dependence, in order of their dates if they have any."""
    ranks = table.timeline.lay(table.ranks)
    series = centred(np.vstack([ranks, np.abs(ranks - np.nanmean(ranks, axis=1, keepdims=True))]))
    alike = _autocorrelated(series)
    if not alike.any() or (not table.timeline.dated and _merely_sorted(ranks)):
        return Dependence()
    columns = tuple(compress(table.names, alike.reshape(2, -1).any(axis=0)))
    return Dependence(columns, 2 * max(map(_fading_lag, series[alike])))


def blocks(table: Table, *, length: int = 0) -> Ints:
    """Number the rows so that those with different numbers can be taken as independent.

    The blocks are the units or groups, if there are enough. Otherwise they are single rows or, if
    neighbours are alike or a `length` is asked for, runs of consecutive times.
    """
    groups = table.nuisance.groups if table.context is not None or table.timeline.panel else None
    if groups is not None and groups.max() + 1 >= MIN_BLOCKS:
        return groups
    found = serial_dependence(table)
    if not (found or length):
        return np.arange(table.n)
    times, places = np.unique(table.timeline.times, return_inverse=True)
    span = len(times)
    # Runs of √n times are both long and many, as n grows.
    count = np.clip(span // max(found.block, length, math.isqrt(span)), MIN_BLOCKS, span)
    return (places * count // span)[table.timeline.order.argsort()]


def covariance(influence: Floats, blocks: Ints) -> Floats:
    """Estimate the covariance of the sums of a (k, n) array's rows, whose means are near 0."""
    sums = np.array([np.bincount(blocks, row) for row in np.atleast_2d(influence)])
    return np.atleast_2d(np.cov(sums)) * sums.shape[1]


def design_effect(influence: Floats, blocks: Ints) -> float:
    """Return how many times larger the variance of a sum is than with independent rows."""
    independent = len(blocks) * influence.var(ddof=1)
    return max(1.0, covariance(influence, blocks).item() / independent) if independent else 1.0


def _autocorrelated(x: Floats, *, least: float = 0.0) -> Bools:
    """Test each row of a `centred` array, at each short lag and over the sum up to it.

    The sums show weak but lasting dependence. The rows and lags share the level equally, by
    Bonferroni's rule. An autocorrelation must also exceed `least` in size.
    """
    n = np.vecdot(x, x).clip(1)  # the number of values
    lags = np.arange(1, _LAGS + 1)
    sums, squares = (np.array([np.vecdot(y[:, k:], y[:, :-k]) for k in lags]) for y in (x, x * x))
    # Where most values tie, or sizes cluster, the products vary more than those of plain ranks.
    z = sums / np.sqrt(np.maximum(n, squares - sums**2 / n)) * (np.abs(sums) > least * n)
    largest = np.maximum(np.abs(z), z.cumsum(axis=0) / np.sqrt(lags[:, None])).max(axis=0)
    return 2 * scipy.special.ndtr(-largest) * z.size < _LEVEL


def _merely_sorted(ranks: Floats) -> bool:
    """Whether the rows are sorted by one or two keys, which give the others trends and no more."""
    steps = np.nan_to_num(np.sign(np.diff(ranks)))
    first = _one_way(steps, 1)
    if not first.any():
        return False
    second = _one_way(steps * ~steps[first].any(axis=0), _SORTED_STEPS)  # where the first key ties
    others = pd.DataFrame(ranks[~(first | second)].T)
    window = 2 * math.isqrt(len(others)) + 1
    for order in [*ranks[second].argsort(), others.index]:
        others -= others.iloc[order].rolling(window, center=True, min_periods=1).median()
    return not _autocorrelated(centred(others.to_numpy().T), least=_BEYOND_SORTING).any()


def _one_way(steps: Floats, fewest: int) -> Bools:
    """Mark the rows of −1, 0 and 1 that take enough steps, all in one direction."""
    return np.abs(steps.sum(axis=1)) >= np.abs(steps).sum(axis=1).clip(fewest)


def _fading_lag(x: Floats) -> int:
    """Return the first lag from which a dozen autocorrelations have a negative sum.

    Looking so far ahead bridges the lags at which a seasonal series shows nothing.
    """
    sums = scipy.signal.correlate(x, x)[len(x) :]
    return 1 + int(np.argmax(np.convolve(sums, np.ones(_LAGS), "valid") < 0))
