import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import heavytails as ht
from tests.support import recorded, reference_input, shuffled


def plain(data, k, tail):
    """The definition, one pair at a time."""
    n, ranks = len(data), data.rank()
    score = {"upper": ranks, "lower": n + 1 - ranks, "both": (2 * ranks - n - 1).abs()}[tail]
    signs = {"upper": [1], "lower": [-1], "both": [1, -1]}[tail]
    count = k // len(signs)
    matrix = pd.DataFrame(np.nan, index=data.columns, columns=data.columns)
    for i in data:
        weight = 0
        for x in (sign * data[i] for sign in signs):
            threshold = np.sort(x)[-count]
            beyond, on = x > threshold, x == threshold
            weight = weight + beyond + on * (count - beyond.sum()) / on.sum()
        for j in data.columns.drop(i):
            matrix.loc[i, j] = np.average(score[j], weights=weight) / (n + 1)
    return matrix


@pytest.mark.parametrize("name", ["tail_positive", "tail_mixed"])
def test_equals_the_recorded_matrices_of_causalxtreme(name):
    data = shuffled(reference_input(name))
    cases = [case for case in recorded("causalXtreme_tail_ease", name) if "matrix" in case]
    assert len(cases) == 8
    for case in cases:
        names = case["matrix"]["names"]
        ours = ht.tail_coefficients(
            data, k=case["k"], tail="both" if case["both_tails"] else "upper"
        )
        theirs = np.array(case["matrix"]["values"], dtype=float) * len(data) / (len(data) + 1)
        np.testing.assert_allclose(ours.loc[names, names], theirs, rtol=0, atol=1e-9)


@pytest.mark.parametrize("tail", ["upper", "lower", "both"])
@pytest.mark.parametrize("k", [2, 7, 299])
@pytest.mark.parametrize("decimals", [0, 8])
def test_equals_the_definition_with_and_without_ties(tail, k, decimals):
    data = shuffled(ht.studies.random_sem(4, rng=1).sample(300, rng=2).round(decimals))
    np.testing.assert_allclose(ht.tail_coefficients(data, k=k, tail=tail), plain(data, k, tail))


@pytest.mark.parametrize(("n", "k"), [(10, 2), (99, 4), (100, 5), (10_000, 50)])
def test_default_k(n, k):
    data = np.random.default_rng(0).standard_t(2, (n, 2))
    assert ht.tail_coefficients(data).attrs == {"k": k, "tail": "upper"}


@pytest.mark.parametrize("k", [0, 1, 100, 2.5, True])
def test_k_out_of_range_is_refused_with_the_numbers(k):
    with pytest.raises(ValueError, match=rf"100 rows, k .* from 2 to 99, but it is {k}"):
        ht.tail_coefficients(np.random.default_rng(0).normal(size=(100, 2)), k=k)


def test_a_misspelt_tail_lists_the_choices():
    with pytest.raises(ValueError, match="'upper', 'lower', 'both'"):
        ht.tail_coefficients(reference_input("tail_mixed"), tail="top")


def test_a_flattened_tail_is_refused_but_the_other_works():
    data = shuffled(ht.LinearSEM({("rain", "river"): 1}).sample(5_000, rng=0))
    data["rain"] = data["rain"].clip(lower=0)
    assert ht.tail_coefficients(data).loc["rain", "river"] > 0.95
    for tail in ("lower", "both"):
        with pytest.raises(ValueError, match=r"lower tail of 'rain'.*tail='upper'"):
            ht.tail_coefficients(data, tail=tail)


def test_a_monotone_copy_is_refused():
    data = pd.DataFrame({"x": stats.lognorm(1).rvs(100, random_state=0)})
    with pytest.raises(ValueError, match="'log x' is a copy of 'x'"):
        ht.tail_coefficients(data.assign(**{"log x": np.log(data.x)}))


def test_a_large_table_needs_less_than_twice_its_size():
    values = np.random.default_rng(0).random((220_000, 20))
    tracemalloc.start()
    ht.tail_coefficients(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * values.nbytes


@pytest.mark.parametrize("tail", ["upper", "lower", "both"])
def test_sorting_column_by_column_gives_the_same_matrix(tail, monkeypatch):
    data = shuffled(ht.studies.random_sem(4, rng=1).sample(300, rng=2).round(1))
    monkeypatch.setattr("heavytails.tails.gamma._SORTED_AT_ONCE", 0)
    np.testing.assert_allclose(ht.tail_coefficients(data, k=20, tail=tail), plain(data, 20, tail))
