"""Which shocks made an extreme."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._core.options import check_count
from .style import COLOURS, axes, label

_MOST_ROWS = 40


def blame(shares: pd.DataFrame | pd.Series, *, ax: Axes | None = None) -> Axes:
    """Draw the shares from `LinearSEM.blame` as a stacked bar for each row, 40 at most.

    The seven sources with most blame get a colour. A share below 0 worked against the extreme.

    Returns
    -------
    matplotlib.axes.Axes
    """
    table = shares.to_frame().T if isinstance(shares, pd.Series) else shares
    check_count("Pick some rows with nlargest: their number", len(table), 1, _MOST_ROWS)
    largest = table.abs().max().nlargest(len(COLOURS) - 1)
    bars = table.loc[:, largest.reindex(table.columns) > 0].rename(columns=label)
    bars.index = bars.index.to_flat_index().astype(str).map(label)
    rest = 1 - bars.sum(axis=1)
    if not np.allclose(rest, 0):
        bars["others, or unknown"] = rest
    ax = axes(ax, (6.4, 1.5 + 0.25 * len(bars)))
    bars.plot.barh(stacked=True, color=[*COLOURS.values()], ax=ax)
    ax.legend(handles=ax.containers, title="shock at", loc="upper left", bbox_to_anchor=(1, 1))
    ax.set(xlabel="share of the excess over the typical value", ylabel="")
    ax.invert_yaxis()
    ax.xaxis.set_major_formatter("{x:.0%}")
    return ax
