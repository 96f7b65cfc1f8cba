"""From a causal order to a graph: choose each variable's parents by stepwise regression.

Least squares is blinded by very heavy-tailed noise, where one row can hold most of the variance
and hide every parent. There the same steps are taken under the row weights of the robust
regression. Arrays hold one row per variable.
"""

from typing import Any

import numpy as np

from .._core.support import Bools, Floats, Ints
from .regression import sandwich, student_weights
from .scaling import median, typical_size

_HEAVY_RATIO = 3.0  # root mean square over typical size: 1.7 for a Gaussian, 2.5 for Student's t(3)
_FAR = 3.5  # typical distances, at which a row's weight is halved, so that it cannot make an edge
_REWEIGHTINGS = 3  # more gave hardly better graphs, even with Cauchy noise
_LEAST_EIGENVALUE = 1e-7  # of a correlation matrix: below it, Cholesky keeps under nine digits


def pruned_weights(standardised: Floats, order: Ints, forbidden: Bools | None = None) -> Floats:
    """Return weights[i, j] of i → j among the standardised rows of a (p, n) array."""
    factor, weights = triangular_factor(standardised), np.zeros((len(order), len(order)))
    for j, v in enumerate(order):
        if allowed := [u for u in order[:j] if forbidden is None or not forbidden[u, v]]:
            family = [*allowed, v]
            weights[allowed, v] = parent_slopes(standardised[family], factor[:, family])
    return weights


def parent_slopes(values: Floats, factor: Floats) -> Floats:
    """Regress the last of some centred rows on those others that are worth their price.

    The columns of `factor` have the same inner products as those rows: see `triangular_factor`.
    """
    n = values.shape[1]
    slopes = _stepwise(factor, n)
    noise = _noise(values, slopes)
    if noise.std() <= _HEAVY_RATIO * typical_size(noise):
        return slopes

    values = values - median(values)[:, None]
    distance = np.linalg.norm(values[:-1] / typical_size(values[:-1])[:, None], axis=0)
    prior: Any = student_weights(distance, _FAR * typical_size(distance))
    for _ in range(_REWEIGHTINGS):
        student = student_weights(noise, 2 * typical_size(noise))
        weights = prior * student
        # The weights came from the residuals, which makes the slopes less sure than they look.
        inflation = sandwich(noise, student, prior) / np.mean(weights * noise**2)
        centred = values - np.average(values, axis=1, weights=weights, keepdims=True)
        slopes = _stepwise(triangular_factor(centred * np.sqrt(weights)), n, inflation)
        noise = _noise(values, slopes)
    return slopes


def triangular_factor(rows: Floats) -> Floats:
    """Return an upper triangular R such that RᵀR is the Gram matrix of the rows.

    Forming the Gram matrix squares the condition number, so where one outlier has made the rows
    nearly parallel, R comes from a QR decomposition of the rows themselves.
    """
    gram = rows @ rows.T
    lengths = np.sqrt(gram.diagonal())
    if np.linalg.eigvalsh(gram / np.outer(lengths, lengths))[0] > _LEAST_EIGENVALUE:
        return np.linalg.cholesky(gram).T
    return np.linalg.qr(rows.T, mode="r")


def _stepwise(factor: Floats, n: int, inflation: Floats | float = 1.0) -> Floats:
    r"""Start from the full model. Drop the weak regressors or, if there is none, add the best.

    Of m candidates, a k-th is taken if its squared t statistic exceeds `inflation` times
    :math:`\log n + \max(0, \log\frac{m-k+1}{k})`: the BIC, plus a price for having searched.
    """
    m = factor.shape[1] - 1
    k, chosen = np.arange(1, m + 1), np.ones(m, dtype=bool)
    shares = inflation * np.log(n * np.maximum(k[::-1] / k, 1)) / (n - 1 - k)  # of the residual
    for _ in range(4 * m):  # a limit, in case the search goes round in a circle
        inside, outside = np.flatnonzero(chosen), np.flatnonzero(~chosen)
        basis, triangle = np.linalg.qr(factor[:, inside])
        inverse, rest = np.linalg.inv(triangle), factor.T - factor.T @ basis @ basis.T
        squares, slopes = np.vecdot(rest, rest), np.zeros(m)
        slopes[inside] = inverse @ (factor[:, m] @ basis)
        # By how much dropping or adding each regressor would change the residual sum of squares.
        losses = slopes[inside] ** 2 / np.vecdot(inverse, inverse)
        gains = (rest[outside] @ rest[m]) ** 2 / squares[outside]
        if (weak := losses < shares[len(inside) - 1] * squares[m]).any():
            chosen[inside[weak]] = False
        elif len(outside) and gains.max() > shares[len(inside)] * (squares[m] - gains.max()):
            chosen[outside[gains.argmax()]] = True
        else:
            break
    return slopes


def _noise(values: Floats, slopes: Floats) -> Floats:
    noise = values[-1] - slopes @ values[:-1]
    return noise - median(noise)
