from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import heavytails as ht
from tests.support import SEED, shuffled

WEIGHTS = {("z", "x"): 0.8, ("z", "y"): 0.9, ("x", "m"): 0.7, ("m", "y"): 0.6, ("x", "y"): 0.5}
TOTAL = 0.5 + 0.7 * 0.6
TRIANGLE = nx.DiGraph(["zx", "zy", "xy"])


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def result(*edges, **fields):
    """A Result from edges written as "x>y", "x-y" or "x~y", with a lag after them if any."""
    kinds = {">": "directed", "-": "undirected", "~": "bidirected"}
    rows = [(e[0], e[2], kinds[e[1]], np.nan, int(e[3:] or 0)) for e in edges]
    return ht.Result(edges=pd.DataFrame(rows, columns=ht.graphs.Edge._fields[:5]), **fields)


def covers(found, truth):
    return found.interval[0] <= truth <= found.interval[1]


def test_the_median_covers_and_beats_least_squares_under_heavy_tails(rng):
    sem, found, plain = ht.LinearSEM(WEIGHTS, noise=stats.t(1.5)), [], []
    for _ in range(100):
        data = shuffled(sem.sample(500, rng=rng), rng)
        found.append(ht.effect(data, "x", "y", graph=sem.graph, on="median"))
        plain.append(np.linalg.lstsq(data[["x", "z"]].assign(one=1), data["y"])[0][0])
    assert {one.adjusted_for for one in found} == {("z",)}
    assert sum(covers(one, TOTAL) for one in found) >= 88
    error = np.mean([abs(one.estimate - TOTAL) for one in found])
    assert error < 0.7 * np.mean(np.abs(np.array(plain) - TOTAL))


@pytest.mark.parametrize("on", ["mean", "median", 0.8])
def test_the_answer_is_in_the_users_units_whatever_the_order_of_rows(on, rng):
    data = ht.LinearSEM(WEIGHTS, noise=stats.cauchy()).sample(400, rng=rng)
    moved = shuffled(data.assign(x=data.x * 1e7, y=data.y / 1e7, z=data.z + 1000), rng)
    first = ht.effect(data, "x", "y", [*WEIGHTS], on=on)
    second = ht.effect(moved.sample(frac=1, random_state=1), "x", "y", [*WEIGHTS], on=on)
    assert np.array(second.interval) * 1e14 == pytest.approx(first.interval, rel=1e-4)


@pytest.mark.parametrize("source", "zxy")
def test_a_huge_shock_does_the_median_no_harm(source, rng):
    sem = ht.LinearSEM(WEIGHTS)
    data = sem.sample(1_000, rng=rng)
    data.loc[7] += 1.234e7 * sem.total_effects().loc[source]
    assert ht.effect(data, "x", "y", sem, on="median").estimate == pytest.approx(TOTAL, abs=0.12)


def test_the_median_is_recommended_where_the_noise_has_no_variance(rng):
    heavy, light = (
        str(ht.effect(ht.LinearSEM(WEIGHTS, noise=law).sample(2_000, rng=rng), "x", "y", TRIANGLE))
        for law in (stats.t(1.2), stats.norm())
    )
    assert 'on="median"' in heavy
    assert "median" not in light
    assert "on the mean of y" in light


def test_a_quantile_moves_by_its_own_slope(rng):
    x = rng.random(5_000)
    data = pd.DataFrame({"y": x + (1 + 2 * x) * rng.normal(size=5_000), "x": x})
    found = ht.effect(data, "x", "y", adjust=[], on=0.9)
    assert found.estimate == pytest.approx(1 + 2 * stats.norm.ppf(0.9), abs=0.5)
    assert "0.9 quantile" in found.title


@pytest.mark.parametrize("options", [{"adjust": ["z"]}, {"adjust": [], "given": "z"}])
def test_the_effect_is_averaged_over_groups_that_differ(options, rng):
    z = rng.random(2_000) < 0.5
    x = rng.random(2_000) < np.where(z, 0.5, 0.05)
    data = pd.DataFrame({"y": x * np.where(z, 1, 5) + z + rng.normal(size=2_000), "z": z, "x": x})
    found = ht.effect(data, "x", "y", **options)
    assert found.estimate == pytest.approx(3, abs=0.3)
    assert found.adjusted_for == ("z",)


