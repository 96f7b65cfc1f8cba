"""Estimates of differential entropy that stay accurate far from the Gaussian.

Student's t, with its scale and degrees of freedom fitted, gives a steady estimate from few
observations. The gaps between order statistics give a noisier one that suits any shape. The
first can only be too high, so the second takes over where it is clearly lower.

Arrays hold one row per sample, and entropies are totals over the row, in nats.
"""

from functools import cache, lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray

from .._core.support import Floats, Ints

Singles = NDArray[np.float32]

_WIDTHS = 2.0 ** np.arange(-2, 4, dtype=np.float32)  # in units of the interquartile range
_AROUND = [[-1], [0], [1]]
_WINDOW = [[-2], [3]]
_TINY = 1e-6
_FEW_ROWS = 200  # with fewer, skew and light tails can never pay their price, so the two are mixed


def total_entropy(samples: NDArray[np.floating]) -> Floats:
    """Return n times the entropy of each row."""
    n, ordered = samples.shape[1], np.sort(samples.clip(-1e12, 1e12).astype(np.float32))
    width = student_width(ordered)
    # log(1 + x) is five times as fast as log1p, and its rounding averages out over a row.
    logs = np.log(1 + np.square(ordered / width)).sum(axis=1, dtype=np.float64) / n
    by_student = n * (np.log(width[:, 0]) + np.interp(logs, *_student_table()))
    by_spacings = spacing_entropy(ordered)
    if n < _FEW_ROWS:
        return (by_student + 3 * by_spacings) / 4
    # The spacings pay a price, since a law of free shape also fits chance.
    return np.minimum(by_student, by_spacings + 6 + 0.4 * n**0.5)


def spacing_entropy(ordered: Singles) -> Floats:
    """Estimate n times the entropy of each sorted row: a gap is inverse to the density there."""
    n = ordered.shape[1]
    knots, counts = _knots(n)
    # Each step from a knot to the next gets the density of a window of five steps.
    below, above = knots.take(np.arange(len(knots) - 1) + _WINDOW, mode="clip")
    gaps = np.maximum(ordered[:, above] - ordered[:, below], _TINY / n)
    log_probability = scipy.special.digamma(above - below) - scipy.special.digamma(n + 1)
    return (np.log(gaps) - log_probability) @ counts[:-1] * n / (n - 1)


def student_width(ordered: Singles) -> Singles:
    """Fit a density proportional to (1 + x²/a²)^(−(ν+1)/2) to each sorted row: a column of a."""
    n = ordered.shape[1]
    knots, counts = _knots(n)
    means = np.add.reduceat(ordered, knots, axis=1) / counts
    widths = np.maximum(ordered[:, 3 * n // 4] - ordered[:, n // 4], _TINY)[:, None] * _WIDTHS
    logs = np.log1p(np.square(means[:, None] / widths[..., None])) @ (counts / n)
    entropies = np.log(widths) + np.interp(logs, *_student_table())
    # The lowest point of a parabola through the best width and its two neighbours.
    rows, best = np.arange(len(ordered)), entropies[:, 1:-1].argmin(axis=1) + 1
    left, middle, right = entropies[rows, best + _AROUND]
    shift = (left - right) / np.maximum(2 * (left + right - 2 * middle), 1e-9)
    return (widths[rows, best] * 2 ** shift.clip(-1, 1))[:, None].astype(np.float32)


@cache
def _student_table() -> tuple[Floats, Floats]:
    """Tabulate the mean of log(1 + x²), which settles the best ν, and the entropy at width 1."""
    freedom = np.geomspace(1e4, 0.02, 10_000)
    mean_log = scipy.special.digamma((freedom + 1) / 2) - scipy.special.digamma(freedom / 2)
    return mean_log, scipy.special.betaln(0.5, freedom / 2) + (freedom + 1) / 2 * mean_log


@lru_cache(maxsize=8)
def _knots(n: int) -> tuple[Ints, Singles]:
    """Choose about 4√n order statistics, dense in the tails, and count the rows up to the next."""
    angles = np.linspace(0, np.pi / 2, int(4 * n**0.5))
    knots = np.unique(np.round((n - 1) * np.sin(angles) ** 2).astype(int))
    return knots, np.diff(knots, append=n).astype(np.float32)
