"""The causal tail coefficients of a whole table, which may have gaps or be a time series."""

from itertools import product

import numpy as np
import pandas as pd
import scipy

from .._core.ranks import ranks_of
from .._core.support import Bools, Floats, equal_rows, progress
from .._core.table import MIN_ROWS, Data, Given, check_table
from .gamma import check_k, coefficient_matrix, extreme_weights, rank_scores
from .lags import check_lags, window_maxima
from .sides import check_tails

_LEVEL = 0.001  # the chance that random gaps in a column are taken to hide extremes


def tail_coefficients(
    data: Data,
    *,
    k: int | None = None,
    tail: str = "upper",
    given: Given = None,
    lags: int | None = None,
    rerank: bool = True,
) -> pd.DataFrame:
    r"""Estimate the causal tail coefficient of every ordered pair of columns (Gnecco, 2018).

    With :math:`R_{mj}` the mid-rank of row m in column j,

    .. math:: \hat\Gamma_{ij} = \frac1k \sum_{m : R_{mi} > n - k} \frac{R_{mj}}{n + 1}.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation. With gaps, each pair uses the n rows that it shares.
    k : int, optional
        The number of extreme rows, from 2 to n − 1. By default ⌊√n / 2⌋, and at least 2.
    tail : {"upper", "lower", "both"}
        "lower" is Γ of the negated data. "both" gives Ψ, which also sees negative effects: the
        mean of :math:`|2 R_{mj} / (n + 1) - 1|` over the ⌊k/2⌋ rows at either end of i.
    given : name or list of names, optional
        Measured confounders or groups. The coefficients are those of the residuals on them.
        A panel's units and a dated series' calendar are removed in the same way.
    lags : int, optional
        Use the most extreme of j's ranks at times t to t + `lags`, after Bodik, Paluš and Pawlas
        (doi:10.1007/s10687-023-00479-5). By default 0, unless the index holds dates and one
        column clearly leads another. It is then the longest such delay, up to 12.
    rerank : bool
        Rank those maxima again, so that ½ still means no link. False is the published form.

    Returns
    -------
    DataFrame
        ``.loc[i, j]`` is how extreme j is, given that i is. It is NaN if they share too few rows,
        or if j tends to be missing when i is extreme. ``.attrs`` holds `k`, `tail`, and any
        `lags` and "adjusted_for". With gaps, ``.attrs["n_rows"][i][j]`` counts the shared rows.

    Examples
    --------
    >>> import heavytails as ht
    >>> data = ht.LinearSEM({("rain", "river"): 0.8}).sample(10_000, rng=0)
    >>> gamma = ht.tail_coefficients(data)
    >>> bool(gamma.loc["rain", "river"] > 0.95 > gamma.loc["river", "rain"])
    True
    """
    table, tail = check_tails(check_table(data, by_rank=True, gaps=True, given=given), k, tail)
    lags = check_lags(lags, table, tail)
    count = check_k(k, table.n)
    if lags or table.has_gaps:
        columns = table.timeline.checked().lay(table.columns) if lags else table.columns
        gamma = on_shared_rows(columns, k, tail, lags, rerank)
    else:
        gamma = coefficient_matrix(table.columns, count, tail)
    np.fill_diagonal(gamma, np.nan)
    frame = table.frame(gamma)
    attrs = {"k": count, "tail": tail, "lags": lags, "adjusted_for": table.adjusted_for}
    frame.attrs = {key: value for key, value in attrs.items() if value}
    if table.has_gaps:
        held = np.isfinite(table.columns).astype(int)
        frame.attrs["n_rows"] = table.frame(held @ held.T).to_dict("index")
    return frame


def on_shared_rows(
    columns: Floats, k: int | None, tail: str, lags: int, rerank: bool = True
) -> Floats:
    """Compute each Γ from the rows that its pair shares, or give NaN where gaps hide it."""
    fewest = max(MIN_ROWS, (k or 0) + 1)
    gamma = np.full((len(columns),) * 2, np.nan)
    partners = window_maxima(columns, tail, lags) if lags else columns
    # Columns that lack the same rows go together, so that they are ranked only once.
    for i, j in progress(list(product(equal_rows(np.isnan(columns)), repeat=2)), "pairs"):
        shared = np.flatnonzero(np.isfinite(columns[i[0]] + partners[j[0]]))
        if len(shared) >= fewest:
            weights = extreme_weights(columns[i][:, shared], check_k(k, len(shared)), tail)
            scores = partners[j].take(shared, axis=1)
            if rerank or not lags:
                scores = rank_scores(ranks_of(scores), "upper" if lags else tail)
            gamma[np.ix_(i, j)] = weights @ scores.T / weights[0].sum()
    np.fill_diagonal(gamma, np.nan)
    if np.isnan(gamma).all():
        raise ValueError(
            f"With lags={lags}, no two columns share the {fewest} rows that are needed. "
            "Use fewer lags, a smaller k, or columns with fewer gaps."
        )
    return np.where(unseen_extremes(columns, tail), np.nan, gamma)


def unseen_extremes(columns: Floats, tail: str) -> Bools:
    """Mark [i, j] if j is missing in more of i's extreme rows than chance allows.

    The pair's shared rows then cut off the tail of i, which makes any link look lopsided.
    """
    gaps = np.isnan(columns)
    counts = (~gaps).sum(axis=1, keepdims=True)
    k = check_k(None, counts.min())
    lost = extreme_weights(columns, k, tail) @ gaps.T
    usual = ~gaps / counts @ gaps.T
    return scipy.special.bdtrc(lost - 1, k, usual) < _LEVEL / len(columns)