def test_a_slope_is_averaged_over_groups_whose_causes_vary_unequally(rng):
    z = rng.random(2_000) < 0.5
    x = rng.normal(size=2_000) * np.where(z, 3, 1)
    data = pd.DataFrame({"y": x * np.where(z, 1, 5) + rng.normal(size=2_000), "z": z, "x": x})
    assert ht.effect(data, "x", "y", adjust=["z"]).estimate == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize(
    "path",
    [np.multiply, lambda a, _: a**2, lambda a, _: np.exp(a), lambda a, _: 2 * np.sin(2 * a)],
)
@pytest.mark.parametrize("on", ["mean", "median"])
def test_confounders_may_act_through_curves_and_products(path, on, rng):
    a, b, e, f = rng.normal(size=(4, 2_000))
    x = path(a, b) + e
    data = pd.DataFrame({"y": 0.5 * x + path(a, b) + f, "b": b, "x": x, "a": a})
    assert ht.effect(data, "x", "y", adjust=["a", "b"], on=on).estimate == pytest.approx(
        0.5, abs=0.1
    )


@pytest.mark.parametrize("level", [0.95, 0.9995])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_tail_quantile_is_that_of_all_the_rows(level, sign, rng):
    z = rng.random(20_000) < 0.5
    x = rng.random(20_000) < np.where(z, 0.8, 0.2)
    y = (1 + x) * (1 + 3 * z) * stats.pareto(4).rvs(20_000, random_state=rng)
    data = pd.DataFrame({"y": sign * y, "x": 10 * x, "z": z})
    found = ht.effect(data, "x", "y", adjust=["z"], on=level if sign > 0 else 1 - level)
    truth = sign * ((1 + 4**4) / 2 / (1 - level)) ** 0.25 / 10
    assert found.estimate == pytest.approx(truth, rel=0.15 if level < 0.99 else 0.6)
    assert found.interval[0] < found.estimate < found.interval[1]
    assert ("extrapolated" in str(found)) == (level > 0.99)


