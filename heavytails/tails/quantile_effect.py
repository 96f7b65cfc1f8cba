"""The effect of a treatment on a high quantile, which may lie beyond all the data.

Firpo (2007) weights each arm by its inverse propensity, so that it stands for all the rows.
Deuber, Li, Engelke and Maathuis (arXiv 2110.06627) extrapolate the weighted tail of each arm.
"""

from functools import partial

import numpy as np

from .._core.dependence import covariance
from .._core.support import Bools, Floats, Ints

FEWEST_BEYOND = 10  # with fewer rows above it, a sample quantile has no reliable interval
_POWER = 0.65  # the authors' k is n to this power
_RARE = 0.02  # a row whose chance of an arm is this far below the average has no counterpart there


def extremal_quantile(y: Floats, weights: Floats, level: float) -> tuple[float, Floats]:
    r"""Return :math:`u\,(k / np)^\xi`, and each row's influence on its logarithm.

    Here p = 1 − `level`, u is the weighted quantile at 1 − k/n, and ξ is Hill's weighted estimate
    :math:`\sum_i w_i \log(y_i / u)_+ / k`. The `weights` have mean 1.
    """
    k = len(y) ** _POWER
    threshold = np.quantile(y, 1 - k / len(y), weights=weights, method="inverted_cdf")
    above = weights * (y > threshold)
    if threshold <= 0 or np.count_nonzero(above) < FEWEST_BEYOND / 2:
        raise ValueError(
            "A quantile so far out needs a Pareto tail in each arm, but one has too few extremes, "
            "or they do not lie on that side of 0. Ask for a less extreme quantile."
        )
    logs = np.log(np.maximum(y / threshold, 1))
    shape = above @ logs / k
    reach = np.log(k / len(y) / (1 - level))
    influence = above * (reach * (logs - shape) + shape) / k
    return threshold * np.exp(shape * reach), influence


def weighted_quantile(
    y: Floats, weights: Floats, level: float, blocks: Ints
) -> tuple[float, float, bool]:
    """Return a quantile of one arm, its standard error, and whether it was extrapolated."""
    at = partial(np.quantile, y, weights=weights, method="inverted_cdf")
    quantile = at(level)
    if np.count_nonzero(weights[y >= quantile]) > FEWEST_BEYOND:
        # Woodruff's method: move the level by two standard errors of the share below. The
        # quantile moves further on one side, and that side counts.
        error = covariance(weights * ((y < quantile) - level) / len(y), blocks).item() ** 0.5
        ends = at(np.clip(level + error * np.r_[-2, 2], 0, 1))
        return quantile, np.abs(ends - quantile).max() / 2, False
    quantile, influence = extremal_quantile(y, weights, level)
    return quantile, quantile * covariance(influence, blocks).item() ** 0.5, True


def quantile_effect(
    y: Floats, treated: Bools, propensity: Floats, blocks: Ints, level: float
) -> tuple[Floats, Floats, bool]:
    """Return the difference of the arms' quantiles, its standard error, and if it extrapolates."""
    sign = np.sign(level - 0.5)  # a lower tail is the upper tail of −y
    arms = []
    for arm, chance in [(treated, propensity), (~treated, 1 - propensity)]:
        if np.quantile(chance, 0.05) < _RARE * chance.mean():
            raise ValueError(
                "What is adjusted for nearly fixes the cause, so many rows have no counterpart in "
                "the other arm. Keep the kinds of row in which both values of the cause occur."
            )
        weights = arm / chance / np.mean(arm / chance)
        arms.append(weighted_quantile(sign * y, weights, max(level, 1 - level), blocks))
    (one, zero), errors, extrapolated = zip(*arms, strict=True)
    return sign * (one - zero), np.hypot(*errors), any(extrapolated)
