"""An effect and its interval, once the columns to adjust for are known."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import scipy

from ..._core.dependence import blocks, covariance, serial_dependence
from ..._core.edges import Edge
from ..._core.support import Floats, Name
from ..._core.table import Table
from ...tails.quantile_effect import FEWEST_BEYOND, quantile_effect
from .answer import Effect
from .lines import lacks_variance, propensity
from .response import responses
from .terms import slope

_MOST_GROUPS = 20  # the effect may differ between so many groups of given=, as between labels
_STRETCH = 500  # four such runs of rows show any serial dependence that is large enough to matter
_WANDERING = 40  # n (1 − autocorrelation) is about twice the effective number of rows
_LONG_MEMORY = 0.75  # a short series does not count as wandering below this autocorrelation


def estimated(
    answer: Effect,
    table: Table,
    cause: Name,
    outcome: Name,
    held: Collection[Name],
    level: float | None,
    in_tail: bool,
    lagged: list[Edge],
    depth: int,
    horizon: int,
) -> Effect:
    """Fill in the effect on the mean or, with a `level`, on that quantile.

    It is adjusted for the columns that are `held`, for the table's nuisance, and for `depth`
    earlier steps of all these columns and their `lagged` causes. If the level lies `in_tail`, the
    regression only chooses the terms of the propensity.
    """
    held = sorted(held, key=str)
    nuisance = table.nuisance
    pair = table.take([table.names.index(cause), table.names.index(outcome)])
    x, y = pair.columns
    labels = np.arange(table.n)
    some = labels % (table.n // 4 + 1) < _STRETCH  # the start of each quarter
    if nuisance or serial_dependence(pair.take(rows=some)):
        labels = blocks(pair)

    # Context may multiply a confounder, or the cause. A smooth term starts with its line.
    context = [term.basis(term.values)[:, : term.smooth or None].T for term in nuisance.given]
    columns = [_regressors(table, v) for v in held]
    columns += [z.toarray() for z in context if z.shape[0] <= _MOST_GROUPS]
    near = {cause, outcome, *held}
    near |= {edge.source for edge in lagged if edge.target in near}
    past = [
        table.timeline.checked().shift(_regressors(table, v), lag + 1)
        for v in sorted(near, key=str)
        for lag in range(depth)
    ]
    project = partial(slope, x, columns, past, nuisance, None if in_tail else level)
    found = project(y)
    notes = []
    used = found.fit.weights > 0
    by_block = np.bincount(labels, found.shares)

    if level and in_tail:
        treated = x == np.nanmax(x)
        chance = propensity(treated, found.held, nuisance, used)
        *numbers, extrapolated = quantile_effect(
            y[used] / np.ptp(x[used]), treated[used], chance[used], labels[used], level
        )
        estimates, errors = np.c_[numbers]
        if extrapolated:
            notes.append(
                "The data hardly reach this quantile, so it is extrapolated along a Pareto tail."
            )
    elif level and 2 * used.sum() * min(level, 1 - level) < FEWEST_BEYOND:
        raise ValueError(
            f"Too few rows lie beyond the {level} quantile. It can be extrapolated only for a "
            "cause with two values, and with no lags."
        )
    else:
        steps = responses(table.timeline, y, x, project, horizon) if depth else [found.estimate]
        each = np.array([*steps, sum(steps)])  # at each lag, and of a lasting change
        # A row's influence is the change from leaving it out. Scale that to its whole block.
        influence = each[:, 1:] * ((1 - found.shares) / (1 + 1e-12 - by_block[labels]))
        estimates = each[:, 0]
        errors = covariance(influence, labels).diagonal() ** 0.5

    freedom = min(1 / (by_block @ by_block), labels.max())  # Satterthwaite's
    margins = errors * scipy.special.stdtrit(freedom, (1 + answer.confidence) / 2)
    if not level and lacks_variance(found.fit.residuals[used]):
        notes.append(
            "The noise may have no variance. The effect on the median is then more precise. "
            'Ask for it with on="median".'
        )
    if nuisance.groups is None and labels.max() + 1 < table.n:
        memory = pd.Series(found.fit.residuals[table.timeline.order]).autocorr()
        if memory > max(1 - _WANDERING / table.n, _LONG_MEMORY):
            margins += np.inf
            notes.append("The series wander, and can agree by chance. Relate their changes.")
    limits = np.c_[estimates, estimates - margins, estimates + margins].tolist()
    estimate, low, high = limits.pop()
    response = pd.DataFrame(limits, columns=["estimate", "low", "high"]).rename_axis("lag")
    history = [f"the series' past, to lag {depth}"] if depth else []
    return replace(
        answer,
        estimate=estimate,
        interval=(low, high),
        standard_error=errors.item(-1),
        response=response if horizon else None,
        adjusted_for=(*held, *nuisance.names, *history),
        n_rows=int(used.sum()),
        notes=tuple(notes),
    )


def _regressors(table: Table, name: Name) -> Floats:
    """Give a column as a (k, n) array: its values, or indicators of labels, with its gaps."""
    at = table.names.index(name)
    z = table.columns[[at]]
    if not table.nominal[at]:
        return z
    return np.where(np.isnan(z), np.nan, z == np.unique(z[z >= 0])[:, None])
