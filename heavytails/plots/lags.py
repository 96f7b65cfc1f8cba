"""Effects across time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._core.context import adjusted
from .._core.numbers import two_columns
from .._core.options import check_count
from .._core.ranks import ranks_of
from .._core.support import Name
from .._core.table import Data, check_table
from .._core.timeline import LONGEST_LAG
from ..tails.lags import innovations
from .diagrams import arrow
from .matrices import heatmap
from .style import GUIDE, axes, finish, label

if TYPE_CHECKING:
    from .._core.result import Result


def lagged_graph(result: Result, *, ax: Axes | None = None) -> Axes:
    """Unroll a graph in time: a row for each series, and the edges that end in the present.

    An arrow with a negative weight is dashed. The colours are those of `graph`.

    Returns
    -------
    Axes
    """
    if result.edges is None:
        raise ValueError(f"{result.method} finds only an order, so it has no edges to draw.")
    names = result.order or result.variables
    edges = result._edge_list()
    lags = sorted({0, 1, *(edge.lag for edge in edges)}, reverse=True)
    times = [f"t − {lag}" if lag else "t" for lag in lags]
    ax = axes(ax, (3 + 0.9 * len(lags), 0.9 + 0.55 * len(names)))
    blank = pd.DataFrame(index=names, columns=times)
    heatmap(blank, ax=ax)  # for its labelled grid
    ax.plot(*np.indices(blank.T.shape), "oC0", markersize=10, markerfacecolor="#E3F0F9")
    for edge in edges:
        start = lags.index(edge.lag), names.index(edge.source)
        end = lags.index(0), names.index(edge.target)
        bend = -0.09 if edge.lag else -0.3  # to pass the dots in between
        patch = arrow(ax, edge, start, end, bend, shrinkA=6, shrinkB=6)
        if edge.weight < 0:
            patch.set_linestyle("--")
    return ax


def against_lag(data: Data, x: Name, y: Name, *, lags: int = 10, ax: Axes | None = None) -> Axes:
    """Plot the rank correlation of x with y some steps later. A peak on the right says x leads.

    One curve is for the series as they are. The other is for their innovations: what is left of
    each after its own past, trend and cycles. Only to this one does the grey band apply, in which
    95% of the values fall by chance.

    Returns
    -------
    Axes
    """
    pair = check_table(two_columns(data, x, y), gaps=True, few_valued=True)
    most = check_count("lags", lags, 1, min(pair.n // 4, LONGEST_LAG))
    ranks = pair.timeline.checked().lay(pair.ranks)
    rest = adjusted(pair)
    new = ranks_of(innovations(rest.timeline.lay(rest.ranks)))
    ax = axes(ax)
    steps = range(-most, most + 1)
    chance = 2 / pair.n**0.5
    for name, columns in {"series": ranks, "innovations": new}.items():
        a, b = map(pd.Series, columns)
        ax.plot(steps, [a.shift(step).corr(b) for step in steps], "o-", label=name)
    ax.axhspan(-chance, chance, alpha=0.3, **GUIDE)
    ax.axvline(0, **GUIDE)
    ax.locator_params("x", integer=True)
    return finish(
        ax, xlabel=label("steps from {} to {}".format(*pair.names)), ylabel="rank correlation"
    )
