"""What every method does with awkward input. A new method joins by entering `METHODS`."""

import inspect
import io
import pickle
from dataclasses import FrozenInstanceError

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import heavytails as ht
from tests.methods_under_test import IN_TIME, METHODS, WIDE, assert_same, needs_full_rank
from tests.support import shuffled

WEIGHTS = {("rain", "river"): 0.8, ("river", "lake"): 0.7, ("snow", "river"): 0.6}


def sample(noise=None, n=600):
    noise = noise or stats.nct(3, 1.5)  # skewed, with two heavy tails
    return shuffled(ht.LinearSEM(WEIGHTS, noise=noise).sample(n, rng=0))


@pytest.fixture(params=METHODS)
def name(request):
    return request.param


@pytest.fixture
def method(name):
    return METHODS[name]


@pytest.fixture
def data():
    return sample()


def read_only(data):
    values = data.to_numpy(copy=True)
    values.flags.writeable = False
    return pd.DataFrame(values, columns=data.columns, copy=False)


def with_blanks(data):
    return data.reindex(range(-2, len(data) + 1)).assign(**{"Unnamed: 4": np.nan})


SAME_NUMBERS = {
    "integer": lambda d: d.astype("int64"),
    "float32": lambda d: d.astype("float32"),
    "nullable": lambda d: d.astype("Int64"),
    "arrow": lambda d: d.astype("float64[pyarrow]"),
    "objects": lambda d: d.astype(object),
    "fortran": lambda d: pd.DataFrame(np.asfortranarray(d), columns=d.columns, copy=False),
    "read-only": read_only,
    "date index": lambda d: d.set_axis(pd.date_range("2020-01-01", periods=len(d))),
    "text index": lambda d: d.set_axis([f"day {i}" for i in range(len(d))]),
    "blank rows and column": with_blanks,
    "nullable blanks": lambda d: with_blanks(d).convert_dtypes(),
}


def test_storage_changes_nothing(name, method, data):
    data = (1000 * data).round()
    expected = method(data)
    for storage, change in SAME_NUMBERS.items():
        if storage == "text index" and name in IN_TIME:
            with pytest.raises(ValueError, match="'day 0' cannot be read as times"):
                method(change(data))
        else:
            assert_same(method(change(data)), expected)


def test_an_array_is_named_by_position(method, data):
    assert_same(method(data.to_numpy()), method(data), dict(enumerate(data.columns)))


def test_the_input_is_not_changed(method, data):
    values = data.to_numpy(copy=True)
    for given in (values, np.asfortranarray(values)):
        method(given)
        assert np.array_equal(given, data)
        assert given.flags.writeable


@pytest.mark.parametrize("names", [["rain fall", "débit", "<b>&$", "$x^{$"], [2, 0, 1, 3]])
def test_names_are_kept_and_stay_text(method, data, names):
    result = method(data.set_axis(names, axis=1))
    assert_same(result, method(data), dict(zip(names, data.columns, strict=True)))
    assert "<b>" not in result._repr_html_()
    ax = result.plot()
    ax.figure.canvas.draw()  # a name read as a formula would fail here
    drawn = [text.get_text().replace(r"\$", "$") for text in [*ax.texts, *ax.get_yticklabels()]]
    assert all(any(text.endswith(str(name)) for text in drawn) for name in names)
    plt.close()


def test_the_result_is_frozen_and_can_be_sent_to_a_worker(method, data):
    result = method(data)
    assert_same(pickle.loads(pickle.dumps(result)), result)
    assert set(result.to_networkx()) == set(data.columns)
    with pytest.raises(FrozenInstanceError):
        result.order = None


def reread(data, **saved_with):
    return pd.read_csv(io.StringIO(data.to_csv(**saved_with)))


