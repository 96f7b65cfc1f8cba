"""Gaps, categories, context and knowledge, as the checked table holds them."""

import numpy as np
import pandas as pd
import pytest

import heavytails as ht
from heavytails._core.canonical import canonical
from heavytails._core.knowledge import check_knowledge
from heavytails._core.table import check_table


@pytest.fixture
def data():
    values = np.random.default_rng(0).standard_t(3, (60, 2))
    return pd.DataFrame(values, pd.date_range("2020", periods=60, name="day"), ["a", "b"])


def test_a_dropped_row_leaves_a_hole(data):
    data.iloc[3, 0] = data.iloc[5] = np.nan
    whole, gappy = check_table(data), check_table(data, gaps=True)
    assert whole.positions[:5].tolist() == [0, 1, 2, 4, 6]
    assert whole.to_pandas().equals(data.dropna())
    assert gappy.complete().to_pandas().equals(data.dropna())
    assert (whole.n, gappy.n, whole.n_incomplete) == (58, 59, 1)
    assert np.array_equal(gappy.ranks.T, data.dropna(how="all").rank(), equal_nan=True)


def test_selecting_keeps_everything_aligned(data):
    data = data.assign(wet=data["a"] > 0, site=list("xyz") * 20)
    part = check_table(data, few_valued=True, given=["site", "day"]).take([2, 0], [7, 3])
    assert (part.names, part.few_valued.tolist()) == (("wet", "a"), [True, False])
    assert part.context["site"].tolist() == ["y", "x"]
    assert part.context["day"].tolist() == part.index.tolist() == data.index[[7, 3]].tolist()


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_labels_are_coded_whatever_their_dtype(data, dtype):
    frame = data.assign(kind=pd.array(["z", "1st", "b"] * 20, dtype=dtype))
    table = check_table(frame, few_valued=True)
    assert table.nominal.tolist() == [False, False, True]
    assert list(table.labels["kind"][table.columns[2].astype(int)]) == list(frame["kind"])


def test_ordered_labels_keep_their_order_and_stray_spaces_do_not_count(data):
    grade = pd.Categorical(["high", "low", "mid"] * 20, ["low", "mid", "high"], ordered=True)
    fire = ["yes", " yes ", "no", "no ", " ", None] * 10
    table = check_table(data.assign(grade=grade, fire=fire), few_valued=True, gaps=True)
    assert table.columns[2, :3].tolist() == [2, 0, 1]
    assert np.array_equal(table.columns[3, :6], [1, 1, 0, 0, np.nan, np.nan], equal_nan=True)
    assert not table.nominal.any()


@pytest.mark.parametrize(("cells", "cause"), [("0,5 1,5", "decimal comma"), ("1 2 ?", "missing")])
def test_a_few_misread_numbers_are_no_categories(data, cells, cause):
    with pytest.raises(ValueError, match=cause):
        check_table(data.assign(dose=np.resize(cells.split(), 60)), few_valued=True)


def test_a_rating_is_few_valued_but_a_short_column_is_not(data):
    assert check_table(data.assign(c=np.arange(60) % 11)).few_valued.tolist() == [0, 0, 1]
    assert not check_table(data.head(10)).few_valued.any()


def test_the_canonical_order_holds_with_gaps(data):
    data = data.mask(data > 1.5)
    one, other = (check_table(d, gaps=True) for d in (data, data.iloc[::-1, ::-1]))
    assert one.take(*canonical(one)).to_pandas().equals(other.take(*canonical(other)).to_pandas())


def test_series_in_a_list_are_columns(data):
    assert check_table([data["a"], data["b"]]).to_pandas().equals(data)


def test_one_column_may_come_from_another_library(data):
    xarray = pytest.importorskip("xarray")
    assert ht.hill(xarray.DataArray(data["a"].abs()), k=10) == ht.hill(data["a"].abs(), k=10)


def test_values_in_place_of_a_name_are_refused(data):
    with pytest.raises(ValueError, match=r"given takes a name, not values.*'a', 'b'"):
        ht.discover(data, given=data["a"])


def test_knowledge_is_transitive_and_forbids_the_reverse():
    known = check_knowledge("abcd", before=[("a", "b")], tiers=[["b"], "c"], forbid=[("a", "d")])
    assert np.argwhere(known.required).tolist() == [[0, 1], [0, 2], [1, 2]]
    assert np.argwhere(known.forbidden).tolist() == [[0, 3], [1, 0], [2, 0], [2, 1]]
    assert known.take([2, 0]).required.tolist() == [[False, False], [True, False]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tiers": [["a"], ["b"]], "before": [("b", "a")]}, "cycle through 'a', 'b'"),
        ({"tiers": [["a"], ["a", "b"]]}, "cycle through 'a'"),
        ({"tiers": [["a"], ["z"]]}, "tiers='z' is not known"),
        ({"forbid": ("a", "b")}, "forbid takes a list of pairs"),
        ({"before": iter(())}, "used up"),
    ],
)
def test_bad_knowledge_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        check_knowledge("ab", **options)


def test_a_model_cannot_be_edited_and_its_constants_are_caught():
    sem = ht.LinearSEM({("a", "b"): 1, ("b", "c"): 1})
    with pytest.raises(TypeError):
        sem.weights["a", "b"] = 2
    for value in (0, 0.1):
        with pytest.raises(ValueError, match="'b' is constant"):
            ht.discover(sem.intervene({"b": value}).sample(100, rng=0))


def test_columns_may_be_named_true_and_false():
    data = ht.LinearSEM({("a", "b"): 1}).sample(500, rng=0)
    pivoted = data.set_axis([True, False], axis=1)
    assert ht.cause_effect(pivoted, False, True).order == (True, False)
    assert ht.tail_pair(pivoted, True, False).chi == ht.tail_pair(data, "a", "b").chi
    assert ht.fit_sem(pivoted, ht.discover(pivoted)).blame(pivoted, False).shape == (500, 2)


def test_messages_name_the_real_cause():
    data = ht.LinearSEM({("a", "b"): 1, ("b", "c"): 1}).sample(50, rng=0)
    with pytest.raises(ValueError, match="given= do not count"):
        ht.discover(data, given=["a", "b"])
    with pytest.raises(ValueError, match="values of 'x'"):
        ht.hill(-data["a"].abs().to_numpy())
