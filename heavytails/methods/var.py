"""VAR-LiNGAM: a vector autoregression, and then DirectLiNGAM on what is new in each row."""

import numpy as np
import pandas as pd

from .._core.context import adjusted
from .._core.knowledge import Before, Forbid, Knowledge, Tiers, check_knowledge
from .._core.options import check_count
from .._core.result import Result, edge_table
from .._core.support import Floats, Ints
from .._core.table import Data, check_table
from .._core.timeline import LONGEST_LAG
from .._numerics.gaps import complete
from .._numerics.parents import pruned_weights
from .._numerics.scaling import residual, standardise
from .pairwise import direct_order


def var_graph(values: Floats, p: int, knowledge: Knowledge) -> tuple[Ints, Floats]:
    """Return the order within a row, and weights[k, i, j] of i → j at lag k.

    Row p·k + v of the centred `values` is variable v at lag k.
    """
    order = direct_order(residual(values[:p], values[p:]), knowledge.required)
    m = len(values)
    forbidden = np.ones((m, m), dtype=bool)  # the past is not explained
    forbidden[:, :p] = np.resize(knowledge.forbidden, (m, p))  # the same at every lag
    weights = pruned_weights(values, np.r_[p:m, order], forbidden)
    return order, weights[:, :p].reshape(-1, p, p)


def var_lingam(
    data: Data, *, lags: int = 1, before: Before = None, tiers: Tiers = None, forbid: Forbid = None
) -> Result:
    r"""Fit a structural vector autoregression with non-Gaussian noise.

    The model of Hyvärinen, Zhang, Shimizu and Hoyer (2010) is

    .. math:: X_t = \sum_{k=0}^L B_k^\top X_{t-k} + \varepsilon_t,

    with an acyclic :math:`B_0`. Least squares on the past leaves residuals that follow a LiNGAM
    with weights :math:`B_0`. The BIC chooses :math:`L`, and `direct_lingam` the order and parents.
    The method assumes a stationary linear model with no hidden cause, and does not check that.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per time. Dates in the index put the rows in order, and show the gaps.
    lags : int
        The largest L to try.
    before, tiers, forbid : lists, optional
        Prior knowledge, as in `direct_lingam`. It holds at every lag.

    Returns
    -------
    Result
        The order within a row, and edges with a ``lag``, those from a series' own past included.

    Examples
    --------
    >>> import heavytails as ht
    >>> data = ht.LinearSEM({("rain", "river"): 0.8}).sample(2_000, rng=0)
    >>> ht.var_lingam(data.assign(river=data["river"].shift(2)), lags=3).settings
    {'lags': 2}
    """
    table = adjusted(check_table(data, regresses=True))
    knowledge = check_knowledge(table.names, before=before, tiers=tiers, forbid=forbid)
    p, most = table.p, check_count("lags", lags, 1, LONGEST_LAG)
    line = table.timeline.checked()
    stack = np.vstack([line.shift(table.standardised, lag) for lag in range(most + 1)])
    whole = complete(stack)
    if (n := whole.shape[1]) < len(stack) + 2:
        raise ValueError(
            f"With {p} columns, lags={most} needs {len(stack) + 2} rows whose last {most} steps "
            f"have no gap, but there are {n}. Use fewer lags, or discover."
        )
    whole = standardise(whole)

    def bic(k: int) -> float:
        innovations = residual(whole[:p], whole[p : p * (k + 1)])
        return n * np.linalg.slogdet(innovations @ innovations.T)[1] + k * p * p * np.log(n)

    lags = min(range(1, most + 1), key=bic)
    values = complete(stack[: p * (lags + 1)])
    order, weights = var_graph(values - values.mean(axis=1, keepdims=True), p, knowledge)
    edges = [
        edge_table(table.names, table.in_user_units(at_lag)).assign(lag=lag)
        for lag, at_lag in enumerate(weights)
    ]
    return Result(
        **table.counts | {"n_rows": values.shape[1]},
        order=table.named(order),
        edges=pd.concat(edges, ignore_index=True),
        variables=table.names,
        method="VAR-LiNGAM",
        settings={"lags": lags},
    )
