"""`tail_graph` against its definition, graphicalExtremes, scikit-learn's lasso and known graphs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import lasso_path

import heavytails as ht
from benchmarks.tail_graph_accuracy import f1, max_stable, pareto, random_variogram
from heavytails.tails.graph import PENALTIES, eglearn, rooted_covariances
from tests.support import reference_input, shuffled

HOUSE = nx.house_graph()
# The first row of emp_vario(data, p = 0.8), as recorded from graphicalExtremes 0.3.4.
RECORDED = [
    0.000000000000,
    2.251813653189,
    0.715009945904,
    2.143847570817,
    2.383357327190,
    1.287141902317,
]


def sample(n=5_000, law=max_stable, graph=HOUSE, seed=0):
    rng = np.random.default_rng(seed)
    return shuffled(pd.DataFrame(law(random_variogram(graph, rng), n, rng)))


def pairs(result):
    return set(map(frozenset, result.to_networkx().edges))


def test_the_variogram_is_that_of_graphicalextremes():
    data = reference_input("tail_positive")
    found = ht.tail_graph(shuffled(data), k=len(data) // 5).details["variogram"]
    assert found.loc[data.columns[0], data.columns].tolist() == pytest.approx(RECORDED, abs=1e-10)


def test_the_variogram_is_the_mean_of_plain_variances():
    scale = -np.log(1 - (data := sample(1_000)).rank() / 1_001)
    plain = np.mean([(scale[0] - scale[3])[scale[m].nlargest(80).index].var() for m in data])
    assert ht.tail_graph(data, k=80).details["variogram"].loc[0, 3] == pytest.approx(plain)


def test_the_votes_are_those_of_scikit_learns_lasso(monkeypatch):
    monkeypatch.setattr("heavytails.tails.graph._STEPS", 300)  # exact even where an edge enters
    variogram = ht.tail_graph(sample(500)).details["variogram"].to_numpy()
    chosen = np.zeros((len(PENALTIES), 5, 5, 5), dtype=bool)
    for m, j in np.argwhere(1 - np.eye(5)):
        rest = [i for i in range(5) if i not in (m, j)]
        covariance = np.add.outer(variogram[m], variogram[m]) - variogram
        x = np.linalg.cholesky(covariance[np.ix_([j, *rest], [j, *rest])]).T
        x *= 2 / np.linalg.norm(x, axis=0)  # four rows with a mean square of 1
        chosen[:, m, j, rest] = lasso_path(x[:, 1:], x[:, 0], alphas=PENALTIES, tol=1e-9)[1].T != 0
    found = list(eglearn(rooted_covariances(variogram)))
    np.testing.assert_array_equal(found, (chosen | chosen.mT).sum(axis=1) > 1.5)


@pytest.mark.parametrize("law", [pareto, max_stable])
def test_it_finds_a_graph_with_cycles(law):
    assert np.mean([f1(ht.tail_graph(sample(law=law, seed=i)), HOUSE) for i in range(5)]) > 0.9


def test_it_finds_a_tree_on_either_side_and_with_gaps():
    tree = nx.balanced_tree(2, 2)
    data = sample(graph=tree)
    assert f1(ht.tail_graph(data, tree=True), tree) == 1
    assert f1(ht.tail_graph(-data, tail="lower", tree=True), tree) == 1
    assert (
        f1(ht.tail_graph(data.mask(np.random.default_rng(0).random(data.shape) < 0.1)), tree) > 0.8
    )


def test_the_danube():
    danube = ht.datasets.danube()
    found = pairs(ht.tail_graph(shuffled(danube.data), tree=True))
    assert len(found) == 30
    assert len(found & set(map(frozenset, danube.truth.edges))) >= 25


@pytest.mark.parametrize("tree", [False, True])
def test_an_unrelated_column_is_not_joined(tree):
    result = ht.tail_graph(sample().assign(z=np.random.default_rng(1).random(5_000)), tree=tree)
    assert set().union(*pairs(result)) == set(HOUSE)
    assert "not joined" in result.notes[0]


def test_ties_and_layout_change_nothing():
    data = np.log(sample(1_000)).round(1)
    other = np.exp(data).sample(frac=1, random_state=0).iloc[:, ::-1]
    pd.testing.assert_frame_equal(ht.tail_graph(other).edges, ht.tail_graph(data).edges)


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="Choose from 'upper', 'lower'"):
        ht.tail_graph(sample(100), tail="both")
    with pytest.raises(ValueError, match=r"150 columns, not 151\. Pass tree=True"):
        ht.tail_graph(np.random.default_rng(0).random((100, 151)))
    data = sample(200)
    data.loc[:99, 0] = data.loc[100:, 1] = np.nan
    with pytest.raises(ValueError, match="complete rows"):
        ht.tail_graph(data)


def test_columns_with_the_same_extremes_are_joined():
    a, b = np.random.default_rng(0).random((2, 1_000))
    assert pairs(ht.tail_graph(np.c_[a, np.where(a > 0.5, a, b / 2)])) == {frozenset([0, 1])}
