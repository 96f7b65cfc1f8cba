"""The shares behind the population values of Γ, Ψ and χ in a linear model.

A sum of heavy-tailed noises is extreme because one of them is. Given that variable i is
extreme, each noise is therefore the culprit with some probability, its share of the tail of i.
A variable j that the culprit reaches is extreme too, and any other is merely typical.
"""

import math
from collections.abc import Collection
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
import scipy

from .._core.options import SIDES, check_choice
from .._core.support import Floats, Name

_PRECISION = 1e-3  # of a tail index that is read off a density
_LIGHT = np.inf, 0.0  # the index and the size of a tail that is lighter than any power


def tail_shares(
    loadings: Floats, noises: Collection[Any], names: Collection[Name], tail: str
) -> Floats:
    """Return [i, a], the chance that noise a is the culprit, given that variable i is extreme.

    ``loadings[a, i]`` is its effect. The noises' upper tails come first, and then their lower ones.
    """
    check_choice("tail", tail, SIDES)
    power_law = cache(_power_law)  # many variables share one distribution
    index, log_size = np.transpose([power_law(e, side) for side in (1, -1) for e in noises])
    shares = np.zeros(loadings.T.shape)
    for side in SIDES[tail]:
        for name, pushes, row in zip(names, side * loadings.T, shares, strict=True):
            heaviest = index[pushes > 0].min()
            if np.isinf(heaviest):
                raise ValueError(
                    f"{name!r} has no power-law tail on a side that tail={tail!r} needs, so the "
                    "formula does not apply. Choose another tail, or noise such as stats.t(2)."
                )
            culprits = (pushes > 0) & (index < heaviest + _PRECISION)
            log_share = log_size[culprits] + heaviest * np.log(pushes[culprits])
            row[culprits] += scipy.special.softmax(log_share)
    return shares / len(SIDES[tail])


def _power_law(noise: Any, side: int) -> tuple[float, float]:
    """Read α and log(αc) off a density whose tail is c·x^(−α). A lighter tail has α = ∞."""
    if isinstance(noise, Real):
        return _LIGHT
    if not hasattr(noise, "pdf"):
        raise ValueError("Population tail coefficients need continuous noise.")
    if hasattr(noise, "dist") and noise.dist.name == "levy_stable":
        return _stable_law(side, *noise.args, **noise.kwds)
    quantile = noise.ppf if hasattr(noise, "ppf") else noise.icdf
    far = (quantile(0.75) - quantile(0.25)) * np.logspace(1, 20, 20)
    with np.errstate(all="ignore"):
        density = noise.logpdf(quantile(0.5) + side * far)
        slopes = -np.diff(density) / np.log(10)
        changes = np.nan_to_num(np.abs(np.diff(slopes)), nan=np.inf)
    # Some of SciPy's densities lose their precision far out, so read the steadiest slope.
    at = changes.argmin() + 1
    if changes.min() > _PRECISION or np.isfinite(quantile((1 + side) / 2)):
        return _LIGHT
    return round(slopes[at] - 1, 9), density[at] + slopes[at] * np.log(far[at])


def _stable_law(
    side: int, alpha: float, beta: float, loc: float = 0, scale: float = 1
) -> tuple[float, float]:
    """Use the known tail of a stable law, whose density SciPy cannot evaluate far out."""
    size = (1 + side * beta) * math.gamma(alpha + 1) * math.sin(math.pi * alpha / 2) / math.pi
    return (alpha, math.log(size * scale**alpha)) if size and alpha < 2 else _LIGHT
