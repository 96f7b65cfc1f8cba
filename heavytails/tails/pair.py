"""One pair of variables: its two tail coefficients, their uncertainty, and what they say."""

from dataclasses import dataclass
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from .._core.dependence import blocks
from .._core.display import Display
from .._core.numbers import as_frame, split_context, two_columns
from .._core.options import check_count, check_level
from .._core.ranks import ranks_of
from .._core.support import Name, Seed
from .._core.table import MIN_ROWS, Data, Given, check_table
from .clusters import cluster_note
from .gamma import check_k, rank_scores
from .lags import check_lags, window_maxima
from .matrix import unseen_extremes
from .reading import Pair, read
from .sides import adjustment_note, check_tails


@dataclass(frozen=True)
class Coefficient:
    """An estimate of Γ or Ψ, and the ends of its interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True, repr=False, kw_only=True)
class TailPair(Display):
    """What `tail_pair` found.

    Attributes
    ----------
    x, y : hashable
    forward, backward : Coefficient
        Γ(x → y) and Γ(y → x), each with an ``estimate`` and an interval from ``low`` to ``high``.
    chi : float
        The share of one's k extreme rows that are extreme in the other. With lags, the larger one.
    p_value : float
        Of the two-sided test that the tails are symmetric. NaN if gaps hide the extremes.
    reading, reason : str
        What x is to y: "cause", "effect", "common cause", "no tail link" or "undecided".
    n_rows, k, lags : int
    effective_k : float
        How many independent extremes the k are worth, in the more clustered column.
    tail : str
    level : float
    adjusted_for : tuple
    """

    x: Name
    y: Name
    forward: Coefficient
    backward: Coefficient
    chi: float
    p_value: float
    reading: str
    reason: str
    n_rows: int
    effective_k: float
    k: int
    tail: str
    lags: int
    level: float
    adjusted_for: tuple[Name, ...]

    def _lines(self) -> list[str]:
        symbol = "Ψ" if self.tail == "both" else "Γ"
        estimates = [
            f"{symbol}({i} → {j}) = {c.estimate:.3f}, "
            f"{100 * (1 - self.level):g}% interval {c.low:.3f} to {c.high:.3f}"
            for i, j, c in [(self.x, self.y, self.forward), (self.y, self.x, self.backward)]
        ]
        return [
            f"tail_pair (k={self.k}, tail={self.tail!r}, lags={self.lags}, n_rows={self.n_rows})",
            *estimates,
            *adjustment_note(self.adjusted_for),
            *cluster_note(self.k, self.effective_k),
            f"χ = {self.chi:.2f}. Test of symmetry: p = {self.p_value:.3g}",
            *wrap(f"Reading: {self.reading}. {self.reason}", 80),
        ]


def tail_pair(
    data: Data,
    x: Name | pd.Series,
    y: Name | pd.Series,
    *,
    k: int | None = None,
    tail: str | None = None,
    given: Given = None,
    lags: int | None = None,
    level: float = 0.05,
    n_resamples: int = 1999,
    rng: Seed = None,
) -> TailPair:
    """Estimate both tail coefficients of a pair, test for a direction, and read the pattern.

    The intervals are Agresti and Coull's, for Γ at the threshold and not for its limit. The test
    is a wild bootstrap, in whole blocks if neighbouring rows are alike. The chapter *Reading a
    pair* states both, and the rule for the reading. A close proxy of a hidden cause
    can read as a cause. Expect "undecided" below about 1,000 rows.

    Parameters
    ----------
    data : DataFrame or 2-D array
    x, y : column name or Series
    k, tail, given, lags
        As in `tail_order`.
    level : float
        The level of the test. The intervals have confidence 1 − `level`.
    n_resamples : int
        The number of draws for the test.
    rng : int or Generator, optional

    Returns
    -------
    TailPair

    Examples
    --------
    >>> import heavytails as ht
    >>> data = ht.LinearSEM({("rain", "river"): 0.8}).sample(10_000, rng=0)
    >>> ht.tail_pair(data, "river", "rain", rng=0).reading
    'effect'
    """
    level = check_level("level", level)
    n_resamples = check_count("At this level, n_resamples", n_resamples, int(2 / level))
    pair, k, unseen = check_pair(data, x, y, k, tail, given, lags)
    if unseen:
        p_value = np.nan
        reading = "undecided"
        reason = "One tends to be missing when the other is extreme."
    else:
        p_value = pair.p_value(k, n_resamples, rng)
        reading, reason = read(pair, k, level, p_value <= level)
    table = pair.table
    *coefficients, trials = pair.gamma(k, level).tolist()
    forward, backward = map(Coefficient, *coefficients)
    return TailPair(
        x=table.names[0],
        y=table.names[1],
        forward=forward,
        backward=backward,
        chi=float(pair.chi(k).max()),
        p_value=p_value,
        reading=reading,
        reason=reason,
        n_rows=table.counts["n_rows"],
        effective_k=min(trials),
        k=k,
        tail=pair.tail,
        lags=pair.lags,
        level=level,
        adjusted_for=table.adjusted_for,
    )


def check_pair(
    data: Data, x: Any, y: Any, k: int | None, tail: str | None, given: Given, lags: int | None
) -> tuple[Pair, int, np.bool_]:
    """Check and adjust two columns, settle the options, and say whether gaps hide extremes."""
    frame = two_columns(data, x, y)
    if given is not None and (context := split_context(as_frame(data), given)[1]) is not None:
        frame = pd.concat([frame, context.set_axis(frame.index)], axis=1)
        given = list(context)
    whole, tail = check_tails(check_table(frame, by_rank=True, gaps=True, given=given), k, tail)
    table = check_table(whole)
    lags = check_lags(lags, whole, tail)
    scores = rank_scores(table.ranks, tail)
    if lags:
        maxima = window_maxima(whole.timeline.checked().lay(whole.columns), tail, lags)
        kept = np.isfinite(maxima).all(axis=0)
        if kept.sum() < MIN_ROWS:
            raise ValueError("Gaps leave too few whole windows. Use fewer lags.")
        table = whole.take(rows=whole.timeline.rows[kept])
        scores = rank_scores(ranks_of(maxima[:, kept]), "upper")
    labels = blocks(table, length=4 * lags)  # so that few windows straddle two blocks
    unseen = unseen_extremes(whole.columns, tail).any()
    return Pair(table, scores[::-1], tail, lags, labels), check_k(k, table.n), unseen
