"""What is adjusted for and kept out of the graph: context, a panel's levels, and the calendar.

A term either has a level for each group, or acts through a line and a cubic spline in its ranks.
The effects of the terms add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from .calendar import SEASON, TREND, calendar_of, shown
from .dates import levels_of, states_time, with_dates
from .numbers import as_frame, split_context
from .options import listed
from .support import Floats, Ints, Name

if TYPE_CHECKING:
    from .table import Table

_NUMERIC = "fiuMm"  # the kinds of dtype that can act smoothly: numbers, dates and durations
_MONTHLY = 15  # with fewer steps a year, each month gets a level, and not a share of a curve
_ROWS_PER_GROUP = 10  # numbers that repeat this often are labels, as sites coded 1.1, 1.2 are


class Term(NamedTuple):
    """One thing to adjust for, with its value in each row of the table."""

    name: Name
    values: pd.Index
    smooth: bool

    def basis(self, values: pd.Index) -> Any:
        """Return the regressors of some values, as a sparse matrix."""
        if not self.smooth:
            groups = self.values.unique()
            codes = groups.get_indexer(values)
            if (codes < 0).any():
                raise ValueError(f"No fitted row has the {self.name} {values[codes < 0][0]!r}.")
            return scipy.sparse.eye_array(len(groups), format="csr")[codes]
        low = self.values.min()
        high = self.values.max()
        known, line = (np.asarray((x - low) / (high - low), float) for x in (self.values, values))
        ranks = np.interp(line, np.sort(known), np.linspace(0, 1, len(known)))
        # Pieces grow faster than the n^(1/5) that predicts best, since bias makes false edges.
        knots = np.pad(np.linspace(0, 1, round(len(known) ** (1 / 3)) + 1), 3, mode="edge")
        spline = scipy.interpolate.BSpline.design_matrix(ranks, knots, 3)
        return scipy.sparse.hstack([(line - np.median(known))[:, None], spline])


@dataclass(frozen=True, eq=False)
class Nuisance:
    """The terms that a table of n rows is adjusted for. It is false if there are none."""

    n: int
    given: Sequence[Term] = ()
    panel: Sequence[Term] = ()  # the units come first
    calendar: Sequence[Term] = ()

    def __bool__(self) -> bool:
        return bool(self.terms)

    @property
    def terms(self) -> tuple[Term, ...]:
        """All the terms, in the order of the design."""
        return *self.given, *self.panel, *self.calendar

    @property
    def names(self) -> tuple[Name, ...]:
        """The terms' names, for display."""
        return tuple(dict.fromkeys(term.name for term in self.terms))

    @cached_property
    def groupings(self) -> list[Ints]:
        """The numbers of the rows' groups, for each term of a panel or of context that has any."""
        return [t.values.factorize()[0] for t in (*self.panel, *self.given) if not t.smooth]

    @property
    def groups(self) -> Ints | None:
        """The numbers of a panel's units, or else of the groups of the finest grouping."""
        return self.groupings[0] if self.panel else max(self.groupings, key=np.max, default=None)

    @cached_property
    def design(self) -> Any:
        """The sparse regressors. The first is a constant, which each term's columns repeat."""
        return self._design([term.values for term in self.terms], self.n)

    @property
    def freedom(self) -> int:
        """The number of parameters, which is at least the rank of the design."""
        return self.design.shape[1] - len(self.terms)

    def design_for(self, data: Any) -> Any:
        """Return the regressors of other rows, which have the same context and kind of index."""
        frame = as_frame(data)
        found = _named_levels(with_dates(frame.index))
        for clock in list(filter(states_time, found.values())):
            found |= calendar_of(clock)
        found |= _named_columns(split_context(frame, [v for v in self.names if v in frame])[1])
        if lacking := [name for name in self.names if name not in found]:
            raise ValueError(f"The fit depends on {listed(lacking)}, which these rows lack.")
        return self._design([found[term.name] for term in self.terms], len(frame))

    def coefficients(self, values: Floats, weights: Floats | float = 1) -> Floats:
        """Regress each row of a (k, n) array on the design, where it has values."""
        fits = []
        for some in values[:, None] if np.isnan(values).any() else [values]:  # one fit, if it can
            weighted = self.design.T.multiply(~np.isnan(some[0]) * weights)
            gram = weighted @ self.design
            # The terms overlap in the constant, so a faint ridge picks one of the solutions.
            gram += scipy.sparse.diags_array(1e-11 * gram.diagonal() + 1e-100)
            factor = scipy.sparse.linalg.splu(gram.tocsc(), diag_pivot_thresh=0)
            fits.append(factor.solve(weighted @ np.nan_to_num(some).T).T)
        return np.vstack(fits)

    def residuals(self, values: Floats, weights: Floats | float = 1) -> Floats:
        """Return what weighted least squares leaves of a (k, n) array. Gaps stay gaps."""
        centred = values - np.nanmedian(values, axis=1, keepdims=True)  # so the ridge has no effect
        return centred - (self.design @ self.coefficients(centred, weights).T).T

    def _design(self, values: list[pd.Index], n: int) -> Any:
        return scipy.sparse.hstack(
            [scipy.sparse.csr_array(np.ones((n, 1))), *map(Term.basis, self.terms, values)],
            format="csr",
        )


def read_nuisance(table: "Table") -> Nuisance:
    """Find the terms of a table."""
    line = table.timeline
    levels = _named_levels(table.index)
    columns = _named_columns(table.context)
    groups = {name: x for name, x in columns.items() if _marks_groups(x)}
    keys = levels | groups  # a panel's units may be a level of the index, or a column of context
    panel = {name: x for name, x in keys.items() if line.panel and 1 < x.nunique() <= table.n / 2}
    given = [
        Term(name, x, smooth=name not in groups)
        for name, x in columns.items()
        if name not in panel and (name in groups or x.dtype.kind in _NUMERIC)
    ]
    calendar = []
    for name, clock in levels.items():
        if states_time(clock) and name not in panel | columns:
            terms = calendar_of(clock)
            unfit = SEASON if (line.per_year or 1) < _MONTHLY else "month"
            tried = {v: x[line.order] for v, x in terms.items() if v != unfit}
            kept = shown(tried, table.ranks[:, line.order])
            calendar = [Term(v, terms[v], smooth=v in (TREND, SEASON)) for v in terms if v in kept]
    units_first = sorted(
        (Term(name, x, smooth=False) for name, x in panel.items()),
        key=lambda term: np.any(term.values.factorize(sort=True)[0][line.order] != line.units),
    )
    return Nuisance(table.n, given, units_first, calendar)


def _named_levels(index: pd.Index) -> dict[Name, pd.Index]:
    """Return the levels of an index by their names, which those of an unnamed panel lack."""
    return {
        x.name or ("time" if states_time(x) else f"index level {i}"): x
        for i, x in enumerate(levels_of(index))
    }


def _named_columns(context: pd.DataFrame | None) -> dict[Name, pd.Index]:
    return {} if context is None else {name: pd.Index(x) for name, x in context.items()}


def _marks_groups(values: pd.Index) -> bool:
    """Whether labels or numbers repeat. Treating a covariate so costs power, but leaves no bias."""
    shared = values.duplicated(keep=False).mean()
    if values.dtype.kind not in _NUMERIC:
        return bool(shared > 0.1)  # other text merely labels its row
    whole = values.dtype.kind != "f" or (values % 1 == 0).all()
    return len(values) >= _ROWS_PER_GROUP * values.nunique() or (whole and shared >= 0.5)
