r"""The location-scale model :math:`Y = f(X) + \sigma(X)\,e`, where f and log σ are sums of curves.

Rows are weighted as under Student's t with five degrees of freedom, which loses a tenth of the
efficiency on Gaussian noise and lets no outlier steer a curve.
"""

import numpy as np
import scipy

from ..._core.support import Floats
from ..._numerics.entropy import total_entropy
from ..._numerics.scaling import typical_size
from .scales import Column

_FREEDOM = 5.0
_INFORMATION = 2 * _FREEDOM / (_FREEDOM + 3)  # of one row, on the logarithm of the spread
_SIGMA = 1.5  # typical sizes of a residual, to start with
_FEE = 8.0  # nats: without it, a curve beats a true line with heavy-tailed noise one time in five
_RIDGE = 1e-3  # the waves of a variable with few values, or of a smooth one, are nearly collinear

Terms = list[tuple[Column, int]]  # each parent, and how many waves are added to its line


def fit_curves(y: Floats, terms: Terms) -> tuple[Floats, Floats, Floats]:
    """Return the e of y = f + e, and the e and σ of y = f + σe, by reweighted least squares."""
    mean, spread = _design(terms, 1), _design(terms, 1 / 2)

    def weights() -> Floats:
        return (_FREEDOM + 1) / (_FREEDOM * sigma**2 + residual**2)

    residual = y
    for _ in range(2):
        sigma = np.full(len(y), _SIGMA * typical_size(residual) + 1e-9)
        residual = additive = y - _fitted(mean, y, weights())
    for _ in range(3):  # a step of Fisher's scoring for σ, and one for f
        working = np.log(sigma) + (weights() * residual**2 - 1) / _INFORMATION
        sigma = np.exp(_fitted(spread, working, np.ones(len(y))).clip(-20, 60))
        residual = y - _fitted(mean, y, weights())
    return additive, residual / sigma, sigma


def curve_gains(y: Column, terms: Terms) -> list[float]:
    """Return the gains of the two curves and of Poisson counts, less a nat for each parameter."""
    *noises, sigma = fit_curves(y.target, terms)
    additive, scaled = y.entropy - _FEE - total_entropy(np.array(noises))
    mean, spread, line = (len(_design(terms, share)) - 1 for share in (1, 1 / 2, 0))
    poisson = _poisson_gain(y, _design(terms, 0))
    return [additive - mean, scaled - np.log(sigma).sum() - mean - spread, poisson - line]


def _poisson_gain(y: Column, design: Floats) -> float:
    """Fit a log-linear rate, if the values are whole numbers of steps above the least."""
    steps = (y.values - y.levels[0]) / y.step
    if np.abs(steps - (counts := steps.round())).max() > 1e-3:
        return -np.inf
    rate = (counts + counts.mean()) / 2
    for _ in range(5):
        rate = np.exp(_fitted(design, np.log(rate) + counts / rate - 1, rate).clip(-20, 20))
    # The frequencies overfit by half a nat for each value.
    alone = y.counts @ np.log(y.counts / len(counts)) - len(y.counts) / 2
    return np.sum(counts * np.log(rate) - rate - scipy.special.gammaln(counts + 1)) - alone


def _design(terms: Terms, share: float) -> Floats:
    """Stack the parents, a share of their waves, and a constant."""
    parts = [part for x, count in terms for part in (x.regressors, x.waves[: int(share * count)])]
    return np.vstack([*parts, np.ones(parts[0].shape[1])])


def _fitted(design: Floats, response: Floats, weights: Floats) -> Floats:
    weighted = design * (weights / weights.mean())
    gram = weighted @ design.T + _RIDGE * np.eye(len(design))
    return np.linalg.solve(gram, weighted @ response) @ design
