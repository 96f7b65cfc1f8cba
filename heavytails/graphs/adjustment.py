"""What to adjust for, in a graph that may have hidden causes and undirected edges."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import combinations, product
from math import comb
from typing import TypeAlias

from .._core.edges import Pair
from .._core.support import Name, nx
from .equivalence import meek_rules

Held: TypeAlias = frozenset[Name] | None  # the nodes to adjust for, if any will do
Choices: TypeAlias = dict[Held, tuple[Name, ...]]

MOST_OPEN = 10  # undirected edges at the cause, whose 2¹⁰ orientations take a second
_MOST_ALIKE = 252  # choices with the same number of parents, which is the most that ten edges have


def hidden_nodes(dag: nx.DiGraph) -> set[Name]:
    """Return the nodes that are marked ``hidden``."""
    return {v for v, hidden in dag.nodes(data="hidden") if hidden}


def adjustment_set(
    dag: nx.DiGraph, cause: Name, outcome: Name, *, helpful: Collection[Name] = ()
) -> Held:
    """Return observed nodes that identify the total effect by adjustment, or None if none do.

    The set blocks every path from `cause` to `outcome` but the directed ones, and holds no
    descendant of a node on those. It includes the other parents of those nodes, as far as they
    are `helpful`: with all of them and no hidden node, that gives the least variance
    (Henckel, Perković and Maathuis, 2022).

    Examples
    --------
    >>> import networkx as nx
    >>> dag = nx.DiGraph([("rain", "soil"), ("rain", "river"), ("soil", "river")])
    >>> adjustment_set(dag, "soil", "river")
    frozenset({'rain'})
    """
    causal = (nx.descendants(dag, cause) & nx.ancestors(dag, outcome)) | {outcome}
    forbidden = {cause}.union(*nx.bfs_layers(dag, causal))  # those nodes and their descendants
    allowed = set(dag) - hidden_nodes(dag) - forbidden
    parents = nx.node_boundary(dag.reverse(copy=False), causal, helpful)
    back_doors = nx.restricted_view(dag, [], product([cause], causal))
    found = nx.find_minimal_d_separator(
        back_doors, {cause}, {outcome}, included=parents & allowed, restricted=allowed
    )
    return None if found is None else frozenset(found)


def possible_adjustments(
    arrows: nx.DiGraph,
    lines: Sequence[Pair],
    cause: Name,
    outcome: Name,
    helpful: Collection[Name],
    *,
    colliders: bool = False,
) -> Choices:
    """Choose the cause's parents among its undirected `lines` in each way, and say how to adjust.

    This is IDA (Maathuis, Kalisch and Bühlmann, 2009). If the graph is an equivalence class, a
    choice may not make a new v-structure, unless `colliders` allows it. Past ten lines, only the
    choices of a few, or of all but a few, are tried. If other lines stay open, the set is the
    parents of the cause and of all that hidden causes tie to it, which is valid however they point.

    Returns
    -------
    dict
        Each adjustment set, with the first and smallest choice that gives it. ``{outcome}`` means
        that the outcome comes before the cause, and None that no valid set was found.
    """
    undirected = nx.Graph(lines)
    skeleton = nx.Graph([*arrows.edges, *lines])
    colliders |= meek_rules(skeleton, arrows.edges) != arrows.edges or not nx.is_chordal(undirected)
    # Only an edge on a path between the two can matter, and those form one biconnected block.
    skeleton.add_edge(cause, outcome)
    block = next(filter({cause, outcome}.issubset, nx.biconnected_components(skeleton)))
    linked = block.intersection(undirected.adj.get(cause, ()))
    near = sorted(linked - nx.ancestors(arrows, cause), key=str)  # the others must be parents
    rest = undirected.subgraph(block - {cause}).to_directed().edges
    sizes = [k for k in range(len(near) + 1) if comb(len(near), k) <= _MOST_ALIKE]
    hidden = hidden_nodes(arrows)
    tied = nx.node_connected_component(nx.Graph([(cause, cause), *arrows.edges(hidden)]), cause)

    def adjustment(dag: nx.DiGraph) -> Held:
        if outcome in (earlier := nx.ancestors(dag, cause)):
            return frozenset({outcome})
        if not rest:
            return adjustment_set(dag, cause, outcome, helpful=helpful)
        # What is tied to the cause screens it off, with all its parents, unless one may come later.
        dag.add_edges_from([*rest, (cause, outcome)])
        blanket = frozenset(tied).union(*map(dag.predecessors, tied)) - hidden - {cause}
        dag.remove_nodes_from(earlier)
        return None if blanket & nx.descendants(dag, cause) else blanket

    found: Choices = {}
    for parents in (chosen for k in sizes for chosen in combinations(near, k)):
        pairs = product(parents, [*parents, *arrows.pred[cause]])
        if colliders or all(a == b or skeleton.has_edge(a, b) for a, b in pairs):
            dag = arrows.copy()
            dag.add_edges_from(
                (cause, v) if v in near and v not in parents else (v, cause) for v in linked
            )
            if nx.is_directed_acyclic_graph(dag):
                found.setdefault(adjustment(dag), parents)
    return found