def test_a_far_quantile_needs_two_arms_that_overlap_and_a_tail(rng):
    z = rng.normal(size=1_000)
    data = pd.DataFrame(
        {"y": rng.pareto(2, 1_000), "z": z, "x": z > 0, "w": rng.random(1_000) < 0.5}
    )
    for cause, adjust, on, message in [
        ("z", [], 0.9995, "cause with two values"),
        ("x", ["z"], 0.9995, "no counterpart"),
        ("w", [], 0.0005, "that side of 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            ht.effect(data, cause, "y", adjust=adjust, on=on)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "yes")])
def test_a_two_valued_cause_with_a_nominal_confounder_and_gaps(labels, rng):
    site = rng.integers(4, size=2_000)
    level = np.array([0, 3, -2, 1])[site]
    dose = level + rng.logistic(size=2_000) > 0
    y = np.where(rng.random(2_000) < 0.1, np.nan, 2 * dose + level + rng.standard_t(2, 2_000))
    columns = {"y": y, "z": np.array([*"abcd"])[site], "x": np.array(labels)[dose.astype(int)]}
    found = ht.effect(pd.DataFrame(columns), "x", "y", graph=TRIANGLE, on="median")
    assert found.estimate == pytest.approx(2, abs=0.35)
    assert found.n_rows == np.isfinite(y).sum()
    assert ("x (yes against no)" in repr(found)) == (labels[0] == "no")


def test_a_rare_event_gives_a_difference_of_risks(rng):
    x = rng.random(5_000) < 0.5
    data = pd.DataFrame({"y": rng.random(5_000) < 0.05 + 0.1 * x, "x": x})
    found = ht.effect(data, "x", "y", graph=nx.DiGraph(["xy"]))
    assert found.estimate == pytest.approx(data.y[x].mean() - data.y[~x].mean())


def test_a_rare_mediator_is_not_taken_for_an_outlier(rng):
    x = rng.random(4_000) < 0.5
    m = rng.random(4_000) < 0.02 + 0.1 * x
    data = pd.DataFrame({"m": m, "y": 20 * m + rng.normal(size=4_000), "x": x})
    assert ht.effect(data, "x", "y", graph=result("x>m", "m>y")).estimate == pytest.approx(
        2, abs=0.6
    )


def test_the_context_of_a_result_is_used_again(rng):
    unit = np.repeat(np.arange(50), 10)
    level = 5 * rng.normal(size=50)[unit]
    x = level + rng.standard_t(3, 500)
    data = pd.DataFrame({"y": 0.5 * x - level + rng.standard_t(3, 500), "x": x, "unit": unit})
    found = ht.effect(data, "x", "y", graph=result("x>y"), given="unit")
    assert found.estimate == pytest.approx(0.5, abs=0.15)
    remembered = result("x>y", given=("unit",), adjusted_for=("unit",))
    for graph in (remembered, remembered.to_dag(), remembered.to_networkx()):
        assert ht.effect(data.set_index("unit"), "x", "y", graph).interval == found.interval
        assert ht.fit_sem(data, graph).weights["x", "y"] == pytest.approx(0.5, abs=0.15)


def test_a_column_that_is_mostly_gaps_is_used_only_if_it_must_be(rng):
    sem = ht.LinearSEM({("x", "y"): 1, ("w", "y"): 1})
    data = sem.sample(300, rng=rng)
    assert ht.effect(data, "x", "y", graph=sem).adjusted_for == ("w",)
    data.loc[50:, "w"] = np.nan
    assert ht.effect(data, "x", "y", graph=sem).n_rows == 300


def test_open_directions_give_a_range(rng):
    data = ht.LinearSEM(WEIGHTS, noise=stats.norm()).sample(5_000, rng=rng)
    found = ht.effect(data, "x", "y", graph=result("z-x", "z>y", "x-m", "m>y", "x>y", "z-m"))
    by_set = {one.adjusted_for: one.estimate for one in found.possible}
    assert by_set.keys() == {(), ("z",), ("m",), ("m", "z")}
    assert [by_set["z",], by_set["m", "z"]] == pytest.approx([TOTAL, 0.5], abs=0.06)
    assert found.estimate == by_set[()]
    assert "what comes before x, among m and z" in str(found)
    assert found.interval[0] < found.range[0] == min(by_set.values())
    assert ht.effect(data, "x", "y", graph=result("x-y")).range[0] == 0
    assert "0, which rests on y → x" in str(ht.effect(data, "x", "y", graph=result("x-y")))
    assert not ht.effect(data, "x", "m", graph=result("z-x", "x>m")).possible


@pytest.mark.parametrize("others", [5, 9, 13])
def test_many_open_links_get_an_answer(others, rng):
    z = rng.normal(size=(400, others))
    x = z @ rng.normal(size=others) + rng.normal(size=400)
    data = pd.DataFrame(z).assign(x=x, y=x + z @ rng.normal(size=others) + rng.normal(size=400))
    found = ht.effect(data, "x", "y", nx.complete_graph(data))
    assert any(one.estimate == pytest.approx(1, abs=0.2) for one in found.possible)
    assert len(found.possible) <= 6
    assert ("not every choice" in str(found)) == (others > 9)
    if others <= 9:
        sets = (c for k in range(others + 1) for c in combinations(range(others), k))
        slopes = [np.linalg.lstsq(data[["x", *c]].assign(one=1), data["y"])[0][0] for c in sets]
        assert found.range == pytest.approx((min(0, *slopes), max(slopes)), abs=0.03)


def test_only_an_equivalence_class_rules_out_a_new_v_structure(rng):
    weights = {("x", "a"): 1, ("x", "b"): 1, ("a", "y"): 1, ("b", "y"): 1, ("x", "y"): 1}
    sem = ht.LinearSEM(weights, noise=stats.norm())
    data = shuffled(sem.sample(500, rng=rng), rng)
    pattern = result("a-x", "b-x", "a>y", "b>y", "x>y")
    for graph, both_may_be_parents in [
        (pattern, False),
        (ht.graphs.cpdag(sem.graph), False),
        (ht.Result(edges=pattern.edges.assign(leans=False)), True),
        (result("a-x", "b-x", "a>y", "b>y", "x-y"), True),  # Meek's rules direct x — y
    ]:
        sets = {one.adjusted_for for one in ht.effect(data, "x", "y", graph).possible}
        assert (("a", "b") in sets) == both_may_be_parents


def test_a_lean_is_open(rng):
    edges = pd.DataFrame({"source": ["y"], "target": ["x"], "kind": "undirected", "leans": True})
    data = ht.LinearSEM({("x", "y"): 1}, noise=stats.norm()).sample(1_000, rng=rng)
    assert ht.effect(data, "x", "y", ht.Result(edges=edges)).range == pytest.approx(
        (0, 1), abs=0.15
    )


@pytest.mark.parametrize(
    "graph",
    [
        result("x>y", "x~y"),
        result("x~y"),
        result("x>m", "m>y", "x~y"),
        nx.DiGraph(["xy"], bidirected=[("x", "y")]),
        nx.DiGraph(["hx", "hy", "xy"]),
        ht.LinearSEM(WEIGHTS, hidden=["z"]),
    ],
)
def test_a_hidden_cause_leaves_no_slope(graph, rng):
    found = ht.effect(ht.LinearSEM(WEIGHTS).sample(200, rng=rng), "x", "y", graph=graph)
    assert np.isnan([found.estimate, *found.interval, *found.range]).all()
    assert "hidden cause" in repr(found)


def test_no_effect_runs_backwards_and_a_missing_edge_is_checked(rng):
    data = ht.LinearSEM(WEIGHTS).sample(1_000, rng=rng)
    assert ht.effect(data, "y", "x", graph=TRIANGLE).interval == (0, 0)
    assert ht.effect(data, "x", "y", graph=result("z>x", "z>y")).interval[0] > 0.7
    assert ht.effect(data, "x", "y", graph=ht.Result(order="zxmy")).adjusted_for == ("z",)


def test_a_lagged_graph_gives_the_response_over_time(rng):
    n = 3_000
    x, y = rng.standard_t(3, (2, n))
    for t in range(2, n):
        x[t] += 0.5 * x[t - 1]
        y[t] += 0.5 * y[t - 1] + x[t - 2]
    data = pd.DataFrame({"y": y, "x": x}, pd.date_range("2000", periods=n))
    found = ht.effect(data.sample(frac=0.95, random_state=0), "x", "y", result("x>y2"), horizon=4)
    assert found.response["estimate"].tolist() == pytest.approx([0, 0, 1, 0.5, 0.25], abs=0.15)
    assert found.estimate == pytest.approx(found.response["estimate"].sum())


def test_the_horizon_covers_every_path(rng):
    x, m, y = rng.standard_t(4, (3, 1_500))
    m += np.roll(x, 7)
    data = pd.DataFrame({"y": y + 0.8 * np.roll(m, 6), "x": x, "m": m})
    found = ht.effect(data, "x", "y", result("x>m7", "m>y6"))
    assert found.response["estimate"][13] == pytest.approx(0.8, abs=0.12)


def test_a_series_within_its_rows_is_adjusted_for_the_past(rng):
    x, e = signal.lfilter([1], [1, -0.7], rng.standard_t(4, (2, 2_000)))
    data = pd.DataFrame({"y": signal.lfilter([0.5], [1, -0.7], x) + e, "x": x})
    graph = result("x>y", settings={"lags": 1})
    for form in (graph, graph.to_dag()):
        assert ht.effect(data, "x", "y", form).estimate == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("on", ["mean", "median"])
def test_a_panel_is_adjusted_for_its_units_and_times_whatever_the_graph(on, rng):
    level = 3 * (rng.normal(size=(60, 1)) + rng.normal(size=12)).ravel()
    x = level + rng.standard_t(4, 720)
    index = pd.MultiIndex.from_product([range(60), range(2000, 2012)], names=["firm", "year"])
    data = pd.DataFrame({"y": 0.5 * x - 2 * level + rng.standard_t(4, 720), "x": x}, index)
    found = ht.effect(data, "x", "y", [("x", "y")], on=on)
    assert found.estimate == pytest.approx(0.5, abs=0.15)
    assert "adjusted for firm and year" in str(found)


def test_a_law_that_switches_once_is_refused_with_a_cure_that_works(rng):
    law = np.arange(200) >= 120
    data = pd.DataFrame({"y": rng.normal(size=200) - 2 * law, "x": law})
    with pytest.raises(ValueError, match=r"adjust=\[\]"):
        ht.effect(data, "x", "y", result("x>y", settings={"lags": 2}))
    assert ht.effect(data, "x", "y", adjust=[]).estimate == pytest.approx(-2, abs=0.5)


@pytest.mark.parametrize(("rows", "treated"), [(12, 2), (200, 3)])
def test_a_few_treated_rows_get_a_wide_interval_that_covers(rows, treated, rng):
    x = np.arange(rows) < treated
    tables = (pd.DataFrame({"y": x + rng.normal(size=rows), "x": x}) for _ in range(100))
    assert sum(covers(ht.effect(data, "x", "y", adjust=[]), 1) for data in tables) >= 92


def test_three_treated_rows_that_agree_are_no_proof(rng):
    x = np.arange(200) % 70 == 0
    data = pd.DataFrame({"y": x | (rng.random(200) < 0.5), "x": x})
    assert covers(ht.effect(data, "x", "y", adjust=[]), 0)


def test_series_with_memory_get_wider_intervals(rng):
    x, y = pd.DataFrame(rng.normal(size=(2_000, 2))).ewm(alpha=0.1).mean().to_numpy().T
    data = pd.DataFrame({"y": x + y, "x": x})[50:]
    in_time, mixed = (
        np.ptp(ht.effect(rows, "x", "y", graph=result("x>y")).interval)
        for rows in (data, data.sample(frac=1, random_state=0, ignore_index=True))
    )
    assert in_time > 2 * mixed


@pytest.mark.parametrize(
    ("cause", "graph", "message"),
    [
        ("X", TRIANGLE, "cause='X' is not known"),
        ("y", TRIANGLE, "both 'y'"),
        ("x", nx.DiGraph(["xy", "yx"]), "cycle through"),
        ("x", nx.DiGraph(["pq"]), "The graph has 'p', 'q', but the columns"),
        ("k", nx.DiGraph(["ky"]), r"data\['k'\] == "),
        ("x", None, "either a graph or adjust"),
    ],
)
def test_refusals_name_the_fault(cause, graph, message, rng):
    data = pd.DataFrame(rng.normal(size=(99, 15)), columns=[*"xyz", *range(12)])
    with pytest.raises(ValueError, match=message):
        ht.effect(data.assign(k=rng.choice([*"abc"], 99)), cause, "y", graph=graph)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjust": ["Z"]}, "adjust='Z' is not known"),
        ({"adjust": ["y"]}, "adjust='y' is not known"),
        ({"adjust": [], "on": "mode"}, "Choose from 'mean', 'median'"),
        ({"adjust": [], "on": 95}, "between 0 and 1"),
        ({"adjust": ["z", "w"]}, "follows from what is adjusted for"),
    ],
)
def test_options_are_checked(options, message, rng):
    data = pd.DataFrame(rng.normal(size=(99, 3)), columns=[*"yzw"]).eval("x = z + w")
    with pytest.raises(ValueError, match=message):
        ht.effect(data, "x", "y", **options)


