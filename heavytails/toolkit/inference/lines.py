"""Least squares, quantile regression and logistic regression, beside a table's nuisance.

The nuisance is removed from both sides first, which leaves the slopes as they are (the theorem of
Frisch, Waugh and Lovell). Regressors are the rows of a (k, n) array. A row of the table that has
a gap gets the weight 0, and any finite values.
"""

from math import isqrt
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..._core.nuisance import Nuisance
from ..._core.support import Bools, Floats
from ...tails.hill import hill_formula

_SPARE_ROWS = 4  # beyond the number of columns, to estimate an error from
_COLLINEAR = 1e-8  # a regressor of which less is left follows from the others, up to rounding
_NEWTON_STEPS = 8  # enough for a logistic fit, and it ends if the groups are separated
_FAR_ODDS = 15  # a logarithm of odds beyond which a row's weight would round to nothing


class Fit(NamedTuple):
    """A regression. The error of its slopes is nearly ``pull @ scores``."""

    slopes: Floats  # 0 for a regressor that the earlier ones fix, as is its pull
    residuals: Floats
    scores: Floats  # the slope of the loss at each residual
    pull: Floats  # (XᵀWX)⁻¹Xᵀ
    design: Floats  # X, less the nuisance
    weights: Floats


def complete(values: Any) -> tuple[Floats, Floats]:
    """Give the weight 1 to the rows with no gap, and return the values there, or else 0."""
    values = np.vstack(values)
    rows = np.isfinite(values).all(axis=0)
    if rows.sum() < len(values) + _SPARE_ROWS:
        raise ValueError(
            f"A regression with {len(values)} columns needs more rows in which all of them have "
            f"values than {rows.sum()}. Use more rows, fewer columns or fewer lags."
        )
    return rows * 1.0, np.where(rows, values, 0)


def within(values: Floats, weights: Floats, nuisance: Nuisance | None = None) -> Floats:
    """Return what a constant and the nuisance leave of each variable, or 0 where the weight is."""
    if nuisance:
        values = nuisance.residuals(values, weights)
    values = values - values @ weights[:, None] / weights.sum()
    values[..., weights == 0] = 0
    return values


def least_squares(y: Floats, x: Floats, nuisance: Nuisance | None, weights: Floats) -> Fit:
    """Minimise the weighted sum of squared residuals."""
    values = within(np.vstack([x, y]), weights, nuisance)
    design = values[:-1]
    y = values[-1]
    triangle = np.linalg.qr((design * np.sqrt(weights)).T, "r")
    kept = np.abs(triangle.diagonal()) > _COLLINEAR * np.abs(x).max(axis=1)
    inverse = np.zeros((len(x), kept.sum()))
    inverse[kept] = np.linalg.inv(np.linalg.qr(triangle[:, kept], "r"))
    pull = inverse @ (inverse.T @ design)
    slopes = pull @ (weights * y)
    residuals = y - slopes @ design
    return Fit(slopes, residuals, residuals, pull, design, weights)


def regress(y: Floats, x: Floats, nuisance: Nuisance, weights: Floats, level: float | None) -> Fit:
    """Fit the mean or, if there is a `level`, that quantile (Koenker and Bassett, 1978)."""
    fit = least_squares(y, x, nuisance, weights)
    if level is None:
        return fit
    # Solve for the step from least squares, in units in which all values are of moderate size.
    # The dual linear program maximises Σ yᵢaᵢ, with Σ xᵢaᵢ = 0 and level − 1 ≤ aᵢ ≤ level.
    unit = np.abs(fit.residuals).mean()
    directions = fit.pull / (np.abs(fit.pull).max(axis=1, keepdims=True) + 1e-300)
    design = scipy.sparse.vstack([nuisance.design.T, directions])
    solved = scipy.optimize.linprog(
        -fit.residuals / unit,
        A_eq=design,
        b_eq=np.zeros(design.shape[0]),
        bounds=np.outer(weights, [level - 1, level]),
        method="highs-ipm",
        options={"presolve": False},
    )
    residuals = fit.residuals + unit * solved.eqlin.marginals @ design
    # Powell's estimate of the density at 0 counts the residuals in a window, here nearly Hall and
    # Sheather's. Those that the line was drawn through say nothing of it, and get the average.
    sizes = np.abs(residuals) * weights
    off = sizes > 1e-7 * unit
    width = np.quantile(sizes[off], 8 * level * (1 - level) / np.cbrt(weights.sum()))
    near = sizes <= width
    density = weights * np.where(off, near + 1e-6, near[off].mean()) / (2 * width)
    slopes = fit.slopes + fit.pull @ (fit.residuals - residuals)
    dense = least_squares(y, fit.design * fit.pull.any(axis=1, keepdims=True), None, density)
    return dense._replace(slopes=slopes, residuals=residuals, scores=solved.x)


def propensity(treated: Bools, z: Floats, nuisance: Nuisance, rows: Bools) -> Floats:
    """Return each row's chance of treatment, from a logistic regression by Newton's method."""
    odds: Any = 0.0
    chance: Any = 0.5
    for _ in range(_NEWTON_STEPS):
        variance = chance * (1 - chance)
        working = odds + (treated - chance) / variance
        fitted = working - least_squares(working, z, nuisance, rows * variance).residuals
        odds = fitted.clip(-_FAR_ODDS, _FAR_ODDS)
        chance = scipy.special.expit(odds)
    return chance


def lacks_variance(residuals: Floats) -> bool:
    """Whether Hill's estimate of the tail index, from the √n largest residuals, is below 2."""
    sizes = np.sort(np.abs(residuals - np.median(residuals)))[::-1]
    # If most residuals are equal, a median would see no effect at all.
    return np.median(sizes) > 0 and hill_formula(sizes[: isqrt(len(sizes)) + 1]) > 0.5
