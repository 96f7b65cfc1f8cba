"""Causal orders from the causal tail coefficient: EASE, and the four of Gnecco's thesis.

All five place one variable at a time, the one of those that are left that looks most like a root.
"""

from collections.abc import Callable, Iterable
from functools import cache, partial

import numpy as np
import pandas as pd
import scipy

from .._core.canonical import canonical
from .._core.knowledge import Before, Tiers, check_knowledge
from .._core.options import check_choice
from .._core.result import Result
from .._core.support import Bools, Floats, progress
from .._core.table import MIN_ROWS, Data, Given, Table, check_table
from ..tails.gamma import check_k, coefficient_matrix, extreme_weights, rank_scores
from ..tails.lags import POWER, check_lags, leads
from ..tails.matrix import on_shared_rows
from ..tails.sides import check_tails

FROM_MATRIX = ("ease", "fast", "remove")
ALGORITHMS = (*FROM_MATRIX, "regress", "drop")
_TIE = 1e-12  # scores are averages of ranks, so a smaller difference is rounding error in a tie
_LEVEL = 0.05  # of the test that a pair's two coefficients differ

# Given the scores of the variables that are left, and those variables, the position of the next.
Best = Callable[[Floats, list[int]], int]
Forget = Callable[[Floats, int], Floats]


def root_scores(gamma: Floats) -> Floats:
    """Return Sᵢ = Σⱼ (Γᵢⱼ − Γⱼᵢ), whose largest value belongs to a root."""
    return (gamma - gamma.T).sum(axis=1)  # small terms keep the rounding error below `_TIE`


def from_matrix(gamma: Floats, algorithm: str, best: Best) -> list[int]:
    """Run EASE, Fast or Remove: next place the best score of those left. Γ has a zero diagonal."""
    order, left, scores = [], list(range(len(gamma))), root_scores(gamma)
    while left:
        if algorithm == "ease":  # a root is the least explained by the extremes of the others
            scores = -gamma[left].max(axis=0)
        root = left.pop(best(scores[left], left))
        order.append(root)
        if algorithm == "remove":  # take the root's term out of each sum
            scores -= gamma[:, root] - gamma[root]
    return order


def peel(
    gamma: Floats, columns: Floats, forget: Forget, estimate: Callable[[Floats], Floats], best: Best
) -> list[int]:
    """Place the largest root score, `forget` that root in the other columns, and estimate again."""
    order, left = [], list(range(len(gamma)))
    for _ in progress(left[1:], "tail_order"):
        position = best(root_scores(gamma), left)
        order.append(left.pop(position))
        if len(left) > 1:
            columns = np.delete(forget(columns, position), position, axis=0)
            gamma = estimate(columns)
    return order + left


def regress(columns: Floats, root: int) -> Floats:
    """Keep the residuals from least squares on the root. A gap in the root takes nothing away."""
    y, held = columns - columns.mean(axis=1, keepdims=True), np.isfinite(columns)
    if not held.all():
        y = np.nan_to_num(columns - np.nanmean(columns, axis=1, keepdims=True))
    x = y[root] / np.abs(y[root]).max()  # so that no square overflows
    return columns - np.outer(y @ x / (held @ x**2).clip(_TIE), x)


def drop(columns: Floats, root: int, *, k: int | None, tail: str, lags: int) -> Floats:
    """Discard the root's extreme rows. In a series with lags they stay, as gaps."""
    kept = extreme_weights(columns[root], check_k(k, columns.shape[1]), tail) == 0
    return np.where(kept, columns, np.nan) if lags else columns.compress(kept, axis=1)


def tail_order(
    data: Data,
    *,
    algorithm: str = "ease",
    k: int | None = None,
    tail: str | None = None,
    given: Given = None,
    lags: int | None = None,
    before: Before = None,
    tiers: Tiers = None,
) -> Result:
    """Order the columns, causes first, by the asymmetry of their extremes.

    Parameters
    ----------
    data, k, given
        As in `tail_coefficients`.
    algorithm : {"ease", "fast", "remove", "regress", "drop"}
        EASE (Gnecco, Meinshausen, Peters and Engelke, 2021) next places the j with the least
        maxᵢ Γᵢⱼ among those left. The others (Gnecco, 2018) place the i with the largest
        Σⱼ (Γᵢⱼ − Γⱼᵢ). Fast sums once, and Remove over those left. Regress also takes their
        residuals on the placed variable, and Drop discards its k extreme rows.
    tail : {"upper", "lower", "both"}, optional
        By default the side to which all columns are skewed, or else both.
    lags : int, optional
        As in `tail_coefficients`. A column then also waits for any that clearly leads it.
    before, tiers : list, optional
        Known precedence, as (earlier, later) pairs or as lists of names, earliest first.

    Returns
    -------
    Result
        An order and no edges. One always comes out, so a note says if it is a guess.

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.LinearSEM({("rain", "river"): 0.8, ("river", "lake"): 0.5})
    >>> data = sem.sample(10_000, rng=0)[["lake", "rain", "river"]]
    >>> ht.tail_order(data).order
    ('rain', 'river', 'lake')
    """
    return tail_orders(
        data,
        algorithms=algorithm,
        k=k,
        tail=tail,
        given=given,
        lags=lags,
        before=before,
        tiers=tiers,
    )[algorithm]