REFUSED = {
    "empty named column": (lambda d: d.assign(hail=np.nan), r"missing: 600 in 'hail'"),
    "infinite": (
        lambda d: d.assign(lake=d.lake.mask(d.index < 2, np.inf)),
        r"infinite.*2 in 'lake'",
    ),
    "text": (
        lambda d: d.assign(site=[f"north {i // 5}" for i in d.index]),
        r"'site'.*'north 0'.*text label.*given='site'",
    ),
    "date": (lambda d: d.assign(day=pd.Timestamp("2020-05-17")), r"'day'.*2020-05-17.*dates"),
    "decimal comma": (
        lambda d: reread(d, decimal=",", index=False),
        r"'(rain|river|lake|snow)'.*'-?\d+,\d+'.*decimal comma",
    ),
    "one column of text": (lambda d: reread(d, sep=";", index=False), r"one column.*sep=';'"),
    "saved index": (reread, r"'Unnamed: 0' is a row counter"),
    "shuffled saved index": (lambda d: reread(d.sample(500, random_state=0)), r"row counter"),
    "named counter": (lambda d: d.assign(id=d.index + 1), r"'id' is a row counter"),
    "rounded copy": (lambda d: d.assign(f=32 + 1.8 * d.rain).round(2), r"'f' is a copy of 'rain'"),
    "constant": (lambda d: d.assign(depth=3.5), r"'depth' is constant"),
    "copy": (lambda d: d.assign(again=d.rain), r"'again' is a copy of 'rain'"),
    "copy in other units": (lambda d: d.assign(f=32 - 1.8 * d.rain), r"'f' is a copy of 'rain'"),
    "repeated name": (lambda d: d.rename(columns={"snow": "rain"}), r"'rain' is repeated"),
    "row of totals": (
        lambda d: pd.concat([d, d.sum().to_frame("Total").T]),
        r"last row is the total",
    ),
    "code for a gap": (
        lambda d: d.assign(rain=d.rain.mask(d.index < 9, -999)),
        r"'rain' holds -999.*na_values=",
    ),
    "few rows": (lambda d: d.head(4), r"10 rows.*there are 4"),
    "no rows": (lambda d: d.head(0), r"10 rows.*there are 0"),
    "one column": (lambda d: d[["rain"]], r"2 columns.*there is 1"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_bad_input_is_refused_by_name(method, data, fault):
    spoil, message = REFUSED[fault]
    with pytest.raises(ValueError, match=message):
        method(spoil(data))


def test_missing_values_are_skipped_and_counted(name, method, data):
    whole, result = method(data), method(data.assign(rain=data.rain.mask(data.index % 50 == 3)))
    lost = name in IN_TIME  # the first row has no past, and nor has the one after a gap
    assert whole.n_rows == 600 - lost
    assert "missing" not in repr(whole)
    assert result.n_rows in (588 - 13 * lost, 600)
    assert f"Rows used: {result.n_rows}. Rows with missing values: 12." in repr(result)


def test_a_dose_and_a_column_named_rows_are_data(method, data):
    data = data.rename(columns={"lake": "rows"}).mul(1000).round()
    data["dose"] = np.arange(600)
    assert set(method(data).variables) == set(data.columns)


@pytest.mark.parametrize("name", [name for name in METHODS if needs_full_rank(name)])
def test_a_rounded_total_is_refused_by_methods_that_regress(method, data):
    with pytest.raises(ValueError, match="linearly dependent") as error:
        method(data.assign(total=data.rain + data.snow).round(2))
    assert {name for name in [*data, "total"] if repr(name) in str(error.value)} == {
        "rain",
        "snow",
        "total",
    }


def test_more_columns_than_rows(name, method):
    wide = shuffled(ht.studies.wang_drton_sem(32, rng=0).sample(30, rng=0))
    if name in WIDE:
        assert set(method(wide).variables) == set(wide.columns)
    else:
        with pytest.raises(ValueError, match=r"32.*high_dim_lingam"):
            method(wide)


def zero_inflated():
    rng = np.random.default_rng(0)
    rain = rng.pareto(2, 600) * (rng.random(600) < 0.4)
    river = 0.8 * rain + rng.pareto(2, 600)
    return shuffled(
        pd.DataFrame({"rain": rain, "river": river, "lake": river + rng.pareto(2, 600)})
    )


@pytest.mark.parametrize("make", [lambda: sample().round(), lambda: zero_inflated().round(1)])
def test_ties_do_not_let_the_order_of_rows_or_columns_in(name, method, make):
    data = make().rename_axis("time" if name in IN_TIME else None)
    assert_same(method(data.sample(frac=1, random_state=1).iloc[:, ::-1]), method(data))


def test_units_and_origin_change_only_the_weights(method, data):
    units = {"rain": 1e7, "river": 1.0, "lake": 1e-7, "snow": 1.0}
    changed = data.mul(pd.Series(units)).assign(snow=data.snow + 1000)[data.columns]
    assert_same(method(changed), method(data), units=units)


def test_cauchy_values_near_1e15(method):
    data = sample(stats.cauchy())
    factor = 1e15 / data.abs().max().max()
    assert_same(method(factor * data), method(data), units=dict.fromkeys(data, factor))


def test_one_huge_shock_is_not_taken_for_a_copy(method):
    data = sample(stats.cauchy())
    data.loc[0] += 1e15 * ht.LinearSEM(WEIGHTS).total_effects().loc["rain"]
    assert set(method(data).variables) == set(data.columns)


FEW_VALUED = {
    "0/1": (lambda d: (d.river > 4).astype(int), r"has only 2"),
    "true/false": (lambda d: d.river > 4, r"has only 2"),
    "Likert": (lambda d: pd.qcut(d.river, 5, labels=False), r"has only 5.*ties"),
    "text": (lambda d: np.where(d.river > 4, "high", "low"), r"has only 2.*such as high"),
    "categorical": (
        lambda d: pd.qcut(d.river, 3, labels=[*"zab"]).cat.as_unordered(),
        r"has only 3",
    ),
}


@pytest.mark.parametrize("kind", FEW_VALUED)
def test_a_few_valued_column_is_linked_or_named(name, method, data, kind):
    make, message = FEW_VALUED[kind]
    data = data.assign(flood=make(data))[["flood", "rain", "snow"]]
    if name == "discover":
        graph = method(data).to_networkx().to_undirected()
        assert set(graph["flood"]) == {"rain", "snow"}
    else:
        with pytest.raises(ValueError, match=rf"'flood' {message}.*discover.*given="):
            method(data)


def of_pair(data):
    return ht.cause_effect(data, *data.columns[:2])


@pytest.fixture
def pair(data):
    return data[["river", "rain"]]


def test_cause_effect_ignores_storage_layout_names_and_units(pair):
    pair = (1000 * pair).round()
    expected = of_pair(pair)
    assert expected.order == ("rain", "river")
    for change in SAME_NUMBERS.values():
        assert_same(of_pair(change(pair)), expected)
    assert_same(of_pair(pair.sample(frac=1, random_state=1).iloc[:, ::-1]), expected)
    assert_same(of_pair(pair.set_axis([1, "<b>"], axis=1)), expected, {1: "river", "<b>": "rain"})
    units = {"river": 1e-7, "rain": 1e7}
    assert_same(of_pair((pair + 1000) * pd.Series(units)), expected, units=units)


@pytest.mark.parametrize(
    ("fault", "column"),
    [
        *[("empty named column", "hail"), ("infinite", "lake"), ("text", "site"), ("date", "day")],
        *[("constant", "depth"), ("copy", "again"), ("rounded copy", "f"), ("named counter", "id")],
        *[(fault, "river") for fault in ("decimal comma", "code for a gap", "row of totals")],
        *[(fault, "river") for fault in ("repeated name", "few rows", "no rows")],
    ],
)
def test_cause_effect_refuses_bad_input_by_name(data, fault, column):
    spoil, message = REFUSED[fault]
    with pytest.raises(ValueError, match=message):
        ht.cause_effect(spoil(data), "rain", column)


def takes(name, option):
    return option in inspect.signature(getattr(ht, name.partition("-")[0])).parameters


@pytest.mark.parametrize("name", [name for name in METHODS if takes(name, "tiers")])
def test_tiers_are_obeyed_against_the_data(method, data):
    result = method(data, tiers=[["lake"], ["river", "rain"]])
    if result.order is not None:
        assert result.order.index("lake") < min(map(result.order.index, ["river", "rain"]))
    assert not {("river", "lake"), ("rain", "lake")} & arrows(result)


@pytest.mark.parametrize("name", [name for name in METHODS if takes(name, "forbid")])
def test_a_forbidden_edge_is_not_drawn(method, data):
    assert ("river", "lake") not in arrows(method(data, forbid=[("river", "lake")]))


def test_knowledge_may_name_the_context(data):
    result = ht.discover(data.assign(site=[*"uvw"] * 200), given="site", tiers=["site", "rain"])
    assert set(result.variables) == set(data.columns)


def arrows(result):
    edges = ht.graphs.edges_of(result.to_networkx())
    return {(edge.source, edge.target) for edge in edges if edge.kind == "directed"}
