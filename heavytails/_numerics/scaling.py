"""Centres, sizes and residuals of the rows of an array."""

import numpy as np
from numpy.typing import NDArray

from .._core.support import Floats


def standardise(values: Floats) -> Floats:
    """Give each row mean 0 and mean square 1."""
    centred = values - values.mean(axis=-1, keepdims=True)
    squares = np.vecdot(centred, centred)[..., None]
    centred *= np.sqrt(values.shape[-1] / np.maximum(squares, 1e-290))
    return centred


def median(values: Floats) -> Floats:
    """Return the median along the last axis, which has no gaps. A sort is quicker than NumPy's."""
    n = values.shape[-1]
    return np.sort(values)[..., [(n - 1) // 2, n // 2]].sum(axis=-1) / 2


def typical_size(values: NDArray[np.floating]) -> Floats:
    """Return the power mean of order ¼ of |values|, along the last axis.

    Unlike the standard deviation it ignores a few huge values, and unlike the median it is not
    0 when most values are.
    """
    return np.sqrt(np.sqrt(np.abs(values))).mean(axis=-1) ** 4


def residual(response: Floats, regressors: Floats) -> Floats:
    """Return what least squares, with no intercept, leaves of one or several responses."""
    return response - np.linalg.lstsq(regressors.T, response.T)[0].T @ regressors
