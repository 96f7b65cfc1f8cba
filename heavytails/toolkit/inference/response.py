"""The effect of one series on another, at each lag, by local projections (Jordà, 2005).

Regressing a later outcome on today's cause and the past gives the response r to a surprise in the
cause. The cause has memory, so it responds too, by m. The effect d of a change that lasts for one
step solves r(h) = Σ m(j) d(h − j), and its running sum is the effect of a change that lasts.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy

from ..._core.support import Floats, progress
from ..._core.table import Table
from .terms import Slope


def responses(
    table: Table, y: Floats, x: Floats, project: Callable[[Floats], Slope], horizon: int
) -> Floats:
    """Return a row for each lag: d, then the rows' influences on it. `project` fits one series."""
    line = table.timeline.checked()

    def at_lag(series: Floats, lag: int) -> Floats:
        whole = project(later := line.shift(series, -lag))
        if not line.panel:
            return whole.estimate
        # A unit's mean holds its future, which biases a slope by a multiple of 1 / its length
        # (Nickell's bias). In each half of its times the bias is doubled, so this removes it.
        times = pd.Series(line.times, line.order).where(whole.fit.weights[line.order] > 0)
        late = (times > times.groupby(line.units).transform("median")).sort_index()
        halves = [project(np.where(half, later, np.nan)).estimate for half in (late, ~late)]
        return 2 * whole.estimate - sum(halves) / 2

    found = np.array([at_lag(y, lag) for lag in progress(range(horizon + 1), "effect")])
    own = np.array([np.eye(1, table.n + 1)[0], *(at_lag(x, lag + 1) for lag in range(horizon))])
    memory = np.tril(scipy.linalg.toeplitz(own[:, 0]))
    effects = np.linalg.solve(memory, found[:, 0])
    found[:, 1:] -= np.tril(scipy.linalg.toeplitz(effects)) @ own[:, 1:]  # by the product rule
    return np.linalg.solve(memory, found)
