"""What the answers on many resamples have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..._core.ancestry import adjacency, ancestry
from ..._core.display import Display, shortened
from ..._core.edges import distinct
from ..._core.result import Result
from ..._core.support import Name

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Stability(Display):
    """What `bootstrap` returns. Frequencies are shares of the resamples that gave an answer.

    Attributes
    ----------
    precedes : DataFrame
        ``.loc[i, j]`` is how often i came before j. An answer with no order counts only where it
        has a directed path of lag 0 from i to j. The diagonal is NaN.
    edges : DataFrame or None
        ``source``, ``target``, ``kind``, ``frequency`` and the median ``weight`` when present,
        most frequent first, and ``lag`` if the answers have one. None for a method that finds
        only orders.
    results : tuple of Result
        The order and edges of each answer, for summaries of your own.
    failures : mapping
        Each error message, with the number of resamples that raised it.
    n_resamples : int
        The number of resamples, with the failed ones.
    block : int
        The number of consecutive rows that were drawn together.
    n_groups : int
        The number of groups, if whole groups were drawn, and otherwise 0.
    notes : tuple of str
    """

    precedes: pd.DataFrame
    edges: pd.DataFrame | None
    results: tuple[Result, ...]
    failures: Mapping[str, int]
    n_resamples: int
    block: int
    notes: tuple[str, ...]
    n_groups: int

    @property
    def ranking(self) -> tuple[Name, ...]:
        """The variables by how early they tend to come. Ties go by name, and mean nothing."""
        lead = (self.precedes - self.precedes.T).sum(axis=1).round(9).to_dict()
        return tuple(sorted(lead, key=lambda name: (-lead[name], str(name))))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw how often each variable precedes another. See `plots.bootstrap_heatmap`."""
        from ...plots.stability import bootstrap_heatmap

        return bootstrap_heatmap(self, ax=ax)

    def _lines(self) -> list[str]:
        blocks = f", in blocks of {self.block}" if self.block > 1 else ""
        units = f"{self.n_groups} groups" if self.n_groups else "rows"
        lines = [f"{self.results[0].method} on {self.n_resamples} halves of the {units}{blocks}"]
        if left_open := sum(result.order is None for result in self.results):
            lines.append(f"The order was left open in {left_open}.")
        if left_open < len(self.results):
            steps = [
                f"{a} before {b}: {self.precedes.at[a, b]:.0%}" for a, b in pairwise(self.ranking)
            ]
            lines += ["Neighbours in the average order:", *shortened(steps, ".precedes")]
        if self.edges is not None:
            common = self.edges.query("frequency >= 0.5")
            found = zip(Result(edges=common)._edge_list(), common["frequency"], strict=True)
            rows = [f"{edge}: {share:.0%}" for edge, share in found]
            lines += [
                f"Edges found at least half of the time: {len(rows) or 'none'}",
                *shortened(rows, ".edges"),
            ]
        if self.failures:
            lines.append(
                f"Left out: {sum(self.failures.values())} resamples on which the method failed, "
                f"most often with {next(iter(self.failures))}"
            )
        return [*lines, *self.notes]


def precedence(results: Sequence[Result], names: list[Name]) -> pd.DataFrame:
    """Return how often each variable comes before each other, in an order or along arrows."""
    counts = np.diag([np.nan] * len(names))
    for result in results:
        arrows = (e[:2] for e in result._edge_list() if e.kind == "directed" and not e.lag)
        counts += ancestry(adjacency(names, pairwise(result.order) if result.order else arrows))
    return pd.DataFrame(counts / len(results), names, names)


def edge_frequencies(results: Sequence[Result]) -> pd.DataFrame | None:
    """Return how often each edge is found, and its median weight."""
    columns = {name for result in results if result.edges is not None for name in result.edges}
    if not columns:
        return None
    found = [
        (*(sorted(e[:2], key=str) if e.symmetric else e[:2]), e.kind, e.lag, e.weight)
        for result in results
        for e in distinct(result._edge_list())
    ]
    keys = ["source", "target", "kind", "lag"]
    frame = pd.DataFrame(sorted(found, key=str), columns=[*keys, "weight"])
    frame = frame.groupby(keys, sort=False).weight.agg(frequency="size", weight="median")
    frame["frequency"] /= len(results)
    frame = frame.sort_values("frequency", ascending=False, kind="stable").reset_index()
    return frame if "lag" in columns else frame.drop(columns="lag")
