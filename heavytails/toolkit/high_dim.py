"""LiNGAM with more variables than observations: never regress on more than a few at a time."""

from numbers import Real

from .._core.context import adjusted
from .._core.knowledge import Before, Forbid, Tiers, check_knowledge
from .._core.options import check_choice, check_count
from .._core.result import Result, edge_table
from .._core.support import Floats, Ints
from .._core.table import Data, check_table
from ..methods.wang_drton import max_min_order, tau
from .discovery.search import best_graph

__all__ = ["high_dim_lingam", "tau"]


def high_dim_lingam(
    data: Data,
    *,
    max_parents: int = 3,
    rule: str = "scale-free",
    degree: int | None = None,
    cutoff: float | None = None,
    before: Before = None,
    tiers: Tiers = None,
    forbid: Forbid = None,
) -> Result:
    r"""Find the order and graph of a sparse linear non-Gaussian model, even if p exceeds n.

    Wang and Drton's idea is that a variable with at most :math:`J` parents never needs a
    regression on more than :math:`J` others. Two rules turn it into an order.

    ``"scale-free"`` is the search of `adaptive_lingam` on the raw scale. It maximises

    .. math:: \sum_v \max_{C} \big( n \hat h(X_v) - n \hat h(r_{v.C}) - \lambda |C| \big),

    where :math:`C` runs over sets of at most :math:`J` earlier variables out of a few screened
    candidates, :math:`r_{v.C}` is the residual of a robust regression, :math:`\hat h` estimates
    entropy, and :math:`\lambda` is the price of an edge. It needs no moments, so it serves
    skewed, symmetric and heavy-tailed noise alike. It is this package's own rule, and its
    evidence is simulation, not a theorem.

    ``"published"`` is Wang and Drton's: with :math:`C` among the variables placed so far, and
    :math:`u` among the others, the next :math:`v` minimises
    :math:`\max_u \min_C |\tau(v, C, u)|`; see `tau`. **Its answer depends on the units.**

    Under either rule, each variable's parents are then chosen by stepwise regression.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation. Gaps are handled as in `direct_lingam`.
    max_parents : int
        :math:`J`, from 1 to 10. No variable gets more parents, whatever the data say.
    rule : {"scale-free", "published"}
        How the order is found.
    degree : int, optional
        The moment in the published rule's τ, from 3 to 8. The default, 4, sees both skewed and
        symmetric noise. 3 is less noisy, but blind to symmetric noise.
    cutoff : float, optional
        From 0 to 1, and 0.5 by default. The published rule drops a candidate parent once its τ
        falls to this share of the largest winning score. Higher is faster.
    before, tiers, forbid : lists, optional
        Prior knowledge, as in `direct_lingam`.

    Returns
    -------
    Result
        The order, and directed edges with weights in the units of the data.

    Notes
    -----
    The assumptions are sparsity and those of `direct_lingam`, and are not checked. With few rows,
    weak edges are missed, and variables that no path of edges joins are in no meaningful order.
    Some edges are chance: about one for every fifty columns. The default rule takes time
    :math:`np^2` to screen, and memory :math:`p^2`.
    The published rule is refused if :math:`\binom{p-1}{J-1}` exceeds 50,000.

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.studies.wang_drton_sem(80, rng=0)
    >>> data = sem.sample(60, rng=0).sample(frac=1, axis=1, random_state=0)
    >>> ht.metrics.kendall_tau(ht.high_dim_lingam(data).order, sem.variables) > 0.5
    True
    """
    check_choice("rule", rule, ["scale-free", "published"])
    max_parents = check_count("max_parents", max_parents, 1, 10)
    unused = degree is not None or cutoff is not None
    degree = check_count("degree", 4 if degree is None else degree, 3, 8)
    cutoff = 0.5 if cutoff is None else cutoff
    if not (isinstance(cutoff, Real) and 0 <= cutoff <= 1):
        raise ValueError(f"cutoff must be a number from 0 to 1, but it is {cutoff!r}.")
    table = check_table(data, gaps=True)
    table = adjusted(check_table(table, regresses=table.n > table.p + 1, gaps=True))
    knowledge = check_knowledge(table.names, before=before, tiers=tiers, forbid=forbid)
    settings = {"rule": rule, "max_parents": max_parents}
    if rule == "published":

        def ordering(columns: Floats) -> Ints:
            centred = columns - columns.mean(axis=1, keepdims=True)
            return max_min_order(centred, max_parents, degree, cutoff)

        graph = best_graph(table, knowledge, "raw", most=max_parents, ordering=ordering)
        settings |= {"degree": degree, "cutoff": cutoff}
        notes = ["The published rule depends on the units: other units can give another order."]
    else:
        graph = best_graph(table, knowledge, "raw", most=max_parents)
        notes = ["The scale-free rule needs no degree or cutoff, and used none."] if unused else []
    return Result(
        **table.counts,
        order=table.named(graph.order),
        edges=edge_table(graph.families.table.names, graph.weights),
        variables=table.names,
        method="High-dimensional LiNGAM",
        settings=settings,
        notes=tuple(notes),
    )
