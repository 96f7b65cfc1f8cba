"""χ against a plain count, the population formula and extRemes; its coverage."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import heavytails as ht
from benchmarks.chi_accuracy import coverage
from tests.support import shuffled

WEIGHTS = {("rain", "river"): 0.8, ("river", "lake"): 1.5, ("snow", "river"): 0.6}


@pytest.fixture
def data():
    return shuffled(ht.LinearSEM(WEIGHTS).sample(2_000, rng=0))


@pytest.mark.parametrize("k", [7, 40, 333])
def test_it_agrees_with_extremes_live(k):
    claims = ht.r.dataset("evd", "lossalae")
    untied = claims + np.random.default_rng(0).random(claims.shape)
    theirs = ht.r.tail_dependence(untied, k=k)
    assert theirs.source.live
    assert ht.tail_dependence(untied, k=k).loc["Loss", "ALAE"] == pytest.approx(theirs.value)


@pytest.mark.parametrize("tail", ["upper", "lower", "both"])
def test_it_is_the_share_of_extreme_rows_that_two_columns_have_in_common(data, tail):
    ranks = data.rank()
    top, bottom = {"upper": (40, 0), "lower": (0, 40), "both": (20, 20)}[tail]
    extreme = 1 * ((ranks > len(data) - top) | (ranks <= bottom))
    chi = ht.tail_dependence(data, k=40, tail=tail)
    np.testing.assert_allclose(chi.estimate, extreme.T @ extreme / 40)
    assert ((chi.low <= chi.estimate) & (chi.estimate <= chi.high)).all(axis=None)


@pytest.mark.parametrize(
    ("sem", "tail"),
    [
        (ht.MaxLinearSEM({**WEIGHTS, ("rain", "lake"): 1.0}), "upper"),
        (ht.LinearSEM({**WEIGHTS, ("snow", "river"): -0.6}, noise=stats.t(1)), "upper"),
        (ht.LinearSEM({**WEIGHTS, ("snow", "river"): -0.6}, noise=stats.t(1)), "both"),
    ],
)
def test_it_approaches_the_population_value(sem, tail):
    chi = ht.tail_dependence(sem.sample(200_000, rng=0), k=2_000, tail=tail)
    np.testing.assert_allclose(chi.estimate, sem.tail_dependence(tail=tail), atol=0.04)


@pytest.mark.parametrize("k", [None, 40])
def test_with_gaps_each_pair_uses_its_shared_rows(data, k):
    gappy = data.assign(rain=data.rain[:1_000], lake=data.lake[1_000:], snow=data.snow[::2])
    chi = ht.tail_dependence(gappy, k=k)
    for pair in [("rain", "river"), ("lake", "river"), ("snow", "rain")]:
        alone = ht.tail_dependence(gappy[list(pair)].dropna(), k=k)
        for name in ("estimate", "low", "high", "k", "n_rows"):
            ours = getattr(chi, name)
            assert ours.loc[pair] == ours.loc[pair[::-1]] == getattr(alone, name).loc[pair]
    assert np.isnan([chi.loc["rain", "lake"], chi.low.loc["rain", "lake"]]).all()
    assert chi.n_rows.loc["rain", "lake"] == 0


def test_intervals_cover_with_scattered_gaps():
    rng = np.random.default_rng(0)
    samples = rng.pareto(2, (200, 3_000, 2)).cumsum(axis=2)
    truth = ht.tail_dependence(samples.reshape(-1, 2), k=200 * 27).loc[0, 1]
    fits = map(ht.tail_dependence, np.where(rng.random(samples.shape) < 0.3, np.nan, samples))
    assert np.mean([fit.low.loc[0, 1] <= truth <= fit.high.loc[0, 1] for fit in fits]) >= 0.92


def test_a_gauge_that_is_read_only_in_floods_keeps_its_link():
    river, noise = np.random.default_rng(0).standard_t(3, (2, 5_000))
    gauge = np.where(river > 1, river + noise / 20, np.nan)
    assert ht.tail_dependence({"river": river, "gauge": gauge}).loc["river", "gauge"] > 0.8


def test_intervals_cover_a_close_link_that_rounding_hides():
    samples = np.random.default_rng(0).normal(size=(50, 5_000, 2)) @ [[1, 1], [0, 0.2]]
    truth = ht.tail_dependence(samples.reshape(-1, 2), k=50 * 35).loc[0, 1]
    fits = map(ht.tail_dependence, (2 * samples).round())
    assert np.mean([fit.low.loc[0, 1] <= truth <= fit.high.loc[0, 1] for fit in fits]) >= 0.92


def test_ties_do_not_let_in_the_order_of_rows_or_columns(data):
    chi = ht.tail_dependence(data.round())
    other = ht.tail_dependence(data.round().sample(frac=1, random_state=1).iloc[:, ::-1])
    for name in ("estimate", "low", "high"):
        pd.testing.assert_frame_equal(getattr(other, name), getattr(chi, name), check_like=True)


@pytest.mark.parametrize("kind", ["independent", "AR(0.9)", "GARCH"])
def test_intervals_cover_and_still_say_something(kind):
    found = coverage(kind, 1, 2_000, 60, np.random.default_rng(0))
    assert min(found["exact"], found["rounded"]) >= 0.88
    assert found["exact width"] < (0.45 if kind == "independent" else 0.75)


def test_sorted_rows_are_not_taken_for_clusters(data):
    pair = data[["rain", "river"]]
    ordered = pair.sort_values("rain", ignore_index=True)
    pd.testing.assert_frame_equal(ht.tail_dependence(ordered).low, ht.tail_dependence(pair).low)


def test_bad_input_is_refused(data):
    with pytest.raises(ValueError, match="k must be a whole number from 2 to 1999"):
        ht.tail_dependence(data, k=2_000)
    with pytest.raises(ValueError, match="lower tail of 'rain' is not resolved"):
        ht.tail_dependence(data.assign(rain=data.rain.clip(0)), tail="lower")


def test_the_plot_draws_the_estimates(data):
    q, drawn = ht.plots.chi(data, "rain", "lake").lines[0].get_data()
    k = round(len(data) * (1 - q[3]))
    assert drawn[3] == ht.tail_dependence(data, k=k).loc["rain", "lake"]
    plt.close()


def test_the_plot_names_a_series_by_its_name(data):
    ax = ht.plots.chi(data, data["rain"], data["lake"])
    assert ax.lines[0].get_label() == "rain and lake"
    plt.close()
