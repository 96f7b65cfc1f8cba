"""The entropy behind DirectLiNGAM's likelihood ratios, and its search with most of them skipped."""

from itertools import count
from math import ceil

import numpy as np

from .._core.support import Bools, Floats, Ints, progress
from .._numerics.scaling import standardise

_BLOCK = 2**16  # numbers handled at a time, so that the work stays in the cache
_FAR = 13  # standard deviations: further out the exponentials are negligible, and slow to compute


def entropy(u: Floats) -> Floats:
    r"""Approximate the differential entropy of each standardised row (Hyvärinen and Smith, 2013).

    .. math:: h(u) \approx \tfrac12 \log 2\pi e
        - 79.047\,(\mathbb{E} \log\cosh u - 0.37457)^2 - 7.4129\,(\mathbb{E}\, u e^{-u^2/2})^2.

    The first correction responds to the weight of the tails, and the second to skewness.
    """
    # Single precision is twice as fast. Summing in double keeps the order of the rows out of it.
    size = np.abs(u, dtype=np.float32)
    near = size.clip(0, _FAR)
    # The form log 2cosh u = |u| + log(1 + exp(-2|u|)) cannot overflow.
    tails = (size + np.log(np.exp(near * -2) + 1)).mean(axis=-1, dtype=float) - np.log(2)
    skew = np.vecdot(u, np.exp(near * near * -0.5)) / u.shape[-1]
    return np.log(2 * np.pi * np.e) / 2 - 79.047 * (tails - 0.37457) ** 2 - 7.4129 * skew**2


def direct_order(columns: Floats, required: Bools) -> Ints:
    """Order the rows of a (p, n) array, where ``required[i, j]`` makes i precede j."""
    p = len(columns)
    values, left, order = standardise(columns), np.arange(p), []
    entropies, ratios = entropy(values), np.zeros((p, p))
    for _ in progress(range(p), "DirectLiNGAM"):
        roots = np.flatnonzero(~required[left][:, left].any(axis=0))
        best, entropies = _next_root(values, entropies, ratios, roots)
        root, rest = values[best], left != left[best]
        order.append(left[best])
        left, entropies, ratios = left[rest], entropies[rest], ratios[rest][:, rest]
        values = _residuals(values[rest], root)
    return np.array(order)


def _next_root(
    values: Floats, entropies: Floats, ratios: Floats, roots: Ints
) -> tuple[int, Floats]:
    """Return the candidate root with the least penalty, and the entropies of the residuals on it.

    A penalty only grows as pairs are added, so a candidate is out once its partial sum exceeds
    another's full sum. `ratios` holds older values, which say what to try first, and is updated.
    """
    p, n = values.shape
    known, of_residual = np.eye(p, dtype=bool), np.zeros((p, p))  # [i, j] is that of j on i
    for width in count():
        leader = roots[_penalties(ratios[roots]).argmin()]
        if known[roots].all():
            break
        # The likely winner gets all its pairs, and each rival a growing number of its worst.
        worst = np.where(known, np.inf, ratios)[roots].argsort()[:, :width]
        wanted = np.zeros_like(known)
        wanted[roots[:, None], worst] = wanted[leader] = True
        pairs = np.argwhere((wanted | wanted.T) & ~known)
        for i, j in np.array_split(pairs.T, ceil(len(pairs) * n / _BLOCK), axis=1):
            of_residual[i, j], known[i, j] = entropy(_residuals(values[j], values[i])), True
        costs = entropies[:, None] + of_residual
        np.copyto(ratios, costs.T - costs, where=known)

        penalties = _penalties(ratios[roots] * known[roots])
        bound = penalties.min(where=known[roots].all(axis=1), initial=np.inf)
        roots = roots[penalties <= bound]
    return leader, of_residual[leader]


def _penalties(ratios: Floats) -> Floats:
    """Return the root of each row's sum of min(0, R)²."""
    return np.linalg.norm(np.minimum(ratios, 0), axis=1)


def _residuals(y: Floats, x: Floats) -> Floats:
    """Overwrite each standardised row of y with its standardised residual on that of x."""
    n = y.shape[1]
    y -= np.vecdot(y, x)[:, None] / n * x
    y *= np.sqrt(n / np.vecdot(y, y).clip(1e-290))[:, None]
    return y
