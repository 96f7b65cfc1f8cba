"""Causal graphs and causal orders."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from textwrap import fill
from typing import Any
from unicodedata import east_asian_width

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import get_font_names
from matplotlib.patches import FancyArrowPatch

from .._core.edges import Edge, edges_of
from .._core.options import check_choice, check_count
from .._core.support import Floats, Name, nx
from .layout import arc, layers, least_bend, lines, normal, ring, stretched
from .style import COLOURS, axes, label, write

_PAGE = np.full(2, 8.0)  # the inches that a new figure tries to keep within
_MOST_IN_LAYERS = 45
_MOST_ENCOUNTERS = 5_000  # of an edge with a node. With more, bends are slow and clear nothing.
_CHINESE = {"Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei"}
# For each kind of edge: its arrowheads, its colour, its line, and its words in the key.
_STYLES = {
    "directed": ("-|>", "black", "solid", "direction shown or known"),
    "leaning": ("->", "green", "dashed", "likelier direction, a guess"),
    "undirected": ("-", "blue", "solid", "direction open"),
    "bidirected": ("<|-|>", "red", "solid", "hidden common cause"),
}


def graph(
    model: Any,
    *,
    around: Name | None = None,
    weights: bool = False,
    highlight: Iterable[Name] = (),
    pos: Mapping[Name, Sequence[float]] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph in layers, with causes first and arrows that bend around other nodes.

    Undirected edges are blue, those that lean one way dashed green, bidirected ones red, and hidden
    variables dashed. A result that says which links lean gets a key. A result with only an order is
    drawn as a numbered list. A graph that is too dense for layers is drawn in a ring. More than 45
    nodes stand in rows, like words on a page. Where nodes × edges exceeds 5,000, the lines are
    straight and have no weights.

    Parameters
    ----------
    model : Result, LinearSEM or networkx.DiGraph
        A DiGraph's edges may have a ``kind`` and a ``weight``, and its nodes ``hidden``.
    around : node, optional
        Draw only this node and its neighbours.
    weights : bool
        Write each weight on its edge.
    highlight : iterable
        Nodes to fill with colour.
    pos : mapping from nodes to (x, y), optional
        Places to use instead of layers.
    ax : Axes, optional

    Returns
    -------
    Axes
        The axes that hold the drawing.
    """
    if not hasattr(model, "to_networkx"):
        network = model if isinstance(model, nx.Graph) else model.graph
        edges = edges_of(network)
        keyed = False
    elif model.edges is not None:
        network = model.to_networkx()
        edges = model._edge_list()
        keyed = "leans" in model.edges
    else:
        numbered = [f"{i}. {name}" for i, name in enumerate(model.order, 1)]
        ax = graph(nx.empty_graph(numbered), ax=ax)
        ax.set_title("Causal order, causes first")
        return ax
    marked = {*highlight, around}
    if around is not None:
        check_choice("around", around, network)
        network = nx.ego_graph(network, around, undirected=True)
    # An edge that recurs at several lags is drawn at its first.
    shown = {
        edge[:3]: edge
        for edge in sorted(edges, key=lambda edge: -edge.lag)
        if len(network.nodes & edge[:2]) == 2  # two different ends, both in the picture
    }

    count = check_count("The number of nodes", len(network), 1)
    links = len(shown)
    if count > _MOST_IN_LAYERS or not shown:
        layout = lines
    else:  # past about 1.7 edges for each node, layers hide more than they show
        layout = ring if links > max(1.7 * count, 15) else layers
    font = np.interp(count, (8, 16), (10, 7.5))  # in points, smaller for more nodes
    texts = {v: _wrapped(str(v)) if layout is ring else str(v) for v in network}
    cell = _cell(texts.values()) * font / 72
    natural = layout(network, cell, _PAGE if ax is None else _inches(ax))
    least = 6, np.interp(links, (0, 5, 20, 100), (1, 2.8, 4.5, 8))  # the arrows need room too
    ax = axes(ax, np.maximum(np.ptp([*natural.values()], axis=0) + cell, least))
    size = _inches(ax)
    right, top = size / 2
    ax.axis((-right, right, -top, top))
    ax.set_axis_off()
    # Leave half a cell round the edge, but at most 12% of a small panel.
    places = stretched(pos or natural, np.maximum(size - cell, 0.76 * size))

    boxes = {
        v: _box(ax, texts[v], places[v], font, hidden, v in marked)
        for v, hidden in network.nodes(data="hidden")
    }
    if keyed and shown:
        _key(ax, shown.values())
    if count * links > _MOST_ENCOUNTERS:
        return _straight(ax, shown.values(), places)
    width = 1.2 if links < 50 else 0.7
    for (u, v, kind), edge in shown.items():
        start = places[u]
        end = places[v]
        others = [places[w] for w in network if w not in (u, v)]
        curved = kind == "bidirected" or (v, u, kind) in shown
        bend = least_bend(start, end, others, cell, size, curved)
        arrow(ax, edge, start, end, bend, patchA=boxes[u], patchB=boxes[v], linewidth=width)
        if weights and np.isfinite(edge.weight):
            _weight(ax, edge.weight, start, end, bend)
    return ax


