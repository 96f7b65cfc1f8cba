"""A river network from its floods, by QTree or by this project's own cost of an edge.

Arrays have one row per gauge, and NaN in gaps. Each part of the cost is the log of a spread.
"""

from functools import partial

import numpy as np
import scipy

from .._core.canonical import canonical
from .._core.context import adjusted
from .._core.dependence import serial_dependence
from .._core.options import check_choice, check_level, listed
from .._core.ranks import ranks_of
from .._core.result import Result, edge_table
from .._core.support import Bools, Floats, progress
from .._core.table import Data, check_table
from .._core.timeline import lagged
from ..methods.qtree import cheapest_arrows, count, mean, qtree, quantiles
from ..tails.lags import check_lags, innovations

_THRESHOLDS = [0.5, 0.6, 0.7, 0.8]  # averaging over them spares the choice of one
_FEWEST = 4  # floods that a lower gap needs
_TINY = 1e-6  # keeps the logarithm of an exact fit finite
_NEIGHBOURS = 30  # the most correlated gauges, among which a gauge's target is sought
_GROUPS = 16  # of floods; each half of the data is made of eight
_WEEK, _LAGS = 7, 3  # days for a flood to pass through a basin, and from one gauge to the next
_LEVEL = 0.05  # the chance of joining a gauge that is unrelated to the others
_FIRM = 0.8  # an edge that this share of the halves find needs no allowance for the other gauges
_LARGEST_LOG = 30  # no river carries e^30 of any unit


@np.errstate(divide="ignore", invalid="ignore")  # a pair with too few floods costs NaN
def tail_tree(
    data: Data,
    *,
    same_units: bool = False,
    logged: bool = False,
    algorithm: str = "combined",
    q: float = 0.8,
) -> Result:
    r"""Find the tree along which floods travel towards one outlet.

    If i flows into j, then :math:`\log X_j - \log X_i` has a sharp lower edge when i is in flood.
    The default cost of i → j adds the log of that edge's width to that of 1 − correlation. For
    dated days, the floods are weekly maxima, and the correlation is that of j's innovations with
    i's present and past ones. Units change nothing. This rule has no consistency theorem.

    Parameters
    ----------
    data : DataFrame or 2-D array
        Flows, with a column for each gauge and a row for each flood or day. Gaps are allowed.
    same_units : bool
        All gauges measure volume in one unit, so an edge that loses water costs more.
    logged : bool
        Whether the values are natural logarithms of flows.
    algorithm : {"combined", "qtree"}
        "qtree" is one fit of Tran, Buck and Klüppelberg (2024), with no checks and no evidence.
    q : float
        For "qtree", the quantile above which a gauge is in flood.

    Returns
    -------
    Result
        The ``evidence`` of an edge is the share of 30 halves of the data that find it too.
        ``details`` has that share for all pairs, and the outlets. `tail_graph` checks for a tree.

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.MaxLinearSEM({("brook", "river"): 1, ("creek", "river"): 1})
    >>> ht.tail_tree(sem.sample(500, rng=0)).details["outlets"]
    ('river',)
    """
    check_choice("algorithm", algorithm, ["combined", "qtree"])
    table = check_table(data, by_rank=True, gaps=True)
    # Seasons stay in, since the water that they bring flows downstream like any other.
    table = adjusted(table) if table.timeline.panel else table
    if logged and np.nanmax(np.abs(table.columns)) > _LARGEST_LOG:
        raise ValueError(f"Some values exceed {_LARGEST_LOG}, and are too large to be logarithms.")
    flows, names = np.exp(table.columns) if logged else table.columns, table.names
    result = partial(Result, variables=names, **table.counts)
    if algorithm == "qtree":
        if same_units or np.nanmin(flows) < 0:
            raise ValueError("QTree has no same_units, and takes values below 0 only if logged.")
        edges = edge_table(names, qtree(flows, check_level("q", q)))
        return result(edges=edges, method="QTree", settings={"q": q, "logged": logged})

    line, (gauges, rows) = table.timeline, canonical(table)
    regular = line.dated and not line.problem and np.mean(np.diff(line.times) == 1) > 0.9
    long = regular and table.n >= 50 * _WEEK
    series = bool(long and (serial_dependence(table) or check_lags(None, table, "upper")))
    flows = line.lay(flows[gauges]) if series else flows[gauges][:, rows]
    found = _search(flows, series, same_units)
    back = gauges.argsort()
    arrows, shares = (x[back][:, back] for x in found)
    edges, evidence = edge_table(names, arrows), table.frame(shares)
    edges["evidence"] = [evidence.at[ends] for ends in zip(edges.source, edges.target, strict=True)]
    outlets = tuple(sorted(set(names) - set(edges.source), key=str))
    lead = "The data show no single tree, but parts that end at" if len(outlets) > 1 else "Outlet:"
    notes = [f"{lead} {listed(outlets)}."]
    if weak := np.sum(edges.evidence < 0.5):
        notes.append(f"Most halves of the data do not find {weak} of these edges: see .edges.")
    return result(
        edges=edges,
        method="tail_tree",
        settings={"rows": "series" if series else "floods", "same_units": same_units},
        notes=tuple(notes),
        details={"outlets": outlets, "shares": evidence},
    )


