"""Names and edge direction, converted in this one place.

R sees variables only by position, counted from 1. Its CPDAGs and weights arrive as pcalg stores
them, with i → j at [j, i]. Everywhere else in this package that entry is at [i, j].
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from .._core.options import check_choice, check_level, listed
from .._core.result import edge_table
from .._core.support import Floats, Ints, Name, nx
from .._core.table import Data, check_table
from ..graphs.mixed import check_dag
from .answers import Answer, RResult, Source, ask

# pcalg's PAG marks: 1 is a circle, 2 an arrowhead, 3 a tail.
_LEFT = " o<-"
_RIGHT = " o>-"


def positions(names: Sequence[Name], a: Name, b: Name, given: Any) -> list[Ints]:
    """Return R's positions of a pair, and those of the one or more variables that are given."""
    chosen = [a, b, *given] if pd.api.types.is_list_like(given) else [a, b, given]
    for name in chosen:
        check_choice("variable", name, names)
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"A variable is named twice among {listed(chosen)}.")
    return np.split(np.array([names.index(name) + 1 for name in chosen]), [2])


def dag_matrix(graph: nx.DiGraph, *, weight: str | None = None) -> tuple[list[Name], Floats]:
    """Return a DAG's nodes and matrix, the same in whatever order the graph was built."""
    check_dag(graph)
    names = sorted(graph, key=str)
    return names, nx.to_numpy_array(graph, nodelist=names, weight=weight)


def search(
    package: str, function: str, data: Data, *, regresses: bool = True, **options: Any
) -> RResult:
    """Check a table, pass it to R, and report the order or the graph that comes back."""
    table = check_table(data, regresses=regresses)
    return result(table.names, ask(package, function, x=table.columns.T, **options), **options)


def result(names: Sequence[Name], source: Source, **settings: object) -> RResult:
    """Report R's order, CPDAG or weights, under the name of the function that was called."""
    order = edges = None
    match source.raw:
        case {"order": places}:
            order = tuple(names[int(at) - 1] for at in places)
        case {"weights": weights}:
            edges = edge_table(names, weights.T, bidirected=source.raw.get("correlations"))
        case {"cpdag": marks}:  # 1 both ways is an undirected edge, and 2 is a conflict, drawn ↔
            arcs = marks.T == 1
            edges = edge_table(
                names, arcs & ~arcs.T, undirected=arcs & arcs.T, bidirected=marks == 2
            )
    return RResult(
        order=order,
        edges=edges,
        variables=tuple(names),
        method=f"{source.package}::{source.key.partition('(')[0]}",
        settings=settings,
        notes=(f"From R: {source}",),
        source=source,
    )


def pag_search(function: str, data: Data, alpha: float) -> Answer[pd.DataFrame]:
    """Have pcalg find a PAG, whose entry [i, j] is the mark at j, and list its edges by name."""
    table = check_table(data, regresses=True)
    source = ask("pcalg", function, x=table.columns.T, alpha=check_level("alpha", alpha))
    marks = source.raw["pag"].astype(int)
    heads = marks == 2
    by_name = sorted(enumerate(table.names), key=lambda column: str(column[1]))
    rows = [
        (a, f"{_LEFT[marks[j, i]]}-{_RIGHT[marks[i, j]]}", b)
        for (i, a), (j, b) in permutations(by_name, 2)
        # A lone arrowhead goes on the right, and otherwise the later name does.
        if marks[i, j] and (heads[j, i], str(a)) < (heads[i, j], str(b))
    ]
    return Answer(pd.DataFrame(rows, columns=["source", "edge", "target"], dtype=object), source)
