"""Hill's estimator of the tail index."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import wrap

import numpy as np
import scipy

from .._core.display import Display
from .._core.options import SIDES, tail_sizes
from .._core.support import Floats, Name
from .._core.table import Data
from .clusters import check_margin, cluster_note, fit_effect
from .gamma import check_k
from .gpd import fit_gpd
from .ties import check_not_capped, largest

# Standard errors by which excesses must be heavier than exponential ones. Those of the far tail are
# few, and the user already suspects a power. The top quarter has many, but includes the body.
_FAR = 1.3
_QUARTER = 2.8


def hill_formula(top: Floats) -> float:
    """Return Hill's estimate of 1/α from the k + 1 largest values, in descending order."""
    return float(np.log(top[:-1] / top[-1]).mean())


@dataclass(frozen=True, repr=False)
class HillEstimate(Display):
    """What `hill` returns.

    Attributes
    ----------
    tail_index : float
        The estimate of α, or NaN if `hill` declined.
    standard_error : float
        α / √`effective_k`, which ignores bias.
    interval : tuple of float
        A 95% interval. To allow for bias, it also spans that of a generalised Pareto fit to the
        n^⅔ most extreme values, which does not depend on the origin.
    threshold : float
        The most extreme value that is not among the k. For the lower tail it is negative.
    k : int
    effective_k : float
        How many independent extremes the k are worth, if they come in clusters.
    tail : str
    reason : str
        What speaks against Hill's model, or "".
    """

    tail_index: float
    standard_error: float
    interval: tuple[float, float]
    threshold: float
    k: int
    effective_k: float
    tail: str
    reason: str

    @property
    def shape(self) -> float:
        """The shape ξ = 1/α."""
        return 1 / self.tail_index

    def _lines(self) -> list[str]:
        found = [
            f"Tail index α: {self.tail_index:.3g} (standard error {self.standard_error:.2g})",
            "95% interval, which also allows for bias: {:.3g} to {:.3g}".format(*self.interval),
        ]
        return [
            f"Hill estimate (k={self.k}, tail={self.tail!r}, threshold={self.threshold:.6g})",
            *(["No tail index is given."] if math.isnan(self.tail_index) else found),
            *cluster_note(self.k, self.effective_k),
            *wrap(self.reason, 80),
        ]


def hill(x: Data, *, k: int | None = None, tail: str = "upper") -> HillEstimate:
    r"""Estimate the tail index from the k most extreme values, by Hill's method.

    With the values sorted as :math:`X_{(1)} \ge X_{(2)} \ge \dots`,

    .. math:: \frac1{\hat\alpha} = \frac1k \sum_{m=1}^k \log \frac{X_{(m)}}{X_{(k+1)}}.

    The formula (Hill, 1975) assumes a power tail that is measured from zero. By default the index
    is NaN unless the tail is shown to be heavier than an exponential one, and a tail that is no
    power of the distance from zero is measured from the median. Ties from rounding are spread.

    Parameters
    ----------
    x : Series, 1-D array or one-column DataFrame
    k : int, optional
        From 2 to n − 1. By default ⌊√n⌋. With your own k you get the formula's value, and any
        objection in ``reason``. Look at `plots.hill` before you trust any one k.
    tail : {"upper", "lower", "both"}
        "lower" uses −x, and "both" uses the absolute values.

    Returns
    -------
    HillEstimate

    Examples
    --------
    >>> import heavytails as ht
    >>> estimate = ht.hill(1 + np.random.default_rng(0).pareto(2, size=10_000))
    >>> estimate.k, abs(estimate.tail_index - 2) < 2 * estimate.standard_error
    (100, True)
    """
    table = check_margin(x)
    table = replace(table, columns=tail_sizes(table.columns, tail))
    count = math.isqrt(table.n) if k is None else check_k(k, table.n)
    descending = np.sort(table.columns[0])[::-1]
    top = descending[: count + 1]
    check_positive(table.names[0], top, tail)
    check_not_capped(table.names[0], top)
    effect = fit_effect(table, count)
    far = largest(descending, min(round(table.n ** (2 / 3)), descending.argmin() - 1))
    origin, reason = _origin(descending, far, effect)
    index = 1 / hill_formula(largest(descending, count) - (0 if k else origin))
    effective_k = count / effect

    # The gamma law gives an interval for the noise. A generalised Pareto fit allows for bias.
    ends = (index * scipy.special.gammaincinv(effective_k, [0.025, 0.975]) / effective_k).tolist()
    with suppress(ValueError):  # if there are too few values for that fit
        shapes = fit_gpd(table, threshold=far[-1]).interval
        ends += [1 / shape if shape > 0 else math.inf for shape in shapes]
    return HillEstimate(
        tail_index=index,
        standard_error=index / math.sqrt(effective_k),
        interval=(min(ends), max(ends)),
        threshold=float(top[-1]) * SIDES[tail][0],
        k=count,
        effective_k=effective_k,
        tail=tail,
        reason=reason,
    )


def _heaviness(top: Floats) -> float:
    """Return the score test of ξ = 0. Exponential excesses y have a variance of (mean y)²."""
    y = top[:-1] - top[-1]
    return np.sqrt(len(y)) * (np.var(y / y.mean()) - 1) / 2 if y.any() else 0.0


def _origin(descending: Floats, far: Floats, effect: float) -> tuple[float, str]:
    """Return the point from which the tail is a power, or NaN if it is none, and say why."""
    quarter = largest(descending, int(np.sum(descending > 0)) // 4)
    strict = _QUARTER * math.sqrt(effect)
    if _heaviness(far) < _FAR and _heaviness(quarter) < strict:
        return math.nan, "The data do not show a tail heavier than an exponential one. Use fit_gpd."
    # If the tail is a power of the distance from zero, its logarithms are exponential.
    if 0 < (median := np.median(descending)) < quarter[-1] and _heaviness(np.log(quarter)) > strict:
        return median, "The values look shifted. With the default k, the origin is their median."
    return 0.0, ""


def check_positive(name: Name, top: Floats, tail: str) -> None:
    """Refuse to take logarithms of descending values that reach zero."""
    if top[-1] <= 0:
        raise ValueError(
            f"With tail={tail!r}, only {np.count_nonzero(top > 0)} values of {name!r} lie beyond "
            f"zero, and this k needs {len(top)}. Choose tail='upper' for large "
            "positive values, tail='lower' for large negative ones or tail='both' for absolute "
            "values, or use a smaller k."
        )
