"""Rows that are sorted, grouped or serially dependent, with nothing to say which."""

import numpy as np
import pandas as pd
import pytest

import heavytails as ht
from tests.methods_under_test import assert_same
from tests.support import shuffled
from tests.toolkit.test_time import SHARED, arrows, mostly, shocks

CHAIN = {("a", "b", 0), ("b", "c", 0)}


def chain(rng=0, n=600):
    return shuffled(ht.LinearSEM({edge[:2]: 0.8 for edge in CHAIN}).sample(n, rng=rng), rng=rng)


def panel(rng):
    levels, e = 2 * np.random.default_rng(rng).normal(size=(2, 50, 1)), shocks(rng, n=1_000)
    a, b = levels[0] + e[0].reshape(50, 20), levels[0] + levels[1] / 2 + e[1].reshape(50, 20)
    return pd.DataFrame({"b": b.ravel(), "a": a.ravel(), "unit": np.arange(1_000) // 20})


@pytest.mark.parametrize("shared", ["nothing, as random walks", "trend", "break", "season"])
def test_serial_dependence_is_not_taken_for_causation(shared):
    results = [ht.discover(SHARED[shared](shocks(rng)).T) for rng in range(6)]
    assert mostly(not arrows(result) for result in results)
    assert all(option in results[0].notes[1] for option in ("lags=3", "lags=0", "given="))


@pytest.mark.parametrize("key", ["a", "c"])
def test_sorted_rows_give_the_same_answer(key):
    data = chain().round(1)
    assert_same(ht.discover(data.sort_values(key, ascending=False)), ht.discover(data))


def test_rows_grouped_by_an_outcome_keep_their_arrows():
    data = chain(n=1_000)
    result = ht.discover(data.sort_values("c", key=lambda c: c > c.median(), kind="stable"))
    assert not result.details["checks"].set_index("check")["passed"]["Independent rows"]
    assert_same(result, ht.discover(data))


def test_sorting_by_a_dropped_total_makes_no_arrow():
    samples = (shocks(rng).T for rng in range(6))
    assert mostly(not arrows(ht.discover(x[x.sum(axis=1).argsort()])) for x in samples)


def test_blocks_with_levels_of_their_own_make_no_false_arrow():
    shifts = np.repeat([0, 6, -4], 200)
    assert mostly(arrows(ht.discover(chain(rng).add(shifts, axis=0))) <= CHAIN for rng in range(6))
    assert mostly(not arrows(ht.discover(panel(rng).drop(columns="unit"))) for rng in range(6))


def test_given_settles_a_panel():
    results = [ht.discover(panel(rng), given="unit") for rng in range(6)]
    assert mostly(result.edges.empty for result in results)
    assert results[0].given == ("unit",)


def test_a_link_between_families_is_kept_unless_they_are_adjusted_for():
    rng = np.random.default_rng(0)
    family = np.repeat(np.arange(200), 4)
    father = np.sort(rng.exponential(size=200)).round(1)[family]
    child = 0.5 * father + 0.4 * rng.normal(size=200)[family] + rng.normal(size=800)
    data = pd.DataFrame({"child": child, "father": father})
    assert arrows(ht.discover(data, before=[("father", "child")])) == {("father", "child", 0)}
    with pytest.raises(ValueError, match="'father' follows from what is adjusted for"):
        ht.discover(data.assign(family=family), given="family")


def test_cause_effect_links_no_random_walks_and_still_guesses():
    results = (ht.cause_effect(shocks(rng).cumsum(axis=1).T, 0, 1) for rng in range(6))
    assert mostly(result.edges.empty and result.order for result in results)


@pytest.mark.parametrize("layout", ["sorted", "grouped"])
def test_a_u_shape_beside_a_line_is_found_where_neighbours_are_alike(layout):
    def found(rng):
        a, c, e = np.random.default_rng(rng).normal(size=(3, 1_000))
        data = shuffled(pd.DataFrame({"a": a, "b": 2 * np.abs(a) + c + e / 2, "c": c}), rng=rng)
        key = a if layout == "sorted" else c > 0
        edges = ht.discover(data.iloc[key.argsort(kind="stable")].reset_index(drop=True)).edges
        return {"a", "b"} in map(set, zip(edges["source"], edges["target"], strict=True))

    assert mostly(map(found, range(6)))
