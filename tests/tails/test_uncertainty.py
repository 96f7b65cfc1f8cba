from itertools import product

import numpy as np
import pytest
from scipy import stats

from heavytails._core.ranks import ranks_of
from heavytails._core.table import Table
from heavytails.tails.chi import agresti_coull
from heavytails.tails.gamma import extreme_weights, rank_scores
from heavytails.tails.reading import Pair


def parts(columns, k, tail="upper"):
    return extreme_weights(columns, k, tail), rank_scores(ranks_of(columns), tail)[::-1]


def p_value(columns, k, tail, draws=99, seed=0):
    table, scores = Table(("x", "y"), columns), parts(columns, k, tail)[1]
    return Pair(table, scores, tail, 0, np.arange(table.n)).p_value(k, draws, seed)


def fork(rng, n):
    return rng.pareto(2, n) + rng.pareto(2, (2, n))


def one_rounded(rng, n):
    x, y = rng.standard_t(2, (2, n))
    return np.array([np.round(x), y])


def gaussian(rng, n):
    return rng.normal(size=(2, n)).cumsum(axis=0)


def cause(rng, n):
    return rng.standard_t(2, (2, n)).cumsum(axis=0)


@pytest.mark.parametrize(
    ("draw", "tail"), [(fork, "upper"), (gaussian, "upper"), (one_rounded, "both")]
)
def test_symmetric_pairs_are_rejected_at_no_more_than_the_level(draw, tail):
    rng = np.random.default_rng(0)
    rejected = sum(p_value(draw(rng, 2_000), 22, tail, seed=i) <= 0.05 for i in range(400))
    assert stats.binomtest(rejected, 400, 0.05, alternative="greater").pvalue > 0.001


def test_the_p_value_matches_a_count_over_all_signs():
    columns = fork(np.random.default_rng(0), 300)
    weights, scores = parts(columns, 6)
    terms = np.subtract(*weights * (scores - (weights * scores).sum() / 12))
    enlarged = (terms / (1 - weights.sum(axis=0) / 12))[terms != 0]
    totals = np.array(list(product([-1, 1], repeat=len(enlarged)))) @ enlarged
    exact = np.mean(np.abs(totals) >= abs(terms.sum()) - 1e-9)
    found = p_value(columns, 6, "upper", 4_000)
    assert found == pytest.approx(exact, abs=0.03)


def test_the_smallest_p_value_counts_the_data_as_a_draw():
    assert p_value(cause(np.random.default_rng(0), 20_000), 100, "upper") == 1 / 100


@pytest.mark.parametrize("draw", [cause, fork])
def test_intervals_cover_the_value_at_the_threshold(draw):
    rng = np.random.default_rng(0)
    x, y = draw(rng, 400_000)
    target = stats.rankdata(y)[x > np.quantile(x, 0.985)].mean() / len(y)
    ranks = np.array([s[0, w[0] > 0] for w, s in (parts(draw(rng, 1_000), 15) for _ in range(300))])
    low, high = agresti_coull(ranks.mean(axis=1), (ranks**2).mean(axis=1), 15, 0.05)
    assert np.mean((low <= target) & (target <= high)) >= 0.92


def test_a_share_gets_the_interval_of_statsmodels():
    from statsmodels.stats.proportion import proportion_confint

    expected = proportion_confint(7, 40, 0.1, "agresti_coull")
    assert agresti_coull(7 / 40, 7 / 40, 40, 0.1) == pytest.approx(expected)
