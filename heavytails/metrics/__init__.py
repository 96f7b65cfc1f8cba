"""Scores of an estimated order or graph against the truth.

The truth is a mixed graph (see `heavytails.graphs`), such as `LinearSEM.graph`. Nodes marked
``hidden`` are not scored, but paths pass through them. An order is scored on the edges of lag 0.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from .._core.ancestry import adjacency, ancestry
from .._core.edges import observed_edges
from .._core.options import listed
from .._core.result import Result
from .._core.support import Bools, Name, nx

__all__ = [
    "average_topological_matrix",
    "edge_scores",
    "is_valid_order",
    "kendall_tau",
    "reversed_share",
    "topological_matrix",
]


def is_valid_order(order: Sequence[Name], truth: nx.DiGraph) -> bool:
    """Whether every ancestor precedes its descendants. Its mean over data sets is Q.

    Returns
    -------
    bool
        True if no variable comes before one of its ancestors.

    Examples
    --------
    >>> import networkx as nx
    >>> is_valid_order("acb", nx.DiGraph([("a", "b"), ("a", "c")]))
    True
    """
    return reversed_share(order, truth) == 0


def reversed_share(order: Sequence[Name], truth: nx.DiGraph) -> float:
    """Return the share of (ancestor, descendant) pairs that the order reverses. Chance is ½.

    Returns
    -------
    float
        From 0 for a valid order to 1.

    Examples
    --------
    >>> import networkx as nx
    >>> round(reversed_share("acb", nx.DiGraph([("a", "b"), ("b", "c")])), 2)
    0.33
    """
    observed, paths = _ancestry(truth)
    return float(_precedes(order, observed).T[paths].sum() / (paths.sum() or 1))


def kendall_tau(order: Sequence[Name], true_order: Sequence[Name]) -> float:
    """Return Kendall's rank correlation of two orders: 1 if equal, and −1 if opposite.

    Returns
    -------
    float
        The share of pairs in the same order, less the share in the opposite order.

    Examples
    --------
    >>> round(kendall_tau("abdc", "abcd"), 2)
    0.67
    """
    agrees = _precedes(order, true_order)[np.triu_indices(len(true_order), 1)]
    return float(2 * agrees.mean() - 1)


def topological_matrix(truth: nx.DiGraph) -> pd.DataFrame:
    """Return the matrix with 1 at [i, j] if i precedes j in at least one valid order.

    Returns
    -------
    DataFrame
        A square table of zeros and ones.

    Examples
    --------
    >>> import networkx as nx
    >>> topological_matrix(nx.DiGraph([("a", "b"), ("a", "c")]))
       a  b  c
    a  0  1  1
    b  0  0  1
    c  0  1  0
    """
    observed, paths = _ancestry(truth)
    never = paths.T | np.eye(len(paths), dtype=bool)
    return pd.DataFrame(1 - never, observed, observed)


def average_topological_matrix(orders: Iterable[Sequence[Name]]) -> pd.DataFrame:
    """Return the share of the orders in which the row precedes the column, sorted by name.

    Returns
    -------
    DataFrame
        A square table of shares from 0 to 1.

    Examples
    --------
    >>> average_topological_matrix(["ab", "ab", "ab", "ba"])
          a     b
    a  0.00  0.75
    b  0.25  0.00
    """
    orders = list(orders)
    names = sorted(orders[0], key=str)
    counts = sum(_precedes(order, names) for order in orders)
    return pd.DataFrame(counts, names, names) / len(orders)


def edge_scores(result: Result | nx.DiGraph, truth: nx.DiGraph) -> dict[str, float]:
    """Compare a graph with the true edges among the observed variables.

    Through a hidden h, a → h → b counts as a → b, and a ← h → b as a ↔ b. If the truth gives
    lags, an edge must match in its lag. If it gives none, a → b at any lag counts as a → b.
    Edges from a variable's own past are never scored.

    Returns
    -------
    dict
        ``shd``, the structural Hamming distance, counts the pairs whose edge is missing, extra,
        reversed or of another kind. ``precision``, ``recall`` and ``f1`` concern the directed
        edges. A share of no edges at all counts as 1.

    Examples
    --------
    >>> import networkx as nx
    >>> edge_scores(nx.DiGraph(["ab", "cb"]), nx.DiGraph(["ab", "bc"]))
    {'shd': 1, 'precision': 0.5, 'recall': 0.5, 'f1': 0.5}
    """
    if isinstance(result, Result):
        if result.edges is None:
            raise ValueError(f"{result.method} finds only an order, so it has no edges to score.")
        result = result.to_networkx()
    lags = bool(nx.get_edge_attributes(truth, "lag"))
    found = _marks(result, lags)
    true = _marks(truth, lags)
    wrong_pairs = {(ends if lag else frozenset(ends), lag) for ends, _, lag in found ^ true}
    found, true = ({edge for edge in marks if edge[1] == "directed"} for marks in (found, true))
    hits = len(found & true)
    return {
        "shd": len(wrong_pairs),
        "precision": hits / len(found) if found else 1.0,
        "recall": hits / len(true) if true else 1.0,
        "f1": 2 * hits / (len(found) + len(true)) if found or true else 1.0,
    }


def _marks(graph: nx.DiGraph, lags: bool) -> set[tuple[Iterable[Name], str, int]]:
    return {
        (edge if lags else edge._replace(lag=0)).key
        for edge in observed_edges(graph)
        if edge.source != edge.target
    }


def _ancestry(truth: nx.DiGraph) -> tuple[list[Name], Bools]:
    """Return the observed variables, and mark [i, j] where the i-th is an ancestor of the j-th."""
    arrows = [
        (a, b)
        for a, b, arc in truth.edges(data=True)
        if arc.get("kind", "directed") == "directed" and not arc.get("lag")
    ]
    seen = [not hidden for _, hidden in truth.nodes(data="hidden")]
    return list(compress(truth, seen)), ancestry(adjacency(truth, arrows))[seen][:, seen]


def _precedes(order: Sequence[Name] | None, names: Sequence[Name]) -> Bools:
    """Mark [i, j] where the order puts the i-th name before the j-th."""
    if order is None:
        raise ValueError("The method left the order open, so there is no order to score.")
    if Counter(order) != Counter(names):
        raise ValueError(f"The order must name each of {listed(names)} once, not {listed(order)}.")
    positions = list(map(list(order).index, names))
    return np.less.outer(positions, positions)
