"""The total effect of one column on another, given a graph or the columns to adjust for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np

from ..._core.display import joined
from ..._core.edges import Edge, mixed_graph
from ..._core.exports import with_hidden_causes
from ..._core.numbers import as_frame
from ..._core.options import check_choice, check_count, check_level, listed
from ..._core.support import Name, nx
from ..._core.table import Data, Given, Table
from ..._core.timeline import LONGEST_LAG
from ...graphs.adjustment import MOST_OPEN, Choices, hidden_nodes, possible_adjustments
from .answer import Effect
from .estimation import Question
from .reading import read

_NAMED = {"mean": None, "median": 0.5}
_HORIZON = 10  # steps, in which most of an effect that lingers is over


def effect(
    data: Data,
    cause: Name,
    outcome: Name,
    graph: Any = None,
    *,
    adjust: Iterable[Name] | None = None,
    on: str | float = "mean",
    given: Given = None,
    horizon: int | None = None,
    confidence: float = 0.95,
) -> Effect:
    r"""Estimate how far the outcome's mean or a quantile moves for one more unit of the cause.

    It fits :math:`Y = \beta(Z) X + g(Z) + \varepsilon`, where adjusting for Z is valid, and
    returns the average of β over the rows. Both β and g are as simple as the data allow, so that
    plain data get least squares with HC3 errors, or quantile regression. For a cause with two
    values and a level above 0.9 or below 0.1, it compares the quantiles that all rows would have
    under each value, and extrapolates them if the data do not reach so far.

    Parameters
    ----------
    data : DataFrame or 2-D array
        Gaps and few-valued columns are allowed. A panel's units and times, and the calendar of a
        dated series, are adjusted for. Intervals allow for groups and for serial dependence.
    cause, outcome : column names
        Neither may have three or more unordered labels.
    graph : Result, LinearSEM, networkx.DiGraph or list of (cause, effect)
        A node that is no column counts as hidden. A bare order adjusts for all earlier columns.
        A link that only leans one way is open.
    adjust : list of names
        The columns to adjust for, in place of a graph. ``[]`` is right for a randomised trial.
    on : "mean", "median" or a probability
        The median is far more precise than the mean if the noise has no variance.
    given : name or list of names, optional
        Context to adjust for, as in `discover`. By default, that with which `graph` was found.
    horizon : int, optional
        In a series, the last lag of the response. By default it covers every lagged path from the
        cause to the outcome, and is at least 10 if there is one and the series are long enough.
    confidence : float
        The coverage of the intervals, which take the graph as true.

    Returns
    -------
    Effect

    References
    ----------
    Maathuis, Kalisch and Bühlmann (2009), Annals of Statistics 37, 3133–3164.
    Henckel, Perković and Maathuis (2022), Journal of the Royal Statistical Society B 84, 579–599.
    Deuber, Li, Engelke and Maathuis, arXiv 2110.06627.

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.LinearSEM({("rain", "soil"): 1, ("rain", "river"): 1, ("soil", "river"): 0.3})
    >>> found = ht.effect(sem.sample(2_000, rng=0), "soil", "river", sem.graph, on="median")
    >>> round(found.estimate, 1), found.adjusted_for
    (0.3, ('rain',))
    """
    if isinstance(on, str):
        check_choice("on", on, _NAMED)
        level = _NAMED[on]
    else:
        level = check_level("on", on)
    if (graph is None) == (adjust is None):
        raise ValueError("Pass either a graph or adjust=[...]. In a randomised trial, adjust=[].")
    if adjust is not None:
        data = as_frame(data)
        adjust = [adjust] if isinstance(adjust, str) else list(adjust)
        for name in adjust:
            check_choice("adjust", name, [v for v in data if v not in (cause, outcome)])
        graph = [(cause, outcome), *product(adjust, [cause, outcome])]
    if cause == outcome:
        raise ValueError(f"The cause and the outcome are both {cause!r}.")
    table, hidden, edges, depth = read(data, graph, given)
    subject = _variable(table, "cause", cause)
    measure = _variable(table, "outcome", outcome)

    # How far does the effect reach in time?
    flow = mixed_graph(hidden, edges, lags=False)
    lagged = [edge for edge in edges if edge.lag]
    upstream = nx.ancestors(flow, outcome) | {cause, outcome}
    if horizon is None:
        horizon = _horizon(table, lagged, cause, nx.descendants(flow, cause) & upstream)
    if check_count("horizon", horizon, 0, LONGEST_LAG) and level not in _NAMED.values():
        raise ValueError('The effects at several lags add up only with on="mean" or "median".')
    question = Question(table, cause, outcome, level, lagged, depth or horizon, horizon)

    # What may be adjusted for?
    instant = [edge for edge in edges if not edge.lag]
    arrows = with_hidden_causes(hidden, instant)
    lines = [edge[:2] for edge in instant if edge.kind == "undirected"]
    target = outcome
    # A column that only adds precision must not cost rows, nor come from the cause's future.
    helpful = [] if horizon else list(table.to_pandas().dropna(axis=1))
    if horizon:  # it is the outcome at any later time
        target = object()
        arrows.add_edges_from(product(upstream, [target]))
    # A method that gives leans has not looked for every v-structure, as PC has.
    colliders = hasattr(getattr(graph, "edges", None), "leans")
    choices = possible_adjustments(arrows, lines, cause, target, helpful, colliders=colliders)
    what = on if on in _NAMED else f"{on} quantile"
    if level and not question.in_tail:
        what = f"conditional {what}"
    when = f", at lag {horizon} of a lasting change" if question.depth else ""
    title = f"Effect of one more unit of {subject} on the {what} of {measure}{when}"
    blank = Effect(title=title, confidence=check_level("confidence", confidence))
    first, *others = answers = tuple(_answers(question, blank, choices, arrows, target))

    notes = [
        f"It takes {e} to be causal." for e in lagged if e.kind != "directed" and e.source == cause
    ]
    if others:
        ends = np.array([one.interval for one in answers])
        first = replace(first, interval=(ends.min().item(), ends.max().item()), possible=answers)
        near = sorted(set(chain(*choices.values())), key=str)
        if sum(cause in line for line in lines) > MOST_OPEN:
            notes.append(
                "Past ten open links not every choice is tried, so it may lie further out."
            )
        notes.append(
            f"To narrow it, say what comes before {cause}, among {joined(near)}. Pass that to "
            "discover as before= or tiers=, or name the confounders here with adjust=[...]."
        )
    return replace(first, notes=(*first.notes, *notes))


def _answers(
    question: Question, blank: Effect, choices: Choices, arrows: nx.DiGraph, target: Name
) -> Iterator[Effect]:
    """Give the effect for the first choice, the last, and the least and greatest of the rest."""
    cause = question.cause
    sets = [held for held in choices if held and target not in held]
    skipped = sorted(sets[1:-1], key=question.plain_slope)[1:-1]
    for held, parents in choices.items():
        if len(choices) > 1:
            place = f"after {joined(parents)}" if parents else "first"
            blank = replace(blank, assumption=f"If {cause} comes {place}: ")
        if held is None:
            note = f"Not identified, because of a hidden cause: {listed(hidden_nodes(arrows))}."
            yield replace(blank, notes=(note,))
        elif target in held:
            known = nx.DiGraph([*arrows.edges, *product(parents, [cause])])
            path = " → ".join(map(str, nx.shortest_path(known, target, cause)))
            note = f"0, which rests on {path}, and is not estimated from the data."
            yield replace(blank, estimate=0.0, interval=(0.0, 0.0), notes=(note,))
        elif held not in skipped:
            yield question.answer(blank, sorted(held, key=str))


def _variable(table: Table, option: str, name: Name) -> Name:
    """Check the cause or the outcome, and name it. Of two labels, say which counts as 1."""
    check_choice(option, name, table.names)
    labels = table.labels.get(name, ())
    if table.nominal[table.names.index(name)]:
        raise ValueError(
            f"{name!r} has labels in no order, so no slope. Compare one with the rest, as in "
            f"data[{name!r}] = data[{name!r}] == {labels[-1]!r}."
        )
    return f"{name} ({labels[1]} against {labels[0]})" if len(labels) == 2 else name


def _horizon(table: Table, lagged: list[Edge], cause: Name, reached: set[Name]) -> int:
    """Bound the lag of a path from the cause through some nodes. It enters each at most once."""
    bound = sum(
        max(
            (e.lag for e in lagged if e.target == v and e.source in {cause, *reached} - {v}),
            default=0,
        )
        for v in reached
    )
    usual = min(_HORIZON, int(np.bincount(table.timeline.units).max()) // 3)
    return bound and min(max(bound, usual), LONGEST_LAG)
