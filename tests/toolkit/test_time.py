import math
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import heavytails as ht
from tests.methods_under_test import assert_same
from tests.support import SEED, shuffled

N = 800
STEPS = np.arange(N)


def shocks(rng, freedom=3, n=N):
    return np.random.default_rng(rng + 100 * SEED).standard_t(freedom, (3, n))


def memory(x, phi):
    return signal.lfilter([1], [1, -phi], x)


def late(x, lag):
    return np.r_[np.zeros(lag), x[:-lag]]


def dated(*columns):
    index = pd.date_range("2000", periods=len(columns[0]))
    return shuffled(pd.DataFrame(dict(zip("abc", columns, strict=False)), index))


def delayed(rng=0, lag=2, freedom=3):
    e = shocks(rng, freedom)
    a = memory(e[0], 0.6)
    return dated(a, memory(0.6 * late(a, lag) + e[1], 0.5))


def arrows(result):
    edges = result.edges[result.edges["kind"] == "directed"]
    return set(edges[["source", "target", "lag"]].itertuples(index=False, name=None))


def mostly(outcomes):
    """At a rate of 95%, four of six hold for all but one seed in 500."""
    return len(list(islice(filter(None, outcomes), 4))) == 4


@pytest.mark.parametrize("freedom", [1.5, 1_000])
def test_a_delayed_effect_is_found_at_its_lag(freedom):
    lags = [1, 2, 3] * 2
    results = [ht.discover(delayed(rng, lag, freedom)) for rng, lag in enumerate(lags)]
    assert mostly(arrows(r) == {("a", "b", lag)} for r, lag in zip(results, lags, strict=True))
    assert mostly(r.order == ("a", "b") for r in results)
    assert mostly(abs(r.edges["weight"].max() - 0.6) < 0.1 for r in results)


def test_feedback_has_two_arrows_and_no_order():
    x = shocks(0)[:2]
    for t in range(2, N):
        x[:, t] += 0.3 * x[:, t - 1] + 0.4 * np.array([x[1, t - 2], x[0, t - 1]])
    result = ht.discover(dated(*x))
    assert arrows(result) >= {("a", "b", 1), ("b", "a", 2)}
    assert result.order is None
    assert {arrow[:2] for arrow in arrows(ht.discover(dated(*x), before=[("a", "b")]))} == {
        ("a", "b")
    }


def test_memory_directs_a_gaussian_effect_within_a_row():
    def found(e):
        a = memory(e[0], 0.7)
        return arrows(ht.discover(dated(a, memory(0.8 * a + e[1], 0.6))))

    assert mostly(found(shocks(rng, 1_000)) == {("a", "b", 0)} for rng in range(6))


SHARED = {
    "nothing, as random walks": lambda e: e[:2].cumsum(axis=1),
    "trend": lambda e: e[:2] + np.exp(STEPS / 250),
    "break": lambda e: e[:2] + 6 * (STEPS > 300),
    "season": lambda e: e[:2] + 4 * np.sin([STEPS * np.pi / 6, STEPS * np.pi / 6 - 1]),
    "growing season": lambda e: e[:2] + STEPS / 100 * np.sin([STEPS / 8, STEPS / 8 + 0.7]),
    "volatility": lambda e: e[:2] * np.exp(memory(np.tanh(e[2]), 0.95) / 2),
    "driver with memory": lambda e: memory(e[2], 0.85) + e[:2] * [[0.4], [1.5]],
    "input to two stores": lambda e: [memory(e[2] + e[0], 0.3), memory(e[2] + e[1], 0.9)],
}


@pytest.mark.parametrize("shared", SHARED)
def test_what_series_merely_share_makes_no_arrow(shared):
    samples = (dated(*SHARED[shared](shocks(rng, 1_000))) for rng in range(6))
    assert mostly(not arrows(ht.discover(data)) for data in samples)


def test_an_observed_driver_explains_a_lead():
    def found(e):
        return arrows(ht.discover(dated(e[0], late(e[0], 1) + e[1], late(e[0], 3) + e[2])))

    assert mostly(found(shocks(rng)) == {("a", "b", 1), ("a", "c", 3)} for rng in range(6))


def test_the_answer_is_free_of_the_layout():
    data = delayed()
    result = ht.discover(data)
    assert_same(ht.discover(data.sample(frac=1, random_state=0).iloc[:, ::-1] + 1_000), result)
    assert_same(ht.discover(data.reset_index(drop=True), lags=12), result)
    assert ht.discover(data, lags=0).settings["lags"] == 0
    assert ("a", "b", 2) not in arrows(ht.discover(data, lags=1))


def test_missing_days_and_values_do_not_shift_the_lag():
    data = delayed(lag=3).sample(frac=0.85, random_state=0)
    data = data.mask(np.random.default_rng(0).random(data.shape) < 0.05)
    lagged = {arrow for arrow in arrows(ht.discover(data)) if arrow[2]}
    assert lagged == {("a", "b", 3)}


