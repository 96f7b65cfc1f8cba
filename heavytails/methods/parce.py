"""ParceLiNGAM: the ancestral relations that survive hidden confounders.

If the residual of a variable on a set C is independent of C, then each member of C with a
nonzero coefficient is one of its ancestors, whatever else is hidden. Trying every variable and
every set amounts to looking for sources and sinks in every subset of the variables.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from .._core.ancestry import adjacency, ancestry
from .._core.knowledge import Before, Forbid, Tiers, check_knowledge
from .._core.options import check_level
from .._core.result import Result, edge_table
from .._core.support import Bools, Floats, progress
from .._core.table import Data, Table
from .._numerics.parents import pruned_weights
from .._numerics.scaling import residual
from ..independence.ranks import polynomial_features, residual_test
from .subsets import check_small_table

Subset = frozenset[int]
Certificate = tuple[int, int, Subset]  # an ancestor, its descendant, and the regressors
Test = Callable[[int, Subset, Subset], float]  # of a variable, its regressors, and those to test

_LEAST_Z = 3  # standard errors: a smaller coefficient counts as zero
_RIDGE = 1e-13  # just above rounding, since one huge value can make the correlations singular


def certificates(table: Table, pvalue: Test, alpha: float, strict: float) -> Iterator[Certificate]:
    """Regress each v on each set C, and certify the members of C if tests 1 to 3 agree."""
    correlation = table.correlation + _RIDGE * np.eye(table.p)
    subsets = [s for size in range(2, table.p + 1) for s in combinations(range(table.p), size)]
    for subset in progress(subsets, "ParceLiNGAM"):
        precision = np.linalg.inv(correlation[np.ix_(subset, subset)])
        z_squared = table.n * precision**2 / np.outer(precision.diagonal(), precision.diagonal())
        for v, weakest in zip(subset, z_squared.min(axis=1), strict=True):
            rest = frozenset(subset) - {v}
            if weakest < _LEAST_Z**2 or pvalue(v, rest, rest) <= alpha:
                continue  # a set with a zero coefficient adds nothing to a smaller one
            for u in sorted(rest):
                swapped = rest ^ {u, v}
                if pvalue(u, swapped, swapped) < strict**2 and pvalue(v, rest - {u}, rest) < strict:
                    yield u, v, rest


def parce_lingam(
    data: Data,
    *,
    alpha: float = 0.05,
    before: Before = None,
    tiers: Tiers = None,
    forbid: Forbid = None,
) -> Result:
    r"""Find which variables are ancestors of which, where hidden confounders allow it.

    A set C certifies that its member u is an ancestor of v if four tests of independence agree:

    1. the residual :math:`X_{v.C}` of v on C is independent of :math:`X_C`;
    2. without u among the regressors, it is not;
    3. with the roles of u and v exchanged, it is not, so Gaussian data certify nothing;
    4. it is also independent of the estimated noise of every ancestor of C.

    A claim is withdrawn if another certified set accounts for v with no help from u.

    Parameters
    ----------
    data : DataFrame or 2-D array
        At most 12 columns. Reliable answers take thousands of rows. Rows with gaps are left out.
    alpha : float
        Tests 1 and 4 need a p-value above `alpha`, so a larger value makes fewer claims. Test 2
        needs one below :math:`a = \alpha / (p\,2^{p-1})`, and test 3 one below :math:`a^2`.
    before, tiers, forbid : lists, optional
        Prior knowledge, as in `direct_lingam`. Claims that contradict it are withdrawn.

    Returns
    -------
    Result
        A path from u to v says that u is a certified ancestor of v, and a missing one only "not
        certified". The edge u → v is there unless the other certified ancestors account for it.
        `order` is None unless paths join all pairs.

    Notes
    -----
    The method assumes linear effects, non-Gaussian noise, independent rows and no cycle. It can
    find every ancestor only if the graph is ancestral. A confounder too weak for the test to see
    can pass for a cause, and each true certificate is lost with a chance of `alpha` or more.

    Examples
    --------
    >>> import heavytails as ht, scipy
    >>> weights = {("a", "b"): 0.8, ("b", "c"): 0.7, ("h", "c"): 0.8, ("h", "d"): 0.8}
    >>> sem = ht.LinearSEM(weights, noise=scipy.stats.expon(), hidden=["h"])
    >>> list(ht.parce_lingam(sem.sample(5_000, rng=0)[["a", "d", "c", "b"]]).to_networkx().edges)
    [('a', 'b'), ('b', 'c')]
    """
    alpha = check_level("alpha", alpha)
    variables, table = check_small_table(data, "parce_lingam")
    p, values = table.p, table.standardised
    knowledge = check_knowledge(table.names, before=before, tiers=tiers, forbid=forbid)
    features = np.apply_along_axis(polynomial_features, 1, table.columns)
    strict = alpha / (p * 2 ** (p - 1))  # Bonferroni's level for all the regressions

    @cache
    def pvalue(v: int, regressors: Subset, against: Subset) -> float:
        return residual_test(values[v], values[sorted(regressors)], features[sorted(against)])

    claims = _confirmed(list(certificates(table, pvalue, alpha, strict)), values, pvalue, alpha)
    ancestors = ancestry(claims & ~ancestry(claims | knowledge.required).T)

    # An ancestor is a parent if no other lies between, or if the regression on them all needs it.
    order = ancestors.sum(axis=0).argsort()
    arrows = ancestors & ~(ancestors @ ancestors) | (pruned_weights(values, order, ~ancestors) != 0)

    linked = ancestors.sum() == comb(p, 2)
    note = "Only certified edges are shown. Pairs that no path joins are undecided."
    return Result(
        **table.counts,
        order=table.named(order) if linked else None,
        edges=edge_table(table.names, arrows & ~knowledge.forbidden),
        variables=variables,
        method="ParceLiNGAM",
        settings={"alpha": alpha},
        notes=() if linked else (note,),
    )


def _confirmed(found: list[Certificate], values: Floats, pvalue: Test, alpha: float) -> Bools:
    """Mark the claims that pass test 4, unless a passing residual is independent of the ancestor.

    A hidden cause is diluted in a variable with many ancestors, but stands out in its noise.
    """
    p = len(values)
    claimed = ancestry(adjacency(range(p), (c[:2] for c in found))) | np.eye(p, dtype=bool)
    earlier = claimed & ~claimed.T
    noises = [residual(x, values[above]) for x, above in zip(values, earlier.T, strict=True)]
    features = np.apply_along_axis(polynomial_features, 1, noises)
    passed, refuted = set(), set()
    for u, v, rest in found:
        above = claimed[:, sorted(rest)].any(axis=1)  # with v among them, the claims form a cycle
        if not above[v] and residual_test(values[v], values[sorted(rest)], features[above]) > alpha:
            passed.add((u, v))
            others = np.flatnonzero(earlier[:, v] & ~above).tolist()
            refuted |= {(w, v) for w in others if pvalue(v, rest, rest | {w}) > alpha}
    return adjacency(range(p), passed - refuted)
