"""The extremes of a series come in clusters: how long these are, and one row for each."""

import math
from dataclasses import dataclass, field, replace
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._core.display import Display
from .._core.options import SIDES, listed, tail_sizes
from .._core.support import Floats, Ints
from .._core.table import Data, Table, check_column, check_table
from .clusters import run_sizes

_FOREVER = np.int64(2**40)  # steps between two units of a panel, so that no event joins them
_BREAK = 20  # mean distances between rows. Chance alone almost never leaves so long a hole.


@dataclass(frozen=True, repr=False)
class ExtremalIndex(Display):
    """What `extremal_index` returns.

    Attributes
    ----------
    estimate : float
        θ, from 0 to 1. A cluster holds 1/θ exceedances on average.
    threshold : float
        The level that they exceed. For a panel, the median of the units' levels.
    n_exceedances : int
    run : int
        The number of quiet steps that end a cluster: the one given, or the one that θ implies.
    """

    estimate: float
    threshold: float
    n_exceedances: int
    run: int
    _marks: Table = field(compare=False)  # 1 at each exceedance

    def __float__(self) -> float:
        return self.estimate

    def _lines(self) -> list[str]:
        note = (
            "The chance of an exceedance follows the time of year, or a trend. Such seasons pass "
            "for clusters, and lower θ. Take one season at a time, or remove the trend."
        )
        return [
            f"Extremal index (threshold={self.threshold:.6g}, run={self.run})",
            f"θ: {self.estimate:.2f}, from {self.n_exceedances} exceedances",
            *wrap(note if self._marks.nuisance.calendar else "", 80),
        ]


def extremal_index(
    x: Data, *, threshold: float | None = None, run: int | str | None = None, tail: str = "upper"
) -> ExtremalIndex:
    r"""Estimate the extremal index θ, the inverse of the mean size of a cluster of extremes.

    From the times :math:`T_1, \dots, T_m` between exceedances, Ferro and Segers (2003) take

    .. math:: \hat\theta = \min\Bigl(1,
              \frac{2 \{\sum_i (T_i - 1)\}^2}{m \sum_i (T_i - 1)(T_i - 2)}\Bigr).

    Scattered gaps shorten the clusters. That is allowed for, if they do not depend on the values.

    Parameters
    ----------
    x : Series, 1-D array or one-column DataFrame
        A stationary series, or a panel of them. Dates in the index show order and gaps.
    threshold : float, optional
        By default the level that 5% of the values exceed, within each unit of a panel.
    run : int or duration, optional
        Use the runs estimator instead: the number of clusters over that of exceedances, where
        this many steps without an exceedance end a cluster.
    tail : {"upper", "lower", "both"}
        "lower" counts values below the threshold, and "both" absolute values above it.

    Returns
    -------
    ExtremalIndex

    Examples
    --------
    >>> import heavytails as ht
    >>> x = np.random.default_rng(0).pareto(2, size=10_000).repeat(2)
    >>> ht.extremal_index(x, run=1).estimate < 0.5 < ht.extremal_index(x[::2]).estimate
    True
    """
    table = check_column(x)
    line = table.timeline.checked()
    places, level, steps = _exceedances(table, threshold, run, tail)
    if len(places) < 5:
        raise ValueError(f"5 values must pass the threshold {level:.6g}, but {len(places)} do.")
    sizes = run_sizes(places, steps)  # in rows, since a gap is no quiet spell
    theta = _intervals_estimate(places) if run is None else 1 / sizes.mean()

    # Say that each value is lost with chance q. Let a cluster of which s values are seen count
    # 1 − (−q/(1 − q))^s. By the binomial theorem every cluster then counts 1 on average, although
    # some are not seen at all.
    q = np.mean(np.diff(line.times) > 1)
    if q >= 0.5:
        raise ValueError("Most values are followed by a gap. Resample to a longer step.")
    theta *= (1 - q) * np.mean(1 - (-q / (1 - q)) ** sizes)

    marks = replace(table, columns=np.isin([line.order.argsort()], places).astype(float))
    return ExtremalIndex(min(1.0, float(theta)), level, len(places), steps, marks)


