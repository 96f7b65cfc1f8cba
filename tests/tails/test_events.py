import numpy as np
import pandas as pd
import pytest

import heavytails as ht
from tests.support import SEED


def moving_maxima(width, n=20_000, rng=SEED):
    """Its extremal index is 1/width."""
    shocks = pd.Series(np.random.default_rng(rng).pareto(2, n))
    return shocks.rolling(width, min_periods=1).max()


@pytest.mark.parametrize("width", [1, 2, 4])
def test_the_index_is_one_over_the_size_of_a_cluster(width):
    x = moving_maxima(width)
    assert float(ht.extremal_index(x)) == pytest.approx(1 / width, rel=0.25)
    assert ht.extremal_index(-x, tail="lower").estimate == ht.extremal_index(x).estimate


@pytest.mark.parametrize("run", [None, 1])
@pytest.mark.parametrize("width", [1, 2, 4])
def test_scattered_gaps_do_not_raise_the_index(width, run):
    x = moving_maxima(width, 100_000)
    holed = x.mask(np.random.default_rng(SEED + 1).random(len(x)) < 0.3)
    whole = ht.extremal_index(x, run=run).estimate
    assert ht.extremal_index(holed, run=run).estimate == pytest.approx(whole, rel=0.1)


def test_seasons_are_named_only_where_there_are_any():
    days = pd.date_range("2000", periods=7_000)
    noise = pd.Series(np.random.default_rng(SEED).standard_t(4, len(days)), days)
    seasonal = noise * (1 + 2 * (days.month < 4))
    assert "time of year" in repr(ht.extremal_index(seasonal))
    assert "time of year" in repr(ht.extremal_index(seasonal.sample(frac=1, random_state=SEED)))
    assert "season" not in repr(ht.extremal_index(moving_maxima(3, 7_000).set_axis(days)))


def test_scattered_gaps_do_not_split_events():
    x = moving_maxima(4).set_axis(pd.date_range("1960", periods=20_000))
    holed = x[np.random.default_rng(SEED + 1).random(len(x)) > 0.3]
    events, whole = (len(ht.decluster(series, threshold=6)) for series in (holed, x))
    assert events == pytest.approx(whole, rel=0.2)


def test_thresholds_and_events_are_per_unit():
    days = pd.date_range("2000", periods=3_000)
    brook = moving_maxima(2, 3_000).set_axis(days)
    flow = pd.concat({"brook": brook, "river": 100 * brook})
    for options in ({"run": 2}, {"reach": 2}):
        events, alone = ht.decluster(flow, **options), ht.decluster(brook, **options)
        assert events.loc["brook"].equals(alone)
        assert events.loc["river"].equals(100 * alone)
    assert len(ht.decluster(flow, run=10_000)) == 2
    assert ht.extremal_index(flow).estimate == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("method", [ht.decluster, ht.extremal_index])
def test_rows_that_share_a_time_are_refused(method):
    flow = moving_maxima(1, 300).set_axis(pd.date_range("2000", periods=300))
    with pytest.raises(ValueError, match="2000-01-11"):
        method(pd.concat([flow, 0.99 * flow.iloc[[10]]]).sort_index())


def test_a_run_may_be_long_and_may_be_a_duration():
    flow = pd.Series(
        np.random.default_rng(SEED).random(400), pd.date_range("2000", periods=400, freq="h")
    )
    flow.iloc[[10, 82, 155]] = 5, 6, 7  # 72 and 73 hours apart
    for run in (72, "72h", pd.Timedelta(days=3)):
        assert ht.decluster(flow, threshold=2, run=run).iloc[:, 0].tolist() == [6, 7]


def test_without_clusters_each_exceedance_is_an_event():
    x = np.random.default_rng(SEED).random(60)
    x[[5, 15, 16, 26, 36, 46]] += 1
    found = ht.extremal_index(x, threshold=1)
    assert (found.estimate, found.run, len(ht.decluster(x, threshold=1))) == (1, 0, 6)
    assert len(ht.decluster(x, threshold=1, run=found.run)) == 6


def test_a_long_hole_ends_a_cluster_and_is_no_quiet_spell():
    x = moving_maxima(2)
    days = pd.to_datetime(np.arange(len(x)) + 275 * (np.arange(len(x)) // 90), unit="D")
    summers = ht.extremal_index(x.set_axis(days))
    assert summers.estimate == pytest.approx(ht.extremal_index(x).estimate, abs=0.03)
    flow = pd.Series([1.0, 2, 3, 4, 9, 8, 5, 6, 0, 1.5], days[85:95])
    assert ht.decluster(flow, threshold=7, run=3).iloc[:, 0].to_dict() == {days[89]: 9, days[90]: 8}


DATA = pd.DataFrame(
    {"rain": [0, 9, 1, 2, 0, 1, 3, 7, 0, 1, 2, 0], "flow": [1, 2, 8, 4, 3, 2, 1, 2, 5, 6, 0, 1]},
    pd.date_range("2020", periods=12),
)


def test_an_event_joins_a_cause_and_its_later_effect():
    events = ht.decluster(DATA[::-1], threshold={"flow": 4.5, "rain": 5}, run=1)
    assert events.to_numpy().tolist() == [[9, 8], [7, 6]]
    assert events.index.day.tolist() == [2, 8]
    lower = ht.decluster(-DATA, threshold=[-5, -4.5], run=1, tail="lower")
    assert lower.equals(-events)
    assert ht.decluster(DATA, threshold=100).empty


def test_windows_are_disjoint_and_centred_on_the_peaks():
    events = ht.decluster(DATA, reach=1)
    assert events.to_numpy().tolist() == DATA.resample("3D").max().to_numpy().tolist()
    assert events.index.day[[0, 2]].tolist() == [2, 8]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ht.extremal_index(DATA), "one column at a time"),
        (lambda: ht.extremal_index(DATA["flow"]), "5 values must pass"),
        (lambda: ht.decluster(DATA, reach=1, run=2), "either reach="),
        (lambda: ht.decluster(DATA, threshold=[1, 2, 3]), r"\(3\) does not match .* \(2\)"),
        (lambda: ht.decluster(DATA, threshold={"rain": 1}), "one for each of 'rain', 'flow'"),
        (lambda: ht.decluster(DATA, threshold="90%"), "threshold must be one number"),
        (lambda: ht.extremal_index(DATA["flow"], threshold="90%"), "threshold must be one number"),
        (lambda: ht.decluster(DATA, tail="top"), "'upper', 'lower', 'both'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
