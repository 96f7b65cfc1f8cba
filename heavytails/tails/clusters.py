"""How much less the extremes of a series tell than as many independent ones."""

import math

import numpy as np

from .._core.dependence import blocks, design_effect, serial_dependence
from .._core.support import Floats, Ints
from .._core.table import Data, Table, check_column
from .gamma import extreme_weights

# A quiet spell of this share of the mean wait ends a cluster, which is 4 rows if 5% are extreme. A
# longer one would join the separate shocks of a restless year.
_RUN = 0.2
_CHANCE = 1.3  # over √k, about two standard errors of the size of clusters that chance makes
# Most samples lack the rare, large cluster. With this factor, a shape is covered in about 91% of
# simulated series at worst. A larger one makes intervals over 1.5 times a block bootstrap's.
_MARGIN = 1.1


def run_sizes(places: Ints, run: int) -> Ints:
    """Count the extremes in each cluster, where `run` quiet rows end one."""
    return np.bincount(np.append(0, np.cumsum(np.diff(places) > run)))


def cluster_size(weights: Floats) -> float:
    """Return the root mean square size of the clusters in a series of `extreme_weights`.

    It is relative to the geometric sizes that chance gives, and 1 if it is not clearly larger.
    """
    places = np.flatnonzero(weights > 0)
    share = len(places) / len(weights)
    run = math.ceil(_RUN / share)
    quiet = (1 - share) ** run
    size = quiet * math.sqrt(np.mean(run_sizes(places, run) ** 2) / (2 - quiet))
    return size if size > 1 + _CHANCE / math.sqrt(len(places)) else 1.0


def count_effects(table: Table, weights: Floats) -> Floats:
    """Return the design effect of each column's count of extremes, given `extreme_weights`."""
    if max(map(cluster_size, weights.take(table.timeline.order, axis=1))) == 1:
        return np.ones(table.p)  # which spares the slow search for blocks
    return np.apply_along_axis(design_effect, 1, weights, blocks(table))


def fit_effect(table: Table, k: int) -> float:
    """Return the design effect of a fit to a column's k largest values, or at most its top half.

    Rows that are merely sorted look like one cluster, so they must also show serial dependence.
    """
    column = table.columns[0, table.timeline.order]
    size = cluster_size(extreme_weights(column, min(k, table.n // 2), "upper"))
    return _MARGIN * size if size > 1 and serial_dependence(table) else 1.0


def cluster_note(k: int, effective_k: float) -> list[str]:
    """Return the line of a display that explains a wide interval."""
    if round(effective_k) >= k:
        return []
    return [f"The extremes cluster, and count as about {effective_k:.0f}."]


def check_margin(x: Data) -> Table:
    """Check one variable. The units of a panel need not share a tail, so they are not pooled."""
    table = check_column(x)
    if table.timeline.panel:
        raise ValueError(
            "This is a panel, and each unit has its own tail. Pass one unit at a time, as from "
            "x.groupby(level=...), or pass x.to_numpy() if the units are alike and may be pooled."
        )
    return table
