"""What every loader returns."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd

from .._core.edges import Pair
from .._core.support import nx

CATALOGUE = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text("utf-8"))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """A real table with its credit. A method can be given `data`, or the whole `Dataset`.

    Attributes
    ----------
    data : DataFrame
        One row per observation. Dates and groups are in the index.
    truth : networkx.DiGraph or None
        The graph that knowledge of the subject suggests, if there is one. Pairs with a hidden
        common cause are listed in ``truth.graph["bidirected"]``.
    about : str
        What was measured, in which units, and how far `truth` can be trusted.
    credit : str
        Whom to cite.
    variables : DataFrame or None
        Facts about the columns, one row for each, where the source gives any.
    tiers : tuple of tuples, or None
        Groups of columns, earliest first, as ``tiers=`` takes them.
    weight : float
        How much the table counts in the collection that it comes from.
    """

    data: pd.DataFrame
    truth: nx.DiGraph | None = None
    about: str
    credit: str
    variables: pd.DataFrame | None = None
    tiers: tuple[tuple[str, ...], ...] | None = None
    weight: float = 1.0

    def to_pandas(self) -> pd.DataFrame:
        """Return `data`."""
        return self.data

    def __repr__(self) -> str:
        size = f"{len(self.data):,} rows and {self.data.shape[1]} columns."
        return "\n".join(fill(text, 88) for text in (size, self.about, f"Credit: {self.credit}"))


def described(
    data: pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    edges: Iterable[Pair] = (),
    bidirected: Iterable[Pair] = (),
    **facts: Any,
) -> Dataset:
    """Choose and rename a table's `columns`, and join it to its true graph and other facts."""
    if columns:
        data = renamed(data, columns)
    truth = nx.DiGraph(bidirected=list(map(tuple, bidirected)))
    truth.update(edges, data.columns)
    return Dataset(data=data, truth=truth if edges else None, **facts)


def renamed(table: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Keep only some columns, under new names."""
    return table[list(columns)].rename(columns=columns)
