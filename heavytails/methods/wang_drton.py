"""Wang and Drton's τ statistic, and their rule for ordering variables by it."""

from collections.abc import Sequence
from itertools import chain, combinations, repeat
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from .._core.context import adjusted
from .._core.options import check_choice, check_count
from .._core.support import Floats, Ints, Name, progress
from .._core.table import Data, check_table
from .._numerics.scaling import residual

MOST_SETS = 50_000  # for one variable at one step, which takes a few seconds


def taus(values: Floats, v: int, given: Sequence[int], degree: int) -> Floats:
    """Return τ(v, C, u) for each row u of a centred (p, n) array, where C is `given`."""
    regressors = values[list(given)]
    r = residual(values[v], regressors / np.abs(regressors).max(axis=1, keepdims=True))
    power = r ** (degree - 3) * r * r  # NumPy is quick only at powers up to 2
    return values @ (power * (r @ r) - r * (power @ r)) / len(r) ** 2


def max_min_order(centred: Floats, max_parents: int, degree: int, cutoff: float) -> Ints:
    """Order the rows of a (p, n) array: next comes the least max over u of min over C of |τ|.

    The sets C have at most `max_parents` placed variables. A placed u stops being a candidate
    parent of v once some |τ(v, C, u)| falls to `cutoff` times the largest winning score so far.
    """
    p = len(centred)
    if (sets := comb(p - 1, min(max_parents - 1, p // 2))) > MOST_SETS:
        raise ValueError(
            f"With {p} columns and max_parents={max_parents}, the published rule may try {sets:,} "
            f"sets for a variable at each step, and the limit is {MOST_SETS:,}. Lower max_parents, "
            "or use the default rule."
        )
    centred = centred / np.abs(centred).max()  # one factor for all, against overflow
    least = np.abs([taus(centred, v, [], degree) for v in range(p)])  # the minimum over C so far
    np.fill_diagonal(least, 0)
    left, order, threshold = list(range(p)), list[int](), 0.0
    for _ in progress(range(p), "Max-min rule"):
        scores = least[left][:, left].max(axis=1)
        threshold = max(threshold, cutoff * scores.min())
        newest = left.pop(scores.argmin())
        for v in left:  # the sets without the newest variable were tried before
            candidates = [u for u in order if least[v, u] > threshold]
            for others in combinations(candidates, min(max_parents - 1, len(candidates))):
                found = np.abs(taus(centred, v, [newest, *others], degree))
                found[[newest, *others]] = np.inf
                least[v] = np.minimum(least[v], found)
        order.append(newest)
    return np.array(order)


def tau(
    data: Data,
    source: Name,
    target: Name,
    *,
    given: Any = (),
    degree: int = 3,
    centre: bool = True,
) -> float:
    r"""Return Wang and Drton's τ, which is near 0 if `source` can come before `target`.

    With :math:`r` the least-squares residual of `source` on the variables `given`, :math:`X`
    the target, :math:`K` the degree and a bar for a sample mean,

    .. math:: \tau = \overline{r^{K-1} X}\;\overline{r^2} - \overline{r^K}\;\overline{r X}.

    In a linear model its population value is 0 if `given` holds all the parents of `source` and
    none of its descendants. If `target` is a parent of `source`, it is not 0, apart from special
    weights and noises whose moments up to :math:`K` are Gaussian.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation. The rows that have all the named columns are used.
    source, target : column names
        The supposed cause and effect.
    given : column name, or list of them
        The variables to regress out of `source`.
    degree : int
        From 3 to 8. Degree 3 sees skewness, and symmetric noise needs 4.
    centre : bool
        Subtract the means first. Without that, the data must be known to have mean 0.

    Returns
    -------
    float
        The signed statistic, in the units of :math:`r^{K+1} X`.

    Examples
    --------
    >>> import heavytails as ht, scipy
    >>> data = ht.LinearSEM({("x", "y"): 0.5}, noise=scipy.stats.expon()).sample(10**6, rng=0)
    >>> round(abs(ht.tau(data, "x", "y")), 1), round(ht.tau(data, "y", "x"), 1)
    (0.0, -0.5)
    """
    degree = check_count("degree", degree, 3, 8)
    table = check_table(data, gaps=True)
    several = pd.api.types.is_list_like(given) and not (
        isinstance(given, tuple) and given in table.names
    )
    names = [source, target, *(given if several else [given])]
    for option, name in zip(chain(["source", "target"], repeat("given")), names, strict=False):
        check_choice(option, name, table.names)
    if len(set(names)) < len(names):
        raise ValueError(f"source, target and given must all differ, but they are {names}.")
    table = adjusted(check_table(table.take(list(map(table.names.index, names))), regresses=True))
    values = table.columns - (table.columns.mean(axis=1, keepdims=True) if centre else 0)
    return float(taus(values, 0, range(2, table.p), degree)[1])
