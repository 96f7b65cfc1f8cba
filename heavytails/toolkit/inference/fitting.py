"""A linear model fitted to a table, along a graph."""

from collections.abc import Mapping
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

    It uses least squares, or median regression where the noise has no variance. Noises that the
    context ties together are drawn from the same row. A sample never has a noise beyond those
    seen. The model's ``notes`` say what was done, and where to doubt it.

    Parameters
    ----------
    data : DataFrame or 2-D array
        Each equation uses the rows that have its columns. Two labels, or ordered ones, count as
        0, 1, ..., and the model's ``codes`` say how. A parent with more labels is context: it gives
        every equation a level for each label, and `counterfactual` can set it. So do a panel's
        units and times, and the calendar of a dated series.
    graph : Result, LinearSEM, networkx.DiGraph or list of (cause, effect)
        With no lags, no undirected edges (see `Result.to_dag`), and no hidden common cause.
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
    for edge in observed_edges(with_hidden_causes(hidden, edges)):
        if edge.symmetric:
            raise ValueError(
                f"A hidden cause ties {edge}, but the noises of a LinearSEM are independent. Use "
                "effect, or leave one of the two out of the graph."
            )
        dag.add_edge(edge.source, edge.target)
    values = table.to_pandas()
    nuisance = table.nuisance
    few = [v for v in compress(table.names, table.few_valued) if dag.pred[v]]
    weights, noise, levels, heavy = {}, {}, {}, []
    for v, parents in dag.pred.items():
        rows, z = complete([values[u] for u in (*parents, v)])
        x = z[:-1]
        y = z[-1]
        fit = regress(y, x, nuisance, rows, None)
        if not fit.pull.any(axis=1).all():
            raise ValueError(
                f"Of {listed(parents)}, the parents of {v!r}, one follows from the others or from "
                "the context."
            )
        if v not in few and lacks_variance(fit.residuals[rows > 0]):
            fit = regress(y, x, nuisance, rows, 0.5)
            heavy.append(v)
        for u, weight in zip(parents, fit.slopes, strict=True):
            weights[u, v] = weight
        noise[v] = np.where(rows, y - fit.slopes @ x, np.nan)
        centre = 0 if v in few else np.median(fit.residuals[rows > 0])
        levels[v] = nuisance.coefficients(noise[v][None] - fit.residuals + centre)[0]

    # Context ties the noises together, so they are then drawn by whole rows.
    seen = pd.DataFrame(noise).dropna(how="any" if nuisance else "all")
    model = FittedSEM(weights, noise={v: e.dropna().to_numpy() for v, e in seen.items()})
    model.nuisance = nuisance
    model.levels = levels
    model.codes = {v: {x: i for i, x in enumerate(labels)} for v, labels in table.labels.items()}
    model.yes_or_no = [v for v in few if set(values[v].dropna()) == {0, 1}]
    model.graph.graph["given"] = table.counts["given"]
    notes = {
        "Every equation is adjusted for {}.": nuisance.names,
        "The noise of {} may have no variance, so its equation gives the median.": heavy,
        "The equation for {} gives a mean, and samples fall between its few values.": few,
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
    nuisance: Nuisance
    levels: Mapping[Name, Floats]  # the coefficients of the nuisance in each typical noise

    def intervene(self, values: Mapping[Any, Any]) -> LinearSEM:
        """Return the model under do(...). A value may be one of the column's labels."""
        model = super().intervene({v: self._code(v, value) for v, value in values.items()})
        model.graph.graph = self.graph.graph
        vars(model).update(vars(self) | vars(model))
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
                e[((shared if self.nuisance else rng.random(n)) * len(e)).astype(int)]
                if isinstance(e, np.ndarray)
                else draw(e, (1, n), rng)
                for e in self.noise.values()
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
