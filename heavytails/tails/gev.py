"""The generalised extreme value fit to block maxima."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from .._core.display import Display
from .._core.support import Floats
from .._core.table import Data
from .clusters import check_margin, fit_effect
from .likelihood import Likelihood, TailEstimate, check_above, shape_of, tabulate
from .ties import check_not_capped


@dataclass(frozen=True, eq=False, repr=False)
class GEVFit(Display):
    """What `fit_gev` returns.

    Attributes
    ----------
    location, scale, shape : float
        The estimates of μ, σ and ξ.
    shape_se : float
        The standard error of ξ. NaN for a shape of −½ or less, where the usual theory fails.
    maxima : ndarray
        The values, sorted.
    """

    location: float
    scale: float
    shape: float
    shape_se: float
    maxima: Floats
    _likelihood: Likelihood

    def return_level(self, blocks: ArrayLike) -> TailEstimate:
        """Estimate μ + σ(m^ξ − 1)/ξ with m = −1/log(1 − 1/T), which one maximum in T exceeds.

        Parameters
        ----------
        blocks : float, or several
            The return period T. For annual maxima it is in years.

        Returns
        -------
        TailEstimate
        """
        waits = -1 / np.log1p(-1 / check_above("blocks", blocks, 1))
        found = [self._likelihood.profile(self._likelihood.level, m) for m in waits]
        return tabulate("Return levels by period in blocks", blocks, found)

    def _lines(self) -> list[str]:
        return [
            f"Generalised extreme value fit (n={len(self.maxima)})",
            f"Location μ: {self.location:.5g}, scale σ: {self.scale:.5g}",
            f"Shape ξ: {self.shape:.3f} (standard error {self.shape_se:.3f})",
        ]


def fit_gev(maxima: Data) -> GEVFit:
    r"""Fit a generalised extreme value distribution to block maxima, by maximum likelihood.

    .. math:: \mathbb{P}(M \le z) = \exp\bigl(-(1 + \xi (z - \mu) / \sigma)^{-1/\xi}\bigr)

    The shape ξ is positive for a heavy tail, as in Coles (2001), evd and extRemes, whereas
    ``scipy.stats.genextreme`` takes −ξ. It is kept at −1 or above.

    Parameters
    ----------
    maxima : Series, 1-D array or one-column DataFrame
        One for each block, such as ``x.resample("YE").max()``. Leave out incomplete blocks.

    Returns
    -------
    GEVFit

    Examples
    --------
    >>> import heavytails as ht
    >>> fit = ht.fit_gev(np.random.default_rng(0).pareto(2, size=(200, 365)).max(axis=1))
    >>> abs(fit.shape - 1 / 2) < 2 * fit.shape_se
    True
    """
    table = check_margin(maxima)
    ordered = np.sort(table.columns[0])
    check_not_capped(table.names[0], ordered)
    likelihood = Likelihood(ordered, ordered, _fit_gumbel, fit_effect(table, table.n))
    shape, shape_se = likelihood.delta(shape_of)
    location = likelihood.level(1, likelihood.peak)
    scale = likelihood.scale(likelihood.peak) + shape * (location - ordered[0])
    return GEVFit(float(location), float(scale), shape, shape_se, ordered, likelihood)


def _fit_gumbel(w: Floats) -> tuple[float, float]:
    """Return σ and μ/σ of Gumbel's law, by maximum likelihood."""
    location, scale = scipy.stats.gumbel_r.fit(w / w.mean())
    return scale * w.mean(), location / scale
