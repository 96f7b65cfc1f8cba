"""How much less the extremes of a series tell than as many independent ones."""

import numpy as np

from .._core.dependence import design_effect, serial_dependence
from .._core.support import Ints
from .._core.table import Data, Table, check_column

_BLOCK = 11  # rows. Fewer cut clusters in two, and more make intervals wider than need be.
_FEWEST_BLOCKS = 8  # fewer say too little about a variance


def intervals_estimate(times: Ints) -> float:
    """Return Ferro and Segers' estimate of θ, from the times between exceedances."""
    if not (times > 2).any():
        return 1.0
    return min(1.0, 2 * np.mean(times - 1) ** 2 / np.mean((times - 1.0) * (times - 2)))


def cluster_effects(table: Table, k: int) -> list[float]:
    """Return the design effects of a column's k largest values, for a shape and for a level.

    Each is the variance of their counts in blocks of rows, over that of a binomial count. A block
    is at least as long as the mean cluster, 1/θ, and twice that for a level, which also suffers
    when clusters follow each other closely. At most half of the values count as extreme.
    """
    if not serial_dependence(table):
        return [1.0, 1.0]
    extreme = table.ranks[0, table.timeline.order] > max(table.n - k, table.n / 2)
    theta = intervals_estimate(np.diff(np.flatnonzero(extreme)))
    length = np.clip(round(1 / theta), _BLOCK, table.n // _FEWEST_BLOCKS)
    return [design_effect(1.0 * extreme, np.arange(table.n) // m) for m in (length, 2 * length)]


def cluster_note(k: int, effective_k: float) -> list[str]:
    """Return the line of a display that explains a wide interval."""
    note = f"The extremes cluster, and count as about {effective_k:.0f}."
    return [note] if round(effective_k) < k else []


def check_margin(x: Data) -> Table:
    """Check one variable. The units of a panel need not share a tail, so they are not pooled."""
    table = check_column(x)
    if table.timeline.panel:
        raise ValueError(
            "This is a panel, and each unit has its own tail. Pass one unit at a time, as from "
            "x.groupby(level=...), or pass x.to_numpy() if the units are alike and may be pooled."
        )
    return table
