from collections import defaultdict
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

import heavytails as ht
from heavytails.graphs import cpdag, is_ancestral, is_bow_free, meek_rules, v_structures
from tests.support import recorded, reference_truth


def arcs(graph, kind):
    return {(a, b) for a, b, found in graph.edges(data="kind") if found == kind}


def mixed(directed, kind, pairs, graph_type=nx.DiGraph):
    graph = graph_type(directed)
    graph.add_edges_from([(a, b) for pair in pairs for a, b in (pair, pair[::-1])], kind=kind)
    return graph


def hide(edges, *hidden):
    graph = nx.DiGraph(edges)
    nx.set_node_attributes(graph, dict.fromkeys(hidden, True), "hidden")
    return graph


def test_cpdag_is_the_union_of_the_dags_with_the_same_separations():
    nodes = "abcd"
    pairs = list(combinations(nodes, 2))
    questions = [
        (a, b, set(given))
        for a, b in pairs
        for size in range(3)
        for given in combinations(set(nodes) - {a, b}, size)
    ]
    classes = defaultdict(list)
    for ways in product([0, 1, -1], repeat=len(pairs)):
        dag = nx.empty_graph(nodes, nx.DiGraph)
        dag.add_edges_from(pair[::way] for pair, way in zip(pairs, ways, strict=True) if way)
        if nx.is_directed_acyclic_graph(dag):
            classes[tuple(nx.is_d_separator(dag, *q) for q in questions)].append(dag)
    assert (sum(map(len, classes.values())), len(classes)) == (543, 185)
    for members in classes.values():
        union = {edge for dag in members for edge in dag.edges}
        for dag in members:
            found = cpdag(dag)
            assert list(found) == list(nodes)
            assert set(found.edges) == union
            assert arcs(found, "directed") == {(a, b) for a, b in union if (b, a) not in union}
            assert v_structures(found) == v_structures(dag)


@pytest.mark.parametrize(
    "name", ["gauss8", "gauss_small_n", "hd_p10_gamma", "tail_mixed", "tail_positive"]
)
def test_cpdag_equals_pcalgs_record(name):
    [case] = recorded("pcalg_dag2cpdag", name)
    found = cpdag(reference_truth(name))
    assert arcs(found, "directed") == set(map(tuple, case["directed"]))
    assert set(map(frozenset, arcs(found, "undirected"))) == set(map(frozenset, case["undirected"]))


def test_an_arrow_travels_down_a_long_chain():
    dag = nx.path_graph(2_000, nx.DiGraph)
    assert not arcs(cpdag(dag), "directed")
    dag.add_edge("side", 1)
    assert arcs(cpdag(dag), "directed") == set(dag.edges)


def test_the_arcs_of_an_undirected_edge_make_no_v_structure():
    assert v_structures(mixed([], "undirected", ["ab", "bc"])) == []
    assert v_structures(mixed(["ab", "cb"], "bidirected", ["ac"])) == []
    assert v_structures(nx.DiGraph(["cb", "ab", "db", "cd"])) == [("a", "b", "c"), ("a", "b", "d")]


def test_meek_rules_mark_a_conflict_and_infer_nothing_from_it():
    arrows = {("a", "b"), ("d", "c")}
    assert meek_rules(nx.path_graph("abcd"), arrows) == arrows | {("b", "c"), ("c", "b")}
    conflict = {("a", "b"), ("b", "a")}
    assert meek_rules(nx.path_graph("abc"), conflict) == conflict


@pytest.mark.parametrize(
    ("skeleton", "arrows", "triple", "follows"),
    [
        (["ca", "ab"], {("c", "a")}, ("b", "a", "c"), ("a", "b")),
        (["ac", "ad", "ab", "cb", "db"], {("c", "b"), ("d", "b")}, ("c", "a", "d"), ("a", "b")),
    ],
)
def test_meek_rules_do_not_rely_on_an_ambiguous_triple(skeleton, arrows, triple, follows):
    assert meek_rules(nx.Graph(skeleton), arrows) == arrows | {follows}
    assert meek_rules(nx.Graph(skeleton), arrows, ambiguous=[triple]) == arrows


