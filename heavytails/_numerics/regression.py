"""The robust regression: many at once, by a likelihood that adapts to the tails of the noise.

Least squares wastes most of what heavy-tailed data know about a slope. Here each regression
starts from least squares with the most extreme rows damped, and is then reweighted towards
the maximum of a Student t likelihood.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.support import Floats
from .entropy import Singles, student_width

_CEILING = 1e9  # squared size, at which a row's weight is halved to keep the equations precise

Reals = NDArray[np.floating]


class RobustFit(NamedTuple):
    """The slopes and the residuals of each regression of a stack."""

    slopes: Floats
    residuals: Singles


def quick_fit(design: Floats, rounds: int = 1) -> RobustFit:
    """Regress the last row of each (m + 1, n) design on the others, which may include zero rows.

    The rows have a typical size near 1. Each round fits the noise's width, and reweights twice.
    """
    sizes = np.einsum("fkn,fkn->fn", design, design)
    fit = _weighted_fit(design, 1 / (1 + sizes / np.sqrt(design.shape[2])))
    for _ in range(rounds):
        width = student_width(np.sort(fit.residuals))
        for _ in range(2):
            fit = _weighted_fit(design, student_weights(fit.residuals, width) / (_CEILING + sizes))
    return fit


def student_weights(residuals: Reals, width: Reals | float) -> Reals:
    """Return the row weights under which least squares climbs a Student t likelihood."""
    return 1 / (1 + np.square(residuals / width))


def sandwich(residuals: Reals, student: Reals, prior: Floats) -> float:
    """Return what multiplies the inverse weighted Gram matrix to give the slopes' covariance.

    The `student` weights came from the residuals, so the usual mean square would be too small.
    """
    weights = prior * student
    curvature = max(np.mean(weights * (2 * student - 1)), 0.05 * prior.mean())
    return np.square(weights * residuals).mean() * weights.mean() / curvature**2


def _weighted_fit(design: Floats, weights: Floats) -> RobustFit:
    """Solve weighted least squares."""
    x = design[:, :-1]
    moments = (x * weights[:, None]) @ design.mT
    gram = moments[..., :-1]
    ridge = np.eye(x.shape[1]) * (1e-12 * gram + 1e-40)  # the rows of padding are zero
    slopes = np.linalg.solve(gram + ridge, moments[..., -1:]).mT
    residuals = design[:, -1] - (slopes @ x)[:, 0]
    return RobustFit(slopes[:, 0], residuals.clip(-1e12, 1e12).astype(np.float32))
