"""Removing a table's `Nuisance` from its columns, for the methods that relate them.

All columns share one set of row weights, which is small for a row that is extreme in any of
them. So a shock does not leak into the rest of its group, and yet the adjustment is one linear
map of the rows, which keeps every linear equation among the variables true.
"""

from dataclasses import replace

import numpy as np

from .canonical import canonical
from .options import listed
from .support import Floats, Ints
from .table import Table, usable

_EXTREME = 3.5  # times the upper quartile of absolute residuals: four Gaussian deviations
_REWEIGHTINGS = 4  # each shrinks the leak of a shock by the square of its group's size


def adjusted(table: Table) -> Table:
    """Return the table less its context, a panel's levels and the calendar. Gaps stay gaps.

    Columns of labels in no order cannot be adjusted, and keep their values.
    """
    moved = ~table.nominal
    if table.adjusted_for or not table.nuisance or not moved.any():
        return table
    nuisance = table.nuisance
    values = table.columns[moved]
    residuals = nuisance.residuals(values)
    # A site fixes its altitude, for example.
    fixed = np.nanmax(np.abs(residuals), axis=1) < 1e-6 * np.nanstd(values, axis=1)
    if fixed.any():
        raise ValueError(
            f"Column {listed(table.take(moved).take(fixed).names)} follows from what is "
            f"adjusted for ({listed(nuisance.names)}), so nothing is left of it. Drop it or, to "
            "pool the rows, pass data.reset_index(drop=True) without given=."
        )
    for _ in range(_REWEIGHTINGS):
        sizes = np.abs(residuals[~table.few_valued[moved]])
        usual = np.array([np.quantile(s[s > 1e-9 * np.nanmean(s)], 0.75) for s in sizes])
        extremity = np.fmax.reduce(sizes / (_EXTREME * usual[:, None]), axis=0, initial=1)
        residuals = nuisance.residuals(values, extremity**-2)
    spent = []
    if nuisance.groupings:
        # Of the rows with fewest gaps that are not extreme, spend a panel's first, or any.
        order = table.timeline.order if nuisance.panel else canonical(table)[1]
        order = np.lexsort((order.argsort(), extremity > 1, np.isnan(values).sum(axis=0)))
        spent = list(_decorrelate(residuals, max(nuisance.groupings, key=np.max), order))
    columns = table.columns.copy()
    columns[moved] = residuals + np.nanmedian(values, axis=1, keepdims=True)
    done = replace(table, columns=columns, adjusted_for=nuisance.names, n_spent=len(spent))
    return usable(done.take(rows=np.delete(np.arange(table.n), spent)), gaps=True)


def _decorrelate(residuals: Floats, groups: Ints, order: Ints) -> Ints:
    """Spend the first row of each group in `order`, change the rest in place, and return those.

    The residuals of a group of m rows are correlated: in a pair, one is minus the other. With r₀
    the spent one, the values r − r₀ / (√m + 1) are not (Theil's BLUS residuals).
    """
    spent = order[np.unique(groups[order], return_index=True)[1]]
    m = np.array([np.bincount(groups, row) for row in ~np.isnan(residuals)])
    shifts = np.where(m > 1, np.nan_to_num(residuals[:, spent]) / (np.sqrt(m) + 1), np.nan)
    residuals -= shifts[:, groups]
    return spent
