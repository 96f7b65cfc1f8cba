"""Fisher's test of zero partial correlation."""

from math import sqrt, tanh
from statistics import NormalDist

import numpy as np

from .._core.support import Bools, Floats
from .._core.table import MIN_ROWS, Table
from .._numerics.gaps import complete

_LEAST_VARIANCE = 1e-11  # rounding errors of 1e-15 in the correlations swamp a smaller residual


class FisherZ:
    """The test on one table. A singular matrix is no evidence, and sets `met_singular`."""

    def __init__(self, table: Table, alpha: float, *, ranks: bool) -> None:
        self.table = Table(table.names, table.ranks) if ranks else table
        self.ranks, self.met_singular = ranks, False
        self.critical = -NormalDist().inv_cdf(alpha / 2)

    def __call__(self, x: int, y: int, given: tuple[int, ...]) -> bool:
        """Say whether x and y pass for independent given the others, on the rows that have all."""
        own = Table((), complete(self.table.columns[[x, y, *given]]))
        if own.n < max(MIN_ROWS, own.p + 2) or not np.ptp(own.columns, axis=1).all():
            return not given  # a pair that is hardly seen together has no support for an edge
        return bool(self.accepts(self.correlation(own), own.n))

    def accepts(self, matrix: Floats, n: int) -> Bools:
        """Test the first two variables of a correlation matrix. A third axis may stack many."""
        given = len(matrix) - 2
        for _ in range(given):  # Gaussian elimination regresses the last out of the rest
            slopes = matrix[-1, :-1] / np.maximum(matrix[-1, -1], _LEAST_VARIANCE)
            matrix = matrix[:-1, :-1] - matrix[:-1, -1:] * slopes
        (xx, xy), (_, yy) = matrix
        regular = np.minimum(xx, yy) > _LEAST_VARIANCE
        self.met_singular |= not regular.all()
        return regular & (xy**2 <= tanh(self.critical / sqrt(n - given - 3)) ** 2 * xx * yy)

    def correlation(self, table: Table) -> Floats:
        """Return Pearson's correlations, or those that Spearman's imply for a Gaussian copula."""
        return 2 * np.sin(np.pi / 6 * table.correlation) if self.ranks else table.correlation
