from functools import partial
from itertools import count

import numpy as np
import pandas as pd
import pytest
import scipy
from matplotlib.figure import Figure

import heavytails as ht
from heavytails._core.result import edge_table
from heavytails._core.table import check_table
from tests.support import shuffled

CHAIN = ht.LinearSEM({("a", "b"): 0.8, ("b", "c"): 0.8})


def noise(n=200, names="abc", rng=0):
    return pd.DataFrame(
        np.random.default_rng(rng).normal(size=(n, len(names))), columns=list(names)
    )


def series(n=1_600, memory=0.9, rng=0):
    return noise(n, rng=rng).apply(lambda x: scipy.signal.lfilter([1], [1, -memory], x))


def by_mean(data):
    return data.mean().sort_values().index


def resamples(data, n_resamples=10, **options):
    """The tables that a method is shown."""
    seen = []
    ht.bootstrap(
        lambda d: seen.append(d) or d.columns, data, n_resamples=n_resamples, rng=0, **options
    )
    return seen


def cycling(*answers):
    """A method that gives these answers, or raises these errors, in turn."""
    turns = count()

    def method(data):
        answer = answers[next(turns) % len(answers)]
        if isinstance(answer, Exception):
            raise answer
        return answer

    return method


def graph(*edges, order=None):
    table = pd.DataFrame(edges, columns=["source", "target", "kind", "weight"])
    return ht.Result(order=order, edges=table, variables=tuple("abc"))


def test_a_clear_chain_is_found_nearly_always():
    found = ht.bootstrap(
        ht.direct_lingam, shuffled(CHAIN.sample(1_000, rng=0)), n_resamples=30, rng=0
    )
    assert found.ranking == ("a", "b", "c")
    frequent = found.edges.query("frequency > 0.9")
    assert set(zip(frequent["source"], frequent["target"], strict=True)) == set(CHAIN.graph.edges)
    assert frequent["weight"].tolist() == pytest.approx([0.8, 0.8], abs=0.05)


def test_frequencies_count_each_kind_of_answer():
    method = cycling(
        graph(("a", "b", "directed", 1.0), ("b", "c", "directed", 1.0)),
        graph(("a", "b", "directed", 3.0), ("c", "b", "undirected", np.nan)),
        graph(("b", "c", "undirected", np.nan)),
        graph(order=tuple("cba")),
    )
    found = ht.bootstrap(method, noise(), n_resamples=4)
    assert found.edges.fillna(0).to_numpy().tolist() == [
        ["a", "b", "directed", 0.5, 2],
        ["b", "c", "undirected", 0.5, 0],
        ["b", "c", "directed", 0.25, 1],
    ]
    assert (4 * found.precedes.fillna(0)).to_numpy().tolist() == [[0, 2, 1], [1, 0, 1], [1, 1, 0]]
    assert "left open in 3" in repr(found)
    assert "b — c: 50%" in repr(found)

    def drawn(show):
        ax = ht.plots.bootstrap_heatmap(found, show=show, ax=Figure().subplots())
        return (4 * ax.images[0].get_array().filled(0)).tolist()

    assert found.ranking == ("a", "c", "b")
    assert drawn("directed") == [[0, 0, 2], [0, 0, 0], [0, 1, 0]]
    assert drawn("adjacent") == [[0, 0, 2], [0, 0, 3], [2, 3, 0]]


def test_half_samples_vary_as_much_as_fresh_full_samples():
    data = noise(400)
    means = [part["a"].mean() for part in resamples(data, 400)]
    assert np.std(means) == pytest.approx(data["a"].sem(), rel=0.1)


def test_a_test_of_independence_keeps_its_level():
    # Drawing with replacement doubles the variance of a correlation: 17% would be rejected.
    def marginal_tests(data):
        dependent = abs(np.corrcoef(data.T)) > 1.96 / np.sqrt(len(data))
        none = np.zeros_like(dependent)
        return ht.Result(edges=edge_table(data.columns, none, undirected=dependent))

    found = ht.bootstrap(marginal_tests, noise(400, range(30)), n_resamples=20, rng=0)
    assert found.edges["frequency"].sum() / (30 * 29 / 2) == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize("n_columns", [2, 3])
