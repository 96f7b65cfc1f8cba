"""The one input check that every method calls, and the table that it returns."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .columns import check_codes, check_counters, check_levels, check_totals
from .dates import with_dates
from .identities import check_copies, check_sums
from .nuisance import Nuisance, read_nuisance
from .numbers import as_frame, is_unnamed, read_numbers, split_context
from .options import listed
from .ranks import ranks_of
from .support import Bools, Floats, Ints, Name
from .timeline import Timeline, read_timeline

Given: TypeAlias = Name | Iterable[Name]

_UNSET: Any = None
MIN_ROWS = 10


@dataclass(frozen=True, eq=False)
class Table:
    """Checked data. Every method accepts one in place of a DataFrame, and skips the check.

    Attributes
    ----------
    names : tuple
        The column names.
    columns : ndarray of shape (p, n)
        The values, with one contiguous row per variable. It may share the user's memory.
    index : pandas.Index
        The user's labels of the rows, with dates in text made real.
    positions : ndarray of int
        The numbers of the rows in the user's table. A row that was dropped leaves a hole.
    few_valued : ndarray of bool
        Marks the 0/1, Boolean, categorical and Likert columns.
    labels : mapping
        For each column of text or categories, the labels that its codes 0, 1, ... stand for.
    context : DataFrame or None
        The columns that `given` named, row by row.
    n_incomplete : int
        How many rows of the user's table lack some values, but not all.
    adjusted_for : tuple
        What `adjusted` has removed from the columns.
    n_spent : int
        How many rows that has used up.
    """

    names: tuple[Name, ...]
    columns: Floats
    index: pd.Index = _UNSET
    positions: Ints = _UNSET
    few_valued: Bools = _UNSET
    labels: Mapping[Name, pd.Index] = field(default_factory=dict)
    context: pd.DataFrame | None = None
    n_incomplete: int = 0
    adjusted_for: tuple[Name, ...] = ()
    n_spent: int = 0

    def __post_init__(self) -> None:
        if self.positions is _UNSET:  # bare values, whose rows are numbered from 0
            vars(self).update(
                index=pd.RangeIndex(self.n),
                positions=np.arange(self.n),
                few_valued=np.zeros(self.p, dtype=bool),
            )

    @property
    def n(self) -> int:
        """The number of observations."""
        return self.columns.shape[1]

    @property
    def p(self) -> int:
        """The number of variables."""
        return len(self.columns)

    @property
    def nominal(self) -> Bools:
        """Marks the columns with three or more labels in no order, whose codes mean nothing."""
        labels = (self.labels.get(name, ()) for name in self.names)
        return np.array([len(x) > 2 and not getattr(x, "ordered", False) for x in labels])

    @property
    def counts(self) -> dict[str, Any]:
        """How the table was read, for a result to carry on: ``Result(..., **table.counts)``."""
        return {
            "n_rows": self.n + self.n_spent,
            "n_incomplete": self.n_incomplete,
            "given": () if self.context is None else tuple(self.context),
            "adjusted_for": self.adjusted_for,
        }

    @cached_property
    def timeline(self) -> Timeline:
        """The time and the unit of each row."""
        return read_timeline(self.index, self.context, self.positions)

    @cached_property
    def nuisance(self) -> Nuisance:
        """What to adjust for: the context, a panel's units and times, or a series' calendar."""
        return read_nuisance(self)

    @cached_property
    def has_gaps(self) -> bool:
        """Whether any value is NaN."""
        return bool(np.isnan(self.columns.min(initial=0)))

    def take(self, variables: ArrayLike | None = None, rows: ArrayLike | None = None) -> "Table":
        """Select variables and rows, each by numbers or by a mask."""
        table = self
        if variables is not None:
            kept = np.arange(self.p)[np.asarray(variables)]
            table = replace(
                self,
                names=self.named(kept),
                columns=self.columns[kept],
                few_valued=self.few_valued[kept],
            )
        if rows is None:
            return table
        kept = np.arange(self.n)[np.asarray(rows)]
        return replace(
            table,
            columns=table.columns.take(kept, axis=1),
            index=self.index[kept],
            positions=self.positions[kept],
            context=None if self.context is None else self.context.iloc[kept],
        )

    def complete(self) -> "Table":
        """Keep the rows that have no gap."""
        return self.take(rows=~np.isnan(self.columns).any(axis=0)) if self.has_gaps else self

    def to_pandas(self) -> pd.DataFrame:
        """Return the numbers under their names and the labels of their rows."""
        return pd.DataFrame(self.columns.T, self.index, list(self.names), copy=False)

    @cached_property
    def ranks(self) -> Floats:
        """Ranks from 1 up among the values that a variable has. Ties share their mid-rank."""
        return ranks_of(self.columns)

    @cached_property
    def standardised(self) -> Floats:
        """The variables with mean 0 and mean square 1, read-only. It needs complete rows."""
        values = self.columns - self.columns.mean(axis=1, keepdims=True)
        values /= np.ptp(values, axis=1, keepdims=True)  # so that no square overflows or underflows
        values /= np.sqrt(np.vecdot(values, values) / self.n)[:, None]
        values.flags.writeable = False
        return values

    @cached_property
    def correlation(self) -> Floats:
        """Pearson's correlation matrix."""
        return self.standardised @ self.standardised.T / self.n

    def in_user_units(self, weights: Floats) -> Floats:
        """Convert weights[i, j] of i → j from the standardised variables to the user's."""
        scale = np.ptp(self.columns, axis=1) / np.ptp(self.standardised, axis=1)
        return scale / scale[:, None] * weights

    def named(self, variables: Iterable[int]) -> tuple[Name, ...]:
        """Return the names of some variables, given by their numbers."""
        return tuple(self.names[i] for i in variables)

    def frame(self, matrix: ArrayLike) -> pd.DataFrame:
        """Label the rows and columns of a p × p matrix."""
        return pd.DataFrame(matrix, self._axis, self._axis)

    @cached_property
    def _axis(self) -> pd.Index:
        return pd.Index(list(self.names), tupleize_cols=False)