@pytest.mark.parametrize("given", [None, "unit"])
def test_a_panel_is_read_unit_by_unit(given):
    e, levels = shocks(0, n=1_200).reshape(3, 40, 30), 5 * shocks(1, n=40)[..., None]
    a, b = levels[0] + e[0], levels[0] + levels[1] + 0.6 * np.roll(e[0], 1, axis=1) + e[1]
    months = pd.period_range("2000", periods=30, freq="M")
    index = pd.MultiIndex.from_product([range(40), months], names=["unit", "month"])
    data = pd.DataFrame({"b": b.ravel(), "a": a.ravel()}, index).sort_index(level="month")
    assert {a for a in arrows(ht.discover(data, given=given)) if a[2]} == {("a", "b", 1)}


def test_dry_days_and_events_can_be_causes():
    e = shocks(0)
    rain = np.abs(e[0]) * (e[2] > 0.5)
    for cause, push in [(rain, rain), (rain > 0, 2 * (rain > 0))]:
        result = ht.discover(dated(cause, memory(late(push, 1) + e[1] / 2, 0.7)))
        assert ("a", "b", 1) in arrows(result)


def test_series_that_only_rise_are_no_copies():
    assert ht.discover(dated(*np.abs(shocks(0)).cumsum(axis=1))).settings["lags"] == 12


def test_dates_change_nothing_if_the_rows_are_independent():
    data = dated(*shocks(0).cumsum(axis=0))
    assert repr(ht.discover(data)) == repr(ht.discover(data.reset_index(drop=True)))


@pytest.mark.parametrize("lags", [-1, 61, 1.5, True])
def test_impossible_lags_are_refused(lags):
    with pytest.raises(ValueError, match="lags must be a whole number from 0 to 60"):
        ht.discover(delayed(), lags=lags)


def test_heavy_tails_betray_a_hidden_driver_that_reaches_one_series_sooner():
    def kinds(e):
        edges = ht.discover(dated(late(e[2], 1) + e[0], late(e[2], 2) + e[1])).edges
        return edges[["source", "kind", "lag"]].to_numpy().tolist()

    assert mostly(kinds(shocks(rng, 2.5)) == [["a", "bidirected", 1]] for rng in range(6))


def test_clustered_sizes_do_not_hide_an_effect_within_a_row():
    def found(e):
        a, noise = e[:2] * np.exp(memory(np.tanh([e[2], e[2, ::-1]]), 0.95) / 2.5)
        return arrows(ht.discover(dated(a, 0.8 * a + noise)))

    assert mostly(found(shocks(rng)) == {("a", "b", 0)} for rng in range(6))


def test_many_short_series_get_no_arrow_and_few_false_links():
    walks = np.random.default_rng(0).standard_t(4, (40, 30)).cumsum(axis=0)
    result = ht.discover(walks, lags=2)
    assert not arrows(result)
    assert len(result.edges) < 0.02 * math.comb(30, 2)  # the fitted trends leave some dependence


def links(result):
    return {(frozenset(k[:2]), k.lag) for k in result.edges.itertuples(index=False)}


@pytest.mark.parametrize(("column", "every", "lag"), [("a", 2, 0), ("a", 7, 0), ("b", 7, 1)])
def test_a_column_that_is_measured_less_often_keeps_its_link(column, every, lag):
    def right(rng):
        e = shocks(rng)
        a = memory(e[0], 0.5)
        data = dated(a, np.roll(a, lag) + e[1])
        data[column] = data[column].where(STEPS % every == 0)
        return links(ht.discover(data)) == {(frozenset("ab"), lag)}

    assert mostly(map(right, range(6)))


def test_many_gaps_keep_a_link_and_make_none():
    def right(rng):
        e = memory(shocks(rng), 0.5)
        data = dated(e[0], e[0] + e[1], e[2])
        result = ht.discover(data.mask(np.random.default_rng(rng).random(data.shape) < 0.5))
        return {pair for pair, _ in links(result)} == {frozenset("ab")}

    assert mostly(map(right, range(6)))


def test_a_given_scale_is_used_in_a_series():
    result = ht.discover(np.exp(delayed(freedom=1_000)), scale="log")
    assert result.settings == {"scale": "log", "lags": 12}
    assert ("a", "b", 2) in arrows(result)


def test_a_repeated_date_is_refused():
    data = delayed()
    with pytest.raises(ValueError, match="Several rows have the time"):
        ht.discover(pd.concat([data, data[:1] + 1]))


def test_a_lag_of_a_year_is_found_in_monthly_data():
    data = delayed(lag=12).set_axis(pd.period_range("1950-01", periods=N, freq="M"))
    assert ("a", "b", 12) in arrows(ht.discover(data))
