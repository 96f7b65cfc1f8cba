"""Where each row lies in time, so that a lag never reaches across a gap or between two units."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .dates import levels_of, states_time
from .options import check_count
from .support import Floats, Ints

LONGEST_LAG = 60  # a longer hole is cut to this length, so that sparse dates need little memory
_DAY = pd.Timedelta(days=1)
_YEAR = 365.25  # days
_COMMON = 0.2  # a distance between neighbouring times can be the step if this share have it
_SAME_STEP = 0.25  # distances this close to the step are steps too, since months differ in length


@dataclass(frozen=True, eq=False)
class Timeline:
    """The rows on a regular grid of times, on which the units of a panel follow each other.

    Attributes
    ----------
    order : ndarray of int
        The table's rows, by unit and then by time.
    times, units : ndarray of int
        For the rows in that order: the steps since the earliest time, and the unit.
    dated : bool
        Whether the index states the time, and most rows have theirs to themselves.
    per_year : float or None
        The number of steps in a year, if the index tells it.
    problem : str or None
        Why lags and runs would be a guess. The order is then only that of the table or its dates.
    """

    order: Ints
    times: Ints
    units: Ints
    dated: bool = False
    per_year: float | None = None
    problem: str | None = None

    @property
    def panel(self) -> bool:
        """Whether there are several units."""
        return bool(self.units.any())

    @cached_property
    def rows(self) -> Ints:
        """The table's row at each place of the grid, or −1 in a hole."""
        steps = np.where(np.diff(self.units), LONGEST_LAG + 1, np.diff(self.times))
        places = np.append(0, steps.clip(1, LONGEST_LAG + 1).cumsum())
        rows = np.full(places[-1] + 1, -1)
        rows[places] = self.order
        return rows

    def checked(self) -> "Timeline":
        """Return the timeline for a use in which time matters, or refuse with the cure."""
        if self.problem:
            raise ValueError(self.problem)
        return self

    def lay(self, values: Floats) -> Floats:
        """Lay an array of shape (..., n) on the grid, with NaN in the holes."""
        return np.where(self.rows < 0, np.nan, values[..., self.rows])

    def shift(self, values: Floats, lag: int) -> Floats:
        """Return what each row's unit held `lag` steps earlier (later, if negative), or NaN."""
        rows = np.pad(self.rows, (0, LONGEST_LAG), constant_values=-1)
        source = np.roll(rows, lag)[rows >= 0][self.order.argsort()]
        return np.where(source < 0, np.nan, values[..., source])

    def steps(self, option: str, value: object) -> int:
        """Convert an option, a count or a duration such as "72h", to a number of steps."""
        if isinstance(value, str | timedelta | np.timedelta64):
            if self.per_year is None:
                raise ValueError(f"{option}={value!r} needs dates in the index. Give it in rows.")
            value = max(1, round(pd.Timedelta(value) / _DAY / _YEAR * self.per_year))
        return check_count(option, value, 1)


def lagged(values: Floats, lag: int) -> Floats:
    """Return what each place of the grid held `lag` steps earlier."""
    shifted = np.roll(values, lag, axis=-1)
    shifted[..., :lag] = np.nan
    return shifted


def read_timeline(index: pd.Index, context: pd.DataFrame | None, positions: Ints) -> Timeline:
    """Take the time from the level that states it, or else from the only level of numbers."""
    if isinstance(index, pd.RangeIndex) and index.step > 0 and index.name is None:
        rows = np.arange(len(index))
        return Timeline(rows, rows, 0 * rows)
    levels = levels_of(index)
    stated = [i for i, level in enumerate(levels) if states_time(level)]
    clocks = stated or [
        i for i, level in enumerate(levels) if level.dtype.kind in "iuf" and not level.hasnans
    ]
    if len(clocks) != 1:
        return _grid(positions, _numbered(levels[:-1], len(index)), _unclear(index))
    clock = levels.pop(clocks[0])
    times, per_year = _as_numbers(clock)
    units = _units(times, levels, clocks[0], context)
    shared = clock[_shared(times, units)]
    problem = None if shared.empty else (
        f"Several rows have the time {shared[0]}. Keep one for each time, as in "
        f"data.groupby(level={[*range(index.nlevels)]}).max(), or add the units of a panel to the "
        "index. If the rows are no series, use data.reset_index(drop=True)."
    )  # fmt: skip
    line = _grid(times, units, problem)
    if not stated:
        rising = shared.empty and np.all(line.order == units.argsort(kind="stable"))
        return line if rising else _grid(positions, units, _unclear(index))
    if per_year and (span := np.ptp(times)):
        per_year *= line.times.max() / span
    # A list of events with their years is no series.
    return replace(line, dated=len(shared) < len(times) / 2, per_year=per_year)


