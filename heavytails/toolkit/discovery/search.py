"""Step 3, search: the scale, the order and the parents with the greatest total gain."""

from typing import NamedTuple

import numpy as np

from ..._core.canonical import canonical
from ..._core.knowledge import Knowledge
from ..._core.support import Floats, Name
from ..._core.table import Table
from ..._numerics.gaps import confirmed, filled
from ...methods.direct import direct_order
from .families import Families, Parents
from .orders import NARROW, Search
from .scales import SCALES

_SEARCH_CELLS = 10_000  # the order is found from a sample of this many values, or `_SAMPLE_ROWS`
_FEW_COLUMNS = 4  # so few give a line few chances to fail its test, so curves always compete
_CURVE_ROWS = 5_000  # curves are slow, and more rows add only links of no account
_CONTEST_COLUMNS = 10  # all columns share the scale, so a few can choose it
_SAMPLE_ROWS = 1_000  # wrong scales and orders lose by many nats long before that
# The data stay as given if that gains this share of what the best rival does.
# A rival is the best of twelve, and a skewed one can mimic the reverse order.
_RAW_SHARE = 0.92


class Graph(NamedTuple):
    """The best model of a table, whose variables and rows are now in `canonical` order.

    Attributes
    ----------
    families, order, parents
        The regressions, and what they found.
    weights : ndarray of shape (p, p)
        The slopes in the units of the scale, from the rows that have them. The row is the cause.
    linear : bool
        Whether lines pass the test of independent noise.
    scores : dict
        Minus the gain per row on each scale, if there was a contest.
    """

    families: Families
    order: tuple[Name, ...]
    parents: list[Parents]
    weights: Floats
    linear: bool
    scores: dict[str, float]


def best_graph(
    table: Table, knowledge: Knowledge, scale: str | None, *, curves: bool = False, most: int = 30
) -> Graph:
    """Search lines on the given scale or the raw one. Only if they misfit, try harder models.

    No variable gets more than `most` parents.
    """
    variables, rows = canonical(table)
    table, knowledge = table.take(variables, rows), knowledge.take(variables)
    whole, first = filled(table), scale or "raw"
    sample = _head(whole, max(_SAMPLE_ROWS, _SEARCH_CELLS // table.p))
    search = Search(Families(sample, first), knowledge, most).run()
    linear, scores = search.fits(), {}
    if not linear and scale is None:
        scores = _contest(sample, knowledge)
        rival = min(SCALES[1:], key=scores.__getitem__)
        if _RAW_SHARE * scores[rival] < scores["raw"]:
            search = Search(Families(sample, rival), knowledge, most).run()
    if curves and table.p <= (_FEW_COLUMNS if linear else NARROW):
        curved = search.resumed(Families(sample, search.families.scale, first))
        curved.improve(curved.screen.bends())
        held, linear = linear, curved.fits()
        if not (held and linear):  # lines that have held are judged without the curves
            search = curved
            table, whole = _head(table, _CURVE_ROWS), _head(whole, _CURVE_ROWS)
    if whole.n > sample.n:
        search = search.resumed(search.families.of(whole))
    return with_parents(search, table)._replace(linear=linear, scores=scores)


def with_parents(search: Search, table: Table) -> Graph:
    """Keep the order of a search, and choose parents at the full price. `table` has the gaps."""
    search.offer(search.screened())
    families, parents = search.families, search.graph(share=1)[0]
    weights = np.zeros((table.p, table.p))
    for v, some in enumerate(parents):
        weights[list(some), v] = 1
    scaled = [column.regressors[0] * column.unit for column in map(families.column, range(table.p))]
    weights = confirmed(weights, np.where(np.isnan(table.columns), np.nan, scaled))
    for v, fit in enumerate(families.fits(list(enumerate(parents)))):
        # A line can gain from a few extreme rows alone, so its t statistics must agree.
        if fit.model == "line" and not families.nominal[list(parents[v])].any():
            parents[v] = frozenset(np.flatnonzero(weights[:, v]).tolist())
    families = families.of(table) if table.has_gaps else families
    return Graph(families, table.named(search.place.argsort()), parents, weights, False, {})


def _head(table: Table, rows: int) -> Table:
    return table.take(rows=np.arange(table.n)[:rows])


def _contest(table: Table, knowledge: Knowledge) -> dict[str, float]:
    """Return minus the gain per row of DirectLiNGAM's order of a few columns, on each scale."""
    closeness = np.square(np.atleast_2d(np.corrcoef(table.ranks)))
    hub = closeness.sum(axis=1).round(6).argmax()
    core = np.argsort(-closeness[hub])[: min(_CONTEST_COLUMNS, table.n // 5)]
    table, required = _head(table.take(core), _SAMPLE_ROWS), knowledge.take(core).required

    def gain(scale: str) -> float:
        families = Families(table, scale)
        values = np.array([families.column(v).target for v in range(table.p)])
        order = direct_order(values, required).tolist()
        fits = families.fits([(v, frozenset(order[:k])) for k, v in enumerate(order)])
        return round(sum(fit.gain for fit in fits), 2)

    return {scale: -gain(scale) / table.n for scale in SCALES}
