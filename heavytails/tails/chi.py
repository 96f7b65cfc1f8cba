"""The tail dependence coefficient χ: how often two variables are extreme together."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from .._core.display import Display, shortened
from .._core.options import check_level
from .._core.support import Floats, Name, progress
from .._core.table import Data, Given, Table, check_table
from .clusters import count_effects
from .gamma import check_k, extreme_weights
from .sides import adjustment_note, check_tails


def agresti_coull(mean: Floats, square: Floats, trials: Floats, level: float) -> Floats:
    """Return both ends of an interval for the mean of values in [0, 1], given their mean square.

    A few values easily miss a rare kind of case, so z²/2 zeros and as many ones are added.
    """
    z = scipy.special.ndtri(1 - level / 2)
    total = trials + z**2
    mean, square = ((moment * trials + z**2 / 2) / total for moment in (mean, square))
    reach = z * np.sqrt((square - mean**2) / total)
    return np.clip([mean - reach, mean + reach], 0, 1)


@dataclass(frozen=True, eq=False, repr=False)
class TailDependence(Display):
    """What `tail_dependence` returns. Its tables are symmetric, and ``.loc`` reads `estimate`.

    Attributes
    ----------
    estimate, low, high : DataFrame
    k, n_rows : DataFrame
        Each pair's number of extreme rows, and of shared rows.
    tail : str
    level : float
    adjusted_for : tuple
    """

    estimate: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    k: pd.DataFrame
    n_rows: pd.DataFrame
    tail: str
    level: float
    adjusted_for: tuple[Name, ...]

    @property
    def loc(self) -> Any:
        """Look up estimates by name."""
        return self.estimate.loc

    def _lines(self) -> list[str]:
        i, j = np.triu_indices(len(names := self.estimate.index), 1)
        values = np.array([self.estimate, self.low, self.high, self.k, self.n_rows])[:, i, j]
        form = "{}, {}: {:.2f} ({:.2f} to {:.2f}), k = {:.0f} of {:.0f}".format
        rows = shortened(list(map(form, names[i], names[j], *values)), ".estimate")
        return [
            f"χ with {100 * (1 - self.level):g}% intervals (tail={self.tail!r})",
            *rows,
            *adjustment_note(self.adjusted_for),
        ]


def tail_dependence(
    data: Data,
    *,
    k: int | None = None,
    tail: str = "upper",
    given: Given = None,
    level: float = 0.05,
) -> TailDependence:
    r"""Estimate χ of every pair: the share of one column's k extreme rows that the other has too.

    This estimates :math:`\chi(q) = P(U_j > q \mid U_i > q)` at q = 1 − k/n, where U is on the
    scale of ranks (Coles, Heffernan and Tawn, 1999). Independence gives k/n, not 0. The interval
    is Agresti and Coull's, with fewer trials if extremes cluster. It is not for the limit q → 1.

    Parameters
    ----------
    data, k, tail, given
        As in `tail_coefficients`. Each pair uses the rows that it shares, and too few give NaN.
    level : float
        The intervals have coverage 1 − `level`.

    Returns
    -------
    TailDependence

    Examples
    --------
    >>> import heavytails as ht
    >>> data = ht.MaxLinearSEM({("rain", "river"): 1}).sample(10_000, rng=0)
    >>> chi = ht.tail_dependence(data, k=200)
    >>> bool(chi.low.loc["rain", "river"] < 0.5 < chi.high.loc["rain", "river"])
    True
    """
    level = check_level("level", level)
    table, tail = check_tails(check_table(data, by_rank=True, gaps=True, given=given), k, tail)
    if table.has_gaps:
        found = np.full((4, table.p, table.p), np.nan)
        for i, j in progress(list(combinations(range(table.p), 2)), "pairs"):
            with suppress(ValueError):  # if they share too few rows
                shared = check_table(table.take([i, j]))
                found[:, i, j] = found[:, j, i] = _with_intervals(shared, k, tail, level)[:, 0, 1]
    else:
        found = _with_intervals(table, k, tail, level)
    found[:3, *np.diag_indices(table.p)] = 1
    held = 1.0 * np.isfinite(table.columns)
    counts = np.array([np.fmax(found[3], 0), held @ held.T], int)
    frames = map(table.frame, [*found[:3], *counts])
    return TailDependence(*frames, tail, level, table.adjusted_for)  # type: ignore[call-arg]


def _with_intervals(table: Table, k: int | None, tail: str, level: float) -> Floats:
    """Stack the estimates, both ends and k, for a table that has no gaps."""
    weights = extreme_weights(table.columns, check_k(k, table.n), tail)
    count = round(weights[0].sum())
    effects = count_effects(table, weights)
    # Rounding hides which of the rows on a threshold are extreme. The estimate shares the weight
    # among them, and the upper end counts them all.
    chi = np.minimum([w @ w.T / count for w in (weights, np.ceil(weights))], 1)
    low, high = agresti_coull(chi, chi, 2 * count / np.add.outer(effects, effects), level)
    return np.array(np.broadcast_arrays(chi[0], low[0], high[1], count))
