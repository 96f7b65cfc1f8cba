"""An effect and its interval, once the columns to adjust for are known."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import scipy

from ..._core.context import adjusted
from ..._core.dependence import blocks, covariance, serial_dependence
from ..._core.edges import Edge
from ..._core.support import Floats, Name
from ..._core.table import Table
from ...tails.quantile_effect import FEWEST_BEYOND, quantile_effect
from .answer import Effect
from .lines import lacks_variance, propensity
from .response import responses
from .terms import Slope, slope

_TAIL = 0.401  # a level that is further from a half, so beyond 0.1 or 0.9, lies in the tail
_FEW_ROWS = 5  # if fewer rows or blocks decide a slope, their own residuals say too little
_MOST_GROUPS = 20  # the effect may differ between so many groups of given=, as between labels
_STRETCH = 500  # four such runs of rows show any serial dependence that is large enough to matter
_WANDERING = 40  # n (1 − autocorrelation) is about twice the effective number of rows
_LONG_MEMORY = 0.75  # a short series does not count as wandering below this autocorrelation


@dataclass
class Question:
    """The effect of a cause on the mean of an outcome or, with a `level`, on that quantile."""

    table: Table
    cause: Name
    outcome: Name
    level: float | None
    lagged: list[Edge]
    depth: int  # how many earlier steps to adjust for
    horizon: int

    def __post_init__(self) -> None:
        table = self.table
        pair = table.take([*map(table.names.index, [self.cause, self.outcome])])
        self.x, self.y = pair.columns
        far = abs((self.level or 0.5) - 0.5) > _TAIL
        self.in_tail = far and not self.depth and pd.Series(self.x).nunique() == 2
        self.blocks = np.arange(table.n)
        some = self.blocks % (table.n // 4 + 1) < _STRETCH  # the start of each quarter
        if table.nuisance or serial_dependence(pair.take(rows=some)):
            self.blocks = blocks(pair)

    def answer(self, blank: Effect, held: list[Name]) -> Effect:
        """Fill in the effect, adjusted for the columns that are `held`."""
        table = self.table
        level = self.level
        labels = self.blocks
        project = self._regression(held)
        found = project(self.y)
        used = found.fit.weights > 0
        by_block = np.bincount(labels, found.shares)
        freedom = np.minimum(1 / (by_block @ by_block), labels.max())  # Satterthwaite's
        notes = []
        if level and self.in_tail:
            treated = self.x == np.nanmax(self.x)
            chance = propensity(treated, found.held, table.nuisance, used)
            estimates, errors, extrapolated = quantile_effect(
                self.y[used] / np.ptp(self.x[used]),
                treated[used],
                chance[used],
                labels[used],
                level,
            )
            if extrapolated:
                notes.append(
                    "The data hardly reach this quantile, so it is extrapolated along a Pareto "
                    "tail."
                )
        elif level and 2 * used.sum() * min(level, 1 - level) < FEWEST_BEYOND:
            raise ValueError(
                f"Too few rows lie beyond the {level} quantile. It can be extrapolated only for a "
                "cause with two values, and with no lags."
            )
        else:
            each = found.estimate[None]
            if self.depth:
                each = responses(table.timeline, self.y, self.x, project, self.horizon)
            # A row's influence is the change from leaving it out. Scale that to its whole block.
            influence = each[:, 1:] * ((1 - found.shares) / (1 + 1e-12 - by_block[labels]))
            least = found.plain_variance * (freedom < _FEW_ROWS)
            estimates = each[:, 0]
            errors = covariance(influence, labels).diagonal().clip(least) ** 0.5

        margins = errors * scipy.special.stdtrit(freedom, (1 + blank.confidence) / 2)
        if not level and lacks_variance(found.fit.residuals[used]):
            notes.append(
                "The noise may have no variance. The effect on the median is then more precise. "
                'Ask for it with on="median".'
            )
        if table.nuisance.groups is None and labels.max() + 1 < table.n:
            memory = pd.Series(found.fit.residuals[table.timeline.order]).autocorr()
            if memory > max(1 - _WANDERING / table.n, _LONG_MEMORY):
                margins += np.inf
                notes.append("The series wander, and can agree by chance. Relate their changes.")
        limits = np.c_[estimates, estimates - margins, estimates + margins].tolist()
        estimate, low, high = limits.pop()
        history = [f"the series' past, to lag {self.depth}"] if self.depth else []
        return replace(
            blank,
            estimate=estimate,
            interval=(low, high),
            standard_error=errors.item(-1),
            response=(
                pd.DataFrame(limits, columns=["estimate", "low", "high"]).rename_axis("lag")
                if self.horizon
                else None
            ),
            adjusted_for=(*held, *table.nuisance.names, *history),
            n_rows=int(used.sum()),
            notes=tuple(notes),
        )

    def _regression(self, held: list[Name]) -> Callable[[Floats], Slope]:
        """Return the regression of any series on the cause, beside what is held and the past."""
        table = self.table
        # Context may multiply a confounder, or the cause. A smooth term starts with its line.
        context = [
            term.basis(term.values)[:, : term.smooth or None].T for term in table.nuisance.given
        ]
        columns = [_regressors(table, v) for v in held]
        columns += [z.toarray() for z in context if z.shape[0] <= _MOST_GROUPS]
        near = {self.cause, self.outcome, *held}
        near |= {edge.source for edge in self.lagged if edge.target in near}
        past = [
            table.timeline.checked().shift(_regressors(table, v), lag + 1)
            for v in sorted(near, key=str)
            for lag in range(self.depth)
        ]
        # In the tail, the regression only chooses the terms of the propensity.
        return partial(
            slope, self.x, columns, past, table.nuisance, None if self.in_tail else self.level
        )

    @cached_property
    def _correlation(self) -> pd.DataFrame:
        return adjusted(self.table).to_pandas().corr().fillna(0)

    def plain_slope(self, held: Iterable[Name]) -> Floats:
        """Return the standardised slope of plain least squares, which is quick to find."""
        rows = self._correlation.loc[[self.cause, *held]]
        return np.linalg.lstsq(rows[rows.index], rows[self.outcome])[0][0]


def _regressors(table: Table, name: Name) -> Floats:
    """Give a column as a (k, n) array: its values, or indicators of labels, with its gaps."""
    at = table.names.index(name)
    z = table.columns[[at]]
    if not table.nominal[at]:
        return z
    return np.where(np.isnan(z), np.nan, pd.get_dummies(z[0]).T)