@pytest.mark.parametrize("digits", [1, 12])
@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.iloc[:, ::-1],
        lambda d: d.sample(frac=1, random_state=0),
        lambda d: d.sort_values("b", ascending=False),
    ],
)
def test_the_same_rows_are_drawn_in_any_layout(change, digits, n_columns):
    data = CHAIN.sample(200, rng=0).round(digits)[["a", "b", "c"][:n_columns]]
    for plain, changed in zip(resamples(data), resamples(change(data)), strict=True):
        assert np.array_equal(changed[data.columns], plain)


def test_the_same_rows_are_drawn_under_other_names_and_units():
    data = noise()
    other = (1e7 * data + 1_000).set_axis([2, 0, 1], axis=1)
    assert np.array_equal(1e7 * resamples(data)[-1] + 1_000, resamples(other)[-1])


def test_a_random_method_gives_one_answer_for_any_number_of_workers():
    def guess(data, rng=None):
        return np.random.default_rng(rng).permutation(by_mean(data)).tolist()

    def orders(**options):
        return [r.order for r in ht.bootstrap(guess, noise(), n_resamples=20, **options).results]

    assert orders(rng=1) != orders(rng=2)
    assert len(set(orders(rng=1))) > 3
    assert orders(rng=1, n_jobs=2) == orders(rng=1)


def test_blocks_are_runs_in_time_order_that_cover_all_rows_alike():
    data = noise(200)
    row_of = {value: row for row, value in enumerate(data["a"])}
    drawn = np.array([part["a"].map(row_of) for part in resamples(data, 300, block=20)])
    assert drawn.shape == (300, 100)
    assert (np.diff(drawn) > 0).all()
    assert (np.diff(drawn) > 1).sum(axis=1).max() <= 5
    assert np.bincount(drawn.ravel()) / 300 == pytest.approx(np.full(200, 0.5), abs=0.12)


def test_a_time_series_gets_blocks_and_an_honest_spread_by_default():
    data = series(8_000)
    true_error = 1 / (1 - 0.9) / np.sqrt(len(data))

    def spread(**options):
        return np.std([part["a"].mean() for part in resamples(data, 150, **options)])

    assert spread() == pytest.approx(true_error, rel=0.3)
    assert spread(block=1) < true_error / 3
    assert ", in blocks of" in repr(ht.bootstrap(by_mean, data, n_resamples=2))


def test_blocks_are_chosen_for_clustered_sizes_but_not_for_independent_rows():
    returns = np.log(ht.datasets.stock_indices().data).diff().dropna()
    assert ht.bootstrap(by_mean, returns, n_resamples=2).block > 5
    for n in (20, 100, 1_000):
        assert ht.bootstrap(by_mean, noise(n, range(100)), n_resamples=2).block == 1


def test_memory_too_long_for_blocks_is_reported():
    assert "too much confidence" in repr(ht.bootstrap(by_mean, noise().cumsum(), n_resamples=2))


def test_failures_are_counted_and_left_out():
    method = cycling(["a", "b", "c"], np.linalg.LinAlgError("singular"), ["a", "c", "b"])
    found = ht.bootstrap(method, noise(), n_resamples=9)
    assert (found.n_resamples, found.failures) == (9, {"LinAlgError: singular": 3})
    assert found.precedes.loc["b", "c"] == 0.5
    assert found.edges is None
    assert "Left out: 3 resamples" in repr(found)
    with pytest.raises(ValueError, match="only an order"):
        ht.plots.bootstrap_heatmap(found, show="directed")


def test_names_stay_text_in_the_display_and_the_plot():
    found = ht.bootstrap(by_mean, noise(names=["<b>&", r"$\oops$"]), n_resamples=5, rng=0)
    assert "&lt;b&gt;&amp;" in found._repr_html_()
    ax = found.plot(Figure().subplots())
    ax.figure.draw_without_rendering()
    assert {text.get_text() for text in ax.get_yticklabels()} == {"<b>&", r"\$\oops\$"}


@pytest.mark.parametrize(
    ("method", "n", "options", "error", "message"),
    [
        (ht.direct_lingam, 19, {}, ValueError, "half of the 19 rows.* At least 10 rows"),
        (by_mean, 200, {"block": 26}, ValueError, "With 200 rows, block .* from 1 to 25"),
        (by_mean, 200, {"n_resamples": 0}, ValueError, "n_resamples must"),
        (partial(ht.tail_order, tail="top"), 200, {}, ValueError, "200 of 200 .* tail='top'"),
        (lambda data: None, 200, {}, TypeError, "must return a Result"),
        (lambda data: data["typo"], 200, {}, KeyError, "typo"),
        (ht.Result(order=("a", "b")), 200, {}, TypeError, "comes first, uncalled"),
    ],
)
def test_refusals(method, n, options, error, message):
    with pytest.raises(error, match=message):
        ht.bootstrap(method, noise(n), **options)


