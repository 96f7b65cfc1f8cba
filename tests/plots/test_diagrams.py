from itertools import combinations

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch

import heavytails as ht
from heavytails.plots.layout import depths


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("seed", range(6))
def test_causes_come_first_and_no_arrow_crosses_a_node(seed):
    graph = ht.studies.random_sem(7, rng=seed).graph
    depth = depths(graph)
    assert all(depth[a] < depth[b] for a, b in graph.edges)

    ax = ht.plots.graph(graph)
    ax.figure.canvas.draw()
    boxes = {text.get_text(): text.get_window_extent() for text in ax.texts}
    arrows = [child for child in ax.get_children() if isinstance(child, FancyArrowPatch)]
    for edge, arrow in zip(graph.edges, arrows, strict=True):
        start, control, end = ax.transData.transform(arrow.get_path().vertices[:3])
        t = np.linspace(0, 1, 200)[:, None]
        points = (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end
        assert not [v for v in graph if v not in edge and boxes[v].count_contains(points)]


def test_an_arrow_points_down_the_layers_beside_open_links():
    graph = nx.DiGraph([("c", "a"), ("a", "c"), ("c", "b"), ("b", "c")])
    nx.set_edge_attributes(graph, "undirected", "kind")
    for cause, effect in ["ab", "ba"]:
        depth = depths(nx.compose(graph, nx.DiGraph([(cause, effect)])))
        assert depth[cause] < depth[effect]


def reading_place(text):
    x, y = text.get_position()
    return -y, x


def test_an_order_reads_like_words_on_a_page():
    order = np.random.default_rng(0).permutation(40).tolist()
    texts = sorted(ht.Result(order=order).plot().texts, key=reading_place)
    assert [t.get_text() for t in texts] == [f"{i}. {v}" for i, v in enumerate(order, 1)]


@pytest.mark.parametrize(
    "model",
    [
        nx.DiGraph(["ab", "bc", "ca"]),
        nx.empty_graph(40, nx.DiGraph),
        nx.path_graph(200, nx.DiGraph),
        ht.Result(order=range(200)),
    ],
)
def test_every_node_gets_a_place_of_its_own_on_the_given_axes(model):
    _, ax = plt.subplots()
    assert ht.plots.graph(model, ax=ax) is ax
    count = len(model.order if isinstance(model, ht.Result) else model)
    assert len({text.get_position() for text in ax.texts}) == count


def test_thousands_of_edges_are_drawn_at_once_and_only_arrows_have_heads():
    graph = nx.DiGraph(nx.gnm_random_graph(300, 3_000, seed=0).edges)
    nx.set_edge_attributes(graph, dict.fromkeys(list(graph.edges)[:500], "undirected"), "kind")
    ax = ht.plots.graph(graph)
    lines, heads = ax.collections
    places = {int(text.get_text()): text.get_position() for text in ax.texts}
    assert np.allclose(lines.get_segments(), [(places[a], places[b]) for a, b in graph.edges])
    assert np.hypot(heads.U, heads.V).astype(bool).tolist() == [False] * 500 + [True] * 2_500
    assert not ax.patches


def test_one_node_is_drawn_and_none_is_refused():
    assert len(ht.plots.graph(nx.empty_graph(1)).texts) == 1
    with pytest.raises(ValueError, match="number of nodes"):
        ht.plots.graph(nx.DiGraph())


def test_the_style_has_the_palette():
    with plt.rc_context():
        ht.plots.use_style()
        assert plt.rcParams["axes.prop_cycle"].by_key()["color"] == [*ht.plots.COLOURS.values()]


def test_names_stay_text_in_heat_maps_and_sliders():
    names = ["$x^{$", "</script><b>"]
    ax = ht.plots.heatmap(pd.DataFrame(np.eye(2), index=names, columns=names))
    ax.figure.canvas.draw()
    assert ax.get_xticklabels()[1].get_text() == names[1]
    table = pd.DataFrame({"x": [0, 1], "y": [0, 1], names[1]: names})
    chart = ht.plots.sliders(table, x="x", y="y", sliders=[names[1]], name=names[1])
    assert "<b>" not in chart._repr_html_()


def crowded(p, rng):
    """A tree, and twice as many edges across it."""
    names = [f"station_{i:02}" for i in rng.permutation(p)]
    tree = np.zeros((p, p), bool)
    tree[range(p - 1), np.minimum(np.arange(1, p) + rng.integers(4, size=p - 1), p - 1)] = True
    edges = ht.edge_table(names, tree | np.triu(rng.random((p, p)) < 4 / p, 1))
    return ht.Result(edges=edges)


@pytest.mark.parametrize("seed", range(2))
def test_thirty_names_stay_apart(seed):
    ax = crowded(31, np.random.default_rng(seed)).plot()
    ax.figure.canvas.draw()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 31


def test_a_neighbourhood_has_the_neighbours_only():
    result = crowded(31, np.random.default_rng(0))
    shown = {text.get_text() for text in result.plot(around="station_07").texts}
    assert shown == {"station_07", *nx.all_neighbors(result.to_networkx(), "station_07")}
    with pytest.raises(ValueError, match="around='7' is not known"):
        result.plot(around="7")


@pytest.mark.parametrize("end", [(1, 0), (0, 1), (-1, 1)])
def test_a_minus_sign_stays_clear_of_its_arrow(end):
    model = ht.LinearSEM({("a", "b"): -1})
    ax = ht.plots.graph(model, weights=True, pos={"a": (0, 0), "b": end})
    ax.figure.canvas.draw()
    (text,) = (text for text in ax.texts if text.get_text() == "−1")
    line = ax.patches[0].get_path().transformed(ax.transData)
    assert not line.intersects_bbox(text.get_window_extent(), filled=False)


def test_a_lean_is_drawn_apart_from_arrows_and_open_links_and_has_a_key():
    rows = [("a", "b", "directed", False), ("c", "b", "undirected", True)]
    rows.append(("c", "d", "undirected", False))
    ax = ht.Result(edges=pd.DataFrame(rows, columns=["source", "target", "kind", "leans"])).plot()
    assert len({arrow.get_edgecolor() for arrow in ax.patches}) == 3
    (lean,) = (arrow for arrow in ax.patches if arrow.get_linestyle() != "solid")
    places = {text.get_text(): np.array(text.get_position()) for text in ax.texts}
    start = lean.get_path().vertices[0]
    assert np.linalg.norm(start - places["c"]) < np.linalg.norm(start - places["b"])
    assert len(ax.get_legend().get_texts()) == 3


def test_twelve_long_names_stay_apart_among_42_links():
    pairs = np.random.default_rng(0).permutation([*combinations(range(12), 2)])[:42]
    edges = pd.DataFrame(pairs, columns=["source", "target"]).map("total sulfur dioxide {}".format)
    ax = ht.Result(edges=edges.assign(kind="undirected", leans=True)).plot()
    ax.figure.canvas.draw()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 12
