import json
import re
from datetime import date
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import heavytails as ht
from heavytails._core.exports import edge_list
from tests.methods_under_test import METHODS

NAMES = (("a", 1), 2, 'Zürich "<b>&amp;$\\', "2 ")
STORED = Path(__file__).parents[1] / "reference" / "result-version-1.json"


def example():
    """The result that `STORED` holds. Neither may change."""
    a, b, c, d = NAMES
    rows = [
        (a, b, "directed", 0.1, 0, 3.0, "fits"),
        (b, c, "undirected", np.nan, 0, np.inf, "<i>both</i> fit"),
        (c, d, "bidirected", np.nan, 0, 1.0, "hidden"),
        (d, a, "directed", -2.0, 3, 9.0, "leads"),
    ]
    columns = ["source", "target", "kind", "weight", "lag", "evidence", "reason"]
    days = pd.date_range("2020", periods=2, tz="UTC", unit="s")
    details = {
        ("key", 0): [{1, 2}, frozenset({"x"}), None, True, -np.inf, {"tuple": "text"}],
        "array": np.array([[1, np.nan]], np.float32),
        "series": pd.Series([1, 2], pd.MultiIndex.from_arrays([days, ["p", "q"]]), name=("n",)),
        "times": (days[0], date(2020, 1, 2), pd.Period("2020-03")),
        "inner": ht.Result(order=[1, 0]),
    }
    return ht.Result(
        order=NAMES,
        edges=pd.DataFrame(rows, columns=columns),
        method="<script>",
        settings={"given": ("site",), "k": 3},
        notes=("a <b> & ü",),
        details=details,
        n_rows=10,
        n_incomplete=1,
        given=("site",),
        adjusted_for=("site",),
    )


def assert_equal(a, b):
    a = a.item() if isinstance(a, np.generic) else a
    assert type(a) is type(b)
    if isinstance(a, ht.Result):
        assert_equal(vars(a), vars(b))
    elif isinstance(a, pd.DataFrame):
        pd.testing.assert_frame_equal(a, b, check_exact=True, check_freq=False)
    elif isinstance(a, pd.Series):
        pd.testing.assert_series_equal(a, b, check_exact=True, check_freq=False)
    elif isinstance(a, dict | list | tuple):
        for x, y in zip(*(v.items() if isinstance(v, dict) else v for v in (a, b)), strict=True):
            assert_equal(x, y)
    else:
        np.testing.assert_equal(a, b, strict=True)


def test_json_is_strict_and_reads_back_whole():
    text = example().to_json()
    assert json.loads(text, parse_constant=pytest.fail)["version"] == 2
    assert text.isascii()
    assert_equal(example(), ht.Result.from_json(text))


def test_a_file_of_version_1_still_opens():
    assert_equal(example(), ht.Result.from_json(STORED.read_text()))


@pytest.mark.parametrize("name", METHODS)
def test_the_result_of_every_method_reads_back(name):
    data = ht.studies.random_sem(4, edge_probability=0.7, rng=0).sample(300, rng=0)
    result = METHODS[name](data.set_axis(pd.Index(NAMES, tupleize_cols=False), axis=1))
    assert_equal(result, ht.Result.from_json(result.to_json()))


def test_results_for_series_groups_and_gaps_read_back():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.standard_t(3, (400, 2)), pd.date_range("2020", periods=400), [1, "é"])
    data = data.assign(flow=data[1].shift() + rng.normal(size=400), site=rng.choice([*"ab"], 400))
    for options in [{}, {"given": "site", "lags": 0}]:
        result = ht.discover(data, **options)
        assert_equal(result, ht.Result.from_json(result.to_json()))


def test_other_text_is_refused():
    text = example().to_json()
    with pytest.raises(ValueError, match="later release wrote it, upgrade"):
        ht.Result.from_json(text.replace('"version": 2', '"version": 3'))
    for other in [text[:-9], "result.json", "[]", '{"format": "other", "version": 1}']:
        with pytest.raises(ValueError, match="the text that to_json gave"):
            ht.Result.from_json(other)
    with pytest.raises(TypeError, match="cannot hold the complex"):
        ht.Result(details={"z": 1j}).to_json()


def test_a_dag_needs_a_decision_on_each_undirected_edge():
    a, b, c, d = NAMES
    with pytest.raises(ValueError, match="undirected: '2 — Zürich"):
        example().to_dag()
    dag = example().to_dag(before=[(c, b)])
    assert {e[:2] + e[4:5] for e in edge_list(dag)[1]} > {(a, b, 0), (c, b, 0), (d, a, 3)}
    a, b = str(a), str(b)
    hidden = f"hidden cause of {c} and {d}"
    assert dag.nodes[hidden]["hidden"]
    assert {(a, b), (c, b), (hidden, c), (hidden, d), ("2  (lag 3)", a)} < set(dag.edges)
    assert set(dag.predecessors(b)) == {a, c, "site", "2 (lag 1)", "2 (lag 2)", "2 (lag 3)"}
    assert example().to_dag(order=NAMES).has_edge(b, c)
    cycle = ht.Result(edges=ht.edge_table("abc", np.eye(3, k=1), undirected=np.eye(3, k=2)))
    assert nx.is_directed_acyclic_graph(cycle.to_dag(before=[("a", "c")]))
    with pytest.raises(ValueError, match="cycle"):
        cycle.to_dag(before=[("c", "a")])


def test_dot_quotes_names_and_marks_kinds():
    text = example().to_dot()
    assert r'[label="Zürich &quot;&lt;b&gt;&amp;amp;$\\"]' in text
    assert re.findall(r"dir=(\w+)", text) == ["forward", "none", "both", "forward"]
    assert '"2 " -> "(\'a\', 1)" [dir=forward, label="-2, lag 3"]' in text
    with pytest.raises(ValueError, match="the same as text"):
        ht.Result(order=[1, "1"]).to_dot()


def test_a_long_display_leads_with_the_arrows():
    edges = ht.edge_table(range(10), np.triu(np.ones((10, 10), bool), 1))
    edges = edges.assign(kind=["undirected"] + ["directed"] * 44)
    lines = repr(ht.Result(order=range(10), edges=edges)).splitlines()
    assert lines[2:4] == ["Edges: 45", "  0 → 2"]
    assert lines[-1] == "  and 15 more in .edges"


def test_a_lean_is_printed_with_its_key_and_exported_as_open():
    edges = ht.edge_table("ab", np.eye(2, k=-1)).assign(kind="undirected", leans=True)
    result = ht.Result(order="ba", edges=edges)
    assert "b ⇢ a" in repr(result)
    assert "That is a guess" in repr(result)
    assert '"b" -- "a"' in result.to_dagitty()
    assert set(result.to_networkx().edges) == {("a", "b"), ("b", "a")}
    with pytest.raises(ValueError, match="undirected"):
        result.to_dag()
