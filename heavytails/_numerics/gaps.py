"""Missing values, for searches that need whole columns.

The gaps are filled to find an order and its likely edges. A filled value echoes the variables that
it came from, so each edge must then hold again on the rows in which it was observed.
"""

from dataclasses import replace

import numpy as np

from .._core.canonical import canonical
from .._core.support import Floats
from .._core.table import MIN_ROWS, Table
from .parents import parent_slopes, triangular_factor
from .regression import quick_fit
from .scaling import typical_size

_PREDICTORS = 4  # with 5% of the cells missing, more gave no better orders


def complete(values: Floats) -> Floats:
    """Keep the observations of a (p, n) array that have no gap."""
    return values.compress(np.isfinite(values).all(axis=0), axis=1)


def filled(table: Table) -> Table:
    """Predict each missing value from the few columns that tell most, plus a drawn residual."""
    if not table.has_gaps:
        return table
    gaps, rows = np.isnan(table.columns), canonical(table)[1]
    centres = np.nanmedian(table.columns, axis=1, keepdims=True)
    values = np.nan_to_num(table.columns - centres)
    values /= (units := typical_size(values)[:, None])
    # Partial correlations, with shortened tails. The ridge makes them exist in a wide table.
    correlation = np.corrcoef(np.arcsinh(values))
    precision = np.linalg.inv(correlation + table.p / table.n * np.eye(table.p))
    ranking = np.argsort(-(precision**2) / precision.diagonal())  # each variable leads its row
    guesses = np.zeros_like(values)
    for v in np.flatnonzero(gaps.any(axis=1)):
        seen, missing = rows[~gaps[v, rows]], rows[gaps[v, rows]]
        predictors = ranking[v, 1:][: min(_PREDICTORS, len(seen) // MIN_ROWS)]
        design = np.vstack([values[predictors], np.ones(table.n), values[v]])
        guesses[v] = quick_fit(design[None, :, seen]).slopes[0] @ design[:-1]
        # With no noise of its own, the column would look like an effect.
        guesses[v, missing] += np.resize((values[v] - guesses[v])[seen], len(missing))
    guesses = centres + units * guesses
    codes = guesses.round().clip(0, np.nanmax(table.columns, axis=1, keepdims=True))
    guesses = np.where(table.nominal[:, None], codes, guesses)  # a label must be one that exists
    return replace(table, columns=np.where(gaps, guesses, table.columns))


def confirmed(weights: Floats, values: Floats) -> Floats:
    """Choose and fit the parents again on each family's own rows. `values` has NaN in the gaps."""
    refitted = np.zeros_like(weights)
    for v, column in enumerate(weights.T):
        parents = np.flatnonzero(column)
        while len(parents):
            own = complete(values[[*parents, v]])
            if own.shape[1] >= len(parents) + MIN_ROWS and np.ptp(own, axis=1).all():
                own -= own.mean(axis=1, keepdims=True)
                refitted[parents, v] = parent_slopes(own, triangular_factor(own))
                break
            shared = np.isfinite(values[parents] + values[v]).sum(axis=1)
            parents = parents[shared > shared.min()]  # too few rows: drop the least seen
    return refitted
