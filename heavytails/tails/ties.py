"""Equal values in a tail, which come from rounding or from a cap."""

import numpy as np

from .._core.ranks import mid_ranks
from .._core.support import Floats, Name


def unrounded(ordered: Floats) -> tuple[Floats, float]:
    """Spread each tie of sorted values evenly over its rounding cell. Also return a cell's width.

    A step that would move an estimate by less than about a third of its standard error is ignored.
    """
    levels, counts = np.unique(ordered, return_counts=True)
    step = np.diff(levels).min(initial=np.ptp(levels))
    n = len(ordered)
    if len(levels) == n or 2 * step * np.sqrt(n) <= np.median(ordered) - levels[0]:
        return ordered, 0.0
    offsets = np.arange(1, n + 1) - mid_ranks(ordered, ordered)
    return ordered + step * offsets / counts.repeat(counts), step


def largest(descending: Floats, k: int) -> Floats:
    """Return the k + 1 largest values, with any rounding undone."""
    return unrounded(np.sort(descending[descending >= descending[k]]))[0][::-1][: k + 1]


def check_not_capped(name: Name, top: Floats) -> None:
    """Refuse extreme values of which many tie for first place."""
    tied = np.count_nonzero(top == top.max())
    if tied > max(2, len(top) / 5):
        raise ValueError(
            f"The tail of {name!r} is not resolved: {tied} of its {len(top)} most extreme values "
            "tie for first place, as after a cap or coarse rounding."
        )
