"""The scores that a study can ask for by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeAlias

import numpy as np

from .. import metrics
from .._core.options import check_choice
from .._core.result import Result
from .._core.support import nx

Named: TypeAlias = Mapping[str, Callable[[Result, "nx.DiGraph"], float]]
Scores: TypeAlias = Iterable[str] | Named


def _kendall(order: tuple[str, ...], truth: nx.DiGraph) -> float:
    """Kendall's τ, which is defined only where one order alone is valid."""
    latest = metrics.topological_matrix(truth).sum().sort_values()  # place of each, in any order
    return metrics.kendall_tau(order, list(latest.index)) if latest.is_unique else np.nan


_OF_ORDER: dict[str, Callable[..., float]] = {
    "q": metrics.is_valid_order,
    "reversed": metrics.reversed_share,
    "kendall": _kendall,
}


def _score(name: str, result: Result, truth: nx.DiGraph) -> float:
    """Return NaN if the result lacks the order or the edges that the score needs."""
    if name in _OF_ORDER:
        return np.nan if result.order is None else _OF_ORDER[name](result.order, truth)
    return np.nan if result.edges is None else metrics.edge_scores(result, truth)[name]


def check_scores(scores: Scores) -> Named:
    """Return the scoring functions by name."""
    if isinstance(scores, Mapping):
        return scores
    names = [scores] if isinstance(scores, str) else list(scores)
    for name in names:
        check_choice("score", name, [*_OF_ORDER, "shd", "precision", "recall", "f1"])
    return {name: partial(_score, name) for name in names}