def _unclear(index: pd.Index) -> str:
    return (
        f"Row labels such as '{index[0]}' cannot be read as times that rise, so it is not clear "
        "which way time runs. Convert dates with pandas.to_datetime(..., format=...), or sort "
        "numbers with data.sort_index(). In a panel, say which of the index levels is time, as in "
        "data.rename_axis(['unit', 'time']). If the rows are one series, earliest first, use "
        "data.reset_index(drop=True)."
    )


def _as_numbers(clock: pd.Index) -> tuple[Floats, float | None]:
    """Return the times as numbers, and how many of these make a year. Dates count days."""
    if isinstance(clock, pd.PeriodIndex):
        clock = clock.to_timestamp()
    if clock.dtype.kind not in "mM":
        return clock.to_numpy(float), 1.0 if str(clock.name).lower().startswith("y") else None
    days = ((clock - clock.min()) / _DAY).to_numpy(float)
    weeks, weekday = np.divmod(days.round().astype(int), 7)
    used = np.bincount(weekday) > 0
    per_week = used.sum()
    if per_week < 5 or np.abs(days - days.round()).max() > 1.1 / 24:  # summer time adds an hour
        return days, _YEAR
    # A weekend on which no row ever falls is no gap.
    return weeks * per_week + used.cumsum()[weekday], _YEAR * per_week / 7


def _units(times: Floats, others: list[pd.Index], at: int, context: pd.DataFrame | None) -> Ints:
    """Number the units: the levels before the time or, if times repeat, whatever parts them.

    `others` are the levels without the time, which stood at place `at`.
    """
    choices = [others[:at], others]
    choices += [] if context is None else [[context[name]] for name in context]
    numberings = [_numbered(keys, len(times)) for keys in choices]
    usable = [units for units in numberings if units.max() < len(times) / 2]  # not row numbers
    return min(usable, key=lambda units: _shared(times, units).any(), default=0 * numberings[0])


def _numbered(keys: list[pd.Index], n: int) -> Ints:
    """Number the combinations of some labels."""
    return pd.MultiIndex.from_arrays(keys).factorize(sort=True)[0] if keys else np.zeros(n, int)


def _shared(times: Floats, units: Ints) -> np.ndarray:
    return pd.Index(times + 1j * units).duplicated()


def _grid(times: NDArray[Any], units: Ints, problem: str | None = None) -> Timeline:
    """Take the shortest distance that is common as the step, or else the median distance.

    Each distance is rounded by itself, so that months of any length are one step. The step is
    their mean length, so that a hole of several years gets the right number of them.
    """
    order = np.lexsort((times, units))
    times = times[order] - times.min()
    units = units[order]
    distances = np.diff(times, prepend=0)
    gaps = pd.Series(distances[(np.diff(units, prepend=-1) == 0) & (distances > 0)])
    shares = gaps.value_counts(normalize=True)
    usual = min(shares.index[shares > _COMMON], default=gaps.quantile(interpolation="lower"))
    step = np.nan_to_num(gaps[abs(gaps / usual - 1) < _SAME_STEP].mean(), nan=1)
    ticks = np.round(distances / step).clip(distances > 0).cumsum()
    first = units.searchsorted(units)  # each unit counts on from its own start
    ticks = (ticks - ticks[first] + np.round(times[first] / step)).astype(int)
    return Timeline(order, ticks, units, problem=problem)
