"""One slope, adjusted for whatever curves and products of the confounders the data call for.

A term is kept if it helps to predict either the cause or the outcome, which is the double
selection of Belloni, Chernozhukov and Hansen (2014). Its product with the cause lets the effect
differ between rows. That product is centred, so that the cause's own slope is the average effect.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations_with_replacement, starmap
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..._core.nuisance import Nuisance
from ..._core.ranks import ranks_of
from ..._core.support import Floats
from .lines import Fit, complete, least_squares, regress, within

_LEVEL = 0.01  # about the chance of adding a needless term, so plain data get the plain regression
_ROWS_FOR_TWO_LINES = 30  # for each term, which usually leaves ten in the smaller arm
_LONE_SHARE = 0.6  # one row with more of a slope's variance is all that shows that slope
_ROUNDS = 5  # of adding terms, since one can hide another. Two or three nearly always do
_DEGREE = 6  # of the polynomial in ranks, which then follows a step, a ceiling or a logarithm


class Slope(NamedTuple):
    """An estimate, and what it rests on."""

    estimate: Floats  # the slope, and then each row's influence on it
    shares: Floats  # of the rows in its variance, if their noises spread alike
    plain_variance: Floats  # that variance
    fit: Fit
    held: Floats  # the terms that were adjusted for


def curve(z: Floats) -> Floats:
    """Return terms that bend a (1, n) column: a polynomial in its ranks, and three for the tail."""
    places = 2 * ranks_of(z)[0] / z.size - 1
    bounded = np.polynomial.legendre.legvander(places, min(_DEGREE, int(z.size**0.25))).T
    return np.vstack([bounded[1:], np.abs(z), z * z, z * z * z])


def products(columns: list[Floats]) -> Iterator[Floats]:
    """Yield the squares and products of columns, each of which may be a set of indicators."""
    return starmap(scipy.linalg.khatri_rao, combinations_with_replacement(columns, 2))


def needed(
    terms: Iterable[Floats],
    fit: Fit,
    scores: Floats,
    nuisance: Nuisance,
    count: int,
    factor: Floats | None = None,
) -> Iterator[Floats]:
    """Yield the terms that the (k, n) scores call for.

    This is the score test that allows for unequal spread, with Bonferroni's level for `count`
    tests. A row's score counts in its own variance, so a lone extreme cannot call for a term.
    With a `factor`, it is the term's product with that which is tested.
    """
    for term in terms:
        tried = term if factor is None else term * factor
        rest = within(tried, fit.weights, nuisance)
        rest -= np.dot(rest @ (fit.pull * fit.weights).T, fit.design)
        rounding = 1e-15 * np.vecdot(tried, tried)
        for score in scores:
            parts = rest * score
            total = rest @ score
            spread = parts @ parts.T + np.diag(score @ score * rounding + 1e-100)
            statistic = total @ np.linalg.solve(spread, total)
            if scipy.special.chdtrc(len(term), statistic) * count < _LEVEL:
                yield term
                break


def slope(
    x: Floats,
    columns: list[Floats],
    past: list[Floats],
    nuisance: Nuisance,
    level: float | None,
    y: Floats,
) -> Slope:
    """Regress y on x, beside the `columns` and what they need, and straight lines in the `past`."""
    two_valued = np.isfinite(np.unique(x)).sum() == 2
    weights, values = complete([*columns, *past, x, y])
    values = within(values, weights)
    n = weights.sum()
    held = values[:-2]
    x, y = values[-2:]
    columns = [within(np.where(weights, z, 0), weights) for z in columns]
    curves = [curve(z) for z in columns if len(z) == 1]
    count = len(columns) ** 2
    more: Any = []
    for _ in range(_ROUNDS):
        held = np.vstack([held, *more])
        of_cause = least_squares(x, held, nuisance, weights)
        fit = regress(y, np.vstack([held, x]), nuisance, weights, level)
        scores = np.array([of_cause.scores, fit.scores])
        more = [*needed(chain(products(columns), curves), of_cause, scores, nuisance, count)]
        if not more:
            break
    if not fit.pull[-1].any():
        raise ValueError(
            "The cause follows from what is adjusted for, so nothing shows its effect. If it is "
            "constant within each unit or group, make one row of each with groupby(...).mean()."
        )

    # Two arms get a line each wherever there are the rows for it (Lin, 2013), so that an unequal
    # effect that is too weak for the test does no harm.
    two_lines = two_valued and not level and n > _ROWS_FOR_TWO_LINES * len(held)
    terms = (within(z, weights) for z in chain(columns, products(columns)))
    called_for = needed(terms, fit, fit.scores[None], nuisance, count, x)
    spread: Any = 0
    if modifiers := [*called_for, *(columns if two_lines else [])]:
        z = np.vstack(modifiers)
        held = np.vstack([held, z])
        fit = regress(y, np.vstack([held, x, x * z]), nuisance, weights, level)
        spread = fit.slopes[-len(z) :] @ z / n  # that of the rows' own effects

    # Dividing by 1 − leverage gives the change from leaving a row out, as in the estimator HC3.
    # Groups are left out whole, so their own levels cost nothing.
    groups = 0 if nuisance.groups is None else nuisance.groups.max()
    shared = nuisance.freedom - groups if nuisance else 1
    leverage = np.einsum("ki,ki->i", fit.pull, fit.design) * fit.weights + shared / n
    pull = fit.pull[len(held)]
    influence = pull * fit.scores / np.maximum(1 - leverage, 1e-6) + spread
    squares = pull @ pull
    shares = pull**2 / squares
    if two_valued and shares.max() > _LONE_SHARE:
        raise ValueError(
            "Only one row shows the effect of the cause. If it switches just once in a series, "
            "pass adjust=[] and no graph, to compare the times before and after."
        )
    return Slope(
        estimate=np.append(fit.slopes[len(held)], influence),
        shares=shares,
        plain_variance=squares * (fit.scores @ fit.scores) / n,
        fit=fit,
        held=held,
    )
