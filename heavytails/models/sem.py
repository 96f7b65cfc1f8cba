"""Linear structural equation models: the simulated worlds in which the truth is known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import chain, compress, groupby
from numbers import Real
from types import MappingProxyType
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from .._core.edges import causal_order
from .._core.numbers import as_frame
from .._core.options import check_choice, check_count, listed, tail_sizes
from .._core.support import Floats, Name, Seed, nx
from .population import tail_shares

Rows: TypeAlias = pd.DataFrame | pd.Series
Weights: TypeAlias = Mapping[tuple[Any, Any], float]


class LinearSEM:
    r"""The model :math:`X_j = \sum_i w_{ij} X_i + \varepsilon_j`, with independent noises.

    Parameters
    ----------
    weights : mapping
        ``{(cause, effect): weight}``. The edges must not form a cycle.
    noise : SciPy distribution, or mapping from variables to distributions
        By default Student's t with 2 degrees of freedom. A mapping must cover every variable,
        and may add variables that have no edge. A number stands for a constant.
    hidden : iterable
        Variables that act, but are left out of samples and of tail coefficients.

    Attributes
    ----------
    variables : tuple
        In the order of `noise` if that is a mapping, and otherwise in order of first mention.
    observed : tuple
        The variables that are not hidden.
    graph : networkx.DiGraph
        The causal graph, with ``weight`` on its edges and ``hidden`` on its nodes.

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.LinearSEM({("rain", "river"): 0.8, ("river", "lake"): 0.5})
    >>> sem.sample(1_000, rng=0).shape
    (1000, 3)
    >>> print(sem.total_effects().loc["rain", "lake"])
    0.4
    """

    _join: np.ufunc = np.add  # how a variable takes in its inputs
    _family = "t"  # of the default noise, whose tail index is 2

    def __init__(
        self,
        weights: Weights,
        *,
        noise: Any = None,
        hidden: Iterable[Name] = (),
    ) -> None:
        if not hasattr(weights, "items"):
            raise TypeError(
                f"weights must map (cause, effect) to a number, not be a {type(weights).__name__}. "
                "For a model of your data along a result or a graph, call ht.fit_sem(data, result)."
            )
        for edge, weight in weights.items():
            if not (isinstance(edge, tuple) and len(edge) == 2 and np.isfinite(weight)):
                raise ValueError(
                    f"weights must map (cause, effect) to a finite number, not {edge!r}: {weight}."
                )
        self._weights = {edge: float(weight) for edge, weight in weights.items() if weight}
        named = dict.fromkeys(chain(*weights))
        if not isinstance(noise, Mapping):
            noise = dict.fromkeys(
                named, getattr(scipy.stats, self._family)(2) if noise is None else noise
            )
        if silent := named.keys() - noise:
            raise ValueError(f"noise gives no distribution for {listed(silent)}.")
        self._noise = dict(noise)
        self.variables = tuple(noise)
        self.hidden = (hidden,) if isinstance(hidden, str) else tuple(hidden)
        for name in self.hidden:
            check_choice("hidden", name, self.variables)
        self._seen = [name not in self.hidden for name in self.variables]
        self.observed = tuple(compress(self.variables, self._seen))
        self.graph = graph = nx.DiGraph()
        graph.add_nodes_from((name, {"hidden": name in self.hidden}) for name in self.variables)
        graph.add_weighted_edges_from((*edge, weight) for edge, weight in self.weights.items())
        self._steps = list(graph.in_edges(causal_order(graph), data="weight"))
        self._check()

    def _check(self) -> None:
        """Refuse weights and noises that this kind of model cannot have. A sum takes any."""

    @property
    def weights(self) -> Weights:
        """The nonzero weights, read-only. To change one, build a model from ``weights | {...}``."""
        return MappingProxyType(self._weights)

    @property
    def noise(self) -> Mapping[Any, Any]:
        """The distribution of each variable's noise, read-only."""
        return MappingProxyType(self._noise)

    def sample(self, n: int, *, rng: Seed = None) -> pd.DataFrame:
        """Draw `n` independent rows of the observed variables."""
        noises = self._noises(check_count("n", n, 1), np.random.default_rng(rng))
        values = self._propagate(noises, self._steps)
        return pd.DataFrame(values[self._seen].T, columns=list(self.observed), copy=False)

    def _noises(self, n: int, rng: np.random.Generator) -> Floats:
        # Neighbours that share a distribution are drawn in one call.
        runs = groupby(self.noise.values())
        return np.vstack([draw(law, (len([*run]), n), rng) for law, run in runs], dtype=float)

    def intervene(self, values: Mapping[Any, Any]) -> LinearSEM:
        """Return the model under do(...), which cuts the edges into each given variable.

        Parameters
        ----------
        values : mapping
            A number, a label or a SciPy distribution for each variable that is set from outside.

        Returns
        -------
        LinearSEM
        """
        for name in values:
            check_choice("variable", name, self.variables)
        weights = {edge: w for edge, w in self.weights.items() if edge[1] not in values}
        return type(self)(weights, noise={**self.noise, **values}, hidden=self.hidden)

    def counterfactual(self, rows: Rows, values: Mapping[Any, Any]) -> Rows:
        """Return the rows as they would have been under do(...), with their noises unchanged.

        Parameters
        ----------
        rows : DataFrame, or Series for one row
        values : mapping
            For each variable that is set from outside, a number or label, or one for each row.

        Returns
        -------
        DataFrame or Series
            A gap stays a gap, and spreads only where it hides the size of a change. In a fitted
            model, a yes-or-no column that responds holds the chance of a 1.

        Examples
        --------
        >>> import heavytails as ht
        >>> day = pd.Series({"dam": 4.0, "river": 9.0})
        >>> ht.LinearSEM({("dam", "river"): 0.5}).counterfactual(day, {"dam": 0}).to_dict()
        {'dam': 0.0, 'river': 7.0}
        """
        frame = _as_rows(rows)
        done = frame.copy()
        for name, value in values.items():
            check_choice("variable", name, [*self.observed, *self.graph.graph.get("given", ())])
            done[name] = value
        seen = self._numbers(frame)
        changed = self._numbers(done)
        shocks = self._shocks(frame)
        shifts = self._typical(done) - self._typical(frame)  # where the context is set
        for name in causal_order(self.graph):
            for parent in self.graph.pred[name]:
                shifts[name] += self.weights[parent, name] * shifts[parent]
            if name in values:
                shifts[name] = changed[name] - seen[name]
            elif name in seen:
                shifts[name] = self._response(name, shifts[name], seen[name], shocks[name])
                changed[name] += shifts[name]
        return changed.iloc[0] if isinstance(rows, pd.Series) else changed

    def blame(self, rows: Rows, outcome: Name) -> Rows:
        r"""Share out the outcome's excess over its typical value among the shocks that made it.

        The share of source a is :math:`H_{aj} (\varepsilon_a - m_a)` over the sum of these terms,
        where :math:`m_a` is the median noise, in a fitted model that of the row's own group and
        season. `plots.blame` draws the shares.

        Parameters
        ----------
        rows : DataFrame, or Series for one row
        outcome : name

        Returns
        -------
        DataFrame or Series
            A share for each variable. They add up to 1, and one below 0 worked against the excess.
            A shock that a gap or a hidden parent conceals has NaN, and the rest add up to less.

        Examples
        --------
        >>> import heavytails as ht
        >>> day = pd.Series({"dam": 4.0, "river": 10.0})
        >>> ht.LinearSEM({("dam", "river"): 0.5}).blame(day, "river").to_dict()
        {'dam': 0.2, 'river': 0.8}
        """
        check_choice("outcome", outcome, self.observed)
        frame = _as_rows(rows)
        effects = self.total_effects()[outcome]
        excess = self._numbers(frame)[outcome] - self._typical(frame) @ effects
        parts = self._shocks(frame) * effects
        parts.loc[:, effects == 0] = 0  # even where a gap hides the shock
        table = parts.iloc[:, self._seen].div(excess.replace(0, np.nan), axis=0) + 0.0
        return table.iloc[0] if isinstance(rows, pd.Series) else table

    def _shocks(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return each noise of each row, less its typical value."""
        x = self._numbers(frame).reindex(columns=self.variables)
        shocks = x - self._typical(frame)
        for cause, effect, weight in self._steps:
            shocks[effect] -= weight * x[cause]
        return shocks

    def _typical(self, frame: pd.DataFrame) -> pd.DataFrame:
        medians = [e if isinstance(e, Real) else e.median() for e in self.noise.values()]
        return pd.DataFrame([medians], frame.index, self.variables, float)

    def _response(self, name: Name, shift: Any, seen: Any, shock: Any) -> Any:
        """Return how far a variable moves when its parents push it by `shift`."""
        return shift

    def _numbers(self, frame: pd.DataFrame) -> pd.DataFrame:
        if absent := [name for name in self.observed if name not in frame]:
            raise ValueError(f"The rows lack {listed(absent)}. Use NaN for an unknown value.")
        return frame.reindex(columns=self.observed).astype("Float64").astype(float)

    def total_effects(self) -> pd.DataFrame:
        r"""Return :math:`H = (I - W)^{-1}`: [i, j] sums the weights of the paths from i to j.

        Hidden variables are included, and the diagonal is 1.
        """
        shocks = np.eye(len(self.variables))
        effects = self._propagate(shocks.copy(), self._steps)
        gross = self._propagate(shocks, [(u, v, abs(weight)) for u, v, weight in self._steps])
        effects[np.abs(effects) < 1e-13 * gross] = 0  # paths that cancel, up to rounding
        return pd.DataFrame(effects.T, index=self.variables, columns=self.variables)

    def tail_coefficients(self, *, tail: str = "upper") -> pd.DataFrame:
        r"""Return the population Γ (tail "upper" or "lower") or Ψ ("both").

        With positive weights and noises of equal scale and tail index α,

        .. math:: \Gamma_{ij} = \frac12 + \frac12
            \frac{\sum_{a : H_{aj} \ne 0} H_{ai}^\alpha}{\sum_a H_{ai}^\alpha}.

        Negative weights, cancelling paths, and noises that differ in scale, side or index are
        all allowed for. Each observed variable must have a power-law tail on the chosen side.

        Examples
        --------
        >>> import heavytails as ht
        >>> ht.LinearSEM({("rain", "river"): 1.0}).tail_coefficients().round(3)
               rain  river
        rain    NaN    1.0
        river  0.75    NaN
        """
        loadings, shares = self._tail_shares(tail)
        matrix = 0.5 + 0.5 * shares @ np.sign(tail_sizes(loadings, tail))
        np.fill_diagonal(matrix, np.nan)
        return pd.DataFrame(matrix, self.observed, self.observed)

    def tail_dependence(self, *, tail: str = "upper") -> pd.DataFrame:
        r"""Return the population :math:`\chi_{ij} = \sum_a \min(s_{ia}, s_{ja})`.

        Here :math:`s_{ia}` is the share of the extremes of i that are due to noise a.
        """
        _, shares = self._tail_shares(tail)
        matrix = [np.minimum(row, shares).sum(axis=1) for row in shares]
        return pd.DataFrame(matrix, self.observed, self.observed)

    def _tail_shares(self, tail: str) -> tuple[Floats, Floats]:
        """Treat the two tails of each noise as two non-negative noises, with opposite effects."""
        effects = self.total_effects().iloc[:, self._seen]
        loadings = np.vstack([effects, -effects])
        return loadings, tail_shares(loadings, self.noise.values(), self.observed, tail)

    def _propagate(self, values: Floats, steps: Iterable[Any]) -> Floats:
        """Turn rows of noise into rows of variables, in place, along edges in a causal order."""
        row = dict(zip(self.variables, values, strict=True))
        for cause, effect, weight in steps:
            self._join(row[effect], weight * row[cause], out=row[effect])
        return values

    def _equation(self, terms: list[str]) -> str:
        return " + ".join(terms).replace("+ -", "- ")

    def __repr__(self) -> str:
        lines = []
        for name in nx.topological_sort(self.graph):
            terms = [f"{self.weights[cause, name]:g} {cause}" for cause in self.graph.pred[name]]
            own = self.noise[name]
            right = self._equation([*terms, f"{own:g}" if isinstance(own, Real) else "noise"])
            mark = "  (hidden)" if name in self.hidden else ""
            lines.append(f"{name} = {right}{mark}")
        return "\n".join(lines)


def _as_rows(rows: Rows) -> pd.DataFrame:
    return as_frame(rows.to_frame().T.infer_objects() if isinstance(rows, pd.Series) else rows)


def draw(noise: Any, shape: tuple[int, int], rng: np.random.Generator) -> ArrayLike:
    """Sample a number, or either kind of SciPy distribution."""
    if isinstance(noise, Real):
        return np.full(shape, noise)
    if hasattr(noise, "rvs"):
        return noise.rvs(size=shape, random_state=rng)
    if hasattr(noise, "sample"):
        return noise.sample(shape, rng=rng)
    raise ValueError(f"noise must be a SciPy distribution, such as stats.t(2), not {noise!r}.")
