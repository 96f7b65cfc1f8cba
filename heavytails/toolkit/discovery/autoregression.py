"""Step 1 for a time series: regress each series on its own past, and on lags of the others.

Rows are weighted as under Student's t, and a row with an extreme regressor counts less. Standard
errors are White's, which allow the noise to change its size.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ..._core.ranks import centred, ranks_of
from ..._core.support import Floats, progress
from ..._core.table import MIN_ROWS, Table
from ..._numerics.regression import student_weights
from .clock import EXTREME, detrended, size
from .scales import on_scale

Term = tuple[int, int]  # a column and a lag

_LEVEL = 0.005  # the chance of any false lagged edge
_WEAKEST = 0.1  # partial correlation: in a long series, every slight misfit is significant
_OWN_LIMIT = 2.5  # standard errors. It is lax, since a forgotten past passes for another's effect.
_ROWS_KEPT = 0.6  # an own lag is not worth more rows than this leaves, where there are gaps
_PROMISING = 0.7  # of the limit, for a shock, which holds only a part of its series' variance
_WIDTH = 1.5  # times the `size` of the residuals: this loses little on Gaussian noise


class Fit(NamedTuple):
    """One regression. The residuals are NaN where a value is missing, and the `scores` are 0."""

    slopes: dict[Term, float]
    z: dict[Term, float]
    residuals: Floats
    scores: Floats  # the weighted residuals
    n: int


class Autoregression:
    """The series of a table on one scale, less their nuisance, and the lags that predict each.

    Attributes
    ----------
    values : ndarray of shape (p, n)
        The series, in `units`.
    own, fits : list of Fit
        Each series on its own past, and also on the lags of others whose |z| passes `limit`.
    shocks, innovations : ndarray of shape (p, n)
        The residuals of those two.
    together : ndarray of shape (p, p)
        The size of the shocks' rank correlation within a row.
    misfit : ndarray of shape (p,)
        The |z| by which the size of each series' noise follows its predicted level.
    blocks : ndarray of int
        Numbers the runs of rows that are taken as independent.
    """

    def __init__(self, table: Table, depth: int, scale: str) -> None:
        self.table, self.depth, self.scale = table, depth, scale
        self.shift = table.timeline.shift
        columns = table.columns.copy()
        for column in columns:
            column[~np.isnan(column)] = on_scale(column[~np.isnan(column)], scale)
        rest = detrended(table, columns)
        # What the clock explains wholly, such as a law that came into force, leaves rounding error.
        self.units = size(rest) + 1e-3 * size(table.nuisance.residuals(columns))
        self.values = (rest / self.units[:, None]).round(4)
        chance = -scipy.special.stdtrit(table.n / 3, _LEVEL / (2 * table.p * (table.p - 1) * depth))
        self.limit = max(chance, _WEAKEST * table.n**0.5)
        self.own = [self._own_past(v) for v in progress(range(table.p), "Own pasts")]
        scores = np.array([fit.scores for fit in self.own])
        earlier = np.nan_to_num([self.shift(scores, lag + 1) for lag in range(depth)])
        self.fits = [self._with_others(v, earlier) for v in progress(range(table.p), "Lags")]
        self.shocks = np.array([fit.residuals for fit in self.own])
        self.innovations = np.array([fit.residuals for fit in self.fits])
        ranks = centred(ranks_of(self.shocks))
        self.together = np.abs(ranks @ ranks.T) / table.n
        sizes = centred(ranks_of(np.abs(self.innovations)))
        levels = centred(ranks_of(self.values - self.innovations))
        self.misfit = np.abs(np.vecdot(sizes, levels)) / table.n**0.5 * ~table.few_valued
        self.blocks = table.timeline.order.argsort() // round(table.n ** (1 / 3))

    def fit(self, v: int, terms: list[Term]) -> Fit:
        """Regress a series on some terms, in the rows that have all their values."""
        lagged = (self.shift(self.values[u], lag) for u, lag in terms)
        data = np.array([self.values[v], *lagged, np.ones(self.table.n)])
        held = ~np.isnan(data).any(axis=0)
        data[:, ~held] = 0
        y, x, n = data[0], data[1:], int(held.sum())
        if n < len(x) + MIN_ROWS:
            return Fit(
                dict.fromkeys(terms, np.nan), dict.fromkeys(terms, 0), self.values[v], 0 * y, 0
            )
        weights = prior = held / np.maximum(np.abs(x).max(axis=0) / EXTREME, 1) ** 2
        for _ in range(3):
            levers = np.linalg.pinv(x * weights @ x.T, 1e-12, hermitian=True) @ x * weights
            slopes = levers @ y
            left = y - slopes @ x
            student = student_weights(left, _WIDTH * size(left[held]) + 1e-9)
            weights = prior * student
        # A row with a large residual does not pull a slope back, each by its leverage on that one.
        curvature = np.vecdot(levers * (2 * student - 1), x).clip(0.1)
        errors = np.linalg.norm(levers * left, axis=1) / curvature * n / (n - len(x)) + 1e-9
        named, z = (dict(zip(terms, row, strict=False)) for row in (slopes, slopes / errors))
        return Fit(named, z, np.where(held, left, np.nan), weights * left, n)

    def pruned(self, v: int, kept: list[Term], tried: list[Term]) -> Fit:
        """Drop the weakest of the `tried` terms, until all the rest have a |z| above `limit`."""
        fit = self.fit(v, kept + tried)
        tried = sorted(tried, key=lambda term: abs(fit.z[term]))
        weak = tried and abs(fit.z[tried[0]]) <= self.limit
        return self.pruned(v, kept, tried[1:]) if weak else fit

    def _own_past(self, v: int) -> Fit:
        """Regress a series on its last value, and on each earlier one that adds to that."""
        fit = self.fit(v, [])
        for lag in range(1, self.depth + 1):
            more = self.fit(v, [*fit.z, (v, lag)])
            worthwhile = abs(more.z[v, lag]) > _OWN_LIMIT and more.n > _ROWS_KEPT * fit.n
            if worthwhile or (lag == 1 and more.n):
                fit = more
        return fit

    def _with_others(self, v: int, shocks: Floats) -> Fit:
        """Try the lags at which another's shocks go with the residual, the clearest first."""
        fit, past = self.own[v], list(self.own[v].z)
        untried = np.tile(np.arange(self.table.p) != v, (self.depth, 1))
        while len(fit.z) < fit.n / 5:
            z = untried * np.abs(shocks @ fit.scores) / np.sqrt(shocks**2 @ fit.scores**2 + 1e-30)
            k, u = divmod(int(z.argmax()), self.table.p)
            if z[k, u] < _PROMISING * self.limit:
                break
            untried[k, u] = False
            # A shock is a value less a part of the one before it, so both are offered.
            terms = {*fit.z, (u, k + 1), (u, min(k + 2, self.depth))}.difference(past)
            fit = self.pruned(v, past, sorted(terms))
        return fit


def autoregression(table: Table, lags: int | None, scale: str | None) -> Autoregression:
    """Fit on the given scale, or else the raw one unless normal scores steady the noise's size."""
    # A year of months if the rows can bear it, and three steps even if the table is wide.
    depth = lags or max(1, min(12, table.n // 15, max(3, min(150, table.n // 5) // table.p)))
    model = Autoregression(table, depth, scale or "raw")
    if scale or model.misfit.max() < model.limit:
        return model
    rival = Autoregression(table, depth, "normal")
    return min(model, rival, key=lambda model: np.linalg.norm(model.misfit))
