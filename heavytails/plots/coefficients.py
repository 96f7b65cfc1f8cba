"""Pictures of the coefficients of a pair's extremes: Γ, Ψ and χ."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._core.options import SIDES, check_level
from .._core.support import Name, Seed
from .._core.table import Data, Given
from ..tails.chi import tail_dependence
from ..tails.gamma import check_k, threshold
from ..tails.pair import check_pair
from .matrices import heatmap
from .style import GUIDE, axes, band, finish, label


def pair_scatter(
    data: Data,
    x: Name,
    y: Name,
    *,
    k: int | None = None,
    tail: str | None = "upper",
    ranks: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot two columns with both thresholds, and mark the rows that are extreme in each.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation.
    x, y : column names
        The horizontal and the vertical variable.
    k, tail
        As in `tail_coefficients`. ``tail=None`` chooses the side as `tail_pair` does. Each
        threshold is drawn through the last of the extreme rows.
    ranks : bool
        Plot ranks over n + 1, which is all that the coefficient sees.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    pair, k, _ = check_pair(data, x, y, k, tail, None, 0)
    table = pair.table
    sides = SIDES[pair.tail]
    ax = axes(ax)
    x, y = map(label, table.names)
    values = table.ranks / (table.n + 1) if ranks else table.columns
    in_x, in_y = pair.weights(k) > 0
    ax.plot(*values[:, ~(in_x | in_y)], ".", ms=3, alpha=0.5, mew=0, **GUIDE)
    ax.plot(*values[:, in_x & ~in_y], ">C0", label=f"only {x} extreme")
    ax.plot(*values[:, in_y & ~in_x], "^C1", label=f"only {y} extreme")
    ax.plot(*values[:, in_x & in_y], "ko", label="both extreme")
    for side in sides:
        limit_x, limit_y = threshold(values, k // len(sides), side).flat
        ax.axvline(limit_x, color="C0", linestyle="--", linewidth=1)
        ax.axhline(limit_y, color="C1", linestyle="--", linewidth=1)
    scale = "rank of {} / (n + 1)" if ranks else "{}"
    ax.set(xlabel=scale.format(x), ylabel=scale.format(y))
    # Above the axes, since which corners are empty is the point of the picture.
    ax.legend(
        loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, handletextpad=0, columnspacing=0.6
    )
    return ax


def coefficient_heatmap(
    matrix: pd.DataFrame, *, colourbar: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw a matrix of Γ or Ψ: white at ½, blue towards 1 and red towards 0.

    Parameters
    ----------
    matrix : DataFrame
        From `tail_coefficients` or `LinearSEM.tail_coefficients`.
    colourbar : bool
        Whether to add a colour bar.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(matrix, pd.DataFrame) or set(matrix.index) != set(matrix.columns):
        raise ValueError(
            "matrix must have the same names on its rows and columns. "
            "If you have data, pass tail_coefficients(data)."
        )
    named = matrix.rename_axis(index="given that this is extreme", columns="how extreme is this?")
    return heatmap(named, cmap="RdBu", colourbar="tail coefficient" if colourbar else None, ax=ax)


def coefficients_against_k(
    data: Data,
    x: Name,
    y: Name,
    *,
    ks: Iterable[int] | None = None,
    tail: str | None = "upper",
    given: Given = None,
    lags: int | None = None,
    level: float = 0.05,
    rng: Seed = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot both coefficients of a pair against k, each with its band.

    The bands join the intervals of `tail_pair`, so they hold for each k on its own and not
    for all at once. A dotted line marks the default k.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation.
    x, y : column names
        The pair.
    ks : iterable of int, optional
        By default up to 25 values from 4 to ten times the default k, and at most n / 2.
    tail : {"upper", "lower", "both", None}
        As in `tail_coefficients`. None chooses the side as `tail_pair` does.
    given, lags
        As in `tail_coefficients`.
    level : float
        The bands are 1 − `level` intervals.
    rng : int or Generator, optional
        Has no effect, since the intervals need no resampling.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_level("level", level)
    pair, default, _ = check_pair(data, x, y, None, tail, given, lags)
    x, y = map(label, pair.table.names)
    if ks is None:
        ks = np.geomspace(4, min(10 * default, pair.table.n // 2), 25, dtype=int)
    counts = sorted({check_k(k, pair.table.n) for k in ks})
    if not counts:
        raise ValueError("ks must hold at least one number of extreme rows.")
    forward, backward = np.transpose([pair.gamma(k, level)[:3] for k in counts])
    symbol = "Ψ" if pair.tail == "both" else "Γ"
    ax = axes(ax)
    band(ax, counts, *forward, label=f"{symbol}({x} → {y})")
    band(ax, counts, *backward, linestyle="--", label=f"{symbol}({y} → {x})")
    ax.axhline(0.5, **GUIDE)
    ax.axvline(default, linestyle=":", **GUIDE)
    ax.set(xscale="log", xlabel="number of extreme rows, k", ylabel=f"estimate of {symbol}")
    ax.legend(loc="lower right")
    return ax


def chi(data: Data, x: Name, y: Name, *, tail: str = "upper", ax: Axes | None = None) -> Axes:
    """Plot χ(q) of the columns x and y against q, with the 95% intervals of `tail_dependence`.

    A curve that levels off above 0 suggests asymptotic dependence. The dotted line is 1 − q,
    the value under independence. Several calls can share one `ax`.

    Returns
    -------
    Axes
    """
    table = check_pair(data, x, y, None, tail, None, 0)[0].table
    counts = 2 * np.geomspace(min(5, table.n / 8), table.n / 4, 20, dtype=int)
    fits = [tail_dependence(table, k=k, tail=tail) for k in counts]
    curves = np.array([(fit.estimate, fit.low, fit.high) for fit in fits])[..., 0, 1]
    q = 1 - counts / table.n
    ax = axes(ax)
    band(ax, q, *curves.T, label=" and ".join(map(label, table.names)))
    ax.plot(q, 1 - q, ":", **GUIDE)
    finish(ax, xscale="logit", ylim=(0, 1), xlabel="threshold $q$", ylabel=r"$\chi(q)$")
    ax.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    return ax
