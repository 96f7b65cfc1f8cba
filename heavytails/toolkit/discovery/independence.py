r"""The test that a noise is independent of a variable: Neyman's smooth test, on their ranks.

Take the first six orthonormal polynomials of the ranks of each. If the two are independent, the 36
correlations between their polynomials are nearly independent and normal, with variance 1/n. So
n times the sum of their squares is close to :math:`\chi^2_{36}`.
"""

from functools import lru_cache

import numpy as np

from ..._core.support import Floats
from ..._numerics.regression import Reals
from ..._numerics.scaling import median

DEGREE = 6  # with 4, the reverse of a sine passes
TEST_ROWS = 2_000  # with more, the test rejects for flaws that are too small to matter
ACCEPT, REJECT = 57, 72  # values that χ² with 36 degrees exceeds once in 70, and once in 3,000
_BLUR = 0.2, 2.0  # median sizes: from what a Gaussian gets, to the most for a heavy tail


def dependence(x: Floats, y: Floats) -> float:
    """Return χ² for the `polynomials` of two columns."""
    return x.shape[1] * np.square(x @ y.T).sum()


def blurred(noise: Floats) -> Floats:
    """Add independent noise, since at a law's sharp edge the least error of a fit would show."""
    typical = median(np.abs(noise))
    width = typical * np.clip(np.abs(noise).mean() / typical - 1, *_BLUR)
    return noise + width * np.random.default_rng(1234).normal(size=len(noise))


def polynomials(values: Reals) -> Floats:
    """Return the six polynomials of the ranks in the first rows of a column that has no ties.

    In `canonical` order, those rows are a fair sample.
    """
    ranks = values[:TEST_ROWS].argsort().argsort()
    return _by_rank(len(ranks))[:, ranks]


@lru_cache(maxsize=4)
def _by_rank(n: int) -> Floats:
    powers = np.vander(np.linspace(-1, 1, n), DEGREE + 1, increasing=True)
    return np.linalg.qr(powers).Q.T[1:]
