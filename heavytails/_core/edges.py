"""The one place that writes a mixed graph as a ``networkx.DiGraph``, and reads it back.

`heavytails.graphs` describes the encoding.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import permutations, product
from typing import NamedTuple

from .options import check_choice, listed
from .support import Name, nx

ARROWS = {"directed": "→", "undirected": "—", "bidirected": "↔"}
LEAN = "⇢"
LEANS_KEY = (
    f"A link a {LEAN} b is open, and only leans that way. That is a guess: on real tables only "
    "about half of the leans are right."
)

Pair = tuple[Name, Name]


class Edge(NamedTuple):
    """One edge of a mixed graph. With a lag, the source acts that many rows later.

    An undirected edge `leans` if its likelier direction is from the source to the target.
    """

    source: Name
    target: Name
    kind: str = "directed"
    weight: float = math.nan
    lag: int = 0
    leans: bool = False

    @property
    def symmetric(self) -> bool:
        """Whether the two ends play the same part."""
        return self.kind != "directed" and not self.lag

    @property
    def key(self) -> tuple[Pair | frozenset[Name], str, int]:
        """What two listings of the same edge have in common."""
        ends = self.source, self.target
        return frozenset(ends) if self.symmetric else ends, self.kind, self.lag

    def __str__(self) -> str:
        text = f"{self.source} {LEAN if self.leans else ARROWS[self.kind]} {self.target}"
        return f"{text} at lag {self.lag}" if self.lag else text


def mixed_graph(nodes: Iterable[Name], edges: Iterable[Edge], *, lags: bool) -> nx.DiGraph:
    """Write edges as arcs. Where several fall on one arc, the first arrow in time takes it."""
    graph = nx.empty_graph(nodes, nx.DiGraph)
    for edge in sorted(edges, key=lambda edge: (edge.kind != "directed", edge.lag)):
        facts = {"kind": edge.kind, "weight": edge.weight} | ({"lag": edge.lag} if lags else {})
        for a, b in permutations(edge[:2]) if edge.symmetric else [edge[:2]]:
            if graph.has_edge(a, b):
                graph[a][b].setdefault("parallel", []).append(facts)
            else:
                graph.add_edge(a, b, **facts)
    return graph


def edges_of(graph: nx.Graph) -> list[Edge]:
    """List each edge of a mixed graph once.

    Returns
    -------
    list of Edge
        Named tuples that start with ``source``, ``target`` and ``kind``.

    Examples
    --------
    >>> import networkx as nx
    >>> [str(edge) for edge in edges_of(nx.DiGraph(["ab"], bidirected=[("a", "b")]))]
    ['a → b', 'a ↔ b']
    """
    plain = "directed" if graph.is_directed() else "undirected"
    edges = [
        Edge(a, b, facts.get("kind", plain), facts.get("weight", math.nan), facts.get("lag", 0))
        for a, b, arc in graph.edges(data=True)
        for facts in (arc, *arc.get("parallel", ()))
    ]
    pairs = graph.graph.get("bidirected", ())  # a subgraph inherits the whole list
    edges += [Edge(a, b, "bidirected") for a, b in pairs if a in graph and b in graph]
    for edge in edges:
        check_choice("kind", edge.kind, ARROWS)
    return distinct(edges)


def observed_edges(graph: nx.Graph) -> list[Edge]:
    """List the edges of the latent projection, which has no node that is marked ``hidden``.

    A path a → h → b through a hidden h becomes a → b. Both a ← h → b and a ↔ h → b become a ↔ b.

    Returns
    -------
    list of Edge
        Named tuples, as from `edges_of`.
    """
    edges = edges_of(graph)
    for h in [node for node, hidden in graph.nodes(data="hidden") if hidden]:
        touching = [edge for edge in edges if edge[:2].count(h) == 1 and edge.kind != "undirected"]
        edges = [edge for edge in edges if h not in edge[:2]]
        children = [edge for edge in touching if edge.kind == "directed" and edge.source == h]
        for child, edge in product(children, touching):
            if edge.kind == "directed" and edge.target == h:
                edges.append(Edge(edge.source, child.target, lag=edge.lag + child.lag))
            else:
                ends = set(edge[:2]) - {h, child.target}
                edges += [Edge(a, child.target, "bidirected") for a in ends]
    return distinct(edges)


def causal_order(dag: nx.DiGraph, subject: str = "The edges") -> list[Name]:
    """Sort the nodes, causes first, or refuse a cycle by name."""
    try:
        return list(nx.topological_sort(dag))
    except nx.NetworkXUnfeasible:
        cycle = listed(edge[0] for edge in nx.find_cycle(dag))
        raise ValueError(f"{subject} form a cycle through {cycle}.") from None


def distinct(edges: list[Edge]) -> list[Edge]:
    """Keep the first listing of each edge."""
    first: dict[object, Edge] = {}
    for edge in edges:
        first.setdefault(edge.key, edge)
    return list(first.values())
