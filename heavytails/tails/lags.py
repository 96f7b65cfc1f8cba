"""Extremes that take time to arrive: how far ahead to look, and what lies there."""

import numpy as np
import pandas as pd
import scipy

from .._core.options import check_count
from .._core.ranks import ranks_of
from .._core.support import Floats, Ints
from .._core.table import Table
from .._core.timeline import LONGEST_LAG, lagged
from .gamma import rank_scores

_MOST_LAGS = 12  # covers a week of days and a year of months
_LEVEL = 0.001  # the chance of finding any lead among unrelated series
POWER = 4  # a score to this power is a smooth threshold, with most weight on the top fifth


def check_lags(lags: int | None, table: Table, tail: str) -> int:
    """Return the user's lags or, for a dated table, the longest delay of a clear lead."""
    if lags is not None:
        return check_count("lags", lags, 0, min(LONGEST_LAG, table.n // 4))
    if not table.timeline.dated:
        return 0
    return int(leads(table, tail, min(_MOST_LAGS, table.n // 20)).max())


def leads(table: Table, tail: str, most: int) -> Ints:
    """Return [i, j]: the delay, up to `most`, by which i clearly leads j, or else 0.

    Series i leads j if its extreme innovations are followed by j's more often than chance and
    the reverse explain. The delay is the lag at which that holds by most standard errors.
    """
    new = innovations(table.timeline.checked().lay(table.ranks))
    scores = rank_scores(ranks_of(new), tail) ** POWER
    scores = np.nan_to_num(scores - 1 / (POWER + 1))  # centred, so that a gap adds nothing
    z = np.empty((most + 1, table.p, table.p))
    z[0] = -scipy.special.ndtri(_LEVEL / z.size)  # the critical value, which a lag has to beat
    for lag in range(1, most + 1):
        now = scores[:, :-lag]
        later = scores[:, lag:]
        sums = now @ later.T
        variances = now**2 @ later.T**2
        z[lag] = (sums - sums.T.clip(0)) / np.sqrt(variances + variances.T + 1e-12)
    return z.argmax(axis=0)


def innovations(series: Floats) -> Floats:
    """Return the residuals of each series from least squares on its own last three values."""
    residuals = series.copy()
    for x in residuals:
        past = np.column_stack([np.ones_like(x), *(lagged(x, lag) for lag in (1, 2, 3))])
        known = ~np.isnan(x + past.sum(axis=1))
        x -= past @ np.linalg.lstsq(past[known], x[known])[0]
    return residuals


def window_maxima(columns: Floats, tail: str, lags: int) -> Floats:
    """Return the largest of each value's score and the next `lags`, or NaN if one is missing."""
    scores = pd.DataFrame(rank_scores(ranks_of(columns), tail).T)
    return scores.rolling(lags + 1).max().shift(-lags).to_numpy().T
