"""One pipeline from a table to arrows that are shown, and leans that are guesses.

1. *Prepare* (here, `clock` and `autoregression`). Remove context, a panel's levels, the calendar
   and each series' own past, and find the lags that predict.
2. *Score* (`families`, with `scales` and `curves`). A variable's parents gain the best of a
   Gaussian copula, a line and a curve, less one price for each edge.
3. *Search* (`search`, with `orders` and `screening`). Find the order with the greatest gain.
4. *Judge* (`judge` and `series`). Knowledge, time or a test of the models gives a link its arrow.
   Otherwise it may lean.
5. *Close* (`judge`). Meek's rules add the arrows that follow from arrows.

`adaptive_lingam` and `high_dim_lingam` are steps 2 and 3 without the curves.
"""

from dataclasses import replace

from ..._core.ancestry import adjacency, ancestry
from ..._core.context import adjusted
from ..._core.dependence import blocks, serial_dependence
from ..._core.knowledge import Before, Forbid, Knowledge, Tiers, check_knowledge
from ..._core.options import check_choice, check_count
from ..._core.result import Result
from ..._core.table import Data, Given, Table, check_table
from ..._core.timeline import LONGEST_LAG
from ...methods.ordered import obeying
from .answer import advice, checks, edge_frame, scale_note
from .autoregression import autoregression
from .judge import judged
from .scales import SCALES
from .search import best_graph
from .series import series_links


def discover(
    data: Data,
    *,
    before: Before = None,
    tiers: Tiers = None,
    forbid: Forbid = None,
    given: Given = None,
    lags: int | None = None,
    scale: str | None = None,
) -> Result:
    """Find the links among the columns, and draw an arrow only where one is shown.

    An **arrow** comes from knowledge, from time, from a model that passes its test of independent
    noise where the reverse does not, or from other arrows. Any other link is undirected, and
    **leans** if one direction is likelier. A lean is a guess, and on real tables only about half
    are right. The shape of real observational data seldom shows a direction, so expect to pass
    what you know as `tiers`.

    If the index holds dates, or `lags` is positive, the rows are a time series: edges can have a
    lag, and can run both ways. If there are no dates and neighbouring rows are alike, the rows
    count as fewer observations, and their order directs nothing.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation. It may have gaps, and 0/1, Likert or categorical columns. A panel
        has its unit and its date in the index.
    before : list of pairs, optional
        Known precedence, such as ``[("rain", "river")]``. Like `tiers` and `forbid`, it holds at
        every lag.
    tiers : list of lists, optional
        Groups of columns, earliest first. No column causes one of an earlier tier.
    forbid : list of pairs, optional
        Arrows (source, target) that cannot be.
    given : name or list of names, optional
        Columns or index levels to adjust for, such as a site. They stay out of the graph.
    lags : int, optional
        The longest lag, at most 60 steps. 0 declares the rows independent. By default a dated
        table gets up to 12, and fewer if it is short or wide.
    scale : str, optional
        The scale on which effects are linear, as in `adaptive_lingam`. By default it is chosen.

    Returns
    -------
    Result
        Each edge has its ``lag``, whether it ``leans`` from source to target, the ``reason`` for
        its kind, its ``evidence`` (nats, or a z statistic where time decides), its best ``model``
        and the ``n_rows`` that it was judged on. Only a straight arrow has a weight, and only if
        no cause of its target has labels in no order: then ask `effect`. A series' own past is not
        listed. `order` is the best guess, and None if no link points either way or arrows feed
        back. ``details["checks"]`` lists the checks of the data and the model.

    Notes
    -----
    The method is this package's own. No check can see selection of the rows, feedback within a
    row, a hidden cause that one column measures closely, or one that reaches a quick series before
    a slow one. Shape gives no arrow with fewer than 200 rows. Curves are tried for up to 100
    columns, on at most 5,000 rows. Lagged effects are found by their linear part.

    Examples
    --------
    >>> import heavytails as ht
    >>> weights = {("rain", "river"): 0.8, ("river", "lake"): 0.5}
    >>> data = ht.LinearSEM(weights).sample(1_000, rng=0)
    >>> ht.discover(data[["lake", "rain", "river"]]).order
    ('rain', 'river', 'lake')
    >>> late = data.assign(lake=data["lake"].shift(2))
    >>> ht.discover(late, lags=3).edges[["source", "target", "lag"]]
      source target  lag
    0   rain  river    0
    1  river   lake    2
    """
    table = check_table(data, gaps=True, few_valued=True, given=given)
    table = check_table(table, regresses=table.n > table.p + 1, gaps=True)
    known = (*table.names, *table.counts["given"])
    knowledge = check_knowledge(known, before=before, tiers=tiers, forbid=forbid)
    if lags is not None:
        lags = check_count(f"With {table.n} rows, lags", lags, 0, min(table.n // 5, LONGEST_LAG))
    result = analyse(table, knowledge.take(range(table.p)), lags, scale)
    points = any(edge.leans or edge.kind == "directed" for edge in result._edge_list())
    return result if points else replace(result, order=None)


def analyse(
    table: Table, knowledge: Knowledge, lags: int | None, scale: str | None, *, in_time: bool = True
) -> Result:
    """Run the five steps on a checked table. Unless `in_time`, dates are only adjusted for."""
    check_choice("scale", scale, [None, *SCALES])
    sample = adjusted(table)
    rows, depth, notes = serial_dependence(sample), 0, []
    if in_time and (lags or (lags is None and table.timeline.dated)):
        table.timeline.checked()
        model = autoregression(table, lags, scale)
        others = any(u != v for v, fit in enumerate(model.fits) for u, _ in fit.z)
        depth = model.depth if rows or others else 0
    if depth:
        graph, links = series_links(model, knowledge)
        scale = model.scale
        notes = [
            f"The rows were read in time order, with lags up to {depth}. A hidden driver that "
            "reaches one series sooner can still pass for an arrow, and an effect that follows "
            "the calendar or comes with a break is taken for a trend."
        ]
    else:
        alike = lags != 0 and (rows or table.nuisance.groupings)
        graph = best_graph(sample, knowledge, scale, curves=True)
        links = judged(graph, knowledge.forbidden, blocks(sample) if alike else None)
        scale = graph.families.scale
        if rows and lags != 0:
            notes = [
                f"{rows.symptom}, so they count as fewer. Their order directs nothing.",
                "To read the rows as a time series, call discover(data, lags=3). For groups, pass "
                "given=. If the order of the rows means nothing, pass lags=0.",
            ]
    edges = edge_frame(links, table.names)
    if scale != "raw" and edges["weight"].notna().any():
        notes.append(scale_note(scale))
    # Arrows in time can overrule the order within a row, and can feed back.
    pairs = [(link.source, link.target) for link in links if link.kind == "directed"]
    arrows = adjacency(range(table.p), pairs) | knowledge.required
    feedback = depth and ancestry(arrows).diagonal().any()
    return Result(
        **sample.counts,
        order=None if feedback else table.named(obeying(graph.order, arrows)),
        edges=edges,
        variables=table.names,
        method="discover",
        settings={"scale": scale, "lags": depth},
        notes=(*notes, *advice(links, table.names, graph.order)),
        details={"checks": checks(graph, rows)},
    )
