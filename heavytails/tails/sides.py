"""How the methods for joint extremes read a table, and which tail they look at."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .._core.context import adjusted
from .._core.options import SIDES, check_choice, listed
from .._core.ranks import ranks_of
from .._core.support import Floats, Ints, Name
from .._core.table import Table
from .gamma import check_k

# A skew of ¼ makes one tail 5/3 times as long as the other. One column that is nearly symmetric
# or skewed the other way suggests negative effects, which need both tails.
_MEAN_SKEW = 0.25
_LEAST_SKEW = 0.1
_TIED_SHARE = 0.04  # of all rows: a larger heap at the very end is a cap or a floor, not rounding


def check_tails(raw: Table, k: int | None, tail: str | None) -> tuple[Table, str]:
    """Adjust a checked table for its context, and settle the tail unless the user has.

    Ranks, and so thresholds, are then those within each unit or group.
    """
    check_choice("tail", tail, [*SIDES, None])
    table = adjusted(raw)
    most = max(2 * check_k(k, table.n), _TIED_SHARE * raw.n)
    flat = {}  # the columns whose most extreme value is shared by too many rows to call it a tail
    for side, end in [(1, np.fmax), (-1, np.fmin)]:
        tied = end.reduce(raw.columns.T) == raw.columns.T
        flat[side] = raw.named(np.flatnonzero(tied.sum(axis=0) > most))
    # A floor of ties, as in rainfall, leaves the upper tail. A ceiling may be a saturated sensor
    # that hides the tail that matters, so it is refused.
    tail = tail or ("upper" if any(flat.values()) else _long_side(table))
    for side in SIDES[tail]:
        if names := flat[side]:
            this, other = ("upper", "lower")[::side]
            raise ValueError(
                f"The {this} tail of {listed(names)} is not resolved: more than {most:.0f} rows "
                f"tie at its most extreme value. Use tail={other!r} if the extremes are on that "
                "side, or drop the column."
            )
    if table is not raw and (groups := raw.nuisance.groups) is not None:
        groups = groups[np.isin(raw.positions, table.positions)]
        table = replace(table, columns=_ranked_within(table, groups))
    return table, tail


def adjustment_note(names: tuple[Name, ...]) -> list[str]:
    """Return the line of a display that says what the table was adjusted for."""
    return [f"Adjusted for {listed(names)}."] if names else []


def _ranked_within(table: Table, groups: Ints) -> Floats:
    """Hand out each column's values again, in the order of the rows' ranks within their groups."""
    by_group = pd.DataFrame(table.columns.T).groupby(groups)
    within = (by_group.rank() / (by_group.transform("count") + 1)).to_numpy().T
    ranks = ranks_of(within + table.ranks / table.n**3)  # the value settles ties between groups
    places = np.nan_to_num(ranks, nan=table.n).astype(int) - 1  # a sorted column ends in its gaps
    return np.take_along_axis(np.sort(table.columns), places, axis=1)


def _long_side(table: Table) -> str:
    """Return the side to which all columns are skewed, at the default threshold, or else "both"."""
    depth = 0.5 / table.n**0.5
    places = np.outer(np.isfinite(table.columns).sum(axis=1), [depth, 0.5, 1 - depth]).astype(int)
    low, middle, high = np.take_along_axis(np.sort(table.columns), places, axis=1).T
    skew = (high + low - 2 * middle) / (high - low)
    for tail, towards in [("upper", skew), ("lower", -skew)]:
        if towards.mean() > _MEAN_SKEW and towards.min() > _LEAST_SKEW:
            return tail
    return "both"
