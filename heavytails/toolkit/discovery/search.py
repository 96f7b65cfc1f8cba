"""Step 3, search: the scale, the order and the parents with the greatest total gain."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core.canonical import canonical
from ..._core.knowledge import Knowledge
from ..._core.support import Bools, Floats, Ints
from ..._core.table import Table
from ..._numerics.gaps import confirmed, filled
from ...methods.direct import direct_order
from .families import Families, Parents
from .orders import NARROW, Search
from .scales import SCALES, Column
from .screening import Screen

_SEARCH_CELLS = 10_000  # the order is found from a sample of this many values, or `_SAMPLE_ROWS`
_FEW_COLUMNS = 4  # so few give a line few chances to fail its test, so curves always compete
_CURVE_ROWS = 5_000  # curves are slow, and more rows add only links of no account
_CONTEST_COLUMNS = 10  # all columns share the scale, so the most correlated can choose it
_SAMPLE_ROWS = 1_000  # wrong scales and orders lose by many nats long before that
# The data stay as given if that gains this share of what the best rival does.
# A rival is the best of twelve, and a skewed one can mimic the reverse order.
_RAW_SHARE = 0.92


class Graph(NamedTuple):
    """The best model of a table, whose variables and rows are now in `canonical` order.

    The `positions` of its rows say where they were in the given table.

    Attributes
    ----------
    families, parents
        The regressions, and what they found.
    numbers, order : ndarray of int
        The number that each variable had in the given table, and those numbers with causes first.
    weights : ndarray of shape (p, p)
        The slopes in the units of the scale, from the rows that have them. The row is the cause.
    linear : bool
        Whether lines pass the test of independent noise.
    scores : dict
        Minus the gain per row on each scale, if there was a contest.
    """

    families: Families
    parents: list[Parents]
    numbers: Ints
    order: Ints
    weights: Floats
    linear: bool
    scores: dict[str, float]


def best_graph(
    table: Table,
    knowledge: Knowledge,
    scale: str | None,
    *,
    curves: bool = False,
    most: int = 30,
    ordering: Callable[[Floats], Ints] | None = None,
) -> Graph:
    """Search lines on the given scale or the raw one. Only if they misfit, try harder models.

    No variable gets more than `most` parents. An `ordering` of the columns replaces the search.
    """
    numbers, rows = canonical(table)
    table, knowledge = replace(table.take(numbers, rows), positions=rows), knowledge.take(numbers)
    whole, first = filled(table), scale or "raw"
    sample = whole if ordering else _head(whole, max(_SAMPLE_ROWS, _SEARCH_CELLS // table.p))
    search = Search(Families(sample, first), knowledge, most)
    search = search.start(ordering(whole.columns)) if ordering else search.run()
    linear, scores = search.fits(), {}
    if not linear and scale is None:
        scores = _contest(search)
        rival = min(SCALES[1:], key=scores.__getitem__)
        if _RAW_SHARE * scores[rival] < scores["raw"]:
            search = Search(Families(sample, rival), knowledge, most).run()
    if curves and table.p <= (_FEW_COLUMNS if linear else NARROW):
        curved = search.resumed(Families(sample, search.families.scale, first))
        curved.improve(curved.bends())
        held, linear = linear, curved.fits()
        if not (held and linear):  # lines that have held are judged without the curves
            search = curved
            table, whole = _head(table, _CURVE_ROWS), _head(whole, _CURVE_ROWS)
    if whole.n > sample.n:
        search = search.resumed(search.families.of(whole))
    # The order stays, and the parents are chosen at the full price.
    search.offer(search.screened())
    fits, families = search.graph(share=1), search.families
    weights, parents = _slopes(search.linked(fits).T, search.columns, table), []
    for fit, slopes in zip(fits, weights.T, strict=True):
        # A line can gain from a few extreme rows alone, so its t statistics must agree.
        tested = fit.model == "line" and not families.nominal[list(fit.parents)].any()
        parents.append(frozenset(u for u in fit.parents if slopes[u] or not tested))
    families = families.of(table) if table.has_gaps else families
    return Graph(
        families, parents, numbers, numbers[search.place.argsort()], weights, linear, scores
    )


def _slopes(arrows: Bools, columns: list[Column], table: Table) -> Floats:
    """Fit the slopes on the rows that have them. Labels in no order enter by their indicators."""
    rows = [column.scaled for column in columns]
    owners = np.repeat(range(table.p), [*map(len, rows)])
    values = np.where(np.isnan(table.columns[owners]), np.nan, np.vstack(rows))
    slopes, weights = confirmed(1.0 * arrows[owners][:, owners], values), np.zeros(arrows.shape)
    weights[np.ix_(owners, owners)] = slopes  # for labels, that of some indicator
    return weights


def _head(table: Table, rows: int) -> Table:
    return table.take(rows=np.arange(table.n)[:rows])


def _contest(search: Search) -> dict[str, float]:
    """Return minus the gain per row of DirectLiNGAM's order on each scale, for a few columns."""
    closeness = np.linalg.norm(search.correlation, axis=1).round(6)
    core = np.argsort(-closeness)[: min(_CONTEST_COLUMNS, search.n // 5)]
    table = _head(search.families.table.take(core), _SAMPLE_ROWS)
    required, scores = search.knowledge.take(core).required, {}
    for scale in SCALES:
        families = Families(table, scale)
        order = direct_order(Screen(families).values, required).tolist()
        fits = families.fits([(v, frozenset(order[:k])) for k, v in enumerate(order)])
        scores[scale] = -round(sum(fit.gain for fit in fits), 2) / table.n
    return scores
