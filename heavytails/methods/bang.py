"""BANG: bow-free acyclic path diagrams from non-Gaussian data (Wang and Drton).

Without bows, the noise of a variable is independent of the *noise* of each parent, even where it
depends on the parent itself. So the estimated noises of candidate parents serve twice: as
instruments, which give direct effects free of confounding, and as what the residual is tested
against. Each set of parents that passes yields one more clean noise, which unlocks the next.
"""

from __future__ import annotations

from itertools import combinations
from math import comb

import numpy as np
import scipy

from .._core.ancestry import ancestry
from .._core.knowledge import Before, Forbid, Knowledge, Tiers, check_knowledge
from .._core.options import check_count, check_level
from .._core.result import Result, edge_table
from .._core.support import Bools, Floats, Ints, progress
from .._core.table import Data
from ..independence.likelihood import likelihood_ratio
from .subsets import check_small_table

_ROWS_PER_MOMENT = 5  # with fewer, often no reweighting of the rows can meet all the moments


def bang_search(model: Model, knowledge: Knowledge) -> tuple[Ints, Bools, Bools]:
    """Fit `model`. Return an order, the siblings, and the arrows that pass both ways."""
    p, size = len(model.values), 1
    decided, reversible = np.eye(p, dtype=bool), np.zeros((p, p), dtype=bool)
    while True:
        siblings = model.dependent(~decided)
        earlier = ancestry((model.weights != 0) | knowledge.required)
        if size > siblings.sum(axis=1).max():
            break
        # Try the parents of each v with `size` more of its siblings that do not descend from it.
        moves = [
            (v, list(new))
            for v, eligible in enumerate(siblings & ~earlier & ~knowledge.forbidden.T)
            for new in combinations(np.flatnonzero(eligible).tolist(), size)
        ]
        pvalues = [model.test(v, model.parents(v) + new) for v, new in progress(moves, "BANG")]
        if not any(pvalues):
            size += 1
            continue
        # Adopt the certified set with the largest p-value, update the noise, and start again.
        (v, new), size = moves[np.argmax(pvalues)], 1
        for u in new:
            reversible[u, v] = model.test(u, [*model.parents(u), v]) > model.alpha
            decided[u, v] = decided[v, u] = True
        model.fit(v, model.parents(v) + new)
    order = np.argsort(earlier.sum(axis=0), kind="stable")
    for v in order:  # prune again, with the final noises
        model.fit(v, model.parents(v))
    reversible &= (model.weights != 0) & ~knowledge.forbidden.T
    return order, model.dependent(siblings), reversible


class Model:
    """The weights and the noises so far, and the tests that rest on them."""

    def __init__(self, values: Floats, degree: int, alpha: float) -> None:
        p = len(values)
        self.values, self.noise, self.weights = values, values.copy(), np.zeros((p, p))
        self.degree, self.alpha, self.level = degree, alpha, alpha / comb(p, 2)
        self.pvalues: dict[object, float] = {}

    def parents(self, v: int) -> list[int]:
        """List the parents so far."""
        return np.flatnonzero(self.weights[:, v]).tolist()

    def dependent(self, pairs: Bools) -> Bools:
        """Mark those pairs whose noises are found dependent, both ways."""
        found = np.zeros_like(pairs)
        for u, v in np.argwhere(pairs):
            found[u, v] = not self.test(v, self.parents(v), u)
        return found & found.T

    def fit(self, v: int, parents: list[int]) -> None:
        """Drop the parents that v does not need, one at a time, and refit it on the rest."""
        while parents:
            pvalues = [self.test(v, [w for w in parents if w != u], u) for u in parents]
            if not any(pvalues):
                break
            del parents[np.argmax(pvalues)]
        self.weights[:, v] = 0
        self.weights[parents, v] = self._instruments(parents) @ self.values[v]
        self.noise[v] = self.values[v] - self.weights[:, v] @ self.values

    def test(self, v: int, parents: list[int], *against: int) -> float:
        """Test v's residual on `parents` against their noises, or else against those named.

        The answer is the p-value if the test accepts, and 0 if it rejects.
        """
        # An answer stands for as long as the weights that define those noises do.
        key = v, *parents, against, self.weights[:, [*parents, *against]].tobytes()
        if key not in self.pvalues:
            moments = self._moments(v, parents, against)
            critical = scipy.special.chdtri(len(moments), self.level)
            ratio = likelihood_ratio(moments, ceiling=critical)
            self.pvalues[key] = scipy.special.chdtrc(len(moments), ratio) if ratio < critical else 0
        return self.pvalues[key]

    def _instruments(self, parents: list[int]) -> Floats:
        """Return the matrix that maps a variable to its de-biased effects δ."""
        noise = self.noise[parents]
        return np.linalg.pinv(noise @ self.values[parents].T) @ noise

    def _moments(self, v: int, parents: list[int], against: tuple[int, ...]) -> Floats:
        """Return products that should have mean 0, less the influence of estimating δ and means."""
        regressors, instruments = self.values[parents], self._instruments(parents)
        residual = self.values[v] - instruments @ self.values[v] @ regressors
        noise = self.noise[against or parents, :]
        # A product's slope is its derivative in the residual.
        products, slopes = ([noise * residual], [noise]) if against else ([], [])
        noise_power, residual_power = noise, residual
        for k in range(2, self.degree):
            slopes.append(noise * (k * residual_power))
            noise_power, residual_power = noise_power * noise, residual_power * residual
            slopes.append(noise_power - noise_power.mean(axis=1, keepdims=True))
            products += [noise * (residual_power - residual_power.mean()), slopes[-1] * residual]
        slope = np.concatenate(slopes)
        influence = slope.mean(axis=1, keepdims=True) + slope @ regressors.T @ instruments
        return np.concatenate(products) - influence * residual


