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

_EXTREME = 10.0  # typical sizes, at which a row's weight is halved: no light tail gets that far

Reals = NDArray[np.floating]


class RobustFit(NamedTuple):
    """The slopes and the residuals of each regression of a stack."""

    slopes: Floats
    residuals: Singles


def robust_fit(design: Floats, start: Floats, prior: Floats, rounds: int) -> RobustFit:
    """Regress the last row of each (m + 1, n) design on the others, which may include zero rows.

    The first fit has the row weights `start`. Each round then has `prior` times `student_weights`.
    """
    fit = _weighted_fit(design, start)
    for done in range(rounds):
        if done % 2 == 0:  # the width changes slowly
            width = student_width(np.sort(fit.residuals))
        fit = _weighted_fit(design, prior * student_weights(fit.residuals, width[:, None]))
    return fit


def quick_fit(design: Floats) -> RobustFit:
    """Do one round of `robust_fit`, with less weight on the rows that are extreme in the design."""
    prior = 1 / (_EXTREME**2 + np.einsum("fkn,fkn->fn", design[:, :-1], design[:, :-1]))
    return robust_fit(design, prior * student_weights(design[:, -1], _EXTREME), prior, rounds=1)


def student_weights(residuals: Reals, width: Reals | float) -> Reals:
    """Return the row weights under which least squares climbs a Student t likelihood."""
    return 1 / (1 + np.square(residuals / width))


def sandwich(residuals: Reals, student: Reals, prior: Floats | float = 1.0) -> Floats:
    """Return what multiplies the inverse weighted Gram matrix to give the slopes' covariance.

    The `student` weights came from the residuals, so the usual mean square would be too small.
    """
    weights = prior * student
    total = weights.mean(axis=-1)
    curvature = np.maximum((weights * (2 * student - 1)).mean(axis=-1), 0.05 * np.mean(prior))
    return np.square(weights * residuals).mean(axis=-1) * total / curvature**2


def _weighted_fit(design: Floats, weights: Floats) -> RobustFit:
    """Solve weighted least squares."""
    moments = (design[:, :-1] * weights[:, None]) @ design.mT
    diagonal = np.einsum("kii->ki", moments[:, :, :-1])
    diagonal[:] = diagonal * (1 + 1e-12) + 1e-30  # the rows of padding are zero
    slopes = np.linalg.solve(moments[:, :, :-1], moments[:, :, -1:])[..., 0]
    residuals = design[:, -1] - (slopes[:, None] @ design[:, :-1])[:, 0]
    return RobustFit(slopes, residuals.clip(-1e12, 1e12).astype(np.float32))
