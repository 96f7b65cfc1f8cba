"""Adaptive LiNGAM: let the data choose the scale on which they are linear.

Put every variable on some scale Z, and regress each on its parents. The mutual information among
the residuals is Σ h(residual) − Σ h(Z), plus a term that neither the scale nor the graph changes.
So one number compares all scales and orders.
"""

from .._core.context import adjusted
from .._core.knowledge import Before, Forbid, Tiers, check_knowledge
from .._core.options import check_choice
from .._core.result import Result, edge_table
from .._core.table import Data, check_table
from .discovery.answer import scale_note
from .discovery.scales import SCALES
from .discovery.search import best_graph


def adaptive_lingam(
    data: Data,
    *,
    before: Before = None,
    tiers: Tiers = None,
    forbid: Forbid = None,
    scale: str | None = None,
) -> Result:
    r"""Find the causal order and graph of data that are linear on some marginal scale.

    With :math:`Z_j` a variable on a candidate scale, and :math:`e_j` its residual from a robust
    regression on its parents, the scale, the order and the parents maximise the gain

    .. math:: n \sum_j \big(\hat h(Z_j) - \hat h(e_j)\big),

    less a price for each edge. Where a Gaussian copula gains more than the line, that counts.
    `direct_lingam` gives a first order, and then one variable at a time moves to its best place.

    The data stay as given ("raw") if their residuals pass a test of independence. Otherwise twelve
    rivals compete on a few columns: the logarithm from a fitted origin ("log"), and the ranks
    turned into the quantiles of a triangular, normal, Student t, Gumbel or Fréchet law, the last
    two also mirrored.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation, and at least two more rows than columns. Gaps are handled as in
        `direct_lingam`.
    before, tiers, forbid : lists, optional
        Prior knowledge, as in `direct_lingam`.
    scale : str, optional
        Fixes the scale: "raw", "log", or a law such as "normal", "t(2)" or "Gumbel".

    Returns
    -------
    Result
        The order and directed edges. ``settings["scale"]`` names the scale that the weights are
        on: on "raw" they are in the units of the data, and on any other they have no units.
        ``details["scores"]`` has minus the gain per row on each scale, if rivals were tried.

    Notes
    -----
    The method is this package's own. Its evidence is simulation, and it has no proof of
    consistency. All columns share one scale. An effect that is not monotone, such as a V shape, is
    linear on no scale, and is often reversed. The method assumes independent rows and no hidden
    cause, and always returns an order, even for Gaussian data. `discover` runs the same search,
    and says which arrows are shown.

    Examples
    --------
    >>> import numpy as np, heavytails as ht
    >>> sem = ht.LinearSEM({("rain", "river"): 0.8, ("river", "lake"): 0.5})
    >>> squashed = np.arctan(sem.sample(1_000, rng=0)[["lake", "rain", "river"]])
    >>> result = ht.adaptive_lingam(squashed)
    >>> result.order, result.settings
    (('rain', 'river', 'lake'), {'scale': 't(2)'})
    """
    check_choice("scale", scale, [None, *SCALES])
    table = adjusted(check_table(data, regresses=True, by_rank=True, gaps=True))
    knowledge = check_knowledge(table.names, before=before, tiers=tiers, forbid=forbid)
    graph = best_graph(table, knowledge, scale)
    return Result(
        **table.counts,
        order=table.named(graph.order),
        edges=edge_table(graph.families.table.names, graph.weights),
        variables=table.names,
        method="Adaptive LiNGAM",
        settings={"scale": graph.families.scale},
        notes=(scale_note(graph.families.scale),),
        details={"scores": graph.scores},
    )
