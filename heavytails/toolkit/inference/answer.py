"""What `effect` returns, and how it is put into words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._core.display import Display, joined, rounded
from ..._core.support import Name


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Effect(Display):
    """What `effect` returns. A number that the graph and the data do not settle is NaN.

    Attributes
    ----------
    title : str
        The quantity that is estimated, in words.
    estimate : float
        The change in the outcome's mean or quantile for one unit of the cause. In a series, that
        of a lasting change, at the horizon. If links are open, that if the cause comes first.
    interval : tuple of float
        Its confidence interval. If links are open, it spans those of all that are `possible`.
    standard_error : float
    adjusted_for : tuple
        The columns that were held fixed, then ``given``, a panel's levels, the calendar, the past.
    possible : tuple of Effect
        If links are open, the effect under each choice that matters, starting with that in which
        the cause comes first. Of many, it has the first, the last, and those of the rest that
        plain least squares makes least and greatest.
    assumption : str
        The choice that one of the `possible` effects rests on.
    response : DataFrame or None
        For a series, the ``estimate``, ``low`` and ``high`` at each lag, of a change in the cause
        for one step only. Their sum is the effect of a lasting change.
    n_rows : int
        How many rows stood behind the estimate.
    """

    title: str
    confidence: float
    estimate: float = np.nan
    interval: tuple[float, float] = (np.nan, np.nan)
    standard_error: float = np.nan
    adjusted_for: tuple[Name, ...] = ()
    possible: tuple[Effect, ...] = ()
    assumption: str = ""
    response: pd.DataFrame | None = None
    n_rows: int = 0
    notes: tuple[str, ...] = ()

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest estimate of all that are `possible`."""
        estimates = [one.estimate for one in self.possible or [self]]
        return float(np.min(estimates)), float(np.max(estimates))

    def _numbers(self, estimate: float, low: float, high: float) -> str:
        return (
            f"{rounded(estimate)} "
            f"({100 * self.confidence:g}% interval {rounded(low)} to {rounded(high)})"
        )

    def _summary(self) -> str:
        if not self.n_rows:  # it is 0 or unknown, and the first note says why
            return self.assumption + self.notes[0]
        return (
            f"{self.assumption}{self._numbers(self.estimate, *self.interval)}, "
            f"adjusted for {joined(self.adjusted_for) or 'nothing'}."
        )

    def _lines(self) -> list[str]:
        first, *others = self.possible or [self]
        lines = [self.title, first._summary()]
        if others:
            ends = "anywhere" if np.isnan(self.range[0]) else "from {} to {}"
            lines += [
                f"Depending on the open links, it runs {ends}:".format(*map(rounded, self.range)),
                *(f"  {one._summary()}" for one in others),
            ]
        if self.response is not None:
            lines += [
                "The effect at each lag of a change for one step only:",
                *(f"  lag {h}: {self._numbers(*row)}" for h, *row in self.response.itertuples()),
            ]
        if not self.n_rows:
            return [*lines, *self.notes[1:]]  # the first is in the summary
        basis = f"It uses {self.n_rows:,} rows, and assumes that no confounder is missing."
        return [*lines, basis, *self.notes]
