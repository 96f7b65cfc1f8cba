"""Ranks from 1 up, among the values that exist. Ties share their mid-rank."""

import numpy as np

from .support import Floats


def ranks_of(columns: Floats) -> Floats:
    """Rank each row of a (p, n) array. Gaps stay gaps."""
    ranks = np.empty_like(columns)
    for row, column, order in zip(ranks, columns, columns.argsort(), strict=True):
        ordered = column[order]
        row[order] = mid_ranks(ordered, ordered) if _ties(ordered) else np.arange(1, len(row) + 1)
    ranks[np.isnan(columns)] = np.nan
    return ranks


def mid_ranks(ordered: Floats, values: Floats) -> Floats:
    """Look up the ranks of `values` in the sorted column that they come from."""
    below = ordered.searchsorted(values)
    if _ties(ordered):
        return (below + ordered.searchsorted(values, side="right") + 1) / 2
    return np.add(below, 1.0)


def _ties(ordered: Floats) -> np.intp:
    return np.count_nonzero(ordered[1:] == ordered[:-1])


def centred(ranks: Floats) -> Floats:
    """Give each row mean 0 and mean square 1, and put 0 in its gaps."""
    x = ranks - np.nanmean(ranks, axis=1, keepdims=True)
    return np.nan_to_num(x / np.nanstd(x, axis=1, keepdims=True).clip(1e-6))
