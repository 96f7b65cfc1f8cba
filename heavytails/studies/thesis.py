"""The simulation study of Gnecco's thesis (2018, chapter 5)."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy

from .._core.options import check_choice
from .._core.result import Result
from .._core.support import Seed
from .._core.table import Table
from ..methods.tail_orders import ALGORITHMS, tail_orders
from ..models.sem import LinearSEM
from .cache import Folder
from .runner import fits
from .scenarios import Draw, Scenario

# Pairs of cause and effect. A and B are hidden.
_GRAPHS = {
    "chain": "X1 X2, X2 X3, X3 X4, X4 X5",
    "polytree": "X1 X3, X2 X3, X2 X4, X3 X5, X5 X6",
    "non_polytree": "X1 X3, X2 X3, X2 X4, X3 X5, X4 X5, X5 X6",
    "confounded": "X1 X2, X2 X3, X3 X4, A X1, A X2, B X2, B X3",
}


def gnecco_scenarios() -> dict[tuple[str, int, int, float], Scenario]:
    """Return the thesis's 180 scenarios, keyed by ``(graph, n, alpha, b)``.

    The noise is Student's t with `alpha` degrees of freedom, and each data set has fresh
    weights from U(0, 2b). The thesis states the edges of "chain" and "polytree". Those of
    "non_polytree" and "confounded" are inferred from its tables.

    Returns
    -------
    dict
        Each value takes a random generator, and returns a data set with its true graph.

    Examples
    --------
    >>> data, truth = gnecco_scenarios()["chain", 100, 2, 1.0](np.random.default_rng(0))
    >>> list(truth.edges)
    [('X1', 'X2'), ('X2', 'X3'), ('X3', 'X4'), ('X4', 'X5')]
    """
    settings = product(_GRAPHS, (100, 1_000, 10_000), range(1, 6), (0.5, 1.0, 1.5))
    return {
        (graph, n, alpha, b): partial(_draw, _GRAPHS[graph], n, scipy.stats.t(alpha), b)
        for graph, n, alpha, b in settings
    }


def _draw(pairs: str, n: int, noise: Any, b: float, rng: np.random.Generator) -> Draw:
    weights = {edge: rng.uniform(0, 2 * b) for edge in re.findall(r"(\w+) (\w+)", pairs)}
    sem = LinearSEM(weights, noise=noise, hidden=[v for v in "AB" if v in pairs])
    return sem.sample(n, rng=rng), sem.graph


def gnecco_2018(
    *,
    repetitions: int = 200,
    algorithms: Iterable[str] = ("drop", "regress", "remove", "fast"),
    n_jobs: int | None = -1,
    rng: Seed = None,
    cache: Folder | None = None,
) -> pd.DataFrame:
    """Recompute the thesis's 16 tables, on the upper tail with k = ⌊√n / 2⌋.

    Parameters
    ----------
    repetitions : int
        Data sets for each of the 180 scenarios.
    algorithms : str, or list of str
        Those of `tail_order`. Add "ease" to compare it with the thesis's four.
    n_jobs, rng, cache
        As in `run`, which sees the same data sets from `gnecco_scenarios` with the same `rng`.

    Returns
    -------
    DataFrame
        Columns ``graph``, ``algorithm``, ``n``, ``alpha``, ``b`` and ``q``, the share of data
        sets with a valid order. Its standard error is √(q(1 − q) / repetitions).

    Examples
    --------
    >>> gnecco_2018(repetitions=1, n_jobs=1, rng=0).shape
    (720, 6)
    """
    algorithms = (algorithms,) if isinstance(algorithms, str) else tuple(algorithms)
    for algorithm in algorithms:
        check_choice("algorithm", algorithm, ALGORITHMS)
    table = fits(
        gnecco_scenarios(),
        {algorithms: partial(_all_orders, algorithms)},  # which share Γ
        repetitions=repetitions,
        scores="q",
        n_jobs=n_jobs,
        rng=rng,
        cache=cache,
    )
    # A data set that is refused yields no valid order.
    q = table.groupby(["scenario", "method"], sort=False)["q"].sum() / repetitions
    rows = [(graph, name, *setting, value) for ((graph, *setting), name), value in q.items()]
    return pd.DataFrame(rows, columns=["graph", "algorithm", "n", "alpha", "b", "q"])


def _all_orders(algorithms: Iterable[str], data: pd.DataFrame) -> dict[str, Result]:
    table = Table(tuple(data), np.ascontiguousarray(data.to_numpy().T))  # which needs no check
    return tail_orders(table, algorithms=algorithms, tail="upper")


def gnecco_published() -> pd.DataFrame:
    """Return the 697 legible Q values of the thesis's tables 5.1 to 5.16, as `gnecco_2018` does.

    Returns
    -------
    DataFrame
        One row for each published value.

    Examples
    --------
    >>> len(gnecco_published())
    697
    """
    return pd.read_csv(Path(__file__).with_name("thesis_q.csv"))
