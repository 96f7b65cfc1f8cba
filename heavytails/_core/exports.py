"""A result's graph in the forms that other programs read, with all that it was adjusted for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import combinations, product, starmap
from typing import TYPE_CHECKING, Any

from .edges import Edge, causal_order, distinct, edges_of
from .options import listed
from .support import Name, nx

if TYPE_CHECKING:
    from .result import Result

_EARLIER = "the earlier past"  # the hidden cause of all the lags that are drawn


def edge_list(model: Any) -> tuple[dict[Name, bool], list[Edge]]:
    """Return whether each node is hidden, and the edges. A bare order allows every later edge."""
    if hasattr(model, "_edge_list"):
        later = [Edge(a, b) for a, b in combinations(model.order or (), 2) if model.edges is None]
        return dict.fromkeys(model.variables, False), model._edge_list() or later
    if isinstance(model, list | tuple | set) and all(isinstance(e, tuple | list) for e in model):
        model = nx.DiGraph(model)
    graph = model if isinstance(model, nx.Graph) else getattr(model, "graph", None)
    if not isinstance(graph, nx.Graph):
        raise TypeError(
            "graph must be a Result, a networkx.DiGraph or a list of (cause, effect) pairs, "
            f"not {model!r:.60}."
        )
    # Undo what `to_dag` adds for other programs. Ours read it from the table.
    graph = nx.relabel_nodes(graph, nx.get_node_attributes(graph, "column"))
    lags = range(1, graph.graph.get("lags", 0) + 1)
    past = {_node(v, lag): (v, lag) for v, lag in product(graph, lags)}
    delayed = [
        Edge(v, target, lag=lag)
        for source, (v, lag) in past.items()
        for target in graph.adj.get(source, ())
        if target != v and target not in past
    ]
    graph.remove_nodes_from([_EARLIER, *past, *graph.graph.get("adjusted_for", ())])
    return dict(graph.nodes(data="hidden", default=False)), edges_of(graph) + delayed


def with_hidden_causes(hidden: dict[Name, bool], edges: Iterable[Edge]) -> nx.DiGraph:
    """Return the arrows, and a hidden parent for the two ends of each bidirected edge."""
    dag = nx.empty_graph(hidden, nx.DiGraph)
    for a, b, kind, *_ in edges:
        if kind == "directed":
            dag.add_edge(a, b)
        elif kind == "bidirected":
            dag.add_edges_from(product([f"hidden cause of {a} and {b}"], [a, b]))
    for v, facts in dag.nodes.items():
        facts["column"] = v  # which stays when the name becomes text
        facts["hidden"] = hidden.get(v, True)
        facts["observed"] = "no" if facts["hidden"] else "yes"  # as DoWhy says it
    causal_order(dag)
    return dag


def refuse_undirected(edges: Iterable[Edge]) -> None:
    """List the edges that the user must decide, if there are any."""
    if undecided := [str(edge) for edge in edges if edge.kind == "undirected"]:
        raise ValueError(
            f"A DAG is needed, but these edges are undirected: {listed(undecided, 50)}. Decide "
            "them with result.to_dag(before=[(cause, effect), ...]), or accept the best guess, "
            "if there is one, with result.to_dag(order=result.order)."
        )


def in_full(result: Result, edges: list[Edge]) -> tuple[dict[Name, bool], list[Edge], int]:
    """Repeat the edges at each lag, and add each series' own past and what was adjusted for.

    Return whether each node is hidden, the edges, and how far back the graph or its search looked.
    """
    depth = max([result.settings.get("lags") or 0, *(edge.lag for edge in edges)])
    pasts = list(product(result.variables, range(1, depth + 1)))
    earlier = list(starmap(_node, pasts))
    arcs = [Edge(_EARLIER, v) for v in earlier]
    for a, b, kind, _, lag, _ in edges + [Edge(v, v, lag=lag) for v, lag in pasts]:
        if lag and kind != "directed":
            kind = "bidirected"  # a lead with no arrow may come from a hidden cause
        arcs += [Edge(_node(a, lag + k), _node(b, k), kind) for k in range(depth + 1 - lag)]
    series = [*result.variables, *earlier]
    arcs += starmap(Edge, product(result.adjusted_for, series))
    nodes = dict.fromkeys([*series, *result.adjusted_for], False)
    return nodes | ({_EARLIER: True} if depth else {}), distinct(arcs), depth


def as_text(names: Iterable[Name], write: Callable[[Name], str]) -> dict[Name, str]:
    """Write each name as text, and refuse two that become the same."""
    texts = {v: write(v) for v in names}
    if len(set(texts.values())) < len(texts):
        raise ValueError(f"Two of the names {listed(texts, 50)} are the same as text. Rename one.")
    return texts


def quoted(name: Name) -> str:
    """Quote a name, on one line, for dagitty or Graphviz."""
    text = f"{name}_" if name in ("node", "graph") else str(name)  # dagitty refuses these two
    text = re.sub(r'\\(?=\\*("|$))', r"\\\\", text)  # a backslash before a quote would undo it
    return '"' + re.sub(r"[\0-\x1f\x7f]", " ", text).replace('"', '\\"') + '"'


def _node(v: Name, lag: int) -> Name:
    return f"{v} (lag {lag})" if lag else v