def decluster(
    data: Data,
    *,
    threshold: ArrayLike | None = None,
    run: int | str | None = None,
    reach: int | str | None = None,
    tail: str = "upper",
) -> pd.DataFrame:
    """Keep one row for each extreme event, with each column's most extreme value in it.

    An event begins when any column passes its threshold, and ends after `run` steps in which none
    does. Its maxima bring together a cause and an effect that peaks later.

    Parameters
    ----------
    data : DataFrame, Series or array
        One row per time. Dates in the index show order and gaps.
    threshold : float, or one for each column, optional
        By default the level that 5% of each column's values exceed, within each unit of a panel.
    run : int or duration, optional
        Such as 3 or "72h". By default the one that `extremal_index` implies.
    reach : int or duration, optional
        Cut windows instead, with no threshold: take the row with the highest rank in any column,
        with this many steps on each side, and repeat among the whole windows that are left. This
        keeps the ordinary periods too, which the tail methods need for their ranks.
    tail : {"upper", "lower", "both"}

    Returns
    -------
    DataFrame
        In time order, and indexed by the label of each event's peak. Its ``attrs`` tell `fit_gpd`
        the length of the record.

    Examples
    --------
    >>> import heavytails as ht
    >>> flow = [1, 7, 9, 2, 6, 1, 0, 3, 8, 2, 4, 1]
    >>> ht.decluster({"flow": flow}, threshold=5, run=2)
       flow
    2   9.0
    8   8.0
    """
    table = check_table(data, min_columns=1, gaps=True)
    line = table.timeline.checked()
    sizes = _sizes(table, tail)
    heights = sizes.groupby(line.units).rank(pct=True).max(axis=1)
    clock = line.times + line.units * _FOREVER
    if reach is None:
        places, _, steps = _exceedances(table, threshold, run, tail)
        ends = run_sizes(clock[places], steps).cumsum()
        events = np.full(table.n, np.nan)
        for cluster in filter(len, np.split(places, ends)):
            events[cluster[0] : cluster[-1] + 1] = cluster[0]
    elif threshold is None and run is None:
        events = _windows(
            heights.to_numpy(), clock, 0 if reach == 0 else line.steps("reach", reach)
        )
    else:
        raise ValueError("Pass either reach=, for windows, or threshold= and run=, for runs.")
    frame = table.to_pandas().iloc[line.order]
    rows = sizes.fillna(-np.inf).groupby(events).idxmax().to_numpy(int)
    maxima = np.take_along_axis(frame.to_numpy(), rows, axis=0)
    result = pd.DataFrame(maxima, frame.index[heights.groupby(events).idxmax()], frame.columns)
    result.attrs[f"record of {len(result)} events"] = table.n, years_of(table)
    return result


def years_of(table: Table) -> float | None:
    """Return the years in which the values were observed, if the index tells.

    A date without a row counts, as in a list of claims or of wet days. An empty row does not, nor
    does a break of over a year.
    """
    line = table.timeline
    if line.per_year is None or not line.times.any():
        return None
    distances = np.diff(line.times) / line.per_year
    usual = distances[distances <= max(1, _BREAK * distances.mean())].mean()
    return float(table.n * min(usual, distances.sum() / np.ptp(table.positions)))


def _sizes(table: Table, tail: str) -> pd.DataFrame:
    """Put the rows in order of unit and time, with the chosen tail on top."""
    return pd.DataFrame(tail_sizes(table.columns[:, table.timeline.order], tail).T)


def _exceedances(
    table: Table, threshold: Any, run: int | str | None, tail: str
) -> tuple[Ints, float, int]:
    """Return the places in time order where a column passes its threshold, the level and the run.

    The level is the median threshold. The default run leaves ⌈θN⌉ clusters of N exceedances.
    """
    sizes = _sizes(table, tail)
    sign = SIDES[tail][0]
    if threshold is None:
        threshold = sign * sizes.groupby(table.timeline.units).transform("quantile", 0.95)
    elif np.isnan(
        threshold := pd.to_numeric(pd.Series(threshold, table.names), "coerce").to_numpy()
    ).any():
        raise ValueError(f"threshold must be one number, or one for each of {listed(table.names)}.")
    places = np.flatnonzero((sizes > sign * threshold).any(axis=1))
    if run is None:
        times = abs(np.diff(table.timeline.times[places]))  # time starts again with each unit
        run = np.sort(np.append(times, 0))[-math.ceil(_intervals_estimate(places) * len(places))]
    return places, float(np.median(threshold)), 0 if run == 0 else table.timeline.steps("run", run)


def _intervals_estimate(places: Ints) -> float:
    """Return Ferro and Segers' estimate of θ, from the times between exceedances."""
    quiet = np.diff(places) - 1.0
    if all(quiet < 2):
        return 1.0
    return min(1.0, 2 * quiet.mean() ** 2 / np.mean(quiet * (quiet - 1)))


def _windows(heights: Floats, clock: Ints, reach: int) -> Floats:
    """Cut disjoint windows with no gap, from the highest centre down. Give each row its window."""
    events = np.full(len(clock), np.nan)
    for start in np.argsort(-heights[reach : len(clock) - reach], kind="stable"):
        end = start + 2 * reach
        free = math.isnan(events[start]) and math.isnan(events[end])
        if free and clock[end] - clock[start] == end - start:
            events[start : end + 1] = start
    return events
