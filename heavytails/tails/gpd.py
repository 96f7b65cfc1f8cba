"""The generalised Pareto fit above a threshold, and what it says of values beyond the data."""

import math
from dataclasses import dataclass
from functools import cached_property
from textwrap import wrap

import numpy as np
import scipy
from numpy.typing import ArrayLike

from .._core.display import Display
from .._core.options import check_level
from .._core.support import Floats
from .._core.table import Data
from .clusters import check_margin, cluster_note, fit_effect
from .events import years_of
from .likelihood import Likelihood, TailEstimate, check_above, hazard, shape_of, tabulate
from .ties import check_not_capped, unrounded

_FEWEST = 10  # excesses
_OUTLIER_COST = 30  # so that the tests of three spacings add at most a tenth to the false alarms
# With both parameters fitted, the limit law of A² is very nearly log-normal. By shape, these are
# its median and the spread of its logarithm. They match Choulakian and Stephens' (2001) table.
_SHAPES = [-0.5, -0.25, 0, 0.5, 1]
_MEDIANS = [0.495, 0.435, 0.397, 0.356, 0.337]
_SPREADS = [0.595, 0.567, 0.545, 0.515, 0.496]


def anderson_darling(z: Floats, shape: float, effect: float) -> float:
    """Return the p-value of A², a distance of sorted values z from the exponential law."""
    k = len(z)
    log_cdf = np.log(-np.expm1(-z))
    statistic = (-k - np.arange(1, 2 * k, 2) @ (log_cdf - z[::-1]) / k) / effect
    median = np.interp(shape, _SHAPES, _MEDIANS)
    spread = np.interp(shape, _SHAPES, _SPREADS)
    return float(scipy.special.ndtr(np.log(median / statistic) / spread))


@dataclass(frozen=True, eq=False, repr=False)
class GPDFit(Display):
    """What `fit_gpd` returns.

    Attributes
    ----------
    shape, scale : float
        The estimates of ξ and σ.
    shape_se, scale_se : float
        Their standard errors. NaN for a shape of −½ or less, where the usual theory fails.
    log_likelihood : float
    threshold : float
        For rounded data, it is moved to the lower edge of the first rounding cell above it.
    excesses : ndarray
        The amounts by which values exceed the threshold, sorted.
    k : int
        The number of excesses.
    effective_k : float
        How many independent excesses these are worth, if they come in clusters.
    n : int
        The number of all values. For the result of `decluster`, that of the series it was given.
    """

    shape: float
    scale: float
    shape_se: float
    scale_se: float
    log_likelihood: float
    threshold: float
    excesses: Floats
    k: int
    effective_k: float
    n: int
    _years: float | None
    _likelihood: Likelihood

    @property
    def tail_index(self) -> float:
        """The tail index α = 1/ξ. It is infinite unless the shape is positive."""
        return 1 / self.shape if self.shape > 0 else math.inf

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A 95% profile-likelihood interval for the shape."""
        return self._likelihood.profile(shape_of)[1:]

    @cached_property
    def p_value(self) -> float:
        """The test of the fit: Anderson and Darling's, and one of whether the top stands apart."""
        if math.isnan(self.shape_se):
            return math.nan
        z = hazard(self._likelihood.y, self._likelihood.peak)
        # Times their rank, the top spacings of exponential values z are exponential with mean 1.
        outlier = _OUTLIER_COST * math.exp(-max(np.diff(z[-4:]) * [3, 2, 1]))
        return min(anderson_darling(z, self.shape, self._likelihood.effect), outlier)

    def quantile(self, q: float) -> float:
        """Return the value that a share 1 − q of all `n` values exceed, by the fitted tail."""
        return float(self._likelihood.level(self._records(q), self._likelihood.peak))

    def return_level(self, years: ArrayLike, per_year: float | None = None) -> TailEstimate:
        """Estimate u + σ(m^ξ − 1)/ξ, the level that is exceeded on average once in some years.

        Here m is the expected number of excesses in that time (Coles, 2001). Each value of a
        cluster counts. To count a flood of several days once, fit the result of `decluster`.

        Parameters
        ----------
        years : float, or several
        per_year : float, optional
            The number of values in a year, before any `decluster`. By default the dates tell it.

        Returns
        -------
        TailEstimate
        """
        record = self.record_years(per_year)
        periods = check_above("years", years, record / self.k)
        found = [self._likelihood.profile(self._likelihood.level, t / record) for t in periods]
        title = f"Return levels by period in years (from a record of {record:.4g} years)"
        return tabulate(title, years, found)

    def expected_shortfall(self, q: ArrayLike) -> TailEstimate:
        """Estimate (x + σ − ξu)/(1 − ξ), the mean of the values beyond the q-quantile x.

        It is infinite if ξ ≥ 1, and so is an end of its interval that such a shape reaches.

        Parameters
        ----------
        q : float, or several

        Returns
        -------
        TailEstimate
        """
        found = [
            self._likelihood.profile(self._likelihood.inverse_shortfall, self._records(p))
            for p in np.ravel(q)
        ]
        with np.errstate(divide="ignore"):  # the reciprocal swaps the two ends
            shortfalls = self.threshold + 1 / np.maximum(found, 0)[:, [0, 2, 1]]
        return tabulate("Expected shortfall by quantile", q, shortfalls)

    def record_years(self, per_year: float | None = None) -> float:
        """Return the length of the record in years, from `per_year` or else from its dates."""
        if per_year is not None:
            return self.n / check_above("per_year", per_year, 0).item()
        if self._years is None:
            raise ValueError("The index has no dates. Pass per_year=, such as 365.25 for days.")
        return self._years

    def _records(self, q: float) -> float:
        """Return how many records like this one it takes to exceed the q-quantile once."""
        if check_level("q", q) < (lowest := 1 - self.k / self.n):
            raise ValueError(f"The fit covers only quantiles from {lowest:.4g} up, but q is {q}.")
        return 1 / (self.n * (1 - q))

    def _lines(self) -> list[str]:
        check = f"Test of fit: p = {self.p_value:.2g}"
        if math.isnan(self.p_value):
            check = "The tail ends so abruptly that standard errors and the test do not apply."
        elif self.p_value < 0.05:
            check += (
                f". The fit is poor. Check the top value, {self.threshold + self.excesses[-1]:g}, "
                "look at plots.gpd_qq, and try a higher threshold."
            )
        return [
            f"Generalised Pareto fit (threshold={self.threshold:.6g}, k={self.k}, n={self.n})",
            f"Shape ξ: {self.shape:.3f} (standard error {self.shape_se:.3f}), "
            "95% interval {:.2f} to {:.2f}".format(*self.interval),
            f"Scale σ: {self.scale:.5g} (standard error {self.scale_se:.4g})",
            *cluster_note(self.k, self.effective_k),
            *wrap(check, 80),
        ]


