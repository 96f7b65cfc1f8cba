from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import heavytails as ht
from tests.support import shuffled

CHAIN = ht.LinearSEM({("a", "b"): 1, ("b", "c"): 1}, noise=stats.lomax(2))


def with_gaps(data, share, seed=0):
    return data.mask(np.random.default_rng(seed).random(data.shape) < share)


@pytest.fixture(scope="module")
def valley():
    rain, spring = np.random.default_rng(0).pareto(2, (2, 12_000))
    flow = signal.lfilter([0, 0, 1], [1, -0.6], rain) + spring
    return pd.DataFrame({"flow": flow, "rain": rain}, pd.date_range("2000", periods=12_000))


@pytest.mark.parametrize("tail", ["upper", "lower", "both"])
def test_each_pair_uses_its_own_rows(tail):
    data = shuffled(with_gaps(CHAIN.sample(1_000, rng=0).round(3), 0.3))
    gamma = ht.tail_coefficients(data, tail=tail)
    for i, j in permutations("abc", 2):
        own = data[[i, j]].dropna()
        assert gamma.loc[i, j] == pytest.approx(ht.tail_coefficients(own, tail=tail).loc[i, j])
        assert gamma.attrs["n_rows"][i][j] == len(own)
        assert ht.tail_pair(data, i, j, n_resamples=99).n_rows == len(own)


def test_all_algorithms_order_a_table_with_gaps():
    data = shuffled(with_gaps(CHAIN.sample(10_000, rng=0), 0.3))
    for fit in ht.tail_orders(data).values():
        assert (fit.order, fit.notes) == (("a", "b", "c"), ())


def test_columns_that_never_meet_have_no_coefficient():
    data = shuffled(CHAIN.sample(4_000, rng=0))
    data.loc[:1_999, "a"] = data.loc[2_000:, "c"] = np.nan
    assert np.isnan(ht.tail_coefficients(data).loc["a", "c"])
    assert ht.tail_order(data).order == ("a", "b", "c")
    with pytest.raises(ValueError, match="no two columns share"):
        ht.tail_order(data[["a", "c"]])


def test_a_gauge_that_fails_in_floods_creates_no_direction():
    rng, first = np.random.default_rng(0), []
    for _ in range(30):
        data = pd.DataFrame(rng.pareto(2, (3_000, 1)) + rng.pareto(2, (3_000, 2)), columns=[*"xy"])
        data = shuffled(data.assign(y=data.y.mask(data.x > data.x.quantile(0.95))), rng)
        fit = ht.tail_order(data)
        first.append(fit.order[0])
    assert 6 <= first.count("x") <= 24
    assert "the order is a guess" in fit.notes[-1]
    assert ht.tail_order(data.iloc[::-1, ::-1]).order == fit.order
    assert np.isnan(ht.tail_coefficients(data).loc["x", "y"])
    pair = ht.tail_pair(data, "x", "y")
    assert (pair.reading, pair.reason) == (
        "undecided",
        "One tends to be missing when the other is extreme.",
    )
    assert np.isnan(pair.p_value)


@pytest.mark.parametrize("rerank", [True, False])
def test_lagged_coefficients_equal_the_definition_and_stop_at_holes(valley, rerank):
    data = valley.reset_index(drop=True).sample(frac=0.9, random_state=0).sort_index()
    grid = data.reindex(range(len(valley)))
    ahead = (grid.rank() / (len(data) + 1))[::-1].rolling(4).max().dropna()
    scores = ahead.rank() / (len(ahead) + 1) if rerank else ahead
    gamma = ht.tail_coefficients(data, k=30, lags=3, rerank=rerank)
    for i, j in permutations(data):
        extreme = grid.loc[ahead.index, i].nlargest(30).index
        assert gamma.loc[i, j] == pytest.approx(scores.loc[extreme, j].mean())


def test_a_dated_table_gets_its_delay_by_default(valley):
    gamma, fit = ht.tail_coefficients(valley), ht.tail_pair(valley, "rain", "flow", rng=0)
    assert gamma.attrs["lags"] == fit.lags >= 2
    assert fit.forward.estimate == pytest.approx(gamma.loc["rain", "flow"])
    assert fit.p_value < 0.01
    assert fit.forward.low > fit.backward.high
    assert ht.tail_pair(valley[::-1], "flow", "rain", rng=0).p_value == fit.p_value
    assert {fit.order for fit in ht.tail_orders(valley).values()} == {("rain", "flow")}
    assert ht.tail_order(valley, before=[("flow", "rain")]).order == ("flow", "rain")


def test_a_delayed_cause_is_mostly_read_as_one():
    rng = np.random.default_rng(0)
    samples = (np.c_[x, np.roll(x, 1) + noise] for x, noise in rng.pareto(2, (20, 2, 5_000)))
    found = [ht.tail_pair(s, 0, 1, lags=1, n_resamples=99, rng=rng).reading for s in samples]
    assert found.count("cause") >= 12
    assert set(found) <= {"cause", "undecided"}


def test_no_lags_are_used_without_dates_a_lead_or_permission(valley):
    plain = ht.tail_coefficients(valley.to_numpy())
    assert ht.tail_coefficients(valley, lags=0).loc["rain", "flow"] < 0.65
    dated = CHAIN.sample(len(valley), rng=0).set_index(valley.index)
    assert "lags" not in plain.attrs | ht.tail_coefficients(dated).attrs


def test_twin_rain_gauges_do_not_let_the_flow_go_first(valley):
    rng = np.random.default_rng(1)
    twin = valley.rain * rng.uniform(0.99, 1.01, len(valley))
    data = valley.assign(twin=twin, flow=valley.flow + 3 * rng.pareto(2, len(valley)))
    assert ht.tail_order(shuffled(data)).order[-1] == "flow"


@pytest.mark.parametrize("lags", [-1, 1.5, 61, True])
def test_bad_lags_are_refused(valley, lags):
    with pytest.raises(ValueError, match="lags must be a whole number from 0 to 60"):
        ht.tail_order(valley, lags=lags)


def test_a_short_series_shows_its_delay_too(valley):
    assert ht.tail_order(valley[:500]).settings["lags"] == 2


def test_memory_alone_is_no_lead():
    series = signal.lfilter([1], [1, -0.99], np.random.default_rng(0).pareto(2, (20, 2, 1_000)))
    tables = (pd.DataFrame(s.T, pd.date_range("2000", periods=1_000)) for s in series)
    assert sum("lags" in ht.tail_coefficients(table).attrs for table in tables) <= 1


def test_lags_are_refused_where_time_is_unclear(valley):
    with pytest.raises(ValueError, match="which way time runs"):
        ht.tail_coefficients(valley.reset_index(drop=True)[::-1], lags=2)
