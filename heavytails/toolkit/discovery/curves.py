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


def designs(waves: dict[Column, int]) -> list[Floats]:
    """Stack the parents, a constant, and all their waves (for f), half (for σ), or none."""
    # With a coarser σ, the reverse of a pair with hidden groups fails, which gives false arrows.
    lines = np.vstack([x.regressors for x in waves])
    one = np.ones_like(lines[0])
    return [
        np.vstack([lines, one, *(x.waves[: int(share * count)] for x, count in waves.items())])
        for share in (1, 1 / 2, 0)
    ]


def fit_curves(y: Floats, mean: Floats, spread: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the e of y = f + e, and the e and σ of y = f + σe, by reweighted least squares."""

    def weights() -> Floats:
        return (_FREEDOM + 1) / (_FREEDOM * sigma**2 + residual**2)

    residual = y
    for _ in range(2):
        sigma = _SIGMA * typical_size(residual) + 1e-9
        residual = additive = y - _fitted(mean, y, weights())
    for _ in range(5):  # a step of Fisher's scoring for σ, and one for f
        working = np.log(sigma) + (weights() * residual**2 - 1) / _INFORMATION
        sigma = np.exp(_fitted(spread, working, 1.0).clip(-20, 60))
        residual = y - _fitted(mean, y, weights())
    return additive, residual / sigma, sigma


def curve_gain(y: Column, waves: dict[Column, int]) -> float:
    """Return the best gain of the two curves and of Poisson counts, less a nat a parameter."""
    mean, spread, line = designs(waves)
    *noises, sigma = fit_curves(y.target, mean, spread)
    additive, scaled = y.entropy - _FEE - total_entropy(np.array(noises))
    scaled -= np.log(sigma).sum() + len(spread) - 1
    return max(additive - len(mean), scaled - len(mean), _poisson_gain(y, line) - len(line)) + 1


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


def _fitted(design: Floats, response: Floats, weights: Floats | float) -> Floats:
    rooted = design * np.sqrt(weights)  # a matrix times its own transpose takes half the time
    gram = rooted @ rooted.T + _RIDGE * np.mean(weights) * np.eye(len(design))
    return np.linalg.solve(gram, design @ (weights * response)) @ design
