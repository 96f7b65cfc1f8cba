"""Refusals of columns that are numeric, but are not continuous measurements."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from .identities import MAX_FEW
from .numbers import is_unnamed
from .support import Bools

if TYPE_CHECKING:
    from .table import Table

MIN_LEVELS = 6  # with fewer distinct values, a column has neither a tail nor a shape
# What loggers and surveys write for a gap: 99, 999.9, 8888 and so on, and the ends of 16 bits.
_CODES = np.array(
    [99, 99.9, 99.99, 999, 999.9, 999.99, 9_999, 9_999.9, 99_999, 999_999, 9_999_999,
     777, 7_777, 888, 8_888, 32_767, 32_768, 65_535],
    dtype=np.float32,
)  # fmt: skip
_LEAST_CODE = 99
_MOST_OF = 0.8  # of the values within a factor of two of a code. A price of 999 has more company
_COUNTER_NAME = re.compile(r"(?i)index|level_0|id|row(_?(names?|id))?")


def check_levels(table: Table, *, few_valued: bool) -> Bools:
    """Mark columns with labels or few values. Refuse constants.

    Unless `few_valued`, refuse labels and the coarsest numbers too.
    """
    few = (np.diff(np.sort(table.columns[:, :32])) > 0).sum(axis=1) < MAX_FEW  # a quick screen
    few |= [name in table.labels for name in table.names]
    for i in np.flatnonzero(few):
        name = table.names[i]
        column = table.columns[i]
        values = column[~np.isnan(column)]
        count = len(np.unique(values))
        if count == 1:
            raise ValueError(f"Column {name!r} is constant. Drop it.")
        if count >= MIN_LEVELS and name not in table.labels:
            few[i] = count <= min(MAX_FEW, len(values) / 2)  # in a short column they must repeat
        elif not few_valued:
            raise ValueError(
                f"Column {name!r} has only {count} distinct values, such as "
                f"{table.labels.get(name, values)[0]}. With so many ties its tails are not "
                "resolved, and this method needs measurements. Drop it, or use discover, which "
                "takes it as a variable or adjusts for it with given=."
            )
    return few


def check_codes(table: Table) -> None:
    """Refuse a code for a gap: it repeats, and few other values come near it."""
    columns = table.columns
    large = columns[(columns >= _LEAST_CODE) | (columns <= -_LEAST_CODE)]  # np.abs would copy all
    for code in np.unique(large[np.isin(np.abs(large).clip(max=1e9).astype(np.float32), _CODES)]):
        for name, ratios in zip(table.names, columns / code, strict=True):
            count = np.sum(ratios == 1)
            if count >= 2 and count >= _MOST_OF * np.sum((ratios > 0.5) & (ratios < 2)):
                raise ValueError(
                    f"Column {name!r} holds {code:.7g} in {count} rows, far from its other "
                    f"values, like a code for a gap. Pass na_values=[{code:.7g}] to read_csv, or "
                    f"use data.replace({code:.7g}, np.nan). If it is real, change the units."
                )


def check_counters(table: Table) -> None:
    """Refuse row numbers: whole numbers that differ, under no name or a telltale one.

    Equal steps prove nothing, since a dose or a year has them too.
    """
    for name, column in zip(table.names, table.columns, strict=True):
        if is_unnamed(name) or _COUNTER_NAME.fullmatch(str(name)):
            values = column[~np.isnan(column)]
            # Tables that were joined before saving repeat their row numbers.
            repeats = 2 if is_unnamed(name) else 1
            if np.all(values % 1 == 0) and repeats * len(np.unique(values)) >= len(values):
                raise ValueError(
                    f"Column {name!r} is a row counter, not a measurement. Drop it, or pass "
                    "index_col= to read_csv. If it marks groups, use given=. If it is data, "
                    "rename it."
                )


def check_totals(table: Table) -> None:
    """Refuse a spreadsheet's closing row of totals, which would pass for an extreme event."""
    if all(abs(x[-1] - np.nansum(x[:-1])) < 1e-4 * abs(x[-1]) for x in table.columns):
        raise ValueError("The last row is the total of the others. Drop it with data.iloc[:-1].")