def arrow(ax: Axes, edge: Edge, start: Any, end: Any, bend: float, **style: Any) -> Any:
    """Draw an edge in the style of its kind."""
    heads, colour, line, _ = _STYLES[kind_of(edge)]
    patch = FancyArrowPatch(
        start,
        end,
        arrowstyle=heads,
        connectionstyle=f"arc3,rad={bend}",
        color=COLOURS[colour],
        linestyle=line,
        mutation_scale=13,
        zorder=4,  # after the boxes, whose outlines are known only once they are drawn
        clip_on=False,
        in_layout=False,
        **style,
    )
    return ax.add_artist(patch)


def kind_of(edge: Edge) -> str:
    """Count a lean as a fourth kind of edge."""
    return "leaning" if edge.leans else edge.kind


def _straight(ax: Axes, edges: Collection[Edge], places: Mapping[Name, Floats]) -> Axes:
    """Draw many edges at once behind the nodes, with their heads part of the way along."""
    segments = [(places[edge.source], places[edge.target]) for edge in edges]
    colours = [COLOURS[_STYLES[kind_of(edge)][1]] for edge in edges]
    ax.add_collection(LineCollection(segments, color=colours, linewidth=0.4, alpha=0.5))
    start, end = np.stack(segments, axis=2)
    steps = (end - start) * [edge.kind == "directed" for edge in edges]
    ax.quiver(
        *start,
        *steps,
        units="xy",
        scale=1.7,
        width=0.004,
        headwidth=14,
        headlength=16,
        headaxislength=14,
        alpha=0.5,
    )
    return ax


def _key(ax: Axes, edges: Iterable[Edge]) -> None:
    """Explain below a graph the kinds of edge that it has."""
    for kind in sorted(set(map(kind_of, edges))):
        _, colour, line, words = _STYLES[kind]
        ax.plot([], color=COLOURS[colour], linestyle=line, label=words)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)


def _inches(ax: Axes) -> Floats:
    return np.divide(ax.bbox.size, ax.figure.dpi)


def _wrapped(name: str) -> str:
    """Break a long name at its spaces or underscores."""
    return fill(name.replace("_", "_ "), 14, break_long_words=False).replace("_ ", "_")


def _cell(texts: Iterable[str]) -> Floats:
    """Guess the room for the widest box, in font sizes. Chinese letters are twice as wide."""
    rows = "\n".join(texts).split("\n")
    letters = max(sum(1 + (east_asian_width(c) == "W") for c in row) for row in rows)
    return np.array([0.6 * letters + 3, 5.2])


def _box(ax: Axes, text: str, at: Floats, font: float, hidden: bool, marked: bool) -> Any:
    """Draw a node, and return the outline at which its arrows stop."""
    outline = {
        "boxstyle": "round,pad=0.45,rounding_size=0.8",
        "facecolor": "#F9DE9B" if marked else "white" if hidden else "#E3F0F9",
        "edgecolor": COLOURS["grey" if hidden else "blue"],
        "linestyle": "--" if hidden else "-",
    }
    family = [*plt.rcParams["font.family"], *sorted(_CHINESE.intersection(get_font_names()))]
    return write(ax, at, label(text), size=font, family=family, bbox=outline).get_bbox_patch()


def _weight(ax: Axes, weight: float, start: Floats, end: Floats, bend: float) -> None:
    """Write a weight beside its line, which would otherwise swallow a minus sign."""
    # Outside a bend, or else above the line, or else to the right of a line that runs down.
    side = (
        np.sign(bend or (start - end)[0] or -1) * normal(start, end) / np.linalg.norm(end - start)
    )
    # The figure's layout may yet widen the axes, and that deepens a bend.
    at = arc(start, end, 1.15 * bend, 0.5) + side * (0.2, 0.12)
    write(ax, at, f"{weight:.2g}".replace("-", "−"), size=8, zorder=5)
