"""Tails and tail coefficients: evd, extRemes and causalXtreme."""

from __future__ import annotations

import pandas as pd
from numpy.typing import ArrayLike

from .._core.options import check_choice
from .._core.support import nx
from .._core.table import Data, Table, check_column, check_table
from ..tails.gamma import check_k
from . import convert
from .answers import Answer, RResult, Source, ask


def fit_gpd(x: ArrayLike, *, threshold: float, package: str = "evd") -> Answer[pd.Series]:
    """Fit a generalised Pareto law to the excesses of `x`, with "evd" or "extRemes".

    The value holds ``shape`` (ξ), ``scale``, their standard errors ``shape_se`` and ``scale_se``,
    and ``log_likelihood``. The optimisers run with their own defaults, and can stop early or
    fail when the excesses are far from 1 in size: change the units then.

    Returns
    -------
    Answer
        Its ``value`` is a Series of those five numbers.

    Examples
    --------
    >>> import heavytails as ht
    >>> losses = ht.r.dataset("evd", "lossalae")["Loss"] / 1e5
    >>> print(ht.r.fit_gpd(losses, threshold=1).value["shape"].round(2))
    0.25
    """
    check_choice("package", package, ("evd", "extRemes"))
    values = check_column(x).columns[0]
    if (above := (values > threshold).sum()) < 3:
        raise ValueError(f"A fit needs 3 values above the threshold, but there are {above}.")
    source = ask(package, "fit_gpd", x=values, threshold=float(threshold))
    labels = ["scale", "shape", "scale_se", "shape_se", "log_likelihood"]
    return Answer(pd.Series(source.raw["fit"], index=labels), source)


def tail_coefficients(
    data: Data, *, k: int | None = None, tail: str = "upper"
) -> Answer[pd.DataFrame]:
    """Run ``causalXtreme::causal_tail_matrix``, for Γ (tail "upper") or Ψ ("both").

    The default `k` is this package's. The values are left as R computes them: it divides ranks
    by n and not n + 1, and gives tied values the order of their rows.

    Returns
    -------
    Answer
        Its ``value`` is the matrix, in which the row is the variable conditioned on.
    """
    table, _, source = _causal_xtreme("causal_tail_matrix", data, k, tail)
    return Answer(table.frame(source.raw["coefficients"]), source)


def tail_dependence(data: Data, *, k: int | None = None) -> Answer[float]:
    """Run ``extRemes::taildep`` on two columns. It leaves out values tied with its threshold.

    Returns
    -------
    Answer
        Its ``value`` is the estimate of χ.
    """
    table = check_table(data, by_rank=True)
    if table.p > 2:
        raise ValueError(f"data must be two columns, but it has {table.p}.")
    q = 1 - (check_k(k, table.n) - 1e-6) / table.n  # so that R's floor(nq) is n − k
    x, y = table.columns
    source = ask("extRemes", "taildep", x=x, y=y, q=q)
    return Answer(source.raw["chi"].item(), source)


def ease(data: Data, *, k: int | None = None, tail: str = "upper") -> RResult:
    """Run ``causalXtreme::ease`` on the "upper" tail or on "both", with this package's `k`.

    Returns
    -------
    RResult
        The order, causes first.
    """
    table, k, source = _causal_xtreme("ease", data, k, tail)
    return convert.result(table.names, source, k=k, tail=tail)


def population_psi(graph: nx.DiGraph, *, tail_index: float) -> Answer[pd.DataFrame]:
    """Evaluate causalXtreme's formula for Ψ on a DAG whose edges have a ``weight``.

    It reads ancestors from the graph, and so is wrong where paths cancel.

    Returns
    -------
    Answer
        Its ``value`` is the matrix, in which the row is the variable conditioned on.
    """
    if not tail_index > 0:
        raise ValueError(f"tail_index must be positive, but it is {tail_index!r}.")
    names, weights = convert.dag_matrix(graph, weight="weight")
    source = ask("causalXtreme", "psi_matrix", weights=weights, tail_index=float(tail_index))
    return Answer(pd.DataFrame(source.raw["coefficients"], names, names), source)


def _causal_xtreme(
    function: str, data: Data, k: int | None, tail: str
) -> tuple[Table, int, Source]:
    check_choice("tail", tail, ("upper", "both"))
    table = check_table(data, by_rank=True)
    k = check_k(k, table.n)
    return table, k, ask("causalXtreme", function, x=table.columns.T, k=k, both=tail == "both")
