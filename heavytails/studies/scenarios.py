"""Eighteen kinds of data on which to compare methods, within their assumptions and beyond."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import stats

from .._core.support import nx
from ..models.sem import LinearSEM
from .models import random_sem

Draw: TypeAlias = "tuple[pd.DataFrame, nx.DiGraph]"
Scenario: TypeAlias = Callable[[np.random.Generator], Draw]


def regimes(*, n: int = 1_000, p: int = 10) -> dict[str, Scenario]:
    """Return the 18 regimes by name. Each draws a fresh `random_sem` for every data set.

    Eight have Student t noise of index 1.5 or 3.5, and are linear, confounded, nonlinear (a
    parent acts only outside its 5% and 95% quantiles) or seen through uniform margins. Six
    vary the noise. Four have positive weights, among them a max-linear model.

    Returns
    -------
    dict
        Each value takes a random generator, and returns a data set with its true graph.

    Examples
    --------
    >>> data, truth = regimes(n=100, p=4)["Laplace"](np.random.default_rng(0))
    >>> data.shape, len(truth)
    ((100, 4), 4)
    """
    linear = partial(_draw, n=n, p=p)
    scenarios: dict[str, Scenario] = {}
    for index in (1.5, 3.5):
        student = partial(linear, noise=stats.t(index))
        scenarios[f"t({index})"] = student
        scenarios[f"t({index}), confounded"] = partial(student, confounded=True)
        scenarios[f"t({index}), nonlinear"] = partial(student, mechanism=_add_extremes)
        scenarios[f"t({index}), uniform margins"] = partial(student, margins=_uniform_margins)
    positive = partial(linear, positive=True)
    return scenarios | {
        "Pareto(2)": partial(linear, noise=stats.pareto(2)),
        "log-normal": partial(linear, noise=stats.lognorm(1)),
        "uniform": partial(linear, noise=stats.uniform(-1, 2)),
        "Laplace": partial(linear, noise=stats.laplace()),
        "t(0.7)": partial(linear, noise=stats.t(0.7)),
        "t, mixed indices": partial(_mixed_indices, n=n, p=p),
        "positive Pareto(1.5)": partial(positive, noise=stats.pareto(1.5)),
        "positive Pareto(3)": partial(positive, noise=stats.pareto(3)),
        "max-linear": partial(positive, noise=stats.invweibull(2), mechanism=np.maximum),
        "log of positive Pareto(1.5)": partial(positive, noise=stats.pareto(1.5), margins=np.log),
    }


def _draw(
    rng: np.random.Generator,
    *,
    n: int,
    p: int,
    mechanism: Callable[[pd.Series, pd.Series], pd.Series] | None = None,
    margins: Callable[[pd.DataFrame], pd.DataFrame] | None = None,
    **options: Any,
) -> Draw:
    sem = random_sem(p, rng=rng, **options)
    if mechanism is None:
        data = sem.sample(n, rng=rng)
    else:
        data = LinearSEM({}, noise=sem.noise).sample(n, rng=rng)
        # The edges are listed by cause, in causal order, so each cause is complete when used.
        for (cause, effect), weight in sem.weights.items():
            data[effect] = mechanism(data[effect], weight * data[cause])
    return data if margins is None else margins(data), sem.graph


def _mixed_indices(rng: np.random.Generator, *, n: int, p: int) -> Draw:
    return _draw(rng, n=n, p=p, noise=[stats.t(index) for index in rng.uniform(1, 5, p)])


def _add_extremes(effect: pd.Series, push: pd.Series) -> pd.Series:
    return effect + push.mask(push.between(*push.quantile([0.05, 0.95])), 0)


def _uniform_margins(data: pd.DataFrame) -> pd.DataFrame:
    return data.rank() / (len(data) + 1)