def fit_gpd(x: Data, *, threshold: float) -> GPDFit:
    r"""Fit a generalised Pareto distribution above a threshold u, by maximum likelihood.

    .. math:: \mathbb{P}(X - u > y \mid X > u) = (1 + \xi y / \sigma)^{-1/\xi}

    This is the method of peaks over threshold (Coles, 2001). The shape ξ has the sign of
    ``scipy.stats.genpareto``, evd and extRemes, and is kept at −1 or above. Standard errors grow
    if the excesses come in clusters. Ties from rounding are spread over their cells.

    Parameters
    ----------
    x : Series, 1-D array or one-column DataFrame
        All the values, or the result of `decluster`. For the lower tail, pass ``-x``.
    threshold : float
        In the units of x. At least 10 values must lie strictly above it.

    Returns
    -------
    GPDFit

    Examples
    --------
    >>> import heavytails as ht
    >>> fit = ht.fit_gpd(np.random.default_rng(0).pareto(2, size=10_000), threshold=2)
    >>> low, high = fit.return_level(100, per_year=100).interval
    >>> low < 99 < high  # the true level
    True
    """
    table = check_margin(x)
    threshold = check_above("threshold", threshold, -np.inf).item()
    values = np.sort(table.columns[table.columns > threshold])
    if (k := len(values)) < _FEWEST:
        raise ValueError(
            f"At least {_FEWEST} values must exceed the threshold {threshold:g}, but "
            f"{k} of {table.n} do. Try np.quantile(x, 0.9), or a lower one."
        )
    check_not_capped(table.names[0], values)
    spread, step = unrounded(values)
    if step:
        threshold = values[0] - step / 2
    likelihood = Likelihood(
        spread, threshold, lambda w: (w.mean(), np.log(k)), fit_effect(table, k)
    )
    shape, shape_se = likelihood.delta(shape_of)
    scale, scale_se = likelihood.delta(likelihood.scale)
    # The record that `decluster` was given, unless x is only a selection of its events.
    n, years = getattr(x, "attrs", {}).get(
        f"record of {table.n} events", (table.n, years_of(table))
    )
    return GPDFit(
        shape=shape,
        scale=scale,
        shape_se=shape_se,
        scale_se=scale_se,
        log_likelihood=-k * (math.log(scale) + shape + 1),
        threshold=float(threshold),
        excesses=spread - threshold,
        k=k,
        effective_k=k / likelihood.effect,
        n=n,
        _years=years,
        _likelihood=likelihood,
    )
