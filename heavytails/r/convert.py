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

from .._core.options import check_choice, listed
from .._core.result import edge_table
from .._core.support import Floats, Ints, Name, nx
from .._core.table import Data, check_table
from ..graphs.mixed import check_dag
from .answers import RResult, Source, ask

_LEFT, _RIGHT = " o<-", " o>-"  # pcalg's PAG marks: 1 is a circle, 2 an arrowhead, 3 a tail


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
    raw, order, edges = source.raw, None, None
    if "order" in raw:
        order = tuple(names[int(at) - 1] for at in raw["order"])
    elif "weights" in raw:
        edges = edge_table(names, raw["weights"].T, bidirected=raw.get("correlations"))
    else:  # In a CPDAG, 1 both ways is an undirected edge, and 2 is a conflict, drawn ↔.
        arcs, conflicts = raw["cpdag"].T == 1, raw["cpdag"] == 2
        edges = edge_table(names, arcs & ~arcs.T, undirected=arcs & arcs.T, bidirected=conflicts)
    return RResult(
        order=order,
        edges=edges,
        variables=tuple(names),
        method=f"{source.package}::{source.key.partition('(')[0]}",
        settings=settings,
        notes=(f"From R: {source}",),
        source=source,
    )


def pag_edges(names: Sequence[Name], source: Source) -> pd.DataFrame:
    """Read a PAG, whose entry [i, j] is the mark at j, and sort its edges by name."""
    marks = source.raw["pag"].astype(int)
    heads, by_name = marks == 2, np.argsort(list(map(str, names)))
    rows = [
        (names[i], f"{_LEFT[marks[j, i]]}-{_RIGHT[marks[i, j]]}", names[j])
        for (left, i), (right, j) in permutations(enumerate(by_name), 2)
        # A lone arrowhead goes on the right, and otherwise the later name does.
        if marks[i, j] and (heads[j, i], left) < (heads[i, j], right)
    ]
    return pd.DataFrame(rows, columns=["source", "edge", "target"], dtype=object)
