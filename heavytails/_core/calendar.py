"""The trend and the calendar of a dated series. Columns that share either look linked."""

import numpy as np
import pandas as pd
import scipy

from .ranks import centred
from .support import Floats, Ints, Name

TREND, SEASON = "trend", "time of year"  # these act smoothly, and the others by a level for each
_LEVEL = 1e-4  # the chance that a term is found in a table of independent rows
_BINS = 12  # in which a smooth term is tested
_TURNS = 1.9  # a cycle must come round about twice, or it is just a trend


def calendar_of(clock: pd.Index) -> dict[Name, pd.Index]:
    """Return the value of each term at each time. Only dates have more than a trend."""
    dates = clock.to_timestamp() if isinstance(clock, pd.PeriodIndex) else clock
    if dates.dtype.kind != "M":
        return {TREND: dates}
    dates = pd.DatetimeIndex(dates).tz_localize(None)  # timetables follow the local clock
    return {
        TREND: dates,
        SEASON: dates.dayofyear,
        "month": dates.month,
        "day of the week": dates.dayofweek,
        "time of day": 4 * dates.hour + dates.minute // 15,
        "hour of the week": 24 * dates.dayofweek + dates.hour,
        "day of the month": dates.day.where(~dates.is_month_end, 31),
    }


def shown(terms: dict[Name, pd.Index], ranks: Floats) -> set[Name]:
    """Keep the terms that some column follows, by an analysis of variance of its ranks.

    The rows are in order of time. Slow swings can pass for a trend or hide a short cycle, so what
    each row remembers of the last is taken out first (Cochrane and Orcutt's correction).
    """
    scores = centred(ranks)
    kept = set()
    for name, values in 2 * list(terms.items()):  # a second time, since one term can hide another
        bins, labels = pd.factorize(pd.cut(values, _BINS) if name in (TREND, SEASON) else values)
        k, n = len(labels), len(bins)
        visits = np.count_nonzero(np.diff(bins, prepend=-1))
        if not 1 < k <= n / 2 or (name != TREND and visits < _TURNS * k):
            continue
        rest = scores - _means(scores, bins)
        memory = _share(rest[:, 1:] * rest[:, :-1], rest)
        changes = scores - memory[:, None] * np.roll(scores, 1, axis=1)
        explained = _share(_means(changes, bins) ** 2, changes).max()
        # With no effect, the share of the variance that k groups explain has a beta law.
        if scipy.special.betaincc((k - 1) / 2, (n - k) / 2, explained) < _LEVEL / len(scores):
            kept.add(name)
            scores = rest
    return kept


def _means(scores: Floats, bins: Ints) -> Floats:
    return np.array([np.bincount(bins, row) / np.bincount(bins) for row in scores])[:, bins]


def _share(parts: Floats, whole: Floats) -> Floats:
    return parts.sum(axis=1) / (np.vecdot(whole, whole) + 1e-9)
