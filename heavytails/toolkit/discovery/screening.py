"""A quick look for the few variables that may be parents of each one."""

import numpy as np
import scipy

from ..._core.support import Bools, Floats, Ints
from ..._numerics.scaling import standardise, typical_size
from .families import Families, Parents
from .independence import DEGREE, polynomials

_EXTRA = 3  # the most bends that one variable is offered
_BEND_LEVEL = 0.02  # the chance that a column of pure noise is offered a curve


class Screen:
    """The variables of some `Families`, and their correlations once the tails are shortened."""

    def __init__(self, families: Families) -> None:
        self.families, (self.p, self.n) = families, families.table.columns.shape
        self.values = np.array([families.column(v).target for v in range(self.p)])
        self.compressed = _compressed(self.values)
        self.correlation = self.compressed @ (self.compressed.T / self.n)

    def forward(self, v: int, allowed: Bools | bool, count: int, least: float) -> Parents:
        """Select allowed variables one by one, while the best has a squared z above `least`."""
        covariance, variance = self.correlation[v].copy(), np.ones(self.p)
        basis, picked = np.zeros((count, self.p)), []
        for k in range(count):
            squares = allowed * covariance**2 / np.maximum(variance, 1e-9)
            squares[v] = 0
            u = int(squares.argmax())
            if self.n * squares[u] <= least * max(variance[v], 1e-9):
                break
            basis[k] = (self.correlation[u] - basis[:, u] @ basis) / np.sqrt(variance[u])
            covariance -= basis[k] * basis[k, v]
            variance -= basis[k] ** 2
            picked.append(u)
        return frozenset(picked)

    def minimum_degree_order(self, least: float) -> Ints:
        """Put last, again and again, the variable with the fewest links among those left.

        A link is a partial correlation whose squared z is above `least`.
        """
        left, order = list(range(self.p)), list[int]()
        while left:
            precision = np.linalg.inv(self.correlation[left][:, left])
            squares = self.n * precision**2 / np.outer(precision.diagonal(), precision.diagonal())
            order.insert(0, left.pop(np.sum(squares > least, axis=1).argmin()))
        return np.array(order)

    def bends(self) -> list[Parents]:
        """Find what a correlation misses: dependence between polynomials of unequal degree."""
        features = np.vstack([polynomials(column) for column in self.values])
        squares = self.n * np.square(features @ features.T).reshape(self.p, DEGREE, self.p, DEGREE)
        unequal = squares.sum(axis=(1, 3)) - np.einsum("iaja->ij", squares)
        np.fill_diagonal(unequal, 0)
        least = scipy.special.chdtri(DEGREE * (DEGREE - 1), _BEND_LEVEL / self.p)
        return [_largest(row, least) for row in unequal]


def _compressed(centred: Floats) -> Floats:
    """Shorten the tails and standardise, so that two outliers in one row cannot pass for a link."""
    return standardise(np.arcsinh(centred / (2 * typical_size(centred)[..., None] + 1e-30)))


def _largest(statistics: Floats, least: float) -> Parents:
    above = np.flatnonzero(statistics > least)
    return frozenset(above[statistics[above].argsort()[-_EXTRA:]].tolist())