@pytest.mark.parametrize(
    ("directed", "pairs", "bow_free", "ancestral"),
    [
        (["ab", "bc"], [], True, True),
        (["ab", "dc"], ["bc"], True, True),
        (["ab", "bc"], ["ca"], True, False),
        (["ab", "bc"], ["ba"], False, False),
        (["ab", "bc", "ca"], [], True, False),
        (["ab", "ba"], [], False, False),
    ],
)
def test_every_way_to_pass_bidirected_edges(directed, pairs, bow_free, ancestral):
    pairs = list(map(tuple, pairs))
    causes = [(f"h{a}{b}", end) for a, b in pairs for end in (a, b)]
    graphs = [
        nx.DiGraph(directed, bidirected=pairs),
        mixed(directed, "bidirected", pairs, nx.MultiDiGraph),
        hide([*directed, *causes], *(cause for cause, _ in causes)),
    ]
    if bow_free:
        graphs.append(mixed(directed, "bidirected", pairs))
    for graph in graphs:
        assert is_bow_free(graph) is bow_free
        assert is_ancestral(graph) is ancestral


def test_hidden_nodes_act_through_paths_of_hidden_nodes():
    rng = np.random.default_rng(0)
    seen = set()
    for _ in range(150):
        dag = nx.DiGraph(np.triu(rng.random((7, 7)) < 0.35, 1))
        nodes = rng.permutation(7).tolist()
        hidden, observed = nodes[:3], nodes[3:]
        graph = nx.empty_graph(nodes, nx.DiGraph)
        graph.add_edges_from(dag.edges)
        nx.set_node_attributes(graph, dict.fromkeys(hidden, True), "hidden")
        sources = {v: nx.ancestors(dag.subgraph([v, *hidden]), v) for v in observed}
        pairs = [(a, b) for a, b in combinations(sorted(observed), 2) if sources[a] & sources[b]]
        bow_free = not any(nx.has_path(dag.subgraph([a, b, *hidden]), a, b) for a, b in pairs)
        ancestral = not any(nx.has_path(dag, a, b) for a, b in pairs)
        assert (is_bow_free(graph), is_ancestral(graph)) == (bow_free, ancestral)
        seen.add((bow_free, ancestral))
    assert {(True, True), (False, False)} <= seen


def test_a_models_hidden_cause_makes_a_bow():
    weights = {("h", "a"): 1, ("h", "b"): 1, ("a", "b"): 1}
    assert is_bow_free(ht.LinearSEM(weights).graph)
    assert not is_bow_free(ht.LinearSEM(weights, hidden=["h"]).graph)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cpdag(nx.DiGraph(["ab", "bc", "ca"])), "cycle through 'a', 'b', 'c'"),
        (lambda: cpdag(mixed([], "undirected", ["ab"])), "a — b is undirected"),
        (lambda: cpdag(nx.DiGraph(["ab"], bidirected=[("a", "b")])), "a ↔ b is bidirected"),
        (lambda: cpdag(nx.Graph(["ab"])), "DiGraph, not a Graph"),
        (lambda: v_structures(ht.Result(order="ab")), r"not a Result.*to_networkx"),
        (lambda: is_ancestral(mixed([], "undirected", ["ab"])), "a — b is undirected"),
        (lambda: is_bow_free(nx.DiGraph(["ab"]), bidirected=[("a", "z")]), "pairs of nodes"),
        (lambda: is_ancestral(mixed([], "bidirectional", ["ab"])), "Choose from 'directed'"),
        (lambda: meek_rules(nx.path_graph("abc"), [("a", "c")]), "not an edge of the skeleton"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
