"""Random models, as the sources draw them. Variables are X1, X2, ... in a causal order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from .._core.ancestry import ancestry
from .._core.edges import Pair
from .._core.options import check_choice, check_count
from .._core.result import Result, edge_table
from .._core.support import Floats, Seed, nx
from ..models.sem import LinearSEM

_ERRORS = {
    "gamma": partial(stats.gamma, 2),
    "lognormal": partial(stats.lognorm, 1),
    "uniform": stats.uniform,
    "gaussian": stats.norm,
}


def _error_law(errors: str, scale: float = 1) -> Any:
    """A distribution with mean 0 and the given standard deviation."""
    check_choice("errors", errors, _ERRORS)
    law = _ERRORS[errors]()
    scale /= law.std()
    return _ERRORS[errors](loc=-scale * law.mean(), scale=scale)


def _signed(rng: np.random.Generator, low: float, high: float) -> float:
    return rng.uniform(low, high) * (1 if rng.random() < 0.5 else -1)


def _names(p: int) -> list[str]:
    return [f"X{i + 1}" for i in range(check_count("p", p, 2))]


def random_sem(
    p: int,
    *,
    noise: Any = None,
    positive: bool = False,
    confounded: bool = False,
    edge_probability: float | None = None,
    rng: Seed = None,
) -> LinearSEM:
    """Draw a linear model whose weights have a size from U(0.1, 0.9).

    Parameters
    ----------
    p : int
        The number of observed variables.
    noise : SciPy distribution, or a list of p of them
        By default Student's t with 2 degrees of freedom. Hidden causes take the first.
    positive : bool
        Make every weight positive, instead of drawing its sign.
    confounded : bool
        Give each pair a hidden common cause with probability 2 / (3(p − 1)).
    edge_probability : float, optional
        By default min(5 / (p − 1), ½).
    rng : int or Generator, optional

    Returns
    -------
    LinearSEM

    Examples
    --------
    >>> random_sem(4, rng=0).observed
    ('X1', 'X2', 'X3', 'X4')
    """
    rng = np.random.default_rng(rng)
    names = _names(p)
    chance = min(5 / (p - 1), 0.5) if edge_probability is None else edge_probability
    pairs = list(combinations(names, 2))
    edges = [pair for pair in pairs if rng.random() < chance]
    hidden: list[str] = []
    for pair in pairs:
        if confounded and rng.random() < 2 / (3 * (p - 1)):
            hidden.append(f"H{len(hidden) + 1}")
            edges += [(hidden[-1], child) for child in pair]
    weights = {e: rng.uniform(0.1, 0.9) if positive else _signed(rng, 0.1, 0.9) for e in edges}
    laws = noise if isinstance(noise, list | tuple) else [noise or stats.t(2)] * p
    by_name = dict(zip(names, laws, strict=True)) | dict.fromkeys(hidden, laws[0])
    return LinearSEM(weights, noise=by_name, hidden=hidden)


def wang_drton_sem(
    p: int, *, graph: str = "random", max_parents: int = 2, errors: str = "gamma", rng: Seed = None
) -> LinearSEM:
    """Draw a model of Wang and Drton's high-dimensional study.

    A chain with weights ±U(0.5, 1) makes the order unique. Further edges of weight ±0.2 come
    from random earlier variables or, in a "hub" graph, from one of the first three. Each error
    has a standard deviation from U(0.8, 1).

    Parameters
    ----------
    p : int
        The number of variables.
    graph : {"random", "hub"}
        Where the further edges start.
    max_parents : int
        The most parents of a variable in a random graph.
    errors : {"gamma", "lognormal", "uniform", "gaussian"}
        The law of the errors.
    rng : int or Generator, optional

    Returns
    -------
    LinearSEM

    Examples
    --------
    >>> wang_drton_sem(10, rng=0).graph.number_of_edges()
    17
    """
    check_choice("graph", graph, ["random", "hub"])
    check_count("max_parents", max_parents, 1)
    rng = np.random.default_rng(rng)
    names = _names(p)
    weights: dict[Pair, float] = {}
    for v in range(1, p):
        if graph == "hub":
            extra = rng.integers(3, size=int(v >= 3))
        else:
            most = min(max_parents - 1, v - 1)
            extra = rng.choice(v - 1, rng.integers(1, most + 1) if most else 0, replace=False)
        weights |= {(names[u], names[v]): _signed(rng, 0.2, 0.2) for u in extra}
        weights[names[v - 1], names[v]] = _signed(rng, 0.5, 1)
    return LinearSEM(weights, noise={v: _error_law(errors, rng.uniform(0.8, 1)) for v in names})


@dataclass(frozen=True, eq=False)
class MixedSEM:
    """A linear model whose errors are dependent wherever its graph has a bidirected edge.

    Attributes
    ----------
    weights : ndarray of shape (p, p)
        [i, j] is the weight of i → j.
    correlation : ndarray of shape (p, p)
        The correlations of the Gaussian copula that joins the errors.
    errors : {"lognormal", "gamma", "uniform", "gaussian"}
        The law of each error, which has mean 0 and variance 1.
    """

    weights: Floats
    correlation: Floats
    errors: str = "lognormal"

    @property
    def graph(self) -> nx.DiGraph:
        """The mixed graph, in the form of `Result.to_networkx`."""
        names = tuple(_names(len(self.weights)))
        edges = edge_table(names, self.weights, bidirected=self.correlation)
        return Result(edges=edges, variables=names).to_networkx()

    def sample(self, n: int, *, rng: Seed = None) -> pd.DataFrame:
        """Draw `n` independent rows."""
        p = len(self.weights)
        rng = np.random.default_rng(rng)
        normal = rng.multivariate_normal(np.zeros(p), self.correlation, n, method="cholesky")
        errors = _error_law(self.errors).ppf(special.ndtr(normal))
        return pd.DataFrame(errors @ np.linalg.inv(np.eye(p) - self.weights), columns=_names(p))


def random_bap(
    p: int,
    *,
    directed: int,
    bidirected: int,
    ancestral: bool = False,
    errors: str = "lognormal",
    rng: Seed = None,
) -> MixedSEM:
    """Draw a bow-free acyclic path diagram of Wang and Drton's study of hidden confounding.

    Weights are ±U(0.6, 1). Error correlations are ±U(0.3, 0.5), shrunk together if need be.

    Parameters
    ----------
    p : int
        The number of variables.
    directed, bidirected : int
        The numbers of edges. There are fewer bidirected ones if too few pairs qualify.
    ancestral : bool
        Put no bidirected edge between a variable and its ancestor.
    errors : {"lognormal", "gamma", "uniform", "gaussian"}
        The law of the errors.
    rng : int or Generator, optional

    Returns
    -------
    MixedSEM

    Examples
    --------
    >>> random_bap(5, directed=4, bidirected=2, rng=0).sample(100, rng=0).shape
    (100, 5)
    """
    rng = np.random.default_rng(rng)
    pairs = np.transpose(np.triu_indices(check_count("p", p, 2), 1))
    weights, links = np.zeros((2, p, p))
    for i, j in rng.permutation(pairs)[: check_count("directed", directed, 0, len(pairs))]:
        weights[i, j] = _signed(rng, 0.6, 1)
    barred = ancestry(weights != 0) if ancestral else weights
    free = [(i, j) for i, j in rng.permutation(pairs) if not barred[i, j]]
    for i, j in free[: check_count("bidirected", bidirected, 0)]:
        links[i, j] = links[j, i] = _signed(rng, 0.3, 0.5)
    while np.linalg.eigvalsh(links)[0] < -0.99:  # so that I + links is positive definite
        links *= 0.97
    return MixedSEM(weights, np.eye(p) + links, errors)