def tail_orders(
    data: Data,
    *,
    algorithms: Iterable[str] = ALGORITHMS,
    k: int | None = None,
    tail: str | None = None,
    given: Given = None,
    lags: int | None = None,
    before: Before = None,
    tiers: Tiers = None,
) -> dict[str, Result]:
    """Run several algorithms of `tail_order`, sharing the input check and the first Γ.

    Returns
    -------
    dict
        A `Result` for each algorithm.

    Examples
    --------
    >>> import heavytails as ht
    >>> data = ht.LinearSEM({("rain", "river"): 0.8}).sample(10_000, rng=0)[["river", "rain"]]
    >>> {name: fit.order[0] for name, fit in ht.tail_orders(data).items()}
    {'ease': 'rain', 'fast': 'rain', 'remove': 'rain', 'regress': 'rain', 'drop': 'rain'}
    """
    algorithms = [algorithms] if isinstance(algorithms, str) else list(algorithms)
    for algorithm in algorithms:
        check_choice("algorithm", algorithm, ALGORITHMS)
    regresses = "regress" in algorithms and not isinstance(data, Table)
    table = check_table(data, by_rank=True, regresses=regresses, gaps=True, given=given)
    table, side = check_tails(table, k, tail)
    columns, count, delay = table.columns, check_k(k, table.n), check_lags(lags, table, side)
    settings = {"k": count, "tail": side}
    required = check_knowledge(table.names, before=before, tiers=tiers).required
    precedences = [required] if required.any() else []  # each outranks the next, and the scores
    if delay:
        columns, settings["lags"] = table.timeline.checked().lay(columns), delay
        precedences.append(leads(table, side, delay) > 0)

    def estimate(columns: Floats) -> Floats:
        if columns.shape[1] < max(MIN_ROWS, (k or 0) + 1):
            raise ValueError(
                f"Drop has used up the {table.n} rows before placing all {table.p} columns. Use a "
                "smaller k, or algorithm='ease' or high_dim_lingam, which can cope."
            )
        if not (delay or table.has_gaps):
            return coefficient_matrix(columns, check_k(k, columns.shape[1]), side)
        gamma = on_shared_rows(columns, k, side, delay)
        # A pair that lacks a coefficient gets the other one both ways, or ½, and so has no say.
        gamma = np.nan_to_num(np.where(np.isnan(gamma), gamma.T, gamma), nan=0.5)
        np.fill_diagonal(gamma, 0)
        return gamma

    gamma = estimate(columns)
    best = partial(_best, precedences, cache(partial(_tie_scores, table, side)))
    notes, results = _notes(gamma, count), {}
    for algorithm in algorithms:
        if algorithm in FROM_MATRIX:
            order = from_matrix(gamma, algorithm, best)
        else:
            forget = partial(drop, k=k, tail=side, lags=delay) if algorithm == "drop" else regress
            order = peel(gamma, columns, forget, estimate, best)
        results[algorithm] = Result(
            order=table.named(order),
            variables=table.names,
            method="tail_order",
            settings={"algorithm": algorithm, **settings},
            notes=notes,
            **table.counts,
        )
    return results


def order_from_coefficients(matrix: pd.DataFrame, *, algorithm: str = "ease") -> Result:
    """Order the variables of a given Γ or Ψ, such as a model's population values.

    Only "ease", "fast" and "remove" can work without data. Ties go to the name that sorts first.

    Returns
    -------
    Result

    Examples
    --------
    >>> import heavytails as ht
    >>> sem = ht.LinearSEM({("a", "b"): 0.5, ("a", "c"): 2, ("b", "c"): 2})
    >>> ht.order_from_coefficients(sem.tail_coefficients(), algorithm="fast").order
    ('a', 'c', 'b')
    """
    check_choice("algorithm", algorithm, FROM_MATRIX)
    matrix = pd.DataFrame(matrix)
    names = sorted(matrix.index, key=str)
    if names != sorted(matrix.columns, key=str):
        raise ValueError("matrix must be square, with the same names on its rows and columns.")
    gamma = np.where(np.eye(len(names)), 0, matrix.loc[names, names].to_numpy(dtype=float))
    if not np.isfinite(gamma).all():
        raise ValueError("matrix has missing values off its diagonal.")
    first = partial(_best, [], lambda: np.zeros(len(names)))
    order = tuple(names[i] for i in from_matrix(gamma, algorithm, first))
    return Result(order=order, method="order_from_coefficients", settings={"algorithm": algorithm})


def _best(
    precedences: list[Bools], settle: Callable[[], Floats], scores: Floats, left: list[int]
) -> int:
    """Take the best score among the variables that wait for fewest others, and `settle` a tie."""
    for precedes in precedences:
        waiting = precedes[left][:, left].sum(axis=0)
        scores = np.where(waiting > waiting[scores > -np.inf].min(), -np.inf, scores)
    tied = np.flatnonzero(scores >= scores.max() - _TIE)
    return tied.item(0 if len(tied) == 1 else settle()[left][tied].argmax())


def _tie_scores(table: Table, tail: str) -> Floats:
    """Return root scores in which a weight that grows with the rank replaces the threshold."""
    if table.has_gaps:  # which could bias them, so any order that is blind to the layout will do
        return canonical(table)[0].argsort().astype(float)
    scores = rank_scores(table.ranks, tail)
    return root_scores(scores**POWER @ scores.T)


def _notes(gamma: Floats, k: int) -> tuple[str, ...]:
    """Say if the order is a guess, even if the extreme rows are independent."""
    # In the limit a partner's score is 1, 0 or uniform, with this variance if its mean is Γ.
    strength = np.maximum(gamma, 1 - gamma)
    variance = (1 - strength) * (strength - 1 / 3) / k
    z = np.abs(gamma - gamma.T) / np.sqrt(variance + variance.T + _TIE)
    if z.max() < -scipy.special.ndtri(_LEVEL / (z.size - len(z))):
        return ("No pair's two coefficients differ beyond chance, so the order is a guess.",)
    return ()
