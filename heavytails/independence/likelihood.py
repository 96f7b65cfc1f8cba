r"""Empirical likelihood: a test that several means are zero, with no model for the data.

Reweight the rows :math:`g_1, \dots, g_n` so that their mean is zero, with weights as even as
possible. The price of doing so is

.. math:: L = 2 \max_\lambda \sum_m \log(1 + \lambda^\top g_m),

which is close to :math:`\chi^2_d` if all d means are zero.
"""

import numpy as np

from .._core.support import Floats


def likelihood_ratio(moments: Floats, *, ceiling: float = 1e4) -> float:
    """Return the statistic L of a (d, n) array, or `ceiling` if it is at least that.

    Newton's method runs until it converges, with no cap on the number of steps. Every λ gives
    a lower bound on L, so a test can stop as soon as the bound passes its critical value. The
    ceiling also ends the search when no weights give a zero mean, and L is infinite.

    Examples
    --------
    Weights of 2/3 and 1/3 balance the values −1 and 2, so L = −2 log(4/3 · 2/3):

    >>> round(likelihood_ratio(np.array([[-1.0, 2.0]])), 4)
    0.2356
    """
    value = 0.0
    while value < ceiling:
        rows = orthonormal(moments)  # in this basis, Newton's step is the gradient
        change = rows.sum(axis=1) @ rows
        if change @ change < 1e-8:
            return value
        # Damped like this, a step keeps every 1 + λᵀg positive, and raises the sum.
        factors = 1 + change / (1 - change.min(initial=0))
        moments = rows / factors  # each g is kept divided by its 1 + λᵀg
        value += 2 * float(np.log(factors).sum())
    return ceiling


def orthonormal(rows: Floats) -> Floats:
    """Return orthonormal rows with the same span. Those that it does not need are zero."""
    gram = rows @ rows.T
    lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-20 * gram.max()))
    sizes, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
    sizes[sizes <= 1e-11 * sizes[-1]] = np.inf
    return (axes / np.sqrt(sizes)).T / lengths @ rows
