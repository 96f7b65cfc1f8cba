"""An effect and its interval, once the columns to adjust for are known."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy

from ..._core.dependence import blocks, covariance, serial_dependence
from ..._core.edges import Edge
from ..._core.support import Bools, Floats, Name
from ..._core.table import Table
from ...tails.quantile_effect import FEWEST_BEYOND, quantile_effect
from .lines import lacks_variance, propensity
from .response import responses
from .terms import Slope, slope

_TAIL = 0.401  # a level that is further from a half, so beyond 0.1 or 0.9, lies in the tail
_MOST_GROUPS = 20  # the effect may differ between so many groups of given=, as between labels
_FEW_ROWS = 5  # if fewer rows or blocks decide a slope, their own residuals say too little
_STRETCH = 500  # four such runs of rows show any serial dependence that is large enough to matter
_WANDERING = 40  # n (1 − autocorrelation) is about twice the effective number of rows
_LONG_MEMORY = 0.75  # a short series does not count as wandering below this autocorrelation
_LONE_SHARE = 0.6  # one row with more of a slope's variance is all that shows that slope


@dataclass
class Question:
    """The effect of a cause on the mean of an outcome or, with a `level`, on that quantile."""

    table: Table
    cause: Name
    outcome: Name
    level: float | None
    confidence: float
    lagged_edges: list[Edge]
    depth: int  # how many earlier steps to adjust for
    horizon: int

    def __post_init__(self) -> None:
        table = self.table
        self.pair = [table.names.index(self.cause), table.names.index(self.outcome)]
        self.x, self.y = table.columns[self.pair]
        self.two_valued = table.few_valued[self.pair[0]] and pd.Series(self.x).nunique() == 2
        self.in_tail = self.two_valued and abs((self.level or 0.5) - 0.5) > _TAIL and not self.depth
        self.blocks = np.arange(table.n)
        some = self.blocks // _STRETCH % max(table.n // (4 * _STRETCH), 1) == 0
        if table.nuisance or serial_dependence(table.take(self.pair, some)):
            self.blocks = blocks(table.take(self.pair))

    def answer(self, held: list[Name]) -> dict[str, Any]:
        """Adjust for some columns, and return the fields of an `Effect`."""
        table, nuisance = self.table, self.table.nuisance
        # Context may multiply a confounder, or the cause. A smooth term starts with its line.
        context = [term.basis(term.values)[:, : term.smooth or None].T for term in nuisance.given]
        columns = [*map(self._regressors, held)]
        columns += [z.toarray() for z in context if z.shape[0] <= _MOST_GROUPS]
        near = {self.cause, self.outcome, *held}
        near |= {edge.source for edge in self.lagged_edges if edge.target in near}
        past = [
            table.timeline.checked().shift(self._regressors(v), lag + 1)
            for v in sorted(near, key=str)
            for lag in range(self.depth)
        ]
        level = None if self.in_tail else self.level
        project = partial(slope, self.x, columns, past, nuisance, level, self.two_valued)
        found = project(self.y)
        used = found.fit.weights > 0
        history = [f"the series' past, to lag {self.depth}"] if past else []
        fields = {"adjusted_for": (*held, *nuisance.names, *history), "n_rows": int(used.sum())}
        if self.level and self.in_tail:
            return fields | self._tail(found, used, self.level)
        if level and 2 * used.sum() * min(level, 1 - level) < FEWEST_BEYOND:
            raise ValueError(
                f"Too few rows lie beyond the {level} quantile. It can be extrapolated only for a "
                "cause with two values, and with no lags."
            )
        each = found.estimate[None]
        if self.depth:
            each = responses(table, self.y, self.x, project, self.horizon)
        *by_lag, total = self._intervals(np.vstack([each, each.sum(axis=0)]), found)
        if self.horizon:
            response = pd.DataFrame(by_lag, columns=["estimate", "low", "high", "error"])
            fields["response"] = response.iloc[:, :3].rename_axis("lag")
        notes = []
        if not level and lacks_variance(found.fit.residuals[used]):
            notes.append(
                "The noise may have no variance. The effect on the median is then more precise. "
                'Ask for it with on="median".'
            )
        if nuisance.groups is None and self.blocks.max() + 1 < table.n:
            memory = pd.Series(found.fit.residuals[table.timeline.order]).autocorr()
            if memory > max(1 - _WANDERING / table.n, _LONG_MEMORY):
                total[1:3] = -np.inf, np.inf
                notes.append("The series wander, and can agree by chance. Relate their changes.")
        return fields | _fields(total, notes)

    def _tail(self, found: Slope, used: Bools, level: float) -> dict[str, Any]:
        treated = self.x == np.nanmax(self.x)
        chance = propensity(treated, found.held, self.table.nuisance, used)
        y = self.y[used] / np.ptp(self.x[used])
        estimate, error, extrapolated = quantile_effect(
            y, treated[used], chance[used], self.blocks[used], level
        )
        margin = error * scipy.special.stdtrit(self.blocks.max(), (1 + self.confidence) / 2)
        note = "The data hardly reach this quantile, so it is extrapolated along a Pareto tail."
        notes = [note] if extrapolated else []
        return _fields([estimate, estimate - margin, estimate + margin, error], notes)

    def ranked(self, sets: list[Any]) -> list[Any]:
        """Sort adjustment sets by the slope of plain least squares, which is quick to find."""
        residuals = self.table.nuisance.residuals(self.table.columns)
        matrix, (x, y) = pd.DataFrame(residuals.T).corr().fillna(0).to_numpy(), self.pair

        def plain(held: frozenset[Name]) -> Any:
            z = [x, *map(self.table.names.index, held)]
            return np.linalg.lstsq(matrix[np.ix_(z, z)], matrix[z, y])[0][0]

        return sorted(sets, key=plain)

    def _regressors(self, name: Name) -> Floats:
        """Give a column as a (k, n) array: its values, or indicators of labels, with its gaps."""
        at = self.table.names.index(name)
        z = self.table.columns[[at]]
        if not self.table.nominal[at]:
            return z
        return np.where(np.isnan(z), np.nan, z == np.unique(z[z >= 0])[:, None])

    def _intervals(self, estimates: Floats, found: Slope) -> Any:
        """Return each estimate with its limits and its standard error, by leaving out each block.

        The degrees of freedom are Satterthwaite's, which are few if few blocks decide the slope.
        """
        squares = found.pull @ found.pull
        shares = found.pull**2 / squares
        if self.two_valued and shares.max() > _LONE_SHARE:
            raise ValueError(
                f"Only one row shows the effect of {self.cause!r}. If it switches just once in a "
                "series, pass adjust=[] and no graph, to compare the times before and after."
            )
        by_block = np.bincount(self.blocks, shares)
        influence = estimates[:, 1:] * ((1 - shares) / (1 + 1e-12 - by_block[self.blocks]))
        variances = covariance(influence, self.blocks).diagonal()
        if (freedom := np.minimum(1 / (by_block @ by_block), self.blocks.max())) < _FEW_ROWS:
            variances = variances.clip(np.mean(found.fit.scores**2) * squares)
        student = scipy.special.stdtrit(freedom, (1 + self.confidence) / 2)
        limits = estimates[:, :1] + np.outer(variances**0.5, [0, -student, student])
        return np.c_[limits, variances**0.5].tolist()


def _fields(numbers: list[float], notes: list[str]) -> dict[str, Any]:
    estimate, low, high, error = map(float, numbers)
    return {
        "estimate": estimate,
        "interval": (low, high),
        "standard_error": error,
        "notes": (*notes,),
    }
