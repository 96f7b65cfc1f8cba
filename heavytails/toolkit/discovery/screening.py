"""A quick look for the few variables that may be parents of each one."""

import numpy as np
import scipy

from ..._core.support import Bools, Ints
from ..._core.table import Table
from ..._numerics.scaling import standardise, typical_size
from .families import Families
from .independence import DEGREE

_EXTRA = 3  # the most bends that one variable is offered
_BEND_LEVEL = 0.02  # the chance that a column of pure noise is offered a curve
_FALSE_LINK = 0.02  # the chance that it is linked


def edge_price(table: Table) -> float:
    """Return the nats that a parent must gain: the BIC's price, or Bonferroni's if it is higher."""
    return max(np.log(table.n), scipy.special.chdtri(1, _FALSE_LINK / table.p)) / 2


class Screen:
    """The variables of some `Families`, and their correlations once the tails are shortened."""

    def __init__(self, families: Families) -> None:
        self.families, self.price = families, edge_price(families.table)
        self.columns = [families.column(v) for v in range(families.table.p)]
        self.values = np.array([column.target for column in self.columns])
        self.p, self.n = self.values.shape
        # Otherwise two outliers in one row could pass for a link.
        shortened = standardise(np.arcsinh(self.values / (2 * typical_size(self.values)[:, None])))
        self.correlation = shortened @ shortened.T / self.n

    def forward(self, v: int, allowed: Bools, count: int, least: float) -> Bools:
        """Select allowed variables one by one, while the best has a squared z above `least`."""
        basis, picked = np.zeros((count, self.p)), np.zeros(self.p, dtype=bool)
        for row in basis:  # each variable's covariance with what is new in the one picked
            covariance = self.correlation[v] - basis[:, v] @ basis
            variance = np.maximum(1 - np.square(basis).sum(axis=0), 1e-9)
            squares = allowed * covariance**2 / variance
            u = squares.argmax()
            if self.n * squares[u] <= least * variance[v]:
                break
            row[:] = (self.correlation[u] - basis[:, u] @ basis) / np.sqrt(variance[u])
            picked[u] = True
        return picked

    def minimum_degree_order(self) -> Ints:
        """Put last, again and again, the variable with the fewest links among those left.

        A link is a partial correlation that is worth the price.
        """
        left, order = list(range(self.p)), []
        while left:
            precision = np.linalg.inv(self.correlation[left][:, left])
            squares = self.n * precision**2 / np.outer(precision.diagonal(), precision.diagonal())
            order.append(left.pop(np.sum(squares > 2 * self.price, axis=1).argmin()))
        return np.flip(order)

    def bends(self) -> Bools:
        """Find what a correlation misses: dependence between polynomials of unequal degree."""
        features = np.vstack([column.polynomials for column in self.columns])
        squares = np.square(features @ features.T).reshape(self.p, DEGREE, self.p, DEGREE)
        unequal = features.shape[1] * np.einsum("iajb,ab->ij", squares, 1 - np.eye(DEGREE))
        least = scipy.special.chdtri(DEGREE * (DEGREE - 1), _BEND_LEVEL / self.p)
        # A column's own polynomials are orthogonal, so it is never offered to itself.
        return (unequal > least) & (np.argsort(-unequal).argsort() < _EXTRA)