def bang(
    data: Data,
    *,
    degree: int = 3,
    alpha: float = 0.01,
    before: Before = None,
    tiers: Tiers = None,
    forbid: Forbid = None,
) -> Result:
    r"""Find the directed and bidirected edges of a linear model with hidden confounders.

    The method is Wang and Drton's (2023), but takes the best set first, not the columns in turn.
    With :math:`\gamma_c` the estimated noise of :math:`X_c`, a set C of candidate parents gives

    .. math:: \delta = \mathbb{E}[\gamma_C X_C^\top]^{-1} \mathbb{E}[\gamma_C X_v],
        \qquad \rho = X_v - \delta^\top X_C.

    C is *certified* if an empirical-likelihood test accepts that :math:`\gamma_c^k` is
    uncorrelated with :math:`\rho`, and :math:`\gamma_c` with :math:`\rho^k`, for every c in C and
    every k from 2 to ``degree - 1``. Pairs that stay dependent to the end get a bidirected edge.

    Parameters
    ----------
    data : DataFrame or 2-D array
        At most 12 columns. Reliable answers take thousands of rows. Rows with gaps are left out.
    degree : int
        The highest moment, from 3 to 6. Third moments need skewed noise: use 4 if it is symmetric.
    alpha : float
        The level, shared among the pairs: each test has level ``alpha / (p (p - 1) / 2)``.
    before, tiers, forbid : lists, optional
        Prior knowledge, as in `direct_lingam`. It restricts the directed edges alone.

    Returns
    -------
    Result
        Directed edges carry direct effects, and bidirected edges the correlation of the two noises.
        An edge is undirected where the moments accept both directions, as with Gaussian noise, and
        `order` is then None.

    Notes
    -----
    The method assumes linear effects, independent rows, no cycle, no pair with both a direct
    effect and a hidden cause, and finite moments up to order ``2 * degree``. Where these fail,
    sets tend to be rejected, so a bidirected edge means only "dependent, and not explained".

    Examples
    --------
    >>> import heavytails as ht, scipy
    >>> weights = {("a", "b"): 0.8, ("b", "c"): 0.7, ("h", "a"): 0.8, ("h", "c"): 0.8}
    >>> sem = ht.LinearSEM(weights, noise=scipy.stats.expon(), hidden=["h"])
    >>> ht.bang(sem.sample(10_000, rng=0)[["c", "a", "b"]]).edges.round(1)
      source target        kind  weight
    0      a      b    directed     0.8
    1      b      c    directed     0.7
    2      a      c  bidirected     0.4
    """
    degree, alpha = check_count("degree", degree, 3, 6), check_level("alpha", alpha)
    variables, table = check_small_table(data, "bang")
    if table.n < (needed := _ROWS_PER_MOMENT * 2 * (table.p - 1) * (degree - 2)):
        raise ValueError(
            f"bang needs at least {needed} rows for {table.p} columns at degree {degree}, but "
            f"there are {table.n}. Keep fewer columns, or use direct_lingam or discover."
        )
    knowledge = check_knowledge(table.names, before=before, tiers=tiers, forbid=forbid)
    model = Model(table.standardised, degree, alpha)
    order, siblings, reversible = bang_search(model, knowledge)
    undecided = (
        f"Moments up to degree {degree} accept both directions of the undirected edges. The noise "
        "may be near Gaussian, or the rows too few. Symmetric noise needs at least degree=4."
    )
    return Result(
        **table.counts,
        order=None if reversible.any() else table.named(order),
        edges=edge_table(
            table.names,
            table.in_user_units(model.weights) * ~reversible,
            undirected=reversible | reversible.T,
            bidirected=np.corrcoef(model.noise) * siblings,
        ),
        variables=variables,
        method="BANG",
        settings={"degree": degree, "alpha": alpha},
        notes=(undecided,) if reversible.any() else (),
    )
