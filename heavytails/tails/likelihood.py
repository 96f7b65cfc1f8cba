"""The likelihood of a fitted tail, with standard errors and profile intervals for any quantity.

If an excess y has shape ξ and scale σ, then log(1 + ry)/r is exponential with mean σ, where
r = ξ/σ. We measure y in units of the largest excess. Then r > −1, and the parameters t = log(1 + r)
and log σ may be any real numbers. A third is the logarithm of the expected number of excesses.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import scipy
from numpy.typing import ArrayLike

from .._core.display import Display
from .._core.support import Floats

Function: TypeAlias = Callable[..., Any]

_STEP = 1e-4  # of a numerical derivative. The parameters are free of units.
_DROP = 1.9207  # half of the 95% quantile of χ² with one degree of freedom
_REACH = 50  # standard errors, beyond which no end of an interval is sought


@dataclass(frozen=True, eq=False, repr=False)
class TailEstimate(Display):
    """Return levels or expected shortfalls: numbers for one argument, and arrays for several.

    Attributes
    ----------
    estimate : float or ndarray
    interval : tuple
        The lower and the upper ends of 95% profile-likelihood intervals.
    at : float or ndarray
        The return periods, or the probabilities q.
    title : str
    """

    estimate: Any
    interval: tuple[Any, Any]
    at: Any
    title: str

    def _lines(self) -> list[str]:
        line = "{:g}: {:.4g} (95% interval {:.4g} to {:.4g})".format
        return [self.title, *map(line, *np.atleast_1d(self.at, self.estimate, *self.interval))]


def check_above(option: str, values: ArrayLike, lowest: float) -> Floats:
    """Return one or several finite numbers above a bound, as a flat array."""
    numbers = np.ravel(values)
    if numbers.dtype.kind not in "iuf" or not all((lowest < numbers) & (numbers < np.inf)):
        raise ValueError(
            f"{option} must be a finite number above {lowest:.4g}, but it is {values!r}."
        )
    return numbers


def tabulate(title: str, at: ArrayLike, found: ArrayLike) -> TailEstimate:
    """Lay out an estimate and two ends for each argument, in the shape of the arguments."""
    estimate, low, high = np.transpose(found) if np.ndim(at) else np.ravel(found).tolist()
    return TailEstimate(estimate, (low, high), at, title)


def derivative(f: Function, at: Floats) -> Floats:
    """Return central differences of f, with one row for each parameter."""
    return np.array([f(at + h) - f(at - h) for h in _STEP * np.eye(3)]) / (2 * _STEP)


def shape_of(parameters: Floats) -> float:
    """Return ξ = rσ."""
    return np.expm1(parameters[0]) * np.exp(parameters[1])


def hazard(y: Floats, parameters: Floats) -> Floats:
    """Return log(1 + ξy/σ)/ξ, which is minus the logarithm of the chance of exceeding y."""
    return np.log1p(np.expm1(parameters[0]) * y) / shape_of(parameters)


class Likelihood:
    """The likelihood that a Poisson process has these values, and no others above their floors.

    Excesses share one floor, the threshold. A block's maximum shows only that there is no other
    value above it, so it is its own floor. `fit` is the estimator for a shape of 0: it returns σ
    and the log count. `effect` is the design effect of their clusters.
    """

    def __init__(self, values: Floats, floors: Any, fit: Function, effect: float) -> None:
        self.origin = np.min(floors)
        self.effect = effect
        self.unit = values.max() - self.origin
        self.y, self.floors = ((x - self.origin) / self.unit for x in (values, floors))
        self.peak = self._maximise(fit)
        self.axes = np.full((3, 3), np.nan)  # a square root of the estimates' covariance
        if shape_of(self.peak) > -0.5:  # otherwise they are not asymptotically normal
            hessian = derivative(partial(derivative, self.log), self.peak)
            curvatures, directions = np.linalg.eigh(-hessian / self.effect)
            if curvatures.min() <= 0:
                raise ValueError("The likelihood has no peak. There are too few distinct values.")
            self.axes = directions / np.sqrt(curvatures)

    def log(self, parameters: Floats) -> float:
        """Return the log-likelihood."""
        _, log_scale, log_count = parameters
        log_rates = log_count - log_scale - (1 + shape_of(parameters)) * hazard(self.y, parameters)
        expected = np.exp(log_count - hazard(self.floors, parameters))
        return log_rates.sum() - expected.sum()

    def _maximise(self, fit: Function) -> Floats:
        """Search along t. Once it is fixed, the values log(1 + ry)/r have the shape 0."""

        def best_for(t: float) -> Floats:
            r = np.expm1(t)
            scale, log_count = fit(np.log1p(r * self.y) / r)
            if r * scale < -1:  # below a shape of −1, the likelihood has no bound
                scale = -1 / r
            return np.array([t, np.log(scale), log_count])

        # From a law that ends at the largest value, to one whose scale is far below the median.
        bounds = -6 - np.log(len(self.y)), 10 - 2 * np.log(np.median(self.y[self.y > 0]))
        found = scipy.optimize.minimize_scalar(lambda t: -self.log(best_for(t)), bounds=bounds)
        return best_for(found.x)

    def scale(self, parameters: Floats) -> float:
        """Return σ, in the user's units."""
        return self.unit * np.exp(parameters[1])

    def level(self, records: float, parameters: Floats) -> float:
        """Return u + σ(m^ξ − 1)/ξ, which is exceeded once in some records that hold m excesses."""
        m = records * np.exp(parameters[2])
        return self.origin + self.scale(parameters) * scipy.special.boxcox(m, shape_of(parameters))

    def inverse_shortfall(self, records: float, parameters: Floats) -> float:
        """Return 1 over the mean excess of the values beyond that level. It is 0 at ξ = 1."""
        excess = self.level(records, parameters) - self.origin
        return (1 - shape_of(parameters)) / (excess + self.scale(parameters))

    def delta(self, quantity: Function) -> tuple[float, float]:
        """Return a function of the parameters, and its standard error by the delta method."""
        return float(quantity(self.peak)), math.hypot(*derivative(quantity, self.peak) @ self.axes)

    @np.errstate(all="ignore")
    def profile(self, function: Function, *arguments: float) -> tuple[float, float, float]:
        """Return a function of the parameters at the peak, and its profile-likelihood interval.

        That is its range over the parameters whose log-likelihood is within 1.96²/2 of the peak.
        Clusters multiply this drop by their design effect d. A level also depends on the count of
        excesses, whose design effect is 2d − 1 if the clusters have geometric sizes with mean d.
        """
        quantity = partial(function, *arguments)
        estimate, error = self.delta(quantity)
        if math.isnan(error):
            return estimate, error, error
        effect = self.effect if function is shape_of else 2 * self.effect - 1
        lowest = self.log(self.peak) - effect * _DROP

        def at(z: Floats) -> Floats:
            return self.peak + self.axes @ z  # along these axes the region is nearly a ball

        def end(sign: int) -> float:
            found = scipy.optimize.minimize(  # arcsinh tames a quantity that grows exponentially
                lambda z: sign * np.arcsinh((quantity(at(z)) - estimate) / error),
                np.zeros(3),
                method="SLSQP",
                bounds=[(-_REACH, _REACH)] * 3,
                constraints={"type": "ineq", "fun": lambda z: self.log(at(z)) - lowest},
            )
            return float(quantity(at(found.x)))

        return estimate, end(1), end(-1)
