"""What the user knows in advance: `before`, `tiers` and `forbid`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .ancestry import ancestry
from .options import check_choice, listed
from .support import Bools, Ints, Name

Before: TypeAlias = Iterable[tuple[Name, Name]] | None
Forbid: TypeAlias = Before
Tiers: TypeAlias = Iterable[Iterable[Name]] | None


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Prior knowledge as two p × p matrices.

    Attributes
    ----------
    required : ndarray of bool
        [i, j] says that i precedes j. It is transitive, so it holds within any subset too.
    forbidden : ndarray of bool
        [i, j] says that there is no edge i → j. It includes ``required.T``.
    """

    required: Bools
    forbidden: Bools

    def take(self, variables: Ints | range) -> "Knowledge":
        """Select variables as `Table.take` does."""
        kept = np.ix_(variables, variables)
        return Knowledge(self.required[kept], self.forbidden[kept])


def check_knowledge(
    names: Sequence[Name], *, before: Before = None, tiers: Tiers = None, forbid: Forbid = None
) -> Knowledge:
    """Check that the knowledge names columns and does not contradict itself."""
    required, forbidden = np.zeros((2, len(names), len(names)), dtype=bool)

    def located(option: str, name: Name) -> int:
        check_choice(option, name, names)
        return names.index(name)

    for option, pairs, matrix in [("before", before, required), ("forbid", forbid, forbidden)]:
        for pair in _entries(option, pairs):
            if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
                raise ValueError(
                    f"{option} takes a list of pairs, such as [('rain', 'river')], "
                    f"but it holds {pair!r}."
                )
            matrix[tuple(located(option, name) for name in pair)] = True
    earlier: list[int] = []
    for tier in _entries("tiers", tiers):
        members = [
            located("tiers", v) for v in (tier if pd.api.types.is_list_like(tier) else [tier])
        ]
        required[np.ix_(earlier, members)] = True
        earlier += members
    closed = ancestry(required)
    if cycle := listed(compress(names, closed.diagonal())):
        raise ValueError(f"The knowledge contradicts itself: it has a cycle through {cycle}.")
    return Knowledge(closed, forbidden | closed.T)


def _entries(option: str, value: Iterable[Any] | None) -> list[Any]:
    """List an option. An iterator that an earlier call has used up must not pass for none."""
    entries = [] if value is None else list(value)
    if isinstance(value, Iterator) and not entries:
        raise ValueError(f"{option} is an iterator that is used up. Pass {option}=list(...).")
    return entries
