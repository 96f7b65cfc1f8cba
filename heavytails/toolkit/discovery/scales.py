"""The scales on which a line may fit, and one column made ready for regressions.

Besides the data as given and their logarithm, each scale replaces the ranks of a column by the
quantiles of one law.
"""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import scipy

from ..._core.support import Floats
from ..._numerics.entropy import total_entropy
from ..._numerics.scaling import median, standardise
from .independence import polynomials

# Each law as SciPy's name and its shape parameters.
_LAWS: dict[str, tuple[Any, ...]] = {
    "normal": ("norm",),
    "t(4)": ("t", 4),
    "t(2)": ("t", 2),
    "t(1)": ("cauchy",),
    "triangular": ("triang", 0.5),
    "Gumbel": ("gumbel_r",),
    "Fréchet(3)": ("invweibull", 3),
    "Fréchet(1.5)": ("invweibull", 1.5),
}
_MIRRORED = ("mirrored Gumbel", "mirrored Fréchet(3)", "mirrored Fréchet(1.5)")
SCALES = ("raw", "log", *_LAWS, *_MIRRORED)
MOST_WAVES = 15  # in one curve: enough for a step


@lru_cache(maxsize=32)
def quantiles(scale: str, n: int) -> Floats:
    """Return what the ranks 1 to n become on a scale."""
    if scale in _MIRRORED:
        return -quantiles(scale.removeprefix("mirrored "), n)[::-1]
    name, *shapes = _LAWS[scale]
    return getattr(scipy.stats, name).ppf(np.arange(1, n + 1) / (n + 1), *shapes)


def on_scale(values: Floats, scale: str) -> Floats:
    """Transform a column that has no gaps. Equal values stay equal."""
    if scale == "raw":
        return values
    if scale == "log":
        return _logarithm(values - median(values))
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    totals = np.add.reduceat(quantiles(scale, len(values)), counts.cumsum() - counts)
    return (totals / counts)[level]


def _logarithm(centred: Floats) -> Floats:
    """Take logarithms from the origin that puts both extremes equally far from the median."""
    low, high = -centred.min(), centred.max()
    if high < low:
        return -_logarithm(-centred)
    rate = max(high / (low + 1e-9 * high) - 1, 1e-6) / high
    return np.log1p(centred * rate)


class Column:
    """One variable on a scale, with median 0 and a typical size of 1. `seed` is its own number.

    Attributes
    ----------
    target : ndarray of shape (n,)
        The values with their ties spread over the step to which they were rounded. A repeated
        value has no density, and a regression could gain without limit by reproducing it.
    regressors : ndarray of shape (d, n)
        The values with their ties or, for labels in no order, an indicator of each label but one.
    scaled : ndarray of shape (d, n)
        The same in the units of the scale, and not centred.
    """

    def __init__(self, values: Floats, scale: str, nominal: bool, seed: int) -> None:
        self.values, self.nominal = values, nominal
        self.levels, level, self.counts = np.unique(values, return_inverse=True, return_counts=True)
        # The rows come in `canonical` order, so fixed random numbers ignore the layout too.
        shifts = np.random.default_rng(seed).triangular(-1, 0, 1, len(values))
        shifts *= np.sign(values[(values != values[0]).argmax()] - values[0]) or 1  # to mirror too
        self.step = median(np.diff(self.levels)) if len(self.levels) > 1 else 1.0
        spread = on_scale(values + self.step * shifts * (self.counts > 1)[level], scale)
        centre = median(spread)
        unit = median(np.abs(spread - centre))
        self.target = (spread - centre) / unit
        if nominal:
            self.regressors = self.scaled = 1.0 * (values == self.levels[1:, None])
        else:
            self.scaled = on_scale(values, scale)[None]
            self.regressors = (self.scaled - centre) / unit

    @cached_property
    def entropy(self) -> float:
        """The number of rows times the entropy of the `target`."""
        return total_entropy(self.target[None])[0]

    @cached_property
    def polynomials(self) -> Floats:
        """What the test of independence needs of the `target`."""
        return polynomials(self.target)

    @cached_property
    def scores(self) -> Floats:
        """The normal scores, or the indicators of the labels, as orthonormal rows."""
        rows = self.regressors if self.nominal else on_scale(self.values, "normal")[None]
        return np.linalg.qr(standardise(rows).T).Q.T

    @cached_property
    def waves(self) -> Floats:
        """Ever finer cosines, from which a smooth function of the variable can be built."""
        # They are spread partly by rank and partly by size, so as to reach into the tails.
        spread = on_scale(self.values, "normal") + np.arcsinh(self.regressors[0])
        place = (spread - spread.min()) / (np.ptp(spread) + 1e-12)
        count = min(MOST_WAVES, len(self.levels) - 1 - len(self.regressors))
        return np.cos(np.pi * np.arange(1, count + 1)[:, None] * place)
