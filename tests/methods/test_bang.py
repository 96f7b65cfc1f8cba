import numpy as np
import pytest
from scipy import stats

import heavytails as ht
from heavytails._numerics.scaling import standardise
from heavytails.methods.bang import Model
from tests.methods_under_test import assert_same
from tests.support import recorded, reference_input, shuffled


def pairs(result, kind):
    edges = result.edges[result.edges["kind"] == kind]
    ends = tuple if kind == "directed" else frozenset
    return {ends(pair) for pair in zip(edges["source"], edges["target"], strict=True)}


def sample(weights, noise, n=5_000, hidden=()):
    return shuffled(ht.LinearSEM(weights, noise=noise, hidden=hidden).sample(n, rng=0))


@pytest.mark.parametrize("name", ["bang4_slides", "bang5_ancestral", "bang5_nonancestral"])
def test_agrees_with_ngbap(name):
    case = recorded("ngBap_bang", name)[0]
    result = ht.bang(shuffled(reference_input(name)))
    assert pairs(result, "directed") == set(map(tuple, case["directed"]))
    assert pairs(result, "bidirected") == set(map(frozenset, case["bidirected"]))
    at, effects = case["direct_effect"]["names"].index, case["direct_effect"]["values"]
    omega = np.array(case["omega"]["values"])
    correlations = omega / np.sqrt(np.outer(omega.diagonal(), omega.diagonal()))
    for source, target, kind, weight in result.edges.itertuples(index=False):
        expected = effects if kind == "directed" else correlations
        # ngBap shrinks each effect by (n - 1) / n.
        assert weight == pytest.approx(expected[at(source)][at(target)], abs=1e-3)
    assert all(result.order.index(u) < result.order.index(v) for u, v in case["directed"])


def test_removes_the_bias_of_least_squares():
    weights = {("a", "b"): 0.8, ("b", "c"): 0.7, ("h", "a"): 1, ("h", "c"): 1}
    data = sample(weights, stats.expon(), 20_000, ["h"])
    assert np.polyfit(data["b"], data["c"], 1)[0] > 1
    assert ht.bang(data).to_networkx().edges["b", "c"]["weight"] == pytest.approx(0.7, abs=0.04)


def test_recovers_most_random_graphs():
    rng, exact = np.random.default_rng(0), []
    for _ in range(20):
        model = ht.studies.random_bap(5, directed=4, bidirected=3, errors="gamma", rng=rng)
        found = ht.bang(shuffled(model.sample(5_000, rng=rng), rng))
        exact.append(ht.metrics.edge_scores(found, model.graph)["shd"] == 0)
    assert np.mean(exact) >= 0.7


def test_order_of_columns_does_not_matter_even_where_the_answer_is_shaky():
    for seed in range(5):
        data = ht.studies.random_bap(6, directed=6, bidirected=5, rng=seed).sample(400, rng=seed)
        assert_same(ht.bang(shuffled(data, seed)), ht.bang(data))


CHAIN = {("a", "b"): 0.8, ("b", "c"): 0.7}


def test_symmetric_noise_is_left_undirected_until_the_degree_is_raised():
    data = sample(CHAIN, stats.uniform())
    third = ht.bang(data)
    assert set(third.edges["kind"]) == {"undirected"}
    assert third.order is None
    assert "degree=4" in third.notes[0]
    fourth = ht.bang(data, degree=4)
    assert pairs(fourth, "directed") == set(CHAIN)
    assert (fourth.order, fourth.notes) == (("a", "b", "c"), ())


def test_a_remembered_test_is_run_again_once_its_noise_has_changed():
    chain = ht.LinearSEM({("a", "b"): 1, ("a", "c"): 1}, noise=stats.expon())
    values = standardise(chain.sample(2_000, rng=0)[["a", "b", "c"]].to_numpy().T)
    model = Model(values, degree=3, alpha=0.001)
    assert model.test(2, [], 1) == 0  # c depends on b
    model.fit(1, [0])
    assert model.test(2, [], 1) > 0  # but not on the noise of b


def test_gaussian_noise_gives_no_arrows():
    assert set(ht.bang(sample(CHAIN, stats.norm()), degree=4).edges["kind"]) == {"undirected"}


def test_a_bow_is_reported_as_confounding():
    data = sample({("a", "b"): 0.8, ("h", "a"): 1, ("h", "b"): 1}, stats.expon(), hidden=["h"])
    assert ht.bang(data).edges["kind"].tolist() == ["bidirected"]


def test_independent_columns_get_no_edge():
    result = ht.bang(np.random.default_rng(0).exponential(size=(2_000, 12)))
    assert result.edges.empty


def test_a_parent_whose_total_effect_cancels_is_still_found():
    weights = {("a", "b"): 1, ("b", "c"): 0.8, ("a", "c"): -0.8}
    assert pairs(ht.bang(sample(weights, stats.expon())), "directed") == set(weights)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((500, 13), {}, "limit is 12 columns, but there are 13"),
        ((70, 5), {"degree": 4}, "at least 80 rows for 5 columns at degree 4, but there are 70"),
        ((500, 3), {"degree": 2}, "degree.*from 3 to 6"),
        ((500, 3), {"alpha": 5}, "alpha.*between 0 and 1"),
    ],
)
def test_refusals(shape, options, message):
    with pytest.raises(ValueError, match=message):
        ht.bang(np.random.default_rng(0).exponential(size=shape), **options)
