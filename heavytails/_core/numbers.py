"""From a user's table to numbers, with a diagnosis where the file was misread."""

import re
from decimal import Decimal
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from .options import check_choice, listed
from .support import Floats, Name

# Text is a variable if it has at most this many labels, each on five rows on average.
_MAX_LABELS = 20
_ROWS_PER_LABEL = 5
_Number = Real | Decimal | np.bool_

# What a value that is not a number looks like, and how it probably got into the table.
_TEXT_CAUSES = {
    r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?": (
        "The numbers are stored as text or as categories: convert them with pandas.to_numeric. "
        "If they mark groups of rows, pass given={name!r} to discover."
    ),
    r"[-+]?[\d.' \xa0\u202f]*\d,[\d,.]+([eE][-+]?\d+)?": (
        "It looks like a decimal comma or a thousands separator: "
        "pass decimal=',' or thousands=',' to read_csv, or sep=',' if it is a whole line."
    ),
    r"[-+]?\d{1,3}([' \xa0\u202f]\d{3})+(\.\d*)?": (
        "It looks like a thousands separator: pass it to read_csv as thousands=."
    ),
    r".*([;\t|])[-+\d.,\"]+\1*|.*\d( )[-+]?\d*\.\d+": (
        "It looks as if the file was read as one column: pass sep={separator!r} to read_csv."
    ),
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d+ days).*": (
        "It looks like dates or times: move the column to the index with set_index, or drop it."
    ),
    r"\([\d.,]+\)|[\d.,]+-": "It looks like an accountant's negative: put a '-' in front instead.",
    r"[−–]\s*[\d.,]+": "Its minus sign is a typographic dash: replace it with '-'.",
    r"[-–—?.]*|(?i:n\.?/?a\.?|missing|null|none|#.*)": (
        "It looks like a mark for a missing value: pass it to read_csv in na_values=."
    ),
    r"\W{0,3}[-+]?\d[\d.,]*\s*\D{0,6}": (
        "It looks like a number with a unit or a symbol: strip that, then use pandas.to_numeric. "
        "If it labels groups of rows, pass given={name!r} to discover."
    ),
}
_STRAY_TEXT = (
    "It stands in row {row} among numbers. Correct that cell, or pass it to read_csv in "
    "na_values= if it marks a gap. If the row is a header under a title, a repeated header, a row "
    "of units or a footnote, remove it with skiprows= or skipfooter=."
)
_LABEL = (
    "It looks like a text label. If it marks groups of rows, pass given={name!r} to discover. "
    "Otherwise move it to the index with set_index, or drop it. If it is a header under a "
    "title, pass skiprows= to read_csv, and if it is a whole line of the file, sep=."
)


def read_numbers(frame: pd.DataFrame) -> tuple[Floats, dict[Name, pd.Index]]:
    """Return a float64 array with one row per *variable*, and the labels of coded columns."""
    labels = {}
    for i, dtype in enumerate(frame.dtypes.tolist()):
        if dtype.kind not in "fiub":
            column = frame.iloc[:, i]
            if any(not isinstance(x, _Number) or dtype == "category" for x in column.dropna()):
                labels[column.name], column = _coded(column)
            frame = frame.copy(deep=False)
            frame.isetitem(i, pd.to_numeric(column))
    return np.ascontiguousarray(frame.to_numpy(dtype=float, na_value=np.nan).T), labels


def is_unnamed(name: Name) -> bool:
    """Whether a header cell was empty."""
    return name is None or bool(re.fullmatch(r"Unnamed: \d+|\s*", str(name)))


def as_frame(data: Any) -> pd.DataFrame:
    """Return any kind of table as a DataFrame, whose columns have names of their own."""
    if isinstance(data, str | PathLike):
        raise ValueError(f"data must be a table, not a file name: use read_csv({str(data)!r}).")
    if hasattr(type(data), "to_pandas"):
        data = pd.DataFrame(data.to_pandas())
        # Polars and Arrow have no index, so their only column of dates stands for one.
        dates = data.select_dtypes(["datetime", "datetimetz"]).columns
        data = data.set_index(dates[0]) if len(dates) == 1 else data
    match data:
        case [pd.Series() as first, *_] if len(data) < len(first):  # a few columns, not many rows
            data = pd.concat(data, axis=1)
    frame = pd.DataFrame(data, copy=False)
    if frame.columns.has_duplicates:
        repeated = listed(frame.columns[frame.columns.duplicated()])
        raise ValueError(f"The column name {repeated} is repeated. Rename or drop one.")
    return frame


def two_columns(data: Any, x: Name | pd.Series, y: Name | pd.Series) -> pd.DataFrame:
    """Pick a pair, each by its name or as a Series, so that no other column needs a check."""
    frame = as_frame(data)
    pair = {}
    for option, column in {"x": x, "y": y}.items():
        if isinstance(column, Name):
            check_choice(option, column, frame.columns)
            column = frame[column]
        series = pd.Series(column, frame.index)
        pair[option if series.name is None else series.name] = series
    if len(pair) < 2:
        raise ValueError(f"x and y must be two different columns, but both are {listed(pair)}.")
    return pd.DataFrame(pair)


def split_context(frame: pd.DataFrame, given: Any) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Separate the variables from the columns and index levels that `given` names."""
    if given is None:
        return frame, None
    known = [*frame, *(level for level in frame.index.names if level is not None)]
    several = pd.api.types.is_list_like(given) and not isinstance(given, pd.Series)
    if not several or (isinstance(given, tuple) and given in known):
        given = [given]
    context = {}
    for name in given:
        check_choice("given", name, known)
        values = frame[name] if name in frame else frame.index.get_level_values(name)
        context[name] = _stripped(pd.Series(values.array))
    variables = frame.loc[:, [name not in context for name in frame]]
    return variables, pd.DataFrame(context) if context else None


def _stripped(column: pd.Series) -> pd.Series:
    """Remove the spaces around text. A cell that is then empty is missing."""
    if column.dtype.kind in "fiubMm":
        return column
    return column.map(lambda x: (x.strip() or None) if isinstance(x, str) else x).infer_objects()


def _coded(column: pd.Series) -> tuple[pd.Index, Floats]:
    """Return a column's labels and their numbers. Refuse free text and dates."""
    declared = column.dtype == "category"
    codes, labels = pd.factorize(
        column if declared else _stripped(column.map(str, na_action="ignore")), sort=True
    )
    few = 0 < len(labels) <= np.clip(len(column) / _ROWS_PER_LABEL, 2, _MAX_LABELS)
    if (
        not few
        or column.dtype.kind in "Mm"
        or (not declared and labels.str.fullmatch(r"[-+−\d.,' ]+").mean() > 0.5)
    ):
        raise ValueError(f"Column {column.name!r} is not numeric: {_diagnosis(column)}")
    return labels, np.where(codes < 0, np.nan, codes)


def _diagnosis(column: pd.Series) -> str:
    """Show the first value that is no number, and name its likely cause."""
    text = column.dropna().astype(str).str.strip()
    odd = pd.to_numeric(text, errors="coerce").isna()
    value = text.iloc[odd.argmax()]
    known = (cause for pattern, cause in _TEXT_CAUSES.items() if re.fullmatch(pattern, value))
    cause = next(known, _LABEL if odd.mean() > 0.5 else _STRAY_TEXT)
    cure = cause.format(name=column.name, row=odd.idxmax(), separator=max(" ;\t|", key=value.rfind))
    return f"it holds {value!r}. {cure}"
