"""The tail dependence coefficient χ: how often two variables are extreme together."""

from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
import scipy

from .._core.dependence import blocks, design_effect
from .._core.display import Display, shortened
from .._core.options import check_level
from .._core.support import Floats, Name
from .._core.table import Data, Given, check_table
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
        title = f"χ with {100 * (1 - self.level):g}% intervals (tail={self.tail!r})"
        rows = shortened(list(map(form, names[i], names[j], *values)), ".estimate")
        return [title, *rows, *adjustment_note(self.adjusted_for)]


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
        As in `tail_coefficients`. With gaps, each column keeps the threshold q, and a pair
        counts the extremes in the rows that it shares. Too few give NaN.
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
    held = 1.0 * np.isfinite(table.columns)
    counts = np.maximum(2, np.rint(check_k(k, table.n) * held.mean(axis=1))).astype(int)
    weights = np.array(list(map(extreme_weights, table.columns, counts, repeat(tail))))
    seen = weights @ held.T  # [i, j]: the extremes of i in the rows that j has
    counted = (seen + seen.T) / 2
    chi = weights @ weights.T / np.where(np.minimum(seen, seen.T) > 1, counted, np.nan)
    np.fill_diagonal(chi, 1)
    effects = np.apply_along_axis(design_effect, 1, weights, blocks(table))
    ends = agresti_coull(chi, chi, 2 * counted / np.add.outer(effects, effects), level)
    estimate, low, high = map(table.frame, [chi, *ends])
    ks, ns = map(table.frame, np.rint([counted, held @ held.T]).astype(int))
    return TailDependence(estimate, low, high, ks, ns, tail, level, table.adjusted_for)
