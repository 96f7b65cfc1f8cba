"""The frequencies of a bootstrap as a heat map."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from .._core.ancestry import adjacency
from .._core.options import check_choice
from .matrices import heatmap
from .style import axes

if TYPE_CHECKING:
    from ..toolkit.inference.stability import Stability

_AXIS_NAMES = {
    "precedes": {"index": "earlier", "columns": "later"},
    "directed": {"index": "cause", "columns": "effect"},
    "adjacent": {"index": "variable", "columns": "joined to"},
}


def bootstrap_heatmap(
    stability: Stability, *, show: str = "precedes", ax: Axes | None = None
) -> Axes:
    """Draw how often each pair stood in a relation, with the variables in their average order.

    Parameters
    ----------
    stability : Stability
        What `heavytails.bootstrap` returned.
    show : {"precedes", "directed", "adjacent"}
        The row comes before the column, has an arrow into it, or shares any edge with it,
        at any lag.
    ax : Axes, optional

    Returns
    -------
    Axes
        The axes that hold the matrix.
    """
    check_choice("show", show, _AXIS_NAMES)
    names = list(stability.ranking)
    matrix = stability.precedes.reindex(index=names, columns=names).rename_axis(**_AXIS_NAMES[show])
    if show != "precedes":
        if stability.edges is None:
            raise ValueError("The method finds only an order, so use show='precedes'.")
        matrix *= 0  # the diagonal stays blank
        for result in stability.results:
            edges = [edge[:2] for edge in result._edge_list() if show in (edge.kind, "adjacent")]
            found = adjacency(names, edges)
            matrix += found | found.T if show == "adjacent" else found
        matrix /= len(stability.results)
    side = min(2.4 + 0.3 * len(names), 6.5)
    return heatmap(matrix, colourbar="share of resamples", ax=axes(ax, (side + 1.2, side)))
