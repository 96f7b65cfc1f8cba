"""The one reading of a table: its values, its time, its units and its calendar."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter

import heavytails as ht
from heavytails._core.context import adjusted
from heavytails._core.table import check_table
from tests.support import SEED


def table_on(index, **options):
    values = np.random.default_rng(SEED).standard_t(4, (len(index), 2))
    return check_table(pd.DataFrame(values, index, ["x", "y"]), **options)


DAYS = pd.date_range("2020-05-01", periods=100)
HOURS = pd.date_range("2020-05-01", periods=400, freq="h")
MONTHS = pd.date_range("1990-05-01", periods=100, freq="MS")


@pytest.mark.parametrize(
    ("times", "spelling"),
    [
        *((DAYS, form) for form in ["%d %b %Y", "%B %d, %Y", "%-m/%-d/%y", "%d.%m.%Y", "%Y/%m/%d"]),
        *((DAYS, form) for form in ["%d-%b-%y", "%d/%m/%y", "%a %d %b %Y", " %Y-%m-%d "]),
        (DAYS, "%Y%m%d"),
        *((HOURS, form) for form in ["%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M"]),
        *((MONTHS, form) for form in ["%Y-%m", "%b %Y"]),
    ],
)
def test_text_dates_are_read_in_either_order(times, spelling):
    table = table_on(times.strftime(spelling)[::-1])
    assert table.index.tolist() == times[::-1].tolist()
    assert table.timeline.checked().rows.tolist() == list(range(len(times)))[::-1]


def test_quarters_and_years_are_times():
    quarters = pd.period_range("2000Q1", periods=40, freq="Q").astype(str)
    assert table_on(quarters).timeline.per_year == pytest.approx(4, rel=0.01)
    years = table_on(pd.Index(range(2020, 1980, -1), name="Year")).timeline.checked()
    assert (years.per_year, years.order[0]) == (1, 39)


def test_a_duration_counts_steps():
    assert table_on(HOURS).timeline.steps("run", "72h") == 72
    assert table_on(DAYS).timeline.steps("run", datetime.timedelta(weeks=2)) == 14
    with pytest.raises(ValueError, match="needs dates"):
        table_on(range(50)).timeline.steps("run", "3D")


BY_HOUR = pd.MultiIndex.from_arrays([HOURS.date, HOURS.hour])
NEVER_READ = {
    "day or the month": MONTHS.strftime("%d/%m/%Y"),
    "century": pd.date_range("1930", periods=90, freq="YE").strftime("%d/%m/%y"),
    "serial numbers": pd.Index(range(45_292, 45_392), name="Date"),
    "such as 'Jan-20'": pd.date_range("2020", periods=30, freq="MS", name="sale_date").strftime(
        "%b-%y"
    ),
    "such as 'Total'": pd.Index([*DAYS.astype(str), "Total"]),
    "Join them": BY_HOUR,
    "'year', 'month'": pd.MultiIndex.from_arrays(
        [MONTHS.year, MONTHS.month], names=["year", "month"]
    ),
}


@pytest.mark.parametrize("words", NEVER_READ)
def test_unclear_dates_are_refused(words):
    with pytest.raises(ValueError, match=words):
        table_on(NEVER_READ[words])


NO_TIME = {
    "which way time runs": pd.Index(range(2_999, 2_899, -1)),
    "which of the index levels": pd.MultiIndex.from_product([range(1990, 2020), range(40)]),
    "time 2020-05-04": DAYS.insert(3, DAYS[3]),
    "'Jan-20' cannot be read": pd.date_range("2020", periods=30, freq="MS").strftime("%b-%y"),
}


@pytest.mark.parametrize("words", NO_TIME)
def test_unclear_time_is_refused_only_where_it_matters(words):
    table = table_on(NO_TIME[words])
    assert sorted(table.timeline.order) == list(range(table.n))
    with pytest.raises(ValueError, match=words):
        table.timeline.checked()


def test_the_cure_for_a_repeated_time_keeps_the_record():
    flow = table_on(DAYS.insert(3, DAYS[3])).to_pandas()["x"].abs()
    flow.iloc[3] = 1e4
    with pytest.raises(ValueError, match=r"groupby\(level=\[0\]\)\.max"):
        ht.decluster(flow)
    assert ht.decluster(flow.groupby(level=[0]).max()).max().item() == 1e4


def test_a_panel_is_the_same_however_its_units_are_given():
    index = pd.MultiIndex.from_product([[*"abc"], DAYS], names=["site", "day"])
    data = table_on(index).to_pandas()
    expected = check_table(data)
    assert expected.nuisance.names == ("site", "day")
    for other in [
        check_table(data.swaplevel()),
        check_table(data.reset_index(0), given="site"),
        check_table(data, given="site"),
    ]:
        assert np.array_equal(other.timeline.checked().rows, expected.timeline.rows)
        assert other.nuisance.freedom == expected.nuisance.freedom
        assert np.array_equal(other.nuisance.groups, expected.nuisance.groups)
        assert adjusted(other).columns == pytest.approx(adjusted(expected).columns, abs=1e-6)


@pytest.mark.parametrize(
    "stations",
    [
        pd.Index([f"town {i}" for i in range(24)]),
        pd.Index(range(101, 125)),
        pd.Index(range(1, 25), name="station"),
        pd.Index(range(24), name="unit"),
    ],
)
def test_24_stations_are_no_hours(stations):
    line = table_on(pd.MultiIndex.from_product([DAYS, stations])).timeline.checked()
    assert line.units.max() == 23


@pytest.mark.parametrize("freq", ["MS", "ME", "BME", "QS"])
def test_a_long_hole_and_a_late_start_get_the_right_number_of_months(freq):
    months = pd.date_range("1950", periods=240, freq=freq)
    kept = np.r_[:60, 150:240]
    assert np.array_equal(table_on(months[kept]).timeline.times, kept)
    late = pd.MultiIndex.from_product([["a", "b"], months]).delete(range(240, 390))
    assert np.array_equal(table_on(late).timeline.times, np.r_[:240, 150:240])


def test_an_id_that_repeats_is_no_row_counter():
    data = table_on(range(100)).to_pandas()
    assert check_table(data.assign(id=np.arange(100) % 70)).p == 3
    with pytest.raises(ValueError, match="row counter"):
        check_table(data.assign(**{"Unnamed: 0": np.arange(100) % 70}))


def test_the_centre_of_a_design_is_no_row_of_totals():
    corners = [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    assert check_table([*4 * corners, (0, 0)], few_valued=True).n == 17


def test_an_unnamed_series_is_not_taken_for_column_0():
    data = table_on(range(100)).to_pandas().set_axis([0, 1], axis=1)
    assert ht.cause_effect(data, 0, data[1].rename(None)).variables == (0, "y")


def test_a_fitted_panel_takes_its_units_from_a_column_too():
    index = pd.MultiIndex.from_product([[*"abc"], DAYS], names=["site", "day"])
    data = table_on(index).to_pandas().reset_index(0)
    nuisance = check_table(data, given="site").nuisance
    assert (nuisance.design_for(data[150:160]) != nuisance.design[150:160]).nnz == 0


def test_a_running_number_makes_no_panel():
    events = pd.MultiIndex.from_arrays(
        [np.arange(200) // 8 + 1960, range(200)], names=["year", "n"]
    )
    assert not table_on(events).timeline.panel
    assert not table_on(events).timeline.dated
    assert not table_on(events).nuisance


@pytest.mark.parametrize("freq", ["15min", "h", "D", "B", "W", "MS", "YS"])
def test_independent_dated_rows_are_left_alone(freq):
    table = table_on(pd.date_range("1700", periods=500, freq=freq))
    assert adjusted(table) is table


CYCLES = {
    "time of year": ("D", lambda at: 3 * np.sin(2 * np.pi * at.dayofyear / 365.25)),
    "month": ("MS", lambda at: 5 * (at.month == 12)),
    "day of the week": ("D", lambda at: 4 * (at.dayofweek > 4)),
    "day of the month": ("D", lambda at: 8 * at.is_month_end),
    "hour of the week": ("h", lambda at: 4 * ((at.hour // 8 == 1) & (at.dayofweek < 5))),
    "trend": ("W", lambda at: (at.year - 1900) ** 2 / 200),
}


@pytest.mark.parametrize("term", CYCLES)
def test_a_shared_calendar_is_removed(term):
    freq, level = CYCLES[term]
    at = pd.date_range("1900", periods=2_000, freq=freq)
    noise = lfilter([1], [1, -0.3], np.random.default_rng(SEED).standard_t(4, (2, 2_000)))
    table = check_table(pd.DataFrame((noise + np.asarray(level(at))).T, at))
    assert term in table.nuisance.names
    assert np.corrcoef(table.columns)[0, 1] > 0.25
    assert abs(np.corrcoef(adjusted(table).columns)[0, 1]) < 0.1
    some = table.to_pandas().iloc[[700, 3]]
    assert (table.nuisance.design_for(some) != table.nuisance.design[[700, 3]]).nnz == 0


@pytest.mark.parametrize("code", [-999, 9999, -99.9, -32768])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_repeated_code_is_refused_and_a_lone_value_is_not(code, dtype):
    data = table_on(range(300)).to_pandas().astype(dtype).copy()
    data.loc[0, "y"] = code
    assert check_table(data).n == 300
    data.loc[1, "y"] = code
    with pytest.raises(ValueError, match=rf"'y' holds {code} in 2 rows.*na_values=\[{code}\]"):
        check_table(data)


def test_a_price_of_999_among_its_like_is_data():
    data = (900 + 200 * table_on(range(300)).to_pandas()).round()
    data.loc[:60, "x"] = 999
    assert check_table(data).n == 300


def test_polars_gives_its_dates_or_is_told_how_to_follow_the_cure():
    data = table_on(DAYS).to_pandas().rename_axis("day")
    frame = pl.from_pandas(data.reset_index())
    for dated in [frame, frame.with_columns(pl.col("day").cast(pl.Date))]:
        assert check_table(dated[::-1]).timeline.checked().order.tolist() == [*range(99, -1, -1)]
    assert ht.hill(frame["x"].abs(), k=9) == ht.hill(data["x"].abs(), k=9)
    text = frame.with_columns(pl.col("day").cast(pl.String))
    with pytest.raises(ValueError, match=r"set_index.*to_pandas\(\) first"):
        check_table(text)
    assert check_table(text.to_pandas().set_index("day")).timeline.dated
