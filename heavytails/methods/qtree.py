"""QTree (Tran, Buck and Klüppelberg, arXiv:2102.06197): a river network from its floods."""

import numpy as np

from .._core.support import Bools, Floats, Ints
from ..graphs.arborescence import cheapest_tree

_LOW = 0.05  # the authors' quantile for the floor of the log-ratios


def qtree(flows: Floats, q: float) -> Bools:
    """Mark the edges i → j of the cheapest tree towards one outlet. `flows` has a row per gauge.

    The cost is the squared distance from the mean of log Xⱼ − log Xᵢ to its 5% quantile, where Xᵢ
    reaches its q-quantile. As in the authors' program, it is divided by j's number of values.
    A dry gauge gets half of its least flow, so that it has a logarithm.
    """
    dry = np.nanmin(np.where(flows > 0, flows, np.inf), axis=1, keepdims=True) / 2
    logs, gaps = np.log(flows.clip(dry)), []
    for source, limit in zip(logs, quantiles(logs, [q]), strict=True):
        ratios = (logs - source).compress(source >= limit, axis=1)
        gaps.append(mean(ratios) - quantiles(ratios, [_LOW])[:, 0])
    return cheapest_arrows(np.square(gaps) / count(logs))


def cheapest_arrows(cost: Floats) -> Bools:
    """Mark the edges of `cheapest_tree`."""
    return cheapest_tree(cost)[:, None] == np.arange(len(cost))


def count(values: Floats) -> Ints:
    """Count the values that each row has."""
    return (~np.isnan(values)).sum(axis=-1)


def mean(values: Floats) -> Floats:
    """Average the values that each row has. Unlike np.nanmean, it obeys np.errstate."""
    return np.nansum(values, axis=-1) / count(values)


def quantiles(values: Floats, levels: list[float]) -> Floats:
    """Do what np.nanquantile does along each row, without its loop in Python."""
    ordered, places = np.sort(values), np.outer(count(values) - 1, levels)
    low, high = (np.take_along_axis(ordered, f(places).astype(int), 1) for f in (np.floor, np.ceil))
    return low + (high - low) * (places % 1)
