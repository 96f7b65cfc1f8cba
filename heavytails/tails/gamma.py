"""The causal tail coefficient: how extreme one variable is when another is.

An extreme cause drags its effect into the tail, but an extreme effect may have other reasons.
On the scale of ranks, ½ means no link and 1 means always extreme. The estimator is Definition
4.4.0.2 of Gnecco (2018), *Causality in Heavy-Tailed Data*, Master's thesis.
"""

import math
from itertools import product

import numpy as np

from .._core.options import SIDES, check_count
from .._core.ranks import mid_ranks
from .._core.support import Floats

_SORTED_AT_ONCE = 2**22  # values. A larger table is sorted column by column, to save memory.


def rank_scores(ranks: Floats, tail: str, n: int | None = None) -> Floats:
    """Say how extreme each rank is, from 0 to 1. By default n counts the ranks that exist."""
    uniform = ranks / ((n or np.sum(ranks > 0, axis=-1, keepdims=True)) + 1)
    if tail == "both":
        return np.abs(2 * uniform - 1)
    return uniform if tail == "upper" else 1 - uniform


def extreme_weights(values: Floats, k: int, tail: str) -> Floats:
    """Give weight 1 to the k most extreme values along the last axis, or ⌊k/2⌋ at either end.

    Values that tie at the threshold share the places that are left, so no order of rows matters.
    """
    count = k // len(SIDES[tail])
    weights = np.zeros(values.shape)
    for side in SIDES[tail]:
        limit = threshold(values, count, side)
        weights += (inside := values >= limit if side == 1 else values <= limit)
        if np.count_nonzero(inside) > count * limit.size:
            surplus = inside.sum(axis=-1, keepdims=True) - count
            tied = values == limit
            weights -= tied * surplus / tied.sum(axis=-1, keepdims=True)
    return weights


def threshold(values: Floats, count: int, side: int) -> Floats:
    """Return the `count`-th largest value along the last axis, or if `side` is −1 the smallest."""
    inwards = np.partition(-side * values, count - 1)  # the extremes come first, and gaps last
    return -side * inwards[..., count - 1 : count]


def check_k(k: int | None, n: int) -> int:
    """Return the user's number of extreme rows, or the default for n rows."""
    if k is None:
        return max(2, math.isqrt(n) // 2)
    return check_count(f"With {n} rows, k", k, 2, n - 1)


def coefficient_matrix(columns: Floats, k: int, tail: str) -> Floats:
    """Return Γ, or Ψ, of all pairs of complete columns, with a zero diagonal.

    Γ(x → y) is the mean of y's `rank_scores`, with x's `extreme_weights`. Only the rows that are
    extreme in some column count, so only they are ranked.
    """
    count = k // len(SIDES[tail])
    kept = list(np.sort(columns)) if columns.size <= _SORTED_AT_ONCE else None
    extreme = False
    for (i, column), side in product(enumerate(columns), SIDES[tail]):
        place = -count if side == 1 else count - 1
        limit = kept[i][place] if kept else threshold(column, count, side)
        extreme |= column >= limit if side == 1 else column <= limit
    values = columns.compress(extreme, axis=1)
    ranks = np.array(list(map(mid_ranks, kept or map(np.sort, columns), values)))
    weights = extreme_weights(values, k, tail)
    gamma = weights @ rank_scores(ranks, tail, columns.shape[1]).T / weights[0].sum()
    np.fill_diagonal(gamma, 0)
    return gamma
