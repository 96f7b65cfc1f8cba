"""Views of a tail. Three take a column, or a table and draw each column. Two take a fit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy
from matplotlib.axes import Axes

from .._core.numbers import as_frame
from .._core.options import tail_sizes
from .._core.support import Floats, Ints
from .._core.table import Data, check_column
from ..tails.gev import GEVFit
from ..tails.gpd import GPDFit
from ..tails.hill import check_positive
from ..tails.ties import largest
from .style import GUIDE, axes, band, finish, label

_MOST_POINTS = 2_000
_FEWEST = 5  # values behind a plotted mean
_QUANTITY = {"upper": "value", "lower": "negated value", "both": "absolute value"}


def survival(x: Data, *, tail: str = "upper", ax: Axes | None = None) -> Axes:
    """Plot the share of values at or above each positive value, on logarithmic axes.

    A power tail with index α ends in a straight line of slope −α.

    Parameters
    ----------
    x : Series, array or DataFrame
    tail : {"upper", "lower", "both"}
        "lower" uses −x, and "both" uses the absolute values.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = axes(ax)
    for name, top in _descending(x, tail, positive=True):
        shown = top[_thinned(1, len(top[top > 0])) - 1]
        share = np.searchsorted(-top, -shown, side="right") / len(top)
        ax.loglog(shown, share, ".", markersize=3, label=name)
    return finish(ax, xlabel=_QUANTITY[tail], ylabel="share at or above")


def mean_excess(x: Data, *, tail: str = "upper", ax: Axes | None = None) -> Axes:
    """Plot the mean amount by which values exceed a threshold, with two standard errors.

    For a generalised Pareto tail with shape ξ < 1 it is a line of slope ξ/(1 − ξ). The band is
    too narrow when ξ ≥ ½, since the excesses then have no variance.

    Parameters
    ----------
    x : Series, array or DataFrame
    tail : {"upper", "lower", "both"}
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = axes(ax)
    for name, top in _descending(x, tail):
        earlier = pd.Series(top).shift().expanding(_FEWEST)  # at each place, the values before it
        first = np.unique(np.searchsorted(-top, -top[_thinned(_FEWEST, len(top) - 1)]))  # of a tie
        excess = (earlier.mean() - top)[first]
        error = 2 * earlier.sem()[first]
        band(ax, top[first], excess, excess - error, excess + error, label=name)
    return finish(ax, xlabel=f"threshold on the {_QUANTITY[tail]}", ylabel="mean excess")


def hill(x: Data, *, tail: str = "upper", ax: Axes | None = None) -> Axes:
    """Plot Hill's estimate of the tail index against k, with a pointwise 95% band.

    k runs from 5 to half of the values on the chosen side of zero. Read the index where the
    curve is level. The band is exact for Pareto data, and does not cover the bias at large k.

    Parameters
    ----------
    x : Series, array or DataFrame
    tail : {"upper", "lower", "both"}
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = axes(ax)
    for name, top in _descending(x, tail, positive=True):
        k = _thinned(_FEWEST, max(_FEWEST, len(top[top > 0]) // 2))
        logs = np.log(largest(top, k[-1]))
        index = 1 / (logs.cumsum()[k - 1] / k - logs[k])
        band(ax, k, index, *index / k * scipy.stats.gamma.interval(0.95, k), label=name)
    return finish(
        ax, xscale="log", xlabel="number of extreme values $k$", ylabel=r"tail index $\alpha$"
    )


def gpd_qq(fit: GPDFit, *, ax: Axes | None = None) -> Axes:
    """Plot the excesses against the quantiles of their fit, with a pointwise 95% band.

    Both are transformed by the fit to the standard exponential scale, so that the few largest
    do not fill the picture. Points above the diagonal are larger than the fit expects.

    Parameters
    ----------
    fit : GPDFit
        What `heavytails.fit_gpd` returned.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(fit, GPDFit):
        raise TypeError("gpd_qq draws a fit: pass it the result of fit_gpd(x, threshold=...).")
    place = _thinned(1, fit.k)
    share_above = scipy.stats.beta(place, fit.k + 1 - place)  # the law of a uniform order statistic
    expected = -np.log(share_above.median())
    observed = -scipy.stats.genpareto.logsf(fit.excesses[-place], fit.shape, scale=fit.scale)
    ax = axes(ax, (4.2, 3.8))
    band(ax, expected, expected, *-np.log(share_above.interval(0.95)), **GUIDE)
    ax.plot(expected, observed, ".")
    return finish(
        ax, xlabel="fitted quantile (exponential scale)", ylabel="excess (exponential scale)"
    )


def return_levels(
    fit: GPDFit | GEVFit, *, per_year: float | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the return level against its period, with a 95% profile-likelihood band.

    The dots are the data: the m-th largest value was reached m times in the record. The curve
    runs to ten times the record's length. It bends upwards if the shape is positive.

    Parameters
    ----------
    fit : GPDFit or GEVFit
    per_year : float, optional
        As in `GPDFit.return_level`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    match fit:
        case GPDFit():
            values = fit.threshold + fit.excesses
            record = fit.record_years(per_year)
            unit = "years"
            options = {"per_year": per_year}
        case GEVFit():
            values = fit.maxima
            record = len(values) + 1
            unit = "blocks"
            options = {}
        case _:
            raise TypeError("return_levels draws a fit: pass it the result of fit_gpd or fit_gev.")
    periods = record / np.arange(len(values), 0, -1)
    levels = fit.return_level(np.geomspace(periods[1], 10 * record, 20), **options)
    ax = axes(ax)
    band(ax, levels.at, levels.estimate, *levels.interval)
    ax.semilogx(periods, values, ".k", markersize=3)
    return finish(ax, xlabel=f"return period ({unit})", ylabel="return level")


def _descending(x: Any, tail: str, *, positive: bool = False) -> Iterator[tuple[str, Floats]]:
    """Sort each column from its most extreme value, and give it its label, if it has a name."""
    named = np.ndim(x) != 1 or getattr(x, "name", None) is not None
    # One at a time, since a column and its multiple are worth drawing together.
    for name, column in as_frame(x).dropna(axis="columns", how="all").items():
        top = -np.sort(-tail_sizes(check_column(column).columns[0], tail))
        if positive:
            check_positive(name, top[: _FEWEST + 1], tail)
        yield label(name) if named else "", top


def _thinned(first: int, last: int) -> Ints:
    """Count from `first` to `last`. A long count skips among the least extreme places."""
    return np.unique(np.geomspace(first, last, _MOST_POINTS, dtype=int))
