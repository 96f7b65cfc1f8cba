"""Dates in the index. They are read once, or refused with the cure."""

import re

import numpy as np
import pandas as pd

from .options import listed

_TIME_NAME = re.compile(
    r"(?i)\s*(year|yr|quarter|month|week|day|date(time)?|time(stamp)?|t|hour|period|wave|step)s?\s*"
)
_DATE_NAME = re.compile(r"(?i)(\b|_)(date|datetime|timestamp)s?(\b|_)")  # and not "candidate"
_UNIT_NAME = re.compile(r"(?i)unit|station|site|gauge|sensor|subject|firm|store|region|(\b|_)id\b")
_DAY_AND_MONTH = r"^\s*(\d\d?)[-/.](\d\d?)[-/.](\d\d+)"
_CLOCK_TIME = re.compile(r"(?i)\d\d?:[\d:.]+ ?([ap]m)?")
_NUMBER = re.compile(r"\d{1,7}|\d{9,}")  # but eight digits may be a date, such as 20240131
_YEARS = range(1600, 2300)  # pandas also reads "May 5", as a day of the year 1
_SERIAL = 20_000  # a spreadsheet counts days from 1900, and passed this number in 1954
_LONGEST_SPAN = 90  # years. Two-digit years that span more were cut at the wrong century
_CURE = "Convert the dates with pandas.to_datetime(..., format=...)."


def levels_of(index: pd.Index) -> list[pd.Index]:
    """Split an index into its levels, of which a plain one has one."""
    return [index.get_level_values(i) for i in range(index.nlevels)]


def has_time_name(level: pd.Index) -> bool:
    """Whether a level is called "year", "time" or the like."""
    return _TIME_NAME.fullmatch(str(level.name)) is not None


def states_time(level: pd.Index) -> bool:
    """Whether a level holds dates or durations, or numbers under a name such as "year"."""
    if level.dtype.kind in "iuf":
        return has_time_name(level)
    return level.dtype.kind in "mM" or isinstance(level, pd.PeriodIndex)


def with_dates(index: pd.Index) -> pd.Index:
    """Return the index with real dates in place of text. Only one level may give the time."""
    if index.nlevels == 1:
        return _read_level(index)
    levels = [_read_level(level) for level in levels_of(index)]
    timelike = [
        states_time(level) or has_time_name(level) or bool(_CLOCK_TIME.fullmatch(str(level[0])))
        for level in levels
    ]
    hours = timelike[-2] and set(levels[-1]) in (set(range(24)), set(range(1, 25)))
    if sum(timelike) > 1 or (hours and not _UNIT_NAME.search(str(levels[-1].name))):
        raise ValueError(
            f"Two of the index levels {listed(index.names)} look like times. Join them into one, "
            "as in pandas.to_datetime(date) + pandas.to_timedelta(hour, unit='h'). If one marks "
            "the units of a panel, name it 'unit'."
        )
    return pd.MultiIndex.from_arrays(levels)


def _read_level(level: pd.Index) -> pd.Index:
    dates = (
        level.astype(level.categories.dtype) if isinstance(level, pd.CategoricalIndex) else level
    )
    if dates.inferred_type == "string":
        dates = _from_text(dates)
    elif dates.inferred_type in ("date", "datetime"):
        dates = pd.to_datetime(dates, utc=True).tz_localize(None)
    serial = dates.dtype.kind in "iuf" and dates.min() >= _SERIAL
    unread = _DATE_NAME.search(str(level.name)) and (serial or dates.inferred_type == "string")
    if unread or (states_time(dates) and dates.hasnans):
        raise ValueError(
            f"The index holds labels such as '{level[dates.isna().argmax()]}', which are no dates. "
            f"Correct them or drop those rows. {_CURE} A spreadsheet's serial numbers need "
            "unit='D', origin='1899-12-30' instead. If the labels are not times, use "
            "data.reset_index(drop=True)."
        )
    return dates


def _from_text(labels: pd.Index) -> pd.Index:
    """Read text as dates if it starts like dates, and otherwise leave it."""
    first = labels.dropna()[:3].str.strip()
    number = _NUMBER.fullmatch(first[0]) and not has_time_name(labels)
    if number or _CLOCK_TIME.fullmatch(first[0]) or _parsed(first, dayfirst=False).isna().all():
        return labels
    # These are NaN for a spelling that leaves no doubt.
    left, right, year = labels.str.extract(_DAY_AND_MONTH).astype(float).max()
    dates = _parsed(labels, dayfirst=left > 12)
    either_way = max(left, right) <= 12 or min(left, right) > 12
    if either_way or (year < 100 and np.ptp(dates.year) > _LONGEST_SPAN):
        raise ValueError(
            f"In dates such as {first[0]!r} it is not clear whether the day or the month comes "
            f"first, or which century is meant. {_CURE}"
        )
    return dates


def _parsed(labels: pd.Index, *, dayfirst: bool) -> pd.DatetimeIndex:
    dates = pd.to_datetime(labels, format="mixed", dayfirst=dayfirst, errors="coerce", utc=True)
    return dates.tz_localize(None).where(dates.year.isin(_YEARS))
