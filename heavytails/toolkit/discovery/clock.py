"""Trends, breaks and cycles. Two series that share any of them are correlated without a link."""

import numpy as np
import pandas as pd
import scipy

from ..._core.support import Floats, Ints
from ..._core.table import Table

_MOST_TERMS = 8  # cycles, or breaks: a year of months has six harmonics
_ROWS_PER_TERM = 50  # with more of them, what is left of short series is correlated
_CLEAR_JUMP = 6  # times the median jump: four Gaussian deviations
_NEIGHBOURS = 41  # Fourier frequencies whose median power is the background of a peak
EXTREME = 2.0  # in units of `size`: 3.3 deviations of a Gaussian


def size(values: Floats) -> Floats:
    """Return the 90% quantile of each row's sizes. Where most are 0, it follows the others."""
    sizes = np.abs(values)
    return np.nanquantile(sizes, 0.9, axis=-1) + np.nanmean(sizes, axis=-1) / 10


def detrended(table: Table, values: Floats) -> Floats:
    """Remove the table's nuisance from series and, unless it is a panel, a clock of their own.

    All share one set of row weights, so that linear equations among them stay true.
    """
    nuisance, line = table.nuisance, table.timeline
    rest = nuisance.residuals(values)
    weights = np.fmax.reduce(np.abs(rest) / size(rest)[:, None] / EXTREME, initial=1) ** -2
    rest = nuisance.residuals(values, weights)
    if line.panel:  # whose level for each time does all that a clock could
        return rest

    times, most = line.times[line.order.argsort()], min(_MOST_TERMS, table.n // _ROWS_PER_TERM)
    degree = min(round(table.n ** (1 / 3)), 10, table.n // 15)
    trend = np.polynomial.legendre.legvander(2 * times / times.max() - 1, degree).T
    basis = np.vstack([trend, times > _breaks(_bounded(values), times, most)[:, None]])
    for _ in range(most + 1):
        terms = nuisance.residuals(basis, weights)
        weighted = terms * weights
        slopes = np.linalg.lstsq(weighted @ terms.T, weighted @ np.nan_to_num(rest).T, 1e-9)[0]
        rest -= slopes.T @ terms
        if (wave := _cycle(_bounded(rest), times)) is None:
            break
        basis = np.vstack([basis, wave, wave * times / times.max()])  # its height may drift
    return rest


def _bounded(values: Floats) -> Floats:
    centred = values - np.nanmedian(values, axis=1, keepdims=True)
    return np.nan_to_num(centred / size(centred)[:, None]).clip(-EXTREME, EXTREME)


def _breaks(values: Floats, times: Ints, most: int) -> Ints:
    """Find the times after which a series' mean over a short window jumps far more than usual."""
    width = np.clip(len(times) // 12, 4, 30)
    means = pd.DataFrame(values.T, times).sort_index().rolling(width).mean()
    jumps = means.diff(-width).abs()
    heights = (jumps / (jumps.median() + 1e-9)).max(axis=1)
    peaks = scipy.signal.find_peaks(heights, height=_CLEAR_JUMP, distance=width)[0]
    return heights.iloc[peaks].nlargest(most).index.to_numpy()


def _cycle(values: Floats, times: Ints) -> Floats | None:
    """Return the sine and cosine of the peak that stands out most from a periodogram, if any."""
    span = min(int(times.max()) + 1, 20 * len(times))
    power = np.abs(np.fft.rfft([np.bincount(times, row)[:span] for row in values], span)) ** 2
    floor = np.apply_along_axis(scipy.ndimage.median_filter, 1, power, _NEIGHBOURS)
    heights = power / (floor + 1e-9) * np.log(2)  # by chance, exponential with mean 1
    heights[:, :4] = 0  # slower waves are the trend's
    v, peak = np.unravel_index(heights.argmax(), heights.shape)
    if heights[v, peak] < np.log(values.size) + 3:
        return None
    waves = np.exp(2j * np.pi * np.outer(peak + np.linspace(-1, 1, 17), times / span))
    wave = waves[np.abs(waves @ values[v]).argmax()]  # the best frequency near the peak
    return np.array([wave.real, wave.imag])
