import numpy as np
import pandas as pd
import pytest
from scipy import signal

from heavytails._core.dependence import blocks, covariance, design_effect, serial_dependence
from heavytails._core.table import check_table
from tests.support import SEED


def noise(n=1_000, p=2, rng=0):
    return np.random.default_rng(rng + 100 * SEED).standard_t(4, (n, p))


def garch(rng, n=2_000):
    x, variance = np.random.default_rng(rng).normal(size=(n, 2)), np.ones(2)
    for row in x:
        row *= np.sqrt(variance)
        variance = 0.05 + 0.15 * row**2 + 0.8 * variance
    return x


def check(data, **options):
    return serial_dependence(check_table(data, gaps=True, **options))


def grid(index, **options):
    data = pd.DataFrame(noise(len(index)), index=index)
    return check_table(data, **options).timeline


@pytest.mark.parametrize("rng", range(4))
def test_clustered_sizes_and_a_fourth_lag_are_both_flagged(rng):
    assert check(garch(rng))
    found = check(signal.lfilter([1], [1, 0, 0, 0, -0.5], noise(rng=rng), axis=0))
    assert found.columns == (0, 1)


def test_independent_rows_pass_even_with_gaps_and_rare_events():
    flagged = 0
    for rng in range(100):
        x = noise(300, 3, rng)
        x[:, 0] *= x[:, 0] > 2
        x[np.random.default_rng(rng).random(x.shape) < 0.1] = np.nan
        flagged += bool(check(x))
    assert flagged <= 1


def test_sorting_is_no_dependence_but_a_time_column_hides_none():
    data = pd.DataFrame(noise(p=3).cumsum(axis=1), columns=list("abc"))
    found = check(data.sort_values("b"))
    assert (bool(found), found.block) == (False, 1)
    found = check(data.cumsum().assign(time=np.exp(noise()[:, 0] / 4).cumsum()))
    assert found.block > 50


@pytest.mark.parametrize("rng", range(4))
@pytest.mark.parametrize("ascending", [True, False])
def test_sorting_by_two_columns_is_no_dependence(rng, ascending):
    data = pd.DataFrame(noise(p=3, rng=rng).cumsum(axis=1), columns=["a", "b", "c"])
    for keyed in [data.round({"a": 0}), data.assign(a=np.arange(1_000) % 6)]:
        assert not check(keyed.sort_values(["a", "b"], ascending=[True, ascending]))


def test_series_that_are_sorted_by_site_and_year_are_dependent():
    walks = noise().reshape(20, 50, 2).cumsum(axis=1).reshape(-1, 2)
    assert check(np.column_stack([*np.divmod(np.arange(1_000), 50), walks]))


@pytest.mark.parametrize("period", [7, 12])
def test_a_block_spans_several_seasons(period):
    feedback = [1, *np.zeros(period - 1), -0.8]
    assert check(signal.lfilter([1], feedback, noise(2_000), axis=0)).block > 4 * period


def test_a_value_for_each_year_is_dependence_though_the_years_are_sorted():
    yearly = pd.DataFrame({"year": np.arange(100), "price": noise(100)[:, 0]})
    assert check(yearly.loc[yearly.index.repeat(10)].reset_index(drop=True))


def test_a_gap_never_joins_two_rows():
    x = np.repeat(noise(300), 2, axis=0) + 0.1 * noise(600, rng=1)
    assert check(x)
    days = np.repeat(100 * np.arange(301), 2)[1:-1] + (np.arange(600) + 1) % 2
    assert not check(pd.DataFrame(x, index=pd.to_datetime(days, unit="D")))


DAYS = pd.date_range("2001-03-01", periods=40)


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.astype(str),
        pd.Index(DAYS.date),
        DAYS - DAYS[0],
        DAYS.tz_localize("Europe/Berlin"),
        pd.bdate_range("2001", periods=40),
        pd.date_range("2001", periods=40, freq="ME"),
        pd.date_range("2001", periods=40, freq="W"),
        pd.date_range("2001", periods=40, freq="h"),
        pd.period_range("2001", periods=40, freq="Q"),
    ],
)
def test_dates_of_any_kind_and_order_give_one_grid(dates):
    line = grid(dates.delete([5, 6])[::-1])
    assert line.dated
    assert line.rows.tolist() == [*range(37, 32, -1), -1, -1, *range(32, -1, -1)]


def test_the_units_of_a_panel_are_kept_apart():
    line = grid(pd.MultiIndex.from_product([DAYS, ["x", "y"]]))
    assert line.dated
    assert line.rows[:40].tolist() == list(range(0, 80, 2))
    assert (line.rows[40:100] == -1).all()
    assert line.times.tolist() == [*range(40), *range(40)]
    assert line.panel


def test_blocks_are_rows_runs_or_groups():
    assert blocks(check_table(noise())).tolist() == list(range(1_000))
    series = pd.DataFrame(signal.lfilter([1], [1, -0.8], noise(), axis=0))
    series.index = pd.date_range("2001", periods=1_000)
    runs = blocks(check_table(series[::-1]))
    assert (np.diff(runs) <= 0).all()
    assert 8 <= runs.max() + 1 <= 32
    sites = np.arange(1_000) % 20
    assert np.array_equal(blocks(check_table(series.assign(site=sites), given="site")), sites)


def test_blocks_give_the_variance_of_the_mean_of_a_series():
    x = signal.lfilter([1], [1, -0.5], np.random.default_rng(SEED).normal(size=40_000))
    runs = blocks(check_table(x, min_columns=1))
    assert covariance(x / len(x), runs).item() == pytest.approx(4 / len(x), rel=0.35)
    assert design_effect(x, runs) == pytest.approx(3, rel=0.35)


def test_memory_is_found_in_a_short_series():
    series = (signal.lfilter([1], [1, -0.8], noise(30, rng=rng), axis=0) for rng in range(60))
    assert np.mean([bool(check(x)) for x in series]) > 0.55
