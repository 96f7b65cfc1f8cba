"""Markov equivalence: the arrows that all DAGs with the same d-separations share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain, combinations
from typing import TypeVar

from .._core.options import listed
from .._core.support import Name, nx
from .mixed import check_dag, edges_by_kind

Node = TypeVar("Node", bound=Name)


def v_structures(graph: nx.DiGraph) -> list[tuple[Name, Name, Name]]:
    """List each a → b ← c whose ends are not adjacent, as ``(a, b, c)``, sorted by name.

    Unlike networkx's function, this one does not take the two arcs of an undirected or
    bidirected edge for arrows, so it also serves for a CPDAG.

    Returns
    -------
    list of tuple
        The collider is in the middle of each triple.

    Examples
    --------
    >>> import networkx as nx
    >>> v_structures(nx.DiGraph([("snow", "river"), ("rain", "river"), ("river", "lake")]))
    [('rain', 'river', 'snow')]
    """
    directed = nx.DiGraph(edges_by_kind(graph)["directed"])
    found = [
        (a, b, c)
        for b in directed
        for a, c in combinations(sorted(directed.pred[b], key=str), 2)
        if c not in nx.all_neighbors(graph, a)
    ]
    return sorted(found, key=str)


def cpdag(dag: nx.DiGraph) -> nx.DiGraph:
    """Return the mixed graph that stands for all DAGs with the same d-separations as `dag`.

    An edge is directed if it points the same way in all of them, and undirected otherwise.
    Every node counts as observed.

    Returns
    -------
    networkx.DiGraph
        Each edge has a ``kind``, and an undirected one is stored as two opposite arcs.

    Examples
    --------
    >>> import networkx as nx
    >>> list(cpdag(nx.DiGraph([("rain", "river")])).edges(data="kind"))
    [('rain', 'river', 'undirected'), ('river', 'rain', 'undirected')]
    """
    edges = check_dag(dag)
    colliding = {(end, b) for a, b, c in v_structures(dag) for end in (a, c)}
    arrows = meek_rules(dag.to_undirected(as_view=True), colliding)
    graph = nx.empty_graph(dag, nx.DiGraph)
    for a, b in edges:
        if (a, b) in arrows:
            graph.add_edge(a, b, kind="directed")
        else:
            graph.add_edges_from([(a, b), (b, a)], kind="undirected")
    return graph


def meek_rules(
    skeleton: nx.Graph | Mapping[Node, Iterable[Node]],
    arrows: Iterable[tuple[Node, Node]],
    *,
    ambiguous: Iterable[tuple[Node, Node, Node]] = (),
    knowledge: bool = False,
) -> set[tuple[Node, Node]]:
    """Add the arrows that follow from those of the v-structures.

    An undirected edge a — b becomes a → b if

    1. c → a, where c and b are not adjacent; or
    2. a → c → b; or
    3. a — c → b and a — d → b, where c and d are not adjacent; or, with `knowledge`,
    4. c → d → b, where a is adjacent to c and d, and c and b are not adjacent.

    Each rule in turn acts on all edges at once, so the order of the nodes cannot matter.

    Parameters
    ----------
    skeleton : networkx.Graph, or mapping from each node to its neighbours
    arrows : iterable of (tail, head)
        The arrows of the v-structures.
    ambiguous : iterable of (end, middle, end)
        Triples that may or may not be v-structures. Rules 1, 3 and 4 do not rely on them.
    knowledge : bool
        Some of the arrows come from prior knowledge. Only then is rule 4 needed.

    Returns
    -------
    set of (tail, head)
        All arrows. An edge that is there in both directions is a conflict, from which
        nothing more is inferred.

    Examples
    --------
    >>> import networkx as nx
    >>> sorted(meek_rules(nx.Graph(["ac", "bc", "cd"]), [("a", "c"), ("b", "c")]))
    [('a', 'c'), ('b', 'c'), ('c', 'd')]
    """
    near = {a: set(skeleton[a]) for a in skeleton}
    found = {(a, b) for a, b in arrows}
    if stray := [(a, b) for a, b in found if b not in near.get(a, ())]:
        raise ValueError(f"The arrow {listed(stray)} is not an edge of the skeleton.")
    unsure = set(map(tuple, ambiguous))

    def points(a: Node, b: Node) -> bool:
        return (a, b) in found and (b, a) not in found

    def is_open(a: Node, b: Node) -> bool:
        return (a, b) not in found and (b, a) not in found

    def no_collider(a: Node, b: Node, c: Node) -> bool:
        return c not in near[a] and (a, b, c) not in unsure and (c, b, a) not in unsure

    def rule_1(a: Node, b: Node) -> bool:
        return any(points(c, a) and no_collider(c, a, b) for c in near[a])

    def rule_2(a: Node, b: Node) -> bool:
        return any(points(a, c) and points(c, b) for c in near[a])

    def rule_3(a: Node, b: Node) -> bool:
        sides = [c for c in near[a] if is_open(a, c) and points(c, b)]
        return any(no_collider(c, a, d) for c, d in combinations(sides, 2))

    def rule_4(a: Node, b: Node) -> bool:
        parents = [d for d in near[a] if points(d, b)]
        return any(points(c, d) and no_collider(c, a, b) for d in parents for c in near[a])

    rules = [rule_1, rule_2, rule_3, rule_4] if knowledge else [rule_1, rule_2, rule_3]
    recent = set(found)
    while recent:
        earlier, recent = recent, set()
        for rule in rules:
            # A rule can newly direct a — b only if a is next to an end of a recent arrow.
            tails = {a for end in chain(*earlier, *recent) for a in near[end]}
            recent |= {(a, b) for a in tails for b in near[a] if is_open(a, b) and rule(a, b)}
            found |= recent
    return found
