"""The columns that a graph names, checked for use in a regression."""

from typing import Any

import pandas as pd

from ..._core.edges import Edge
from ..._core.exports import edge_list
from ..._core.numbers import as_frame, split_context
from ..._core.options import listed
from ..._core.result import Result
from ..._core.support import Name
from ..._core.table import Data, Given, Table, check_table
from ...models.sem import LinearSEM


def read(data: Data, graph: Any, given: Given) -> tuple[Table, dict[Name, bool], list[Edge], int]:
    """Return the graph's columns, which nodes are hidden, the edges, and how far it looks back."""
    frame = as_frame(data)
    hidden, edges = edge_list(graph)
    network = graph.graph if isinstance(graph, LinearSEM) else graph
    facts = getattr(network, "graph", {})
    if isinstance(graph, Result):
        facts = {**graph.settings, "given": graph.given}
    _, aside = split_context(frame, facts.get("given", ()) if given is None else given)
    context = list(pd.DataFrame(aside))  # its names, and none if there is no context
    for edge in edges:
        if edge.target in context or (edge.source in context and edge.symmetric):
            raise ValueError(
                f"The graph has {edge}, but context can have no cause. That is a column in given= "
                "or, for fit_sem, one with several labels. Put it first, or leave it out."
            )
    hidden = {v: flag or v not in frame for v, flag in hidden.items() if v not in context}
    if [*hidden.values()].count(False) < 2:
        raise ValueError(f"The graph has {listed(hidden)}, but the columns are {listed(frame)}.")
    wanted = frame.loc[:, [v in context or not hidden.get(v, True) for v in frame]]
    table = check_table(wanted, gaps=True, few_valued=True, given=context)
    depth = max([facts.get("lags") or 0, *(edge.lag for edge in edges)])
    return table, hidden, [edge for edge in edges if edge.source not in context], depth
