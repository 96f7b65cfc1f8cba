"""Conditional independence among extremes: the extremal variogram Λ, its tree, and EGlearn."""

from collections.abc import Iterator

import numpy as np
import scipy

from .._core.ancestry import ancestry
from .._core.options import check_choice
from .._core.result import Result, edge_table
from .._core.support import Bools, Floats, progress
from .._core.table import Data, Given, check_table
from .clusters import count_effects
from .gamma import extreme_weights, rank_scores
from .sides import check_tails

# For correlations, from a penalty that leaves less than a tree to one that leaves a dense graph.
PENALTIES = np.geomspace(0.7, 0.02, 16)
_STEPS = 30  # of the lasso at each penalty; ten times as many change one graph in twenty
_MOST_COLUMNS = 150  # EGlearn's work grows like p⁴, and takes about half a minute here
_NUGGET = 1e-9  # gives a variance to the root, and to a column whose extremes have its ranks
_LEVEL = 0.01  # the chance of linking any two columns whose extremes are independent


def variogram(exponential: Floats, extreme: Floats) -> Floats:
    """Average, over the roots m, the variance of Eᵢ − Eⱼ in the rows where m is extreme."""
    mean = sum(np.cov(exponential[:, w > 0], aweights=w[w > 0]) for w in extreme) / len(extreme)
    return np.add.outer(np.diag(mean), np.diag(mean)) - 2 * mean


def rooted_covariances(variogram: Floats) -> Floats:
    """Return [m, i, j]: the covariance of Eᵢ − Eₘ and Eⱼ − Eₘ, for each root m."""
    covariances = (variogram[..., None] + variogram[:, None] - variogram) / 2
    return covariances + _NUGGET * np.eye(len(variogram))


def eglearn(covariances: Floats) -> Iterator[Bools]:
    """For each penalty, yield the edges that neighbourhood selection finds for most roots."""
    p = len(covariances)
    identity = np.eye(p)
    spreads = np.sqrt(np.einsum("mii->mi", covariances))[:, None]
    correlations = covariances / spreads / spreads.mT
    # The lasso of each column on the others, for all roots at once, by alternating directions
    # (ADMM): a ridge step, a soft threshold, and a running sum of their difference.
    ridge = np.linalg.inv(correlations + identity)
    slopes = residue = np.zeros_like(ridge)
    for penalty in progress(PENALTIES, "penalties"):
        for _ in range(_STEPS):
            dense = ridge @ (correlations + slopes - residue) + residue
            slopes = (dense - dense.clip(-penalty, penalty)) * (1 - identity)
            residue = dense - slopes
        yield np.logical_or(slopes, slopes.mT).sum(axis=0) > (p - 2) / 2  # the roots vote


def _connected(variogram: Floats, graph: Bools) -> Bools:
    """Join a graph's parts by the shortest edges. The empty graph gives Λ's spanning tree."""
    tree = scipy.sparse.csgraph.minimum_spanning_tree(1 + variogram * ~graph).toarray() > 0
    return graph | tree | tree.T


def _bic(covariances: Floats, graph: Bools, k: float) -> float:
    """Add up the BICs of each column's best prediction from its neighbours."""
    precisions = [
        np.linalg.inv(c[near][:, near]).sum() for c, near in zip(covariances, graph, strict=True)
    ]
    return graph.sum() * np.log(k) - k * np.log(precisions).sum()


def tail_graph(
    data: Data,
    *,
    tree: bool = False,
    k: int | None = None,
    tail: str = "upper",
    given: Given = None,
) -> Result:
    r"""Find which columns' extremes depend on each other, given those of all other columns.

    With :math:`E_j = -\log(1 - R_j / (n + 1))` for the ranks R, the extremal variogram is

    .. math:: \hat\Lambda_{ij} = \frac1p \sum_m \mathrm{Var}(E_i - E_j \mid R_m > n - k).

    EGlearn (Engelke, Lalancette and Volgushev, arXiv:2111.00840) finds the graph of a
    Hüsler–Reiss law from it. The penalty is chosen by the BIC of the columns' regressions on
    their neighbours. Sets of columns whose extremes meet only by chance are not joined.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation, and for EGlearn at most 150 columns. Rows with gaps are left out.
    tree : bool
        Return Λ's minimum spanning tree instead (Engelke and Volgushev, doi:10.1111/rssb.12556).
    k : int, optional
        The number of extreme rows of each column. By default n^¾, and at most n / 5.
    tail : {"upper", "lower"}
    given : name or list of names, optional
        As in `tail_coefficients`.

    Returns
    -------
    Result
        Undirected edges, which are not causal claims. ``details["variogram"]`` is Λ.

    Examples
    --------
    >>> import heavytails as ht
    >>> data = ht.LinearSEM({("rain", "river"): 1, ("river", "lake"): 1}).sample(5_000, rng=0)
    >>> ht.tail_graph(data, tree=True).edges[["source", "target"]].values.tolist()
    [['lake', 'river'], ['rain', 'river']]
    """
    check_choice("tail", tail, ["upper", "lower"])
    table = check_table(data, by_rank=True, given=given)
    if table.p > _MOST_COLUMNS and not tree:
        raise ValueError(f"EGlearn takes {_MOST_COLUMNS} columns, not {table.p}. Pass tree=True.")
    k = min(table.n // 5, int(table.n**0.75)) if k is None else k
    table, tail = check_tails(table, k, tail)
    extreme = extreme_weights(table.columns, k, tail)
    estimate = variogram(-np.log1p(-rank_scores(table.ranks, tail)), extreme)
    effective_k = k / count_effects(table, extreme).mean()
    empty = np.zeros_like(estimate, bool)
    graph = _connected(estimate, empty)
    settings: dict[str, object] = {"k": k, "tail": tail, "tree": tree}
    if not tree:
        covariances = rooted_covariances(estimate)
        graphs = [_connected(estimate, found) for found in eglearn(covariances)]
        best = np.argmin([_bic(covariances, found, effective_k) for found in graphs])
        graph = graphs[best]
        settings["penalty"] = float(PENALTIES[best])
    # A binomial test of χ, in which a cluster is one trial.
    joint = effective_k * extreme @ extreme.T / k
    p_values = scipy.special.betainc(joint, effective_k - joint + 1, k / table.n)
    linked = ancestry(p_values < 2 * _LEVEL / table.p**2)
    note = "Some columns are not joined, since their extremes meet no more often than by chance."
    return Result(
        edges=edge_table(table.names, empty, undirected=graph & linked),
        variables=table.names,
        method="tail_graph",
        settings=settings,
        notes=() if linked.all() else (note,),
        details={"variogram": table.frame(estimate)},
        **table.counts,
    )