def _search(flows: Floats, series: bool, same_units: bool) -> tuple[Bools, Floats]:
    """Return the cheapest tree, and each edge's share of the trees of 30 halves of the floods."""
    step, lags = (_WEEK, _LAGS) if series else (1, 0)
    floods = np.fmax.reduceat(flows, np.arange(0, flows.shape[1], step), axis=1)
    logs = _log_excess(floods)
    ranks = ranks_of(innovations(_log_excess(flows)) if series else flows)
    ranks -= np.nanmean(ranks, axis=1, keepdims=True)
    past = [lagged(ranks, lag) for lag in range(lags + 1)]

    def likeness(kept: Bools) -> Floats:
        """Correlate j with i or, in a series, with i's present and past together."""
        rows = kept.repeat(step)[: flows.shape[1]]
        r = np.array([_correlation(x[:, rows], ranks[:, rows]) for x in past])
        own = scipy.linalg.toeplitz(np.einsum("lii->il", r))  # the autocorrelations of each i
        slopes = np.linalg.pinv(own, hermitian=True) @ r.swapaxes(0, 1)
        return np.sqrt(np.einsum("ilj,lij->ij", slopes, r).clip(0, 1)) if series else r[0].clip(0)

    def fit(kept: Bools) -> Bools:
        r = likeness(kept)
        # A series has many days to each of its floods, so its correlation counts double.
        cost = _lower_gaps(logs[:, kept], allowed) + (2 if series else 1) * _misfit(r)
        if same_units:  # add the share of the larger floods at i in which j carries less water
            larger = kept & (floods >= quantiles(floods, [0.5]))
            losses = (floods[i, high] - floods[:, high] for i, high in enumerate(larger))
            cost += [mean(np.heaviside(loss, 0)) for loss in losses]
        return _with_side_branches(cost, r)

    groups = np.arange(floods.shape[1]) // step % _GROUPS  # neighbouring weeks stay together
    r, signs = likeness(groups >= 0), scipy.linalg.hadamard(_GROUPS)[1:, groups]
    near = (-r).argsort().argsort() <= _NEIGHBOURS
    allowed = near | near.T
    halves = progress([*(signs > 0), *(signs < 0)], "halves")
    shares = np.mean([fit(half) for half in halves], axis=0)
    held = 1.0 * np.isfinite(logs)
    chance = scipy.special.chdtrc(lags + 1, held @ held.T * r**2) / 2
    return fit(groups >= 0) & (chance < np.where(shares < _FIRM, _LEVEL / len(r), _LEVEL)), shares


def _with_side_branches(cost: Floats, r: Floats) -> Bools:
    """Find a tree, then favour side branches by their partial correlation given the main one."""
    arrows, joint = cheapest_arrows(cost), np.fmax(r, r.T)
    fed, main = arrows.any(axis=0), np.where(arrows, r, -1).argmax(axis=0)
    to_i = joint[:, main]  # [i, j] is the correlation of i with the main branch of j
    to_j = to_i.diagonal()
    given_main = (joint - to_i * to_j) / np.sqrt((1 - to_i**2) * (1 - to_j**2))
    cost = cost + fed * _misfit(np.nan_to_num(given_main).clip(0, 0.9))
    stems = main[fed]
    cost[stems] = np.where(arrows[stems], -1e3, np.nan)  # so the main branches stay
    return cheapest_arrows(cost)


def _misfit(r: Floats) -> Floats:
    return np.log((1 - r).clip(_TINY)) / 2


def _lower_gaps(logs: Floats, allowed: Bools) -> Floats:
    """Average over thresholds the log of: the mean log-ratio, less the mean of its lowest sixth."""
    gaps = np.full(allowed.shape, np.nan)
    for i, limits in enumerate(quantiles(logs, _THRESHOLDS)):
        floods = logs[:, logs[i] >= limits[0]]
        above = floods[i] >= limits[:, None]
        ratios = np.sort(np.where(above, floods[allowed[i], None] - floods[i], np.nan))
        n = count(ratios)
        sixth = np.arange(floods.shape[1]) < n[..., None] / 6
        width = mean(ratios) - ratios.sum(axis=-1, where=sixth) / np.ceil(n / 6)
        sizes = np.where(n < _FEWEST, np.nan, np.log(width + _TINY))
        gaps[i, allowed[i]] = mean(sizes)
    return gaps


def _log_excess(flows: Floats) -> Floats:
    """Take logarithms of the flow above its base level, with an offset that lets in dry days."""
    excess = np.maximum(flows - quantiles(flows, [0.05]), 0)
    return np.log(excess + quantiles(np.where(excess > 0, excess, np.nan), [0.1]))


def _correlation(x: Floats, y: Floats) -> Floats:
    """Correlate each centred row of x with each of y where both exist, or give 0 if nowhere."""
    a, b = np.nan_to_num(x), np.nan_to_num(y)
    return np.nan_to_num(a @ b.T / np.sqrt((a**2 @ np.isfinite(y).T) * (np.isfinite(x) @ b.T**2)))
