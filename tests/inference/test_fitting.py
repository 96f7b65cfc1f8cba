import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import heavytails as ht
from tests.support import SEED, shuffled

WEIGHTS = {("rain", "dam"): 0.5, ("rain", "river"): 1.0, ("dam", "river"): -0.8, ("river", 7): 2.0}
TRUTH = ht.LinearSEM(WEIGHTS, noise=stats.t(2, loc=10))


@pytest.fixture(scope="module")
def data():
    return shuffled(TRUTH.sample(3_000, rng=0), np.random.default_rng(0))


@pytest.fixture(scope="module")
def model(data):
    return ht.fit_sem(data.mask(np.random.default_rng(1).random(data.shape) < 0.05), TRUTH.graph)


def test_the_fitted_model_has_the_weights_and_the_distribution(model, data):
    assert dict(model.weights) == pytest.approx(WEIGHTS, abs=0.06)
    assert all("no variance" in note for note in model.notes)
    for name, column in model.sample(3_000, rng=2).items():
        assert stats.ks_2samp(column, data[name]).statistic < 0.06
    ours, true = (m.intervene({"dam": 0}).sample(5_000, rng=3).median() for m in (model, TRUTH))
    assert ours.to_dict() == pytest.approx(true.to_dict(), abs=1.5)


def test_a_counterfactual_is_the_intervention_with_the_same_noise():
    seen, done = (TRUTH.intervene({"rain": x}).sample(50, rng=0) for x in (3, 1))
    pd.testing.assert_frame_equal(TRUTH.counterfactual(seen, {"rain": 1}), done)
    both = TRUTH.counterfactual(seen.iloc[4], {"rain": 1, "river": 0})
    assert both[7] == pytest.approx(seen.loc[4, 7] - 2 * seen.loc[4, "river"])
    halved = TRUTH.counterfactual(seen.assign(rain=np.nan), {"dam": seen["dam"] / 2})
    assert halved["river"].tolist() == pytest.approx(seen["river"] + 0.4 * seen["dam"])


@pytest.mark.parametrize("source", TRUTH.variables)
@pytest.mark.parametrize("size", [100, -100])
def test_blame_finds_a_planted_shock(source, size, model, data):
    rows = data[:200] + size * TRUTH.total_effects().loc[source]
    shares = model.blame(rows, 7)
    assert (shares.idxmax(axis=1) == source).mean() >= 0.95
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 200)


def test_a_gap_conceals_only_the_shocks_that_need_it(model, data):
    row = data.iloc[0].copy()
    whole = model.blame(row, 7)
    row["dam"] = np.nan
    shares = model.blame(row, 7)
    assert set(shares.index[shares.isna()]) == {"dam", "river"}
    assert shares["rain"] == whole["rain"]
    assert model.blame(row, "rain")["rain"] == 1


def test_the_plot_has_a_bar_for_each_share(model, data):
    shares = model.blame(data.nlargest(3, 7), 7).rename(columns={"dam": "_$x^{$"})
    ax = ht.plots.blame(shares)
    ax.figure.canvas.draw()
    widths = [[bar.get_width() for bar in bars] for bars in ax.containers[:4]]
    assert np.transpose(widths) == pytest.approx(shares.to_numpy())
    assert len(ax.get_legend().get_texts()) == 4
    plt.close("all")


def test_a_hidden_cause_neither_biases_the_weights_nor_is_lost_from_samples():
    weights = {("h", "a"): 1, ("h", "c"): 1, ("a", "b"): 1, ("b", "c"): 0.5}
    truth = ht.LinearSEM(weights, noise=stats.logistic(loc=20), hidden=["h"])
    data = truth.sample(5_000, rng=0)[["c", "a", "b"]]
    gaps = np.random.default_rng(SEED).random(data.shape) < 0.05
    model = ht.fit_sem(data.mask(gaps).set_axis([0, 1] * 2_500), truth.graph)
    assert model.weights["b", "c"] == pytest.approx(0.5, abs=0.06)
    assert model.sample(5_000, rng=1).corr().to_numpy() == pytest.approx(data.corr(), abs=0.04)
    shocked = data.median() + 30 * truth.total_effects().loc["b", list(data)]
    assert model.blame(shocked, "c").to_dict() == pytest.approx({"a": 0, "b": 1, "c": 0}, abs=0.1)
    with pytest.raises(ValueError, match=r"on 'c'\. A hidden cause"):
        ht.fit_sem(data, nx.DiGraph([*weights, ("a", "c")]))


def test_an_intervention_cuts_only_the_hidden_causes_of_its_target():
    data = pd.DataFrame(np.random.default_rng(SEED).normal(size=(99, 4)), columns=[*"dcba"])
    model = ht.fit_sem(data, nx.DiGraph(["ab", "cd"], bidirected=[("a", "c"), ("b", "d")]))
    edges = ht.graphs.edges_of(model.intervene({"a": 0}).graph)
    assert [set(edge[:2]) for edge in edges if edge.kind == "bidirected"] == [{"b", "d"}]
    assert len(model.graph.graph["bidirected"]) == 2


