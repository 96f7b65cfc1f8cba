r"""A test of independence that sees more than correlation does.

Map the ranks of each variable to (−1, 1), take the arcsine to give the tails more room, and form
the first four orthonormal polynomials of that. For two independent variables,

.. math:: T = (n - 1) \sum_{a=1}^4 \sum_{b=1}^4 \operatorname{corr}(f_a(X), f_b(Y))^2

is close to :math:`\chi^2_{16}`. This is the Hilbert-Schmidt criterion (HSIC) for a kernel with
four features. It needs no n × n matrix, and no moment has to exist. It is blind to dependence that
is too fine for a polynomial of degree four, or that lives in only a handful of extreme rows.
"""

from functools import lru_cache

import numpy as np
import pandas as pd
import scipy

from .._core.context import adjusted
from .._core.ranks import mid_ranks
from .._core.support import Floats
from .._core.table import Data, check_table
from .._numerics.scaling import median, residual, typical_size
from .likelihood import orthonormal

DEGREE = 4
_MOST_STEPS = 9  # of Newton's method: one-sided noise with infinite variance needs most
_QUANTILES = 1_000  # enough to average the derivative of a feature


def polynomial_features(x: Floats) -> Floats:
    """Return the (4, n) features of a variable. Those that ties make redundant are zero."""
    order = x.argsort()
    places = np.empty_like(order)
    places[order] = np.arange(len(x))
    return _sorted_features(x[order]).take(places, axis=1)


def _sorted_features(ordered: Floats) -> Floats:
    """Look up a sorted variable's features by where it rises. All with no ties have the same."""
    return _polynomials((np.diff(ordered) > 0).tobytes())


@lru_cache(maxsize=1)
def _polynomials(rises: bytes) -> Floats:
    levels = np.append(0.0, np.frombuffer(rises, dtype=bool)).cumsum()
    scaled = np.arcsin((2 * mid_ranks(levels, levels) - 1) / len(levels) - 1)
    raw = np.cumprod([scaled] * DEGREE, axis=0)  # the powers
    return orthonormal(raw - raw.mean(axis=1, keepdims=True))


def pairwise_test(data: Data, *, residuals: bool = False) -> pd.DataFrame:
    """Test every pair of columns for independence, by the polynomials of their ranks.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation. The rows must be independent, and those with gaps are left out.
    residuals : bool
        Each column is what is left of a variable after a linear regression on the columns to
        its left. The test then allows for the error in the fitted coefficients. It still rejects
        too often if the noise has an atom, or is one-sided with infinite variance.

    Returns
    -------
    DataFrame
        The p-values, with NaN on the diagonal and no correction for multiple tests.

    Examples
    --------
    >>> import numpy as np, heavytails as ht
    >>> x, y, z = np.random.default_rng(0).standard_cauchy((3, 500))
    >>> ht.independence.pairwise_test({"x": x, "xy": x * y, "z": z}) < 0.01
            x     xy      z
    x   False   True  False
    xy   True  False  False
    z   False  False  False
    """
    table = adjusted(check_table(data))
    columns = table.standardised if residuals else table.columns
    features, pvalues = np.empty((table.p, DEGREE, table.n)), np.full((table.p, table.p), np.nan)
    for j, column in enumerate(columns):
        basis = features[:j].reshape(-1, table.n)
        correlations, features[j] = _correlations(column, columns[: j if residuals else 0], basis)
        squares = np.square(correlations).reshape(j, DEGREE**2).sum(axis=1)
        pvalues[j, :j] = pvalues[:j, j] = _pvalue(squares, features[:j], features[j], residuals)
    return table.frame(pvalues)


def residual_test(response: Floats, regressors: Floats, against: Floats) -> float:
    """Test the residual on some centred regressors against several variables jointly.

    `against` holds the `polynomial_features` of those variables, which span the regressors.
    """
    basis = orthonormal(np.concatenate(against))
    correlations, own = _correlations(residual(response, regressors), regressors, basis)
    return float(_pvalue(np.sum(correlations**2), basis, own, len(regressors)))


def _pvalue(squares: Floats | float, basis: Floats, own: Floats, slopes: int) -> Floats:
    """Refer a sum of squared correlations to χ². Each fitted slope uses up a degree of freedom.

    The law is widened to the right variance where ties leave few rows to carry a feature.
    """
    (count, excess), (own_count, own_excess), n = _shape(basis), _shape(own), own.shape[1]
    freedom = np.maximum(count * own_count - slopes, 1)
    stretch = 1 + np.maximum(excess * own_excess, 0) / (2 * n * freedom)
    return scipy.special.chdtrc(freedom / stretch, (n - 1) * squares / stretch)


def _correlations(x: Floats, regressors: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """Return the correlations of `basis` with the features of a residual x, and those features.

    Fitted slopes are off by about 1/√n, which with skewed noise is enough to reject a true model.
    The error moves the correlations along one known direction per regressor. So Newton's method
    undoes the move, x is ranked again, and those directions are left out.
    """
    linear, tried = basis @ regressors.T, []
    for _ in range(_MOST_STEPS):
        own = polynomial_features(x)
        correlations = basis @ own.T
        if not len(regressors):
            return correlations, own
        derivative = _mean_derivative(np.sort(x))
        error = np.linalg.lstsq(linear, correlations @ derivative / (derivative @ derivative))[0]
        explained = np.outer(linear @ error, derivative)
        tried.append((correlations - explained, own))
        if len(x) * np.sum(explained**2) <= 2 * len(regressors):  # twice what chance explains
            break
        x = x - error @ regressors
    return min(tried, key=lambda fit: np.linalg.norm(fit[0]))


def _mean_derivative(ordered: Floats) -> Floats:
    """Shift some quantiles up and down by a few standard errors, and see how the features move."""
    quantiles = ordered[:: len(ordered) // _QUANTILES + 1]
    step = 3 * typical_size(quantiles - median(quantiles)) / np.sqrt(len(ordered))
    # Go one value further, so that rounded data move too.
    above = ordered.searchsorted(quantiles + step, side="right")
    below = ordered.searchsorted(quantiles - step) - 1
    up, down = _sorted_features(ordered).take([above, below], axis=1, mode="clip").mean(axis=2).T
    return (up - down) / (2 * step)


def _shape(features: Floats) -> tuple[Floats, Floats]:
    """Count the features of each variable, and give their kurtosis beyond a normal vector's."""
    leverage = np.einsum("...an,...an->...n", features, features)
    counts = leverage.sum(axis=-1).round()
    return counts, features.shape[-1] * np.vecdot(leverage, leverage) - counts * (counts + 2)
