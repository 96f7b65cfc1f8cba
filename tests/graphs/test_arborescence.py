import networkx as nx
import numpy as np
import pytest

from heavytails.graphs.arborescence import cheapest_tree


def test_it_is_as_cheap_as_the_tree_of_networkx():
    rng = np.random.default_rng(0)
    for p in rng.integers(2, 10, 100):
        cost = rng.normal(size=(p, p))
        cost = (cost + rng.choice([0, 0.9]) * cost.T) * (1 - np.eye(p))  # symmetry makes cycles
        edges = [(j, i) for i, j in enumerate(cheapest_tree(cost)) if j >= 0]
        assert nx.is_arborescence(nx.DiGraph(edges))
        theirs = nx.minimum_spanning_arborescence(nx.DiGraph(cost.T)).size("weight")
        assert sum(cost[i, j] for j, i in edges) == pytest.approx(theirs)


def test_with_forbidden_edges_and_ties_outlets_are_fewest_and_then_the_cost_is_least():
    rng, outlet = np.random.default_rng(0), 1_000
    for p in rng.integers(1, 10, 100):
        cost = np.where(rng.random((p, p)) < rng.random(), np.nan, rng.integers(-2, 3, (p, p)))
        prices = {(j, i): cost[i, j] for i, j in np.argwhere(np.isfinite(cost)) if i != j}
        prices |= {(-1, i): outlet for i in range(p)}
        graph = nx.DiGraph((*edge, {"weight": price}) for edge, price in prices.items())
        edges = [(j, i) for i, j in enumerate(cheapest_tree(cost))]
        assert nx.is_arborescence(nx.DiGraph(edges))
        assert sum(map(prices.get, edges)) == nx.minimum_spanning_arborescence(graph).size("weight")


def test_forbidden_edges_can_leave_several_outlets():
    cost = np.full((5, 5), np.nan)
    cost[0, 1], cost[1, 0], cost[2, 3] = 2, 1, 100
    assert cheapest_tree(cost).tolist() == [-1, 0, 3, -1, -1]
