"""Adjustment sets and the export, live against dagitty."""

from itertools import permutations

import networkx as nx
import numpy as np

import heavytails as ht
from heavytails._core.exports import edge_list, with_hidden_causes
from heavytails.graphs.adjustment import adjustment_set, possible_adjustments
from tests.r.support import in_r, random_dag


def as_result(dag, rng):
    """The DAG with two bidirected edges more."""
    p = len(dag)
    pairs = np.zeros((p, p), bool)
    for a, b in (rng.choice(p, 2, replace=False) for _ in range(2)):
        pairs[a, b] = pairs[b, a] = True
    edges = ht.edge_table(list(dag), nx.to_numpy_array(dag), bidirected=pairs)
    return ht.Result(edges=edges, variables=tuple(dag))


def test_sets_are_valid_and_exist_exactly_when_dagitty_says_so():
    code = """function(text, x, y, z) {
        g <- dagitty::dagitty(text)
        c(length(dagitty::adjustmentSets(g, x, y, type = "canonical")) > 0,
          dagitty::isAdjustmentSet(g, z, x, y))
    }"""
    verdicts = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        result = as_result(random_dag(seed), rng)
        dag = with_hidden_causes(*edge_list(result))
        pairs = [pair for pair in permutations(result.variables, 2) if nx.has_path(dag, *pair)]
        for x, y in rng.permutation(pairs)[:1].tolist():
            held = adjustment_set(dag, x, y, helpful=dag)
            verdicts.append(held is not None)
            theirs = in_r(code, [result.to_dagitty()], [x], [y], sorted(held or ()))
            assert list(theirs) == [held is not None] * 2
    assert 5 < sum(verdicts) < len(verdicts) - 5


def test_the_shortcut_for_many_open_edges_gives_only_valid_sets():
    lines = [*zip("abcdefghijk", "bcdefghijky", strict=True), ("x", "a")]
    arrows = nx.DiGraph(["xy", "Hx", "Hw", "vw", "vy", "wy"])
    arrows.nodes["H"]["hidden"] = True
    found = possible_adjustments(arrows, lines, "x", "y", ())
    assert found.keys() == {frozenset("vw"), frozenset("avw")}


def test_dagitty_reads_names_as_text_and_every_kind_of_edge():
    names = ['Zürich "high"', "a -> b", "x;y{}\n(kg)", "back\\slash", 3]
    arrows, lines, hidden = (np.diag(np.arange(4) == i, 1) for i in (0, 2, 3))
    edges = ht.edge_table(names, arrows, undirected=lines | lines.T, bidirected=hidden | hidden.T)
    text = [ht.Result(edges=edges).to_dagitty()]
    assert set(in_r("function(g) names(dagitty::dagitty(g))", text)) == {
        str(v).replace("\n", " ") for v in names
    }
    kinds = in_r("function(g) as.character(dagitty::edges(dagitty::dagitty(g))$e)", text)
    assert sorted(kinds) == ["--", "->", "<->"]


def test_dagitty_adjusts_for_the_context_and_the_own_past():
    edges = ht.edge_table(["node", 1], np.eye(2, k=1)).assign(lag=0)
    result = ht.Result(edges=edges, settings={"lags": 1}, given=("z",), adjusted_for=("z",))
    code = 'function(g, z) dagitty::isAdjustmentSet(dagitty::dagitty(g), z, "node_", "1")'
    for held, valid in [(["z", "1 (lag 1)"], True), (["z"], False), (["1 (lag 1)"], False)]:
        assert list(in_r(code, [result.to_dagitty()], held)) == [valid]
