"""The effect of one series on another, at each lag, by local projections (Jordà, 2005).

Regressing a later outcome on today's cause and the past gives the response r to a surprise in the
cause. The cause has memory, so it responds too, by m. The effect d of a change that lasts for one
step solves r(h) = Σ m(j) d(h − j), and its running sum is the effect of a change that lasts.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ..._core.support import Floats, progress
from ..._core.timeline import Timeline
from .terms import Slope


def responses(
    line: Timeline, y: Floats, x: Floats, project: Callable[[Floats], Slope], horizon: int
) -> Floats:
    """Return d and the rows' influences on it, at each lag and in all. `project` fits a series."""

    def at_lag(series: Floats, lag: int) -> Floats:
        whole = project(later := line.shift(series, -lag))
        if not line.panel:
            return whole.estimate
        # A unit's mean holds its future, which biases a slope by a multiple of 1 / its length
        # (Nickell's bias). In each half of its times the bias is doubled, so this removes it.
        used = pd.Series(whole.fit.weights[line.order], line.order).groupby(line.units)
        late = (used.cumsum() > used.transform("sum") / 2).sort_index()
        halves = [project(np.where(half, later, np.nan)).estimate for half in (late, ~late)]
        return 2 * whole.estimate - sum(halves) / 2

    memory = [at_lag(x, lag + 1) for lag in range(horizon)]
    effects: list[Floats] = []
    for lag in progress(range(horizon + 1), "effect"):
        d = at_lag(y, lag)
        for m, earlier in zip(memory, reversed(effects), strict=False):
            d -= m[0] * earlier
            d[1:] -= earlier[0] * m[1:]  # the influences follow the product rule
        effects.append(d)
    return np.array([*effects, sum(effects)])
