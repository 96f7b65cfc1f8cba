import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import heavytails as ht
from heavytails._core.canonical import canonical
from heavytails._core.knowledge import check_knowledge
from heavytails._core.table import check_table
from heavytails._numerics.entropy import total_entropy
from heavytails.toolkit.discovery.families import Families
from heavytails.toolkit.discovery.orders import Search
from heavytails.toolkit.discovery.scales import Column
from tests.methods_under_test import assert_same
from tests.support import shuffled

WEIGHTS = {("a", "b"): 0.8, ("b", "c"): 0.7, ("a", "d"): 0.5, ("c", "d"): 0.6}
TRUTH = ("a", "b", "c", "d")


def sample(noise, n=1_000, rng=0):
    return shuffled(ht.LinearSEM(WEIGHTS, noise=noise).sample(n, rng=rng))


def weights(result):
    return result.edges.set_index(["source", "target"])["weight"].to_dict()


@pytest.mark.parametrize(
    "noise", [stats.t(0.7), stats.t(3), stats.pareto(1.5), stats.uniform(), stats.expon()]
)
def test_linear_data_stay_on_their_scale(noise):
    result = ht.adaptive_lingam(sample(noise, 3_000))
    assert (result.order, result.settings) == (TRUTH, {"scale": "raw"})
    # Now and then chance adds an edge, but only a weak one.
    found = weights(result)
    assert found == pytest.approx(dict.fromkeys(found, 0) | WEIGHTS, abs=0.1)
    assert "units of the data" in result.notes[0]


@pytest.mark.parametrize(
    ("noise", "scales"),
    [
        (stats.t(2), {"t(2)", "t(4)"}),
        (stats.uniform(-2, 4), {"triangular", "normal"}),
        (stats.pareto(2), {"Fréchet(3)", "Fréchet(1.5)"}),
    ],
)
def test_distorted_columns_get_a_rank_scale(noise, scales):
    data = sample(noise)
    distorted = data.assign(a=data.a**3, b=np.arctan(data.b), c=np.cbrt(data.c), d=data.d**5)
    result = ht.adaptive_lingam(distorted)
    assert result.order == TRUTH
    assert result.settings["scale"] in scales
    assert result.settings["scale"] in result.notes[0]
    mirrored = ht.adaptive_lingam(-distorted)
    assert mirrored.order == TRUTH
    assert mirrored.settings["scale"].removeprefix("mirrored ") == result.settings["scale"]


def test_products_are_linear_on_the_log_scale_from_any_origin():
    result = ht.adaptive_lingam(7 + np.exp(sample(stats.uniform(-2, 4))))
    assert (result.order, result.settings) == (TRUTH, {"scale": "log"})
    assert weights(result) == pytest.approx(WEIGHTS, abs=0.1)


def test_a_gross_error_does_not_decide_the_order():
    data = sample(stats.expon())
    data.loc[0, "a"], data.loc[1, "c"] = 500, -500
    assert ht.adaptive_lingam(data).order == TRUTH


def test_variances_are_no_cue_with_many_rows_and_columns():
    """The order is found from a sample of the rows here, which may not follow the layout."""
    sem = ht.studies.random_sem(14, noise=stats.t(3), rng=0)
    data = sem.sample(2_000, rng=0)
    result = ht.adaptive_lingam(shuffled(data))
    assert ht.metrics.is_valid_order(result.order, sem.graph)
    assert ht.metrics.edge_scores(result, sem.graph)["f1"] > 0.9
    units = dict(zip(data, 10.0 ** -np.arange(14), strict=True))
    other = shuffled(data.mul(pd.Series(units)), rng=1).sample(frac=1, random_state=0)
    assert_same(ht.adaptive_lingam(other), result, units=units)


@pytest.mark.parametrize("n", [200, 2_000])
def test_before_is_obeyed_against_the_data(n):
    result = ht.adaptive_lingam(sample(stats.t(2), n), before=[("d", "b"), ("b", "a")])
    assert [name for name in result.order if name != "c"] == ["d", "b", "a"]
    graph = result.to_networkx()
    assert not nx.has_path(graph, "a", "d")


def test_bad_precedence_is_refused():
    data = sample(stats.t(2), 50)
    with pytest.raises(ValueError, match="contradicts"):
        ht.adaptive_lingam(data, before=[("a", "b"), ("b", "a")])
    with pytest.raises(ValueError, match="'z'"):
        ht.adaptive_lingam(data, before=[("a", "z")])


@pytest.mark.parametrize(
    "law", [stats.norm(), stats.t(0.7), stats.t(3), stats.uniform(), stats.expon(), stats.pareto(1)]
)
def test_entropy_is_close_to_the_exact_value(law):
    values = law.rvs((1, 40_000), random_state=0).astype(np.float32)
    assert total_entropy(values)[0] / 40_000 == pytest.approx(law.entropy(), abs=0.04)


def test_the_canonical_layout_ignores_the_given_one():
    def laid_out(data):
        table = check_table(data)
        return table.columns[np.ix_(*canonical(table))]

    data = sample(stats.t(2), 200).round()
    assert np.array_equal(laid_out(data), laid_out(data.iloc[::-1, ::-1]))


def test_a_count_as_cause_keeps_its_weight():
    sem = ht.LinearSEM({("count", "y"): 0.7}, noise={"count": stats.poisson(2), "y": stats.t(3)})
    result = ht.adaptive_lingam(shuffled(sem.sample(5_000, rng=0)))
    assert weights(result) == pytest.approx({("count", "y"): 0.7}, abs=0.03)


@pytest.mark.parametrize("scale", ["raw", "log", "normal", "mirrored Gumbel"])
def test_a_given_scale_is_used_even_where_another_is_better(scale):
    result = ht.adaptive_lingam(np.arctan(sample(stats.t(2), 300)), scale=scale)
    assert result.settings == {"scale": scale}


def test_an_unknown_scale_is_refused():
    with pytest.raises(ValueError, match="'raw', 'log'"):
        ht.adaptive_lingam(sample(stats.t(2), 50), scale="logs")


def test_the_search_recovers_from_the_opposite_order():
    table = check_table(sample(stats.t(2))[list(TRUTH)])
    search = Search(Families(table, "raw"), check_knowledge(table.names), most=3)
    search.start(np.arange(4)[::-1])
    assert search.improve(search.screened())
    assert search.place.tolist() == [0, 1, 2, 3]


def test_a_copula_gains_the_mutual_information_of_a_distorted_gaussian_pair():
    x, e = np.random.default_rng(0).normal(size=(2, 20_000))
    families = Families(check_table({"x": np.exp(x), "y": (x + e) ** 3}), "raw")
    (fit,) = families.fits([(1, frozenset([0]))])
    assert fit.model == "copula"
    assert fit.gain / 20_000 == pytest.approx(np.log(2) / 2, abs=0.02)


def test_ties_are_spread_in_the_target_alone():
    values = np.r_[np.zeros(60), np.random.default_rng(0).pareto(2, 40)]
    column = Column(values, "raw", nominal=False, seed=0)
    assert len(np.unique(column.target)) == 100
    assert len(np.unique(column.regressors)) == 41
    assert column.target[60:] == pytest.approx(column.regressors[0, 60:])