def test_series_that_wander_are_not_taken_for_an_effect(rng):
    walks = [pd.DataFrame(rng.normal(size=(300, 2)).cumsum(0), columns=[*"yx"]) for _ in range(30)]
    in_time = result("x>y", settings={"lags": 1})
    for graph in (result("x>y"), in_time):
        found = [ht.effect(data, "x", "y", graph) for data in walks]
        assert sum(covers(one, 0) for one in found) >= 24
    assert np.median([np.ptp(one.interval) for one in found]) < 0.4


def test_many_heavy_tailed_confounders_in_few_rows(rng):
    weights = {(z, v): 0.5 for z in range(8) for v in "xy"} | {("x", "y"): 1}
    sem = ht.LinearSEM(weights, noise=stats.pareto(1.5))
    found = [ht.effect(shuffled(sem.sample(320, rng=rng), rng), "x", "y", sem) for _ in range(30)]
    assert sum(covers(one, 1) for one in found) >= 25


def test_the_units_of_a_panel_keep_their_own_levels():
    rng, found = np.random.default_rng(SEED), []
    index = pd.MultiIndex.from_product([range(100), pd.date_range("2020", periods=12)])
    for _ in range(8):
        (a, e), level = rng.standard_t(3, (2, 100, 12)), 3 * rng.normal(size=(100, 1))
        columns = {"a": (a + level).ravel(), "b": (0.8 * np.roll(a, 1, 1) + e + level).ravel()}
        data = shuffled(pd.DataFrame(columns, index), rng).sample(frac=1, random_state=rng)
        found.append(ht.effect(data, "a", "b", graph=result("a>b1"), horizon=2))
    assert sum(covers(one, 0.8) for one in found) >= 6
    assert np.mean([one.estimate for one in found]) == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize("share", [0.1, 0.3, 1])
def test_a_treatment_to_which_only_some_respond_gets_its_mean_effect(share):
    rng, graph = np.random.default_rng(SEED), nx.DiGraph(["ab"])
    a = rng.integers(2, size=1_000)
    data = shuffled(pd.DataFrame({"a": a, "b": 10 * a * (rng.random(1_000) < share)}))
    data["b"] += rng.normal(size=1_000)
    found = ht.effect(data, "a", "b", graph)
    assert found.estimate == pytest.approx(10 * share, abs=0.8)
    assert ht.fit_sem(data, graph).weights["a", "b"] == pytest.approx(found.estimate)


def test_ten_rows_will_do(rng):
    sem = ht.LinearSEM({("a", "b"): 1})
    assert ht.effect(sem.sample(10, rng=rng), "a", "b", sem.graph).n_rows == 10
