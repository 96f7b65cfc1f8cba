"""The one type that every method returns."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from html import escape
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .display import MOST_SHOWN, Display, shortened
from .edges import ARROWS, LEANS_KEY, Edge, mixed_graph
from .exports import as_text, edge_list, in_full, quoted, refuse_undirected, with_hidden_causes
from .knowledge import Before, check_knowledge
from .options import listed
from .stored import decoded, encoded
from .support import Bools, Floats, Name, nx

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DOT = {"directed": "forward", "undirected": "none", "bidirected": "both"}
_DAGITTY = {"directed": "->", "undirected": "--", "bidirected": "<->"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Display):
    """What a method found. Return one from your own function to use it in a study.

    Attributes
    ----------
    order : tuple or None
        The columns with causes before effects. None if the method claims no order.
    edges : DataFrame or None
        Columns ``source``, ``target``, ``kind`` ("directed", "undirected" or "bidirected")
        and ``weight``, and for some methods more, such as ``lag`` and ``leans``. None
        for a method that does not estimate a graph.
    variables : tuple
        All column names. By default, those in `order` and `edges`.
    method : str
        The name of the method.
    settings : mapping
        The options that it used, including those that it chose from the data.
    notes : tuple of str
        What the method has to say about this answer, in plain sentences.
    details : mapping
        Further output that is particular to the method. It is not displayed.
    n_rows : int or None
        How many rows stood behind the answer.
    n_incomplete : int
        How many rows of the table had missing values, whether or not they were used.
    given : tuple
        The columns of context. `effect` and `fit_sem` adjust for them too.
    adjusted_for : tuple
        All that was removed from the variables: context, a panel's levels, the calendar.

    Examples
    --------
    >>> import heavytails as ht
    >>> ht.Result(order=("rain", "river"), method="my guess")
    my guess
    Order: rain, river
    """

    order: tuple[Name, ...] | None = None
    edges: pd.DataFrame | None = None
    variables: tuple[Name, ...] = ()
    method: str = "result"
    settings: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    n_rows: int | None = None
    n_incomplete: int = 0
    given: tuple[Name, ...] = ()
    adjusted_for: tuple[Name, ...] = ()

    def __post_init__(self) -> None:
        order = None if self.order is None else tuple(self.order)
        ends = () if self.edges is None else [*self.edges["source"], *self.edges["target"]]
        variables = tuple(self.variables) or order or tuple(dict.fromkeys(ends))
        if order is not None and Counter(order) != Counter(set(variables)):
            raise ValueError(f"An order names each variable once, but this one is {order}.")
        vars(self).update(order=order, variables=variables)  # the instance is frozen

    def to_networkx(self) -> nx.DiGraph:
        """Return the graph, with ``kind`` and ``weight`` on each edge.

        An undirected or bidirected edge becomes two opposite arcs. Where one arc stands for
        several edges, as in a bow or with several lags, ``parallel`` lists the others: see
        `heavytails.graphs`. A result with only an order has no arcs, since coming first does not
        make a variable a cause. Where there is an order, each node has its ``position`` in it.
        """
        lags = self.edges is not None and "lag" in self.edges
        graph = mixed_graph(self.order or self.variables, self._edge_list(), lags=lags)
        nx.set_node_attributes(graph, {v: i for i, v in enumerate(self.order or ())}, "position")
        graph.graph["given"] = self.given
        return graph

    def to_dag(self, *, before: Before = None, order: Iterable[Name] | None = None) -> nx.DiGraph:
        """Return a DAG, as DoWhy and `fit_sem` need, or raise an error that lists what to decide.

        A bidirected edge becomes a hidden parent of its ends, and a bare order the DAG with every
        edge that it allows. Whatever was adjusted for is a parent of every variable. Series are
        unrolled into nodes such as "rain (lag 1)", and each depends on its own past. All names
        become text, which DoWhy needs.

        Parameters
        ----------
        before : list of (cause, effect), optional
            Your decisions on the undirected edges.
        order : sequence of names, optional
            Decide them by an order, such as the best guess in `order`.
        """
        tiers = None if order is None else [[name] for name in order]
        precedes = check_knowledge(self.variables, before=before, tiers=tiers).required
        edges = edge_list(self)[1]
        for i, edge in enumerate(edges):
            if edge.kind == "undirected" and not edge.lag:
                for a, b in permutations(edge[:2]):
                    if precedes[self.variables.index(a), self.variables.index(b)]:
                        edges[i] = Edge(a, b)
        refuse_undirected(edge for edge in edges if not edge.lag)
        hidden, edges, lags = in_full(self, edges)
        dag = with_hidden_causes(hidden, edges)
        dag.graph.update(given=self.given, adjusted_for=self.adjusted_for, lags=lags)
        return nx.relabel_nodes(dag, as_text(dag, str))

    def to_dot(self) -> str:
        """Return the graph in Graphviz's language, with weights and lags as labels."""
        name = as_text(self.variables, quoted)
        # In a label, Graphviz reads HTML's entities, and gives a backslash a meaning.
        labels = {v: escape(str(v)).replace("\\", "\\\\") for v in name}
        lines = [f'{name[v]} [label="{labels[v]}"]' for v in name]
        for a, b, kind, weight, lag, _ in self._edge_list():
            label = ", ".join([f"{weight:.3g}"] * pd.notna(weight) + [f"lag {lag}"] * (lag > 0))
            lines.append(f'{name[a]} -> {name[b]} [dir={_DOT[kind]}, label="{label}"]')
        return "\n  ".join(["digraph {", *lines]) + "\n}\n"

    def to_dagitty(self) -> str:
        """Return the graph in dagitty's language. Lags and bare orders are as in `to_dag`."""
        hidden, edges, _ = in_full(self, edge_list(self)[1])
        name = as_text(hidden, quoted)
        lines = [name[v] + " [latent]" * hidden[v] for v in hidden]
        lines += [f"{name[a]} {_DAGITTY[kind]} {name[b]}" for a, b, kind, *_ in edges]
        start = "pdag {" if any(edge.kind == "undirected" for edge in edges) else "dag {"
        return "\n  ".join([start, *lines]) + "\n}\n"

    def to_html(self, *, also: object = (), title: str | None = None) -> str:
        """Return a report that needs no other file.

        `also` is an effect or a bootstrap to add, or a list of them. `title` names the data.
        """
        from ..plots.report import report

        return report(self, also, title)

    def to_json(self) -> str:
        """Return the whole result as strict JSON, which names the version of its format."""
        content = {"format": "heavytails.Result", "version": 2} | encoded(self)["Result"]
        return json.dumps(content, allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Result:
        """Read what `to_json` wrote, in this release or an earlier one."""
        with suppress(ValueError, TypeError, LookupError, AttributeError):
            parts = json.loads(text, object_hook=partial(decoded, cls))
            match parts.pop("format"), parts.pop("version"):
                case "heavytails.Result", 2:
                    return cls(**parts)
                case "heavytails.Result", 1:
                    given = tuple(parts["settings"].get("given") or ())
                    return cls(**parts, given=given, adjusted_for=given)
        raise ValueError(
            "This is not a result that can be read. Pass all of the text that to_json gave, as in "
            "Path(name).read_text(). If a later release wrote it, upgrade."
        )

    def plot(self, ax: Axes | None = None, *, around: Name | None = None) -> Axes:
        """Draw the graph in layers, or only `around` one variable, or else the order.

        A graph with lags among at most eight series is unrolled in time.
        """
        from ..plots.diagrams import graph
        from ..plots.lags import lagged_graph

        if around is None and len(self.variables) <= 8 and any(e.lag for e in self._edge_list()):
            return lagged_graph(self, ax=ax)
        return graph(self, around=around, ax=ax)

    def _edge_list(self) -> list[Edge]:
        if self.edges is None:
            return []
        return [Edge(**row) for row in self.edges.filter(Edge._fields).to_dict("records")]

    def _lines(self) -> list[str]:
        settings = ", ".join(
            f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value!r}"
            for key, value in self.settings.items()
        )
        lines = [
            f"{self.method} ({settings})" if settings else self.method,
            f"Order: {listed(self.order or ['left open'], MOST_SHOWN, str)}",
        ]
        if self.edges is not None:
            edges = sorted(self._edge_list(), key=lambda edge: edge.kind != "directed")
            rows = [str(e) if pd.isna(e.weight) else f"{e}  ({e.weight:.3g})" for e in edges]
            lines += [f"Edges: {len(rows) or 'none'}", *shortened(rows, ".edges")]
            if any(edge.leans for edge in edges):
                lines.append(LEANS_KEY)
        if self.adjusted_for:
            lines.append(f"Adjusted for {listed(self.adjusted_for)}.")
        if self.n_incomplete:
            lines.append(
                f"Rows used: {self.n_rows}. Rows with missing values: {self.n_incomplete}."
            )
        return [*lines, *self.notes]


def edge_table(
    names: Sequence[Name],
    directed: Floats | Bools,
    *,
    undirected: Floats | Bools | None = None,
    bidirected: Floats | Bools | None = None,
) -> pd.DataFrame:
    """List the nonzero entries of p × p matrices, whose row is the cause, as edges.

    A Boolean matrix gives edges with no weight. `undirected` and `bidirected` are symmetric.
    The rows are sorted by name, so that the table does not depend on the order of columns.

    Returns
    -------
    DataFrame
        The `edges` of a `Result`.
    """
    by_name = np.argsort(list(map(str, names)), kind="stable")
    rows = []
    for kind, matrix in zip(ARROWS, (directed, undirected, bidirected), strict=True):
        if matrix is not None:
            entries = matrix[np.ix_(by_name, by_name)]
            for i, j in by_name[
                np.argwhere(entries if kind == "directed" else np.triu(entries, 1))
            ]:
                weight = np.nan if matrix.dtype == bool else matrix[i, j]
                rows.append((names[i], names[j], kind, weight))
    table = pd.DataFrame(rows, columns=Edge._fields[:4], dtype=object)
    return table.assign(weight=table["weight"].astype(float))