def test_undirected_edges_are_listed_and_the_cure_works():
    data = ht.LinearSEM({("a", "b"): 1}, noise=stats.norm()).sample(500, rng=0)
    result = ht.pc(data)
    with pytest.raises(ValueError, match=r"'a — b'.*to_dag\(before="):
        ht.fit_sem(data, result)
    assert [*ht.fit_sem(data, result.to_dag(before=[("a", "b")])).weights] == [("a", "b")]
    with pytest.raises(TypeError, match=r"ht\.fit_sem\(data, result\)"):
        ht.LinearSEM(result)


def test_a_max_linear_model_has_no_counterfactuals():
    model = ht.MaxLinearSEM({("a", "b"): 1})
    with pytest.raises(TypeError, match="maximum hides"):
        model.counterfactual(model.sample(3, rng=0), {"a": 0})


def test_two_labels_count_as_0_and_1():
    rng = np.random.default_rng(0)
    dam = rng.choice(["open", "shut"], 500)
    data = pd.DataFrame({"river": rng.standard_t(3, 500) + 5 * (dam == "open"), "dam": dam})
    model = ht.fit_sem(data, nx.DiGraph([("dam", "river")]))
    assert model.codes == {"dam": {"open": 0, "shut": 1}}
    drop = data["river"] - model.counterfactual(data, {"dam": 1})["river"]
    assert drop.tolist() == pytest.approx(5 * (dam == "open"), abs=0.4)


def test_an_action_may_be_one_of_the_users_labels():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"t": rng.choice(["no", "yes"], 300)})
    data["y"] = 2 * (data["t"] == "yes") + rng.normal(size=300)
    model = ht.fit_sem(data, nx.DiGraph(["ty"]))
    assert model.counterfactual(data, {"t": "no"}).equals(model.counterfactual(data, {"t": 0}))
    for same in data["t"][::-1], data["t"].tolist():
        assert model.counterfactual(data, {"t": same})["y"].equals(data["y"])
    assert (model.intervene({"t": "yes"}).sample(5)["t"] == 1).all()
    with pytest.raises(ValueError, match="label of 't'"):
        model.intervene({"t": "maybe"})


def test_labels_may_have_spaces_around_them():
    rng = np.random.default_rng(SEED)
    data = pd.DataFrame({"y": rng.normal(size=300), "x": rng.choice(["no ", "yes"], 300)})
    assert (ht.fit_sem(data, [("x", "y")]).counterfactual(data, {"x": "yes"})["x"] == 1).all()


def test_a_yes_or_no_column_gets_a_chance():
    rng = np.random.default_rng(SEED)
    x, noise = rng.normal(50, 10, 4_000), rng.logistic(size=4_000)
    data = pd.DataFrame({"y": np.where(x / 5 + noise < 10, "yes", "no"), "x": x})
    data["z"] = 3 * (data["y"] == "yes") + rng.normal(size=4_000)
    model = ht.fit_sem(data, [("x", "y"), ("y", "z")])
    changed = model.counterfactual(data, {"x": x + 10})
    assert changed["y"].between(0, 1).all()
    assert changed["y"].mean() == pytest.approx(np.mean(x / 5 + 2 + noise < 10), abs=0.05)
    assert changed["z"].mean() == pytest.approx(3 * changed["y"].mean(), abs=0.1)
    assert model.counterfactual(data, {"z": 0})["y"].tolist() == (data["y"] == "yes").tolist()


def test_a_parent_with_several_labels_is_context_that_can_be_set():
    rng = np.random.default_rng(SEED)
    site = rng.integers(3, size=1_500)
    x = np.array([0, 6, 2])[site] + rng.normal(size=1_500)
    y = 0.5 * x + np.array([0, -10, 10])[site] + rng.normal(size=1_500)
    data = pd.DataFrame({"y": y, "site": np.array([*"abc"])[site], "x": x})
    model = ht.fit_sem(data, [("site", "x"), ("site", "y"), ("x", "y")])
    assert model.weights["x", "y"] == pytest.approx(0.5, abs=0.1)
    moved = model.counterfactual(data, {"site": "c"})
    assert moved.mean().to_dict() == pytest.approx({"x": 2, "y": 11}, abs=0.25)
    assert model.sample(5_000, rng=0).corr().loc["x", "y"] == pytest.approx(
        data["x"].corr(data["y"]), abs=0.05
    )
    shocked = pd.Series({"site": "b", "x": 66.0, "y": 23.0})
    assert model.blame(shocked, "y")["x"] == pytest.approx(1, abs=0.2)


def test_a_model_carries_the_seasons_to_new_rows():
    rng, days = np.random.default_rng(SEED), pd.date_range("2020", periods=1_825)
    season = 3 * np.sin(2 * np.pi * np.arange(1_825) / 365.25)
    x = season + rng.standard_t(4, 1_825)
    data = pd.DataFrame({"y": 0.5 * x - 5 * season + rng.standard_t(4, 1_825), "x": x}, days)
    model = ht.fit_sem(data[:1_460], [("x", "y")])
    assert model.weights["x", "y"] == pytest.approx(0.5, abs=0.08)
    spring = pd.Series({"x": 3.0 + 40, "y": -13.5 + 20}, name=pd.Timestamp("2024-04-01"))
    assert model.blame(spring, "y")["x"] == pytest.approx(1, abs=0.2)


def test_a_variable_that_is_set_earns_no_blame(model, data):
    assert model.intervene({"dam": 3}).blame(data[:1].assign(dam=3), 7)["dam"].item() == 0