Data: TypeAlias = pd.DataFrame | ArrayLike | Table


def check_table(
    data: Data,
    *,
    regresses: bool = False,
    by_rank: bool = False,
    min_columns: int = 2,
    gaps: bool = False,
    few_valued: bool = False,
    given: Given = None,
) -> Table:
    """Check a user's data, and refuse what would give a meaningless answer.

    Parameters
    ----------
    data : DataFrame or 2-D array
        One row per observation. It is never changed.
    regresses : bool
        The method regresses a variable on all others, so it needs more rows than columns,
        and no column that is a sum of others.
    by_rank : bool
        The method sees only ranks, so two columns with the same ranks are copies.
    min_columns : int
        The fewest columns that the method can work with.
    gaps : bool
        The method can use rows with gaps, which then hold NaN. Otherwise they are left out.
    few_valued : bool
        The method can use 0/1, Boolean, categorical and Likert columns.
    given : name or list of names, optional
        Columns or index levels to set aside as `Table.context`. Rows that lack one are left out.

    Raises
    ------
    ValueError
        Naming the column, the fault and the cure.
    """
    try:
        if isinstance(data, Table) and given is None:
            table = usable(data, gaps=gaps)
        else:
            table = _read(data, given)
            if table.p < min_columns:
                raise ValueError(
                    f"At least {min_columns} columns are needed, but there is {table.p}: "
                    f"{listed(table.names)}. Those in given= do not count. If a file was read as "
                    "one column, check sep= and skiprows= in read_csv."
                )
            # Decimals in quotes: a name that is a float did not come from a file.
            if all(re.fullmatch(r"'-?\d+\.\d[\d.eE+-]*'", repr(name)) for name in table.names):
                raise ValueError(
                    "The column names are numbers, so the file probably has no header: pass "
                    "header=None to read_csv. If they are names, add a letter to them."
                )
            table = usable(table, gaps=gaps)
            table.columns.flags.writeable = False
            few = check_levels(table, few_valued=few_valued)
            check_codes(table)
            if table.p > 1:
                check_counters(table)
                check_totals(table)
                check_copies(table, by_rank=by_rank)
            table = replace(table, index=with_dates(table.index), few_valued=few)
        if regresses:
            _check_rank(table)
    except ValueError as error:
        if "polars" in type(data).__module__:
            raise ValueError(f"{error} These steps are pandas': call to_pandas() first.") from None
        raise
    return table


def check_column(x: Data) -> Table:
    """Check the data of a method for one variable."""
    table = check_table(x, min_columns=1)
    if table.p > 1:
        raise ValueError(f"Pass one column at a time. There are {table.p}: {listed(table.names)}.")
    return replace(table, names=("x",)) if table.names == (0,) else table


def _read(data: Data, given: Given) -> Table:
    """Read the numbers. Drop rows with no values or no context, and empty unnamed columns."""
    frame, context = split_context(as_frame(data), given)
    columns, labels = read_numbers(frame)
    names = tuple(frame.columns.tolist())
    table = replace(Table(names, columns), index=frame.index, labels=labels, context=context)
    if context is None and np.isfinite(columns).all():
        return table
    if infinite := _tally(table, np.isinf(columns)):
        raise ValueError(
            f"The table has infinite values: {infinite}. Look for a division by 0 or a logarithm "
            "of 0, or make them gaps with data.replace([np.inf, -np.inf], np.nan)."
        )
    present = ~np.isnan(columns)
    variables = present.any(axis=1) | np.logical_not([*map(is_unnamed, names)])
    filled = present.any(axis=0)
    whole = present[variables].all(axis=0)
    placed = context is None or context.notna().all(axis=1).to_numpy()
    table = replace(table, n_incomplete=int(np.sum(filled & ~(whole & placed))))
    return table.take(variables, filled & placed)


def usable(table: Table, *, gaps: bool) -> Table:
    """Return the rows that a method can use, if they give each variable enough values."""
    used = table if gaps else table.complete()
    n = used.n - np.isnan(used.columns).sum(axis=1).max()
    if n < MIN_ROWS:
        cause = " Each group uses up one, so use larger groups." if table.n_spent else ""
        if missing := _tally(table, np.isnan(table.columns)):
            cause += (
                f" Values are missing: {missing}. Drop the columns with most gaps. If each has "
                "enough values, use tail_order or discover, which need no complete rows."
            )
        raise ValueError(f"At least {MIN_ROWS} rows are needed, but there are {n}.{cause}")
    return used


def _check_rank(table: Table) -> None:
    """Refuse a table in which a regression on all other columns would leave nothing."""
    if table.n <= table.p + 1:
        raise ValueError(
            f"This method needs at least {table.p + 2} rows for {table.p} columns, but there are "
            f"{table.n} that it can use. high_dim_lingam, tail_order and discover can cope with "
            "that. If the observations are in columns, transpose the table."
        )
    whole = table.complete()
    # Among a few complete rows, a relation can hold by chance.
    if table.has_gaps and whole.n < 2 * table.p + 3 * MIN_ROWS:
        return
    if table.labels or table.has_gaps:
        whole = whole.take((np.ptp(whole.columns, axis=1) > 0) & ~whole.nominal)
    check_sums(whole)


def _tally(table: Table, marks: Bools) -> str:
    """Count the marked cells of each column that has any, from the most down."""
    counts = Counter(table.named(marks.nonzero()[0]))
    return listed((f"{count} in {name!r}" for name, count in counts.most_common()), write=str)
