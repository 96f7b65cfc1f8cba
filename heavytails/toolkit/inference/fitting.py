"""A linear model fitted to a table, along a graph."""

from collections.abc import Mapping
from functools import partial
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..._core.edges import observed_edges
from ..._core.exports import refuse_undirected, with_hidden_causes
from ..._core.nuisance import Nuisance
from ..._core.options import check_choice, listed
from ..._core.support import Floats, Name, nx
from ..._core.table import Data, Given
from ...models.sem import LinearSEM, draw
from .lines import complete, lacks_variance, regress
from .reading import read

_SURE = 0.01  # a straight line can leave the range of a chance, so it stops this far from each end


def fit_sem(data: Data, graph: Any, *, given: Given = None) -> LinearSEM:
    """Regress each column on its parents, and keep the residuals as its noise.

    It uses least squares, or median regression where the noise has no variance. Noises that a
    hidden cause or the context ties together are drawn from the same row. A sample never has a
    noise beyond those seen. The model's ``notes`` say what was done, and where to doubt it.

    Parameters
    ----------
    data : DataFrame or 2-D array
        Each equation uses the rows that have its columns. Two labels, or ordered ones, count as
        0, 1, ..., and the model's ``codes`` say how. A parent with more labels is context: it gives
        every equation a level for each label, and `counterfactual` can set it. So do a panel's
        units and times, and the calendar of a dated series.
    graph : Result, LinearSEM, networkx.DiGraph or list of (cause, effect)
        With no lags, no undirected edges (see `Result.to_dag`), and no arrow whose ends are also
        joined by a path of bidirected edges among the ancestors of its head.
    given : name or list of names, optional
        As in `effect`.

    Returns
    -------
    LinearSEM

    Examples
    --------
    >>> import heavytails as ht
    >>> data = ht.LinearSEM({("rain", "river"): 0.8}).sample(2_000, rng=0)
    >>> round(ht.fit_sem(data, [("rain", "river")]).weights["rain", "river"], 1)
    0.8
    """
    table, hidden, edges, _ = read(data, graph, given)
    if any(edge.lag for edge in edges):
        raise ValueError("A LinearSEM has no lags. Use effect, or decluster the rows into events.")
    refuse_undirected(edges)
    if table.nominal.any():
        return fit_sem(
            data, graph, given=[*table.counts["given"], *compress(table.names, table.nominal)]
        )
    dag = nx.empty_graph(table.names, nx.DiGraph)
    ties = nx.empty_graph(table.names)
    for edge in observed_edges(with_hidden_causes(hidden, edges)):
        (ties if edge.symmetric else dag).add_edge(*edge[:2])
    values = table.to_pandas().reset_index(drop=True)
    nuisance = table.nuisance
    few = [v for v in compress(table.names, table.few_valued) if dag.pred[v]]
    noise = values.copy()
    weights, levels, heavy = {}, {}, []
    for v in nx.topological_sort(dag):
        parents = dag.pred[v]
        # What an ancestor's noise says of this one must not pass for the effect of a parent.
        tied = nx.node_connected_component(ties.subgraph({v, *nx.ancestors(dag, v)}), v) - {v}
        rows, z = complete([*map(values.get, parents), *map(noise.get, tied), values[v]])
        equation = partial(regress, z[-1], z[:-1], nuisance, rows)
        fit = equation(None)
        if tied.intersection(parents) or not fit.pull.any(axis=1).all():
            raise ValueError(
                f"The data leave open the weights of {listed(parents)} on {v!r}. A hidden cause "
                "ties one of them to it, or one follows from the others or from the context."
            )
        if v not in few and lacks_variance(fit.residuals[rows > 0]):
            fit = equation(0.5)
            heavy.append(v)
        for u, weight in zip(parents, fit.slopes, strict=False):
            weights[u, v] = weight
            noise[v] -= weight * values[u]
        centre = 0 if v in few else np.median(fit.residuals[rows > 0])
        levels[v] = nuisance.coefficients(np.atleast_2d(noise[v] - fit.residuals + centre), rows)[0]

    joint = [v for v in dag if ties[v] or nuisance]
    noise[joint] = noise[joint].dropna()  # they are drawn by whole rows
    model = FittedSEM(weights, noise={v: e.dropna().to_numpy() for v, e in noise.items()})
    model.joint = joint
    model.nuisance = nuisance
    model.levels = levels
    model.codes = {v: {x: i for i, x in enumerate(labels)} for v, labels in table.labels.items()}
    model.yes_or_no = [v for v in few if set(values[v].dropna()) == {0, 1}]
    model.graph.graph.update(bidirected=[*ties.edges], given=table.counts["given"])
    notes = {
        "Every equation is adjusted for {}.": nuisance.names,
        "The noise of {} may have no variance, so its equation gives the median.": heavy,
        "The equation for {} gives a mean, and samples fall between its few values.": few,
        "Hidden causes tie the noises of {}, which share the blame.": [*filter(ties.degree, dag)],
    }
    model.notes = tuple(text.format(listed(names)) for text, names in notes.items() if names)
    return model


class FittedSEM(LinearSEM):
    """A `LinearSEM` that knows the labels and the context of its table.

    A fitted noise is the array of the values that were seen.
    """

    notes: tuple[str, ...]
    codes: Mapping[Name, Mapping[Any, int]]
    yes_or_no: list[Name]
    joint: list[Name]  # those whose noises are drawn from the same row
    nuisance: Nuisance
    levels: Mapping[Name, Floats]  # the coefficients of the nuisance in each typical noise

    def intervene(self, values: Mapping[Any, Any]) -> LinearSEM:
        """Return the model under do(...). A value may be one of the column's labels."""
        model = super().intervene({v: self._code(v, value) for v, value in values.items()})
        ties = filter(values.keys().isdisjoint, self.graph.graph["bidirected"])
        model.graph.graph.update(self.graph.graph, bidirected=[*ties])
        model.__dict__ = vars(self) | vars(model)
        return model

    def _code(self, name: Name, value: Any) -> Any:
        codes = self.codes.get(name, {})
        if isinstance(value, str):
            check_choice(f"The label of {name!r}", value := value.strip(), codes)
        return codes.get(value, value)

    def _numbers(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy()
        for name in self.codes.keys() & frame:
            frame[name] = [self._code(name, value) for value in frame[name]]
        return super()._numbers(frame)

    def _noises(self, n: int, rng: np.random.Generator) -> Floats:
        shared = rng.random(n)
        return np.vstack(
            [
                e[((shared if v in self.joint else rng.random(n)) * len(e)).astype(int)]
                if isinstance(e, np.ndarray)
                else draw(e, (1, n), rng)
                for v, e in self.noise.items()
            ]
        )

    def _typical(self, frame: pd.DataFrame) -> pd.DataFrame:
        design = self.nuisance.design_for(frame)
        return pd.DataFrame(
            {
                v: e if isinstance(e, Real) else design @ self.levels[v]
                for v, e in self.noise.items()
            },
            frame.index,
        )

    def _response(self, name: Name, shift: Any, seen: Any, shock: Any) -> Any:
        if name not in self.yes_or_no or not shift.any():
            return shift
        # A yes is a uniform noise below the chance. A rise turns some noes, and a fall some yeses.
        old, new = np.clip([seen - shock, seen - shock + shift], _SURE, 1 - _SURE)
        return np.where(new > old, (1 - seen) / (1 - old), seen / old) * (new - old)

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self.notes])