def panel(units=12, rows=10):
    return noise(units * rows).assign(site=np.repeat([f"s{i}" for i in range(units)], rows))


@pytest.mark.parametrize("store", [lambda d: d, lambda d: d.set_index("site")])
@pytest.mark.parametrize("told", ["bootstrap", "partial"])
def test_whole_groups_are_drawn_and_the_method_is_told(store, told):
    sizes = []

    def method(data, given=None):
        sizes.append(data.groupby(given).size().tolist())
        return ["a", "b", "c"]

    data = store(panel().sample(frac=1, random_state=0))
    if told == "bootstrap":
        found = ht.bootstrap(method, data, given="site", n_resamples=3)
    else:
        found = ht.bootstrap(partial(method, given="site"), data, n_resamples=3)
    assert sizes == [[10] * 6] * 3
    assert "halves of the 12 groups" in repr(found)


def test_a_method_without_the_option_adjusts_too():
    found = ht.bootstrap(ht.direct_lingam, panel(), given="site", n_resamples=2)
    assert found.results[0].adjusted_for == ("site",)
    assert (found.n_groups, set(found.ranking), found.failures) == (12, set("abc"), {})


def test_two_groups_are_too_few_to_be_drawn_whole():
    assert all(d["site"].nunique() == 2 for d in resamples(panel(2, 60), given="site"))


def test_gaps_categories_and_labels_reach_the_method():
    data = panel(40, 3).assign(a=lambda d: d["a"].mask(d["b"] > 1), wet=lambda d: d["c"] > 0)
    for part in resamples(data, 2):
        assert part.equals(data.loc[part.index])


def test_a_time_column_does_not_hide_a_series():
    walks = noise(800, "ab").cumsum().assign(time=range(800))
    assert ht.bootstrap(by_mean, walks, n_resamples=2).block > 20


@pytest.mark.parametrize(
    "index", [pd.date_range("2020", periods=400), [f"row {i}" for i in range(400)], range(400)]
)
def test_no_resample_joins_rows_that_were_not_neighbours(index):
    data = series(400).assign(time=range(400)).set_axis(index)
    for part in resamples(data, 3):
        table = check_table(part)
        steps = np.diff(table.timeline.checked().lay(table.columns[-1]))
        assert set(steps[~np.isnan(steps)]) == {1}


def test_a_method_with_lags_gets_blocks_and_each_lag_is_counted():
    edges = pd.DataFrame({"source": "a", "target": "b", "kind": "directed", "lag": [1, 2]})
    method = cycling(ht.Result(edges=edges), ht.Result(edges=edges[1:]))
    found = ht.bootstrap(lambda data, lags=2: method(data), noise())
    assert found.edges[["lag", "frequency"]].to_numpy().tolist() == [[2, 1], [1, 0.5]]
    assert (found.block, found.precedes.loc["a", "b"]) == (20, 0)
    assert "a → b at lag 2: 100%" in repr(found)


def test_knowledge_in_an_iterator_holds_for_every_resample():
    method = partial(ht.direct_lingam, before=zip("cb", "ba", strict=True))
    found = ht.bootstrap(method, CHAIN.sample(200, rng=0), n_resamples=4)
    assert found.precedes.loc["c", "a"] == 1


def test_names_of_several_types_are_counted():
    data = CHAIN.sample(200, rng=0).set_axis([2, "b", ("c", 1)], axis=1)
    found = ht.bootstrap(ht.direct_lingam, data, n_resamples=3, rng=0)
    assert found.edges[["source", "target"]][:2].to_numpy().tolist() == [["b", ("c", 1)], [2, "b"]]


def test_tuples_as_names_are_shown_and_drawn():
    data = noise().set_axis(pd.MultiIndex.from_arrays([list("xxy"), list("abc")]), axis=1)
    found = ht.bootstrap(ht.direct_lingam, data, n_resamples=2)
    assert "('y', 'c')" in repr(found)
    assert len(found.plot(Figure().subplots()).get_yticklabels()) == 3
