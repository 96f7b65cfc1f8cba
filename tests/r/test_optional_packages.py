"""Checks on the example inputs: live where the R package is installed, and else from its record."""

import json
from collections import Counter

import numpy as np
import pytest

import heavytails as ht
from heavytails.r.answers import RECORDS
from tests.r.support import edges, separated
from tests.support import reference_truth, shuffled
from tools import record


@pytest.mark.parametrize("package", record.CALLS)
def test_the_record_holds_just_the_listed_calls_and_live_answers_confirm_it(package):
    sources = [answer.source for answer in record.CALLS[package]()]
    stored = json.loads((RECORDS / f"{package}.json").read_text())["answers"]
    assert {source.key for source in sources} == set(stored)
    assert {source.live for source in sources} == {ht.r.installed(package)}
    for source in (source for source in sources if source.live):
        assert source.raw.keys() == stored[source.key].keys()
        for name, values in source.raw.items():
            expected = np.array(stored[source.key][name], dtype=float)
            np.testing.assert_allclose(values, expected, rtol=1e-6, atol=1e-9, err_msg=source.key)


@pytest.mark.parametrize("name", ht.r.EXAMPLES)
@pytest.mark.parametrize("alpha", [0.01, 0.05])
@pytest.mark.parametrize("test", ["fisher", "rank"])
def test_pc_equals_pcalg(name, alpha, test):
    data = ht.r.example(name)
    expected = edges(ht.r.pc(data, alpha=alpha, rank=test == "rank"))
    for seed in range(3):
        assert edges(ht.pc(shuffled(data, seed), alpha=alpha, test=test)) == expected


def test_pc_equals_pcalg_on_samples_small_enough_for_conflicts():
    kinds = Counter()
    for seed, block in enumerate(record.small_samples()):
        for alpha in (0.01, 0.2):
            expected = edges(ht.r.pc(block, alpha=alpha))
            assert edges(ht.pc(shuffled(block, seed), alpha=alpha)) == expected
            kinds.update(kind for _, _, kind in expected)
    assert kinds.keys() == {"directed", "undirected", "bidirected"}


@pytest.mark.parametrize("name", ht.r.EXAMPLES)
def test_cpdag_equals_pcalg(name):
    graph = ht.r.example_graph(name)
    assert edges(ht.r.dag2cpdag(graph)) == edges(ht.graphs.cpdag(graph))


@pytest.mark.parametrize("name", ht.r.EXAMPLES)
def test_an_examples_graph_is_the_one_that_its_data_came_from(name):
    graph, truth = ht.r.example_graph(name), reference_truth(name)
    assert set(graph.subgraph(truth).edges(data="weight")) == set(truth.edges(data="weight"))
    confounded = [list(graph[node]) for node, hidden in graph.nodes(data="hidden") if hidden]
    assert confounded == [[pair["a"], pair["b"]] for pair in truth.graph["bidirected"]]


def test_d_separation_equals_pcalg():
    graph = ht.r.example_graph("gauss8")
    queries = record.small_queries(graph)
    assert ht.r.dsep(graph, queries).value == separated(graph, queries)


def test_ges_points_its_edges_from_cause_to_effect():
    truth = ht.graphs.cpdag(ht.r.example_graph("gauss8"))
    assert edges(ht.r.ges(ht.r.example("gauss8"))) == edges(truth) | {("X2", "X5", "directed")}


@pytest.mark.parametrize("search", [ht.r.fci, ht.r.rfci])
def test_the_pag_shows_the_hidden_cause(search):
    rows = search(ht.r.example("confounded7")).value.to_numpy()
    assert " ".join("".join(row) for row in rows) == (
        "X1o->X3 X2o->X4 X3<->X4 X3-->X5 X4-->X6 X5-->X7"
    )


@pytest.mark.parametrize("tail", ["upper", "both"])
@pytest.mark.parametrize("k", [None, 10, 50])
def test_tail_coefficients_and_ease_equal_causal_xtreme(tail, k):
    data = ht.r.example("tail_mixed")
    theirs = ht.r.tail_coefficients(data, k=k, tail=tail).value * len(data) / (len(data) + 1)
    ours = ht.tail_coefficients(shuffled(data), k=k, tail=tail)
    np.testing.assert_allclose(ours.reindex_like(theirs), theirs, rtol=0, atol=1e-9)
    order = ht.tail_order(shuffled(data), k=k, tail=tail).order
    assert order == ht.r.ease(data, k=k, tail=tail).order


def test_population_psi_equals_causal_xtreme():
    graph = ht.r.example_graph("tail_mixed")
    sem = ht.LinearSEM({(a, b): weight for a, b, weight in graph.edges(data="weight")})
    theirs = ht.r.population_psi(graph, tail_index=2).value
    np.testing.assert_allclose(sem.tail_coefficients(tail="both").reindex_like(theirs), theirs)


@pytest.mark.parametrize("name", ["lingam6", "tail_mixed"])
def test_ica_lingam_finds_pcalgs_graph(name):
    data = ht.r.example(name)
    assert edges(ht.ica_lingam(shuffled(data), rng=0)) == edges(ht.r.lingam(data))


@pytest.mark.parametrize("name", ["lingam6", "tail_mixed", "hd_p10_gamma"])
def test_direct_lingam_finds_causal_xtremes_order(name):
    data = ht.r.example(name)
    assert ht.direct_lingam(shuffled(data)).order == ht.r.direct_lingam(data).order


@pytest.mark.parametrize(("source", "target", "given"), record.TAU_QUERIES)
@pytest.mark.parametrize("degree", [3, 4])
def test_tau_equals_high_d_lingam(source, target, given, degree):
    data = ht.r.example("hd_p10_gamma")
    theirs = ht.r.tau(data, source, target, given=given, degree=degree).value
    ours = ht.tau(shuffled(data), source, target, given=given, degree=degree)
    assert abs(ours) == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("max_parents", [2, 3])
def test_the_published_rule_finds_high_d_lingams_order(max_parents):
    data, options = ht.r.example("hd_p10_gamma"), {"max_parents": max_parents, "degree": 3}
    ours = ht.high_dim_lingam(shuffled(data), rule="published", **options)
    assert ours.order == ht.r.high_dim_lingam(data, **options).order


def test_bang_finds_ng_baps_graph_and_weights():
    data = ht.r.example("bang4_slides")
    ours, theirs = ht.bang(shuffled(data)), ht.r.bang(data)
    assert edges(ours) == edges(theirs)
    np.testing.assert_allclose(ours.edges["weight"], theirs.edges["weight"], atol=0.005)
