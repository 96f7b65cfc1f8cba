"""Step 4 for a time series: lagged arrows, and links within a row among the innovations.

That the past of one series helps to predict another is Granger's criterion. It is met by any two
series that a hidden driver moves, but such series also move together within a row. So where they
do, an arrow needs more: a lead that neither noise nor memory explains.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np

from ..._core.dependence import covariance, serial_dependence
from ..._core.knowledge import Knowledge
from ..._core.ranks import centred, ranks_of
from ..._core.support import Bools
from .autoregression import Autoregression
from .curves import designs, fit_curves
from .independence import ACCEPT, TEST_ROWS, blurred, dependence, polynomials
from .judge import Link, judged
from .scales import Column
from .search import Graph, best_graph

_CLEAR = 3.0  # standard errors, for a lead
_WAVES = 3  # enough for an effect that saturates


def series_links(model: Autoregression, knowledge: Knowledge) -> tuple[Graph, list[Link]]:
    """Link the innovations, which are what is new in each row, add the lags, and weigh arrows."""
    table, forbidden = model.table, knowledge.forbidden
    columns = np.where(table.few_valued[:, None], table.columns, model.innovations)
    innovations = replace(table, columns=columns)
    # Calm and turbulent spells that series share would pass for a curve in the spread.
    calm = not serial_dependence(innovations)
    rows = table.timeline.order[:: 1 + table.n // TEST_ROWS]
    rows = rows[~np.isnan(model.innovations[:, rows]).all(axis=0)]
    graph = best_graph(innovations.take(rows=rows), knowledge, "raw", curves=calm)
    within = judged(graph, forbidden, None if calm else model.blocks[rows])
    links = within + [k for b in range(table.p) for k in _into(model, b, within, forbidden, calm)]
    for b, own in enumerate(model.own):
        arrows = {(k.source, k.lag): k for k in links if k.target == b and k.kind == "directed"}
        slopes = model.fit(b, [*own.z, *arrows]).slopes
        labels = table.nominal[[b, *(a for a, _ in arrows)]].any()  # whose codes mean nothing
        for (a, lag), link in arrows.items():
            straight = link.model != "curve" and not labels
            link.weight = slopes[a, lag] * model.units[b] / model.units[a] if straight else np.nan
    return graph, links


def _into(
    model: Autoregression, b: int, within: list[Link], forbidden: Bools, calm: bool
) -> Iterator[Link]:
    """Yield the lagged edges into b, and direct those links `within` a row that lead it.

    A lag must predict b both with and without the present of b's neighbours.
    """
    fit = model.fits[b]
    near = {a: k for k in within for a, end in permutations([k.source, k.target]) if end == b}
    lags = [(a, lag) for a, lag in fit.z if a != b]
    full = model.pruned(b, [*model.own[b].z, *((a, 0) for a in near)], lags).z
    for a, link in near.items():
        clear = link.kind != "directed" and abs(full[a, 0]) > model.limit
        if clear and (z := _lead(model, a, b, 1)):
            link.source, link.target, link.evidence = a, b, z
            link.show("it leads the target in time")
    for a, lag in lags:
        if forbidden[a, b] or fit.z[a, lag] * full.get((a, lag), 0) <= 0:
            continue
        z, known = abs(fit.z[a, lag]), forbidden[b, a]
        explained = near[a].kind == "directed" if a in near else _has_go_between(model, a, b)
        # Memory alone passes a part of the dependence within a row on to the lags.
        strong = z > 2 * model.together[a, b] * fit.n**0.5
        if known or strong or (explained and calm) or _lead(model, a, b, lag):
            kind, reason = "directed", "its past predicts the target"
            if not known and _looks_driven(model, a, b):
                kind, reason = "bidirected", "a hidden driver may reach both, at different times"
            yield Link(a, b, kind, np.nan, lag, False, reason, z, "line", fit.n)


def _has_go_between(model: Autoregression, a: int, b: int) -> bool:
    """Whether a third series moves more closely with both than they do with each other."""
    return model.together[[a, b]].min(axis=0).max() > model.together[a, b]


def _lead(model: Autoregression, a: int, b: int, lag: int) -> float:
    """Return the z by which a's shocks foretell b's more than b's foretell a's, or 0.

    Two noisy copies of one driver are symmetric in time when both pass through a's filter.
    A quick and a slow store of one input are symmetric when each passes through its own.
    So the lead must show both ways.
    """
    if _has_go_between(model, a, b):
        return 0.0
    y = model.values[b]
    filtered = y - sum(slope * model.shift(y, k) for (_, k), slope in model.own[a].slopes.items())
    u, v, w = now = centred(ranks_of(np.vstack([model.shocks[[a, b]], np.nan_to_num(filtered)])))
    for k in sorted({1, 2, lag}):
        u_, v_, w_ = np.nan_to_num(model.shift(now, k))
        sign = np.sign(u_ @ v)
        leads = np.array([sign * u_ * v - np.sign(v_ @ u) * v_ * u, sign * (u_ * w - w_ * u)])
        errors = np.sqrt(covariance(leads, model.blocks).diagonal() + 1e-12)
        if (z := min(leads.sum(axis=1) / errors)) > _CLEAR:
            return z
    return 0.0


def _looks_driven(model: Autoregression, a: int, b: int) -> bool:
    """Whether no line or curve in a's shocks leaves b a noise that is independent of them.

    A cause passes on every shock, where a driver's first messenger has some of its own.
    """
    if model.scale != "raw" or model.table.few_valued[[a, b]].any():
        return False
    lag = max((abs(z), lag) for (u, lag), z in model.fits[b].z.items() if u == a)[1]

    def misfit(lag: int) -> float:
        pair = np.array([model.shift(model.shocks[a], lag), model.innovations[b]])
        shock, rest = pair[:, ~np.isnan(pair).any(axis=0)]
        cause = Column(shock, "raw", nominal=False, seed=a)
        noise = fit_curves(rest, *designs({cause: _WAVES})[:2])[0]
        return dependence(polynomials(blurred(noise)), cause.polynomials)

    # Turbulent spells that the series share show at a later lag as well.
    return misfit(lag) > max(ACCEPT, 1.5 * misfit(lag + 2))
